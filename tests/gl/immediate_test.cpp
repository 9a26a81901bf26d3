// glBegin and glEnd, display lists, evaluators, selection and feedback.
#include <array>
#include <string>
#include <vector>

#include "gl_test.h"

namespace planish::test {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::Pointwise;

/// One unit is one pixel.
class Immediate : public CompatibilityTest {
protected:
    Immediate() {
        glMatrixMode(GL_PROJECTION);
        glOrtho(0, size, 0, size, -1, 1);
        glMatrixMode(GL_MODELVIEW);
        glClearColor(0, 0, 0, 1);
        glClear(GL_COLOR_BUFFER_BIT);
    }

    /// The corners of the column of four pixels that starts at `left`, in the order that the mode takes.
    static void column(GLenum mode, int left) {
        const bool is_strip = mode == GL_TRIANGLE_STRIP || mode == GL_QUAD_STRIP;
        glBegin(mode);
        glVertex2i(left, 0);
        glVertex2i(left + 4, 0);
        glVertex2i(is_strip ? left : left + 4, size);
        glVertex2i(is_strip ? left + 4 : left, size);
        glEnd();
    }

    static std::vector<Rgba> columns() {
        return {read_pixel(1, 8), read_pixel(5, 8), read_pixel(9, 8), read_pixel(13, 8)};
    }

    template <typename Calls>
    static GLuint list_of(Calls calls) {
        const GLuint list = glGenLists(1);
        glNewList(list, GL_COMPILE);
        calls();
        glEndList();
        return list;
    }

    template <typename Calls>
    static std::vector<GLfloat> feedback_of(GLenum type, Calls calls) {
        std::vector<GLfloat> numbers(64);
        glFeedbackBuffer(static_cast<GLsizei>(numbers.size()), type, numbers.data());
        glRenderMode(GL_FEEDBACK);
        calls();
        numbers.resize(glRenderMode(GL_RENDER));
        return numbers;
    }

    static void set_emission(GLenum face, GLfloat r, GLfloat g, GLfloat b) {
        glMaterialfv(face, GL_EMISSION, std::array<GLfloat, 4>{r, g, b, 1}.data());
    }

    static constexpr Rgba black{0, 0, 0}, red{255, 0, 0}, green{0, 255, 0}, blue{0, 0, 255}, white{255, 255, 255};
};

using DisplayLists = Immediate;
using Evaluators = Immediate;
using Selection = Immediate;

TEST_F(Immediate, MergedPrimitivesKeepTheirColorsAndWinding) {
    glEnable(GL_CULL_FACE);
    column(GL_QUADS, 0);
    glColor3ub(255, 0, 0);
    column(GL_TRIANGLE_STRIP, 4);
    glColor3d(0, 1, 0);
    column(GL_TRIANGLE_FAN, 8);
    glColor3s(0, 0, 32767);
    column(GL_QUAD_STRIP, 12);
    glColor3f(0, 0, 0);
    for (const int y : {0, size - 1}) {
        EXPECT_THAT((std::array{read_pixel(1, y), read_pixel(5, y), read_pixel(9, y), read_pixel(13, y)}),
                    ElementsAre(white, red, green, blue));
    }
}

TEST_F(Immediate, EachModeHasItsProvokingVertex) {
    glShadeModel(GL_FLAT);
    int left = 0;
    for (const GLenum mode : {GL_QUADS, GL_POLYGON, GL_TRIANGLE_FAN}) {
        glBegin(mode);
        glColor3f(1, 0, 0);
        glVertex2i(left, 0);
        glColor3f(1, 1, 1);
        glVertex2i(left + 4, 0);
        glColor3f(0, 1, 0);
        glVertex2i(left + 4, size);
        glColor3f(0, 0, 1);
        glVertex2i(left, size);
        glEnd();
        left += 4;
    }
    EXPECT_THAT(columns(), ElementsAre(blue, red, blue, black));
    EXPECT_EQ(read_pixel(11, 1), green);
}

TEST_F(Immediate, AQuadHasOneDiagonalHoweverItIsDrawn) {
    const GLfloat corners[] = {0, 0, size, 0, size, size, 0, size};
    const GLfloat colors[] = {1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0};
    glVertexPointer(2, GL_FLOAT, 0, corners);
    glColorPointer(3, GL_FLOAT, 0, colors);
    glEnableClientState(GL_VERTEX_ARRAY);
    glEnableClientState(GL_COLOR_ARRAY);
    // The centre of this pixel lies on the diagonal between the two black corners.
    glDrawArrays(GL_QUADS, 0, 4);
    EXPECT_THAT(read_pixel(7, 8), near(black));

    glBegin(GL_QUADS);
    for (int i = 0; i < 4; ++i) glArrayElement(i);
    glEnd();
    EXPECT_THAT(read_pixel(7, 8), near(black));
    EXPECT_THAT(read_pixel(3, 4), near({128, 0, 0}));
}

TEST_F(Immediate, PrimitiveIdsStartAgainAtEachBegin) {
    use_program("void main() { gl_Position = ftransform(); }",
                "#version 150 compatibility\nvoid main() { gl_FragColor = vec4(gl_PrimitiveID == 0, 0, 0, 1); }");
    const auto two_strips = [] {
        column(GL_TRIANGLE_STRIP, 0);
        column(GL_TRIANGLE_STRIP, 4);
    };
    two_strips();
    glTranslatef(8, 0, 0);
    glCallList(list_of(two_strips));
    for (const int left : {0, 4, 8, 12}) {
        EXPECT_EQ(read_pixel(left, 0), red) << left;
        EXPECT_EQ(read_pixel(left + 3, size - 1), black) << left;
    }
}

TEST_F(Immediate, AShaderSeesTheMaterialFollowTheColor) {
    use_program("void main() { gl_Position = ftransform(); }",
                "void main() { gl_FragColor = gl_FrontMaterial.diffuse; }");
    glEnable(GL_COLOR_MATERIAL);
    const auto two_colors = [] {
        glColor3f(1, 0, 0);
        column(GL_QUADS, 0);
        glColor3f(0, 1, 0);
        column(GL_QUADS, 4);
        glColor3f(0, 0, 1);
    };
    two_colors();
    glTranslatef(8, 0, 0);
    glCallList(list_of(two_colors));
    EXPECT_THAT(columns(), ElementsAre(red, green, red, green));
}

TEST_F(Immediate, EachVertexHasItsOwnMaterial) {
    glEnable(GL_LIGHTING);
    glLightModelfv(GL_LIGHT_MODEL_AMBIENT, std::array<GLfloat, 4>{}.data());
    const auto strip = [](GLenum face) {
        glBegin(GL_TRIANGLE_STRIP);
        for (int x = 0; x <= size; x += 8) {
            set_emission(face, x == 0, x == 8, x == size);
            glVertex2i(x, size);
            glVertex2i(x, 0);
        }
        glEnd();
    };
    strip(GL_FRONT);
    EXPECT_THAT(read_pixel(1, 8), near({207, 48, 0}));  // 1.5 of the 8 pixels from red to green.
    EXPECT_THAT(read_pixel(14, 8), near({0, 48, 207}));

    glLightModeli(GL_LIGHT_MODEL_TWO_SIDE, GL_TRUE);
    glFrontFace(GL_CW);
    set_emission(GL_FRONT, 1, 1, 1);
    strip(GL_BACK);
    EXPECT_THAT(read_pixel(1, 8), near({207, 48, 0}));
}

TEST_F(Immediate, GenericAttributesChangeTypeBetweenPrograms) {
    const auto use_input = [](const std::string& type) {
        use_program("#version 330 compatibility\nlayout(location = 1) in " + type +
                        " given; void main() { gl_Position = ftransform(); gl_FrontColor = vec4(given); }",
                    "void main() { gl_FragColor = gl_Color; }");
    };
    use_input("vec4");
    glVertexAttrib4f(1, 1, 0, 0, 1);
    column(GL_QUADS, 0);
    glVertexAttribI4i(1, 0, 1, 0, 1);
    use_input("ivec4");
    column(GL_QUADS, 4);
    glVertexAttribI4i(1, 0, 0, 1, 1);
    column(GL_QUADS, 8);
    EXPECT_THAT(columns(), ElementsAre(red, green, blue, black));
}

TEST_F(Immediate, ManyVerticesAreAllDrawn) {
    constexpr GLuint points = 20000;
    GLuint query = 0, samples = 0;
    glGenQueries(1, &query);
    glBeginQuery(GL_SAMPLES_PASSED, query);
    for (const GLuint each : {1U, points}) {
        for (GLuint i = 0; i < points; ++i) {
            if (i % each == 0) glBegin(GL_POINTS);
            glVertex2f(0.5F, 0.5F);
            if (i % each == each - 1) glEnd();
        }
    }
    glEndQuery(GL_SAMPLES_PASSED);
    glGetQueryObjectuiv(query, GL_QUERY_RESULT, &samples);
    EXPECT_EQ(samples, 2 * points);
}

TEST_F(Immediate, MisplacedCallsAreErrors) {
    glEnd();
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    glBegin(GL_FLAT);
    EXPECT_GL_ERROR(GL_INVALID_ENUM);
    glBegin(GL_POINTS);
    glEnable(GL_FOG);
    glEnd();
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    EXPECT_FALSE(glIsEnabled(GL_FOG));
}

TEST_F(DisplayLists, TakeWhatTheyDoNotSetFromTheCaller) {
    const GLuint list = list_of([] {
        column(GL_QUADS, 0);
        glColor3f(0, 0, 1);
        column(GL_POLYGON, 4);
        glColor3f(0, 1, 0);
        glTranslatef(8, 0, 0);
    });
    EXPECT_THAT(columns(), testing::Each(black));
    glColor3f(1, 0, 0);
    glCallList(list);
    glCallList(list);
    EXPECT_THAT(columns(), ElementsAre(red, blue, green, blue));
}

TEST_F(DisplayLists, TakeTurnsWithArrays) {
    std::array<GLint, 8> corners{0, 0, 4, 0, 0, size, 4, size};
    glVertexPointer(2, GL_INT, 0, corners.data());
    glEnableClientState(GL_VERTEX_ARRAY);
    const GLuint list = list_of([] { glDrawArrays(GL_TRIANGLE_STRIP, 0, 4); });
    corners = {4, 0, 8, 0, 4, size, 8, size};
    GLuint buffer = 0;
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, sizeof corners, corners.data(), GL_STATIC_DRAW);
    glVertexPointer(2, GL_INT, 0, nullptr);
    for (const int left : {0, 8}) {
        glLoadIdentity();
        glTranslated(left, 0, 0);
        glCallList(list);
        glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    }
    EXPECT_THAT(columns(), testing::Each(white));
}

TEST_F(DisplayLists, MayHoldPartOfAPrimitive) {
    const GLuint bottom = list_of([] {
        glBegin(GL_QUADS);
        glVertex2i(0, 0);
        glVertex2i(4, 0);
    });
    const GLuint top = list_of([] {
        glVertex2i(4, size);
        glVertex2i(0, size);
    });
    glListBase(bottom);
    const std::array<GLuint, 2> offsets{0, top - bottom};
    glCallLists(2, GL_UNSIGNED_INT, offsets.data());
    glEnd();
    EXPECT_THAT(columns(), ElementsAre(white, black, black, black));
}

TEST_F(DisplayLists, RaiseErrorsEachTimeTheyRun) {
    glNewList(1, GL_COMPILE_AND_EXECUTE);
    glBegin(GL_POINTS);
    glShadeModel(GL_FLAT);
    glEnd();
    glEndList();
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    glCallList(1);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
}

TEST_F(DisplayLists, NestOnlySoDeep) {
    glNewList(1, GL_COMPILE);
    glTranslatef(1, 0, 0);
    glCallList(1);
    glEndList();
    glCallList(1);
    std::array<GLint, 16> matrix{};
    glGetIntegerv(GL_MODELVIEW_MATRIX, matrix.data());
    EXPECT_EQ(matrix[12], get_integer(GL_MAX_LIST_NESTING));
}

TEST_F(DisplayLists, EndEvenIfTheyCallThemselvesTwice) {
    glNewList(1, GL_COMPILE);
    glTranslatef(1, 0, 0);
    glCallList(1);
    glCallLists(1, GL_UNSIGNED_BYTE, "\1");
    glTranslatef(-1, 0, 0);
    glEndList();
    glCallList(1);
    EXPECT_GL_ERROR(GL_STACK_OVERFLOW);
    glCallList(list_of([] { column(GL_QUADS, 4); }));
    EXPECT_THAT(columns(), ElementsAre(black, white, black, black));
}

TEST_F(Evaluators, ACurveIsABezierCurve) {
    const GLfloat points[] = {0, 0, 0, 4, 16, 0, 16, 0, 0};
    glMap1f(GL_MAP1_VERTEX_3, 2, 6, 3, 3, points);
    glEnable(GL_MAP1_VERTEX_3);
    glMapGrid1f(4, 2, 6);
    // The weights are 9, 6 and 1 sixteenths at a quarter of the way, and 4, 8 and 4 at half.
    const std::vector<GLfloat> expected{GL_POINT_TOKEN, 2.5F, 6, GL_POINT_TOKEN, 6, 8};
    EXPECT_THAT(feedback_of(GL_2D, [] { glEvalMesh1(GL_POINT, 1, 2); }), Pointwise(FloatNear(1e-4F), expected));
}

TEST_F(Evaluators, APatchMakesItsOwnNormals) {
    // It rises by 3 for each 4 along x, so its normal's z is 0.8.
    const GLfloat points[] = {0, 0, -6, 0, size, -6, size, 0, 6, size, size, 6};
    glMap2f(GL_MAP2_VERTEX_3, 0, 1, 6, 2, 0, 1, 3, 2, points);
    for (const GLenum each : {GL_MAP2_VERTEX_3, GL_AUTO_NORMAL, GL_LIGHTING, GL_LIGHT0, GL_DEPTH_CLAMP}) glEnable(each);
    glMapGrid2f(2, 0, 1, 2, 0, 1);
    glEvalMesh2(GL_FILL, 0, 2, 0, 2);
    EXPECT_THAT(columns(), testing::Each(near({173, 173, 173})));  // 0.2 * 0.2 + 0.8 * 0.8

    std::array<GLfloat, 3> normal{};
    glGetFloatv(GL_CURRENT_NORMAL, normal.data());
    EXPECT_THAT(normal, ElementsAre(0, 0, 1));
}

TEST_F(Selection, RecordsTheNamesAndDepthsOfHits) {
    std::array<GLuint, 5> record{};
    glSelectBuffer(record.size(), record.data());
    glRenderMode(GL_SELECT);
    glPushName(7);
    glPushName(8);
    column(GL_QUADS, 20);
    glLoadName(9);
    glBegin(GL_LINES);
    glVertex3f(1, 1, 0.5F);
    glVertex3f(1, 1, -3);
    glEnd();
    EXPECT_EQ(glRenderMode(GL_RENDER), 1);
    EXPECT_THAT(record, ElementsAre(2, UINT32_MAX / 4, UINT32_MAX, 7, 9));
    EXPECT_THAT(columns(), testing::Each(black));
}

TEST_F(Selection, FeedbackIsClippedAndHasCoordinates) {
    const auto line = [] {
        glPassThrough(5);
        glBegin(GL_LINES);
        glColor3f(1, 0, 0);
        glTexCoord1f(0);
        glVertex2i(8, 2);
        glColor3f(0, 0, 0);
        glTexCoord1f(4);
        glVertex2i(24, 6);
        glEnd();
    };
    // clang-format off
    const std::vector<GLfloat> expected{GL_PASS_THROUGH_TOKEN, 5, GL_LINE_RESET_TOKEN,
                                        8,  2, 0.5F,  1,    0, 0, 1,  0, 0, 0, 1,
                                        16, 4, 0.5F,  0.5F, 0, 0, 1,  2, 0, 0, 1};
    // clang-format on
    EXPECT_THAT(feedback_of(GL_3D_COLOR_TEXTURE, line), Pointwise(FloatNear(1e-4F), expected));
}

}  // namespace
}  // namespace planish::test
