#include "desktop.h"

#include <charconv>
#include <cstdlib>
#include <iostream>
#include <string_view>

#define GLFW_INCLUDE_NONE
#define GLFW_EXPOSE_NATIVE_X11
#include <GLFW/glfw3.h>
#include <GLFW/glfw3native.h>

namespace {

bool parse_count(std::string_view text, uint64_t& count) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    return error == std::errc() && end == text.data() + text.size();
}

}  // namespace

void quit(const planish::Error& error) {
    std::cerr << error.message << '\n';
    std::_Exit(1);
}

Desktop::Desktop(const char* title, int argc, char** argv) : device_desc_{.app = title} {
    for (int i = 1; i < argc; ++i) {
        const std::string_view option = argv[i];
        if (option == "--validate") {
            device_desc_.driver_validation = true;
        } else if (option == "--adapter" && i + 1 < argc) {
            device_desc_.adapter = argv[++i];
        } else if (option != "--frames" || ++i == argc || !parse_count(argv[i], frames_left_)) {
            std::cerr << "usage: " << argv[0] << " [--frames N] [--adapter NAME] [--validate]\n";
            std::exit(2);
        }
    }
    glfwSetErrorCallback([](int, const char* message) { std::cerr << message << '\n'; });
#ifdef GLFW_PLATFORM_X11
    glfwInitHint(GLFW_PLATFORM, GLFW_PLATFORM_X11);
#endif
    if (!glfwInit()) std::exit(1);
    glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
    window_ = glfwCreateWindow(960, 540, title, nullptr, nullptr);
    if (!window_) std::exit(1);
}

Desktop::~Desktop() {
    glfwTerminate();
}

planish::WindowDesc Desktop::window_desc() const {
    planish::WindowDesc desc{.native = planish::XlibWindow{glfwGetX11Display(), glfwGetX11Window(window_)},
                             .pacing = planish::Pacing::paced};
    GLFWmonitor* monitor = glfwGetPrimaryMonitor();
    const GLFWvidmode* mode = monitor ? glfwGetVideoMode(monitor) : nullptr;
    if (mode && mode->refreshRate > 0) desc.refresh_rate = float(mode->refreshRate);
    return desc;
}

bool Desktop::next_frame() {
    glfwPollEvents();
    while (size().empty() && !glfwWindowShouldClose(window_)) glfwWaitEvents();
    return frames_left_-- > 0 && !glfwWindowShouldClose(window_) && glfwGetKey(window_, GLFW_KEY_ESCAPE) != GLFW_PRESS;
}

planish::WindowSize Desktop::size() const {
    int width = 0, height = 0;
    if (!glfwGetWindowAttrib(window_, GLFW_ICONIFIED)) glfwGetFramebufferSize(window_, &width, &height);
    return {uint32_t(width), uint32_t(height)};
}

void Desktop::finish(const planish::Window& window) {
    window.wait_until_shown(std::chrono::seconds(10));
    const planish::FrameCounts frames = window.status().frames;
    std::cout << frames.presented << " frames: " << frames.shown << " shown, " << frames.dropped << " dropped, "
              << frames.repeated << " repeats\n";
}
