// SPDX-License-Identifier: GPL-2.0-or-later
/// libobs, running headless on a chosen graphics module. A process holds one session in its life.
#pragma once

#include <obs.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <ctime>
#include <mutex>
#include <string>
#include <vector>

namespace planish::obs_host {

/// Throws std::runtime_error.
void require(bool condition, const std::string& fault);

double milliseconds_on(clockid_t clock);

/// The counters at the start of a frame, read on the graphics thread.
struct FrameSample {
    uint64_t frame = 0, lagged = 0;
    double wall_ms = 0, thread_ms = 0, process_ms = 0;
    double longest_gap_ms = 0;  ///< Between two frames, since the last call of Session::forget_gaps.
};

/// Every sample of a frame, plane after plane, without padding.
struct Picture {
    uint32_t width = 0, height = 0;
    uint32_t white = 255;  ///< The largest value that a sample can have.
    std::vector<uint16_t> samples;
};

/// How one plane of a video format is laid out.
struct Plane {
    uint32_t samples;      ///< In a row, for each two pixels of the picture's width.
    uint32_t row_divisor;  ///< 2 where the plane has half the picture's height.
};

struct VideoLayout {
    video_format format;
    const char* name;
    uint32_t bits;   ///< Above 8, a sample takes two bytes.
    uint32_t shift;  ///< How far up in those it lies.
    std::vector<Plane> planes;
};

/// Every format of libobs 29.
const std::vector<VideoLayout>& video_layouts();
const VideoLayout& layout_of(video_format format);

struct SessionDesc {
    std::string module;
    uint32_t width = 1920, height = 1080, fps = 60;
    video_format format = VIDEO_FORMAT_BGRA;  ///< Unscaled RGBA reads back black in libobs 29, on any renderer.
    std::string prefix;                       ///< Where OBS's packages were unpacked, if not at the root.
    bool verbose = false;                     ///< Print libobs's whole log, not only warnings and errors.
};

class Session {
public:
    /// Needs an X display.
    explicit Session(const SessionDesc& desc);
    ~Session();

    void load_plugin(const std::string& name) const;

    const obs_video_info& video() const { return video_; }
    void reset_video(const obs_video_info& video);

    /// Waits until `count` more frames have begun.
    FrameSample wait_frames(uint64_t count);
    void forget_gaps();

    /// The output, once everything done so far has reached it.
    Picture capture();

    /// The errors that libobs has logged since the last call.
    static std::vector<std::string> take_errors();

    double started_ms = 0;  ///< The wall clock just before the graphics module was loaded.

private:
    static void on_tick(void* session, float seconds);

    SessionDesc desc_;
    obs_video_info video_{};
    std::mutex mutex_;
    std::condition_variable ticked_;
    FrameSample now_;
};

/// Holds libobs's graphics lock.
class Graphics {
public:
    Graphics() { obs_enter_graphics(); }
    Graphics(const Graphics&) = delete;
    Graphics& operator=(const Graphics&) = delete;
    ~Graphics() { obs_leave_graphics(); }
};

}  // namespace planish::obs_host
