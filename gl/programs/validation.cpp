#include "programs/validation.h"

#include <fmt/format.h>

#include <algorithm>

#include "textures/units.h"

namespace planish::gl {
namespace {

bool have_one_type(const GlslVariable& a, const GlslVariable& b) {
    const auto is_same_member = [](const GlslVariable& x, const GlslVariable& y) {
        return x.name == y.name && have_one_type(x, y);
    };
    return a.type == b.type && a.extents == b.extents && a.precision == b.precision && a.flat == b.flat &&
           std::ranges::equal(a.members, b.members, is_same_member);
}

/// The first of the author's own inputs or outputs that has no match in the other program, or null.
const GlslVariable* find_unmatched(const Executable& program, ProgramInterface side, const Executable& other) {
    const ProgramInterface facing =
        side == ProgramInterface::input ? ProgramInterface::output : ProgramInterface::input;
    for (const GlslVariable& port : program.variables) {
        if (port.interface != side || port.name.starts_with("gl_")) continue;
        const auto matches = [&](const GlslVariable& each) {
            const bool is_paired = port.location == each.location && (port.location >= 0 || port.name == each.name);
            return each.interface == facing && is_paired && have_one_type(port, each);
        };
        if (std::ranges::none_of(other.variables, matches)) return &port;
    }
    return nullptr;
}

/// OpenGL ES wants an exact match between separate programs. The desktop only leaves such inputs undefined.
std::string find_interface_fault(const Executable& vertex, const Executable& fragment) {
    constexpr std::string_view rule = "in name or location, type, precision and interpolation";
    if (const GlslVariable* input = find_unmatched(fragment, ProgramInterface::input, vertex))
        return fmt::format("no output of the vertex program matches the input '{}' {}", input->name, rule);
    if (const GlslVariable* output = find_unmatched(vertex, ProgramInterface::output, fragment))
        return fmt::format("no input of the fragment program matches the output '{}' {}", output->name, rule);
    return {};
}

}  // namespace

std::string find_sampler_fault(const StageExecutables& stages, UnsetSamplers unset) {
    std::array<uint16_t, max_texture_units> types{};
    for (const StageNames& row : stage_names) {
        if (!stages[row.stage]) continue;
        for (const UnitSlot& slot : stages[row.stage]->as_linked(row.stage).textures) {
            const StoredUniform& sampler = *slot.uniform;
            const uint32_t unit = *slot.unit;
            // Every element of an array has a slot, whether or not the shader reads it.
            const bool is_unset = sampler.changed == 0 && unset == UnsetSamplers::ignored;
            if (unit == 0 && (is_unset || sampler.elements > 1)) continue;
            if (types[unit] != 0 && types[unit] != sampler.type.name) {
                return fmt::format(
                    "'{}' and a sampler of another type both read texture unit {}; give each a "
                    "unit of its own with glUniform1i",
                    *sampler.name, unit);
            }
            types[unit] = static_cast<uint16_t>(sampler.type.name);
        }
    }
    return {};
}

std::string find_pipeline_fault(const Context& gl, const StageExecutables& stages) {
    if (stages == StageExecutables{}) return "the pipeline has no program; call glUseProgramStages";
    for (const Executable* executable : stages) {
        if (!executable) continue;
        if (!executable->recipe.settings.separable)
            return "one of the pipeline's programs has been linked again without GL_PROGRAM_SEPARABLE";
        for (const StageNames& row : stage_names) {
            if (executable->has(row.stage) && stages[row.stage] != executable)
                return fmt::format("a program must serve all of its stages or none, and one lacks its {} stage",
                                   row.noun);
        }
    }
    const Executable *vertex = stages[Stage::vertex], *geometry = stages[Stage::geometry];
    const Executable* fragment = stages[Stage::pixel];
    if (geometry && !vertex) return "the pipeline's geometry shader needs a vertex shader before it";
    if (geometry && vertex == fragment && geometry != vertex)
        return "the geometry shader lies between two stages of another program";
    if (gl.is(Api::es) && vertex && fragment && vertex != fragment) return find_interface_fault(*vertex, *fragment);
    return {};
}

}  // namespace planish::gl
