/// One way to do the workload. A renderer that cannot start throws std::runtime_error.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "planish/device.h"
#include "workload.h"

namespace planish::bench {

class Renderer {
public:
    virtual ~Renderer() = default;

    virtual std::string device_name() const = 0;

    /// Makes the next pixel shader, with shader_gain(index), as a program would while loading.
    virtual void add_shader(uint32_t index) = 0;

    /// Waits until the GPU has finished the frame that is frames_in_flight before the next. Some drivers spin here,
    /// so the CPU time of this call is not counted.
    virtual void wait_for_turn() = 0;

    /// Records and submits a frame.
    virtual void draw(const Frame& frame) = 0;

    /// Uploads a 4K frame, draws it to a target and starts reading that back. Then copies to `out` the frame that was
    /// given frames_in_flight calls earlier, if there is one.
    virtual void stream(const VideoFrame& in, VideoFrame& out) = 0;

    /// Waits until the GPU has finished everything.
    virtual void finish() = 0;

    virtual Pixels read_target(uint32_t target) = 0;
};

/// How OpenGL is given data that changes with each draw. Which is faster depends on the driver.
enum class Streaming : uint8_t {
    classic,     ///< glUniform, and buffers orphaned by an invalidating map.
    persistent,  ///< Fenced rings in persistently mapped buffers.
};

std::unique_ptr<Renderer> make_planish_renderer(Submission submission);

/// Takes the Vulkan device of this name.
std::unique_ptr<Renderer> make_vulkan_renderer(const std::string& device_name);

/// Takes a software rasteriser, or else the first GPU. It must be the thread's only OpenGL renderer.
std::unique_ptr<Renderer> make_opengl_renderer(Streaming streaming, bool software);

}  // namespace planish::bench
