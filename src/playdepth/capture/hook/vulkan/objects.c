/* What the layer knows about the game's handles, for any thread to look up. */
#include "layer.h"

#include <pthread.h>
#include <search.h>

static void *tree;
static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static _Atomic unsigned removals;

static int compare(const void *first, const void *second) {
    const struct object *a = first, *b = second;
    if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
    return (a->handle > b->handle) - (a->handle < b->handle);
}

/* Zeroed memory of `size` that starts with the object. */
void *object_add(enum kind kind, uint64_t handle, size_t size, void *owner) {
    object_remove(object_find(kind, handle));
    struct object *object = zeroed(size), *parent = owner;
    *object = (struct object){kind, handle};
    pthread_rwlock_wrlock(&lock);
    tsearch(object, &tree, compare);
    if (parent) {
        if ((object->sibling = parent->children)) object->sibling->link = &object->sibling;
        *(object->link = &parent->children) = object;
    }
    pthread_rwlock_unlock(&lock);
    return object;
}

/* A thread asks for the same command buffer thousands of times in a row. */
void *object_find(enum kind kind, uint64_t handle) {
    static __thread struct { uint64_t handle; unsigned removals; void *object; } recent[A_tape + 1];
    unsigned now = removals;
    if (recent[kind].object && recent[kind].handle == handle && recent[kind].removals == now)
        return recent[kind].object;
    pthread_rwlock_rdlock(&lock);
    void **node = tfind(&(struct object){kind, handle}, &tree, compare);
    void *object = node ? *node : NULL;
    pthread_rwlock_unlock(&lock);
    recent[kind] = (__typeof__(*recent)){handle, now, object};
    return object;
}

void object_remove_children(void *owner) {
    for (struct object *parent = owner; parent && parent->children;)
        object_remove(parent->children);
}

/* Call this before the driver frees the handle, which another thread could be given next. */
void object_remove(void *removed) {
    struct object *object = removed;
    if (!object) return;
    object_remove_children(object);
    pthread_rwlock_wrlock(&lock);
    tdelete(object, &tree, compare);
    if (object->link && (*object->link = object->sibling)) object->sibling->link = object->link;
    removals++;
    pthread_rwlock_unlock(&lock);
    if (object->release) object->release(object);
    free(object);
}
