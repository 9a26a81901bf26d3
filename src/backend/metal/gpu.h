#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <unordered_map>

#include "backend/backend.h"
#include "backend/metal/binding/binding.h"
#include "backend/metal/workarounds.h"
#include "planish/metal_shader.h"

namespace planish::backend::metal {

using namespace mtl;

/// What Metal 4's queue may touch. Without a set, as on Metal 3, it does nothing. Any thread may call it.
class Residency {
public:
    void use(Ref<MTLResidencySet> set) { set_ = std::move(set); }

    void add(MTLResource* resource);
    void remove(MTLResource* resource);
    /// Makes the changes count, for the command buffers that are committed next.
    void commit();

private:
    Ref<MTLResidencySet> set_;
    std::mutex mutex_;
    std::unordered_map<MTLResource*, uint32_t> holders_;  ///< A native texture can be wrapped twice.
    bool changed_ = false;
};

/// An MTLDevice and what it can do.
struct Gpu {
    /// `version` is Backend::metal3 or metal4.
    Gpu(Ref<MTLDevice> chosen, Backend version, std::function<void(const Error&)> listener);

    bool is_metal4() const { return info.backend == Backend::metal4; }
    /// For what Metal cannot do, when that shows only as a batch is encoded.
    void report_unsupported(std::string message) const;

    Ref<MTLDevice> device;
    std::function<void(const Error&)> on_error;
    Workarounds workarounds;
    DeviceInfo info;
    MetalFeatures features;
    bool validates_all = false;  ///< Every pipeline has shader validation.
    bool has_macos15 = false;    ///< With MSL 3.2, and archives of mesh pipelines.
    /// Metal's shader validation is loaded, which Apple documents as incompatible with archives.
    bool has_validation_layer = false;
    MTLLanguageVersion newest_language{};
    bool cold = false;  ///< The system's own cache is to be bypassed.
    bool apple_silicon = false;
    bool has_read_write_tier2 = false;
    bool filters_float32 = false;
    bool has_bc_formats = false;
    uint32_t sample_counts = 0;
    std::atomic<uint32_t> sampler_states = 0;  ///< That are alive.
    Residency residency;
};

/// Picks the GPU and the version of Metal.
Result<std::unique_ptr<Gpu>> open_gpu(const DeviceDesc& desc);

/// Metal gives nil, and no reason, for a valid object that it has no room for.
Error out_of_memory(std::string_view what);

}  // namespace planish::backend::metal
