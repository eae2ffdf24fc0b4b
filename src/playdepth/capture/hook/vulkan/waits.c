/* Drivers and other layers turn a wait into a deadline for the kernel. On the game's virtual clock
 * that could be long past, so these calls see the real one. */
#include "layer.h"

/* Name, parameters and arguments. */
#define WAITS(X) \
    X(DeviceWaitIdle, (VkDevice a), (a)) \
    X(QueueWaitIdle, (VkQueue a), (a)) \
    X(GetFenceStatus, (VkDevice a, VkFence b), (a, b)) \
    X(WaitForFences, (VkDevice a, uint32_t b, const VkFence *c, VkBool32 d, uint64_t e), \
      (a, b, c, d, e)) \
    X(GetSemaphoreCounterValue, (VkDevice a, VkSemaphore b, uint64_t *c), (a, b, c)) \
    X(WaitSemaphores, (VkDevice a, const VkSemaphoreWaitInfo *b, uint64_t c), (a, b, c)) \
    X(WaitForPresentKHR, (VkDevice a, VkSwapchainKHR b, uint64_t c, uint64_t d), (a, b, c, d)) \
    X(AcquireNextImageKHR, \
      (VkDevice a, VkSwapchainKHR b, uint64_t c, VkSemaphore d, VkFence e, uint32_t *f), \
      (a, b, c, d, e, f)) \
    X(AcquireNextImage2KHR, (VkDevice a, const VkAcquireNextImageInfoKHR *b, uint32_t *c), \
      (a, b, c))

#define DEFINE(name, parameters, arguments) \
    static VkResult name parameters { return IN_REAL_TIME(DEVICE(a)->vk.name arguments); }
WAITS(DEFINE)

#define AS_HOOK(name, ...) HOOK(name);
void hook_waits(struct vk *hooks) { WAITS(AS_HOOK) }
