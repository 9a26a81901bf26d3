#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "planish/effect.h"
#include "planish/effect_states.h"

namespace planish::effect {

/// The name of the parameter that `maps[1]` or `material.albedo` is part of.
inline std::string_view root_name(std::string_view name) {
    return name.substr(0, name.find_first_of(".["));
}

/// What a name stands for. A Direct3D 9 sampler is both a texture and a sampler.
struct Variable {
    std::string name;
    bool takes_numbers = false, takes_texture = false, takes_buffer = false, takes_sampler = false;

    TextureView texture;
    BufferView buffer;
    Sampler sampler;

    std::map<uint32_t, UniformHandle> uniforms;  ///< By the index of each shader that has it.
    uint32_t components = 0;
    ScalarType scalar = ScalarType::float32;

    /// The last whole value. It reaches a shader when that is used, so setting it costs the same in any effect.
    std::vector<uint32_t> value;
    ScalarType value_type = ScalarType::float32;
    MatrixOrder value_order = MatrixOrder::constructor;
    uint64_t changed_at = 0;
};

struct EffectShader {
    Shader handle;
    Stage stage = Stage::vertex;
    uint64_t updated_at = 0;  ///< It has every value that changed up to this time.
};

/// One resource of a pass's shader.
struct Binding {
    Stage stage = Stage::vertex;
    ResourceKind kind = ResourceKind::texture;
    uint32_t slot = 0;
    uint32_t variable = 0;
    std::optional<uint32_t>
        linked;         ///< The texture that a sampler's `Texture` state names, for when it has none itself.
    Sampler described;  ///< The sampler that the file describes, for when none is set.
    bool srgb = false;
};

struct PreparedPass {
    std::vector<uint32_t> shaders;
    std::vector<Binding> bindings;
    PassState state;
    std::optional<Error> fault;
    std::vector<const Parameter*> selectors;  ///< The uniforms whose defaults chose its shaders from arrays.
};

/// A ShaderSource or a Bundle.
struct EffectFile {
    const Declarations& declarations;  ///< `code_of` keeps them alive.
    std::function<Result<ShaderCode>(const EntryPoint&)> code_of;
};

struct EffectState {
    EffectState(Device on, EffectFile from);
    EffectState(const EffectState&) = delete;
    EffectState& operator=(const EffectState&) = delete;
    ~EffectState();

    /// Creates the shaders and samplers of every pass.
    Result<void> prepare(std::span<const OptionValue> options);

    /// The index of the variable with this name, which is added if it is new.
    uint32_t variable(const std::string& name);

    Device device;
    EffectFile file;
    uint64_t id;  ///< Never that of another effect.

    std::vector<EffectShader> shaders;
    std::vector<std::pair<SamplerDesc, Sampler>> samplers;
    std::vector<PreparedPass> passes;  ///< Those of every technique, in order.
    std::vector<Variable> variables;
    std::map<std::string, uint32_t, std::less<>> variable_indices;

    /// For the name of each pass's selectors, whether it has left its default.
    std::map<std::string, bool, std::less<>> changed_selectors;

    std::vector<uint32_t> held;  ///< The variables with a value that some shader may lack.
    uint64_t time = 0;
    std::array<std::optional<uint32_t>, 4> bound;  ///< For each stage, the shader last used. It never lacks a value.
};

}  // namespace planish::effect
