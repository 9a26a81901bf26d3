/// The buffers of stream output, and their counters. The CPU follows a counter for as long as it can tell what each
/// draw writes, which spares those draws every kernel but one. The count is then only in the buffer's shadow.
#include <cstring>

#include "context/geometry/geometry_stage.h"

namespace planish {
namespace context {
namespace {

bool check_target(ImmediateContext& self, const StreamTarget& target) {
    const BufferRecord* buffer = self.check.find(target.range.buffer);
    if (!buffer) return false;
    if (buffer->desc.memory != Memory::gpu) {
        return self.check.fail(ErrorCode::wrong_usage, "{} cannot take stream output; create it with Memory::gpu",
                               name_of(*buffer));
    }
    return (target.range.offset | target.range.size) % 4 == 0 ||
           self.check.fail(ErrorCode::misaligned, "the offset and size of stream output must be multiples of 4");
}

}  // namespace

Buffer counter_of(ImmediateContext& self, const StreamTarget& target) {
    BufferRecord* buffer = self.check.find(target.counter ? target.counter : target.range.buffer);
    if (!buffer) return {};
    if (!target.counter)
        return grow_buffer(self, buffer->stream_counter, sizeof(uint32_t)) ? buffer->stream_counter : Buffer();
    if (buffer->desc.memory == Memory::gpu && buffer->desc.size == sizeof(uint32_t) && !buffer->desc.persistent)
        return target.counter;
    self.check.fail(ErrorCode::wrong_usage,
                    "{} cannot count stream output; give it just four bytes of Memory::gpu that is not persistent",
                    name_of(*buffer));
    return {};
}

std::optional<uint32_t> known_count(ImmediateContext& self, Buffer counter) {
    const std::span<const std::byte> bytes = self.check.peek(counter)->on_cpu();
    if (bytes.empty()) return {};
    uint32_t count = 0;
    std::memcpy(&count, bytes.data(), sizeof count);
    return count;
}

void set_count(ImmediateContext& self, Buffer counter, uint32_t bytes) {
    BufferRecord& record = *self.check.peek(counter);
    record.shadow.resize(sizeof bytes);
    std::memcpy(record.shadow.data(), &bytes, sizeof bytes);
    record.shadow_is_current = true;
}

}  // namespace context

void Context::set_stream_output(std::span<const StreamTarget> targets) {
    auto& self = context::ImmediateContext::of(*this).enter("set_stream_output");
    if (targets.size() > max_stream_buffers)
        return self.check.reject(ErrorCode::out_of_bounds, "stream output has at most {} buffers", max_stream_buffers);
    std::array<StreamTarget, max_stream_buffers> checked{};
    for (size_t i = 0; i < targets.size(); ++i) {
        if (!targets[i].range.buffer) continue;
        if (!context::check_target(self, targets[i])) return;
        checked[i] = {targets[i].range, context::counter_of(self, targets[i]), targets[i].append};
        if (!checked[i].counter) return;
    }
    for (const StreamTarget& target : checked) {
        if (target.counter && !target.append) context::set_count(self, target.counter, 0);
    }
    self.state.bound.stream_targets = checked;
    self.note_rare_state();
}

void Context::draw_streamed(const StreamTarget& written, uint32_t stride, uint32_t instances) {
    auto& self = context::ImmediateContext::of(*this).enter("draw_streamed");
    if (stride == 0) return self.check.reject(ErrorCode::invalid_argument, "a streamed vertex has at least one byte");
    const Buffer counter = context::counter_of(self, written);
    if (!counter) return;
    if (const std::optional<uint32_t> bytes = context::known_count(self, counter))
        return draw_instanced(*bytes / stride, instances);

    context::GeometryStage& stage = self.geometry();
    Buffer& arguments = stage.scratch.streamed_arguments;
    if (!context::grow_buffer(self, arguments, sizeof(backend::Draw))) return;
    context::GlueBindings glue;
    glue.constants.plan.instances = instances;
    glue.constants.strides[0] = stride;
    glue.buffers[geometry::first_counter_register] = counter;
    glue.buffers[geometry::argument_register] = arguments;
    if (stage.dispatch({}, {geometry::Form::streamed}, glue, 1)) draw_indirect(arguments);
}

}  // namespace planish
