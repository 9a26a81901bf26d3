/// An Xvfb of the test's own, and a client of it. Xlib's macros stay behind this header.
#pragma once

#include <array>
#include <functional>

#include "planish/window.h"
#include "present/child_process.h"

namespace planish::test {

using Rgb = std::array<int, 3>;

struct Screenshot {
    WindowSize size;
    std::vector<Rgb> pixels;

    Rgb at(uint32_t x, uint32_t y) const { return pixels.at(y * size.width + x); }
};

class XServer {
public:
    /// With GLX it starts more slowly, and has hundreds of visuals instead of one.
    enum Extensions { without_glx, with_glx };

    explicit XServer(WindowSize screen = {320, 240}, int depth = 24, Extensions extensions = without_glx);
    ~XServer();

    /// "DISPLAY=:n"
    const std::string& variable() const { return variable_; }
    const ChildProcess& process() const { return process_; }

    /// A mapped window at the top of the screen.
    XlibWindow open_window(int x, WindowSize size) const;
    XcbWindow as_xcb(const XlibWindow& window) const;
    void resize(const XlibWindow& window, WindowSize size) const;
    void set_mapped(const XlibWindow& window, bool mapped) const;
    void destroy(const XlibWindow& window) const;

    /// Part of the top of the screen, after everything that was sent on this client's connection. The channels have
    /// as many bits as the screen's.
    Screenshot screenshot(int x, WindowSize size) const;

    /// For what another client draws: takes screenshots until one passes, for up to a minute, and returns the last.
    Screenshot await_screenshot(WindowSize size, const std::function<bool(const Screenshot&)>& passes) const;

private:
    ChildProcess process_;
    std::string variable_;
    void* display_ = nullptr;
};

}  // namespace planish::test
