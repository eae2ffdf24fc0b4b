/* Buffers and images that the layer copies into. They are used again from frame to frame. */
#include "replay.h"

/* One that this many requests have passed over is of a size that the window no longer has. */
enum { REQUESTS_TO_FORGET = 1000, LEAST_BUFFER = 1 << 14 };

static void destroy(const struct device *device, struct scratch *scratch) {
    device->vk.DestroyImageView(device->handle, scratch->view, NULL);
    device->vk.DestroyImage(device->handle, scratch->image, NULL);
    device->vk.DestroyBuffer(device->handle, scratch->buffer, NULL);
    device->vk.FreeMemory(device->handle, scratch->memory, NULL);
    free(scratch);
}

static bool allocate(const struct device *device, struct scratch *scratch,
                     VkMemoryRequirements needs, VkMemoryPropertyFlags wanted) {
    VkPhysicalDeviceMemoryProperties memory;
    INSTANCE(device->physical)->vk.GetPhysicalDeviceMemoryProperties(device->physical, &memory);
    for (uint32_t i = 0; i < memory.memoryTypeCount; i++) {
        if (!(needs.memoryTypeBits >> i & 1) || wanted & ~memory.memoryTypes[i].propertyFlags)
            continue;
        VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size, i};
        return !device->vk.AllocateMemory(device->handle, &info, NULL, &scratch->memory);
    }
    return false;
}

static bool make_buffer(const struct device *device, struct scratch *made) {
    const struct vk *vk = &device->vk;
    VkMemoryPropertyFlags mapped =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = made->kind.width,
                               .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkMemoryRequirements needs;
    if (vk->CreateBuffer(device->handle, &info, NULL, &made->buffer)) return false;
    vk->GetBufferMemoryRequirements(device->handle, made->buffer, &needs);
    /* Uncached memory is very slow to read, but only it is sure to exist. */
    return (allocate(device, made, needs, mapped | VK_MEMORY_PROPERTY_HOST_CACHED_BIT) ||
            allocate(device, made, needs, mapped)) &&
           !vk->BindBufferMemory(device->handle, made->buffer, made->memory, 0) &&
           !vk->MapMemory(device->handle, made->memory, 0, VK_WHOLE_SIZE, 0, (void **)&made->bytes);
}

static bool make_image(const struct device *device, struct scratch *made) {
    const struct vk *vk = &device->vk;
    struct scratch_kind kind = made->kind;
    bool depth = has_depth(kind.format);
    VkImageCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = kind.format,
                              .extent = {kind.width, kind.height, 1},
                              .mipLevels = 1,
                              .arrayLayers = 1,
                              .samples = kind.samples,
                              .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                       VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                       (depth ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
                                              : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT)};
    VkMemoryRequirements needs;
    if (vk->CreateImage(device->handle, &info, NULL, &made->image)) return false;
    vk->GetImageMemoryRequirements(device->handle, made->image, &needs);
    if (!allocate(device, made, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) ||
        vk->BindImageMemory(device->handle, made->image, made->memory, 0))
        return false;
    VkImageViewCreateInfo view = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = made->image,
                                  .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = kind.format,
                                  .subresourceRange = {VK_IMAGE_ASPECT_DEPTH_BIT, 0, 1, 0, 1}};
    return !depth || !vk->CreateImageView(device->handle, &view, NULL, &made->view);
}

/* It is the batch's until the batch has run. NULL if memory has run out. */
struct scratch *scratch_image(struct batch *batch, struct scratch_kind kind) {
    static unsigned requests;
    struct device *device = batch->device;
    struct scratch *found = NULL;
    requests++;
    for (struct scratch **link = &device->scratches, *each; (each = *link);) {
        if (!each->user && !found && !memcmp(&each->kind, &kind, sizeof kind)) found = each;
        if (!each->user && each != found && requests - each->last_use > REQUESTS_TO_FORGET) {
            *link = each->next;
            destroy(device, each);
        } else {
            link = &each->next;
        }
    }
    if (!found) {
        found = zeroed(sizeof *found);
        *found = (struct scratch){kind, .next = device->scratches};
        if (!(kind.format ? make_image : make_buffer)(device, found))
            return destroy(device, found), NULL;
        device->scratches = found;
    }
    found->user = batch;
    found->last_use = requests;
    return found;
}

/* Sizes are rounded up to a power of two, so that there are few kinds. */
struct scratch *scratch_buffer(struct batch *batch, size_t size) {
    struct scratch_kind kind = {VK_FORMAT_UNDEFINED, .width = LEAST_BUFFER};
    while (kind.width < size) kind.width *= 2;
    return scratch_image(batch, kind);
}

void scratches_release(struct batch *batch) {
    for (struct scratch *each = batch->device->scratches; each; each = each->next)
        if (each->user == batch) each->user = NULL;
}

void scratches_destroy(struct device *device) {
    for (struct scratch *each; (each = device->scratches); destroy(device, each))
        device->scratches = each->next;
}
