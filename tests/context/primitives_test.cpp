/// Topologies, restarts and provoking vertices, against plain lists that are written out by OpenGL's rules.
#include <algorithm>
#include <numeric>
#include <random>

#include "support/null_backend.h"

namespace planish::test {
namespace {

using Indices = std::vector<uint32_t>;

/// The primitives of one run: each one's vertices in order around it, and which of them provokes. From section 10.1 and
/// table 13.2 of OpenGL 4.6.
std::vector<std::pair<Indices, uint32_t>> primitives_of(Topology topology, uint32_t count, bool last) {
    std::vector<std::pair<Indices, uint32_t>> all;
    const auto add = [&](const Indices& around, uint32_t first_provoking, uint32_t last_provoking) {
        if (*std::ranges::max_element(around) < count)
            all.emplace_back(around, last ? last_provoking : first_provoking);
    };
    for (uint32_t i = 0; i < count; ++i) {
        switch (topology) {
        case Topology::points: add({i}, i, i); break;
        case Topology::lines: add({2 * i, 2 * i + 1}, 2 * i, 2 * i + 1); break;
        case Topology::line_strip:
        case Topology::line_loop: add({i, i + 1}, i, i + 1); break;
        case Topology::triangles: add({3 * i, 3 * i + 1, 3 * i + 2}, 3 * i, 3 * i + 2); break;
        case Topology::triangle_strip: add({i + i % 2, i + 1 - i % 2, i + 2}, i, i + 2); break;
        case Topology::triangle_fan: add({0, i + 1, i + 2}, i + 1, i + 2); break;
        case Topology::polygon: add({0, i + 1, i + 2}, 0, 0); break;
        case Topology::quads: add({4 * i, 4 * i + 1, 4 * i + 2, 4 * i + 3}, 4 * i, 4 * i + 3); break;
        case Topology::quad_strip: add({2 * i, 2 * i + 1, 2 * i + 3, 2 * i + 2}, 2 * i, 2 * i + 3); break;
        default: break;  // Those with adjacency are in geometry/.
        }
    }
    if (topology == Topology::line_loop && count >= 2) add({count - 1, 0}, count - 1, 0);
    return all;
}

void append_run(Topology topology, const Indices& run, bool last, Indices& list) {
    for (auto [around, provoking] : primitives_of(topology, run.size(), last)) {
        std::rotate(around.begin(), std::ranges::find(around, provoking), around.end());
        for (size_t i = 0; i < around.size(); ++i) {
            if (i == 3) list.insert(list.end(), {run[around[0]], run[around[2]]});
            list.push_back(run[around[i]]);
        }
    }
}

class Primitives : public DeviceTest {
protected:
    struct Vertex {
        float x, y;
        uint32_t id;
    };

    void SetUp() override {
        const Shader vertex = shader(Stage::vertex, R"(
            float4 main(float2 at : POSITION, inout nointerpolation uint id : ID) : SV_Position { return float4(at, 0, 1); })");
        gpu().set_shaders(vertex,
                          shader(Stage::pixel, "uint main(nointerpolation uint id : ID) : SV_Target { return id; }"));
        gpu().set_input_layout(layout({{"POSITION", 0, Format::rg32_float}, {"ID", 0, Format::r32_uint}}));
        std::vector<Vertex> vertices(300);
        const auto coordinate = [&] { return static_cast<float>(random_() % 1999) / 1000 - 0.9993F; };
        for (uint32_t i = 0; i < vertices.size(); ++i) vertices[i] = {coordinate(), coordinate(), i + 1};
        gpu().set_vertex_buffer(0, buffer({.data = vertices}), sizeof(Vertex));
        gpu().set_target(picture_ = target(16, 16, Format::r32_uint));
        gpu().set_raster({.cull = Cull::back});
    }

    Indices take_picture() {
        Indices pixels = read<uint32_t>(picture_);
        gpu().clear(picture_);
        return pixels;
    }

    Indices picture_of_list(Topology topology, const Indices& list, int32_t base_vertex = 0) {
        const bool lines =
            topology == Topology::lines || topology == Topology::line_strip || topology == Topology::line_loop;
        gpu().set_topology(topology == Topology::points ? topology : lines ? Topology::lines : Topology::triangles);
        gpu().set_primitive_restart(Restart::strips);
        gpu().set_provoking_vertex(ProvokingVertex::first);
        if (list.empty()) return take_picture();
        const Buffer indices = buffer({.data = list});
        gpu().set_index_buffer(indices, IndexType::uint32);
        gpu().draw_indexed(list.size(), 0, base_vertex);
        gpu().set_index_buffer({}, IndexType::uint32);
        device().destroy(indices);
        return take_picture();
    }

    /// Too large for the context to keep a copy of Memory::gpu.
    Buffer large_buffer(Bytes data, Memory memory) {
        return buffer({.size = static_cast<uint32_t>(data.size()) + 5000, .memory = memory, .data = data});
    }

    std::mt19937 random_{1};
    Texture picture_;
};

TEST_F(Primitives, RandomDrawsMatchPlainLists) {
    constexpr uint32_t skipped = 3, base_vertex = 2;
    for (uint32_t round = 0; round < 120 && !HasFailure(); ++round) {
        SCOPED_TRACE(testing::Message() << "round " << round);
        const auto topology = static_cast<Topology>(round % 10);
        const auto restart = static_cast<Restart>(random_() % 3);
        const auto type = static_cast<IndexType>(random_() % 3);
        const bool last = random_() % 2, indexed = random_() % 4, indirect = random_() % 3 == 0;
        const uint32_t size = type == IndexType::uint8 ? 1 : type == IndexType::uint16 ? 2 : 4;
        const bool is_list = topology == Topology::points || topology == Topology::lines ||
                             topology == Topology::triangles || topology == Topology::quads;
        const bool restarts = indexed && (restart == Restart::always || (restart == Restart::strips && !is_list));
        const std::optional<uint32_t> chosen = random_() % 2 ? std::optional(7U) : std::nullopt;
        const uint32_t cut = chosen.value_or(~0U >> (32 - 8 * size));

        const uint32_t offset = topology == Topology::quads ? 1 : size;
        Indices given(random_() % 4 ? random_() % 16 : 150), run, list;
        std::vector<std::byte> bytes(size * (1 + skipped + given.size()));
        for (uint32_t i = 0; i < given.size(); ++i) {
            given[i] = !indexed ? skipped + i : random_() % 6 == 0 && (restarts || cut < 256) ? cut : random_() % 200;
            std::memcpy(&bytes[offset + size * (skipped + i)], &given[i], size);
            if (restarts && given[i] == cut) {
                append_run(topology, std::exchange(run, {}), last, list);
            } else {
                run.push_back(given[i]);
            }
        }
        append_run(topology, run, last, list);
        const Indices expected = picture_of_list(topology, list, indexed ? base_vertex : 0);

        const auto any_memory = [&] { return random_() % 3 ? Memory::gpu : Memory::dynamic; };
        const auto count = static_cast<uint32_t>(given.size());
        const Buffer arguments =
            large_buffer(Indices{0, count, 1, skipped, indexed ? base_vertex : 0, 0}, any_memory());
        gpu().set_index_buffer(large_buffer(bytes, any_memory()), type, offset);
        gpu().set_topology(topology);
        gpu().set_primitive_restart(restart, chosen);
        gpu().set_provoking_vertex(last ? ProvokingVertex::last : ProvokingVertex::first);
        // The second time, the list is one that was kept.
        for (int time = 0; time < 2; ++time) {
            const uint64_t waits = gpu().statistics().gpu_waits;
            if (indirect) {
                indexed ? gpu().draw_indexed_indirect(arguments, 4) : gpu().draw_indirect(arguments, 4);
            } else {
                indexed ? gpu().draw_indexed(count, skipped, base_vertex) : gpu().draw(count, skipped);
            }
            EXPECT_EQ(gpu().statistics().gpu_waits, waits);
            EXPECT_EQ(take_picture(), expected);
        }
    }
}

TEST_F(Primitives, AKeptListFollowsWritesAndSplitsNoPass) {
    for (const Memory memory : {Memory::gpu, Memory::dynamic}) {
        const Indices expected = picture_of_list(Topology::lines, {0, 1, 1, 2, 2, 0, 5, 6, 6, 7, 7, 5});
        const Buffer indices = large_buffer(std::array<uint8_t, 6>{10, 11, 12, 5, 6, 7}, memory);
        gpu().set_index_buffer(indices, IndexType::uint8);
        gpu().set_topology(Topology::line_loop);
        gpu().draw_indexed(3);
        take_picture();

        gpu().update(indices, std::array<uint8_t, 3>{0, 1, 2});
        const Statistics before = gpu().statistics();
        gpu().multi_draw_indexed(std::array{DrawRange{3, 0}, DrawRange{3, 3}});
        EXPECT_EQ(take_picture(), expected);
        const Statistics after = gpu().statistics();
        EXPECT_EQ(after.render_passes, before.render_passes + 1);
        EXPECT_EQ(after.draws, before.draws + 2);
        EXPECT_EQ(after.dispatches, before.dispatches);
    }
}

TEST_F(Primitives, ManyIndicesAreConvertedBySeveralGroups) {
    std::vector<uint8_t> given(9000);
    for (size_t i = 0; i < given.size(); i += 1 + random_() % 400) given[i] = random_() % 255;
    Indices list;
    append_run(Topology::line_loop, {given.begin(), given.end()}, false, list);
    const Indices expected = picture_of_list(Topology::lines, list);
    gpu().set_index_buffer(buffer({.data = given}), IndexType::uint8);
    gpu().set_topology(Topology::line_loop);
    gpu().set_primitive_restart(Restart::never);
    gpu().draw_indexed(given.size());
    EXPECT_EQ(take_picture(), expected);
}

TEST_F(Primitives, WithoutRestartTheLastShortIndexNamesAVertex) {
    std::vector<Vertex> vertices(65536, {-1, -1, 1});
    vertices[1] = {-1, 3, 2};
    vertices.back() = {3, -1, 3};
    gpu().set_vertex_buffer(0, buffer({.data = vertices}), sizeof(Vertex));
    gpu().set_index_buffer(buffer({.data = std::array<uint16_t, 3>{0, 1, 65535}}), IndexType::uint16);
    gpu().set_topology(Topology::triangle_strip);
    gpu().draw_indexed(3);
    EXPECT_THAT(take_picture(), testing::Each(0));
    gpu().set_primitive_restart(Restart::never);
    gpu().draw_indexed(3);
    EXPECT_THAT(take_picture(), testing::Each(1));
}

TEST_F(Primitives, AnIndirectCountThatNoBufferBoundsIsDrawnWhole) {
    const Shader last_quad = shader(Stage::vertex, R"(
        float4 main(uint id : SV_VertexID, out nointerpolation uint number : ID) : SV_Position {
            number = 5;
            return float4(id < 70000 ? 0 : float2(id % 4 < 2 ? -1 : 1, (id + 1) % 4 < 2 ? -1 : 1), 0, 1);
        })");
    gpu().set_shader(Stage::vertex, last_quad);
    gpu().set_topology(Topology::quads);
    gpu().draw_indirect(large_buffer(Indices{70004, 1, 0, 0}, Memory::gpu));
    EXPECT_THAT(take_picture(), testing::Each(5));
}

TEST_F(Primitives, AFanPastTheEndOfItsVertexBufferIsWarnedOf) {
    gpu().set_topology(Topology::triangle_fan);
    gpu().draw(4, 296);
    EXPECT_THAT(take_warnings(), testing::IsEmpty());
    gpu().draw(4, 297);
    expect_warning(ErrorCode::out_of_bounds, "301 vertices");
}

TEST_F(Primitives, SeveralDrawsInOneCall) {
    Indices list(24);
    std::iota(list.begin(), list.begin() + 12, 30);
    std::iota(list.begin() + 12, list.end(), 3);
    const Indices expected = picture_of_list(Topology::triangles, list);
    EXPECT_THAT(expected, testing::Contains(testing::Gt(0U)));
    gpu().multi_draw(std::array{DrawRange{12, 30}, DrawRange{12, 3}});
    EXPECT_EQ(take_picture(), expected);
    const Buffer arguments = buffer({.data = Indices{12, 1, 30, 0, 0, 0, 12, 1, 3, 0, 0}});
    gpu().multi_draw_indirect(arguments, 0, 2, 24);
    EXPECT_EQ(take_picture(), expected);
    Indices counting(50);
    std::iota(counting.begin(), counting.end(), 0);
    gpu().set_index_buffer(buffer({.data = counting}), IndexType::uint32);
    gpu().multi_draw_indexed_indirect(arguments, 0, 2, 24);
    EXPECT_EQ(take_picture(), expected);

    gpu().multi_draw_indirect(arguments, 0, 3, 24);
    EXPECT_THAT(take_errors(), testing::ElementsAre(testing::Field(&Error::code, ErrorCode::out_of_bounds)));
}

TEST_F(Primitives, APersistentMappingIsDrawnFromWhileItLasts) {
    const Buffer vertices = buffer({.size = 6 * sizeof(Vertex), .persistent = true});
    Mapping mapping = gpu().map(vertices, Map::persistent);
    gpu().set_vertex_buffer(0, vertices, sizeof(Vertex));
    for (const uint32_t id : {1U, 2U}) {
        mapping.write(std::array<Vertex, 3>{{{-1, -1, id}, {-1, 3, id}, {3, -1, id}}}, (id - 1) * 3 * sizeof(Vertex));
        gpu().draw(3, (id - 1) * 3);
        EXPECT_THAT(take_picture(), testing::Each(id));
    }
    gpu().fill(vertices, 0x07070707);
    gpu().set_vertex_buffer(0, {}, 0);
    device().destroy(vertices);
    gpu().finish();
    gpu().finish();
    EXPECT_THAT(std::vector(mapping.data(), mapping.data() + mapping.size()), testing::Each(std::byte{7}));

    EXPECT_FALSE(gpu().map(buffer({.size = 4}), Map::persistent));
    EXPECT_THAT(take_errors(), testing::ElementsAre(testing::Field(&Error::code, ErrorCode::wrong_usage)));
}

using KeptListsOnTheNullBackend = NullDeviceTest;

TEST_F(KeptListsOnTheNullBackend, TakeNoMoreMemoryWhenDrawnAgainAndStayWithinTheirLimit) {
    gpu().set_target(target());
    use_pixel_shader(tint_hlsl);
    gpu().set_topology(Topology::line_loop);
    gpu().set_index_buffer(buffer({.size = 2 << 20}), IndexType::uint8);
    const auto bytes_after = [&](uint32_t first_index) {
        gpu().draw_indexed(1 << 20, first_index);
        gpu().finish();
        return null().live_bytes.load();
    };
    const int64_t first = bytes_after(0);
    EXPECT_EQ(bytes_after(0), first);
    EXPECT_GT(bytes_after(1), first);
    for (uint32_t other = 2; other < 30; ++other) EXPECT_LT(bytes_after(other), first + (64 << 20));
}

}  // namespace
}  // namespace planish::test
