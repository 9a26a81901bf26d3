#include "textures/sampler_cache.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include <unordered_map>

#include "api/errors.h"
#include "device.h"
#include "formats/stored_texels.h"
#include "textures/units.h"

namespace planish::gl {
namespace {

constexpr size_t most_samplers = 1024;

struct SamplerHash {
    size_t operator()(const SamplerDesc& desc) const {
        size_t hash = desc.anisotropy;
        for (const Filter filter : {desc.min, desc.mag, desc.mip}) hash = hash * 2 + static_cast<size_t>(filter);
        for (const Address address : {desc.u, desc.v}) hash = hash * 5 + static_cast<size_t>(address);
        for (const float number : {desc.lod_bias, desc.min_lod, desc.max_lod, desc.border[0]})
            hash = hash * 31 + std::hash<float>()(number);
        return hash;
    }
};

std::unordered_map<SamplerDesc, Sampler, SamplerHash>& device_samplers() {
    static auto& samplers = *new std::unordered_map<SamplerDesc, Sampler, SamplerHash>;
    return samplers;
}

Address address_for(GLenum wrap) {
    switch (wrap) {
    case GL_REPEAT: return Address::wrap;
    case GL_MIRRORED_REPEAT: return Address::mirror;
    case GL_CLAMP_TO_BORDER: return Address::border;
    case GL_MIRROR_CLAMP_TO_EDGE: return Address::mirror_once;
    default: return Address::clamp;
    }
}

bool minifies_linearly(const SamplerState& state) {
    const GLenum filter = state.min_filter;
    return filter == GL_LINEAR || filter == GL_LINEAR_MIPMAP_NEAREST || filter == GL_LINEAR_MIPMAP_LINEAR;
}

uint32_t clamped_integer(uint32_t word, int bits, bool is_signed) {
    const int64_t highest = (int64_t{1} << (bits - is_signed)) - 1;
    const int64_t value = is_signed ? int64_t{static_cast<int32_t>(word)} : int64_t{word};
    return static_cast<uint32_t>(std::clamp(value, -highest - 1, highest));
}

float clamped_real(float value, const InternalFormat& format, size_t channel) {
    if (format.component_type == GL_SIGNED_NORMALIZED) return static_cast<float>(saturate(value, -1, 1));
    if (format.component_type != GL_FLOAT) return static_cast<float>(saturate(value));
    const PixelType& type = *format.layout.type;
    const bool is_signed = !type.is_packed() && format.stored != Format::bc6h_ufloat;
    // Every smaller float has five bits of exponent, and a compressed one is a half.
    const int mantissa_bits = type.encoding == Encoding::packed_floats     ? type.bits[channel] - 5
                              : type.encoding == Encoding::shared_exponent ? 8
                                                                           : 10;
    const double highest =
        type.encoding == Encoding::real ? std::numeric_limits<float>::max() : 65536 - (32768 >> mantissa_bits);
    return static_cast<float>(saturate(value, is_signed ? -highest : 0, highest));
}

/// The border replaces what is stored, ahead of the view's swizzle. OpenGL clamps it to the range of the format.
void set_border(SamplerDesc& desc, const SamplerState& state, const InternalFormat& format, bool of_integers) {
    const std::array<Component, 4> components = stored_components(format);
    const bool shows_others = format.base == GL_RED || format.base == GL_RG || format.base == GL_RGB;
    std::array<uint32_t, 4> integers{0, 0, 0, 1};
    std::array<float, 4> reals{0, 0, 0, 1};
    for (size_t i = 0; i < 4; ++i) {
        if (components[i] == Component::unused) {
            // A device that has only black and white borders needs the hidden channels to agree with the others.
            if (!shows_others && i > 0) reals[i] = reals[i - 1];
            continue;
        }
        const uint32_t given = state.border[slot_of(components[i])];
        if (of_integers) {
            const int bits = format.is_color() ? format.layout.type->bits_of(i) : format.bits_of(Component::stencil);
            integers[i] = clamped_integer(given, bits, format.component_type == GL_INT);
        } else {
            reals[i] = clamped_real(std::bit_cast<float>(given), format, i);
        }
    }
    if (of_integers) {
        desc.integer_border = integers;
    } else {
        desc.border = reals;
    }
}

}  // namespace

uint32_t sampler_generation = 0;

uint64_t next_sampler_stamp() {
    static uint64_t last = 0;
    return ++last;
}

void limit_samplers(Context& gl) {
    if (device_samplers().size() < most_samplers) return;
    for (const auto& [desc, sampler] : device_samplers()) gl.device.destroy(sampler);
    device_samplers().clear();
    ++sampler_generation;
    gl.dirty |= dirty::textures;
}

Sampler find_sampler(const SamplerDesc& desc) {
    Sampler& sampler = device_samplers()[desc];
    if (!sampler) sampler = created(the_device().create_sampler(desc));
    return sampler;
}

uint8_t clamped_axes(const SamplerState& state, TextureTarget target) {
    if (state.mag_filter != GL_LINEAR || !minifies_linearly(state) || info(target).type == TextureType::cube) return 0;
    uint8_t axes = 0;
    for (uint8_t axis = 0; axis < info(target).axes; ++axis) axes |= (state.wrap[axis] == GL_CLAMP) << axis;
    return axes;
}

SamplerDesc describe_sampler(const Context& gl, const SamplerState& state, TextureTarget target,
                             const InternalFormat& format, SamplerKind kind, float unit_lod_bias, bool shader_clamps) {
    const DeviceInfo& limits = gl.device.info();
    const auto linear_if = [](bool linear) { return linear ? Filter::linear : Filter::point; };
    const GLenum min = state.min_filter;
    SamplerDesc desc{.min = linear_if(minifies_linearly(state)),
                     .mag = linear_if(state.mag_filter == GL_LINEAR),
                     .mip = linear_if(min == GL_NEAREST_MIPMAP_LINEAR || min == GL_LINEAR_MIPMAP_LINEAR)};
    if (desc.min == Filter::linear && desc.mag == Filter::linear)
        desc.anisotropy = static_cast<uint32_t>(std::min<double>(state.anisotropy, limits.max_anisotropy));

    // A quarter of a level tells minification from magnification, and still rounds to the first.
    const double last_level = state.uses_mips() ? 1000 : 0.25;
    desc.max_lod = static_cast<float>(saturate(state.max_lod, 0, last_level));
    desc.min_lod = static_cast<float>(saturate(state.min_lod, 0, desc.max_lod));
    desc.lod_bias =
        static_cast<float>(saturate(state.lod_bias + unit_lod_bias, -limits.max_lod_bias, limits.max_lod_bias));

    const TargetInfo& facts = info(target);
    const bool is_cube = facts.type == TextureType::cube;
    desc.seamless_cubes = !is_cube || gl.textures.seamless_cube_maps || !limits.cube_seams;
    const uint8_t with_border = shader_clamps ? clamped_axes(state, target) : 0;
    Address* const addresses[] = {&desc.u, &desc.v, &desc.w};
    for (uint8_t axis = 0; axis < facts.axes && !(is_cube && desc.seamless_cubes); ++axis)
        *addresses[axis] = with_border >> axis & 1 ? Address::border : address_for(state.wrap[axis]);
    if (has_border(desc)) set_border(desc, state, format, kind == SamplerKind::sint || kind == SamplerKind::uint);
    // OpenGL and Compare list the functions in one order.
    if (kind == SamplerKind::shadow)
        desc.compare = static_cast<Compare>(static_cast<GLenum>(Compare::never) + state.compare_function - GL_NEVER);
    return desc;
}

}  // namespace planish::gl
