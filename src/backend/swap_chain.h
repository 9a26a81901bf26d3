/// The part of the back-end interface that reaches a window.
#pragma once

#include <bitset>
#include <chrono>
#include <memory>
#include <optional>

#include "backend/backend.h"
#include "planish/window.h"

namespace planish::backend {

using ColorSpaces = std::bitset<3>;  ///< Indexed by ColorSpace.

/// What the window system says of a window now.
struct Surface {
    std::optional<WindowSize> size;  ///< Nothing where the program picks the size, as on Wayland.
    ColorSpaces color_spaces;        ///< Always has sRGB.
};

struct FrameDesc {
    Format format = Format::none;
    WindowSize size;

    TextureDesc texture_desc() const {
        return {.format = format, .width = size.width, .height = size.height, .layers = 1};
    }
    bool operator==(const FrameDesc&) const = default;
};

/// A picture that the device writes and one swap chain reads. Destroy it before the swap chain, on any thread, once
/// neither is using it.
struct SharedFrame : Object {
    FrameDesc desc;
    std::unique_ptr<Texture> texture;  ///< The device's. Write it between an Activate and a HandOver.
};

/// Shaders that cover the target when three vertices are drawn. The pixel shader reads one texture, with a linear
/// sampler; it sees an sRGB frame's stored values, and what it writes is stored as it is.
struct ShowShaders {
    ShaderCode vertex;
    ShaderCode pixel;
};

enum class SwapResult : uint8_t {
    done,
    timed_out,
    outdated,  ///< The window has changed: configure again, and show the frame again.
};

/// The images of one window. Whatever a call waits for, it holds nothing that the device or another swap chain needs.
/// The exception is a Vulkan driver that cannot share memory, where a present holds the device's queue.
///
/// create_frame may be called from any thread, and the rest from one at a time. When the native window is gone, they
/// fail with ErrorCode::window_closed.
class SwapChain : public Object {
public:
    virtual Created<SharedFrame> create_frame(const FrameDesc& desc) = 0;

    /// Whether acquire and show keep to the display's refresh. If not, the caller must keep time.
    virtual bool follows_display() const = 0;

    virtual Result<Surface> query() = 0;

    /// Makes new images, and gives up one that was acquired.
    virtual Result<SwapResult> configure(WindowSize size, ColorSpace color_space) = 0;

    /// For every later show.
    virtual Result<> set_shaders(const ShowShaders& shaders) = 0;

    /// Waits until the display is ready for another image. With one already acquired, it is done at once.
    virtual Result<SwapResult> acquire(std::chrono::milliseconds timeout) = 0;

    /// Draws a frame that the device has finished to the acquired image, and presents that. On return the frame is
    /// no longer in use.
    virtual Result<SwapResult> show(const SharedFrame& frame) = 0;
};

}  // namespace planish::backend
