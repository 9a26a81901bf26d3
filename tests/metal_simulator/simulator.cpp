// The device, and the simulator's start and end.
#include "metal_simulator/simulator.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "metal_simulator/metal/display.h"
#include "metal_simulator/metal/encoder.h"
#include "metal_simulator/metal/pipelines.h"
#include "metal_simulator/metal/system_folders.h"

namespace planish::simulator {

struct SystemVersion {
    Integer major, minor, patch;
};
template <>
inline constexpr const char* encoding<SystemVersion> = "{?=qqq}";

namespace {

constexpr std::string_view gpu_names[] = {"metal4", "metal3", "mac2", "intel"};

struct CaptureDescriptor : Object {
    Ref<Object> object;
    Integer destination = 1;
    Ref<String> url;
};

struct Capture : Object {
    bool start(CaptureDescriptor& descriptor, Object** error) {
        require(descriptor.object && (descriptor.destination == 1 || descriptor.url), Rule::nil_argument,
                "the capture's object or URL");
        if (is_running.exchange(true)) {
            report(error, "Already capturing.");
            return false;
        }
        ++counts().captures_started;
        return true;
    }

    void stop() {
        require(is_running.exchange(false), Rule::unbalanced, "no capture is running");
        ++counts().captures_stopped;
    }

    std::atomic<bool> is_running = false;
};

/// By MTLGPUFamily.
bool supports_family(Object& /*device*/, Integer family) {
    if (family >= 1001 && family <= 1007) return is_apple_gpu();
    return family == 2002 || family == 5001 || (family == 5002 && settings().gpu == Gpu::metal4);
}

void define_device() {
    define_protocol<Object>("MTLDevice")
        .method("name",
                [](Object&) {
                    return make<String>("NSString", fmt::format("Metal simulator ({})",
                                                                gpu_names[static_cast<size_t>(settings().gpu.load())]));
                })
        .method<supports_family>("supportsFamily:")
        .method("hasUnifiedMemory", [](Object&) { return settings().gpu != Gpu::mac2; })
        .method("recommendedMaxWorkingSetSize", [](Object&) { return settings().working_set.load(); })
        .method("currentAllocatedSize", [](Object&) { return allocated_bytes(); })
        .method("readWriteTextureSupport", [](Object&) -> UInteger { return is_intel_gpu() ? 1 : 2; })
        .method("maxBufferLength", [](Object&) { return max_buffer_length; })
        .method("maxArgumentBufferSamplerCount", [](Object&) { return UInteger{1024}; })
        .method("supportsTextureSampleCount:", [](Object&, UInteger count) { return supports_sample_count(count); })
        .method("supports32BitFloatFiltering", [](Object&) { return true; })
        .method("supportsFunctionPointers", [](Object&) { return true; })
        .method("supportsFunctionPointersFromRender", [](Object&) { return is_apple_gpu(); })
        .method("supportsBCTextureCompression", [](Object&) { return true; })
        .method("minimumTextureBufferAlignmentForPixelFormat:",
                [](Object&, UInteger format) {
                    checked_format(format, can_render);
                    return texture_buffer_alignment;
                })
        .method("setShouldMaximizeConcurrentCompilation:", [](Object&, bool) {});
    define_class<Object>("NSProcessInfo")
        .class_method("processInfo", [](Class&) { return make<Object>("NSProcessInfo"); })
        .method("isOperatingSystemAtLeastVersion:",
                [](Object&, SystemVersion least) { return least.major <= macos_version(); })
        .method("operatingSystemVersionString", [](Object&) {
            return make<String>("NSString", fmt::format("Version {}.0 (simulated)", macos_version()));
        });
    define_class<CaptureDescriptor>("MTLCaptureDescriptor")
        .setter<&CaptureDescriptor::object>("setCaptureObject:")
        .setter<&CaptureDescriptor::destination>("setDestination:")
        .setter<&CaptureDescriptor::url>("setOutputURL:");
    define_class<Capture>("MTLCaptureManager")
        .class_method("sharedCaptureManager",
                      [](Class&) {
                          static Capture* const shared = make_permanent(make<Capture>("MTLCaptureManager"));
                          return shared;
                      })
        .method<&Capture::start>("startCaptureWithDescriptor:error:")
        .method<&Capture::stop>("stopCapture");
}

/// The library's, which spans that of the program's own static objects.
const struct Lifetime {
    Lifetime() {
        if (const char* name = std::getenv("PLANISH_SIMULATOR_GPU")) {
            const auto* known = std::ranges::find(gpu_names, name);
            require(known != std::end(gpu_names), Rule::bad_enumerator,
                    "PLANISH_SIMULATOR_GPU is metal4, metal3, mac2 or intel");
            settings().gpu = static_cast<Gpu>(known - gpu_names);
        }
        if (const char* version = std::getenv("PLANISH_SIMULATOR_MACOS")) settings().macos = std::atoi(version);
        require(settings().macos >= 26, Rule::bad_enumerator, "PLANISH_SIMULATOR_MACOS is 26 or 27");
        settings().compile_times = std::getenv("PLANISH_SIMULATOR_COMPILE_TIMES") != nullptr;
        if (const char* folder = std::getenv("PLANISH_SIMULATOR_SYSTEM_CACHE")) set_system_cache(folder);
        if (const char* width = std::getenv("PLANISH_SIMULATOR_WIDEST_PASS")) settings().widest_pass = std::atoi(width);
        settings().device_lost = std::getenv("PLANISH_SIMULATOR_DEVICE_LOST") != nullptr;
        for (const auto define_part :
             {define_foundation, define_device, define_resources, define_states, define_libraries, define_archives,
              define_system_folders, define_descriptors, define_pipelines, define_reflection, define_encoders,
              define_render_passes, define_render_encoders, define_compute_encoders, define_blits, define_queues,
              define_display}) {
            define_part();
        }
    }

    ~Lifetime() {
        settings().paused = false;
        remove_system_folders();
        const std::vector<std::string> leaked = live_objects();
        // A program may end with a device open, and leave all of it to the system. Its queue is the sign of that.
        const auto is_queue = [](const std::string& name) {
            return name.starts_with("MTLCommandQueue") || name.starts_with("MTL4CommandQueue");
        };
        if (std::ranges::any_of(leaked, is_queue)) return;
        require(leaked.empty(), Rule::leak, "{}", fmt::format("{}", fmt::join(leaked, ", ")));
    }
} lifetime;

}  // namespace

PLANISH_EXPORT Object* MTLCreateSystemDefaultDevice() {
    static Object* const device = make_permanent(make<Object>("MTLDevice"));
    return Ref(device).detach();
}

PLANISH_EXPORT size_t IOSurfaceGetWidthOfPlane(const IoSurface* surface, size_t plane) {
    return plane ? 0 : surface->width;
}

PLANISH_EXPORT size_t IOSurfaceGetHeightOfPlane(const IoSurface* surface, size_t plane) {
    return plane ? 0 : surface->height;
}

PLANISH_EXPORT size_t IOSurfaceGetBytesPerElementOfPlane(const IoSurface* surface, size_t plane) {
    return plane ? 0 : surface->texel_bytes;
}

PLANISH_EXPORT Object* MTLCopyAllDevices() {
    Ref<Array> devices = make<Array>("NSArray");
    devices->elements.push_back(Ref<Object>::adopt(MTLCreateSystemDefaultDevice()));
    return devices.detach();
}

Settings& settings() {
    static Settings instance;
    return instance;
}

Counts& counts() {
    static Counts instance;
    return instance;
}

std::vector<std::string> live_objects() {
    wait_until_idle();
    return owned_objects();
}

Surface::Surface(uint32_t width, uint32_t height, uint32_t texel_bytes) {
    IoSurface* surface = make<IoSurface>("IOSurface").detach();
    surface->width = width;
    surface->height = height;
    surface->texel_bytes = texel_bytes;
    surface->allocate(size_t{width} * height * texel_bytes);
    surface_ = surface;
}

Surface::~Surface() {
    release(static_cast<IoSurface*>(surface_));
}

std::span<std::byte> Surface::bytes() const {
    const auto& surface = *static_cast<IoSurface*>(surface_);
    return {surface.memory.get(), size_t{surface.width} * surface.height * surface.texel_bytes};
}

}  // namespace planish::simulator
