/* Describes draws, clears, blits and resolves as passes. */
#include "replay.h"

enum { GL_NEVER = 0x0200 }; /* the comparisons follow it in Vulkan's order */

void end_replayed_pass(struct replay *replay) {
    int wanted = pass_end();
    if (!wanted) return;
    if (!pause_rendering(replay)) return channel_lose_frame();
    if (wanted & READ_DEPTH) read_depth(replay, replay->depth);
    if (wanted & READ_COLOUR) read_colour(replay, replay->colour);
}

static struct pass pass_on(struct replay *replay, struct state state, struct surface colour,
                           struct surface depth) {
    /* "Standard sample locations", by the logarithm of the number of samples. */
    static const float FIRST_SAMPLE[7][2] = {{0.5, 0.5},       {0.75, 0.75},     {0.375, 0.125},
                                             {0.5625, 0.3125}, {0.5625, 0.5625}, {0.5, 0.5},
                                             {0.5, 0.5}};
    const float *sample = FIRST_SAMPLE[__builtin_ctz(depth.samples ?: 1)];
    end_replayed_pass(replay);
    replay->colour = colour;
    replay->depth = depth;
    return (struct pass){state, colour.number, depth.number, NO_IMAGE, NO_IMAGE,
                         .colour_bits = colour_bits(colour.format), .top_first = true,
                         .sample = {sample[0], sample[1]}};
}

void describe_draw(struct replay *replay) {
    const struct draw_state *draw = &replay->bound.state;
    const struct surface *targets = replay->rendering.targets;
    VkViewport view = draw->viewport;
    bool flipped = view.height < 0;
    struct state state = {
        DRAW,
        .viewport = {view.x, flipped ? view.y + view.height : view.y, view.width,
                     abs((int)view.height)},
        .depth_test = targets[DEPTH_TARGET].image && draw->depth_test &&
                      draw->compare != VK_COMPARE_OP_ALWAYS,
        .depth_range = {view.minDepth, view.maxDepth},
    };
    /* Python only asks whether the factor is one, which is 1 in both APIs. */
    if (!state.depth_test && draw->blend) state.blend = draw->destination_factor;
    struct fixups fixups =
        replay->bound.pipeline ? replay->bound.pipeline->fixups : (struct fixups){0};
    if (!pass_continues(&state)) {
        struct pass next = pass_on(replay, state, targets[COLOUR_TARGET], targets[DEPTH_TARGET]);
        next.source_colour = bound_texture(&replay->bound);
        next.depth_function = GL_NEVER + draw->compare;
        next.zero_to_one = !draw->negative_one_to_one && !fixups.halves_z;
        next.upper_left = flipped != fixups.flips_y;
        pass_begin(next);
    }
    if (pass_add_draw(draw->depth_write)) sample_uniforms(replay);
}

void describe_clear(struct replay *replay, struct surface depth) {
    if (orders.mode == SKIP || !depth.image) return;
    pass_begin(pass_on(replay, (struct state){CLEAR}, NO_SURFACE, depth));
    end_replayed_pass(replay);
}

/* After the blit, so that the pass can be read back with its result. */
static void describe_blit(struct replay *replay, struct surface from, struct surface to,
                          VkRect2D box, bool turns) {
    /* Making a texture's mip levels is no part of a frame. */
    if (orders.mode == SKIP || !from.image || !to.image || to.level) return;
    bool of_depth = has_depth(to.format);
    struct state state = {
        BLIT, .viewport = {box.offset.x, box.offset.y, box.extent.width, box.extent.height}};
    struct pass blit =
        pass_on(replay, state, of_depth ? NO_SURFACE : to, of_depth ? to : NO_SURFACE);
    *(of_depth ? &blit.source_depth : &blit.source_colour) = from.number;
    blit.turns = turns;
    pass_begin(blit);
    end_replayed_pass(replay);
}

void describe_resolves(struct replay *replay) {
    const struct rendering *now = &replay->rendering;
    VkRect2D area = now->dynamic ? now->dynamic->renderArea : now->begin->renderArea;
    describe_blit(replay, now->targets[COLOUR_TARGET], now->targets[COLOUR_RESOLVE], area, false);
    describe_blit(replay, now->targets[DEPTH_TARGET], now->targets[DEPTH_RESOLVE], area, false);
}

static VkRect2D between(const VkOffset3D corners[2]) {
    VkOffset3D a = corners[0], b = corners[1];
    return (VkRect2D){{smaller(a.x, b.x), smaller(a.y, b.y)}, {abs(a.x - b.x), abs(a.y - b.y)}};
}

/* These commands name their arguments alike, in both of their versions. */
#define TRANSFER(name, field, box, turns) \
    case ID(name): { \
        __auto_type a = ((const struct name *)command->arguments) field; \
        __auto_type region = a->pRegions; \
        VkImageSubresourceLayers part = region->dstSubresource; \
        struct surface to = surface_of_image(a->dstImage, part.mipLevel, part.baseArrayLayer); \
        to.layout = a->dstImageLayout; \
        return describe_blit(replay, surface_of_image(a->srcImage, 0, 0), to, box, turns); \
    }
#define DOWNWARDS(corners) (corners[0].y < corners[1].y)
#define TURNED (DOWNWARDS(region->srcOffsets) != DOWNWARDS(region->dstOffsets))
#define COPIED \
    ((VkRect2D){{region->dstOffset.x, region->dstOffset.y}, \
                {region->extent.width, region->extent.height}})

void describe_transfer(struct replay *replay, const struct command *command) {
    switch (command->id) {
    TRANSFER(CmdBlitImage, , between(region->dstOffsets), TURNED)
    TRANSFER(CmdBlitImage2, ->pBlitImageInfo, between(region->dstOffsets), TURNED)
    TRANSFER(CmdCopyImage, , COPIED, false)
    TRANSFER(CmdCopyImage2, ->pCopyImageInfo, COPIED, false)
    TRANSFER(CmdResolveImage, , COPIED, false)
    TRANSFER(CmdResolveImage2, ->pResolveImageInfo, COPIED, false)
    case ID(CmdClearDepthStencilImage): {
        const struct CmdClearDepthStencilImage *clear = (const void *)command->arguments;
        if (clear->pRanges->aspectMask & VK_IMAGE_ASPECT_DEPTH_BIT)
            describe_clear(replay, surface_of_image(clear->image, 0, 0));
    }
    }
}
