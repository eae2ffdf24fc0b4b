/* Descriptor sets, for the uniform buffers and the first texture that they hold. */
#include "layer.h"

struct set_pool { struct object object; };

bool holds_images(VkDescriptorType type) {
    return type <= VK_DESCRIPTOR_TYPE_STORAGE_IMAGE || type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;
}

bool holds_buffers(VkDescriptorType type) {
    return type >= VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER &&
           type <= VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
}

bool holds_texels(VkDescriptorType type) {
    return type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER ||
           type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
}

/* How many bytes a template reads. Image and buffer infos have one size; the rest are handles. */
size_t template_size(VkDescriptorUpdateTemplate handle) {
    const struct update_template *form = FIND(update_template, handle);
    size_t size = 0;
    for (uint32_t i = 0; i < form->count; i++) {
        const VkDescriptorUpdateTemplateEntry *entry = &form->entries[i];
        bool is_info = holds_images(entry->descriptorType) || holds_buffers(entry->descriptorType);
        size_t end = entry->offset + (entry->descriptorCount - 1) * entry->stride +
                     (is_info ? sizeof(VkDescriptorBufferInfo) : sizeof(uint64_t));
        if (entry->descriptorCount && end > size) size = end;
    }
    return size;
}

/* An update that runs over the end of one binding goes on in the next, as the blocks do. */
static int block_index(const struct descriptors *set, uint32_t binding, uint32_t element) {
    int i = 0;
    while (i < set->count &&
           (set->blocks[i].binding != binding || set->blocks[i].element != element))
        i++;
    return i;
}

static void set_texture(struct descriptors *set, uint32_t binding, VkImageView view) {
    if (set->texture && binding > set->texture_binding) return;
    set->texture_binding = binding;
    set->texture = view;
}

static void update(struct descriptors *set, const VkDescriptorUpdateTemplateEntry *entry,
                   const char *data) {
    VkDescriptorType type = entry->descriptorType;
    if (!entry->descriptorCount) return;
    if (holds_buffers(type)) {
        int index = block_index(set, entry->dstBinding, entry->dstArrayElement);
        for (uint32_t i = 0; i < entry->descriptorCount && index < set->count; i++, index++)
            memcpy(&set->blocks[index].range, data + i * entry->stride,
                   sizeof(VkDescriptorBufferInfo));
    } else if (holds_images(type) && type != VK_DESCRIPTOR_TYPE_SAMPLER &&
               !entry->dstArrayElement) {
        set_texture(set, entry->dstBinding, ((const VkDescriptorImageInfo *)data)->imageView);
    }
}

void apply_write(struct descriptors *set, const VkWriteDescriptorSet *write) {
    VkDescriptorUpdateTemplateEntry entry = {
        write->dstBinding, write->dstArrayElement, write->descriptorCount, write->descriptorType,
        .stride = sizeof(VkDescriptorBufferInfo)};
    bool buffers = holds_buffers(write->descriptorType);
    update(set, &entry,
           buffers ? (const char *)write->pBufferInfo : (const char *)write->pImageInfo);
}

void apply_template(struct descriptors *set, const struct update_template *form, const char *data) {
    for (uint32_t i = 0; i < form->count; i++)
        update(set, &form->entries[i], data + form->entries[i].offset);
}

static void apply_copy(const VkCopyDescriptorSet *copy) {
    struct descriptors *from = &FIND(set, copy->srcSet)->descriptors;
    struct descriptors *to = &FIND(set, copy->dstSet)->descriptors;
    int source = block_index(from, copy->srcBinding, copy->srcArrayElement);
    int target = block_index(to, copy->dstBinding, copy->dstArrayElement);
    for (uint32_t i = 0; i < copy->descriptorCount && source < from->count && target < to->count;
         i++)
        to->blocks[target++].range = from->blocks[source++].range;
    if (from->texture && copy->srcBinding == from->texture_binding && !copy->srcArrayElement)
        set_texture(to, copy->dstBinding, from->texture);
}

static void UpdateDescriptorSets(VkDevice device, uint32_t write_count,
                                 const VkWriteDescriptorSet *writes, uint32_t copy_count,
                                 const VkCopyDescriptorSet *copies) {
    for (uint32_t i = 0; i < write_count; i++)
        apply_write(&FIND(set, writes[i].dstSet)->descriptors, &writes[i]);
    for (uint32_t i = 0; i < copy_count; i++) apply_copy(&copies[i]);
    DEVICE(device)->vk.UpdateDescriptorSets(device, write_count, writes, copy_count, copies);
}

static void UpdateDescriptorSetWithTemplate(VkDevice device, VkDescriptorSet set,
                                            VkDescriptorUpdateTemplate form, const void *data) {
    apply_template(&FIND(set, set)->descriptors, FIND(update_template, form), data);
    DEVICE(device)->vk.UpdateDescriptorSetWithTemplate(device, set, form, data);
}

static VkResult AllocateDescriptorSets(VkDevice device, const VkDescriptorSetAllocateInfo *info,
                                       VkDescriptorSet *handles) {
    VkResult result = DEVICE(device)->vk.AllocateDescriptorSets(device, info, handles);
    if (result) return result;
    struct set_pool *pool =
        FIND(set_pool, info->descriptorPool) ?: ADD(set_pool, info->descriptorPool, NULL);
    for (uint32_t i = 0; i < info->descriptorSetCount; i++)
        ADD(set, handles[i], pool)->descriptors = FIND(set_layout, info->pSetLayouts[i])->empty;
    return result;
}

static VkResult FreeDescriptorSets(VkDevice device, VkDescriptorPool pool, uint32_t count,
                                   const VkDescriptorSet *handles) {
    for (uint32_t i = 0; i < count; i++) object_remove(FIND(set, handles[i]));
    return DEVICE(device)->vk.FreeDescriptorSets(device, pool, count, handles);
}

static VkResult ResetDescriptorPool(VkDevice device, VkDescriptorPool pool, VkFlags flags) {
    object_remove_children(FIND(set_pool, pool));
    return DEVICE(device)->vk.ResetDescriptorPool(device, pool, flags);
}

DESTROYER(DestroyDescriptorPool, VkDescriptorPool, set_pool)

void hook_descriptors(struct vk *hooks) {
    HOOK(AllocateDescriptorSets), HOOK(FreeDescriptorSets);
    HOOK(UpdateDescriptorSets), HOOK(UpdateDescriptorSetWithTemplate);
    HOOK(ResetDescriptorPool), HOOK(DestroyDescriptorPool);
}
