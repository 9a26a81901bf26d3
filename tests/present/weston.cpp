#include "present/weston.h"

#include <fmt/core.h>
#include <wayland-client.h>

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <thread>

#include "xdg-shell.h"
// The protocol's tables are C that is also C++, once the header has given them their linkage.
#include "xdg-shell.inc"

namespace planish::test {

struct Weston::Client {
    ~Client() {
        for (; !proxies.empty(); proxies.pop_back()) wl_proxy_destroy(static_cast<wl_proxy*>(proxies.back()));
        if (display) wl_display_disconnect(display);
    }

    template <typename Proxy>
    Proxy* own(Proxy* proxy) {
        proxies.push_back(proxy);
        return proxy;
    }

    static void on_global(void* data, wl_registry* registry, uint32_t name, const char* interface, uint32_t) {
        auto& client = *static_cast<Client*>(data);
        const auto bind = [&]<typename Proxy>(Proxy*& proxy, const wl_interface& wanted) {
            if (std::string_view(interface) != wanted.name) return;
            proxy = client.own(static_cast<Proxy*>(wl_registry_bind(registry, name, &wanted, 1)));
        };
        bind(client.compositor, wl_compositor_interface);
        bind(client.shell, xdg_wm_base_interface);
    }

    wl_display* display = nullptr;
    wl_compositor* compositor = nullptr;
    xdg_wm_base* shell = nullptr;
    bool configured = false;  ///< The newest window.
    std::vector<void*> proxies;
};

Weston::Weston(const XServer& host, WindowSize screen)
    : folder_(std::filesystem::temp_directory_path() / "planish-weston-XXXXXX"), client_(std::make_unique<Client>()) {
    if (!mkdtemp(folder_.data())) throw std::runtime_error("cannot make " + folder_);
    process_ = std::make_unique<ChildProcess>(
        std::vector<std::string>{"weston", "--no-config", "--backend=x11-backend.so", "--use-pixman", "--no-input",
                                 "--shell=kiosk-shell.so", "--socket=wayland", fmt::format("--width={}", screen.width),
                                 fmt::format("--height={}", screen.height)},
        std::vector<std::string>{host.variable(), "XDG_RUNTIME_DIR=" + folder_});
    setenv("WAYLAND_DISPLAY", (folder_ + "/wayland").c_str(), 1);
    unsetenv("WAYLAND_SOCKET");
    for (int tries = 0; !(client_->display = wl_display_connect(nullptr)); ++tries) {
        if (tries == 3000) throw std::runtime_error("weston did not start: " + process_->read_line());
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    static constexpr wl_registry_listener listener{Client::on_global, [](void*, wl_registry*, uint32_t) {}};
    wl_registry_add_listener(client_->own(wl_display_get_registry(client_->display)), &listener, client_.get());
    wl_display_roundtrip(client_->display);
    if (!client_->compositor || !client_->shell) throw std::runtime_error("weston offers no xdg_wm_base");
}

Weston::~Weston() {
    unsetenv("WAYLAND_DISPLAY");
    client_.reset();
    quit();
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
}

void Weston::quit() {
    process_.reset();
}

WaylandWindow Weston::open_hidden_surface() {
    return {client_->display, client_->own(wl_compositor_create_surface(client_->compositor))};
}

WaylandWindow Weston::open_window() {
    const WaylandWindow window = open_hidden_surface();
    auto* surface = static_cast<wl_surface*>(window.surface);
    xdg_surface* role = client_->own(xdg_wm_base_get_xdg_surface(client_->shell, surface));
    client_->own(xdg_surface_get_toplevel(role));
    static constexpr xdg_surface_listener listener{[](void* configured, xdg_surface* self, uint32_t serial) {
        xdg_surface_ack_configure(self, serial);
        *static_cast<bool*>(configured) = true;
    }};
    bool& configured = client_->configured = false;
    xdg_surface_add_listener(role, &listener, &configured);
    wl_surface_commit(surface);
    while (!configured) {
        if (wl_display_dispatch(client_->display) < 0) throw std::runtime_error("weston closed the connection");
    }
    return window;
}

}  // namespace planish::test
