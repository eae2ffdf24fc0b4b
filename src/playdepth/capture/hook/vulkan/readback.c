/* Has the GPU copy a pass's colour or depth for the courier, and leaves the image as it was. */
#include "replay.h"

#define SOURCE VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL
#define SCRATCH VK_IMAGE_LAYOUT_GENERAL

static VkImageSubresourceLayers part_of(struct surface surface) {
    VkImageAspectFlags aspect =
        has_depth(surface.format) ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
    return (VkImageSubresourceLayers){aspect, surface.level, surface.layer, 1};
}

/* It also waits for all earlier work on the image. */
static void change_layout(struct replay *replay, struct surface *surface, VkImageLayout layout) {
    VkImageAspectFlags aspects = part_of(*surface).aspectMask;
    /* A stencil with a layout of its own is left alone, but ours goes with its depth. */
    if (has_stencil(surface->format) &&
        (!replay->device->separate_stencil_layouts || surface->number == NO_IMAGE))
        aspects |= VK_IMAGE_ASPECT_STENCIL_BIT;
    VkImageMemoryBarrier barrier = {
        VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
        .oldLayout = surface->layout,
        .newLayout = layout,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = surface->image,
        .subresourceRange = {aspects, surface->level, 1, surface->layer, 1},
    };
    replay->vk->CmdPipelineBarrier(replay->out, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                   VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1,
                                   &barrier);
    surface->layout = layout;
}

/* An image of the same size to write to, or none if memory has run out. */
static struct surface blank_like(struct replay *replay, struct surface model, VkFormat format,
                                 VkSampleCountFlagBits samples, VkImageView *view) {
    struct scratch_kind kind = {format, samples, model.width, model.height};
    struct scratch *scratch = model.image ? scratch_image(replay->batch, kind) : NULL;
    if (!scratch) return NO_SURFACE;
    struct surface blank = {scratch->image, NO_IMAGE, format, samples, model.width, model.height};
    change_layout(replay, &blank, SCRATCH);
    if (view) *view = scratch->view;
    return blank;
}

static struct surface resolved_colour(struct replay *replay, struct surface from) {
    struct surface to = blank_like(replay, from, from.format, 1, NULL);
    VkImageResolve all = {part_of(from), {0}, part_of(to), {0}, {from.width, from.height, 1}};
    if (to.image)
        replay->vk->CmdResolveImage(replay->out, from.image, from.layout, to.image, SCRATCH, 1,
                                    &all);
    return to;
}

/* A blit between two sRGB formats keeps the stored values. */
static struct surface as_bgra(struct replay *replay, struct surface from) {
    VkFormat format = is_srgb(from.format) ? VK_FORMAT_B8G8R8A8_SRGB : VK_FORMAT_B8G8R8A8_UNORM;
    if (from.format == format) return from;
    struct surface to = blank_like(replay, from, format, 1, NULL);
    if (!to.image) return to;
    VkOffset3D end = {from.width, from.height, 1};
    VkImageBlit all = {part_of(from), {{0}, end}, part_of(to), {{0}, end}};
    full_barrier(replay->vk, replay->out);
    replay->vk->CmdBlitImage(replay->out, from.image, from.layout, to.image, SCRATCH, 1, &all,
                             VK_FILTER_NEAREST);
    return to;
}

/* A render pass with no draws, which resolves attachment 0 to its first samples in attachment 1. */
static bool prepare_depth_resolve(struct batch *batch, struct surface depth,
                                  const VkImageView views[2]) {
    const struct device *device = batch->device;
    VkAttachmentDescription2 attachments[2];
    VkAttachmentReference2 references[2];
    for (int i = 0; i < 2; i++) {
        attachments[i] = (VkAttachmentDescription2){
            VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_2, .format = depth.format,
            .samples = i ? 1 : depth.samples, .initialLayout = SCRATCH, .finalLayout = SCRATCH};
        references[i] =
            (VkAttachmentReference2){VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_2, NULL, i, SCRATCH};
    }
    VkSubpassDescriptionDepthStencilResolve resolve = {
        VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE, NULL,
        VK_RESOLVE_MODE_SAMPLE_ZERO_BIT, VK_RESOLVE_MODE_SAMPLE_ZERO_BIT, &references[1]};
    VkSubpassDescription2 subpass = {VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_2, &resolve,
                                     .pDepthStencilAttachment = &references[0]};
    VkRenderPassCreateInfo2 pass_info = {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2,
                                         .attachmentCount = 2, attachments, 1, &subpass};
    if (device->vk.CreateRenderPass2(device->handle, &pass_info, NULL, &batch->resolving))
        return false;
    VkFramebufferCreateInfo targets = {
        VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, .renderPass = batch->resolving,
        .attachmentCount = 2, views, depth.width, depth.height, .layers = 1};
    return !device->vk.CreateFramebuffer(device->handle, &targets, NULL, &batch->resolve_targets);
}

/* From a copy, because the game's stencil is in a layout that we do not know. */
static struct surface resolved_depth(struct replay *replay, struct surface from) {
    const struct vk *vk = replay->vk;
    VkImageView views[2];
    struct surface copy = blank_like(replay, from, from.format, from.samples, &views[0]);
    struct surface to = blank_like(replay, copy, from.format, 1, &views[1]);
    if (!to.image || !replay->device->resolves_depth ||
        !prepare_depth_resolve(replay->batch, from, views))
        return NO_SURFACE;
    VkImageCopy all = {part_of(from), {0}, part_of(copy), {0}, {from.width, from.height, 1}};
    vk->CmdCopyImage(replay->out, from.image, from.layout, copy.image, SCRATCH, 1, &all);
    full_barrier(vk, replay->out);
    VkRenderPassBeginInfo begin = {
        VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, .renderPass = replay->batch->resolving,
        replay->batch->resolve_targets, .renderArea.extent = {from.width, from.height}};
    vk->CmdBeginRenderPass(replay->out, &begin, VK_SUBPASS_CONTENTS_INLINE);
    vk->CmdEndRenderPass(replay->out);
    return to;
}

static void copy_out(struct replay *replay, struct surface from, enum message kind) {
    const int *box = pass.state.viewport;
    size_t size = (kind == DEPTH16 ? 2 : 4) * (size_t)box[2] * box[3];
    struct scratch *to = from.image ? scratch_buffer(replay->batch, size) : NULL;
    if (!to) return;
    VkBufferImageCopy region = {
        .imageSubresource = part_of(from), {box[0], box[1]}, {box[2], box[3], 1}};
    full_barrier(replay->vk, replay->out);
    replay->vk->CmdCopyImageToBuffer(replay->out, from.image, from.layout, to->buffer, 1, &region);
    full_barrier(replay->vk, replay->out);
    batch_deliver(replay->batch, to->bytes, size, channel_reserve(kind, size));
}

static bool can_read(struct surface surface) {
    const int *box = pass.state.viewport;
    return surface.readable && box[0] >= 0 && box[1] >= 0 && box[2] > 0 && box[3] > 0 &&
           box[0] + box[2] <= surface.width && box[1] + box[3] <= surface.height;
}

void read_colour(struct replay *replay, struct surface colour) {
    if (!can_read(colour) || !colour_bits(colour.format)) return;
    VkImageLayout layout = colour.layout;
    change_layout(replay, &colour, SOURCE);
    copy_out(replay, as_bgra(replay, colour.samples > 1 ? resolved_colour(replay, colour) : colour),
             COLOUR);
    change_layout(replay, &colour, layout);
}

static enum message depth_message(VkFormat format) {
    if (format == VK_FORMAT_D16_UNORM || format == VK_FORMAT_D16_UNORM_S8_UINT) return DEPTH16;
    if (format == VK_FORMAT_D32_SFLOAT || format == VK_FORMAT_D32_SFLOAT_S8_UINT) return DEPTH;
    return DEPTH24;
}

void read_depth(struct replay *replay, struct surface depth) {
    if (!can_read(depth) || !has_depth(depth.format)) return;
    VkImageLayout layout = depth.layout;
    change_layout(replay, &depth, SOURCE);
    copy_out(replay, depth.samples > 1 ? resolved_depth(replay, depth) : depth,
             depth_message(depth.format));
    change_layout(replay, &depth, layout);
}
