// Preloaded into eglretrace: holds the replay to 60 Hz, and times each frame until the GPU has finished it.
// PLANISH_FRAME_TIMES names the file that it writes at exit: the renderer, the peak memory in KiB, then each time in
// ms.
#include <EGL/egl.h>
#include <GL/gl.h>
#include <dlfcn.h>
#include <sys/resource.h>

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "frame_period.h"

namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

template <typename Function>
Function* gl_function(const char* name) {
    return reinterpret_cast<Function*>(eglGetProcAddress(name));
}

class FrameTimer {
public:
    ~FrameTimer() {
        const char* const path = std::getenv("PLANISH_FRAME_TIMES");
        if (!path || times_.empty()) return;
        rusage usage{};
        getrusage(RUSAGE_SELF, &usage);
        std::ofstream file(path);
        file << renderer_ << '\n' << usage.ru_maxrss << '\n';
        for (const double time : times_) file << time << '\n';
    }

    void end_frame() {
        gl_function<decltype(glFinish)>("glFinish")();
        times_.push_back(Milliseconds(Clock::now() - start_).count());
        if (renderer_.empty()) {
            const GLubyte* const name = gl_function<decltype(glGetString)>("glGetString")(GL_RENDERER);
            if (name) renderer_ = reinterpret_cast<const char*>(name);
        }
        std::this_thread::sleep_until(start_ + Milliseconds(planish::bench::frame_period_ms));
        start_ = Clock::now();
    }

private:
    Clock::time_point start_ = Clock::now();
    std::string renderer_;
    std::vector<double> times_;
};

FrameTimer timer;

}  // namespace

/// eglretrace ends each frame with this call of the Waffle library.
extern "C" [[gnu::visibility("default")]] bool waffle_window_swap_buffers(void* window) {
    static auto* const swap = reinterpret_cast<bool (*)(void*)>(dlsym(RTLD_NEXT, "waffle_window_swap_buffers"));
    const bool swapped = swap(window);
    timer.end_frame();
    return swapped;
}
