/// A Wayland compositor of the test's own, and a client of it. It runs inside an X server, where it can be seen.
#pragma once

#include <memory>

#include "present/x_server.h"

namespace planish::test {

class Weston {
public:
    /// It fills the X screen, and centres each window on black. It sets WAYLAND_DISPLAY, so make it before the device.
    Weston(const XServer& host, WindowSize screen);
    ~Weston();

    WaylandWindow open_window();
    /// A surface with no role. Like a hidden window, it is never asked for a frame.
    WaylandWindow open_hidden_surface();

    /// Ends the compositor under its client.
    void quit();

private:
    struct Client;

    std::string folder_;
    std::unique_ptr<ChildProcess> process_;
    std::unique_ptr<Client> client_;
};

}  // namespace planish::test
