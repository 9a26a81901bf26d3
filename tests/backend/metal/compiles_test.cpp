// What is compiled, and how often, as the simulator counts it.
#include "backend/metal/compiles_test.h"

#include <chrono>

#include "planish/bundle.h"
#include "planish/msl.h"

namespace planish::test {
namespace {

using simulator::last_pipeline;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::Not;

PLANISH_ON_EACH_METAL(MetalCompiles);

TEST_P(MetalCompiles, AllValuesOfAnOptionAndAllSpellingsShareALibrary) {
    const SourceDesc options{.options = {{"level", ScalarType::float32}}};
    const char* spellings[] = {
        "float level; float4 main() : SV_Target { return level; }",
        "float level; float4 main() : SV_Target { float unused = 3; /* again */ return level; }"};
    const Compiles compiles = compiles_of([&] {
        for (int step = 0; step < 6; ++step) {
            const OptionValue level[] = {{"level", step * 0.2}};
            const ShaderCode code = compile(spellings[step % 2], Stage::pixel, options);
            gpu().set_shaders(cover(), device().create_shader(code, {.options = level}).value());
            EXPECT_THAT(drawn(), Each(step * 51));
        }
    });
    EXPECT_EQ(compiles, (Compiles{2, 6}));
}

TEST_P(MetalCompiles, EveryPipelineIsOneThatTheServiceScheduled) {
    desc_.linking = Linking::fast;
    const float position[] = {0, 0, 0, 1};
    const Shader vertex = shader(Stage::vertex, "float4 main(float4 at : AT) : SV_Position { return at; }");
    const Shader pixel = shader(Stage::pixel, "float4 main() : SV_Target { return 1; }");
    const Buffer positions = buffer({.data = std::array{Float4{9, 9, 0, 1}, Float4{9, 9, 0, 1}, Float4{9, 9, 0, 1}}});
    gpu().set_shaders(vertex, pixel);
    gpu().set_input_layout(layout({{.semantic = "AT"}}));
    gpu().set_vertex_buffer(0, positions, 16);
    compiles_of([&] { drawn(); });

    // Each is a whole pipeline and, on Metal 4, then an unspecialized one in the background.
    const uint64_t each = GetParam() == Backend::metal4 ? 2 : 1;
    const auto expect_scheduled = [&](Rgba color, uint64_t libraries) {
        const Statistics before = gpu().statistics();
        EXPECT_EQ(compiles_of([&] { EXPECT_EQ(drawn(), color); }), (Compiles{libraries, each}));
        EXPECT_EQ(gpu().statistics().compiled_pipelines - before.compiled_pipelines, 1U);
        EXPECT_EQ(gpu().statistics().linked_pipelines, before.linked_pipelines);
    };
    gpu().set_topology(Topology::points);
    expect_scheduled({}, 0);
    gpu().set_vertex_buffer(0, buffer({.data = position}), 0);
    expect_scheduled({255, 255, 255, 255}, 0);
    gpu().set_input_layout(layout({{.semantic = "AT", .format = Format::rg32_float}}));
    expect_scheduled({255, 255, 255, 255}, 0);
    gpu().set_blend({.sample_mask = 0});
    expect_scheduled({}, 1);
}

TEST_P(MetalCompiles, OrdinarySamplersTakeAPlainPipelineAndOthersCompileNothingMore) {
    const std::string text = to_msl(compile(sample_hlsl, Stage::pixel), {.emulate = true}).value().text;
    EXPECT_THAT(text, ::testing::ContainsRegex(
                          R"(spvPlainSampling \? image.sample\(point_or_linear.plain, [a-zA-Z_.0-9]+\) :)"));

    const Texture image =
        texture({.width = 2, .height = 2, .mips = 2, .data = std::array<uint32_t, 5>{10, 10, 10, 10, 20}});
    const Texture out = target(8, 2);
    const Compiles first = compiles_of([&] {
        use_pixel_shader(sample_hlsl);
        drawn();
    });
    EXPECT_EQ(first, (Compiles{2, 2}));

    const uint64_t changes = counts().pipeline_changes;
    const Compiles later = compiles_of([&] {
        const Sampler ordinary = sampler({}), biased = sampler({.lod_bias = 4});
        const std::pair<Texture, Sampler> draws[] = {
            {image, ordinary}, {image, biased}, {image, ordinary}, {{}, ordinary}};
        gpu().clear(out, {1, 1, 1, 1});
        gpu().set_target(out);
        float x = 0;
        for (const auto& [bound, through] : draws) {
            gpu().set_viewport({std::exchange(x, x + 2), 0, 2, 2});
            gpu().set_texture(Stage::pixel, 0, bound);
            gpu().set_sampler(Stage::pixel, 0, through);
            gpu().draw(3);
        }
    });
    EXPECT_EQ(later, Compiles{});
    EXPECT_EQ(counts().pipeline_changes - changes, 4U);
    const std::vector<uint32_t> texels = read<uint32_t>(out);
    EXPECT_THAT(std::vector(texels.begin(), texels.begin() + 8), ::testing::ElementsAre(10, 10, 20, 20, 10, 10, 0, 0));
}

TEST_P(MetalCompiles, CreatingANativeShaderWaitsForNothingAndItsFirstDrawIsAStall) {
    desc_.compile_threads = 1;
    const Staged slow(settings().compile_times, true);
    const Shader vertex = native_cover(), pixel = native_pass();
    EXPECT_FALSE(device().ready(pixel));
    gpu().set_shaders(vertex, pixel);
    EXPECT_THAT(drawn(), Each(51));
    const StallReport report = device().stall_report();
    ASSERT_EQ(report.stalls.size(), 1U);
    EXPECT_EQ(report.stalls[0].cause, StallCause::reflection);
    EXPECT_EQ(report.stalls[0].shader, "cover");
}

// The simulator aborts on a second MTL4Compiler.
TEST_P(MetalCompiles, DevicesOnOneGpuShareACompilerThatOutlivesTheFirst) {
    std::optional<Device> first = Device::create(desc_).value();
    kernel(1);
    first.reset();
    EXPECT_EQ(compiles_of([&] { kernel(2); }).pipelines, 1U);
    EXPECT_TRUE(Device::create(desc_));
}

TEST_P(MetalCompiles, TheirTimesAreTold) {
    desc_.linking = Linking::fast;
    const Staged slow(settings().compile_times, true);
    for (const BlendFactor factor : {BlendFactor::zero, BlendFactor::one}) {
        gpu().set_target(target());
        gpu().set_blend({.targets = {{{.color = {BlendFactor::one, factor}}}}});
        compiles_of([&] { draw_tint({1, 1, 1, 1}); });
    }
    const MetalCompileTimes times = metal_compile_times(device());
    EXPECT_EQ(times.libraries.count, 2U);
    EXPECT_GE(times.libraries.total_ns, 200'000'000U);
    EXPECT_LT(times.libraries.longest_ns, times.libraries.total_ns);
    EXPECT_GE(times.pipelines.longest_ns, 5'000'000U);
    EXPECT_EQ(times.specializations.count, GetParam() == Backend::metal4 ? 1U : 0U);
    EXPECT_THAT(device().info().driver, HasSubstr(", macOS Version 26.0"));
}

TEST(SimulatedLibraries, TakeLongerTheLargerTheyAre) {
    using namespace std::chrono_literals;
    EXPECT_EQ(simulator::library_time(1000), 108ms);
    EXPECT_EQ(simulator::library_time(46'000), 468ms);
    EXPECT_EQ(simulator::library_time(1'000'000), 470ms);
}

TEST_P(MetalCompiles, ABinaryFunctionIsCompiledOnceForAllPipelines) {
    EXPECT_EQ(compiles_of([&] { call_binary_functions(); }), (Compiles{3, 3, 2}));
}

TEST_P(MetalCompiles, LinkedFunctionsAreListedInOneOrder) {
    const auto described = [&](std::vector<MetalFunction> statics, std::vector<MetalFunction> binaries) {
        gpu().set_shader(
            Stage::compute,
            native(
                {MetalStage::kernel, function("apply", {1, 1, 1}), {}, {}, std::move(statics), std::move(binaries)}));
        device().wait_for_compiles();
        return last_pipeline();
    };
    const std::string first = described({visible("twist"), visible("halve")}, {visible("invert"), visible("halve")});
    EXPECT_THAT(first, ::testing::ContainsRegex("private halve.*private twist.*binary halve.*binary invert"));
    const uint64_t pipelines = counts().pipelines;
    EXPECT_EQ(described({visible("halve"), visible("twist")}, {visible("halve"), visible("invert")}), first);
    EXPECT_EQ(counts().pipelines, pipelines + 1);
}

TEST_P(MetalCompiles, AMetallibIsLoadedAndAForeignOneRefused) {
    const std::string file = simulator::metallib_of(native_library().contents());
    const MetalLibrary library = MetalLibrary::parse(std::as_bytes(std::span(file))).value();
    const uint64_t loaded = counts().metallibs;
    const Compiles compiles = compiles_of([&] {
        gpu().set_shaders(native({MetalStage::vertex, {library, "cover"}}),
                          native({MetalStage::fragment, {library, "pass"}}));
        EXPECT_THAT(drawn(), Each(51));
    });
    EXPECT_EQ(compiles, (Compiles{0, 1}));
    EXPECT_EQ(counts().metallibs - loaded, 1U);

    std::string foreign = file;
    foreign[11] = '\x82';  // For iOS.
    gpu().set_shader(Stage::pixel, native({MetalStage::fragment, {MetalLibrary::parse(foreign).value(), "pass"}}));
    drawn();
    EXPECT_THAT(only_error(), ::testing::AllOf(HasSubstr("invalid-shader"), HasSubstr("Invalid library file")));
}

TEST_P(MetalCompiles, ABundlesMetallibGivesWayToItsTextForABetterFence) {
    const auto compiles_with = [&](const std::string& barrier) {
        const ShaderCode code[] = {
            compile("RWByteAddressBuffer data; [numthreads(1, 1, 1)] void main() { data.Store(0, 1); " + barrier +
                        " data.Store(4, 2); }",
                    Stage::compute)};
        const auto build = [](const Msl& msl) { return simulator::metallib_of(msl.text); };
        const Bundle bundle = Bundle::build(code, {build}).value();
        return compiles_of([&] { device().create_shader(bundle.shader().value()).value(); });
    };
    EXPECT_EQ(compiles_with(""), (Compiles{0, 1}));
    EXPECT_EQ(compiles_with("DeviceMemoryBarrier();"), (Compiles{1, 1}));
}

TEST_P(MetalCompiles, OneShadersPipelinesCanBeValidated) {
    kernel(1, {.validate = true});
    EXPECT_THAT(last_pipeline(), HasSubstr("validated"));
    kernel(1);
    EXPECT_THAT(last_pipeline(), Not(HasSubstr("validated")));
    gpu().set_shaders(cover(), device().create_shader(compile(tint_hlsl, Stage::pixel), {.validate = true}).value());
    drawn();
    EXPECT_THAT(last_pipeline(), HasSubstr("validated"));
}

TEST_P(MetalCompiles, AllPipelinesCanBeValidated) {
    desc_.driver_validation = true;
    kernel(1);
    EXPECT_THAT(last_pipeline(), HasSubstr("validated"));
    draw_meshes();
    EXPECT_THAT(last_pipeline(), HasSubstr("validated"));
}

TEST_P(MetalCompiles, GroupsArePromisedWholeOnlyWhereTheyAre) {
    kernel(32);
    EXPECT_THAT(last_pipeline(), HasSubstr("whole groups"));
    kernel(48);
    EXPECT_THAT(last_pipeline(), Not(HasSubstr("whole groups")));
}

TEST_P(MetalCompiles, AMeshGridBeyondThePipelinesLimitIsRefused) {
    const MetalLibrary library = MetalLibrary::parse(std::string(R"(#include <metal_stdlib>
        using namespace metal;
        struct Corner { float4 position [[position]]; };
        [[mesh]] void empty(mesh<Corner, void, 3, 1, topology::triangle> out) { out.set_primitive_count(0); })"))
                                     .value();
    gpu().set_target(target());
    gpu().set_shaders(native({MetalStage::mesh, {library, "empty", {1, 1, 1}}}), {});
    draw_mesh(gpu(), 32, 32);
    draw_mesh(gpu(), 32, 33);
    gpu().finish();
    EXPECT_THAT(only_error(), HasSubstr("1056 groups, and this GPU allows 1024"));
}

/// An Intel Mac on macOS 14.
class OlderMac : public MetalCompiles {
protected:
    const Staged<simulator::Gpu> intel_{settings().gpu, simulator::Gpu::mac2};
};
INSTANTIATE_TEST_SUITE_P(, OlderMac, ::testing::Values(Backend::metal3));

TEST_P(OlderMac, RefusesMoreThan1024ObjectGroups) {
    gpu().set_target(target());
    gpu().set_shaders(native({MetalStage::mesh, function("columns", {3, 1, 1}), function("pick", {1, 1, 1})}), {});
    gpu().set_constant_buffer(Stage::vertex, 0, buffer({.size = 16}));
    draw_mesh(gpu(), 1025);
    gpu().finish();
    EXPECT_THAT(only_error(), HasSubstr("1025 groups, and this GPU allows 1024"));
}

TEST_P(OlderMac, NamesWhatItLacksAndDoesTheRest) {
    const auto refusal = [&](MetalCode code, const ShaderDesc& desc = {}) {
        const auto made = device().create_shader(metal_shader(std::move(code)).value(), desc);
        return made || made.error().code != ErrorCode::unsupported_feature ? "" : made.error().message;
    };
    EXPECT_THAT(refusal({MetalStage::tile, function("add_to_tile")}), HasSubstr("needs tile shaders"));
    EXPECT_THAT(
        refusal(
            {.stage = MetalStage::fragment, .function = function("chosen"), .binary_functions = {visible("halve")}}),
        HasSubstr("needs binary linking"));
    EXPECT_THAT(refusal({MetalStage::vertex, function("cover")}, {.validate = true}), HasSubstr("macOS 15"));
    draw_with_constants_and_a_static_function();
    draw_meshes();
    kernel(32);
    EXPECT_THAT(last_pipeline(), Not(HasSubstr("whole groups")));
}

}  // namespace
}  // namespace planish::test
