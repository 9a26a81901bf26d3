// What is compiled, and how often, as the simulator counts it.
#include "backend/metal/native_test.h"
#include "backend/metal/staged.h"
#include "planish/bundle.h"
#include "support/scratch.h"

namespace planish::test {
namespace {

using simulator::counts;
using simulator::last_pipeline;
using simulator::settings;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

struct Compiles {
    uint64_t libraries = 0, pipelines = 0, binary_functions = 0;

    static Compiles so_far() { return {counts().libraries, counts().pipelines, counts().binary_functions}; }
    bool operator==(const Compiles&) const = default;
    friend std::ostream& operator<<(std::ostream& out, const Compiles& of) {
        return out << of.libraries << " libraries, " << of.pipelines << " pipelines, " << of.binary_functions
                   << " functions";
    }
};

class MetalCompiles : public NativeTest {
protected:
    MetalCompiles() {
        desc_.stalls = StallPolicy::wait;
        desc_.interpreter = Interpreter::never;
        desc_.linking = Linking::whole;
    }

    /// Shader validation would keep pipelines out of archives.
    Result<Device> open(DeviceDesc desc) override { return Device::create(desc); }

    template <typename Work>
    Compiles compiles_of(const Work& work) {
        const Compiles before = Compiles::so_far();
        work();
        gpu().finish();
        device().wait_for_compiles();
        const Compiles after = Compiles::so_far();
        return {after.libraries - before.libraries, after.pipelines - before.pipelines,
                after.binary_functions - before.binary_functions};
    }

    Rgba drawn() {
        const Texture out = target();
        gpu().set_target(out);
        gpu().draw(3);
        return read<Rgba>(out)[0];
    }

    Shader kernel(uint32_t threads, const ShaderDesc& desc = {}) {
        const std::string hlsl = "[numthreads(" + std::to_string(threads) + ", 1, 1)] void main() {}";
        const Shader made = device().create_shader(compile(hlsl, Stage::compute), desc).value();
        gpu().set_shader(Stage::compute, made);
        gpu().dispatch(1);
        gpu().finish();
        return made;
    }
};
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

/// Each run is a device of its own, with the same two caches: Planish's and the system's.
class MetalArchives : public MetalCompiles {
protected:
    MetalArchives() {
        desc_.linking = Linking::automatic;
        setenv("PLANISH_CACHE", scratch_.path("planish").c_str(), 1);
        simulator::set_system_cache(scratch_.path("system"));
    }
    ~MetalArchives() override {
        setenv("PLANISH_CACHE", "off", 1);
        simulator::set_system_cache("");
    }

    Compiles run() {
        const Compiles compiles = compiles_of([&] {
            device().wait_for_prewarm();
            for (const BlendFactor factor : {BlendFactor::zero, BlendFactor::one}) {
                const Texture out = target();
                gpu().clear(out, {0.2F, 0, 0, 0});
                gpu().set_target(out);
                gpu().set_blend({.targets = {{{.color = {BlendFactor::one, factor}}}}});
                draw_tint({0.2F, 0.4F, 0, 1});
                EXPECT_EQ(read<Rgba>(out)[0], (Rgba{uint8_t(factor == BlendFactor::one ? 102 : 51), 102, 0, 255}));
                device().wait_for_compiles();
            }
            gpu().set_blend({});
            kernel(4);
            draw_with_constants_and_a_static_function();
            dispatch_with_a_constant_and_a_static_function();
            call_binary_functions();
            draw_meshes();
            run_a_tile_shader_between_draws();
        });
        close();
        return compiles;
    }

    /// The names in the folder that Metal builds archives in.
    static std::vector<std::string> archiver_folders() {
        std::vector<std::string> names;
        std::error_code absent;
        for (const auto& entry : std::filesystem::directory_iterator(simulator::archiver_root(), absent))
            names.push_back(entry.path().filename());
        return names;
    }

    Scratch scratch_;
    const Staged<int> macos_{settings().macos, 27};  ///< Metal 4 archives nothing before it.
    const Staged<bool> only_archives_hold_pipelines_{settings().caches_pipelines, false};
};
PLANISH_ON_EACH_METAL(MetalArchives);

TEST_P(MetalArchives, AStrideOfZeroIsPrewarmed) {
    const auto draw = [&] {
        const Texture out = target(1, 1, Format::r32_float);
        gpu().set_target(out);
        gpu().set_topology(Topology::points);
        gpu().set_shaders(shader(Stage::vertex, R"(
            void main(inout float value : VALUE, out float4 p : SV_Position) { p = float4(0, 0, 0, 1); })"),
                          shader(Stage::pixel, "float main(float value : VALUE) : SV_Target { return value; }"));
        gpu().set_input_layout(layout({{"VALUE", 0, Format::r32_float, 5}}));
        gpu().set_vertex_buffer(5, buffer({.data = Float4{1, 2, 3, 4}}), 0, 4);
        gpu().draw(1, 1);
        EXPECT_EQ(read<float>(out), std::vector<float>{2});
    };
    draw();
    close();
    device().wait_for_prewarm();
    const Statistics warm = gpu().statistics();
    draw();
    EXPECT_EQ(device().stall_report().count, 0U);
    EXPECT_EQ(gpu().statistics().linked_pipelines, warm.linked_pipelines);
}

TEST_P(MetalArchives, ASecondRunCompilesNothing) {
    const Compiles first = run();
    EXPECT_GT(first.libraries, 0U);
    EXPECT_GE(first.pipelines, 11U);
    const uint64_t hits = counts().archive_hits;
    EXPECT_EQ(run(), Compiles{});
    EXPECT_GE(counts().archive_hits - hits, 13U);
    EXPECT_THAT(simulator::live_objects(), ElementsAre());

    // The libraries come from the system, and the pipelines do not.
    simulator::set_system_cache("");
    EXPECT_EQ(run(), (Compiles{first.libraries, 0, 0}));
}

TEST_P(MetalArchives, OnMacos26OnlyMetal3WritesThemAndTheSystemsCacheDoesTheRest) {
    const Staged older(settings().macos, 26);
    const Staged caching(settings().caches_pipelines, true);
    const uint64_t archived = counts().archived;
    EXPECT_GE(run().pipelines, 11U);
    EXPECT_EQ(counts().archived > archived, GetParam() == Backend::metal3);
    EXPECT_EQ(run(), Compiles{});
}

TEST_P(MetalArchives, TheirWorkFoldersGoAndOthersStay) {
    const std::string others = simulator::archiver_root() + "/gpuarchiver-of-the-app";
    std::filesystem::create_directories(others);
    const uint64_t archived = counts().archived;
    run();
    EXPECT_GE(counts().archived - archived, 13U);
    EXPECT_THAT(archiver_folders(), ElementsAre("gpuarchiver-of-the-app"));
    std::filesystem::remove(others);
}

TEST_P(MetalArchives, AProgramThatSharesItsWorkFolderWithOthersWritesNone) {
    const Staged bare(settings().has_bundle, false);
    const uint64_t archived = counts().archived;
    kernel(4);
    close();
    EXPECT_EQ(counts().archived, archived);
    EXPECT_THAT(archiver_folders(), ElementsAre());
}

// The simulator aborts if the two overlap.
TEST_P(MetalArchives, NoneIsSerializedWhileAnotherDeviceCompiles) {
    const ShaderCode code =
        compile("uint level; RWByteAddressBuffer data; [numthreads(1, 1, 1)] void main() { data.Store(0, level); }",
                Stage::compute, {.options = {{"level", ScalarType::uint32}}});
    const auto compile_levels = [&](const Device& on, int first, int count) {
        for (int value = first; value < first + count; ++value) {
            const OptionValue level[] = {{"level", double(value)}};
            on.create_shader(code, {.options = level}).value();
        }
    };
    DeviceDesc one_thread = desc_;
    one_thread.compile_threads = 1;
    std::optional<Device> busy = Device::create(one_thread).value();
    compile_levels(*busy, 0, 1);
    busy->wait_for_compiles();
    compile_levels(device(), 1, 1);
    device().wait_for_compiles();

    const Staged slow(settings().compile_times, true);
    const uint64_t archived = counts().archived;
    compile_levels(*busy, 100, 200);
    compile_levels(device(), 2, 10);
    device().wait_for_compiles();
    close();
    busy->wait_for_compiles();
    busy.reset();
    EXPECT_GT(counts().archived, archived);
}

TEST_P(MetalArchives, HitsAreTimed) {
    kernel(4);
    EXPECT_EQ(metal_compile_times(device()).archive_hits.count, 0U);
    close();
    kernel(4);
    EXPECT_EQ(metal_compile_times(device()).archive_hits.count, 1U);
    EXPECT_EQ(metal_compile_times(device()).pipelines.count, 0U);
}

TEST_P(MetalArchives, PrewarmingSparesNativeShadersTheirStalls) {
    const auto stalls = [&] {
        device().wait_for_prewarm();
        draw_with_constants_and_a_static_function();
        dispatch_with_a_constant_and_a_static_function();
        draw_meshes();
        const uint64_t count = device().stall_report().count;
        close();
        return count;
    };
    const Staged slow(settings().compile_times, true);
    EXPECT_GT(stalls(), 0U);
    EXPECT_EQ(stalls(), 0U);
}

TEST_P(MetalArchives, NoneIsReadOrWrittenUnderShaderValidation) {
    const auto dispatch = [&](const char* validation) {
        setenv("MTL_SHADER_VALIDATION", validation, 1);
        const Compiles compiles = compiles_of([&] { kernel(4); });
        close();
        unsetenv("MTL_SHADER_VALIDATION");
        return compiles.pipelines;
    };
    EXPECT_EQ(dispatch("1"), 1U);
    EXPECT_EQ(dispatch("0"), 1U);
    EXPECT_EQ(dispatch("1"), 1U);
    EXPECT_EQ(dispatch("0"), 0U);
}

// The simulator aborts if it is given a damaged archive.
TEST_P(MetalArchives, ADamagedOneIsNeverUsed) {
    run();
    int damaged = 0;
    for (const auto& entry : std::filesystem::directory_iterator(scratch_.path("planish"))) {
        const std::string name = "planish/" + entry.path().filename().string();
        std::string bytes = entry.is_regular_file() ? scratch_.read(name) : "";
        for (size_t at = 0; (at = bytes.find("archive for simulated GPU", at)) != std::string::npos; ++damaged)
            bytes[at += 40] ^= 1;
        if (!bytes.empty()) scratch_.write(name, bytes);
    }
    ASSERT_GE(damaged, 13);
    EXPECT_GE(run().pipelines, 11U);
    EXPECT_EQ(run(), Compiles{});
}

TEST_P(MetalArchives, AColdRunBypassesTheSystemsCacheToo) {
    const Compiles first = run();
    setenv("PLANISH_CACHE", "cold", 1);
    const Compiles cold = run();
    EXPECT_EQ(cold.libraries, first.libraries);
    EXPECT_GE(cold.pipelines, 11U);
}

}  // namespace
}  // namespace planish::test
