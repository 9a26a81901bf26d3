#include "legacy/fixed/family.h"

#include <string>

#include "api/errors.h"

namespace planish::gl {
namespace {

constexpr std::string_view vertex_source =
#include "gl/vertex.glsl.inc"
    ;
constexpr std::string_view fragment_source =
#include "gl/fragment.glsl.inc"
    ;

/// Past this a family starts again, so that a program which makes up state without end does not grow.
constexpr size_t max_members = 4096;

/// A step of the link that is an option here, where a user's program may have a uniform.
struct StepOption {
    Stage stage;
    std::string_view name;
    ScalarType type;
    uint32_t word;
    double usual = 0;
};

constexpr StepOption step_options[] = {
    {Stage::vertex, fixed_step::clip_distances, ScalarType::uint32, vertex_option::clip_distances},
    {Stage::vertex, fixed_step::clamp_vertex_color, ScalarType::boolean, vertex_option::clamp_color, 1},
    {Stage::pixel, fixed_step::clamp_fragment_color, ScalarType::boolean, fragment_option::clamps, 1},
    {Stage::pixel, fixed_step::alpha_function, ScalarType::uint32, fragment_option::alpha_function, 7},
    {Stage::pixel, fixed_step::polygon_stipple, ScalarType::boolean, fragment_option::polygon_stipple},
    {Stage::pixel, fixed_step::coord_replace, ScalarType::uint32, fragment_option::coord_replace},
    {Stage::pixel, fixed_step::point_origin_lower_left, ScalarType::boolean, fragment_option::point_origin_lower_left},
    {Stage::pixel, fixed_step::two_sided_colors, ScalarType::boolean, fragment_option::two_sided_colors},
};

/// By Sampling: the names of a unit's texture and sampler, without its number.
constexpr std::string_view sampling_resources[sampling_count][2] = {
    {},
    {"plane", "filter"},
    {"plane", "filter"},
    {"line", "filter"},
    {"volume", "filter"},
    {"cube", "filter"},
    {"compared_plane", "comparison"},
    {"compared_plane", "comparison"},
    {"compared_line", "comparison"},
};

ShaderCode link_family(const FamilyDesc& family) {
    const uint32_t units = family.complete ? max_fixed_units : usual_units;
    std::string each_unit;
    for (uint32_t unit = 0; unit < units; ++unit) each_unit += fmt::format("step({}) ", unit);
    GlslDesc desc{.draw_buffers = family.draw_buffers,
                  .flat_colors = family.flat_colors,
                  .fixed_steps = FixedSteps::compatibility};
    desc.source.defines = {{"UNITS", std::to_string(units)}, {"FOR_EACH_UNIT(step)", each_unit}};
    for (uint32_t unit = 0; family.stage == Stage::pixel && unit < units; ++unit) {
        const auto step = [&](uint32_t mask, std::string_view name) {
            return family.complete && mask >> unit & 1 ? fmt::format("{}({}) ", name, unit) : "";
        };
        desc.source.defines.push_back(
            {fmt::format("SAMPLE_FURTHER{}", unit),
             step(family.many_target_units, "SAMPLE_OTHER_TARGETS") + step(family.comparing_units, "COMPARE")});
    }
    if (family.clips) desc.source.defines.push_back({"CLIPS"});
    if (family.writes_depth) desc.source.defines.push_back({"WRITES_DEPTH"});
    for (const StepOption& step : step_options) {
        if (step.stage == family.stage) desc.source.options.push_back({std::string(step.name), step.type, step.usual});
    }
    const GlslSource source{std::string(family.stage == Stage::vertex ? vertex_source : fragment_source), family.stage};
    return std::move(created(GlslProgram::link({source}, desc)).shaders.front());
}

uint32_t slot_named(const Reflection& reflection, std::string_view name, uint32_t unit) {
    const std::string whole = fmt::format("{}{}", name, unit);
    for (const Resource& resource : reflection.resources) {
        if (resource.name == whole) return resource.slot;
    }
    return no_binding;
}

uint32_t word_of(const Option& option) {
    for (const StepOption& step : step_options) {
        if (step.name == option.name) return step.word;
    }
    return option.id;
}

std::string_view label_of(Stage stage) {
    return stage == Stage::vertex ? "fixed-function vertices" : "fixed-function fragments";
}

}  // namespace

ShaderFamily::ShaderFamily(const Device& device, const FamilyDesc& of)
    : desc(of), device_(device), code_(link_family(of)) {
    for (uint32_t unit = 0; unit < max_fixed_units; ++unit) {
        for (size_t sampling = 1; sampling < sampling_count; ++sampling) {
            const auto& names = sampling_resources[sampling];
            slots_[unit][sampling] = {slot_named(reflection(), names[0], unit),
                                      slot_named(reflection(), names[1], unit)};
        }
    }
}

ShaderFamily::~ShaderFamily() {
    destroy_members();
    device_.destroy(keeper_);
}

void ShaderFamily::destroy_members() {
    for (const auto& each : members_) device_.destroy(each.second.shader);
    members_.clear();
}

size_t ShaderFamily::Hash::operator()(const OptionWords& words) const {
    uint32_t hash = 0;
    for (uint32_t i = 0; i < words.size(); ++i) hash += words[i] * (0x9E3779B1 * (2 * i * i + 1));
    return hash;
}

FamilyMember& ShaderFamily::member(const OptionWords& options, bool generic) {
    if (const auto found = members_.find(options); found != members_.end()) return found->second;
    std::vector<OptionValue> values;
    values.reserve(reflection().options.size());
    for (const Option& option : reflection().options)
        values.push_back({option.name, static_cast<double>(options.at(word_of(option)))});
    const Shader shader =
        created(device_.create_shader(code_, {.options = values, .label = label_of(desc.stage), .generic = generic}));
    const auto reads = [&](std::string_view name) {
        return desc.stage == Stage::vertex ? vertex_reads(options, name) : fragment_reads(options, name);
    };
    FamilyMember made{shader, StateUniforms(device_, shader, reads)};
    if (members_.size() == max_members) destroy_members();
    return members_.emplace(options, std::move(made)).first->second;
}

void ShaderFamily::start_generic() {
    if (!keeper_) keeper_ = created(device_.create_shader(code_, {.label = label_of(desc.stage)}));
}

}  // namespace planish::gl
