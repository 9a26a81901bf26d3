// Engines and test harnesses put all state back to its default between users. None of that may raise an error.
#include "gl/gl_test.h"

namespace planish::test {
namespace {

void reset_vertex_arrays() {
    glBindVertexArray(0);
    for (GLint i = 0; i < get_integer(GL_MAX_VERTEX_ATTRIBS); ++i) {
        glDisableVertexAttribArray(i);
        glVertexAttribDivisor(i, 0);
        glVertexAttrib4f(i, 0, 0, 0, 1);
    }
    EXPECT_GL_ERROR(GL_NO_ERROR);
}

void reset_buffers() {
    for (const GLenum target :
         {GL_ARRAY_BUFFER, GL_ELEMENT_ARRAY_BUFFER, GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, GL_PIXEL_PACK_BUFFER,
          GL_PIXEL_UNPACK_BUFFER, GL_TEXTURE_BUFFER, GL_DRAW_INDIRECT_BUFFER, GL_DISPATCH_INDIRECT_BUFFER})
        glBindBuffer(target, 0);
    const auto unbind_each = [](GLenum target, GLenum limit) {
        for (GLint i = 0; i < get_integer(limit); ++i) glBindBufferBase(target, i, 0);
    };
    unbind_each(GL_UNIFORM_BUFFER, GL_MAX_UNIFORM_BUFFER_BINDINGS);
    unbind_each(GL_SHADER_STORAGE_BUFFER, GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS);
    unbind_each(GL_ATOMIC_COUNTER_BUFFER, GL_MAX_ATOMIC_COUNTER_BUFFER_BINDINGS);
    unbind_each(GL_TRANSFORM_FEEDBACK_BUFFER, GL_MAX_TRANSFORM_FEEDBACK_SEPARATE_ATTRIBS);
    EXPECT_GL_ERROR(GL_NO_ERROR);
}

void reset_texture(GLenum target, bool is_filtered) {
    glBindTexture(target, 0);
    glTexParameteri(target, GL_TEXTURE_BASE_LEVEL, 0);
    glTexParameteri(target, GL_TEXTURE_MAX_LEVEL, 1000);
    glTexParameteri(target, GL_TEXTURE_SWIZZLE_A, GL_ALPHA);
    glTexParameteri(target, GL_DEPTH_STENCIL_TEXTURE_MODE, GL_DEPTH_COMPONENT);
    if (!is_filtered) return;
    const float transparent[4] = {};
    glTexParameterfv(target, GL_TEXTURE_BORDER_COLOR, transparent);
    glTexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_NEAREST_MIPMAP_LINEAR);
    glTexParameteri(target, GL_TEXTURE_WRAP_R, GL_REPEAT);
    glTexParameterf(target, GL_TEXTURE_MIN_LOD, -1000);
    glTexParameteri(target, GL_TEXTURE_COMPARE_MODE, GL_NONE);
}

void reset_textures() {
    for (GLint unit = get_integer(GL_MAX_COMBINED_TEXTURE_IMAGE_UNITS) - 1; unit >= 0; --unit) {
        glActiveTexture(GL_TEXTURE0 + unit);
        glBindSampler(unit, 0);
        for (const GLenum target : {GL_TEXTURE_2D, GL_TEXTURE_CUBE_MAP}) reset_texture(target, true);
        for (const GLenum target : {GL_TEXTURE_2D, GL_TEXTURE_CUBE_MAP_NEGATIVE_Z})
            glTexImage2D(target, 0, GL_RGBA, 0, 0, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
        for (const GLenum target : {GL_TEXTURE_3D, GL_TEXTURE_2D_ARRAY, GL_TEXTURE_CUBE_MAP_ARRAY}) {
            reset_texture(target, true);
            glTexImage3D(target, 0, GL_RGBA, 0, 0, 0, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
        }
        for (const GLenum target : {GL_TEXTURE_2D_MULTISAMPLE, GL_TEXTURE_2D_MULTISAMPLE_ARRAY})
            reset_texture(target, false);
        glTexBuffer(GL_TEXTURE_BUFFER, GL_R8, 0);
    }
    for (GLint unit = 0; unit < get_integer(GL_MAX_IMAGE_UNITS); ++unit)
        glBindImageTexture(unit, 0, 0, GL_FALSE, 0, GL_READ_ONLY, GL_R32UI);
    EXPECT_GL_ERROR(GL_NO_ERROR);
}

void reset_drawing() {
    const GLenum back = GL_BACK;
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    glBindRenderbuffer(GL_RENDERBUFFER, 0);
    glDrawBuffers(1, &back);
    glReadBuffer(back);
    glBindTransformFeedback(GL_TRANSFORM_FEEDBACK, 0);
    glUseProgram(0);
    glBindProgramPipeline(0);
    for (const GLenum capability :
         {GL_BLEND, GL_CULL_FACE, GL_DEPTH_TEST, GL_STENCIL_TEST, GL_SCISSOR_TEST, GL_POLYGON_OFFSET_FILL,
          GL_RASTERIZER_DISCARD, GL_PRIMITIVE_RESTART_FIXED_INDEX, GL_SAMPLE_ALPHA_TO_COVERAGE, GL_SAMPLE_COVERAGE,
          GL_SAMPLE_MASK, GL_CLIP_DISTANCE7, GL_DEBUG_OUTPUT})
        glDisable(capability);
    glSampleMaski(0, ~0U);
    glHint(GL_FRAGMENT_SHADER_DERIVATIVE_HINT, GL_DONT_CARE);
    EXPECT_GL_ERROR(GL_NO_ERROR);
}

void reset_all() {
    reset_vertex_arrays();
    reset_buffers();
    reset_textures();
    reset_drawing();
}

TEST_F(CoreTest, ResetsWithoutAnError) {
    reset_all();
    glVertexAttribPointer(0, 4, GL_FLOAT, GL_FALSE, 0, nullptr);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
}

TEST_F(CompatibilityTest, ResetsWithoutAnError) {
    reset_all();
}

TEST_F(EsTest, ResetsWithoutAnErrorWhenVersionTwoWasAskedFor) {
    const EGLint version[] = {EGL_CONTEXT_CLIENT_VERSION, 2, EGL_NONE};
    eglDestroyContext(gl_display(), context);
    context = eglCreateContext(gl_display(), gl_config(), EGL_NO_CONTEXT, version);
    ASSERT_TRUE(eglMakeCurrent(gl_display(), surface, surface, context));
    reset_all();
    use_program("attribute vec4 corner; void main() { gl_Position = corner; }",
                "uniform sampler2D empty; void main() { gl_FragColor = texture2D(empty, vec2(0)).aaba; }");
    draw_cover();
    EXPECT_THAT(read_pixel(3, 3), near({255, 255, 0}));
}

}  // namespace
}  // namespace planish::test
