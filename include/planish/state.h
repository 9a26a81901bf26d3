/// Fixed-function state. It is set by value: there are no state objects to create or keep.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "planish/resources.h"

namespace planish {

// Direct3D 11's limits.
inline constexpr uint32_t max_targets = 8;
inline constexpr uint32_t max_viewports = 16;
inline constexpr uint32_t max_vertex_buffers = 16;
inline constexpr uint32_t max_vertex_attributes = 32;
inline constexpr uint32_t max_constant_buffers = 14;
inline constexpr uint32_t max_samplers = 16;
inline constexpr uint32_t max_shader_inputs = 128;  ///< The t registers.
inline constexpr uint32_t max_shader_outputs = 64;  ///< The u registers.

inline constexpr uint32_t max_line_width = 64;

/// Red, green, blue and alpha. Doubles hold every value of a 32-bit integer format too.
using Color = std::array<double, 4>;

struct Targets {
    std::array<TextureView, max_targets> colors{};
    TextureView depth;
    /// Depth and stencil are tested and never written, so shaders may read the same texture.
    bool read_only_depth = false;
    /// With no target, a width and height give draws this area, and these layers and samples. Otherwise they are
    /// unused.
    uint32_t width = 0, height = 0, layers = 1, samples = 1;

    bool operator==(const Targets&) const = default;
};

/// In pixels from the top left or, with Conventions::opengl, the bottom left.
struct Viewport {
    float x = 0, y = 0, width = 0, height = 0;
    float min_depth = 0, max_depth = 1;

    bool operator==(const Viewport&) const = default;
};

struct Rect {
    int32_t x = 0, y = 0;
    uint32_t width = 0, height = 0;

    bool operator==(const Rect&) const = default;
};

/// Metal lacks those after `points`, and 8-bit indices, so the context draws them from lists of indices that it keeps.
enum class Topology : uint8_t {
    triangles,
    triangle_strip,
    lines,
    line_strip,
    points,
    triangle_fan,
    line_loop,
    quads,
    quad_strip,
    polygon,  ///< A fan whose flat inputs always come from its first vertex.
    // Only a geometry shader sees the adjacent vertices. Without one, the rest are drawn.
    lines_adjacency,
    line_strip_adjacency,
    triangles_adjacency,
    triangle_strip_adjacency,
};

/// Where an index ends one run of primitives and starts the next.
enum class Restart : uint8_t {
    strips,  ///< In strips, fans, loops and polygons, as in Direct3D.
    never,
    always,  ///< In lists too, as in OpenGL.
};

/// Which vertex of a primitive gives a pixel shader's flat inputs. The default is that of the device's Conventions.
enum class ProvokingVertex : uint8_t { by_conventions, first, last };

enum class IndexType : uint8_t { uint16, uint32, uint8 };

enum class BlendFactor : uint8_t {
    zero,
    one,
    src_color,
    inv_src_color,
    src_alpha,
    inv_src_alpha,
    dst_color,
    inv_dst_color,
    dst_alpha,
    inv_dst_alpha,
    src_alpha_saturate,
    constant,
    inv_constant,
    src1_color,  ///< This and the next three read SV_Target1, and allow one target only.
    inv_src1_color,
    src1_alpha,
    inv_src1_alpha,
    constant_alpha,
    inv_constant_alpha,
};

enum class BlendOp : uint8_t { add, subtract, reverse_subtract, min, max };

/// `op(source * src, target * dst)`. The default replaces the target, which is blending turned off.
struct BlendEquation {
    BlendFactor src = BlendFactor::one;
    BlendFactor dst = BlendFactor::zero;
    BlendOp op = BlendOp::add;

    bool operator==(const BlendEquation&) const = default;
};

/// OpenGL's operations on the bits of the source and the target. `copy` is none.
enum class LogicOp : uint8_t {
    copy,
    clear,
    set,
    copy_inverted,
    noop,
    invert,
    and_,
    nand,
    or_,
    nor,
    xor_,
    equivalent,
    and_reverse,
    and_inverted,
    or_reverse,
    or_inverted,
};

struct TargetBlend {
    BlendEquation color;
    BlendEquation alpha;
    uint8_t write_mask = 0xF;  ///< Red is 1, green 2, blue 4 and alpha 8.
    /// That of the first target replaces blending in them all. Float and sRGB targets then take the source as it is.
    LogicOp logic = LogicOp::copy;

    bool operator==(const TargetBlend&) const = default;
};

struct BlendState {
    std::array<TargetBlend, max_targets> targets{};
    bool independent = false;  ///< Otherwise every target blends as the first does.
    bool alpha_to_coverage = false;
    uint16_t sample_mask = 0xFFFF;
    /// Alpha becomes one once it has given the coverage. A Vulkan driver without `alphaToOne` leaves it alone.
    bool alpha_to_one = false;
    /// The pixel shader runs for each sample, with its inputs interpolated there. Not for native Metal shaders.
    bool sample_shading = false;

    bool operator==(const BlendState&) const = default;
};

enum class StencilOp : uint8_t { keep, zero, replace, increment_clamp, decrement_clamp, invert, increment, decrement };

struct StencilFace {
    Compare compare = Compare::none;
    StencilOp fail = StencilOp::keep;
    StencilOp depth_fail = StencilOp::keep;
    StencilOp pass = StencilOp::keep;

    bool operator==(const StencilFace&) const = default;
};

/// Both tests are off by default. With the depth test off, depth is not written either.
struct DepthStencilState {
    Compare depth = Compare::none;
    bool depth_write = true;
    StencilFace front;
    StencilFace back;
    uint8_t stencil_read_mask = 0xFF;
    uint8_t stencil_write_mask = 0xFF;
    bool separate_back_masks = false;  ///< Back faces take the next two, in place of the two above.
    uint8_t back_read_mask = 0xFF;
    uint8_t back_write_mask = 0xFF;

    bool operator==(const DepthStencilState&) const = default;
};

/// `both` leaves lines and points.
enum class Cull : uint8_t { none, front, back, both };

/// What is drawn of a polygon: its inside, its edges or its corners.
enum class Fill : uint8_t { solid, lines, points };

struct RasterState {
    Cull cull = Cull::none;
    bool front_counter_clockwise = false;  ///< Implied by Conventions::opengl, unless the next is set.
    bool front_clockwise = false;
    bool wireframe = false;
    bool depth_clamp = false;  ///< Clamp depth to the viewport's range in place of clipping by the near and far planes.
    float depth_bias = 0;      ///< In the smallest steps of the depth format.
    float slope_scaled_depth_bias = 0;
    float depth_bias_clamp = 0;
    /// `depth_bias` is a depth, as in Direct3D 9. Float formats add less to depths below 0.5, whose steps are smaller.
    bool absolute_depth_bias = false;
    bool scissor = true;  ///< Whether the rectangles of Context::set_scissors apply.
    /// In pixels, rounded to a whole number of at most max_line_width. Lines are widened as OpenGL's aliased ones are.
    float line_width = 1;
    /// Nothing is drawn, so no target is needed. The stages before the rasteriser run, and stream output is written.
    bool rasterizer_discard = false;
    /// As glPolygonMode. `wireframe` makes both Fill::lines.
    Fill front_fill = Fill::solid, back_fill = Fill::solid;
    bool front_biased = true, back_biased = true;  ///< Whether the depth bias applies to faces of that side.
    /// As glClipControl's GL_UPPER_LEFT: clip space is turned over, and front faces stay front faces. Neither this nor
    /// the next applies to native Metal shaders.
    bool flip_y = false;
    /// As its GL_ZERO_TO_ONE: depth is clipped from 0 to 1, even with Conventions::opengl.
    bool depth_from_zero = false;

    bool operator==(const RasterState&) const = default;
};

/// One buffer of stream output, and where in it the next vertex goes.
struct StreamTarget {
    BufferView range;  ///< In Memory::gpu. Its offset and size are multiples of four.
    /// A Memory::gpu buffer of exactly four bytes, not persistent, in which Planish alone counts the bytes written from
    /// the start of the range. Without one the range's buffer keeps the count, as in Direct3D.
    Buffer counter;
    bool append = false;  ///< Go on from that count. Otherwise Context::set_stream_output zeroes it.

    bool operator==(const StreamTarget&) const = default;
};

/// What Context::clear_targets writes. A target without a value is left alone.
struct ClearValues {
    std::array<std::optional<Color>, max_targets> colors{};
    std::optional<float> depth;
    std::optional<uint8_t> stencil;
};

/// Two opposite corners of a rectangle of texels. The second lies just outside it.
struct Corners {
    int32_t x0 = 0, y0 = 0, x1 = 0, y1 = 0;

    bool operator==(const Corners&) const = default;
};

/// As glBlitFramebuffer, between the first mips and layers of two views. The layers of a 3D texture are its slices.
struct Blit {
    TextureView to;  ///< A target.
    TextureView from;
    /// The first corner of one goes to the first of the other, so swapping two flips the picture. Left out, each is the
    /// whole mip. Texels whose source lies outside `from` are left alone.
    std::optional<Corners> to_corners, from_corners;
    Filter filter = Filter::point;  ///< Integers, depth and stencil take only this one.
    std::optional<Rect> scissor;
    bool depth = true, stencil = true;  ///< Which halves of a depth-stencil texture are copied.
};

}  // namespace planish
