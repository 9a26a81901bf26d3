/// Bindings for what is drawn in a shader's place: its generic variant, or the interpreter.
#include <cstring>
#include <span>

#include "context/bindings.h"

namespace planish::context {
namespace {

/// Vectors of std::byte compare one at a time in libstdc++.
bool same_bytes(std::span<const std::byte> a, std::span<const std::byte> b) {
    return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0);
}

}  // namespace

void Bindings::bind_options(ShaderRecord& shader, bool generic) {
    if (std::exchange(shader.binds_options, generic) == generic) return;
    state_.dirty |= dirty_in(shader.stage, dirty_stage);
    if (!generic) {
        shader.constants.pop_back();
        shader.table.pop_back();
        return;
    }
    const std::span<const std::byte> words = std::as_bytes(std::span(shader.shader.option_words));
    ConstantSlot& slot = shader.constants.emplace_back();
    slot.index = shader.table.size();
    slot.size = round_up<uint32_t>(words.size(), 16);
    slot.overrides = true;
    slot.bytes.assign(words.begin(), words.end());
    slot.bytes.resize(slot.size);
    shader.table.emplace_back();
}

BufferRecord* Bindings::describe(const ShaderRecord& shader, std::vector<pipeline::DrawInputs::Slot>& slots) {
    slots.clear();
    for (const backend::Binding& binding : shader.table) slots.push_back({binding});
    for (const ShaderSlot& slot : shader.views) {
        pipeline::DrawInputs::Slot& described = slots[slot.index];
        if (slot.kind != ResourceKind::texture || !described.binding.object) continue;
        const auto is_bound = [&](const ViewRecord& view) { return view.view.get() == described.binding.object; };
        const auto describe_as = [&](const TextureRecord* texture) {
            if (!texture) return false;
            const auto view = std::find_if(texture->views.begin(), texture->views.end(), is_bound);
            if (view == texture->views.end()) return false;
            described.texture = &texture->desc;
            described.view = view->desc;
            return true;
        };
        const TextureRecord* given = check_.peek(state_.bound.of(shader.stage).inputs[slot.slot].texture.texture);
        if (describe_as(given) || (given && describe_as(check_.peek(given->snapshot)))) continue;
        // A compiled shader measures the placeholder of an unbound slot, on a device that has them.
        const ViewSlot* stand_in = needs_placeholder(shader, slot) ? placeholder(slot) : nullptr;
        // Otherwise another thread has destroyed the texture since it was checked.
        if (!stand_in || !describe_as(check_.peek(stand_in->texture.texture))) described.binding = {};
    }
    for (const ConstantSlot& slot : shader.constants) {
        BufferRecord* buffer = slot.buffer ? slot.buffer : slot.short_buffer;
        std::span<const std::byte> bytes = buffer ? buffer->on_cpu() : slot.bytes;
        if (bytes.empty()) return buffer;
        if (buffer) bytes = bytes.subspan(slot.offset, std::min(slot.size, slot.given));
        slots[slot.index].constants = bytes;
    }
    return nullptr;
}

const backend::CommandList* Bindings::gather_stand_in(const ShaderRecord& shader,
                                                      std::span<const pipeline::InterpreterSlot> slots) {
    gathered_.truncate(0);
    const backend::Bind command{shader.stage, static_cast<uint32_t>(slots.size()), false};
    auto* binding = gathered_.push<backend::Binding>(command, command.count);
    for (const pipeline::InterpreterSlot& slot : slots) {
        *binding = slot.binding;
        if (!binding->object && !bind_stand_in(shader, slot, *binding)) return nullptr;
        ++binding;
    }
    return &gathered_;
}

bool Bindings::bind_stand_in(const ShaderRecord& shader, const pipeline::InterpreterSlot& slot,
                             backend::Binding& binding) {
    const Resource& resource = *slot.resource;
    if (resource.kind == ResourceKind::constant_buffer) {
        batches_.note_ring_read();  // As far as Metal knows, it reads the slices that follow its own too.
        StandInConstants& last = stand_in_constants_[static_cast<size_t>(shader.stage)][resource.slot];
        if (last.batch == batches_.fence() && last.resource == &resource && same_bytes(last.bytes, slot.constants)) {
            binding = last.binding;
            return true;
        }
        // Metal wants the page to reach as far as the block is declared. Only its own slice is bound, since the GPU may
        // write the next, and that has few sizes, since each takes a descriptor set on Vulkan.
        const uint32_t size = std::min(resource.size, std::bit_ceil(std::max<uint32_t>(slot.constants.size(), 2048)));
        Slice slice = batches_.allocate(size);
        if (slice.buffer && slice.offset + resource.size > slice.page->size) slice = batches_.allocate(resource.size);
        if (!slice.buffer) return false;
        std::memcpy(slice.data, slot.constants.data(), slot.constants.size());
        last.batch = batches_.fence();
        last.resource = &resource;
        last.bytes = slot.constants;
        last.binding = binding = {slice.buffer, slice.offset, size};
        return true;
    }
    // No instruction reaches it, so it neither compares, which some devices cannot, nor filters, as some formats
    // cannot.
    if (resource.kind == ResourceKind::sampler)
        return bind_own_sampler(idle_sampler_, {Filter::point, Filter::point, Filter::point}, binding);
    const ShaderSlot unit{resource.kind,       resource.shape, carried(resource.scalar),
                          resource.comparison, false,          resource.written};
    if (!slot.first_layer_of) return bind_nothing(shader, unit, {}, &binding);
    ViewSlot held = state_.bound.of(shader.stage).inputs[*slot.first_layer_of];
    if (!held.texture.empty()) held.texture.layer_count = 1;
    return bind_texture(shader, unit, held, binding);
}

}  // namespace planish::context
