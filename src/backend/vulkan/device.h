#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "backend/texels.h"
#include "backend/vulkan/descriptor_cache.h"
#include "backend/vulkan/image_layouts.h"
#include "backend/vulkan/pipeline.h"
#include "backend/vulkan/wide_depth.h"

namespace planish::backend::vulkan {

/// The back-end interface on Vulkan 1.3.
class Device final : public backend::Device {
public:
    explicit Device(std::unique_ptr<Gpu> gpu);

    Gpu& gpu() { return *gpu_; }

    const DeviceInfo& info() const override { return gpu_->info; }
    FormatSupport support(Format format) const override;

    Created<backend::Buffer> create_buffer(uint32_t size, Storage storage, std::string_view label) override;
    Created<backend::Texture> create_texture(const TextureDesc& desc, NativeTexture native) override;
    Result<> expose(const backend::Texture& texture) override;
    Created<backend::View> create_view(const backend::Texture& texture, const ViewDesc& desc) override;
    Created<backend::Sampler> create_sampler(const SamplerDesc& desc) override;

    Result<> check_shader(const ShaderCode& code) const override;
    Created<backend::Shader> create_shader(const ShaderCode& code, std::span<const Constant> constants) override;
    Created<backend::Part> compile_part(const backend::Shader& shader, const Variant& variant) override;
    Created<backend::Pipeline> compile(const PipelineDesc& desc) override;
    Created<backend::Pipeline> compile_compute(const backend::Shader& shader) override;
    void prepare_link(const PipelineDesc& desc) override;
    Created<backend::Pipeline> link(const PipelineDesc& desc, const backend::Part& vertex,
                                    const backend::Part* pixel) override;

    std::string driver_identity() const override;
    void use_cache(DriverCache* cache) override { cache_ = cache; }

    Created<backend::CommandBuffer> create_command_buffer() override;
    Result<> submit(const Batch& batch) override;
    Result<> read_counters(const backend::CommandBuffer& commands, QueryType type, std::span<uint64_t> values) override;

    Result<uint64_t> completed() override;
    Result<bool> wait(uint64_t fence, std::chrono::nanoseconds limit) override;

    void with_native(const std::function<void(const NativeDevice&)>& use) override;

    Created<backend::SwapChain> create_swap_chain(const NativeWindow& window) override;

private:
    template <typename Compile>
    auto compile_cached(const Digest& key, Compile compile);

    std::unique_ptr<Gpu> gpu_;
    DriverCache* cache_ = nullptr;
    Heap heap_;
    Layouts layouts_;
    SharedLibraries libraries_;
    DescriptorCache descriptors_;
    std::array<FormatSupport, format_count> support_;
    WideDepth wide_depth_{*this};
    LayoutChanges layout_changes_;
    /// Keeps the layouts of images in step with the queue. It is taken before the queue's own mutex, and again if the
    /// program asks for a native texture inside with_native.
    std::recursive_mutex order_mutex_;
    bool lends_queue_ = false;  ///< with_native holds both.
    uint64_t clock_ = 0;        ///< The last timestamp that was read, in ticks, with the bits above the device's own.
};

}  // namespace planish::backend::vulkan
