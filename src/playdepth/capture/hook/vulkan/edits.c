/* Lets Python change a draw's uniforms. It must see them before the submission runs, so a buffer
 * is read as it is now, with the submission's own uploads laid over it. This is slow, and happens
 * only while the game is frozen. */
#include "replay.h"

/* Both versions of the command name their arguments alike. */
#define UPLOADS(a) \
    for (__auto_type each = a->pRegions; each < a->pRegions + a->regionCount; each++) \
        *APPEND(replay, replay->uploads) = (struct upload){ \
            a->srcBuffer, a->dstBuffer, {each->srcOffset, each->dstOffset, each->size}}

void follow_upload(struct replay *replay, const struct command *command) {
    const struct CmdCopyBuffer *copy = (const void *)command->arguments;
    const struct CmdCopyBuffer2 *copy2 = (const void *)command->arguments;
    const struct CmdUpdateBuffer *update = (const void *)command->arguments;
    if (command->id == ID(CmdCopyBuffer)) UPLOADS(copy);
    if (command->id == ID(CmdCopyBuffer2)) UPLOADS(copy2->pCopyBufferInfo);
    if (command->id == ID(CmdUpdateBuffer))
        *APPEND(replay, replay->uploads) = (struct upload){
            NULL, update->dstBuffer, {0, update->dstOffset, update->dataSize}, update->pData};
}

static void read_now(struct replay *replay, VkBuffer buffer, VkDeviceSize offset, size_t size,
                     void *bytes) {
    const struct vk *vk = replay->vk;
    if (!replay->peephole)
        replay->peephole = scratch_buffer(replay->batch, MAX_FLOATS * sizeof(float));
    VkCommandBuffer out = replay->peephole ? batch_command_buffer(replay->batch) : NULL;
    if (!out) return channel_lose_frame();
    full_barrier(vk, out);
    vk->CmdCopyBuffer(out, buffer, replay->peephole->buffer, 1, &(VkBufferCopy){offset, 0, size});
    full_barrier(vk, out);
    vk->EndCommandBuffer(out);
    VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, &out};
    if (vk->QueueSubmit(replay->queue, 1, &submit, NULL) ||
        IN_REAL_TIME(vk->QueueWaitIdle(replay->queue)))
        channel_lose_frame();
    replay->batch->buffers_used--;
    memcpy(bytes, replay->peephole->bytes, size);
}

/* Draws in a row mostly share their buffers, so the last values of each slot are remembered. */
static const float *peek(struct replay *replay, struct peeked *last, struct slot slot) {
    VkDeviceSize start = slot.offset, end = start + slot.count * sizeof(float);
    if (last->slot.buffer != slot.buffer || last->slot.offset != start ||
        last->slot.count != slot.count) {
        *last = (struct peeked){slot};
        read_now(replay, slot.buffer, start, end - start, last->values);
    }
    for (; last->uploads < replay->uploads.count; last->uploads++) {
        const struct upload *upload = &replay->uploads.items[last->uploads];
        VkBufferCopy region = upload->region;
        VkDeviceSize first = region.dstOffset > start ? region.dstOffset : start;
        VkDeviceSize beyond = smaller(region.dstOffset + region.size, end);
        if (upload->to != slot.buffer || first >= beyond) continue;
        VkDeviceSize source = region.srcOffset + first - region.dstOffset;
        char *target = (char *)last->values + first - start;
        if (upload->data) memcpy(target, upload->data + source, beyond - first);
        else read_now(replay, upload->from, source, beyond - first, target);
    }
    return last->values;
}

/* Rendering is paused only where a draw needs other values than the one before. */
static void patch_buffers(struct replay *replay, patches wanted) {
    patches old = replay->patched;
    if (old.count == wanted.count &&
        (!old.count || !memcmp(old.items, wanted.items, old.count * sizeof *old.items)))
        return;
    if (!pause_rendering(replay)) return channel_lose_frame();
    full_barrier(replay->vk, replay->out);
    for (size_t i = 0; i < old.count + wanted.count; i++) {
        const struct patch *patch = i < old.count ? &old.items[i] : &wanted.items[i - old.count];
        const float *value = i < old.count ? &patch->original : &patch->edited;
        replay->vk->CmdUpdateBuffer(replay->out, patch->buffer, patch->offset, sizeof *value,
                                    value);
        full_barrier(replay->vk, replay->out); /* two slots may overlap */
    }
    replay->patched = wanted;
}

void restore_buffers(struct replay *replay) { patch_buffers(replay, (patches){0}); }

static void push_constant(struct replay *replay, int word, const float *value) {
    const struct bindings *bound = &replay->bound;
    replay->vk->CmdPushConstants(replay->out, bound->pushed_by[word].layout,
                                 bound->pushed_by[word].stages, word * sizeof *value, sizeof *value,
                                 value);
}

void restore_constants(struct replay *replay) {
    for (int word = 0; replay->edited_constants; word++, replay->edited_constants >>= 1)
        if (replay->edited_constants & 1)
            push_constant(replay, word, &replay->bound.constants[word]);
}

void edit_draw(struct replay *replay) {
    struct slot slots[MAX_SLOTS];
    const float *originals[MAX_SLOTS];
    int count = bound_slots(&replay->bound, slots), index;
    for (int i = 0; i < count; i++) {
        originals[i] =
            slots[i].buffer ? peek(replay, &replay->peeked[i], slots[i]) : replay->bound.constants;
        channel_ask_about("", originals[i], slots[i].count);
    }
    channel_ask(&pass);

    patches wanted = {0};
    float values[MAX_FLOATS];
    while (channel_receive(&index, sizeof index) && index >= 0 && index < count &&
           channel_receive(values, slots[index].count * sizeof(float))) {
        struct slot slot = slots[index];
        for (int word = 0; word < slot.count; word++) {
            if (!memcmp(&values[word], &originals[index][word], sizeof(float))) continue;
            if (slot.buffer) {
                *APPEND(replay, wanted) =
                    (struct patch){slot.buffer, slot.offset + word * sizeof(float), values[word],
                                   originals[index][word]};
            } else if (replay->bound.pushed_by[word].layout) {
                push_constant(replay, word, &values[word]);
                replay->edited_constants |= 1ULL << word;
            }
        }
    }
    patch_buffers(replay, wanted);
}
