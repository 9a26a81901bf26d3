#include "formats/internal_format.h"

#include <algorithm>
#include <deque>
#include <unordered_map>
#include <vector>

#include "api/rows.h"
#include "device.h"

namespace planish::gl {
namespace {

struct FormatRow {
    GLenum name;
    GLenum base;
    Format stored;
    uint16_t traits;
    GLenum view_class = GL_NONE;
};

std::vector<FormatRow> format_rows() {
    using enum Format;
    using namespace trait;
    constexpr uint16_t both = core | es, target = both | draws | es_draws, texel = target | buffer | image;
    constexpr uint16_t old = legacy | draws, snorm = both | draws | image;

    // clang-format off
#define RED_TO_RGBA(suffix, stored, bits, rgb_bits, rgba_bits, rg_bits, few, three, four)            \
    {GL_R##suffix,    GL_RED,  r##stored,    few,  GL_VIEW_CLASS_##bits##_BITS},                     \
    {GL_RG##suffix,   GL_RG,   rg##stored,   few,  GL_VIEW_CLASS_##rg_bits##_BITS},                  \
    {GL_RGB##suffix,  GL_RGB,  rgba##stored, three, GL_VIEW_CLASS_##rgb_bits##_BITS},                 \
    {GL_RGBA##suffix, GL_RGBA, rgba##stored, four, GL_VIEW_CLASS_##rgba_bits##_BITS}
#define OF_8_BITS(suffix, stored, ...) RED_TO_RGBA(suffix, stored, 8, 24, 32, 16, __VA_ARGS__)
#define OF_16_BITS(suffix, stored, ...) RED_TO_RGBA(suffix, stored, 16, 48, 64, 32, __VA_ARGS__)
#define OF_32_BITS(suffix, stored, ...) RED_TO_RGBA(suffix, stored, 32, 96, 128, 64, __VA_ARGS__)
#define OLD_FORMATS(suffix, pair_suffix, stored, traits)                      \
    {GL_ALPHA##suffix,          GL_ALPHA,           r##stored,  traits},      \
    {GL_LUMINANCE##suffix,      GL_LUMINANCE,       r##stored,  traits},      \
    {GL_LUMINANCE##pair_suffix, GL_LUMINANCE_ALPHA, rg##stored, traits},      \
    {GL_INTENSITY##suffix,      GL_INTENSITY,       r##stored,  old}
#define ASTC(size)                                                                                                \
    {GL_COMPRESSED_RGBA_ASTC_##size##_KHR,         GL_RGBA, astc_##size##_unorm, both, GL_VIEW_CLASS_ASTC_##size##_RGBA}, \
    {GL_COMPRESSED_SRGB8_ALPHA8_ASTC_##size##_KHR, GL_RGBA, astc_##size##_srgb,  both, GL_VIEW_CLASS_ASTC_##size##_RGBA}

    return {
        //         Suffix     Stored     Red and RG  RGB           RGBA
        OF_8_BITS (8,         8_unorm,   texel,      target,       texel | es_image),
        OF_8_BITS (8_SNORM,   8_snorm,   snorm,      both | draws, snorm | es_image),
        OF_8_BITS (8UI,       8_uint,    texel,      both | draws, texel | es_image),
        OF_8_BITS (8I,        8_sint,    texel,      both | draws, texel | es_image),
        OF_16_BITS(16,        16_unorm,  texel,      both | draws, texel),
        OF_16_BITS(16_SNORM,  16_snorm,  snorm,      both | draws, snorm),
        OF_16_BITS(16UI,      16_uint,   texel,      both | draws, texel | es_image),
        OF_16_BITS(16I,       16_sint,   texel,      both | draws, texel | es_image),
        OF_16_BITS(16F,       16_float,  texel,      target,       texel | es_image),
        OF_32_BITS(32UI,      32_uint,   texel,      both | draws, texel | es_image),
        OF_32_BITS(32I,       32_sint,   texel,      both | draws, texel | es_image),
        OF_32_BITS(32F,       32_float,  texel,      both | draws, texel | es_image),

        {GL_SRGB8,          GL_RGB,  rgba8_srgb,    both | draws,   GL_VIEW_CLASS_24_BITS},
        {GL_SRGB8_ALPHA8,   GL_RGBA, rgba8_srgb,    target,         GL_VIEW_CLASS_32_BITS},
        {GL_RGB10_A2,       GL_RGBA, rgb10a2_unorm, target | image, GL_VIEW_CLASS_32_BITS},
        {GL_RGB10_A2UI,     GL_RGBA, rgb10a2_uint,  target | image, GL_VIEW_CLASS_32_BITS},
        {GL_R11F_G11F_B10F, GL_RGB,  rg11b10_float, target | image, GL_VIEW_CLASS_32_BITS},
        {GL_RGB9_E5,        GL_RGB,  rgb9e5_float,  both | draws,   GL_VIEW_CLASS_32_BITS},
        {GL_BGRA8_EXT,      GL_RGBA, bgra8_unorm,   es | draws | es_draws},
        {GL_RGB565,         GL_RGB,  b5g6r5_unorm,  target},
        {GL_RGBA4,          GL_RGBA, abgr4_unorm,   target},
        {GL_RGB5_A1,        GL_RGBA, a1bgr5_unorm,  target},
        {GL_R3_G3_B2,       GL_RGB,  b5g6r5_unorm,  core | draws},
        {GL_RGB4,           GL_RGB,  abgr4_unorm,   core | draws},
        {GL_RGB5,           GL_RGB,  a1bgr5_unorm,  core | draws},
        {GL_RGB10,          GL_RGB,  rgb10a2_unorm, both | draws},
        {GL_RGB12,          GL_RGB,  rgba16_unorm,  core | draws},
        {GL_RGBA2,          GL_RGBA, abgr4_unorm,   core | draws},
        {GL_RGBA12,         GL_RGBA, rgba16_unorm,  core | draws},

        {GL_DEPTH_COMPONENT16,  GL_DEPTH_COMPONENT, d16_unorm,         target},
        {GL_DEPTH_COMPONENT24,  GL_DEPTH_COMPONENT, d24_unorm_s8_uint, target},
        {GL_DEPTH_COMPONENT32,  GL_DEPTH_COMPONENT, d24_unorm_s8_uint, core | draws},
        {GL_DEPTH_COMPONENT32F, GL_DEPTH_COMPONENT, d32_float,         target},
        {GL_DEPTH24_STENCIL8,   GL_DEPTH_STENCIL,   d24_unorm_s8_uint, target},
        {GL_DEPTH32F_STENCIL8,  GL_DEPTH_STENCIL,   d32_float_s8_uint, target},
        {GL_STENCIL_INDEX1,     GL_STENCIL_INDEX,   d24_unorm_s8_uint, core | draws},
        {GL_STENCIL_INDEX4,     GL_STENCIL_INDEX,   d24_unorm_s8_uint, core | draws},
        {GL_STENCIL_INDEX8,     GL_STENCIL_INDEX,   d24_unorm_s8_uint, target},
        {GL_STENCIL_INDEX16,    GL_STENCIL_INDEX,   d24_unorm_s8_uint, core | draws},

        OLD_FORMATS(4,        4_ALPHA4,         8_unorm,  old),
        OLD_FORMATS(8,        8_ALPHA8,         8_unorm,  old | es),
        OLD_FORMATS(12,       12_ALPHA12,       16_unorm, old),
        OLD_FORMATS(16,       16_ALPHA16,       16_unorm, old),
        OLD_FORMATS(8_SNORM,  8_ALPHA8_SNORM,   8_snorm,  old),
        OLD_FORMATS(16_SNORM, 16_ALPHA16_SNORM, 16_snorm, old),
        OLD_FORMATS(16F_ARB,  _ALPHA16F_ARB,    16_float, old | es),
        OLD_FORMATS(32F_ARB,  _ALPHA32F_ARB,    32_float, old | es),
        OLD_FORMATS(8UI_EXT,  _ALPHA8UI_EXT,    8_uint,   old),
        OLD_FORMATS(8I_EXT,   _ALPHA8I_EXT,     8_sint,   old),
        OLD_FORMATS(16UI_EXT, _ALPHA16UI_EXT,   16_uint,  old),
        OLD_FORMATS(16I_EXT,  _ALPHA16I_EXT,    16_sint,  old),
        OLD_FORMATS(32UI_EXT, _ALPHA32UI_EXT,   32_uint,  old),
        OLD_FORMATS(32I_EXT,  _ALPHA32I_EXT,    32_sint,  old),
        {GL_LUMINANCE6_ALPHA2,  GL_LUMINANCE_ALPHA, rg8_unorm,  old},
        {GL_LUMINANCE12_ALPHA4, GL_LUMINANCE_ALPHA, rg16_unorm, old},
        {GL_SLUMINANCE8,        GL_LUMINANCE,       rgba8_srgb, legacy},
        {GL_SLUMINANCE8_ALPHA8, GL_LUMINANCE_ALPHA, rgba8_srgb, legacy},

        {GL_COMPRESSED_RGB_S3TC_DXT1_EXT,        GL_RGB,  bc1_unorm,   both, GL_VIEW_CLASS_S3TC_DXT1_RGB},
        {GL_COMPRESSED_SRGB_S3TC_DXT1_EXT,       GL_RGB,  bc1_srgb,    both, GL_VIEW_CLASS_S3TC_DXT1_RGB},
        {GL_COMPRESSED_RGBA_S3TC_DXT1_EXT,       GL_RGBA, bc1_unorm,   both, GL_VIEW_CLASS_S3TC_DXT1_RGBA},
        {GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT1_EXT, GL_RGBA, bc1_srgb,    both, GL_VIEW_CLASS_S3TC_DXT1_RGBA},
        {GL_COMPRESSED_RGBA_S3TC_DXT3_EXT,       GL_RGBA, bc2_unorm,   both, GL_VIEW_CLASS_S3TC_DXT3_RGBA},
        {GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT3_EXT, GL_RGBA, bc2_srgb,    both, GL_VIEW_CLASS_S3TC_DXT3_RGBA},
        {GL_COMPRESSED_RGBA_S3TC_DXT5_EXT,       GL_RGBA, bc3_unorm,   both, GL_VIEW_CLASS_S3TC_DXT5_RGBA},
        {GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT5_EXT, GL_RGBA, bc3_srgb,    both, GL_VIEW_CLASS_S3TC_DXT5_RGBA},
        {GL_COMPRESSED_RED_RGTC1,                GL_RED,  bc4_unorm,   both, GL_VIEW_CLASS_RGTC1_RED},
        {GL_COMPRESSED_SIGNED_RED_RGTC1,         GL_RED,  bc4_snorm,   both, GL_VIEW_CLASS_RGTC1_RED},
        {GL_COMPRESSED_RG_RGTC2,                 GL_RG,   bc5_unorm,   both, GL_VIEW_CLASS_RGTC2_RG},
        {GL_COMPRESSED_SIGNED_RG_RGTC2,          GL_RG,   bc5_snorm,   both, GL_VIEW_CLASS_RGTC2_RG},
        {GL_COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT,  GL_RGB,  bc6h_ufloat, both, GL_VIEW_CLASS_BPTC_FLOAT},
        {GL_COMPRESSED_RGB_BPTC_SIGNED_FLOAT,    GL_RGB,  bc6h_sfloat, both, GL_VIEW_CLASS_BPTC_FLOAT},
        {GL_COMPRESSED_RGBA_BPTC_UNORM,          GL_RGBA, bc7_unorm,   both, GL_VIEW_CLASS_BPTC_UNORM},
        {GL_COMPRESSED_SRGB_ALPHA_BPTC_UNORM,    GL_RGBA, bc7_srgb,    both, GL_VIEW_CLASS_BPTC_UNORM},

        {GL_ETC1_RGB8_OES,                             GL_RGB,  etc2_rgb8_unorm,   es},
        {GL_COMPRESSED_RGB8_ETC2,                      GL_RGB,  etc2_rgb8_unorm,   both, GL_VIEW_CLASS_ETC2_RGB},
        {GL_COMPRESSED_SRGB8_ETC2,                     GL_RGB,  etc2_rgb8_srgb,    both, GL_VIEW_CLASS_ETC2_RGB},
        {GL_COMPRESSED_RGB8_PUNCHTHROUGH_ALPHA1_ETC2,  GL_RGBA, etc2_rgb8a1_unorm, both, GL_VIEW_CLASS_ETC2_RGBA},
        {GL_COMPRESSED_SRGB8_PUNCHTHROUGH_ALPHA1_ETC2, GL_RGBA, etc2_rgb8a1_srgb,  both, GL_VIEW_CLASS_ETC2_RGBA},
        {GL_COMPRESSED_RGBA8_ETC2_EAC,                 GL_RGBA, etc2_rgba8_unorm,  both, GL_VIEW_CLASS_ETC2_EAC_RGBA},
        {GL_COMPRESSED_SRGB8_ALPHA8_ETC2_EAC,          GL_RGBA, etc2_rgba8_srgb,   both, GL_VIEW_CLASS_ETC2_EAC_RGBA},
        // A GPU without EAC holds other bits, which the signed twin could not view. So these have no class.
        {GL_COMPRESSED_R11_EAC,                        GL_RED,  eac_r11_unorm,     both},
        {GL_COMPRESSED_SIGNED_R11_EAC,                 GL_RED,  eac_r11_snorm,     both},
        {GL_COMPRESSED_RG11_EAC,                       GL_RG,   eac_rg11_unorm,    both},
        {GL_COMPRESSED_SIGNED_RG11_EAC,                GL_RG,   eac_rg11_snorm,    both},

        ASTC(4x4), ASTC(5x4), ASTC(5x5), ASTC(6x5), ASTC(6x6), ASTC(8x5), ASTC(8x6), ASTC(8x8),
        ASTC(10x5), ASTC(10x6), ASTC(10x8), ASTC(10x10), ASTC(12x10), ASTC(12x12),
    };
    // clang-format on
#undef ASTC
#undef OLD_FORMATS
#undef OF_32_BITS
#undef OF_16_BITS
#undef OF_8_BITS
#undef RED_TO_RGBA
}

/// A name that leaves the choice to OpenGL. Generic compressed formats are not compressed, which is always allowed.
struct UnsizedFormat {
    GLenum name;
    GLenum sized;
    Api apis = Api::compatibility;
};

constexpr UnsizedFormat unsized_formats[] = {
    {GL_RGBA, GL_RGBA8, Api::any},
    {GL_RGB, GL_RGB8, Api::any},
    {GL_RG, GL_RG8, Api::any},
    {GL_RED, GL_R8, Api::any},
    {GL_SRGB, GL_SRGB8, Api::any},
    {GL_SRGB_ALPHA, GL_SRGB8_ALPHA8, Api::any},
    {GL_DEPTH_COMPONENT, GL_DEPTH_COMPONENT24, Api::any},
    {GL_DEPTH_STENCIL, GL_DEPTH24_STENCIL8, Api::any},
    {GL_STENCIL_INDEX, GL_STENCIL_INDEX8, Api::desktop},
    {GL_BGRA, GL_BGRA8_EXT, Api::es},
    {GL_ALPHA, GL_ALPHA8, Api::not_core},
    {GL_LUMINANCE, GL_LUMINANCE8, Api::not_core},
    {GL_LUMINANCE_ALPHA, GL_LUMINANCE8_ALPHA8, Api::not_core},
    {GL_RED_SNORM, GL_R8_SNORM, Api::desktop},
    {GL_RG_SNORM, GL_RG8_SNORM, Api::desktop},
    {GL_RGB_SNORM, GL_RGB8_SNORM, Api::desktop},
    {GL_RGBA_SNORM, GL_RGBA8_SNORM, Api::desktop},
    {GL_COMPRESSED_RED, GL_R8, Api::desktop},
    {GL_COMPRESSED_RG, GL_RG8, Api::desktop},
    {GL_COMPRESSED_RGB, GL_RGB8, Api::desktop},
    {GL_COMPRESSED_RGBA, GL_RGBA8, Api::desktop},
    {GL_COMPRESSED_SRGB, GL_SRGB8, Api::desktop},
    {GL_COMPRESSED_SRGB_ALPHA, GL_SRGB8_ALPHA8, Api::desktop},
    {1, GL_LUMINANCE8},
    {2, GL_LUMINANCE8_ALPHA8},
    {3, GL_RGB8},
    {4, GL_RGBA8},
    {GL_INTENSITY, GL_INTENSITY8},
    {GL_SLUMINANCE, GL_SLUMINANCE8},
    {GL_SLUMINANCE_ALPHA, GL_SLUMINANCE8_ALPHA8},
    {GL_ALPHA_SNORM, GL_ALPHA8_SNORM},
    {GL_LUMINANCE_SNORM, GL_LUMINANCE8_SNORM},
    {GL_LUMINANCE_ALPHA_SNORM, GL_LUMINANCE8_ALPHA8_SNORM},
    {GL_INTENSITY_SNORM, GL_INTENSITY8_SNORM},
    {GL_COMPRESSED_ALPHA, GL_ALPHA8},
    {GL_COMPRESSED_LUMINANCE, GL_LUMINANCE8},
    {GL_COMPRESSED_LUMINANCE_ALPHA, GL_LUMINANCE8_ALPHA8},
    {GL_COMPRESSED_INTENSITY, GL_INTENSITY8},
    {GL_COMPRESSED_SLUMINANCE, GL_SLUMINANCE8},
    {GL_COMPRESSED_SLUMINANCE_ALPHA, GL_SLUMINANCE8_ALPHA8},
};

/// The type of the formats whose channels are not all one whole element of memory.
constexpr std::pair<Format, GLenum> packed_types[] = {
    {Format::b5g6r5_unorm, GL_UNSIGNED_SHORT_5_6_5},        {Format::abgr4_unorm, GL_UNSIGNED_SHORT_4_4_4_4},
    {Format::a1bgr5_unorm, GL_UNSIGNED_SHORT_5_5_5_1},      {Format::rgb10a2_unorm, GL_UNSIGNED_INT_2_10_10_10_REV},
    {Format::rgb10a2_uint, GL_UNSIGNED_INT_2_10_10_10_REV}, {Format::rg11b10_float, GL_UNSIGNED_INT_10F_11F_11F_REV},
    {Format::rgb9e5_float, GL_UNSIGNED_INT_5_9_9_9_REV},
};

GLenum component_type_of(Format format) {
    const FormatInfo& facts = info(format);
    if (facts.kind == FormatKind::uint) return GL_UNSIGNED_INT;
    if (facts.kind == FormatKind::sint) return GL_INT;
    if (facts.name.find("float") != std::string_view::npos) return GL_FLOAT;
    return facts.name.ends_with("snorm") ? GL_SIGNED_NORMALIZED : GL_UNSIGNED_NORMALIZED;
}

const PixelType* stored_type_of(Format format) {
    if (format == Format::d24_unorm_s8_uint) return &low_depth_24;
    for (const auto& [packed, type] : packed_types) {
        if (packed == format) return find_pixel_type(type);
    }
    const GLenum numbers = component_type_of(format);
    const bool is_signed = numbers == GL_INT || numbers == GL_SIGNED_NORMALIZED;
    const int bytes = info(format).block_bytes / info(format).channels;
    if (numbers == GL_FLOAT) return find_pixel_type(bytes == 4 ? GL_FLOAT : GL_HALF_FLOAT);
    if (bytes == 4) return find_pixel_type(is_signed ? GL_INT : GL_UNSIGNED_INT);
    if (bytes == 2) return find_pixel_type(is_signed ? GL_SHORT : GL_UNSIGNED_SHORT);
    return find_pixel_type(is_signed ? GL_BYTE : GL_UNSIGNED_BYTE);
}

/// The components that a base format stores, and the swizzle that shows them.
void arrange_channels(InternalFormat& format) {
    using C = Component;
    using enum Channel;
    const uint8_t channels = info(format.stored).channels;
    auto& components = format.layout.components;
    format.layout.count = channels;
    components = {C::red, C::green, C::blue, C::alpha};
    if (format.stored == Format::bgra8_unorm) std::swap(components[0], components[2]);
    if (!format.is_color()) components = {C::depth};
    if (format.base == GL_ALPHA) {
        components = {channels == 1 ? C::alpha : C::unused, C::unused, C::unused, C::alpha};
        format.swizzle = {zero, zero, zero, channels == 1 ? red : alpha};
    } else if (format.base == GL_INTENSITY) {
        format.swizzle = {red, red, red, red};
    } else if (format.base == GL_LUMINANCE) {
        components = {C::red, C::unused, C::unused, C::unused};
        format.swizzle = {red, red, red, one};
    } else if (format.base == GL_LUMINANCE_ALPHA) {
        components = {C::red, channels == 2 ? C::alpha : C::unused, C::unused, C::alpha};
        format.swizzle = {red, red, red, channels == 2 ? green : alpha};
    } else if (format.base == GL_RGB && channels == 4) {
        components[3] = C::unused;
        format.swizzle.alpha = one;
    }
}

void count_bits(InternalFormat& format) {
    const PixelType& type = *format.layout.type;
    for (size_t i = 0; i < format.layout.count; ++i) {
        const Component component = format.layout.components[i];
        if (component == Component::unused) continue;
        format.bits[static_cast<size_t>(component)] = type.bits_of(i);
    }
    if (format.stored >= Format::bc1_unorm && format.stored <= Format::bc3_srgb) {
        const uint8_t alpha = format.stored <= Format::bc1_srgb ? 1 : format.stored <= Format::bc2_srgb ? 4 : 8;
        format.bits = {5, 6, 5, format.base == GL_RGBA ? alpha : uint8_t{0}};
    }
    if (!format.has_depth()) format.bits[static_cast<size_t>(Component::depth)] = 0;
    if (format.has_stencil()) format.bits[static_cast<size_t>(Component::stencil)] = 8;
    if (format.base == GL_LUMINANCE || format.base == GL_LUMINANCE_ALPHA)
        std::swap(format.luminance_bits, format.bits[0]);
    if (format.base == GL_INTENSITY) std::swap(format.intensity_bits, format.bits[0]);
}

InternalFormat describe_format(const FormatRow& row) {
    InternalFormat format{row.name, row.base, row.stored, row.traits, row.view_class};
    if (row.stored == Format::b5g6r5_unorm && !the_device().support(row.stored).target)
        format.stored = Format::rgba8_unorm;
    // Of the formats with fewer than four channels, OpenGL ES lets an image have those of one word.
    if (row.base == GL_RED && info(row.stored).block_bytes == 4) format.traits |= trait::es_image;
    format.support = the_device().support(format.stored);
    format.component_type = row.base == GL_STENCIL_INDEX ? GL_UNSIGNED_INT : component_type_of(format.stored);
    format.layout.type = format.is_compressed() ? find_pixel_type(GL_UNSIGNED_BYTE) : stored_type_of(format.stored);
    format.layout.integer = format.is_integer();
    arrange_channels(format);
    count_bits(format);
    return format;
}

Format with_four_channels(const InternalFormat& format, std::span<const InternalFormat> all) {
    return std::ranges::find_if(all,
                                [&](const InternalFormat& other) {
                                    return other.base == GL_RGBA && other.component_type == format.component_type &&
                                           other.layout.type == format.layout.type;
                                })
        ->stored;
}

struct FormatTable {
    struct Entry {
        const InternalFormat* format;
        Api apis;
    };

    std::vector<InternalFormat> formats;
    std::deque<InternalFormat> drawable_twins;
    std::unordered_map<GLenum, Entry> by_name;

    FormatTable() {
        const std::vector<FormatRow> rows = format_rows();
        formats.reserve(rows.size());
        for (const FormatRow& row : rows) {
            InternalFormat& format = formats.emplace_back(describe_format(row));
            if ((row.base == GL_ALPHA || row.base == GL_LUMINANCE_ALPHA) && (row.traits & trait::draws)) {
                const FormatRow wide{row.name, row.base, with_four_channels(format, formats), row.traits};
                format.drawable = &drawable_twins.emplace_back(describe_format(wide));
            }
            const auto bit = [&](uint16_t traits, Api api) { return row.traits & traits ? static_cast<int>(api) : 0; };
            const int apis =
                bit(trait::core, Api::desktop) | bit(trait::legacy, Api::compatibility) | bit(trait::es, Api::es);
            by_name[row.name] = {&format, static_cast<Api>(format.support.sample ? apis : 0)};
        }
        for (const UnsizedFormat& row : unsized_formats) by_name[row.name] = {by_name.at(row.sized).format, row.apis};
    }
};

const FormatTable& format_table() {
    // Never destroyed: programs call OpenGL from their own exit handlers.
    static const auto& table = *new FormatTable;
    return table;
}

/// GL_COMPRESSED_TEXTURE_FORMATS. The desktop lists only those for general use, which leaves out sRGB, RGTC and BPTC.
std::vector<GLenum> listed_compressed_formats(const Context& gl) {
    std::vector<GLenum> names;
    for (const InternalFormat& format : all_internal_formats()) {
        if (!format.is_compressed() || !find_internal_format(gl, format.name)) continue;
        const bool s3tc = format.stored <= Format::bc3_srgb;
        const bool etc = format.stored >= Format::etc2_rgb8_unorm && format.stored <= Format::eac_rg11_snorm;
        const bool general = s3tc && !format.is_srgb() && format.name != GL_COMPRESSED_RGBA_S3TC_DXT1_EXT;
        if (gl.is(Api::es) || general || etc) names.push_back(format.name);
    }
    return names;
}

template <Format format>
bool samples(const Device& device) {
    return device.support(format).sample;
}

bool filters_floats(const Device& device) {
    return device.support(Format::rgba32_float).filter;
}

}  // namespace

Format InternalFormat::in_buffer() const {
    switch (name) {
    case GL_RGB32F: return Format::rgb32_float;
    case GL_RGB32I: return Format::rgb32_sint;
    case GL_RGB32UI: return Format::rgb32_uint;
    default: return stored;
    }
}

uint32_t InternalFormat::samples_for(uint32_t requested) const {
    for (uint32_t count = 2; count <= 16 && support.target; count *= 2) {
        if (count >= requested && (support.sample_counts & count)) return count;
    }
    return 0;
}

const InternalFormat* find_internal_format(const Context& gl, GLenum name) {
    const auto& by_name = format_table().by_name;
    const auto found = by_name.find(name);
    return found != by_name.end() && gl.is(found->second.apis) ? found->second.format : nullptr;
}

const InternalFormat* find_sized_format(const Context& gl, GLenum name) {
    const InternalFormat* format = find_internal_format(gl, name);
    return format && format->name == name ? format : nullptr;
}

const InternalFormat& internal_format(GLenum sized_name) {
    return *format_table().by_name.at(sized_name).format;
}

std::span<const InternalFormat> all_internal_formats() {
    return format_table().formats;
}

std::pair<GLenum, GLenum> natural_pixel_format(const InternalFormat& format) {
    const PixelType& type = *format.layout.type;
    if (format.base == GL_STENCIL_INDEX) return {format.base, GL_UNSIGNED_BYTE};
    if (format.base == GL_DEPTH_STENCIL)
        return {format.base, type.name == GL_FLOAT ? GL_FLOAT_32_UNSIGNED_INT_24_8_REV : GL_UNSIGNED_INT_24_8};
    if (format.has_depth()) return {format.base, &type == &low_depth_24 ? GL_UNSIGNED_INT : type.name};
    if (format.stored == Format::bgra8_unorm) return {GL_BGRA, type.name};
    constexpr GLenum reals[] = {GL_RED, GL_RG, GL_RGB, GL_RGBA};
    constexpr GLenum integers[] = {GL_RED_INTEGER, GL_RG_INTEGER, GL_RGB_INTEGER, GL_RGBA_INTEGER};
    const size_t count = format.has_alpha() ? 4 : format.layout.count;
    return {(format.is_integer() ? integers : reals)[count - 1], type.name};
}

const Table<StateQuery> format_queries = {
    GL_STATE(GL_NUM_COMPRESSED_TEXTURE_FORMATS, any, listed_compressed_formats(gl).size()),
    GL_STATE(GL_COMPRESSED_TEXTURE_FORMATS, any, listed_compressed_formats(gl)),
};

const Table<Extension> format_extensions = {
    {"GL_ANGLE_texture_compression_dxt3", Api::es, samples<Format::bc2_unorm>},
    {"GL_ANGLE_texture_compression_dxt5", Api::es, samples<Format::bc3_unorm>},
    {"GL_ARB_depth_buffer_float", Api::desktop},
    {"GL_ARB_depth_texture", Api::compatibility},
    {"GL_ARB_half_float_pixel", Api::desktop},
    {"GL_ARB_texture_compression", Api::compatibility},
    {"GL_ARB_texture_compression_bptc", Api::desktop, samples<Format::bc7_unorm>},
    {"GL_ARB_texture_compression_rgtc", Api::desktop, samples<Format::bc4_unorm>},
    {"GL_ARB_texture_float", Api::desktop},
    {"GL_ARB_texture_rg", Api::desktop},
    {"GL_ARB_texture_rgb10_a2ui", Api::desktop},
    {"GL_ARB_texture_stencil8", Api::desktop},
    {"GL_EXT_abgr", Api::desktop},
    {"GL_EXT_bgra", Api::compatibility},
    {"GL_EXT_packed_float", Api::desktop},
    {"GL_EXT_packed_pixels", Api::compatibility},
    {"GL_EXT_sRGB", Api::es},
    {"GL_EXT_texture", Api::compatibility},
    {"GL_EXT_texture_compression_bptc", Api::es, samples<Format::bc7_unorm>},
    {"GL_EXT_texture_compression_dxt1", Api::any, samples<Format::bc1_unorm>},
    {"GL_EXT_texture_compression_rgtc", Api::any, samples<Format::bc4_unorm>},
    {"GL_EXT_texture_compression_s3tc", Api::any, samples<Format::bc1_unorm>},
    {"GL_EXT_texture_compression_s3tc_srgb", Api::es, samples<Format::bc1_srgb>},
    {"GL_EXT_texture_format_BGRA8888", Api::es},
    {"GL_EXT_texture_integer", Api::desktop},
    {"GL_EXT_texture_norm16", Api::es},
    {"GL_EXT_texture_rg", Api::es},
    {"GL_EXT_texture_sRGB", Api::desktop},
    {"GL_EXT_texture_shared_exponent", Api::desktop},
    {"GL_EXT_texture_snorm", Api::desktop},
    {"GL_EXT_texture_type_2_10_10_10_REV", Api::es},
    {"GL_KHR_texture_compression_astc_ldr", Api::any, samples<Format::astc_4x4_unorm>},
    {"GL_OES_compressed_ETC1_RGB8_texture", Api::es},
    {"GL_OES_depth_texture", Api::es},
    {"GL_OES_depth_texture_cube_map", Api::es},
    {"GL_OES_texture_float", Api::es},
    {"GL_OES_texture_float_linear", Api::es, filters_floats},
    {"GL_OES_texture_half_float", Api::es},
    {"GL_OES_texture_half_float_linear", Api::es},
    {"GL_OES_texture_stencil8", Api::es},
};

}  // namespace planish::gl
