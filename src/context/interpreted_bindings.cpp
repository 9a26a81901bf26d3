/// The interpreter's bindings, made from those of the shader that it runs.
#include <cstring>

#include "backend/vertex_elements.h"
#include "context/interpreted_draws.h"

namespace planish::context {
namespace {

using interpreter::TextureOp;

const ShaderSlot& view_slot(const ShaderRecord& shader, interpreter::ResourceElement element) {
    const uint32_t index = table_index(shader, element);
    return *std::find_if(shader.views.begin(), shader.views.end(),
                         [&](const ShaderSlot& slot) { return slot.index == index; });
}

void measure_view(const TextureDesc& texture, const backend::ViewDesc& view, interpreter::TextureWire& wire) {
    const ShapeRule& rule = shape_rules[static_cast<size_t>(view.shape)];
    const Box box = mip_box(texture, view.first_mip);
    const uint32_t axes = rule.type == TextureType::texture_1d ? 1 : rule.type == TextureType::texture_3d ? 3 : 2;
    wire.size = {box.width, box.height, box.depth, rule.multisample ? texture.samples : view.mips};
    for (uint32_t axis = 0; axis < axes; ++axis) wire.texel[axis] = 1 / static_cast<float>(wire.size[axis]);
    if (rule.array) wire.size[axes] = view.layers / rule.layers;
}

}  // namespace

uint32_t table_index(const ShaderRecord& shader, interpreter::ResourceElement element) {
    uint32_t index = element.element;
    for (const Resource& before :
         std::span(shader.shader.module->canonical->reflection.resources).first(element.resource))
        index += before.count;
    return index;
}

const char* InterpretedDraws::measure_textures(const ShaderRecord& shader, WiredStage& stage) const {
    constexpr uint32_t choosing_a_level =
        bit_of(TextureOp::sample) | bit_of(TextureOp::level) | bit_of(TextureOp::grad) | bit_of(TextureOp::compare);
    auto* wire = stage.wiring.textures.data();
    for (const interpreter::TextureUse& use : stage.program->textures) {
        const ShaderSlot& slot = view_slot(shader, use.texture);
        if (slot.shape == TextureShape::texture_2d) wire->layer_mask = 0;
        if (const backend::Binding& binding = shader.table[slot.index]; slot.kind == ResourceKind::typed_buffer) {
            if (binding.object) wire->size[0] = binding.size / info(binding.format).block_bytes;
        } else if (binding.object) {
            // A compiled shader measures the placeholder of an unbound slot, on a device that has them.
            const TextureView& given = self_.bound.of(shader.stage).inputs[slot.slot].texture;
            TextureRecord* texture =
                self_.device.textures.find((given.empty() ? self_.placeholder(slot)->texture : given).texture);
            const auto bound = std::find_if(texture->views.begin(), texture->views.end(),
                                            [&](const ViewRecord& each) { return each.view.get() == binding.object; });
            measure_view(texture->desc, bound->desc, *wire);
            // An offset is in texels of each level that is read, and moving the coordinate can match only one.
            if (use.offset_ops & choosing_a_level && bound->desc.mips > 1)
                return "it samples a texture that has mips with an offset";
        }
        ++wire;
    }
    return nullptr;
}

/// The whole of a vertex buffer, or nothing if none is bound.
backend::Binding InterpretedDraws::stream_binding(uint32_t slot) const {
    BufferRecord* buffer = self_.device.buffers.find(self_.bound.vertex_buffers[slot].buffer);
    if (!buffer) return {};
    return {buffer->at.buffer, buffer->at.offset, round_up(buffer->desc.size, 4U)};
}

const char* InterpretedDraws::measure_buffers(const ShaderRecord& shader, WiredStage& stage) const {
    interpreter::Wiring& wiring = stage.wiring;
    const std::vector<interpreter::ResourceElement>& buffers = stage.program->buffers;
    for (size_t use = 0; use < buffers.size(); ++use)
        wiring.buffer_sizes[use] = shader.table[table_index(shader, buffers[use])].size / 4;

    const backend::DrawIndexed& draw = self_.current.call.draw;
    wiring.base_vertex = self_.current.call.kind == DrawCall::plain ? draw.first_index : draw.base_vertex;
    wiring.base_instance = draw.first_instance;
    for (interpreter::AttributeWire& attribute : std::span(wiring.attributes.data(), wiring.attribute_count)) {
        const uint32_t slot = stage.streams[attribute.buffer - buffers.size()];
        if (stream_binding(slot).size > self_.device.backend->info().max_buffer_view_size)
            return "a vertex buffer is larger than a shader can read";
        const VertexBufferState& state = self_.bound.vertex_buffers[slot];
        const BufferRecord* buffer = self_.device.buffers.find(state.buffer);
        attribute.offset += state.offset;
        attribute.stride = state.stride;
        const uint64_t end = uint64_t{attribute.offset} + attribute.bytes;
        if (buffer) attribute.elements = backend::elements_within(buffer->desc.size, end, state.stride);
    }
    return nullptr;
}

bool InterpretedDraws::bind(const WiredStage& stage, const pipeline::Shader& interpreter) {
    const std::vector<Resource>& resources = interpreter.module->canonical->reflection.resources;
    table_.assign(resources.size(), {});
    for (size_t index = 0; index < resources.size(); ++index) {
        if (!bind_resource(stage, resources[index], table_[index])) return false;
    }
    const backend::Bind command{stage.interface.stage, static_cast<uint32_t>(table_.size()), false};
    std::copy(table_.begin(), table_.end(), self_.batch->draws.push<backend::Binding>(command, command.count));
    return true;
}

/// Metal wants the page to reach as far as the block is declared. Only its own slice is bound, since the GPU may write
/// the next, and that has few sizes, since each takes a descriptor set on Vulkan.
bool InterpretedDraws::bind_block(uint32_t used, uint32_t declared, backend::Binding& binding, std::byte*& data) {
    const uint32_t size = std::min(declared, std::bit_ceil(std::max(used, 2048U)));
    Slice slice = self_.allocate(size);
    if (slice.buffer && slice.offset + declared > slice.page->size) slice = self_.allocate(declared);
    binding = {slice.buffer, slice.offset, size};
    data = slice.data;
    return slice.buffer;
}

bool InterpretedDraws::bind_resource(const WiredStage& stage, const Resource& resource, backend::Binding& binding) {
    const auto index = static_cast<size_t>(stage.interface.stage);
    const ShaderRecord& shader = *self_.current.shaders[index];
    const interpreter::Program& program = *stage.program;
    switch (resource.kind) {
    case ResourceKind::constant_buffer: {
        const bool code = resource.slot == interpreter::program_register;
        const uint32_t unused =
            (max_vertex_attributes - stage.wiring.attribute_count) * sizeof(interpreter::AttributeWire);
        const uint32_t size = code ? program.size() : sizeof(interpreter::Wiring) - unused;
        std::byte* data = nullptr;
        if (!bind_block(size, resource.size, binding, data)) return false;
        code ? program.write(uniforms_[index], data) : void(std::memcpy(data, &stage.wiring, size));
        return true;
    }
    case ResourceKind::buffer: {
        const size_t use = resource.slot - interpreter::first_buffer_register, own = program.buffers.size();
        if (use < own) binding = shader.table[table_index(shader, program.buffers[use])];
        if (use >= own && use - own < stage.streams.size()) binding = stream_binding(stage.streams[use - own]);
        return binding.object || self_.bind_nothing(shader, {.kind = resource.kind}, {}, &binding);
    }
    case ResourceKind::sampler:
        for (size_t use = 0; use < program.textures.size(); ++use) {
            const uint32_t unit = stage.wiring.textures[use].unit;
            const interpreter::ResourceElement sampler = program.textures[use].sampler;
            if (unit != interpreter::none && sampler.resource != interpreter::none &&
                stage.interface.units[unit].sampler == resource.slot) {
                return binding = shader.table[table_index(shader, sampler)], true;
            }
        }
        return bind_idle_sampler(binding);
    default: return bind_unit(stage, resource, binding);
    }
}

/// No instruction reaches it, so it neither compares, which some devices cannot, nor filters, which some formats
/// cannot.
bool InterpretedDraws::bind_idle_sampler(backend::Binding& binding) {
    if (!idle_sampler_) {
        auto made = self_.device.share_sampler({.min = Filter::point, .mag = Filter::point, .mip = Filter::point});
        if (!made) return self_.fail(made.error());
        idle_sampler_ = std::move(*made);
    }
    return binding.object = idle_sampler_.get(), true;
}

bool InterpretedDraws::bind_unit(const WiredStage& stage, const Resource& resource, backend::Binding& binding) {
    const ShaderRecord& shader = *self_.current.shaders[static_cast<size_t>(stage.interface.stage)];
    ShaderSlot unit{resource.kind, resource.shape, resource.scalar, resource.comparison};
    for (size_t use = 0; use < stage.program->textures.size(); ++use) {
        if (stage.wiring.textures[use].unit != resource.slot) continue;
        const ShaderSlot& slot = view_slot(shader, stage.program->textures[use].texture);
        if (slot.shape == unit.shape) return binding = shader.table[slot.index], true;
        ViewSlot held = self_.bound.of(shader.stage).inputs[slot.slot];
        if (!held.texture.empty()) held.texture.layer_count = 1;
        return self_.bind_texture(shader, unit, held, binding);
    }
    return self_.bind_nothing(shader, unit, {}, &binding);
}

}  // namespace planish::context
