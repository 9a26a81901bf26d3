/// What a Device is asked to be, and what it tells of itself. planish/device.h includes this.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>

#include "planish/cache.h"
#include "planish/pipelines.h"
#include "planish/result.h"

namespace planish {

/// `automatic` is the one that the variable PLANISH_BACKEND names. Without that it is Metal on a Mac (4 where the GPU
/// has it), and Vulkan elsewhere.
enum class Backend : uint8_t { automatic, vulkan, metal3, metal4 };

/// How a draw gets its pipeline. The pixels are the same each way.
enum class Linking : uint8_t {
    automatic,            ///< `fast_then_optimised`; on a software rasteriser, which gains nothing from it, `fast`.
    fast_then_optimised,  ///< Link precompiled parts at the draw, and swap in a whole pipeline when it is ready.
    fast,                 ///< Link only.
    whole,                ///< Wait for a whole pipeline, as a device that cannot link must.
};

/// Which thread talks to the driver.
enum class Submission : uint8_t { own_thread, calling_thread };

/// Whose coordinates the shaders and the context use.
enum class Conventions : uint8_t {
    direct3d,  ///< Metal's too. Row 0 is the top, depth is clipped from 0 to 1, and clockwise is the front.
    /// Row 0 is the bottom: for viewports, scissors, uploads, readback, gl_FragCoord, dFdy and windows. Depth is
    /// clipped from -1 to 1, counter-clockwise is the front, and a flat input comes from a primitive's last vertex.
    opengl,
};

/// Which GPU to take where there are several, as in a hybrid laptop.
enum class GpuPreference : uint8_t {
    system,            ///< The one that the system's settings choose for this program, which is usually the display's.
    high_performance,  ///< A discrete one.
    low_power,         ///< An integrated one.
};

struct DeviceDesc {
    std::string app;  ///< The program's name, for the driver and for the cache's folder.
    Backend backend = Backend::automatic;
    std::string adapter;  ///< Part of the name of the GPU to use. Empty leaves it to `gpu_preference`.
    /// Receives every error that no Result carries, one at a time, on any thread. It must not call the context, or
    /// wait on the device: its thread may be the one that a fence, a compile or the destructor is waiting for. Without
    /// one, the first few errors of each name go to standard error.
    std::function<void(const Error&)> on_error;
    /// Also turns on the driver's slow validation layer, with its synchronization checks. Its messages arrive as
    /// ErrorCode::driver_validation. Planish's own validation is always on.
    bool driver_validation = false;
    Linking linking = Linking::automatic;
    Submission submission = Submission::own_thread;
    /// The most threads that compile shaders, each of which costs the driver a few megabytes. Zero suits the machine.
    /// Work that no draw waits for leaves one of them idle or, with zero, one core.
    uint32_t compile_threads = 0;
    /// Bounds the uploads that the GPU has yet to consume. A program that gets further ahead is held back.
    uint64_t upload_budget = 256 << 20;
    Conventions conventions = Conventions::direct3d;
    StallPolicy stalls = StallPolicy::ladder;
    Interpreter interpreter = Interpreter::automatic;
    Force force = Force::none;
    CacheDesc cache;
    GpuPreference gpu_preference = GpuPreference::system;
    /// Hears of a call that was at fault and still did what Direct3D 11 or OpenGL would, once for each kind of fault.
    /// It is called as `on_error` is, which never hears of these. Without one, they go to standard error.
    std::function<void(const Error&)> on_warning;
};

struct DeviceInfo {
    std::string name;
    std::string driver;
    Backend backend = Backend::automatic;
    bool software = false;          ///< It rasterises on the CPU.
    bool fast_linking = false;      ///< Pipelines can be linked from parts.
    uint32_t max_texture_size = 0;  ///< For 1D, 2D and cube textures.
    uint32_t max_texture_3d_size = 0;
    uint32_t max_texture_layers = 0;
    uint32_t buffer_alignment = 0;      ///< Of the offset of a typed, structured or raw buffer's view. At most 256.
    uint32_t max_buffer_view_size = 0;  ///< Of a structured or raw buffer.
    uint32_t max_typed_buffer_elements = 0;
    uint64_t dedicated_memory = 0;  ///< Bytes of the GPU's own. Zero if it has none, or on Metal.
    uint64_t shared_memory = 0;     ///< Bytes of the system's that the GPU can use. Zero on Metal.
    float max_point_size = 1;
    float max_lod_bias = 0;
    uint32_t max_anisotropy = 1;
    uint32_t max_varyings = 0;                   ///< Registers of four components that a pixel shader can read.
    uint32_t max_storage_buffers = 0;            ///< Structured and raw buffers of one shader, read or written.
    uint32_t max_storage_textures = 0;           ///< Likewise RWTextures and RWBuffers.
    uint32_t max_threads = 0;                    ///< In a compute shader's group.
    std::array<uint32_t, 3> max_group_size{};    ///< Of that group, along each axis.
    uint32_t max_group_memory = 0;               ///< Bytes that its threads share.
    uint32_t sample_counts_without_targets = 1;  ///< The values of Targets::samples that work, or-ed together.
    bool cube_seams = false;                     ///< See SamplerDesc::seamless_cubes.
};

/// The driver's own objects. On Vulkan: VkInstance, VkPhysicalDevice, VkDevice, VkQueue and the queue's family.
/// On Metal: `device` is the MTLDevice, and `queue` the MTLCommandQueue or MTL4CommandQueue.
struct NativeDevice {
    void* instance = nullptr;
    void* adapter = nullptr;
    void* device = nullptr;
    void* queue = nullptr;
    uint32_t queue_family = 0;
};

/// On Vulkan, a VkImage. It is in VK_IMAGE_LAYOUT_GENERAL whenever it passes to or from Planish. On Metal, an
/// MTLTexture.
struct NativeTexture {
    uint64_t handle = 0;
    /// On Metal, instead of a handle: an IOSurfaceRef, and the plane whose memory a 2D texture is to share.
    void* io_surface = nullptr;
    uint32_t plane = 0;

    explicit operator bool() const { return handle != 0 || io_surface != nullptr; }
};

/// Totals since the device was created.
struct Statistics {
    uint64_t frames = 0;
    uint64_t draws = 0;
    uint64_t dispatches = 0;
    uint64_t render_passes = 0;
    uint64_t folded_clears = 0;  ///< Clears that became the load action of a pass with draws.
    uint64_t barriers = 0;
    uint64_t submissions = 0;
    uint64_t gpu_waits = 0;           ///< Times that a call on the context waited for the GPU.
    uint64_t upload_ring_bytes = 0;   ///< The ring's size now.
    uint64_t linked_pipelines = 0;    ///< Fast links of parts.
    uint64_t compiled_pipelines = 0;  ///< Whole, optimised pipelines.
    uint64_t compiled_shaders = 0;    ///< Single stages, for linking. Equal shaders count once.
    uint64_t generic_draws = 0;       ///< Times that a generic variant stood in, for one draw or a run of them.
    uint64_t interpreted_draws = 0;   ///< And dispatches.
    uint64_t skipped_draws = 0;       ///< Under StallPolicy::skip.
    uint64_t errors = 0;
    uint64_t warnings = 0;
};

}  // namespace planish
