/* Where the game's work reaches the GPU, and its frames the screen. */
#include "replay.h"

#include <pthread.h>

/* Held while a frame ends and while a submission is played. It guards all of frame.c. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct device *shown; /* the last device to present, once the game counts as Vulkan's */
static bool is_hooked, frame_has_batches;

static struct queue *graphics_queue(struct device *device, VkQueue handle) {
    struct queue *queue = device->graphics_queues;
    while (queue && queue->handle != handle) queue = queue->next;
    return queue;
}

static void add_queue(struct device *device, VkQueue handle, uint32_t family) {
    uint32_t count = family + 1;
    VkQueueFamilyProperties families[count];
    const struct vk *vk = &INSTANCE(device->physical)->vk;
    vk->GetPhysicalDeviceQueueFamilyProperties(device->physical, &count, families);
    pthread_mutex_lock(&lock);
    if (families[family].queueFlags & VK_QUEUE_GRAPHICS_BIT && !graphics_queue(device, handle)) {
        struct queue *queue = zeroed(sizeof *queue);
        *queue = (struct queue){handle, family, device->graphics_queues};
        device->graphics_queues = queue;
    }
    pthread_mutex_unlock(&lock);
}

static void GetDeviceQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue *queue) {
    DEVICE(device)->vk.GetDeviceQueue(device, family, index, queue);
    add_queue(DEVICE(device), *queue, family);
}

static void GetDeviceQueue2(VkDevice device, const VkDeviceQueueInfo2 *info, VkQueue *queue) {
    DEVICE(device)->vk.GetDeviceQueue2(device, info, queue);
    if (!(info->flags & VK_DEVICE_QUEUE_CREATE_PROTECTED_BIT))
        add_queue(DEVICE(device), *queue, info->queueFamilyIndex);
}

typedef LIST(VkCommandBuffer *) places;

/* Put replays in the places of the game's command buffers: of all that paint, or of none. */
static void replace(struct replay *replay, places buffers) {
    bool paints = false, incomplete = false;
    for (size_t i = 0; i < buffers.count; i++) {
        const struct tape *tape = tape_of(*buffers.items[i]);
        if (!tape_paints(tape)) continue;
        paints = true;
        incomplete |= tape_is_incomplete(tape);
    }
    struct queue *queue = graphics_queue(replay->device, replay->queue);
    if (!paints || !queue) return;
    if (incomplete || !(replay->batch = batch_begin(replay->device, queue->family)))
        return channel_lose_frame();
    for (size_t i = 0; i < buffers.count; i++)
        *buffers.items[i] = replay_tape(replay, *buffers.items[i]);
}

static VkResult finish(struct replay *replay, VkResult result) {
    frame_has_batches |= replay->batch != NULL;
    if (replay->batch) batch_end(replay->batch, replay->queue, !result);
    /* The game may write to its uniforms again only once they are restored. */
    if (replay->batch && orders.mode == EDIT)
        IN_REAL_TIME(replay->vk->QueueWaitIdle(replay->queue));
    arena_free(&replay->arena);
    pthread_mutex_unlock(&lock);
    return result;
}

/* `array` of `count` is a submission's list, and `member` leads from an item to its handle. */
#define SUBMITTER(name, Info, count, array, member) \
    static VkResult name(VkQueue queue, uint32_t total, const Info *wanted, VkFence fence) { \
        struct device *device = DEVICE(queue); \
        pthread_mutex_lock(&lock); \
        if (orders.mode == PLAY || device != shown) { \
            pthread_mutex_unlock(&lock); \
            return device->vk.name(queue, total, wanted, fence); \
        } \
        struct replay replay = {device, &device->vk, queue}; \
        places buffers = {0}; \
        Info *infos = keep(&replay.arena, wanted, total * sizeof *infos); \
        for (Info *info = infos; info < infos + total; info++) { \
            info->array = keep(&replay.arena, info->array, info->count * sizeof *info->array); \
            for (uint32_t i = 0; i < info->count; i++) \
                *APPEND(&replay, buffers) = (VkCommandBuffer *)&info->array[i] member; \
        } \
        replace(&replay, buffers); \
        return finish(&replay, device->vk.name(queue, total, infos, fence)); \
    }
SUBMITTER(QueueSubmit, VkSubmitInfo, commandBufferCount, pCommandBuffers, )
SUBMITTER(QueueSubmit2, VkSubmitInfo2, commandBufferInfoCount, pCommandBufferInfos, .commandBuffer)

static void next_frame(void) {
    frame_end();
    frame_has_batches = false;
    frame_begin();
}

static VkResult QueuePresentKHR(VkQueue queue, const VkPresentInfoKHR *info) {
    pthread_mutex_lock(&lock);
    is_hooked |= frame_claim();
    if (is_hooked) {
        shown = DEVICE(queue);
        next_frame();
    }
    pthread_mutex_unlock(&lock);
    return IN_REAL_TIME(DEVICE(queue)->vk.QueuePresentKHR(queue, info));
}

/* A frame that was never presented is given up. All earlier ones are delivered. */
void before_device_ends(struct device *device) {
    pthread_mutex_lock(&lock);
    if (device->batches && frame_has_batches) {
        channel_lose_frame();
        next_frame();
    }
    if (device == shown) shown = NULL;
    if (device->batches) channel_drain(INT32_MAX);
    scratches_destroy(device);
    batches_destroy(device);
    for (struct queue *queue; (queue = device->graphics_queues); free(queue))
        device->graphics_queues = queue->next;
    pthread_mutex_unlock(&lock);
}

void hook_queues(struct vk *hooks) {
    HOOK(GetDeviceQueue), HOOK(GetDeviceQueue2);
    HOOK(QueueSubmit), HOOK(QueueSubmit2), HOOK(QueuePresentKHR);
}
