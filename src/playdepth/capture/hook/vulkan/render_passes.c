/* Render passes and framebuffers. Nothing can be copied inside a render pass, so each gets two
 * twins, to leave it and to enter it again. They differ from it only in load and store operations
 * and in layouts, so the game's pipelines and framebuffers fit them: see "Render Pass
 * Compatibility" in the specification. */
#include "layer.h"

#define USED(reference) ((reference) ? (reference)->attachment : VK_ATTACHMENT_UNUSED)

static void release(void *self) {
    struct render_pass *render_pass = self;
    free(render_pass->attachments);
    free(render_pass->subpasses);
}

/* What only one of the two versions of the create info has. */
static void finish_1(struct render_pass *made, const VkRenderPassCreateInfo *info) {
    const VkRenderPassMultiviewCreateInfo *views =
        in_chain(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    made->multiview = views && views->subpassCount && views->pViewMasks[0];
}

static void finish_2(struct render_pass *made, const VkRenderPassCreateInfo2 *info) {
    made->multiview = info->pSubpasses[0].viewMask;
    for (uint32_t i = 0; i < info->subpassCount; i++) {
        const VkSubpassDescriptionDepthStencilResolve *resolve = in_chain(
            info->pSubpasses[i].pNext, VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE);
        if (resolve && resolve->depthResolveMode)
            made->subpasses[i].attachments[DEPTH_RESOLVE] =
                USED(resolve->pDepthStencilResolveAttachment);
    }
    for (uint32_t i = 0; i < info->attachmentCount; i++) {
        VkAttachmentDescriptionStencilLayout *stencil = in_chain(
            info->pAttachments[i].pNext, VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_STENCIL_LAYOUT);
        if (stencil) stencil->stencilInitialLayout = stencil->stencilFinalLayout;
    }
}

/* Both versions of the create info name their other members alike. */
#define CREATOR(name, Info, Attachment, Subpass, finish) \
    static VkResult name(VkDevice device, const Info *wanted, ALLOCATOR, VkRenderPass *handle) { \
        const struct vk *vk = &DEVICE(device)->vk; \
        VkResult result = vk->name(device, wanted, allocator, handle); \
        if (result) return result; \
        struct arena arena = {0}; \
        Info info = *wanted; \
        keep_##Info(&arena, &info); \
        struct render_pass *made = ADD(render_pass, *handle, NULL); \
        made->object.release = release; \
        made->attachments = zeroed(info.attachmentCount * sizeof *made->attachments); \
        made->subpass_count = info.subpassCount; \
        made->subpasses = zeroed(info.subpassCount * sizeof *made->subpasses); \
        for (uint32_t i = 0; i < info.subpassCount; i++) { \
            const Subpass *each = &info.pSubpasses[i]; /* the copy has NULL for empty arrays */ \
            struct subpass *subpass = &made->subpasses[i]; \
            *subpass = (struct subpass){{USED(each->pColorAttachments), \
                                         USED(each->pDepthStencilAttachment), \
                                         USED(each->pResolveAttachments), VK_ATTACHMENT_UNUSED}}; \
            for (uint32_t j = 0; j < each->colorAttachmentCount; j++) \
                subpass->has_colour |= \
                    each->pColorAttachments[j].attachment != VK_ATTACHMENT_UNUSED; \
        } \
        Attachment *first = (Attachment *)info.pAttachments, *end = first + info.attachmentCount; \
        for (Attachment *each = first; each < end; each++) { \
            made->attachments[each - first] = \
                (struct attachment){LOADS(each->loadOp), each->finalLayout}; \
            KEEP(each->storeOp); \
            KEEP(each->stencilStoreOp); \
        } \
        if (vk->name(device, &info, NULL, &made->storing)) made->storing = NULL; \
        for (Attachment *each = first; each < end; each++) { \
            each->loadOp = each->stencilLoadOp = VK_ATTACHMENT_LOAD_OP_LOAD; \
            each->initialLayout = each->finalLayout; \
        } \
        finish(made, &info); \
        if (vk->name(device, &info, NULL, &made->resuming)) made->resuming = NULL; \
        arena_free(&arena); \
        return result; \
    }
CREATOR(CreateRenderPass, VkRenderPassCreateInfo, VkAttachmentDescription, VkSubpassDescription,
        finish_1)
CREATOR(CreateRenderPass2, VkRenderPassCreateInfo2, VkAttachmentDescription2, VkSubpassDescription2,
        finish_2)

static void DestroyRenderPass(VkDevice device, VkRenderPass handle, ALLOCATOR) {
    const struct vk *vk = &DEVICE(device)->vk;
    struct render_pass *render_pass = FIND(render_pass, handle);
    if (!render_pass) return;
    vk->DestroyRenderPass(device, render_pass->storing, NULL);
    vk->DestroyRenderPass(device, render_pass->resuming, NULL);
    object_remove(render_pass);
    vk->DestroyRenderPass(device, handle, allocator);
}

static VkResult CreateFramebuffer(VkDevice device, const VkFramebufferCreateInfo *wanted, ALLOCATOR,
                                  VkFramebuffer *handle) {
    struct arena arena = {0};
    VkFramebufferCreateInfo info = *wanted;
    bool imageless = info.flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT;
    if (imageless) { /* it must state the usage that its images really have */
        info.pNext = keep_chain(&arena, info.pNext);
        const VkFramebufferAttachmentsCreateInfo *stated =
            in_chain(info.pNext, VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENTS_CREATE_INFO);
        VkFramebufferAttachmentImageInfo *images = (void *)stated->pAttachmentImageInfos;
        for (uint32_t i = 0; i < stated->attachmentImageInfoCount; i++)
            images[i].usage = readable_usage(images[i].usage);
    }
    VkResult result = DEVICE(device)->vk.CreateFramebuffer(device, &info, allocator, handle);
    arena_free(&arena);
    if (result || imageless) return result;
    size_t size = info.attachmentCount * sizeof(VkImageView);
    struct framebuffer *made =
        object_add(A_framebuffer, (uint64_t)*handle, sizeof *made + size, NULL);
    if (size) memcpy(made->views, info.pAttachments, size);
    return result;
}

DESTROYER(DestroyFramebuffer, VkFramebuffer, framebuffer)

void hook_render_passes(struct vk *hooks) {
    HOOK(CreateRenderPass), HOOK(CreateRenderPass2), HOOK(DestroyRenderPass);
    HOOK(CreateFramebuffer), HOOK(DestroyFramebuffer);
}
