/// Draws and dispatches. A draw checks and records only the state that has changed since the last.
#include "context/interpreted_draws.h"

namespace planish {
namespace context {
namespace {

/// With this many bytes of draws, a batch is submitted even though that splits a pass.
constexpr size_t largest_batch = 8 << 20;

constexpr uint32_t max_vertex_stride = 2048;
constexpr uint32_t max_thread_groups = 65535;

/// The part of a rectangle that lies in a pass's area.
Rect clipped(const Rect& rect, uint32_t width, uint32_t height) {
    const auto x = [&](int64_t at) { return static_cast<int32_t>(std::clamp<int64_t>(at, 0, width)); };
    const auto y = [&](int64_t at) { return static_cast<int32_t>(std::clamp<int64_t>(at, 0, height)); };
    return {x(rect.x), y(rect.y), static_cast<uint32_t>(x(int64_t{rect.x} + rect.width) - x(rect.x)),
            static_cast<uint32_t>(y(int64_t{rect.y} + rect.height) - y(rect.y))};
}

/// How many whole elements a stream has in a buffer.
uint64_t elements_in(const BufferRecord& buffer, const VertexBufferState& state, const pipeline::VertexStream& stream) {
    const uint32_t bytes = buffer.desc.size - state.offset;
    if (bytes < stream.extent) return 0;
    return state.stride ? (bytes - stream.extent) / state.stride + 1 : UINT64_MAX;
}

}  // namespace

ShaderRecord* ImmediateContext::find_shader(Stage stage, Shader handle) {
    ShaderRecord* shader = device.shaders.find(handle);
    if (shader && shader->stage == stage) [[likely]]
        return shader;
    if (shader) {
        fail(ErrorCode::stage_mismatch, "'{}' is a {} shader, but is set as the {} shader", shader->label(),
             to_string(shader->stage), to_string(stage));
    } else if (handle) {
        fail_stale("shader");
    } else {
        fail(ErrorCode::missing_shader, "no {} shader is set; call set_shader", to_string(stage));
    }
    return nullptr;
}

pipeline::Shader* ImmediateContext::fit_to_storage(ShaderRecord& shader) {
    if (!shader.shader.module->shader->needs_storage_formats) [[likely]]
        return &shader.shader;
    std::vector<Format>& formats = storage_formats;
    const std::vector<uint32_t>& used = shader.shader.module->given_resources;
    formats.assign(used.size(), Format::none);
    for (const ShaderSlot& slot : shader.views) {
        if (slot.kind != ResourceKind::rw_texture && slot.kind != ResourceKind::rw_typed_buffer) continue;
        const ViewSlot& held = bound.of(shader.stage).outputs[slot.slot];
        Format format = held.buffer.format;
        if (const TextureRecord* texture = device.textures.find(held.texture.texture)) {
            format = held.texture.format == Format::none ? texture->desc.format : held.texture.format;
        }
        format = as_declared(format, slot);
        // Binding reports a format of the wrong type, which would not compile.
        if (scalar_of(format) == slot.scalar)
            formats[std::find(used.begin(), used.end(), slot.resource) - used.begin()] = format;
    }
    const auto twin = device.pipelines.with_storage_formats(shader.shader, formats);
    return twin ? *twin : (fail(twin.error()), nullptr);
}

/// A table that was left half updated no longer shows what was last recorded.
bool ImmediateContext::drop_bindings() {
    dirty |= dirty_vertex_stage | dirty_pixel_stage;
    return false;
}

[[gnu::always_inline]] inline bool ImmediateContext::prepare_draw(const backend::DrawIndexed& draw, DrawCall::Kind kind,
                                                                  bool indexed) {
    ++totals.draws;
    enter("draw");
    if (batch->draws.size() > largest_batch) [[unlikely]]
        submit();
    if (dirty >= dirty_pipeline) {
        current.call = {draw, kind};
        if (!prepare_pass()) return false;
    }

    // A bit is cleared only once its state has been recorded, so the draw after a dropped one tries again.
    if (const uint32_t parts = dirty & dirty_vertex_stage) {
        if (!record_bindings(*current.shaders[0], parts, batch->draws)) return drop_bindings();
        dirty &= ~dirty_vertex_stage;
    }
    if (const uint32_t parts = (dirty & dirty_pixel_stage) >> 4) {
        if (current.shaders[1] && !record_bindings(*current.shaders[1], parts, batch->draws)) return drop_bindings();
        dirty &= ~dirty_pixel_stage;
    }
    if (dirty & (dirty_vertex_buffers | dirty_vertex_data) && !record_vertex_buffers()) return false;
    return !indexed || !(dirty & dirty_index_buffer) || record_index_buffer();
}

bool ImmediateContext::prepare_listed_draw(const backend::DrawIndexed& draw) {
    return prepare_draw(draw, DrawCall::listed, false);
}

[[gnu::always_inline]] inline bool ImmediateContext::record_draw(const backend::Draw& draw) {
    if (draw.vertices == 0) return true;
    if (const uint64_t end = uint64_t{draw.first_vertex} + draw.vertices; end > current.vertices) [[unlikely]]
        return fail(ErrorCode::out_of_bounds, "it reads {} vertices, but the vertex buffers hold {}", end,
                    current.vertices);
    if (current.instance_streams && !check_instances(draw.first_instance, draw.instances)) return false;
    return batch->draws.push(draw), true;
}

[[gnu::always_inline]] inline bool ImmediateContext::record_draw(const backend::DrawIndexed& draw) {
    if (draw.indices == 0) return true;
    if (const uint64_t end = uint64_t{draw.first_index} + draw.indices; end > current.indices) [[unlikely]]
        return fail(ErrorCode::out_of_bounds, "it reads {} indices, but the index buffer holds {}", end,
                    current.indices);
    if (current.instance_streams && !check_instances(draw.first_instance, draw.instances)) return false;
    return batch->draws.push(draw), true;
}

bool ImmediateContext::record_call() {
    const backend::DrawIndexed& draw = current.call.draw;
    switch (current.call.kind) {
    case DrawCall::indexed: return record_index_buffer() && record_draw(draw);
    case DrawCall::listed: return record_index_list(draw);
    default: return record_draw(backend::Draw{draw.indices, draw.instances, draw.first_index, draw.first_instance});
    }
}

bool ImmediateContext::prepare_pass() {
    if (dirty & dirty_pipeline) {
        ShaderRecord* vertex = find_shader(Stage::vertex);
        ShaderRecord* pixel = nullptr;
        if (!vertex || (bound.of(Stage::pixel).shader && !(pixel = find_shader(Stage::pixel)))) return false;
        current.shaders = {vertex, pixel};
        current.writes = vertex->writes || (pixel && pixel->writes);
    }
    // Barriers come only between passes, so a draw that writes u registers has a pass to itself.
    if (current.writes || (dirty & dirty_targets && (!pass.open || pass.sealed || pass.targets != bound.targets))) {
        end_pass();
        submit_if_due();
        if (!begin_pass()) {
            hazards.abandon_scope();
            return false;
        }
        pass.sealed |= current.writes;
    }
    dirty = pass.sealed ? dirty | dirty_targets : dirty & ~dirty_targets;

    if (current.shaders[1] && current.shaders[1]->needs_target_height) [[unlikely]]
        tell_target_height();
    if (dirty & dirty_pipeline && !record_pipeline()) return false;
    if (dirty & dirty_windows) record_windows();
    if (dirty & dirty_fixed_state) record_fixed_state(bound.fixed);
    if (dirty & dirty_queries) record_counting();
    dirty &= ~(dirty_pipeline | dirty_windows | dirty_fixed_state | dirty_queries);
    // Each draw is judged apart, and its own pipeline may be ready for the next.
    if (current.interpreted) dirty |= dirty_pipeline;
    return true;
}

bool ImmediateContext::record_pipeline() {
    if (current.interpreted) [[unlikely]]
        interpreter->leave();
    const LayoutRecord* layout = nullptr;
    if (bound.layout && current.shaders[0]->reads_layout() && !(layout = device.layouts.find(bound.layout))) {
        return fail_stale("input layout");
    }
    pipeline::Shader* vertex = fit_to_storage(*current.shaders[0]);
    pipeline::Shader* pixel = nullptr;
    if (!vertex || (current.shaders[1] && !(pixel = fit_to_storage(*current.shaders[1])))) return false;
    const RasterState& raster = bound.fixed.raster;
    const pipeline::Key key{vertex,
                            pixel,
                            layout ? layout->layout : nullptr,
                            bound.blend,
                            {pass.command.formats, bound.topology, raster.wireframe, raster.depth_clamp},
                            static_cast<uint16_t>(layout ? layout->compiled_strides & bound.zero_strides : 0)};
    if ((current.shaders[0]->native || (pixel && current.shaders[1]->native)) && !prepare_native(key)) [[unlikely]]
        return false;
    const pipeline::Pipeline& found = device.pipelines.find(key);
    if (!found.best || device.force != Force::none) [[unlikely]]
        return climb_ladder(key, found);
    if (current.promised || current.shaders[0]->binds_options || (pixel && current.shaders[1]->binds_options))
        [[unlikely]]
        return take_pipeline(key, found, {});
    set_pipeline(found);
    return true;
}

void ImmediateContext::set_pipeline(const pipeline::Pipeline& pipeline) {
    batch->draws.push(backend::SetPipeline{pipeline.best});
    if (!(dirty & dirty_vertex_buffers) && current.pipeline->streams != pipeline.streams) dirty |= dirty_vertex_buffers;
    current.pipeline = &pipeline;
}

inline bool ImmediateContext::record_vertex_buffers() {
    if (dirty & dirty_vertex_buffers && !check_vertex_buffers()) return false;
    for (const CheckedStream& stream : std::span(current.streams.data(), current.stream_count)) {
        BufferRecord& buffer = *stream.buffer;
        if (buffer.maps) [[unlikely]]
            return fail_mapped(buffer);
        buffer.last_use = batch->fence;
        batch->draws.push(backend::SetVertexBuffer{buffer.at.buffer, stream.slot, buffer.at.offset + stream.offset,
                                                   buffer.desc.size - stream.offset, stream.stride});
    }
    dirty &= ~(dirty_vertex_buffers | dirty_vertex_data);
    return true;
}

bool ImmediateContext::record_compiled_vertex_stage() {
    return record_bindings(*current.shaders[0], dirty_stage, batch->draws) && record_vertex_buffers();
}

bool ImmediateContext::check_vertex_buffers() {
    current.stream_count = 0;
    current.vertices = UINT64_MAX;
    current.instance_streams = false;
    for (const pipeline::VertexStream& stream : current.pipeline->streams) {
        VertexBufferState state = bound.vertex_buffers[stream.slot];
        if (!state.buffer && device.backend->quirks.needs_placeholders) [[unlikely]] {
            const ViewSlot* stand_in = placeholder({.kind = ResourceKind::buffer});
            if (!stand_in) return false;
            state = {stand_in->buffer.buffer};
        }
        if (!state.buffer) {
            batch->draws.push(backend::SetVertexBuffer{nullptr, stream.slot, 0, 0, 0});
            continue;
        }
        BufferRecord* buffer = find(state.buffer);
        if (!buffer || (state.offset && !check_range(*buffer, state.offset, 1))) return false;
        if ((state.stride && state.stride < stream.extent) || state.stride > max_vertex_stride) [[unlikely]] {
            return fail(ErrorCode::input_layout_mismatch,
                        "vertex buffer {} has a stride of {}, but its attributes need one from {} to {}", stream.slot,
                        state.stride, stream.extent, max_vertex_stride);
        }
        if ((state.offset | state.stride) & (stream.alignment - 1)) [[unlikely]] {
            return fail(ErrorCode::misaligned,
                        "vertex buffer {} has an offset of {} and a stride of {}; make both multiples of {}",
                        stream.slot, state.offset, state.stride, stream.alignment);
        }
        if (!use(*buffer, Access::read, dirty_vertex_data)) return false;
        current.streams[current.stream_count++] = {buffer, stream.slot, state.offset, state.stride};
        if (stream.instance_step) {
            current.instance_streams = true;
        } else {
            current.vertices = std::min(current.vertices, elements_in(*buffer, state, stream));
        }
    }

    return true;
}

bool ImmediateContext::record_index_buffer() {
    const IndexBufferState& state = bound.index_buffer;
    if (!state.buffer) return fail(ErrorCode::missing_index_buffer, "no index buffer is set; call set_index_buffer");
    BufferRecord* buffer = find(state.buffer);
    if (!buffer || !check_range(*buffer, state.offset, 1)) return false;
    const uint32_t index_size = state.type == IndexType::uint16 ? 2 : 4;
    if (state.offset % index_size)
        return fail(ErrorCode::misaligned, "the index buffer's offset must be a multiple of {}", index_size);
    if (!use(*buffer, Access::read, dirty_index_buffer)) return false;
    batch->draws.push(backend::SetIndexBuffer{buffer->at.buffer, buffer->at.offset + state.offset, state.type});
    current.indices = (buffer->desc.size - state.offset) / index_size;
    dirty &= ~dirty_index_buffer;
    return true;
}

backend::ScissoredViewport ImmediateContext::window(uint32_t index) const {
    const uint32_t width = pass.command.width, height = pass.command.height;
    backend::ScissoredViewport window{{0, 0, static_cast<float>(width), static_cast<float>(height)},
                                      {0, 0, width, height}};
    if (bound.viewport_count) window.viewport = bound.viewports[index];
    if (bound.scissor_count)
        window.scissor = index < bound.scissor_count ? clipped(bound.scissors[index], width, height) : Rect{};
    if (window.viewport.width == 0 || window.viewport.height == 0) return {{0, 0, 1, 1}, {}};
    return window;
}

void ImmediateContext::record_windows() {
    const uint32_t count = std::max(bound.viewport_count, 1U);
    auto* windows = batch->draws.push<backend::ScissoredViewport>(backend::SetViewports{count}, count);
    for (uint32_t i = 0; i < count; ++i) windows[i] = window(i);
}

void ImmediateContext::record_fixed_state(backend::SetFixedState state) {
    // The picture is stored upside down, which reverses every winding.
    if (device.conventions == Conventions::opengl) state.raster.front_counter_clockwise = state.raster.front_clockwise;
    if (pass.command.read_only_depth) {
        state.depth_stencil.depth_write = false;
        state.depth_stencil.stencil_write_mask = 0;
    }
    batch->draws.push(state);
}

bool ImmediateContext::check_instances(uint32_t first_instance, uint32_t instances) {
    for (const pipeline::VertexStream& stream : current.pipeline->streams) {
        const VertexBufferState& state = bound.vertex_buffers[stream.slot];
        const BufferRecord* buffer = device.buffers.find(state.buffer);
        if (!stream.instance_step || !buffer || !instances) continue;
        const uint64_t needed = uint64_t{first_instance} + (instances - 1) / stream.instance_step + 1;
        if (needed <= elements_in(*buffer, state, stream)) continue;
        return fail(ErrorCode::out_of_bounds, "the instances read {} elements of {}, which holds {}", needed,
                    name_of(*buffer), elements_in(*buffer, state, stream));
    }
    return true;
}

BufferRecord* ImmediateContext::use_arguments(Buffer handle, uint32_t offset, uint32_t words) {
    BufferRecord* buffer = find(handle);
    if (!buffer || !check_range(*buffer, offset, 4 * words)) return nullptr;
    if (offset % 4)
        return fail(ErrorCode::misaligned, "the offset of indirect arguments must be a multiple of 4"), nullptr;
    return use(*buffer, Access::read, 0) ? buffer : nullptr;
}

/// Binds, for one draw, a copy of the indices that starts at the start of a buffer.
bool ImmediateContext::rebase_indices() {
    const IndexBufferState& state = bound.index_buffer;
    BufferRecord* indices = find(state.buffer);
    if (!indices) return false;
    const uint32_t offset = indices->at.offset + state.offset, size = indices->desc.size - state.offset;
    if (offset == 0) return true;
    auto made = make_buffer(*device.backend, size, Memory::gpu);
    if (!made) return fail(made.error());
    BufferRecord& copy = **made;
    bury(std::move(*made));
    transfer(backend::CopyBuffer{copy.at.buffer, indices->at.buffer, 0, offset, size}, UsageRange::of(indices->usage),
             UsageRange::of(copy.usage));
    batch->draws.push(backend::SetIndexBuffer{copy.at.buffer, 0, state.type});
    dirty |= dirty_index_buffer;
    return use(copy, Access::read, 0);
}

void ImmediateContext::record_indirect_draw(Buffer arguments, uint32_t offset, bool indexed) {
    if (needs_index_list(indexed)) return draw_index_list(arguments, offset, indexed);
    if (!prepare_draw({}, DrawCall::indirect, indexed)) return;
    if (indexed && device.backend->quirks.indirect_ignores_index_offset && !rebase_indices()) return;
    if (const BufferRecord* buffer = use_arguments(arguments, offset, indexed ? 5 : 4)) {
        batch->draws.push(backend::DrawIndirect{buffer->at.buffer, buffer->at.offset + offset, indexed});
    }
}

void ImmediateContext::begin_dispatch() {
    ++totals.dispatches;
    enter("dispatch");
    end_pass();
    submit_if_due();
}

template <typename Command>
void ImmediateContext::record_dispatch(const Command& command) {
    // Binding can add commands that must come first, so the bindings gather apart.
    ShaderRecord* shader = find_shader(Stage::compute);
    if (shader && shader->native && !learn_bindings({&shader, 1}, device.pipelines.find_compute(shader->shader)))
        return hazards.abandon_scope();
    scratch.truncate(0);
    if (!shader || !record_bindings(*shader, dirty_stage, scratch)) return hazards.abandon_scope();
    pipeline::Shader* fitted = fit_to_storage(*shader);
    if (!fitted) return hazards.abandon_scope();
    const auto& compilation = device.pipelines.find_compute(*fitted);
    const bool ready = compilation->ready();
    if (ready && !compilation->value()) return fail(compilation->value().error()), hazards.abandon_scope();

    hazards.close_scope(backend::compute_work, batch->commands);
    if (!ready) promise(batch->commands, compilation, {.shader = shader->label(), .cause = StallCause::compute});
    batch->commands.push(backend::SetPipeline{ready ? compilation->value()->get() : nullptr});
    batch->commands.append(scratch);
    batch->commands.push(command);
}

}  // namespace context

void Context::draw(uint32_t vertices, uint32_t first_vertex) {
    draw_instanced(vertices, 1, first_vertex, 0);
}

void Context::draw_instanced(uint32_t vertices, uint32_t instances, uint32_t first_vertex, uint32_t first_instance) {
    auto& self = context::ImmediateContext::of(*this);
    if (self.needs_index_list(false)) [[unlikely]]
        return self.draw_index_list({vertices, instances, first_vertex, 0, first_instance}, false);
    if (self.prepare_draw({vertices, instances, first_vertex, 0, first_instance}, context::DrawCall::plain, false))
        self.record_draw(backend::Draw{vertices, instances, first_vertex, first_instance});
}

void Context::draw_indexed(uint32_t indices, uint32_t first_index, int32_t base_vertex) {
    draw_indexed_instanced(indices, 1, first_index, base_vertex, 0);
}

void Context::draw_indexed_instanced(uint32_t indices, uint32_t instances, uint32_t first_index, int32_t base_vertex,
                                     uint32_t first_instance) {
    auto& self = context::ImmediateContext::of(*this);
    if (self.needs_index_list(true)) [[unlikely]]
        return self.draw_index_list({indices, instances, first_index, base_vertex, first_instance}, true);
    const backend::DrawIndexed draw{indices, instances, first_index, base_vertex, first_instance};
    if (self.prepare_draw(draw, context::DrawCall::indexed, true)) self.record_draw(draw);
}

void Context::draw_indirect(Buffer arguments, uint32_t offset) {
    context::ImmediateContext::of(*this).record_indirect_draw(arguments, offset, false);
}

void Context::draw_indexed_indirect(Buffer arguments, uint32_t offset) {
    context::ImmediateContext::of(*this).record_indirect_draw(arguments, offset, true);
}

void Context::dispatch(uint32_t x, uint32_t y, uint32_t z) {
    auto& self = context::ImmediateContext::of(*this);
    self.begin_dispatch();
    if (std::max({x, y, z}) <= context::max_thread_groups) return self.record_dispatch(backend::Dispatch{x, y, z});
    self.fail(ErrorCode::out_of_bounds, "at most {} thread groups fit along an axis", context::max_thread_groups);
}

void Context::dispatch_indirect(Buffer arguments, uint32_t offset) {
    auto& self = context::ImmediateContext::of(*this);
    self.begin_dispatch();
    if (const context::BufferRecord* buffer = self.use_arguments(arguments, offset, 3)) {
        self.record_dispatch(backend::DispatchIndirect{buffer->at.buffer, buffer->at.offset + offset});
    }
}

}  // namespace planish
