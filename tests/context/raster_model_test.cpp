// Random multi-draws, wide lines, logic operations and stencil transfers, against the same done on the CPU.
#include <numeric>
#include <random>

#include "support/device.h"

namespace planish::test {
namespace {

class RasterModel : public DeviceTest, public testing::WithParamInterface<uint32_t> {
protected:
    static constexpr uint32_t side = 8, cells = side * side, first_line_vertex = 3 * cells;

    void SetUp() override {
        color_ = target(side, side, Format::r8_uint);
        depth_ = target(side, side, Format::d24_unorm_s8_uint);
        pixel_ = shader(Stage::pixel, "uint bits; uint main() : SV_Target { return bits; }");
        const Shader vertex = shader(Stage::vertex, R"(
            float4 main(float2 at : AT) : SV_Position { return float4(at.x / 4 - 1, 1 - at.y / 4, 0, 1); })");
        std::vector<uint16_t> indices(first_line_vertex);
        std::iota(indices.begin(), indices.end(), 0);
        gpu().set_shaders(vertex, pixel_);
        gpu().set_input_layout(layout({{"AT", 0, Format::rg32_float}}));
        gpu().set_vertex_buffer(0, buffer({.data = positions()}), 2 * sizeof(float));
        gpu().set_index_buffer(buffer({.data = indices}), IndexType::uint16);
        gpu().set_target(color_, depth_);
    }

    void step() {
        switch (below(5)) {
        case 0: return draw_cells(false);
        case 1: return draw_cells(true);
        case 2: return draw_row();
        case 3: return write_stencil();
        default: return compare();
        }
    }

    void compare() {
        EXPECT_EQ(read<uint8_t>(color_), colors_);
        EXPECT_EQ(gpu().read_stencil(depth_).value(), stencils_);
    }

private:
    /// A triangle over the centre of each pixel, and then a line through each row.
    static std::vector<float> positions() {
        std::vector<float> all;
        for (uint32_t cell = 0; cell < cells; ++cell) {
            const uint32_t row = cell / side;
            const auto x = static_cast<float>(cell % side), y = static_cast<float>(row);
            all.insert(all.end(), {x + 0.25F, y + 0.25F, x + 1, y + 0.25F, x + 0.25F, y + 1});
        }
        for (uint32_t row = 0; row < side; ++row) all.insert(all.end(), {0, row + 0.5F, side, row + 0.5F});
        return all;
    }

    uint32_t below(uint32_t limit) { return random_() % limit; }

    void choose_paint() {
        constexpr LogicOp ops[] = {LogicOp::copy, LogicOp::xor_, LogicOp::nand};
        op_ = ops[below(std::size(ops))];
        bits_ = below(256);
        gpu().set_blend({.targets = {TargetBlend{.logic = op_}}});
        gpu().set_uniform(pixel_, "bits", bits_);
    }

    void paint(uint32_t cell) {
        uint8_t& held = colors_[cell];
        held = op_ == LogicOp::copy ? bits_ : op_ == LogicOp::xor_ ? bits_ ^ held : ~(bits_ & held);
    }

    void draw_cells(bool indexed) {
        choose_paint();
        const uint32_t draws = 1 + below(3);
        std::vector<uint32_t> arguments;
        for (uint32_t draw = 0; draw < draws; ++draw) {
            const uint32_t count = below(4), first = below(cells - count);
            arguments.insert(arguments.end(), {3 * count, 1, 3 * first, 0, 0});
            for (uint32_t cell = first; cell < first + count; ++cell) paint(cell);
        }
        const Buffer held = buffer({.memory = below(2) ? Memory::gpu : Memory::dynamic, .data = arguments});
        gpu().set_topology(Topology::triangles);
        if (indexed) {
            gpu().multi_draw_indexed_indirect(held, 0, draws);
        } else {
            gpu().multi_draw_indirect(held, 0, draws, 5 * sizeof(uint32_t));
        }
        device().destroy(held);
    }

    void draw_row() {
        choose_paint();
        const uint32_t reach = below(3), row = reach + below(side - 2 * reach);
        gpu().set_raster({.line_width = 2.0F * reach + 1});
        gpu().set_topology(Topology::lines);
        gpu().draw(2, first_line_vertex + 2 * row);
        for (uint32_t cell = (row - reach) * side; cell < (row + reach + 1) * side; ++cell) paint(cell);
    }

    void write_stencil() {
        const uint32_t x = below(side), y = below(side), width = 1 + below(side - x), height = 1 + below(side - y);
        std::vector<std::byte> values(width * height);
        for (uint32_t i = 0; i < values.size(); ++i)
            stencils_[(y + i / width) * side + x + i % width] = values[i] = static_cast<std::byte>(below(256));
        gpu().update_stencil(depth_, {values}, {x, y, 0, width, height});
    }

    std::mt19937 random_{GetParam()};
    Texture color_, depth_;
    Shader pixel_;
    LogicOp op_ = LogicOp::copy;
    uint32_t bits_ = 0;
    std::vector<uint8_t> colors_ = std::vector<uint8_t>(cells);
    std::vector<std::byte> stencils_ = std::vector<std::byte>(cells);
};

INSTANTIATE_TEST_SUITE_P(Seeds, RasterModel, testing::Values(1, 2));

TEST_P(RasterModel, MatchesTheCpu) {
    for (int i = 0; i < 150 && !HasFailure(); ++i) step();
    compare();
}

}  // namespace
}  // namespace planish::test
