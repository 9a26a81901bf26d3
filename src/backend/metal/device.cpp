#include "backend/metal/device.h"

#include <algorithm>

#include "backend/metal/compile/native_shader.h"
#include "backend/metal/compile/translated_shader.h"
#include "backend/metal/enums.h"

namespace planish::backend::metal {

Created<backend::Device> create_device(const DeviceDesc& desc) {
    if (const Result<> loaded = load(); !loaded) return loaded.error();
    const Pool pool;
    auto gpu = open_gpu(desc);
    if (!gpu) return gpu.error();
    return Device::create(std::move(*gpu));
}

Created<backend::Device> Device::create(std::unique_ptr<Gpu> gpu) {
    auto driver = gpu->is_metal4() ? open_metal4(*gpu) : open_metal3(*gpu);
    if (!driver) return driver.error();
    return {std::make_unique<Device>(std::move(gpu), std::move(*driver))};
}

Device::Device(std::unique_ptr<Gpu> gpu, Driver driver)
    : gpu_(std::move(gpu)), driver_(std::move(driver)), encoder_(*gpu_, driver_, progress_) {
    quirks.needs_placeholders = true;  // MSL leaves every use of a null texture undefined.
    quirks.shaders_check_for_null = true;
    // Metal documents no dynamic stride of zero, and Apple's driver is reported to drop such draws.
    quirks.lacks_logic_ops = !gpu_->apple_silicon;
    quirks.lacks_corner_points = true;
    quirks.compiles_zero_strides = true;
    quirks.aligns_vertices_to_words = !gpu_->apple_silicon;
}

Device::~Device() {
    (void)progress_.drain();
}

FormatSupport Device::support(Format format) const {
    return support_of(*gpu_, format);
}

Created<backend::Buffer> Device::create_buffer(uint32_t size, Storage storage, std::string_view label) {
    const Pool pool;
    auto buffer = metal::create_buffer(*gpu_, size, storage, label);
    if (!buffer) return buffer.error();
    return {std::move(*buffer)};
}

Created<backend::Texture> Device::create_texture(const TextureDesc& desc, NativeTexture native) {
    const Pool pool;
    return metal::create_texture(*gpu_, desc, native);
}

Created<backend::View> Device::create_view(const backend::Texture& texture, const ViewDesc& desc) {
    const Pool pool;
    return metal::create_view(downcast(&texture), desc);
}

Created<backend::Sampler> Device::create_sampler(const SamplerDesc& desc) {
    const Pool pool;
    return metal::create_sampler(*gpu_, desc);
}

Result<> Device::check_shader(const ShaderCode& code) const {
    return code.native ? NativeShader::check(*gpu_, code) : TranslatedShader::check(code);
}

Created<backend::Shader> Device::create_shader(const ShaderCode& code, std::span<const Constant> constants) {
    return code.native ? NativeShader::create(*gpu_, code) : TranslatedShader::create(*gpu_, code, constants);
}

// The shader keeps the library, so the part itself is empty.
Created<Part> Device::compile_part(const backend::Shader& shader, const Variant& variant) {
    const Pool pool;
    // Metal has most of a vertex shader's variants as dynamic state.
    const Variant of_vertex{.flip_y = variant.flip_y, .depth_from_zero = variant.depth_from_zero};
    const auto& metal_shader = static_cast<const Shader&>(shader);
    const auto stage =
        metal_shader.stage(*driver_.compiler, {metal_shader.reflection().stage == Stage::pixel ? variant : of_vertex});
    if (!stage) return stage.error();
    return std::make_unique<Part>();
}

Created<backend::Pipeline> Device::compile(const PipelineDesc& desc) {
    const Pool pool;
    return compile_pipeline(*gpu_, *driver_.compiler, desc);
}

Created<backend::Pipeline> Device::compile_compute(const backend::Shader& shader) {
    const Pool pool;
    return compile_pipeline(*gpu_, *driver_.compiler, static_cast<const Shader&>(shader));
}

Created<backend::Pipeline> Device::link(const PipelineDesc& desc, const Part&, const Part*) {
    const Pool pool;
    return link_pipeline(*gpu_, *driver_.compiler, desc);
}

bool Device::can_link(const PipelineDesc& desc) const {
    return metal::can_link(*gpu_, desc);
}

void Device::prepare_link(const PipelineDesc& desc) {
    const Pool pool;
    metal::prepare_link(*gpu_, *driver_.compiler, desc);
}

void Device::refine(const backend::Pipeline& whole) {
    const Pool pool;
    metal::refine(*driver_.compiler, static_cast<const Pipeline&>(whole));
}

void Device::use_cache(DriverCache* cache) {
    driver_.compiler->archives.use(cache);
}

void Device::save_to_cache() {
    driver_.compiler->save();
}

Created<backend::CommandBuffer> Device::create_command_buffer() {
    return {std::make_unique<CommandBuffer>()};
}

Result<> Device::submit(const Batch& batch) {
    const std::lock_guard lock(queue_mutex_);
    const Pool pool;
    return encoder_.submit(batch);
}

Result<> Device::read_counters(const backend::CommandBuffer& commands, QueryType type, std::span<uint64_t> values) {
    const auto& memory = static_cast<const CommandBuffer&>(commands);
    if (type == QueryType::timestamp) {
        std::copy_n(memory.timestamps.begin(), values.size(), values.begin());
    } else {
        std::fill(values.begin(), values.end(), 0);
        for (const auto& [slot, count] : memory.sample_counts) values[slot] += *count;
    }
    return {};
}

void Device::with_native(const std::function<void(const NativeDevice&)>& use) {
    const std::lock_guard lock(queue_mutex_);
    const Pool pool;
    gpu_->residency.commit();
    use({.device = gpu_->device.get(), .queue = driver_.queue->native()});
}

Result<> Device::begin_capture(std::string_view path) {
    const std::lock_guard lock(queue_mutex_);
    const Pool pool;
    const auto capture = make<MTLCaptureDescriptor>();
    capture->setCaptureObject(gpu_->device.get());
    capture->setDestination(path.empty() ? MTLCaptureDestinationDeveloperTools : MTLCaptureDestinationGPUTraceDocument);
    if (!path.empty()) capture->setOutputURL(NSURL::fromPath(to_ns(path)));
    NSError* error = nullptr;
    if (MTLCaptureManager::shared()->startCapture(capture, &error)) return {};
    return Error{ErrorCode::unsupported_feature, "Metal cannot start a capture: " + describe(error)};
}

void Device::end_capture() {
    with_native([](const NativeDevice&) { MTLCaptureManager::shared()->stopCapture(); });
}

}  // namespace planish::backend::metal
