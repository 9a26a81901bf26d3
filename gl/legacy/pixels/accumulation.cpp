#include "legacy/pixels/accumulation.h"

#include <algorithm>

#include "draw/draw.h"
#include "formats/internal_format.h"
#include "framebuffers/framebuffer.h"
#include "legacy/fixed/calls.h"
#include "legacy/pixels/rectangles.h"
#include "legacy/selection.h"
#include "planish/program.h"
#include "state/render_state.h"

namespace planish::gl {
namespace {

constexpr std::string_view accumulation_source =
#include "gl/accumulation.glsl.inc"
    ;

struct SavedGpuState {
    explicit SavedGpuState(Gpu& of) : gpu(of) { gpu.push_state(); }
    SavedGpuState(const SavedGpuState&) = delete;
    ~SavedGpuState() { gpu.pop_state(); }

    Gpu& gpu;
};

}  // namespace

class AccumulationBuffer {
public:
    explicit AccumulationBuffer(const Device& device)
        : device_(device),
          program_(created(Program::link(device, {{std::string(accumulation_source)}}, {.draw_buffers = max_targets},
                                         {.label = "glAccum"}))) {}
    AccumulationBuffer(const AccumulationBuffer&) = delete;
    ~AccumulationBuffer() { device_.destroy(texture_); }

    /// Its contents last until the window changes size.
    Texture texture(const DrawTarget& window) {
        const TextureDesc* desc = device_.describe(texture_);
        if (desc && desc->width == window.width && desc->height == window.height) return texture_;
        device_.destroy(std::exchange(texture_, {}));
        const Format format = device_.support(Format::rgba32_float).blend ? Format::rgba32_float : Format::rgba16_float;
        texture_ = created(device_.create_texture({.format = format,
                                                   .width = window.width,
                                                   .height = window.height,
                                                   .target = true,
                                                   .label = "accumulation buffer"}));
        return texture_;
    }

    /// Blends `from * scale + offset` into `to` or, without that, into the draw buffers. Only the scissor applies.
    void apply(Context& gl, const TextureView& to, const BlendState& blend, const TextureView& from, float scale,
               float offset) {
        Gpu& gpu = gl.gpu;
        const SavedGpuState saved(gpu);
        if (!to.empty()) gpu.set_target(to);
        gpu.set_shader(Stage::geometry, {});
        gpu.set_stream_output({});
        gpu.set_input_layout({});
        gpu.set_topology(Topology::triangles);
        gpu.set_viewports({});
        gpu.set_raster({});
        gpu.set_depth_stencil({});
        gpu.set_blend(blend);
        program_.set_texture("source", from);
        program_.set("scale", scale);
        program_.set("offset", offset);
        program_.use();
        gpu.draw(3);
    }

private:
    const Device& device_;
    Program program_;
    Texture texture_;
};

RasterOperations::RasterOperations() = default;
RasterOperations::~RasterOperations() = default;

namespace {

bool has_accumulation_buffer(const Context& gl) {
    return gl.framebuffers.draw == gl.framebuffers.default_draw;
}

AccumulationBuffer& accumulation_buffer(Context& gl) {
    if (!gl.raster.accumulation) gl.raster.accumulation = std::make_unique<AccumulationBuffer>(gl.device);
    return *gl.raster.accumulation;
}

BlendState blending(BlendFactor source, BlendFactor target) {
    return {.targets = {TargetBlend{.color = {source, target}, .alpha = {source, target}}}};
}

BlendState masked_as_draw_buffers(const Context& gl) {
    BlendState blend{.independent = true};
    for (uint32_t i = 0; i < max_targets; ++i) blend.targets[i].write_mask = gl.state.color.buffers[i].write_mask;
    return blend;
}

void accumulate(Context& gl, GLenum operation, GLfloat value) {
    if (operation - GL_ACCUM > GL_ADD - GL_ACCUM) fail_enum(operation, "operation of the accumulation buffer");
    require(has_accumulation_buffer(gl), GL_INVALID_OPERATION, "a framebuffer object has no accumulation buffer");
    require(gl.framebuffers.read == gl.framebuffers.default_read, GL_INVALID_OPERATION,
            "the read framebuffer must be the default one too");
    TextureView colors;
    if (operation == GL_ACCUM || operation == GL_LOAD) {
        const AttachedImage image = read_image(gl, Aspect::color);
        colors = image.view.swizzled(image.format->swizzle);
    }
    if (gl.dirty & dirty::framebuffer) bind_draw_framebuffer(gl);
    if (gl.state.rasterizer_discard || gl.selection.mode != GL_RENDER || !passes_condition(gl)) return;
    apply_clear_state(gl);

    using enum BlendFactor;
    AccumulationBuffer& buffer = accumulation_buffer(gl);
    const Texture sums = buffer.texture(gl.framebuffers.target);
    switch (operation) {
    case GL_ACCUM: return buffer.apply(gl, sums, blending(one, one), colors, value, 0);
    case GL_LOAD: return buffer.apply(gl, sums, {}, colors, value, 0);
    case GL_ADD: return buffer.apply(gl, sums, blending(one, one), {}, 0, value);
    case GL_MULT: return buffer.apply(gl, sums, blending(zero, src_alpha), {}, 0, value);
    default: return buffer.apply(gl, {}, masked_as_draw_buffers(gl), sums, value, 0);
    }
}

void set_accumulation_clear(Context& gl, GLfloat red, GLfloat green, GLfloat blue, GLfloat alpha) {
    gl.raster.accumulation_clear = {red, green, blue, alpha};
    for (float& channel : gl.raster.accumulation_clear) channel = static_cast<float>(saturate(channel, -1));
}

GLint queried_accumulation_bits(const Context& gl) {
    return has_accumulation_buffer(gl) ? accumulation_bits : 0;
}

const Table<EntryPoint> accumulation_calls = {
    GL_ENTRY(glAccum, accumulate, fixed_call),
    GL_ENTRY(glClearAccum, set_accumulation_clear, fixed_call),
};

const Table<StateQuery> accumulation_queries = {
    GL_STATE(GL_ACCUM_CLEAR_VALUE, compatibility, StateValue::normalized(gl.raster.accumulation_clear)),
    GL_STATE(GL_ACCUM_RED_BITS, compatibility, queried_accumulation_bits(gl)),
    GL_STATE(GL_ACCUM_GREEN_BITS, compatibility, queried_accumulation_bits(gl)),
    GL_STATE(GL_ACCUM_BLUE_BITS, compatibility, queried_accumulation_bits(gl)),
    GL_STATE(GL_ACCUM_ALPHA_BITS, compatibility, queried_accumulation_bits(gl)),
};

const Table<AttributeGroup> accumulation_groups = {
    GL_SAVED(GL_ACCUM_BUFFER_BIT, gl.raster.accumulation_clear),
};

}  // namespace

void clear_accumulation(Context& gl) {
    const Vec4& color = gl.raster.accumulation_clear;
    // A program may clear a buffer that it never uses, and a new one is zero already.
    if (!has_accumulation_buffer(gl) || (!gl.raster.accumulation && color == Vec4{})) return;
    const Texture sums = accumulation_buffer(gl).texture(gl.framebuffers.target);
    apply_clear_state(gl);
    const SavedGpuState saved(gl.gpu);
    gl.gpu.set_target(sums);
    gl.gpu.set_blend({});
    gl.gpu.clear_targets({.colors = {Color{color[0], color[1], color[2], color[3]}}});
}

}  // namespace planish::gl
