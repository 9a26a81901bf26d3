/// Shows textures in windows, without making the render loop wait for any of them.
///
///     auto window = planish::Window::create(device, {.native = planish::XlibWindow{display, id}}).value();
///     while (running) {
///         draw_scene(gpu, scene);
///         window.present(scene);  // returns at once
///         gpu.end_frame();
///     }
///
/// Planish opens no window and reads no event: that is for your toolkit. docs/presentation.md has the details.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <variant>

#include "planish/resources.h"
#include "planish/result.h"

namespace planish {

class Device;

/// Another thread will use the display, so before libX11 1.8 the program must have called XInitThreads.
struct XlibWindow {
    void* display = nullptr;   ///< Display*
    unsigned long window = 0;  ///< Window
};

struct XcbWindow {
    void* connection = nullptr;  ///< xcb_connection_t*
    uint32_t window = 0;         ///< xcb_window_t
};

struct WaylandWindow {
    void* display = nullptr;  ///< wl_display*
    void* surface = nullptr;  ///< wl_surface*, with its role given and its first configure event acknowledged.
};

/// Planish sets the layer's device, format, colour space and drawable size. Tell the size with Window::resize.
struct MetalWindow {
    void* layer = nullptr;  ///< CAMetalLayer*, which is retained.
};

/// The display or connection must outlive the Window, and so must a wl_surface. An X11 window need not.
using NativeWindow = std::variant<XlibWindow, XcbWindow, WaylandWindow, MetalWindow>;

enum class Pacing : uint8_t {
    /// present() never waits for the display, which shows the newest finished frame at each refresh. For programs with
    /// a clock of their own, or with several windows.
    mailbox,
    /// Every frame is shown, and present() holds the loop to the display's rate. For games.
    paced,
};

/// In every space, a texture of a float format holds linear light with BT.709 primaries, and one of an sRGB format
/// holds sRGB. A texture of any other format holds sRGB too, except under `hdr10`.
enum class ColorSpace : uint8_t {
    srgb,   ///< Standard range. Eight-bit values reach the display unchanged, and linear 1 is white.
    scrgb,  ///< Linear 1 is 80 nits, and values may be above 1 or below 0.
    hdr10,  ///< A unorm format holds the PQ curve, with BT.2020 primaries.
};

struct WindowSize {
    uint32_t width = 0;
    uint32_t height = 0;

    bool empty() const { return width == 0 || height == 0; }
    bool operator==(const WindowSize&) const = default;
};

struct WindowDesc {
    NativeWindow native;
    Pacing pacing = Pacing::mailbox;
    /// What the frames are in. Where the display lacks it they are converted: to the other HDR space, or else to sRGB.
    ColorSpace color_space = ColorSpace::srgb;
    /// How bright white paper is when converting between HDR and sRGB. Zero: 80 nits for scRGB, 203 for HDR10.
    float white_nits = 0;
    /// The display's, in hertz. Repeats are counted by it, and it sets the pace where the driver has none.
    float refresh_rate = 60;
    /// How long a paced present() waits for a display that takes no frames, as when the window is hidden. After that
    /// the loop goes on at `refresh_rate` and frames are dropped, until the display takes one again.
    std::chrono::milliseconds patience{250};
};

enum class WindowState : uint8_t {
    open,
    minimised,  ///< It has no area. The newest frame is kept for when it has.
    closed,     ///< The native window or the device is gone, for good. Frames are dropped.
};

/// Totals since the window was created. Each frame that is presented is later either shown or dropped.
struct FrameCounts {
    uint64_t presented = 0;
    uint64_t shown = 0;
    uint64_t dropped = 0;   ///< A newer frame took its place first, or the window was closed.
    uint64_t repeated = 0;  ///< Refreshes at which a frame stayed up because the next was late, judged by the clock.
};

struct WindowStatus {
    WindowState state = WindowState::open;
    WindowSize size;                            ///< In pixels, as last shown. Empty before the first frame.
    ColorSpace color_space = ColorSpace::srgb;  ///< What the display is given.
    FrameCounts frames;
};

/// Presents to one native window from a thread of its own. Only the context's thread may call present(); any thread
/// may call the rest.
class Window {
public:
    static Result<Window> create(const Device& device, const WindowDesc& desc);

    /// A Window that has been moved from may only be assigned to or destroyed.
    Window(Window&&) noexcept;
    Window& operator=(Window&&) noexcept;
    /// Drops the frames that are still waiting. Afterwards nothing touches the native window.
    ~Window();

    /// Shows the first mip and layer of a 2D colour texture, as it is after all earlier calls on the context, stretched
    /// to fill the window. The texture is copied, so it may be drawn to or destroyed at once. Several samples are
    /// averaged, and alpha is ignored. This flushes the context and leaves its state alone.
    void present(Texture texture);

    /// Tells the window's new size in pixels, or zero while it is minimised, and shows the last frame again at that
    /// size. Without this call an X11 window's size is noticed at the next frame, and any other window takes the size
    /// of its frames.
    void resize(uint32_t width, uint32_t height);

    /// Whether the display takes this space as it is.
    bool supports(ColorSpace color_space) const;
    /// Changes WindowDesc::color_space for the frames presented from now on.
    void set_color_space(ColorSpace color_space);

    WindowStatus status() const;

    /// Waits until the last frame presented has gone to the window system. False if the time ran out, or if the
    /// window is minimised or closed.
    bool wait_until_shown(std::chrono::milliseconds timeout) const;

private:
    struct State;
    explicit Window(std::unique_ptr<State> state);

    std::unique_ptr<State> state_;
};

}  // namespace planish
