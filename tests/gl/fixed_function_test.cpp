// The expected values are worked out from the formulas of OpenGL 3.3's compatibility profile.
#include <array>
#include <cmath>
#include <string>
#include <utility>

#include "gl_test.h"

namespace planish::test {
namespace {

using Floats = std::array<GLfloat, 4>;

/// One unit is one pixel, and the eye looks at depths from 0 to -16.
class FixedFunction : public CompatibilityTest {
protected:
    FixedFunction() {
        glMatrixMode(GL_PROJECTION);
        glOrtho(0, size, 0, size, 0, size);
        glMatrixMode(GL_MODELVIEW);
        glClearColor(0, 0, 0, 1);
        glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT | GL_STENCIL_BUFFER_BIT);
    }

    static Rgba rgba(double red, double green, double blue, double alpha = 1) {
        const auto byte = [](double value) { return static_cast<int>(std::lround(255 * value)); };
        return {byte(red), byte(green), byte(blue), byte(alpha)};
    }

    static Rgba drawn_color() {
        glRecti(0, 0, size, size);
        return read_pixel(8, 8);
    }

    /// One row of texels, on the active unit.
    static void enable_texture(GLint format, std::initializer_list<Floats> texels) {
        GLuint texture = 0;
        glGenTextures(1, &texture);
        glBindTexture(GL_TEXTURE_2D, texture);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
        glTexImage2D(GL_TEXTURE_2D, 0, format, static_cast<GLsizei>(texels.size()), 1, 0, GL_RGBA, GL_FLOAT,
                     texels.begin());
        glEnable(GL_TEXTURE_2D);
    }

    /// A '#' for each pixel that has any red.
    static std::string row(int y) {
        std::string marks;
        for (int x = 0; x < size; ++x) marks += read_pixel(x, y).red > 0 ? '#' : '.';
        return marks;
    }

    /// Its corners are the centres of pixels 2 and 12, and only the last is red.
    static void draw_quad_that_ends_red() {
        glBegin(GL_QUADS);
        glColor3f(0, 1, 0);
        glVertex3f(2.5F, 2.5F, -8);
        glVertex3f(12.5F, 2.5F, -8);
        glVertex3f(12.5F, 12.5F, -8);
        glColor3f(1, 0, 0);
        glVertex3f(2.5F, 12.5F, -8);
        glEnd();
    }

    static constexpr Rgba black{0, 0, 0}, red{255, 0, 0}, green{0, 255, 0}, white{255, 255, 255};
};

TEST_F(FixedFunction, MatricesApplyLastFirst) {
    glTranslatef(10, 4, 0);
    glRotatef(90, 0, 0, 1);
    glScalef(2, 3, 1);
    glRecti(0, 0, 1, 1);
    EXPECT_EQ(row(3), "................");
    EXPECT_EQ(row(5), ".......###......");
    EXPECT_EQ(row(6), "................");

    glPopMatrix();
    EXPECT_GL_ERROR(GL_STACK_UNDERFLOW);
}

TEST_F(FixedFunction, ALightHasAmbientDiffuseAndSpecularTerms) {
    glEnable(GL_LIGHTING);
    glEnable(GL_LIGHT0);
    glLightfv(GL_LIGHT0, GL_POSITION, Floats{0, 0.6F, 0.8F, 0}.data());
    glMaterialfv(GL_FRONT, GL_AMBIENT, Floats{1, 0, 0, 1}.data());
    glMaterialfv(GL_FRONT, GL_DIFFUSE, Floats{0, 0.5F, 0, 0.25F}.data());
    glMaterialfv(GL_FRONT, GL_SPECULAR, Floats{0, 0, 1, 1}.data());
    glMaterialf(GL_FRONT, GL_SHININESS, 10);
    // The half vector is (0, 0.6, 1.8), whose z squared is 0.9 of its length squared.
    const Rgba expected = rgba(0.2, 0.5 * 0.8, std::pow(0.9, 5), 0.25);
    EXPECT_THAT(drawn_color(), near(expected));

    Floats raster{};
    glRasterPos2i(1, 1);
    glGetFloatv(GL_CURRENT_RASTER_COLOR, raster.data());
    EXPECT_THAT(rgba(raster[0], raster[1], raster[2], raster[3]), near(expected));
}

TEST_F(FixedFunction, ASpotLightFadesWithRangeAndAngle) {
    glEnable(GL_LIGHTING);
    glEnable(GL_LIGHT0);
    glLightModelfv(GL_LIGHT_MODEL_AMBIENT, Floats{}.data());
    glMaterialfv(GL_FRONT, GL_DIFFUSE, Floats{1, 1, 1, 1}.data());
    glLightfv(GL_LIGHT0, GL_POSITION, Floats{2.5F, 2.5F, 4, 1}.data());
    glLightf(GL_LIGHT0, GL_LINEAR_ATTENUATION, 0.2F);
    glLightf(GL_LIGHT0, GL_SPOT_CUTOFF, 45);
    glLightf(GL_LIGHT0, GL_SPOT_EXPONENT, 2);
    glBegin(GL_POINTS);
    glVertex2f(5.5F, 2.5F);
    glVertex2f(7.5F, 2.5F);
    glEnd();
    // At a range of 5, both cosines are 0.8.
    const double lit = 0.8 * 0.8 * 0.8 / (1 + 0.2 * 5);
    EXPECT_THAT(read_pixel(5, 2), near(rgba(lit, lit, lit)));
    EXPECT_EQ(read_pixel(7, 2), black);
}

TEST_F(FixedFunction, BackFacesHaveTheirOwnMaterial) {
    glEnable(GL_LIGHTING);
    glLightModelfv(GL_LIGHT_MODEL_AMBIENT, Floats{}.data());
    glMaterialfv(GL_FRONT, GL_EMISSION, Floats{1, 0, 0, 1}.data());
    glMaterialfv(GL_BACK, GL_EMISSION, Floats{0, 1, 0, 1}.data());
    glFrontFace(GL_CW);
    EXPECT_EQ(drawn_color(), red);
    glLightModeli(GL_LIGHT_MODEL_TWO_SIDE, GL_TRUE);
    EXPECT_EQ(drawn_color(), green);

    glClear(GL_COLOR_BUFFER_BIT);
    glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
    draw_quad_that_ends_red();
    EXPECT_EQ(read_pixel(7, 2), green);
}

TEST_F(FixedFunction, FogFollowsItsMode) {
    glEnable(GL_FOG);
    glFogf(GL_FOG_DENSITY, 0.125F);
    glFogf(GL_FOG_END, 16);
    glFogfv(GL_FOG_COLOR, Floats{0, 1, 0, 0}.data());
    glColor3f(1, 0, 0);
    glTranslatef(0, 0, -4);
    const std::pair<GLenum, double> factors[] = {
        {GL_LINEAR, 0.75}, {GL_EXP, std::exp(-0.5)}, {GL_EXP2, std::exp(-0.25)}};
    for (const auto& [mode, factor] : factors) {
        glFogi(GL_FOG_MODE, static_cast<GLint>(mode));
        EXPECT_THAT(drawn_color(), near(rgba(factor, 1 - factor, 0))) << mode;
    }

    glFogi(GL_FOG_MODE, GL_LINEAR);
    glFogi(GL_FOG_DISTANCE_MODE_NV, GL_EYE_RADIAL_NV);
    glBegin(GL_POINTS);
    glVertex2f(4.5F, 0.5F);
    glEnd();
    const double fogged = std::sqrt(4.5 * 4.5 + 0.5 * 0.5 + 4 * 4) / 16;
    EXPECT_THAT(read_pixel(4, 0), near(rgba(1 - fogged, fogged, 0)));
}

TEST_F(FixedFunction, TextureFunctionsFollowTheirTables) {
    glColor4f(0.5F, 0.5F, 0.25F, 0.5F);
    glTexEnvfv(GL_TEXTURE_ENV, GL_TEXTURE_ENV_COLOR, Floats{1, 0, 1, 1}.data());
    const struct {
        GLint format, function;
        Rgba expected;
    } cases[] = {
        {GL_RGBA, GL_MODULATE, rgba(0.1, 0.2, 0.2, 0.3)},  {GL_RGBA, GL_DECAL, rgba(0.32, 0.44, 0.58, 0.5)},
        {GL_RGBA, GL_BLEND, rgba(0.6, 0.3, 0.85, 0.3)},    {GL_RGBA, GL_ADD, rgba(0.7, 0.9, 1, 0.3)},
        {GL_RGB, GL_REPLACE, rgba(0.2, 0.4, 0.8, 0.5)},    {GL_ALPHA, GL_REPLACE, rgba(0.5, 0.5, 0.25, 0.6)},
        {GL_INTENSITY, GL_ADD, rgba(0.7, 0.7, 0.45, 0.7)},
    };
    for (const auto& each : cases) {
        enable_texture(each.format, {{0.2F, 0.4F, 0.8F, 0.6F}});
        glTexEnvi(GL_TEXTURE_ENV, GL_TEXTURE_ENV_MODE, each.function);
        EXPECT_THAT(drawn_color(), near(each.expected)) << each.format << ' ' << each.function;
    }
}

TEST_F(FixedFunction, ACombinerReadsAnotherUnit) {
    enable_texture(GL_RGBA, {{0.2F, 0.4F, 0.6F, 1}});
    glActiveTexture(GL_TEXTURE5);
    enable_texture(GL_RGBA, {{0.4F, 0.4F, 0.4F, 1}});
    glTexEnvi(GL_TEXTURE_ENV, GL_TEXTURE_ENV_MODE, GL_COMBINE);
    glTexEnvi(GL_TEXTURE_ENV, GL_SRC1_RGB, GL_TEXTURE0);
    glTexEnvi(GL_TEXTURE_ENV, GL_OPERAND1_RGB, GL_ONE_MINUS_SRC_COLOR);
    glTexEnvi(GL_TEXTURE_ENV, GL_RGB_SCALE, 2);
    glColor3f(0, 0, 0);
    EXPECT_THAT(drawn_color(), near(rgba(0.64, 0.48, 0.32)));
}

TEST_F(FixedFunction, AUnitComparesDepthsBesideAVolumeAndBeforeABlit) {
    enable_texture(GL_RGBA, {{}});
    const float depth = 0.5F;
    glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT16, 1, 1, 0, GL_DEPTH_COMPONENT, GL_FLOAT, &depth);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_R_TO_TEXTURE);
    glActiveTexture(GL_TEXTURE7);
    glTexImage3D(GL_TEXTURE_3D, 0, GL_RGBA, 1, 1, 1, 0, GL_RGBA, GL_FLOAT, Floats{0, 1, 0, 1}.data());
    glEnable(GL_TEXTURE_3D);
    const std::array<Floats, 4> texels{};
    for (const auto& [reference, color] : {std::pair(0.25F, green), std::pair(0.75F, black)}) {
        glTexCoord3f(0, 0, reference);
        glRecti(0, 0, size, size);
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 2, 2, 0, GL_RGBA, GL_FLOAT, texels.data());
        glGenerateMipmap(GL_TEXTURE_2D);
        EXPECT_EQ(read_pixel(8, 8), color);
    }
}

TEST_F(FixedFunction, GeneratedCoordinatesPassTheTextureMatrix) {
    enable_texture(GL_RGBA, {{1, 0, 0, 1}, {0, 1, 0, 1}});
    glEnable(GL_TEXTURE_GEN_S);
    glTexGeni(GL_S, GL_TEXTURE_GEN_MODE, GL_OBJECT_LINEAR);
    glTexGenfv(GL_S, GL_OBJECT_PLANE, Floats{0.125F, 0, 0, 0}.data());
    glMatrixMode(GL_TEXTURE);
    glTranslatef(0.25F, 0, 0);
    glRecti(0, 0, size, size);
    EXPECT_EQ(row(0), "##....####....##");
}

TEST_F(FixedFunction, FragmentsAreDroppedByPlanesStipplesAndAlpha) {
    const GLdouble left_of_twelve[] = {-1, 0, 0, 10};
    glTranslatef(2, 0, 0);
    glClipPlane(GL_CLIP_PLANE3, left_of_twelve);
    glLoadIdentity();
    glEnable(GL_CLIP_PLANE3);
    std::array<GLubyte, 128> pattern{};
    pattern.fill(0xE7);
    glPolygonStipple(pattern.data());
    glEnable(GL_POLYGON_STIPPLE);
    glAlphaFunc(GL_GREATER, 0.5F);
    glEnable(GL_ALPHA_TEST);

    glColor4f(1, 1, 1, 0.4F);
    EXPECT_EQ(drawn_color(), black);
    glColor4f(1, 1, 1, 0.6F);
    glRecti(0, 0, size, size);
    EXPECT_EQ(row(0), "###..######.....");
}

TEST_F(FixedFunction, ALineStippleRunsOnAlongAStrip) {
    glLineStipple(2, 0b1001101);
    glEnable(GL_LINE_STIPPLE);
    glBegin(GL_LINE_STRIP);
    for (const float x : {0.0F, 5.0F, 16.0F}) glVertex2f(x + 0.375F, 3.5F);
    glEnd();
    EXPECT_EQ(row(3), "##..####....##..");
}

TEST_F(FixedFunction, PixelsOfIntegersAreRefusedWhateverTheirType) {
    const GLint pixel[4] = {};
    for (const GLenum type : {GL_INT, GL_FLOAT}) {
        glDrawPixels(1, 1, GL_RGBA_INTEGER, type, pixel);
        EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    }
}

TEST_F(FixedFunction, AFlatLineHasItsFirstPixelAndItsLastColor) {
    glShadeModel(GL_FLAT);
    glBegin(GL_LINES);
    glColor3f(0, 1, 0);
    glVertex2f(2.375F, 3.375F);
    glColor3f(1, 0, 0);
    glVertex2f(9.375F, 3.375F);
    glEnd();
    EXPECT_EQ(row(3), "..#######.......");
    EXPECT_EQ(read_pixel(2, 3), red);
}

TEST_F(FixedFunction, AQuadsOutlineHasItsFlatColorAndNoDiagonal) {
    glShadeModel(GL_FLAT);
    glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
    draw_quad_that_ends_red();
    EXPECT_EQ(row(6), "..#.........#...");
    EXPECT_EQ(read_pixel(7, 2), red);
}

TEST_F(FixedFunction, AnOffsetOutlineShowsOverItsPolygon) {
    glShadeModel(GL_FLAT);
    glEnable(GL_DEPTH_TEST);
    glPushMatrix();
    glTranslatef(0, 0, -8);
    glColor3f(0, 0, 1);
    glRecti(0, 0, size, size);
    glPopMatrix();
    glPolygonMode(GL_FRONT_AND_BACK, GL_LINE);
    glEnable(GL_POLYGON_OFFSET_LINE);
    glPolygonOffset(1, 1);
    draw_quad_that_ends_red();
    EXPECT_EQ(row(6), "................");
    glPolygonOffset(-1, -1);
    draw_quad_that_ends_red();
    EXPECT_EQ(row(6), "..#.........#...");
}

TEST_F(FixedFunction, APlainPointHasAWholeSize) {
    glPointSize(2.6F);
    glBegin(GL_POINTS);
    glVertex2f(5.1F, 5.5F);
    glEnd();
    EXPECT_EQ(row(5), "....###.........");
}

TEST_F(FixedFunction, ASpriteSpansItsTexture) {
    enable_texture(GL_RGBA, {{1, 0, 0, 1}, {0, 1, 0, 1}});
    glEnable(GL_POINT_SPRITE);
    glTexEnvi(GL_POINT_SPRITE, GL_COORD_REPLACE, GL_TRUE);
    glPointSize(8);
    glBegin(GL_POINTS);
    glVertex2i(8, 8);
    glEnd();
    EXPECT_EQ(row(8), "....####........");
    EXPECT_EQ(read_pixel(11, 8), green);
}

TEST_F(FixedFunction, EitherStageCanBeAShader) {
    glMultiTexCoord2f(GL_TEXTURE6, 0.25F, 0.5F);
    glSecondaryColor3f(0, 0, 0.75F);
    use_program(
        {{GL_FRAGMENT_SHADER, "void main() { gl_FragColor = vec4(gl_TexCoord[6].st, gl_SecondaryColor.b, 1); }"}});
    EXPECT_THAT(drawn_color(), near(rgba(0.25, 0.5, 0.75)));

    use_program(
        {{GL_VERTEX_SHADER, "void main() { gl_Position = ftransform(); gl_FrontColor = gl_LightSource[2].diffuse; }"}});
    glLightfv(GL_LIGHT2, GL_DIFFUSE, Floats{1, 0.5F, 0, 1}.data());
    enable_texture(GL_RGBA, {{0.4F, 0.4F, 0.4F, 1}});
    EXPECT_THAT(drawn_color(), near(rgba(0.4, 0.2, 0)));
}

TEST_F(FixedFunction, PixelRectanglesStartAtTheRasterPosition) {
    const GLubyte luminances[] = {255, 0, 255};
    glRasterPos2i(1, 2);
    glPixelZoom(2, 1);
    glDrawPixels(3, 1, GL_LUMINANCE, GL_UNSIGNED_BYTE, luminances);
    EXPECT_EQ(row(2), ".##..##.........");

    glPixelZoom(1, 1);
    glWindowPos2i(8, 4);
    glCopyPixels(2, 2, 4, 1, GL_COLOR);
    EXPECT_EQ(row(4), "........#..#....");

    const GLubyte bits[] = {0b11010000};
    glWindowPos2i(3, 6);
    glBitmap(4, 1, 1, 0, 6, 0, bits);
    glBitmap(4, 1, 1, 0, 6, 0, bits);
    EXPECT_EQ(row(6), "..##.#..##.#....");
}

TEST_F(FixedFunction, TheAccumulationBufferSumsPictures) {
    glColor3f(1, 0, 0.5F);
    glRecti(0, 0, size, size);
    glAccum(GL_LOAD, 0.25F);
    glColor3f(0, 1, 0.5F);
    glRecti(0, 0, size, size);
    glAccum(GL_ACCUM, 0.5F);
    glAccum(GL_MULT, 0.5F);
    glAccum(GL_RETURN, 2);
    EXPECT_THAT(read_pixel(8, 8), near(rgba(0.25, 0.5, 0.375, 0.75)));
}

TEST_F(FixedFunction, PoppingRestoresOnlyThePushedGroups) {
    glPushAttrib(GL_LIGHTING_BIT | GL_CURRENT_BIT);
    glEnable(GL_LIGHTING);
    glColor3f(1, 0, 0);
    glFogi(GL_FOG_MODE, GL_LINEAR);
    EXPECT_THAT(drawn_color(), near(rgba(0.04, 0.04, 0.04)));
    glPopAttrib();
    EXPECT_EQ(drawn_color(), white);
    EXPECT_EQ(get_integer(GL_FOG_MODE), GL_LINEAR);
}

TEST_F(FixedFunction, WhatIsLeftOutIsNamedOnce) {
    const auto minmax = reinterpret_cast<decltype(&glMinmax)>(eglGetProcAddress("glMinmax"));
    testing::internal::CaptureStderr();
    minmax(GL_MINMAX, GL_RGB, GL_FALSE);
    minmax(GL_MINMAX, GL_RGB, GL_FALSE);
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "planish: this OpenGL leaves out the imaging subset\n");
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
}

}  // namespace
}  // namespace planish::test
