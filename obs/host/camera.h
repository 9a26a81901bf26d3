// SPDX-License-Identifier: GPL-2.0-or-later
/// Stands in for a camera: a disc that moves over a green screen, in NV12, with a picture for each rendered frame.
#pragma once

#include <array>
#include <thread>

#include "host/session.h"

namespace planish::obs_host {

class Camera {
public:
    Camera(Session& session, obs_source_t* input);
    ~Camera() { stop(); }

    /// Stops on the first picture.
    void freeze();

private:
    void send(size_t picture);
    void stop();

    obs_source_t* input_;
    uint32_t width_, height_;
    std::array<std::vector<uint8_t>, 4> pictures_;
    std::atomic<bool> stopping_ = false;
    std::thread thread_;
};

}  // namespace planish::obs_host
