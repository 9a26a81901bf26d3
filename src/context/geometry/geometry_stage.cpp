#include "context/geometry/geometry_stage.h"

#include <bit>

#include "context/geometry/geometry_draw.h"
#include "context/own_draws.h"

namespace planish::context {

GeometryStage& ImmediateContext::geometry() {
    if (!geometry_) geometry_ = std::make_shared<GeometryStage>(*this);
    return *geometry_;
}

bool grow_buffer(ImmediateContext& self, Buffer& buffer, uint32_t size, Memory memory) {
    const BufferRecord* held = self.state.device.buffers.find(buffer);
    if (held && held->desc.size >= size) return true;
    const Device device = self.state.device.borrow();
    const Result<Buffer> made =
        device.create_buffer({.size = std::bit_ceil(size), .memory = memory, .label = "planish geometry"});
    if (!made) return self.check.fail(made.error());
    self.uploads.receive_arrivals();
    device.destroy(std::exchange(buffer, *made));
    return true;
}

bool GeometryStage::draw(const DrawRequest& request) {
    if (is_drawing_) return false;
    is_drawing_ = true;
    const uint64_t number = ++self_.state.totals.draws;
    const bool is_done = GeometryDraw(self_, *this).run(request);
    self_.state.totals.draws = is_done ? number : number - 1;
    is_drawing_ = false;
    return is_done;
}

bool GeometryStage::prepare(const DrawSetup& setup) {
    const SavedState saved(self_);
    self_.reset_state();
    self_.set_shaders(setup.vertex, setup.pixel);
    self_.set_shader(Stage::geometry, setup.geometry);
    self_.set_input_layout(setup.layout);
    self_.set_topology(setup.topology);
    self_.set_raster(setup.raster);
    return GeometryDraw(self_, *this).prepare(setup);
}

bool GeometryStage::dispatch(const BoundStages& stages, const LinkedShaders::Variant& kernel, GlueBindings& glue,
                             uint32_t groups, const BufferView& arguments) {
    const LinkedShaders::Linked* linked = shaders.find(stages, kernel);
    const StateChanges::Scope scope(changes);
    if (!linked || !shaders.bind(*linked, stages, glue)) return false;
    const uint64_t errors = self_.state.device.reporter->count();
    if (arguments.buffer) {
        self_.dispatch_indirect(arguments.buffer, arguments.offset);
    } else {
        self_.dispatch(groups);
    }
    self_.state.call = "draw";
    return self_.state.device.reporter->count() == errors;
}

std::optional<GeometryStage::Room> GeometryStage::find_room(uint32_t bytes, uint32_t budget) {
    const BufferRecord* held = self_.check.peek(scratch.expanded);
    const bool is_in_use = held && held->usage.scope_read == self_.batches.hazards.scope();
    Room room{is_in_use ? expanded_end_ : 0, is_in_use};
    const uint32_t wanted = std::min(room.offset + bytes, std::max(budget, bytes));
    if (!held || wanted > held->desc.size) {
        // The draws so far keep the old buffer.
        if (!grow_buffer(self_, scratch.expanded, wanted)) return {};
        room = {};
    } else if (room.offset + bytes > wanted) {
        self_.passes.end();
        room = {};
    }
    expanded_end_ = room.offset + bytes;
    return room;
}

/// Ahead of the pass it would miss what that writes.
bool GeometryStage::can_run_ahead(const ShaderRecord& kernel) const {
    BoundState& bound = self_.state.bound;
    if (!self_.passes.is_open_on(bound.targets) || self_.passes.has_writes()) return false;
    return std::ranges::none_of(kernel.views, [&](const ShaderSlot& slot) {
        if (slot.own) return false;
        if (slot.kind >= ResourceKind::rw_texture) return true;
        const Texture texture = bound.of(Stage::compute).inputs[slot.slot].texture.texture;
        const auto shows_it = [&](const TextureView& view) { return texture && view.texture == texture; };
        return shows_it(bound.targets.depth) || std::ranges::any_of(bound.targets.colors, shows_it);
    });
}

bool GeometryStage::expand(const BoundStages& stages, const LinkedShaders::Linked& kernel, GlueBindings& glue,
                           uint32_t groups, const Room& room) {
    const StateChanges::Scope scope(changes);
    if (!shaders.bind(kernel, stages, glue)) return false;
    ShaderRecord& shader = *self_.check.peek(kernel.shader);
    Usage& written = self_.check.peek(scratch.expanded)->usage;
    HazardTracker& hazards = self_.batches.hazards;
    ++self_.state.totals.dispatches;
    if (can_run_ahead(shader)) {
        if (!self_.pipelines.record_compute_ahead(shader, written, room.follows_others)) return false;
    } else {
        self_.passes.end();
        self_.passes.submit_if_due();
        hazards.use(UsageRange::of(written), Access::write);
        if (!self_.pipelines.record_compute(shader)) {
            hazards.abandon_scope();
            return false;
        }
    }
    self_.batches.commands().push(backend::Dispatch{groups, 1, 1});
    return true;
}

}  // namespace planish::context
