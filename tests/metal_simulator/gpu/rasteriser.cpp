#include "metal_simulator/gpu/rasteriser.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace planish::simulator {
namespace {

/// Positions are in 256ths of a pixel.
constexpr int32_t subpixels = 256;
using Offset = std::array<int32_t, 2>;
constexpr Offset pixel_centre{128, 128};

/// Metal's default positions: those for n samples start at n - 1.
constexpr Offset standard_positions[] = {
    {128, 128}, {192, 192}, {64, 64}, {96, 32},  {224, 96}, {32, 160},  {160, 224}, {144, 80},
    {112, 176}, {208, 144}, {80, 48}, {48, 208}, {16, 112}, {176, 240}, {240, 16},
};

bool stores_to_memory(const air::Function& function) {
    const auto stores = [](const air::Argument& argument) { return argument.access >= air::Access::write; };
    return std::ranges::any_of(function.buffers, stores) || std::ranges::any_of(function.textures, stores);
}

}  // namespace

/// An edge function: positive inside.
struct Rasteriser::Plane {
    int64_t per_x, per_y, constant;
    int64_t least;  ///< 0 where the edge itself counts, otherwise 1.

    int64_t at(int32_t x, int32_t y, Offset offset) const {
        return per_x * (int64_t{x} * subpixels + offset[0]) + per_y * (int64_t{y} * subpixels + offset[1]) + constant;
    }
};

struct Rasteriser::Setup {
    std::array<ScreenVertex, 3> vertices;
    std::array<Plane, 3> edges;  ///< Each is opposite its vertex.
    double area, depth_bias;

    Weights barycentric(int32_t x, int32_t y, Offset offset) const {
        return {edges[0].at(x, y, offset) / area, edges[1].at(x, y, offset) / area, edges[2].at(x, y, offset) / area};
    }

    double linear(const Weights& at, double ScreenVertex::*field) const {
        const double first = vertices[0].*field;
        return first + at[1] * (vertices[1].*field - first) + at[2] * (vertices[2].*field - first);
    }

    /// Corrected for perspective, and for the vertices of the unclipped primitive.
    Weights weights(const Weights& at) const {
        Weights sum{};
        const double w = 1 / linear(at, &ScreenVertex::inverse_w);
        for (size_t i = 0; i < 3; ++i) {
            for (size_t j = 0; j < 3; ++j) sum[j] += at[i] * vertices[i].inverse_w * w * vertices[i].weights[j];
        }
        return sum;
    }
};

Rasteriser::Rasteriser(const Draw& draw)
    : draw_(draw),
      function_(draw.program->fragment ? &draw.program->fragment->function() : nullptr),
      sample_positions_(standard_positions + draw.framebuffer.samples - 1, draw.framebuffer.samples) {
    if (!function_) return;
    const auto& colors = function_->outputs;
    const size_t second = std::ranges::find(colors, 1U, &air::Varying::blend_source) - colors.begin();
    for (size_t i = 0; i < colors.size(); ++i) {
        if (i == second) continue;
        const uint32_t logical = colors[i].index;
        if (logical == 0 && draw.program->alpha_to_coverage) coverage_alpha_ = i;
        if (!draw.program->formats[logical]) continue;
        outputs_.push_back({&draw.framebuffer.colors[draw.state.physical_index[logical]],
                            &draw.program->blends[logical], i, second < colors.size() ? second : i});
    }
    writes_depth_ = has_builtin(function_->builtin_outputs, "depth");
    writes_stencil_ = has_builtin(function_->builtin_outputs, "stencil");
    writes_mask_ = has_builtin(function_->builtin_outputs, "sample_mask");
    // ANGLE's emulate_alpha_to_coverage.
    if (writes_mask_ && !draw.fragment_bindings.apple_gpu) coverage_alpha_.reset();
    reads_point_coord_ = has_builtin(function_->builtin_inputs, "point_coord");
    depends_on_inputs_alone_ =
        !stores_to_memory(*function_) && std::ranges::all_of(function_->builtin_inputs, [](const std::string& name) {
            return name == "front_facing" || name == "primitive_id";
        });
}

const Viewport& Rasteriser::viewport_of(const air::Vertex& vertex) const {
    return draw_.state.viewports[vertex.viewport < draw_.state.viewports.size() ? vertex.viewport : 0];
}

void Rasteriser::begin(const Corners& corners, uint32_t id, bool is_front) {
    const air::Vertex& first = *corners[0];
    corners_ = corners;
    is_front_ = is_front;
    has_result_ = false;
    layer_ = first.layer < draw_.framebuffer.layers ? first.layer : 0;

    const Viewport& view = viewport_of(first);
    const Scissor& scissor = draw_.state.scissors[first.viewport < draw_.state.scissors.size() ? first.viewport : 0];
    const auto limit = [&](size_t axis, double from, double size, double least, double most) {
        low_[axis] = std::clamp(std::ceil(std::min(from, from + size) - 0.5), least, least + most);
        high_[axis] = std::clamp(std::ceil(std::max(from, from + size) - 0.5), least, least + most);
        centre_[axis] = from + size * (0.5 + (axis ? -0.5 : 0.5) * first.position[axis] / first.position[3]);
    };
    limit(0, view.x, view.width, scissor.x, scissor.width);
    limit(1, view.y, view.height, scissor.y, scissor.height);
    depth_range_ = {std::min(view.near, view.far), std::max(view.near, view.far)};

    varying_.clear();
    for (size_t i = 0; function_ && i < function_->inputs.size(); ++i) {
        const size_t link = draw_.program->links[i];
        const Texel& value = first.outputs[link];
        const air::Varying& input = function_->inputs[i];
        const bool flat = input.interpolation == air::Interpolation::flat || input.scalar < air::Scalar::f16;
        if (!flat && (value != corners[1]->outputs[link] || value != corners[2]->outputs[link])) varying_.push_back(i);
        for (air::Fragment& fragment : quad_) fragment.inputs[i] = value;
    }
    for (air::Fragment& fragment : quad_) {
        fragment.front_facing = is_front;
        fragment.primitive_id = id;
        fragment.layer = first.layer;
        fragment.viewport = first.viewport;
        fragment.sample_count = draw_.framebuffer.samples;
    }
}

void Rasteriser::fill(std::array<ScreenVertex, 3> triangle, double depth_bias) {
    std::array<std::array<int64_t, 2>, 3> p;
    for (size_t i = 0; i < 3; ++i)
        p[i] = {std::llrint(triangle[i].x * subpixels), std::llrint(triangle[i].y * subpixels)};
    const int64_t area = (p[1][0] - p[0][0]) * (p[2][1] - p[0][1]) - (p[2][0] - p[0][0]) * (p[1][1] - p[0][1]);
    if (area == 0) return;
    if (area < 0) {
        std::swap(p[1], p[2]);
        std::swap(triangle[1], triangle[2]);
    }

    Setup setup{triangle, {}, static_cast<double>(std::abs(area)), depth_bias};
    for (size_t i = 0; i < 3; ++i) {
        const auto &from = p[(i + 1) % 3], &to = p[(i + 2) % 3];
        const int64_t per_x = from[1] - to[1], per_y = to[0] - from[0];
        const bool top_or_left = per_x > 0 || (per_x == 0 && per_y > 0);
        setup.edges[i] = {per_x, per_y, -per_x * from[0] - per_y * from[1], top_or_left ? 0 : 1};
    }
    Offset low, high;
    for (size_t axis = 0; axis < 2; ++axis) {
        low[axis] = std::max<int64_t>(std::min({p[0][axis], p[1][axis], p[2][axis]}) / subpixels, low_[axis]);
        high[axis] = std::min<int64_t>(std::max({p[0][axis], p[1][axis], p[2][axis]}) / subpixels + 1, high_[axis]);
    }

    const auto coverage_of = [&](int32_t x, int32_t y) {
        uint32_t covered = 0;
        if (x < low[0] || x >= high[0] || y < low[1] || y >= high[1]) return covered;
        for (size_t i = 0; i < sample_positions_.size(); ++i) {
            const auto inside = [&](const Plane& edge) { return edge.at(x, y, sample_positions_[i]) >= edge.least; };
            if (inside(setup.edges[0]) && inside(setup.edges[1]) && inside(setup.edges[2])) covered |= 1U << i;
        }
        return covered;
    };
    const bool per_sample = function_ && function_->per_sample;
    for (int32_t y = low[1] & ~1; y < high[1]; y += 2) {
        for (int32_t x = low[0] & ~1; x < high[0]; x += 2) {
            const Coverage all{coverage_of(x, y), coverage_of(x + 1, y), coverage_of(x, y + 1),
                               coverage_of(x + 1, y + 1)};
            for (uint32_t sample = 0; sample < (per_sample ? sample_positions_.size() : 1); ++sample) {
                const uint32_t mask = per_sample ? 1U << sample : ~0U;
                if ((all[0] | all[1] | all[2] | all[3]) & mask)
                    shade(setup, x, y, {all[0] & mask, all[1] & mask, all[2] & mask, all[3] & mask}, sample);
            }
        }
    }
}

void Rasteriser::shade(const Setup& setup, int32_t x, int32_t y, Coverage coverage, uint32_t sample) {
    const bool early = !function_ || function_->early_fragment_tests;
    for (int32_t i = 0; early && i < 4; ++i) coverage[i] = test(setup, x + i % 2, y + i / 2, coverage[i], nullptr);
    if (!function_) return;

    // A function with no side effect, given the same inputs throughout a primitive, is run for one quad of it.
    if (!has_result_) {
        has_result_ = depends_on_inputs_alone_ && varying_.empty() && function_->fetched_colors.empty();
        for (int32_t i = 0; i < 4; ++i) {
            interpolate(setup, x + i % 2, y + i / 2, coverage[i], sample, quad_[i]);
            quad_[i].is_helper = !coverage[i] && !has_result_;
        }
        draw_.program->fragment->run(draw_.fragment_bindings, quad_);
    }
    for (int32_t i = 0; i < 4; ++i) {
        const air::Fragment& shaded = quad_[i];
        uint32_t covered = shaded.is_helper ? 0 : coverage[i];
        if (writes_mask_) covered &= shaded.sample_mask;
        if (coverage_alpha_) {
            const float alpha = saturate(floats_of(shaded.outputs[*coverage_alpha_])[3]);
            covered &= (1U << std::lround(alpha * sample_positions_.size())) - 1;
        }
        if (!early) covered = test(setup, x + i % 2, y + i / 2, covered, &shaded);
        for (Output& output : outputs_) write(output, x + i % 2, y + i / 2, covered, shaded);
    }
}

void Rasteriser::interpolate(const Setup& setup, int32_t x, int32_t y, uint32_t covered, uint32_t sample,
                             air::Fragment& fragment) const {
    const Offset own = function_->per_sample ? sample_positions_[sample] : pixel_centre;
    const Weights here = setup.barycentric(x, y, own);
    const double z = setup.linear(here, &ScreenVertex::z) + setup.depth_bias;
    fragment.position = {x + 0.5F, y + 0.5F, static_cast<float>(z),
                         static_cast<float>(setup.linear(here, &ScreenVertex::inverse_w))};
    fragment.sample_id = sample;
    fragment.sample_mask = covered;
    for (const air::Varying& color : function_->fetched_colors) {
        const Target& target = draw_.framebuffer.colors[color.index];
        if (!covered || !target.image) continue;
        Place place = target.layer(layer_);
        place.x = x;
        place.y = y;
        place.sample = sample;
        fragment.colors[color.index] = target.image->format->decode(target.image->at(place));
    }
    if (reads_point_coord_) {
        fragment.point_coord = {static_cast<float>(0.5 + (x + 0.5 - centre_[0]) / corners_[0]->point_size),
                                static_cast<float>(0.5 + (y + 0.5 - centre_[1]) / corners_[0]->point_size)};
    }
    if (varying_.empty()) return;

    const Weights at_centre = setup.weights(function_->per_sample ? setup.barycentric(x, y, pixel_centre) : here);
    const bool partly_covered = covered && covered + 1 != 1U << sample_positions_.size();
    for (const size_t i : varying_) {
        const air::Varying& input = function_->inputs[i];
        Weights weights = at_centre;
        if (input.sampling == air::Sampling::sample) weights = setup.weights(here);
        if (input.sampling == air::Sampling::centroid && partly_covered)
            weights = setup.weights(setup.barycentric(x, y, sample_positions_[std::countr_zero(covered)]));
        if (input.interpolation == air::Interpolation::no_perspective) {
            double w = 0;
            for (size_t j = 0; j < 3; ++j) w += weights[j] *= corners_[j]->position[3];
            for (double& weight : weights) weight /= w;
        }
        const size_t link = draw_.program->links[i];
        const Float4 a = floats_of(corners_[0]->outputs[link]), b = floats_of(corners_[1]->outputs[link]),
                     c = floats_of(corners_[2]->outputs[link]);
        Float4 value;
        for (size_t j = 0; j < 4; ++j)
            value[j] = a[j] + weights[1] * (double{b[j]} - a[j]) + weights[2] * (double{c[j]} - a[j]);
        fragment.inputs[i] = value_of(value);
    }
}

uint32_t Rasteriser::test(const Setup& setup, int32_t x, int32_t y, uint32_t covered, const air::Fragment* shaded) {
    const Target &depth = draw_.framebuffer.depth, &stencil = draw_.framebuffer.stencil;
    for (uint32_t rest = depth.image || stencil.image ? covered : 0; rest; rest &= rest - 1) {
        const uint32_t sample = std::countr_zero(rest);
        const auto texel_of = [&](const Target& target, size_t offset) -> std::byte* {
            if (!target.image) return nullptr;
            Place place = target.layer(layer_);
            place.x = x;
            place.y = y;
            place.sample = sample;
            return target.image->at(place) + offset;
        };
        const double z =
            shaded && writes_depth_
                ? shaded->depth
                : setup.linear(setup.barycentric(x, y, sample_positions_[sample]), &ScreenVertex::z) + setup.depth_bias;
        const bool passed = draw_.state.tests.run(
            depth.image ? depth.image->format : nullptr, texel_of(depth, 0),
            std::clamp(z, depth_range_[0], depth_range_[1]), texel_of(stencil, stencil_offset), is_front_,
            shaded && writes_stencil_ ? shaded->stencil : draw_.state.stencil_references[is_front_]);
        if (!passed) covered &= ~(1U << sample);
    }
    for (uint32_t rest = covered; rest; rest &= rest - 1) ++samples_passed_;
    return covered;
}

void Rasteriser::write(Output& output, int32_t x, int32_t y, uint32_t covered, const air::Fragment& shaded) {
    const Image& image = *output.target->image;
    Place place = output.target->layer(layer_);
    place.x = x;
    place.y = y;
    for (; covered; covered &= covered - 1) {
        place.sample = std::countr_zero(covered);
        std::byte* texel = image.at(place);
        std::array<Texel, 3> inputs{shaded.outputs[output.value], shaded.outputs[output.second]};
        if (draw_.program->alpha_to_one && !image.format->is_integer()) inputs[0][3] = std::bit_cast<uint32_t>(1.0F);
        copy_texel(inputs[2].data(), texel, image.format->bytes);
        if (output.last_result && std::memcmp(&inputs, &output.last_inputs, sizeof inputs) == 0) {
            copy_texel(texel, output.last_result->data(), image.format->bytes);
            continue;
        }
        output.blend->write(*image.format, texel, inputs[0], inputs[1], draw_.state.blend_color);
        output.last_inputs = inputs;
        copy_texel(output.last_result.emplace().data(), texel, image.format->bytes);
    }
}

}  // namespace planish::simulator
