#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "base/text.h"
#include "effect/effect_state.h"
#include "effect/state_block.h"
#include "shader/serial/fields.h"

namespace planish::effect {
namespace {

void replace_state(std::vector<State>& states, const State& state) {
    std::erase_if(states, [&](const State& old) {
        return old.index == state.index && equal_ignoring_case(old.name, state.name);
    });
    states.push_back(state);
}

class Preparation {
public:
    Preparation(EffectState& effect, std::span<const OptionValue> options)
        : effect_(effect), file_(effect.file.declarations), options_(options) {}

    Result<void> run() {
        for (const Technique& technique : file_.techniques) {
            std::vector<State> earlier;
            for (const Pass& pass : technique.passes) {
                if (Result<void> added = add_pass(technique, pass, earlier); !added) return added;
                for (const State& state : pass.states) replace_state(earlier, state);
            }
        }
        for (const OptionValue& option : options_) {
            if (std::find(option_names_.begin(), option_names_.end(), option.name) != option_names_.end()) continue;
            if (find_parameter(file_, option.name)) continue;
            NearestName nearest(option.name);
            for (const std::string& name : option_names_) nearest.consider(name);
            return Error{ErrorCode::unknown_uniform,
                         nearest.suggest_after(fmt::format("no option is named '{}'", option.name))};
        }
        return {};
    }

private:
    Result<void> add_pass(const Technique& technique, const Pass& pass, std::span<const State> earlier) {
        PreparedPass prepared;
        Result<void> usable;
        if (Result<PassState> state = decode_pass(file_, pass, earlier)) {
            prepared.state = std::move(*state);
        } else {
            usable = state.error();
        }
        for (const EntryPoint& entry_point : pass.shaders) {
            const Result<uint32_t> shader = add_shader(entry_point);
            if (!shader && shader.error().code != ErrorCode::unsupported_feature) return shader.error();
            if (!shader) {
                prepared.fault = shader.error();
                continue;
            }
            prepared.shaders.push_back(*shader);
            const Reflection& reflection = *effect_.device.describe(effect_.shaders[*shader].handle);
            for (const Resource& resource : reflection.resources) {
                if (reflection.uniforms_by_name && resource.name == loose_uniforms_buffer) continue;
                if (Result<void> bound = add_binding(prepared, entry_point.stage, resource); !bound) usable = bound;
            }
        }
        add_selectors(prepared, pass);
        if (!usable) {
            prepared.fault =
                Error{usable.error().code, fmt::format("technique '{}': {}", technique.name, usable.error().message)};
            if (prepared.fault->code != ErrorCode::unsupported_feature) return *prepared.fault;
        }
        effect_.passes.push_back(std::move(prepared));
        return {};
    }

    void add_selectors(PreparedPass& prepared, const Pass& pass) {
        for (const State& state : pass.states) {
            if (!to_upper(state.name).ends_with("SHADER") || state.values.empty()) continue;
            for (const Parameter* parameter : parameters_in(file_, state.values[0].text)) {
                prepared.selectors.push_back(parameter);
                effect_.changed_selectors.try_emplace(parameter->name);
            }
        }
    }

    /// Passes that name the same shader share it, so the driver compiles it once.
    Result<uint32_t> add_shader(const EntryPoint& entry_point) {
        Result<ShaderCode> code = effect_.file.code_of(entry_point);
        if (!code) return code.error();
        std::string key(reinterpret_cast<const char*>(code->spirv.data()), code->spirv.size() * 4);
        for (const Resource& resource : code->reflection.resources) {
            key.append(reinterpret_cast<const char*>(resource.defaults.data()), resource.defaults.size());
        }
        if (const StreamOutput& output = code->reflection.stream_output) {
            const std::vector<std::byte> bytes = serial::to_bytes(output);
            key.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
        }
        if (const auto known = shader_indices_.find(key); known != shader_indices_.end()) return known->second;

        std::vector<OptionValue> values;
        for (const Option& option : code->reflection.options) {
            option_names_.push_back(option.name);
            std::copy_if(options_.begin(), options_.end(), std::back_inserter(values),
                         [&](const OptionValue& value) { return value.name == option.name; });
        }
        const Result<Shader> shader = effect_.device.create_shader(std::move(*code), {.options = values});
        if (!shader) return shader.error();
        effect_.shaders.push_back({*shader, entry_point.stage});
        return shader_indices_[std::move(key)] = effect_.shaders.size() - 1;
    }

    Result<void> add_binding(PreparedPass& pass, Stage stage, const Resource& resource) {
        Binding binding{stage, resource.kind, resource.slot, effect_.variable(resource.name)};
        const bool is_sampler = resource.kind == ResourceKind::sampler;
        const bool is_texture = resource.kind == ResourceKind::texture || resource.kind == ResourceKind::rw_texture;
        Variable& variable = effect_.variables[binding.variable];
        (is_sampler ? variable.takes_sampler : is_texture ? variable.takes_texture : variable.takes_buffer) = true;

        const Parameter* parameter = find_parameter(file_, resource.name);
        if (!parameter) parameter = find_parameter(file_, root_name(resource.name));
        if (parameter && (is_sampler || planish::is_sampler(*parameter))) {
            const Result<EffectSampler> sampler = decode_in_pass(*parameter, pass.state, stage, resource);
            if (!sampler) return sampler.error();
            binding.srgb = sampler->srgb;
            if (is_sampler) {
                const Result<Sampler> created = add_sampler(sampler->desc);
                if (!created) return created.error();
                binding.described = *created;
            } else if (!sampler->texture.empty()) {
                binding.linked = effect_.variable(sampler->texture);
                effect_.variables[*binding.linked].takes_texture = true;
            }
        }
        pass.bindings.push_back(binding);
        return {};
    }

    Result<EffectSampler> decode_in_pass(Parameter sampler, const PassState& pass, Stage stage,
                                         const Resource& resource) const {
        for (const State& state : pass.sampler_states) {
            if (stage == Stage::pixel && state.index == resource.slot)
                sampler.states.push_back({state.name, 0, state.values});
        }
        return decode_sampler(file_, sampler);
    }

    Result<Sampler> add_sampler(const SamplerDesc& desc) {
        for (const auto& [known, sampler] : effect_.samplers) {
            if (known == desc) return sampler;
        }
        Result<Sampler> sampler = effect_.device.create_sampler(desc);
        if (sampler) effect_.samplers.emplace_back(desc, *sampler);
        return sampler;
    }

    EffectState& effect_;
    const Declarations& file_;
    std::span<const OptionValue> options_;
    std::vector<std::string> option_names_;
    std::map<std::string, uint32_t> shader_indices_;
};

uint64_t next_effect_id() {
    static std::atomic<uint64_t> last;
    return ++last;
}

}  // namespace

EffectState::EffectState(Device on, EffectFile from)
    : device(std::move(on)), file(std::move(from)), id(next_effect_id()) {}

EffectState::~EffectState() {
    for (const EffectShader& shader : shaders) device.destroy(shader.handle);
    for (const auto& sampler : samplers) device.destroy(sampler.second);
}

Result<void> EffectState::prepare(std::span<const OptionValue> options) {
    return Preparation(*this, options).run();
}

uint32_t EffectState::variable(const std::string& name) {
    const auto [found, is_new] = variable_indices.emplace(name, variables.size());
    if (is_new) variables.push_back({name});
    return found->second;
}

}  // namespace planish::effect
