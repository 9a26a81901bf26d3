#include <fmt/core.h>

#include <cstdio>

#include "cli/command.h"

namespace planish::test {
namespace {

using Pixels = std::vector<std::array<uint8_t, 4>>;

class Render : public Command {
protected:
    Render() {
        write("tint.effect", tint_effect);
        write_image("in.png", input_);
    }

    Pixels render(const std::string& arguments) const {
        succeeds("render --image in.png -o out.png --validate " + arguments);
        return read_image("out.png").pixels;
    }

    /// Writes `in.png` as one row of samples, one to a byte below 8 bits.
    void write_row(int type, int depth, uint32_t width, std::vector<uint8_t> samples,
                   int interlace = PNG_INTERLACE_NONE) const {
        std::FILE* file = std::fopen(path("in.png").c_str(), "wb");
        png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
        png_infop info = png_create_info_struct(png);
        png_init_io(png, file);
        png_set_IHDR(png, info, width, 1, depth, type, interlace, 0, 0);
        png_set_gAMA(png, info, 1.0);
        if (type == PNG_COLOR_TYPE_PALETTE) {
            const png_color palette[] = {{10, 20, 30}, {40, 50, 60}};
            const png_byte alpha = 70;
            png_set_PLTE(png, info, palette, 2);
            png_set_tRNS(png, info, &alpha, 1, nullptr);
        }
        png_bytep row = samples.data();
        png_set_rows(png, info, &row);
        png_write_png(png, info, PNG_TRANSFORM_PACKING, nullptr);
        png_destroy_write_struct(&png, &info);
        std::fclose(file);
    }

    /// The first row of the result, with no transformation.
    std::vector<uint8_t> rendered_row(const std::string& arguments = "") const {
        succeeds("render tint.effect --image in.png -o out.png " + arguments);
        std::FILE* file = std::fopen(path("out.png").c_str(), "rb");
        png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
        png_infop info = png_create_info_struct(png);
        png_init_io(png, file);
        png_read_png(png, info, PNG_TRANSFORM_IDENTITY, nullptr);
        double gamma = 0;
        png_get_gAMA(png, info, &gamma);
        EXPECT_EQ(gamma, 1.0);
        std::vector<uint8_t> row(png_get_rows(png, info)[0], png_get_rows(png, info)[0] + png_get_rowbytes(png, info));
        png_destroy_read_struct(&png, &info, nullptr);
        std::fclose(file);
        return row;
    }

    const Image input_{3,
                       2,
                       {{0, 10, 20, 255},
                        {30, 40, 50, 128},
                        {60, 70, 80, 0},
                        {90, 100, 110, 1},
                        {120, 130, 140, 255},
                        {250, 252, 254, 255}}};
};

TEST_F(Render, NeverReplacesAPictureThatItReads) {
    write_image("mask.png", input_);
    run("ln -s in.png link.png");
    for (const std::string output : {"in.png", "./in.png", "link.png", "mask.png"})
        fails("render tint.effect --image in.png --texture image=mask.png -o " + output, 2, "would replace the source");
}

TEST_F(Render, CopiesExactlyByDefault) {
    EXPECT_EQ(render("tint.effect"), input_.pixels);
}

TEST_F(Render, TakesATechniqueAndValues) {
    EXPECT_EQ(render("tint.effect --technique Invert")[1], (std::array<uint8_t, 4>{225, 215, 205, 255}));
    EXPECT_EQ(render("--set tint=0.5,0,1,1 --set steps=-5 tint.effect")[1], (std::array<uint8_t, 4>{10, 0, 45, 123}));
}

TEST_F(Render, TakesBundles) {
    write("half.frag", "uniform sampler2D s; varying vec2 uv; void main() { gl_FragColor = texture2D(s, uv).bgra; }");
    for (const std::string file : {"tint.effect", "half.frag"}) {
        succeeds("compile " + file + " --to bundle --no-metallib -o out.planish");
        EXPECT_EQ(render("out.planish"), render(file));
        EXPECT_THAT(succeeds("check out.planish"), HasSubstr("Bundles        1       0"));
    }
    write("out.planish", read("out.planish").substr(0, 100));
    fails("check out.planish", 1, "cut short");
}

TEST_F(Render, ConvertsSrgbOnlyWhenAsked) {
    // Half the light of code 250 is code 184.
    EXPECT_NEAR(render("tint.effect --srgb --set tint=0.5,1,1,1")[5][0], 184, 1);
    write_row(PNG_COLOR_TYPE_GRAY, 16, 1, {250, 250});
    EXPECT_EQ(rendered_row("--srgb --set tint=0.5,1,1,1")[0], 184);
}

TEST_F(Render, ReadsEveryKindOfPng) {
    using Bytes = std::vector<uint8_t>;
    write_row(PNG_COLOR_TYPE_GRAY, 1, 2, {0, 1});
    EXPECT_EQ(rendered_row(), (Bytes{0, 0, 0, 255, 255, 255, 255, 255}));
    write_row(PNG_COLOR_TYPE_GRAY, 4, 1, {3});
    EXPECT_EQ(rendered_row(), (Bytes{51, 51, 51, 255}));
    write_row(PNG_COLOR_TYPE_GRAY_ALPHA, 8, 1, {7, 9});
    EXPECT_EQ(rendered_row(), (Bytes{7, 7, 7, 9}));
    write_row(PNG_COLOR_TYPE_PALETTE, 2, 2, {1, 0});
    EXPECT_EQ(rendered_row(), (Bytes{40, 50, 60, 255, 10, 20, 30, 70}));
    write_row(PNG_COLOR_TYPE_RGB, 8, 3, {1, 2, 3, 4, 5, 6, 7, 8, 9}, PNG_INTERLACE_ADAM7);
    EXPECT_EQ(rendered_row(), (Bytes{1, 2, 3, 255, 4, 5, 6, 255, 7, 8, 9, 255}));
    write_row(PNG_COLOR_TYPE_RGB, 16, 1, {1, 2, 3, 4, 5, 6});
    EXPECT_EQ(rendered_row(), (Bytes{1, 2, 3, 4, 5, 6, 255, 255}));
}

TEST_F(Render, DrawsEachPassOfASpriteEffect) {
    write("sprite.fx", R"(
        sampler2D screen, mask;
        float4 copy(float4 color : COLOR0, float2 uv : TEXCOORD0) : COLOR { return tex2D(screen, uv) * color; }
        float4 add(float2 uv : TEXCOORD0) : COLOR { return tex2D(mask, uv); }
        technique T {
            pass { PixelShader = compile ps_2_0 copy(); }
            pass { PixelShader = compile ps_2_0 add(); AlphaBlendEnable = true; DestBlend = One; CullMode = CCW; }
        })");
    write_image("mask.png", {1, 1, {{1, 2, 3, 0}}});
    EXPECT_EQ(render("sprite.fx --texture mask=mask.png")[3], (std::array<uint8_t, 4>{91, 102, 113, 1}));
}

TEST_F(Render, FailsWithOneMessageAndKeepsTheOldOutput) {
    write("out.png", "old");
    write("bad.effect", "technique {{");
    write("text.png", "not a picture");
    write("cut.png", read("in.png").substr(0, 70));
    const auto with = [](const std::string& more, const char* effect = "tint.effect", const char* image = "in.png") {
        return fmt::format("render {} --image {} -o out.png {}", effect, image, more);
    };
    fails(with("", "gone.effect"), 2, "cannot read 'gone.effect'");
    fails(with("", "bad.effect"), 1, "bad.effect:1:12: error");
    fails(with("", "tint.effect", "gone.png"), 2, "No such file");
    fails(with("", "tint.effect", "text.png"), 2, "Not a PNG");
    fails(with("", "tint.effect", "cut.png"), 2, "cut short");
    fails(with("--technique Invret"), 2, "did you mean 'Invert'?");
    fails(with("--set tnit=1,1,1,1"), 2, "no uniform or resource is named 'tnit'");
    fails(with("--set tint=1,1"), 2, "'tint' takes 4 numbers, not 2");
    fails(with("--set steps=1.5"), 2, "cannot be 1.5");
    fails(with("--set steps=two"), 2, "'two' is not a number");
    fails(with("--set image=1"), 2, "cannot be set to numbers");
    fails(with("--backend vulkan"), 1, "no-device", no_driver);
}

TEST_F(Render, DrawsTheDemo) {
    write_image("in.png", {32, 32, Pixels(32 * 32, {0, 0, 0, 255})});
    int red = 0, blue = 0;
    for (const auto& pixel : render("'" PLANISH_SOURCE_DIR "/examples/effects/hammered.effect'"))
        red += pixel[0], blue += pixel[2];
    EXPECT_GT(red, blue * 1.2) << "copper is red";
    EXPECT_GT(blue, 0);
}

}  // namespace
}  // namespace planish::test
