// What all calls share: errors and their sentences, debug output, labels, conversions, and memory over many frames.
#include <malloc.h>

#include <algorithm>
#include <climits>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "gl/gl_test.h"

namespace planish::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct DebugOutput : CoreTest {
    DebugOutput() {
        glEnable(GL_DEBUG_OUTPUT);
        glDebugMessageCallback(
            [](GLenum, GLenum, GLuint, GLenum, GLsizei length, const GLchar* text, const void* self) {
                static_cast<DebugOutput*>(const_cast<void*>(self))->messages.emplace_back(text, length);
            },
            this);
    }

    static void insert(GLuint id, GLenum severity, const char* text) {
        glDebugMessageInsert(GL_DEBUG_SOURCE_APPLICATION, GL_DEBUG_TYPE_MARKER, id, severity, -1, text);
    }

    std::vector<std::string> messages;
};

TEST_F(DebugOutput, AWrongCallSetsItsErrorAndSaysWhatIsWrong) {
    struct Case {
        std::function<void()> call;
        GLenum error;
        const char* sentence;
    };
    GLuint buffer = 0;
    glCreateBuffers(1, &buffer);
    glNamedBufferStorage(buffer, 16, nullptr, GL_MAP_READ_BIT);
    const Case cases[] = {
        {[] { glBindBuffer(GL_TEXTURE_2D, 0); }, GL_INVALID_ENUM, "glBindBuffer: 0x0de1 is not a buffer target"},
        {[] { glBindBuffer(GL_ARRAY_BUFFER, 77); }, GL_INVALID_OPERATION, "did not come from glGenBuffers"},
        {[] { glBufferData(GL_ARRAY_BUFFER, 4, nullptr, GL_STATIC_DRAW); }, GL_INVALID_OPERATION, "no buffer is bound"},
        {[&] { glNamedBufferSubData(buffer, 0, 4, "abc"); }, GL_INVALID_OPERATION, "lacks GL_DYNAMIC_STORAGE_BIT"},
        {[&] { glMapNamedBufferRange(buffer, 8, 9, GL_MAP_READ_BIT); }, GL_INVALID_VALUE, "do not fit the 16"},
        {[&] { glBindBufferRange(GL_UNIFORM_BUFFER, 0, buffer, 4, 4); }, GL_INVALID_VALUE, "no multiple of 256"},
        {[] { glVertexAttribPointer(0, 4, GL_FLOAT, 0, 0, "x"); }, GL_INVALID_OPERATION, "bind a buffer to"},
        {[] { glVertexAttribDivisor(16, 1); }, GL_INVALID_VALUE, "the last is 15"},
        {[] { glDrawArrays(GL_QUADS, 0, 4); }, GL_INVALID_ENUM, "not a primitive mode"},
        {[] { glDrawArrays(GL_POINTS, 0, -1); }, GL_INVALID_VALUE, "negative"},
        {[] { glDrawArraysIndirect(GL_POINTS, nullptr); }, GL_INVALID_OPERATION, "GL_DRAW_INDIRECT_BUFFER"},
        {[] { glDispatchCompute(1, 1, 1); }, GL_INVALID_OPERATION, "no program with a compute shader"},
        {[] { glEndQuery(GL_SAMPLES_PASSED); }, GL_INVALID_OPERATION, "is active"},
        {[] { glWaitSync(reinterpret_cast<GLsync>(5), 0, GL_TIMEOUT_IGNORED); }, GL_INVALID_VALUE, "no sync object"},
        {[] { glMatrixMode(GL_MODELVIEW); }, GL_INVALID_OPERATION, "only the compatibility profile has it"},
        {[] { glPopDebugGroup(); }, GL_STACK_UNDERFLOW, "no group has been pushed"},
    };
    for (const Case& each : cases) {
        messages.clear();
        each.call();
        EXPECT_GL_ERROR(each.error) << each.sentence;
        EXPECT_THAT(messages, ElementsAre(HasSubstr(each.sentence)));
    }
}

TEST_F(DebugOutput, TheFirstErrorIsKeptUntilItIsRead) {
    glEnable(GL_FLOAT);
    glLineWidth(-1);
    EXPECT_GL_ERROR(GL_INVALID_ENUM);
    EXPECT_GL_ERROR(GL_NO_ERROR);
    EXPECT_EQ(messages.size(), 2U);
}

TEST_F(DebugOutput, AGroupsFiltersEndWithIt) {
    const GLuint id = 7;
    insert(1, GL_DEBUG_SEVERITY_LOW, "off at first");
    glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, "group");
    glDebugMessageControl(GL_DEBUG_SOURCE_APPLICATION, GL_DEBUG_TYPE_MARKER, GL_DONT_CARE, 1, &id, GL_FALSE);
    insert(id, GL_DEBUG_SEVERITY_HIGH, "muted");
    insert(id + 1, GL_DEBUG_SEVERITY_HIGH, "another id");
    glPopDebugGroup();
    insert(id, GL_DEBUG_SEVERITY_HIGH, "heard again");
    EXPECT_THAT(messages, ElementsAre("group", "another id", "group", "heard again"));
}

TEST_F(DebugOutput, WithNoCallbackTheLogGivesWhatFits) {
    glDebugMessageCallback(nullptr, nullptr);
    insert(1, GL_DEBUG_SEVERITY_HIGH, "one");
    insert(2, GL_DEBUG_SEVERITY_HIGH, "three");
    char texts[8] = {};
    EXPECT_EQ(glGetDebugMessageLog(2, sizeof texts, nullptr, nullptr, nullptr, nullptr, nullptr, texts), 1U);
    EXPECT_STREQ(texts, "one");
    EXPECT_EQ(get_integer(GL_DEBUG_NEXT_LOGGED_MESSAGE_LENGTH), 6);
}

using Calls = CompatibilityTest;

TEST_F(Calls, EveryKindOfObjectTakesALabel) {
    const auto created = [](auto create, auto... target) {
        GLuint name = 0;
        create(target..., 1, &name);
        return name;
    };
    const std::pair<GLenum, GLuint> objects[] = {
        {GL_BUFFER, created(glCreateBuffers)},
        {GL_DISPLAY_LIST, glGenLists(1)},
        {GL_FRAMEBUFFER, created(glCreateFramebuffers)},
        {GL_PROGRAM, glCreateProgram()},
        {GL_PROGRAM_PIPELINE, created(glCreateProgramPipelines)},
        {GL_QUERY, created(glCreateQueries, GL_SAMPLES_PASSED)},
        {GL_RENDERBUFFER, created(glCreateRenderbuffers)},
        {GL_SAMPLER, created(glGenSamplers)},
        {GL_SHADER, glCreateShader(GL_VERTEX_SHADER)},
        {GL_TEXTURE, created(glCreateTextures, GL_TEXTURE_2D)},
        {GL_TRANSFORM_FEEDBACK, created(glCreateTransformFeedbacks)},
        {GL_VERTEX_ARRAY, created(glCreateVertexArrays)},
    };
    for (const auto& [kind, name] : objects) {
        char label[4] = {};
        glObjectLabel(kind, name, -1, "ground");
        glGetObjectLabel(kind, name, sizeof label, nullptr, label);
        EXPECT_STREQ(label, "gro") << std::hex << kind;
    }
}

TEST_F(Calls, GetConvertsBetweenTypes) {
    glLineWidth(2.6F);
    EXPECT_EQ(get_integer(GL_LINE_WIDTH), 3);
    glClearColor(1, 0, 0.5F, 0);
    GLint color[4] = {};
    glGetIntegerv(GL_COLOR_CLEAR_VALUE, color);
    EXPECT_THAT(color, ElementsAre(INT_MAX, 0, INT_MAX / 2, 0));
    glPolygonOffset(1e20F, -1e20F);
    EXPECT_EQ(get_integer(GL_POLYGON_OFFSET_FACTOR), INT_MAX);
    EXPECT_EQ(get_integer(GL_POLYGON_OFFSET_UNITS), INT_MIN);
}

TEST_F(Calls, ABufferTooLargeIsOutOfMemoryAndTheContextGoesOn) {
    glBindBuffer(GL_ARRAY_BUFFER, 1);
    glBufferData(GL_ARRAY_BUFFER, GLsizeiptr{1} << 50, nullptr, GL_STATIC_DRAW);
    EXPECT_GL_ERROR(GL_OUT_OF_MEMORY);
    glBufferData(GL_ARRAY_BUFFER, 4, "abc", GL_STATIC_DRAW);
    EXPECT_STREQ(static_cast<const char*>(glMapBuffer(GL_ARRAY_BUFFER, GL_READ_ONLY)), "abc");
    EXPECT_EQ(glGetGraphicsResetStatus(), static_cast<GLenum>(GL_NO_ERROR));
}

int64_t heap_in_use() {
    glFinish();
    const struct mallinfo2 heap = mallinfo2();
    return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
}

TEST_F(Calls, MemoryIsFlatOverTenThousandFrames) {
    const GLuint program = use_program("attribute vec4 corner; void main() { gl_Position = corner; }",
                                       "uniform float shade; void main() { gl_FragColor = vec4(shade); }");
    const GLint shade = glGetUniformLocation(program, "shade");
    glViewport(0, 0, 1, 1);
    const auto draw_frames = [&](int frames) {
        for (int frame = 0; frame < frames; ++frame) {
            GLuint query = 0;
            glGenQueries(1, &query);
            glBeginQuery(GL_ANY_SAMPLES_PASSED, query);
            glUniform1f(shade, static_cast<float>(frame % 2));
            draw_cover();
            glEndQuery(GL_ANY_SAMPLES_PASSED);
            glDeleteQueries(1, &query);
            glDeleteSync(glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0));
            eglSwapBuffers(gl_display(), surface);
            // A pbuffer's swap holds nothing back, and the backlog is not what is being measured.
            if (frame % 8 == 0) glFinish();
        }
    };
    // By then deleted names are being used again.
    draw_frames(5000);
    std::array<int64_t, 5> growths{};
    for (int64_t& growth : growths) {
        const int64_t before = heap_in_use();
        draw_frames(1000);
        growth = heap_in_use() - before;
    }
    // The upload ring takes its second page, once, somewhere along the way.
    std::ranges::sort(growths);
    EXPECT_LT(growths[2], 16 << 10);
    EXPECT_LT(std::reduce(growths.begin(), growths.end()), 5 << 20);
    EXPECT_EQ(read_pixel(0, 0).red, 255);
}

}  // namespace
}  // namespace planish::test
