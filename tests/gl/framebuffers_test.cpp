/// Framebuffers, renderbuffers, clears, blits and glReadPixels.
#include <string>

#include "gl_test.h"

namespace planish::test {
namespace {

using testing::Each;
using testing::ElementsAre;

GLuint bind_new_framebuffer(GLenum target = GL_FRAMEBUFFER) {
    GLuint name = 0;
    glGenFramebuffers(1, &name);
    glBindFramebuffer(target, name);
    return name;
}

/// To the draw framebuffer. It stays bound.
GLuint attach_new_renderbuffer(GLenum point, GLenum format, int samples = 0, int side = 4) {
    GLuint name = 0;
    glGenRenderbuffers(1, &name);
    glBindRenderbuffer(GL_RENDERBUFFER, name);
    glRenderbufferStorageMultisample(GL_RENDERBUFFER, samples, format, side, side);
    glFramebufferRenderbuffer(GL_DRAW_FRAMEBUFFER, point, GL_RENDERBUFFER, name);
    return name;
}

/// What was the draw framebuffer is now the one to read.
void bind_blit_destination(GLenum point, GLenum format, int samples = 0) {
    glBindFramebuffer(GL_READ_FRAMEBUFFER, get_integer(GL_DRAW_FRAMEBUFFER_BINDING));
    bind_new_framebuffer(GL_DRAW_FRAMEBUFFER);
    attach_new_renderbuffer(point, format, samples);
}

void read_what_was_drawn() {
    glBindFramebuffer(GL_READ_FRAMEBUFFER, get_integer(GL_DRAW_FRAMEBUFFER_BINDING));
}

GLuint bind_new_texture(GLenum target) {
    GLuint name = 0;
    glGenTextures(1, &name);
    glBindTexture(target, name);
    return name;
}

GLint attachment_parameter(GLenum point, GLenum name) {
    GLint value = -1;
    glGetFramebufferAttachmentParameteriv(GL_FRAMEBUFFER, point, name, &value);
    return value;
}

void clear_color_to(float red, float green, float blue, float alpha = 1) {
    glClearColor(red, green, blue, alpha);
    glClear(GL_COLOR_BUFFER_BIT);
}

/// The first four pixels of the bottom row.
template <typename T>
std::array<T, 4> read_bottom_row(GLenum format, GLenum type) {
    std::array<T, 4> row{};
    glReadPixels(0, 0, 4, 1, format, type, row.data());
    return row;
}

void use_outputs(const std::string& fragment) {
    use_program("#version 330\n layout(location = 0) in vec4 corner; void main() { gl_Position = corner; }",
                "#version 330\n" + fragment);
}

#define EXPECT_STATUS(status) EXPECT_EQ(glCheckFramebufferStatus(GL_FRAMEBUFFER), static_cast<GLenum>(status))

using Framebuffers = CoreTest;
using LegacyFramebuffers = CompatibilityTest;
using EsFramebuffers = EsTest;

TEST_F(Framebuffers, EachRuleOfCompletenessHasItsStatus) {
    bind_new_framebuffer();
    EXPECT_STATUS(GL_FRAMEBUFFER_INCOMPLETE_MISSING_ATTACHMENT);
    glClear(GL_COLOR_BUFFER_BIT);
    EXPECT_GL_ERROR(GL_INVALID_FRAMEBUFFER_OPERATION);
    attach_new_renderbuffer(GL_COLOR_ATTACHMENT0, GL_DEPTH_COMPONENT16);
    EXPECT_STATUS(GL_FRAMEBUFFER_INCOMPLETE_ATTACHMENT);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 0, 4);
    EXPECT_STATUS(GL_FRAMEBUFFER_INCOMPLETE_ATTACHMENT);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, 2, 4);
    EXPECT_STATUS(GL_FRAMEBUFFER_COMPLETE);

    const GLuint samples = attach_new_renderbuffer(GL_DEPTH_ATTACHMENT, GL_DEPTH24_STENCIL8, 4);
    EXPECT_STATUS(GL_FRAMEBUFFER_INCOMPLETE_MULTISAMPLE);
    glDeleteRenderbuffers(1, &samples);
    EXPECT_STATUS(GL_FRAMEBUFFER_COMPLETE);

    const GLuint layers = bind_new_texture(GL_TEXTURE_2D_ARRAY);
    glTexStorage3D(GL_TEXTURE_2D_ARRAY, 1, GL_RGBA8, 4, 4, 2);
    glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT1, layers, 0);
    EXPECT_STATUS(GL_FRAMEBUFFER_INCOMPLETE_LAYER_TARGETS);
    glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT1, layers, 0, 2);
    EXPECT_STATUS(GL_FRAMEBUFFER_INCOMPLETE_ATTACHMENT);
    glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT1, layers, 0, 1);

    attach_new_renderbuffer(GL_DEPTH_ATTACHMENT, GL_DEPTH_COMPONENT24);
    attach_new_renderbuffer(GL_STENCIL_ATTACHMENT, GL_STENCIL_INDEX8);
    EXPECT_STATUS(GL_FRAMEBUFFER_UNSUPPORTED);
}

TEST_F(Framebuffers, AttachmentsDescribeThemselves) {
    EXPECT_EQ(attachment_parameter(GL_BACK_LEFT, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE), GL_FRAMEBUFFER_DEFAULT);
    EXPECT_EQ(attachment_parameter(GL_DEPTH, GL_FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE), 24);
    bind_new_framebuffer();
    const GLuint cube = bind_new_texture(GL_TEXTURE_CUBE_MAP);
    glTexStorage2D(GL_TEXTURE_CUBE_MAP, 2, GL_SRGB8_ALPHA8, 4, 4);
    const GLenum point = GL_COLOR_ATTACHMENT3;
    glFramebufferTexture2D(GL_FRAMEBUFFER, point, GL_TEXTURE_CUBE_MAP_NEGATIVE_Y, cube, 1);
    EXPECT_EQ(attachment_parameter(point, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME), cube);
    EXPECT_EQ(attachment_parameter(point, GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL), 1);
    EXPECT_EQ(attachment_parameter(point, GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_CUBE_MAP_FACE),
              GL_TEXTURE_CUBE_MAP_NEGATIVE_Y);
    EXPECT_EQ(attachment_parameter(point, GL_FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING), GL_SRGB);
    glDeleteTextures(1, &cube);
    EXPECT_EQ(attachment_parameter(point, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE), GL_NONE);
    EXPECT_GL_ERROR(GL_NO_ERROR);
    attachment_parameter(point, GL_FRAMEBUFFER_ATTACHMENT_RED_SIZE);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
}

TEST_F(Framebuffers, AClearObeysTheScissorAndEachWriteMask) {
    glClearStencil(0x0F);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
    glEnable(GL_SCISSOR_TEST);
    glScissor(1, -3, 2, 4);
    glColorMask(GL_TRUE, GL_FALSE, GL_TRUE, GL_TRUE);
    glStencilMask(0x3C);
    clear_color_to(1, 1, 2);
    glClearBufferfi(GL_DEPTH_STENCIL, 0, 0, 0xF0);
    EXPECT_EQ(read_pixel(1, 0), (Rgba{255, 0, 255}));
    EXPECT_EQ(read_pixel(1, 1), (Rgba{0, 0, 0, 0}));
    EXPECT_THAT(read_bottom_row<float>(GL_DEPTH_COMPONENT, GL_FLOAT), ElementsAre(1, 0, 0, 1));
    EXPECT_THAT(read_bottom_row<uint8_t>(GL_STENCIL_INDEX, GL_UNSIGNED_BYTE), ElementsAre(0x0F, 0x33, 0x33, 0x0F));
}

TEST_F(Framebuffers, ClearBufferCountsDrawBuffersAndKeepsEveryBitOfAnInteger) {
    const GLuint framebuffer = bind_new_framebuffer();
    attach_new_renderbuffer(GL_COLOR_ATTACHMENT5, GL_R32UI);
    const GLenum buffers[] = {GL_NONE, GL_COLOR_ATTACHMENT5};
    glDrawBuffers(2, buffers);
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, 0);
    const GLuint value[4] = {0xFFFF'FFFD};
    glClearNamedFramebufferuiv(framebuffer, GL_COLOR, 1, value);
    clear_color_to(0, 1, 0);
    glReadBuffer(GL_COLOR_ATTACHMENT5);
    EXPECT_THAT(read_bottom_row<GLuint>(GL_RED_INTEGER, GL_UNSIGNED_INT), Each(value[0]));
    read_what_was_drawn();
    EXPECT_EQ(read_pixel(0, 0), (Rgba{0, 255, 0}));
}

TEST_F(Framebuffers, AClearReachesEveryLayerOfEachAttachment) {
    bind_new_framebuffer();
    for (const int index : {0, 1}) {
        const GLuint layers = bind_new_texture(GL_TEXTURE_2D_ARRAY);
        glTexStorage3D(GL_TEXTURE_2D_ARRAY, 1, GL_R8, 4, 1, 2 + index);
        glFramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0 + index, layers, 0);
    }
    const GLenum buffers[] = {GL_COLOR_ATTACHMENT0, GL_COLOR_ATTACHMENT1};
    glDrawBuffers(2, buffers);
    clear_color_to(1, 0, 0);
    std::array<uint8_t, 12> texels{};
    glGetTexImage(GL_TEXTURE_2D_ARRAY, 0, GL_RED, GL_UNSIGNED_BYTE, texels.data());
    EXPECT_THAT(texels, Each(255));
}

TEST_F(Framebuffers, AnImageThatIsAttachedTwiceIsStillDrawnTo) {
    bind_new_framebuffer();
    const GLuint image = attach_new_renderbuffer(GL_COLOR_ATTACHMENT0, GL_RGBA8);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT1, GL_RENDERBUFFER, image);
    const GLenum buffers[] = {GL_COLOR_ATTACHMENT0, GL_COLOR_ATTACHMENT1};
    glDrawBuffers(2, buffers);
    use_outputs("out vec4 colors[2]; void main() { colors[0] = colors[1] = vec4(0, 0, 1, 1); }");
    draw_cover();
    EXPECT_EQ(read_pixel(0, 0), (Rgba{0, 0, 255}));
}

TEST_F(Framebuffers, SrgbIsEncodedAndDecodedOnlyWhenEnabled) {
    bind_new_framebuffer();
    attach_new_renderbuffer(GL_COLOR_ATTACHMENT0, GL_SRGB8_ALPHA8);
    clear_color_to(0.5F, 0, 1);
    EXPECT_THAT(read_pixel(0, 0), near({128, 0, 255}));
    glEnable(GL_FRAMEBUFFER_SRGB);
    clear_color_to(0.5F, 0, 1);
    EXPECT_THAT(read_pixel(0, 0), near({188, 0, 255}));

    bind_blit_destination(GL_COLOR_ATTACHMENT0, GL_RGBA8);
    glBlitFramebuffer(0, 0, 1, 1, 0, 0, 1, 1, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    glDisable(GL_FRAMEBUFFER_SRGB);
    glBlitFramebuffer(0, 0, 1, 1, 1, 0, 2, 1, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    read_what_was_drawn();
    EXPECT_THAT(read_pixel(0, 0), near({128, 0, 255}));
    EXPECT_THAT(read_pixel(1, 0), near({188, 0, 255}));
}

TEST_F(Framebuffers, ABlitFlipsScalesAndLeavesWhatHasNoSource) {
    bind_new_framebuffer();
    const GLuint source = bind_new_texture(GL_TEXTURE_2D);
    const uint8_t texels[] = {0, 200};
    glTexImage2D(GL_TEXTURE_2D, 0, GL_R8, 2, 1, 0, GL_RED, GL_UNSIGNED_BYTE, texels);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, source, 0);
    const GLint from = get_integer(GL_DRAW_FRAMEBUFFER_BINDING);
    bind_blit_destination(GL_COLOR_ATTACHMENT0, GL_R8);
    const auto blitted = [&](int x0, int x1, GLenum filter) {
        clear_color_to(1, 0, 0);
        glBindFramebuffer(GL_READ_FRAMEBUFFER, from);
        glBlitFramebuffer(x0, 0, x1, 1, 0, 0, 4, 1, GL_COLOR_BUFFER_BIT, filter);
        read_what_was_drawn();
        return read_bottom_row<uint8_t>(GL_RED, GL_UNSIGNED_BYTE);
    };
    EXPECT_THAT(blitted(2, 0, GL_NEAREST), ElementsAre(200, 200, 0, 0));
    EXPECT_THAT(blitted(0, 2, GL_LINEAR), ElementsAre(0, 50, 150, 200));
    EXPECT_THAT(blitted(-1, 3, GL_LINEAR), ElementsAre(255, 0, 200, 255));
}

TEST_F(Framebuffers, ABlitCopiesDepthAndStencilApartOrTogether) {
    glClearBufferfi(GL_DEPTH_STENCIL, 0, 0, 0xA5);
    bind_blit_destination(GL_DEPTH_STENCIL_ATTACHMENT, GL_DEPTH24_STENCIL8);
    glClearBufferfi(GL_DEPTH_STENCIL, 0, 1, 1);
    glBlitFramebuffer(0, 0, 1, 1, 0, 0, 1, 1, GL_DEPTH_BUFFER_BIT, GL_NEAREST);
    glBlitFramebuffer(0, 0, 1, 1, 1, 0, 2, 1, GL_STENCIL_BUFFER_BIT, GL_NEAREST);
    glBlitFramebuffer(0, 0, 1, 1, 2, 0, 3, 1, GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT, GL_NEAREST);
    read_what_was_drawn();
    EXPECT_THAT(read_bottom_row<uint32_t>(GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8),
                ElementsAre(0x0000'0001, 0xFFFF'FFA5, 0x0000'00A5, 0xFFFF'FF01));
}

TEST_F(Framebuffers, SamplesAreReadOnlyThroughAResolve) {
    bind_new_framebuffer();
    attach_new_renderbuffer(GL_COLOR_ATTACHMENT0, GL_RGBA8, 4);
    EXPECT_EQ(get_integer(GL_SAMPLES), 4);
    clear_color_to(0, 0, 0);
    use_outputs("out vec4 color; void main() { color = vec4(1); }");
    glEnable(GL_SAMPLE_MASK);
    glSampleMaski(0, 0b0100);
    draw_cover();
    read_pixel(0, 0);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    bind_blit_destination(GL_COLOR_ATTACHMENT0, GL_RGBA8);
    glBlitFramebuffer(0, 0, 4, 4, 0, 0, 2, 2, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    glBlitFramebuffer(0, 0, 4, 4, 0, 0, 4, 4, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    read_what_was_drawn();
    EXPECT_THAT(read_pixel(3, 3), near({64, 64, 64}));
}

TEST_F(Framebuffers, ADefaultOneCanHaveSamplesDepthAndSrgb) {
    const EGLint wanted[] = {
        EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_SAMPLES, 4, EGL_ALPHA_SIZE, 8, EGL_DEPTH_SIZE, 24, EGL_STENCIL_SIZE, 8,
        EGL_NONE};
    EGLConfig config = nullptr;
    EGLint count = 0;
    ASSERT_TRUE(eglChooseConfig(gl_display(), wanted, &config, 1, &count) && count == 1);
    const EGLint shape[] = {EGL_WIDTH, 4, EGL_HEIGHT, 4, EGL_GL_COLORSPACE, EGL_GL_COLORSPACE_SRGB, EGL_NONE};
    const EGLSurface samples = eglCreatePbufferSurface(gl_display(), config, shape);
    const EGLContext own = eglCreateContext(gl_display(), config, EGL_NO_CONTEXT, nullptr);
    ASSERT_TRUE(eglMakeCurrent(gl_display(), samples, samples, own));
    EXPECT_EQ(get_integer(GL_SAMPLES), 4);
    EXPECT_EQ(attachment_parameter(GL_BACK_LEFT, GL_FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING), GL_SRGB);
    glEnable(GL_FRAMEBUFFER_SRGB);
    clear_color_to(0.5F, 0, 0);
    glClearBufferfi(GL_DEPTH_STENCIL, 0, 1, 7);
    EXPECT_THAT(read_pixel(0, 0), near({188, 0, 0}));
    EXPECT_THAT(read_bottom_row<uint32_t>(GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8), Each(0xFFFF'FF07));
    EXPECT_GL_ERROR(GL_NO_ERROR);
    eglMakeCurrent(gl_display(), surface, surface, context);
    eglDestroyContext(gl_display(), own);
    eglDestroySurface(gl_display(), samples);
}

TEST_F(Framebuffers, ReadingStaysInsideTheBufferAndTheProgramsMemory) {
    clear_color_to(1, 0, 0);
    std::array<uint8_t, 4> row{9, 9, 9, 9};
    glReadnPixels(0, 0, 4, 1, GL_RED, GL_UNSIGNED_BYTE, 3, row.data());
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    glReadPixels(INT32_MAX, 0, 4, 1, GL_RED, GL_UNSIGNED_BYTE, row.data());
    EXPECT_THAT(row, Each(9));
    glReadnPixels(-2, 0, 4, 1, GL_RED, GL_UNSIGNED_BYTE, 4, row.data());
    EXPECT_THAT(row, ElementsAre(9, 9, 255, 255));
}

TEST_F(Framebuffers, FloatsAreClampedOnlyWhenAskedFor) {
    bind_new_framebuffer();
    attach_new_renderbuffer(GL_COLOR_ATTACHMENT0, GL_RGBA16F);
    clear_color_to(-2, 0, 0);
    EXPECT_THAT(read_bottom_row<float>(GL_RED, GL_FLOAT), Each(-2));
    glClampColor(GL_CLAMP_READ_COLOR, GL_TRUE);
    EXPECT_THAT(read_bottom_row<float>(GL_RED, GL_FLOAT), Each(0));
}

TEST_F(Framebuffers, InvalidatingKeepsWhatWasNotNamed) {
    glClearBufferfi(GL_DEPTH_STENCIL, 0, 1, 7);
    clear_color_to(0, 1, 0);
    const GLenum depth = GL_DEPTH, color = GL_COLOR, of_an_object = GL_COLOR_ATTACHMENT0;
    glInvalidateFramebuffer(GL_FRAMEBUFFER, 1, &depth);
    glInvalidateSubFramebuffer(GL_FRAMEBUFFER, 1, &color, 1, 0, size, size);
    EXPECT_EQ(read_pixel(0, 0), (Rgba{0, 255, 0}));
    EXPECT_THAT(read_bottom_row<uint8_t>(GL_STENCIL_INDEX, GL_UNSIGNED_BYTE), Each(7));
    glInvalidateFramebuffer(GL_FRAMEBUFFER, 1, &of_an_object);
    EXPECT_GL_ERROR(GL_INVALID_ENUM);
}

TEST_F(Framebuffers, OneWithoutAttachmentsHasItsDefaultSize) {
    bind_new_framebuffer();
    glFramebufferParameteri(GL_FRAMEBUFFER, GL_FRAMEBUFFER_DEFAULT_WIDTH, 5);
    glFramebufferParameteri(GL_FRAMEBUFFER, GL_FRAMEBUFFER_DEFAULT_HEIGHT, 3);
    use_outputs("void main() {}");
    GLuint query = 0, passed = 0;
    glGenQueries(1, &query);
    glBeginQuery(GL_SAMPLES_PASSED, query);
    draw_cover();
    glEndQuery(GL_SAMPLES_PASSED);
    glGetQueryObjectuiv(query, GL_QUERY_RESULT, &passed);
    EXPECT_EQ(passed, 15);
}

TEST_F(LegacyFramebuffers, ClearReachesTheAccumulationBuffer) {
    glClearAccum(0, 0.5F, 0, 0.5F);
    glClear(GL_ACCUM_BUFFER_BIT);
    glAccum(GL_RETURN, 2);
    EXPECT_EQ(read_pixel(0, 0), (Rgba{0, 255, 0}));
}

TEST_F(LegacyFramebuffers, ATextureOfAlphaKeepsItsTexelsAndIsBlendedInto) {
    for (const bool immutable : {false, true}) {
        bind_new_framebuffer();
        const GLuint texture = bind_new_texture(GL_TEXTURE_2D);
        if (immutable) glTexStorage2D(GL_TEXTURE_2D, 1, GL_ALPHA8, 4, 1);
        if (!immutable) glTexImage2D(GL_TEXTURE_2D, 0, GL_ALPHA8, 4, 1, 0, GL_ALPHA, GL_UNSIGNED_BYTE, nullptr);
        std::array<uint8_t, 4> texels{0, 10, 20, 30};
        glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 4, 1, GL_ALPHA, GL_UNSIGNED_BYTE, texels.data());
        glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
        glEnable(GL_BLEND);
        glBlendFunc(GL_ONE, GL_ONE);
        glColor4ub(255, 255, 255, 100);
        glRecti(-1, -1, 1, 1);
        EXPECT_EQ(read_pixel(1, 0), (Rgba{0, 0, 0, 110}));
        glGetTexImage(GL_TEXTURE_2D, 0, GL_ALPHA, GL_UNSIGNED_BYTE, texels.data());
        EXPECT_THAT(texels, ElementsAre(100, 110, 120, 130));
    }
}

TEST_F(LegacyFramebuffers, NothingIsClearedDuringSelection) {
    clear_color_to(0, 1, 0);
    GLuint hits[4];
    glSelectBuffer(4, hits);
    glRenderMode(GL_SELECT);
    clear_color_to(1, 0, 0);
    glRenderMode(GL_RENDER);
    EXPECT_EQ(read_pixel(0, 0), (Rgba{0, 255, 0}));
}

TEST_F(EsFramebuffers, DrawBuffersKeepTheirOrder) {
    bind_new_framebuffer();
    const GLenum swapped[] = {GL_COLOR_ATTACHMENT1, GL_COLOR_ATTACHMENT0}, back = GL_BACK;
    glDrawBuffers(2, swapped);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    glDrawBuffers(1, &back);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    EXPECT_EQ(get_integer(GL_DRAW_BUFFER0), GL_COLOR_ATTACHMENT0);
}

TEST_F(EsFramebuffers, AnAttachedLevelLiesBetweenTheBaseAndTheMaximum) {
    bind_new_framebuffer();
    const GLuint texture = bind_new_texture(GL_TEXTURE_2D);
    for (GLint level = 0; level < 4; ++level)
        glTexImage2D(GL_TEXTURE_2D, level, GL_RGBA8, 8 >> level, 8 >> level, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_BASE_LEVEL, 1);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_LEVEL, 2);
    for (GLint level = 0; level < 4; ++level) {
        glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, level);
        const GLenum status = level == 1 || level == 2 ? GL_FRAMEBUFFER_COMPLETE : GL_FRAMEBUFFER_INCOMPLETE_ATTACHMENT;
        EXPECT_EQ(glCheckFramebufferStatus(GL_FRAMEBUFFER), status) << level;
    }
}

TEST_F(EsFramebuffers, FloatsAndTenBitsAreDrawnToOnlyInSizedFormats) {
    bind_new_framebuffer();
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, bind_new_texture(GL_TEXTURE_2D), 0);
    const auto is_complete = [](GLint format, GLenum type) {
        glTexImage2D(GL_TEXTURE_2D, 0, format, 1, 1, 0, GL_RGBA, type, nullptr);
        return glCheckFramebufferStatus(GL_FRAMEBUFFER) == GL_FRAMEBUFFER_COMPLETE;
    };
    EXPECT_TRUE(is_complete(GL_RGBA32F, GL_FLOAT));
    EXPECT_FALSE(is_complete(GL_RGBA, GL_FLOAT));
    EXPECT_TRUE(is_complete(GL_RGB10_A2, GL_UNSIGNED_INT_2_10_10_10_REV));
    EXPECT_FALSE(is_complete(GL_RGBA, GL_UNSIGNED_INT_2_10_10_10_REV));
    EXPECT_TRUE(is_complete(GL_RGBA, GL_UNSIGNED_SHORT_4_4_4_4));
}

TEST_F(EsFramebuffers, ABlitNeedsTwoImagesAndNoSamplesToWrite) {
    glBlitFramebuffer(0, 0, 1, 1, 2, 2, 3, 3, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    bind_blit_destination(GL_COLOR_ATTACHMENT0, GL_RGBA8);
    glBlitFramebuffer(0, 0, 1, 1, 2, 2, 3, 3, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    EXPECT_GL_ERROR(GL_NO_ERROR);
    bind_blit_destination(GL_COLOR_ATTACHMENT0, GL_RGBA8, 4);
    glBlitFramebuffer(0, 0, 4, 4, 0, 0, 4, 4, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
}

TEST_F(EsFramebuffers, ABufferIsReadInTheFormatThatItNames) {
    bind_new_framebuffer();
    attach_new_renderbuffer(GL_COLOR_ATTACHMENT0, GL_R16I);
    const GLint value[4] = {-300};
    glClearBufferiv(GL_COLOR, 0, value);
    EXPECT_EQ(get_integer(GL_IMPLEMENTATION_COLOR_READ_FORMAT), GL_RED_INTEGER);
    EXPECT_EQ(get_integer(GL_IMPLEMENTATION_COLOR_READ_TYPE), GL_SHORT);
    EXPECT_THAT(read_bottom_row<int16_t>(GL_RED_INTEGER, GL_SHORT), Each(-300));
    std::array<GLint, 4> pixel{};
    glReadPixels(0, 0, 1, 1, GL_RGBA_INTEGER, GL_INT, pixel.data());
    EXPECT_THAT(pixel, ElementsAre(-300, 0, 0, 1));
    read_bottom_row<GLint>(GL_RED_INTEGER, GL_INT);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
}

}  // namespace
}  // namespace planish::test
