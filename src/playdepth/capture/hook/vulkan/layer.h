/* The Vulkan layer. A game records commands long before they run, on any thread, and may run them
 * many times. So the layer keeps a tape of each command buffer. When Python wants something of a
 * frame, the tapes are played into the layer's own command buffers, with copies and edits added,
 * and those are submitted in place of the game's. Other frames run untouched.
 *
 * This header is about the game's objects; replay.h is about playing. */
#pragma once
#include "../hook.h"
#include "spirv.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vk_layer.h>
#include <vulkan/vulkan.h>

/* Memory for deep copies, which is freed all at once. */
struct arena {
    struct block *blocks;
    bool incomplete; /* something could not be copied */
};

/* Written by ../../vulkan_commands.py. It has `struct vk`, a table of every Vulkan function; for
 * each vkCmdName, a `struct CmdName` of its arguments; and keep_VkName, which deepens a copy. */
#include "commands.h"
#define ID(name) offsetof(struct vk, name)
extern const struct function { const char *name; size_t id; } FUNCTIONS[];
extern const char *const EXTENSIONS[]; /* those that the game may see */
void *keep_chain(struct arena *arena, const void *next);
void hook_commands(struct vk *hooks);

/* The layer's function for a Vulkan one. Each file lists its own in a hook_ function. */
#define HOOK(name) hooks->name = name
#define ALLOCATOR const VkAllocationCallbacks *allocator

/* objects.c: what the layer knows of a handle. Each such struct starts with an object. */
enum kind {
    A_instance, A_device, A_swapchain, A_image, A_view, A_buffer, A_render_pass, A_framebuffer,
    A_shader, A_pipeline, A_pipeline_layout, A_set_layout, A_set_pool, A_set, A_update_template,
    A_command_pool, A_tape,
};
struct object {
    enum kind kind;
    uint64_t handle;
    void (*release)(void *self);
    struct object *children, *sibling, **link; /* children go with their parent */
};
void *object_add(enum kind kind, uint64_t handle, size_t size, void *parent);
void *object_find(enum kind kind, uint64_t handle);
void object_remove(void *object);
void object_remove_children(void *object);
#define ADD(kind, handle, parent) \
    ((struct kind *)object_add(A_##kind, (uint64_t)(handle), sizeof(struct kind), parent))
#define FIND(kind, handle) ((struct kind *)object_find(A_##kind, (uint64_t)(handle)))
#define DESTROYER(name, Handle, kind) \
    static void name(VkDevice device, Handle handle, ALLOCATOR) { \
        object_remove(FIND(kind, handle)); \
        DEVICE(device)->vk.name(device, handle, allocator); \
    }

/* loader.c. A device, its queues and its command buffers all start with the same pointer. */
#define DEVICE(handle) FIND(device, *(void **)(handle))
#define INSTANCE(handle) FIND(instance, *(void **)(handle))
struct instance {
    struct object object;
    struct vk vk;
};
struct device {
    struct object object;
    struct vk vk; /* the next layer's functions, or the driver's */
    VkDevice handle;
    VkPhysicalDevice physical;
    PFN_vkSetDeviceLoaderData adopt;
    bool resolves_depth, separate_stencil_layouts;
    struct queue { VkQueue handle; uint32_t family; struct queue *next; } *graphics_queues;
    struct batch *batches;
    struct scratch *scratches;
};
void *in_chain(const void *next, VkStructureType type);

/* resources.c */
struct surface { /* one mip level of one layer of an image */
    VkImage image;
    int number; /* for Python */
    VkFormat format;
    VkSampleCountFlagBits samples;
    uint32_t width, height, level, layer;
    bool readable;
    VkImageLayout layout; /* of an attachment, when rendering has ended */
};
#define NO_SURFACE ((struct surface){.number = NO_IMAGE})
struct buffer {
    struct object object;
    VkDeviceSize size;
};
struct surface surface_of_image(VkImage image, uint32_t level, uint32_t layer);
struct surface surface_of_view(VkImageView view);
VkImageUsageFlags readable_usage(VkImageUsageFlags usage);
void hook_resources(struct vk *hooks);

/* formats.c */
bool has_depth(VkFormat format);
bool has_stencil(VkFormat format);
bool is_srgb(VkFormat format);
int colour_bits(VkFormat format);

/* render_passes.c */
#define LOADS(op) (op != VK_ATTACHMENT_LOAD_OP_CLEAR && op != VK_ATTACHMENT_LOAD_OP_DONT_CARE)
#define KEEP(op) if (op == VK_ATTACHMENT_STORE_OP_DONT_CARE) op = VK_ATTACHMENT_STORE_OP_STORE
enum role { COLOUR_TARGET, DEPTH_TARGET, COLOUR_RESOLVE, DEPTH_RESOLVE, ROLES };
struct render_pass {
    struct object object;
    /* Twins that keep all that was drawn. The first starts as the game's; the second goes on. */
    VkRenderPass storing, resuming;
    bool multiview;
    uint32_t subpass_count;
    struct attachment { bool loaded; VkImageLayout final_layout; } *attachments;
    struct subpass { uint32_t attachments[ROLES]; bool has_colour; } *subpasses;
};
struct framebuffer {
    struct object object;
    VkImageView views[];
};
void hook_render_passes(struct vk *hooks);

/* pipelines.c */
struct draw_state {
    VkViewport viewport;
    bool depth_test, depth_write, blend, negative_one_to_one;
    VkCompareOp compare;
    VkBlendFactor destination_factor;
};
struct pipeline {
    struct object object;
    struct draw_state state;
    struct fixups fixups;
    uint32_t sets, push_size; /* of its layout */
    uint32_t dynamic_count;
    VkDynamicState dynamic[];
};
void apply_pipeline(struct draw_state *state, const struct pipeline *pipeline);
void hook_pipelines(struct vk *hooks);

/* descriptors.c */
enum { MAX_SETS = 8, MAX_BLOCKS = 16 };
struct descriptors { /* the uniform buffers of a set, by binding, and its first texture */
    int count, dynamic_count;
    struct uniform_block {
        uint32_t binding, element;
        int dynamic; /* the index of its dynamic offset, or -1 */
        VkDescriptorBufferInfo range;
    } blocks[MAX_BLOCKS];
    uint32_t texture_binding;
    VkImageView texture;
};
struct set {
    struct object object;
    struct descriptors descriptors;
};
struct pipeline_layout {
    struct object object;
    struct device *device;
    uint32_t sets, push_size;
    int dynamic_counts[MAX_SETS];
    struct descriptors pushed; /* the empty set that push descriptors fill */
};
struct update_template {
    struct object object;
    struct device *device;
    VkPipelineBindPoint bind_point;
    uint32_t count;
    VkDescriptorUpdateTemplateEntry entries[];
};
bool holds_images(VkDescriptorType type);
bool holds_buffers(VkDescriptorType type);
bool holds_texels(VkDescriptorType type);
size_t template_size(VkDescriptorUpdateTemplate handle);
void apply_write(struct descriptors *set, const VkWriteDescriptorSet *write);
void apply_template(struct descriptors *set, const struct update_template *form, const char *data);
void hook_descriptors(struct vk *hooks);

/* layouts.c */
struct set_layout {
    struct object object;
    struct descriptors empty;
    bool is_pushed;
};
void hook_layouts(struct vk *hooks);

/* tape.c */
typedef void player(const struct vk *vk, VkCommandBuffer out, const void *arguments);
struct command {
    struct command *next;
    size_t id;
    player *play;
    uint64_t arguments[];
};
struct tape {
    struct object object;
    const struct vk *vk;
    struct arena arena;
    struct command *first, **end;
};
void *keep(struct arena *arena, const void *source, size_t size);
void *keep_array(struct arena *arena, const void *source, size_t count, size_t stride, size_t size);
void list_grow(struct arena *arena, void *items, size_t count, size_t size);
void arena_free(struct arena *arena);
struct tape *tape_of(VkCommandBuffer handle);
void *tape_add(struct tape *tape, size_t id, player *play, size_t size);
void hook_tapes(struct vk *hooks);

/* waits.c */
#define IN_REAL_TIME(call) \
    ({ \
        bool was = on_render_thread; \
        on_render_thread = false; \
        VkResult result = call; \
        on_render_thread = was; \
        result; \
    })
void hook_waits(struct vk *hooks);

/* queue.c */
void before_device_ends(struct device *device);
void hook_queues(struct vk *hooks);
