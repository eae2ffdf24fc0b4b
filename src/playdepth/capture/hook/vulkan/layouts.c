/* Layouts and update templates, which say where a set's uniform buffers are.
 *
 * A game may destroy a pipeline layout or a template while a command buffer that names it lives
 * on. The tape needs them again, so they are kept until the device ends. */
#include "layer.h"

static int by_binding(const void *first, const void *second) {
    const VkDescriptorSetLayoutBinding *a = first, *b = second;
    return (a->binding > b->binding) - (a->binding < b->binding);
}

static VkResult CreateDescriptorSetLayout(VkDevice device,
                                          const VkDescriptorSetLayoutCreateInfo *info, ALLOCATOR,
                                          VkDescriptorSetLayout *handle) {
    VkResult result = DEVICE(device)->vk.CreateDescriptorSetLayout(device, info, allocator, handle);
    if (result) return result;
    struct set_layout *layout = ADD(set_layout, *handle, NULL);
    layout->is_pushed = info->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR;
    struct descriptors *set = &layout->empty;
    struct arena arena = {0};
    VkDescriptorSetLayoutBinding *each =
        keep(&arena, info->pBindings, info->bindingCount * sizeof *each);
    if (each)
        qsort(each, info->bindingCount, sizeof *each, by_binding); /* as dynamic offsets are */
    for (uint32_t i = 0; i < info->bindingCount; i++, each++) {
        bool dynamic = each->descriptorType == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC;
        bool uniform = dynamic || each->descriptorType == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
        for (uint32_t j = 0; uniform && j < each->descriptorCount && set->count < MAX_BLOCKS; j++)
            set->blocks[set->count++] =
                (struct uniform_block){each->binding, j, dynamic ? set->dynamic_count + j : -1};
        if (dynamic || each->descriptorType == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC)
            set->dynamic_count += each->descriptorCount;
    }
    arena_free(&arena);
    return result;
}

DESTROYER(DestroyDescriptorSetLayout, VkDescriptorSetLayout, set_layout)

static void release_layout(void *self) {
    struct pipeline_layout *layout = self;
    VkPipelineLayout handle = (VkPipelineLayout)layout->object.handle;
    layout->device->vk.DestroyPipelineLayout(layout->device->handle, handle, NULL);
}

static VkResult CreatePipelineLayout(VkDevice device, const VkPipelineLayoutCreateInfo *info,
                                     ALLOCATOR, VkPipelineLayout *handle) {
    VkResult result = DEVICE(device)->vk.CreatePipelineLayout(device, info, NULL, handle);
    if (result) return result;
    struct pipeline_layout *layout = ADD(pipeline_layout, *handle, DEVICE(device));
    layout->object.release = release_layout;
    layout->device = DEVICE(device);
    layout->sets = smaller(info->setLayoutCount, MAX_SETS);
    for (uint32_t i = 0; i < info->pushConstantRangeCount; i++) {
        uint32_t end = info->pPushConstantRanges[i].offset + info->pPushConstantRanges[i].size;
        if (end > layout->push_size) layout->push_size = end;
    }
    for (uint32_t i = 0; i < layout->sets; i++) {
        const struct set_layout *set = FIND(set_layout, info->pSetLayouts[i]);
        layout->dynamic_counts[i] = set ? set->empty.dynamic_count : 0;
        if (set && set->is_pushed) layout->pushed = set->empty;
    }
    return result;
}

static void DestroyPipelineLayout(VkDevice device, VkPipelineLayout handle, ALLOCATOR) {}

static void release_template(void *self) {
    struct update_template *form = self;
    VkDescriptorUpdateTemplate handle = (VkDescriptorUpdateTemplate)form->object.handle;
    form->device->vk.DestroyDescriptorUpdateTemplate(form->device->handle, handle, NULL);
}

static VkResult CreateDescriptorUpdateTemplate(VkDevice device,
                                               const VkDescriptorUpdateTemplateCreateInfo *info,
                                               ALLOCATOR, VkDescriptorUpdateTemplate *handle) {
    struct device *owner = DEVICE(device);
    VkResult result = owner->vk.CreateDescriptorUpdateTemplate(device, info, NULL, handle);
    if (result) return result;
    size_t size = info->descriptorUpdateEntryCount * sizeof(VkDescriptorUpdateTemplateEntry);
    struct update_template *form =
        object_add(A_update_template, (uint64_t)*handle, sizeof *form + size, owner);
    form->object.release = release_template;
    form->device = owner;
    form->bind_point = info->pipelineBindPoint;
    form->count = info->descriptorUpdateEntryCount;
    memcpy(form->entries, info->pDescriptorUpdateEntries, size);
    return result;
}

static void DestroyDescriptorUpdateTemplate(VkDevice device, VkDescriptorUpdateTemplate handle,
                                            ALLOCATOR) {}

void hook_layouts(struct vk *hooks) {
    HOOK(CreateDescriptorSetLayout), HOOK(DestroyDescriptorSetLayout);
    HOOK(CreatePipelineLayout), HOOK(DestroyPipelineLayout);
    HOOK(CreateDescriptorUpdateTemplate), HOOK(DestroyDescriptorUpdateTemplate);
}
