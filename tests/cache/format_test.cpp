// The files in version-1/ stand for users' own. They are never written again: a change that fails here needs a reader
// for the old format.
#include "cache/checked_pages.h"
#include "cache/connection.h"
#include "cache/fixture.h"
#include "cache/tables.h"
#include "planish/metal_shader.h"

namespace planish::test {
namespace {

class Version1 : public CacheTest {
protected:
    Version1() { std::filesystem::copy(PLANISH_SOURCE_DIR "/tests/cache/version-1", desc_.folder); }

    static void expect_the_recipes(const Steps& all) {
        ASSERT_EQ(all.size(), 5U);
        const cache::ShaderRecipe &vertex = *all[0].shader, &pixel = *all[1].shader, &compute = *all[3].shader;
        EXPECT_EQ(vertex.label, "mesh");
        EXPECT_EQ(vertex.code->spirv.at(0), 0x07230203U);
        EXPECT_EQ(vertex.code->reflection.inputs.at(0).semantic, "POSITION");
        EXPECT_EQ(pixel.label, "fog");
        EXPECT_EQ(pixel.code->reflection.options.at(0).name, "steps");
        EXPECT_THAT(pixel.constants, ElementsAre(backend::Constant{65534, 12}));
        EXPECT_EQ(compute.code->reflection.threads, (std::array<uint32_t, 3>{8, 4, 1}));
        EXPECT_THAT(compute.storage_formats, ElementsAre(Format::rgba16_float));
        EXPECT_EQ(all[4].shader->code->native->function.name, "fill");

        const cache::PipelineRecipe& pipeline = all[2].pipeline.value();
        EXPECT_EQ(pipeline.vertex, all[0].shader);
        EXPECT_EQ(pipeline.pixel, all[1].shader);
        EXPECT_THAT(pipeline.layout, ElementsAre(VertexAttribute{"POSITION", 0, Format::rgb32_float, 1, 8, 2}));
        BlendState blend{.independent = true, .sample_mask = 0x5};
        blend.targets[1] = {{BlendFactor::src_alpha, BlendFactor::inv_constant, BlendOp::reverse_subtract},
                            {BlendFactor::dst_alpha, BlendFactor::one, BlendOp::max},
                            0x7};
        EXPECT_EQ(pipeline.blend, blend);
        const backend::Setup setup{{{Format::bgra8_srgb, Format::rg11b10_float}, Format::d32_float_s8_uint, 4},
                                   Topology::line_strip,
                                   false,
                                   true};
        EXPECT_EQ(pipeline.setup, setup);
    }
};

TEST_F(Version1, TheCacheOpensWhole) {
    const std::string before = read("cache/planish-1.sqlite");
    expect_the_recipes(steps("first title"));
    const CacheStats stats = cache_stats(desc_.folder).value();
    EXPECT_EQ(stats.titles.at(0).name, "first title");
    EXPECT_EQ(stats.drivers.at(0).name, "first driver");
    std::optional<cache::Bytes> data;
    const cache::Address address{cache::Kind::driver_data, {1, 2}, cache::key_of_name("first driver")};
    cache::Connection(desc_.folder).read([&](cache::Database& database) { data = get(database, address); }).value();
    EXPECT_EQ(data, noise(1, 4500));
    // The first page says which kind of journal the file has.
    EXPECT_TRUE(read("cache/planish-1.sqlite").substr(cache::page_bytes) == before.substr(cache::page_bytes))
        << "it was taken for damaged, and rebuilt";
}

TEST_F(Version1, TheManifestOpensWhole) {
    desc_ = {.mode = CacheMode::off, .manifests = {path("cache/first.manifest")}};
    expect_the_recipes(steps());
    EXPECT_THAT(errors_, IsEmpty());
}

TEST_F(Version1, ALaterReleasesFilesAndEntriesAreKept) {
    write("cache/planish-2.sqlite", "from the future");
    const cache::Entry unknown{{static_cast<cache::Kind>(99), {1}}, noise(2, 10)};
    cache::Connection(desc_.folder).write([&](cache::Database& database) { put(database, unknown); }).value();
    write("cache/planish-1.sqlite", read("cache/planish-1.sqlite").replace(0, 1, "?"));
    expect_the_recipes(steps("first title"));
    std::optional<cache::Bytes> data;
    cache::Connection(desc_.folder)
        .read([&](cache::Database& database) { data = get(database, unknown.address); })
        .value();
    EXPECT_EQ(data, unknown.bytes);
    EXPECT_EQ(read("cache/planish-2.sqlite"), "from the future");
}

template <typename Enum>
void expect_numbered_from_zero(std::initializer_list<Enum> values) {
    int number = 0;
    for (const Enum value : values) EXPECT_EQ(static_cast<int>(value), number++);
}

TEST_F(Version1, StoredEnumeratorsKeepTheirNumbers) {
    using F = BlendFactor;
    expect_numbered_from_zero({F::zero, F::one, F::src_color, F::inv_src_color, F::src_alpha, F::inv_src_alpha,
                               F::dst_color, F::inv_dst_color, F::dst_alpha, F::inv_dst_alpha, F::src_alpha_saturate,
                               F::constant, F::inv_constant, F::src1_color, F::inv_src1_color, F::src1_alpha,
                               F::inv_src1_alpha});
    expect_numbered_from_zero({BlendOp::add, BlendOp::subtract, BlendOp::reverse_subtract, BlendOp::min, BlendOp::max});
    expect_numbered_from_zero(
        {Topology::triangles, Topology::triangle_strip, Topology::lines, Topology::line_strip, Topology::points});
    std::istringstream names(read("cache/formats.txt"));
    int number = 0;
    for (std::string name; names >> name;) EXPECT_EQ(info(static_cast<Format>(++number)).name, name);
    EXPECT_EQ(number, 66);
}

}  // namespace
}  // namespace planish::test
