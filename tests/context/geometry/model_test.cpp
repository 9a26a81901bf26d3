/// Random draws, against a model of primitive assembly, a geometry shader and stream output on the CPU.
#include <algorithm>
#include <random>

#include "support/device.h"

namespace planish::test {
namespace {

using Words = std::vector<uint32_t>;
using Primitives = std::vector<Words>;

/// From table 10.1 of OpenGL 4.6, which counts vertices from one.
Words strip_with_adjacency(uint32_t i, uint32_t triangles, bool last) {
    const uint32_t behind = i == 0 ? 2 : 2 * i - 1, ahead = i + 1 == triangles ? 2 * i + 6 : 2 * i + 7;
    Words corners = i % 2 ? Words{2 * i + 3, behind, 2 * i + 1, 2 * i + 4, 2 * i + 5, ahead}
                          : Words{2 * i + 1, behind, 2 * i + 3, ahead, 2 * i + 5, 2 * i + 4};
    if (i % 2 && !last) std::rotate(corners.begin(), corners.begin() + 2, corners.end());
    for (uint32_t& corner : corners) --corner;
    return corners;
}

/// The primitives of one run, as places in it. From section 10.1 of OpenGL 4.6 with the last vertex provoking, and from
/// the chapter "Drawing Commands" of Vulkan 1.3 with the first.
Primitives assemble(Topology topology, uint32_t count, bool last) {
    Primitives all;
    const auto add = [&](const Words& corners) {
        if (*std::ranges::max_element(corners) < count) all.push_back(corners);
    };
    const auto add_quad = [&](uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
        if (std::max({a, b, c, d}) >= count) return;
        add({a, b, last ? d : c});
        add(last ? Words{b, c, d} : Words{a, c, d});
    };
    for (uint32_t i = 0; i < count; ++i) {
        switch (topology) {
        case Topology::points: add({i}); break;
        case Topology::lines: add({2 * i, 2 * i + 1}); break;
        case Topology::line_strip:
        case Topology::line_loop: add({i, i + 1}); break;
        case Topology::triangles: add({3 * i, 3 * i + 1, 3 * i + 2}); break;
        case Topology::triangle_strip:
            add(i % 2 == 0 ? Words{i, i + 1, i + 2} : last ? Words{i + 1, i, i + 2} : Words{i, i + 2, i + 1});
            break;
        case Topology::triangle_fan: add(last ? Words{0, i + 1, i + 2} : Words{i + 1, i + 2, 0}); break;
        case Topology::polygon: add(last ? Words{i + 1, i + 2, 0} : Words{0, i + 1, i + 2}); break;
        case Topology::quads: add_quad(4 * i, 4 * i + 1, 4 * i + 2, 4 * i + 3); break;
        case Topology::quad_strip:
            last ? add_quad(2 * i + 2, 2 * i, 2 * i + 1, 2 * i + 3) : add_quad(2 * i, 2 * i + 1, 2 * i + 3, 2 * i + 2);
            break;
        case Topology::lines_adjacency: add({4 * i, 4 * i + 1, 4 * i + 2, 4 * i + 3}); break;
        case Topology::line_strip_adjacency: add({i, i + 1, i + 2, i + 3}); break;
        case Topology::triangles_adjacency: add({6 * i, 6 * i + 1, 6 * i + 2, 6 * i + 3, 6 * i + 4, 6 * i + 5}); break;
        case Topology::triangle_strip_adjacency:
            if (2 * i + 6 <= count) add(strip_with_adjacency(i, count / 2 - 2, last));
            break;
        }
    }
    if (topology == Topology::line_loop && count >= 2) add({count - 1, 0});
    return all;
}

Words without_adjacency(const Words& corners) {
    if (corners.size() == 4) return {corners[1], corners[2]};
    return corners.size() == 6 ? Words{corners[0], corners[2], corners[4]} : corners;
}

enum class Emits : uint8_t {
    all,          ///< One strip, as long as it may be.
    some,         ///< How much, and where its strips end, depend on its input.
    each_corner,  ///< Copies of its input, with each corner changed alike.
};

/// A geometry shader, or with no vertices none.
struct Stages {
    GeometryLayout layout;
    Emits emits = Emits::all;
};

std::ostream& operator<<(std::ostream& to, const Stages& stages) {
    const GeometryLayout& layout = stages.layout;
    return to << vertices_of(layout.input) << "_to_" << vertices_of(layout.output) << "_" << layout.max_vertices;
}

constexpr std::string_view shared_hlsl = R"(
    struct Vertex { float4 position : SV_Position; nointerpolation uint value : VALUE; };
    Vertex vertex_of(uint value) {
        Vertex vertex = {float4((uint2(value >> 8, value >> 14) & 63) / 32.0 - 0.99609375, 0, 1), value};
        return vertex;
    })";

constexpr std::string_view geometry_hlsl = R"(
    [maxvertexcount(MOST)] [instance(INVOCATIONS)]
    void main(INPUT Vertex given[CORNERS], uint primitive : SV_PrimitiveID, uint invocation : SV_GSInstanceID,
              inout OUTPUT<Vertex> stream) {
        uint hash = primitive * 31 + invocation;
        for (uint corner = 0; corner < CORNERS; ++corner) hash = hash * 16777619 ^ given[corner].value;
        uint count = VARIES ? (hash >> 4) % (MOST + 2) : MOST;
        for (uint i = 0; i < count; ++i) {
            hash = hash * 1664525 + 1013904223;
            stream.Append(vertex_of(hash));
            if (VARIES && hash >> 30 == 0) stream.RestartStrip();
        }
    })";

constexpr std::string_view each_corner_hlsl = R"(
    [maxvertexcount(MOST)] [instance(INVOCATIONS)]
    void main(INPUT Vertex given[CORNERS], uint invocation : SV_GSInstanceID, inout OUTPUT<Vertex> stream) {
        for (uint copy = 0; copy < MOST / CORNERS; ++copy) {
            for (uint i = 0; i < CORNERS; ++i) stream.Append(vertex_of(given[i].value * (3 + 2 * copy) + invocation * 9999));
            stream.RestartStrip();
        }
    })";

constexpr Topology list_of[] = {Topology::points, Topology::lines, Topology::triangles};
constexpr Topology strip_of[] = {Topology::points, Topology::line_strip, Topology::triangle_strip};

/// What those shaders do.
void run_geometry(const Stages& stages, const Words& given, uint32_t primitive, bool last, Primitives& made) {
    const GeometryLayout& layout = stages.layout;
    for (uint32_t invocation = 0; invocation < layout.invocations; ++invocation) {
        if (stages.emits == Emits::each_corner) {
            for (uint32_t copy = 0; copy < layout.max_vertices / given.size(); ++copy) {
                for (uint32_t& value : made.emplace_back(given)) value = value * (3 + 2 * copy) + invocation * 9999;
            }
            continue;
        }
        const bool varies = stages.emits == Emits::some;
        uint32_t hash = primitive * 31 + invocation;
        for (const uint32_t value : given) hash = hash * 16777619 ^ value;
        const uint32_t count = varies ? (hash >> 4) % (layout.max_vertices + 2) : layout.max_vertices;
        Primitives strips(1);
        for (uint32_t i = 0; i < std::min(count, layout.max_vertices); ++i) {
            hash = hash * 1664525 + 1013904223;
            strips.back().push_back(hash);
            if (varies && hash >> 30 == 0) strips.emplace_back();
        }
        for (const Words& strip : strips) {
            for (Words corners : assemble(strip_of[static_cast<size_t>(layout.output)], strip.size(), last)) {
                for (uint32_t& corner : corners) corner = strip[corner];
                made.push_back(corners);
            }
        }
    }
}

class GeometryModel : public DeviceTest, public testing::WithParamInterface<Stages> {
protected:
    static constexpr uint32_t untouched = 0xCDCDCDCD, buffer_words = 1024, first_word = 67;
    /// In words. Buffer 0 has a gap before each value.
    static constexpr uint32_t strides[] = {3, 1};

    struct Call {
        Topology topology = Topology::points;
        bool last = false, indexed = false, indirect = false;
        Restart restart = Restart::never;
        uint32_t index_size = 4, restart_index = 0;
        Words indices;
        DrawRange range;
    };

    uint32_t below(uint32_t end) { return random_() % end; }
    bool has_geometry_shader() const { return GetParam().layout.max_vertices != 0; }

    Shader create(Stage stage, std::string_view hlsl, const SourceDesc& desc = {}) {
        const StreamOutputDesc output{{{"", 0, 0, 1}, {"VALUE"}, {.semantic = "VALUE", .buffer = 1}}, {12}};
        const ShaderCode code = compile(std::string(shared_hlsl).append(hlsl), stage, desc);
        return device().create_shader(with_stream_output(code, output).value()).value();
    }

    void SetUp() override {
        vertex_ = create(Stage::vertex, R"(
            Vertex main(uint own : OWN, uint copy : COPY, uint instance : SV_InstanceID) {
                return vertex_of(own + copy * 3 + instance * 0x12345);
            })");
        plain_ = create(Stage::vertex, "Vertex main(uint own : OWN) { return vertex_of(own); }");
        const auto& [layout, emits] = GetParam();
        constexpr const char* inputs[] = {"point", "line", "triangle", "lineadj", "triangleadj"};
        constexpr const char* outputs[] = {"PointStream", "LineStream", "TriangleStream"};
        if (has_geometry_shader()) {
            geometry_ = create(Stage::geometry, emits == Emits::each_corner ? each_corner_hlsl : geometry_hlsl,
                               {{{"MOST", std::to_string(layout.max_vertices)},
                                 {"INVOCATIONS", std::to_string(layout.invocations)},
                                 {"CORNERS", std::to_string(vertices_of(layout.input))},
                                 {"INPUT", inputs[static_cast<size_t>(layout.input)]},
                                 {"OUTPUT", outputs[static_cast<size_t>(layout.output)]},
                                 {"VARIES", emits == Emits::some ? "true" : "false"}}});
        }
        gpu().set_shader(
            Stage::pixel,
            shader(Stage::pixel, "uint main(nointerpolation uint value : VALUE) : SV_Target { return value; }"));
        gpu().set_input_layout(this->layout({{"OWN", 0, Format::r32_uint}, {"COPY", 0, Format::r32_uint, 1, 0, 2}}));
        for (uint32_t& value : values_) value = random_();
        values_buffer_ = buffer({.data = values_});
        gpu().set_vertex_buffer(1, values_buffer_, 4);
        gpu().set_target(picture_ = target(16, 16, Format::r32_uint));
        gpu().set_raster({.cull = Cull::back});
        for (Buffer& each : targets_) each = buffer({.size = 4 * buffer_words});
        generated_ = device().create_query(QueryType::primitives_generated).value();
        written_ = device().create_query(QueryType::primitives_written).value();
    }

    Call random_call(Topology topology) {
        Call call{topology,      below(2) != 0, below(3) != 0, below(3) == 0, static_cast<Restart>(below(3)),
                  1U << below(3)};
        call.restart_index = below(2) ? 17 : UINT32_MAX >> (32 - 8 * call.index_size);
        call.range = {below(24), below(5), static_cast<int32_t>(call.indexed ? below(5) : 0), 1 + below(3), below(3)};
        call.indices.resize(call.range.first + call.range.count + 1);
        for (uint32_t& index : call.indices) index = below(9) ? below(30) : 17;
        if (restarts(call)) std::ranges::replace(call.indices, 17U, call.restart_index);
        return call;
    }

    static bool restarts(const Call& call) {
        constexpr Topology lists[] = {Topology::points, Topology::lines,           Topology::triangles,
                                      Topology::quads,  Topology::lines_adjacency, Topology::triangles_adjacency};
        const bool is_list = std::ranges::count(lists, call.topology);
        return call.indexed && (call.restart == Restart::always || (call.restart == Restart::strips && !is_list));
    }

    Primitives model(const Call& call) {
        Primitives runs(1), made;
        for (uint32_t i = call.range.first; i < call.range.first + call.range.count; ++i) {
            if (restarts(call) && call.indices[i] == call.restart_index) {
                runs.emplace_back();
            } else {
                runs.back().push_back(call.indexed ? call.indices[i] + call.range.base_vertex : i);
            }
        }
        const bool sees_adjacency = GetParam().layout.input >= PrimitiveKind::lines_adjacency;
        for (uint32_t instance = 0; instance < call.range.instances; ++instance) {
            const uint32_t added = values_[call.range.first_instance + instance / 2] * 3 + instance * 0x12345;
            uint32_t primitive = 0;
            for (const Words& run : runs) {
                for (Words corners : assemble(call.topology, run.size(), call.last)) {
                    if (!sees_adjacency) corners = without_adjacency(corners);
                    for (uint32_t& corner : corners) corner = values_[run[corner]] + added;
                    if (!has_geometry_shader()) made.push_back(corners);
                    if (has_geometry_shader()) run_geometry(GetParam(), corners, primitive++, call.last, made);
                }
            }
        }
        return made;
    }

    /// Once the GPU has written a buffer, the CPU no longer knows what it holds.
    Buffer gpu_only(Bytes bytes) {
        const Buffer source = buffer({.data = bytes}), copy = buffer({.size = static_cast<uint32_t>(bytes.size())});
        gpu().copy(copy, source);
        return copy;
    }

    void draw(const Call& call) {
        gpu().set_topology(call.topology);
        gpu().set_provoking_vertex(call.last ? ProvokingVertex::last : ProvokingVertex::first);
        gpu().set_primitive_restart(call.restart, call.restart_index);
        std::vector<std::byte> bytes(call.index_size * call.indices.size());
        for (size_t i = 0; i < call.indices.size(); ++i)
            std::memcpy(&bytes[i * call.index_size], &call.indices[i], call.index_size);
        const Buffer indices = below(2) ? gpu_only(bytes) : buffer({.memory = Memory::dynamic, .data = bytes});
        constexpr IndexType types[] = {IndexType::uint8, IndexType::uint16, IndexType::uint32};
        gpu().set_index_buffer(indices, types[call.index_size / 2]);

        const auto [count, first, base, instances, first_instance] = call.range;
        if (!call.indirect)
            return call.indexed ? gpu().multi_draw_indexed({&call.range, 1}) : gpu().multi_draw({&call.range, 1});
        if (!call.indexed) return gpu().draw_indirect(gpu_only(Words{0, count, instances, first, first_instance}), 4);
        gpu().draw_indexed_indirect(
            gpu_only(Words{count, instances, first, static_cast<uint32_t>(base), first_instance}));
    }

    Words take_picture() {
        Words pixels = read<uint32_t>(picture_);
        gpu().clear(picture_);
        return pixels;
    }

    /// By an ordinary draw of a list, whose first corners provoke.
    void draw_expected(const Primitives& primitives, bool last) {
        Words list;
        for (Words corners : primitives) {
            if (last) std::rotate(corners.begin(), corners.end() - 1, corners.end());
            list.insert(list.end(), corners.begin(), corners.end());
        }
        if (list.empty()) return;
        gpu().set_shader(Stage::vertex, plain_);
        gpu().set_shader(Stage::geometry, {});
        gpu().set_topology(list_of[primitives[0].size() - 1]);
        gpu().set_provoking_vertex(ProvokingVertex::first);
        gpu().set_vertex_buffer(0, buffer({.data = list}), 4);
        gpu().draw(list.size());
    }

    /// Two draws, of which the second appends after a pause.
    void check(Topology topology) {
        const std::array calls{random_call(topology), random_call(topology)};
        const std::array<uint32_t, 2> rooms{below(2) ? 900 : below(150), below(2) ? 300 : below(50)};  // In words.
        std::array<StreamTarget, 2> targets;
        for (size_t i = 0; i < targets.size(); ++i) {
            gpu().fill(targets_[i], untouched);
            targets[i].range = {targets_[i], 4 * first_word, 4 * rooms[i]};
        }
        gpu().set_shader(Stage::vertex, vertex_);
        gpu().set_shader(Stage::geometry, geometry_);
        gpu().set_vertex_buffer(0, values_buffer_, 4);
        const uint64_t waits = gpu().statistics().gpu_waits;
        gpu().begin_query(generated_);
        gpu().begin_query(written_);
        for (const Call& call : calls) {
            gpu().set_stream_output(targets);
            draw(call);
            gpu().set_stream_output({});
            for (StreamTarget& each : targets) each.append = true;
        }
        gpu().end_query(generated_);
        gpu().end_query(written_);
        EXPECT_EQ(gpu().statistics().gpu_waits, waits);
        const Words picture = take_picture();

        std::array<Words, 2> expected{Words(buffer_words, untouched), Words(buffer_words, untouched)};
        uint32_t generated = 0, written = 0, vertices = 0;
        for (const Call& call : calls) {
            const Primitives made = model(call);
            draw_expected(made, call.last);
            generated += made.size();
            for (const Words& corners : made) {
                const uint32_t end = vertices + corners.size();
                if (end * strides[0] > rooms[0] || end * strides[1] > rooms[1]) continue;
                ++written;
                for (const uint32_t value : corners) {
                    expected[0][first_word + vertices * strides[0] + 1] = value;
                    expected[1][first_word + vertices++] = value;
                }
            }
        }
        EXPECT_EQ(picture, take_picture());
        EXPECT_EQ(gpu().query_result(generated_, true), generated);
        EXPECT_EQ(gpu().query_result(written_, true), written);
        for (size_t i = 0; i < targets.size(); ++i)
            EXPECT_EQ(read<uint32_t>(targets_[i]), expected[i]) << "buffer " << i;
        total_written_ += written;
    }

    std::mt19937 random_{21};
    std::array<uint32_t, 64> values_{};
    std::array<Buffer, 2> targets_;
    Buffer values_buffer_;
    Shader vertex_, geometry_, plain_;
    Texture picture_;
    Query generated_, written_;
    uint32_t total_written_ = 0;
};

TEST_P(GeometryModel, AgreesOnPixelsBuffersAndCounts) {
    std::vector<Topology> topologies;
    for (uint32_t i = 0; i <= static_cast<uint32_t>(Topology::triangle_strip_adjacency); ++i) {
        const auto topology = static_cast<Topology>(i);
        const bool fits = assemble(topology, 6, false)[0].size() == vertices_of(GetParam().layout.input);
        if (fits || !has_geometry_shader()) topologies.push_back(topology);
    }
    const size_t rounds = std::max<size_t>(3 * topologies.size(), 8);
    for (size_t round = 0; round < rounds && !HasFailure(); ++round) {
        const Topology topology = topologies[round % topologies.size()];
        SCOPED_TRACE(testing::Message() << "round " << round << ", topology " << static_cast<int>(topology));
        check(topology);
    }
    EXPECT_GT(total_written_, 50U);
}

using Kind = PrimitiveKind;
INSTANTIATE_TEST_SUITE_P(, GeometryModel,
                         testing::Values(Stages{}, Stages{{Kind::points, Kind::triangles, 4, 1}},
                                         Stages{{Kind::lines, Kind::lines, 7, 2}, Emits::some},
                                         Stages{{Kind::triangles, Kind::triangles, 8, 1}, Emits::some},
                                         Stages{{Kind::lines_adjacency, Kind::points, 7, 1}, Emits::some},
                                         Stages{{Kind::triangles_adjacency, Kind::lines, 3, 3}, Emits::some},
                                         Stages{{Kind::points, Kind::lines, 9, 1}},
                                         Stages{{Kind::triangles, Kind::triangles, 3, 1}, Emits::each_corner},
                                         Stages{{Kind::lines, Kind::lines, 4, 2}, Emits::each_corner}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace planish::test
