/// The windows and pixmaps in which surfaces are shown.
#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "planish/window.h"

namespace planish::gl {

/// A refresh of a display whose own clock Planish cannot see.
inline constexpr std::chrono::nanoseconds refresh_period{1'000'000'000 / 60};

class NativeDrawable {
public:
    NativeDrawable() = default;
    NativeDrawable(const NativeDrawable&) = delete;
    virtual ~NativeDrawable() = default;

    /// In pixels. Empty if it has gone.
    virtual WindowSize size() = 0;
    /// Shows a texture of four bytes a texel and one sample. This and the next need the device's lock.
    virtual void show(Texture frame) = 0;
    /// Replaces such a texture's contents with what a pixmap holds.
    virtual void fetch(Texture) {}

    /// Waits until the next frame is due, so many refreshes after the last. It needs no lock.
    void wait_for_turn(int interval);

protected:
    /// Shows frames through a swap chain from now on. It fails if the driver cannot.
    Result<> open_swap_chain(const NativeWindow& native);

    std::optional<Window> swap_chain_;

private:
    std::chrono::steady_clock::time_point last_turn_;
};

#ifdef __APPLE__
/// Of a CALayer.
Result<std::unique_ptr<NativeDrawable>> open_layer(void* layer);
#else
/// Of a wl_egl_window.
Result<std::unique_ptr<NativeDrawable>> open_wayland_window(void* display, void* window);
#endif

}  // namespace planish::gl
