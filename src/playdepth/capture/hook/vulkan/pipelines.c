/* Graphics pipelines, for the state that they give a draw. */
#include "layer.h"

struct shader { struct object object; struct fixups fixups; };

static VkResult CreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo *info, ALLOCATOR,
                                   VkShaderModule *handle) {
    VkResult result = DEVICE(device)->vk.CreateShaderModule(device, info, allocator, handle);
    if (!result) ADD(shader, *handle, NULL)->fixups = find_fixups(info->pCode, info->codeSize / 4);
    return result;
}

static struct fixups fixups_of(const VkPipelineShaderStageCreateInfo *stage) {
    const struct shader *shader = FIND(shader, stage->module);
    const VkShaderModuleCreateInfo *own =
        in_chain(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    if (own) return find_fixups(own->pCode, own->codeSize / 4);
    return shader ? shader->fixups : (struct fixups){0};
}

static bool is_dynamic(const struct pipeline *pipeline, VkDynamicState state) {
    for (uint32_t i = 0; i < pipeline->dynamic_count; i++)
        if (pipeline->dynamic[i] == state) return true;
    return false;
}

#define IS_FIXED(name) !is_dynamic(pipeline, VK_DYNAMIC_STATE_##name)
#ifdef VK_EXT_extended_dynamic_state3
#define IS_FIXED_EXT(name) IS_FIXED(name##_EXT)
#else
#define IS_FIXED_EXT(name) true
#endif

void apply_pipeline(struct draw_state *state, const struct pipeline *pipeline) {
    const struct draw_state *fixed = &pipeline->state;
    if (IS_FIXED(VIEWPORT) && IS_FIXED(VIEWPORT_WITH_COUNT)) state->viewport = fixed->viewport;
    if (IS_FIXED(DEPTH_TEST_ENABLE)) state->depth_test = fixed->depth_test;
    if (IS_FIXED(DEPTH_WRITE_ENABLE)) state->depth_write = fixed->depth_write;
    if (IS_FIXED(DEPTH_COMPARE_OP)) state->compare = fixed->compare;
    if (IS_FIXED_EXT(COLOR_BLEND_ENABLE)) state->blend = fixed->blend;
    if (IS_FIXED_EXT(COLOR_BLEND_EQUATION)) state->destination_factor = fixed->destination_factor;
    if (IS_FIXED_EXT(DEPTH_CLIP_NEGATIVE_ONE_TO_ONE))
        state->negative_one_to_one = fixed->negative_one_to_one;
}

/* State that a pipeline has no use for may be a wild pointer, so each is checked first. */
static void read_state(struct pipeline *pipeline, const VkGraphicsPipelineCreateInfo *info) {
    const VkPipelineRasterizationStateCreateInfo *raster = info->pRasterizationState;
    if (raster && raster->rasterizerDiscardEnable && IS_FIXED(RASTERIZER_DISCARD_ENABLE)) return;
    const struct render_pass *render_pass = FIND(render_pass, info->renderPass);
    const VkPipelineRenderingCreateInfo *formats =
        in_chain(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);
    bool depth = formats && formats->depthAttachmentFormat;
    bool colour = formats && formats->colorAttachmentCount;
    if (render_pass) {
        const struct subpass *subpass = &render_pass->subpasses[info->subpass];
        depth = subpass->attachments[DEPTH_TARGET] != VK_ATTACHMENT_UNUSED;
        colour = subpass->has_colour;
    }
    struct draw_state *state = &pipeline->state;
    const VkPipelineViewportStateCreateInfo *views = info->pViewportState;
    if (views) {
        const VkPipelineViewportDepthClipControlCreateInfoEXT *clip = in_chain(
            views->pNext, VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT);
        state->negative_one_to_one = clip && clip->negativeOneToOne;
        if (IS_FIXED(VIEWPORT) && IS_FIXED(VIEWPORT_WITH_COUNT))
            state->viewport = views->pViewports[0];
    }
    if (depth && info->pDepthStencilState) {
        state->depth_test = info->pDepthStencilState->depthTestEnable;
        state->depth_write = info->pDepthStencilState->depthWriteEnable;
        state->compare = info->pDepthStencilState->depthCompareOp;
    }
    const VkPipelineColorBlendStateCreateInfo *blend = colour ? info->pColorBlendState : NULL;
    bool fixed = IS_FIXED_EXT(COLOR_BLEND_ENABLE) || IS_FIXED_EXT(COLOR_BLEND_EQUATION);
    if (blend && fixed && blend->attachmentCount && blend->pAttachments) {
        state->blend = blend->pAttachments[0].blendEnable;
        state->destination_factor = blend->pAttachments[0].dstColorBlendFactor;
    }
}

static void add_pipeline(VkPipeline handle, const VkGraphicsPipelineCreateInfo *info) {
    uint32_t count = info->pDynamicState ? info->pDynamicState->dynamicStateCount : 0;
    size_t size = count * sizeof(VkDynamicState);
    struct pipeline *made = object_add(A_pipeline, (uint64_t)handle, sizeof *made + size, NULL);
    if ((made->dynamic_count = count))
        memcpy(made->dynamic, info->pDynamicState->pDynamicStates, size);
    const struct pipeline_layout *layout = FIND(pipeline_layout, info->layout);
    made->sets = layout ? layout->sets : 0;
    made->push_size = layout ? layout->push_size : 0;
    for (uint32_t i = 0; i < info->stageCount; i++)
        if (info->pStages[i].stage != VK_SHADER_STAGE_FRAGMENT_BIT && !made->fixups.halves_z)
            made->fixups = fixups_of(&info->pStages[i]);
    read_state(made, info);
}

static VkResult CreateGraphicsPipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                        const VkGraphicsPipelineCreateInfo *infos, ALLOCATOR,
                                        VkPipeline *handles) {
    VkResult result =
        DEVICE(device)->vk.CreateGraphicsPipelines(device, cache, count, infos, allocator, handles);
    for (uint32_t i = 0; i < count; i++)
        if (handles[i]) add_pipeline(handles[i], &infos[i]); /* some may have failed */
    return result;
}

DESTROYER(DestroyShaderModule, VkShaderModule, shader)
DESTROYER(DestroyPipeline, VkPipeline, pipeline)

void hook_pipelines(struct vk *hooks) {
    HOOK(CreateShaderModule), HOOK(DestroyShaderModule);
    HOOK(CreateGraphicsPipelines), HOOK(DestroyPipeline);
}
