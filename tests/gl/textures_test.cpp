/// Texture objects, as a shader and the queries see them.
#include <string>
#include <vector>

#include "gl_test.h"

namespace planish::test {
namespace {

using testing::ElementsAre;

using Textures = CompatibilityTest;
using EsTextures = EsTest;

/// Texels of GL_RGBA8, with red in the lowest byte.
constexpr uint32_t red_texel = 0xFF0000FF, green_texel = 0xFF00FF00, blue_texel = 0xFFFF0000;
constexpr Rgba shown_red{255, 0, 0}, shown_green{0, 255, 0}, shown_blue{0, 0, 255}, shown_incomplete{0, 0, 0};

GLuint new_texture(GLenum target) {
    GLuint name = 0;
    glGenTextures(1, &name);
    glBindTexture(target, name);
    return name;
}

void fill_level(GLint level, GLsizei side, uint32_t texel, GLint format = GL_RGBA8, GLenum target = GL_TEXTURE_2D) {
    const std::vector<uint32_t> texels(static_cast<size_t>(side) * side, texel);
    glTexImage2D(target, level, format, side, side, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels.data());
}

void set_filters(GLint filter, GLenum target = GL_TEXTURE_2D) {
    glTexParameteri(target, GL_TEXTURE_MIN_FILTER, filter);
    glTexParameteri(target, GL_TEXTURE_MAG_FILTER, filter);
}

/// Draws what an expression of the sampler `t` and the number `x` gives.
class Lookup {
public:
    explicit Lookup(const std::string& expression = "textureLod(t, vec2(0.5), x)",
                    const std::string& sampler = "sampler2D") {
        const std::string head = "#version 310 es\nprecision highp float;\n";
        program_ = use_program(head + "layout(location = 0) in vec4 at; void main() { gl_Position = at; }",
                               head + "uniform highp " + sampler + " t; uniform float x; out vec4 color;" +
                                   "void main() { color = vec4(" + expression + "); }");
    }

    Rgba operator()(float x = 0) const {
        glUniform1f(glGetUniformLocation(program_, "x"), x);
        draw_cover();
        return read_pixel(0, 0);
    }

private:
    GLuint program_ = 0;
};

std::vector<uint32_t> words_of(GLuint texture, GLint level, size_t count, GLenum format = GL_RGBA,
                               GLenum type = GL_UNSIGNED_BYTE) {
    std::vector<uint32_t> words(count);
    glGetTextureImage(texture, level, format, type, static_cast<GLsizei>(4 * count), words.data());
    return words;
}

TEST_F(EsTextures, LevelsMayComeInAnyOrderAndChangeTheirSize) {
    const Lookup level;
    fill_level(2, 1, blue_texel);
    fill_level(0, 8, green_texel);
    fill_level(1, 2, green_texel);
    EXPECT_EQ(level(0), shown_incomplete);
    fill_level(0, 4, red_texel);
    EXPECT_EQ(level(0), shown_red);
    EXPECT_EQ(level(1), shown_green);
    EXPECT_EQ(level(2), shown_blue);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_BASE_LEVEL, 1);
    EXPECT_EQ(level(0), shown_green);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAX_LEVEL, 1);
    EXPECT_EQ(level(5), shown_green);
}

TEST_F(EsTextures, CompletenessFollowsTheBoundSampler) {
    const Lookup level;
    fill_level(0, 2, red_texel);
    EXPECT_EQ(level(), shown_incomplete);
    GLuint sampler = 0;
    glGenSamplers(1, &sampler);
    glBindSampler(0, sampler);
    glSamplerParameteri(sampler, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    EXPECT_EQ(level(), shown_red);
    glDeleteSamplers(1, &sampler);
    EXPECT_EQ(level(), shown_incomplete);
}

TEST_F(EsTextures, ACubeNeedsSixFacesAlike) {
    const Lookup face("texture(t, vec3(0, 0, x))", "samplerCube");
    set_filters(GL_NEAREST, GL_TEXTURE_CUBE_MAP);
    for (GLenum i = 0; i < 5; ++i) fill_level(0, 2, red_texel, GL_RGBA8, GL_TEXTURE_CUBE_MAP_POSITIVE_X + i);
    fill_level(0, 4, green_texel, GL_RGBA8, GL_TEXTURE_CUBE_MAP_NEGATIVE_Z);
    EXPECT_EQ(face(1), shown_incomplete);
    fill_level(0, 2, blue_texel, GL_RGBA8, GL_TEXTURE_CUBE_MAP_NEGATIVE_Z);
    EXPECT_EQ(face(1), shown_red);
    EXPECT_EQ(face(-1), shown_blue);
}

TEST_F(EsTextures, OldFormatsShowTheirChannelsUnderTheSwizzle) {
    const Lookup texel;
    const uint8_t bytes[] = {10, 20};
    const auto shown = [&](GLint format) {
        glTexImage2D(GL_TEXTURE_2D, 0, format, 1, 1, 0, format, GL_UNSIGNED_BYTE, bytes);
        return texel();
    };
    EXPECT_EQ(shown(GL_ALPHA), (Rgba{0, 0, 0, 10}));
    EXPECT_EQ(shown(GL_LUMINANCE), (Rgba{10, 10, 10, 255}));
    EXPECT_EQ(shown(GL_LUMINANCE_ALPHA), (Rgba{10, 10, 10, 20}));
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_R, GL_ALPHA);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_G, GL_ONE);
    EXPECT_EQ(texel(), (Rgba{20, 255, 10, 20}));
}

TEST_F(EsTextures, TheBorderHasOnlyTheFormatsChannels) {
    const Lookup outside("texture(t, vec2(-1))");
    const GLfloat border[] = {0.2F, 0.4F, 0.6F, 0.8F};
    glTexParameterfv(GL_TEXTURE_2D, GL_TEXTURE_BORDER_COLOR, border);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_BORDER);
    const auto shown = [&](GLint format) {
        glTexImage2D(GL_TEXTURE_2D, 0, format, 1, 1, 0, format, GL_UNSIGNED_BYTE, nullptr);
        return outside();
    };
    EXPECT_THAT(shown(GL_RGBA), near({51, 102, 153, 204}));
    EXPECT_THAT(shown(GL_RGB), near({51, 102, 153, 255}));
    EXPECT_THAT(shown(GL_ALPHA), near({0, 0, 0, 204}));
    EXPECT_THAT(shown(GL_LUMINANCE_ALPHA), near({51, 51, 51, 204}));
}

TEST_F(EsTextures, TheBorderIsClampedToTheFormatsRange) {
    const auto bind_bordered = [](GLenum format) {
        new_texture(GL_TEXTURE_2D);
        glTexStorage2D(GL_TEXTURE_2D, 1, format, 1, 1);
        set_filters(GL_NEAREST);
        glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_BORDER);
    };
    const auto outside_is = [](const std::string& value, const std::string& sampler) {
        return Lookup("texture(t, vec2(-1)) == " + value, sampler)() == Rgba{255, 255, 255};
    };
    const GLint integers[] = {5000, -5000, 7, 100};
    bind_bordered(GL_RGBA8I);
    glTexParameterIiv(GL_TEXTURE_2D, GL_TEXTURE_BORDER_COLOR, integers);
    EXPECT_TRUE(outside_is("ivec4(127, -128, 7, 100)", "isampler2D"));
    bind_bordered(GL_RGB10_A2UI);
    glTexParameterIiv(GL_TEXTURE_2D, GL_TEXTURE_BORDER_COLOR, integers);
    EXPECT_TRUE(outside_is("uvec4(1023, 1023, 7, 3)", "usampler2D"));
    const GLfloat reals[] = {1e6F, -1e6F, 1e6F, 2};
    bind_bordered(GL_RGBA16F);
    glTexParameterfv(GL_TEXTURE_2D, GL_TEXTURE_BORDER_COLOR, reals);
    EXPECT_TRUE(outside_is("vec4(65504, -65504, 65504, 2)", "sampler2D"));
    bind_bordered(GL_R11F_G11F_B10F);
    glTexParameterfv(GL_TEXTURE_2D, GL_TEXTURE_BORDER_COLOR, reals);
    EXPECT_TRUE(outside_is("vec4(65024, 0, 64512, 1)", "sampler2D"));
}

TEST_F(EsTextures, DepthIsComparedAndStencilIsRead) {
    const uint32_t texel = 0x800000'33;
    glTexImage2D(GL_TEXTURE_2D, 0, GL_DEPTH24_STENCIL8, 1, 1, 0, GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8, &texel);
    set_filters(GL_NEAREST);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
    const Lookup passes("texture(t, vec3(0.5, 0.5, x))", "sampler2DShadow");
    EXPECT_EQ(passes(0.4F).red, 255);
    EXPECT_EQ(passes(0.6F).red, 0);
    glTexParameteri(GL_TEXTURE_2D, GL_DEPTH_STENCIL_TEXTURE_MODE, GL_STENCIL_INDEX);
    EXPECT_EQ(Lookup("float(texture(t, vec2(0.5)).r) / 255.0", "usampler2D")().red, 0x33);
}

TEST_F(EsTextures, MipmapsOfSrgbAverageLight) {
    const uint32_t texels[] = {0, ~0U, 0, ~0U};
    glTexImage2D(GL_TEXTURE_2D, 0, GL_SRGB8_ALPHA8, 2, 2, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels);
    glGenerateMipmap(GL_TEXTURE_2D);
    EXPECT_THAT(Lookup()(1), near({128, 128, 128, 128}, 2));
}

TEST_F(EsTextures, OneSliceOfAVolumeCanBeAnImage) {
    const GLuint volume = new_texture(GL_TEXTURE_3D);
    glTexStorage3D(GL_TEXTURE_3D, 1, GL_R32UI, 1, 1, 3);
    set_filters(GL_NEAREST, GL_TEXTURE_3D);
    const uint32_t before[] = {1, 2, 3};
    glTexSubImage3D(GL_TEXTURE_3D, 0, 0, 0, 0, 1, 1, 3, GL_RED_INTEGER, GL_UNSIGNED_INT, before);
    use_program({{GL_COMPUTE_SHADER, R"(#version 310 es
        layout(local_size_x = 1) in;
        layout(r32ui, binding = 0) uniform highp uimage2D slice;
        void main() { imageStore(slice, ivec2(0), imageLoad(slice, ivec2(0)) * 3u); })"}});
    for (const GLint slice : {1, 2, 2}) {
        glBindImageTexture(0, volume, 0, GL_FALSE, slice, GL_READ_WRITE, GL_R32UI);
        glDispatchCompute(1, 1, 1);
        glMemoryBarrier(GL_ALL_BARRIER_BITS);
    }
    const Lookup slice("float(texelFetch(t, ivec3(0, 0, x), 0).r) / 255.0", "usampler3D");
    EXPECT_THAT((std::vector{slice(0).red, slice(1).red, slice(2).red}), ElementsAre(1, 6, 27));
}

TEST_F(Textures, ABufferTextureFollowsItsBuffer) {
    const uint32_t texels[] = {red_texel, green_texel};
    glBindBuffer(GL_TEXTURE_BUFFER, 1);
    glBufferData(GL_TEXTURE_BUFFER, sizeof texels, texels, GL_STATIC_DRAW);
    glTexBuffer(GL_TEXTURE_BUFFER, GL_RGBA8, 1);
    use_program("#version 330\nlayout(location = 0) in vec4 at; void main() { gl_Position = at; }", R"(#version 330
        uniform samplerBuffer t;
        out vec4 color;
        void main() { color = texelFetch(t, textureSize(t) - 1); })");
    draw_cover();
    EXPECT_EQ(read_pixel(0, 0), shown_green);
    glBufferData(GL_TEXTURE_BUFFER, sizeof blue_texel, &blue_texel, GL_STREAM_DRAW);
    draw_cover();
    EXPECT_EQ(read_pixel(0, 0), shown_blue);
}

TEST_F(Textures, ClampTakesHalfOfTheBorderWhenItFilters) {
    fill_level(0, 2, red_texel);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP);
    glEnable(GL_TEXTURE_2D);
    glTexCoord2f(3, 0.5F);
    set_filters(GL_LINEAR);
    glRecti(-1, -1, 1, 1);
    EXPECT_THAT(read_pixel(0, 0), near({128, 0, 0, 128}));
    set_filters(GL_NEAREST);
    glRecti(-1, -1, 1, 1);
    EXPECT_EQ(read_pixel(0, 0), shown_red);
}

TEST_F(Textures, MipmapsAreMadeInFormatsThatTheGpuCannotDrawTo) {
    const GLuint texture = new_texture(GL_TEXTURE_2D);
    const float texels[] = {1, 2, 3, 6};
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGB9_E5, 2, 2, 0, GL_RED, GL_FLOAT, texels);
    glGenerateMipmap(GL_TEXTURE_2D);
    float mean = 0;
    glGetTextureImage(texture, 1, GL_RED, GL_FLOAT, sizeof mean, &mean);
    EXPECT_EQ(mean, 3);
}

TEST_F(Textures, AViewSharesTheBitsOfSomeLayers) {
    const GLuint array = new_texture(GL_TEXTURE_2D_ARRAY);
    glTexStorage3D(GL_TEXTURE_2D_ARRAY, 2, GL_RGBA8, 2, 2, 3);
    glClearTexImage(array, 1, GL_RGBA, GL_UNSIGNED_BYTE, &red_texel);
    GLuint view = 0;
    glGenTextures(1, &view);
    glTextureView(view, GL_TEXTURE_2D, array, GL_R32UI, 1, 1, 2, 1);
    EXPECT_THAT(words_of(view, 0, 1, GL_RED_INTEGER, GL_UNSIGNED_INT), ElementsAre(red_texel));
    glClearTexImage(view, 0, GL_RED_INTEGER, GL_UNSIGNED_INT, &blue_texel);
    EXPECT_THAT(words_of(array, 1, 3), ElementsAre(red_texel, red_texel, blue_texel));
    glDeleteTextures(1, &array);
    EXPECT_THAT(words_of(view, 0, 1, GL_RED_INTEGER, GL_UNSIGNED_INT), ElementsAre(blue_texel));
}

TEST_F(Textures, AClearKeepsToItsBox) {
    const GLuint texture = new_texture(GL_TEXTURE_2D);
    fill_level(0, 2, red_texel);
    glEnable(GL_SCISSOR_TEST);
    glScissor(0, 0, 0, 0);
    glClearTexSubImage(texture, 0, 1, 0, 0, 1, 2, 1, GL_RGBA, GL_UNSIGNED_BYTE, &green_texel);
    EXPECT_THAT(words_of(texture, 0, 4), ElementsAre(red_texel, green_texel, red_texel, green_texel));
}

TEST_F(Textures, ACopyFromTheFramebufferConvertsAndIsClipped) {
    glClearColor(0.2F, 0.4F, 0.6F, 0.8F);
    glClear(GL_COLOR_BUFFER_BIT);
    const GLuint texture = new_texture(GL_TEXTURE_2D);
    fill_level(0, 2, 0, GL_LUMINANCE8_ALPHA8);
    glCopyTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, -1, size - 1, 2, 2);
    EXPECT_THAT(words_of(texture, 0, 4), ElementsAre(0, 0xCC000033, 0, 0));
}

TEST_F(Textures, BitsAreCopiedBetweenTargetsAndFormats) {
    const GLuint lines = new_texture(GL_TEXTURE_1D_ARRAY), volume = new_texture(GL_TEXTURE_3D);
    const uint32_t given[] = {1, 2, 3, 4, 5, 6};
    glTextureStorage2D(lines, 1, GL_R32UI, 2, 3);
    glTextureSubImage2D(lines, 0, 0, 0, 2, 3, GL_RED_INTEGER, GL_UNSIGNED_INT, given);
    glTextureStorage3D(volume, 1, GL_RGBA8, 1, 2, 2);
    glClearTexImage(volume, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
    glCopyImageSubData(lines, GL_TEXTURE_1D_ARRAY, 0, 1, 0, 1, volume, GL_TEXTURE_3D, 0, 0, 1, 0, 1, 1, 2);
    EXPECT_THAT(words_of(volume, 0, 4), ElementsAre(0, 4, 0, 6));
    glCopyImageSubData(lines, GL_TEXTURE_1D_ARRAY, 0, 0, 0, 0, volume, GL_TEXTURE_3D, 0, 0, 0, 0, 2, 1, 1);
    EXPECT_GL_ERROR(GL_INVALID_VALUE);
}

TEST_F(Textures, DepthKeepsEveryBitWhenItIsCopiedWithinAnImage) {
    const GLuint texture = new_texture(GL_TEXTURE_2D);
    const uint32_t given[] = {0xDD6A90'0C, 0x800001'FF, 0, 0};
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_DEPTH24_STENCIL8, 4, 1);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 4, 1, GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8, given);
    glCopyImageSubData(texture, GL_TEXTURE_2D, 0, 0, 0, 0, texture, GL_TEXTURE_2D, 0, 2, 0, 0, 2, 1, 1);
    const std::vector<uint32_t> words = words_of(texture, 0, 4, GL_DEPTH_STENCIL, GL_UNSIGNED_INT_24_8);
    EXPECT_THAT(words, ElementsAre(given[0], given[1], given[0], given[1]));
}

TEST_F(Textures, ATexelIsCopiedToABlockThatPassesTheEdge) {
    const GLuint words = new_texture(GL_TEXTURE_2D);
    // Both ends of the block are green.
    const uint32_t block[] = {0x07E007E0, 0};
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RG32UI, 1, 1);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_RG_INTEGER, GL_UNSIGNED_INT, block);
    const GLuint blocks = new_texture(GL_TEXTURE_2D);
    glTexStorage2D(GL_TEXTURE_2D, 3, GL_COMPRESSED_RGB_S3TC_DXT1_EXT, 4, 4);
    glCopyImageSubData(words, GL_TEXTURE_2D, 0, 0, 0, 0, blocks, GL_TEXTURE_2D, 2, 0, 0, 0, 1, 1, 1);
    EXPECT_THAT(words_of(blocks, 2, 1), ElementsAre(green_texel));
}

TEST_F(Textures, AProxyAnswersWithoutAnError) {
    const auto width_after = [](GLsizei width) {
        glTexImage2D(GL_PROXY_TEXTURE_2D, 0, GL_RGBA, width, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
        GLint reported = -1;
        glGetTexLevelParameteriv(GL_PROXY_TEXTURE_2D, 0, GL_TEXTURE_WIDTH, &reported);
        return reported;
    };
    const GLint largest = get_integer(GL_MAX_TEXTURE_SIZE);
    EXPECT_EQ(width_after(largest), largest);
    EXPECT_EQ(width_after(largest + 1), 0);
}

TEST_F(Textures, WrongCallsSetTheirErrors) {
    const GLuint texture = new_texture(GL_TEXTURE_2D);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &red_texel);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    glTexStorage2D(GL_TEXTURE_2D, 4, GL_RGBA8, 4, 4);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA, 4, 4);
    EXPECT_GL_ERROR(GL_INVALID_ENUM);
    glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 4, 4);
    EXPECT_GL_ERROR(GL_NO_ERROR);
    fill_level(0, 4, red_texel);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    glTexSubImage2D(GL_TEXTURE_2D, 0, INT32_MAX, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, &red_texel);
    EXPECT_GL_ERROR(GL_INVALID_VALUE);
    glBindTexture(GL_TEXTURE_3D, texture);
    EXPECT_GL_ERROR(GL_INVALID_OPERATION);
    glTexParameteri(GL_TEXTURE_RECTANGLE, GL_TEXTURE_WRAP_S, GL_REPEAT);
    EXPECT_GL_ERROR(GL_INVALID_ENUM);
}

}  // namespace
}  // namespace planish::test
