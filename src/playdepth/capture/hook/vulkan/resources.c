/* Images, views and uniform buffers. They are made readable, whatever the game asked for. */
#include "layer.h"

struct image { struct object object; struct surface surface; };
struct view { struct object object; struct surface surface; };
struct swapchain { struct object object; struct surface surface; };

struct surface surface_of_image(VkImage handle, uint32_t level, uint32_t layer) {
    struct image *image = FIND(image, handle);
    if (!image) return NO_SURFACE;
    struct surface surface = image->surface;
    surface.image = handle;
    surface.width = surface.width >> level ?: 1;
    surface.height = surface.height >> level ?: 1;
    surface.level = level;
    surface.layer = layer;
    return surface;
}

struct surface surface_of_view(VkImageView handle) {
    struct view *view = FIND(view, handle);
    return view ? view->surface : NO_SURFACE;
}

/* A transient attachment may have no memory at all. */
VkImageUsageFlags readable_usage(VkImageUsageFlags usage) {
    if (!(usage &
          (VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT)))
        return usage;
    return (usage & ~VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT) | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
}

/* The second eye is written into uniform buffers. False for any other buffer. */
static bool make_editable(struct arena *arena, VkBufferCreateInfo *info) {
    const VkFlags copying = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
#ifdef VK_KHR_maintenance5
    VkStructureType type = VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO_KHR;
    const VkBufferUsageFlags2CreateInfoKHR *wide = in_chain(info->pNext, type);
    if (wide) { /* it takes the place of `usage` */
        if (!(wide->usage & VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT)) return false;
        info->pNext = keep_chain(arena, info->pNext);
        if (arena->incomplete) return false;
        ((VkBufferUsageFlags2CreateInfoKHR *)in_chain(info->pNext, type))->usage |= copying;
        return true;
    }
#endif
    if (!(info->usage & VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT)) return false;
    info->usage |= copying;
    return true;
}

static VkResult CreateImage(VkDevice device, const VkImageCreateInfo *wanted, ALLOCATOR,
                            VkImage *handle) {
    static _Atomic int last_number = WINDOW;
    VkImageCreateInfo info = *wanted;
    info.usage = readable_usage(info.usage);
    VkResult result = DEVICE(device)->vk.CreateImage(device, &info, allocator, handle);
    if (result || info.imageType != VK_IMAGE_TYPE_2D) return result;
    ADD(image, *handle, NULL)->surface = (struct surface){
        *handle, ++last_number, info.format, info.samples, info.extent.width, info.extent.height,
        .readable = info.usage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    return result;
}

static VkResult CreateImageView(VkDevice device, const VkImageViewCreateInfo *info, ALLOCATOR,
                                VkImageView *handle) {
    VkResult result = DEVICE(device)->vk.CreateImageView(device, info, allocator, handle);
    if (result) return result;
    VkImageSubresourceRange range = info->subresourceRange;
    struct surface surface =
        surface_of_image(info->image, range.baseMipLevel, range.baseArrayLayer);
    ADD(view, *handle, NULL)->surface = surface;
    return result;
}

static VkResult CreateBuffer(VkDevice device, const VkBufferCreateInfo *wanted, ALLOCATOR,
                             VkBuffer *handle) {
    struct arena arena = {0};
    VkBufferCreateInfo info = *wanted;
    bool of_uniforms = make_editable(&arena, &info);
    VkResult result = DEVICE(device)->vk.CreateBuffer(device, &info, allocator, handle);
    if (!result && of_uniforms) ADD(buffer, *handle, NULL)->size = info.size;
    arena_free(&arena);
    return result;
}

/* A game may ask what an image or a buffer would need before it makes one. */
static void GetDeviceImageMemoryRequirements(VkDevice device,
                                             const VkDeviceImageMemoryRequirements *wanted,
                                             VkMemoryRequirements2 *needs) {
    VkDeviceImageMemoryRequirements query = *wanted;
    VkImageCreateInfo info = *query.pCreateInfo;
    info.usage = readable_usage(info.usage);
    query.pCreateInfo = &info;
    DEVICE(device)->vk.GetDeviceImageMemoryRequirements(device, &query, needs);
}

static void GetDeviceBufferMemoryRequirements(VkDevice device,
                                              const VkDeviceBufferMemoryRequirements *wanted,
                                              VkMemoryRequirements2 *needs) {
    struct arena arena = {0};
    VkDeviceBufferMemoryRequirements query = *wanted;
    VkBufferCreateInfo info = *query.pCreateInfo;
    make_editable(&arena, &info);
    query.pCreateInfo = &info;
    DEVICE(device)->vk.GetDeviceBufferMemoryRequirements(device, &query, needs);
    arena_free(&arena);
}

static VkResult CreateSwapchainKHR(VkDevice device, const VkSwapchainCreateInfoKHR *wanted,
                                   ALLOCATOR, VkSwapchainKHR *handle) {
    VkPhysicalDevice physical = DEVICE(device)->physical;
    VkSwapchainCreateInfoKHR info = *wanted;
    VkSurfaceCapabilitiesKHR window = {0};
    INSTANCE(physical)->vk.GetPhysicalDeviceSurfaceCapabilitiesKHR(physical, info.surface, &window);
    info.imageUsage |= window.supportedUsageFlags & VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
    VkResult result = DEVICE(device)->vk.CreateSwapchainKHR(device, &info, allocator, handle);
    if (result) return result;
    ADD(swapchain, *handle, NULL)->surface = (struct surface){
        NULL, WINDOW, info.imageFormat, 1, info.imageExtent.width, info.imageExtent.height,
        .readable = info.imageUsage & VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    return result;
}

static VkResult GetSwapchainImagesKHR(VkDevice device, VkSwapchainKHR handle, uint32_t *count,
                                      VkImage *images) {
    VkResult result = DEVICE(device)->vk.GetSwapchainImagesKHR(device, handle, count, images);
    struct swapchain *swapchain = FIND(swapchain, handle);
    for (uint32_t i = 0; result >= 0 && swapchain && images && i < *count; i++)
        ADD(image, images[i], swapchain)->surface = swapchain->surface;
    return result;
}

DESTROYER(DestroyImage, VkImage, image)
DESTROYER(DestroyImageView, VkImageView, view)
DESTROYER(DestroyBuffer, VkBuffer, buffer)
DESTROYER(DestroySwapchainKHR, VkSwapchainKHR, swapchain)

void hook_resources(struct vk *hooks) {
    HOOK(CreateImage), HOOK(DestroyImage), HOOK(GetDeviceImageMemoryRequirements);
    HOOK(CreateImageView), HOOK(DestroyImageView);
    HOOK(CreateBuffer), HOOK(DestroyBuffer), HOOK(GetDeviceBufferMemoryRequirements);
    HOOK(CreateSwapchainKHR), HOOK(DestroySwapchainKHR), HOOK(GetSwapchainImagesKHR);
}
