/// The uniforms that show fixed-function state: GLSL's own, those of the steps that a link adds, and those of
/// vertex.glsl.
#include "legacy/fixed/uniforms.h"

#include <cstring>
#include <utility>

#include "legacy/fixed/calls.h"
#include "legacy/fixed/derived.h"
#include "planish/context.h"
#include "planish/glsl.h"
#include "state/render_state.h"

namespace planish::gl {
namespace {

/// Lists the numbers of a variable in the order of its declaration.
class ValueWriter {
public:
    explicit ValueWriter(BuiltinValue& room) : floats_(room.floats.data()) {}

    template <typename... T>
    ValueWriter& add(const T&... values) {
        (append(values), ...);
        return *this;
    }
    Numbers numbers() const { return {floats_, size_}; }

private:
    void append(float value) { floats_[size_++] = value; }
    template <size_t count>
    void append(const std::array<float, count>& values) {
        std::memcpy(floats_ + size_, values.data(), sizeof values);
        size_ += count;
    }
    template <typename T, size_t count>
    void append(const std::array<T, count>& values) {
        for (const T& value : values) append(value);
    }

    float* floats_;
    size_t size_ = 0;
};

using Describe = void(const FixedFunction& fixed, ValueWriter& out);

template <Describe describe>
Numbers described(Context& gl, BuiltinValue& room) {
    ValueWriter out(room);
    describe(gl.fixed, out);
    return out.numbers();
}

enum MatrixForm { plain_form = 0, inverse_form = 1, transpose_form = 2 };

template <int form>
Mat4 in_form(const Mat4& matrix) {
    const Mat4 chosen = form & inverse_form ? inverted(matrix) : matrix;
    return form & transpose_form ? transposed(chosen) : chosen;
}

template <int form>
void modelview_matrix(const FixedFunction& fixed, ValueWriter& out) {
    out.add(in_form<form>(fixed.modelview.top));
}

template <int form>
void projection_matrix(const FixedFunction& fixed, ValueWriter& out) {
    out.add(in_form<form>(fixed.projection.top));
}

template <int form>
void combined_matrix(const FixedFunction& fixed, ValueWriter& out) {
    out.add(in_form<form>(product(fixed.projection.top, fixed.modelview.top)));
}

template <int form>
void texture_matrices(const FixedFunction& fixed, ValueWriter& out) {
    for (const MatrixStack& stack : fixed.texture_matrices) out.add(in_form<form>(stack.top));
}

template <auto planes, size_t coordinate>
void texture_planes(const FixedFunction& fixed, ValueWriter& out) {
    for (const CoordinateGeneration& generation : fixed.generation) out.add((generation.*planes)[coordinate]);
}

void environment_colors(const FixedFunction& fixed, ValueWriter& out) {
    for (const TextureEnvironment& environment : fixed.environments) out.add(fragment_color(fixed, environment.color));
}

void point_parameters(const FixedFunction& fixed, ValueWriter& out) {
    const PointState& point = fixed.point;
    out.add(point.size, point.min_size, point.max_size, point.fade_threshold, point.attenuation);
}

void shaded_point(const FixedFunction& fixed, ValueWriter& out) {
    const PointState& point = fixed.point;
    out.add(point.size, point.min_size, point.max_size, point.has_whole_size() ? 1.0F : 0.0F, point.attenuation);
}

void fog_parameters(const FixedFunction& fixed, ValueWriter& out) {
    const FogState& fog = fixed.fog;
    out.add(fragment_color(fixed, fog.color), fog.density, fog.start, fog.end, fog.scale());
}

void light_sources(const FixedFunction& fixed, ValueWriter& out) {
    for (const Light& light : fixed.lighting.lights) {
        const Vec3 half_vector = normalized(add_scaled(normalized(xyz(light.position)), 1, {0, 0, 1}));
        out.add(light.ambient, light.diffuse, light.specular, light.position, half_vector, 1.0F);
        out.add(light.spot_direction, light.spot_exponent, light.spot_cutoff, light.spot_cosine(), light.attenuation);
    }
}

template <size_t side>
void material_parameters(const FixedFunction& fixed, ValueWriter& out) {
    out.add(fixed.lighting.materials[side].colors, fixed.lighting.materials[side].shininess);
}

template <size_t side>
void scene_color(const FixedFunction& fixed, ValueWriter& out) {
    const auto& colors = fixed.lighting.materials[side].colors;
    const Vec4 color =
        add_scaled(colors[Material::emission], 1, modulated(colors[Material::ambient], fixed.lighting.ambient));
    out.add(xyz(color), colors[Material::diffuse][3]);
}

template <size_t side>
void light_products(const FixedFunction& fixed, ValueWriter& out) {
    const auto& colors = fixed.lighting.materials[side].colors;
    // Drivers give each product the material's alpha.
    const auto add_product = [&](const Vec4& light, const Vec4& material) {
        out.add(xyz(modulated(light, material)), material[3]);
    };
    for (const Light& light : fixed.lighting.lights) {
        add_product(light.ambient, colors[Material::ambient]);
        add_product(light.diffuse, colors[Material::diffuse]);
        add_product(light.specular, colors[Material::specular]);
    }
}

void shaded_materials(const FixedFunction& fixed, ValueWriter& out) {
    material_parameters<0>(fixed, out);
    if (fixed.lighting.two_sided) material_parameters<1>(fixed, out);
}

void enabled_lights(const FixedFunction& fixed, ValueWriter& out) {
    for (uint32_t i = 0; i < max_lights; ++i) {
        if (!(fixed.lighting.enabled_lights >> i & 1)) continue;
        const Light& light = fixed.lighting.lights[i];
        const float w = light.position[3];
        const Vec3 position = w == 0 ? normalized(xyz(light.position)) : add_scaled(Vec3{}, 1 / w, xyz(light.position));
        out.add(light.ambient, light.diffuse, light.specular, position, light.spot_exponent);
        out.add(normalized(light.spot_direction), light.is_spot() ? light.spot_cosine() : -1, light.attenuation);
    }
}

/// Up to the last unit that has a use for them.
void coordinate_transforms(const FixedFunction& fixed, ValueWriter& out) {
    uint32_t units = max_fixed_units;
    while (units && !fixed.generation[units - 1].enabled && fixed.transformed_units >> (units - 1) == 0) --units;
    for (uint32_t unit = 0; unit < units; ++unit) {
        out.add(fixed.texture_matrices[unit].top);
        for (size_t coordinate = 0; coordinate < 4; ++coordinate)
            out.add(generation_plane(fixed.generation[unit], coordinate));
    }
}

Numbers point_size_step(Context& gl, BuiltinValue&) {
    const FixedFunction& fixed = gl.fixed;
    if (gl.is(Api::es) || fixed.program_point_size || !fixed.has_vertex_program) return 0.0F;
    const float size = std::min(std::max(fixed.point.size, fixed.point.min_size), fixed.point.max_size);
    return gl.is(Api::compatibility) && fixed.point.has_whole_size() ? std::max(std::round(size), 1.0F) : size;
}

namespace part = fixed_part;

// clang-format off
#define PLANISH_UNIFORM(name, parts, ...) \
    {name, parts, [](Context& gl, BuiltinValue& room) { return ValueWriter(room).add(__VA_ARGS__).numbers(); }}
#define PLANISH_STEP(name, ...) {fixed_step::name, part::steps, [](Context& gl, BuiltinValue&) -> Numbers { return __VA_ARGS__; }}
// NOLINTBEGIN(bugprone-macro-parentheses): a template's name cannot be put in parentheses.
#define PLANISH_MATRICES(name, parts, describe) \
    {name, parts, described<describe<plain_form>>}, {name "Inverse", parts, described<describe<inverse_form>>}, \
    {name "Transpose", parts, described<describe<transpose_form>>}, \
    {name "InverseTranspose", parts, described<describe<inverse_form | transpose_form>>}
#define PLANISH_PLANES(name, member) \
    {name "S", part::texture_planes, described<texture_planes<&CoordinateGeneration::member, 0>>}, \
    {name "T", part::texture_planes, described<texture_planes<&CoordinateGeneration::member, 1>>}, \
    {name "R", part::texture_planes, described<texture_planes<&CoordinateGeneration::member, 2>>}, \
    {name "Q", part::texture_planes, described<texture_planes<&CoordinateGeneration::member, 3>>}
#define PLANISH_SIDES(name, parts, describe) \
    {"gl_Front" name, parts, described<describe<0>>}, {"gl_Back" name, parts, described<describe<1>>}
// NOLINTEND(bugprone-macro-parentheses)

constexpr BuiltinUniform builtin_uniforms[] = {
    PLANISH_MATRICES("gl_ModelViewMatrix", part::modelview, modelview_matrix),
    PLANISH_MATRICES("gl_ProjectionMatrix", part::projection, projection_matrix),
    PLANISH_MATRICES("gl_ModelViewProjectionMatrix", part::modelview | part::projection, combined_matrix),
    PLANISH_MATRICES("gl_TextureMatrix", part::texture_matrices, texture_matrices),
    PLANISH_UNIFORM("gl_NormalMatrix", part::modelview, normal_matrix(gl.fixed.modelview.top)),
    PLANISH_UNIFORM("gl_NormalScale", part::modelview, normal_scale(normal_matrix(gl.fixed.modelview.top))),
    PLANISH_UNIFORM("gl_ClipPlane", part::clip_planes, gl.fixed.transform.clip_planes),
    PLANISH_PLANES("gl_EyePlane", eye_planes),
    PLANISH_PLANES("gl_ObjectPlane", object_planes),
    {"gl_TextureEnvColor", part::texture_colors, described<environment_colors>},
    {"gl_Point", part::point, described<point_parameters>},
    {"gl_Fog", part::fog, described<fog_parameters>},
    {"gl_LightSource", part::lights, described<light_sources>},
    PLANISH_UNIFORM("gl_LightModel", part::materials, gl.fixed.lighting.ambient),
    PLANISH_SIDES("Material", part::materials, material_parameters),
    PLANISH_SIDES("LightModelProduct", part::materials, scene_color),
    PLANISH_SIDES("LightProduct", part::materials | part::lights, light_products),

    {fixed_step::point_size, part::steps, point_size_step},
    PLANISH_STEP(clip_distances, gl.fixed.rasterized == Rasterized::pixels ? 0 : gl.fixed.transform.clip_distances),
    PLANISH_STEP(clamp_vertex_color, clamps(gl.fixed, gl.fixed.lighting.clamp_vertex_color)),
    PLANISH_STEP(multisample, gl.state.multisamples),
    PLANISH_STEP(point_origin_lower_left, gl.fixed.point.sprite_origin == GL_LOWER_LEFT),
    PLANISH_STEP(coord_replace, sprite_coordinates(gl.fixed)),
    PLANISH_STEP(two_sided_colors, has_two_sides(gl.fixed)),
    PLANISH_STEP(clamp_fragment_color, clamps(gl.fixed, gl.fixed.output.clamp_fragment_color)),
    PLANISH_STEP(alpha_reference, fragment_color(gl.fixed, {gl.fixed.output.alpha_reference})[0]),
    PLANISH_STEP(stipple_pattern, gl.fixed.polygon_stipple.rows),
};

constexpr BuiltinUniform family_uniforms[] = {
    PLANISH_UNIFORM("normal_matrix", part::modelview, rescaled_normal_matrix(gl.fixed)),
    PLANISH_UNIFORM("scene_ambient", part::materials, gl.fixed.lighting.ambient),
    PLANISH_UNIFORM("clip_planes", part::clip_planes, gl.fixed.transform.clip_planes),
    {"point", part::point, described<shaded_point>},
    {"materials", part::materials, described<shaded_materials>},
    {"lights", part::lights, described<enabled_lights>},
    {"coordinates", part::texture_matrices | part::texture_planes, described<coordinate_transforms>},
};
// clang-format on

#undef PLANISH_UNIFORM
#undef PLANISH_STEP
#undef PLANISH_MATRICES
#undef PLANISH_PLANES
#undef PLANISH_SIDES

const BuiltinUniform* find_uniform_row(std::span<const BuiltinUniform> rows, std::string_view name) {
    const auto found =
        std::find_if(rows.begin(), rows.end(), [&](const BuiltinUniform& row) { return row.name == name; });
    return found == rows.end() ? nullptr : &*found;
}

}  // namespace

const BuiltinUniform* find_builtin_uniform(std::string_view name) {
    return find_uniform_row(builtin_uniforms, name);
}

StateUniforms::StateUniforms(const Device& device, Shader shader, const std::function<bool(std::string_view)>& reads) {
    for (const Resource& resource : device.describe(shader)->resources) {
        for (const Uniform& uniform : resource.uniforms) {
            const BuiltinUniform* source = find_builtin_uniform(uniform.name);
            if (!source) source = find_uniform_row(family_uniforms, uniform.name);
            if (!source || !reads(uniform.name)) continue;
            fed_.push_back({created(device.find_uniform(shader, uniform.name)), source});
            parts_ |= source->parts;
        }
    }
}

void StateUniforms::send_changes(Context& gl) {
    const FixedParts changed = gl.fixed.changed_since(std::exchange(seen_, gl.fixed.clock), parts_);
    if (changed == 0) return;
    BuiltinValue room;
    for (const Fed& each : fed_) {
        if (each.source->parts & changed) gl.gpu.set_uniform(each.handle, each.source->get(gl, room));
    }
}

}  // namespace planish::gl
