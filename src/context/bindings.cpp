#include "context/bindings.h"

#include <bit>
#include <cstring>

namespace planish::context {
namespace {

constexpr uint32_t smallest_trimmed_buffer = 2048;

/// Arrays of bones and lights are declared for the worst case. Only powers of two are tried, since each size takes a
/// descriptor set on Vulkan.
uint32_t size_before_zeros(ConstantSlot& slot) {
    alignas(64) static constexpr std::array<std::byte, 32 << 10> zeros{};
    uint32_t size = std::min(slot.size, std::bit_ceil(std::clamp(slot.zeros_from, UploadRing::alignment, slot.size)));
    while (size > UploadRing::alignment) {
        const uint32_t half = std::bit_floor(size - 1);
        if (size - half > zeros.size() || std::memcmp(&slot.bytes[half], zeros.data(), size - half) != 0) break;
        size = half;
    }
    slot.zeros_from = size;
    return size;
}

}  // namespace

std::string name_of(const NamedSlot& named) {
    constexpr std::string_view letters = "bstttuuu";  // By ResourceKind.
    const auto& [shader, slot] = named;
    return fmt::format("'{}' ({}{}) of shader '{}'", shader.resources()[slot.resource].name,
                       letters[static_cast<size_t>(slot.kind)], slot.slot, shader.label());
}

[[gnu::always_inline]] inline bool Bindings::place_constants(ShaderRecord& shader, Entries& changed) {
    const uint64_t fence = batches_.fence();
    for (ConstantSlot& slot : shader.constants) {
        backend::Binding& binding = shader.table[slot.index];
        if (BufferRecord* buffer = slot.buffer) {
            if (buffer->maps) [[unlikely]]
                return check_.fail_mapped(*buffer);
            buffer->last_use = fence;
            const uint32_t offset = buffer->at.offset + slot.offset;
            if (binding.object == buffer->at.buffer && binding.offset == offset) continue;
            binding.object = buffer->at.buffer;
            binding.offset = offset;
        } else {
            if (slot.uploaded_in == fence) continue;
            if (!upload_uniforms(slot, binding)) return false;
        }
        changed.add(slot);
    }
    return true;
}

[[gnu::noinline]] bool Bindings::record(ShaderRecord& shader, uint32_t parts, backend::CommandList& commands) {
    ChangedSlots slots = std::exchange(state_.changed_slots[static_cast<size_t>(shader.stage)], {});
    if (parts & dirty_constant_buffers) slots.constants = UINT32_MAX;
    if (parts & dirty_views) slots.views = UINT32_MAX;
    if (parts & dirty_samplers) slots.samplers = UINT32_MAX;
    Entries changed;
    if (parts != dirty_constant_data && !check_registers(shader, slots, changed)) return false;
    if ((slots.constants || parts & dirty_constant_data) && !place_constants(shader, changed)) return false;

    const bool partial =
        !(parts & ~(dirty_constant_data | dirty_slots)) && state_.device.backend->quirks.takes_partial_binds;
    if (!partial) changed = {0, static_cast<uint32_t>(shader.table.size())};
    if (changed.first >= changed.end) return true;
    const backend::Bind command{shader.stage, changed.end - changed.first, partial, changed.first};
    // Field by field, since a wider load of what has just been stored would stall.
    auto* next = commands.push<backend::Binding>(command, command.count);
    for (const backend::Binding& binding : std::span(&shader.table[changed.first], command.count))
        *next++ = {binding.object, binding.offset, binding.size, binding.format};
    return true;
}

const backend::CommandList* Bindings::gather(ShaderRecord& shader) {
    gathered_.truncate(0);
    return record(shader, dirty_stage, gathered_) ? &gathered_ : nullptr;
}

[[gnu::noinline]] bool Bindings::upload_uniforms(ConstantSlot& slot, backend::Binding& binding) {
    if (slot.short_buffer && slot.short_buffer->maps) return check_.fail_mapped(*slot.short_buffer);
    const bool trims =
        slot.size >= smallest_trimmed_buffer && !slot.short_buffer && state_.device.backend->quirks.bounds_constants;
    binding.size = trims ? size_before_zeros(slot) : slot.size;
    const Slice slice = slot.short_buffer ? uploads_.padded_copy(*slot.short_buffer, slot.offset, slot.given, slot.size)
                                          : batches_.allocate(binding.size);
    if (!slice.buffer) return false;
    binding.object = slice.buffer;
    binding.offset = slice.offset;
    if (slot.short_buffer) return true;
    std::memcpy(slice.data, slot.bytes.data(), binding.size);
    slot.uploaded_in = batches_.fence();
    return true;
}

[[gnu::always_inline]] inline bool Bindings::check_constant_buffer(ShaderRecord& shader, ConstantSlot& slot) {
    const BufferView& view = state_.bound.of(shader.stage).constants[slot.slot];
    slot.buffer = slot.short_buffer = nullptr;
    BufferRecord* buffer = view.size == 0 || slot.overrides ? nullptr : check_.find_quietly(view.buffer);
    if (!buffer) {
        const bool empty = !view.buffer || view.size == 0 || (!slot.overrides && check_.is_gone(view.buffer));
        if (empty && shader.native && !check_native_buffer(shader, slot, 0)) return false;
        if (empty || slot.overrides) return true;
        buffer = check_.find(view.buffer);
        if (!buffer) return false;
    }
    if (view.offset % UploadRing::alignment) [[unlikely]] {
        return check_.fail(ErrorCode::misaligned, "the offset of a constant buffer must be a multiple of 256, not {}",
                           view.offset);
    }
    slot.given = check_.bound_size(*buffer, view);
    const bool is_short = slot.given < slot.reach;
    if (is_short && !check_.tolerate_in(shader, Habit::short_constant_buffer, ErrorCode::short_constant_buffer,
                                        "{} takes {} bytes, but {} gives {}; bind a larger buffer",
                                        NamedSlot{shader, slot}, slot.reach, *buffer, slot.given)) [[unlikely]]
        return false;
    if (!batches_.use(*buffer, Access::read, dirty_in(shader.stage, dirty_constant_data))) return false;
    (is_short ? slot.short_buffer : slot.buffer) = buffer;
    slot.offset = std::min(view.offset, buffer->desc.size);
    shader.table[slot.index].size = slot.size;
    slot.uploaded_in = 0;
    return true;
}

[[gnu::noinline]] bool Bindings::check_native_buffer(const ShaderRecord& shader, const ShaderSlot& slot,
                                                     uint32_t bytes) {
    const Resource& resource = shader.resources()[slot.resource];
    if (bytes >= resource.size) return true;
    const bool written = slot.kind == ResourceKind::rw_buffer;
    return check_.fail(ErrorCode::binding_mismatch,
                       "'{}', [[buffer({})]] of shader '{}', needs {} bytes and has {}; call {}", resource.name,
                       slot.slot, shader.label(), resource.size, bytes,
                       written ? "set_rw_buffer" : "set_constant_buffer");
}

[[gnu::always_inline]] inline bool Bindings::check_sampler(ShaderRecord& shader, const ShaderSlot& slot) {
    const SamplerRecord* sampler = state_.device.samplers.find(state_.bound.of(shader.stage).samplers[slot.slot]);
    if (!sampler || sampler->compares != slot.comparison) [[unlikely]]
        return bind_sampler(shader, slot, true);
    shader.table[slot.index].object = sampler->sampler.get();
    return true;
}

[[gnu::noinline]] bool Bindings::bind_sampler(ShaderRecord& shader, const ShaderSlot& slot, bool may_filter) {
    const Sampler handle = state_.bound.of(shader.stage).samplers[slot.slot];
    SamplerRecord* given = handle ? check_.find(handle) : nullptr;
    SamplerRecord& sampler = given ? *given : default_sampler_;
    // Metal does not tell whether a native shader compares.
    const bool compares = given && shader.native ? sampler.compares : slot.comparison;
    SamplerDesc desc = sampler.desc;
    if (compares != sampler.compares) {
        // Direct3D's default sampler never passes. Any other gets OpenGL's default function.
        desc.compare = !compares ? Compare::none : given ? Compare::less_equal : Compare::never;
    }
    if (given && compares != sampler.compares) {
        check_.tolerate(Habit::wrong_comparison, ErrorCode::binding_mismatch,
                        "{} needs a sampler {} a comparison; change SamplerDesc::compare", NamedSlot{shader, slot},
                        compares ? "with" : "without");
    }
    if (!may_filter) {
        desc.min = desc.mag = desc.mip = Filter::point;
        desc.anisotropy = 1;
    }
    return bind_own_sampler(sampler.variants[compares + 2 * !may_filter], desc, shader.table[slot.index]);
}

[[gnu::always_inline]] inline bool Bindings::check_view(ShaderRecord& shader, const ShaderSlot& slot) {
    const StageState& stage = state_.bound.of(shader.stage);
    backend::Binding& binding = shader.table[slot.index];
    if (slot.kind == ResourceKind::texture) [[likely]] {
        // The usual case is the view that the texture was last sampled through, earlier in this pass.
        const TextureView& view = stage.inputs[slot.slot].texture;
        TextureRecord* texture = state_.device.textures.find(view.texture);
        if (texture && texture->sampled.scope == batches_.hazards.scope() && texture->sampled.view == view &&
            texture->sampled.as == slot.as_sampled() &&
            (shader.stage != Stage::vertex || texture->sampled.by_vertex_stage)) {
            binding.object = texture->sampled.object;
            return true;
        }
        return bind_texture(shader, slot, stage.inputs[slot.slot], binding) &&
               (!unfilterable_ || bind_unfiltered(shader, slot, *unfilterable_));
    }
    const ViewSlot& held = slot.kind < ResourceKind::rw_texture ? stage.inputs[slot.slot] : stage.outputs[slot.slot];
    if (slot.kind == ResourceKind::rw_texture) return bind_texture(shader, slot, held, binding);
    return bind_buffer(shader, slot, held, &binding);
}

[[gnu::noinline]] bool Bindings::check_registers(ShaderRecord& shader, ChangedSlots slots, Entries& changed) {
    const auto check_each = [&](auto& all, uint32_t bits, auto check) {
        if (bits == 0) return true;
        for (auto& slot : all) {
            if (!(bits & ChangedSlots::bit(slot.slot))) continue;
            if (!check(slot)) return false;
            changed.add(slot);
        }
        return true;
    };
    // Whether a sampler may filter depends on the views too.
    if (shader.filtered_slots && (slots.samplers | slots.views)) slots.samplers = slots.views = UINT32_MAX;
    const bool checked =
        check_each(shader.constants, slots.constants,
                   [&](auto& slot) { return check_constant_buffer(shader, slot); }) &&
        check_each(shader.samplers, slots.samplers, [&](auto& slot) { return check_sampler(shader, slot); }) &&
        check_each(shader.views, slots.views, [&](auto& slot) { return check_view(shader, slot); });
    if (shader.filtered_slots && slots.views) changed = {0, static_cast<uint32_t>(shader.table.size())};
    return checked;
}

[[gnu::noinline]] bool Bindings::bind_texture(const ShaderRecord& shader, const ShaderSlot& slot, const ViewSlot& held,
                                              backend::Binding& binding) {
    binding = {};
    unfilterable_ = nullptr;
    if (held.texture.empty()) [[unlikely]]
        return bind_nothing(shader, slot, held, &binding);
    TextureRecord* texture = check_.find_quietly(held.texture.texture);
    if ((!texture && check_.is_gone(held.texture.texture)) || yields_to_output(shader, slot, held)) [[unlikely]]
        return bind_nothing(shader, slot, {}, &binding);
    if (!texture) texture = check_.find(held.texture.texture);
    if (!texture) return false;
    const auto use = slot.kind == ResourceKind::texture ? backend::ViewUse::sampled : backend::ViewUse::storage;
    ViewRecord* view = nullptr;
    const std::optional<Error> refusal = check_.capture([&] {
        view = check_.find_view(*texture, slot.comparison ? held.texture.swizzled({}) : held.texture, use, slot.shape);
        if (view && view->scalar != slot.scalar) [[unlikely]]
            view = check_.find_view(*texture, held.texture.as(as_declared(view->desc.format, slot)), use, slot.shape);
    });
    if (refusal) [[unlikely]] {
        if (refusal->code != ErrorCode::binding_mismatch) return check_.fail(*refusal);
        check_.tolerate_in(shader, Habit::wrong_binding, refusal->code, "{}", refusal->message);
    }
    if (refusal || !suits(shader, slot, view->desc.format, view->scalar)) [[unlikely]]
        return bind_instead(shader, slot, &binding);
    const Access access = slot.written ? Access::write : Access::read;
    // The pixel stage may go on to use what the vertex stage has checked.
    const bool by_vertex_stage = shader.stage == Stage::vertex;
    const uint8_t work = by_vertex_stage ? backend::render_work : backend::fragment_work;
    if (!batches_.hazards.use(view->usages, access, work)) [[unlikely]] {
        if (slot.kind == ResourceKind::texture && is_target(shader, held.texture.texture))
            return bind_own_target(shader, slot, held, *texture, binding);
        batches_.hazards.use_aliased(view->usages, access, work);
    }
    if (!view->filterable) unfilterable_ = texture;
    if (texture->pending_clears) passes_.run_clears(texture);
    binding.object = view->view.get();
    if (slot.kind == ResourceKind::texture)
        texture->sampled = {batches_.hazards.scope(), held.texture,   slot.as_sampled(),
                            view->filterable,         binding.object, by_vertex_stage};
    return true;
}

[[gnu::noinline]] bool Bindings::bind_buffer(const ShaderRecord& shader, const ShaderSlot& slot, const ViewSlot& held,
                                             backend::Binding* bindings) {
    std::fill_n(bindings, slot.counter ? 2 : 1, backend::Binding{});
    const BufferView& view = held.buffer;
    BufferRecord* buffer = check_.find_quietly(view.buffer);
    const bool unbound =
        !view.buffer || (!buffer && check_.is_gone(view.buffer)) || (!slot.own && yields_to_output(shader, slot, held));
    if (unbound && shader.native && !check_native_buffer(shader, slot, 0)) return false;
    if (unbound) return bind_nothing(shader, slot, {.texture = held.texture}, bindings);
    if (!buffer) buffer = check_.find(view.buffer);
    if (!buffer) return false;
    uint32_t size = check_.bound_size(*buffer, view);
    if (shader.native && !check_native_buffer(shader, slot, size)) return false;
    if (size == 0) return bind_nothing(shader, slot, {}, bindings);
    if (slot.own) size = round_up(size, 4U);
    const DeviceInfo& limits = state_.device.backend->info();
    if (view.offset % limits.buffer_alignment) {
        return check_.fail(ErrorCode::misaligned, "the offset of {} must be a multiple of {}, not {}",
                           name_of(NamedSlot{shader, slot}), limits.buffer_alignment, view.offset);
    }

    const bool typed = slot.kind == ResourceKind::typed_buffer || slot.kind == ResourceKind::rw_typed_buffer;
    const Format format = typed ? as_declared(view.format, slot) : Format::none;
    uint64_t element = 1, limit = limits.max_buffer_view_size;
    if (typed) {
        if (!suits(shader, slot, format, scalar_of(format))) return bind_instead(shader, slot, bindings);
        const FormatSupport support = state_.device.backend->support(format);
        if (!(slot.kind == ResourceKind::typed_buffer ? support.typed_buffer : support.rw_typed_buffer)) {
            return check_.fail(ErrorCode::unsupported_feature, "this device cannot use {} for {}",
                               info(view.format).name, name_of(NamedSlot{shader, slot}));
        }
        element = info(view.format).block_bytes;
        limit = element * limits.max_typed_buffer_elements;
        size -= size % element;
    }
    if (size == 0) return bind_nothing(shader, slot, {}, bindings);
    if (size > limit) {
        check_.tolerate(Habit::long_view, ErrorCode::out_of_bounds,
                        "{} is given {} bytes, and this device reaches only the first {}; bind a smaller view",
                        NamedSlot{shader, slot}, size, limit);
        size = limit;
    }
    if (!batches_.use(*buffer, slot.written ? Access::write : Access::read, dirty_in(shader.stage, dirty_views)))
        return false;
    bindings[0] = {buffer->at.buffer, buffer->at.offset + view.offset, size, format};
    if (!slot.counter) return true;

    BufferRecord* counter = uploads_.counter_of(*buffer);
    if (counter) bindings[1] = {counter->at.buffer, 0, counter->desc.size};
    return counter && batches_.use(*counter, Access::write, 0);
}

[[gnu::noinline]] bool Bindings::bind_nothing(const ShaderRecord& shader, const ShaderSlot& slot, const ViewSlot& held,
                                              backend::Binding* bindings) {
    if (held.buffer.buffer || !held.texture.empty()) {
        if (!check_.tolerate_in(shader, Habit::wrong_binding, ErrorCode::binding_mismatch,
                                held.buffer.buffer ? "{} is a texture, but a buffer is bound there"
                                                   : "{} is a buffer, but a texture is bound there",
                                NamedSlot{shader, slot}))
            return false;
    }
    if (!needs_placeholder(shader, slot)) return true;
    const ViewSlot* stand_in = placeholder(slot);
    if (!stand_in) return false;
    return stand_in->buffer.buffer ? bind_buffer(shader, slot, *stand_in, bindings)
                                   : bind_texture(shader, slot, *stand_in, *bindings);
}

}  // namespace planish::context
