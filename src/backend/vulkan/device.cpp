#include "backend/vulkan/device.h"

#include "backend/vulkan/encoder.h"
#include "backend/vulkan/pipeline.h"
#include "backend/vulkan/pipeline_cache.h"

namespace planish::backend::vulkan {
namespace {

/// The first time, from a little before `last` on, that a clock of so many bits shows as `ticks`.
uint64_t unwrapped(uint64_t ticks, uint32_t bits, uint64_t last) {
    if (bits >= 64) return ticks;
    const uint64_t mask = (uint64_t{1} << bits) - 1, earliest = last - std::min(last, mask / 64);
    return earliest + ((ticks - earliest) & mask);
}

}  // namespace

Created<backend::Device> create_device(const DeviceDesc& desc) {
    if (desc.cache.mode == CacheMode::cold) bypass_drivers_own_caches();
    auto gpu = std::make_unique<Gpu>();
    if (auto opened = gpu->open(desc); !opened) return opened.error();
    return {std::make_unique<Device>(std::move(gpu))};
}

Device::Device(std::unique_ptr<Gpu> gpu) : gpu_(std::move(gpu)), heap_(*gpu_), layouts_(*gpu_), descriptors_(heap_) {
    quirks.needs_placeholders = !gpu_->features.robustness.nullDescriptor;
    quirks.lacks_logic_ops = !gpu_->features.core.features.logicOp || gpu_->features.subset;
    quirks.lacks_corner_points = gpu_->features.subset && !gpu_->features.portability.pointPolygons;
    quirks.indirect_ignores_index_offset = gpu_->properties.vendorID == VK_VENDOR_ID_MESA;
    quirks.takes_partial_binds = true;
    quirks.bounds_constants = gpu_->features.robustness.robustBufferAccess2;
    quirks.aligns_vertices_to_words = gpu_->features.subset;
    for (size_t format = 0; format < format_count; ++format)
        support_[format] = query_support(*gpu_, static_cast<Format>(format));
}

FormatSupport Device::support(Format format) const {
    const auto index = static_cast<size_t>(format);
    return support_[index < format_count ? index : 0];
}

Created<backend::Buffer> Device::create_buffer(uint32_t size, Storage storage, std::string_view label) {
    return vulkan::create_buffer(heap_, size, storage, label);
}

Created<backend::Texture> Device::create_texture(const TextureDesc& desc, NativeTexture native) {
    return vulkan::create_texture(heap_, desc, native);
}

Result<> Device::expose(const backend::Texture& given) {
    if (!gpu_->tracks_layouts) return {};
    const auto& texture = static_cast<const Texture&>(given);
    const std::lock_guard in_order(order_mutex_);
    if (texture.layouts.empty()) return {};
    const auto buffer = vulkan::create_command_buffer(*gpu_);
    if (!buffer) return buffer.error();
    VkCommandBuffer commands = static_cast<const CommandBuffer&>(**buffer).handle;
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkResult result = gpu_->vkBeginCommandBuffer(commands, &begin);
    if (result >= 0) stop_tracking(texture, commands);
    if (result >= 0) result = gpu_->vkEndCommandBuffer(commands);

    const VkCommandBufferSubmitInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, commands};
    const VkSubmitInfo2 submission{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .commandBufferInfoCount = 1, .pCommandBufferInfos = &one};
    std::unique_lock lock(*gpu_->queue_mutex, std::defer_lock);
    if (!lends_queue_) lock.lock();
    if (result >= 0) result = gpu_->vkQueueSubmit2(gpu_->queue, 1, &submission, VK_NULL_HANDLE);
    if (result >= 0) result = gpu_->vkQueueWaitIdle(gpu_->queue);
    return checked(result, "lending a texture");
}

Created<backend::View> Device::create_view(const backend::Texture& texture, const ViewDesc& desc) {
    return vulkan::create_view(static_cast<const Texture&>(texture), desc);
}

Created<backend::Sampler> Device::create_sampler(const SamplerDesc& desc) {
    return vulkan::create_sampler(heap_, desc);
}

Result<> Device::check_shader(const ShaderCode& code) const {
    return vulkan::check_shader(*gpu_, code);
}

Created<backend::Shader> Device::create_shader(const ShaderCode& code, std::span<const Constant> constants) {
    return vulkan::create_shader(*gpu_, layouts_, code, constants);
}

std::string Device::driver_identity() const {
    return vulkan::driver_identity(*gpu_);
}

template <typename Compile>
auto Device::compile_cached(const Digest& key, Compile compile) {
    const PipelineCache cache(*gpu_, cache_, key);
    auto compiled = compile(cache.handle());
    if (compiled) cache.save();
    return compiled;
}

Created<backend::Part> Device::compile_part(const backend::Shader& shader, const Variant& variant) {
    return compile_cached(digest_of(shader, variant), [&](VkPipelineCache cache) {
        return vulkan::compile_part(*gpu_, layouts_, static_cast<const Shader&>(shader), variant, cache);
    });
}

Created<backend::Pipeline> Device::compile(const PipelineDesc& desc) {
    return compile_whole(*gpu_, layouts_, libraries_, desc, cache_);
}

Created<backend::Pipeline> Device::compile_compute(const backend::Shader& shader) {
    return compile_cached(shader.digest, [&](VkPipelineCache cache) {
        return vulkan::compile_compute(*gpu_, layouts_, static_cast<const Shader&>(shader), cache);
    });
}

void Device::prepare_link(const PipelineDesc& desc) {
    vulkan::prepare_link(*gpu_, layouts_, desc);
}

Created<backend::Pipeline> Device::link(const PipelineDesc& desc, const backend::Part& vertex,
                                        const backend::Part* pixel) {
    return vulkan::link(*gpu_, layouts_, libraries_, desc, static_cast<const Part&>(vertex),
                        static_cast<const Part*>(pixel));
}

Created<backend::CommandBuffer> Device::create_command_buffer() {
    return vulkan::create_command_buffer(*gpu_);
}

Result<> Device::submit(const Batch& batch) {
    const std::lock_guard in_order(order_mutex_);
    if (auto encoded = encode(*gpu_, descriptors_, wide_depth_, layout_changes_, batch); !encoded) return encoded;
    if (auto flushed = heap_.readback.before_submit(batch); !flushed) return flushed;
    const VkCommandBufferSubmitInfo commands{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr,
                                             static_cast<const CommandBuffer&>(*batch.command_buffer).handle};
    const VkSemaphoreSubmitInfo signal{VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, gpu_->timeline, batch.fence,
                                       VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
    const VkSubmitInfo2 submission{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                                   .commandBufferInfoCount = 1,
                                   .pCommandBufferInfos = &commands,
                                   .signalSemaphoreInfoCount = 1,
                                   .pSignalSemaphoreInfos = &signal};
    const std::lock_guard lock(*gpu_->queue_mutex);
    return checked(gpu_->vkQueueSubmit2(gpu_->queue, 1, &submission, VK_NULL_HANDLE), "submitting commands");
}

Result<> Device::read_counters(const backend::CommandBuffer& commands, QueryType type, std::span<uint64_t> values) {
    VkQueryPool pool = static_cast<const CommandBuffer&>(commands).counters[static_cast<size_t>(type)].pool;
    const VkResult result =
        gpu_->vkGetQueryPoolResults(gpu_->device, pool, 0, values.size(), values.size_bytes(), values.data(),
                                    sizeof(uint64_t), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    if (type == QueryType::timestamp) {
        // A double would round away the last microsecond of a clock that counts from 1970.
        const long double period = gpu_->properties.limits.timestampPeriod;
        for (uint64_t& ticks : values) {
            clock_ = unwrapped(ticks, gpu_->limits.timestamp_bits, clock_);
            ticks = static_cast<uint64_t>(clock_ * period);
        }
    }
    return checked(result, "reading a query");
}

Result<uint64_t> Device::completed() {
    uint64_t value = 0;
    const VkResult result = gpu_->vkGetSemaphoreCounterValue(gpu_->device, gpu_->timeline, &value);
    if (result < 0) return failure(result, "asking for its progress");
    if (auto visible = heap_.readback.after_completion(value); !visible) return visible.error();
    return value;
}

Result<bool> Device::wait(uint64_t fence, std::chrono::nanoseconds limit) {
    const VkSemaphoreWaitInfo until{VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &gpu_->timeline, &fence};
    const VkResult result = gpu_->vkWaitSemaphores(gpu_->device, &until, limit == forever ? UINT64_MAX : limit.count());
    if (result < 0) return failure(result, "waiting for it");
    if (result != VK_SUCCESS) return false;
    if (auto visible = heap_.readback.after_completion(fence); !visible) return visible.error();
    return true;
}

void Device::with_native(const std::function<void(const NativeDevice&)>& use) {
    const std::lock_guard in_order(order_mutex_);
    const std::lock_guard lock(*gpu_->queue_mutex);
    const auto take_back = [](bool* lends) { *lends = false; };
    lends_queue_ = true;
    const std::unique_ptr<bool, decltype(take_back)> loan(&lends_queue_, take_back);
    use({gpu_->instance, gpu_->adapter, gpu_->device, gpu_->queue, gpu_->queue_family});
}

}  // namespace planish::backend::vulkan
