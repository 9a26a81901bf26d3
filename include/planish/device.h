/// A GPU, and the resources that live on it.
///
///     auto device = planish::Device::create({.app = "my-game"}).value();
///     auto scene = device.create_texture({.width = 1280, .height = 720, .target = true}).value();
///     auto vertex = device.create_shader(source.compile("vs").value()).value();  // compiles off this thread
///     auto pixel = device.create_shader(source.compile("ps").value()).value();
///
///     auto& gpu = device.context();
///     gpu.set_target(scene);
///     gpu.set_shaders(vertex, pixel);
///     gpu.set_uniform(pixel, "radius", 4.0f);
///     gpu.draw(3);
///     auto pixels = gpu.read(scene).value();
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "planish/cache.h"
#include "planish/context.h"
#include "planish/pipelines.h"
#include "planish/resources.h"
#include "planish/result.h"
#include "planish/shader.h"

namespace planish {

namespace context {
struct DeviceState;
}

/// `automatic` is Metal on a Mac (4 where the GPU has it), and Vulkan elsewhere.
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

struct DeviceDesc {
    std::string app;  ///< The program's name, for the driver and for the cache's folder.
    Backend backend = Backend::automatic;
    std::string adapter;  ///< Part of the name of the GPU to use. Empty takes the most capable.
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

/// Copies are cheap and name the same device, which lasts until the last one goes and then frees all its resources.
/// Any thread may call any function.
class Device {
public:
    static Result<Device> create(const DeviceDesc& desc = {});

    const DeviceInfo& info() const;
    Conventions conventions() const;
    FormatSupport support(Format format) const;
    Context& context() const;

    Result<Buffer> create_buffer(const BufferDesc& desc) const;
    Result<Texture> create_texture(const TextureDesc& desc) const;
    Result<Sampler> create_sampler(const SamplerDesc& desc = {}) const;
    /// Returns at once; the driver compiles on worker threads.
    Result<Shader> create_shader(ShaderCode code, const ShaderDesc& desc = {}) const;
    /// One layout serves every vertex shader whose inputs it covers.
    Result<InputLayout> create_input_layout(std::span<const VertexAttribute> attributes) const;
    Result<Query> create_query(QueryType type) const;

    /// The handle is stale at once. The object goes when the GPU has finished with it. The zero handle is ignored.
    void destroy(Buffer buffer) const;
    void destroy(Texture texture) const;
    void destroy(Sampler sampler) const;
    void destroy(Shader shader) const;
    void destroy(InputLayout layout) const;
    void destroy(Query query) const;
    template <typename First, typename Second, typename... Rest>
    void destroy(Handle<First> first, Handle<Second> second, Handle<Rest>... rest) const {
        destroy(first);
        destroy(second, rest...);
    }

    /// As created, with counts filled in and without data. Null for a stale handle; valid until the handle is
    /// destroyed.
    const BufferDesc* describe(Buffer buffer) const;
    const TextureDesc* describe(Texture texture) const;
    const Reflection* describe(Shader shader) const;

    /// Finds `tint`, `lights[2].color`, or `weights[3]` and the elements after it, in any of a shader's constant
    /// buffers.
    Result<UniformHandle> find_uniform(Shader shader, std::string_view name) const;

    /// Whether a shader has compiled as far as it can without the state of a draw. True too if it never will.
    bool ready(Shader shader) const;
    /// Of the compiles that creating shaders, drawing and Context::prepare have started.
    Progress compile_progress() const;
    void wait_for_compiles() const;
    /// Of the shaders and pipelines that are being compiled because the cache lists them.
    Progress prewarm_progress() const;
    void wait_for_prewarm() const;
    StallReport stall_report() const;

    /// Whether the GPU has passed the fence. After device loss every fence has passed.
    bool passed(Fence fence) const;
    void wait(Fence fence) const;
    /// The device was lost, which on_error has been told. Calls are still safe, and do nothing on the GPU.
    bool lost() const;

    /// Uses a texture made outside Planish, as `desc` describes it. The caller keeps it alive until the handle is
    /// destroyed and a later fence has passed. It must allow sampling, copies both ways, and what `desc` asks for.
    Result<Texture> wrap_texture(NativeTexture native, const TextureDesc& desc) const;
    /// Zero for a stale handle or Memory::readback. Flush before using it.
    NativeTexture native(Texture texture) const;
    /// Calls `use` with sole use of the queue, after everything flushed so far has been submitted to it. Work submitted
    /// there must begin and end with a full memory barrier.
    void with_native(const std::function<void(const NativeDevice&)>& use) const;

    bool operator==(const Device&) const = default;

private:
    friend struct context::DeviceState;
    explicit Device(std::shared_ptr<context::DeviceState> state) : state_(std::move(state)) {}

    std::shared_ptr<context::DeviceState> state_;
};

}  // namespace planish
