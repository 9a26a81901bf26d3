/// The state of rasterisation and of the operations on fragments. Each struct is what one bit of glPushAttrib saves.
#pragma once

#include <array>
#include <cstdint>

#include "context.h"
#include "planish/state.h"

namespace planish::gl {

inline constexpr GLsizei max_viewport_size = 16384;

/// Sets dirty::blend.
struct ColorBufferState {
    /// For each draw buffer, whether or not it blends. `logic` is unused.
    std::array<TargetBlend, max_targets> buffers{};
    uint8_t blended = 0;  ///< A bit for each.
    std::array<float, 4> blend_color{};
    bool uses_logic = false;
    LogicOp logic = LogicOp::copy;
    bool dither = true;
    bool uses_index_logic = false;
    GLuint index_mask = ~0U;
};

/// Sets dirty::blend.
struct MultisampleState {
    bool alpha_to_coverage = false;
    bool alpha_to_one = false;
    bool uses_coverage = false;
    bool inverts_coverage = false;
    float coverage = 1;
    bool shades_samples = false;
    float least_shaded = 0;
};

/// Sets dirty::depth_stencil, as does the next.
struct DepthState {
    bool test = false;
    bool write = true;
    Compare compare = Compare::less;
};

struct StencilSide {
    StencilFace face{.compare = Compare::always};
    GLint reference = 0;
    GLuint read_mask = ~0U;
    GLuint write_mask = ~0U;
};

struct StencilState {
    bool test = false;
    StencilSide front, back;
};

/// Sets dirty::raster, as do the next two.
struct PolygonState {
    bool culls = false;
    Cull cull = Cull::back;
    bool front_clockwise = false;
    bool smooth = false;
    Fill front_fill = Fill::solid, back_fill = Fill::solid;
    std::array<bool, 3> offsets{};  ///< By Fill.
    float offset_factor = 0, offset_units = 0, offset_clamp = 0;
};

struct LineState {
    float width = 1;
    bool smooth = false;
};

struct ClipVolume {
    bool depth_clamp = false;
    bool upper_left = false;
    bool depth_from_zero = false;
};

/// A new depth range sets dirty::builtin_uniforms too.
struct ViewportState {
    Rect area;
    float near_depth = 0, far_depth = 1;
};

struct ScissorState {
    bool test = false;
    Rect area;
};

struct Hints {
    GLenum line_smooth = GL_DONT_CARE, polygon_smooth = GL_DONT_CARE, point_smooth = GL_DONT_CARE;
    GLenum texture_compression = GL_DONT_CARE, generate_mipmap = GL_DONT_CARE;
    GLenum derivative = GL_DONT_CARE, perspective_correction = GL_DONT_CARE, fog = GL_DONT_CARE;
};

struct RenderState {
    ColorBufferState color;
    MultisampleState multisample;
    bool multisamples = true;  ///< GL_MULTISAMPLE, which is a fixed-function step too.
    bool masks_samples = false;
    GLbitfield sample_mask = ~0U;
    DepthState depth;
    StencilState stencil;
    PolygonState polygon;
    LineState line;
    ClipVolume clip;
    bool first_vertex_provokes = false;
    bool rasterizer_discard = false;  ///< Clears and pixel rectangles are discarded too.
    ViewportState viewport;
    ScissorState scissor;
    Hints hints;

    /// As of the last apply_blending: a factor reads the second source, and there is more than one draw buffer.
    bool misuses_dual_source = false;
};

inline constexpr DirtyBits dirty_render_state =
    dirty::viewport | dirty::scissor | dirty::blend | dirty::depth_stencil | dirty::raster;

/// For a draw, after bind_draw_framebuffer: gives the Gpu the state whose bits of `dirty_render_state` are set, and
/// clears them. Throws if the blending allows no draw.
void apply_render_state(Context& gl);
/// The same for Gpu::clear_targets, which takes the scissor and the write masks from it. It does not throw.
void apply_clear_state(Context& gl);

/// For a context's first surface: makes the viewport and the scissor cover it.
void fit_to_surface(Context& gl, uint32_t width, uint32_t height);

// The parts of those two.
void apply_blending(Context& gl);
void apply_depth_stencil(Context& gl);
void apply_rasterization(Context& gl);
void apply_viewport(Context& gl);
void apply_scissor(Context& gl);

}  // namespace planish::gl
