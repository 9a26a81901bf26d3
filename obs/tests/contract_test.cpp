// SPDX-License-Identifier: GPL-2.0-or-later
/// The parts of libobs's contract that libobs-opengl lacks or gets wrong, against values worked out by hand.
#include <dlfcn.h>

#include <fstream>
#include <iterator>
#include <thread>

#include "support/scratch.h"
#include "tests/sheet.h"

namespace planish::obs_host {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

void with_planish(const std::function<void(Session&)>& check) {
    render(on_planish, [&](Session& session, Gallery&) { check(session); });
}

/// imports.txt has what libobs 29 to 32 require on Linux, and the optional functions that matter.
/// dlsym also searches libobs, whose function of the same name would call itself for ever.
TEST(Contract, TheModuleItselfDefinesWhatLibobsLooksUp) {
    std::ifstream file(PLANISH_SOURCE_DIR "/obs/tests/imports.txt");
    const std::vector<std::string> names{std::istream_iterator<std::string>(file), {}};
    ASSERT_GT(names.size(), 150U);
    void* module = dlopen(PLANISH_OBS_MODULE, RTLD_NOW);
    ASSERT_NE(module, nullptr) << dlerror();
    for (const std::string& name : names) {
        Dl_info found{.dli_fname = ""};
        dladdr(dlsym(module, name.c_str()), &found);
        EXPECT_STREQ(found.dli_fname, PLANISH_OBS_MODULE) << name;
    }
    // Its signature differs between 29 and 32.
    EXPECT_EQ(dlsym(module, "device_enum_adapters"), nullptr);
}

TEST(Contract, TheGpusMemoryIsToldInKibibytes) {
    with_planish([](Session&) {
        void* module = dlopen(PLANISH_OBS_MODULE, RTLD_NOW | RTLD_NOLOAD);
        const auto ask = [&](const char* name) { return reinterpret_cast<uint64_t (*)()>(dlsym(module, name))(); };
        const uint64_t total = ask("gpu_get_dmem") + ask("gpu_get_smem");
        EXPECT_GE(total, uint64_t{256} << 10);
        EXPECT_LT(total, uint64_t{2} << 30);
    });
}

TEST(Contract, AFaultIsLoggedAndObsGoesOn) {
    with_planish([](Session&) {
        const Sheet sheet;
        EXPECT_EQ(gs_effect_create(Sheet::effect_text("", "lrep(uv.xyxy, 1.0, 0.5)").c_str(), "glow.effect", nullptr),
                  nullptr);
        EXPECT_THAT(Session::take_errors(),
                    ::testing::Contains(AllOf(HasSubstr("glow.effect (Pixel shader, technique Draw"),
                                              HasSubstr("lrep(uv.xyxy"), HasSubstr("lerp"))));
        char* message = nullptr;
        EXPECT_EQ(gs_pixelshader_create("float4 main() : TARGET { return lost; }", "lost", &message), nullptr);
        EXPECT_THAT(message, HasSubstr("lost:1:33: error"));
        bfree(message);

        EXPECT_EQ(gs_texture_create(0, 4, GS_RGBA, 1, nullptr, 0), nullptr);
        EXPECT_EQ(gs_texture_create(1 << 20, 4, GS_RGBA, 1, nullptr, 0), nullptr);
        EXPECT_EQ(gs_texture_create(4, 4, GS_UNKNOWN, 1, nullptr, 0), nullptr);
        EXPECT_EQ(gs_zstencil_create(4, 4, GS_ZS_NONE), nullptr);
        gs_draw(GS_TRIS, 0, 3);
        EXPECT_EQ(Session::take_errors().size(), 6U);

        for (int i = 0; i < 50; ++i) gs_copy_texture(sheet.texture(), sheet.texture());
        const std::vector<std::string> repeated = Session::take_errors();
        ASSERT_EQ(repeated.size(), 20U);
        EXPECT_THAT(repeated.back(), AllOf(HasSubstr("input-is-target"), HasSubstr("not logged")));

        Sheet::fill(0xFF102030, 0, 0);
        EXPECT_THAT(pixel_at(sheet.picture(), 1, 1), ElementsAre(0x10, 0x20, 0x30, 0xFF));
    });
}

TEST(Contract, UniformsAreKeptForEachShaderAndArraysAreTight) {
    with_planish([](Session&) {
        const Sheet sheet;
        const std::string text =
            Sheet::effect_text("uniform float levels[4];", "float4(levels[0], levels[1], levels[2], levels[3])");
        gs_effect_t* twins[] = {gs_effect_create(text.c_str(), nullptr, nullptr),
                                gs_effect_create(text.c_str(), nullptr, nullptr)};
        const float levels[] = {0.2F, 0.4F, 0.6F, 0.8F, 1};
        const auto draw = [&](gs_effect_t* effect, const float* values) {
            if (values) gs_effect_set_val(gs_effect_get_param_by_name(effect, "levels"), values, 16);
            while (gs_effect_loop(effect, "Draw")) gs_draw_sprite(nullptr, 0, 4, 4);
            return pixel_at(sheet.picture(), 1, 1);
        };
        EXPECT_THAT(draw(twins[0], levels), ElementsAre(51, 102, 153, 204));
        EXPECT_THAT(draw(twins[1], levels + 1), ElementsAre(102, 153, 204, 255));
        gs_effect_destroy(twins[1]);
        EXPECT_THAT(draw(twins[0], nullptr), ElementsAre(51, 102, 153, 204));
        gs_effect_destroy(twins[0]);
    });
}

TEST(Contract, CubesMipsStencilAndOpaqueTargets) {
    with_planish([](Session&) {
        const Sheet sheet(GS_Z24_S8);
        const auto sample = [&](gs_texture_t* texture, const std::string& type, const std::string& color) {
            Sheet::shade("sampler_state taps { Filter = Point; }; uniform " + type + " image;", color,
                         [&](gs_effect_t* effect) {
                             gs_effect_set_texture(gs_effect_get_param_by_name(effect, "image"), texture);
                         });
            return pixel_at(sheet.picture(), 1, 1);
        };
        const uint8_t texels[] = {0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 110, 120, 130, 140, 150};
        const uint8_t* faces[] = {texels, texels + 1, texels + 2, texels + 3, texels + 4, texels + 5};
        gs_texture_t* cube = gs_cubetexture_create(1, GS_RGBA, 1, faces, GS_RENDER_TARGET);
        EXPECT_THAT(sample(cube, "texture_cube", "image.Sample(taps, float3(0, -1, 0))"), ElementsAre(30, 40, 50, 60));
        gs_zstencil_t* depth = gs_get_zstencil_target();
        gs_set_cube_render_target(cube, GS_POSITIVE_Z, nullptr);
        Sheet::fill(0xFF010203, 0, 0, 0, Sheet::size);
        gs_set_render_target(sheet.texture(), depth);
        EXPECT_THAT(sample(cube, "texture_cube", "image.Sample(taps, float3(0, 0, 1))"), ElementsAre(1, 2, 3, 255));
        gs_cubetexture_destroy(cube);

        gs_texture_t* mipped = gs_texture_create(2, 2, GS_RGBA, 0, faces, GS_BUILD_MIPMAPS);
        EXPECT_THAT(sample(mipped, "texture2d", "image.Load(int3(0, 0, 1))"), ElementsAre(60, 70, 80, 90));
        gs_texture_destroy(mipped);

        gs_enable_stencil_test(true);
        gs_stencil_op(GS_STENCIL_BOTH, GS_KEEP, GS_KEEP, GS_INCR);
        Sheet::fill(0xFFFF0000, 0, 0);
        gs_stencil_function(GS_STENCIL_BOTH, GS_EQUAL);
        Sheet::fill(0xFF00FF00, 8, 8);
        gs_enable_stencil_test(false);
        EXPECT_THAT(pixel_at(sheet.picture(), 12, 12), ElementsAre(255, 0, 0, 255));
        EXPECT_THAT(pixel_at(sheet.picture(), 20, 20), ElementsAre(0, 255, 0, 255));

        const Sheet opaque(GS_ZS_NONE, GS_BGRX);
        gs_enable_blending(true);
        gs_blend_function(GS_BLEND_DSTALPHA, GS_BLEND_INVDSTALPHA);
        Sheet::fill(0xFF102030, 0, 0);
        EXPECT_THAT(pixel_at(opaque.picture(), 1, 1), ElementsAre(0x30, 0x20, 0x10, ::testing::_));
    });
}

TEST(Contract, TimersAndMarkers) {
    with_planish([](Session&) {
        const Sheet sheet;
        gs_timer_t* timer = gs_timer_create();
        gs_timer_range_t* range = gs_timer_range_create();
        const double before = milliseconds_on(CLOCK_MONOTONIC);
        gs_debug_marker_begin(std::array<float, 4>{}.data(), "timed");
        gs_timer_range_begin(range);
        gs_timer_begin(timer);
        Sheet::fill(0xFF102030, 0, 0);
        gs_timer_end(timer);
        gs_timer_range_end(range);
        gs_debug_marker_end();
        uint64_t ticks = 0, frequency = 0;
        bool disjoint = true;
        EXPECT_TRUE(gs_timer_get_data(timer, &ticks));
        EXPECT_TRUE(gs_timer_range_get_data(range, &disjoint, &frequency));
        EXPECT_FALSE(disjoint);
        EXPECT_GT(ticks, 0U);
        EXPECT_LE(1e3 * ticks / frequency, milliseconds_on(CLOCK_MONOTONIC) - before);
        gs_timer_destroy(timer);
        gs_timer_range_destroy(range);
    });
}

/// The plugin would otherwise look for a portal on the desktop of whoever runs the test.
void load_pipewire(const Session& session) {
    setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:", 1);
    session.load_plugin("linux-pipewire");
}

/// Makes linux-pipewire's calls for an RGBx frame and cursor in shared memory, on a thread of their own as it does.
/// `find` gives the plugin's pointer to an OpenGL function.
void expect_pipewire_swaps_red_and_blue(const std::function<void*(const std::string&)>& find) {
    std::array<gs_texture_t*, 2> textures{};
    std::thread([&] {
        const Graphics lock;
        gs_dmabuf_flags flags;
        uint32_t* formats = nullptr;
        size_t count = 1;
        EXPECT_FALSE(gs_query_dmabuf_capabilities(&flags, &formats, &count));
        EXPECT_EQ(count, 0U);

        const uint8_t rgbx[] = {10, 20, 30, 0}, *levels[] = {rgbx};
        for (gs_texture_t*& texture : textures) {
            texture = gs_texture_create(1, 1, GS_BGRX, 1, levels, GS_DYNAMIC);
            const uint32_t name = *static_cast<uint32_t*>(gs_texture_get_obj(texture));
            const auto bind = reinterpret_cast<void (*)(uint32_t, uint32_t)>(find("glBindTexture"));
            const auto set = reinterpret_cast<void (*)(uint32_t, uint32_t, int)>(find("glTexParameteri"));
            constexpr int texture_2d = 0x0DE1, swizzle_r = 0x8E42, swizzle_b = 0x8E44, red = 0x1903, blue = 0x1905;
            bind(texture_2d, name);
            set(texture_2d, swizzle_b, red);
            set(texture_2d, swizzle_r, blue);
            bind(texture_2d, 0);
        }
    }).join();
    for (gs_texture_t* texture : textures) {
        const Sheet sheet;
        Sheet::draw(texture);
        EXPECT_THAT(pixel_at(sheet.picture(), 1, 1), ElementsAre(10, 20, 30, 255));
        gs_texture_destroy(texture);
    }
}

TEST(Contract, PipeWireOf29CallsOpenGlThroughASharedLibrary) {
    with_planish([](Session& session) {
        load_pipewire(session);
        session.load_plugin("obs-transitions");
        void* glad = dlopen("libobsglad.so.1", RTLD_NOW | RTLD_NOLOAD);
        ASSERT_NE(glad, nullptr);
        expect_pipewire_swaps_red_and_blue(
            [&](const std::string& name) { return *static_cast<void**>(dlsym(glad, ("glad_" + name).c_str())); });
    });
}

TEST(Contract, PipeWireOf32LoadsOpenGlForItself) {
    with_planish([](Session& session) {
        void* gl = dlopen("libGL.so.1", RTLD_NOW | RTLD_GLOBAL);
        ASSERT_NE(gl, nullptr);
        const auto get_address = reinterpret_cast<void* (*)(const char*)>(dlsym(gl, "glXGetProcAddressARB"));
        // The plugin's gladLoadGL reads this string without checking it.
        const auto gl_version = [&] {
            const Graphics lock;
            return reinterpret_cast<const char* (*)(uint32_t)>(get_address("glGetString"))(0x1F02);
        };
        EXPECT_EQ(gl_version(), nullptr);
        load_pipewire(session);
        ASSERT_NE(gl_version(), nullptr);
        session.load_plugin("obs-transitions");
        EXPECT_EQ(gl_version(), nullptr);
        expect_pipewire_swaps_red_and_blue([&](const std::string& name) { return get_address(name.c_str()); });
    });
}

TEST(Contract, TheBrowserIsToldToPaintInMemory) {
    with_planish([](Session&) {
        obs_data_t* settings = obs_get_private_data();
        obs_data_set_default_bool(settings, "BrowserHWAccel", true);
        EXPECT_FALSE(obs_data_get_bool(settings, "BrowserHWAccel"));
        obs_data_release(settings);
    });
}

TEST(Launcher, PutsTheModuleFirstAndPassesArgumentsOn) {
    const test::Scratch scratch;
    scratch.write("obs",
                  "#!/bin/sh\nreadlink -f \"${LD_LIBRARY_PATH%%:*}/libobs-opengl.so.1\"\n"
                  "printf '%s\\n' \"${LD_LIBRARY_PATH#*:}\" \"$@\"\nexit 7\n");
    const test::Outcome ran = scratch.run("chmod +x obs && ln -s '" PLANISH_OBS_LAUNCHER
                                          "' link && "
                                          "LD_LIBRARY_PATH=/kept PATH=$PWD:$PATH ./link --scene 'two words'");
    EXPECT_EQ(ran.out, std::filesystem::canonical(PLANISH_OBS_MODULE).string() + "\n/kept\n--scene\ntwo words\n");
    EXPECT_EQ(ran.status, 7);
    EXPECT_THAT(scratch.run("PLANISH_OBS_PROGRAM=./absent ./link").err, HasSubstr("install OBS Studio"));
    EXPECT_THAT(scratch.run("cp obs snap && ln -s snap boxed && PLANISH_OBS_PROGRAM=./boxed ./link").err,
                HasSubstr("runs in a sandbox"));
}

}  // namespace
}  // namespace planish::obs_host
