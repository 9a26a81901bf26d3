// SPDX-License-Identifier: GPL-2.0-or-later
/// Opening the device, frames, timers and markers.
#include "device.h"

#include <obs.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

struct gs_timer {
    gs_device& device;
    planish::obs::Owned<planish::Query> begin, end;
};

/// Planish's timestamps are nanoseconds on one clock, so a range has nothing to record.
struct gs_timer_range {};

namespace planish::obs {
namespace {

/// A fault in a scene recurs at every frame, and would fill the disk with its message.
constexpr uint32_t messages_per_error = 20;

/// libobs creates over a hundred shaders as it starts. NVIDIA's compiler keeps about 3 MB for each thread that has run
/// it, while Metal's is another process.
#ifdef __APPLE__
constexpr uint32_t compile_threads = 0;
#else
constexpr uint32_t compile_threads = 2;
#endif

constexpr std::pair<std::string_view, Backend> backends[] = {
    {"", Backend::automatic}, {"vulkan", Backend::vulkan}, {"metal3", Backend::metal3}, {"metal4", Backend::metal4}};

/// For the functions of the contract that take no device.
DeviceInfo last_opened;

std::string environment(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

Result<Device> open_device() {
    const std::string wanted = environment("PLANISH_OBS_BACKEND");
    const auto* backend =
        std::find_if(std::begin(backends), std::end(backends), [&](const auto& row) { return row.first == wanted; });
    if (backend == std::end(backends))
        return Error{ErrorCode::invalid_argument,
                     "PLANISH_OBS_BACKEND must be vulkan, metal3 or metal4, not " + wanted};

    auto log_error = [counts = std::map<ErrorCode, uint64_t>()](const Error& error) mutable {
        const uint64_t count = ++counts[error.code];
        if (count > messages_per_error) return;
        blog(LOG_ERROR, "Planish: %s: %s%s", std::string(to_string(error.code)).c_str(), error.message.c_str(),
             count == messages_per_error ? " (later errors of this name are not logged)" : "");
    };
    const auto log_warning = [](const Error& warning) {
        blog(LOG_WARNING, "Planish: %s: %s", std::string(to_string(warning.code)).c_str(), warning.message.c_str());
    };
    return Device::create({.app = "OBS Studio",
                           .backend = backend->second,
                           .adapter = environment("PLANISH_OBS_ADAPTER"),
                           .on_error = std::move(log_error),
                           .driver_validation = environment("PLANISH_OBS_VALIDATION") == "1",
                           .compile_threads = compile_threads,
                           .on_warning = log_warning});
}

/// On Linux the browser plugin asks Chromium for dmabufs even when it is told that there are none, and stays blank.
/// It reads this setting, which is never saved, as it loads.
void keep_browser_off_dmabufs() {
#ifndef __APPLE__
    if (!obs_initialized()) return;
    obs_data_t* settings = obs_get_private_data();
    obs_data_set_bool(settings, "BrowserHWAccel", false);
    obs_data_release(settings);
#endif
}

}  // namespace
}  // namespace planish::obs

using namespace planish;
using namespace planish::obs;

PLANISH_OBS_EXPORT const char* device_get_name() {
    return "Planish";
}

// Plugins and effects ask these two to choose between HLSL and GLSL, and between the two APIs' origins. They reach for
// Direct3D's own objects only in Windows builds.
PLANISH_OBS_EXPORT int device_get_type() {
    return GS_DEVICE_DIRECT3D_11;
}

PLANISH_OBS_EXPORT const char* device_preprocessor_name() {
    return "_D3D11";
}

PLANISH_OBS_EXPORT const char* gpu_get_renderer() {
    return last_opened.name.c_str();
}

PLANISH_OBS_EXPORT const char* gpu_get_driver_version() {
    return last_opened.driver.c_str();
}

// Both are in KiB. OBS sends them to a streaming service, which picks the encoders' settings by them.
PLANISH_OBS_EXPORT uint64_t gpu_get_dmem() {
    return last_opened.dedicated_memory >> 10;
}

PLANISH_OBS_EXPORT uint64_t gpu_get_smem() {
    return last_opened.shared_memory >> 10;
}

/// PLANISH_OBS_ADAPTER picks the GPU, so libobs has no choice to make.
PLANISH_OBS_EXPORT uint32_t gs_get_adapter_count() {
    return 1;
}

PLANISH_OBS_EXPORT int device_create(gs_device_t** device, uint32_t /*adapter*/) {
    *device = nullptr;
    Result<Device> opened = open_device();
    if (!opened) {
        refuse("device_create", opened.error().message.c_str());
        return opened.error().code == ErrorCode::no_device ? GS_ERROR_NOT_SUPPORTED : GS_ERROR_FAIL;
    }
    last_opened = opened->info();
    blog(LOG_INFO, "---------------------------------");
    blog(LOG_INFO, "Planish %s on %s (%s)", PLANISH_VERSION, last_opened.name.c_str(), last_opened.driver.c_str());
    *device = new gs_device(*std::move(opened));
    matrix4_identity(&(*device)->projection);
    keep_browser_off_dmabufs();
    return GS_SUCCESS;
}

PLANISH_OBS_EXPORT void device_destroy(gs_device_t* device) {
    delete device;
}

// A scene is nothing to the context.
PLANISH_OBS_EXPORT void device_begin_scene(gs_device_t*) {}
PLANISH_OBS_EXPORT void device_end_scene(gs_device_t*) {}

/// A plugin would take it for an ID3D11Device or an OpenGL context.
PLANISH_OBS_EXPORT void* device_get_device_obj(gs_device_t*) {
    return nullptr;
}

/// libobs marks the start of a frame and not its end.
PLANISH_OBS_EXPORT void device_begin_frame(gs_device_t* device) {
    device->gpu.end_frame();
    ++device->frame;
}

PLANISH_OBS_EXPORT void device_flush(gs_device_t* device) {
    device->gpu.flush();
}

// These ask for two planes in one texture that a hardware encoder can share. Without them libobs renders each plane of
// NV12 and P010 to a texture of its own, and encoders take frames from memory.
PLANISH_OBS_EXPORT bool device_nv12_available(gs_device_t*) {
    return false;
}

PLANISH_OBS_EXPORT bool device_p010_available(gs_device_t*) {
    return false;
}

PLANISH_OBS_EXPORT void device_debug_marker_begin(gs_device_t* device, const char* name, const float* /*color*/) {
    device->gpu.push_label(name ? name : "");
}

PLANISH_OBS_EXPORT void device_debug_marker_end(gs_device_t* device) {
    device->gpu.pop_label();
}

PLANISH_OBS_EXPORT gs_timer_t* device_timer_create(gs_device_t* device) {
    const auto timestamp = [&] { return or_log(device->device.create_query(QueryType::timestamp), "gs_timer_create"); };
    std::unique_ptr<gs_timer> timer(
        new gs_timer{*device, {device->device, timestamp()}, {device->device, timestamp()}});
    return *timer->begin && *timer->end ? timer.release() : nullptr;
}

PLANISH_OBS_EXPORT void gs_timer_destroy(gs_timer_t* timer) {
    delete timer;
}

PLANISH_OBS_EXPORT void gs_timer_begin(gs_timer_t* timer) {
    timer->device.gpu.end_query(*timer->begin);
}

PLANISH_OBS_EXPORT void gs_timer_end(gs_timer_t* timer) {
    timer->device.gpu.end_query(*timer->end);
}

PLANISH_OBS_EXPORT bool gs_timer_get_data(gs_timer_t* timer, uint64_t* ticks) {
    const auto begin = timer->device.gpu.query_result(*timer->begin, true);
    const auto end = timer->device.gpu.query_result(*timer->end, true);
    if (begin && end) *ticks = *end - *begin;
    return begin && end;
}

PLANISH_OBS_EXPORT gs_timer_range_t* device_timer_range_create(gs_device_t*) {
    return new gs_timer_range;
}

PLANISH_OBS_EXPORT void gs_timer_range_destroy(gs_timer_range_t* range) {
    delete range;
}

PLANISH_OBS_EXPORT void gs_timer_range_begin(gs_timer_range_t*) {}
PLANISH_OBS_EXPORT void gs_timer_range_end(gs_timer_range_t*) {}

PLANISH_OBS_EXPORT bool gs_timer_range_get_data(gs_timer_range_t*, bool* disjoint, uint64_t* frequency) {
    *disjoint = false;
    *frequency = 1'000'000'000;
    return true;
}
