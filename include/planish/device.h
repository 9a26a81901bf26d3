/// A GPU, and the resources that live on it.
///
///     auto device = planish::Device::create({.app = "my-game"}).value();
///     auto scene = device.create_texture({.width = 1280, .height = 720, .target = true}).value();
///     auto vertex = device.create_shader(source.compile("vs").value()).value();  // compiles off this thread
///     auto pixel = device.create_shader(source.compile("ps").value()).value();
///
///     auto& gpu = device.context();
///     gpu.set_target(scene);
///     gpu.set_shaders(vertex, pixel);
///     gpu.set_uniform(pixel, "radius", 4.0f);
///     gpu.draw(3);
///     auto pixels = gpu.read(scene).value();
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "planish/context.h"
#include "planish/device_desc.h"
#include "planish/resources.h"
#include "planish/result.h"
#include "planish/shader.h"

namespace planish {

/// Copies are cheap and name the same device, which lasts until the last one goes and then frees all its resources.
/// Any thread may call any function.
class Device {
public:
    static Result<Device> create(const DeviceDesc& desc = {});

    const DeviceInfo& info() const;
    Conventions conventions() const;
    FormatSupport support(Format format) const;
    Context& context() const;

    Result<Buffer> create_buffer(const BufferDesc& desc) const;
    Result<Texture> create_texture(const TextureDesc& desc) const;
    Result<Sampler> create_sampler(const SamplerDesc& desc = {}) const;
    /// Returns at once; the driver compiles on worker threads.
    Result<Shader> create_shader(ShaderCode code, const ShaderDesc& desc = {}) const;
    /// One layout serves every vertex shader whose inputs it covers.
    Result<InputLayout> create_input_layout(std::span<const VertexAttribute> attributes) const;
    Result<Query> create_query(QueryType type) const;

    /// The handle is stale at once. The object goes when the GPU has finished with it. The zero handle is ignored.
    void destroy(Buffer buffer) const;
    void destroy(Texture texture) const;
    void destroy(Sampler sampler) const;
    void destroy(Shader shader) const;
    void destroy(InputLayout layout) const;
    void destroy(Query query) const;
    template <typename First, typename Second, typename... Rest>
    void destroy(Handle<First> first, Handle<Second> second, Handle<Rest>... rest) const {
        destroy(first);
        destroy(second, rest...);
    }

    /// As created, with counts filled in and without data. Null for a stale handle; valid until the handle is
    /// destroyed.
    const BufferDesc* describe(Buffer buffer) const;
    const TextureDesc* describe(Texture texture) const;
    const Reflection* describe(Shader shader) const;

    /// Finds `tint`, `lights[2].color`, or `weights[3]` and the elements after it, in any of a shader's constant
    /// buffers.
    Result<UniformHandle> find_uniform(Shader shader, std::string_view name) const;

    /// Whether a shader has compiled as far as it can without the state of a draw. True too if it never will.
    bool ready(Shader shader) const;
    /// Of the compiles that creating shaders, drawing and Context::prepare have started.
    Progress compile_progress() const;
    void wait_for_compiles() const;
    /// Of the shaders and pipelines that are being compiled because the cache lists them.
    Progress prewarm_progress() const;
    void wait_for_prewarm() const;
    StallReport stall_report() const;

    /// Whether the GPU has passed the fence. After device loss every fence has passed.
    bool passed(Fence fence) const;
    void wait(Fence fence) const;
    /// The device was lost, which on_error has been told. Calls are still safe, and do nothing on the GPU.
    bool lost() const;

    /// Uses a texture made outside Planish, as `desc` describes it. The caller keeps it alive until the handle is
    /// destroyed and a later fence has passed. It must allow sampling, copies both ways, and what `desc` asks for.
    Result<Texture> wrap_texture(NativeTexture native, const TextureDesc& desc) const;
    /// Zero for a stale handle or Memory::readback. Flush before using it.
    NativeTexture native(Texture texture) const;
    /// Calls `use` with sole use of the queue, after everything flushed so far has been submitted to it. Work submitted
    /// there must begin and end with a full memory barrier.
    void with_native(const std::function<void(const NativeDevice&)>& use) const;

    bool operator==(const Device&) const = default;

    struct State;  ///< Internal.

private:
    explicit Device(std::shared_ptr<State> state) : state_(std::move(state)) {}

    std::shared_ptr<State> state_;
};

}  // namespace planish
