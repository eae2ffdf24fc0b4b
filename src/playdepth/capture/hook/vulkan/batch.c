/* The layer's command buffers for one submission, and the fence that says when they have run. */
#include "replay.h"

/* On the courier's thread. A lost device fails the wait, which loses this frame alone. */
static bool deliver(struct errand *errand, char *frame) {
    struct batch *batch = (struct batch *)errand;
    const struct device *device = batch->device;
    bool done = batch->submitted &&
                !device->vk.WaitForFences(device->handle, 1, &batch->fence, true, UINT64_MAX);
    for (size_t i = 0; done && i < batch->delivery_count; i++) {
        const struct delivery *each = &batch->deliveries[i];
        memcpy(frame + each->place, each->bytes, each->size);
    }
    /* Otherwise the game's thread would free the old commands, when it next records. */
    if (done) device->vk.ResetCommandPool(device->handle, batch->pool, 0);
    batch->busy = false;
    return done;
}

static void destroy_resolve(struct batch *batch) {
    const struct device *device = batch->device;
    device->vk.DestroyFramebuffer(device->handle, batch->resolve_targets, NULL);
    device->vk.DestroyRenderPass(device->handle, batch->resolving, NULL);
    batch->resolve_targets = NULL;
    batch->resolving = NULL;
}

static struct batch *new_batch(struct device *device, uint32_t family) {
    struct batch *batch = zeroed(sizeof *batch);
    *batch = (struct batch){{deliver}, device, family, .next = device->batches};
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                    VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family};
    VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    if (device->vk.CreateCommandPool(device->handle, &pool, NULL, &batch->pool)) batch->pool = NULL;
    if (device->vk.CreateFence(device->handle, &fence, NULL, &batch->fence)) batch->fence = NULL;
    return device->batches = batch;
}

/* NULL if memory has run out. */
struct batch *batch_begin(struct device *device, uint32_t family) {
    struct batch *batch = NULL;
    for (struct batch *each = device->batches; each; each = each->next) {
        if (each->busy) continue;
        if (each->resolving) destroy_resolve(each);
        scratches_release(each);
        if (each->family == family) batch = each;
    }
    if (!batch) batch = new_batch(device, family);
    if (!batch->pool || !batch->fence) return NULL;
    device->vk.ResetFences(device->handle, 1, &batch->fence);
    batch->buffers_used = batch->delivery_count = 0;
    batch->busy = true;
    return batch;
}

/* One that has begun recording, or NULL if memory has run out. */
VkCommandBuffer batch_command_buffer(struct batch *batch) {
    const struct device *device = batch->device;
    if (batch->buffers_used == batch->buffer_count) {
        VkCommandBufferAllocateInfo one = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL,
                                           batch->pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
        VkCommandBuffer made;
        if (device->vk.AllocateCommandBuffers(device->handle, &one, &made)) return NULL;
        device->adopt(device->handle, made); /* what the loader does for the game's own */
        batch->buffers = resized(batch->buffers, ++batch->buffer_count * sizeof made);
        batch->buffers[batch->buffers_used] = made;
    }
    VkCommandBuffer out = batch->buffers[batch->buffers_used++];
    VkCommandBufferBeginInfo once = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL,
                                     VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    return device->vk.BeginCommandBuffer(out, &once) ? NULL : out;
}

void batch_deliver(struct batch *batch, const char *bytes, size_t size, size_t place) {
    size_t index = batch->delivery_count++;
    batch->deliveries =
        resized(batch->deliveries, batch->delivery_count * sizeof *batch->deliveries);
    batch->deliveries[index] = (struct delivery){bytes, size, place};
}

/* A submission of nothing signals its fence once all earlier work on the queue is done. */
void batch_end(struct batch *batch, VkQueue queue, bool submitted) {
    batch->submitted = submitted && !batch->device->vk.QueueSubmit(queue, 0, NULL, batch->fence);
    channel_errand(&batch->errand);
}

void batches_destroy(struct device *device) {
    for (struct batch *batch; (batch = device->batches); free(batch)) {
        destroy_resolve(batch);
        device->vk.DestroyCommandPool(device->handle, batch->pool, NULL);
        device->vk.DestroyFence(device->handle, batch->fence, NULL);
        free(batch->buffers);
        free(batch->deliveries);
        device->batches = batch->next;
    }
}

/* All earlier work ends, and what it wrote is seen by all later work and by the host. */
void full_barrier(const struct vk *vk, VkCommandBuffer out) {
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                               VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vk->CmdPipelineBarrier(out, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                           VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                           &barrier, 0, NULL, 0, NULL);
}
