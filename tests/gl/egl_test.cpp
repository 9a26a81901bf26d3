// EGL with no window system, and contexts that share objects across threads.
#include <thread>
#include <vector>

#include "gl_test.h"

namespace planish::test {
namespace {

using Egl = CoreTest;

#define EXPECT_EGL_FAILS(call, code)    \
    do {                                \
        EXPECT_FALSE(call);             \
        EXPECT_EQ(eglGetError(), code); \
    } while (false)

EGLint config_value(EGLConfig config, EGLint attribute) {
    EGLint value = -1;
    eglGetConfigAttrib(gl_display(), config, attribute, &value);
    return value;
}

EGLConfig first_pbuffer_config(std::vector<EGLint> wanted) {
    wanted.insert(wanted.end(), {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_NONE});
    EGLConfig config = nullptr;
    EGLint found = 0;
    EXPECT_TRUE(eglChooseConfig(gl_display(), wanted.data(), &config, 1, &found));
    return config;
}

TEST_F(Egl, ConfigsAreSortedAsTheSpecificationSays) {
    EGLConfig least = first_pbuffer_config({});
    EXPECT_EQ(config_value(least, EGL_BUFFER_SIZE), 16);
    EXPECT_EQ(config_value(least, EGL_DEPTH_SIZE), 0);
    EXPECT_EQ(config_value(least, EGL_SAMPLES), 0);
    EXPECT_EQ(config_value(first_pbuffer_config({EGL_RED_SIZE, 5}), EGL_BUFFER_SIZE), 24);
    EXPECT_EQ(config_value(first_pbuffer_config({EGL_DEPTH_SIZE, 1}), EGL_DEPTH_SIZE), 16);
    EXPECT_EQ(config_value(first_pbuffer_config({EGL_SAMPLES, 3}), EGL_SAMPLES), 4);
    EXPECT_EQ(first_pbuffer_config({EGL_RED_SIZE, 9}), nullptr);
}

TEST_F(Egl, WrongCallsSetTheirErrors) {
    EGLDisplay display = gl_display();
    EGLConfig config = gl_config();
    // A list whose wrong name has no value must not be read further.
    const EGLint unknown[] = {EGL_SAMPLES, EGL_NONE};
    const EGLint too_new[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 6, EGL_NONE};
    const EGLint negative[] = {EGL_WIDTH, -1, EGL_NONE};
    const EGLint huge[] = {EGL_WIDTH, 1 << 30, EGL_HEIGHT, 1, EGL_NONE};
    EXPECT_EGL_FAILS(eglCreateContext(display, config, nullptr, unknown), EGL_BAD_ATTRIBUTE);
    EXPECT_EGL_FAILS(eglCreateContext(display, config, nullptr, too_new), EGL_BAD_MATCH);
    EXPECT_EGL_FAILS(eglCreateContext(display, surface, nullptr, nullptr), EGL_BAD_CONFIG);
    EXPECT_EGL_FAILS(eglCreateContext(display, config, surface, nullptr), EGL_BAD_CONTEXT);
    EXPECT_EGL_FAILS(eglCreatePbufferSurface(display, config, negative), EGL_BAD_PARAMETER);
    EXPECT_EGL_FAILS(eglCreatePbufferSurface(display, config, huge), EGL_BAD_ALLOC);
    EXPECT_EGL_FAILS(eglCreateWindowSurface(display, config, 1, nullptr), EGL_BAD_NATIVE_WINDOW);
    EXPECT_EGL_FAILS(eglSwapBuffers(display, context), EGL_BAD_SURFACE);
    EXPECT_EGL_FAILS(eglMakeCurrent(display, surface, EGL_NO_SURFACE, context), EGL_BAD_MATCH);
    std::thread([&] { EXPECT_EGL_FAILS(eglMakeCurrent(display, nullptr, nullptr, context), EGL_BAD_ACCESS); }).join();
}

TEST_F(Egl, WhatIsCurrentOutlivesItsDestruction) {
    ASSERT_TRUE(eglDestroySurface(gl_display(), surface));
    ASSERT_TRUE(eglDestroyContext(gl_display(), context));
    glClearColor(0, 1, 1, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    EXPECT_EQ(read_pixel(size - 1, size - 1), (Rgba{0, 255, 255}));
}

TEST_F(Egl, AnSrgbSurfaceEncodesForOpenGlEs) {
    const EGLint srgb[] = {EGL_WIDTH, 1, EGL_HEIGHT, 1, EGL_GL_COLORSPACE, EGL_GL_COLORSPACE_SRGB, EGL_NONE};
    EGLSurface encoded = eglCreatePbufferSurface(gl_display(), gl_config(), srgb);
    EGLContext es = create_gl_context(GlProfile::es);
    ASSERT_TRUE(eglMakeCurrent(gl_display(), encoded, encoded, es));
    glClearColor(0.5F, 0, 1, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    EXPECT_THAT(read_pixel(0, 0), near({188, 0, 255}));
    eglDestroySurface(gl_display(), encoded);
    eglDestroyContext(gl_display(), es);
}

TEST_F(Egl, AThreadThatEndsLetsGoOfItsContext) {
    EGLDisplay display = gl_display();
    ASSERT_TRUE(eglMakeCurrent(display, nullptr, nullptr, nullptr));
    std::thread([&] {
        ASSERT_TRUE(eglMakeCurrent(display, surface, surface, context));
        glClearColor(1, 0, 1, 1);
        glClear(GL_COLOR_BUFFER_BIT);
    }).join();
    ASSERT_TRUE(eglMakeCurrent(display, surface, surface, context));
    EXPECT_EQ(read_pixel(0, 0), (Rgba{255, 0, 255}));
}

TEST_F(Egl, ThreadsDrawWithOneProgramToTexturesThatTheyShare) {
    constexpr int thread_count = 4, rounds = 40;
    const GLuint program = use_program(
        "#version 330\nlayout(location = 0) in vec4 corner; layout(location = 1) in vec4 tint; out vec4 color;"
        "void main() { gl_Position = corner; color = tint; }",
        "#version 330\nin vec4 color; out vec4 pixel; void main() { pixel = color; }");
    glFinish();

    std::array<GLuint, thread_count> textures{};
    std::array<GLsync, thread_count> fences{};
    const auto draw = [&](EGLContext own, int index) {
        ASSERT_TRUE(eglMakeCurrent(gl_display(), nullptr, nullptr, own));
        GLuint framebuffer = 0, vertex_array = 0;
        glGenVertexArrays(1, &vertex_array);
        glBindVertexArray(vertex_array);
        glGenTextures(1, &textures[index]);
        glBindTexture(GL_TEXTURE_2D, textures[index]);
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, rounds, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
        glGenFramebuffers(1, &framebuffer);
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
        glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, textures[index], 0);
        glUseProgram(program);
        for (int round = 0; round < rounds; ++round) {
            glViewport(round, 0, 1, 1);
            glVertexAttrib4Nub(1, index, round, 7, 255);
            draw_cover();
            std::this_thread::yield();
        }
        fences[index] = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
        EXPECT_GL_ERROR(GL_NO_ERROR);
        eglDestroyContext(gl_display(), own);
        eglReleaseThread();
    };
    std::array<std::thread, thread_count> threads;
    for (int i = 0; i < thread_count; ++i)
        threads[i] = std::thread(draw, create_gl_context(GlProfile::core, context), i);
    glVertexAttrib4Nub(1, 9, 8, 7, 255);
    for (int round = 0; round < rounds; ++round) draw_cover();
    for (std::thread& thread : threads) thread.join();

    EXPECT_EQ(read_pixel(size - 1, size - 1), (Rgba{9, 8, 7}));
    for (int index = 0; index < thread_count; ++index) {
        glWaitSync(fences[index], 0, GL_TIMEOUT_IGNORED);
        std::array<std::array<uint8_t, 4>, rounds> texels{};
        glBindTexture(GL_TEXTURE_2D, textures[index]);
        glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels.data());
        for (int round = 0; round < rounds; ++round) {
            EXPECT_THAT(texels[round], testing::ElementsAre(index, round, 7, 255));
        }
    }
}

}  // namespace
}  // namespace planish::test
