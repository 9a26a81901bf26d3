#include "textures/targets.h"

#include <algorithm>
#include <bit>

#include "api/errors.h"
#include "planish/device.h"

namespace planish::gl {
namespace {

// clang-format off
#define NAMES(suffix) GL_TEXTURE_##suffix, GL_PROXY_TEXTURE_##suffix
/// By TextureTarget.
constexpr TargetInfo target_infos[] = {
    {NAMES(1D),                   Api::desktop, TextureType::texture_1d, 1, 1, true,  false},
    {NAMES(2D),                   Api::any,     TextureType::texture_2d, 2, 2, true,  false},
    {NAMES(3D),                   Api::any,     TextureType::texture_3d, 3, 3, true,  false},
    {NAMES(CUBE_MAP),             Api::any,     TextureType::cube,       2, 2, true,  false},
    {NAMES(RECTANGLE),            Api::desktop, TextureType::texture_2d, 2, 2, false, false},
    {NAMES(1D_ARRAY),             Api::desktop, TextureType::texture_1d, 1, 2, true,  false},
    {NAMES(2D_ARRAY),             Api::any,     TextureType::texture_2d, 2, 3, true,  false},
    {NAMES(CUBE_MAP_ARRAY),       Api::any,     TextureType::cube,       2, 3, true,  false},
    {GL_TEXTURE_BUFFER, GL_NONE,  Api::any,     TextureType::texture_1d, 1, 1, false, false},
    {NAMES(2D_MULTISAMPLE),       Api::any,     TextureType::texture_2d, 2, 2, false, true},
    {NAMES(2D_MULTISAMPLE_ARRAY), Api::any,     TextureType::texture_2d, 2, 3, false, true},
};
#undef NAMES
// clang-format on

std::optional<TextureTarget> find_proxy(GLenum name) {
    for (size_t i = 0; i < texture_target_count && name != GL_NONE; ++i) {
        if (target_infos[i].proxy == name) return static_cast<TextureTarget>(i);
    }
    return {};
}

}  // namespace

const TargetInfo& info(TextureTarget target) {
    return target_infos[static_cast<size_t>(target)];
}

std::optional<TextureTarget> find_texture_target(const Context& gl, GLenum name) {
    if (name == GL_TEXTURE_2D) return TextureTarget::texture_2d;
    for (size_t i = 0; i < texture_target_count; ++i) {
        if (target_infos[i].name == name && gl.is(target_infos[i].apis)) return static_cast<TextureTarget>(i);
    }
    return {};
}

bool is_proxy_target(GLenum name) {
    return find_proxy(name).has_value();
}

TextureObject& named_texture(Context& gl, GLuint name, GLenum error) {
    TextureObject* texture = gl.shared.textures.find(name);
    require(texture, error, "{} is not a texture; a name from glGenTextures becomes one when it is first bound", name);
    return *texture;
}

MeantTexture meant_texture(Context& gl, By by, GLuint which, TargetSet allowed) {
    if (by == By::name) {
        TextureObject& texture = named_texture(gl, which);
        require(allowed & set_of(texture.target), GL_INVALID_OPERATION,
                "texture {} has target {:#06x}, which this call does not take", which, info(texture.target).name);
        return {texture};
    }
    const TextureUnit& unit = gl.textures.units[gl.textures.active];
    if (const auto target = find_texture_target(gl, which); target && (allowed & set_of(*target)))
        return {unit.texture(*target)};
    if (const auto face = find_face(which); face && (allowed & targets::faces))
        return {unit.texture(TextureTarget::cube), face};
    if (const auto target = find_proxy(which); target && (allowed & targets::proxies) && gl.is(Api::desktop)) {
        if (allowed & set_of(*target) || (target == TextureTarget::cube && (allowed & targets::faces)))
            return {*gl.textures.proxies[static_cast<size_t>(*target)], {}, true};
    }
    fail_enum(which, "texture target that this call takes");
}

Extent largest_extent(const Context& gl, TextureTarget target) {
    const DeviceInfo& limits = gl.device.info();
    const TargetInfo& facts = info(target);
    const uint32_t limit = facts.axes == 3 ? limits.max_texture_3d_size : limits.max_texture_size;
    const auto side = static_cast<GLsizei>(std::min(limit, 1U << (max_texture_levels - 1)));
    const auto along = [&](uint8_t axis) {
        return axis <= facts.axes         ? side
               : axis <= facts.dimensions ? static_cast<GLsizei>(limits.max_texture_layers)
                                          : 1;
    };
    return {along(1), along(2), along(3)};
}

GLint level_limit(const Context& gl, TextureTarget target) {
    return chain_length(target, largest_extent(gl, target));
}

void check_level(const Context& gl, TextureTarget target, GLint level) {
    if (level == 0) return;
    const GLint limit = level_limit(gl, target);
    require(level > 0 && level < limit, GL_INVALID_VALUE, "the levels of such a texture go from 0 to {}, not to {}",
            limit - 1, level);
}

Extent level_extent(TextureTarget target, Extent size, GLint levels_later) {
    GLsizei* const sides[] = {&size.width, &size.height, &size.depth};
    for (uint8_t axis = 0; axis < info(target).axes; ++axis) *sides[axis] = std::max(*sides[axis] >> levels_later, 1);
    return size;
}

GLint chain_length(TextureTarget target, const Extent& size) {
    const TargetInfo& facts = info(target);
    const GLsizei longest = std::max({size.width, facts.axes > 1 ? size.height : 1, facts.axes > 2 ? size.depth : 1});
    return facts.has_mips ? static_cast<GLint>(std::bit_width(static_cast<uint32_t>(longest))) : 1;
}

}  // namespace planish::gl
