/* Begins and ends the game's render passes and dynamic rendering, and pauses them for a copy.
 * A pause is a real end, after which rendering begins again on what was stored. */
#include "replay.h"

static void enter_subpass(struct replay *replay) {
    struct rendering *now = &replay->rendering;
    const struct render_pass *render_pass = now->render_pass;
    const VkRenderPassAttachmentBeginInfo *imageless =
        in_chain(now->begin->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
    const struct framebuffer *framebuffer = FIND(framebuffer, now->begin->framebuffer);
    for (int role = 0; role < ROLES; role++) {
        uint32_t index = render_pass->subpasses[now->subpass].attachments[role];
        now->targets[role] = NO_SURFACE;
        if (index == VK_ATTACHMENT_UNUSED) continue;
        now->targets[role] = surface_of_view(framebuffer ? framebuffer->views[index]
                                                         : imageless->pAttachments[index]);
        now->targets[role].layout = render_pass->attachments[index].final_layout;
    }
    /* An attachment is cleared by the first subpass that uses it. */
    uint32_t depth = render_pass->subpasses[now->subpass].attachments[DEPTH_TARGET];
    bool cleared = depth != VK_ATTACHMENT_UNUSED && !render_pass->attachments[depth].loaded;
    for (uint32_t i = 0; i < now->subpass; i++)
        cleared &= render_pass->subpasses[i].attachments[DEPTH_TARGET] != depth;
    if (cleared) describe_clear(replay, now->targets[DEPTH_TARGET]);
}

static void begin_twin(struct replay *replay, VkRenderPass twin) {
    VkRenderPassBeginInfo begin = *replay->rendering.begin;
    begin.renderPass = twin ?: begin.renderPass;
    replay->vk->CmdBeginRenderPass(replay->out, &begin, VK_SUBPASS_CONTENTS_INLINE);
}

void begin_render_pass(struct replay *replay, const VkRenderPassBeginInfo *begin) {
    replay->rendering = (struct rendering){FIND(render_pass, begin->renderPass), begin};
    begin_twin(replay, replay->rendering.render_pass->storing);
    enter_subpass(replay);
}

static const VkRenderingAttachmentInfo *stored(struct replay *replay, uint32_t count,
                                               const VkRenderingAttachmentInfo *wanted, bool load) {
    VkRenderingAttachmentInfo *copies = keep(&replay->arena, wanted, count * sizeof *wanted);
    for (uint32_t i = 0; copies && i < count; i++) {
        KEEP(copies[i].storeOp);
        if (load) copies[i].loadOp = VK_ATTACHMENT_LOAD_OP_LOAD;
    }
    return copies;
}

/* Nothing may come between suspended rendering and its sequel, so they become separate. */
static void begin_dynamic(struct replay *replay, bool load) {
    VkRenderingInfo info = *replay->rendering.dynamic;
    info.flags &= ~(VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT |
                    VK_RENDERING_SUSPENDING_BIT | VK_RENDERING_RESUMING_BIT);
    info.pColorAttachments =
        stored(replay, info.colorAttachmentCount, info.pColorAttachments, load);
    info.pDepthAttachment = stored(replay, 1, info.pDepthAttachment, load);
    info.pStencilAttachment = stored(replay, 1, info.pStencilAttachment, load);
    replay->vk->CmdBeginRendering(replay->out, &info);
}

static void attach(struct surface *targets, enum role drawn, enum role resolved,
                   const VkRenderingAttachmentInfo *attachment) {
    targets[drawn] = targets[resolved] = NO_SURFACE;
    if (!attachment) return;
    targets[drawn] = surface_of_view(attachment->imageView);
    targets[drawn].layout = attachment->imageLayout;
    if (attachment->resolveMode) targets[resolved] = surface_of_view(attachment->resolveImageView);
    targets[resolved].layout = attachment->resolveImageLayout;
}

void begin_dynamic_rendering(struct replay *replay, const VkRenderingInfo *info) {
    struct rendering *now = &replay->rendering;
    *now = (struct rendering){.dynamic = info};
    attach(now->targets, COLOUR_TARGET, COLOUR_RESOLVE, info->pColorAttachments);
    attach(now->targets, DEPTH_TARGET, DEPTH_RESOLVE, info->pDepthAttachment);
    bool sequel = info->flags & VK_RENDERING_RESUMING_BIT;
    if (sequel) full_barrier(replay->vk, replay->out);
    begin_dynamic(replay, sequel);
    if (!sequel && info->pDepthAttachment && !LOADS(info->pDepthAttachment->loadOp))
        describe_clear(replay, now->targets[DEPTH_TARGET]);
}

static void leave(struct replay *replay) {
    struct rendering *now = &replay->rendering;
    if (now->paused) return;
    now->paused = true;
    if (now->dynamic) return replay->vk->CmdEndRendering(replay->out);
    for (uint32_t i = now->subpass + 1; i < now->render_pass->subpass_count; i++)
        replay->vk->CmdNextSubpass(replay->out, VK_SUBPASS_CONTENTS_INLINE);
    replay->vk->CmdEndRenderPass(replay->out);
}

/* Make it safe to copy. False where rendering could not go on as it was. */
bool pause_rendering(struct replay *replay) {
    const struct rendering *now = &replay->rendering;
    const struct render_pass *twins = now->render_pass;
    if (!twins && !now->dynamic) return true;
    /* With multiview, a new render pass would forget all that is bound. */
    if (now->spans ||
        (twins ? twins->multiview || !twins->storing || !twins->resuming : now->dynamic->viewMask))
        return false;
    leave(replay);
    return true;
}

void resume_rendering(struct replay *replay) {
    struct rendering *now = &replay->rendering;
    if (!now->paused) return;
    now->paused = false;
    full_barrier(replay->vk, replay->out);
    if (now->dynamic) return begin_dynamic(replay, true);
    begin_twin(replay, now->render_pass->resuming);
    for (uint32_t i = 0; i < now->subpass; i++)
        replay->vk->CmdNextSubpass(replay->out, VK_SUBPASS_CONTENTS_INLINE);
}

void next_subpass(struct replay *replay) {
    end_replayed_pass(replay);
    describe_resolves(replay);
    resume_rendering(replay);
    replay->vk->CmdNextSubpass(replay->out, VK_SUBPASS_CONTENTS_INLINE);
    replay->rendering.subpass++;
    enter_subpass(replay);
}

void end_rendering(struct replay *replay) {
    const VkRenderingInfo *dynamic = replay->rendering.dynamic;
    end_replayed_pass(replay);
    if (!dynamic || !(dynamic->flags & VK_RENDERING_SUSPENDING_BIT)) describe_resolves(replay);
    leave(replay);
    replay->rendering = (struct rendering){0};
    restore_buffers(replay);
    copy_samples(replay);
}
