#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <stdexcept>
#include <tuple>

#include "base/registers.h"
#include "planish/spirv.h"
#include "shader/import/missing_features.h"
#include "shader/import/reflect.h"
#include "shader/import/rewrite.h"
#include "shader/serial/fields.h"
#include "shader/serial/shader_code.h"
#include "shader/varyings.h"
#include "spirv/index.h"

namespace planish::serial {
namespace {

void require(bool holds, std::string_view subject, std::string_view fault) {
    if (!holds) throw std::runtime_error(fmt::format("'{}' {}", subject, fault));
}

/// Every byte that setting it can write lies in the first `room` of its buffer or struct.
void check_uniform(const Uniform& uniform, uint64_t room) {
    const uint64_t before_last = uint64_t{std::max(uniform.elements, 1U) - 1} * uniform.stride;
    require(uint64_t{uniform.offset} + uniform.size <= room && before_last <= uniform.size, uniform.name,
            "lies outside its buffer");
    const uint64_t element = uniform.size - before_last;
    require(uniform.elements <= 1 || uniform.stride >= std::max<uint64_t>(element, 1), uniform.name,
            "has elements that overlap");
    for (const Uniform& member : uniform.members) check_uniform(member, element);
    if (!uniform.members.empty() || uniform.rows * uniform.columns == 0) return;
    const uint32_t registers = uniform.column_major ? uniform.columns : uniform.rows;
    const uint32_t length = uniform.column_major ? uniform.rows : uniform.columns;
    require((registers - 1) * 16 + length * 4 <= element && (registers == 1 || length <= 4), uniform.name,
            "is smaller than its components");
}

bool has_texels(ResourceKind kind) {
    return kind == ResourceKind::texture || kind == ResourceKind::rw_texture;
}

void check_resources(const std::vector<Resource>& resources) {
    std::set<std::pair<char, uint32_t>> slots;
    std::set<std::pair<uint32_t, uint32_t>> bindings;
    for (const Resource& resource : resources) {
        const std::string& name = resource.name;
        const RegisterClass registers = register_class(resource.kind);
        require(resource.count > 0 && fits_registers(resource), name, "lies beyond the registers of its kind");
        for (uint32_t i = 0; i < resource.count; ++i)
            require(slots.emplace(registers.letter, resource.slot + i).second, name, "shares a register");
        require(bindings.emplace(resource.set, resource.binding).second, name, "shares a binding");
        if (resource.counter_binding != no_binding) {
            require((resource.kind == ResourceKind::rw_buffer || resource.kind == ResourceKind::buffer) &&
                        bindings.emplace(resource.set, resource.counter_binding).second,
                    name, "cannot have that counter");
        }
        require(has_texels(resource.kind) == (resource.shape != TextureShape::none), name, "has the wrong shape");
        require(registers.letter == 'u' || !(resource.written || resource.atomic), name, "cannot be written");
        require(resource.kind != ResourceKind::constant_buffer || resource.size <= max_constant_buffer_bytes, name,
                "is over 64 KiB");
        require(resource.defaults.size() <= resource.size, name, "is smaller than its initial values");
        for (const Uniform& uniform : resource.uniforms) check_uniform(uniform, resource.size);
    }
}

void check_limits(const Reflection& reflection) {
    check_resources(reflection.resources);
    for (const auto* varyings : {&reflection.inputs, &reflection.outputs}) {
        const bool targets = reflection.stage == Stage::pixel && varyings == &reflection.outputs;
        // Components can be packed four to a location.
        require(varyings->size() <= size_t{4} * max_vertex_attributes, reflection.entry_point, "has too many varyings");
        for (const Varying& varying : *varyings) {
            require(varying.location < (targets ? max_targets : max_vertex_attributes) && varying.components >= 1 &&
                        varying.components <= 4,
                    varying.semantic, "does not fit a location");
        }
    }
    for (const Option& option : reflection.options) {
        require(option.type == ScalarType::float32 || (option.value >= INT32_MIN && option.value <= UINT32_MAX),
                option.name, "has a default that its type cannot hold");
    }
}

/// Whether what is bound for `stated` will do for a variable that is declared as `actual`.
bool serves(const Resource& stated, const Resource& actual) {
    const bool is_storage = actual.kind == ResourceKind::buffer || actual.kind == ResourceKind::rw_buffer;
    const bool same_kind = stated.kind == actual.kind || (is_storage && stated.kind == ResourceKind::rw_buffer);
    return same_kind && stated.count == actual.count && stated.shape == actual.shape &&
           carried(stated.scalar) == actual.scalar && stated.size >= actual.size && stated.written >= actual.written &&
           stated.comparison >= actual.comparison;
}

/// A resource that the code never reaches may be stated or not.
void compare_resources(const Reflection& stated, const spirv::Interface& actual, const spirv::Index& index) {
    const std::vector<Resource>& declared = actual.reflection.resources;
    for (const auto& variable : actual.bindings) {
        const std::optional<spirv::Place> place = index.place(variable.first);
        const auto own = std::ranges::find(declared, variable.second, &Resource::binding);
        // Only a buffer's counter is not a resource of its own there.
        const Resource counter{.name = "a counter", .kind = ResourceKind::rw_buffer, .written = true};
        const Resource& wanted = own == declared.end() ? counter : *own;
        const auto describes = [&](const Resource& one) {
            if (!place || one.set != place->set) return false;
            if (one.counter_binding != place->binding) return one.binding == place->binding && serves(one, wanted);
            return serves({.kind = counter.kind, .count = one.count, .written = true}, wanted);
        };
        require(std::any_of(stated.resources.begin(), stated.resources.end(), describes), wanted.name,
                "is not in the reflection as the SPIR-V declares it");
    }
}

bool has_all_varyings(const std::vector<Varying>& all, const std::vector<Varying>& wanted) {
    const auto type_of = [](const Varying& one) {
        return std::tuple(one.location, one.components, carried(one.scalar));
    };
    return std::ranges::all_of(wanted,
                               [&](const Varying& one) { return std::ranges::count(all, type_of(one), type_of) != 0; });
}

void compare_options(const std::vector<Option>& stated, const std::vector<Option>& actual) {
    std::map<uint32_t, ScalarType> types;
    for (const Option& option : stated)
        require(types.emplace(option.id, option.type).first->second == option.type, option.name, "has two types");
    for (const Option& option : actual) {
        const auto found = types.find(option.id);
        require(found != types.end() && found->second == option.type, option.name,
                "is not in the reflection as the SPIR-V declares it");
    }
}

/// Importing turns these into reflection, or into resources that have registers.
bool needs_import(const spirv::Module& module, const spirv::Index& index) {
    if (module.has(spv::CapabilityTransformFeedback)) return true;
    for (const uint32_t id : index.variables(spv::StorageClassUniformConstant)) {
        const spv::Op type = index[index.element(index.pointee(id))].op;
        if (index.is_used(id) && type != spv::OpTypeImage && type != spv::OpTypeSampler) return true;
    }
    return !index.variables(spv::StorageClassPushConstant).empty();
}

void check_spirv(const ShaderCode& code) {
    const Reflection& stated = code.reflection;
    const std::string& name = stated.entry_point;
    require(!code.spirv.empty() && code.spirv[0] == spv::MagicNumber, name, "is not SPIR-V");
    const Result<SpirvModule> parsed = SpirvModule::parse(std::as_bytes(std::span(code.spirv)));
    if (!parsed) throw std::runtime_error(parsed.error().diagnostics[0].message);
    spirv::Module module = spirv::read(code.spirv).value();
    spirv::strip_source_information(module);
    // Parsing has checked only what is left now, and a driver is given all of it.
    require(spirv::write(module) == code.spirv || validate_spirv(code.spirv), name, "has invalid debug information");

    const std::vector<SpirvEntryPoint>& entry_points = parsed->entry_points();
    require(entry_points.size() == 1 && entry_points[0].name == name && entry_points[0].stage == stated.stage, name,
            "is not the one entry point of the SPIR-V");
    const spirv::Index index(module);
    require(!spirv::find_missing_feature(module) && !needs_import(module, index), name, "uses what Planish cannot run");

    const Result<spirv::Interface> described = spirv::reflect(module, stated.stage, true);
    if (!described) throw std::runtime_error(described.error().message);
    const Reflection& actual = described->reflection;
    compare_resources(stated, *described, index);
    compare_options(stated.options, actual.options);
    require(has_all_varyings(stated.inputs, actual.inputs) && has_all_varyings(stated.outputs, actual.outputs) &&
                has_all_varyings(actual.outputs, stated.outputs),
            name, "has other inputs or outputs than the reflection says");
    require(stated.threads == actual.threads, name, "has another group size than the reflection says");
    const auto as_in_spirv = [](const GeometryLayout& one) {
        return std::tuple(one.input, one.output, std::max(one.max_vertices, 1U), one.invocations);
    };
    require(as_in_spirv(stated.geometry) == as_in_spirv(actual.geometry), name,
            "has other primitives than the reflection says");
}

void check_native(const ShaderCode& code) {
    const Result<ShaderCode> made = metal_shader(*code.native);
    if (!made) throw std::runtime_error(made.error().message);
    require(code.spirv.empty() && !code.prebuilt && to_bytes(made->reflection) == to_bytes(code.reflection),
            code.reflection.entry_point, "is not the Metal function that its reflection describes");
}

}  // namespace

bool is_sound(const Reflection& reflection, const Msl& msl) {
    const auto fits = [](uint32_t index, uint32_t count, uint32_t limit) { return uint64_t{index} + count <= limit; };
    const auto is_buffer_or_none = [&](uint32_t index) { return index == no_binding || index < msl.buffer_count; };
    bool sound = msl.bindings.size() == reflection.resources.size() && msl.buffer_count <= 31 &&
                 msl.sampler_count <= max_samplers && is_buffer_or_none(msl.sizes_index) &&
                 is_buffer_or_none(msl.sampler_settings_index) && is_buffer_or_none(msl.vertex_limits_index) &&
                 (msl.sampler_count == 0) == (msl.sampler_settings_index == no_binding) &&
                 (msl.language_version == 300 || msl.language_version == 310);
    for (size_t i = 0; sound && i < msl.bindings.size(); ++i) {
        const Resource& resource = reflection.resources[i];
        const MslBinding& binding = msl.bindings[i];
        const ResourceKind kind = resource.kind;
        const bool is_texture =
            has_texels(kind) || kind == ResourceKind::typed_buffer || kind == ResourceKind::rw_typed_buffer;
        const uint32_t limit = is_texture ? 128 : kind == ResourceKind::sampler ? msl.sampler_count : msl.buffer_count;
        sound = fits(binding.index, resource.count, limit) &&
                (resource.counter_binding == no_binding ? binding.counter_index == no_binding
                                                        : fits(binding.counter_index, resource.count, limit));
    }
    return sound;
}

Result<void> validate(const ShaderCode& code) {
    try {
        if (code.native) {
            check_native(code);
        } else {
            check_limits(code.reflection);
            check_spirv(code);
        }
    } catch (const std::exception& fault) {
        return Error{ErrorCode::invalid_shader,
                     fmt::format("stored shader '{}' is unsound: {}", code.reflection.entry_point, fault.what())};
    }
    return {};
}

}  // namespace planish::serial
