/// What a texture unit gives a shader.
#include <algorithm>

#include "api/errors.h"
#include "device.h"
#include "textures/buffer_texture.h"
#include "textures/sampler_cache.h"
#include "textures/storage.h"
#include "textures/units.h"

namespace planish::gl {
namespace {

const SamplerState& sampler_state(const TextureUnit& unit, const TextureObject& texture) {
    return unit.sampler ? unit.sampler->state : texture.sampler;
}

bool shows_stencil(const TextureObject& texture, const InternalFormat& format) {
    return format.has_stencil() && (!format.has_depth() || texture.parameters.depth_stencil_mode == GL_STENCIL_INDEX);
}

GLenum depth_mode_of(const Context& gl, const TextureObject& texture, const TextureImage& image) {
    // OES_depth_texture, whose formats are the unsized ones, shows depth as luminance.
    return gl.is(Api::es) && image.requested != image.format->name ? GL_LUMINANCE : texture.parameters.depth_mode;
}

Swizzle depth_swizzle(GLenum mode) {
    using enum Channel;
    switch (mode) {
    case GL_LUMINANCE: return {red, red, red, one};
    case GL_INTENSITY: return {red, red, red, red};
    case GL_ALPHA: return {zero, zero, zero, red};
    default: return {red, zero, zero, one};
    }
}

/// The texture's own swizzle, on top of that of its format.
Swizzle composed(const std::array<GLenum, 4>& asked, const Swizzle& format) {
    const Channel channels[] = {format.red, format.green, format.blue, format.alpha};
    const auto channel = [&](size_t i) {
        return asked[i] == GL_ZERO ? Channel::zero : asked[i] == GL_ONE ? Channel::one : channels[asked[i] - GL_RED];
    };
    return {channel(0), channel(1), channel(2), channel(3)};
}

/// One texel of (0, 0, 0, 1) on each face.
Texture make_stand_in(Context& gl, const TargetInfo& target, SamplerKind kind) {
    constexpr GLenum formats[] = {GL_RGBA8, GL_RGBA8I, GL_RGBA8UI, GL_DEPTH_COMPONENT16};  // By SamplerKind.
    const InternalFormat& format = internal_format(formats[static_cast<size_t>(kind)]);
    const Texture texture =
        created(gl.device.create_texture({.type = target.type,
                                          .format = format.stored,
                                          .samples = target.is_multisample ? std::max(format.samples_for(1), 1U) : 1,
                                          .target = true,
                                          .label = "planish incomplete texture"}));
    if (format.is_color()) gl.gpu.clear(texture, {0, 0, 0, 1});
    return texture;
}

SampledTexture stand_in(Context& gl, TextureTarget target, SamplerKind kind) {
    static Texture stand_ins[texture_target_count][4];
    Texture& texture = stand_ins[static_cast<size_t>(target)][static_cast<size_t>(kind)];
    if (!texture) texture = make_stand_in(gl, info(target), kind);
    return {texture, find_sampler({.min = Filter::point,
                                   .mag = Filter::point,
                                   .mip = Filter::point,
                                   .compare = kind == SamplerKind::shadow ? Compare::never : Compare::none})};
}

/// The format in which a sampler of integers reads a texture of integers, or null. OpenGL leaves the other sign
/// undefined, but drivers give the texels all the same.
const InternalFormat* with_sign_of(SamplerKind kind, const InternalFormat& format) {
    const GLenum type = kind == SamplerKind::sint ? GL_INT : GL_UNSIGNED_INT;
    if (format.component_type == type) return &format;
    const std::span<const InternalFormat> all = all_internal_formats();
    const auto found = std::ranges::find_if(all, [&](const InternalFormat& other) {
        return other.component_type == type && other.base == format.base && other.bits == format.bits &&
               other.layout.bytes() == format.layout.bytes();
    });
    return found == all.end() ? nullptr : &*found;
}

bool suits(SamplerKind kind, const TextureObject& texture, const InternalFormat& format) {
    if (shows_stencil(texture, format)) return kind == SamplerKind::uint;
    if (format.has_depth()) return kind == SamplerKind::real || kind == SamplerKind::shadow;
    if (!format.is_integer()) return kind == SamplerKind::real;
    return (kind == SamplerKind::sint || kind == SamplerKind::uint) && with_sign_of(kind, format);
}

/// Whether a shader can read a texture, other than a buffer texture, with this state.
bool is_complete(const Context& gl, const TextureObject& texture, const SamplerState& state) {
    if (!texture.has_levels_for(state)) return false;
    if (info(texture.target).is_multisample || !state.filters()) return true;
    const TextureImage& image = texture.image(texture.levels().first);
    const InternalFormat& format = *image.format;
    if (format.is_integer() || shows_stencil(texture, format)) return false;
    if (!gl.is(Api::es)) return true;
    return format.has_depth() ? state.compare_mode != GL_NONE || image.requested != format.name : format.support.filter;
}

SampledTexture resolve(Context& gl, const TextureUnit& unit, TextureObject& texture, SamplerKind kind,
                       bool shader_clamps) {
    const SamplerState& state = sampler_state(unit, texture);
    LevelRange levels = texture.levels();
    const TextureImage& base = texture.image(levels.first);
    if (!is_complete(gl, texture, state) || !suits(kind, texture, *base.format))
        return stand_in(gl, texture.target, kind);

    // textureSize sees every level whatever the filter. But a level that is being drawn to must stay out of the view.
    if (!texture.is_mipmap_complete() || (!state.uses_mips() && texture.attached)) levels.last = levels.first;
    const InternalFormat& format = base.format->is_integer() ? *with_sign_of(kind, *base.format) : *base.format;
    if (&format != base.format && !std::exchange(texture.reinterpreted, true)) suit_storage(gl, texture);
    TextureView view = gathered_view(gl, texture, levels).as(format.stored);
    if (state.srgb_decode == GL_SKIP_DECODE_EXT) view.format = to_linear(view.format);
    view.stencil = shows_stencil(texture, format);
    if (kind != SamplerKind::shadow) {
        const GLenum depth_mode = view.stencil ? GL_RED : depth_mode_of(gl, texture, base);
        view.swizzle =
            composed(texture.parameters.swizzle, format.is_color() ? format.swizzle : depth_swizzle(depth_mode));
    }
    SamplerDesc sampler = describe_sampler(gl, state, texture.target, format, kind, unit.lod_bias, shader_clamps);
    if (has_border(sampler)) {
        sampler.view_swizzle = view.swizzle;
        sampler.srgb_view = info(view.format).kind == FormatKind::srgb;
    }
    return {view, find_sampler(sampler)};
}

std::optional<EnabledTexture> as_enabled(const Context& gl, const TextureObject& texture, const SamplerState& state) {
    if (!is_complete(gl, texture, state)) return {};
    const InternalFormat& format = *texture.image(texture.levels().first).format;
    return EnabledTexture{texture.target, format.is_color() ? format.base : texture.parameters.depth_mode,
                          !format.is_color() && state.compare_mode != GL_NONE, clamped_axes(state, texture.target)};
}

}  // namespace

const SampledTexture& sampled_texture(Context& gl, GLuint index, TextureTarget target, SamplerKind kind,
                                      bool shader_clamps) {
    const TextureUnit& unit = gl.textures.units[index];
    TextureObject& texture = unit.texture(target);
    auto& last = texture.sampled;
    if (target == TextureTarget::buffer) [[unlikely]] {
        last.answer.buffer = buffer_texels(gl, texture, *texture.images[0].format, false);
        return last.answer;
    }
    const uint64_t stamp = sampler_state(unit, texture).stamp;
    // Whether a cube has seams is up to each context.
    const bool has_seams = info(target).type == TextureType::cube && !gl.textures.seamless_cube_maps;
    const uint32_t generation = 4 * sampler_generation + 2 * shader_clamps + has_seams;
    if (!last.valid || last.sampler_stamp != stamp || last.kind != kind || last.unit_lod_bias != unit.lod_bias ||
        last.sampler_generation != generation) [[unlikely]]
        last = {true, kind, unit.lod_bias, generation, stamp, resolve(gl, unit, texture, kind, shader_clamps)};
    return last.answer;
}

const EnabledTexture* enabled_texture(const Context& gl, GLuint index) {
    using enum TextureTarget;
    static constexpr TextureTarget by_precedence[] = {cube, texture_3d, rectangle, texture_2d, texture_1d};
    const TextureUnit& unit = gl.textures.units[index];
#pragma GCC unroll 5
    for (const TextureTarget target : by_precedence) {
        if (!(unit.enabled >> static_cast<unsigned>(target) & 1)) continue;
        TextureObject& texture = unit.texture(target);
        const SamplerState& state = sampler_state(unit, texture);
        auto& last = texture.enabled;
        if (!last.valid || last.sampler_stamp != state.stamp) [[unlikely]]
            last = {true, state.stamp, as_enabled(gl, texture, state)};
        return last.answer ? &*last.answer : nullptr;
    }
    return nullptr;
}

}  // namespace planish::gl
