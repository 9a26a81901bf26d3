// SPDX-License-Identifier: GPL-2.0-or-later
/// A scene on the output, with the sources and generated files that it is built from.
#pragma once

#include <memory>

#include "host/camera.h"

namespace planish::obs_host {

/// Positions and widths are fractions of the canvas.
struct Placement {
    float x = 0, y = 0;
    float width = 0;  ///< Zero keeps the source's own size.
    obs_scale_type scaler = OBS_SCALE_DISABLE;
};

class Stage {
public:
    /// Starts with a background that fills the canvas.
    explicit Stage(Session& session);
    ~Stage();

    /// The stage holds each source until it goes.
    obs_source_t* source(const char* id, const std::string& settings = "{}");
    obs_source_t* color(uint32_t abgr, uint32_t width, uint32_t height);
    obs_source_t* image(uint32_t width, uint32_t height);
    /// A source that shows the frames given to obs_source_output_video, as soon as they come.
    obs_source_t* video_input();
    obs_source_t* camera();
    obs_source_t* filter(obs_source_t* parent, const char* id, const std::string& settings = "{}");
    obs_sceneitem_t* place(obs_source_t* source, const Placement& placement = {});

    /// Writes a TGA: red rises to the right and green downward, blue is chequered, the top left corner is white and the
    /// foot fades out.
    std::string image_file(uint32_t width, uint32_t height);
    std::string write_file(const std::string& extension, const std::string& bytes);

    /// Holds everything still, so that the output is the same on every run.
    void freeze();

    Session& session;

private:
    obs_scene_t* scene_;
    std::string folder_;
    uint32_t files_ = 0;
    std::vector<obs_source_t*> sources_;
    std::unique_ptr<Camera> camera_;
};

}  // namespace planish::obs_host
