#pragma once

#include <functional>
#include <memory>
#include <unordered_map>

#include "base/digest.h"
#include "context/handle_table.h"
#include "context/inbox.h"

namespace planish::context {

/// What a Device and its context share. Any thread may use it.
struct DeviceState {
    using OpenBackend = std::function<backend::Created<backend::Device>(const DeviceDesc&)>;

    /// Device::create, on any implementation of the back-end interface.
    static Result<Device> create(const DeviceDesc& desc, const OpenBackend& open);
    static DeviceState& of(const Device& device) { return *device.state_; }

    DeviceState(const DeviceDesc& desc, std::shared_ptr<Reporter> errors, std::unique_ptr<backend::Device> opened);
    ~DeviceState();

    Result<Buffer> create_buffer(const BufferDesc& desc);
    Result<Texture> create_texture(const TextureDesc& given, NativeTexture native);
    Result<std::shared_ptr<backend::Sampler>> share_sampler(const SamplerDesc& desc);
    /// The one copy of a layout, so that equal layouts share their pipelines.
    const pipeline::VertexLayout* intern(const pipeline::VertexLayout& layout);

    /// Follows a path such as `lights[2].color` through a shader's constant buffers. Empty if it leads nowhere.
    UniformHandle find_uniform(Shader handle, std::string_view path) const;
    /// Why it was empty. Looking for a name to suggest takes far longer than the search did.
    Error no_uniform(Shader handle, std::string_view path) const;

    /// Takes ownership of a new record.
    template <typename HandleType, typename T>
    Result<HandleType> add(HandleTable<HandleType, T>& table, std::unique_ptr<T> record) {
        if (const HandleType handle = table.add(std::move(record))) return handle;
        return Error{ErrorCode::out_of_memory, "a device holds at most 1,048,576 objects of a kind; destroy some"};
    }

    const Conventions conventions;
    const StallPolicy stalls;
    Force force;  ///< Tests change it between draws.

    // Members are destroyed from the last to the first, and each needs those above it.
    std::shared_ptr<Reporter> reporter;
    std::unique_ptr<backend::Device> backend;

    const bool interprets;

    HandleTable<Buffer, BufferRecord> buffers;
    HandleTable<Texture, TextureRecord> textures;
    HandleTable<Sampler, SamplerRecord> samplers;
    HandleTable<Shader, ShaderRecord> shaders;
    HandleTable<InputLayout, LayoutRecord> layouts;
    HandleTable<Query, QueryRecord> queries;
    Inbox inbox;

    pipeline::Service pipelines;
    Timeline timeline;
    std::unique_ptr<ImmediateContext> context;

private:
    std::mutex sharing_mutex_;
    std::unordered_map<Digest, std::weak_ptr<backend::Sampler>> shared_samplers_;
    size_t sweep_samplers_at_ = 0;  ///< The size at which the expired ones are next removed.
    std::unordered_map<Digest, pipeline::VertexLayout> interned_layouts_;
};

/// The error for a handle that names nothing. `what` is "buffer", "texture" and so on.
Error stale(std::string_view what);

/// Refuses what needs a feature of Metal's that the device lacks, and moves a native shader's options into its code.
Result<> adopt_native(const backend::Device& device, ShaderCode& code, ShaderDesc& desc, ShaderRecord& shader);

/// Makes a new shader's code follow OpenGL's conventions, and notes what its draws must do.
void adopt_opengl(ShaderCode& code, ShaderRecord& shader);

}  // namespace planish::context
