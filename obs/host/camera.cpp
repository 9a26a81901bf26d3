// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/camera.h"

#include <util/platform.h>

namespace planish::obs_host {
namespace {

std::vector<uint8_t> paint_disc(int width, int height, int phase) {
    std::vector<uint8_t> picture(width * height * 3 / 2);
    for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x) {
            const int dx = x - width / 2 - phase * 16, dy = y - height * 3 / 5, radius = height / 3;
            const bool disc = dx * dx + dy * dy < radius * radius;
            picture[y * width + x] = disc ? 50 + 120 * y / height + ((x / 32 + y / 32) & 1) * 40 : 173;
            uint8_t* chroma = &picture[width * height + y / 2 * width + (x & ~1)];
            chroma[0] = disc ? 70 + 120 * x / width : 42;
            chroma[1] = disc ? 175 : 26;
        }
    }
    return picture;
}

}  // namespace

Camera::Camera(Session& session, obs_source_t* input)
    : input_(input), width_(session.video().base_width), height_(session.video().base_height) {
    for (size_t i = 0; i < pictures_.size(); ++i) pictures_[i] = paint_disc(width_, height_, i);
    thread_ = std::thread([this, &session] {
        for (size_t i = 0; !stopping_; ++i, session.wait_frames(1)) send(i % pictures_.size());
    });
}

void Camera::freeze() {
    stop();
    send(0);
}

void Camera::stop() {
    stopping_ = true;
    if (thread_.joinable()) thread_.join();
}

void Camera::send(size_t picture) {
    uint8_t* luma = pictures_[picture].data();
    obs_source_frame frame{.data = {luma, luma + width_ * height_},
                           .linesize = {width_, width_},
                           .width = width_,
                           .height = height_,
                           .timestamp = os_gettime_ns(),
                           .format = VIDEO_FORMAT_NV12};
    video_format_get_parameters(VIDEO_CS_709, VIDEO_RANGE_PARTIAL, frame.color_matrix, frame.color_range_min,
                                frame.color_range_max);
    obs_source_output_video(input_, &frame);
}

}  // namespace planish::obs_host
