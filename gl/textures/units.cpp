/// The state of texture units, and the limits of textures.
#include "textures/units.h"

#include "api/entry_point.h"
#include "api/rows.h"
#include "planish/device.h"
#include "textures/sampler_cache.h"
#include "textures/storage.h"
#include "textures/targets.h"

namespace planish::gl {
namespace {

TextureUnit& active_unit(Context& gl) {
    return gl.textures.units[gl.textures.active];
}

void active_texture(Context& gl, GLenum unit) {
    if (unit - GL_TEXTURE0 >= max_texture_units) fail_enum(unit, "texture unit");
    gl.textures.active = unit - GL_TEXTURE0;
}

template <TextureTarget target>
Capability fixed_function_enable() {
    const auto get = [](Context& gl) { return (active_unit(gl).enabled & set_of(target)) != 0; };
    const auto set = [](Context& gl, bool enabled) {
        require(gl.textures.active < max_fixed_texture_units, GL_INVALID_OPERATION,
                "only the first {} texture units can be enabled; shaders need none to be", max_fixed_texture_units);
        uint16_t& bits = active_unit(gl).enabled;
        if (((bits & set_of(target)) != 0) == enabled) return;
        bits ^= set_of(target);
        gl.dirty |= dirty::textures;
    };
    return {info(target).name, Api::compatibility, get, set};
}

Command save_enables(Context& gl) {
    std::array<uint16_t, max_fixed_texture_units> enabled{};
    for (size_t i = 0; i < enabled.size(); ++i) enabled[i] = gl.textures.units[i].enabled;
    return [enabled](Context& gl) {
        for (size_t i = 0; i < enabled.size(); ++i) gl.textures.units[i].enabled = enabled[i];
    };
}

/// The bindings, and the parameters of what is bound. A texture that is deleted meanwhile gives way to the default.
Command save_texture_units(Context& gl) {
    struct SavedTexture {
        Ref<TextureObject> texture;
        SamplerState sampler;
        TextureParameters parameters;
    };
    std::vector<SavedTexture> textures;
    const auto save = [&](const Ref<TextureObject>& texture) {
        textures.push_back({texture, texture->sampler, texture->parameters});
    };
    for (const Ref<TextureObject>& texture : gl.textures.defaults) save(texture);
    for (const TextureUnit& unit : gl.textures.units) {
        for (const Ref<TextureObject>& texture : unit.bound) {
            if (texture->name) save(texture);
        }
    }
    return [textures = std::move(textures), units = gl.textures.units, active = gl.textures.active](Context& gl) {
        for (const SavedTexture& saved : textures) {
            saved.texture->sampler = saved.sampler;
            saved.texture->parameters = saved.parameters;
            touch(gl, *saved.texture);
        }
        gl.textures.active = active;
        for (size_t i = 0; i < units.size(); ++i) {
            TextureUnit& unit = gl.textures.units[i];
            unit.lod_bias = units[i].lod_bias;
            for (size_t target = 0; target < texture_target_count; ++target) {
                const Ref<TextureObject>& texture = units[i].bound[target];
                unit.bound[target] = texture->deleted ? gl.textures.defaults[target] : texture;
            }
        }
    };
}

}  // namespace

TextureUnits::TextureUnits(Context& gl) : seamless_cube_maps(gl.is(Api::es)) {
    for (size_t target = 0; target < texture_target_count; ++target) {
        defaults[target] = make_ref<TextureObject>(gl, static_cast<TextureTarget>(target));
        proxies[target] = make_ref<TextureObject>(gl, static_cast<TextureTarget>(target));
    }
    for (TextureUnit& unit : units) unit.bound = defaults;
    for (ImageUnit& unit : images) unit.format = gl.is(Api::es) ? GL_R32UI : GL_R8;
}

void set_unit_lod_bias(Context& gl, GLuint unit, float bias) {
    if (std::exchange(gl.textures.units[unit].lod_bias, bias) == bias) return;
    gl.dirty |= dirty::textures;
    limit_samplers(gl);
}

const Table<EntryPoint> texture_unit_calls = {
    GL_ENTRY(glActiveTexture, active_texture, kind::listed),
};

// clang-format off
#define TEXTURE_BINDINGS(X)                                                                                   \
    X(1D, desktop, texture_1d), X(2D, any, texture_2d), X(3D, any, texture_3d), X(CUBE_MAP, any, cube),       \
    X(RECTANGLE, desktop, rectangle), X(1D_ARRAY, desktop, array_1d), X(2D_ARRAY, any, array_2d),             \
    X(CUBE_MAP_ARRAY, any, cube_array), X(BUFFER, any, buffer), X(2D_MULTISAMPLE, any, multisample),          \
    X(2D_MULTISAMPLE_ARRAY, any, multisample_array)
#define BINDING_QUERY(suffix, apis, target) \
    GL_STATE(GL_TEXTURE_BINDING_##suffix, apis, active_unit(gl).texture(TextureTarget::target).name)
#define INDEXED_BINDING_QUERY(suffix, apis, target)                           \
    GL_INDEXED_STATE(GL_TEXTURE_BINDING_##suffix, desktop, max_texture_units, \
                     gl.textures.units[index].texture(TextureTarget::target).name)
// clang-format on

const Table<StateQuery> texture_unit_queries = {
    TEXTURE_BINDINGS(BINDING_QUERY),
    GL_STATE(GL_ACTIVE_TEXTURE, any, GL_TEXTURE0 + gl.textures.active),
    GL_STATE(GL_SAMPLER_BINDING, any, active_unit(gl).sampler.name()),
    GL_STATE(GL_MAX_COMBINED_TEXTURE_IMAGE_UNITS, any, max_texture_units),
    GL_STATE(GL_MAX_TEXTURE_SIZE, any, largest_extent(gl, TextureTarget::texture_2d).width),
    GL_STATE(GL_MAX_3D_TEXTURE_SIZE, any, largest_extent(gl, TextureTarget::texture_3d).width),
    GL_STATE(GL_MAX_CUBE_MAP_TEXTURE_SIZE, any, largest_extent(gl, TextureTarget::cube).width),
    GL_STATE(GL_MAX_RECTANGLE_TEXTURE_SIZE, desktop, largest_extent(gl, TextureTarget::rectangle).width),
    GL_STATE(GL_MAX_ARRAY_TEXTURE_LAYERS, any, largest_extent(gl, TextureTarget::array_2d).depth),
    GL_STATE(GL_MAX_TEXTURE_LOD_BIAS, any, gl.device.info().max_lod_bias),
    GL_STATE(GL_MAX_TEXTURE_MAX_ANISOTROPY, any, gl.device.info().max_anisotropy),
};

const Table<IndexedQuery> indexed_texture_unit_queries = {
    TEXTURE_BINDINGS(INDEXED_BINDING_QUERY),
    GL_INDEXED_STATE(GL_SAMPLER_BINDING, desktop, max_texture_units, gl.textures.units[index].sampler.name()),
};
#undef INDEXED_BINDING_QUERY
#undef BINDING_QUERY
#undef TEXTURE_BINDINGS

const Table<Capability> texture_capabilities = {
    fixed_function_enable<TextureTarget::texture_1d>(),
    fixed_function_enable<TextureTarget::texture_2d>(),
    fixed_function_enable<TextureTarget::texture_3d>(),
    fixed_function_enable<TextureTarget::cube>(),
    fixed_function_enable<TextureTarget::rectangle>(),
    GL_FLAG(GL_TEXTURE_CUBE_MAP_SEAMLESS, desktop, gl.textures.seamless_cube_maps, dirty::textures, GL_TEXTURE_BIT),
};

const Table<AttributeGroup> texture_groups = {
    {GL_ENABLE_BIT | GL_TEXTURE_BIT, save_enables},
    {GL_TEXTURE_BIT, save_texture_units},
};

const Table<Extension> texture_target_extensions = {
    {"GL_ARB_seamless_cube_map", Api::desktop},
    {"GL_ARB_texture_cube_map", Api::compatibility},
    {"GL_ARB_texture_cube_map_array", Api::desktop},
    {"GL_ARB_texture_non_power_of_two", Api::desktop},
    {"GL_ARB_texture_rectangle", Api::desktop},
    {"GL_EXT_texture3D", Api::compatibility},
    {"GL_EXT_texture_array", Api::desktop},
    {"GL_EXT_texture_cube_map", Api::compatibility},
    {"GL_EXT_texture_cube_map_array", Api::es},
    {"GL_EXT_texture_object", Api::compatibility},
    {"GL_EXT_texture_rectangle", Api::compatibility},
    {"GL_NV_texture_rectangle", Api::compatibility},
    {"GL_OES_texture_3D", Api::es},
    {"GL_OES_texture_cube_map_array", Api::es},
    {"GL_OES_texture_npot", Api::es},
};

}  // namespace planish::gl
