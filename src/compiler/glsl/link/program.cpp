// The steps of a link, in order. Here thrown failures become Errors.
#include <algorithm>
#include <deque>
#include <set>

#include "compiler/glsl/link/fixed_steps.h"

namespace planish {
namespace compiler::glsl {
namespace {

constexpr Stage stages_in_order[] = {Stage::vertex, Stage::geometry, Stage::pixel, Stage::compute};

[[noreturn]] void refuse_unit(const Unit& unit, const Failure& failure) {
    throw unit.program.sources.error({&failure, 1});
}

void check_versions(std::span<const Unit* const> units) {
    const Dialect& first = units[0]->dialect;
    for (const Unit* unit : units) {
        const Dialect& other = unit->dialect;
        if (other.es != first.es || (other.es && other.version != first.version))
            refuse_unit(*unit, {0, fmt::format("{} cannot be linked with {}", other.name(), first.name())});
    }
}

/// What one source of a stage says of a built-in, each other that uses it must say too.
void check_redeclarations(std::span<const Unit* const> units, bool strict) {
    for (const std::string_view name : {"gl_FragCoord", "gl_FragDepth", "gl_in"}) {
        const Global* model = nullptr;
        for (const Unit* unit : units) {
            if (const Global* global = unit->find_builtin(name); global && global->redeclared) model = global;
        }
        for (const Unit* unit : model ? units : units.first(0)) {
            const Global* global = unit->find_builtin(name);
            if (!global || (name == "gl_FragDepth" && !global->redeclared && !global->assigned)) continue;
            const bool same_members = name != "gl_in" || matches(members_of(*global), members_of(*model));
            if (!global->redeclared || !same_members || global->qualifiers.given != model->qualifiers.given)
                refuse_unit(*unit, {global->location,
                                    fmt::format("every {} shader that uses {} must redeclare it in the same way",
                                                name_of(unit->dialect.stage), name)});
        }
    }
    const auto listing =
        std::find_if(units.begin(), units.end(), [](const Unit* unit) { return !unit->per_vertex_outputs.empty(); });
    if (!strict || listing == units.end()) return;
    const std::span<const Name* const> model = (*listing)->per_vertex_outputs;
    for (const Unit* unit : units) {
        const auto is_used = [&](std::string_view name) { return unit->find_builtin(name); };
        const auto same_text = [](const Name* a, const Name* b) { return a->text == b->text; };
        if (std::any_of(std::begin(per_vertex_members), std::end(per_vertex_members), is_used) &&
            !std::equal(model.begin(), model.end(), unit->per_vertex_outputs.begin(), unit->per_vertex_outputs.end(),
                        same_text))
            refuse_unit(*unit, {0, "every shader of a stage that uses gl_PerVertex must redeclare it in the same way"});
    }
}

GlslProgram link_stages(StageLinks links, const GlslDesc& desc, bool strict) {
    StageLink &first = *links.front(), &last = *links.back();
    if (last.stage == Stage::compute && links.size() > 1)
        last.refuse(0, "a compute shader cannot be linked with another stage");
    if (strict && first.stage == Stage::geometry && !desc.separable)
        first.refuse(0, "a geometry shader needs a vertex shader before it, unless the program is separable");
    const auto has_vertices = [](const StageLink* link) {
        return link->stage == Stage::vertex || link->stage == Stage::geometry;
    };
    if (const auto found = std::find_if(links.rbegin(), links.rend(), has_vertices); found != links.rend()) {
        (*found)->feeds_rasterizer = true;
    } else if (!desc.feedback_varyings.empty()) {
        first.refuse(0, "transform feedback needs a vertex or geometry shader");
    }

    for (StageLink* link : links) connect_builtins(*link, desc);
    if (first.stage == Stage::vertex) connect_attributes(first, desc, strict);
    if (first.stage == Stage::geometry || first.stage == Stage::pixel) connect_varyings(nullptr, &first, desc, strict);
    for (size_t i = 1; i < links.size(); ++i) connect_varyings(links[i - 1], links[i], desc, strict);
    if (last.feeds_rasterizer) connect_varyings(&last, nullptr, desc, strict);
    if (last.stage == Stage::pixel) {
        FixedFunction(last, desc).replace_coordinates();
        connect_targets(last, desc, strict);
    }
    link_uniforms(links, strict);

    GlslProgram program;
    program.reflection.variables = describe_variables(links, desc.separable);
    std::vector<LinkedCode> codes;
    codes.reserve(links.size());
    for (StageLink* link : links) codes.push_back(link->emit());
    if (strict) check_limits(links, codes);
    assign_slots(links, codes, program.reflection);
    if (first.stage == Stage::vertex) program.reflection.attributes = first.inputs;
    if (last.stage == Stage::pixel) {
        program.reflection.varyings = last.inputs;
        program.reflection.outputs = last.outputs;
    }
    for (LinkedCode& stage : codes) program.shaders.push_back(std::move(stage.code));
    return program;
}

Result<GlslProgram> link_units(std::span<const Unit* const> units, const GlslDesc& desc) {
    if (units.empty()) return Error{ErrorCode::invalid_argument, "a GLSL program needs at least one source"};
    const bool strict = desc.source.strictness != Strictness::lenient;
    std::vector<SharedUnit> merged;
    std::deque<StageLink> stages;
    std::vector<StageLink*> links;
    try {
        if (strict) check_versions(units);
        for (const Stage stage : stages_in_order) {
            std::vector<const Unit*> own;
            std::copy_if(units.begin(), units.end(), std::back_inserter(own),
                         [&](const Unit* unit) { return unit->dialect.stage == stage; });
            if (own.empty()) continue;
            if (own.size() > 1) {
                check_redeclarations(own, strict);
                Result<SharedUnit> whole = merge_units(own);
                if (!whole) return whole.error();
                own[0] = merged.emplace_back(*std::move(whole)).get();
            }
            links.push_back(&stages.emplace_back(*own[0]));
        }
        GlslProgram program = link_stages(links, desc, strict);
        std::set<std::string> includes;
        for (const Unit* unit : units) includes.insert(unit->program.includes.begin(), unit->program.includes.end());
        program.includes.assign(includes.begin(), includes.end());
        return program;
    } catch (const Error& error) {
        return error;
    } catch (Failure& failure) {
        // A limit was passed, in a step that does not know its stage.
        failure.location = 0;
        return units[0]->program.sources.error({&failure, 1});
    }
}

}  // namespace
}  // namespace compiler::glsl

Result<GlslProgram> GlslProgram::link_shaders(std::span<const GlslShader> shaders, const GlslDesc& desc) {
    std::vector<const compiler::glsl::Unit*> units;
    for (const GlslShader& shader : shaders) units.push_back(shader.unit_.get());
    return compiler::glsl::link_units(units, desc);
}

Result<GlslProgram> GlslProgram::link(const std::vector<GlslSource>& sources, const GlslDesc& desc) {
    std::vector<GlslShader> shaders;
    for (const GlslSource& source : sources) {
        const auto units = compiler::glsl::compile_units(source, desc);
        if (!units) return units.error();
        for (const compiler::glsl::SharedUnit& unit : *units) shaders.push_back(GlslShader(unit));
    }
    Result<GlslProgram> program = link_shaders(shaders, desc);
    if (!program) return program;
    for (const GlslShader& shader : shaders)
        program->warnings.insert(program->warnings.end(), shader.warnings().begin(), shader.warnings().end());
    return program;
}

Result<GlslProgram> GlslProgram::load(const std::vector<std::string>& paths, const GlslDesc& desc) {
    std::vector<GlslSource> sources;
    for (const std::string& path : paths) {
        Result<GlslSource> source = GlslSource::load(path);
        if (!source) return source.error();
        sources.push_back(std::move(*source));
    }
    return link(sources, desc);
}

const ShaderCode* GlslProgram::find(Stage stage) const {
    const auto found = std::find_if(shaders.begin(), shaders.end(),
                                    [&](const ShaderCode& code) { return code.reflection.stage == stage; });
    return found == shaders.end() ? nullptr : &*found;
}

}  // namespace planish
