/// The setters. Each stores what it is given and, if that is a change, marks it for the next draw.
#include <cmath>
#include <cstring>

#include "context/immediate_context.h"
#include "context/polygon_modes.h"

namespace planish {
namespace {

using context::ImmediateContext;

template <typename T>
void assign(Context& context, T& state, const T& value, uint32_t dirty) {
    if (state == value) return;
    state = value;
    ImmediateContext::of(context).state.dirty |= dirty;
}

/// For a value that holds handles. The context first hears of new objects, since one that it has not heard of is freed
/// as soon as it is destroyed, and of destroyed ones, since only those that were bound by then are kept.
/// True if it is a change.
template <typename T>
[[gnu::always_inline]] inline bool assign_handles(Context& context, T& state, const T& value, uint32_t dirty) {
    if (state == value) return false;
    ImmediateContext& self = ImmediateContext::of(context);
    if (self.state.device.inbox.waiting()) [[unlikely]]
        self.enter("bind");
    state = value;
    self.state.dirty |= dirty;
    return true;
}

using Registers = uint32_t context::ChangedSlots::*;
constexpr Registers constant_registers = &context::ChangedSlots::constants;
constexpr Registers view_registers = &context::ChangedSlots::views;
constexpr Registers sampler_registers = &context::ChangedSlots::samplers;

template <Registers kind, typename T>
bool assign_register(Context& context, Stage stage, uint32_t slot, T& state, const T& value) {
    if (!assign_handles(context, state, value, context::dirty_in(stage, context::dirty_slots))) return false;
    ImmediateContext::of(context).state.changed_slots[static_cast<size_t>(stage)].*kind |=
        context::ChangedSlots::bit(slot);
    return true;
}

context::BoundState& bound_of(Context& context) {
    return ImmediateContext::of(context).state.bound;
}

bool check_slot(Context& context, const char* call, size_t slot, size_t count) {
    if (slot < count) [[likely]]
        return true;
    context::Validator& check = ImmediateContext::of(context).check.in(call);
    return check.fail(ErrorCode::out_of_bounds, "there is no slot {}; the last is {}", slot, count - 1);
}

template <Registers kind, typename T, size_t count>
bool assign_slot(Context& context, const char* call, Stage stage, std::array<T, count>& slots, uint32_t slot,
                 const T& value) {
    return check_slot(context, call, slot, count) && assign_register<kind>(context, stage, slot, slots[slot], value);
}

template <typename T>
void assign_all(Context& context, std::span<const T> values, std::array<T, max_viewports>& state, uint32_t& count) {
    assign<uint32_t>(context, count, values.size(), context::dirty_viewports);
    for (size_t i = 0; i < values.size(); ++i) assign(context, state[i], values[i], context::dirty_viewports);
}

// Direct3D 11's bounds.
constexpr float lowest_edge = -32768, highest_edge = 32767, largest_viewport = 16384;

/// As glViewport and glDepthRange, which refuse only a negative size.
Viewport clamped(Viewport view) {
    view.width = std::min(view.width, largest_viewport);
    view.height = std::min(view.height, largest_viewport);
    view.x = std::min(std::max(view.x, lowest_edge), highest_edge - view.width);
    view.y = std::min(std::max(view.y, lowest_edge), highest_edge - view.height);
    view.min_depth = std::clamp(view.min_depth, 0.0F, 1.0F);
    view.max_depth = std::clamp(view.max_depth, 0.0F, 1.0F);
    return view;
}

/// A comparison with NaN fails too.
bool is_in_range(const Viewport& view) {
    const auto fits = [](float origin, float size) {
        return origin >= lowest_edge && size >= 0 && size <= largest_viewport && origin + size <= highest_edge;
    };
    return fits(view.x, view.width) && fits(view.y, view.height) && view.min_depth >= 0 && view.min_depth <= 1 &&
           view.max_depth >= 0 && view.max_depth <= 1;
}

void assign_output(Context& gpu, const char* call, Stage stage, uint32_t slot, const context::ViewSlot& view) {
    if (!assign_slot<view_registers>(gpu, call, stage, bound_of(gpu).of(stage).outputs, slot, view)) return;
    context::ContextState& state = ImmediateContext::of(gpu).state;
    if (stage == Stage::compute) return;
    // What is written can unbind any t register, and the formats in u registers can be part of a pipeline.
    const bool is_known = stage != Stage::geometry && !(state.dirty & context::dirty_pipeline) && !state.writes;
    const context::ShaderRecord* shader = is_known ? state.shaders[stage] : nullptr;
    if (!shader || shader->draft || shader->shader.object->shader->needs_storage_formats)
        state.dirty |= context::dirty_pipeline | context::dirty_in(stage, context::dirty_views);
}

}  // namespace

void Context::set_shader(Stage stage, Shader shader) {
    const uint32_t dirty =
        stage == Stage::compute ? 0 : context::dirty_in(stage, context::dirty_stage) | context::dirty_pipeline;
    assign_handles(*this, bound_of(*this).of(stage).shader, shader, dirty);
    if (stage == Stage::geometry) ImmediateContext::of(*this).note_rare_state();
}

void Context::set_shaders(Shader vertex, Shader pixel) {
    set_shader(Stage::vertex, vertex);
    set_shader(Stage::pixel, pixel);
}

void Context::set_constant_buffer(Stage stage, uint32_t slot, const BufferView& view) {
    assign_slot<constant_registers>(*this, "set_constant_buffer", stage, bound_of(*this).of(stage).constants, slot,
                                    view);
}

void Context::set_texture(Stage stage, uint32_t slot, const TextureView& view) {
    if (!check_slot(*this, "set_texture", slot, max_shader_inputs)) return;
    // Building and comparing a whole ViewSlot would double the cost of the commonest setter.
    context::ViewSlot& held = bound_of(*this).of(stage).inputs[slot];
    if (held.buffer.buffer) assign_register<view_registers>(*this, stage, slot, held.buffer, {});
    assign_register<view_registers>(*this, stage, slot, held.texture, view);
}

void Context::set_buffer(Stage stage, uint32_t slot, const BufferView& view) {
    if (!check_slot(*this, "set_buffer", slot, max_shader_inputs)) return;
    context::ViewSlot& held = bound_of(*this).of(stage).inputs[slot];
    if (held.texture.texture) assign_register<view_registers>(*this, stage, slot, held.texture, {});
    assign_register<view_registers>(*this, stage, slot, held.buffer, view);
}

void Context::set_rw_texture(Stage stage, uint32_t slot, const TextureView& view) {
    assign_output(*this, "set_rw_texture", stage, slot, {.texture = view});
}

void Context::set_rw_buffer(Stage stage, uint32_t slot, const BufferView& view) {
    assign_output(*this, "set_rw_buffer", stage, slot, {.buffer = view});
}

void Context::set_sampler(Stage stage, uint32_t slot, Sampler sampler) {
    assign_slot<sampler_registers>(*this, "set_sampler", stage, bound_of(*this).of(stage).samplers, slot, sampler);
}

void Context::set_input_layout(InputLayout layout) {
    assign_handles(*this, bound_of(*this).layout, layout, context::dirty_pipeline);
}

void Context::set_vertex_buffer(uint32_t slot, Buffer buffer, uint32_t stride, uint32_t offset) {
    if (!check_slot(*this, "set_vertex_buffer", slot, max_vertex_buffers)) return;
    auto& self = ImmediateContext::of(*this);
    if (!assign_handles(*this, self.state.bound.vertex_buffers[slot], {buffer, stride, offset},
                        context::dirty_vertex_slots))
        return;
    self.state.changed_vertex_slots |= 1U << slot;
    if ((self.state.bound.zero_strides >> slot & 1) == (!buffer || stride == 0)) [[likely]]
        return;
    self.state.bound.zero_strides ^= 1U << slot;
    if (self.state.device.backend->quirks.compiles_zero_strides) self.state.dirty |= context::dirty_pipeline;
}

void Context::set_constant_attribute(uint32_t location, const Color& value) {
    if (!check_slot(*this, "set_constant_attribute", location, max_vertex_attributes)) return;
    context::ConstantAttribute attribute;
    for (size_t i = 0; i < value.size(); ++i) {
        attribute.real[i] = static_cast<float>(value[i]);
        const double integer = std::isnan(value[i]) ? 0 : std::clamp<double>(value[i], INT32_MIN, UINT32_MAX);
        attribute.integer[i] = static_cast<uint32_t>(static_cast<int64_t>(integer));
    }
    context::ContextState& state = ImmediateContext::of(*this).state;
    if (std::exchange(state.bound.constant_attributes[location], attribute) == attribute) return;
    state.dirty |= context::dirty_vertex_slots;
    state.changed_vertex_slots |= 1U << backend::constant_slot;
}

void Context::set_index_buffer(Buffer buffer, IndexType type, uint32_t offset) {
    assign_handles(*this, bound_of(*this).index_buffer, {buffer, type, offset}, context::dirty_index_buffer);
}

void Context::set_topology(Topology topology) {
    assign(*this, bound_of(*this).topology, topology, context::dirty_pipeline);
}

void Context::set_target(const TextureView& color, const TextureView& depth) {
    set_targets({.colors = {color}, .depth = depth});
}

void Context::set_targets(const Targets& targets) {
    assign_handles(*this, bound_of(*this).targets, targets, context::dirty_targets);
}

void Context::set_viewport(const Viewport& viewport) {
    set_viewports({&viewport, 1});
}

void Context::set_viewports(std::span<const Viewport> viewports) {
    if (!viewports.empty() && !check_slot(*this, "set_viewports", viewports.size() - 1, max_viewports)) return;
    auto& self = ImmediateContext::of(*this);
    if (!std::all_of(viewports.begin(), viewports.end(), is_in_range)) {
        std::vector<Viewport> within(viewports.size());
        std::transform(viewports.begin(), viewports.end(), within.begin(), clamped);
        if (self.state.device.conventions == Conventions::opengl &&
            std::all_of(within.begin(), within.end(), is_in_range))
            return set_viewports(within);
        return self.check.in("set_viewports")
            .reject(ErrorCode::out_of_bounds,
                    "a viewport lies within 32767 of the origin, with sizes from 0 to 16384 and depths from 0 to 1");
    }
    assign_all(*this, viewports, self.state.bound.viewports, self.state.bound.viewport_count);
}

void Context::set_scissor(const Rect& scissor) {
    set_scissors({&scissor, 1});
}

void Context::set_scissors(std::span<const Rect> scissors) {
    if (!scissors.empty() && !check_slot(*this, "set_scissors", scissors.size() - 1, max_viewports)) return;
    assign_all(*this, scissors, bound_of(*this).scissors, bound_of(*this).scissor_count);
}

void Context::set_blend(const BlendState& state) {
    auto& self = ImmediateContext::of(*this);
    const auto is_same = [&](const BlendState* known) {
        return known && std::memcmp(known, &state, sizeof state) == 0;
    };
    if (is_same(self.state.bound.blend)) return;
    auto& recent = self.recent_blends_;
    auto found = std::find_if(recent.begin(), recent.end(), is_same);
    if (found == recent.end()) {
        std::copy_backward(recent.begin(), recent.end() - 1, recent.end());
        found = recent.begin();
        *found = self.state.device.pipelines.intern(state);
    }
    assign(*this, self.state.bound.blend, *found, context::dirty_pipeline);
    self.note_rare_state();
}

void Context::set_blend_constant(const Color& color) {
    std::array<float, 4> narrowed;
    std::copy(color.begin(), color.end(), narrowed.begin());
    assign(*this, bound_of(*this).fixed.blend_constant, narrowed, context::dirty_fixed_state);
}

void Context::set_depth_stencil(const DepthStencilState& state) {
    assign(*this, bound_of(*this).fixed.depth_stencil, state, context::dirty_fixed_state);
}

void Context::set_stencil_reference(uint8_t reference) {
    set_stencil_reference(reference, reference);
}

void Context::set_stencil_reference(uint8_t front, uint8_t back) {
    backend::SetFixedState& fixed = bound_of(*this).fixed;
    const std::optional<uint8_t> other = back == front ? std::nullopt : std::optional(back);
    assign(*this, fixed.stencil_reference, front, context::dirty_fixed_state);
    assign(*this, fixed.back_stencil_reference, other, context::dirty_fixed_state);
}

void Context::set_raster(const RasterState& state) {
    auto& self = ImmediateContext::of(*this);
    RasterState& bound = self.state.bound.fixed.raster;
    if (state == bound) return;
    self.state.dirty |= context::dirty_fixed_state;
    if (state.scissor != bound.scissor) self.state.dirty |= context::dirty_viewports;
    if (!context::share_pipelines(state, bound)) self.state.dirty |= context::dirty_pipeline;
    bound = state;
    self.note_rare_state();
}

void Context::reset_state() {
    auto& self = ImmediateContext::of(*this);
    self.state.bound = {.blend = self.state.device.pipelines.intern({})};
    self.state.dirty = context::dirty_everything;
}

void Context::push_state() {
    constexpr size_t deepest = 64;
    auto& self = ImmediateContext::of(*this);
    if (self.pushed_states_.size() < deepest) return self.pushed_states_.push_back(self.state.bound);
    self.state.call = "push_state";
    self.check.fail(ErrorCode::out_of_bounds, "{} states are saved already; pair each push with a pop", deepest);
}

void Context::pop_state() {
    auto& self = ImmediateContext::of(*this);
    if (self.pushed_states_.empty())
        return self.check.in("pop_state")
            .reject(ErrorCode::out_of_bounds, "no state is saved; pair each pop with a push");
    self.state.bound = self.pushed_states_.back();
    self.pushed_states_.pop_back();
    self.state.dirty = context::dirty_everything;
}

}  // namespace planish
