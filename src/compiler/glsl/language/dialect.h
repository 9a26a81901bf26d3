/// The versions and extensions of GLSL, and what each of them has.
#pragma once

#include <bitset>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "compiler/syntax/failure.h"
#include "planish/glsl.h"

namespace planish::compiler::glsl {

// A part of the language, and the first desktop and ES versions that have it. Zero is never: only an extension gives
// it.
// clang-format off
#define PLANISH_GLSL_NEEDS(X)                                                                                          \
    X(nothing, 110, 100) X(never, 0, 0) X(desktop, 110, 0) X(vulkan, 0, 0)                                             \
    /* What later versions drop. Dialect::set_version says until when. */                                              \
    X(legacy, 110, 100) X(legacy_desktop, 110, 0) X(old_qualifiers, 110, 100) X(compatibility, 110, 0)                 \
    X(derivatives, 110, 300) X(texture_3d, 110, 300) X(shadow_samplers, 110, 300) X(frag_depth, 110, 300)              \
    X(rectangles, 140, 0) X(old_texture_3d, 110, 0)                                                                    \
    X(glsl120, 120, 300) X(desktop120, 120, 0) X(essl100, 120, 100) X(conversions, 120, 0) X(centroid, 120, 300)       \
    X(glsl130, 130, 300) X(desktop130, 130, 0) X(precision, 130, 100) X(integers, 130, 300) X(noperspective, 130, 0)   \
    X(clip_distance, 130, 0) X(texture_arrays, 130, 300) X(texture_1d_arrays, 130, 0)                                  \
    X(in_and_out, 130, 300) X(layout, 140, 300) X(glsl140, 140, 300) X(uniform_blocks, 140, 300)                       \
    X(instance_id, 140, 300) X(texture_buffers, 140, 320) X(integer_rectangles, 140, 0)                                \
    X(glsl150, 150, 300) X(io_blocks, 150, 320) X(geometry, 150, 320) X(primitive_id, 150, 320)                        \
    X(window_origin, 150, 0) X(multisample, 150, 310) X(multisample_arrays, 150, 320) X(es_limits, 410, 100)           \
    X(attribute_location, 330, 300) X(dual_source, 330, 0) X(bit_casts, 330, 300)                                      \
    X(gpu_shader5, 400, 320) X(bit_functions, 400, 310) X(uint_conversions, 400, 0) X(gather, 400, 310)                \
    X(cube_arrays, 400, 320) X(query_lod, 400, 0) X(sample_variables, 400, 320) X(sample_mask_in, 400, 320)            \
    X(sample_interpolation, 400, 320) X(streams, 400, 0) X(invocations, 400, 320) X(glsl400, 400, 0)                   \
    X(tessellation, 400, 320) X(pack_unorm, 400, 300) X(pack_bytes, 400, 310) X(varying_location, 410, 310)            \
    X(viewports, 410, 0) X(pack_half, 420, 300) X(pack420, 420, 0) X(binding, 420, 310) X(any_order, 420, 310)         \
    X(vector_length, 420, 310) X(texel_offset_limits, 130, 300) X(images, 420, 310) X(desktop_images, 420, 0)          \
    X(memory_qualifiers, 420, 310) X(image_atomics, 420, 320) X(counters, 420, 310) X(conservative_depth, 420, 0)      \
    X(arrays_of_arrays, 430, 310) X(compute, 430, 310) X(storage, 430, 310) X(atomics, 430, 310)                       \
    X(uniform_location, 430, 310) X(image_size, 430, 310) X(query_levels, 430, 0) X(fragment_layer, 430, 320)          \
    X(enhanced_layouts, 440, 0) X(cull_distance, 450, 0) X(derivative_control, 450, 0) X(texture_samples, 450, 0)      \
    X(integer_mix, 450, 310) X(helper_invocation, 450, 310) X(glsl460, 460, 0)                                         \
    X(gpu_shader4, 0, 0) X(draw_instanced, 0, 0) X(draw_parameters, 0, 0) X(counter_operations, 0, 0)                  \
    X(group_vote, 0, 0) X(vertex_layer, 0, 0) X(stencil_export, 0, 0) X(old_texture_arrays, 0, 0)                      \
    X(old_texture_lod, 0, 0) X(es_texture_lod, 0, 0) X(es_shadow, 0, 0) X(es_frag_depth, 0, 0) X(external, 0, 0)       \
    X(old_query_lod, 0, 0) X(es_dual_source, 0, 0) X(trinary, 0, 0)                                                    \
    X(cube_array_images, 110, 320) X(buffer_images, 110, 320) X(essl300, 0, 300) X(integer_bounds, 110, 300)           \
    X(null_initializer, 0, 0) X(advanced_blending, 0, 320) X(scalar_layout, 0, 0) X(terminate, 0, 0)                   \
    X(shadow_lod, 0, 0) X(formatless_loads, 0, 0) X(computed_globals, 110, 0) X(demote, 0, 0)
// clang-format on

enum class Need : uint8_t {
#define PLANISH_ENUMERATOR(name, desktop, es) name,
    PLANISH_GLSL_NEEDS(PLANISH_ENUMERATOR)
#undef PLANISH_ENUMERATOR
        count
};

/// A set of stages.
using Stages = uint8_t;

constexpr Stages bit_of(Stage stage) {
    return static_cast<Stages>(1 << static_cast<int>(stage));
}

namespace stages {
inline constexpr Stages vertex = bit_of(Stage::vertex), fragment = bit_of(Stage::pixel),
                        compute = bit_of(Stage::compute), geometry = bit_of(Stage::geometry),
                        graphics = vertex | geometry | fragment, all = graphics | compute;
}

/// OpenGL's name for it.
constexpr std::string_view name_of(Stage stage) {
    return stage == Stage::pixel ? "fragment" : to_string(stage);
}

struct Extension {
    enum Profiles : uint8_t { desktop = 1, es = 2, both = 3 };

    std::string_view text;
    Profiles profiles;
    Need gives[7]{};
    uint16_t since = 0;  ///< The first version that may ask for it.
};

std::span<const Extension> extensions();
const Extension* find_extension(std::string_view name);
/// What to do instead of an extension that Planish lacks.
std::string_view way_round(std::string_view extension);

/// The language that one source is written in.
class Dialect {
public:
    uint32_t version = 0;
    bool es = false;
    bool compatibility_profile = false;
    Stage stage = Stage::vertex;
    /// It has only what its version and extensions give. Otherwise it may use anything that has one clear meaning.
    bool strict = false;
    /// It has passed a strict compile, and is being read again beside the other sources of its stage.
    bool passed = false;
    /// It is 1.20, and makes sense only if `abs`, `max` and their kin give an int for ints, as in later versions.
    bool needs_int_overloads = false;

    /// Keeps to what an OpenGL context has. It comes before the version.
    void set_context(std::shared_ptr<const GlslContext> context);
    /// Null if there is none.
    const GlslContext* context() const { return context_.get(); }
    /// The context's value for a gl_Max... constant, or else `otherwise`.
    uint32_t limit(std::string_view name, uint32_t otherwise, size_t axis = 0) const;

    /// False if there is no such version.
    bool set_version(uint32_t number, bool is_es, bool compatible);
    bool offers(const Extension& extension) const;
    void enable(const Extension& extension);
    /// Goes back to what the version alone has.
    void disable_extensions() { has_ = core_; }

    bool has(Need need) const { return has_[static_cast<size_t>(need)]; }
    bool allows(Need need) const { return !strict || has(need); }
    /// Whether it is at least one of these versions. Zero is never.
    bool since(uint32_t desktop_version, uint32_t es_version) const {
        const uint32_t first = es ? es_version : desktop_version;
        return first && version >= first;
    }
    bool checks() const { return strict && !passed; }

    /// Fails in a strict source that lacks `need`, and says which version or extension has `what`.
    void require(Need need, Location location, std::string_view what) const {
        if (checks() && !has(need)) refuse(need, location, what);
    }
    [[noreturn]] void refuse(Need need, Location location, std::string_view what) const;

    /// Fails in a strict source only.
    template <typename... Arguments>
    void forbid(Location location, fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
        if (checks()) fail_with(location, fmt::format(format, std::forward<Arguments>(arguments)...));
    }

    /// "GLSL 1.20" or "GLSL ES 3.00".
    std::string name() const;

private:
    std::bitset<static_cast<size_t>(Need::count)> core_, has_;
    std::shared_ptr<const GlslContext> context_;
    std::bitset<192> withheld_;  ///< By their place in extensions(): those that the context lacks.
};

}  // namespace planish::compiler::glsl
