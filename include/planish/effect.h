/// An effect file on a device: OBS's `.effect`, or Direct3D 9's, 10's or 11's `.fx`.
///
///     auto blur = planish::Effect::load(device, "blur.effect").value();  // the driver starts compiling now
///     blur.set("radius", 4.0f).value();
///     blur.set("image", scene).value();
///     blur.use(blur.pass("Draw").value()).value();
///     gpu.draw(4);
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "planish/device.h"
#include "planish/shader.h"

namespace planish {

class Bundle;
namespace effect {
struct EffectState;
}

/// A uniform or resource of one Effect, found once. It is valid for as long as that effect lives.
struct EffectParameter {
    uint64_t effect = 0;
    uint32_t index = 0;
    /// How many numbers it holds. Zero for a resource, and for a uniform in no constant buffer that a shader reads.
    uint32_t components = 0;
    ScalarType scalar = ScalarType::float32;
};

/// A pass of one Effect.
struct EffectPass {
    uint64_t effect = 0;
    uint32_t index = 0;
    uint32_t technique_passes = 0;            ///< How many passes its technique has.
    Shader vertex, pixel, compute, geometry;  ///< The effect owns them. Zero where the pass has none.
};

/// It owns its shaders and samplers. Any thread may make one; after that, use it on the context's thread.
class Effect {
public:
    /// The file is source text, or a bundle that was compiled from it. `desc` is for text.
    static Result<Effect> load(const Device& device, const std::string& path, const SourceDesc& desc = {});
    static Result<Effect> create(const Device& device, const ShaderSource& source,
                                 std::span<const OptionValue> options = {});
    static Result<Effect> create(const Device& device, const Bundle& bundle, std::span<const OptionValue> options = {});

    Effect(Effect&&) noexcept;
    Effect& operator=(Effect&&) noexcept;
    ~Effect();

    const Declarations& declarations() const;

    /// Finds a uniform or a part of one (`tint`, `lights[2].color`), a texture, buffer, sampler or cbuffer.
    Result<EffectParameter> parameter(std::string_view name);

    /// Sets a uniform for the later draws of every pass, as Context::set_uniform does for one shader. Uniforms start
    /// from their initialisers, or from zero.
    Result<void> set(const EffectParameter& parameter, const Numbers& values);

    /// These are bound by the next `use`. A sampler replaces the one that the file describes.
    Result<void> set(const EffectParameter& parameter, const TextureView& texture);
    Result<void> set(const EffectParameter& parameter, const BufferView& buffer);
    Result<void> set(const EffectParameter& parameter, Sampler sampler);

    template <typename T>
    Result<void> set(std::string_view name, const T& value) {
        const Result<EffectParameter> found = parameter(name);
        return found ? set(*found, value) : found.error();
    }

    /// With no name, the technique `Draw` or else the first. Fails too if the pass has a state or a shader that Planish
    /// cannot honour; the effect's other passes still work.
    Result<EffectPass> pass(std::string_view technique = {}, uint32_t index = 0) const;
    Result<EffectPass> pass(std::string_view technique, std::string_view name) const;

    /// Binds the pass's shaders, all the resources that they read, and the states that it sets. A resource that was
    /// never set reads zero. A pass with only a pixel shader keeps the vertex shader that is bound.
    Result<void> use(const EffectPass& pass);

private:
    explicit Effect(std::unique_ptr<effect::EffectState> state);
    static Result<Effect> prepared(std::unique_ptr<effect::EffectState> state, std::span<const OptionValue> options);

    std::unique_ptr<effect::EffectState> state_;
};

/// The technique that Effect::pass would take for this name. Needs no GPU.
Result<const Technique*> find_technique(const Declarations& file, std::string_view name = {});

/// The index of the pass with this name.
Result<uint32_t> find_pass(const Technique& technique, std::string_view name);

}  // namespace planish
