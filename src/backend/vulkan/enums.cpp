#include "backend/vulkan/enums.h"

#include "backend/texels.h"

namespace planish::backend::vulkan {

VkFormat to_vulkan(Format format) {
    switch (format) {
    case Format::none: return VK_FORMAT_UNDEFINED;
    case Format::r8_unorm: return VK_FORMAT_R8_UNORM;
    case Format::r8_snorm: return VK_FORMAT_R8_SNORM;
    case Format::r8_uint: return VK_FORMAT_R8_UINT;
    case Format::r8_sint: return VK_FORMAT_R8_SINT;
    case Format::rg8_unorm: return VK_FORMAT_R8G8_UNORM;
    case Format::rg8_snorm: return VK_FORMAT_R8G8_SNORM;
    case Format::rg8_uint: return VK_FORMAT_R8G8_UINT;
    case Format::rg8_sint: return VK_FORMAT_R8G8_SINT;
    case Format::rgba8_unorm: return VK_FORMAT_R8G8B8A8_UNORM;
    case Format::rgba8_srgb: return VK_FORMAT_R8G8B8A8_SRGB;
    case Format::rgba8_snorm: return VK_FORMAT_R8G8B8A8_SNORM;
    case Format::rgba8_uint: return VK_FORMAT_R8G8B8A8_UINT;
    case Format::rgba8_sint: return VK_FORMAT_R8G8B8A8_SINT;
    case Format::bgra8_unorm: return VK_FORMAT_B8G8R8A8_UNORM;
    case Format::bgra8_srgb: return VK_FORMAT_B8G8R8A8_SRGB;
    case Format::r16_unorm: return VK_FORMAT_R16_UNORM;
    case Format::r16_snorm: return VK_FORMAT_R16_SNORM;
    case Format::r16_uint: return VK_FORMAT_R16_UINT;
    case Format::r16_sint: return VK_FORMAT_R16_SINT;
    case Format::r16_float: return VK_FORMAT_R16_SFLOAT;
    case Format::rg16_unorm: return VK_FORMAT_R16G16_UNORM;
    case Format::rg16_snorm: return VK_FORMAT_R16G16_SNORM;
    case Format::rg16_uint: return VK_FORMAT_R16G16_UINT;
    case Format::rg16_sint: return VK_FORMAT_R16G16_SINT;
    case Format::rg16_float: return VK_FORMAT_R16G16_SFLOAT;
    case Format::rgba16_unorm: return VK_FORMAT_R16G16B16A16_UNORM;
    case Format::rgba16_snorm: return VK_FORMAT_R16G16B16A16_SNORM;
    case Format::rgba16_uint: return VK_FORMAT_R16G16B16A16_UINT;
    case Format::rgba16_sint: return VK_FORMAT_R16G16B16A16_SINT;
    case Format::rgba16_float: return VK_FORMAT_R16G16B16A16_SFLOAT;
    case Format::r32_uint: return VK_FORMAT_R32_UINT;
    case Format::r32_sint: return VK_FORMAT_R32_SINT;
    case Format::r32_float: return VK_FORMAT_R32_SFLOAT;
    case Format::rg32_uint: return VK_FORMAT_R32G32_UINT;
    case Format::rg32_sint: return VK_FORMAT_R32G32_SINT;
    case Format::rg32_float: return VK_FORMAT_R32G32_SFLOAT;
    case Format::rgb32_uint: return VK_FORMAT_R32G32B32_UINT;
    case Format::rgb32_sint: return VK_FORMAT_R32G32B32_SINT;
    case Format::rgb32_float: return VK_FORMAT_R32G32B32_SFLOAT;
    case Format::rgba32_uint: return VK_FORMAT_R32G32B32A32_UINT;
    case Format::rgba32_sint: return VK_FORMAT_R32G32B32A32_SINT;
    case Format::rgba32_float: return VK_FORMAT_R32G32B32A32_SFLOAT;
    case Format::rgb10a2_unorm: return VK_FORMAT_A2B10G10R10_UNORM_PACK32;
    case Format::rgb10a2_uint: return VK_FORMAT_A2B10G10R10_UINT_PACK32;
    case Format::rg11b10_float: return VK_FORMAT_B10G11R11_UFLOAT_PACK32;
    case Format::rgb9e5_float: return VK_FORMAT_E5B9G9R9_UFLOAT_PACK32;
    case Format::b5g6r5_unorm: return VK_FORMAT_R5G6B5_UNORM_PACK16;
    case Format::bgr5a1_unorm: return VK_FORMAT_A1R5G5B5_UNORM_PACK16;
    case Format::bc1_unorm: return VK_FORMAT_BC1_RGBA_UNORM_BLOCK;
    case Format::bc1_srgb: return VK_FORMAT_BC1_RGBA_SRGB_BLOCK;
    case Format::bc2_unorm: return VK_FORMAT_BC2_UNORM_BLOCK;
    case Format::bc2_srgb: return VK_FORMAT_BC2_SRGB_BLOCK;
    case Format::bc3_unorm: return VK_FORMAT_BC3_UNORM_BLOCK;
    case Format::bc3_srgb: return VK_FORMAT_BC3_SRGB_BLOCK;
    case Format::bc4_unorm: return VK_FORMAT_BC4_UNORM_BLOCK;
    case Format::bc4_snorm: return VK_FORMAT_BC4_SNORM_BLOCK;
    case Format::bc5_unorm: return VK_FORMAT_BC5_UNORM_BLOCK;
    case Format::bc5_snorm: return VK_FORMAT_BC5_SNORM_BLOCK;
    case Format::bc6h_ufloat: return VK_FORMAT_BC6H_UFLOAT_BLOCK;
    case Format::bc6h_sfloat: return VK_FORMAT_BC6H_SFLOAT_BLOCK;
    case Format::bc7_unorm: return VK_FORMAT_BC7_UNORM_BLOCK;
    case Format::bc7_srgb: return VK_FORMAT_BC7_SRGB_BLOCK;
    case Format::d16_unorm: return VK_FORMAT_D16_UNORM;
    case Format::d32_float: return VK_FORMAT_D32_SFLOAT;
    case Format::d24_unorm_s8_uint: return VK_FORMAT_D24_UNORM_S8_UINT;
    case Format::d32_float_s8_uint: return VK_FORMAT_D32_SFLOAT_S8_UINT;
    case Format::bgra4_unorm: return VK_FORMAT_A4R4G4B4_UNORM_PACK16;
    case Format::abgr4_unorm: return VK_FORMAT_R4G4B4A4_UNORM_PACK16;
    case Format::a1bgr5_unorm: return VK_FORMAT_R5G5B5A1_UNORM_PACK16;
    case Format::bgr10a2_unorm: return VK_FORMAT_A2R10G10B10_UNORM_PACK32;
    case Format::etc2_rgb8_unorm: return VK_FORMAT_ETC2_R8G8B8_UNORM_BLOCK;
    case Format::etc2_rgb8_srgb: return VK_FORMAT_ETC2_R8G8B8_SRGB_BLOCK;
    case Format::etc2_rgb8a1_unorm: return VK_FORMAT_ETC2_R8G8B8A1_UNORM_BLOCK;
    case Format::etc2_rgb8a1_srgb: return VK_FORMAT_ETC2_R8G8B8A1_SRGB_BLOCK;
    case Format::etc2_rgba8_unorm: return VK_FORMAT_ETC2_R8G8B8A8_UNORM_BLOCK;
    case Format::etc2_rgba8_srgb: return VK_FORMAT_ETC2_R8G8B8A8_SRGB_BLOCK;
    case Format::eac_r11_unorm: return VK_FORMAT_EAC_R11_UNORM_BLOCK;
    case Format::eac_r11_snorm: return VK_FORMAT_EAC_R11_SNORM_BLOCK;
    case Format::eac_rg11_unorm: return VK_FORMAT_EAC_R11G11_UNORM_BLOCK;
    case Format::eac_rg11_snorm: return VK_FORMAT_EAC_R11G11_SNORM_BLOCK;
    case Format::astc_4x4_unorm: return VK_FORMAT_ASTC_4x4_UNORM_BLOCK;
    case Format::astc_4x4_srgb: return VK_FORMAT_ASTC_4x4_SRGB_BLOCK;
    case Format::astc_5x4_unorm: return VK_FORMAT_ASTC_5x4_UNORM_BLOCK;
    case Format::astc_5x4_srgb: return VK_FORMAT_ASTC_5x4_SRGB_BLOCK;
    case Format::astc_5x5_unorm: return VK_FORMAT_ASTC_5x5_UNORM_BLOCK;
    case Format::astc_5x5_srgb: return VK_FORMAT_ASTC_5x5_SRGB_BLOCK;
    case Format::astc_6x5_unorm: return VK_FORMAT_ASTC_6x5_UNORM_BLOCK;
    case Format::astc_6x5_srgb: return VK_FORMAT_ASTC_6x5_SRGB_BLOCK;
    case Format::astc_6x6_unorm: return VK_FORMAT_ASTC_6x6_UNORM_BLOCK;
    case Format::astc_6x6_srgb: return VK_FORMAT_ASTC_6x6_SRGB_BLOCK;
    case Format::astc_8x5_unorm: return VK_FORMAT_ASTC_8x5_UNORM_BLOCK;
    case Format::astc_8x5_srgb: return VK_FORMAT_ASTC_8x5_SRGB_BLOCK;
    case Format::astc_8x6_unorm: return VK_FORMAT_ASTC_8x6_UNORM_BLOCK;
    case Format::astc_8x6_srgb: return VK_FORMAT_ASTC_8x6_SRGB_BLOCK;
    case Format::astc_8x8_unorm: return VK_FORMAT_ASTC_8x8_UNORM_BLOCK;
    case Format::astc_8x8_srgb: return VK_FORMAT_ASTC_8x8_SRGB_BLOCK;
    case Format::astc_10x5_unorm: return VK_FORMAT_ASTC_10x5_UNORM_BLOCK;
    case Format::astc_10x5_srgb: return VK_FORMAT_ASTC_10x5_SRGB_BLOCK;
    case Format::astc_10x6_unorm: return VK_FORMAT_ASTC_10x6_UNORM_BLOCK;
    case Format::astc_10x6_srgb: return VK_FORMAT_ASTC_10x6_SRGB_BLOCK;
    case Format::astc_10x8_unorm: return VK_FORMAT_ASTC_10x8_UNORM_BLOCK;
    case Format::astc_10x8_srgb: return VK_FORMAT_ASTC_10x8_SRGB_BLOCK;
    case Format::astc_10x10_unorm: return VK_FORMAT_ASTC_10x10_UNORM_BLOCK;
    case Format::astc_10x10_srgb: return VK_FORMAT_ASTC_10x10_SRGB_BLOCK;
    case Format::astc_12x10_unorm: return VK_FORMAT_ASTC_12x10_UNORM_BLOCK;
    case Format::astc_12x10_srgb: return VK_FORMAT_ASTC_12x10_SRGB_BLOCK;
    case Format::astc_12x12_unorm: return VK_FORMAT_ASTC_12x12_UNORM_BLOCK;
    case Format::astc_12x12_srgb: return VK_FORMAT_ASTC_12x12_SRGB_BLOCK;
    case Format::rgb8_unorm: return VK_FORMAT_R8G8B8_UNORM;
    case Format::rgb8_snorm: return VK_FORMAT_R8G8B8_SNORM;
    case Format::rgb8_uint: return VK_FORMAT_R8G8B8_UINT;
    case Format::rgb8_sint: return VK_FORMAT_R8G8B8_SINT;
    case Format::rgb16_unorm: return VK_FORMAT_R16G16B16_UNORM;
    case Format::rgb16_snorm: return VK_FORMAT_R16G16B16_SNORM;
    case Format::rgb16_uint: return VK_FORMAT_R16G16B16_UINT;
    case Format::rgb16_sint: return VK_FORMAT_R16G16B16_SINT;
    case Format::rgb16_float: return VK_FORMAT_R16G16B16_SFLOAT;
    case Format::r8_uscaled: return VK_FORMAT_R8_USCALED;
    case Format::r8_sscaled: return VK_FORMAT_R8_SSCALED;
    case Format::rg8_uscaled: return VK_FORMAT_R8G8_USCALED;
    case Format::rg8_sscaled: return VK_FORMAT_R8G8_SSCALED;
    case Format::rgb8_uscaled: return VK_FORMAT_R8G8B8_USCALED;
    case Format::rgb8_sscaled: return VK_FORMAT_R8G8B8_SSCALED;
    case Format::rgba8_uscaled: return VK_FORMAT_R8G8B8A8_USCALED;
    case Format::rgba8_sscaled: return VK_FORMAT_R8G8B8A8_SSCALED;
    case Format::r16_uscaled: return VK_FORMAT_R16_USCALED;
    case Format::r16_sscaled: return VK_FORMAT_R16_SSCALED;
    case Format::rg16_uscaled: return VK_FORMAT_R16G16_USCALED;
    case Format::rg16_sscaled: return VK_FORMAT_R16G16_SSCALED;
    case Format::rgb16_uscaled: return VK_FORMAT_R16G16B16_USCALED;
    case Format::rgb16_sscaled: return VK_FORMAT_R16G16B16_SSCALED;
    case Format::rgba16_uscaled: return VK_FORMAT_R16G16B16A16_USCALED;
    case Format::rgba16_sscaled: return VK_FORMAT_R16G16B16A16_SSCALED;
    case Format::rgb10a2_snorm: return VK_FORMAT_A2B10G10R10_SNORM_PACK32;
    case Format::rgb10a2_uscaled: return VK_FORMAT_A2B10G10R10_USCALED_PACK32;
    case Format::rgb10a2_sscaled: return VK_FORMAT_A2B10G10R10_SSCALED_PACK32;
    case Format::bgr10a2_snorm: return VK_FORMAT_A2R10G10B10_SNORM_PACK32;
    case Format::r32_uscaled:
    case Format::r32_sscaled:
    case Format::rg32_uscaled:
    case Format::rg32_sscaled:
    case Format::rgb32_uscaled:
    case Format::rgb32_sscaled:
    case Format::rgba32_uscaled:
    case Format::rgba32_sscaled:
    case Format::r32_unorm:
    case Format::r32_snorm:
    case Format::r32_fixed:
    case Format::rg32_unorm:
    case Format::rg32_snorm:
    case Format::rg32_fixed:
    case Format::rgb32_unorm:
    case Format::rgb32_snorm:
    case Format::rgb32_fixed:
    case Format::rgba32_unorm:
    case Format::rgba32_snorm:
    case Format::rgba32_fixed: break;
    }
    return VK_FORMAT_UNDEFINED;
}

VkCompareOp to_vulkan(Compare compare) {
    switch (compare) {
    case Compare::none: return VK_COMPARE_OP_ALWAYS;
    case Compare::never: return VK_COMPARE_OP_NEVER;
    case Compare::less: return VK_COMPARE_OP_LESS;
    case Compare::equal: return VK_COMPARE_OP_EQUAL;
    case Compare::less_equal: return VK_COMPARE_OP_LESS_OR_EQUAL;
    case Compare::greater: return VK_COMPARE_OP_GREATER;
    case Compare::not_equal: return VK_COMPARE_OP_NOT_EQUAL;
    case Compare::greater_equal: return VK_COMPARE_OP_GREATER_OR_EQUAL;
    case Compare::always: return VK_COMPARE_OP_ALWAYS;
    }
    return VK_COMPARE_OP_ALWAYS;
}

VkStencilOp to_vulkan(StencilOp op) {
    switch (op) {
    case StencilOp::keep: return VK_STENCIL_OP_KEEP;
    case StencilOp::zero: return VK_STENCIL_OP_ZERO;
    case StencilOp::replace: return VK_STENCIL_OP_REPLACE;
    case StencilOp::increment_clamp: return VK_STENCIL_OP_INCREMENT_AND_CLAMP;
    case StencilOp::decrement_clamp: return VK_STENCIL_OP_DECREMENT_AND_CLAMP;
    case StencilOp::invert: return VK_STENCIL_OP_INVERT;
    case StencilOp::increment: return VK_STENCIL_OP_INCREMENT_AND_WRAP;
    case StencilOp::decrement: return VK_STENCIL_OP_DECREMENT_AND_WRAP;
    }
    return VK_STENCIL_OP_KEEP;
}

VkBlendFactor to_vulkan(BlendFactor factor) {
    switch (factor) {
    case BlendFactor::zero: return VK_BLEND_FACTOR_ZERO;
    case BlendFactor::one: return VK_BLEND_FACTOR_ONE;
    case BlendFactor::src_color: return VK_BLEND_FACTOR_SRC_COLOR;
    case BlendFactor::inv_src_color: return VK_BLEND_FACTOR_ONE_MINUS_SRC_COLOR;
    case BlendFactor::src_alpha: return VK_BLEND_FACTOR_SRC_ALPHA;
    case BlendFactor::inv_src_alpha: return VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA;
    case BlendFactor::dst_color: return VK_BLEND_FACTOR_DST_COLOR;
    case BlendFactor::inv_dst_color: return VK_BLEND_FACTOR_ONE_MINUS_DST_COLOR;
    case BlendFactor::dst_alpha: return VK_BLEND_FACTOR_DST_ALPHA;
    case BlendFactor::inv_dst_alpha: return VK_BLEND_FACTOR_ONE_MINUS_DST_ALPHA;
    case BlendFactor::src_alpha_saturate: return VK_BLEND_FACTOR_SRC_ALPHA_SATURATE;
    case BlendFactor::constant: return VK_BLEND_FACTOR_CONSTANT_COLOR;
    case BlendFactor::inv_constant: return VK_BLEND_FACTOR_ONE_MINUS_CONSTANT_COLOR;
    case BlendFactor::src1_color: return VK_BLEND_FACTOR_SRC1_COLOR;
    case BlendFactor::inv_src1_color: return VK_BLEND_FACTOR_ONE_MINUS_SRC1_COLOR;
    case BlendFactor::src1_alpha: return VK_BLEND_FACTOR_SRC1_ALPHA;
    case BlendFactor::inv_src1_alpha: return VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA;
    case BlendFactor::constant_alpha: return VK_BLEND_FACTOR_CONSTANT_ALPHA;
    case BlendFactor::inv_constant_alpha: return VK_BLEND_FACTOR_ONE_MINUS_CONSTANT_ALPHA;
    }
    return VK_BLEND_FACTOR_ZERO;
}

VkBlendOp to_vulkan(BlendOp op) {
    switch (op) {
    case BlendOp::add: return VK_BLEND_OP_ADD;
    case BlendOp::subtract: return VK_BLEND_OP_SUBTRACT;
    case BlendOp::reverse_subtract: return VK_BLEND_OP_REVERSE_SUBTRACT;
    case BlendOp::min: return VK_BLEND_OP_MIN;
    case BlendOp::max: return VK_BLEND_OP_MAX;
    }
    return VK_BLEND_OP_ADD;
}

VkPrimitiveTopology to_vulkan(Topology topology) {
    switch (topology) {
    case Topology::triangles: return VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
    case Topology::triangle_strip: return VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP;
    case Topology::lines: return VK_PRIMITIVE_TOPOLOGY_LINE_LIST;
    case Topology::line_strip: return VK_PRIMITIVE_TOPOLOGY_LINE_STRIP;
    case Topology::points: return VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
    default: break;  // The context draws them as lists.
    }
    return VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
}

VkSamplerAddressMode to_vulkan(Address address) {
    switch (address) {
    case Address::clamp: return VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    case Address::wrap: return VK_SAMPLER_ADDRESS_MODE_REPEAT;
    case Address::mirror: return VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT;
    case Address::border: return VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER;
    case Address::mirror_once: return VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE;
    }
    return VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
}

VkImageViewType to_vulkan(TextureShape shape) {
    switch (shape) {
    case TextureShape::none: return VK_IMAGE_VIEW_TYPE_2D;
    case TextureShape::texture_1d: return VK_IMAGE_VIEW_TYPE_1D;
    case TextureShape::texture_1d_array: return VK_IMAGE_VIEW_TYPE_1D_ARRAY;
    case TextureShape::texture_2d: return VK_IMAGE_VIEW_TYPE_2D;
    case TextureShape::texture_2d_array: return VK_IMAGE_VIEW_TYPE_2D_ARRAY;
    case TextureShape::texture_2d_multisample: return VK_IMAGE_VIEW_TYPE_2D;
    case TextureShape::texture_2d_multisample_array: return VK_IMAGE_VIEW_TYPE_2D_ARRAY;
    case TextureShape::texture_3d: return VK_IMAGE_VIEW_TYPE_3D;
    case TextureShape::cube: return VK_IMAGE_VIEW_TYPE_CUBE;
    case TextureShape::cube_array: return VK_IMAGE_VIEW_TYPE_CUBE_ARRAY;
    }
    return VK_IMAGE_VIEW_TYPE_2D;
}

VkShaderStageFlagBits to_vulkan(Stage stage) {
    switch (stage) {
    case Stage::vertex: return VK_SHADER_STAGE_VERTEX_BIT;
    case Stage::pixel: return VK_SHADER_STAGE_FRAGMENT_BIT;
    case Stage::compute: return VK_SHADER_STAGE_COMPUTE_BIT;
    case Stage::geometry: return VK_SHADER_STAGE_GEOMETRY_BIT;
    }
    return VK_SHADER_STAGE_VERTEX_BIT;
}

VkImageAspectFlags aspects_of(Format format) {
    if (has_stencil(format)) return VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT;
    return has_depth(format) ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
}

VkPipelineColorBlendAttachmentState to_vulkan(const TargetBlend& blend) {
    return {.blendEnable = blend.color != BlendEquation{} || blend.alpha != BlendEquation{},
            .srcColorBlendFactor = to_vulkan(blend.color.src),
            .dstColorBlendFactor = to_vulkan(blend.color.dst),
            .colorBlendOp = to_vulkan(blend.color.op),
            .srcAlphaBlendFactor = to_vulkan(blend.alpha.src),
            .dstAlphaBlendFactor = to_vulkan(blend.alpha.dst),
            .alphaBlendOp = to_vulkan(blend.alpha.op),
            .colorWriteMask = blend.write_mask & 0xFU};
}

}  // namespace planish::backend::vulkan
