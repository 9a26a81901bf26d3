#include "backend/metal/gpu.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

namespace planish::backend::metal {
namespace {

Result<Ref<MTLDevice>> find_device(std::string_view adapter) {
    if (adapter.empty()) {
        if (MTLDevice* device = api.MTLCreateSystemDefaultDevice()) return Ref<MTLDevice>::adopt(device);
        return Error{ErrorCode::no_device, "Metal finds no GPU"};
    }
    const auto all = Ref<NSArray>::adopt(api.MTLCopyAllDevices());
    std::string others;
    for (NSUInteger i = 0; i < all->count(); ++i) {
        auto* device = all->objectAt(i)->as<MTLDevice>();
        const std::string_view name = device->name()->utf8();
        if (name.find(adapter) != std::string_view::npos) return Ref<MTLDevice>::retain(device);
        others += fmt::format("; '{}' does not match '{}'", name, adapter);
    }
    return Error{ErrorCode::no_device, "Metal finds no such GPU" + others};
}

/// Of the other GPUs with Metal 3, only Intel's share the CPU's memory. MoltenVK tells them apart in the same way.
Vendor vendor_of(MTLDevice* device) {
    if (device->supportsFamily(MTLGPUFamilyApple7)) return Vendor::apple;
    return device->hasUnifiedMemory() ? Vendor::intel : Vendor::amd;
}

/// The newest of the major versions that matter here. A program linked with an older SDK is told that 26 is 16.
int macos_version() {
    const auto is_at_least = [](NSInteger major) {
        return NSProcessInfo::current()->isAtLeast(NSOperatingSystemVersion{major, 0, 0});
    };
    if (is_at_least(27)) return 27;
    if (is_at_least(16)) return 26;
    return is_at_least(15) ? 15 : 14;
}

}  // namespace

void Residency::add(MTLResource* resource) {
    if (!set_) return;
    const std::lock_guard lock(mutex_);
    if (holders_[resource]++) return;
    const Pool pool;
    set_->addAllocation(resource);
    changed_ = true;
}

void Residency::remove(MTLResource* resource) {
    if (!set_) return;
    const std::lock_guard lock(mutex_);
    if (--holders_[resource]) return;
    holders_.erase(resource);
    const Pool pool;
    set_->removeAllocation(resource);
    changed_ = true;
}

void Residency::commit() {
    const std::lock_guard lock(mutex_);
    if (std::exchange(changed_, false)) set_->commit();
}

Gpu::Gpu(Ref<MTLDevice> chosen, Backend version, std::function<void(const Error&)> listener)
    : device(std::move(chosen)), on_error(std::move(listener)), workarounds(vendor_of(device), macos_version()) {
    apple_silicon = vendor_of(device) == Vendor::apple;
    has_read_write_tier2 = device->readWriteTextureSupport() >= MTLReadWriteTextureTier2;
    filters_float32 = device->supports32BitFloatFiltering();
    has_bc_formats = device->supportsBCTextureCompression();
    for (const uint32_t count : {1, 2, 4, 8}) sample_counts |= device->supportsSampleCount(count) ? count : 0;
    has_macos15 = macos_version() >= 15;
    features.shader_validation = has_macos15;
    newest_language = device->supportsFamily(MTLGPUFamilyMetal4) ? MTLLanguageVersion4_0
                      : has_macos15                              ? MTLLanguageVersion3_2
                                                                 : MTLLanguageVersion3_1;
    const char* validation = std::getenv("MTL_SHADER_VALIDATION");
    has_validation_layer = validation && std::atoi(validation) != 0;
    features.native_shaders = features.mesh_shaders = true;
    features.tile_shaders = apple_silicon;
    features.binary_linking_in_compute = device->supportsFunctionPointers();
    features.binary_linking_in_render = device->supportsFunctionPointersFromRender();

    // The constants are from Apple's Metal feature set tables, for every Metal 3 GPU.
    const NSUInteger alignment = device->textureBufferAlignment(MTLPixelFormatRGBA32Float);
    info = {.name = device->name()->utf8(),
            // Metal's compiler is part of the system.
            .driver = fmt::format("Metal {}, macOS {}", version == Backend::metal4 ? 4 : 3,
                                  NSProcessInfo::current()->systemVersion()->utf8()),
            .backend = version,
            .fast_linking = version == Backend::metal4,
            .max_texture_size = 16384,
            .max_texture_3d_size = 2048,
            .max_texture_layers = 2048,
            .buffer_alignment = static_cast<uint32_t>(std::max<NSUInteger>(alignment, 16)),
            .max_buffer_view_size = static_cast<uint32_t>(std::min<NSUInteger>(device->maxBufferLength(), UINT32_MAX)),
            .max_typed_buffer_elements = 1 << 28,
            .max_point_size = 511,
            .max_lod_bias = 16,  // The shader adds it, so it has no limit of its own.
            .max_anisotropy = 16,
            .max_varyings = 31,
            .max_storage_buffers = 16,  // They share 31 slots with constant and vertex buffers.
            .max_storage_textures = 8,
            .max_threads = 1024,
            .max_group_size = {1024, 1024, 1024},
            .max_group_memory = 32 << 10,
            .sample_counts_without_targets = sample_counts};
}

void Gpu::report_unsupported(std::string message) const {
    if (on_error) on_error({ErrorCode::unsupported_feature, std::move(message)});
}

Result<std::unique_ptr<Gpu>> open_gpu(const DeviceDesc& desc) {
    const auto found = find_device(desc.adapter);
    if (!found) return found.error();
    MTLDevice* device = *found;
    const bool metal4 = desc.backend != Backend::metal3 && device->supportsFamily(MTLGPUFamilyMetal4);
    if (desc.backend == Backend::metal4 && !metal4) {
        return Error{ErrorCode::no_device,
                     fmt::format("'{}' lacks Metal 4, which needs Apple silicon and macOS 26; choose metal3",
                                 device->name()->utf8())};
    }
    if (!device->supportsFamily(MTLGPUFamilyMetal3))
        return Error{ErrorCode::no_device, fmt::format("'{}' lacks Metal 3", device->name()->utf8())};
    device->setShouldMaximizeConcurrentCompilation(true);
    auto gpu = std::make_unique<Gpu>(*found, metal4 ? Backend::metal4 : Backend::metal3, desc.on_error);
    gpu->validates_all = desc.driver_validation && gpu->features.shader_validation;
    gpu->cold = desc.cache.mode == CacheMode::cold;
    return gpu;
}

Error out_of_memory(std::string_view what) {
    return {ErrorCode::out_of_memory, fmt::format("Metal ran out of memory for {}", what)};
}

}  // namespace planish::backend::metal
