// Vertices and indices wherever they lie, and in every format.
#include <fmt/core.h>

#include <cmath>
#include <numeric>
#include <random>

#include "context/habits/rungs.h"

namespace planish::test {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;

class VertexHabits : public OnEachRung {
protected:
    static constexpr uint32_t width = 4;

    /// Each vertex is a point that puts an attribute of that type in the next pixel.
    void use_points(std::string_view type, std::string_view value = "a") {
        gpu().set_shaders(shader(Stage::vertex, fmt::format(R"(
            void main({} a : A, uint id : SV_VertexID, uint instance : SV_InstanceID,
                      nointerpolation out float4 v : V, out float4 at : SV_Position) {{
                v = {};
                at = float4((id + instance + 0.5) / 2 - 1, 0, 0, 1);
            }})",
                                                            type, value)),
                          shader(Stage::pixel, "float4 main(nointerpolation float4 v : V) : SV_Target { return v; }"));
        gpu().set_topology(Topology::points);
        gpu().set_target(out = target(width, 1, Format::rgba32_float));
    }

    /// The first channel of each pixel, or minus one where nothing is drawn.
    std::vector<float> reds(const std::function<void()>& draw) {
        gpu().clear(out, {-1});
        draw();
        std::vector<float> values;
        for (const Float4& pixel : read<Float4>(out)) values.push_back(pixel[0]);
        return values;
    }
    std::vector<float> reds() {
        return reds([&] { gpu().draw(width); });
    }
};
PLANISH_ON_EACH_RUNG(VertexHabits);

TEST_P(VertexHabits, PastTheEndOfAVertexBufferIsZero) {
    use_points("float", "a + 1");
    const Buffer values = buffer({.data = Float4{1, 2, 3, 4}});
    gpu().set_input_layout(layout({{"A", 0, Format::r32_float}}));
    EXPECT_THAT(reds(), ElementsAre(1, 1, 1, 1));
    EXPECT_THAT(take_warnings(), testing::IsEmpty());
    gpu().set_vertex_buffer(0, values, 4, 8);
    EXPECT_THAT(reds(), ElementsAre(4, 5, 1, 1));
    expect_warning(ErrorCode::out_of_bounds, "it reads 4 vertices, but the vertex buffers hold 2");
    gpu().set_vertex_buffer(0, values, 4, 400);
    EXPECT_THAT(reds(), ElementsAre(1, 1, 1, 1));
    gpu().set_input_layout(layout({{"A", 0, Format::r32_float, 0, 0, 1}}));
    gpu().set_vertex_buffer(0, values, 4, 4);
    EXPECT_THAT(reds([&] { gpu().draw_instanced(1, width); }), ElementsAre(3, 4, 5, 1));
}

TEST_P(VertexHabits, IndicesMayBeMisalignedOrPastTheEnd) {
    use_points("float");
    gpu().set_input_layout(layout({{"A", 0, Format::r32_float}}));
    gpu().set_vertex_buffer(0, buffer({.data = Float4{1, 2, 3, 4}}), 4);
    const Buffer indices = buffer({.size = 5});
    gpu().copy(indices, buffer({.data = std::array<uint8_t, 5>{9, 3, 0, 2, 0}}));
    gpu().set_index_buffer(indices, IndexType::uint16, 1);
    EXPECT_THAT(reds([&] { gpu().draw_indexed(2); }), ElementsAre(-1, -1, 3, 4));
    expect_warning(ErrorCode::misaligned, "no multiple of 2");
    EXPECT_THAT(reds([&] { gpu().draw_indexed(1000, 1); }), ElementsAre(1, -1, 3, -1));
    expect_warning(ErrorCode::out_of_bounds, "only 1 lie in the index buffer");
}

TEST_P(VertexHabits, AnyOffsetAndStrideGiveTheSameBytes) {
    use_points("uint2", "a.x % 1000 + a.y % 1000 * 1000");
    std::mt19937 random(20);
    std::vector<uint8_t> bytes(5000);
    const Buffer order = buffer({.memory = Memory::dynamic, .data = std::array<uint16_t, 3>{2, 0, 1}});
    gpu().set_index_buffer(order, IndexType::uint16);
    const Buffer buffers[] = {buffer({.size = 5000}), buffer({.size = 5000, .memory = Memory::dynamic})};
    const InputLayout layouts[] = {layout({{"A", 0, Format::rg32_uint, 2, 0}}),
                                   layout({{"A", 0, Format::rg32_uint, 2, 3}})};
    for (int round = 0; round < 60; ++round) {
        if (round % 6 == 0) {
            std::generate(bytes.begin(), bytes.end(), random);
            for (const Buffer each : buffers) gpu().update(each, bytes);
        }
        const uint32_t moved = random() % 2, offset = random() % 40, stride = random() % 14;
        SCOPED_TRACE(fmt::format("round {}: offset {} + {}, stride {}", round, offset, 3 * moved, stride));
        gpu().set_input_layout(layouts[moved]);
        gpu().set_vertex_buffer(2, buffers[random() % 2], stride, offset);
        std::vector<float> expected;
        for (uint32_t vertex = 0; vertex < width; ++vertex) {
            uint32_t words[2];
            std::memcpy(words, &bytes[offset + 3 * moved + vertex * stride], sizeof words);
            expected.push_back(static_cast<float>(words[0] % 1000 + words[1] % 1000 * 1000));
        }
        const auto in_parts = [&] {
            gpu().draw(1);
            gpu().set_viewport({3, 0, width, 1});
            gpu().draw(1, 3);
            gpu().set_viewports({});
            gpu().draw_indexed(2, 0);
            gpu().draw_indexed(1, 2);
        };
        ASSERT_THAT(reds(in_parts), ElementsAreArray(expected));
    }
    expect_warning(ErrorCode::misaligned, "so its vertices are copied");
}

TEST_P(VertexHabits, AMeshThatIsRealignedWaitsOnlyOnce) {
    use_points("float2", "a.x");
    std::vector<int16_t> values(4096);
    std::iota(values.begin(), values.end(), 0);
    gpu().set_input_layout(layout({{"A", 0, Format::rg16_sscaled}}));
    const Buffer mesh = buffer({.data = values});
    gpu().set_vertex_buffer(0, mesh, 6);
    EXPECT_THAT(reds(), ElementsAre(0, 3, 6, 9));
    const uint64_t submissions = gpu().statistics().submissions;
    gpu().set_vertex_buffer(0, mesh, 6, 60);
    EXPECT_THAT(reds(), ElementsAre(30, 33, 36, 39));
    EXPECT_EQ(gpu().statistics().submissions, submissions + 1);
    expect_warning(ErrorCode::misaligned);
}

TEST_P(VertexHabits, APersistentBufferIsRealignedAnewForEachDraw) {
    use_points("float");
    gpu().set_input_layout(layout({{"A", 0, Format::r32_float}}));
    const Buffer mesh = buffer({.size = 20, .persistent = true});
    gpu().set_vertex_buffer(0, mesh, 5);
    Mapping mapping = gpu().map(mesh, Map::persistent);
    for (const float value : {10.0F, 20.0F, 30.0F}) {
        gpu().finish();
        mapping.write(value, 5);
        EXPECT_THAT(reds(), ElementsAre(0, value, 0, 0));
        if (value == 20) gpu().update(mesh, std::array<uint8_t, 20>{});
    }
    expect_warning(ErrorCode::misaligned);
}

TEST_P(VertexHabits, AnAttributeOfAnotherTypeKeepsItsBits) {
    gpu().set_vertex_buffer(0, buffer({.data = std::array<uint8_t, 4>{255}}), 0);
    const std::tuple<const char*, const char*, Format, float> rows[] = {
        {"int4", "a", Format::rgba8_uint, 255},
        {"uint4", "asint(a)", Format::rgba8_sint, -1},
        {"uint4", "asfloat(a)", Format::rgba8_unorm, 1},
    };
    for (const auto& [type, value, format, expected] : rows) {
        use_points(type, value);
        gpu().set_input_layout(layout({{"A", 0, format}}));
        EXPECT_THAT(reds(), testing::Each(testing::FloatEq(expected))) << type << " from " << info(format).name;
    }
    expect_warning(ErrorCode::input_layout_mismatch, "the layout gives rgba8_uint");
}

/// Decodes a format from its name alone, which lists its channels from the lowest bit, each run with its width.
Float4 decode_by_name(std::string_view name, const uint8_t* bytes) {
    const std::string_view type = name.substr(name.find('_') + 1);
    const bool is_signed = type[0] == 's' || type == "fixed";
    Float4 color{0, 0, 0, 1};
    uint32_t bit = 0;
    for (size_t at = 0; name[at] != '_';) {
        const size_t digits = name.find_first_of("0123456789", at), end = name.find_first_not_of("0123456789", digits);
        const int bits = std::stoi(std::string(name.substr(digits, end - digits)));
        for (; at < digits; ++at, bit += bits) {
            int64_t raw = 0;
            for (int i = 0; i < bits; ++i) raw |= int64_t{bytes[(bit + i) / 8] >> (bit + i) % 8 & 1} << i;
            if (is_signed && raw >> (bits - 1)) raw -= int64_t{1} << bits;
            auto value = static_cast<double>(raw);
            if (type.ends_with("norm")) value = std::max(value / (std::exp2(bits - is_signed) - 1), -1.0);
            if (type == "fixed") value /= 65536;
            if (type == "float") {
                const int fraction = bits == 16 ? 10 : bits - 5, exponent = static_cast<int>(raw >> fraction & 31);
                const auto mantissa = static_cast<double>(raw % (1 << fraction) + (exponent ? 1 << fraction : 0));
                value = std::ldexp(raw >> 15 ? -mantissa : mantissa, std::max(exponent, 1) - 15 - fraction);
            }
            color[std::string_view("rgba").find(name[at])] = static_cast<float>(value);
        }
        at = end;
    }
    return color;
}

TEST_P(VertexHabits, EveryFormatGivesTheValuesThatItsNameSays) {
    std::vector<uint8_t> bytes(16 * width);
    std::generate(bytes.begin(), bytes.end(), std::mt19937(4));
    for (uint8_t& byte : bytes) byte &= 0xBB;  // No float of any width is then infinite.
    const Buffer vertices = buffer({.data = bytes});
    std::vector<Format> formats{Format::bgra8_unorm,   Format::rgb10a2_unorm, Format::rgb10a2_uint,
                                Format::rg11b10_float, Format::b5g6r5_unorm,  Format::bgr5a1_unorm,
                                Format::bgra4_unorm,   Format::abgr4_unorm,   Format::a1bgr5_unorm,
                                Format::bgr10a2_unorm};
    for (auto index = static_cast<uint8_t>(Format::rgb8_unorm); info(Format{index}).channels; ++index)
        formats.push_back(Format{index});
    for (const char* type : {"float4", "uint4", "int4"}) {
        use_points(type);
        gpu().set_vertex_buffer(0, vertices, 16);
        const FormatKind kind = type[0] == 'f'   ? FormatKind::real
                                : type[0] == 'u' ? FormatKind::uint
                                                 : FormatKind::sint;
        for (const Format format : formats) {
            if (info(format).kind != kind) continue;
            SCOPED_TRACE(info(format).name);
            ASSERT_TRUE(device().support(format).vertex);
            gpu().set_input_layout(layout({{"A", 0, format}}));
            gpu().draw(width);
            const std::vector<Float4> found = read<Float4>(out);
            for (uint32_t i = 0; i < 4 * width; ++i) {
                const float expected = decode_by_name(info(format).name, &bytes[i / 4 * 16])[i % 4];
                EXPECT_NEAR(found[i / 4][i % 4], expected, 3e-7 * std::abs(expected));
            }
        }
    }
}

}  // namespace
}  // namespace planish::test
