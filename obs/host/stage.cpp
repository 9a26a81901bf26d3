// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/stage.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>

namespace planish::obs_host {
namespace {

constexpr const char* video_input_id = "planish_video_input";

void register_video_input() {
    obs_source_info info{.id = video_input_id, .type = OBS_SOURCE_TYPE_INPUT, .output_flags = OBS_SOURCE_ASYNC_VIDEO};
    info.get_name = [](void*) { return "Video input"; };
    info.create = [](obs_data_t*, obs_source_t* source) -> void* { return source; };
    info.destroy = [](void*) {};
    obs_register_source(&info);
}

}  // namespace

Stage::Stage(Session& running) : session(running), scene_(obs_scene_create_private("scene")) {
    folder_ = std::filesystem::temp_directory_path() / "planish-obs-XXXXXX";
    require(mkdtemp(folder_.data()), "cannot create " + folder_);
    place(color(0xFF503020, session.video().base_width, session.video().base_height));
    obs_set_output_source(0, obs_scene_get_source(scene_));
}

Stage::~Stage() {
    camera_.reset();
    obs_set_output_source(0, nullptr);
    obs_scene_release(scene_);
    for (obs_source_t* source : sources_) obs_source_release(source);
    while (obs_wait_for_destroy_queue()) {
    }
    std::filesystem::remove_all(folder_);
}

obs_source_t* Stage::source(const char* id, const std::string& settings) {
    require(obs_source_get_display_name(id), std::string("there is no source type ") + id);
    obs_data_t* data = obs_data_create_from_json(settings.c_str());
    require(data, "the settings are not JSON: " + settings);
    sources_.push_back(obs_source_create_private(id, (id + std::to_string(sources_.size())).c_str(), data));
    obs_data_release(data);
    return sources_.back();
}

obs_source_t* Stage::color(uint32_t abgr, uint32_t width, uint32_t height) {
    return source("color_source_v3", R"({"color":)" + std::to_string(abgr) + R"(,"width":)" + std::to_string(width) +
                                         R"(,"height":)" + std::to_string(height) + "}");
}

obs_source_t* Stage::image(uint32_t width, uint32_t height) {
    const std::string path = image_file(width, height);
    obs_source_t* loaded = source("image_source", R"({"file":")" + path + R"("})");
    require(obs_source_get_width(loaded) == width, "libobs could not load " + path);
    return loaded;
}

obs_source_t* Stage::video_input() {
    if (!obs_source_get_display_name(video_input_id)) register_video_input();
    obs_source_t* input = source(video_input_id);
    obs_source_set_async_unbuffered(input, true);
    return input;
}

obs_source_t* Stage::camera() {
    obs_source_t* input = video_input();
    camera_ = std::make_unique<Camera>(session, input);
    return input;
}

obs_source_t* Stage::filter(obs_source_t* parent, const char* id, const std::string& settings) {
    obs_source_t* added = source(id, settings);
    obs_source_filter_add(parent, added);
    return added;
}

obs_sceneitem_t* Stage::place(obs_source_t* source, const Placement& placement) {
    const obs_video_info& video = session.video();
    obs_sceneitem_t* item = obs_scene_add(scene_, source);
    vec2 vector;
    vec2_set(&vector, std::floor(placement.x * video.base_width), std::floor(placement.y * video.base_height));
    obs_sceneitem_set_pos(item, &vector);
    if (placement.width == 0) return item;
    vector.x = vector.y = placement.width * video.base_width / obs_source_get_width(source);
    obs_sceneitem_set_scale(item, &vector);
    obs_sceneitem_set_scale_filter(item, placement.scaler);
    return item;
}

std::string Stage::image_file(uint32_t width, uint32_t height) {
    std::string tga(12, '\0');
    tga[2] = 2;  // True colour, uncompressed.
    for (const uint32_t byte : {width, width >> 8, height, height >> 8, 32U, 0x28U}) tga += static_cast<char>(byte);
    for (uint32_t y = 0; y < height; ++y) {
        for (uint32_t x = 0; x < width; ++x) {
            const uint32_t white = x < width / 8 && y < height / 8 ? 255 : 0;
            for (const uint32_t channel : {((x / 8 + y / 8) & 1) * 160, 255 * y / height, 255 * x / width})
                tga += static_cast<char>(channel | white);
            tga += static_cast<char>(std::min(255U, 1024 * (height - y) / height));
        }
    }
    return write_file("tga", tga);
}

std::string Stage::write_file(const std::string& extension, const std::string& bytes) {
    std::string path = folder_ + "/" + std::to_string(files_++) + "." + extension;
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
}

void Stage::freeze() {
    if (camera_) camera_->freeze();
}

}  // namespace planish::obs_host
