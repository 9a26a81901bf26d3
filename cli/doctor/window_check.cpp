// Shows frames in a real window. GLFW makes it, and is opened at run time so that no other command needs a display's
// libraries.
#include <dlfcn.h>

#include <chrono>
#include <cstdlib>
#include <initializer_list>

#include "doctor/check.h"
#include "planish/window.h"

namespace planish::cli {
namespace {

constexpr uint32_t window_width = 320, window_height = 180, frames_to_show = 30;

// From GLFW/glfw3.h.
constexpr int glfw_client_api = 0x22001, glfw_no_api = 0;

/// A shared library whose functions are called by name. It stays loaded.
class Library {
public:
    /// Looks where the system does, and then in the `folders`.
    explicit Library(const char* file, std::initializer_list<const char*> folders = {})
        : handle_(dlopen(file, RTLD_NOW)) {
        for (const char* folder : folders) {
            if (!handle_) handle_ = dlopen(fmt::format("{}/{}", folder, file).c_str(), RTLD_NOW);
        }
        if (!handle_) throw NotTried{fmt::format("it needs {}", file)};
    }

    /// Gives zero if the library lacks the function.
    template <typename Returned = void, typename... Arguments>
    Returned call(const char* name, Arguments... arguments) const {
        const auto function = reinterpret_cast<Returned (*)(Arguments...)>(dlsym(handle_, name));
        return function ? function(arguments...) : Returned();
    }

private:
    void* handle_;
};

/// Gives the window's view a CAMetalLayer of its own.
MetalWindow attach_metal_layer(void* cocoa_window) {
    const Library quartz("/System/Library/Frameworks/QuartzCore.framework/QuartzCore"),
        objc("/usr/lib/libobjc.A.dylib");
    const auto send = [&](void* receiver, const char* selector, auto... arguments) {
        return objc.call<void*>("objc_msgSend", receiver, objc.call<void*>("sel_registerName", selector), arguments...);
    };
    void* view = send(cocoa_window, "contentView");
    void* layer = send(objc.call<void*>("objc_getClass", "CAMetalLayer"), "new");
    send(view, "setLayer:", layer);
    send(view, "setWantsLayer:", true);
    return {layer};
}

/// GLFW has each system's functions only if it was built for that system, and they give null on another.
NativeWindow native_window(const Library& glfw, void* window) {
    if (void* cocoa = glfw.call<void*>("glfwGetCocoaWindow", window)) return attach_metal_layer(cocoa);
    if (void* display = glfw.call<void*>("glfwGetWaylandDisplay"))
        return WaylandWindow{display, glfw.call<void*>("glfwGetWaylandWindow", window)};
    return XlibWindow{glfw.call<void*>("glfwGetX11Display"), glfw.call<unsigned long>("glfwGetX11Window", window)};
}

std::string show_frames(Examination& examination, const Library& glfw, const NativeWindow& native) {
    const Device device = examination.open();
    if (device.info().backend != Backend::vulkan && !std::holds_alternative<MetalWindow>(native))
        throw NotTried{"Metal shows frames only in a Mac's windows"};
    const Texture frame =
        or_throw(device.create_texture({.width = window_width, .height = window_height, .target = true}));
    Window window = or_throw(Window::create(device, {.native = native, .pacing = Pacing::paced}));
    window.resize(window_width, window_height);
    const auto start = std::chrono::steady_clock::now();
    for (uint32_t i = 0; i < frames_to_show; ++i) {
        glfw.call("glfwPollEvents");
        device.context().clear(frame, {0.7, 0.4, static_cast<double>(i) / frames_to_show, 1});
        window.present(frame);
        device.context().end_frame();
    }
    const bool finished = window.wait_until_shown(std::chrono::seconds(10));
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    const FrameCounts frames = window.status().frames;
    examination.note("frames shown", fmt::format("{} of {}", frames.shown, frames.presented));
    examination.note("a frame, ms", took.count() / frames_to_show);
    return finished && frames.shown ? "" : "the display did not take the last frame";
}

}  // namespace

std::string show_a_window(Examination& examination) {
#ifdef __APPLE__
    // macOS does not search the folders of Homebrew and MacPorts.
    const Library glfw("libglfw.3.dylib", {"/opt/homebrew/lib", "/usr/local/lib", "/opt/local/lib"});
#else
    if (!std::getenv("DISPLAY") && !std::getenv("WAYLAND_DISPLAY")) throw NotTried{"there is no display"};
    const Library glfw("libglfw.so.3");
#endif
    if (!glfw.call<int>("glfwInit") || !glfw.call<void*>("glfwGetPrimaryMonitor"))
        throw NotTried{"there is no display"};
    glfw.call("glfwWindowHint", glfw_client_api, glfw_no_api);
    void* const none = nullptr;
    void* window = glfw.call<void*>("glfwCreateWindow", window_width, window_height, "planish doctor", none, none);
    if (!window) return "GLFW could not make a window";
    std::string fault = show_frames(examination, glfw, native_window(glfw, window));
    glfw.call("glfwTerminate");
    return fault;
}

}  // namespace planish::cli
