/// Chooses the fixed-function shaders for a draw, and gives them what they read.
#include <bit>
#include <deque>

#include "framebuffers/framebuffer.h"
#include "legacy/fixed/calls.h"
#include "legacy/fixed/derived.h"
#include "legacy/fixed/family.h"
#include "legacy/fixed/pixel_image.h"
#include "programs/binding.h"
#include "programs/stages.h"
#include "textures/units.h"

namespace planish::gl {
namespace {

/// The location of each conventional attribute in a vertex shader that has no others.
constexpr std::pair<Attribute, uint32_t> conventional_locations[] = {{attribute_position, 0},
                                                                     {attribute_normal, 2},
                                                                     {attribute_color, 3},
                                                                     {attribute_secondary_color, 4},
                                                                     {attribute_fog_coord, 5}};
constexpr uint32_t first_texture_location = 8;

/// Beside the two that most draws use. With these, some generic variant draws any state.
constexpr FamilyDesc rare_families[] = {{.stage = Stage::vertex, .clips = true},
                                        {.stage = Stage::pixel, .flat_colors = true},
                                        {.stage = Stage::vertex, .complete = true, .clips = true},
                                        {.stage = Stage::pixel, .complete = true}};

ShaderInputs inputs_of(AttributeMask read) {
    ShaderInputs inputs;
    for (const auto& [attribute, location] : conventional_locations) {
        if (read & bit(attribute)) inputs.add(location, attribute);
    }
    for (uint32_t unit = 0; unit < max_texture_coords; ++unit) {
        const Attribute attribute = texture_coord_attribute(unit);
        if (read & bit(attribute)) inputs.add(first_texture_location + unit, attribute);
    }
    return inputs;
}

Sampling sampling_of(const EnabledTexture& texture) {
    switch (texture.target) {
    case TextureTarget::texture_1d: return texture.compares ? Sampling::compared_line : Sampling::line;
    case TextureTarget::texture_2d: return texture.compares ? Sampling::compared_plane : Sampling::plane;
    case TextureTarget::rectangle: return texture.compares ? Sampling::compared_rectangle : Sampling::rectangle;
    case TextureTarget::texture_3d: return Sampling::volume;
    default: return Sampling::cube;
    }
}

/// What a user's fragment shader reads of the fixed vertex stage's results.
struct VaryingsRead {
    uint32_t units = 0;  ///< A bit for each texture coordinate.
    bool secondary_color = false;
};

VaryingsRead varyings_read(const Reflection& fragment) {
    constexpr std::string_view coordinates = "gl_TexCoord[";
    VaryingsRead read;
    for (const Varying& input : fragment.inputs) {
        const std::string_view names = input.link_name;
        for (size_t at = names.find(coordinates); at != names.npos; at = names.find(coordinates, at + 1))
            read.units |= 1U << (names[at + coordinates.size()] - '0');
        read.secondary_color |= names.find("SecondaryColor") != names.npos;
    }
    return read;
}

}  // namespace

class FixedShaders {
public:
    explicit FixedShaders(Context& gl) : gl_(gl), wants_generics_(!gl.device.info().software) {}
    FixedShaders(const FixedShaders&) = delete;
    ~FixedShaders() { gl_.device.destroy(idle_sampler_); }

    void bind(uint8_t stages, DirtyBits changes) {
        const bool fragment = stages & stage_bit(Stage::pixel);
        const bool fresh = changes & dirty::program || stages != stages_;
        if (fresh || changes & (dirty::textures | dirty::TextureUnitBits::any | dirty::fixed_function))
            bind_shaders_and_textures(stages, changes, fresh);
        if (fragment) fragment_.member->uniforms.update(gl_);
        if (stages & stage_bit(Stage::vertex)) vertex_.member->uniforms.update(gl_);
    }

    void expect_draws() {
        if (!wants_generics_ || std::exchange(has_usual_generics_, true)) return;
        family({Stage::vertex}).start_generic();
        family({Stage::pixel}).start_generic();
    }

    void end_frame() {
        wants_generics_ = true;
        const bool is_first = std::exchange(is_first_frame_, false);
        if ((!vertex_.member && !fragment_.member) || rare_generics_ == std::size(rare_families)) return;
        expect_draws();
        if (!gl_.device.info().software) {
            // The interpreter stands in for these meanwhile, and one at a time they take far less memory.
            if (gl_.device.compile_progress().finished()) start_rare_generic();
            return;
        }
        while (rare_generics_ < std::size(rare_families)) start_rare_generic();
        // A pause is not seen before there is a picture, and after this one any state can be drawn at once.
        if (is_first) gl_.device.wait_for_compiles();
    }

private:
    /// What is bound to a stage.
    struct Choice {
        ShaderFamily* family = nullptr;
        FamilyMember* member = nullptr;
        OptionWords options{};
    };

    ShaderFamily& family(const FamilyDesc& desc) {
        for (ShaderFamily& each : families_) {
            if (each.desc == desc) return each;
        }
        return families_.emplace_back(gl_.device, desc);
    }

    void start_rare_generic() { family(within_limits(rare_families[rare_generics_++])).start_generic(); }

    bool is_image(uint32_t unit) const { return gl_.fixed.image && gl_.fixed.image->unit == unit; }

    [[gnu::noinline]] void bind_shaders_and_textures(uint8_t stages, DirtyBits changes, bool fresh) {
        const uint32_t all_units = stages & stage_bit(Stage::pixel) ? (1U << max_fixed_units) - 1 : 0;
        const uint32_t units =
            fresh || changes & dirty::textures ? all_units : all_units & dirty::TextureUnitBits::among(changes);
        const bool chooses = find_textures(units) || fresh || changes & dirty::fixed_function;
        if (chooses) choose_shaders(stages, fresh);
        bind_textures(chooses ? all_units : units);
    }

    /// Looks at the units that have a bit. True if the options must change.
    bool find_textures(uint32_t units) {
        bool changed = false;
        for (; units != 0; units &= units - 1) {
            const uint32_t unit = std::countr_zero(units);
            UnitTexture found;
            if (const EnabledTexture* texture =
                    gl_.textures.units[unit].enabled ? enabled_texture(gl_, unit) : nullptr) {
                found = {sampling_of(*texture), texture->base_format, texture->clamped_axes};
                targets_[unit] = texture->target;
            } else if (is_image(unit)) {
                found = {Sampling::plane, GL_RGBA};
            }
            if (textures_[unit] == found) continue;
            textures_[unit] = found;
            used_units_ = (used_units_ & ~(1U << unit)) | uint32_t{found.sampling != Sampling::none} << unit;
            changed = true;
        }
        return changed;
    }

    bool needs_complete_family() const {
        const auto is_unusual = [](const UnitTexture& texture) { return texture.sampling > Sampling::rectangle; };
        return used_units_ >> usual_units || std::any_of(textures_.begin(), textures_.end(), is_unusual);
    }

    /// Lavapipe 22.3 crashes in a blit that follows a draw whose shader has over 32 textures. So there a unit either
    /// compares depths or has the other targets.
    FamilyDesc within_limits(FamilyDesc desc) const {
        if (!desc.complete || !gl_.device.info().software) return desc;
        desc.comparing_units = 0;
        for (uint32_t unit = 0; unit < max_fixed_units; ++unit)
            desc.comparing_units |= uint32_t{textures_[unit].sampling >= Sampling::compared_plane} << unit;
        desc.many_target_units = ~desc.comparing_units;
        return desc;
    }

    void choose_shaders(uint8_t stages, bool fresh) {
        // If a shader cannot be made, the next draw starts afresh.
        stages_ = 0;
        const bool fragment = stages & stage_bit(Stage::pixel);
        const bool complete = !fragment || needs_complete_family();
        if (fragment) {
            const auto buffers = static_cast<uint8_t>(std::bit_width(gl_.framebuffers.target.colors | 1U));
            const bool flat = gl_.fixed.lighting.shade_model == GL_FLAT;
            const bool depths = gl_.fixed.image && gl_.fixed.image->holds_depths;
            choose(fragment_, within_limits({Stage::pixel, complete, flat, buffers, depths}),
                   fragment_options(gl_, textures_), fresh);
        }
        if (stages & stage_bit(Stage::vertex)) {
            const OptionWords options = vertex_options(gl_.fixed, !fragment);
            const bool clips = complete || options[vertex_option::clip_distances] != 0;
            choose(vertex_, {.stage = Stage::vertex, .complete = complete, .clips = clips}, options, fresh);
            const VaryingsRead used = fragment ? VaryingsRead{used_units_, sums_colors(gl_.fixed)}
                                               : varyings_read(*gl_.programs.draw.fragment);
            const AttributeMask read = attributes_read(vertex_.options, used.units, used.secondary_color);
            if (std::exchange(attributes_, read) != read || fresh) set_inputs(gl_, inputs_of(read));
        }
        stages_ = stages;
    }

    void choose(Choice& choice, const FamilyDesc& desc, const OptionWords& options, bool fresh) {
        const bool same_family = choice.family && choice.family->desc == desc;
        const bool same_member = same_family && choice.options == options;
        if (same_member && !fresh) return;
        if (!same_member) {
            ShaderFamily& chosen = same_family ? *choice.family : family(desc);
            choice = {&chosen, &chosen.member(options, wants_generics_), options};
        }
        gl_.gpu.set_shader(desc.stage, choice.member->shader);
        if (fresh || !same_family) clear_slots(choice.family->reflection());
    }

    /// Takes away what another shader has left in the slots of this one.
    void clear_slots(const Reflection& reflection) {
        if (!idle_sampler_) idle_sampler_ = created(gl_.device.create_sampler());
        const Stage stage = reflection.stage;
        for (const Resource& resource : reflection.resources) {
            if (resource.kind == ResourceKind::constant_buffer) gl_.gpu.set_constant_buffer(stage, resource.slot, {});
            if (resource.kind == ResourceKind::texture) gl_.gpu.set_texture(stage, resource.slot, {});
            if (resource.kind == ResourceKind::sampler)
                gl_.gpu.set_sampler(stage, resource.slot, resource.comparison ? Sampler{} : idle_sampler_);
        }
        if (stage == Stage::pixel) bound_ = {};
    }

    void bind_textures(uint32_t units) {
        Gpu& gpu = gl_.gpu;
        for (; units != 0; units &= units - 1) {
            const uint32_t unit = std::countr_zero(units);
            const Sampling sampling = textures_[unit].sampling, before = std::exchange(bound_[unit], sampling);
            if (before != sampling && before != Sampling::none) {
                const TextureSlots left = fragment_.family->slots(unit, before);
                gpu.set_texture(Stage::pixel, left.texture, {});
                gpu.set_sampler(Stage::pixel, left.sampler,
                                before >= Sampling::compared_plane ? Sampler{} : idle_sampler_);
            }
            if (sampling == Sampling::none) continue;
            const SamplerKind kind = sampling >= Sampling::compared_plane ? SamplerKind::shadow : SamplerKind::real;
            const SampledTexture& texture =
                is_image(unit) ? gl_.fixed.image->texture : sampled_texture(gl_, unit, targets_[unit], kind, true);
            const TextureSlots slots = fragment_.family->slots(unit, sampling);
            gpu.set_texture(Stage::pixel, slots.texture, texture.view);
            gpu.set_sampler(Stage::pixel, slots.sampler, texture.sampler);
        }
    }

    Context& gl_;
    std::deque<ShaderFamily> families_;
    /// A software rasteriser compiles a shader again at its first draw, where a generic variant costs more than it
    /// saves. So it gets them only once a program is seen to have frames, which could be late.
    bool wants_generics_;
    bool has_usual_generics_ = false;
    size_t rare_generics_ = 0;  ///< How many of rare_families have had theirs started.
    bool is_first_frame_ = true;

    uint8_t stages_ = 0;
    Choice vertex_, fragment_;
    AttributeMask attributes_ = 0;
    UnitTextures textures_{};
    std::array<TextureTarget, max_fixed_units> targets_{};
    uint32_t used_units_ = 0;
    std::array<Sampling, max_fixed_units> bound_{};
    Sampler idle_sampler_;
};

FixedFunction::FixedFunction(Context& gl)
    : has_vertex_program(!gl.is(Api::compatibility)), shaders(std::make_unique<FixedShaders>(gl)) {
    stamps.fill(clock);
}

FixedFunction::~FixedFunction() = default;

void refresh_fixed_state(Context& gl, bool has_program) {
    note_targets(gl, gl.framebuffers.target);
    const bool has_vertex_program =
        has_program && (has_program_stage(gl, Stage::vertex) || has_program_stage(gl, Stage::geometry));
    change(gl, gl.fixed.has_vertex_program, has_vertex_program, fixed_part::steps);
    if (has_program && gl.fixed.lighting.color_material) track_current_color(gl);
}

StepVariant step_variant(const Context& gl) {
    const FixedFunction& fixed = gl.fixed;
    if (gl.programs.draw.fragment && has_smooth_points(fixed)) say_left_out("GL_POINT_SMOOTH with a fragment shader");
    const bool tests_alpha = fixed.output.alpha_test && !(gl.framebuffers.target.integer & 1);
    return {.alpha_function = static_cast<uint8_t>((tests_alpha ? fixed.output.alpha_function : GL_ALWAYS) - GL_NEVER),
            .polygon_stipple = fixed.polygon_stipple.enabled && fixed.rasterized == Rasterized::polygons,
            .flat_colors = fixed.lighting.shade_model == GL_FLAT};
}

void bind_fixed_stages(Context& gl, uint8_t stages, DirtyBits changes) {
    gl.fixed.shaders->bind(stages, changes);
}

void expect_fixed_draws(Context& gl) {
    gl.fixed.shaders->expect_draws();
}

void end_fixed_frame(Context& gl) try { gl.fixed.shaders->end_frame(); } catch (const CallError& error) {
    gl.report(error.code, error.message);
}

}  // namespace planish::gl
