/* Facts about the formats that games render to. */
#include "layer.h"

bool has_depth(VkFormat format) {
    return format >= VK_FORMAT_D16_UNORM && format <= VK_FORMAT_D32_SFLOAT_S8_UINT &&
           format != VK_FORMAT_S8_UINT;
}

bool has_stencil(VkFormat format) {
    return format >= VK_FORMAT_S8_UINT && format <= VK_FORMAT_D32_SFLOAT_S8_UINT;
}

bool is_srgb(VkFormat format) {
    return format == VK_FORMAT_R8G8B8A8_SRGB || format == VK_FORMAT_B8G8R8A8_SRGB ||
           format == VK_FORMAT_A8B8G8R8_SRGB_PACK32;
}

/* Of green. Zero for a format that holds no picture, which is never read back. */
int colour_bits(VkFormat format) {
    switch (format) {
    case VK_FORMAT_A1R5G5B5_UNORM_PACK16: return 5;
    case VK_FORMAT_R5G6B5_UNORM_PACK16: return 6;
    case VK_FORMAT_R8G8B8A8_UNORM:
    case VK_FORMAT_B8G8R8A8_UNORM:
    case VK_FORMAT_A8B8G8R8_UNORM_PACK32: return 8;
    case VK_FORMAT_A2R10G10B10_UNORM_PACK32:
    case VK_FORMAT_A2B10G10R10_UNORM_PACK32: return 10;
    case VK_FORMAT_B10G11R11_UFLOAT_PACK32: return 11;
    case VK_FORMAT_R16G16B16A16_UNORM:
    case VK_FORMAT_R16G16B16A16_SFLOAT: return 16;
    case VK_FORMAT_R32G32B32A32_SFLOAT: return 32;
    default: return is_srgb(format) ? 8 : 0;
    }
}
