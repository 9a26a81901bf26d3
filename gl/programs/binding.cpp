#include "programs/binding.h"

#include <algorithm>
#include <bit>

#include "draw/draw.h"
#include "draw/primitives.h"
#include "framebuffers/framebuffer.h"
#include "legacy/fixed_function.h"
#include "objects/buffer.h"
#include "programs/binding_cache.h"
#include "programs/validation.h"
#include "state/render_state.h"
#include "textures/units.h"

namespace planish::gl {
namespace {

/// Binding a resource may move its storage, and so set these again.
constexpr DirtyBits resource_bits = dirty::textures | dirty::images | dirty::uniform_buffers | dirty::storage_buffers;

uint64_t contexts_made = 0;

void set_view(Gpu& gpu, Stage stage, const UnitSlot& slot, const TextureView& texture, const BufferView& buffer) {
    switch (slot.kind) {
    case ResourceKind::texture: return gpu.set_texture(stage, slot.slot, texture);
    case ResourceKind::rw_texture: return gpu.set_rw_texture(stage, slot.slot, texture);
    case ResourceKind::typed_buffer: return gpu.set_buffer(stage, slot.slot, buffer);
    default: return gpu.set_rw_buffer(stage, slot.slot, buffer);
    }
}

void set_storage(Context& gl, Stage stage, const BlockSlot& slot, const BufferRange& range) {
    if (slot.kind == ResourceKind::buffer) return gl.gpu.set_buffer(stage, slot.slot, range.view(gl));
    gl.gpu.set_rw_buffer(stage, slot.slot, range.writable_view(gl));
}

void set_image(Context& gl, Stage stage, const UnitSlot& slot) {
    BoundImage image = bound_image(gl, *slot.unit);
    // A shader that exchanges floats atomically declares their bits.
    for (Format* format : {&image.view.format, &image.buffer.format}) {
        if (slot.returns == SamplerKind::uint && *format == Format::r32_float) *format = Format::r32_uint;
    }
    set_view(gl.gpu, stage, slot, image.view, image.buffer);
}

void set_counters(Context& gl, Stage stage, const BlockSlot& slot) {
    BufferView view = gl.buffers.atomic_counter_ranges[*slot.binding].writable_view(gl);
    const uint32_t start = view.offset % gl.device.info().buffer_alignment;
    view.offset -= start;
    view.size += start;
    gl.gpu.set_rw_buffer(stage, slot.slot, view);
    gl.gpu.set_uniform(slot.counter_start, start);
}

void bind_resources(Context& gl, const StageShader& shader, DirtyBits changes) {
    const Stage stage = shader.reflection.stage;
    if (changes & (dirty::textures | dirty::TextureUnitBits::any)) {
        for (const UnitSlot& slot : shader.textures) {
            if (!(changes & (dirty::textures | dirty::TextureUnitBits::of(*slot.unit)))) continue;
            const SampledTexture& sampled = sampled_texture(gl, *slot.unit, slot.target, slot.returns);
            set_view(gl.gpu, stage, slot, sampled.view, sampled.buffer);
            if (slot.sampler_slot) gl.gpu.set_sampler(stage, *slot.sampler_slot, sampled.sampler);
        }
    }
    if (changes & (dirty::uniform_buffers | dirty::UniformBindingBits::any)) {
        for (const BlockSlot& slot : shader.uniform_blocks) {
            if (!(changes & (dirty::uniform_buffers | dirty::UniformBindingBits::of(*slot.binding)))) continue;
            gl.gpu.set_constant_buffer(stage, slot.slot, gl.buffers.uniform_ranges[*slot.binding].view(gl));
        }
    }
    if (changes & (dirty::images | dirty::ImageUnitBits::any)) {
        for (const UnitSlot& slot : shader.images) {
            if (changes & (dirty::images | dirty::ImageUnitBits::of(*slot.unit))) set_image(gl, stage, slot);
        }
    }
    if (changes & dirty::storage_buffers) {
        for (const BlockSlot& slot : shader.storage_blocks)
            set_storage(gl, stage, slot, gl.buffers.storage_ranges[*slot.binding]);
        for (const BlockSlot& slot : shader.counter_buffers) set_counters(gl, stage, slot);
    }
}

DepthTextureMode depth_mode_at(const Context& gl, const StoredUniform& sampler) {
    switch (gl.textures.units[sampler.words[0]].texture(sampler.type.target).parameters.depth_mode) {
    case GL_INTENSITY: return DepthTextureMode::intensity;
    case GL_ALPHA: return DepthTextureMode::alpha;
    case GL_RED: return DepthTextureMode::red;
    default: return DepthTextureMode::luminance;
    }
}

VariantKey variant_for(const Context& gl, const Executable::Dependencies& depends_on) {
    VariantKey key;
    if (depends_on.draw_buffers)
        key.linked.draw_buffers = static_cast<uint8_t>(std::bit_width(gl.framebuffers.target.colors | 1U));
    if (depends_on.depth_texture) key.linked.depth_texture_mode = depth_mode_at(gl, *depends_on.depth_texture);
    if (!depends_on.options && !depends_on.flat_colors) return key;
    const StepVariant steps = step_variant(gl);
    key.linked.flat_colors = depends_on.flat_colors && steps.flat_colors;
    if (depends_on.options) {
        key.alpha_function = steps.alpha_function;
        key.polygon_stipple = steps.polygon_stipple;
    }
    return key;
}

void require_no_fault(const std::string& fault) {
    require(fault.empty(), GL_INVALID_OPERATION, "{}", fault);
}

StageExecutables drawing_stages_in_use(const Context& gl) {
    StageExecutables stages = stages_in_use(gl);
    stages[Stage::compute] = nullptr;
    for (const Stage stage : drawing_stages) {
        if (gl.programs.cache->suspended & stage_bit(stage)) stages[stage] = nullptr;
    }
    return stages;
}

const std::shared_ptr<const StreamOutput>& feedback_of(const StageExecutables& stages) {
    static const std::shared_ptr<const StreamOutput> none;
    const Executable* last = stages[Stage::geometry] ? stages[Stage::geometry] : stages[Stage::vertex];
    return last ? last->feedback : none;
}

void require_valid_pipeline(const Context& gl) {
    if (gl.programs.current || !gl.programs.pipeline) return;
    const StageExecutables stages = stages_of(*gl.programs.pipeline);
    // A compatibility context draws with fixed function for whatever a pipeline lacks.
    if (stages != StageExecutables{} || !gl.is(Api::compatibility)) require_no_fault(find_pipeline_fault(gl, stages));
}

/// Finds which program has each stage, and tells the draw what follows from that. False if there is nothing to draw.
bool choose_stages(Context& gl, ProgramBindings::Cache& cache) {
    require_valid_pipeline(gl);
    const StageExecutables& stages = cache.stages = drawing_stages_in_use(gl);
    const auto reflection = [&](Stage stage) { return stages[stage] ? stages[stage]->reflection(stage) : nullptr; };
    const Reflection* geometry = reflection(Stage::geometry);
    require(stages[Stage::vertex] || !geometry, GL_INVALID_OPERATION,
            "the program's geometry shader needs a vertex shader before it");

    DrawProgram& draw = gl.programs.draw;
    const StreamOutput* stream_output = feedback_of(stages).get();
    // A new program may have the address of one that has gone, so equal pointers prove nothing.
    if (geometry || draw.geometry || stream_output || draw.stream_output)
        gl.dirty |= dirty::validity | dirty::feedback | dirty::shader_state;
    draw.geometry = geometry ? &geometry->geometry : nullptr;
    draw.stream_output = stream_output;
    draw.fragment = reflection(Stage::pixel);

    cache.fixed_stages = 0;
    cache.follows_depth_mode = false;
    for (const Stage stage : drawing_stages) {
        if (stages[stage]) {
            cache.follows_depth_mode |= stages[stage]->depends_on.depth_texture != nullptr;
        } else if (stage != Stage::geometry && gl.is(Api::compatibility)) {
            cache.fixed_stages |= stage_bit(stage);
        }
    }
    return stages[Stage::vertex] || gl.is(Api::compatibility);
}

/// Sets the variants that the state calls for. True if any is not the one that was bound.
bool bind_shaders(Context& gl, ProgramBindings::Cache& cache) {
    const auto before = cache.bound;
    const Executable* selected = nullptr;
    cache.bound = {};
    cache.bound_count = 0;
    gl.programs.draw.reads_primitive_id = false;
    for (const Stage stage : drawing_stages) {
        Executable* executable = cache.stages[stage];
        if (!executable) {
            if (!(cache.fixed_stages & stage_bit(stage))) gl.gpu.set_shader(stage, {});
            continue;
        }
        if (executable != selected) executable->select(gl.gpu, variant_for(gl, executable->depends_on));
        selected = executable;
        StageShader* shader = cache.bound[cache.bound_count++] = executable->live(stage);
        gl.gpu.set_shader(stage, shader->handle);
        gl.programs.draw.reads_primitive_id |= shader->reads_primitive_id;
    }
    return cache.bound != before;
}

Rasterized rasterized_kind(const Context& gl) {
    const GeometryLayout* geometry = gl.programs.draw.geometry;
    const GLenum base = geometry ? base_of(geometry->output) : primitive_modes[gl.draws.mode].base;
    if (base != GL_TRIANGLES) return base == GL_POINTS ? Rasterized::points : Rasterized::lines;
    const PolygonState& polygon = gl.state.polygon;
    const Fill fill = polygon.culls && polygon.cull == Cull::front ? polygon.back_fill : polygon.front_fill;
    if (fill == Fill::points) return Rasterized::points;
    return fill == Fill::solid ? Rasterized::polygons : Rasterized::lines;
}

DirtyBits take_changes(Context& gl) {
    const DirtyBits changes = gl.dirty & program_dirty_bits;
    gl.dirty &= ~changes;
    return changes;
}

/// All that comes before the resources and built-in uniforms. False if there is nothing to draw with.
bool bind_stages(Context& gl, ProgramBindings::Cache& cache, DirtyBits& changes) {
    const bool is_new_program = (gl.dirty & dirty::program) != 0;
    const bool can_draw = !is_new_program || choose_stages(gl, cache);
    if (gl.dirty & (dirty::program | dirty::uniforms))
        require_no_fault(find_sampler_fault(cache.stages, UnsetSamplers::ignored));
    if (!can_draw) return false;
    if (gl.is(Api::compatibility)) {
        refresh_fixed_state(gl, cache.stages[Stage::vertex] || cache.stages[Stage::pixel]);
        if (gl.dirty & dirty::shader_state && gl.fixed.rasterized != Rasterized::pixels)
            set_rasterized(gl, rasterized_kind(gl));
    }
    changes = take_changes(gl);
    const DirtyBits variant_bits =
        dirty::program | dirty::shader_state | (cache.follows_depth_mode ? DirtyBits{dirty::textures} : 0);
    if (!(changes & variant_bits)) return true;
    if (bind_shaders(gl, cache) || is_new_program) changes |= resource_bits | dirty::builtin_uniforms;
    if (const Executable* vertex = cache.stages[Stage::vertex]) set_inputs(gl, vertex->live(Stage::vertex)->inputs);
    return true;
}

bool bind_changes(Context& gl, ProgramBindings::Cache& cache) {
    constexpr DirtyBits stage_bits = dirty::program | dirty::uniforms | dirty::shader_state;
    if (gl.dirty & dirty::TextureUnitBits::any && cache.follows_depth_mode) gl.dirty |= dirty::textures;
    DirtyBits changes = 0;
    if (!(gl.dirty & stage_bits) && !cache.follows_depth_mode) {
        changes = take_changes(gl);
    } else if (!bind_stages(gl, cache, changes)) {
        return false;
    }
    for (StageShader* shader : cache.shaders()) {
        if (changes & dirty::builtin_uniforms) shader->update_builtins(gl, cache.context);
        if (changes & (resource_bits | dirty::units)) bind_resources(gl, *shader, changes);
    }
    if (cache.fixed_stages != 0) bind_fixed_stages(gl, cache.fixed_stages, changes);
    return true;
}

}  // namespace

ProgramBindings::ProgramBindings() : cache(std::make_unique<Cache>(++contexts_made)) {}

ProgramBindings::~ProgramBindings() = default;

bool bind_draw_program(Context& gl) try {
    do {
        if (!bind_changes(gl, *gl.programs.cache)) {
            gl.dirty |= program_dirty_bits;
            return false;
        }
    } while (gl.dirty & resource_bits);
    return true;
} catch (...) {
    gl.dirty |= program_dirty_bits;
    throw;
}

void bind_compute_program(Context& gl) {
    StageExecutables stages{};
    Executable* executable = stages[Stage::compute] = stages_in_use(gl)[Stage::compute];
    require(executable, GL_INVALID_OPERATION, "no program with a compute shader is in use");
    require_valid_pipeline(gl);
    require_no_fault(find_sampler_fault(stages, UnsetSamplers::ignored));
    executable->select(gl.gpu, {});
    StageShader& shader = *executable->live(Stage::compute);
    gl.gpu.set_shader(Stage::compute, shader.handle);
    shader.update_builtins(gl, gl.programs.cache->context);
    DirtyBits for_draws = 0;
    do {
        for_draws |= gl.dirty & resource_bits;
        gl.dirty &= ~resource_bits;
        try {
            bind_resources(gl, shader, resource_bits);
        } catch (...) {
            gl.dirty |= for_draws;
            throw;
        }
    } while (gl.dirty & resource_bits);
    gl.dirty |= for_draws;
}

bool has_program_stage(const Context& gl, Stage stage) {
    return stages_in_use(gl)[stage] != nullptr && !(gl.programs.cache->suspended & stage_bit(stage));
}

std::shared_ptr<const StreamOutput> feedback_layout(const Context& gl) {
    return feedback_of(stages_in_use(gl));
}

SuspendedPrograms::SuspendedPrograms(Context& gl, uint8_t stages) : gl_(gl), before_(gl.programs.cache->suspended) {
    if (stages & stage_bit(Stage::vertex)) stages |= stage_bit(Stage::geometry);
    gl.programs.cache->suspended |= stages;
    gl.dirty |= dirty::program;
}

SuspendedPrograms::~SuspendedPrograms() {
    gl_.programs.cache->suspended = before_;
    gl_.dirty |= dirty::program;
}

}  // namespace planish::gl
