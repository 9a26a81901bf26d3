#include "backend/metal/enums.h"

#include <algorithm>

#include "backend/texels.h"

namespace planish::backend::metal {
namespace {

struct MetalFormat {
    Format format;
    MTLPixelFormat pixel;
    MTLVertexFormat vertex;
};

/// Any vertex format may be read as floats, as the documentation of MTLVertexAttributeDescriptor says.
constexpr MetalFormat metal_formats[] = {
    {Format::none, MTLPixelFormatInvalid, MTLVertexFormatInvalid},
    {Format::r8_unorm, MTLPixelFormatR8Unorm, MTLVertexFormatUCharNormalized},
    {Format::r8_snorm, MTLPixelFormatR8Snorm, MTLVertexFormatCharNormalized},
    {Format::r8_uint, MTLPixelFormatR8Uint, MTLVertexFormatUChar},
    {Format::r8_sint, MTLPixelFormatR8Sint, MTLVertexFormatChar},
    {Format::rg8_unorm, MTLPixelFormatRG8Unorm, MTLVertexFormatUChar2Normalized},
    {Format::rg8_snorm, MTLPixelFormatRG8Snorm, MTLVertexFormatChar2Normalized},
    {Format::rg8_uint, MTLPixelFormatRG8Uint, MTLVertexFormatUChar2},
    {Format::rg8_sint, MTLPixelFormatRG8Sint, MTLVertexFormatChar2},
    {Format::rgba8_unorm, MTLPixelFormatRGBA8Unorm, MTLVertexFormatUChar4Normalized},
    {Format::rgba8_srgb, MTLPixelFormatRGBA8Unorm_sRGB, MTLVertexFormatInvalid},
    {Format::rgba8_snorm, MTLPixelFormatRGBA8Snorm, MTLVertexFormatChar4Normalized},
    {Format::rgba8_uint, MTLPixelFormatRGBA8Uint, MTLVertexFormatUChar4},
    {Format::rgba8_sint, MTLPixelFormatRGBA8Sint, MTLVertexFormatChar4},
    {Format::bgra8_unorm, MTLPixelFormatBGRA8Unorm, MTLVertexFormatUChar4Normalized_BGRA},
    {Format::bgra8_srgb, MTLPixelFormatBGRA8Unorm_sRGB, MTLVertexFormatInvalid},
    {Format::r16_unorm, MTLPixelFormatR16Unorm, MTLVertexFormatUShortNormalized},
    {Format::r16_snorm, MTLPixelFormatR16Snorm, MTLVertexFormatShortNormalized},
    {Format::r16_uint, MTLPixelFormatR16Uint, MTLVertexFormatUShort},
    {Format::r16_sint, MTLPixelFormatR16Sint, MTLVertexFormatShort},
    {Format::r16_float, MTLPixelFormatR16Float, MTLVertexFormatHalf},
    {Format::rg16_unorm, MTLPixelFormatRG16Unorm, MTLVertexFormatUShort2Normalized},
    {Format::rg16_snorm, MTLPixelFormatRG16Snorm, MTLVertexFormatShort2Normalized},
    {Format::rg16_uint, MTLPixelFormatRG16Uint, MTLVertexFormatUShort2},
    {Format::rg16_sint, MTLPixelFormatRG16Sint, MTLVertexFormatShort2},
    {Format::rg16_float, MTLPixelFormatRG16Float, MTLVertexFormatHalf2},
    {Format::rgba16_unorm, MTLPixelFormatRGBA16Unorm, MTLVertexFormatUShort4Normalized},
    {Format::rgba16_snorm, MTLPixelFormatRGBA16Snorm, MTLVertexFormatShort4Normalized},
    {Format::rgba16_uint, MTLPixelFormatRGBA16Uint, MTLVertexFormatUShort4},
    {Format::rgba16_sint, MTLPixelFormatRGBA16Sint, MTLVertexFormatShort4},
    {Format::rgba16_float, MTLPixelFormatRGBA16Float, MTLVertexFormatHalf4},
    {Format::r32_uint, MTLPixelFormatR32Uint, MTLVertexFormatUInt},
    {Format::r32_sint, MTLPixelFormatR32Sint, MTLVertexFormatInt},
    {Format::r32_float, MTLPixelFormatR32Float, MTLVertexFormatFloat},
    {Format::rg32_uint, MTLPixelFormatRG32Uint, MTLVertexFormatUInt2},
    {Format::rg32_sint, MTLPixelFormatRG32Sint, MTLVertexFormatInt2},
    {Format::rg32_float, MTLPixelFormatRG32Float, MTLVertexFormatFloat2},
    {Format::rgb32_uint, MTLPixelFormatInvalid, MTLVertexFormatUInt3},
    {Format::rgb32_sint, MTLPixelFormatInvalid, MTLVertexFormatInt3},
    {Format::rgb32_float, MTLPixelFormatInvalid, MTLVertexFormatFloat3},
    {Format::rgba32_uint, MTLPixelFormatRGBA32Uint, MTLVertexFormatUInt4},
    {Format::rgba32_sint, MTLPixelFormatRGBA32Sint, MTLVertexFormatInt4},
    {Format::rgba32_float, MTLPixelFormatRGBA32Float, MTLVertexFormatFloat4},
    {Format::rgb10a2_unorm, MTLPixelFormatRGB10A2Unorm, MTLVertexFormatUInt1010102Normalized},
    {Format::rgb10a2_uint, MTLPixelFormatRGB10A2Uint, MTLVertexFormatInvalid},
    {Format::rg11b10_float, MTLPixelFormatRG11B10Float, MTLVertexFormatFloatRG11B10},
    {Format::rgb9e5_float, MTLPixelFormatRGB9E5Float, MTLVertexFormatFloatRGB9E5},
    {Format::b5g6r5_unorm, MTLPixelFormatB5G6R5Unorm, MTLVertexFormatInvalid},
    {Format::bgr5a1_unorm, MTLPixelFormatBGR5A1Unorm, MTLVertexFormatInvalid},
    {Format::bc1_unorm, MTLPixelFormatBC1_RGBA, MTLVertexFormatInvalid},
    {Format::bc1_srgb, MTLPixelFormatBC1_RGBA_sRGB, MTLVertexFormatInvalid},
    {Format::bc2_unorm, MTLPixelFormatBC2_RGBA, MTLVertexFormatInvalid},
    {Format::bc2_srgb, MTLPixelFormatBC2_RGBA_sRGB, MTLVertexFormatInvalid},
    {Format::bc3_unorm, MTLPixelFormatBC3_RGBA, MTLVertexFormatInvalid},
    {Format::bc3_srgb, MTLPixelFormatBC3_RGBA_sRGB, MTLVertexFormatInvalid},
    {Format::bc4_unorm, MTLPixelFormatBC4_RUnorm, MTLVertexFormatInvalid},
    {Format::bc4_snorm, MTLPixelFormatBC4_RSnorm, MTLVertexFormatInvalid},
    {Format::bc5_unorm, MTLPixelFormatBC5_RGUnorm, MTLVertexFormatInvalid},
    {Format::bc5_snorm, MTLPixelFormatBC5_RGSnorm, MTLVertexFormatInvalid},
    {Format::bc6h_ufloat, MTLPixelFormatBC6H_RGBUfloat, MTLVertexFormatInvalid},
    {Format::bc6h_sfloat, MTLPixelFormatBC6H_RGBFloat, MTLVertexFormatInvalid},
    {Format::bc7_unorm, MTLPixelFormatBC7_RGBAUnorm, MTLVertexFormatInvalid},
    {Format::bc7_srgb, MTLPixelFormatBC7_RGBAUnorm_sRGB, MTLVertexFormatInvalid},
    {Format::d16_unorm, MTLPixelFormatDepth16Unorm, MTLVertexFormatInvalid},
    {Format::d32_float, MTLPixelFormatDepth32Float, MTLVertexFormatInvalid},
    {Format::d24_unorm_s8_uint, MTLPixelFormatDepth32Float_Stencil8, MTLVertexFormatInvalid},
    {Format::d32_float_s8_uint, MTLPixelFormatDepth32Float_Stencil8, MTLVertexFormatInvalid},
    {Format::bgra4_unorm, MTLPixelFormatInvalid, MTLVertexFormatInvalid},
    {Format::abgr4_unorm, MTLPixelFormatABGR4Unorm, MTLVertexFormatInvalid},
    {Format::a1bgr5_unorm, MTLPixelFormatA1BGR5Unorm, MTLVertexFormatInvalid},
    {Format::bgr10a2_unorm, MTLPixelFormatBGR10A2Unorm, MTLVertexFormatInvalid},
    {Format::etc2_rgb8_unorm, MTLPixelFormatETC2_RGB8, MTLVertexFormatInvalid},
    {Format::etc2_rgb8_srgb, MTLPixelFormatETC2_RGB8_sRGB, MTLVertexFormatInvalid},
    {Format::etc2_rgb8a1_unorm, MTLPixelFormatETC2_RGB8A1, MTLVertexFormatInvalid},
    {Format::etc2_rgb8a1_srgb, MTLPixelFormatETC2_RGB8A1_sRGB, MTLVertexFormatInvalid},
    {Format::etc2_rgba8_unorm, MTLPixelFormatEAC_RGBA8, MTLVertexFormatInvalid},
    {Format::etc2_rgba8_srgb, MTLPixelFormatEAC_RGBA8_sRGB, MTLVertexFormatInvalid},
    {Format::eac_r11_unorm, MTLPixelFormatEAC_R11Unorm, MTLVertexFormatInvalid},
    {Format::eac_r11_snorm, MTLPixelFormatEAC_R11Snorm, MTLVertexFormatInvalid},
    {Format::eac_rg11_unorm, MTLPixelFormatEAC_RG11Unorm, MTLVertexFormatInvalid},
    {Format::eac_rg11_snorm, MTLPixelFormatEAC_RG11Snorm, MTLVertexFormatInvalid},
    {Format::astc_4x4_unorm, MTLPixelFormatASTC_4x4_LDR, MTLVertexFormatInvalid},
    {Format::astc_4x4_srgb, MTLPixelFormatASTC_4x4_sRGB, MTLVertexFormatInvalid},
    {Format::astc_5x4_unorm, MTLPixelFormatASTC_5x4_LDR, MTLVertexFormatInvalid},
    {Format::astc_5x4_srgb, MTLPixelFormatASTC_5x4_sRGB, MTLVertexFormatInvalid},
    {Format::astc_5x5_unorm, MTLPixelFormatASTC_5x5_LDR, MTLVertexFormatInvalid},
    {Format::astc_5x5_srgb, MTLPixelFormatASTC_5x5_sRGB, MTLVertexFormatInvalid},
    {Format::astc_6x5_unorm, MTLPixelFormatASTC_6x5_LDR, MTLVertexFormatInvalid},
    {Format::astc_6x5_srgb, MTLPixelFormatASTC_6x5_sRGB, MTLVertexFormatInvalid},
    {Format::astc_6x6_unorm, MTLPixelFormatASTC_6x6_LDR, MTLVertexFormatInvalid},
    {Format::astc_6x6_srgb, MTLPixelFormatASTC_6x6_sRGB, MTLVertexFormatInvalid},
    {Format::astc_8x5_unorm, MTLPixelFormatASTC_8x5_LDR, MTLVertexFormatInvalid},
    {Format::astc_8x5_srgb, MTLPixelFormatASTC_8x5_sRGB, MTLVertexFormatInvalid},
    {Format::astc_8x6_unorm, MTLPixelFormatASTC_8x6_LDR, MTLVertexFormatInvalid},
    {Format::astc_8x6_srgb, MTLPixelFormatASTC_8x6_sRGB, MTLVertexFormatInvalid},
    {Format::astc_8x8_unorm, MTLPixelFormatASTC_8x8_LDR, MTLVertexFormatInvalid},
    {Format::astc_8x8_srgb, MTLPixelFormatASTC_8x8_sRGB, MTLVertexFormatInvalid},
    {Format::astc_10x5_unorm, MTLPixelFormatASTC_10x5_LDR, MTLVertexFormatInvalid},
    {Format::astc_10x5_srgb, MTLPixelFormatASTC_10x5_sRGB, MTLVertexFormatInvalid},
    {Format::astc_10x6_unorm, MTLPixelFormatASTC_10x6_LDR, MTLVertexFormatInvalid},
    {Format::astc_10x6_srgb, MTLPixelFormatASTC_10x6_sRGB, MTLVertexFormatInvalid},
    {Format::astc_10x8_unorm, MTLPixelFormatASTC_10x8_LDR, MTLVertexFormatInvalid},
    {Format::astc_10x8_srgb, MTLPixelFormatASTC_10x8_sRGB, MTLVertexFormatInvalid},
    {Format::astc_10x10_unorm, MTLPixelFormatASTC_10x10_LDR, MTLVertexFormatInvalid},
    {Format::astc_10x10_srgb, MTLPixelFormatASTC_10x10_sRGB, MTLVertexFormatInvalid},
    {Format::astc_12x10_unorm, MTLPixelFormatASTC_12x10_LDR, MTLVertexFormatInvalid},
    {Format::astc_12x10_srgb, MTLPixelFormatASTC_12x10_sRGB, MTLVertexFormatInvalid},
    {Format::astc_12x12_unorm, MTLPixelFormatASTC_12x12_LDR, MTLVertexFormatInvalid},
    {Format::astc_12x12_srgb, MTLPixelFormatASTC_12x12_sRGB, MTLVertexFormatInvalid},
    {Format::rgb8_unorm, MTLPixelFormatInvalid, MTLVertexFormatUChar3Normalized},
    {Format::rgb8_snorm, MTLPixelFormatInvalid, MTLVertexFormatChar3Normalized},
    {Format::rgb8_uint, MTLPixelFormatInvalid, MTLVertexFormatUChar3},
    {Format::rgb8_sint, MTLPixelFormatInvalid, MTLVertexFormatChar3},
    {Format::rgb16_unorm, MTLPixelFormatInvalid, MTLVertexFormatUShort3Normalized},
    {Format::rgb16_snorm, MTLPixelFormatInvalid, MTLVertexFormatShort3Normalized},
    {Format::rgb16_uint, MTLPixelFormatInvalid, MTLVertexFormatUShort3},
    {Format::rgb16_sint, MTLPixelFormatInvalid, MTLVertexFormatShort3},
    {Format::rgb16_float, MTLPixelFormatInvalid, MTLVertexFormatHalf3},
    {Format::r8_uscaled, MTLPixelFormatInvalid, MTLVertexFormatUChar},
    {Format::r8_sscaled, MTLPixelFormatInvalid, MTLVertexFormatChar},
    {Format::rg8_uscaled, MTLPixelFormatInvalid, MTLVertexFormatUChar2},
    {Format::rg8_sscaled, MTLPixelFormatInvalid, MTLVertexFormatChar2},
    {Format::rgb8_uscaled, MTLPixelFormatInvalid, MTLVertexFormatUChar3},
    {Format::rgb8_sscaled, MTLPixelFormatInvalid, MTLVertexFormatChar3},
    {Format::rgba8_uscaled, MTLPixelFormatInvalid, MTLVertexFormatUChar4},
    {Format::rgba8_sscaled, MTLPixelFormatInvalid, MTLVertexFormatChar4},
    {Format::r16_uscaled, MTLPixelFormatInvalid, MTLVertexFormatUShort},
    {Format::r16_sscaled, MTLPixelFormatInvalid, MTLVertexFormatShort},
    {Format::rg16_uscaled, MTLPixelFormatInvalid, MTLVertexFormatUShort2},
    {Format::rg16_sscaled, MTLPixelFormatInvalid, MTLVertexFormatShort2},
    {Format::rgb16_uscaled, MTLPixelFormatInvalid, MTLVertexFormatUShort3},
    {Format::rgb16_sscaled, MTLPixelFormatInvalid, MTLVertexFormatShort3},
    {Format::rgba16_uscaled, MTLPixelFormatInvalid, MTLVertexFormatUShort4},
    {Format::rgba16_sscaled, MTLPixelFormatInvalid, MTLVertexFormatShort4},
    {Format::r32_uscaled, MTLPixelFormatInvalid, MTLVertexFormatUInt},
    {Format::r32_sscaled, MTLPixelFormatInvalid, MTLVertexFormatInt},
    {Format::rg32_uscaled, MTLPixelFormatInvalid, MTLVertexFormatUInt2},
    {Format::rg32_sscaled, MTLPixelFormatInvalid, MTLVertexFormatInt2},
    {Format::rgb32_uscaled, MTLPixelFormatInvalid, MTLVertexFormatUInt3},
    {Format::rgb32_sscaled, MTLPixelFormatInvalid, MTLVertexFormatInt3},
    {Format::rgba32_uscaled, MTLPixelFormatInvalid, MTLVertexFormatUInt4},
    {Format::rgba32_sscaled, MTLPixelFormatInvalid, MTLVertexFormatInt4},
    {Format::r32_unorm, MTLPixelFormatInvalid, MTLVertexFormatInvalid},
    {Format::r32_snorm, MTLPixelFormatInvalid, MTLVertexFormatInvalid},
    {Format::r32_fixed, MTLPixelFormatInvalid, MTLVertexFormatInvalid},
    {Format::rg32_unorm, MTLPixelFormatInvalid, MTLVertexFormatInvalid},
    {Format::rg32_snorm, MTLPixelFormatInvalid, MTLVertexFormatInvalid},
    {Format::rg32_fixed, MTLPixelFormatInvalid, MTLVertexFormatInvalid},
    {Format::rgb32_unorm, MTLPixelFormatInvalid, MTLVertexFormatInvalid},
    {Format::rgb32_snorm, MTLPixelFormatInvalid, MTLVertexFormatInvalid},
    {Format::rgb32_fixed, MTLPixelFormatInvalid, MTLVertexFormatInvalid},
    {Format::rgba32_unorm, MTLPixelFormatInvalid, MTLVertexFormatInvalid},
    {Format::rgba32_snorm, MTLPixelFormatInvalid, MTLVertexFormatInvalid},
    {Format::rgba32_fixed, MTLPixelFormatInvalid, MTLVertexFormatInvalid},
    {Format::rgb10a2_snorm, MTLPixelFormatInvalid, MTLVertexFormatInt1010102Normalized},
    {Format::rgb10a2_uscaled, MTLPixelFormatInvalid, MTLVertexFormatInvalid},
    {Format::rgb10a2_sscaled, MTLPixelFormatInvalid, MTLVertexFormatInvalid},
    {Format::bgr10a2_snorm, MTLPixelFormatInvalid, MTLVertexFormatInvalid},
};

constexpr bool lists_every_format_in_order() {
    for (size_t i = 0; i < std::size(metal_formats); ++i) {
        if (metal_formats[i].format != static_cast<Format>(i)) return false;
    }
    return std::size(metal_formats) == format_count;
}
static_assert(lists_every_format_in_order());

}  // namespace

MTLPixelFormat to_metal(Format format) {
    return metal_formats[static_cast<size_t>(format)].pixel;
}

MTLVertexFormat to_vertex_format(Format format) {
    return metal_formats[static_cast<size_t>(format)].vertex;
}

// From the texture capabilities in Apple's Metal feature set tables, for Apple7 and Mac2.
FormatSupport support_of(const Gpu& gpu, Format format) {
    if (static_cast<size_t>(format) >= format_count) return {};
    FormatSupport support{.vertex = to_vertex_format(format) != MTLVertexFormatInvalid};
    const bool packed16 = info(format).block_bytes == 2 && info(format).channels > 2;
    const bool is_bc = format >= Format::bc1_unorm && format <= Format::bc7_srgb;
    const bool apple_only = packed16 || format == Format::rgb9e5_float || (is_compressed(format) && !is_bc);
    if (to_metal(format) == MTLPixelFormatInvalid || (apple_only && !gpu.apple_silicon)) return support;
    if (is_bc && !gpu.has_bc_formats) return support;
    if (is_compressed(format)) return {.sample = true, .filter = true};

    const FormatInfo& texel = info(format);
    const bool real = scalar_of(format) == ScalarType::float32;
    support.sample = support.target = true;
    support.filter = real && (gpu.filters_float32 || texel.block_bytes < 4 * texel.channels);
    support.blend = real && !has_depth(format);
    support.storage = !has_depth(format) && texel.kind != FormatKind::srgb && !packed16;
    support.typed_buffer = support.rw_typed_buffer = support.storage && !apple_only && format != Format::bgr10a2_unorm;
    support.sample_counts = gpu.sample_counts;
    return support;
}

// The two tiers of MTLReadWriteTextureTier, in the same tables.
bool can_read_and_write(const Gpu& gpu, Format format) {
    using enum Format;
    if (!gpu.has_read_write_tier2) return format == r32_float || format == r32_uint || format == r32_sint;
    constexpr Format table[] = {r32_float, r32_uint, r32_sint, rgba32_float, rgba32_uint, rgba32_sint,
                                r16_float, r16_uint, r16_sint, rgba16_float, rgba16_uint, rgba16_sint,
                                r8_unorm,  r8_uint,  r8_sint,  rgba8_unorm,  rgba8_uint,  rgba8_sint};
    return std::find(std::begin(table), std::end(table), format) != std::end(table);
}

// Each table is in the order of Planish's enumerators.

MTLTextureType to_metal(TextureShape shape) {
    constexpr MTLTextureType table[] = {MTLTextureType2D,
                                        MTLTextureType2D,
                                        MTLTextureType2DArray,
                                        MTLTextureType2D,
                                        MTLTextureType2DArray,
                                        MTLTextureType2DMultisample,
                                        MTLTextureType2DMultisampleArray,
                                        MTLTextureType3D,
                                        MTLTextureTypeCube,
                                        MTLTextureTypeCubeArray};
    return table[static_cast<size_t>(shape)];
}

MTLTextureSwizzle to_metal(Channel channel) {
    constexpr MTLTextureSwizzle table[] = {MTLTextureSwizzleRed,   MTLTextureSwizzleGreen, MTLTextureSwizzleBlue,
                                           MTLTextureSwizzleAlpha, MTLTextureSwizzleZero,  MTLTextureSwizzleOne};
    return table[static_cast<size_t>(channel)];
}

MTLSamplerAddressMode to_metal(Address address) {
    constexpr MTLSamplerAddressMode table[] = {
        MTLSamplerAddressModeClampToEdge, MTLSamplerAddressModeRepeat, MTLSamplerAddressModeMirrorRepeat,
        MTLSamplerAddressModeClampToBorderColor, MTLSamplerAddressModeMirrorClampToEdge};
    return table[static_cast<size_t>(address)];
}

MTLCompareFunction to_metal(Compare compare) {
    constexpr MTLCompareFunction table[] = {
        MTLCompareFunctionAlways,   MTLCompareFunctionNever,        MTLCompareFunctionLess,
        MTLCompareFunctionEqual,    MTLCompareFunctionLessEqual,    MTLCompareFunctionGreater,
        MTLCompareFunctionNotEqual, MTLCompareFunctionGreaterEqual, MTLCompareFunctionAlways};
    return table[static_cast<size_t>(compare)];
}

MTLStencilOperation to_metal(StencilOp op) {
    constexpr MTLStencilOperation table[] = {MTLStencilOperationKeep,           MTLStencilOperationZero,
                                             MTLStencilOperationReplace,        MTLStencilOperationIncrementClamp,
                                             MTLStencilOperationDecrementClamp, MTLStencilOperationInvert,
                                             MTLStencilOperationIncrementWrap,  MTLStencilOperationDecrementWrap};
    return table[static_cast<size_t>(op)];
}

MTLBlendFactor to_metal(BlendFactor factor) {
    constexpr MTLBlendFactor table[] = {MTLBlendFactorZero,
                                        MTLBlendFactorOne,
                                        MTLBlendFactorSourceColor,
                                        MTLBlendFactorOneMinusSourceColor,
                                        MTLBlendFactorSourceAlpha,
                                        MTLBlendFactorOneMinusSourceAlpha,
                                        MTLBlendFactorDestinationColor,
                                        MTLBlendFactorOneMinusDestinationColor,
                                        MTLBlendFactorDestinationAlpha,
                                        MTLBlendFactorOneMinusDestinationAlpha,
                                        MTLBlendFactorSourceAlphaSaturated,
                                        MTLBlendFactorBlendColor,
                                        MTLBlendFactorOneMinusBlendColor,
                                        MTLBlendFactorSource1Color,
                                        MTLBlendFactorOneMinusSource1Color,
                                        MTLBlendFactorSource1Alpha,
                                        MTLBlendFactorOneMinusSource1Alpha,
                                        MTLBlendFactorBlendAlpha,
                                        MTLBlendFactorOneMinusBlendAlpha};
    return table[static_cast<size_t>(factor)];
}

MTLBlendOperation to_metal(BlendOp op) {
    constexpr MTLBlendOperation table[] = {MTLBlendOperationAdd, MTLBlendOperationSubtract,
                                           MTLBlendOperationReverseSubtract, MTLBlendOperationMin,
                                           MTLBlendOperationMax};
    return table[static_cast<size_t>(op)];
}

MTLPrimitiveType to_metal(Topology topology) {
    constexpr MTLPrimitiveType table[] = {MTLPrimitiveTypeTriangle, MTLPrimitiveTypeTriangleStrip, MTLPrimitiveTypeLine,
                                          MTLPrimitiveTypeLineStrip, MTLPrimitiveTypePoint};
    return table[static_cast<size_t>(topology)];
}

MTLPrimitiveTopologyClass class_of(Topology topology) {
    constexpr MTLPrimitiveTopologyClass table[] = {MTLPrimitiveTopologyClassTriangle, MTLPrimitiveTopologyClassTriangle,
                                                   MTLPrimitiveTopologyClassLine, MTLPrimitiveTopologyClassLine,
                                                   MTLPrimitiveTopologyClassPoint};
    return table[static_cast<size_t>(topology)];
}

MTLCullMode to_metal(Cull cull) {
    constexpr MTLCullMode table[] = {MTLCullModeNone, MTLCullModeFront, MTLCullModeBack};
    return table[static_cast<size_t>(cull)];
}

MTLDataType to_metal(ScalarType type) {
    constexpr MTLDataType table[] = {MTLDataTypeFloat, MTLDataTypeInt, MTLDataTypeUInt, MTLDataTypeBool};
    return table[static_cast<size_t>(type)];
}

MTLIndexType to_metal(IndexType type) {
    return type == IndexType::uint16 ? MTLIndexTypeUInt16 : MTLIndexTypeUInt32;
}

MTLColorWriteMask to_write_mask(uint8_t rgba) {
    const auto bit = [&](int channel, MTLColorWriteMask mask) { return rgba & channel ? mask : MTLColorWriteMaskNone; };
    return bit(1, MTLColorWriteMaskRed) | bit(2, MTLColorWriteMaskGreen) | bit(4, MTLColorWriteMaskBlue) |
           bit(8, MTLColorWriteMaskAlpha);
}

}  // namespace planish::backend::metal
