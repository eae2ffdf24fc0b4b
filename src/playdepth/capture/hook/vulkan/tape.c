/* A tape is the list of a command buffer's commands, with copies of their arguments. */
#include "layer.h"

struct command_pool { struct object object; };

struct block {
    struct block *older;
    size_t used, capacity;
    char bytes[];
};

static void *arena_take(struct arena *arena, size_t size) {
    struct block *block = arena->blocks;
    size = (size + 7) / 8 * 8;
    if (!block || block->used + size > block->capacity) {
        size_t capacity = size + (block ? 2 * block->capacity : 1024);
        block = resized(NULL, sizeof *block + capacity);
        *block = (struct block){arena->blocks, 0, capacity};
        arena->blocks = block;
    }
    block->used += size;
    return block->bytes + block->used - size;
}

void arena_free(struct arena *arena) {
    for (struct block *block; (block = arena->blocks); free(block)) arena->blocks = block->older;
}

/* The newest block is the largest, and is soon large enough for a whole recording. */
static void arena_empty(struct arena *arena) {
    struct block *newest = arena->blocks;
    arena->incomplete = false;
    if (!newest) return;
    arena_free(&(struct arena){newest->older});
    *newest = (struct block){.capacity = newest->capacity};
}

void *keep(struct arena *arena, const void *source, size_t size) {
    return size && source ? memcpy(arena_take(arena, size), source, size) : NULL;
}

void *keep_array(struct arena *arena, const void *source, size_t count, size_t stride,
                 size_t size) {
    return count ? keep(arena, source, (count - 1) * stride + size) : NULL;
}

/* Make room for one more item. `items` is the address of the pointer to them. */
void list_grow(struct arena *arena, void *items, size_t count, size_t size) {
    if (count & (count - 1)) return; /* a list is full at each power of two */
    void *old, *larger = arena_take(arena, (2 * count ?: 1) * size);
    memcpy(&old, items, sizeof old);
    if (count) memcpy(larger, old, count * size);
    memcpy(items, &larger, sizeof larger);
}

struct tape *tape_of(VkCommandBuffer handle) { return FIND(tape, handle); }

/* Returns room for the arguments. */
void *tape_add(struct tape *tape, size_t id, player *play, size_t size) {
    struct command *command = arena_take(&tape->arena, sizeof *command + size);
    *command = (struct command){NULL, id, play};
    *tape->end = command;
    tape->end = &command->next;
    return command->arguments;
}

static void release(void *self) { arena_free(&((struct tape *)self)->arena); }

static VkResult AllocateCommandBuffers(VkDevice device, const VkCommandBufferAllocateInfo *info,
                                       VkCommandBuffer *handles) {
    const struct vk *vk = &DEVICE(device)->vk;
    VkResult result = vk->AllocateCommandBuffers(device, info, handles);
    if (result) return result;
    struct command_pool *pool = FIND(command_pool, info->commandPool);
    if (!pool) pool = ADD(command_pool, info->commandPool, NULL);
    for (uint32_t i = 0; i < info->commandBufferCount; i++) {
        struct tape *tape = ADD(tape, handles[i], pool);
        tape->object.release = release;
        tape->vk = vk;
    }
    return result;
}

static VkResult BeginCommandBuffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info) {
    struct tape *tape = tape_of(handle);
    arena_empty(&tape->arena);
    *(tape->end = &tape->first) = NULL;
    return tape->vk->BeginCommandBuffer(handle, info);
}

static void FreeCommandBuffers(VkDevice device, VkCommandPool pool, uint32_t count,
                               const VkCommandBuffer *handles) {
    for (uint32_t i = 0; i < count; i++) object_remove(tape_of(handles[i]));
    DEVICE(device)->vk.FreeCommandBuffers(device, pool, count, handles);
}

DESTROYER(DestroyCommandPool, VkCommandPool, command_pool)

void hook_tapes(struct vk *hooks) {
    HOOK(AllocateCommandBuffers), HOOK(BeginCommandBuffer), HOOK(FreeCommandBuffers);
    HOOK(DestroyCommandPool);
}
