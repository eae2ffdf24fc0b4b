/* Playing tapes into the layer's own command buffers. One thread does so at a time. */
#pragma once
#include "layer.h"

/* A buffer that the host can read, or an image of the layer's own. */
struct scratch {
    struct scratch_kind { VkFormat format; uint32_t samples, width, height; } kind;
    VkBuffer buffer;
    VkImage image;
    VkImageView view;
    VkDeviceMemory memory;
    char *bytes;
    struct batch *user;
    unsigned last_use;
    struct scratch *next;
};

/* All that the layer adds to one submission. The courier gives it back once the GPU is done. */
struct batch {
    struct errand errand;
    struct device *device;
    uint32_t family;
    _Atomic bool busy;
    bool submitted;
    VkCommandPool pool;
    VkFence fence;
    VkCommandBuffer *buffers;
    size_t buffer_count, buffers_used;
    struct delivery { const char *bytes; size_t size, place; } *deliveries; /* into the frame */
    size_t delivery_count;
    VkRenderPass resolving;
    VkFramebuffer resolve_targets;
    struct batch *next;
};

enum { PUSH_WORDS = 64, MAX_SLOTS = 32 };

/* Floats that a draw can read: the start of a uniform buffer's range, or the push constants. */
struct slot {
    VkBuffer buffer; /* none for push constants */
    VkDeviceSize offset;
    int count;
};

/* What a command buffer has bound. */
struct bindings {
    struct draw_state state;
    const struct pipeline *pipeline;
    struct { const struct descriptors *descriptors; const uint32_t *offsets; } sets[MAX_SETS];
    struct descriptors pushed;
    const struct pipeline_layout *pushed_layout;
    float constants[PUSH_WORDS];
    struct { VkPipelineLayout layout; VkShaderStageFlags stages; } pushed_by[PUSH_WORDS];
};

/* The game's render pass, or its dynamic rendering. */
struct rendering {
    const struct render_pass *render_pass;
    const VkRenderPassBeginInfo *begin;
    uint32_t subpass;
    const VkRenderingInfo *dynamic;
    struct surface targets[ROLES];
    bool paused;
    int spans; /* queries and the like that began inside, and must end there */
};

/* A growing array, in the replay's arena. */
#define LIST(Item) struct { Item *items; size_t count; }
#define APPEND(replay, list) \
    (list_grow(&(replay)->arena, &(list).items, (list).count, sizeof *(list).items), \
     &(list).items[(list).count++])

struct sample { struct slot slot; size_t place; }; /* to be copied to this place in the frame */
struct upload { VkBuffer from, to; VkBufferCopy region; const char *data; };
struct patch { VkBuffer buffer; VkDeviceSize offset; float edited, original; };
typedef LIST(struct patch) patches;

/* One submission that is being played. */
struct replay {
    struct device *device;
    const struct vk *vk;
    VkQueue queue;
    struct batch *batch;
    struct arena arena;
    VkCommandBuffer out;
    struct bindings bound;
    struct rendering rendering;
    struct surface colour, depth; /* of the open pass */

    /* uniforms.c */
    LIST(struct sample) samples;

    /* edits.c */
    LIST(struct upload) uploads;
    struct peeked { struct slot slot; size_t uploads; float values[MAX_FLOATS]; } peeked[MAX_SLOTS];
    struct scratch *peephole;
    patches patched;
    uint64_t edited_constants; /* a bit for each word */
};

/* replay.c */
bool tape_is_incomplete(const struct tape *tape);
bool tape_paints(const struct tape *tape);
VkCommandBuffer replay_tape(struct replay *replay, VkCommandBuffer original);

/* bindings.c */
void follow_binding(struct bindings *bound, const struct command *command);
int bound_slots(const struct bindings *bound, struct slot slots[MAX_SLOTS]);
int bound_texture(const struct bindings *bound);

/* describe.c */
void describe_draw(struct replay *replay);
void describe_clear(struct replay *replay, struct surface depth);
void describe_transfer(struct replay *replay, const struct command *command);
void describe_resolves(struct replay *replay);
void end_replayed_pass(struct replay *replay);

/* rendering.c */
void begin_render_pass(struct replay *replay, const VkRenderPassBeginInfo *begin);
void begin_dynamic_rendering(struct replay *replay, const VkRenderingInfo *info);
void next_subpass(struct replay *replay);
void end_rendering(struct replay *replay);
bool pause_rendering(struct replay *replay);
void resume_rendering(struct replay *replay);

/* readback.c */
void read_colour(struct replay *replay, struct surface colour);
void read_depth(struct replay *replay, struct surface depth);

/* uniforms.c */
void sample_uniforms(struct replay *replay);
void copy_samples(struct replay *replay);

/* edits.c */
void follow_upload(struct replay *replay, const struct command *command);
void edit_draw(struct replay *replay);
void restore_constants(struct replay *replay);
void restore_buffers(struct replay *replay);

/* batch.c */
struct batch *batch_begin(struct device *device, uint32_t family);
VkCommandBuffer batch_command_buffer(struct batch *batch);
void batch_deliver(struct batch *batch, const char *bytes, size_t size, size_t place);
void batch_end(struct batch *batch, VkQueue queue, bool submitted);
void batches_destroy(struct device *device);
void full_barrier(const struct vk *vk, VkCommandBuffer out);

/* scratch.c */
struct scratch *scratch_buffer(struct batch *batch, size_t size);
struct scratch *scratch_image(struct batch *batch, struct scratch_kind kind);
void scratches_release(struct batch *batch);
void scratches_destroy(struct device *device);
