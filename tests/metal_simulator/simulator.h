/// What a test can tell the Metal simulator, and ask of it. README.md describes it.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace planish::simulator {

enum class Gpu : uint8_t {
    metal4,  ///< An Apple GPU.
    metal3,  ///< The same, on a system older than Metal 4.
    mac2,    ///< An AMD GPU, with Metal 3 and memory of its own, in a Mac with an Intel processor.
    intel,   ///< The GPU in such a Mac's processor.
};

/// Any thread may change these at any time, but the first three only while no device is open.
struct Settings {
    std::atomic<Gpu> gpu = Gpu::metal4;  ///< Starts as PLANISH_SIMULATOR_GPU names it.
    /// The system of Gpu::metal4: 26 or 27. Starts as PLANISH_SIMULATOR_MACOS says. The other GPUs are on macOS 14.
    std::atomic<int> macos = 26;
    std::atomic<bool> has_bundle = true;                     ///< The program is an app, with a bundle identifier.
    std::atomic<bool> caches_pipelines = true;               ///< The system's cache, if any, holds pipelines too.
    std::atomic<uint64_t> working_set = uint64_t{16} << 30;  ///< recommendedMaxWorkingSetSize.
    /// A library takes 100 to 470 ms and a pipeline 5 ms. Starts on if PLANISH_SIMULATOR_COMPILE_TIMES is set.
    std::atomic<bool> compile_times = false;
    /// A wider render pass is checked, but takes no time and changes nothing. Starts as PLANISH_SIMULATOR_WIDEST_PASS.
    std::atomic<uint32_t> widest_pass = UINT32_MAX;
    std::atomic<uint32_t> latency_us = 500;  ///< From a commit until its work starts.
    std::atomic<uint32_t> refresh_rate = 240;
    std::atomic<bool> extended_range = true;  ///< An Apple GPU's display has EDR.
    std::atomic<bool> paused = false;         ///< No work starts.
    std::atomic<bool> out_of_memory = false;  ///< New buffers and textures are nil.
    /// Work ends with an error, and does nothing. Starts on if PLANISH_SIMULATOR_DEVICE_LOST is set.
    std::atomic<bool> device_lost = false;
};
Settings& settings();

/// Since the program started.
struct Counts {
    std::atomic<uint64_t> libraries, pipelines, specializations, binary_functions;
    /// What was not compiled: it came from a metallib, the system's cache or an archive.
    std::atomic<uint64_t> metallibs, cached_libraries, cached_pipelines, archive_hits;
    std::atomic<uint64_t> archived;  ///< Additions to archives, which count as nothing else.
    /// With Settings::compile_times: by how much the simulator's own work has outlasted the times that it stands for.
    std::atomic<uint64_t> overrun_us;
    std::atomic<uint64_t> commits, render_passes, pipeline_changes, draws, barriers;
    /// What render passes move between tiles and memory. A resolve stores its result.
    std::atomic<uint64_t> loaded_bytes, stored_bytes;
    /// The barriers that make later vertices wait for earlier fragments, so that passes cannot overlap.
    std::atomic<uint64_t> vertex_waits;
    std::atomic<uint64_t> captures_started, captures_stopped;
};
Counts& counts();

/// The folder in which the system remembers what it has compiled, as macOS does for each program. It starts
/// as PLANISH_SIMULATOR_SYSTEM_CACHE names it. Without one, everything is compiled.
void set_system_cache(std::string folder);

/// Where the program's archives leave their `gpuarchiver-*` folders.
std::string archiver_root();

/// A library with a real `.metallib`'s header, and the MSL in place of its code. Only the simulator can load it.
std::string metallib_of(std::string_view msl);

/// How long a library of that much MSL takes while Settings::compile_times is on.
std::chrono::microseconds library_time(size_t text_bytes);

/// The descriptor of the last pipeline that was compiled, as text.
std::string last_pipeline();

/// Whether this thread is running the simulator's code and not the program's, for tests that count allocations.
bool is_inside();

/// Waits for all committed work, then gives the classes of the objects that somebody still owns.
std::vector<std::string> live_objects();

/// What a layer last showed.
struct Screen {
    uint32_t width = 0, height = 0;
    std::string format;       ///< Such as "BGRA8Unorm".
    std::string color_space;  ///< Such as "kCGColorSpaceSRGB".
    bool extended_range = false, has_edr_metadata = false, opaque = false;
    std::vector<std::array<float, 4>> pixels;  ///< Red first, by rows from the top.
    uint64_t presents = 0;
};

/// Owns a CAMetalLayer.
class Layer {
public:
    Layer();
    Layer(const Layer&) = delete;
    Layer& operator=(const Layer&) = delete;
    ~Layer();

    void* get() const { return layer_; }
    Screen screen() const;
    /// While it is held, the compositor gives no drawable back.
    void hold(bool held);

private:
    void* layer_;
};

/// Owns an IOSurface of one plane, whose rows are packed.
class Surface {
public:
    Surface(uint32_t width, uint32_t height, uint32_t texel_bytes = 4);
    Surface(const Surface&) = delete;
    Surface& operator=(const Surface&) = delete;
    ~Surface();

    void* get() const { return surface_; }
    std::span<std::byte> bytes() const;

private:
    void* surface_;
};

}  // namespace planish::simulator
#pragma GCC visibility pop
