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
    const SavedState saved(self_);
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

}  // namespace planish::context
