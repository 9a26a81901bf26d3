// SPDX-License-Identifier: GPL-2.0-or-later
/// Whole scenes, through libobs's own output path, against libobs-opengl.
#include <dlfcn.h>
#include <fmt/core.h>
#include <util/platform.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>
#include <span>

#include "metal_simulator/simulator.h"
#include "tests/gallery.h"

namespace planish::obs_host {
namespace {

/// Builds a scene, and hangs its picture in the gallery.
void hang(Session& session, Gallery& gallery, const std::string& name, const std::function<void(Stage&)>& build) {
    Stage stage(session);
    build(stage);
    stage.freeze();
    gallery[name] = session.capture();
}

void change_video(Session& session, const std::function<void(obs_video_info&)>& change) {
    obs_video_info video = session.video();
    change(video);
    session.reset_video(video);
}

/// Two renderers that both ignored a setting would agree as well.
void expect_all_different(const Gallery& gallery) {
    std::set<std::vector<uint16_t>> distinct;
    for (const auto& entry : gallery) distinct.insert(entry.second.samples);
    EXPECT_EQ(distinct.size(), gallery.size());
}

std::set<std::string> ids_of(bool (*enumerate)(size_t, const char**), uint32_t wanted_flags) {
    std::set<std::string> ids;
    const char* id = nullptr;
    for (size_t i = 0; enumerate(i, &id); ++i) {
        if ((obs_get_source_output_flags(id) & OBS_SOURCE_ASYNC_VIDEO) == wanted_flags) ids.insert(id);
    }
    return ids;
}

struct Signal {
    video_format format;
    video_range_type range = VIDEO_RANGE_PARTIAL;
    video_trc curve = VIDEO_TRC_DEFAULT;
    int comb = 0;  ///< How far the odd rows are shifted from the even ones.
    uint64_t time = os_gettime_ns();
};

/// Sends waves that differ in each plane, and in each sample of a packed pixel.
void send_waves(obs_source_t* input, const Signal& signal) {
    const VideoLayout& layout = layout_of(signal.format);
    // libobs 29 reads packed 4:2:2 exactly on the edges of texels. Only at a power of two does rounding not pick the
    // side.
    obs_source_frame* frame = obs_source_frame_create(signal.format, 64, 64);
    for (uint32_t index = 0; index < layout.planes.size(); ++index) {
        const Plane& plane = layout.planes[index];
        for (uint32_t y = 0; y < frame->height / plane.row_divisor; ++y) {
            // Where HDR chroma has half the rows, they are all alike. See HdrChromaSitsAtTheTopLeft.
            const double phase =
                signal.curve != VIDEO_TRC_DEFAULT && plane.row_divisor > 1 ? index : y * 0.1 * (index + 1);
            uint8_t* row = frame->data[index] + y * frame->linesize[index];
            for (uint32_t x = 0; x < frame->width / 2 * plane.samples; ++x) {
                const uint32_t pair = x / plane.samples + y % 2 * signal.comb;
                const double wave = 0.5 + 0.3 * std::sin(pair * 0.3 + phase + x % plane.samples * 0.4);
                const auto sample = static_cast<uint32_t>(wave * (1 << layout.bits)) << layout.shift;
                std::memcpy(row + (layout.bits > 8 ? 2 * x : x), &sample, layout.bits > 8 ? 2 : 1);
            }
        }
    }
    frame->timestamp = signal.time;
    frame->trc = signal.curve;
    frame->full_range = signal.range == VIDEO_RANGE_FULL;
    video_format_get_parameters_for_format(signal.curve == VIDEO_TRC_DEFAULT ? VIDEO_CS_709 : VIDEO_CS_2100_PQ,
                                           signal.range, signal.format, frame->color_matrix, frame->color_range_min,
                                           frame->color_range_max);
    obs_source_output_video(input, frame);
    obs_source_frame_destroy(frame);
}

obs_source_t* show_waves(Stage& stage, const Signal& signal) {
    obs_source_t* input = stage.video_input();
    stage.place(input, {0.1F, 0.1F});
    send_waves(input, signal);
    return input;
}

void paint_scenes(Session& session, Gallery& gallery) {
    session.load_plugin("text-freetype2");
    hang(session, gallery, "simple", build_simple);
    hang(session, gallery, "many", [](Stage& stage) { build_many(stage, 30); });
    change_video(session, [](obs_video_info& video) { video.output_format = VIDEO_FORMAT_NV12; });
    hang(session, gallery, "stream", build_stream);
}

TEST(AsOpenGl, Scenes) {
    const SessionDesc canvas{.width = 320, .height = 180, .fps = 20};
    expect_same(render(on_planish, paint_scenes, canvas), render(on_opengl, paint_scenes, canvas));
}

TEST(AsVulkan, ScenesOnMetal) {
    const SessionDesc canvas{.width = 160, .height = 96, .fps = 10};
    const Gallery reference = render(on_planish, paint_scenes, canvas);
    for (const char* backend : {"metal3", "metal4"}) {
        SCOPED_TRACE(backend);
        // These are two rasterisers, whose rounding adds up over the camera's conversion and two filters.
        expect_same(render({PLANISH_OBS_MODULE, backend, PLANISH_SIMULATOR}, paint_scenes, canvas), reference,
                    {{"stream", 5}});
    }
}

/// The most that the simulator's passes load and store in one of the next frames. Only some have a new camera picture.
uint64_t bytes_of_busiest_frame(Session& session) {
    std::vector<uint64_t> totals;
    const auto note_total = [](void* list, float) {
        const Graphics graphics;
        gs_texture_t* texel = gs_texture_create(1, 1, GS_RGBA, 1, nullptr, 0);
        read_back(texel);  // It waits for the last frame.
        gs_texture_destroy(texel);
        const auto& counts =
            reinterpret_cast<decltype(&simulator::counts)>(dlsym(RTLD_DEFAULT, "_ZN7planish9simulator6countsEv"))();
        static_cast<std::vector<uint64_t>*>(list)->push_back(counts.loaded_bytes + counts.stored_bytes);
    };
    obs_add_tick_callback(note_total, &totals);
    session.wait_frames(3);
    obs_remove_tick_callback(note_total, &totals);
    uint64_t most = 0;
    for (size_t i = 1; i < totals.size(); ++i) most = std::max(most, totals[i] - totals[i - 1]);
    return most;
}

TEST(OnATileBasedGpu, TheStreamSceneStoresEachTargetOnceAndLoadsNone) {
    constexpr uint64_t width = 320, height = 180, pixels = width * height;
    // The camera's conversion, the inputs of its two filters and the canvas; the two images that libobs copies before
    // it scales them; and the output's luma and chroma.
    constexpr uint64_t least = 4 * (4 * pixels) + 4 * (1280 * 720 + 1024 * 768) + pixels + pixels / 2;
    const auto measure = [&](Session& session, Gallery&) {
        Stage stage(session);
        build_stream(stage);
        const auto ignore = [](void*, video_data*) {};
        obs_add_raw_video_callback(nullptr, ignore, nullptr);
        session.wait_frames(3);
        uint64_t bytes = bytes_of_busiest_frame(session);
        // The simulator also counts the check of the interpreter's bits, which runs once, on a device of its own.
        for (int retries = 0; retries < 3 && bytes > least + 16; ++retries) bytes = bytes_of_busiest_frame(session);
        obs_remove_raw_video_callback(ignore, nullptr);
        EXPECT_GE(bytes, least);
        EXPECT_LE(bytes, least + 16) << "beyond the texel that the test itself clears";
    };
    render({PLANISH_OBS_MODULE, "metal4", PLANISH_SIMULATOR}, measure,
           {.width = width, .height = height, .fps = 10, .format = VIDEO_FORMAT_NV12});
}

TEST(AsOpenGl, Filters) {
    expect_as_opengl([](Session& session, Gallery& gallery) {
        std::set<std::string> untested = ids_of(obs_enum_filter_types, OBS_SOURCE_VIDEO);
        Stage files(session);
        hang(session, gallery, "no filter", [](Stage& stage) { stage.place(stage.image(80, 56), {0.05F, 0.1F}); });
        for (const FilterCase& filter : filter_cases(files.image_file(48, 40))) {
            untested.erase(filter.id);
            hang(session, gallery, filter.name, [&](Stage& stage) {
                obs_source_t* image = stage.image(80, 56);
                stage.filter(image, filter.id, filter.settings);
                stage.place(image, {0.05F, 0.1F});
                session.wait_frames(2);
            });
        }
        for (const int transform : {0, 1}) {
            untested.erase("hdr_tonemap_filter");
            hang(session, gallery, fmt::format("tone mapping {}", transform), [&](Stage& stage) {
                stage.filter(show_waves(stage, {.format = VIDEO_FORMAT_P010, .curve = VIDEO_TRC_PQ}),
                             "hdr_tonemap_filter",
                             fmt::format(R"({{"transform":{},"sdr_white_level_nits":200}})", transform));
            });
        }
        EXPECT_THAT(untested, ::testing::IsEmpty());
        expect_all_different(gallery);
    });
}

/// Ten seconds of one frame. Its halves differ, so it serves as a stinger with its matte beside it.
std::string still_video() {
    std::string frame = "FRAME\n", video = "YUV4MPEG2 W32 H16 F2:1 Ip A1:1 C444\n";
    for (int i = 0; i < 3 * 32 * 16; ++i) frame += static_cast<char>(i < 32 * 16 ? 30 + i % 32 * 2 + i / 32 * 8 : 120);
    for (int i = 0; i < 20; ++i) video += frame;
    return video;
}

TEST(AsOpenGl, Transitions) {
    expect_as_opengl([](Session& session, Gallery& gallery) {
        session.load_plugin("obs-transitions");
        session.load_plugin("obs-ffmpeg");
        Stage files(session);
        const std::string stinger = R"({"hw_decode":false,"path":")" + files.write_file("y4m", still_video());
        const FilterCase transitions[] = {
            {"cut", "cut_transition", "{}"},
            {"fade", "fade_transition", "{}"},
            {"fade to a colour", "fade_to_color_transition", R"({"color":4278223103})"},
            {"slide", "slide_transition", R"({"direction":"up"})"},
            {"swipe", "swipe_transition", R"({"direction":"left"})"},
            {"luma wipe", "wipe_transition", R"({"luma_image":"iris.png","luma_softness":0.2})"},
            {"stinger", "obs_stinger_transition", stinger + R"("})"},
            {"stinger with a matte", "obs_stinger_transition",
             stinger + R"(","track_matte_enabled":true,"track_matte_layout":3})"},
        };
        std::set<std::string> untested = ids_of(obs_enum_transition_types, OBS_SOURCE_VIDEO);
        for (const FilterCase& each : transitions) {
            untested.erase(each.id);
            hang(session, gallery, each.name, [&](Stage& stage) {
                obs_source_t* transition = stage.source(each.id, each.settings);
                stage.place(transition, {0.05F, 0.1F});
                obs_transition_set(transition, stage.color(0xFF20C040, 96, 56));
                session.wait_frames(2);
                obs_transition_start(transition, OBS_TRANSITION_MODE_MANUAL, 1000, stage.image(96, 56));
                obs_transition_set_manual_time(transition, 0.375F);
                // A stinger shows nothing until its decoder has a frame.
                const auto count_waiting = [](obs_source_t*, obs_source_t* child, void* waiting) {
                    *static_cast<int*>(waiting) += obs_source_get_width(child) == 0;
                };
                for (int waiting = 1, frames = 0; waiting && frames < 600; ++frames, session.wait_frames(1)) {
                    waiting = 0;
                    obs_source_enum_active_sources(transition, count_waiting, &waiting);
                }
            });
        }
        EXPECT_THAT(untested, ::testing::IsEmpty());
        expect_all_different(gallery);
    });
}

constexpr std::pair<const char*, obs_scale_type> scalers[] = {{"point", OBS_SCALE_POINT},
                                                              {"bilinear", OBS_SCALE_BILINEAR},
                                                              {"bicubic", OBS_SCALE_BICUBIC},
                                                              {"lanczos", OBS_SCALE_LANCZOS},
                                                              {"area", OBS_SCALE_AREA}};

TEST(AsOpenGl, ScalersAndBlendModes) {
    expect_as_opengl([](Session& session, Gallery& gallery) {
        for (const auto& scaler : scalers) {
            hang(session, gallery, fmt::format("items by {}", scaler.first), [&](Stage& stage) {
                stage.place(stage.image(40, 32), {0, 0, 0.4375F, scaler.second});
                stage.place(stage.image(72, 54), {0.5F, 0, 0.4375F, scaler.second});
                stage.place(stage.image(168, 72), {0.5F, 0.625F, 0.4375F, scaler.second});
            });
        }
        for (int mode = OBS_BLEND_NORMAL; mode <= OBS_BLEND_DARKEN; ++mode) {
            hang(session, gallery, fmt::format("blend mode {}", mode), [&](Stage& stage) {
                stage.place(stage.image(96, 56));
                obs_sceneitem_set_blending_mode(stage.place(stage.image(80, 48), {0.3F, 0.3F}),
                                                obs_blending_type(mode));
            });
        }
        for (const auto& scaler : std::span(scalers).subspan(1)) {
            change_video(session, [&](obs_video_info& video) {
                video.output_format = VIDEO_FORMAT_I444;  // For BGRA, libobs 29 lacks the area scaler.
                video.output_width = 96;
                video.output_height = 54;
                video.scale_type = scaler.second;
            });
            hang(session, gallery, fmt::format("output by {}", scaler.first),
                 [](Stage& stage) { stage.place(stage.image(96, 56)); });
        }
        expect_all_different(gallery);
    });
}

TEST(AsOpenGl, Deinterlacers) {
    expect_as_opengl([](Session& session, Gallery& gallery) {
        constexpr const char* modes[] = {"off",    "discard",   "retro", "blend",   "blend 2x",
                                         "linear", "linear 2x", "yadif", "yadif 2x"};
        for (size_t mode = 0; mode < std::size(modes); ++mode) {
            for (const auto order : {OBS_DEINTERLACE_FIELD_ORDER_TOP, OBS_DEINTERLACE_FIELD_ORDER_BOTTOM}) {
                hang(session, gallery, fmt::format("{}, field {}", modes[mode], int{order}), [&](Stage& stage) {
                    obs_source_t* input = stage.video_input();
                    obs_source_set_deinterlace_mode(input, obs_deinterlace_mode(mode));
                    obs_source_set_deinterlace_field_order(input, order);
                    stage.place(input);
                    // The frames are a millisecond apart, so the second field's time has always come.
                    for (int frame = 0; frame < 3; ++frame, session.wait_frames(2))
                        send_waves(input,
                                   {.format = VIDEO_FORMAT_NV12, .comb = 2 * frame, .time = 1'000'000U * (frame + 1)});
                });
            }
        }
        for (const char* mode : std::span(modes).subspan(1))
            EXPECT_NE(gallery[fmt::format("{}, field 0", mode)].samples, gallery["off, field 0"].samples) << mode;
    });
}

TEST(AsOpenGl, InputFormats) {
    expect_as_opengl([](Session& session, Gallery& gallery) {
        const auto hang_signal = [&](const std::string& name, const Signal& signal) {
            hang(session, gallery, name, [&](Stage& stage) { show_waves(stage, signal); });
        };
        for (const VideoLayout& layout : video_layouts()) {
            hang_signal(layout.name, {layout.format});
            if (!format_is_yuv(layout.format) || layout.format == VIDEO_FORMAT_NV12)
                hang_signal(fmt::format("{} full range", layout.name), {layout.format, VIDEO_RANGE_FULL});
            if (layout.bits == 8 || layout.planes.size() == 4) continue;
            hang_signal(fmt::format("{} PQ", layout.name), {.format = layout.format, .curve = VIDEO_TRC_PQ});
            hang_signal(fmt::format("{} HLG", layout.name), {.format = layout.format, .curve = VIDEO_TRC_HLG});
        }
    });
}

TEST(AsOpenGl, OutputFormats) {
    expect_as_opengl([](Session& session, Gallery& gallery) {
        const auto hang_output = [&](video_format format, video_colorspace space, video_range_type range) {
            change_video(session, [&](obs_video_info& video) {
                video.output_format = format;
                video.colorspace = space;
                video.range = range;
                // libobs 29 stages RGBA only when it scales.
                video.output_width = format == VIDEO_FORMAT_RGBA ? 96 : video.base_width;
            });
            const std::string name = fmt::format("{} {} {}", layout_of(format).name, get_video_colorspace_name(space),
                                                 get_video_range_name(format, range));
            hang(session, gallery, name, [&](Stage& stage) {
                // In HDR the rows are all alike. See HdrChromaSitsAtTheTopLeft.
                const bool hdr = space == VIDEO_CS_2100_PQ || space == VIDEO_CS_2100_HLG;
                obs_sceneitem_t* item = stage.place(stage.image(96, hdr ? 1 : 56), {0.1F, hdr ? 0 : 0.1F});
                vec2 stretch;
                vec2_set(&stretch, 1, hdr ? small_canvas.height : 1);
                obs_sceneitem_set_scale(item, &stretch);
            });
        };
        for (const video_format format : {VIDEO_FORMAT_NV12, VIDEO_FORMAT_I420, VIDEO_FORMAT_I444}) {
            hang_output(format, VIDEO_CS_709, VIDEO_RANGE_PARTIAL);
            hang_output(format, VIDEO_CS_601, VIDEO_RANGE_FULL);
        }
        for (const video_format format : {VIDEO_FORMAT_P010, VIDEO_FORMAT_I010}) {
            for (const video_colorspace space : {VIDEO_CS_709, VIDEO_CS_2100_PQ, VIDEO_CS_2100_HLG})
                hang_output(format, space, VIDEO_RANGE_PARTIAL);
        }
        for (const video_format format : {VIDEO_FORMAT_BGRA, VIDEO_FORMAT_RGBA})
            hang_output(format, VIDEO_CS_SRGB, VIDEO_RANGE_FULL);
        expect_all_different(gallery);
    });
}

/// BT.2100 puts 4:2:0 chroma on the even rows. libobs's effect does so for Direct3D, and on the odd rows for OpenGL.
TEST(Contract, HdrChromaSitsAtTheTopLeft) {
    render(on_planish, [](Session& session, Gallery&) {
        change_video(session, [](obs_video_info& video) {
            video.output_format = VIDEO_FORMAT_I010;
            video.colorspace = VIDEO_CS_2100_PQ;
        });
        Stage stage(session);
        stage.place(stage.color(0xFF0000FF, 128, 36));
        const Picture output = session.capture();
        const auto chroma_at_row = [&](uint32_t y) { return output.samples[128 * 72 + y / 2 * 64]; };
        EXPECT_EQ(chroma_at_row(34), chroma_at_row(0));
        EXPECT_NE(chroma_at_row(36), chroma_at_row(0));
        EXPECT_NE(chroma_at_row(36), chroma_at_row(70));
        EXPECT_EQ(chroma_at_row(38), chroma_at_row(70));
    });
}

}  // namespace
}  // namespace planish::obs_host
