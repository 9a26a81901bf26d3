#pragma once

#include "backend/metal/encode/encoder.h"

namespace planish::backend::metal {

Created<backend::Device> create_device(const DeviceDesc& desc);

/// The back-end interface over one version of Metal. Each call opens a Pool.
class Device final : public backend::Device {
public:
    static Created<backend::Device> create(std::unique_ptr<Gpu> gpu);

    Device(std::unique_ptr<Gpu> gpu, Driver driver);
    ~Device() override;

    const DeviceInfo& info() const override { return gpu_->info; }
    MetalFeatures metal_features() const override { return gpu_->features; }
    MetalCompileTimes metal_compile_times() const override { return driver_.compiler->times(); }
    FormatSupport support(Format format) const override;

    Created<backend::Buffer> create_buffer(uint32_t size, Storage storage, std::string_view label) override;
    Created<backend::Texture> create_texture(const TextureDesc& desc, NativeTexture native) override;
    Created<backend::View> create_view(const backend::Texture& texture, const ViewDesc& desc) override;
    Created<backend::Sampler> create_sampler(const SamplerDesc& desc) override;

    Result<> check_shader(const ShaderCode& code) const override;
    Created<backend::Shader> create_shader(const ShaderCode& code, std::span<const Constant> constants) override;
    Created<Part> compile_part(const backend::Shader& shader, const Variant& variant) override;
    Created<backend::Pipeline> compile(const PipelineDesc& desc) override;
    Created<backend::Pipeline> compile_compute(const backend::Shader& shader) override;
    Created<backend::Pipeline> link(const PipelineDesc& desc, const Part& vertex, const Part* pixel) override;
    bool can_link(const PipelineDesc& desc) const override;
    void refine(const backend::Pipeline& whole) override;
    void prepare_link(const PipelineDesc& desc) override;

    void use_cache(DriverCache* cache) override;
    void save_to_cache() override;

    Created<backend::CommandBuffer> create_command_buffer() override;
    Result<> submit(const Batch& batch) override;
    Result<> read_counters(const backend::CommandBuffer& commands, QueryType type, std::span<uint64_t> values) override;
    Result<uint64_t> completed() override { return progress_.completed(); }
    Result<bool> wait(uint64_t fence, std::chrono::nanoseconds limit) override { return progress_.wait(fence, limit); }

    void with_native(const std::function<void(const NativeDevice&)>& use) override;
    Result<> begin_capture(std::string_view path) override;
    void end_capture() override;
    Created<backend::SwapChain> create_swap_chain(const NativeWindow& window) override;

private:
    std::unique_ptr<Gpu> gpu_;
    Driver driver_;
    Progress progress_;
    std::mutex queue_mutex_;
    Encoder encoder_;
};

}  // namespace planish::backend::metal
