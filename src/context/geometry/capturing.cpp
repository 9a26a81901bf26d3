/// Stream output, and the counts of primitives.
#include "context/geometry/geometry_draw.h"

namespace planish::context {

bool GeometryDraw::captures() const {
    const auto is_set = [](const StreamTarget& target) { return static_cast<bool>(target.counter); };
    return stages_.last().reflection().stream_output && std::ranges::any_of(bound_.stream_targets, is_set);
}

bool GeometryDraw::capture(bool makes_writes) {
    if (stages_.geometry) {
        const PrimitiveRule rule = assembly_rule(output_topology(true), last_vertex_is_last(), false);
        constants_.strip_even = rule.even;
        constants_.strip_odd = rule.odd;
    }
    if (captures() && !describe_targets()) return false;
    const bool is_known = !constants_.counts_vary && !is_measured_on_gpu_ &&
                          !std::ranges::count(constants_.counted, geometry::counted_on_gpu);
    if (is_known) {
        reserve_on_cpu();
    } else if ((constants_.counts_vary && !count_primitives()) || !reserve_on_gpu()) {
        return false;
    }
    const bool has_room = is_known ? std::ranges::max(constants_.plan.limits) > 0 : captures();
    return !(has_room || makes_writes) || dispatch_items({Form::capture, writes_ && !makes_writes, !is_known});
}

/// A buffer that the shader writes and the program has not set has no room.
bool GeometryDraw::describe_targets() {
    const StreamOutput& output = stages_.last().reflection().stream_output;
    constants_.strides = output.strides;
    for (const StreamElement& element : output.elements) constants_.streams[element.buffer] = element.stream;
    for (uint32_t i = 0; i < max_stream_buffers; ++i) {
        const StreamTarget& target = bound_.stream_targets[i];
        if (!output.strides[i] || !target.counter) continue;
        const BufferRecord* buffer = self_.check.find(target.range.buffer);
        if (!buffer || !self_.check.find(target.counter)) return false;
        constants_.sizes[i] = self_.check.bound_size(*buffer, target.range) & ~3U;
        const AlignedView aligned = align_view(target.range.buffer, *buffer, target.range.offset, constants_.sizes[i]);
        constants_.skipped[i] = aligned.skipped;
        glue_.buffers[geometry::first_target_register + i] = aligned.view;
        glue_.buffers[geometry::first_counter_register + i] = target.counter;
        constants_.counted[i] = known_count(self_, target.counter).value_or(geometry::counted_on_gpu);
    }
    return true;
}

/// Leaves each thread the number of its first primitive in each stream.
bool GeometryDraw::count_primitives() {
    if (!grow_buffer(self_, stage_.scratch.counts, geometry::count_buffer_bytes(threads()))) return false;
    glue_.buffers[geometry::count_register] = stage_.scratch.counts;
    const LinkedShaders::Variant scan{.form = Form::scan, .reads_plan = is_measured_on_gpu_};
    if (!dispatch_items({Form::count, writes_, is_measured_on_gpu_}) || !dispatch_items(scan)) return false;
    constants_.scan_level = 1;
    return stage_.dispatch({}, scan, glue_, 1);
}

/// Fills in the second half of the plan, as geometry::reserve_hlsl does.
void GeometryDraw::reserve_on_cpu() {
    geometry::PerBuffer filled{};
    for (uint32_t i = 0; i < max_stream_buffers; ++i)
        filled[i] = std::min(constants_.counted[i], constants_.sizes[i]) & ~3U;

    geometry::Plan& plan = constants_.plan;
    const uint64_t makers = stages_.geometry ? plan.items : plan.primitives * plan.instances;
    const auto bytes_of = [&](uint32_t buffer) { return constants_.strides[buffer] * constants_.written_corners; };
    for (uint32_t stream = 0; stream < max_vertex_streams; ++stream) {
        const uint64_t made = makers * constants_.made_each[stream];
        uint64_t fitting = made;
        for (uint32_t i = 0; i < max_stream_buffers; ++i) {
            if (!bytes_of(i) || constants_.streams[i] != stream) continue;
            fitting = std::min<uint64_t>(fitting, (constants_.sizes[i] - filled[i]) / bytes_of(i));
            plan.limits[stream] = static_cast<uint32_t>(fitting);
        }
        stage_.queries.add(made, plan.limits[stream], stream);
    }
    for (uint32_t i = 0; i < max_stream_buffers; ++i) {
        plan.starts[i] = constants_.skipped[i] + filled[i];
        if (const Buffer counter = glue_.buffers[geometry::first_counter_register + i].buffer)
            set_count(self_, counter, filled[i] + bytes_of(i) * plan.limits[constants_.streams[i]]);
    }
}

bool GeometryDraw::reserve_on_gpu() {
    const Buffer tallies = stage_.queries.open_tallies();
    glue_.buffers[geometry::tally_register] = tallies;
    glue_.buffers[geometry::plan_register] = stage_.scratch.plan;
    return tallies && stage_.dispatch({}, {.form = Form::reserve, .reads_plan = is_measured_on_gpu_}, glue_, 1);
}

}  // namespace planish::context
