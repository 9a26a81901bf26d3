// Calls with too little room, and wrong or unlucky ones that could take the process down. fuzz/ looks for more.
#include <atomic>
#include <climits>
#include <thread>
#include <vector>

#include "gl/gl_test.h"

namespace planish::test {
namespace {

using Robustness = CompatibilityTest;

TEST_F(Robustness, AMapIsReadOnlyIntoEnoughRoom) {
    EXPECT_THAT(reinterpret_cast<const char*>(glGetString(GL_EXTENSIONS)), testing::HasSubstr("GL_ARB_robustness "));
    const auto get_map = reinterpret_cast<PFNGLGETNMAPFVARBPROC>(eglGetProcAddress("glGetnMapfvARB"));
    const std::array<float, 6> points{1, 2, 3, 4, 5, 6};
    glMap1f(GL_MAP1_VERTEX_3, 0, 1, 3, 2, points.data());
    std::array<float, 6> read{};
    get_map(GL_MAP1_VERTEX_3, GL_COEFF, sizeof read - 1, read.data());
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    get_map(GL_MAP1_VERTEX_3, GL_DOMAIN, sizeof(float), read.data());
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    EXPECT_THAT(read, testing::Each(0));
    get_map(GL_MAP1_VERTEX_3, GL_COEFF, sizeof read, read.data());
    EXPECT_EQ(read, points);
}

GLuint bind_new_buffer(GLenum target, GLsizeiptr bytes, const void* data) {
    GLuint buffer = 0;
    glGenBuffers(1, &buffer);
    glBindBuffer(target, buffer);
    glBufferData(target, bytes, data, GL_STREAM_DRAW);
    return buffer;
}

TEST_F(Robustness, AnArrayOfSingleBytesWithNoStorageReadsZero) {
    use_program(
        "#version 330\nlayout(location = 0) in vec4 corner; layout(location = 1) in float shade; out float red;"
        "void main() { gl_Position = corner; red = shade; }",
        "#version 330\nin float red; out vec4 pixel; void main() { pixel = vec4(red, 1, 0, 1); }");
    bind_new_buffer(GL_ARRAY_BUFFER, 0, nullptr);
    glVertexAttribPointer(1, 1, GL_UNSIGNED_BYTE, GL_TRUE, 0, nullptr);
    glEnableVertexAttribArray(1);
    draw_cover();
    EXPECT_EQ(read_pixel(0, 0), (Rgba{0, 255, 0}));
}

TEST_F(Robustness, AListCannotTakeIndicesFromAMappedBuffer) {
    const GLushort indices[] = {0, 1, 2};
    bind_new_buffer(GL_ELEMENT_ARRAY_BUFFER, sizeof indices, indices);
    ASSERT_NE(glMapBuffer(GL_ELEMENT_ARRAY_BUFFER, GL_READ_WRITE), nullptr);
    glNewList(1, GL_COMPILE);
    glDrawElements(GL_TRIANGLES, 3, GL_UNSIGNED_SHORT, nullptr);
    glEndList();
    glCallList(1);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
}

TEST_F(Robustness, AMappedBufferTextureCannotBeDrawnWith) {
    use_program("#version 330\nlayout(location = 0) in vec4 corner; void main() { gl_Position = corner; }",
                "#version 330\nuniform samplerBuffer texels; out vec4 pixel;"
                "void main() { pixel = texelFetch(texels, 0); }");
    glTexBuffer(GL_TEXTURE_BUFFER, GL_RGBA8, bind_new_buffer(GL_TEXTURE_BUFFER, 1 << 20, nullptr));
    // Only the mapped part has memory so far, so a draw would move it.
    auto* texel = static_cast<uint32_t*>(glMapBufferRange(GL_TEXTURE_BUFFER, 0, 4, GL_MAP_WRITE_BIT));
    draw_cover();
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);

    *texel = 0xFF'03'02'01;
    glUnmapBuffer(GL_TEXTURE_BUFFER);
    draw_cover();
    EXPECT_EQ(read_pixel(0, 0), (Rgba{1, 2, 3}));
}

TEST_F(Robustness, AWildCountOfVerticesOnTheCpuRunsOutOfMemory) {
    bind_new_buffer(GL_ARRAY_BUFFER, 64, nullptr);
    glVertexPointer(2, GL_FLOAT, 0, nullptr);
    glEnableClientState(GL_VERTEX_ARRAY);
    glNewList(1, GL_COMPILE);
    glDrawArrays(GL_QUADS, 0, INT_MAX);
    glEndList();
    glCallList(1);
    EXPECT_GL_ERROR(GL_OUT_OF_MEMORY);

    glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
    glDrawArrays(GL_QUADS, 0, INT_MAX);
    EXPECT_GL_ERROR(GL_OUT_OF_MEMORY);

    glEnable(GL_MAP2_VERTEX_3);
    glEvalMesh2(GL_FILL, INT_MIN, INT_MAX, INT_MIN, INT_MAX);
    EXPECT_GL_ERROR(GL_OUT_OF_MEMORY);
}

TEST_F(Robustness, MipmapsCanBeMadeStraightAfterADrawWithAVolume) {
    const std::vector<uint32_t> texels(8, 0xFF'03'02'01);
    glTexImage3D(GL_TEXTURE_3D, 0, GL_RGBA8, 2, 2, 2, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels.data());
    glGenerateMipmap(GL_TEXTURE_3D);
    glEnable(GL_TEXTURE_3D);
    glRectf(-1, -1, 1, 1);
    glGenerateMipmap(GL_TEXTURE_3D);
    EXPECT_EQ(read_pixel(0, 0), (Rgba{1, 2, 3}));
}

// Each time that the loader goes, the drawing thread stops taking the device's lock, and must be made to start again.
TEST_F(Robustness, ALoaderThreadComesAndGoesWhileAnotherDraws) {
    constexpr GLubyte last_visit = 100;
    constexpr GLuint texture = 1;
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glEnable(GL_TEXTURE_2D);

    std::atomic<int> draws = 0;
    std::atomic<bool> loaded = false;
    std::thread loader([&, own = create_gl_context(GlProfile::compatibility, context)] {
        for (GLubyte visit = 1; visit <= last_visit; ++visit) {
            const GLubyte texel[] = {visit, 0, 0, 255};
            eglMakeCurrent(gl_display(), nullptr, nullptr, own);
            glBindTexture(GL_TEXTURE_2D, texture);
            glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, texel);
            eglReleaseThread();
            // Relaxed, so that only the library orders the two threads.
            const int enough = draws.load(std::memory_order_relaxed) + 3;
            while (draws.load(std::memory_order_relaxed) < enough) std::this_thread::yield();
        }
        eglDestroyContext(gl_display(), own);
        loaded = true;
    });
    while (!loaded) {
        glBindTexture(GL_TEXTURE_2D, texture);
        glRectf(-1, -1, 1, 1);
        draws.fetch_add(1, std::memory_order_relaxed);
        std::this_thread::yield();
    }
    loader.join();

    glBindTexture(GL_TEXTURE_2D, texture);
    glRectf(-1, -1, 1, 1);
    EXPECT_EQ(read_pixel(0, 0), (Rgba{last_visit, 0, 0}));
}

}  // namespace
}  // namespace planish::test
