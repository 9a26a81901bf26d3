#include "metal_simulator/metal/encoder.h"

#include <algorithm>

#include "metal_simulator/metal/pipelines.h"

namespace planish::simulator {
namespace {

struct TableDescriptor : Object {
    UInteger buffers = 0, textures = 0, samplers = 0;
    bool supports_strides = false, initializes = false;
};

Ref<ArgumentTable> new_table(Object& /*device*/, TableDescriptor& descriptor, Object** /*error*/) {
    Ref<ArgumentTable> table = make<ArgumentTable>("MTL4ArgumentTable");
    table->buffers.resize(checked_index(descriptor.buffers, 32));
    table->textures.assign(checked_index(descriptor.textures, 129),
                           descriptor.initializes ? std::optional<uint64_t>(0) : std::nullopt);
    table->samplers.resize(checked_index(descriptor.samplers, 17));
    table->supports_strides = descriptor.supports_strides;
    return table;
}

template <typename T>
T& slot_at(std::vector<T>& slots, UInteger index) {
    return slots[checked_index(index, slots.size())];
}

void check_texture(const air::Argument& argument, const Texture& texture) {
    const Format& format = *texture.image.format;
    require(argument.texture_type == texture.image.type, Rule::texture_binding, "{} has type {} and is given type {}",
            argument.name, static_cast<int>(argument.texture_type), static_cast<int>(texture.image.type));
    require(is_compatible(argument.texel, format) && (!argument.is_depth || format.is(has_depth)),
            Rule::texture_binding, "{} is given {}", argument.name, format.name);
    if (argument.access != air::Access::write) texture.require_usage(shader_read, argument.name.c_str());
    if (argument.access >= air::Access::write) texture.require_usage(shader_write, argument.name.c_str());
    if (argument.access == air::Access::read_write) checked_format(format.value, can_read_write);
}

}  // namespace

Grid grid_of(const Extent& size) {
    require(size[0] && size[1] && size[2], Rule::empty_work, "{} by {} by {}", size[0], size[1], size[2]);
    return {static_cast<uint32_t>(size[0]), static_cast<uint32_t>(size[1]), static_cast<uint32_t>(size[2])};
}

Encoder::Encoder(Recording& target) : recording(&target), number(++target.encoders) {
    require(!std::exchange(target.has_open_encoder, true), Rule::encoder_open, "another encoder is still open");
    if (!target.is_metal4) std::ranges::generate(tables, [] { return make<ArgumentTable>("NSObject"); });
}

Encoder::~Encoder() {
    require(!recording, Rule::encoder_open, "it is released without endEncoding");
}

void Encoder::end() {
    std::exchange(recording, nullptr)->has_open_encoder = false;
    tables = {};
}

void Encoder::add_step(std::function<void()> step) {
    if (does_work) recording->steps.push_back(std::move(step));
    ++command;
}

void Encoder::note(Resource& resource, std::span<const std::byte> bytes, Stage stage, bool writes) {
    require(resource.storage != Storage::memoryless || command == 0, Rule::storage_mode,
            "{} is memoryless, so it can only be an attachment", resource);
    recording->hold(resource);
    recording->events.emplace_back(Use{&resource, bytes, stage, writes, number, command});
}

uint64_t Encoder::address_of(Buffer& buffer, UInteger offset) {
    require(offset < buffer.length, Rule::buffer_binding, "offset {} in {} bytes", offset, buffer.length);
    recording->hold(buffer);
    return buffer.address + offset;
}

std::span<std::byte> Encoder::use_buffer(uint64_t address, UInteger least, UInteger most, UInteger alignment,
                                         Stage stage, bool writes) {
    auto& buffer = resolve_address<Buffer>(address);
    const UInteger offset = address - buffer.address, room = buffer.length - offset;
    require(offset % alignment == 0, Rule::buffer_binding, "offset {} is not a multiple of {}", offset, alignment);
    require(least <= room, Rule::buffer_binding, "{} bytes are needed at offset {} of {}", least, offset,
            buffer.length);
    const std::span<std::byte> bytes = buffer.bytes().subspan(offset, std::min(most, room));
    // Nothing says where a shader's array ends. Memory that the CPU sees is parcelled out among many uses, so there
    // only the first element is taken as touched.
    const bool parcelled = most == max_buffer_length && buffer.storage == Storage::shared;
    note(buffer, parcelled ? bytes.first(least) : bytes, stage, writes);
    return bytes;
}

const ArgumentTable::BufferSlot& Encoder::buffer_slot(Stage stage, UInteger index) {
    const ArgumentTable* bound = table(stage);
    require(bound && index < bound->buffers.size() && bound->buffers[index].address, Rule::missing_binding, "buffer {}",
            index);
    return bound->buffers[index];
}

air::Bindings Encoder::bind(const air::Function& function, Stage stage, const Object& pipeline) {
    require(function.threadgroup_arguments.empty(), Rule::missing_binding, "the length of threadgroup memory");
    air::Bindings bindings{.apple_gpu = is_apple_gpu()};
    for (const air::Argument& argument : function.buffers) {
        const auto* functions =
            dynamic_cast<FunctionTable*>(Addressable::find(buffer_slot(stage, argument.index).address));
        require(
            argument.is_table ? functions && functions->pipeline == &pipeline && functions->stage == stage : !functions,
            Rule::function_table, "buffer {}, {}", argument.index, argument.name);
        const UInteger alignment = argument.is_constant && !is_apple_gpu() ? 256 : std::max(argument.alignment, 4U);
        bindings.buffers[argument.index] =
            use_buffer(buffer_slot(stage, argument.index).address, argument.is_used ? argument.size : 0,
                       max_buffer_length, alignment, stage, argument.access == air::Access::read_write);
    }
    const ArgumentTable* bound = table(stage);
    for (const air::Argument& argument : function.textures) {
        const auto id =
            bound && argument.index < bound->textures.size() ? bound->textures[argument.index] : std::nullopt;
        require(id.has_value(), Rule::missing_binding, "texture {}, {}", argument.index, argument.name);
        if (*id == 0) continue;
        auto& texture = resolve_address<Texture>(*id);
        check_texture(argument, texture);
        for (uint32_t level = 0; level < texture.image.levels.size(); ++level)
            note(texture, texture.bytes(level, 0, texture.image.slices), stage, argument.access >= air::Access::write);
        bindings.textures[argument.index] = &texture.bound;
    }
    for (const air::Argument& argument : function.samplers) {
        const uint64_t id = bound && argument.index < bound->samplers.size() ? bound->samplers[argument.index] : 0;
        require(id != 0, Rule::missing_binding, "sampler {}, {}", argument.index, argument.name);
        auto& sampler = resolve_address<Sampler>(id);
        recording->hold(sampler);
        bindings.samplers[argument.index] = &sampler.state;
    }
    return bindings;
}

void define_encoders() {
    define_protocol<Encoder>("MTLCommandEncoder");
    define_protocol<Encoder>("MTL4CommandEncoder")
        .method("barrierAfterStages:beforeQueueStages:visibilityOptions:",
                [](Encoder& self, UInteger after, UInteger before, UInteger visibility) {
                    ++counts().barriers;
                    constexpr UInteger vertex = 1, fragment = 2;
                    counts().vertex_waits += after & fragment && before & vertex;
                    // Without MTL4VisibilityOptionDevice it flushes no cache.
                    if (checked_enumerator(visibility, 3) & 1)
                        self.recording->events.emplace_back(Barrier{after, before, self.number});
                });
    Methods<Encoder>{"MTLCommandEncoder", "MTL4CommandEncoder"}
        .method<&Encoder::end>("endEncoding")
        .method("pushDebugGroup:", [](Encoder& self, String&) { ++self.debug_groups; })
        .method("popDebugGroup",
                [](Encoder& self) { require(self.debug_groups-- > 0, Rule::debug_group, "none is open"); });

    Methods<Object>{"MTLDevice"}.metal4().method<new_table>("newArgumentTableWithDescriptor:error:");
    define_class<TableDescriptor>("MTL4ArgumentTableDescriptor")
        .setter<&TableDescriptor::buffers>("setMaxBufferBindCount:")
        .setter<&TableDescriptor::textures>("setMaxTextureBindCount:")
        .setter<&TableDescriptor::samplers>("setMaxSamplerStateBindCount:")
        .setter<&TableDescriptor::supports_strides>("setSupportAttributeStrides:")
        .setter<&TableDescriptor::initializes>("setInitializeBindings:");
    define_protocol<ArgumentTable>("MTL4ArgumentTable")
        .method("setAddress:atIndex:",
                [](ArgumentTable& self, uint64_t address, UInteger index) { slot_at(self.buffers, index) = {address}; })
        .method("setAddress:attributeStride:atIndex:",
                [](ArgumentTable& self, uint64_t address, UInteger stride, UInteger index) {
                    require(self.supports_strides, Rule::vertex_layout, "the table does not support strides");
                    slot_at(self.buffers, index) = {address, stride};
                })
        .method("setResource:atBufferIndex:",
                [](ArgumentTable& self, ResourceId id, UInteger index) { slot_at(self.buffers, index) = {id.value}; })
        .method("setTexture:atIndex:",
                [](ArgumentTable& self, ResourceId id, UInteger index) { slot_at(self.textures, index) = id.value; })
        .method("setSamplerState:atIndex:",
                [](ArgumentTable& self, ResourceId id, UInteger index) { slot_at(self.samplers, index) = id.value; });
}

}  // namespace planish::simulator
