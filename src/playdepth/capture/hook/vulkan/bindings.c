/* Follows what a command buffer binds and sets, to know it at each draw. */
#include "replay.h"

static void bind_sets(struct bindings *bound, VkPipelineLayout handle, uint32_t first,
                      uint32_t count, const VkDescriptorSet *sets, const uint32_t *offsets) {
    const struct pipeline_layout *layout = FIND(pipeline_layout, handle);
    for (uint32_t i = first; i < first + count && i < MAX_SETS; i++) {
        const struct set *set = FIND(set, sets[i - first]);
        bound->sets[i].descriptors = set ? &set->descriptors : NULL;
        bound->sets[i].offsets = offsets;
        offsets += layout->dynamic_counts[i];
    }
}

static struct descriptors *pushed_set(struct bindings *bound, VkPipelineLayout handle,
                                      uint32_t index) {
    const struct pipeline_layout *layout = FIND(pipeline_layout, handle);
    if (layout != bound->pushed_layout) bound->pushed = layout->pushed;
    bound->pushed_layout = layout;
    if (index < MAX_SETS) bound->sets[index].descriptors = &bound->pushed;
    return &bound->pushed;
}

static void push_writes(struct descriptors *set, uint32_t count,
                        const VkWriteDescriptorSet *writes) {
    for (uint32_t i = 0; i < count; i++) apply_write(set, &writes[i]);
}

static void push_template(struct bindings *bound, VkPipelineLayout layout, uint32_t index,
                          VkDescriptorUpdateTemplate handle, const void *data) {
    const struct update_template *form = FIND(update_template, handle);
    if (form->bind_point == VK_PIPELINE_BIND_POINT_GRAPHICS)
        apply_template(pushed_set(bound, layout, index), form, data);
}

static void push_constants(struct bindings *bound, VkPipelineLayout layout,
                           VkShaderStageFlags stages, uint32_t offset, uint32_t size,
                           const float *values) {
    if (stages == VK_SHADER_STAGE_COMPUTE_BIT) return;
    for (int word = offset / 4; word < (offset + size) / 4 && word < PUSH_WORDS; word++) {
        bound->constants[word] = *values++;
        bound->pushed_by[word].layout = layout;
        bound->pushed_by[word].stages = stages;
    }
}

/* Runs the statement after it, with the command's arguments as `a`. */
#define ON(name) \
    break; \
    case ID(name): \
        for (const struct name *a = (const void *)command->arguments; a; a = NULL)
#define GRAPHICS (a->pipelineBindPoint == VK_PIPELINE_BIND_POINT_GRAPHICS)

void follow_binding(struct bindings *bound, const struct command *command) {
    struct draw_state *state = &bound->state;
    switch (command->id) {
    default:
    ON(CmdBindPipeline)
        if (GRAPHICS && (bound->pipeline = FIND(pipeline, a->pipeline)))
            apply_pipeline(state, bound->pipeline);
    ON(CmdSetViewport) if (!a->firstViewport) state->viewport = a->pViewports[0];
    ON(CmdSetViewportWithCount) state->viewport = a->pViewports[0];
    ON(CmdSetDepthTestEnable) state->depth_test = a->depthTestEnable;
    ON(CmdSetDepthWriteEnable) state->depth_write = a->depthWriteEnable;
    ON(CmdSetDepthCompareOp) state->compare = a->depthCompareOp;
#ifdef VK_EXT_extended_dynamic_state3
    ON(CmdSetDepthClipNegativeOneToOneEXT) state->negative_one_to_one = a->negativeOneToOne;
    ON(CmdSetColorBlendEnableEXT) if (!a->firstAttachment) state->blend = a->pColorBlendEnables[0];
    ON(CmdSetColorBlendEquationEXT)
        if (!a->firstAttachment)
            state->destination_factor = a->pColorBlendEquations->dstColorBlendFactor;
#endif
    ON(CmdBindDescriptorSets)
        if (GRAPHICS)
            bind_sets(bound, a->layout, a->firstSet, a->descriptorSetCount, a->pDescriptorSets,
                      a->pDynamicOffsets);
    ON(CmdPushDescriptorSetKHR)
        if (GRAPHICS)
            push_writes(pushed_set(bound, a->layout, a->set), a->descriptorWriteCount,
                        a->pDescriptorWrites);
    ON(CmdPushDescriptorSetWithTemplateKHR)
        push_template(bound, a->layout, a->set, a->descriptorUpdateTemplate, a->pData);
    ON(CmdPushConstants)
        push_constants(bound, a->layout, a->stageFlags, a->offset, a->size, a->pValues);
#ifdef VK_KHR_maintenance6 /* the same four, with their arguments in a struct */
    ON(CmdBindDescriptorSets2KHR) {
        const VkBindDescriptorSetsInfoKHR *b = a->pBindDescriptorSetsInfo;
        if (b->layout && b->stageFlags & VK_SHADER_STAGE_ALL_GRAPHICS)
            bind_sets(bound, b->layout, b->firstSet, b->descriptorSetCount, b->pDescriptorSets,
                      b->pDynamicOffsets);
    }
    ON(CmdPushDescriptorSet2KHR) {
        const VkPushDescriptorSetInfoKHR *b = a->pPushDescriptorSetInfo;
        if (b->layout && b->stageFlags & VK_SHADER_STAGE_ALL_GRAPHICS)
            push_writes(pushed_set(bound, b->layout, b->set), b->descriptorWriteCount,
                        b->pDescriptorWrites);
    }
    ON(CmdPushDescriptorSetWithTemplate2KHR) {
        const VkPushDescriptorSetWithTemplateInfoKHR *b = a->pPushDescriptorSetWithTemplateInfo;
        if (b->layout)
            push_template(bound, b->layout, b->set, b->descriptorUpdateTemplate, b->pData);
    }
    ON(CmdPushConstants2KHR) {
        const VkPushConstantsInfoKHR *b = a->pPushConstantsInfo;
        if (b->layout)
            push_constants(bound, b->layout, b->stageFlags, b->offset, b->size, b->pValues);
    }
#endif
    }
}

/* A descriptor that the shaders do not use may be unwritten, or name a buffer that has gone. */
static struct slot slot_of(const struct uniform_block *block, const uint32_t *offsets) {
    const struct buffer *buffer = FIND(buffer, block->range.buffer);
    VkDeviceSize offset = block->range.offset + (block->dynamic < 0 ? 0 : offsets[block->dynamic]);
    if (!buffer || offset >= buffer->size) return (struct slot){0};
    size_t size = smaller(block->range.range, buffer->size - offset);
    return (struct slot){block->range.buffer, offset, smaller(size / 16 * 4, MAX_FLOATS)};
}

/* Every place with room for a matrix that the pipeline can read. */
int bound_slots(const struct bindings *bound, struct slot slots[MAX_SLOTS]) {
    int count = 0;
    if (!bound->pipeline) return count;
    int pushed = smaller(bound->pipeline->push_size / 16 * 4, PUSH_WORDS);
    if (pushed >= 16) slots[count++] = (struct slot){.count = pushed};
    for (uint32_t i = 0; i < bound->pipeline->sets; i++) {
        const struct descriptors *set = bound->sets[i].descriptors;
        for (int j = 0; set && j < set->count && count < MAX_SLOTS; j++) {
            slots[count] = slot_of(&set->blocks[j], bound->sets[i].offsets);
            count += slots[count].count >= 16;
        }
    }
    return count;
}

int bound_texture(const struct bindings *bound) {
    for (uint32_t i = 0; bound->pipeline && i < bound->pipeline->sets; i++) {
        const struct descriptors *set = bound->sets[i].descriptors;
        if (set && set->texture) return surface_of_view(set->texture).number;
    }
    return NO_IMAGE;
}
