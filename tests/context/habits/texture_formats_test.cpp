// Packed and compressed formats, whether the GPU has them or they are converted, against Mesa's OpenGL.
#define EGL_NO_X11
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>

#include <cmath>
#include <random>

#include "backend/texels.h"
#include "support/device.h"

namespace planish::test {
namespace {

struct GlFormat {
    Format format;
    GLenum layout;    ///< The internal format, if it is compressed.
    GLenum type = 0;  ///< Otherwise.
};

std::vector<GlFormat> formats_in_opengl() {
    using enum Format;
    std::vector<GlFormat> formats{
        {b5g6r5_unorm, GL_RGB, GL_UNSIGNED_SHORT_5_6_5},
        {bgr5a1_unorm, GL_BGRA, GL_UNSIGNED_SHORT_1_5_5_5_REV},
        {a1bgr5_unorm, GL_RGBA, GL_UNSIGNED_SHORT_5_5_5_1},
        {bgra4_unorm, GL_BGRA, GL_UNSIGNED_SHORT_4_4_4_4_REV},
        {abgr4_unorm, GL_RGBA, GL_UNSIGNED_SHORT_4_4_4_4},
        {bgr10a2_unorm, GL_BGRA, GL_UNSIGNED_INT_2_10_10_10_REV},
        {rgb9e5_float, GL_RGB, GL_UNSIGNED_INT_5_9_9_9_REV},
        {etc2_rgb8_unorm, GL_COMPRESSED_RGB8_ETC2},
        {etc2_rgb8a1_unorm, GL_COMPRESSED_RGB8_PUNCHTHROUGH_ALPHA1_ETC2},
        {etc2_rgba8_unorm, GL_COMPRESSED_RGBA8_ETC2_EAC},
        {eac_r11_unorm, GL_COMPRESSED_R11_EAC},
        {eac_r11_snorm, GL_COMPRESSED_SIGNED_R11_EAC},
        {eac_rg11_unorm, GL_COMPRESSED_RG11_EAC},
        {eac_rg11_snorm, GL_COMPRESSED_SIGNED_RG11_EAC},
    };
    for (uint32_t size = 0; size < 14; ++size)
        formats.push_back({static_cast<Format>(static_cast<uint32_t>(astc_4x4_unorm) + 2 * size),
                           GL_COMPRESSED_RGBA_ASTC_4x4_KHR + size});
    return formats;
}

bool is_astc(Format format) {
    return info(format).name.starts_with("astc");
}

class TextureFormats : public DeviceTest {
protected:
    static void SetUpTestSuite() {
        display_ = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
        ASSERT_TRUE(eglInitialize(display_, nullptr, nullptr) && eglBindAPI(EGL_OPENGL_API));
        EGLContext context = eglCreateContext(display_, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, nullptr);
        ASSERT_TRUE(eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context));
        glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    }
    /// Terminating the display would unload Mesa, and what its globals hold would then count as leaked.
    static void TearDownTestSuite() { eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT); }

    static std::vector<Float4> decoded_by_opengl(const GlFormat& format, const std::vector<uint8_t>& bytes,
                                                 GLsizei width, GLsizei height) {
        if (format.type) {
            glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA32F, width, height, 0, format.layout, format.type, bytes.data());
        } else {
            glCompressedTexImage2D(GL_TEXTURE_2D, 0, format.layout, width, height, 0,
                                   static_cast<GLsizei>(bytes.size()), bytes.data());
        }
        std::vector<Float4> texels(static_cast<size_t>(width) * height);
        // After a refusal, the texture is still the one before, which may be larger.
        const GLenum refusal = glGetError();
        EXPECT_EQ(refusal, GL_NO_ERROR) << "this OpenGL lacks the format";
        if (refusal == GL_NO_ERROR) glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_FLOAT, texels.data());
        return texels;
    }

    std::vector<uint8_t> noise(Format format, uint32_t width, uint32_t height) {
        std::vector<uint8_t> bytes(Packing(format, {0, 0, 0, width, height, 1}).bytes());
        std::generate(bytes.begin(), bytes.end(), std::ref(random_));
        // Most of ASTC's bit patterns are invalid. These have 4x4 weights of two bits, and two colours given directly.
        for (size_t at = 0; is_astc(format) && at < bytes.size(); at += 16) {
            bytes[at] = 0x42;
            bytes[at + 1] = 0x80;
            bytes[at + 2] |= 1;
        }
        return bytes;
    }

    void expect_texels(const TextureView& view, const std::vector<Float4>& expected, uint32_t width, float tolerance) {
        const Texture out = target(width, expected.size() / width, Format::rgba32_float);
        if (!loader_)
            loader_ =
                use_pixel_shader("Texture2D t; float4 main(float4 p : SV_Position) : SV_Target { return t[p.xy]; }");
        gpu().set_target(out);
        gpu().set_texture(Stage::pixel, 0, view);
        gpu().draw(3);
        const std::vector<Float4> found = read<Float4>(out);
        for (size_t i = 0; i < 4 * found.size(); ++i)
            ASSERT_NEAR(found[i / 4][i % 4], expected[i / 4][i % 4], tolerance)
                << "texel " << i / 4 << ", channel " << i % 4;
    }

    /// Short channels may be widened to eight bits, EAC's to sixteen, and ASTC's to either.
    static float tolerance_of(Format format) {
        if (is_astc(format) || info(format).block_bytes == 2) return 1.01F / 255;
        return info(format).name.starts_with("eac") ? 1.0F / 32767 : 1e-6F;
    }

private:
    static inline EGLDisplay display_ = EGL_NO_DISPLAY;
    std::mt19937 random_{20};
    Shader loader_;
};

TEST_F(TextureFormats, HoldWhatTheyDoInOpenGl) {
    for (const GlFormat& each : formats_in_opengl()) {
        SCOPED_TRACE(info(each.format).name);
        // Enough blocks for each of ETC2's modes, and some that the edges cut.
        const uint32_t width = is_astc(each.format) ? 29 : 81, height = is_astc(each.format) ? 26 : 62;
        const std::vector<uint8_t> bytes = noise(each.format, width, height);
        const Texture image = texture({.format = each.format, .width = width, .height = height, .data = bytes});
        std::vector<Float4> expected = decoded_by_opengl(each, bytes, width, height);
        expect_texels(image, expected, width, tolerance_of(each.format));
        EXPECT_EQ(read<uint8_t>(image), bytes);

        if (to_srgb(each.format) == each.format) continue;
        for (Float4& texel : expected) {
            for (float& value : std::span(texel).first(3))
                value = value <= 0.04045F ? value / 12.92F : std::pow((value + 0.055F) / 1.055F, 2.4F);
        }
        const Texture srgb = texture({.format = to_srgb(each.format), .width = width, .height = height, .data = bytes});
        expect_texels(srgb, expected, width, 0.012F);
        expect_texels(TextureView(image).as(to_srgb(each.format)), expected, width, 0.012F);
    }
}

TEST_F(TextureFormats, AreUpdatedMappedAndCopiedInTheirOwnBytes) {
    for (const GlFormat& each : formats_in_opengl()) {
        const FormatInfo& block = info(each.format);
        if (is_astc(each.format) && block.name != "astc_8x5_unorm") continue;
        SCOPED_TRACE(block.name);
        // Mip 1 is two blocks by two.
        const uint32_t across = block.block_edge, down = block.block_height;
        const auto make = [&](Memory memory) {
            return Subresource(texture({.format = each.format,
                                        .width = 4 * across,
                                        .height = 4 * down,
                                        .layers = 2,
                                        .mips = 2,
                                        .memory = memory}),
                               1, 1);
        };
        const Subresource first = make(Memory::gpu), second = make(Memory::gpu), dynamic = make(Memory::dynamic),
                          readback = make(Memory::readback);
        const std::vector<uint8_t> four = noise(each.format, 2 * across, 2 * down),
                                   one = noise(each.format, across, down);
        gpu().map(dynamic, Map::discard).write(four);
        gpu().copy_region(first, {}, dynamic);
        gpu().update(first, {one}, {across, down, 0, across, down});
        gpu().copy(second.texture, first.texture);
        gpu().copy_region(readback, {}, second);
        gpu().copy_region(readback, {}, second, {across, 0, 0, across, 2 * down});
        gpu().copy_region(second, {}, readback);

        std::vector<uint8_t> expected = four;
        std::copy(one.begin(), one.end(), &expected[3 * one.size()]);
        std::copy_n(&four[one.size()], one.size(), expected.begin());
        std::copy(one.begin(), one.end(), &expected[2 * one.size()]);
        EXPECT_EQ(read<uint8_t>(readback), expected);
        EXPECT_EQ(read<uint8_t>(second), expected);
        expect_texels(TextureView(second.texture).mip(1).layer(1),
                      decoded_by_opengl(each, expected, 2 * across, 2 * down), 2 * across, tolerance_of(each.format));
    }
}

TEST_F(TextureFormats, ThoseWithFourChannelsCanBeDrawnTo) {
    const std::pair<Format, uint16_t> rows[] = {{Format::abgr4_unorm, 0xF30F},
                                                {Format::bgra4_unorm, 0xFF30},
                                                {Format::a1bgr5_unorm, 0xF981},
                                                {Format::bgr5a1_unorm, 0xFCC0}};
    for (const auto& [format, bits] : rows) {
        const Texture out = texture({.format = format, .width = 2, .height = 2, .mips = 2, .target = true});
        gpu().set_target(out);
        draw_tint({1, 0.2F, 0, 1});
        gpu().generate_mips(out);
        EXPECT_THAT(read<uint16_t>(Subresource(out, 1)), testing::ElementsAre(bits)) << info(format).name;
    }
}

}  // namespace
}  // namespace planish::test
