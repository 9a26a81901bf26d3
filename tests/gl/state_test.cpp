/// Blending, the depth and stencil tests, rasterisation and the viewport.
#include <algorithm>
#include <string>

#include "gl_test.h"

namespace planish::test {
namespace {

using testing::ElementsAre;

/// draw_cover draws a quad of one colour, whose corners are first multiplied by a scale and given a depth.
class RenderState : public CoreTest {
protected:
    RenderState() {
        use_fragment_shader("uniform vec4 tint; out vec4 color; void main() { color = tint; }");
        glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
    }

    void use_fragment_shader(const std::string& text) {
        program_ = use_program(R"(#version 330
            layout(location = 0) in vec2 corner;
            uniform vec2 scale = vec2(1), offset;
            uniform float z;
            void main() { gl_Position = vec4(corner * scale + offset, z, 1); })",
                               "#version 330\n" + text);
    }

    GLint uniform(const char* name) const { return glGetUniformLocation(program_, name); }

    void draw(float red, float green, float blue, float alpha = 1) const {
        glUniform4f(uniform("tint"), red, green, blue, alpha);
        draw_cover();
    }

    /// The picture is then cleared.
    int pixels_drawn() const {
        draw(1, 1, 1);
        std::array<uint8_t, size_t{size} * size> reds{};
        glReadPixels(0, 0, size, size, GL_RED, GL_UNSIGNED_BYTE, reds.data());
        glClear(GL_COLOR_BUFFER_BIT);
        return static_cast<int>(std::count(reds.begin(), reds.end(), 255));
    }

    float depth_drawn(float z) const {
        glUniform1f(uniform("z"), z);
        draw(1, 1, 1);
        float depth = -1;
        glReadPixels(0, 0, 1, 1, GL_DEPTH_COMPONENT, GL_FLOAT, &depth);
        return depth;
    }

    static uint8_t stencil() {
        uint8_t value = 0;
        glReadPixels(0, 0, 1, 1, GL_STENCIL_INDEX, GL_UNSIGNED_BYTE, &value);
        return value;
    }

    /// One renderbuffer for each draw buffer.
    static void draw_to(std::initializer_list<GLenum> formats, int samples = 0) {
        GLuint framebuffer = 0;
        glGenFramebuffers(1, &framebuffer);
        glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
        std::array<GLenum, 8> buffers{};
        GLsizei count = 0;
        for (const GLenum format : formats) {
            GLuint image = 0;
            glCreateRenderbuffers(1, &image);
            glNamedRenderbufferStorageMultisample(image, samples, format, size, size);
            buffers[count] = GL_COLOR_ATTACHMENT0 + count;
            glFramebufferRenderbuffer(GL_FRAMEBUFFER, buffers[count++], GL_RENDERBUFFER, image);
        }
        glDrawBuffers(count, buffers.data());
        glClear(GL_COLOR_BUFFER_BIT);
    }

    /// Through the default framebuffer. The samples are then cleared.
    static int resolved_red() {
        const GLint samples = get_integer(GL_DRAW_FRAMEBUFFER_BINDING);
        glBlitNamedFramebuffer(samples, 0, 0, 0, size, size, 0, 0, size, size, GL_COLOR_BUFFER_BIT, GL_NEAREST);
        glClear(GL_COLOR_BUFFER_BIT);
        glBindFramebuffer(GL_READ_FRAMEBUFFER, 0);
        return read_pixel(1, 1).red;
    }

private:
    GLuint program_ = 0;
};

using LegacyRenderState = CompatibilityTest;
using EsRenderState = EsTest;

TEST_F(RenderState, ColourAndAlphaHaveTheirOwnFactorsAndEquations) {
    draw(0.8F, 0.4F, 0, 0.2F);
    glEnable(GL_BLEND);
    glBlendColor(0, 0, 0, 0.5F);
    glBlendFuncSeparate(GL_CONSTANT_ALPHA, GL_ONE, GL_ZERO, GL_ZERO);
    glBlendEquationSeparate(GL_FUNC_REVERSE_SUBTRACT, GL_MAX);
    draw(0.4F, 1, 0, 0.6F);
    EXPECT_THAT(read_pixel(0, 0), near({153, 0, 0, 153}));
}

TEST_F(RenderState, ABufferWithoutAlphaBlendsAsIfItWereOpaque) {
    draw_to({GL_RGB8});
    draw(0, 0, 1, 0);
    glEnable(GL_BLEND);
    glBlendFunc(GL_DST_ALPHA, GL_ONE_MINUS_DST_ALPHA);
    draw(1, 0, 0, 0);
    EXPECT_EQ(read_pixel(0, 0), (Rgba{255, 0, 0}));
}

TEST_F(RenderState, EachDrawBufferBlendsAndMasksInItsOwnWay) {
    draw_to({GL_RGBA8, GL_RGBA8});
    use_fragment_shader("uniform vec4 tint; out vec4 colors[2]; void main() { colors[0] = colors[1] = tint; }");
    glEnablei(GL_BLEND, 1);
    glBlendFunci(1, GL_ONE, GL_ONE);
    glColorMaski(0, GL_TRUE, GL_FALSE, GL_TRUE, GL_TRUE);
    draw(0.2F, 0.2F, 0);
    draw(0.2F, 0.2F, 0);
    EXPECT_THAT(read_pixel(0, 0), near({51, 0, 0}));
    glReadBuffer(GL_COLOR_ATTACHMENT1);
    EXPECT_THAT(read_pixel(0, 0), near({102, 102, 0}));
    EXPECT_FALSE(glIsEnabled(GL_BLEND));
    EXPECT_TRUE(glIsEnabledi(GL_BLEND, 1));
}

TEST_F(RenderState, ASecondSourceAllowsOneDrawBuffer) {
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE_MINUS_SRC1_COLOR, GL_ZERO);
    use_fragment_shader(R"(
        layout(location = 0, index = 0) out vec4 color;
        layout(location = 0, index = 1) out vec4 factor;
        void main() { color = vec4(1); factor = vec4(0.8, 1, 0, 0); })");
    draw_cover();
    EXPECT_THAT(read_pixel(0, 0), near({51, 0, 255}));
    draw_to({GL_RGBA8, GL_RGBA8});
    for (int again = 0; again < 2; ++again) {
        draw_cover();
        EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    }
}

TEST_F(RenderState, ASecondSourceThatIsNotWrittenStillDraws) {
    glEnable(GL_BLEND);
    glBlendFuncSeparate(GL_ONE, GL_ZERO, GL_SRC1_ALPHA, GL_ZERO);
    EXPECT_EQ(pixels_drawn(), size * size);
}

TEST_F(RenderState, ALogicOperationReplacesBlending) {
    draw(1, 1, 0);
    glEnable(GL_BLEND);
    glBlendFunc(GL_ZERO, GL_ZERO);
    glEnable(GL_COLOR_LOGIC_OP);
    glLogicOp(GL_XOR);
    draw(0, 1, 1, 0);
    EXPECT_EQ(read_pixel(0, 0), (Rgba{255, 0, 255}));
}

TEST_F(RenderState, DepthIsWrittenOnlyUnderItsTestAndFollowsTheRange) {
    EXPECT_EQ(depth_drawn(0), 1);
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_ALWAYS);
    glDepthRange(0.75, 0.25);
    EXPECT_NEAR(depth_drawn(0.5F), 0.375, 1e-6);
    EXPECT_NEAR(depth_drawn(3), 0.375, 1e-6);
    glEnable(GL_DEPTH_CLAMP);
    EXPECT_NEAR(depth_drawn(3), 0.25, 1e-6);
    glClipControl(GL_LOWER_LEFT, GL_ZERO_TO_ONE);
    EXPECT_NEAR(depth_drawn(0.5F), 0.5, 1e-6);
}

TEST_F(RenderState, TestsPassWhereTheFramebufferLacksTheirBuffer) {
    draw_to({GL_RGBA8});
    GLuint depth = 0;
    glCreateRenderbuffers(1, &depth);
    glNamedRenderbufferStorage(depth, GL_DEPTH24_STENCIL8, size, size);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, depth);
    glEnable(GL_STENCIL_TEST);
    glStencilFunc(GL_NEVER, 0, 0);
    EXPECT_EQ(pixels_drawn(), size * size);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_STENCIL_ATTACHMENT, GL_RENDERBUFFER, depth);
    EXPECT_EQ(pixels_drawn(), 0);
}

TEST_F(RenderState, EachFaceHasItsOwnStencilAndTheReferenceIsClamped) {
    glEnable(GL_STENCIL_TEST);
    glStencilOp(GL_KEEP, GL_KEEP, GL_REPLACE);
    glStencilFuncSeparate(GL_FRONT, GL_ALWAYS, 0x1234, 0);
    glStencilFuncSeparate(GL_BACK, GL_ALWAYS, 0x11, 0);
    glStencilMaskSeparate(GL_BACK, 0xF0);
    draw(1, 1, 1);
    EXPECT_EQ(stencil(), 0xFF);
    glFrontFace(GL_CW);
    draw(1, 1, 1);
    EXPECT_EQ(stencil(), 0x1F);
}

TEST_F(RenderState, AnOffsetMovesAPolygonPastItself) {
    glEnable(GL_DEPTH_TEST);
    EXPECT_EQ(pixels_drawn(), size * size);
    glPolygonOffset(0, -2);
    glEnable(GL_POLYGON_OFFSET_LINE);
    EXPECT_EQ(pixels_drawn(), 0);
    glEnable(GL_POLYGON_OFFSET_FILL);
    EXPECT_EQ(pixels_drawn(), size * size);
}

TEST_F(RenderState, TheUpperLeftOriginTurnsThePictureButNotItsFaces) {
    glEnable(GL_CULL_FACE);
    glUniform2f(uniform("offset"), 0, 1);
    glClipControl(GL_UPPER_LEFT, GL_NEGATIVE_ONE_TO_ONE);
    draw(1, 1, 1);
    EXPECT_EQ(read_pixel(0, 0).red, 255);
    EXPECT_EQ(read_pixel(0, size - 1).red, 0);
}

TEST_F(RenderState, PolygonModesDrawEdgesAndCorners) {
    // The corners lie at the centres of pixels 4 and 11.
    glUniform2f(uniform("scale"), 7.0F / size, 7.0F / size);
    glPolygonMode(GL_FRONT_AND_BACK, GL_POINT);
    EXPECT_EQ(pixels_drawn(), 4);
    glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
    draw(1, 1, 1);
    EXPECT_EQ(read_pixel(7, 4).red, 255);
    EXPECT_EQ(read_pixel(6, 6).red, 0);
    glPolygonMode(GL_FRONT, GL_FILL);
    EXPECT_GL_ERROR(GL_INVALID_ENUM);
}

TEST_F(RenderState, TheViewportAndTheScissorMayLieOutside) {
    glViewport(-4, -4, 8, 100'000);
    EXPECT_EQ(pixels_drawn(), 4 * size);
    glEnable(GL_SCISSOR_TEST);
    glScissor(2, -100, INT32_MAX, 103);
    EXPECT_EQ(pixels_drawn(), 2 * 3);
    glViewport(0, 0, 0, 0);
    EXPECT_EQ(pixels_drawn(), 0);
    glScissor(0, 0, -1, 1);
    EXPECT_GL_ERROR(GL_INVALID_VALUE);
}

TEST_F(RenderState, DiscardingStopsDrawsAndClears) {
    draw(0, 1, 0);
    glEnable(GL_RASTERIZER_DISCARD);
    draw(1, 0, 0);
    glClear(GL_COLOR_BUFFER_BIT);
    EXPECT_EQ(read_pixel(0, 0), (Rgba{0, 255, 0}));
}

TEST_F(RenderState, CoverageCountsOnlyWithSamples) {
    glEnable(GL_SAMPLE_COVERAGE);
    glSampleCoverage(0.25F, GL_TRUE);
    EXPECT_EQ(pixels_drawn(), size * size);
    draw_to({GL_RGBA8}, 4);
    draw(1, 1, 1);
    EXPECT_NEAR(resolved_red(), 191, 1);
    glDisable(GL_MULTISAMPLE);
    draw(1, 1, 1);
    EXPECT_EQ(resolved_red(), 255);
}

TEST_F(RenderState, AShadersSampleMaskCountsOnlyWithSamples) {
    use_fragment_shader(R"(#extension GL_ARB_sample_shading : require
        out vec4 color;
        void main() { color = vec4(1); gl_SampleMask[0] = 6; })");
    EXPECT_EQ(pixels_drawn(), size * size);
    draw_to({GL_RGBA8}, 4);
    draw_cover();
    EXPECT_NEAR(resolved_red(), 128, 1);
    glDisable(GL_MULTISAMPLE);
    draw_cover();
    EXPECT_EQ(resolved_red(), 255);
}

TEST_F(RenderState, WithoutMultisamplingAShaderSeesOneSample) {
    use_fragment_shader(R"(#extension GL_ARB_sample_shading : require
        #extension GL_ARB_gpu_shader5 : require
        out vec4 color;
        void main() { color = vec4(gl_SampleID == 0 && gl_SamplePosition == vec2(0.5) && gl_SampleMaskIn[0] == 1); })");
    draw_to({GL_RGBA8}, 4);
    glDisable(GL_MULTISAMPLE);
    draw_cover();
    EXPECT_EQ(resolved_red(), 255);
    glEnable(GL_MULTISAMPLE);
    draw_cover();
    EXPECT_EQ(resolved_red(), 0);
}

TEST_F(RenderState, SampleShadingRunsAtEachSamplesPosition) {
    draw_to({GL_RGBA8}, 4);
    use_program(R"(#version 330
        layout(location = 0) in vec4 corner;
        out float x;
        void main() { gl_Position = corner; x = corner.x * 8; })",
                "#version 330\n in float x; out vec4 color; void main() { color = vec4(fract(x) > 0.75); }");
    draw_cover();
    EXPECT_EQ(resolved_red(), 0);
    glEnable(GL_SAMPLE_SHADING);
    glMinSampleShading(1);
    draw_cover();
    int beyond = 0;
    for (GLuint sample = 0; sample < 4; ++sample) {
        float position[2];
        glGetMultisamplefv(GL_SAMPLE_POSITION, sample, position);
        beyond += position[0] > 0.75F;
    }
    EXPECT_EQ(beyond, 1);
    EXPECT_NEAR(resolved_red(), 64, 1);
}

TEST_F(RenderState, ABorderColourIsSwizzledAsTexelsAre) {
    use_fragment_shader("uniform sampler2D image; out vec4 color; void main() { color = texture(image, vec2(9)); }");
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
    const float border[] = {0.2F, 0.4F, 0.6F, 0.8F};
    const GLint swizzle[] = {GL_BLUE, GL_ZERO, GL_ALPHA, GL_RED};
    glTexParameterfv(GL_TEXTURE_2D, GL_TEXTURE_BORDER_COLOR, border);
    glTexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_RGBA, swizzle);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_BORDER);
    draw_cover();
    EXPECT_THAT(read_pixel(0, 0), near({153, 0, 204, 51}));
    const float red[] = {1, 0, 0, 0};
    glTexParameterfv(GL_TEXTURE_2D, GL_TEXTURE_BORDER_COLOR, red);
    draw_cover();
    EXPECT_EQ(read_pixel(0, 0), (Rgba{0, 0, 0, 255}));
}

TEST_F(RenderState, AWrongCallChangesNothing) {
    glBlendFuncSeparate(GL_SRC_ALPHA, GL_ONE, GL_ONE, GL_LESS);
    EXPECT_GL_ERROR(GL_INVALID_ENUM);
    EXPECT_EQ(get_integer(GL_BLEND_SRC_RGB), GL_ONE);
    glDepthFunc(GL_INVALID_ENUM);
    EXPECT_GL_ERROR(GL_INVALID_ENUM);
    EXPECT_EQ(get_integer(GL_DEPTH_FUNC), GL_LESS);
    glEnablei(GL_BLEND, get_integer(GL_MAX_DRAW_BUFFERS));
    EXPECT_GL_ERROR(GL_INVALID_VALUE);
    glLineWidth(0);
    EXPECT_GL_ERROR(GL_INVALID_VALUE);
    EXPECT_EQ(get_integer(GL_LINE_WIDTH), 1);
}

TEST_F(LegacyRenderState, QueriedColoursAreClampedAsFragmentsAre) {
    glClearColor(2, -1, 0.5F, 1);
    std::array<float, 4> color{};
    glGetFloatv(GL_COLOR_CLEAR_VALUE, color.data());
    EXPECT_THAT(color, ElementsAre(1, 0, 0.5F, 1));
    glClampColor(GL_CLAMP_FRAGMENT_COLOR, GL_FALSE);
    glGetFloatv(GL_COLOR_CLEAR_VALUE, color.data());
    EXPECT_THAT(color, ElementsAre(2, -1, 0.5F, 1));
}

TEST_F(EsRenderState, DesktopStateIsUnknown) {
    for (const GLenum name : {GL_COLOR_LOGIC_OP, GL_MULTISAMPLE, GL_LINE_SMOOTH, GL_POLYGON_OFFSET_LINE}) {
        glEnable(name);
        EXPECT_GL_ERROR(GL_INVALID_ENUM);
    }
}

}  // namespace
}  // namespace planish::test
