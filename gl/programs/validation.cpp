#include "programs/validation.h"

#include <fmt/format.h>

#include <algorithm>

#include "textures/units.h"

namespace planish::gl {
namespace {

bool is_user_variable(const ProgramResource& resource) {
    return !resource.name.starts_with("gl_");
}

bool feeds(const ProgramResource& output, const ProgramResource& input) {
    const bool is_paired = output.location == input.location && (input.location >= 0 || output.name == input.name);
    return is_paired && output.type == input.type && output.array_size == input.array_size;
}

/// OpenGL ES wants an exact match between separate programs. The desktop only leaves such inputs undefined.
std::string find_interface_fault(const Executable& vertex, const Executable& fragment) {
    const auto outputs = vertex.resources.of(ProgramInterface::output);
    const auto inputs = fragment.resources.of(ProgramInterface::input);
    for (const ProgramResource& input : inputs) {
        const auto is_source = [&](const ProgramResource& output) { return feeds(output, input); };
        if (is_user_variable(input) && std::ranges::none_of(outputs, is_source))
            return fmt::format("no output of the vertex program matches the fragment program's input '{}'", input.name);
    }
    return {};
}

}  // namespace

std::string find_sampler_fault(const StageExecutables& stages) {
    std::array<uint16_t, max_texture_units> types{};
    for (auto stage = stages.begin(); stage != stages.end(); ++stage) {
        if (!*stage || std::find(stages.begin(), stage, *stage) != stage) continue;
        for (const StoredUniform* sampler : (*stage)->uniforms.samplers) {
            for (const uint32_t unit : std::span(sampler->words, sampler->elements)) {
                if (types[unit] != 0 && types[unit] != sampler->type.name) {
                    return fmt::format(
                        "'{}' and a sampler of another type both read texture unit {}; give each a "
                        "unit of its own with glUniform1i",
                        *sampler->name, unit);
                }
                types[unit] = static_cast<uint16_t>(sampler->type.name);
            }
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
