/* Plays a tape. Secondary command buffers are played in line, so that rendering can be paused
 * between any two draws. */
#include "replay.h"

#define ARGUMENTS(name) ((const struct name *)command->arguments)

static bool is_draw(size_t id) {
    static bool draws[sizeof(struct vk) / sizeof(void *)], listed;
    for (const struct function *each = FUNCTIONS; !listed && each->name; each++)
        draws[each->id / sizeof(void *)] = !strncmp(each->name, "vkCmdDraw", strlen("vkCmdDraw"));
    listed = true;
    return draws[id / sizeof(void *)];
}

/* Whether the command executes a secondary command buffer for which `test` holds. */
static bool any_secondary(const struct command *command, bool test(const struct tape *)) {
    if (command->id != ID(CmdExecuteCommands)) return false;
    for (uint32_t i = 0; i < ARGUMENTS(CmdExecuteCommands)->commandBufferCount; i++)
        if (test(tape_of(ARGUMENTS(CmdExecuteCommands)->pCommandBuffers[i]))) return true;
    return false;
}

bool tape_is_incomplete(const struct tape *tape) {
    for (const struct command *command = tape->first; command; command = command->next)
        if (any_secondary(command, tape_is_incomplete)) return true;
    return tape->arena.incomplete;
}

bool tape_paints(const struct tape *tape) {
    for (const struct command *command = tape->first; command; command = command->next) {
        switch (command->id) {
        case ID(CmdBeginRenderPass): case ID(CmdBeginRenderPass2): case ID(CmdBeginRendering):
        case ID(CmdBlitImage): case ID(CmdCopyImage): case ID(CmdResolveImage):
        case ID(CmdBlitImage2): case ID(CmdCopyImage2): case ID(CmdResolveImage2):
        case ID(CmdClearDepthStencilImage): return true;
        }
        if (any_secondary(command, tape_paints)) return true;
    }
    return false;
}

static void play_as_it_is(struct replay *replay, const struct command *command) {
    resume_rendering(replay);
    command->play(replay->vk, replay->out, command->arguments);
}

static void play_draw(struct replay *replay, const struct command *command) {
    if (orders.mode == SKIP) return;
    describe_draw(replay);
    if (pass_is_edited()) edit_draw(replay);
    else restore_buffers(replay);
    play_as_it_is(replay, command);
    restore_constants(replay);
}

static void before_clear(struct replay *replay, const struct CmdClearAttachments *clear) {
    end_replayed_pass(replay);
    for (uint32_t i = 0; i < clear->attachmentCount; i++)
        if (clear->pAttachments[i].aspectMask & VK_IMAGE_ASPECT_DEPTH_BIT)
            describe_clear(replay, replay->rendering.targets[DEPTH_TARGET]);
}

static void play(struct replay *replay, const struct tape *tape) {
    for (const struct command *command = tape->first; command; command = command->next) {
        if (is_draw(command->id)) {
            play_draw(replay, command);
            continue;
        }
        switch (command->id) {
        case ID(CmdExecuteCommands):
            for (uint32_t i = 0; i < ARGUMENTS(CmdExecuteCommands)->commandBufferCount; i++)
                play(replay, tape_of(ARGUMENTS(CmdExecuteCommands)->pCommandBuffers[i]));
            continue;
        case ID(CmdBeginRenderPass): case ID(CmdBeginRenderPass2):
            begin_render_pass(replay, ARGUMENTS(CmdBeginRenderPass)->pRenderPassBegin);
            continue;
        case ID(CmdBeginRendering):
            begin_dynamic_rendering(replay, ARGUMENTS(CmdBeginRendering)->pRenderingInfo);
            continue;
        case ID(CmdNextSubpass): case ID(CmdNextSubpass2):
            next_subpass(replay);
            continue;
        case ID(CmdEndRenderPass): case ID(CmdEndRenderPass2): case ID(CmdEndRendering):
#ifdef VK_EXT_fragment_density_map_offset
        case ID(CmdEndRendering2EXT):
#endif
            end_rendering(replay);
            continue;
        case ID(CmdClearAttachments):
            before_clear(replay, ARGUMENTS(CmdClearAttachments));
            break;
        case ID(CmdBeginQuery): case ID(CmdBeginQueryIndexedEXT):
        case ID(CmdBeginConditionalRenderingEXT): case ID(CmdBeginTransformFeedbackEXT):
#ifdef VK_KHR_dynamic_rendering_local_read /* these last until rendering ends */
        case ID(CmdSetRenderingAttachmentLocationsKHR):
        case ID(CmdSetRenderingInputAttachmentIndicesKHR):
#endif
            replay->rendering.spans++;
            break;
        case ID(CmdEndQuery): case ID(CmdEndQueryIndexedEXT):
        case ID(CmdEndConditionalRenderingEXT): case ID(CmdEndTransformFeedbackEXT):
            replay->rendering.spans--;
            break;
        }
        play_as_it_is(replay, command);
        follow_binding(&replay->bound, command);
        describe_transfer(replay, command);
        if (orders.mode == EDIT) follow_upload(replay, command);
    }
}

/* The command buffer to submit in place of `original`. */
VkCommandBuffer replay_tape(struct replay *replay, VkCommandBuffer original) {
    const struct tape *tape = tape_of(original);
    if (!tape_paints(tape)) {
        for (const struct command *command = tape->first; command; command = command->next)
            if (orders.mode == EDIT) follow_upload(replay, command);
        return original;
    }
    if (!(replay->out = batch_command_buffer(replay->batch))) return channel_lose_frame(), original;
    replay->bound = (struct bindings){0};
    play(replay, tape);
    replay->vk->EndCommandBuffer(replay->out);
    return replay->out;
}
