#include "planish/effect.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/file.h"
#include "base/text.h"
#include "compiler/syntax/limits.h"
#include "effect/effect_state.h"
#include "effect/state_block.h"
#include "planish/bundle.h"
#include "shader/uniform_size.h"

namespace planish {
namespace {

using effect::EffectState;
using effect::Variable;

bool has_uniform(const Reflection& shader, std::string_view name) {
    const auto is_named = [&](const Uniform& uniform) { return uniform.name == name; };
    return std::any_of(shader.resources.begin(), shader.resources.end(), [&](const Resource& resource) {
        return resource.kind == ResourceKind::constant_buffer &&
               std::any_of(resource.uniforms.begin(), resource.uniforms.end(), is_named);
    });
}

/// Adds the variable for a name that no shader has as a resource.
Result<uint32_t> add_variable(EffectState& effect, std::string_view name) {
    const Declarations& file = effect.file.declarations;
    const std::string_view root = effect::root_name(name);
    Variable variable{std::string(name)};
    std::optional<Error> bad_part;
    for (uint32_t index = 0; index < effect.shaders.size(); ++index) {
        const effect::EffectShader& shader = effect.shaders[index];
        // A search that fails looks for a name to suggest, which is slow.
        if (!has_uniform(*effect.device.describe(shader.handle), root)) continue;
        if (const Result<UniformHandle> uniform = effect.device.find_uniform(shader.handle, name)) {
            variable.uniforms.emplace(index, *uniform);
            variable.takes_numbers = true;
            variable.components = components_of(*uniform->layout) * std::max(uniform->elements, 1U);
            variable.scalar = uniform->layout->scalar;
        } else {
            bad_part = uniform.error();
        }
    }
    if (!variable.takes_numbers) {
        if (bad_part) return *bad_part;
        if (!effect::find_parameter(file, root)) {
            NearestName nearest(root);
            for (const Parameter& parameter : file.parameters) nearest.consider(parameter.name);
            return Error{ErrorCode::unknown_uniform,
                         nearest.suggest_after(fmt::format("no uniform or resource is named '{}'", root))};
        }
        // It is declared and no shader reads it, so whatever it is given changes nothing.
        variable.takes_numbers = variable.takes_texture = variable.takes_buffer = variable.takes_sampler = true;
    }
    const uint32_t index = effect.variable(variable.name);
    effect.variables[index] = std::move(variable);
    return index;
}

Numbers held_value(const Variable& variable) {
    const uint32_t* words = variable.value.data();
    switch (variable.value_type) {
    case ScalarType::float32: return {reinterpret_cast<const float*>(words), variable.value.size()};
    case ScalarType::int32: return {reinterpret_cast<const int32_t*>(words), variable.value.size()};
    default: return variable.value;
    }
}

/// Gives a shader the values that it lacks.
void update_shader(EffectState& effect, uint32_t index) {
    effect::EffectShader& shader = effect.shaders[index];
    if (shader.updated_at == effect.time) return;
    for (const uint32_t held : effect.held) {
        const Variable& variable = effect.variables[held];
        if (variable.changed_at <= shader.updated_at) continue;
        const auto uniform = variable.uniforms.find(index);
        if (uniform != variable.uniforms.end())
            effect.device.context().set_uniform(uniform->second, {held_value(variable), variable.value_order});
    }
    shader.updated_at = effect.time;
}

template <typename Store>
Result<void> store_in(EffectState& effect, const EffectParameter& parameter, bool Variable::*takes, const char* what,
                      Store store) {
    if (parameter.effect != effect.id)
        return Error{ErrorCode::stale_handle, "the parameter is not one of this effect's"};
    Variable& variable = effect.variables[parameter.index];
    if (!(variable.*takes))
        return Error{ErrorCode::binding_mismatch, fmt::format("'{}' cannot be set to {}", variable.name, what)};
    return store(variable);
}

double number_at(const Numbers& values, size_t index) {
    switch (values.type()) {
    case ScalarType::float32: return static_cast<const float*>(values.data())[index];
    case ScalarType::int32: return static_cast<const int32_t*>(values.data())[index];
    default: return static_cast<const uint32_t*>(values.data())[index];
    }
}

/// Notes whether a uniform that chose a shader still has its default. A part of one counts as changed once it is set.
void track_selector(EffectState& effect, uint32_t index, const Numbers& values) {
    const std::string& name = effect.variables[index].name;
    const auto changed = effect.changed_selectors.find(effect::root_name(name));
    if (changed == effect.changed_selectors.end()) return;
    const std::vector<double>& initial =
        effect::find_parameter(effect.file.declarations, changed->first)->initial.numbers;
    bool is_default = name == changed->first;
    for (size_t i = 0; i < values.size(); ++i)
        is_default = is_default && number_at(values, i) == (i < initial.size() ? initial[i] : 0);
    if (!is_default || values.size() >= initial.size()) changed->second = !is_default;
}

Result<void> store_numbers(EffectState& effect, uint32_t index, const Numbers& values) {
    Variable& variable = effect.variables[index];
    track_selector(effect, index, values);
    if (variable.components == 0) return {};
    if (values.size() > variable.components) {
        return Error{ErrorCode::out_of_bounds,
                     fmt::format("'{}' holds {} number{}, not {}", variable.name, variable.components,
                                 variable.components == 1 ? "" : "s", values.size())};
    }
    Context& context = effect.device.context();
    // A part is laid over earlier values, so those go first, and it goes to every shader at once.
    if (values.size() < variable.components || effect::root_name(variable.name) != variable.name) {
        for (const auto& [shader, uniform] : variable.uniforms) {
            update_shader(effect, shader);
            context.set_uniform(uniform, values);
        }
        return {};
    }
    if (variable.value.empty()) effect.held.push_back(index);
    variable.value.resize(values.size());
    std::memcpy(variable.value.data(), values.data(), values.size() * sizeof(uint32_t));
    variable.value_type = values.type();
    variable.value_order = values.order();
    variable.changed_at = ++effect.time;
    for (const std::optional<uint32_t> shader : effect.bound) {
        if (!shader) continue;
        const auto uniform = variable.uniforms.find(*shader);
        if (uniform != variable.uniforms.end()) context.set_uniform(uniform->second, values);
        effect.shaders[*shader].updated_at = effect.time;
    }
    return {};
}

void bind_resource(const EffectState& effect, const effect::Binding& binding) {
    Context& context = effect.device.context();
    const Variable& variable = effect.variables[binding.variable];
    switch (binding.kind) {
    case ResourceKind::constant_buffer:
        return context.set_constant_buffer(binding.stage, binding.slot, variable.buffer);
    case ResourceKind::sampler:
        return context.set_sampler(binding.stage, binding.slot,
                                   variable.sampler ? variable.sampler : binding.described);
    case ResourceKind::texture: {
        TextureView view =
            variable.texture.texture || !binding.linked ? variable.texture : effect.variables[*binding.linked].texture;
        if (const TextureDesc* desc = binding.srgb ? effect.device.describe(view.texture) : nullptr) {
            view.format = to_srgb(view.format == Format::none ? desc->format : view.format);
        }
        return context.set_texture(binding.stage, binding.slot, view);
    }
    case ResourceKind::typed_buffer:
    case ResourceKind::buffer: return context.set_buffer(binding.stage, binding.slot, variable.buffer);
    case ResourceKind::rw_texture: return context.set_rw_texture(binding.stage, binding.slot, variable.texture);
    case ResourceKind::rw_typed_buffer:
    case ResourceKind::rw_buffer: return context.set_rw_buffer(binding.stage, binding.slot, variable.buffer);
    }
}

}  // namespace

Effect::Effect(std::unique_ptr<EffectState> state) : state_(std::move(state)) {}
Effect::Effect(Effect&&) noexcept = default;
Effect& Effect::operator=(Effect&&) noexcept = default;
Effect::~Effect() = default;

Result<Effect> Effect::load(const Device& device, const std::string& path, const SourceDesc& desc) {
    const Result<std::string> text = read_file(path, compiler::limits::source_bytes);
    if (!text) return text.error();
    if (Bundle::has_signature(Bytes(*text))) {
        const bool is_whole = text->size() <= compiler::limits::source_bytes;
        const Result<Bundle> bundle = is_whole ? Bundle::parse(Bytes(*text), path) : Bundle::load(path);
        return bundle ? create(device, *bundle) : bundle.error();
    }
    SourceDesc by_name = desc;
    by_name.uniforms_by_name = true;
    const Result<ShaderSource> source = ShaderSource::parse(*text, path, by_name);
    if (!source) return source.error();
    return create(device, *source);
}

Result<Effect> Effect::create(const Device& device, const ShaderSource& source, std::span<const OptionValue> options) {
    const auto compile = [source](const EntryPoint& entry_point) { return source.compile(entry_point); };
    return prepared(std::make_unique<EffectState>(device, effect::EffectFile{source.declarations(), compile}), options);
}

Result<Effect> Effect::create(const Device& device, const Bundle& bundle, std::span<const OptionValue> options) {
    const auto find = [bundle](const EntryPoint& entry_point) { return bundle.shader(entry_point); };
    return prepared(std::make_unique<EffectState>(device, effect::EffectFile{bundle.declarations(), find}), options);
}

Result<Effect> Effect::prepared(std::unique_ptr<EffectState> state, std::span<const OptionValue> options) {
    if (Result<void> ready = state->prepare(options); !ready) return ready.error();
    return Effect(std::move(state));
}

const Declarations& Effect::declarations() const {
    return state_->file.declarations;
}

Result<EffectParameter> Effect::parameter(std::string_view name) {
    const auto known = state_->variable_indices.find(name);
    const Result<uint32_t> index =
        known != state_->variable_indices.end() ? known->second : add_variable(*state_, name);
    if (!index) return index.error();
    const Variable& variable = state_->variables[*index];
    return EffectParameter{state_->id, *index, variable.components, variable.scalar};
}

Result<void> Effect::set(const EffectParameter& parameter, const Numbers& values) {
    return store_in(*state_, parameter, &Variable::takes_numbers, "numbers",
                    [&](Variable&) { return store_numbers(*state_, parameter.index, values); });
}

Result<void> Effect::set(const EffectParameter& parameter, const TextureView& texture) {
    return store_in(*state_, parameter, &Variable::takes_texture, "a texture", [&](Variable& variable) {
        variable.texture = texture;
        return Result<void>();
    });
}

Result<void> Effect::set(const EffectParameter& parameter, const BufferView& buffer) {
    return store_in(*state_, parameter, &Variable::takes_buffer, "a buffer", [&](Variable& variable) {
        variable.buffer = buffer;
        return Result<void>();
    });
}

Result<void> Effect::set(const EffectParameter& parameter, Sampler sampler) {
    return store_in(*state_, parameter, &Variable::takes_sampler, "a sampler", [&](Variable& variable) {
        variable.sampler = sampler;
        return Result<void>();
    });
}

Result<EffectPass> Effect::pass(std::string_view technique, uint32_t index) const {
    const Result<const Technique*> found = find_technique(declarations(), technique);
    if (!found) return found.error();
    const auto count = static_cast<uint32_t>((*found)->passes.size());
    if (index >= count) {
        return Error{ErrorCode::unknown_technique,
                     fmt::format("technique '{}' has no pass {}; it has {}", (*found)->name, index, count)};
    }
    EffectPass pass{state_->id, index, count};
    for (const Technique* earlier = declarations().techniques.data(); earlier != *found; ++earlier)
        pass.index += earlier->passes.size();
    const effect::PreparedPass& prepared = state_->passes[pass.index];
    if (prepared.fault) return *prepared.fault;
    Shader* const by_stage[] = {&pass.vertex, &pass.pixel, &pass.compute, &pass.geometry};
    for (const uint32_t one : prepared.shaders) {
        const effect::EffectShader& shader = state_->shaders[one];
        *by_stage[static_cast<size_t>(shader.stage)] = shader.handle;
    }
    return pass;
}

Result<EffectPass> Effect::pass(std::string_view technique, std::string_view name) const {
    const Result<const Technique*> found = find_technique(declarations(), technique);
    if (!found) return found.error();
    const Result<uint32_t> index = find_pass(**found, name);
    if (!index) return index.error();
    return pass(technique, *index);
}

Result<void> Effect::use(const EffectPass& pass) {
    if (pass.effect != state_->id) return Error{ErrorCode::stale_handle, "the pass is not one of this effect's"};
    Context& context = state_->device.context();
    const effect::PreparedPass& prepared = state_->passes[pass.index];
    for (const Parameter* selector : prepared.selectors) {
        if (!state_->changed_selectors[selector->name]) continue;
        return Error{ErrorCode::unsupported_feature,
                     fmt::format("'{}' chooses a shader of this pass, and only its default is supported; give each "
                                 "shader a technique of its own",
                                 selector->name)};
    }
    if (pass.vertex && !pass.pixel) context.set_shader(Stage::pixel, {});
    if (pass.vertex && !pass.geometry) context.set_shader(Stage::geometry, {});
    for (const uint32_t index : prepared.shaders) {
        const effect::EffectShader& shader = state_->shaders[index];
        update_shader(*state_, index);
        context.set_shader(shader.stage, shader.handle);
        state_->bound[static_cast<size_t>(shader.stage)] = index;
    }
    for (const effect::Binding& binding : prepared.bindings) bind_resource(*state_, binding);
    const PassState& state = prepared.state;
    if (state.blend) context.set_blend(*state.blend);
    if (state.blend_constant) context.set_blend_constant(*state.blend_constant);
    if (state.depth_stencil) context.set_depth_stencil(*state.depth_stencil);
    if (state.stencil_reference) context.set_stencil_reference(*state.stencil_reference);
    if (state.raster) context.set_raster(*state.raster);
    return {};
}

}  // namespace planish
