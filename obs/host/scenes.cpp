// SPDX-License-Identifier: GPL-2.0-or-later
#include "host/scenes.h"

#include <cmath>

namespace planish::obs_host {

void build_simple(Stage& stage) {
    stage.place(stage.image(512, 512), {0.1F, 0.1F});
}

void build_stream(Stage& stage) {
    stage.place(stage.image(1280, 720), {0.02F, 0.03F, 0.6F, OBS_SCALE_BICUBIC});
    obs_source_t* camera = stage.camera();
    stage.filter(camera, "chroma_key_filter_v2", R"({"key_color_type":"green"})");
    stage.filter(camera, "color_filter_v2", R"({"gamma":0.1,"contrast":0.15,"saturation":0.3})");
    stage.place(camera);
    stage.place(stage.image(1024, 768), {0.66F, 0.03F, 0.32F, OBS_SCALE_LANCZOS});
    for (int i = 0; i < 3; ++i) stage.place(stage.image(160, 160), {0.7F + 0.1F * i, 0.8F});
    if (!obs_source_get_display_name("text_ft2_source_v2")) return;
    stage.place(stage.source("text_ft2_source_v2", R"({"text":"Live: frame test 0123456789","outline":true,
                                                       "font":{"face":"DejaVu Sans","size":64}})"),
                {0.03F, 0.88F});
}

void build_many(Stage& stage, uint32_t items) {
    const auto side = static_cast<uint32_t>(std::ceil(std::sqrt(items)));
    for (uint32_t i = 0; i < items; ++i) {
        const uint32_t column = i % side, row = i / side;
        obs_source_t* item = i % 2 ? stage.image(32, 32) : stage.color(0xFF000000 | i * 2654435761U >> 8, 32, 32);
        stage.filter(item, "color_filter_v2", R"({"hue_shift":)" + std::to_string(int(i * 7 % 360) - 180) + "}");
        stage.place(item, {static_cast<float>(column) / side, static_cast<float>(row) / side});
    }
}

std::vector<FilterCase> filter_cases(const std::string& mask_path, const std::string& prefix) {
    const std::string chroma = R"({"key_color_type":"green","similarity":250,"smoothness":200,"contrast":0.1})";
    const std::string grade = R"({"gamma":0.2,"contrast":0.1,"brightness":0.05,"saturation":0.4,"hue_shift":40})";
    const std::string key = R"({"key_color_type":"magenta","similarity":400,"smoothness":300})";
    const std::string luma = R"({"luma_min":0.2,"luma_min_smooth":0.2,"luma_max":0.8,"luma_max_smooth":0.1})";
    const auto lut = [&](const char* file, const char* more) {
        return R"({"image_path":")" + prefix + PLANISH_OBS_DATA "/obs-plugins/obs-filters/LUTs/" + file + '"' + more +
               "}";
    };
    std::vector<FilterCase> cases = {
        {"chroma key", "chroma_key_filter_v2", chroma},
        {"chroma key 1", "chroma_key_filter", chroma},
        {"colour", "color_filter_v2", grade},
        {"colour 1", "color_filter", grade},
        {"colour key", "color_key_filter_v2", key},
        {"colour key 1", "color_key_filter", key},
        {"luma key", "luma_key_filter_v2", luma},
        {"luma key 1", "luma_key_filter", luma},
        {"sharpness", "sharpness_filter_v2", R"({"sharpness":0.6})"},
        {"sharpness 1", "sharpness_filter", R"({"sharpness":0.6})"},
        {"LUT from an image", "clut_filter", lut("teal_lows_orange_highs.png", "")},
        {"LUT from a cube", "clut_filter", lut("grayscale.cube", R"(,"clut_amount":0.7)")},
        {"LUT that passes alpha", "clut_filter", lut("red_isolated.png", R"(,"passthrough_alpha":true)")},
        {"crop", "crop_filter", R"({"left":9,"top":5,"right":14,"bottom":3})"},
        {"pad", "crop_filter", R"({"left":-7,"top":-4})"},
        {"scroll", "scroll_filter", R"({"limit_cx":true,"cx":110})"},
        {"scroll without a loop", "scroll_filter", R"({"limit_cy":true,"cy":40,"loop":false})"},
        {"render delay", "gpu_delay", R"({"delay_ms":20})"},
        {"undistort", "scale_filter", R"({"resolution":"100x40","sampling":"bicubic","undistort":true})"},
        {"mask 1", "mask_filter", R"({"type":"mask_color_filter.effect","image_path":")" + mask_path + R"("})"},
    };
    for (const std::string sampling : {"point", "bilinear", "bicubic", "lanczos", "area"}) {
        // From 80x56, no pixel's centre falls on the edge of a texel, where rounding would pick the side.
        for (const std::string size : {"112x72", "48x40"}) {
            cases.push_back(
                {"scale " + sampling, "scale_filter", R"({"sampling":")" + sampling + R"(","resolution":")"});
            cases.back().name += " to " + size;
            cases.back().settings += size + R"("})";
        }
    }
    for (const std::string mode : {"mask_color", "mask_alpha", "blend_mul", "blend_add", "blend_sub"}) {
        cases.push_back({mode, "mask_filter_v2", R"({"type":")" + mode + R"(_filter.effect","image_path":")"});
        cases.back().settings += mask_path + R"("})";
    }
    return cases;
}

}  // namespace planish::obs_host
