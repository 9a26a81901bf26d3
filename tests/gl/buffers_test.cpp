// Buffer objects: their contents through every way in and out, and the order of writes among draws.
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

#include "gl/gl_test.h"

namespace planish::test {
namespace {

using Buffers = CoreTest;
using Bytes = std::vector<uint8_t>;

GLuint bind_new_buffer(GLenum target) {
    GLuint buffer = 0;
    glGenBuffers(1, &buffer);
    glBindBuffer(target, buffer);
    return buffer;
}

GLint buffer_parameter(GLenum target, GLenum name) {
    GLint value = -1;
    glGetBufferParameteriv(target, name, &value);
    return value;
}

Bytes contents(GLenum target) {
    Bytes bytes(buffer_parameter(target, GL_BUFFER_SIZE));
    glGetBufferSubData(target, 0, std::ssize(bytes), bytes.data());
    return bytes;
}

/// Point i lies on pixel i of the bottom row, and takes its colour from element i of attribute 0.
void use_colored_points() {
    use_program(R"(#version 330
        layout(location = 0) in vec4 given;
        uniform int shift;
        out vec4 color;
        void main() { color = given; gl_Position = vec4((gl_VertexID % 16 + shift + 0.5) / 8 - 1, -0.95, 0, 1); })",
                "#version 330\nin vec4 color; out vec4 result; void main() { result = color; }");
    glVertexAttribPointer(0, 4, GL_UNSIGNED_BYTE, GL_TRUE, 0, nullptr);
    glEnableVertexAttribArray(0);
}

void draw_first_point_at(int x) {
    glUniform1i(glGetUniformLocation(get_integer(GL_CURRENT_PROGRAM), "shift"), x);
    glDrawArrays(GL_POINTS, 0, 1);
}

struct BufferUsages : CoreTest, testing::WithParamInterface<std::tuple<GLenum, int>> {};

/// The store moves between kinds of memory as it is used, and must never lose a byte or show a draw a later one.
TEST_P(BufferUsages, AgreeWithAModelThroughRandomWritesAndDraws) {
    const auto [usage, bytes] = GetParam();
    std::minstd_rand random(bytes + usage);
    Bytes model(bytes);
    const auto scramble = [&](int offset, int count) {
        for (int i = 0; i < std::min(count, 64); ++i) model[offset + i] = static_cast<uint8_t>(random());
        return &model[offset];
    };
    bind_new_buffer(GL_COPY_READ_BUFFER);
    bind_new_buffer(GL_ARRAY_BUFFER);
    glBufferData(GL_ARRAY_BUFFER, bytes, scramble(0, bytes), usage);
    use_colored_points();

    for (int round = 0; round < 6; ++round) {
        std::vector<Rgba> expected;
        expected.reserve(size);
        for (int x = 0; x < size; ++x) {
            const int offset = random() % 2 ? 0 : static_cast<int>(random() % (bytes - 64));
            const int count = 1 + static_cast<int>(random() % 64);
            const auto write_through_map = [&](GLbitfield access) {
                void* mapped = glMapBufferRange(GL_ARRAY_BUFFER, offset, count, GL_MAP_WRITE_BIT | access);
                std::memcpy(mapped, scramble(offset, count), count);
                glUnmapBuffer(GL_ARRAY_BUFFER);
            };
            // Copies move a buffer to the GPU for good, so they come last.
            switch (random() % (round < 4 ? 5 : 6)) {
            case 0: glBufferData(GL_ARRAY_BUFFER, bytes, scramble(0, bytes), usage); break;
            case 1: glBufferSubData(GL_ARRAY_BUFFER, offset, count, scramble(offset, count)); break;
            case 2: write_through_map(0); break;
            case 3: write_through_map(GL_MAP_INVALIDATE_RANGE_BIT); break;
            case 4: write_through_map(GL_MAP_READ_BIT); break;
            default:
                glBufferData(GL_COPY_READ_BUFFER, count, scramble(offset, count), GL_STATIC_DRAW);
                glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_ARRAY_BUFFER, 0, offset, count);
            }
            draw_first_point_at(x);
            expected.push_back({model[0], model[1], model[2], model[3]});
        }
        for (int x = 0; x < size; ++x) EXPECT_EQ(read_pixel(x, 0), expected[x]) << "round " << round << ", draw " << x;
        EXPECT_TRUE(contents(GL_ARRAY_BUFFER) == model) << "round " << round;
    }
}

INSTANTIATE_TEST_SUITE_P(Each, BufferUsages,
                         testing::Combine(testing::Values<GLenum>(GL_STATIC_DRAW, GL_STREAM_DRAW, GL_DYNAMIC_COPY),
                                          testing::Values(250, 100'000, 1'200'000)));

TEST_F(Buffers, OrphaningKeepsWhatEarlierDrawsRead) {
    bind_new_buffer(GL_ARRAY_BUFFER);
    use_colored_points();
    for (int x = 0; x < size; ++x) {
        const uint8_t color[] = {static_cast<uint8_t>(10 * x), 0, 0, 255};
        glBufferData(GL_ARRAY_BUFFER, 1 << 20, nullptr, GL_STREAM_DRAW);
        glBufferSubData(GL_ARRAY_BUFFER, 0, sizeof color, color);
        draw_first_point_at(x);
    }
    for (int x = 0; x < size; ++x) EXPECT_EQ(read_pixel(x, 0), (Rgba{10 * x, 0, 0}));
}

TEST_F(Buffers, UnsynchronizedMapsAppendWhileTheBufferIsInUse) {
    bind_new_buffer(GL_ARRAY_BUFFER);
    use_colored_points();
    constexpr int far_apart = 1024 * size + 1;  // So that the store grows on the way.
    glBufferData(GL_ARRAY_BUFFER, 4L * far_apart * size, nullptr, GL_STREAM_DRAW);
    for (int x = 0; x < size; ++x) {
        const uint8_t color[] = {0, static_cast<uint8_t>(10 * x), 0, 255};
        const GLbitfield access = GL_MAP_WRITE_BIT | GL_MAP_UNSYNCHRONIZED_BIT | GL_MAP_INVALIDATE_RANGE_BIT;
        std::memcpy(glMapBufferRange(GL_ARRAY_BUFFER, 4L * far_apart * x, 4, access), color, sizeof color);
        glUnmapBuffer(GL_ARRAY_BUFFER);
        glDrawArrays(GL_POINTS, far_apart * x, 1);
    }
    for (int x = 0; x < size; ++x) EXPECT_EQ(read_pixel(x, 0), (Rgba{0, 10 * x, 0}));
}

TEST_F(Buffers, APersistentMapIsSharedWithTheGpuBothWays) {
    constexpr GLbitfield flags = GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
    const GLuint buffer = bind_new_buffer(GL_ARRAY_BUFFER);
    glBufferStorage(GL_ARRAY_BUFFER, 64, nullptr, flags);
    auto* mapped = static_cast<uint8_t*>(glMapBufferRange(GL_ARRAY_BUFFER, 0, 64, flags));
    ASSERT_NE(mapped, nullptr);
    use_colored_points();
    std::iota(mapped, mapped + 4, 7);
    draw_first_point_at(0);

    glBindBuffer(GL_PIXEL_PACK_BUFFER, buffer);
    glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, reinterpret_cast<void*>(32));
    GLsync fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    EXPECT_THAT(glClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, GL_TIMEOUT_IGNORED),
                testing::AnyOf(GL_ALREADY_SIGNALED, GL_CONDITION_SATISFIED));
    EXPECT_EQ(Bytes(mapped + 32, mapped + 36), (Bytes{7, 8, 9, 10}));
    glDeleteSync(fence);
    EXPECT_FALSE(glIsSync(fence));
}

TEST_F(Buffers, AMapIsAlignedAndDescribed) {
    bind_new_buffer(GL_ARRAY_BUFFER);
    const Bytes zeros(256);
    glBufferData(GL_ARRAY_BUFFER, 256, zeros.data(), GL_STATIC_DRAW);
    const void* mapped = glMapBufferRange(GL_ARRAY_BUFFER, 3, 10, GL_MAP_WRITE_BIT);
    EXPECT_EQ((reinterpret_cast<uintptr_t>(mapped) - 3) % get_integer(GL_MIN_MAP_BUFFER_ALIGNMENT), 0U);
    EXPECT_EQ(buffer_parameter(GL_ARRAY_BUFFER, GL_BUFFER_MAP_OFFSET), 3);
    EXPECT_EQ(buffer_parameter(GL_ARRAY_BUFFER, GL_BUFFER_MAP_LENGTH), 10);
    EXPECT_EQ(buffer_parameter(GL_ARRAY_BUFFER, GL_BUFFER_ACCESS), GL_WRITE_ONLY);
    glBufferData(GL_ARRAY_BUFFER, 8, nullptr, GL_STATIC_DRAW);
    EXPECT_EQ(buffer_parameter(GL_ARRAY_BUFFER, GL_BUFFER_MAPPED), GL_FALSE);
}

TEST_F(Buffers, ClearsRepeatAConvertedElement) {
    bind_new_buffer(GL_ARRAY_BUFFER);
    glBufferData(GL_ARRAY_BUFFER, 24, nullptr, GL_STATIC_DRAW);
    const GLuint words[] = {1, 2, 3};
    glClearBufferData(GL_ARRAY_BUFFER, GL_RGB32UI, GL_RGB_INTEGER, GL_UNSIGNED_INT, words);
    const float reals[] = {1, 0.2F};
    glClearBufferSubData(GL_ARRAY_BUFFER, GL_RG8, 2, 4, GL_RG, GL_FLOAT, reals);
    EXPECT_EQ(contents(GL_ARRAY_BUFFER),
              (Bytes{1, 0, 255, 51, 255, 51, 0, 0, 3, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0}));
}

TEST_F(Buffers, ADrawFromAMappedBufferIsAnError) {
    bind_new_buffer(GL_ARRAY_BUFFER);
    glBufferData(GL_ARRAY_BUFFER, 16, nullptr, GL_DYNAMIC_DRAW);
    use_colored_points();
    draw_first_point_at(0);
    glMapBuffer(GL_ARRAY_BUFFER, GL_WRITE_ONLY);
    draw_first_point_at(0);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    glUnmapBuffer(GL_ARRAY_BUFFER);

    use_program("#version 330\nuniform Block { vec4 position; }; void main() { gl_Position = position; }",
                "#version 330\nvoid main() {}");
    glBindBufferBase(GL_UNIFORM_BUFFER, 0, bind_new_buffer(GL_UNIFORM_BUFFER));
    glBufferData(GL_UNIFORM_BUFFER, 16, nullptr, GL_DYNAMIC_DRAW);
    glDrawArrays(GL_POINTS, 0, 1);
    EXPECT_GL_ERROR(GL_NO_ERROR);
    glMapBuffer(GL_UNIFORM_BUFFER, GL_WRITE_ONLY);
    glDrawArrays(GL_POINTS, 0, 1);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
}

TEST_F(Buffers, DeletingUnbindsFromTheContextButNotFromOtherVertexArrays) {
    const GLuint buffer = bind_new_buffer(GL_ARRAY_BUFFER);
    const uint8_t color[] = {1, 2, 3, 4};
    glBufferData(GL_ARRAY_BUFFER, sizeof color, color, GL_STATIC_DRAW);
    use_colored_points();
    glBindBufferBase(GL_UNIFORM_BUFFER, 3, buffer);
    const GLuint arrays = get_integer(GL_VERTEX_ARRAY_BINDING);
    glBindVertexArray(0);
    glDeleteBuffers(1, &buffer);
    GLint bound = -1;
    glGetIntegeri_v(GL_UNIFORM_BUFFER_BINDING, 3, &bound);
    EXPECT_EQ(bound, 0);
    EXPECT_FALSE(glIsBuffer(buffer));
    glBindVertexArray(arrays);
    draw_first_point_at(0);
    EXPECT_EQ(read_pixel(0, 0), (Rgba{1, 2, 3, 4}));
}

TEST_F(Buffers, MultiBindGoesOnPastAWrongName) {
    const GLuint names[] = {bind_new_buffer(GL_ARRAY_BUFFER), 999, bind_new_buffer(GL_ARRAY_BUFFER)};
    glBindBuffersBase(GL_UNIFORM_BUFFER, 1, 3, names);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    GLint bound = 0;
    glGetIntegeri_v(GL_UNIFORM_BUFFER_BINDING, 3, &bound);
    EXPECT_EQ(static_cast<GLuint>(bound), names[2]);
    EXPECT_EQ(get_integer(GL_UNIFORM_BUFFER_BINDING), 0);
}

}  // namespace
}  // namespace planish::test
