/// Transform feedback, with and without a geometry shader.
#include <vector>

#include "gl_test.h"

namespace planish::test {
namespace {

using testing::ElementsAre;

class Feedback : public CoreTest {
protected:
    /// The program captures `value`.
    static void capture_from(std::initializer_list<StageSource> stages) {
        const GLuint program = use_program(stages);
        const char* name = "value";
        glTransformFeedbackVaryings(program, 1, &name, GL_INTERLEAVED_ATTRIBS);
        glLinkProgram(program);
        glEnable(GL_RASTERIZER_DISCARD);
    }

    static GLuint bind_new_buffer(size_t words) {
        GLuint buffer = 0;
        glGenBuffers(1, &buffer);
        glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, buffer);
        glBufferData(GL_TRANSFORM_FEEDBACK_BUFFER, static_cast<GLsizeiptr>(4 * words),
                     std::vector<int>(words, -1).data(), GL_STREAM_COPY);
        return buffer;
    }

    static std::vector<int> captured(size_t words) {
        std::vector<int> values(words);
        glGetBufferSubData(GL_TRANSFORM_FEEDBACK_BUFFER, 0, static_cast<GLsizeiptr>(4 * words), values.data());
        return values;
    }

    static GLuint begin_counting(GLenum target) {
        GLuint query = 0;
        glGenQueries(1, &query);
        glBeginQuery(target, query);
        return query;
    }

    static GLuint end_counting(GLenum target, GLuint query) {
        GLuint count = 0;
        glEndQuery(target);
        glGetQueryObjectuiv(query, GL_QUERY_RESULT, &count);
        return count;
    }

    static constexpr StageSource numbering{GL_VERTEX_SHADER,
                                           "#version 330\nflat out int value; void main() { value = gl_VertexID; }"};
};

TEST_F(Feedback, StripsKeepTheirWindingAndOverflowByWholePrimitives) {
    capture_from({numbering});
    bind_new_buffer(8);
    const GLuint generated = begin_counting(GL_PRIMITIVES_GENERATED);
    const GLuint written = begin_counting(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN);
    glBeginTransformFeedback(GL_TRIANGLES);
    glDrawArrays(GL_TRIANGLE_STRIP, 10, 5);
    glEndTransformFeedback();
    EXPECT_EQ(end_counting(GL_PRIMITIVES_GENERATED, generated), 3U);
    EXPECT_EQ(end_counting(GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN, written), 2U);
    EXPECT_THAT(captured(8), ElementsAre(10, 11, 12, 12, 11, 13, -1, -1));
}

TEST_F(Feedback, ResumesWhereItPausedAndBeginsAtTheStart) {
    capture_from({numbering});
    bind_new_buffer(5);
    glBeginTransformFeedback(GL_POINTS);
    glDrawArrays(GL_POINTS, 1, 2);
    glPauseTransformFeedback();
    glDrawArrays(GL_POINTS, 50, 2);
    glResumeTransformFeedback();
    glDrawArrays(GL_POINTS, 7, 2);
    glEndTransformFeedback();
    glBeginTransformFeedback(GL_POINTS);
    glDrawArrays(GL_POINTS, 30, 1);
    glEndTransformFeedback();
    EXPECT_THAT(captured(5), ElementsAre(30, 2, 7, 8, -1));
}

TEST_F(Feedback, DrawsWhatAGeometryShaderChoseToKeep) {
    capture_from({{GL_VERTEX_SHADER, "#version 330\nflat out int id; void main() { id = gl_VertexID; }"},
                  {GL_GEOMETRY_SHADER, R"(#version 330
                      layout(points) in;
                      layout(points, max_vertices = 1) out;
                      flat in int id[];
                      flat out int value;
                      void main() { value = id[0]; if (value % 3 == 0) EmitVertex(); })"}});
    GLuint kept = 0;
    glGenTransformFeedbacks(1, &kept);
    glBindTransformFeedback(GL_TRANSFORM_FEEDBACK, kept);
    bind_new_buffer(4);
    glBeginTransformFeedback(GL_POINTS);
    glDrawArrays(GL_POINTS, 0, 8);
    glEndTransformFeedback();
    EXPECT_THAT(captured(4), ElementsAre(0, 3, 6, -1));

    glBindTransformFeedback(GL_TRANSFORM_FEEDBACK, 0);
    capture_from({numbering});
    bind_new_buffer(4);
    glBeginTransformFeedback(GL_POINTS);
    glDrawTransformFeedback(GL_POINTS, kept);
    glEndTransformFeedback();
    EXPECT_THAT(captured(4), ElementsAre(0, 1, 2, -1));
}

TEST_F(Feedback, AnActiveObjectDrawsWhatItCapturedBefore) {
    capture_from({numbering});
    bind_new_buffer(8);
    glBeginTransformFeedback(GL_POINTS);
    glDrawArrays(GL_POINTS, 10, 2);
    glEndTransformFeedback();
    for (int step = 0; step < 2; ++step) {
        glBeginTransformFeedback(GL_POINTS);
        glDrawTransformFeedback(GL_POINTS, 0);
        glDrawTransformFeedback(GL_POINTS, 0);
        glEndTransformFeedback();
    }
    EXPECT_THAT(captured(8), ElementsAre(0, 1, 2, 3, 0, 1, 2, 3));
}

TEST_F(Feedback, PolygonsAreCapturedOnceWhateverBecomesOfTheirSides) {
    capture_from({numbering});
    glDisable(GL_RASTERIZER_DISCARD);
    bind_new_buffer(9);
    const GLuint generated = begin_counting(GL_PRIMITIVES_GENERATED);
    glBeginTransformFeedback(GL_TRIANGLES);
    glEnable(GL_CULL_FACE);
    glCullFace(GL_FRONT_AND_BACK);
    glDrawArrays(GL_TRIANGLES, 10, 3);
    glDisable(GL_CULL_FACE);
    glDrawArrays(GL_TRIANGLES, 20, 3);
    glEndTransformFeedback();
    EXPECT_EQ(end_counting(GL_PRIMITIVES_GENERATED, generated), 2U);
    EXPECT_THAT(captured(9), ElementsAre(10, 11, 12, 20, 21, 22, -1, -1, -1));
}

TEST_F(Feedback, ADrawOfAnotherPrimitiveIsAnError) {
    capture_from({numbering});
    bind_new_buffer(2);
    glBeginTransformFeedback(GL_POINTS);
    glDrawArrays(GL_LINES, 0, 2);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    glEndTransformFeedback();
    EXPECT_THAT(captured(2), ElementsAre(-1, -1));
}

}  // namespace
}  // namespace planish::test
