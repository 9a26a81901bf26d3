/// What the examples need from the desktop: a command line, and a window from GLFW.
#pragma once

#include <planish/device.h>
#include <planish/window.h>

struct GLFWwindow;

/// Prints the error and ends the program if there is no value.
[[noreturn]] void quit(const planish::Error& error);
template <typename T>
T must(planish::Result<T> result) {
    if (!result) quit(result.error());
    return std::move(result).value();
}

class Desktop {
public:
    /// Takes `--frames N`, to stop after so many; `--adapter NAME`, to pick a GPU; and `--validate`, for the driver's
    /// validation layer.
    Desktop(const char* title, int argc, char** argv);
    Desktop(const Desktop&) = delete;
    Desktop& operator=(const Desktop&) = delete;
    ~Desktop();

    const planish::DeviceDesc& device_desc() const { return device_desc_; }
    /// Paced to the display.
    planish::WindowDesc window_desc() const;

    /// Handles events, sleeping for as long as the window has no area. False when it is time to stop.
    bool next_frame();
    planish::WindowSize size() const;
    GLFWwindow* glfw() const { return window_; }

    /// Waits for the last frame, and prints how many were shown.
    static void finish(const planish::Window& window);

private:
    planish::DeviceDesc device_desc_;
    GLFWwindow* window_ = nullptr;
    uint64_t frames_left_ = UINT64_MAX;
};
