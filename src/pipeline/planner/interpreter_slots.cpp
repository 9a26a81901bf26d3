/// The interpreter's bindings, made from those of the shader that it runs.
#include "backend/texels.h"
#include "pipeline/planner/interpreter_planner.h"

namespace planish::pipeline {
namespace {

using interpreter::TextureOp;
using interpreter::WiredStage;

const DrawInputs::Slot& bound_at(const StageInputs& inputs, const WiredStage& stage,
                                 interpreter::ResourceElement element) {
    return inputs.slots[slot_index(*stage.reflection, element)];
}

void measure_view(const TextureDesc& texture, const backend::ViewDesc& view, interpreter::TextureWire& wire) {
    const ShapeRule& rule = shape_rules[static_cast<size_t>(view.shape)];
    const Box box = mip_box(texture, view.first_mip);
    const uint32_t axes = rule.axes();
    wire.size = {box.width, box.height, box.depth, rule.multisample ? texture.samples : view.mips};
    for (uint32_t axis = 0; axis < axes; ++axis) wire.texel[axis] = 1 / static_cast<float>(wire.size[axis]);
    if (rule.array) wire.size[axes] = view.layers / rule.layers;
}

void fill_constants(const WiredStage& stage, interpreter::Uniforms uniforms, InterpreterSlot& slot) {
    if (slot.resource->slot == interpreter::program_register) {
        slot.constants.resize(stage.program->size());
        return stage.program->write(uniforms, slot.constants.data());
    }
    const size_t unused = (max_vertex_attributes - stage.wiring.attribute_count) * sizeof(interpreter::AttributeWire);
    const Bytes used(&stage.wiring, sizeof stage.wiring - unused);
    slot.constants.assign(used.begin(), used.end());
}

void fill_buffer(const StageInputs& inputs, const WiredStage& stage, InterpreterSlot& slot) {
    const size_t use = slot.resource->slot - interpreter::first_buffer_register, own = stage.program->buffers.size();
    if (use < own) slot.binding = bound_at(inputs, stage, stage.program->buffers[use]).binding;
    if (use < own || use - own >= stage.streams.size()) return;
    slot.binding = inputs.streams[stage.streams[use - own]].whole;
    slot.binding.size = round_up(slot.binding.size, 4U);
}

void fill_written_buffer(const StageInputs& inputs, const WiredStage& stage, InterpreterSlot& slot) {
    const size_t index = slot.resource->slot - interpreter::first_written_register;
    const std::vector<interpreter::ResourceElement>& written = stage.program->written_buffers;
    if (index < written.size()) slot.binding = bound_at(inputs, stage, written[index]).binding;
}

/// A texture, a typed buffer or a sampler.
void fill_unit(const StageInputs& inputs, const WiredStage& stage, InterpreterSlot& slot) {
    const Resource& wanted = *slot.resource;
    const bool is_sampler = wanted.kind == ResourceKind::sampler;
    for (size_t use = 0; use < stage.program->textures.size(); ++use) {
        const uint32_t unit = stage.wiring.textures[use].unit;
        const interpreter::TextureUse& read = stage.program->textures[use];
        const interpreter::ResourceElement element = is_sampler ? read.sampler : read.texture;
        if (unit == interpreter::none || element.resource == interpreter::none) continue;
        if ((is_sampler ? stage.interface.units[unit].sampler : unit) != wanted.slot) continue;
        if (const Resource& own = stage.reflection->resources[element.resource]; own.shape == wanted.shape) {
            slot.binding = bound_at(inputs, stage, element).binding;
        } else {
            slot.first_layer_of = own.slot + element.element;
        }
        return;
    }
}

}  // namespace

uint32_t slot_index(const Reflection& reflection, interpreter::ResourceElement element) {
    uint32_t index = element.element;
    for (const Resource& before : std::span(reflection.resources).first(element.resource)) index += before.count;
    return index;
}

void find_uniforms(const Reflection& reflection, std::span<const DrawInputs::Slot> slots,
                   std::vector<std::span<const std::byte>>& uniforms) {
    uniforms.resize(interpreter::refusal_of(reflection) ? 0 : reflection.resources.size());
    for (uint32_t resource = 0; resource < uniforms.size(); ++resource)
        uniforms[resource] = slots[slot_index(reflection, {resource})].constants;
}

const char* measure_resources(const StageInputs& inputs, WiredStage& stage) {
    constexpr uint32_t choosing_a_level =
        bit_of(TextureOp::sample) | bit_of(TextureOp::level) | bit_of(TextureOp::grad) | bit_of(TextureOp::compare);
    interpreter::Wiring& wiring = stage.wiring;
    auto* wire = wiring.textures.data();
    for (const interpreter::TextureUse& use : stage.program->textures) {
        const DrawInputs::Slot& slot = bound_at(inputs, stage, use.texture);
        if (stage.reflection->resources[use.texture.resource].shape == TextureShape::texture_2d) wire->layer_mask = 0;
        if (slot.texture) {
            measure_view(*slot.texture, slot.view, *wire);
            // An offset is in texels of each level that is read, and moving the coordinate can match only one.
            if (use.offset_ops & choosing_a_level && slot.view.mips > 1)
                return "it samples a texture that has mips with an offset";
        } else if (slot.binding.object) {
            wire->size[0] = slot.binding.size / info(slot.binding.format).block_bytes;
        }
        ++wire;
    }

    const std::vector<interpreter::ResourceElement>& buffers = stage.program->buffers;
    for (size_t use = 0; use < buffers.size(); ++use)
        wiring.buffer_sizes[use] = bound_at(inputs, stage, buffers[use]).binding.size / 4;
    uint32_t written_use = interpreter::limits::buffers;
    for (const interpreter::ResourceElement& buffer : stage.program->written_buffers)
        wiring.buffer_sizes[written_use++] = bound_at(inputs, stage, buffer).binding.size / 4;
    return nullptr;
}

const char* measure_inputs(const DrawDesc& draw, const DeviceInfo& device, WiredStage& stage) {
    if (const char* why = measure_resources(draw.inputs->of(stage.interface.stage), stage)) return why;
    interpreter::Wiring& wiring = stage.wiring;
    const size_t own_buffers = stage.program->buffers.size();
    wiring.base_vertex = draw.call.kind == DrawCall::plain ? draw.call.draw.first_index : draw.call.draw.base_vertex;
    wiring.base_instance = draw.call.draw.first_instance;
    for (interpreter::AttributeWire& attribute : std::span(wiring.attributes.data(), wiring.attribute_count)) {
        const DrawInputs::Stream& stream = draw.inputs->streams[stage.streams[attribute.buffer - own_buffers]];
        if (round_up(stream.whole.size, 4U) > device.max_buffer_view_size)
            return "a vertex buffer is larger than a shader can read";
        attribute.offset += stream.offset;
        attribute.stride = stream.stride;
        const uint64_t end = uint64_t{attribute.offset} + attribute.bytes;
        if (stream.whole.object) attribute.elements = elements_within(stream.whole.size, end, stream.stride);
    }
    return nullptr;
}

void fill_slots(const StageInputs& inputs, const WiredStage& stage, interpreter::Uniforms uniforms, const Shader& build,
                std::vector<InterpreterSlot>& slots) {
    const std::vector<Resource>& resources = build.object->canonical->reflection.resources;
    slots.resize(resources.size());
    for (size_t index = 0; index < resources.size(); ++index) {
        const Resource& resource = resources[index];
        InterpreterSlot& slot = slots[index];
        // The constants keep their memory from draw to draw.
        slot.constants.clear();
        slot = {.resource = &resource, .constants = std::move(slot.constants)};
        switch (resource.kind) {
        case ResourceKind::constant_buffer: fill_constants(stage, uniforms, slot); break;
        case ResourceKind::buffer: fill_buffer(inputs, stage, slot); break;
        case ResourceKind::rw_buffer: fill_written_buffer(inputs, stage, slot); break;
        default: fill_unit(inputs, stage, slot);
        }
    }
}

}  // namespace planish::pipeline
