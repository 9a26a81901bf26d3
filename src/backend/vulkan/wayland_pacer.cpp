#include "backend/vulkan/wayland_pacer.h"

#include <dlfcn.h>
#include <poll.h>

#include <utility>

namespace planish::backend::vulkan {

/// The little of wayland-client-core.h that is needed, with its opaque pointers as void*. All of it is in 1.11.
struct WaylandPacer::Client {
    template <typename Symbol>
    Symbol* find(const char* name) const {
        return library ? reinterpret_cast<Symbol*>(dlsym(library, name)) : nullptr;
    }
    ~Client() {
        if (library) dlclose(library);
    }

    void* library = dlopen("libwayland-client.so.0", RTLD_LAZY | RTLD_NOLOAD);
    const void* callback_interface = find<const void>("wl_callback_interface");
#define PLANISH_WAYLAND_FUNCTION(name, ...) std::add_pointer_t<__VA_ARGS__> name = find<__VA_ARGS__>("wl_" #name)
    PLANISH_WAYLAND_FUNCTION(display_create_queue, void*(void* display));
    PLANISH_WAYLAND_FUNCTION(display_get_fd, int(void* display));
    PLANISH_WAYLAND_FUNCTION(display_flush, int(void* display));
    PLANISH_WAYLAND_FUNCTION(display_prepare_read_queue, int(void* display, void* queue));
    PLANISH_WAYLAND_FUNCTION(display_read_events, int(void* display));
    PLANISH_WAYLAND_FUNCTION(display_cancel_read, void(void* display));
    PLANISH_WAYLAND_FUNCTION(display_dispatch_queue_pending, int(void* display, void* queue));
    PLANISH_WAYLAND_FUNCTION(event_queue_destroy, void(void* queue));
    PLANISH_WAYLAND_FUNCTION(proxy_create_wrapper, void*(void* proxy));
    PLANISH_WAYLAND_FUNCTION(proxy_wrapper_destroy, void(void* wrapper));
    PLANISH_WAYLAND_FUNCTION(proxy_set_queue, void(void* proxy, void* queue));
    PLANISH_WAYLAND_FUNCTION(proxy_marshal_constructor, void*(void* proxy, uint32_t opcode, const void* type, ...));
    PLANISH_WAYLAND_FUNCTION(proxy_add_listener, int(void* proxy, const void* listener, void* data));
    PLANISH_WAYLAND_FUNCTION(proxy_destroy, void(void* proxy));
#undef PLANISH_WAYLAND_FUNCTION
};

Result<std::unique_ptr<WaylandPacer>> WaylandPacer::create(const WaylandWindow& window) {
    auto client = std::make_unique<Client>();
    if (!client->proxy_create_wrapper) {
        return Error{ErrorCode::unsupported_feature,
                     "a Wayland window needs the program to have loaded libwayland-client.so.0, version 1.11 or later"};
    }
    return std::unique_ptr<WaylandPacer>(new WaylandPacer(std::move(client), window));
}

WaylandPacer::WaylandPacer(std::unique_ptr<Client> client, const WaylandWindow& window)
    : client_(std::move(client)),
      display_(window.display),
      queue_(client_->display_create_queue(display_)),
      surface_(client_->proxy_create_wrapper(window.surface)) {
    client_->proxy_set_queue(surface_, queue_);
}

WaylandPacer::~WaylandPacer() {
    cancel();
    client_->proxy_wrapper_destroy(surface_);
    client_->event_queue_destroy(queue_);
}

void WaylandPacer::request() {
    constexpr uint32_t wl_surface_frame = 3;
    static constexpr auto on_done =
        +[](void* pacer, void* /*callback*/, uint32_t /*time*/) { static_cast<WaylandPacer*>(pacer)->cancel(); };
    cancel();
    callback_ = client_->proxy_marshal_constructor(surface_, wl_surface_frame, client_->callback_interface, nullptr);
    if (callback_) client_->proxy_add_listener(callback_, &on_done, this);
}

void WaylandPacer::cancel() {
    if (callback_) client_->proxy_destroy(std::exchange(callback_, nullptr));
}

Result<SwapResult> WaylandPacer::wait(std::chrono::milliseconds timeout) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point deadline = Clock::now() + timeout;
    while (client_->display_dispatch_queue_pending(display_, queue_) >= 0) {
        if (!callback_) return SwapResult::done;
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
        if (left <= 0) return SwapResult::timed_out;
        if (client_->display_prepare_read_queue(display_, queue_) != 0) continue;
        client_->display_flush(display_);
        pollfd socket{client_->display_get_fd(display_), POLLIN};
        if (poll(&socket, 1, int(left)) <= 0) {
            client_->display_cancel_read(display_);
        } else if (client_->display_read_events(display_) < 0) {
            break;
        }
    }
    return Error{ErrorCode::window_closed, "the connection to the Wayland compositor has ended"};
}

}  // namespace planish::backend::vulkan
