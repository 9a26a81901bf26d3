// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/session.h"

#include <obs-nix-platform.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <utility>

// Xlib's header would define None, Bool and Status for the rest of a batch of sources.
extern "C" int XInitThreads();
extern "C" struct _XDisplay* XOpenDisplay(const char* name);

namespace planish::obs_host {
namespace {

std::mutex log_mutex;
std::vector<std::string> logged_errors;
bool log_everything = false;

void on_log(int level, const char* format, va_list arguments, void* /*unused*/) {
    if (level > LOG_WARNING && !log_everything) return;
    char line[4096];
    vsnprintf(line, sizeof line, format, arguments);
    fprintf(stderr, "%s\n", line);
    const std::lock_guard lock(log_mutex);
    if (level <= LOG_ERROR) logged_errors.emplace_back(line);
}

struct Grab {
    const VideoLayout& layout;
    Picture picture;
    std::atomic<bool> done = false;
};

void take_frame(void* parameter, video_data* frame) {
    Grab& grab = *static_cast<Grab*>(parameter);
    if (grab.done) return;
    Picture& picture = grab.picture;
    for (size_t index = 0; index < grab.layout.planes.size(); ++index) {
        const Plane& plane = grab.layout.planes[index];
        for (uint32_t y = 0; y < picture.height / plane.row_divisor; ++y) {
            const uint8_t* row = frame->data[index] + y * frame->linesize[index];
            for (uint32_t x = 0; x < picture.width / 2 * plane.samples; ++x) {
                const uint32_t sample = grab.layout.bits > 8 ? row[2 * x] | row[2 * x + 1] << 8 : row[x];
                picture.samples.push_back(sample >> grab.layout.shift);
            }
        }
    }
    grab.done = true;
}

}  // namespace

void require(bool condition, const std::string& fault) {
    if (!condition) throw std::runtime_error(fault);
}

double milliseconds_on(clockid_t clock) {
    timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

const std::vector<VideoLayout>& video_layouts() {
    constexpr Plane full{2, 1}, half{1, 1}, quarter{1, 2}, pairs{2, 2};
    static const std::vector<VideoLayout> layouts = {
        {VIDEO_FORMAT_I420, "I420", 8, 0, {full, quarter, quarter}},
        {VIDEO_FORMAT_NV12, "NV12", 8, 0, {full, pairs}},
        {VIDEO_FORMAT_YVYU, "YVYU", 8, 0, {{4, 1}}},
        {VIDEO_FORMAT_YUY2, "YUY2", 8, 0, {{4, 1}}},
        {VIDEO_FORMAT_UYVY, "UYVY", 8, 0, {{4, 1}}},
        {VIDEO_FORMAT_RGBA, "RGBA", 8, 0, {{8, 1}}},
        {VIDEO_FORMAT_BGRA, "BGRA", 8, 0, {{8, 1}}},
        {VIDEO_FORMAT_BGRX, "BGRX", 8, 0, {{8, 1}}},
        {VIDEO_FORMAT_Y800, "Y800", 8, 0, {full}},
        {VIDEO_FORMAT_I444, "I444", 8, 0, {full, full, full}},
        {VIDEO_FORMAT_BGR3, "BGR3", 8, 0, {{6, 1}}},
        {VIDEO_FORMAT_I422, "I422", 8, 0, {full, half, half}},
        {VIDEO_FORMAT_I40A, "I40A", 8, 0, {full, quarter, quarter, full}},
        {VIDEO_FORMAT_I42A, "I42A", 8, 0, {full, half, half, full}},
        {VIDEO_FORMAT_YUVA, "YUVA", 8, 0, {full, full, full, full}},
        {VIDEO_FORMAT_AYUV, "AYUV", 8, 0, {{8, 1}}},
        {VIDEO_FORMAT_I010, "I010", 10, 0, {full, quarter, quarter}},
        {VIDEO_FORMAT_P010, "P010", 10, 6, {full, pairs}},
        {VIDEO_FORMAT_I210, "I210", 10, 0, {full, half, half}},
        {VIDEO_FORMAT_I412, "I412", 12, 0, {full, full, full}},
        {VIDEO_FORMAT_YA2L, "YA2L", 12, 0, {full, full, full, full}},
    };
    return layouts;
}

const VideoLayout& layout_of(video_format format) {
    const std::vector<VideoLayout>& layouts = video_layouts();
    return *std::find_if(layouts.begin(), layouts.end(),
                         [&](const VideoLayout& each) { return each.format == format; });
}

Session::Session(const SessionDesc& desc) : desc_(desc) {
    log_everything = desc.verbose;
    base_set_log_handler(on_log, nullptr);
    XInitThreads();
    _XDisplay* display = XOpenDisplay(nullptr);
    require(display, "libobs needs an X display: run under xvfb-run");
    obs_set_nix_platform(OBS_NIX_PLATFORM_X11_EGL);
    obs_set_nix_platform_display(display);
    require(obs_startup("en-US", nullptr, nullptr), "obs_startup failed");
    // OBS 32 deprecates it, and has nothing in its place.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    obs_add_data_path((desc.prefix + PLANISH_OBS_DATA "/libobs/").c_str());
#pragma GCC diagnostic pop
    const obs_audio_info audio{48000, SPEAKERS_STEREO};
    require(obs_reset_audio(&audio), "obs_reset_audio failed");

    started_ms = milliseconds_on(CLOCK_MONOTONIC);
    reset_video({.graphics_module = desc_.module.c_str(),
                 .fps_num = desc.fps,
                 .fps_den = 1,
                 .base_width = desc.width,
                 .base_height = desc.height,
                 .output_width = desc.width,
                 .output_height = desc.height,
                 .output_format = desc.format,
                 .gpu_conversion = true,
                 .colorspace = VIDEO_CS_709,
                 .range = VIDEO_RANGE_PARTIAL,
                 .scale_type = OBS_SCALE_BICUBIC});
    obs_set_video_levels(300, 1000);  // The desktop application's defaults. At zero, HDR is black.
    obs_add_tick_callback(on_tick, this);
    load_plugin("image-source");
    load_plugin("obs-filters");
}

Session::~Session() {
    obs_remove_tick_callback(on_tick, this);
    while (obs_wait_for_destroy_queue()) {
    }
    obs_shutdown();
}

void Session::load_plugin(const std::string& name) const {
    const std::string library = desc_.prefix + OBS_LIBDIR "/obs-plugins/" + name + ".so";
    const std::string data = desc_.prefix + PLANISH_OBS_DATA "/obs-plugins/" + name;
    obs_module_t* module = nullptr;
    require(obs_open_module(&module, library.c_str(), data.c_str()) == MODULE_SUCCESS && obs_init_module(module),
            "cannot load " + library);
}

void Session::reset_video(const obs_video_info& video) {
    video_ = video;
    const int status = obs_reset_video(&video_);
    require(status == OBS_VIDEO_SUCCESS, "obs_reset_video returned " + std::to_string(status));
}

void Session::on_tick(void* session, float /*seconds*/) {
    Session& self = *static_cast<Session*>(session);
    const std::lock_guard lock(self.mutex_);
    const FrameSample& last = self.now_;
    const double wall_ms = milliseconds_on(CLOCK_MONOTONIC);
    self.now_ = {last.frame + 1,
                 obs_get_lagged_frames(),
                 wall_ms,
                 milliseconds_on(CLOCK_THREAD_CPUTIME_ID),
                 milliseconds_on(CLOCK_PROCESS_CPUTIME_ID),
                 last.frame ? std::max(last.longest_gap_ms, wall_ms - last.wall_ms) : 0};
    self.ticked_.notify_all();
}

FrameSample Session::wait_frames(uint64_t count) {
    std::unique_lock lock(mutex_);
    const uint64_t wanted = now_.frame + count;
    require(ticked_.wait_for(lock, std::chrono::seconds(120), [&] { return now_.frame >= wanted; }),
            "the graphics thread stopped");
    return now_;
}

void Session::forget_gaps() {
    const std::lock_guard lock(mutex_);
    now_.longest_gap_ms = 0;
}

Picture Session::capture() {
    const VideoLayout& layout = layout_of(video_.output_format);
    Grab grab{layout, {video_.output_width, video_.output_height, (1U << layout.bits) - 1}};
    // Settings apply at the next tick, and a filter may learn its source's size only at the one after.
    wait_frames(4);
    // Asked for nothing in particular, libobs would convert to BT.709 on the CPU.
    const video_scale_info as_is{video_.output_format, video_.output_width, video_.output_height, video_.range,
                                 video_.colorspace};
    obs_add_raw_video_callback(&as_is, take_frame, &grab);
    for (int frames = 0; frames < 2000 && !grab.done; ++frames) wait_frames(1);
    obs_remove_raw_video_callback(take_frame, &grab);
    require(grab.done, "no output frame arrived");
    return grab.picture;
}

std::vector<std::string> Session::take_errors() {
    const std::lock_guard lock(log_mutex);
    return std::exchange(logged_errors, {});
}

}  // namespace planish::obs_host
