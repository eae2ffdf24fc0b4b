/* room.py's floor, board, wall and magenta HUD in Vulkan. The camera slides 0.31 in each frame, or
 * in each second with "by-clock". Each word on the command line changes one thing:
 *
 *   dynamic [suspended]   dynamic rendering, with dynamic state [in two parts], not a render pass
 *   subpasses, imageless  the HUD in a second subpass; a framebuffer without images
 *   secondary, replayed   secondary command buffers; command buffers that are recorded only once
 *   block [staged|pushed] a uniform buffer [filled by a copy | in a push descriptor]
 *   d16, d24, samples     other than one sample of 32-bit depth
 *   discarded             depth is transient, and is not stored
 *   reversed, flipped     reversed-Z; a viewport of negative height
 *   opengl                OpenGL's matrices, which the shader converts
 *   offscreen [turned]    it draws to a 10-bit image [upside down], and blits that to the window
 *   offscreen textured    it draws that image to the window as a texture, as DXVK does
 *   frames=N, width=N, fps=N, draws=N (more, of nothing)
 *   resize, lose          half way, the window changes its size; the device is lost and made anew
 *   crash                 after the last frame
 *   timed                 print each frame's start and end, and the thread's CPU time by then
 *
 * Three frames are always in flight. */
#define VK_USE_PLATFORM_XCB_KHR
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

#include "block.h"
#include "fragment.h"
#include "opengl.h"
#include "pushed.h"
#include "sampling.h"
#include "screen.h"

#define S(name) VK_STRUCTURE_TYPE_##name
#define CHECK(call) if (call) fprintf(stderr, "%s failed\n", #call), exit(1)
#define MAKE(Name, handle, ...) \
    CHECK(vkCreate##Name(device, &(Vk##Name##CreateInfo){__VA_ARGS__}, NULL, handle))

enum { IN_FLIGHT = 3, MAX_IMAGES = 8, BLOCK_SIZE = 256, FRAME_SIZE = 2 * BLOCK_SIZE };
struct camera { float unused[4], to_clip[16]; };
struct image {
    VkImage image;
    VkImageView view;
    VkDeviceMemory memory;
    VkFormat format;
    VkFlags usage;
};
struct buffer { VkBuffer buffer; VkDeviceMemory memory; char *bytes; };

static char **words;
static VkPhysicalDevice physical;
static VkSurfaceKHR surface;
static VkExtent2D size;
static VkSampleCountFlagBits samples;

static VkDevice device;
static VkQueue queue;
static VkCommandPool pool;
static VkRenderPass render_pass;
static VkDescriptorSetLayout set_layout;
static VkDescriptorPool set_pool;
static VkDescriptorSet set;
static VkDescriptorUpdateTemplate update;
static VkPipelineLayout layout;
static VkPipeline pipelines[3]; /* the scene's, the HUD's and the screen's */
static struct {
    VkRenderPass render_pass;
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkSampler sampler;
} screen;
static struct buffer uniforms, staging;
static VkFormat colour_format, depth_format;
static struct { VkSemaphore acquired; VkFence done; } flights[IN_FLIGHT];

static VkSwapchainKHR swapchain;
static uint32_t image_count;
static struct image depth, offscreen; /* which is multisampled, or has ten bits */
static struct target {
    struct image window;
    VkFramebuffer framebuffer, screen;
    VkCommandBuffer primary, secondaries[2];
    VkSemaphore drawn;
    VkFence last_use;
    bool recorded;
} targets[MAX_IMAGES];

static int number(const char *name, int otherwise) {
    for (char **word = words; *word; word++)
        if (!strncmp(*word, name, strlen(name)))
            return strchr(*word, '=') ? atoi(*word + strlen(name)) : 1;
    return otherwise;
}

static bool has(const char *name) { return number(name, 0); }

static VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags wanted) {
    VkPhysicalDeviceMemoryProperties all;
    vkGetPhysicalDeviceMemoryProperties(physical, &all);
    VkMemoryAllocateInfo info = {S(MEMORY_ALLOCATE_INFO), NULL, needs.size};
    while (!(needs.memoryTypeBits >> info.memoryTypeIndex & 1) ||
           wanted & ~all.memoryTypes[info.memoryTypeIndex].propertyFlags)
        info.memoryTypeIndex++;
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(device, &info, NULL, &memory));
    return memory;
}

static struct buffer make_buffer(VkBufferUsageFlags usage) {
    struct buffer made;
    VkMemoryRequirements needs;
    MAKE(Buffer, &made.buffer, S(BUFFER_CREATE_INFO), .size = MAX_IMAGES * FRAME_SIZE, usage);
    vkGetBufferMemoryRequirements(device, made.buffer, &needs);
    made.memory = allocate(needs, VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    vkBindBufferMemory(device, made.buffer, made.memory, 0);
    vkMapMemory(device, made.memory, 0, VK_WHOLE_SIZE, 0, (void **)&made.bytes);
    return made;
}

static VkImageSubresourceRange all_of(struct image image) {
    if (image.format != depth_format)
        return (VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    VkFlags stencil = has("d24") ? VK_IMAGE_ASPECT_STENCIL_BIT : 0;
    return (VkImageSubresourceRange){VK_IMAGE_ASPECT_DEPTH_BIT | stencil, 0, 1, 0, 1};
}

static void add_view(struct image *image) {
    MAKE(ImageView, &image->view, S(IMAGE_VIEW_CREATE_INFO), .image = image->image,
         VK_IMAGE_VIEW_TYPE_2D, image->format, .subresourceRange = all_of(*image));
}

static struct image make_image(VkFormat format, VkImageUsageFlags usage) {
    struct image made = {.format = format, usage};
    VkMemoryRequirements needs;
    MAKE(Image, &made.image, S(IMAGE_CREATE_INFO), .imageType = VK_IMAGE_TYPE_2D, format,
         {size.width, size.height, 1}, 1, 1, samples, .usage = usage);
    vkGetImageMemoryRequirements(device, made.image, &needs);
    made.memory = allocate(needs, 0);
    vkBindImageMemory(device, made.image, made.memory, 0);
    add_view(&made);
    return made;
}

static VkAttachmentStoreOp depth_store(void) {
    return has("discarded") ? VK_ATTACHMENT_STORE_OP_DONT_CARE : VK_ATTACHMENT_STORE_OP_STORE;
}

/* Colour, depth and the resolved colour. The window ends up ready to be shown. */
static void make_render_pass(void) {
    VkImageLayout paint = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
    VkImageLayout test = VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL;
    VkAttachmentLoadOp clear = VK_ATTACHMENT_LOAD_OP_CLEAR;
    VkAttachmentStoreOp store =
        samples > 1 ? VK_ATTACHMENT_STORE_OP_DONT_CARE : VK_ATTACHMENT_STORE_OP_STORE;
    VkAttachmentDescription attachments[] = {
        {0, colour_format, samples, clear, store, clear, 0, paint, paint},
        {0, depth_format, samples, clear, depth_store(), clear, depth_store(), test, test},
        {0, colour_format, 1, VK_ATTACHMENT_LOAD_OP_DONT_CARE, 0, clear, 0, paint, paint}};
    if (!has("offscreen"))
        attachments[samples > 1 ? 2 : 0].finalLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR;
    VkAttachmentReference used[] = {{0, paint}, {1, test}, {2, paint}};
    VkSubpassDescription each = {
        .colorAttachmentCount = 1, used, samples > 1 ? used + 2 : NULL, used + 1};
    VkFlags stages = VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT;
    VkFlags access = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    MAKE(RenderPass, &render_pass, S(RENDER_PASS_CREATE_INFO), .attachmentCount = 2 + (samples > 1),
         attachments, 1 + has("subpasses"), (VkSubpassDescription[]){each, each}, has("subpasses"),
         &(VkSubpassDependency){0, 1, stages, stages, access, access});
}

static void make_layout(void) {
    VkShaderStageFlags stage = VK_SHADER_STAGE_VERTEX_BIT;
    VkDescriptorType type = has("pushed") ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                          : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC;
    MAKE(DescriptorSetLayout, &set_layout, S(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), NULL,
         has("pushed") ? VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR : 0, 1,
         &(VkDescriptorSetLayoutBinding){1, type, 1, stage});
    MAKE(PipelineLayout, &layout, S(PIPELINE_LAYOUT_CREATE_INFO), NULL, 0, has("block"),
         &set_layout, !has("block"), &(VkPushConstantRange){stage, 0, sizeof(struct camera)});
    MAKE(DescriptorPool, &set_pool, S(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 1, 1,
         &(VkDescriptorPoolSize){type, 1});
    MAKE(DescriptorUpdateTemplate, &update, S(DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO), NULL, 0, 1,
         &(VkDescriptorUpdateTemplateEntry){1, 0, 1, type}, has("pushed"), set_layout,
         VK_PIPELINE_BIND_POINT_GRAPHICS, layout);
    if (has("pushed")) return;
    vkAllocateDescriptorSets(device,
                             &(VkDescriptorSetAllocateInfo){S(DESCRIPTOR_SET_ALLOCATE_INFO), NULL,
                                                            set_pool, 1, &set_layout},
                             &set);
    VkDescriptorBufferInfo range = {uniforms.buffer, 0, sizeof(struct camera)};
    VkWriteDescriptorSet write = {S(WRITE_DESCRIPTOR_SET), NULL, set, 1, 0, 1, type,
                                  (void *)1 /* to be ignored */, &range};
    if (has("staged")) vkUpdateDescriptorSetWithTemplate(device, set, update, &range);
    else vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
}

static void make_screen(void) {
    VkAttachmentDescription2 window = {
        S(ATTACHMENT_DESCRIPTION_2), .format = VK_FORMAT_B8G8R8A8_UNORM, 1,
        VK_ATTACHMENT_LOAD_OP_CLEAR, .initialLayout = VK_IMAGE_LAYOUT_GENERAL,
        VK_IMAGE_LAYOUT_GENERAL};
    VkAttachmentReference2 used = {S(ATTACHMENT_REFERENCE_2), NULL, 0, VK_IMAGE_LAYOUT_GENERAL};
    VkSubpassDescription2 only = {S(SUBPASS_DESCRIPTION_2), .colorAttachmentCount = 1, &used};
    VkRenderPassCreateInfo2 info = {S(RENDER_PASS_CREATE_INFO_2), NULL, 0, 1, &window, 1, &only};
    CHECK(vkCreateRenderPass2(device, &info, NULL, &screen.render_pass));
    MAKE(DescriptorSetLayout, &screen.set_layout, S(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), NULL,
         VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR, 1,
         &(VkDescriptorSetLayoutBinding){0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1,
                                         VK_SHADER_STAGE_FRAGMENT_BIT});
    MAKE(PipelineLayout, &screen.layout, S(PIPELINE_LAYOUT_CREATE_INFO), NULL, 0, 1,
         &screen.set_layout);
    MAKE(Sampler, &screen.sampler, S(SAMPLER_CREATE_INFO));
}

static VkCompareOp nearer(void) {
    return has("reversed") ? VK_COMPARE_OP_GREATER : VK_COMPARE_OP_LESS;
}

#define SHADER(code) make_shader(code, sizeof code)
static VkShaderModule make_shader(const uint32_t *code, size_t bytes) {
    VkShaderModule made;
    MAKE(ShaderModule, &made, S(SHADER_MODULE_CREATE_INFO), .codeSize = bytes, code);
    return made;
}

static void make_pipeline(int index) {
    bool of_hud = index == 1, of_screen = index == 2;
    VkShaderModule fragment = of_screen ? SHADER(SAMPLING) : SHADER(FRAGMENT);
    VkShaderModule vertex = of_screen       ? SHADER(SCREEN)
                            : has("opengl") ? SHADER(OPENGL)
                            : has("block")  ? SHADER(BLOCK)
                                            : SHADER(PUSHED);
    VkPipelineShaderStageCreateInfo stages[] = {
        {S(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_VERTEX_BIT, vertex, "main"},
        {S(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_FRAGMENT_BIT, fragment,
         "main"}};
    VkDynamicState dynamic[] = {
        VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR, VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE,
        VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE, VK_DYNAMIC_STATE_DEPTH_COMPARE_OP};
    bool tested = !of_hud && !has("dynamic");
    VkPipelineRenderingCreateInfo formats = {
        S(PIPELINE_RENDERING_CREATE_INFO), NULL, 0, 1, &colour_format, depth_format};
    VkGraphicsPipelineCreateInfo info = {
        S(GRAPHICS_PIPELINE_CREATE_INFO), has("dynamic") ? &formats : NULL, 0, 2, stages,
        &(VkPipelineVertexInputStateCreateInfo){S(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)},
        &(VkPipelineInputAssemblyStateCreateInfo){S(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
                                                  .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP},
        NULL,
        &(VkPipelineViewportStateCreateInfo){S(PIPELINE_VIEWPORT_STATE_CREATE_INFO),
                                             .viewportCount = 1, NULL, 1},
        &(VkPipelineRasterizationStateCreateInfo){S(PIPELINE_RASTERIZATION_STATE_CREATE_INFO),
                                                  .lineWidth = 1},
        &(VkPipelineMultisampleStateCreateInfo){S(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO), NULL, 0,
                                                samples},
        &(VkPipelineDepthStencilStateCreateInfo){S(PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO), NULL,
                                                 0, tested, tested, tested ? nearer() : 0},
        &(VkPipelineColorBlendStateCreateInfo){
            S(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = 1,
            &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 15}},
        &(VkPipelineDynamicStateCreateInfo){S(PIPELINE_DYNAMIC_STATE_CREATE_INFO), NULL, 0,
                                            has("dynamic") ? 5 : 2, dynamic},
        layout,
        has("dynamic") ? NULL : render_pass,
        of_hud && has("subpasses")};
    if (of_screen)
        info.pNext = NULL, info.layout = screen.layout, info.renderPass = screen.render_pass;
    CHECK(vkCreateGraphicsPipelines(device, NULL, 1, &info, NULL, &pipelines[index]));
    vkDestroyShaderModule(device, vertex, NULL);
    vkDestroyShaderModule(device, fragment, NULL);
}

static void open_device(void) {
    const char *extensions[] = {"VK_KHR_swapchain", "VK_KHR_push_descriptor"};
    VkPhysicalDeviceVulkan12Features older = {S(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES),
                                              .imagelessFramebuffer = true,
                                              .separateDepthStencilLayouts = true};
    VkPhysicalDeviceVulkan13Features features = {S(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), &older,
                                                 .synchronization2 = true,
                                                 .dynamicRendering = true};
    VkDeviceQueueCreateInfo one = {S(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, &(float){1}};
    VkDeviceCreateInfo info = {S(DEVICE_CREATE_INFO), NULL, 0, 1, &one, 0, NULL, 2, extensions};
    if (has("dynamic") || has("imageless")) info.pNext = &features;
    CHECK(vkCreateDevice(physical, &info, NULL, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);
    MAKE(CommandPool, &pool, S(COMMAND_POOL_CREATE_INFO), NULL,
         VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT);
    uniforms = make_buffer(VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                           has("staged") * VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    staging = make_buffer(VK_BUFFER_USAGE_TRANSFER_SRC_BIT);
    make_render_pass();
    make_layout();
    if (has("textured")) make_screen();
    for (int i = 0; i < 2 + has("textured"); i++) make_pipeline(i);
    for (int i = 0; i < IN_FLIGHT; i++) {
        MAKE(Semaphore, &flights[i].acquired, S(SEMAPHORE_CREATE_INFO));
        MAKE(Fence, &flights[i].done, S(FENCE_CREATE_INFO), NULL, VK_FENCE_CREATE_SIGNALED_BIT);
    }
}

static void close_device(void) {
    for (int i = 0; i < IN_FLIGHT; i++) {
        vkDestroySemaphore(device, flights[i].acquired, NULL);
        vkDestroyFence(device, flights[i].done, NULL);
    }
    for (int i = 0; i < 2; i++) {
        vkDestroyBuffer(device, (i ? staging : uniforms).buffer, NULL);
        vkFreeMemory(device, (i ? staging : uniforms).memory, NULL);
    }
    for (int i = 0; i < 3; i++) vkDestroyPipeline(device, pipelines[i], NULL);
    vkDestroySampler(device, screen.sampler, NULL);
    vkDestroyPipelineLayout(device, screen.layout, NULL);
    vkDestroyDescriptorSetLayout(device, screen.set_layout, NULL);
    vkDestroyRenderPass(device, screen.render_pass, NULL);
    vkDestroyDescriptorUpdateTemplate(device, update, NULL);
    vkDestroyDescriptorPool(device, set_pool, NULL);
    vkDestroyPipelineLayout(device, layout, NULL);
    vkDestroyDescriptorSetLayout(device, set_layout, NULL);
    vkDestroyRenderPass(device, render_pass, NULL);
    vkDestroyCommandPool(device, pool, NULL);
    vkDestroyDevice(device, NULL);
}

static struct image painted(const struct target *target) {
    return offscreen.image ? offscreen : target->window;
}

static void make_framebuffer(struct target *target) {
    struct image images[] = {painted(target), depth, target->window};
    VkImageView views[3];
    VkFramebufferAttachmentImageInfo kinds[3];
    for (int i = 0; i < 3; i++) {
        views[i] = images[i].view;
        kinds[i] = (VkFramebufferAttachmentImageInfo){S(FRAMEBUFFER_ATTACHMENT_IMAGE_INFO),
                                                      .usage = images[i].usage,
                                                      size.width,
                                                      size.height,
                                                      1,
                                                      1,
                                                      &images[i].format};
    }
    VkFramebufferAttachmentsCreateInfo stated = {S(FRAMEBUFFER_ATTACHMENTS_CREATE_INFO), NULL,
                                                 2 + (samples > 1), kinds};
    MAKE(Framebuffer, &target->framebuffer, S(FRAMEBUFFER_CREATE_INFO),
         has("imageless") ? &stated : NULL, has("imageless"), render_pass, 2 + (samples > 1), views,
         size.width, size.height, 1);
}

static void open_swapchain(void) {
    VkSurfaceCapabilitiesKHR window;
    VkImage images[image_count = MAX_IMAGES];
    vkGetPhysicalDeviceSurfaceCapabilitiesKHR(physical, surface, &window);
    size = window.currentExtent;
    VkFlags usage =
        VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | has("offscreen") * VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    VkSwapchainCreateInfoKHR info = {
        S(SWAPCHAIN_CREATE_INFO_KHR), NULL, 0, surface, window.minImageCount,
        VK_FORMAT_B8G8R8A8_UNORM, 0, size, 1, usage, .preTransform = window.currentTransform,
        VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR, VK_PRESENT_MODE_FIFO_KHR};
    CHECK(vkCreateSwapchainKHR(device, &info, NULL, &swapchain));
    vkGetSwapchainImagesKHR(device, swapchain, &image_count, NULL);
    vkGetSwapchainImagesKHR(device, swapchain, &image_count, images);
    depth =
        make_image(depth_format, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT |
                                     has("discarded") * VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT);
    VkFlags read = has("textured") ? VK_IMAGE_USAGE_SAMPLED_BIT
                                   : has("offscreen") * VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
    if (samples > 1 || has("offscreen"))
        offscreen = make_image(colour_format, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | read);
    for (struct target *each = targets; each < targets + image_count; each++) {
        *each = (struct target){{images[each - targets], .format = info.imageFormat, usage}};
        add_view(&each->window);
        make_framebuffer(each);
        if (has("textured"))
            MAKE(Framebuffer, &each->screen, S(FRAMEBUFFER_CREATE_INFO), NULL, 0,
                 screen.render_pass, 1, &each->window.view, size.width, size.height, 1);
        MAKE(Semaphore, &each->drawn, S(SEMAPHORE_CREATE_INFO));
        VkCommandBufferAllocateInfo some = {S(COMMAND_BUFFER_ALLOCATE_INFO), NULL, pool,
                                            .commandBufferCount = 1};
        vkAllocateCommandBuffers(device, &some, &each->primary);
        some.level = VK_COMMAND_BUFFER_LEVEL_SECONDARY, some.commandBufferCount = 2;
        vkAllocateCommandBuffers(device, &some, each->secondaries);
    }
}

static void close_swapchain(void) {
    vkDeviceWaitIdle(device);
    for (struct target *each = targets; each < targets + image_count; each++) {
        vkDestroyFramebuffer(device, each->framebuffer, NULL);
        vkDestroyFramebuffer(device, each->screen, NULL);
        vkDestroyImageView(device, each->window.view, NULL);
        vkDestroySemaphore(device, each->drawn, NULL);
    }
    for (int i = 0; i < 2; i++) {
        vkDestroyImageView(device, (i ? depth : offscreen).view, NULL);
        vkDestroyImage(device, (i ? depth : offscreen).image, NULL);
        vkFreeMemory(device, (i ? depth : offscreen).memory, NULL);
    }
    vkDestroySwapchainKHR(device, swapchain, NULL);
}

/* The optical axis is 0.05 of the height above the middle. Sixteen bits need tight planes. */
static void aim(struct camera cameras[2], float x) {
    float near = has("d16") ? 1.35 : 0.5, far = has("d16") ? 21 : 100,
          scale = 1.5 * size.height / size.width;
    float up = has("flipped") || has("opengl") ? 1 : -1, a = far / (near - far), b = near * a;
    if (has("turned")) up = -up;
    if (has("reversed")) a = 0, b = near;
    if (has("opengl")) a = 2 * a + 1, b *= 2;
    cameras[0] = (struct camera){
        {1}, {scale, 0, 0, 0, 0, 1.5 * up, 0, 0, 0, -0.1 * up, a, -1, -x * scale, 0, b, 0}};
    cameras[1] = (struct camera){{1}, {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}};
}

/* The scene, or else a clear of the depth and the HUD. */
static void draw(VkCommandBuffer out, const struct target *target, const struct camera *cameras,
                 bool hud) {
    float height = size.height;
    uint32_t offset = (target - targets) * FRAME_SIZE + hud * BLOCK_SIZE;
    vkCmdBindPipeline(out, VK_PIPELINE_BIND_POINT_GRAPHICS, pipelines[hud]);
    vkCmdSetViewport(out, 0, 1,
                     &(VkViewport){0, has("flipped") * height, size.width,
                                   has("flipped") ? -height : height, 0, 1});
    vkCmdSetScissor(out, 0, 1, &(VkRect2D){{0}, size});
    if (has("dynamic")) {
        vkCmdSetDepthTestEnable(out, !hud);
        vkCmdSetDepthWriteEnable(out, true);
        vkCmdSetDepthCompareOp(out, nearer());
    }
    if (has("pushed")) {
        ((PFN_vkCmdPushDescriptorSetWithTemplateKHR)vkGetDeviceProcAddr(
            device, "vkCmdPushDescriptorSetWithTemplateKHR"))(
            out, update, layout, 0,
            &(VkDescriptorBufferInfo){uniforms.buffer, offset, sizeof *cameras});
    } else if (has("block")) {
        vkCmdBindDescriptorSets(out, VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, 1, &set, 1,
                                &offset);
    } else {
        vkCmdPushConstants(out, layout, VK_SHADER_STAGE_VERTEX_BIT, 0, sizeof *cameras,
                           &cameras[hud]);
    }
    if (hud)
        vkCmdClearAttachments(out, 1, &(VkClearAttachment){VK_IMAGE_ASPECT_DEPTH_BIT}, 1,
                              &(VkClearRect){{{0}, size}, 0, 1});
    for (int i = hud ? 3 : 0; i < 3 + hud; i++) vkCmdDraw(out, 4, 1, 0, i);
    for (int i = hud ? 0 : number("draws=", 0); i > 0; i--) vkCmdDraw(out, 2, 1, 0, 0);
}

static void draw_part(const struct target *target, const struct camera *cameras, bool hud,
                      VkRenderingFlags flags) {
    if (!has("secondary")) return draw(target->primary, target, cameras, hud);
    VkCommandBufferInheritanceRenderingInfo formats = {S(COMMAND_BUFFER_INHERITANCE_RENDERING_INFO),
                                                       NULL,
                                                       flags,
                                                       0,
                                                       1,
                                                       &colour_format,
                                                       depth_format,
                                                       0,
                                                       samples};
    VkCommandBufferInheritanceInfo inherited = {
        S(COMMAND_BUFFER_INHERITANCE_INFO), has("dynamic") ? &formats : NULL,
        has("dynamic") ? NULL : render_pass, hud && has("subpasses")};
    VkCommandBuffer out = target->secondaries[hud];
    vkBeginCommandBuffer(out, &(VkCommandBufferBeginInfo){
                                  S(COMMAND_BUFFER_BEGIN_INFO), NULL,
                                  VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT, &inherited});
    draw(out, target, cameras, hud);
    vkEndCommandBuffer(out);
    vkCmdExecuteCommands(target->primary, 1, &out);
}

static void render(const struct target *target, const struct camera *cameras) {
    VkCommandBuffer out = target->primary;
    VkClearValue clears[] = {{.color = {{0.02, 0.05, 0.05, 1}}},
                             {.depthStencil = {!has("reversed")}}};
    if (!has("dynamic")) {
        VkImageView views[] = {painted(target).view, depth.view, target->window.view};
        VkRenderPassAttachmentBeginInfo images = {S(RENDER_PASS_ATTACHMENT_BEGIN_INFO), NULL,
                                                  2 + (samples > 1), views};
        VkRenderPassBeginInfo begin = {S(RENDER_PASS_BEGIN_INFO),
                                       has("imageless") ? &images : NULL,
                                       render_pass,
                                       target->framebuffer,
                                       {{0}, size},
                                       2,
                                       clears};
        vkCmdBeginRenderPass(out, &begin, has("secondary"));
        draw_part(target, cameras, false, 0);
        if (has("subpasses")) vkCmdNextSubpass(out, has("secondary"));
        draw_part(target, cameras, true, 0);
        return vkCmdEndRenderPass(out);
    }
    VkImageLayout paint = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
    VkRenderingAttachmentInfo colour = {S(RENDERING_ATTACHMENT_INFO),
                                        NULL,
                                        painted(target).view,
                                        paint,
                                        samples > 1 ? VK_RESOLVE_MODE_AVERAGE_BIT : 0,
                                        samples > 1 ? target->window.view : NULL,
                                        paint,
                                        VK_ATTACHMENT_LOAD_OP_CLEAR,
                                        .clearValue = clears[0]};
    VkRenderingAttachmentInfo test = {S(RENDERING_ATTACHMENT_INFO),
                                      NULL,
                                      depth.view,
                                      VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
                                      .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                      depth_store(),
                                      clears[1]};
    for (int hud = 0; hud < 2; hud++) {
        VkFlags flags = !has("suspended") ? 0
                        : hud             ? VK_RENDERING_RESUMING_BIT
                                          : VK_RENDERING_SUSPENDING_BIT;
        if (flags || !hud)
            vkCmdBeginRendering(out, &(VkRenderingInfo){S(RENDERING_INFO),
                                                        NULL,
                                                        flags | has("secondary"),
                                                        {{0}, size},
                                                        1,
                                                        0,
                                                        1,
                                                        &colour,
                                                        &test});
        draw_part(target, cameras, hud, flags);
        if (flags || hud) vkCmdEndRendering(out);
    }
}

/* It waits for all earlier work, too. */
static void change(VkCommandBuffer out, struct image image, VkImageLayout from, VkImageLayout to) {
    VkFlags written = VK_ACCESS_MEMORY_WRITE_BIT, used = written | VK_ACCESS_MEMORY_READ_BIT;
    VkFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdPipelineBarrier(out, all, all, 0, 1,
                         &(VkMemoryBarrier){S(MEMORY_BARRIER), NULL, written, used}, 0, NULL, 1,
                         &(VkImageMemoryBarrier){S(IMAGE_MEMORY_BARRIER), NULL, written, used, from,
                                                 to, 0, 0, image.image, all_of(image)});
}

static void draw_screen(const struct target *target) {
    VkCommandBuffer out = target->primary;
    VkDescriptorImageInfo picture = {screen.sampler, offscreen.view, VK_IMAGE_LAYOUT_GENERAL};
    VkWriteDescriptorSet write = {S(WRITE_DESCRIPTOR_SET), .descriptorCount = 1,
                                  VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, &picture, (void *)1};
    VkRenderPassBeginInfo begin = {S(RENDER_PASS_BEGIN_INFO), NULL, screen.render_pass,
                                   target->screen, {{0}, size}, 1, &(VkClearValue){0}};
    change(out, offscreen, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL, picture.imageLayout);
    vkCmdBeginRenderPass2(out, &begin, &(VkSubpassBeginInfo){S(SUBPASS_BEGIN_INFO)});
    vkCmdBindPipeline(out, VK_PIPELINE_BIND_POINT_GRAPHICS, pipelines[2]);
    ((PFN_vkCmdPushDescriptorSetKHR)vkGetDeviceProcAddr(device, "vkCmdPushDescriptorSetKHR"))(
        out, VK_PIPELINE_BIND_POINT_GRAPHICS, screen.layout, 0, 1, &write);
    vkCmdDraw(out, 4, 1, 0, 0);
    vkCmdEndRenderPass2(out, &(VkSubpassEndInfo){S(SUBPASS_END_INFO)});
}

static void record(struct target *target, const struct camera *cameras) {
    VkCommandBuffer out = target->primary;
    VkImageLayout paint = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
    VkImageLayout filled = has("offscreen") ? VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL : paint;
    if (has("textured")) filled = VK_IMAGE_LAYOUT_GENERAL;
    VkDeviceSize start = (target - targets) * FRAME_SIZE;
    vkBeginCommandBuffer(out, &(VkCommandBufferBeginInfo){S(COMMAND_BUFFER_BEGIN_INFO)});
    if (has("staged"))
        vkCmdCopyBuffer(out, staging.buffer, uniforms.buffer, 1,
                        &(VkBufferCopy){start, start, FRAME_SIZE});
    change(out, target->window, 0, filled);
    change(out, depth, 0, VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL);
    if (offscreen.image) change(out, offscreen, 0, paint);
    render(target, cameras);
    if (has("textured")) {
        draw_screen(target);
    } else if (has("offscreen")) {
        VkImageSubresourceLayers part = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
        VkOffset3D end = {size.width, size.height, 1};
        VkImageBlit all = {part, {{0}, end}, part, {{0}, end}};
        if (has("turned")) all.dstOffsets[0].y = end.y, all.dstOffsets[1].y = 0;
        change(out, offscreen, paint, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
        vkCmdBlitImage(out, offscreen.image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
                       target->window.image, filled, 1, &all, VK_FILTER_NEAREST);
    }
    if (has("dynamic") || has("offscreen"))
        change(out, target->window, filled, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    vkEndCommandBuffer(out);
    target->recorded = true;
}

static void show_frame(int frame, float x) {
    VkSemaphore acquired = flights[frame % IN_FLIGHT].acquired;
    VkFence done = flights[frame % IN_FLIGHT].done;
    uint32_t index;
    struct camera cameras[2];
    CHECK(vkWaitForFences(device, 1, &done, true, UINT64_MAX));
    CHECK(vkAcquireNextImageKHR(device, swapchain, UINT64_MAX, acquired, NULL, &index) < 0);
    struct target *target = &targets[index];
    if (target->last_use) vkWaitForFences(device, 1, &target->last_use, true, UINT64_MAX);
    target->last_use = done;
    vkResetFences(device, 1, &done);
    aim(cameras, x);
    for (int i = 0; i < 2; i++)
        memcpy((has("staged") ? staging : uniforms).bytes + index * FRAME_SIZE + i * BLOCK_SIZE,
               &cameras[i], sizeof *cameras);
    if (!target->recorded || !has("replayed")) record(target, cameras);
    VkFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkSubmitInfo first = {S(SUBMIT_INFO), NULL, 1, &acquired, &all, 1, &target->primary, 1,
                          &target->drawn};
    VkSubmitInfo2 second = {
        S(SUBMIT_INFO_2),
        NULL,
        0,
        1,
        &(VkSemaphoreSubmitInfo){S(SEMAPHORE_SUBMIT_INFO), NULL, acquired, 0, all},
        1,
        &(VkCommandBufferSubmitInfo){S(COMMAND_BUFFER_SUBMIT_INFO), NULL, target->primary},
        1,
        &(VkSemaphoreSubmitInfo){S(SEMAPHORE_SUBMIT_INFO), NULL, target->drawn, 0, all}};
    CHECK(has("dynamic") ? vkQueueSubmit2(queue, 1, &second, done)
                         : vkQueueSubmit(queue, 1, &first, done));
    vkQueuePresentKHR(queue, &(VkPresentInfoKHR){S(PRESENT_INFO_KHR), NULL, 1, &target->drawn, 1,
                                                 &swapchain, &index});
}

/* Mesa gives a device up when a wait outlasts MESA_VK_MAX_TIMEOUT. */
static void lose_device(void) {
    VkFence never;
    MAKE(Fence, &never, S(FENCE_CREATE_INFO));
    CHECK(vkWaitForFences(device, 1, &never, true, UINT64_MAX) != VK_ERROR_DEVICE_LOST);
    vkDestroyFence(device, never, NULL);
}

static double seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

int main(int count, char **arguments) {
    words = arguments + 1;
    int width = number("width=", 320), frames = number("frames=", 1 << 30),
        fps = number("fps=", 1000);
    samples = has("samples") ? 4 : 1;
    colour_format =
        has("offscreen") ? VK_FORMAT_A2B10G10R10_UNORM_PACK32 : VK_FORMAT_B8G8R8A8_UNORM;
    depth_format = has("d16")   ? VK_FORMAT_D16_UNORM
                   : has("d24") ? VK_FORMAT_D24_UNORM_S8_UINT
                                : VK_FORMAT_D32_SFLOAT;

    xcb_connection_t *x = xcb_connect(NULL, NULL);
    xcb_window_t window = xcb_generate_id(x),
                 root = xcb_setup_roots_iterator(xcb_get_setup(x)).data->root;
    xcb_create_window(x, 0, window, root, 0, 0, width, width * 9 / 16, 0,
                      XCB_WINDOW_CLASS_INPUT_OUTPUT, 0, 0, NULL);
    xcb_map_window(x, window);
    VkInstance instance;
    bool modern = has("dynamic") || has("imageless");
    VkApplicationInfo game = {S(APPLICATION_INFO),
                              .apiVersion = modern ? VK_API_VERSION_1_3 : VK_API_VERSION_1_1};
    const char *extensions[] = {"VK_KHR_surface", "VK_KHR_xcb_surface"};
    CHECK(vkCreateInstance(
        &(VkInstanceCreateInfo){S(INSTANCE_CREATE_INFO), NULL, 0, &game, 0, NULL, 2, extensions},
        NULL, &instance));
    CHECK(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical) < 0);
    CHECK(vkCreateXcbSurfaceKHR(
        instance, &(VkXcbSurfaceCreateInfoKHR){S(XCB_SURFACE_CREATE_INFO_KHR), NULL, 0, x, window},
        NULL, &surface));
    open_device();
    open_swapchain();

    double start = seconds(CLOCK_MONOTONIC), due = start;
    for (int frame = 0; frame < frames; frame++) {
        double now = seconds(CLOCK_MONOTONIC);
        if (frame == frames / 2 && (has("resize") || has("lose"))) {
            if (has("lose")) lose_device();
            close_swapchain();
            if (has("lose")) close_device(), open_device();
            else
                xcb_configure_window(x, window, XCB_CONFIG_WINDOW_WIDTH | XCB_CONFIG_WINDOW_HEIGHT,
                                     (uint32_t[]){240, 160});
            open_swapchain();
        }
        show_frame(frame, fmod(0.31 * (has("by-clock") ? now - start : frame), 4));
        double end = seconds(CLOCK_MONOTONIC);
        if (has("timed")) printf("%.6f %.6f %.6f\n", now, end, seconds(CLOCK_THREAD_CPUTIME_ID));
        due = fmax(due + 1.0 / fps, end); /* a late frame is not made up for */
        usleep(1e6 * (due - end));
    }
    if (has("crash")) abort();
    close_swapchain();
    close_device();
    vkDestroySurfaceKHR(instance, surface, NULL);
    vkDestroyInstance(instance, NULL);
}
