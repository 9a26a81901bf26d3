// The public face of GLSL: upgrade, glslang, then linking on the SPIR-V. Here thrown failures become Errors.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "compiler/glsl/reference_compiler.h"
#include "compiler/glsl/upgrade.h"
#include "planish/spirv.h"
#include "shader/import/missing_features.h"
#include "shader/import/reflect.h"
#include "shader/import/rewrite.h"
#include "shader/link/link.h"
#include "spirv/index.h"

namespace planish {
namespace {

/// A resource as OpenGL knows it.
struct DeclaredResource {
    std::string name;
    uint32_t binding = 0;
};

/// By the id of the variable.
std::map<uint32_t, DeclaredResource> declared_resources(const spirv::Module& module) {
    const spirv::Index index(module);
    std::map<uint32_t, DeclaredResource> all;
    for (const auto storage :
         {spv::StorageClassUniformConstant, spv::StorageClassUniform, spv::StorageClassStorageBuffer}) {
        for (const uint32_t id : index.variables(storage)) {
            const std::string name(
                index.name(storage == spv::StorageClassUniformConstant ? id : index.element(index.pointee(id))));
            const uint32_t* binding = index.decoration(id, spv::DecorationBinding);
            all[id] = {name == glsl::loose_block ? std::string(loose_uniforms_buffer) : glsl::original_name(name),
                       binding ? *binding : glsl::any_binding};
            if (name.starts_with(glsl::counter_block))
                all[id].binding = static_cast<uint32_t>(std::stoul(name.substr(name.rfind('_') + 1)));
        }
    }
    return all;
}

/// Gives MSL the author's names again, apart from those of the built-in variables, which SPIRV-Cross would mangle.
void restore_names(spirv::Module& module) {
    for (const spirv::Instruction one : std::exchange(module.names, {})) {
        const size_t first = one.op == spv::OpName ? 1 : one.op == spv::OpMemberName ? 2 : 0;
        const std::string_view name = first ? one.operands.from(first).text() : "";
        std::string original = glsl::original_name(name);
        std::replace(original.begin(), original.end(), '.', '_');
        if (name.find(glsl::own_prefix) == name.npos || original.starts_with("gl_")) {
            module.names.add(one);
        } else {
            module.names.add({.op = one.op, .operands = one.operands.first(first)}, spirv::words_of(original));
        }
    }
}

void restore_names(std::vector<Uniform>& uniforms) {
    for (Uniform& uniform : uniforms) {
        uniform.name = glsl::original_name(uniform.name);
        restore_names(uniform.members);
    }
}

/// Uniforms are found by name, and Vulkan allows no location on a texture.
void drop_uniform_locations(spirv::Module& module) {
    std::unordered_set<uint32_t> textures;
    for (const spirv::Instruction one : module.globals) {
        if (one.is_variable_in(spv::StorageClassUniformConstant)) textures.insert(one.result);
    }
    module.annotations.erase_if([&](const spirv::Instruction& one) {
        return one.op == spv::OpDecorate && one[1] == spv::DecorationLocation && textures.contains(one[0]);
    });
}

/// Where a stage first names a type of doubles, or nowhere.
compiler::Location first_double(std::span<const glsl::Unit> units, Stage stage) {
    for (const glsl::Unit& unit : units) {
        for (const glsl::Word& word : unit.words) {
            const bool is_double =
                word.text == "double" || word.text.starts_with("dvec") || word.text.starts_with("dmat");
            if (is_double && unit.stage == stage) return word.location;
        }
    }
    return 0;
}

/// Each resource's `slot` is left as the binding that it asks for.
ShaderCode import_stage(spirv::Module& module, Stage stage, std::span<const glsl::Unit> units) {
    if (const spirv::MissingFeature* missing = find_missing_feature(module)) {
        throw compiler::Failure{first_double(units, stage), fmt::format("{} are not supported", missing->feature),
                                missing->advice, ErrorCode::unsupported_feature};
    }
    spirv::make_push_constants_uniform(module);
    drop_uniform_locations(module);
    spirv::split_combined_samplers(module);
    const std::map<uint32_t, DeclaredResource> declared = declared_resources(module);
    Result<spirv::Interface> described = spirv::reflect(module, stage, true);
    if (!described) throw compiler::Failure{0, described.error().message, {}, ErrorCode::unsupported_feature};
    Reflection& reflection = described->reflection;
    reflection.uniforms_by_name = true;
    for (const auto& [id, binding] : described->bindings) {
        for (Resource& resource : reflection.resources) {
            if (resource.binding != binding) continue;
            resource.name = declared.at(id).name;
            resource.slot = declared.at(id).binding;
            restore_names(resource.uniforms);
        }
    }
    for (auto* varyings : {&reflection.inputs, &reflection.outputs}) {
        for (Varying& varying : *varyings) varying.name = glsl::original_name(varying.name);
    }
    for (Option& option : reflection.options) option.name = glsl::original_name(option.name);
    spirv::rebind(module, described->set, described->bindings);
    restore_names(module);
    return {spirv::write(module), std::move(reflection)};
}

bool has_same_type(const Uniform& a, const Uniform& b) {
    return a.scalar == b.scalar && a.rows == b.rows && a.columns == b.columns && !a.elements == !b.elements &&
           std::equal(a.members.begin(), a.members.end(), b.members.begin(), b.members.end(), has_same_type);
}

[[noreturn]] void refuse_two_types(const std::string& name) {
    throw std::runtime_error(
        fmt::format("uniform '{}' has one type in the vertex shader and another in the fragment shader", name));
}

Resource* find_same_resource(std::vector<Resource>& all, const Resource& resource) {
    const auto found = std::find_if(all.begin(), all.end(), [&](const Resource& other) {
        return other.name == resource.name &&
               (other.kind == ResourceKind::sampler) == (resource.kind == ResourceKind::sampler);
    });
    return found == all.end() ? nullptr : &*found;
}

/// Matches the stages' uniforms by name, and gives each resource one slot in all of them.
ProgramReflection merge_stages(std::vector<ShaderCode>& shaders, const spirv::InitialValues& initial_values) {
    ProgramReflection program;
    std::map<std::string, size_t> uniforms;
    for (ShaderCode& shader : shaders) {
        Reflection& stage = shader.reflection;
        (stage.stage == Stage::vertex ? program.attributes : program.varyings) = stage.inputs;
        if (stage.stage == Stage::pixel) program.outputs = stage.outputs;
        for (Resource& resource : stage.resources) {
            Resource* known = find_same_resource(program.resources, resource);
            if (!known) known = &program.resources.emplace_back(resource);
            known->slot = std::min(known->slot, resource.slot);
            known->count = std::max(known->count, resource.count);
            if (known->kind != resource.kind || known->shape != resource.shape) refuse_two_types(resource.name);
            if (resource.name != loose_uniforms_buffer) continue;
            for (const Uniform& uniform : resource.uniforms) {
                const auto [place, is_new] = uniforms.emplace(uniform.name, program.uniforms.size());
                if (is_new) program.uniforms.push_back(uniform);
                if (!has_same_type(program.uniforms[place->second], uniform)) refuse_two_types(uniform.name);
            }
            spirv::place_initial_values(initial_values, resource);
        }
    }
    for (Resource& resource : program.resources) {
        resource.set = 0;
        resource.binding = resource.slot == glsl::any_binding ? no_binding : resource.slot;
    }
    spirv::assign_slots(program.resources);
    for (ShaderCode& shader : shaders) {
        for (Resource& resource : shader.reflection.resources)
            resource.slot = find_same_resource(program.resources, resource)->slot;
    }
    std::erase_if(program.resources, [](const Resource& resource) { return resource.name == loose_uniforms_buffer; });
    return program;
}

/// For Vulkan, glslang lets members with a `layout(offset = N)` overlap.
void check_explicit_offsets(std::span<const glsl::Unit> units, std::span<const ShaderCode> shaders) {
    if (std::none_of(units.begin(), units.end(), [](const glsl::Unit& unit) { return unit.has_offsets; })) return;
    for (const ShaderCode& shader : shaders) {
        const Result<void> valid = validate_spirv(shader.spirv, {});
        if (!valid) throw std::runtime_error(valid.error().diagnostics.at(0).message);
    }
}

GlslProgram link_units(std::vector<glsl::Unit>& units, const GlslDesc& desc, glsl::Texts& texts) {
    glsl::upgrade(units, desc, texts);
    std::vector<compiler::Failure> warnings;
    std::array<std::optional<spirv::Module>, 3> modules;
    spirv::InitialValues initial_values;
    const bool has_stand_ins =
        std::any_of(units.begin(), units.end(), [](const glsl::Unit& unit) { return unit.has_stand_ins; });
    for (const glsl::Unit& unit : units) {
        auto& module = modules[static_cast<size_t>(unit.stage)];
        if (module) continue;
        const auto has_main = [&](const glsl::Unit& other) { return other.stage == unit.stage && other.has_main; };
        if (std::none_of(units.begin(), units.end(), has_main))
            throw compiler::Failure{
                0, fmt::format("'{}' has no 'void main()'", unit.name), {}, ErrorCode::unknown_entry_point};
        module = spirv::read(glsl::compile_stage(units, unit.stage, warnings));
        if (has_stand_ins) spirv::restore_parameters(module.value());
        const auto selects = [](const glsl::Unit& other) { return glsl::Phrase(other.words).contains("?"); };
        if (std::any_of(units.begin(), units.end(), selects)) spirv::convert_aggregate_stores(module.value());
        spirv::take_initial_values(module.value(), initial_values);
    }
    auto& [vertex, fragment, compute] = modules;
    if (compute && (vertex || fragment))
        throw std::runtime_error("a compute shader cannot be linked with another stage");
    spirv::assign_locations(vertex ? &*vertex : nullptr, fragment ? &*fragment : nullptr, desc);

    GlslProgram program{.includes = texts.sources.includes()};
    for (size_t stage = 0; stage < modules.size(); ++stage) {
        if (auto& module = modules[stage])
            program.shaders.push_back(import_stage(*module, static_cast<Stage>(stage), units));
    }
    check_explicit_offsets(units, program.shaders);
    program.reflection = merge_stages(program.shaders, initial_values);
    for (const compiler::Failure& warning : warnings)
        program.warnings.push_back(texts.sources.describe(warning, Severity::warning));
    return program;
}

}  // namespace

Result<GlslProgram> GlslProgram::link(const std::vector<GlslSource>& sources, const GlslDesc& desc) {
    if (sources.empty()) return Error{ErrorCode::invalid_argument, "a GLSL program needs at least one source"};
    glsl::Texts texts;
    try {
        std::vector<glsl::Unit> units;
        for (const GlslSource& source : sources) {
            for (glsl::Unit& unit : glsl::read_units(source, desc.source, texts)) units.push_back(std::move(unit));
        }
        return link_units(units, desc, texts);
    } catch (const compiler::Failure& failure) {
        return texts.sources.error({&failure, 1});
    } catch (const compiler::Failures& failures) {
        return texts.sources.error(failures.all);
    } catch (const std::exception& exception) {
        const compiler::Failure failure{0, exception.what()};
        return texts.sources.error({&failure, 1});
    }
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
