// Draws of every kind, what they bind, and queries of them.
#include <algorithm>
#include <array>
#include <random>
#include <string>
#include <vector>

#include "gl/gl_test.h"

namespace planish::test {
namespace {

constexpr std::string_view white = "#version 330\nout vec4 result; void main() { result = vec4(1); }";

template <typename T>
GLuint bind_buffer_of(GLenum target, const std::vector<T>& values) {
    GLuint buffer = 0;
    glGenBuffers(1, &buffer);
    glBindBuffer(target, buffer);
    glBufferData(target, std::ssize(values) * sizeof(T), values.data(), GL_STATIC_DRAW);
    return buffer;
}

const void* offset_of(size_t bytes) {
    return reinterpret_cast<const void*>(bytes);
}

/// A vertex lies in the bottom row, at the sum of attributes 0 and 1. Each of attribute 0's elements is its own number.
struct Draws : CompatibilityTest {
    Draws() {
        use_program(R"(#version 330
            layout(location = 0) in float x;
            layout(location = 1) in float shift;
            void main() { gl_Position = vec4((x + shift + 0.5) / 8 - 1, 0.5 / 8 - 1, 0, 1); })",
                    white);
        bind_buffer_of(GL_ARRAY_BUFFER, numbers);
        glVertexAttribPointer(0, 1, GL_FLOAT, GL_FALSE, 0, nullptr);
        glEnableVertexAttribArray(0);
        glBindBuffer(GL_ARRAY_BUFFER, 0);
        glClear(GL_COLOR_BUFFER_BIT);
    }

    /// What has been drawn since the last call.
    static std::string row() {
        std::string shown;
        for (int x = 0; x < size; ++x) shown += read_pixel(x, 0).red ? '#' : '.';
        glClear(GL_COLOR_BUFFER_BIT);
        return shown;
    }

    const std::vector<float> numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
};

TEST_F(Draws, TakeIndicesOfEachTypeFromBuffersAndFromTheClient) {
    const auto check = [&]<typename Index>(GLenum type, Index) {
        const std::vector<Index> indices{9, 3, 5, 12};
        glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, 0);
        glDrawElements(GL_POINTS, 3, type, &indices[1]);
        EXPECT_EQ(row(), "...#.#......#...") << type;
        bind_buffer_of(GL_ELEMENT_ARRAY_BUFFER, indices);
        glDrawElementsBaseVertex(GL_POINTS, 3, type, offset_of(sizeof(Index)), -2);
        EXPECT_EQ(row(), ".#.#......#.....") << type;
    };
    check(GL_UNSIGNED_BYTE, uint8_t{});
    check(GL_UNSIGNED_SHORT, uint16_t{});
    check(GL_UNSIGNED_INT, uint32_t{});
}

TEST_F(Draws, CopyClientArraysAtTheCallAndMixThemWithBuffers) {
    std::array<double, 8> shifts{0, 0, 0, 0, 1, 2, 3, 4};
    glVertexAttribPointer(1, 1, GL_DOUBLE, GL_FALSE, 0, shifts.data());
    glEnableVertexAttribArray(1);
    glDrawArrays(GL_POINTS, 4, 2);
    shifts[7] = 8;
    const uint16_t index = 7;
    glDrawElements(GL_POINTS, 1, GL_UNSIGNED_SHORT, &index);
    shifts = {};
    EXPECT_EQ(row(), ".....#.#.......#");
}

TEST_F(Draws, CopyAllTheClientVerticesThatTheirIndicesName) {
    glVertexAttribPointer(0, 1, GL_FLOAT, GL_FALSE, 0, numbers.data());
    const auto check = [&]<typename Index>(GLenum type, Index) {
        for (size_t place = 0; place < 21; ++place) {
            std::vector<Index> indices(21, 8);
            indices[place] = 2;
            indices[(place + 5) % indices.size()] = 13;
            glDrawElements(GL_POINTS, 21, type, indices.data());
            EXPECT_EQ(row(), "..#.....#....#..") << type << " " << place;
        }
    };
    check(GL_UNSIGNED_BYTE, uint8_t{});
    check(GL_UNSIGNED_SHORT, uint16_t{});
    check(GL_UNSIGNED_INT, uint32_t{});
}

TEST_F(Draws, FollowOnePointerAmongSeveral) {
    const std::vector<float> shifts(16, 4);
    const GLuint buffer = bind_buffer_of(GL_ARRAY_BUFFER, numbers);
    glEnableVertexAttribArray(1);
    const auto draw_with = [&](GLuint source, GLint components, const void* pointer) {
        glBindBuffer(GL_ARRAY_BUFFER, source);
        glVertexAttribPointer(1, components, GL_FLOAT, GL_FALSE, 0, pointer);
        glDrawArrays(GL_POINTS, 2, 1);
    };
    draw_with(buffer, 1, nullptr);
    draw_with(buffer, 1, offset_of(4));
    draw_with(0, 1, shifts.data());
    draw_with(buffer, 2, offset_of(8));
    draw_with(buffer, 4, offset_of(8));
    EXPECT_EQ(row(), "....###.#...#...");
}

TEST_F(Draws, KeepTheirOwnClientVerticesWhateverTheLayoutOfTheirNeighbours) {
    std::mt19937 random(1);
    // Enough to fill the stream more than once. All but one draw in a thousand lie off the target.
    std::vector<float> memory(512);
    std::string expected(size, '.');
    glEnableVertexAttribArray(1);
    size_t stride = 2, apart = 1;
    for (int i = 0; i < 8000; ++i) {
        if (random() % 200 == 0) stride = 2 + random() % 30;
        if (random() % 200 == 0) apart = apart == 1 ? 256 : 1;
        const auto element = static_cast<uint16_t>(random() % 4);
        const int place = i % 1000 == 999 ? i / 1000 * 2 : -9;
        std::ranges::fill(memory, -99.0F);
        float* const start = &memory[random() % 8];
        start[element * stride] = static_cast<float>(place - i);
        start[element * stride + apart] = static_cast<float>(i);
        glVertexAttribPointer(0, 1, GL_FLOAT, GL_FALSE, static_cast<GLsizei>(4 * stride), start);
        glVertexAttribPointer(1, 1, GL_FLOAT, GL_FALSE, static_cast<GLsizei>(4 * stride), start + apart);
        const std::array<uint16_t, 9> indices{5, 4, 5, 4, 5, 4, 5, 4, element};
        if (random() % 2 == 0)
            glDrawArrays(GL_POINTS, element, 3);
        else
            glDrawElements(GL_POINTS, indices.size(), GL_UNSIGNED_SHORT, indices.data());
        if (place >= 0) expected[place] = '#';
    }
    EXPECT_EQ(row(), expected);
}

TEST_F(Draws, TakeTheCountOfCapturedVerticesWithClientArraysToo) {
    const GLint program = get_integer(GL_CURRENT_PROGRAM);
    const char* name = "gl_Position";
    glTransformFeedbackVaryings(program, 1, &name, GL_INTERLEAVED_ATTRIBS);
    glLinkProgram(program);
    glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0,
                     bind_buffer_of(GL_TRANSFORM_FEEDBACK_BUFFER, std::vector<float>(64)));
    glVertexAttribPointer(0, 1, GL_FLOAT, GL_FALSE, 0, numbers.data());
    for (const int count : {3, 5, 2}) {
        glBeginTransformFeedback(GL_POINTS);
        glDrawArrays(GL_POINTS, 8, count);
        glEndTransformFeedback();
        row();
        glDrawTransformFeedback(GL_POINTS, 0);
        EXPECT_EQ(row(), std::string(count, '#') + std::string(size - count, '.'));
    }
}

TEST_F(Draws, ReadTheCurrentValueOfAnAttributeWithNoArray) {
    for (const float shift : {2.0F, 9.0F}) {
        glVertexAttrib1f(1, shift);
        glDrawArrays(GL_POINTS, 1, 1);
    }
    EXPECT_EQ(row(), "...#......#.....");
}

TEST_F(Draws, StepInstancedArraysByTheirDivisorFromTheBaseInstance) {
    const std::vector<int16_t> shifts{0, 3, 8, 12};
    glEnableVertexAttribArray(1);
    glVertexAttribDivisor(1, 2);
    glVertexAttribPointer(1, 1, GL_SHORT, GL_FALSE, 0, shifts.data());
    glDrawArraysInstancedBaseInstance(GL_POINTS, 1, 1, 3, 1);
    EXPECT_EQ(row(), "....#....#......");
    bind_buffer_of(GL_ARRAY_BUFFER, shifts);
    glVertexAttribPointer(1, 1, GL_SHORT, GL_FALSE, 0, nullptr);
    glDrawArraysInstancedBaseInstance(GL_POINTS, 1, 1, 3, 1);
    EXPECT_EQ(row(), "....#....#......");
}

TEST_F(Draws, ComeSeveralToACallDirectlyOrIndirectly) {
    const GLint firsts[] = {1, 10};
    const GLsizei counts[] = {2, 3};
    glMultiDrawArrays(GL_POINTS, firsts, counts, 2);
    EXPECT_EQ(row(), ".##.......###...");
    bind_buffer_of<GLuint>(GL_DRAW_INDIRECT_BUFFER, {2, 1, 0, 4, 0, 1, 1, 2, 0, 0});
    bind_buffer_of<uint16_t>(GL_ELEMENT_ARRAY_BUFFER, {0, 2, 15});
    glMultiDrawElementsIndirect(GL_POINTS, GL_UNSIGNED_SHORT, nullptr, 2, 0);
    EXPECT_EQ(row(), "....#.#........#");
}

TEST_F(Draws, KeepTheirOwnArgumentsInALongRun) {
    bind_buffer_of<uint32_t>(GL_ELEMENT_ARRAY_BUFFER, {0, 2, 4});
    const auto draw_run = [] {
        for (int i = 0; i < 600; ++i) glDrawElementsBaseVertex(GL_POINTS, 1, GL_UNSIGNED_INT, offset_of(4), i / 256);
        glDrawArrays(GL_POINTS, 7, 1);
        glDrawArrays(GL_POINTS, 9, 2);
        glDrawElementsBaseVertex(GL_POINTS, 2, GL_UNSIGNED_INT, offset_of(4), 11);
    };
    // The first may be interpreted.
    for (int round = 0; round < 3; ++round) {
        draw_run();
        EXPECT_EQ(row(), "..###..#.##..#.#");
    }
}

TEST_F(Draws, FollowChangesOfVertexFormatStrideAndDepthClamp) {
    use_program(R"(#version 330
        layout(location = 0) in float x;
        layout(location = 1) in float depth;
        void main() { gl_Position = vec4((x + 0.5) / 8 - 1, 0.5 / 8 - 1, depth, 1); })",
                white);
    bind_buffer_of<uint8_t>(GL_ARRAY_BUFFER, {0, 0, 0, 0, 1, 0, 0, 0, 3, 0, 0, 0, 7, 1, 0, 0});
    for (int round = 0; round < 3; ++round) {
        const auto draw_second = [](GLenum type, GLsizei stride, float depth) {
            glVertexAttribPointer(0, 1, type, GL_FALSE, stride, nullptr);
            glVertexAttrib1f(1, depth);
            glDrawArrays(GL_POINTS, 1, 1);
        };
        draw_second(GL_UNSIGNED_BYTE, 4, 0);
        draw_second(GL_UNSIGNED_BYTE, 12, 0);
        draw_second(GL_UNSIGNED_INT, 8, 0);
        EXPECT_EQ(row(), ".#.#...#........");
        draw_second(GL_UNSIGNED_SHORT, 4, 2);
        glEnable(GL_DEPTH_CLAMP);
        draw_second(GL_UNSIGNED_SHORT, 8, 2);
        glDisable(GL_DEPTH_CLAMP);
        draw_second(GL_UNSIGNED_SHORT, 4, 2);
        EXPECT_EQ(row(), "...#............");
    }
}

TEST_F(Draws, RestartAListOnceTheIndexHasBeenWrittenIntoItsBuffer) {
    bind_buffer_of<uint16_t>(GL_ELEMENT_ARRAY_BUFFER, {0, 2, 6, 8, 12, 14});
    glEnable(GL_PRIMITIVE_RESTART_FIXED_INDEX);
    const auto middles = [&] {
        glDrawElements(GL_LINES, 6, GL_UNSIGNED_SHORT, nullptr);
        const std::string shown = row();
        return std::string{shown[1], shown[7], shown[10], shown[13]};
    };
    EXPECT_EQ(middles(), "##.#");
    const uint16_t restart = 0xFFFF;
    glBufferSubData(GL_ELEMENT_ARRAY_BUFFER, 2 * sizeof restart, sizeof restart, &restart);
    EXPECT_EQ(middles(), "#.#.");
    bind_buffer_of<uint16_t>(GL_ELEMENT_ARRAY_BUFFER, {0, 2, 6, 8, 12, restart});
    EXPECT_EQ(middles(), "##..");
    glDisable(GL_PRIMITIVE_RESTART_FIXED_INDEX);
    glEnable(GL_PRIMITIVE_RESTART);
    glPrimitiveRestartIndex(6);
    bind_buffer_of<uint16_t>(GL_ELEMENT_ARRAY_BUFFER, {0, 2, 6, 8, 12, 14});
    EXPECT_EQ(middles(), "#.#.");
}

TEST_F(Draws, AreRecordedInDisplayListsWithTheirVertices) {
    float shift = 5;
    glVertexAttribPointer(1, 1, GL_FLOAT, GL_FALSE, 0, &shift);
    glEnableVertexAttribArray(1);
    glNewList(1, GL_COMPILE);
    glDrawArrays(GL_POINTS, 0, 1);
    glDrawArraysInstanced(GL_POINTS, 0, 1, 1);
    glEndList();
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    EXPECT_EQ(row(), "................");
    shift = 0;
    glCallList(1);
    EXPECT_EQ(row(), ".....#..........");
}

TEST_F(Draws, AreReportedAndNotDrawnInFeedbackMode) {
    glUseProgram(0);
    glDisableVertexAttribArray(0);
    const float point[] = {0, -0.9375F};
    bind_buffer_of(GL_ARRAY_BUFFER, std::vector(point, point + 2));
    glVertexPointer(2, GL_FLOAT, 0, nullptr);
    glEnableClientState(GL_VERTEX_ARRAY);
    glDrawArrays(GL_POINTS, 0, 1);
    row();
    std::array<float, 3> reported{};
    glFeedbackBuffer(3, GL_2D, reported.data());
    glRenderMode(GL_FEEDBACK);
    glDrawArrays(GL_POINTS, 0, 1);
    EXPECT_EQ(glRenderMode(GL_RENDER), 3);
    EXPECT_THAT(reported, testing::ElementsAre(GL_POINT_TOKEN, 8, 0.5));
    EXPECT_EQ(row(), "................");
    void* pointer = nullptr;
    glGetPointerv(GL_FEEDBACK_BUFFER_POINTER, &pointer);
    EXPECT_EQ(pointer, reported.data());
}

TEST_F(Draws, AreCountedByQueriesAndSkippedByTheirResults) {
    GLuint queries[2] = {};
    glGenQueries(2, queries);
    for (const int count : {0, 1}) {
        glBeginQuery(GL_SAMPLES_PASSED, queries[count]);
        glDrawArrays(GL_POINTS, 0, 5 * count);
        glEndQuery(GL_SAMPLES_PASSED);
    }
    GLuint samples = 0;
    glGetQueryObjectuiv(queries[1], GL_QUERY_RESULT, &samples);
    EXPECT_EQ(samples, 5U);
    row();
    int x = 0;
    for (const GLenum mode : {GL_QUERY_WAIT, GL_QUERY_WAIT_INVERTED}) {
        for (const GLuint query : queries) {
            glBeginConditionalRender(query, mode);
            glDrawArrays(GL_POINTS, x++, 1);
            glEndConditionalRender();
        }
    }
    EXPECT_EQ(row(), ".##.............");
}

using Rebinding = CoreTest;

/// A draw binds only what has changed. The units and bindings here share dirty bits, and outnumber the dynamic buffers.
TEST_F(Rebinding, EachDrawSeesJustWhatIsBoundAtItsCall) {
    const GLuint program = use_program(R"(#version 330
        uniform int pixel;
        uniform Nudge { float nudge; };
        flat out float first;
        void main() { first = nudge; gl_Position = vec4((vec2(pixel % 16, pixel / 16) + 0.5) / 8 - 1, 0, 1); })",
                                       R"(#version 330
        uniform A { float a; }; uniform B { float b; }; uniform C { float c; }; uniform D { float d; };
        uniform E { float e; };
        uniform sampler2D s, t;
        uniform float loose;
        flat in float first;
        out vec4 result;
        void main() {
            float sampled = texture(s, vec2(0)).r + 4 * texture(t, vec2(0)).r;
            result = vec4(a + 4 * b + 16 * c, d + 4 * e + 16 * first, 255 * sampled, loose) / 255;
        })");
    constexpr std::array<GLuint, 6> bindings{0, 1, 2, 16, 17, 40};
    constexpr std::array<const char*, 6> blocks{"A", "B", "C", "D", "E", "Nudge"};
    constexpr std::array<GLint, 2> units{1, 17};
    for (size_t i = 0; i < blocks.size(); ++i)
        glUniformBlockBinding(program, glGetUniformBlockIndex(program, blocks[i]), bindings[i]);
    glUniform1i(glGetUniformLocation(program, "s"), units[0]);
    glUniform1i(glGetUniformLocation(program, "t"), units[1]);
    std::array<GLuint, 4> buffers{}, textures{};
    glCreateTextures(GL_TEXTURE_2D, 4, textures.data());
    for (uint8_t value = 0; value < 4; ++value) {
        buffers[value] = bind_buffer_of(GL_UNIFORM_BUFFER, std::vector<float>(4, value));
        glTextureStorage2D(textures[value], 1, GL_R8, 1, 1);
        glTextureSubImage2D(textures[value], 0, 0, 0, 1, 1, GL_RED, GL_UNSIGNED_BYTE, &value);
    }

    std::array<int, 9> values{};
    const auto set = [&](size_t which, int value) {
        values[which] = value;
        if (which < 6) return glBindBufferBase(GL_UNIFORM_BUFFER, bindings[which], buffers[value]);
        if (which < 8) return glBindTextureUnit(units[which - 6], textures[value]);
        glUniform1f(glGetUniformLocation(program, "loose"), static_cast<float>(value));
    };
    for (size_t which = 0; which < values.size(); ++which) set(which, 0);
    std::minstd_rand random;
    // The first round may be interpreted.
    for (int round = 0; round < 3; ++round) {
        std::array<Rgba, size_t{size} * size> expected;
        for (int pixel = 0; pixel < size * size; ++pixel) {
            for (auto changes = random() % 3; changes > 0; --changes) {
                const size_t which = random() % values.size();
                set(which, static_cast<int>(random() % 4));
            }
            glUniform1i(glGetUniformLocation(program, "pixel"), pixel);
            glDrawArrays(GL_POINTS, 0, 1);
            const auto& v = values;
            expected[pixel] = {v[0] + 4 * v[1] + 16 * v[2], v[3] + 4 * v[4] + 16 * v[5], v[6] + 4 * v[7], v[8]};
        }
        std::array<std::array<uint8_t, 4>, size_t{size} * size> drawn{};
        glReadPixels(0, 0, size, size, GL_RGBA, GL_UNSIGNED_BYTE, drawn.data());
        for (size_t i = 0; i < drawn.size(); ++i)
            ASSERT_EQ((Rgba{drawn[i][0], drawn[i][1], drawn[i][2], drawn[i][3]}), expected[i]) << round << ", " << i;
    }
}

/// What follows the last element that has been set need not be uploaded, but must read zero.
TEST_F(Rebinding, ALargeArrayOfUniformsGrowsAndShrinksBetweenDraws) {
    const GLuint program = use_program("#version 330\nin vec4 corner; void main() { gl_Position = corner; }",
                                       R"(#version 330
        uniform float values[200];
        out vec4 result;
        void main() { result = vec4(values[13 * int(gl_FragCoord.x)], values[195], 0, 1); })");
    const GLint first = glGetUniformLocation(program, "values");
    for (int round = 0; round < 3; ++round) {
        for (const int x : {15, 0, 2, 9}) {
            glUniform1f(first + 13 * x, 1);
            draw_cover();
            glUniform1f(first + 13 * x, 0);
            for (int i = 0; i < size; ++i) EXPECT_EQ(read_pixel(i, 0), (Rgba{255 * (i == x), 255 * (x == 15), 0}));
        }
    }
}

}  // namespace
}  // namespace planish::test
