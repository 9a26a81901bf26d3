/// The state of the fixed-function pipeline, and the shaders and uniforms that it becomes.
///
/// Every context has it, since the point size, the sprite origin and the clip distances' enables are part of it.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "api/attributes.h"
#include "context.h"
#include "legacy/fixed/matrix.h"

namespace planish {
class Numbers;
}

namespace planish::gl {

inline constexpr uint32_t max_lights = 8;
inline constexpr uint32_t max_clip_planes = 8;
inline constexpr uint32_t max_fixed_units = max_texture_coords;
inline constexpr float max_point_size = 255;

/// The parts of the state that change apart, so that each shader is given only those that are new to it.
using FixedParts = uint32_t;
namespace fixed_part {
enum : FixedParts {
    modelview = 1 << 0,
    projection = 1 << 1,
    texture_matrices = 1 << 2,
    texture_planes = 1 << 3,
    texture_colors = 1 << 4,
    lights = 1 << 5,
    materials = 1 << 6,  ///< With the light model's ambient colour.
    fog = 1 << 7,
    point = 1 << 8,
    clip_planes = 1 << 9,
    steps = 1 << 10,  ///< What the uniforms and options of planish::fixed_step show.
    vertex_options = 1 << 11,
    fragment_options = 1 << 12,
    all = (1 << 13) - 1,
};
inline constexpr uint32_t count = 13;
}  // namespace fixed_part

struct MatrixStack {
    alignas(16) Mat4 top = identity_matrix;  ///< A column that straddled two cache lines would stall each push.
    std::vector<Mat4> below;
};

struct TransformState {
    GLenum matrix_mode = GL_MODELVIEW;
    std::array<Vec4, max_clip_planes> clip_planes{};  ///< In eye space.
    uint32_t clip_distances = 0;                      ///< A bit for each that is enabled.
    bool normalize = false;
    bool rescale_normal = false;
};

struct Light {
    Vec4 ambient{0, 0, 0, 1}, diffuse{0, 0, 0, 1}, specular{0, 0, 0, 1};
    Vec4 position{0, 0, 1, 0};  ///< In eye space, as the direction is.
    Vec3 spot_direction{0, 0, -1};
    float spot_exponent = 0;
    float spot_cutoff = 180;
    Vec3 attenuation{1, 0, 0};

    bool is_spot() const { return spot_cutoff != 180; }
    float spot_cosine() const { return std::cos(spot_cutoff * (3.14159265358979323846F / 180)); }
};

struct Material {
    enum Color { emission, ambient, diffuse, specular };

    std::array<Vec4, 4> colors{{{0, 0, 0, 1}, {0.2F, 0.2F, 0.2F, 1}, {0.8F, 0.8F, 0.8F, 1}, {0, 0, 0, 1}}};
    float shininess = 0;
    Vec3 color_indexes{0, 1, 1};

    bool operator==(const Material&) const = default;
};

using Materials = std::array<Material, 2>;  ///< Front and back.

struct LightingState {
    LightingState() { lights[0].diffuse = lights[0].specular = {1, 1, 1, 1}; }

    /// A bit for each colour of the front material, and then of the back, that follows the current colour.
    uint32_t tracked_colors() const;

    bool enabled = false;
    uint32_t enabled_lights = 0;  ///< A bit for each.
    std::array<Light, max_lights> lights;
    Materials materials;  ///< Call track_current_color before reading them.
    Vec4 ambient{0.2F, 0.2F, 0.2F, 1};
    bool local_viewer = false;
    bool two_sided = false;
    GLenum color_control = GL_SINGLE_COLOR;
    bool color_material = false;
    GLenum color_material_face = GL_FRONT_AND_BACK;
    GLenum color_material_parameter = GL_AMBIENT_AND_DIFFUSE;
    GLenum shade_model = GL_SMOOTH;
    GLenum clamp_vertex_color = GL_TRUE;
};

struct FogState {
    /// gl_Fog.scale. It stays finite, so that zero times it is zero.
    float scale() const { return end == start ? 1e30F : 1 / (end - start); }

    bool enabled = false;
    bool color_sum = false;
    GLenum mode = GL_EXP;
    GLenum source = GL_FRAGMENT_DEPTH;
    GLenum distance_mode = GL_EYE_PLANE_ABSOLUTE_NV;
    Vec4 color{};
    float density = 1, start = 0, end = 1, index = 0;
};

/// One half of GL_COMBINE.
struct Combiner {
    GLenum function = GL_MODULATE;
    std::array<GLenum, 3> sources{GL_TEXTURE, GL_PREVIOUS, GL_CONSTANT};
    std::array<GLenum, 3> operands{GL_SRC_ALPHA, GL_SRC_ALPHA, GL_SRC_ALPHA};
    float scale = 1;
};

struct TextureEnvironment {
    GLenum mode = GL_MODULATE;
    Vec4 color{};
    Combiner rgb{.operands = {GL_SRC_COLOR, GL_SRC_COLOR, GL_SRC_ALPHA}};
    Combiner alpha;
};

/// Each array is of s, t, r and q.
struct CoordinateGeneration {
    uint32_t enabled = 0;  ///< A bit for each.
    std::array<GLenum, 4> modes{GL_EYE_LINEAR, GL_EYE_LINEAR, GL_EYE_LINEAR, GL_EYE_LINEAR};
    std::array<Vec4, 4> object_planes{{{1, 0, 0, 0}, {0, 1, 0, 0}, {}, {}}};
    std::array<Vec4, 4> eye_planes = object_planes;
};

struct PointState {
    /// Section 3.4.1 rounds the size of a plain point.
    bool has_whole_size() const { return !smooth && !sprite; }

    float size = 1, min_size = 0, max_size = max_point_size, fade_threshold = 1;
    Vec3 attenuation{1, 0, 0};
    bool smooth = false;
    bool sprite = false;
    GLenum sprite_origin = GL_UPPER_LEFT;
    uint32_t coord_replace = 0;  ///< A bit for each unit.
};

struct ColorOutputState {
    bool alpha_test = false;
    GLenum alpha_function = GL_ALWAYS;
    float alpha_reference = 0;
    GLenum clamp_fragment_color = GL_FIXED_ONLY;
};

struct LineStipple {
    bool has_gaps() const { return enabled && pattern != 0xFFFF; }

    bool enabled = false;
    GLint factor = 1;
    GLushort pattern = 0xFFFF;
};

struct PolygonStipple {
    PolygonStipple() { rows.fill(~0U); }

    bool enabled = false;
    std::array<uint32_t, 32> rows;  ///< From the bottom. The highest bit is the leftmost pixel.
};

/// What reaches the rasteriser, after the geometry shader and the polygon mode. `pixels` is glDrawPixels and its kin,
/// whose vertices are in clip space and have been shaded.
enum class Rasterized : uint8_t { polygons, lines, points, pixels };

class FixedShaders;
struct PixelImage;

struct FixedFunction {
    explicit FixedFunction(Context& gl);
    ~FixedFunction();

    /// Which of some parts have changed since `clock` had that value. Since zero, they all have.
    FixedParts changed_since(uint64_t time, FixedParts among = fixed_part::all) const {
        if (time >= last_rare_change) return time < clock ? among & fixed_part::modelview : 0;
        FixedParts parts = 0;
        for (; among != 0; among &= among - 1) {
            const int index = std::countr_zero(among);
            parts |= FixedParts{stamps[index] > time} << index;
        }
        return parts;
    }

    uint64_t clock = 1;
    uint64_t last_rare_change = 1;  ///< Of anything but the model-view matrix.
    std::array<uint64_t, fixed_part::count> stamps;

    MatrixStack modelview, projection;
    std::array<MatrixStack, max_fixed_units> texture_matrices;
    uint32_t transformed_units = 0;  ///< A bit for each whose texture matrix is not the identity.
    TransformState transform;
    LightingState lighting;
    FogState fog;
    std::array<TextureEnvironment, max_fixed_units> environments;
    std::array<CoordinateGeneration, max_fixed_units> generation;
    PointState point;
    ColorOutputState output;
    LineStipple line_stipple;
    PolygonStipple polygon_stipple;
    bool program_point_size = false;
    bool program_two_sided = false;
    Rasterized rasterized = Rasterized::polygons;
    bool has_float_targets = false;   ///< This and the next are as of the last refresh_fixed_state.
    bool has_vertex_program = false;  ///< A user's shader is the last before the rasteriser.

    const PixelImage* image = nullptr;  ///< While glDrawPixels draws one.
    bool offsets_depths = false;        ///< The alpha of each vertex's second colour holds an offset for its depth.

    std::unique_ptr<FixedShaders> shaders;
};

/// Notes that those parts have changed. Values set dirty::builtin_uniforms, the options dirty::fixed_function, and the
/// steps dirty::shader_state as well as both.
inline void touch(Context& gl, FixedParts parts) {
    constexpr FixedParts options = fixed_part::vertex_options | fixed_part::fragment_options;
    const uint64_t now = ++gl.fixed.clock;
    if (parts != fixed_part::modelview) gl.fixed.last_rare_change = now;
    for (FixedParts left = parts; left != 0; left &= left - 1) gl.fixed.stamps[std::countr_zero(left)] = now;
    if (parts & ~options) gl.dirty |= dirty::builtin_uniforms;
    if (parts & (options | fixed_part::steps)) gl.dirty |= dirty::fixed_function;
    if (parts & fixed_part::steps) gl.dirty |= dirty::shader_state;
}

/// Call it before a draw tests its dirty bits.
inline void set_rasterized(Context& gl, Rasterized kind) {
    FixedFunction& fixed = gl.fixed;
    if (fixed.rasterized == kind) return;
    fixed.rasterized = kind;
    const PointState& point = fixed.point;
    if (point.sprite || point.smooth || point.attenuation != Vec3{1, 0, 0} || fixed.polygon_stipple.enabled)
        touch(gl, fixed_part::steps);
}

/// With GL_COLOR_MATERIAL, copies the current colour into the materials. The fixed-function shader has no need of it.
void track_current_color(Context& gl);

/// Takes in what this state follows: the targets' types and, if a user's program is in use, the current colour. Call it
/// before binding programs, when dirty::framebuffer or dirty::program is set.
void refresh_fixed_state(Context& gl, bool has_program);

/// Whether a mode of glClampColor clamps what is drawn.
inline bool clamps(const FixedFunction& fixed, GLenum mode) {
    return mode == GL_FIXED_ONLY ? !fixed.has_float_targets : mode == GL_TRUE;
}

// What a user's program is given.

/// Room for the value of any built-in uniform.
union BuiltinValue {
    std::array<float, 256> floats;
    std::array<uint32_t, 256> words;
};

/// A uniform of GLSL's compatibility profile, or one of planish::fixed_step.
struct BuiltinUniform {
    std::string_view name;
    FixedParts parts = 0;  ///< Those that change it.
    /// The whole variable, for Gpu::set_uniform. It may point into `room` or into the state.
    Numbers (*get)(Context& gl, BuiltinValue& room) = nullptr;
};

/// Null for gl_DepthRange, and for any name that is not built in.
const BuiltinUniform* find_builtin_uniform(std::string_view name);

/// The state that takes another variant of a user's program. It changes with dirty::shader_state.
struct StepVariant {
    uint8_t alpha_function = 7;    ///< The option fixed_step::alpha_function.
    bool polygon_stipple = false;  ///< The option fixed_step::polygon_stipple.
    bool flat_colors = false;      ///< GlslDesc::flat_colors.

    bool operator==(const StepVariant&) const = default;
};

StepVariant step_variant(const Context& gl);

// The stages that no program supplies.

/// Sets the shaders, uniforms and textures of those stages (a bit `1 << Stage` for the vertex or pixel stage, or both)
/// on the Gpu, and the inputs of the vertex stage. `changes` has the dirty bits since the last call.
void bind_fixed_stages(Context& gl, uint8_t stages, DirtyBits changes);

/// Call it at each swap, so that a program that draws with these shaders gets stand-ins for the state still to come.
void end_fixed_frame(Context& gl);

}  // namespace planish::gl
