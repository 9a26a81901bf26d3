/// Blending, logic operations, colour masks and the multisample operations, which are one state in Planish.
#include <cmath>

#include "api/entry_point.h"
#include "api/rows.h"
#include "framebuffers/framebuffer.h"
#include "legacy/fixed/calls.h"
#include "planish/context.h"
#include "state/render_state.h"
#include "state/setters.h"

namespace planish::gl {
namespace {

constexpr auto blend_factors = enumerants<BlendFactor>(
    "blend factor", GL_ZERO, GL_ONE, GL_SRC_COLOR, GL_ONE_MINUS_SRC_COLOR, GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA,
    GL_DST_COLOR, GL_ONE_MINUS_DST_COLOR, GL_DST_ALPHA, GL_ONE_MINUS_DST_ALPHA, GL_SRC_ALPHA_SATURATE,
    GL_CONSTANT_COLOR, GL_ONE_MINUS_CONSTANT_COLOR, GL_SRC1_COLOR, GL_ONE_MINUS_SRC1_COLOR, GL_SRC1_ALPHA,
    GL_ONE_MINUS_SRC1_ALPHA, GL_CONSTANT_ALPHA, GL_ONE_MINUS_CONSTANT_ALPHA);

constexpr auto blend_equations =
    enumerants<BlendOp>("blend equation", GL_FUNC_ADD, GL_FUNC_SUBTRACT, GL_FUNC_REVERSE_SUBTRACT, GL_MIN, GL_MAX);

constexpr auto logic_operations = enumerants<LogicOp>(
    "logic operation", GL_COPY, GL_CLEAR, GL_SET, GL_COPY_INVERTED, GL_NOOP, GL_INVERT, GL_AND, GL_NAND, GL_OR, GL_NOR,
    GL_XOR, GL_EQUIV, GL_AND_REVERSE, GL_AND_INVERTED, GL_OR_REVERSE, GL_OR_INVERTED);

/// A bit for each draw buffer that a call sets.
using DrawBuffers = uint8_t;
constexpr DrawBuffers every_buffer = 0xFF;

DrawBuffers one_buffer(GLuint index) {
    require(index < max_targets, GL_INVALID_VALUE, "there is no draw buffer {}; the last is {}", index,
            max_targets - 1);
    return 1U << index;
}

template <typename Change>
void change_buffers(Context& gl, DrawBuffers which, Change change) {
    for (uint32_t index = 0; index < max_targets; ++index) {
        if (!(which >> index & 1)) continue;
        TargetBlend changed = gl.state.color.buffers[index];
        change(changed);
        assign(gl, gl.state.color.buffers[index], changed, dirty::blend);
    }
}

bool is_second_source(BlendFactor factor) {
    return factor >= BlendFactor::src1_color && factor <= BlendFactor::inv_src1_alpha;
}

bool has_second_source(const TargetBlend& blend) {
    return std::ranges::any_of(std::array{blend.color.src, blend.color.dst, blend.alpha.src, blend.alpha.dst},
                               is_second_source);
}

void set_factors(Context& gl, DrawBuffers which, std::array<GLenum, 4> names) {
    const std::array factors{blend_factors.parse(names[0]), blend_factors.parse(names[1]),
                             blend_factors.parse(names[2]), blend_factors.parse(names[3])};
    change_buffers(gl, which, [&](TargetBlend& buffer) {
        buffer.color.src = factors[0];
        buffer.color.dst = factors[1];
        buffer.alpha.src = factors[2];
        buffer.alpha.dst = factors[3];
    });
}

void blend_func(Context& gl, GLenum source, GLenum target) {
    set_factors(gl, every_buffer, {source, target, source, target});
}

void blend_func_i(Context& gl, GLuint index, GLenum source, GLenum target) {
    set_factors(gl, one_buffer(index), {source, target, source, target});
}

void blend_func_separate(Context& gl, GLenum source, GLenum target, GLenum source_alpha, GLenum target_alpha) {
    set_factors(gl, every_buffer, {source, target, source_alpha, target_alpha});
}

void blend_func_separate_i(Context& gl, GLuint index, GLenum source, GLenum target, GLenum source_alpha,
                           GLenum target_alpha) {
    set_factors(gl, one_buffer(index), {source, target, source_alpha, target_alpha});
}

void set_equations(Context& gl, DrawBuffers which, GLenum color, GLenum alpha) {
    const BlendOp color_op = blend_equations.parse(color), alpha_op = blend_equations.parse(alpha);
    change_buffers(gl, which, [&](TargetBlend& buffer) {
        buffer.color.op = color_op;
        buffer.alpha.op = alpha_op;
    });
}

void blend_equation(Context& gl, GLenum both) {
    set_equations(gl, every_buffer, both, both);
}

void blend_equation_i(Context& gl, GLuint index, GLenum both) {
    set_equations(gl, one_buffer(index), both, both);
}

void blend_equation_separate(Context& gl, GLenum color, GLenum alpha) {
    set_equations(gl, every_buffer, color, alpha);
}

void blend_equation_separate_i(Context& gl, GLuint index, GLenum color, GLenum alpha) {
    set_equations(gl, one_buffer(index), color, alpha);
}

void blend_color(Context& gl, GLfloat red, GLfloat green, GLfloat blue, GLfloat alpha) {
    assign(gl, gl.state.color.blend_color, {red, green, blue, alpha}, dirty::blend);
}

StateValue queried_blend_color(Context& gl) {
    const Vec4& color = gl.state.color.blend_color;
    return StateValue::normalized(gl.is(Api::compatibility) ? queried_fragment_color(gl, color) : color);
}

void set_write_masks(Context& gl, DrawBuffers which, bool red, bool green, bool blue, bool alpha) {
    const auto mask = static_cast<uint8_t>(red | green << 1 | blue << 2 | alpha << 3);
    change_buffers(gl, which, [&](TargetBlend& buffer) { buffer.write_mask = mask; });
}

void color_mask(Context& gl, GLboolean red, GLboolean green, GLboolean blue, GLboolean alpha) {
    set_write_masks(gl, every_buffer, red, green, blue, alpha);
}

void color_mask_i(Context& gl, GLuint index, GLboolean red, GLboolean green, GLboolean blue, GLboolean alpha) {
    set_write_masks(gl, one_buffer(index), red, green, blue, alpha);
}

StateValue queried_write_mask(const TargetBlend& buffer) {
    const uint8_t mask = buffer.write_mask;
    return StateValue::of(mask & 1, mask >> 1 & 1, mask >> 2 & 1, mask >> 3 & 1);
}

void index_mask(Context& gl, GLuint mask) {
    gl.state.color.index_mask = mask;
}

void logic_op(Context& gl, GLenum operation) {
    assign(gl, gl.state.color.logic, logic_operations.parse(operation), dirty::blend);
}

void enable_blending(Context& gl, bool enabled) {
    assign(gl, gl.state.color.blended, enabled ? every_buffer : DrawBuffers{}, dirty::blend);
}

DrawBuffers indexed_capability(GLenum capability, GLuint index) {
    if (capability != GL_BLEND) fail_enum(capability, "capability with an index");
    return one_buffer(index);
}

void enable_i(Context& gl, GLenum capability, GLuint index) {
    DrawBuffers& blended = gl.state.color.blended;
    assign<DrawBuffers>(gl, blended, blended | indexed_capability(capability, index), dirty::blend);
}

void disable_i(Context& gl, GLenum capability, GLuint index) {
    DrawBuffers& blended = gl.state.color.blended;
    assign<DrawBuffers>(gl, blended, blended & ~indexed_capability(capability, index), dirty::blend);
}

GLboolean is_enabled_i(Context& gl, GLenum capability, GLuint index) {
    return (gl.state.color.blended & indexed_capability(capability, index)) != 0;
}

void enable_multisampling(Context& gl, bool enabled) {
    if (gl.state.multisamples != enabled) touch(gl, fixed_part::steps);
    set_flag(gl, gl.state.multisamples, enabled, dirty::blend);
}

void sample_coverage(Context& gl, GLfloat value, GLboolean invert) {
    assign(gl, gl.state.multisample.coverage, clamp_to_unit(value), dirty::blend);
    assign(gl, gl.state.multisample.inverts_coverage, invert != GL_FALSE, dirty::blend);
}

void sample_mask(Context& gl, GLuint word, GLbitfield mask) {
    require(word == 0, GL_INVALID_VALUE, "the sample mask has one word, so {} is no index of one", word);
    assign(gl, gl.state.sample_mask, mask, dirty::blend);
}

void min_sample_shading(Context& gl, GLfloat fraction) {
    assign(gl, gl.state.multisample.least_shaded, clamp_to_unit(fraction), dirty::blend);
}

/// What a colour factor comes to where the target's alpha is one.
BlendFactor over_opaque_target(BlendFactor factor) {
    if (factor == BlendFactor::dst_alpha) return BlendFactor::one;
    const bool is_zero = factor == BlendFactor::inv_dst_alpha || factor == BlendFactor::src_alpha_saturate;
    return is_zero ? BlendFactor::zero : factor;
}

TargetBlend blend_of_buffer(const ColorBufferState& color, const DrawTarget& target, uint32_t index) {
    TargetBlend blend = color.buffers[index];
    if (color.uses_logic || !(color.blended >> index & 1)) blend = {.write_mask = blend.write_mask};
    if (target.without_alpha >> index & 1) {
        blend.color.src = over_opaque_target(blend.color.src);
        blend.color.dst = over_opaque_target(blend.color.dst);
        // Nothing reads the stored alpha, and a clear of every channel is the quickest.
        blend.write_mask = (blend.write_mask & 7) == 7 ? 0xF : blend.write_mask & 7;
    }
    return blend;
}

/// Equal pictures give equal states, so that they share a pipeline.
void add_draw_buffers(BlendState& blend, RenderState& state, const DrawTarget& target) {
    blend.targets[0] = blend_of_buffer(state.color, target, 0);
    state.misuses_dual_source = false;
    if (target.colors <= 1) [[likely]]
        return;
    for (uint32_t index = 0; index < max_targets; ++index) {
        if (!(target.colors >> index & 1)) continue;
        blend.targets[index] = blend_of_buffer(state.color, target, index);
        blend.independent |= blend.targets[index] != blend.targets[0];
        state.misuses_dual_source |= has_second_source(blend.targets[index]);
    }
    if (!blend.independent) blend.targets = {blend.targets[0]};
}

void add_multisampling(BlendState& blend, const RenderState& state, const DrawTarget& target) {
    const MultisampleState& multisample = state.multisample;
    const auto samples = static_cast<float>(target.samples);
    const bool has_alpha = !(target.integer & 1);
    blend.alpha_to_coverage = multisample.alpha_to_coverage && has_alpha;
    blend.alpha_to_one = multisample.alpha_to_one && has_alpha;
    // Shading more samples than were asked for is allowed.
    blend.sample_shading = multisample.shades_samples && multisample.least_shaded * samples > 1;
    uint32_t mask = state.masks_samples ? state.sample_mask : ~0U;
    if (multisample.uses_coverage) {
        const uint32_t covered = (1U << std::lround(multisample.coverage * samples)) - 1;
        mask &= multisample.inverts_coverage ? ~covered : covered;
    }
    blend.sample_mask = static_cast<uint16_t>(mask | ~0U << target.samples);
}

const Table<EntryPoint> blending_calls = {
    GL_ENTRY(glBlendFunc, blend_func, kind::listed),
    GL_ENTRY(glBlendFunci, blend_func_i, kind::listed),
    GL_ENTRY(glBlendFuncSeparate, blend_func_separate, kind::listed),
    GL_ENTRY(glBlendFuncSeparatei, blend_func_separate_i, kind::listed),
    GL_ENTRY(glBlendEquation, blend_equation, kind::listed),
    GL_ENTRY(glBlendEquationi, blend_equation_i, kind::listed),
    GL_ENTRY(glBlendEquationSeparate, blend_equation_separate, kind::listed),
    GL_ENTRY(glBlendEquationSeparatei, blend_equation_separate_i, kind::listed),
    GL_ENTRY(glBlendColor, blend_color, kind::listed),
    GL_ENTRY(glColorMask, color_mask, kind::listed),
    GL_ENTRY(glColorMaski, color_mask_i, kind::listed),
    GL_ENTRY(glColorMaskIndexedEXT, color_mask_i, kind::listed),
    GL_ENTRY(glIndexMask, index_mask, kind::legacy | kind::listed),
    GL_ENTRY(glLogicOp, logic_op, kind::listed),
    GL_ENTRY(glEnablei, enable_i, kind::listed),
    GL_ENTRY(glEnableIndexedEXT, enable_i, kind::listed),
    GL_ENTRY(glDisablei, disable_i, kind::listed),
    GL_ENTRY(glDisableIndexedEXT, disable_i, kind::listed),
    GL_ENTRY(glIsEnabledi, is_enabled_i),
    GL_ENTRY(glIsEnabledIndexedEXT, is_enabled_i),
    GL_ENTRY(glSampleCoverage, sample_coverage, kind::listed),
    GL_ENTRY(glSampleMaski, sample_mask, kind::listed),
    GL_ENTRY(glMinSampleShading, min_sample_shading, kind::listed),
};

const Table<Capability> blending_capabilities = {
    {GL_BLEND, Api::any, [](Context& gl) -> bool { return gl.state.color.blended & 1; }, enable_blending},
    GL_FLAG(GL_COLOR_LOGIC_OP, desktop, gl.state.color.uses_logic, dirty::blend, GL_COLOR_BUFFER_BIT),
    GL_FLAG(GL_INDEX_LOGIC_OP, compatibility, gl.state.color.uses_index_logic, 0, GL_COLOR_BUFFER_BIT),
    GL_FLAG(GL_DITHER, any, gl.state.color.dither, 0, GL_COLOR_BUFFER_BIT),
    {GL_MULTISAMPLE, Api::desktop, [](Context& gl) { return gl.state.multisamples; }, enable_multisampling,
     GL_ENABLE_BIT | GL_MULTISAMPLE_BIT},
    GL_FLAG(GL_SAMPLE_ALPHA_TO_COVERAGE, any, gl.state.multisample.alpha_to_coverage, dirty::blend, GL_MULTISAMPLE_BIT),
    GL_FLAG(GL_SAMPLE_ALPHA_TO_ONE, desktop, gl.state.multisample.alpha_to_one, dirty::blend, GL_MULTISAMPLE_BIT),
    GL_FLAG(GL_SAMPLE_COVERAGE, any, gl.state.multisample.uses_coverage, dirty::blend, GL_MULTISAMPLE_BIT),
    GL_FLAG(GL_SAMPLE_SHADING, desktop, gl.state.multisample.shades_samples, dirty::blend, GL_MULTISAMPLE_BIT),
    GL_FLAG(GL_SAMPLE_MASK, any, gl.state.masks_samples, dirty::blend, 0),
};

const Table<StateQuery> blending_queries = {
    GL_STATE(GL_BLEND_SRC, desktop, blend_factors.name_of(gl.state.color.buffers[0].color.src)),
    GL_STATE(GL_BLEND_DST, desktop, blend_factors.name_of(gl.state.color.buffers[0].color.dst)),
    GL_STATE(GL_BLEND_SRC_RGB, any, blend_factors.name_of(gl.state.color.buffers[0].color.src)),
    GL_STATE(GL_BLEND_DST_RGB, any, blend_factors.name_of(gl.state.color.buffers[0].color.dst)),
    GL_STATE(GL_BLEND_SRC_ALPHA, any, blend_factors.name_of(gl.state.color.buffers[0].alpha.src)),
    GL_STATE(GL_BLEND_DST_ALPHA, any, blend_factors.name_of(gl.state.color.buffers[0].alpha.dst)),
    GL_STATE(GL_BLEND_EQUATION_RGB, any, blend_equations.name_of(gl.state.color.buffers[0].color.op)),
    GL_STATE(GL_BLEND_EQUATION_ALPHA, any, blend_equations.name_of(gl.state.color.buffers[0].alpha.op)),
    GL_STATE(GL_BLEND_COLOR, any, queried_blend_color(gl)),
    GL_STATE(GL_COLOR_WRITEMASK, any, queried_write_mask(gl.state.color.buffers[0])),
    GL_STATE(GL_INDEX_WRITEMASK, compatibility, static_cast<GLint>(gl.state.color.index_mask)),
    GL_STATE(GL_LOGIC_OP_MODE, desktop, logic_operations.name_of(gl.state.color.logic)),
    GL_STATE(GL_MAX_DUAL_SOURCE_DRAW_BUFFERS, any, 1),
    GL_STATE(GL_SAMPLE_COVERAGE_VALUE, any, gl.state.multisample.coverage),
    GL_STATE(GL_SAMPLE_COVERAGE_INVERT, any, gl.state.multisample.inverts_coverage),
    GL_STATE(GL_MIN_SAMPLE_SHADING_VALUE, desktop, gl.state.multisample.least_shaded),
    GL_STATE(GL_MAX_SAMPLE_MASK_WORDS, any, 1),
};

#define GL_BUFFER_STATE(name, ...) GL_INDEXED_STATE(name, any, max_targets, __VA_ARGS__)
const Table<IndexedQuery> indexed_blending_queries = {
    GL_BUFFER_STATE(GL_BLEND, gl.state.color.blended >> index & 1),
    GL_BUFFER_STATE(GL_BLEND_SRC, blend_factors.name_of(gl.state.color.buffers[index].color.src)),
    GL_BUFFER_STATE(GL_BLEND_DST, blend_factors.name_of(gl.state.color.buffers[index].color.dst)),
    GL_BUFFER_STATE(GL_BLEND_SRC_RGB, blend_factors.name_of(gl.state.color.buffers[index].color.src)),
    GL_BUFFER_STATE(GL_BLEND_DST_RGB, blend_factors.name_of(gl.state.color.buffers[index].color.dst)),
    GL_BUFFER_STATE(GL_BLEND_SRC_ALPHA, blend_factors.name_of(gl.state.color.buffers[index].alpha.src)),
    GL_BUFFER_STATE(GL_BLEND_DST_ALPHA, blend_factors.name_of(gl.state.color.buffers[index].alpha.dst)),
    GL_BUFFER_STATE(GL_BLEND_EQUATION_RGB, blend_equations.name_of(gl.state.color.buffers[index].color.op)),
    GL_BUFFER_STATE(GL_BLEND_EQUATION_ALPHA, blend_equations.name_of(gl.state.color.buffers[index].alpha.op)),
    GL_BUFFER_STATE(GL_COLOR_WRITEMASK, queried_write_mask(gl.state.color.buffers[index])),
    GL_INDEXED_STATE(GL_SAMPLE_MASK_VALUE, any, 1, static_cast<GLint>(gl.state.sample_mask)),
};
#undef GL_BUFFER_STATE

const Table<AttributeGroup> blending_groups = {
    GL_SAVED(GL_COLOR_BUFFER_BIT, gl.state.color),
    GL_SAVED(GL_ENABLE_BIT, gl.state.color.blended),
    GL_SAVED(GL_MULTISAMPLE_BIT, gl.state.multisample),
};

const Table<Extension> blending_extensions = {
    {"GL_ARB_blend_func_extended", Api::desktop}, {"GL_ARB_draw_buffers_blend", Api::desktop},
    {"GL_ARB_multisample", Api::compatibility},   {"GL_ARB_sample_shading", Api::desktop},
    {"GL_EXT_blend_color", Api::compatibility},   {"GL_EXT_blend_equation_separate", Api::desktop},
    {"GL_EXT_blend_func_extended", Api::es},      {"GL_EXT_blend_func_separate", Api::compatibility},
    {"GL_EXT_blend_minmax", Api::not_core},       {"GL_EXT_blend_subtract", Api::compatibility},
    {"GL_EXT_draw_buffers2", Api::desktop},       {"GL_EXT_draw_buffers_indexed", Api::es},
    {"GL_NV_blend_square", Api::compatibility},   {"GL_OES_draw_buffers_indexed", Api::es},
};

}  // namespace

void apply_blending(Context& gl) {
    const DrawTarget& target = gl.framebuffers.target;
    const ColorBufferState& color = gl.state.color;
    BlendState blend;
    add_draw_buffers(blend, gl.state, target);
    if (color.uses_logic) blend.targets[0].logic = color.logic;
    if (target.samples > 0 && gl.state.multisamples) add_multisampling(blend, gl.state, target);
    gl.gpu.set_blend(blend);
    const auto& [red, green, blue, alpha] = color.blend_color;
    gl.gpu.set_blend_constant({red, green, blue, alpha});
}

}  // namespace planish::gl
