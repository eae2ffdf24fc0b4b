/* Joins the loader's chain of layers: see "Layer Interface to the Loader" in Vulkan-Loader. */
#include "layer.h"

static struct vk hooks;

/* Multisampled depth can only be read by resolving it. Both are core in Vulkan 1.2. */
static const char *const RESOLVING[] = {VK_KHR_CREATE_RENDERPASS_2_EXTENSION_NAME,
                                        VK_KHR_DEPTH_STENCIL_RESOLVE_EXTENSION_NAME};

void *in_chain(const void *next, VkStructureType type) {
    const VkBaseInStructure *link = next;
    while (link && link->sType != type) link = link->pNext;
    return (void *)link;
}

/* The loader's structs for instances and devices start alike. */
static void *loader_link(const void *next, VkStructureType type, VkLayerFunction function) {
    VkLayerDeviceCreateInfo *link = in_chain(next, type);
    while (link->function != function) link = in_chain(link->pNext, type);
    return link;
}

static PFN_vkVoidFunction *entry(const struct vk *table, size_t id) {
    return (PFN_vkVoidFunction *)((char *)table + id);
}

/* A function may be on offer under its core name, an extension's, or both. */
#define LOAD(table, look_up, handle) \
    for (const struct function *each = FUNCTIONS; each->name; each++) \
        if (!*entry(table, each->id)) *entry(table, each->id) = look_up(handle, each->name)

static PFN_vkVoidFunction hook_named(const char *name) {
    for (const struct function *each = FUNCTIONS; each->name; each++)
        if (!strcmp(each->name, name)) return *entry(&hooks, each->id);
    return NULL;
}

static PFN_vkVoidFunction GetInstanceProcAddr(VkInstance handle, const char *name) {
    if (!handle || !strcmp(name, "vkCreateInstance") || !strcmp(name, "vkCreateDevice"))
        return hook_named(name);
    PFN_vkVoidFunction next = INSTANCE(handle)->vk.GetInstanceProcAddr(handle, name);
    return next ? hook_named(name) ?: next : NULL;
}

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice handle, const char *name) {
    PFN_vkVoidFunction next = DEVICE(handle)->vk.GetDeviceProcAddr(handle, name);
    return next ? hook_named(name) ?: next : NULL;
}

static VkResult CreateInstance(const VkInstanceCreateInfo *wanted, ALLOCATOR, VkInstance *handle) {
    VkLayerInstanceCreateInfo *link = loader_link(
        wanted->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
    PFN_vkGetInstanceProcAddr next = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    VkInstanceCreateInfo info = *wanted;
    VkApplicationInfo game = {VK_STRUCTURE_TYPE_APPLICATION_INFO};
    if (info.pApplicationInfo) game = *info.pApplicationInfo;
    if (game.apiVersion < VK_API_VERSION_1_1) game.apiVersion = VK_API_VERSION_1_1; /* RESOLVING */
    info.pApplicationInfo = &game;
    VkResult result =
        ((PFN_vkCreateInstance)next(NULL, "vkCreateInstance"))(&info, allocator, handle);
    if (result) return result;
    struct instance *instance = ADD(instance, *(void **)*handle, NULL);
    instance->vk.GetInstanceProcAddr = next;
    LOAD(&instance->vk, next, *handle);
    return result;
}

static void DestroyInstance(VkInstance handle, ALLOCATOR) {
    if (!handle) return;
    PFN_vkDestroyInstance destroy = INSTANCE(handle)->vk.DestroyInstance;
    object_remove(INSTANCE(handle));
    destroy(handle, allocator);
}

/* A command that is newer than our headers would be missing from the tape. So the game is shown
 * neither a newer version of Vulkan, nor extensions that the layer cannot follow. */
static void limit_version(uint32_t *version) {
    if (VK_API_VERSION_MINOR(*version) > VK_API_VERSION_MINOR(VK_HEADER_VERSION_COMPLETE))
        *version = VK_HEADER_VERSION_COMPLETE;
}

static void GetPhysicalDeviceProperties(VkPhysicalDevice physical,
                                        VkPhysicalDeviceProperties *all) {
    INSTANCE(physical)->vk.GetPhysicalDeviceProperties(physical, all);
    limit_version(&all->apiVersion);
}

static void GetPhysicalDeviceProperties2(VkPhysicalDevice physical,
                                         VkPhysicalDeviceProperties2 *all) {
    INSTANCE(physical)->vk.GetPhysicalDeviceProperties2(physical, all);
    limit_version(&all->properties.apiVersion);
}

static bool is_listed(const char *name, const char *const *names, uint32_t count) {
    for (uint32_t i = 0; i < count && names[i]; i++)
        if (!strcmp(name, names[i])) return true;
    return false;
}

static VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice physical, const char *layer,
                                                   uint32_t *count, VkExtensionProperties *shown) {
    const struct vk *vk = &INSTANCE(physical)->vk;
    if (layer && *layer)
        return vk->EnumerateDeviceExtensionProperties(physical, layer, count, shown);
    uint32_t total = 0, known = 0;
    VkResult result = vk->EnumerateDeviceExtensionProperties(physical, NULL, &total, NULL);
    if (result) return result;
    VkExtensionProperties *all = zeroed(total * sizeof *all);
    vk->EnumerateDeviceExtensionProperties(physical, NULL, &total, all);
    for (uint32_t i = 0; i < total; i++)
        if (is_listed(all[i].extensionName, EXTENSIONS, UINT32_MAX)) all[known++] = all[i];
    *count = shown ? smaller(*count, known) : known;
    if (shown) memcpy(shown, all, *count * sizeof *all);
    free(all);
    return *count < known ? VK_INCOMPLETE : VK_SUCCESS;
}

static bool can_resolve_depth(VkPhysicalDevice physical) {
    uint32_t count = 0;
    int found = 0;
    EnumerateDeviceExtensionProperties(physical, NULL, &count, NULL);
    VkExtensionProperties *all = zeroed(count * sizeof *all);
    EnumerateDeviceExtensionProperties(physical, NULL, &count, all);
    for (uint32_t i = 0; i < count; i++)
        found += is_listed(all[i].extensionName, RESOLVING, COUNT(RESOLVING));
    free(all);
    return found == COUNT(RESOLVING);
}

static bool has_separate_stencil_layouts(const VkDeviceCreateInfo *info) {
    const VkPhysicalDeviceVulkan12Features *core =
        in_chain(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    const VkPhysicalDeviceSeparateDepthStencilLayoutsFeatures *alone = in_chain(
        info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SEPARATE_DEPTH_STENCIL_LAYOUTS_FEATURES);
    return core ? core->separateDepthStencilLayouts : alone && alone->separateDepthStencilLayouts;
}

static VkResult CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *wanted, ALLOCATOR,
                             VkDevice *handle) {
    VkStructureType type = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
    VkLayerDeviceCreateInfo *link = loader_link(wanted->pNext, type, VK_LAYER_LINK_INFO);
    VkLayerDeviceCreateInfo *callback = loader_link(wanted->pNext, type, VK_LOADER_DATA_CALLBACK);
    PFN_vkGetDeviceProcAddr next = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    VkDeviceCreateInfo info = *wanted;
    const char *extensions[info.enabledExtensionCount + COUNT(RESOLVING)];
    for (uint32_t i = 0; i < info.enabledExtensionCount; i++)
        extensions[i] = info.ppEnabledExtensionNames[i];
    info.ppEnabledExtensionNames = extensions;
    bool resolves_depth = can_resolve_depth(physical);
    for (int i = 0; resolves_depth && i < COUNT(RESOLVING); i++)
        if (!is_listed(RESOLVING[i], extensions, info.enabledExtensionCount))
            extensions[info.enabledExtensionCount++] = RESOLVING[i];
    VkResult result = INSTANCE(physical)->vk.CreateDevice(physical, &info, allocator, handle);
    if (result) return result;

    struct device *device = ADD(device, *(void **)*handle, NULL);
    device->vk.GetDeviceProcAddr = next;
    LOAD(&device->vk, next, *handle);
    device->handle = *handle;
    device->physical = physical;
    device->adopt = callback->u.pfnSetDeviceLoaderData;
    device->resolves_depth = resolves_depth;
    device->separate_stencil_layouts = has_separate_stencil_layouts(wanted);
    return result;
}

static void DestroyDevice(VkDevice handle, ALLOCATOR) {
    if (!handle) return;
    struct device *device = DEVICE(handle);
    PFN_vkDestroyDevice destroy = device->vk.DestroyDevice;
    before_device_ends(device);
    object_remove(device);
    destroy(handle, allocator);
}

static void hook_loader(struct vk *hooks) {
    HOOK(GetInstanceProcAddr), HOOK(CreateInstance), HOOK(DestroyInstance);
    HOOK(GetDeviceProcAddr), HOOK(CreateDevice), HOOK(DestroyDevice);
    HOOK(GetPhysicalDeviceProperties), HOOK(GetPhysicalDeviceProperties2);
    HOOK(EnumerateDeviceExtensionProperties);
}

EXPORT VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface) {
    if (interface->loaderLayerInterfaceVersion < 2) return VK_ERROR_INITIALIZATION_FAILED;
    void (*parts[])(struct vk *) = {
        hook_loader,      hook_resources, hook_render_passes, hook_pipelines, hook_layouts,
        hook_descriptors, hook_tapes,     hook_commands,      hook_queues,    hook_waits};
    for (int i = 0; i < COUNT(parts); i++) parts[i](&hooks);
    interface->loaderLayerInterfaceVersion = 2;
    interface->pfnGetInstanceProcAddr = GetInstanceProcAddr;
    interface->pfnGetDeviceProcAddr = GetDeviceProcAddr;
    interface->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
