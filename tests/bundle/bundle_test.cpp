#include "planish/bundle.h"

#include <regex>

#include "planish/effect.h"
#include "planish/program.h"
#include "shader/serial/bundle_contents.h"
#include "support/device.h"
#ifdef PLANISH_METAL_SIMULATOR
#include "metal_simulator/simulator.h"
#endif

namespace planish::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string folder = PLANISH_SOURCE_DIR "/tests/bundle/";

Bundle build_effect(const BundleDesc& desc = {}) {
    return Bundle::build(ShaderSource::load(folder + "shade.fx", {.uniforms_by_name = true}).value(), desc).value();
}

/// The file with other contents, under a header that fits them.
template <typename Change>
std::vector<std::byte> forged(const Bundle& bundle, Change change) {
    const std::vector<std::byte> bytes = bundle.bytes();
    BundleContents contents = serial::from_bytes<BundleContents>(std::span(bytes).subspan(32)).value();
    change(contents);
    return serial::seal_bundle(serial::to_bytes(contents));
}

/// Changes a constant of the vertex shaders and one of the pixel shaders, so that the picture tells which code ran.
std::string marked(const std::string& msl) {
    return std::regex_replace(std::regex_replace(msl, std::regex("0\\.125"), "0.625"), std::regex("0\\.375"), "0.875");
}

Bundle with_marked_msl(const Bundle& bundle) {
    const auto mark = [](BundleContents& contents) {
        for (ShaderCode& code : contents.shaders) {
            PrebuiltMsl changed = *code.prebuilt;
            for (MslBuild& build : changed.builds) build.msl.text = marked(build.msl.text);
            code.prebuilt = std::make_shared<PrebuiltMsl>(changed);
        }
    };
    return Bundle::parse(forged(bundle, mark)).value();
}

std::string refusal(std::span<const std::byte> bytes) {
    return Bundle::parse(bytes, "a.planish").error().message;
}

class BundleDraw : public DeviceTest {
protected:
    BundleDraw() { desc_.interpreter = Interpreter::never; }  // It runs the SPIR-V, which has no marks.

    Float4 draw() {
        if (!target_) target_ = target(1, 1, Format::rgba32_float);
        gpu().set_target(target_);
        gpu().draw(3);
        return read<Float4>(target_)[0];
    }

    Float4 draw(const Bundle& bundle, std::span<const OptionValue> options = {}) {
        Effect effect = Effect::create(device(), bundle, options).value();
        effect.set("image", image()).value();
        effect.use(effect.pass().value()).value();
        return draw();
    }

    /// A GPU may round a border colour to the format of the texture, so it is one that holds 0.5.
    Texture image() { return texture({.format = Format::rgba16_float}); }

    Float4 draw_program(const Bundle& bundle) {
        Program program = Program::create(device(), bundle.program().value()).value();
        program.use();
        program.set("alpha", 0.5F);
        return draw();
    }

    /// What is drawn if all the MSL came marked from the bundle. Vulkan takes the SPIR-V, which has no marks.
    Float4 prebuilt_picture() {
        return device().info().backend == Backend::vulkan ? plain_picture : Float4{0.625, 0.875, 1, 0.5};
    }

    static constexpr Float4 plain_picture{0.125, 0.375, 1, 0.5};
    Texture target_;
};

TEST_F(BundleDraw, AVersion1EffectKeepsItsParametersPassesAndStates) {
    Effect effect = Effect::load(device(), folder + "version-1/shade.fx.planish").value();
    target_ = target(1, 1, Format::rgba16_float);
    effect.set("image", image()).value();
    effect.set("tone.scale", std::array{0.0F, 2.0F}).value();
    gpu().set_target(target_);
    for (const uint32_t pass : {0, 1}) {
        effect.use(effect.pass("Draw", pass).value()).value();
        gpu().draw(3);
    }
    EXPECT_THAT(read<uint16_t>(target_), ElementsAre(0x3800, 0x3A00, 0x4500, 0x3800));  // 0.5, 0.75, 5 and 0.5

    const Buffer counts = buffer({.size = 8});
    effect.set("counts", BufferView(counts)).value();
    effect.use(effect.pass("Count").value()).value();
    gpu().dispatch(1);
    EXPECT_THAT(read<uint32_t>(counts), ElementsAre(40, 41));
}

TEST_F(BundleDraw, AVersion1ProgramDraws) {
    desc_.conventions = Conventions::opengl;
    EXPECT_EQ(draw_program(Bundle::load(folder + "version-1/shade.glsl.planish").value()), plain_picture);
}

TEST_F(BundleDraw, NothingOfAnEffectIsTranslated) {
    const Bundle bundle = with_marked_msl(build_effect());
    EXPECT_EQ(draw(bundle), prebuilt_picture());
    const OptionValue lifted[] = {{"lifted", 1}};
    EXPECT_EQ(draw(bundle, lifted), (Float4{prebuilt_picture()[0], 2, 1, 0.5}));
}

TEST_F(BundleDraw, NorIsItsGenericVariant) {
    desc_.force = Force::generic;
    EXPECT_EQ(draw(with_marked_msl(build_effect())), prebuilt_picture());
    EXPECT_EQ(gpu().statistics().generic_draws, 1U);
}

TEST_F(BundleDraw, NorIsAProgramUnderOpenGlsConventions) {
    desc_.conventions = Conventions::opengl;
    const Bundle bundle = Bundle::build(GlslProgram::load({folder + "shade.glsl"}).value()).value();
    EXPECT_EQ(draw_program(with_marked_msl(bundle)), prebuilt_picture());
}

TEST_F(BundleDraw, NorIsAVertexShaderWhoseIntIsReadAsAUint) {
    const char* text = R"(
        float4 vs(uint id : SV_VertexID, out int count : COUNT, out float red : RED) : SV_Position {
            count = 1;
            red = 0.125;
            return float4(id == 2 ? 3 : -1, id == 1 ? 3 : -1, 0, 1);
        }
        float4 ps(uint count : COUNT, float red : RED) : SV_Target { return float4(red, 0.375, count, 0.5); })";
    const Bundle bundle = with_marked_msl(Bundle::build(ShaderSource::parse(text).value()).value());
    gpu().set_shaders(device().create_shader(bundle.shader("vs").value()).value(),
                      device().create_shader(bundle.shader("ps").value()).value());
    EXPECT_EQ(draw(), prebuilt_picture());
}

TEST_F(BundleDraw, AVariantThatItLacksIsTranslated) {
    const ShaderCode code = compile("uint4 main() : SV_Target { return 5; }", Stage::pixel);
    const Bundle bundle = Bundle::parse(Bundle::build({&code, 1}).value().bytes()).value();
    const Texture signed_target = target(1, 1, Format::r32_sint);
    gpu().set_target(signed_target);
    gpu().set_shaders(cover(), device().create_shader(bundle.shader().value()).value());
    gpu().draw(3);
    EXPECT_THAT(read<int32_t>(signed_target), ElementsAre(5));
}

#ifdef PLANISH_METAL_SIMULATOR
TEST_F(BundleDraw, AMetallibComesBeforeTheText) {
    const auto compile_marked = [](const Msl& msl) { return simulator::metallib_of(marked(msl.text)); };
    EXPECT_EQ(draw(build_effect({compile_marked})), prebuilt_picture());
}

TEST_F(BundleDraw, TheTextStandsInForAMetallibThatMetalRefuses) {
    const auto for_another_system = [](const Msl&) { return std::string("MTLB for another system"); };
    EXPECT_EQ(draw(with_marked_msl(build_effect({for_another_system}))), prebuilt_picture());
}
#endif

TEST(Bundle, FindsShadersByNameAndStage) {
    const Bundle bundle = build_effect();
    EXPECT_THAT(bundle.shader("count")->reflection.threads, ElementsAre(2, 1, 1));
    EXPECT_EQ(bundle.shader({}, Stage::vertex)->reflection.entry_point, "cover");
    EXPECT_THAT(bundle.shader("covr").error().message, HasSubstr("'cover'"));
    EXPECT_THAT(bundle.shader("shade").error().message, HasSubstr("both pixel shader 'shade'"));
    EXPECT_EQ(bundle.shader("cover", Stage::pixel).error().code, ErrorCode::unknown_entry_point);
    EXPECT_FALSE(bundle.program());
}

TEST(Bundle, HasTheDocumentedHeader) {
    const std::vector<std::byte> bytes = build_effect().bytes();
    EXPECT_EQ(std::memcmp(bytes.data(), "\x89PLB\r\n\x1A\n\1\0\0\0", 12), 0);
    const Digest digest = digest_of(std::span(bytes).subspan(32));
    const auto size = static_cast<uint32_t>(bytes.size() - 32);
    EXPECT_EQ(std::memcmp(&bytes[12], &size, 4), 0);
    EXPECT_EQ(std::memcmp(&bytes[16], &digest.high, 8), 0);
    EXPECT_EQ(std::memcmp(&bytes[24], &digest.low, 8), 0);
}

TEST(Bundle, ADamagedFileIsRefusedByItsFault) {
    const std::vector<std::byte> whole = build_effect().bytes();
    EXPECT_THAT(refusal({}), HasSubstr("a.planish: error: this is not a Planish bundle"));
    EXPECT_THAT(refusal(Bytes("\x89PNG\r\n\x1A\n")), HasSubstr("not a Planish bundle"));
    for (size_t size = 4; size < whole.size(); size += size < 40 ? 1 : 997)
        EXPECT_THAT(refusal(std::span(whole).first(size)), HasSubstr("cut short"));
    const auto changed = [&](size_t at, int value) {
        std::vector<std::byte> bytes = whole;
        bytes.resize(std::max(bytes.size(), at + 1));
        bytes[at] ^= static_cast<std::byte>(value);
        return refusal(bytes);
    };
    EXPECT_THAT(changed(4, 7), HasSubstr("line endings"));
    EXPECT_THAT(changed(8, 3), HasSubstr("format 2, and this release reads up to 1"));
    EXPECT_THAT(changed(whole.size() / 2, 1), HasSubstr("checksum"));
    EXPECT_THAT(changed(whole.size(), 1), HasSubstr("too long"));
}

TEST(Bundle, AForgedFileIsRefused) {
    const Bundle bundle = build_effect();
    EXPECT_THAT(refusal(forged(bundle, [](auto& all) { all.entries[0].shader = 99; })), HasSubstr("malformed"));
    EXPECT_THAT(refusal(forged(bundle, [](auto& all) { all.program.emplace(); })), HasSubstr("malformed"));
    const auto hidden = forged(bundle, [](auto& all) { all.shaders[1].reflection.resources.clear(); });
    EXPECT_THAT(refusal(hidden), HasSubstr("not in the reflection"));
    EXPECT_TRUE(Bundle::parse(hidden, "", BundleChecks::checksum));
}

}  // namespace
}  // namespace planish::test
