#include <filesystem>

#include "backend/metal/compiles_test.h"
#include "support/scratch.h"

namespace planish::test {
namespace {

using ::testing::ElementsAre;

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
