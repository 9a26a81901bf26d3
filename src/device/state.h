#pragma once

#include <memory>
#include <unordered_map>

#include "base/weak_cache.h"
#include "device/handle_table.h"
#include "device/inbox.h"
#include "device/process.h"
#include "device/shader_record.h"
#include "device/timeline.h"
#include "planish/device.h"

namespace planish {

/// What a Device and its context share. Any thread may use it.
struct Device::State final : device::ThreadOwner {
    static State& of(const Device& device) { return *device.state_; }
    /// The state lasts until the last copy of the Device has gone, and the last Mapping too.
    static Device own(std::unique_ptr<State> state);
    /// A Device that does not keep the state alive, for the context's own objects.
    Device borrow() { return Device({std::shared_ptr<State>(), this}); }

    State(const DeviceDesc& desc, std::shared_ptr<device::Reporter> errors, std::unique_ptr<backend::Device> opened);
    ~State() override;

    Result<Buffer> create_buffer(const BufferDesc& desc);
    Result<Texture> create_texture(const TextureDesc& given, NativeTexture native);
    Result<std::shared_ptr<backend::Sampler>> share_sampler(const SamplerDesc& desc);
    /// The one copy of a layout, so that equal layouts share their pipelines.
    const pipeline::VertexLayout* intern(const pipeline::VertexLayout& layout);

    /// Follows a path such as `lights[2].color` through a shader's constant buffers. Empty if it leads nowhere.
    UniformHandle find_uniform(Shader handle, std::string_view path);
    /// Why it was empty. Looking for a name to suggest takes far longer than the search did.
    Error no_uniform(Shader handle, std::string_view path) const;

    /// Takes ownership of a new record, and tells the context of it.
    template <typename HandleType, typename T>
    Result<HandleType> add(device::HandleTable<HandleType, T>& table, std::unique_ptr<T> record,
                           device::Arrival arrival = {}) {
        arrival.resource = record.get();
        const HandleType handle = table.add(std::move(record));
        if (!handle)
            return Error{ErrorCode::out_of_memory, "a device holds at most 1,048,576 objects of a kind; destroy some"};
        inbox.post(std::move(arrival));
        return handle;
    }
    /// What creating anything gives if the device is inherited().
    static Error forked();

    const Conventions conventions;
    const StallPolicy stalls;
    const Force force;

    // Members are destroyed from the last to the first, and each needs those above it.
    std::shared_ptr<device::Reporter> reporter;
    std::unique_ptr<backend::Device> backend;

    const bool interprets;

    device::HandleTable<Buffer, device::BufferRecord> buffers;
    device::HandleTable<Texture, device::TextureRecord> textures;
    device::HandleTable<Sampler, device::SamplerRecord> samplers;
    device::HandleTable<Shader, device::ShaderRecord> shaders;
    device::HandleTable<InputLayout, device::LayoutRecord> layouts;
    device::HandleTable<Query, device::QueryRecord> queries;
    device::Inbox inbox;

    pipeline::Service pipelines;
    device::Timeline timeline;
    std::shared_ptr<Context> context;

    /// One for all the Devices, and one for each Mapping. Whoever lets go of the last must close() it.
    uint32_t holders = 1;

private:
    void drain() override;
    void after_fork() override;

    WeakCache<backend::Sampler> shared_samplers_;
    std::mutex layouts_mutex_;
    std::unordered_map<Digest, pipeline::VertexLayout> interned_layouts_;
};

}  // namespace planish
