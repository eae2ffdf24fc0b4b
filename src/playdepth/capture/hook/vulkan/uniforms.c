/* Reports every place where a draw could keep a 4x4 matrix. Uniform buffers are copied by the GPU
 * once rendering has ended, which works wherever they are and whoever filled them. */
#include "replay.h"

void sample_uniforms(struct replay *replay) {
    struct slot slots[MAX_SLOTS];
    int count = bound_slots(&replay->bound, slots);
    for (int i = 0; i < count; i++) {
        if (!slots[i].buffer) channel_uniform("", replay->bound.constants, slots[i].count);
        else
            *APPEND(replay, replay->samples) =
                (struct sample){slots[i], channel_uniform("", NULL, slots[i].count)};
    }
}

void copy_samples(struct replay *replay) {
    size_t count = replay->samples.count, room = MAX_FLOATS * sizeof(float);
    if (!count) return;
    replay->samples.count = 0;
    struct scratch *copies = scratch_buffer(replay->batch, count * room);
    if (!copies) return channel_lose_frame();
    full_barrier(replay->vk, replay->out);
    for (size_t i = 0; i < count; i++) {
        const struct sample *sample = &replay->samples.items[i];
        VkBufferCopy region = {sample->slot.offset, i * room, sample->slot.count * sizeof(float)};
        replay->vk->CmdCopyBuffer(replay->out, sample->slot.buffer, copies->buffer, 1, &region);
        batch_deliver(replay->batch, copies->bytes + region.dstOffset, region.size, sample->place);
    }
    full_barrier(replay->vk, replay->out);
}
