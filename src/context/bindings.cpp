#include "context/bindings.h"

#include <cstring>

namespace planish::context {
namespace {

/// "'albedo' (t2) of shader 'lit'".
[[gnu::cold]] std::string name_of(const ShaderRecord& shader, const ShaderSlot& slot) {
    constexpr std::string_view letters = "bstttuuu";  // By ResourceKind.
    return fmt::format("'{}' ({}{}) of shader '{}'", shader.resources()[slot.resource].name,
                       letters[static_cast<size_t>(slot.kind)], slot.slot, shader.label());
}

}  // namespace

bool Bindings::record(ShaderRecord& shader, uint32_t parts, backend::CommandList& commands) {
    bool offsets_only = parts == dirty_constant_data;
    if (!offsets_only && !check_registers(shader, parts)) return false;
    for (ConstantSlot& slot : shader.constants) {
        backend::Binding& binding = shader.table[slot.index];
        const backend::Object* before = binding.object;
        if (BufferRecord* buffer = slot.buffer) {
            if (buffer->maps) [[unlikely]]
                return check_.fail_mapped(*buffer);
            buffer->last_use = batches_.fence();
            binding.object = buffer->at.buffer;
            binding.offset = buffer->at.offset + slot.offset;
        } else if (slot.uploaded_in != batches_.fence() && !upload_uniforms(slot, binding)) {
            return false;
        }
        offsets_only &= binding.object == before;
    }
    if (const uint32_t count = shader.table.size()) {
        // Field by field, since a wider load of what has just been stored would stall.
        auto* next = commands.push<backend::Binding>(backend::Bind{shader.stage, count, offsets_only}, count);
        for (const backend::Binding& binding : shader.table)
            *next++ = {binding.object, binding.offset, binding.size, binding.format};
    }
    return true;
}

const backend::CommandList* Bindings::gather(ShaderRecord& shader) {
    gathered_.truncate(0);
    return record(shader, dirty_stage, gathered_) ? &gathered_ : nullptr;
}

[[gnu::noinline]] bool Bindings::upload_uniforms(ConstantSlot& slot, backend::Binding& binding) {
    const Slice slice = batches_.allocate(slot.size);
    if (!slice.buffer) return false;
    std::memcpy(slice.data, slot.bytes.data(), slot.size);
    binding.object = slice.buffer;
    binding.offset = slice.offset;
    slot.uploaded_in = batches_.fence();
    return true;
}

[[gnu::noinline]] bool Bindings::check_constant_buffers(ShaderRecord& shader) {
    for (ConstantSlot& slot : shader.constants) {
        const BufferView& view = state_.bound.of(shader.stage).constants[slot.slot];
        shader.table[slot.index].size = slot.size;
        slot.buffer = nullptr;
        const bool empty = !view.buffer || view.size == 0;
        if (empty && shader.native && !check_native_buffer(shader, slot, 0)) return false;
        if (empty || slot.overrides) continue;

        BufferRecord* buffer = check_.find(view.buffer);
        if (!buffer) return false;
        const std::optional<uint32_t> size = check_.view_size(*buffer, view);
        if (!size) return false;
        if (view.offset % UploadRing::alignment) [[unlikely]] {
            return check_.fail(ErrorCode::misaligned,
                               "the offset of a constant buffer must be a multiple of 256, not {}", view.offset);
        }
        if (*size < slot.reach) [[unlikely]] {
            return check_.fail(ErrorCode::short_constant_buffer,
                               "{} takes {} bytes, but {} gives {}; bind a larger buffer", name_of(shader, slot),
                               slot.reach, name_of(*buffer), *size);
        }
        if (!batches_.use(*buffer, Access::read, dirty_in(shader.stage, dirty_constant_data))) return false;
        slot.buffer = buffer;
        slot.offset = view.offset;
        slot.uploaded_in = 0;
    }
    return true;
}

bool Bindings::check_atomic(const ShaderRecord& shader, const ShaderSlot& slot, Format format) {
    return !slot.atomic || format == Format::r32_uint || format == Format::r32_sint ||
           check_.fail(ErrorCode::binding_mismatch,
                       "{} is changed atomically, but is bound as {}; use r32_uint or r32_sint", name_of(shader, slot),
                       info(format).name);
}

/// For a texture that has just been bound through a view that cannot be filtered.
[[gnu::noinline]] bool Bindings::check_unfiltered(ShaderRecord& shader, const ShaderSlot& slot,
                                                  TextureRecord& texture) {
    if (!shader.filtered_slots) find_filtered_slots(shader);
    // Only a slot that no sampler matters to may skip this check next time.
    texture.sampled.as = slot.as_sampled();
    if (slot.never_filtered) return true;
    texture.sampled.scope = 0;
    for (const auto& [filtered, through] : *shader.filtered_slots) {
        const SamplerRecord* sampler = state_.device.samplers.find(state_.bound.of(shader.stage).samplers[through]);
        if (filtered != slot.slot || (sampler && !sampler->filters)) continue;
        return check_.fail(
            ErrorCode::unsupported_feature,
            "{} is filtered by s{}, but this device cannot filter {}; bind a sampler there whose min, mag "
            "and mip are Filter::point",
            name_of(shader, slot), through, name_of(texture));
    }
    return true;
}

bool Bindings::check_native_buffer(const ShaderRecord& shader, const ShaderSlot& slot, uint32_t bytes) {
    const Resource& resource = shader.resources()[slot.resource];
    if (bytes >= resource.size) return true;
    const bool written = slot.kind == ResourceKind::rw_buffer;
    return check_.fail(ErrorCode::binding_mismatch,
                       "'{}', [[buffer({})]] of shader '{}', needs {} bytes and has {}; call {}", resource.name,
                       slot.slot, shader.label(), resource.size, bytes,
                       written ? "set_rw_buffer" : "set_constant_buffer");
}

[[gnu::noinline]] bool Bindings::bind_samplers(ShaderRecord& shader) {
    for (const ShaderSlot& slot : shader.samplers) {
        const Sampler handle = state_.bound.of(shader.stage).samplers[slot.slot];
        if (!handle) {
            const SamplerDesc desc{.compare = slot.comparison ? Compare::never : Compare::none};
            if (!bind_own_sampler(default_samplers_[slot.comparison], desc, shader.table[slot.index])) return false;
            continue;
        }
        const SamplerRecord* sampler = state_.device.samplers.find(handle);
        if (!sampler) return check_.fail_stale("sampler");
        if (sampler->compares != slot.comparison && !shader.native) [[unlikely]] {
            return check_.fail(ErrorCode::binding_mismatch,
                               "{} needs a sampler {} a comparison; change SamplerDesc::compare", name_of(shader, slot),
                               slot.comparison ? "with" : "without");
        }
        shader.table[slot.index].object = sampler->sampler.get();
    }
    return true;
}

[[gnu::noinline]] bool Bindings::check_registers(ShaderRecord& shader, uint32_t parts) {
    if (parts & dirty_constant_buffers && !check_constant_buffers(shader)) return false;
    if (parts & dirty_samplers && !bind_samplers(shader)) return false;
    // Whether a view may be filtered depends on the samplers too.
    if (!(parts & dirty_views) && !(parts & dirty_samplers && shader.filtered_slots)) return true;
    const StageState& stage = state_.bound.of(shader.stage);
    for (const ShaderSlot& slot : shader.views) {
        backend::Binding& binding = shader.table[slot.index];
        if (slot.kind == ResourceKind::texture) [[likely]] {
            // The usual case is the view that the texture was last sampled through, earlier in this pass.
            const TextureView& view = stage.inputs[slot.slot].texture;
            TextureRecord* texture = state_.device.textures.find(view.texture);
            if (texture && texture->sampled.scope == batches_.hazards.scope() && texture->sampled.view == view &&
                texture->sampled.as == slot.as_sampled() &&
                (shader.stage != Stage::vertex || texture->sampled.by_vertex_stage)) {
                binding.object = texture->sampled.object;
                continue;
            }
            if (!bind_texture(shader, slot, stage.inputs[slot.slot], binding)) return false;
            if (texture && !view.empty() && !texture->sampled.filterable && !check_unfiltered(shader, slot, *texture))
                return false;
            continue;
        }
        const ViewSlot& held =
            slot.kind < ResourceKind::rw_texture ? stage.inputs[slot.slot] : stage.outputs[slot.slot];
        const bool image = slot.kind == ResourceKind::rw_texture;
        if (!(image ? bind_texture(shader, slot, held, binding) : bind_buffer(shader, slot, held, &binding)))
            return false;
    }
    return true;
}

[[gnu::noinline]] bool Bindings::bind_texture(const ShaderRecord& shader, const ShaderSlot& slot, const ViewSlot& held,
                                              backend::Binding& binding) {
    binding = {};
    if (held.texture.empty()) [[unlikely]]
        return bind_nothing(shader, slot, held, &binding);
    TextureRecord* texture = check_.find(held.texture.texture);
    if (!texture) return false;
    const auto use = slot.kind == ResourceKind::texture ? backend::ViewUse::sampled : backend::ViewUse::storage;
    ViewRecord* view = check_.find_view(*texture, held.texture, use, slot.shape);
    if (view && view->scalar != slot.scalar) [[unlikely]] {
        view = check_.find_view(*texture, held.texture.as(as_declared(view->desc.format, slot)), use, slot.shape);
    }
    if (!view) return false;
    if (view->scalar != slot.scalar || (slot.comparison && !has_depth(view->desc.format))) [[unlikely]] {
        return check_.fail(ErrorCode::binding_mismatch,
                           "{} reads {}, but {} is bound there as {}; make their types agree", name_of(shader, slot),
                           slot.comparison ? "depth" : planish::name_of(slot.scalar), name_of(*texture),
                           info(view->desc.format).name);
    }
    if (!check_atomic(shader, slot, view->desc.format)) return false;
    // The pixel stage may go on to use what the vertex stage has checked.
    const bool by_vertex_stage = shader.stage == Stage::vertex;
    const uint8_t work = by_vertex_stage ? backend::render_work : backend::fragment_work;
    if (!batches_.hazards.use(view->usages, slot.written ? Access::write : Access::read, work)) {
        return check_.fail(ErrorCode::input_is_target, read_and_written, name_of(*texture));
    }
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
    if (!view.buffer && shader.native && !check_native_buffer(shader, slot, 0)) return false;
    if (!view.buffer) return bind_nothing(shader, slot, held, bindings);
    BufferRecord* buffer = check_.find(view.buffer);
    const std::optional<uint32_t> viewed = buffer ? check_.view_size(*buffer, view) : std::nullopt;
    if (!viewed || (shader.native && !check_native_buffer(shader, slot, *viewed))) return false;
    uint32_t size = *viewed;
    if (size == 0) return bind_nothing(shader, slot, {}, bindings);
    const DeviceInfo& limits = state_.device.backend->info();
    if (view.offset % limits.buffer_alignment) {
        return check_.fail(ErrorCode::misaligned, "the offset of {} must be a multiple of {}, not {}",
                           name_of(shader, slot), limits.buffer_alignment, view.offset);
    }

    const bool typed = slot.kind == ResourceKind::typed_buffer || slot.kind == ResourceKind::rw_typed_buffer;
    const Format format = typed ? as_declared(view.format, slot) : Format::none;
    uint64_t element = 1, limit = limits.max_buffer_view_size;
    if (typed) {
        if (format == Format::none || scalar_of(format) != slot.scalar) {
            return check_.fail(ErrorCode::binding_mismatch,
                               "{} reads {}, but the view's format is {}; make their types agree",
                               name_of(shader, slot), planish::name_of(slot.scalar), info(view.format).name);
        }
        if (!check_atomic(shader, slot, format)) return false;
        const FormatSupport support = state_.device.backend->support(format);
        if (!(slot.kind == ResourceKind::typed_buffer ? support.typed_buffer : support.rw_typed_buffer)) {
            return check_.fail(ErrorCode::unsupported_feature, "this device cannot use {} for {}",
                               info(view.format).name, name_of(shader, slot));
        }
        element = info(view.format).block_bytes;
        limit = element * limits.max_typed_buffer_elements;
        size -= size % element;
    }
    if (size == 0 || size > limit)
        return check_.fail(ErrorCode::out_of_bounds, "{} needs a view of {} to {} bytes", name_of(shader, slot),
                           element, limit);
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
        return check_.fail(ErrorCode::binding_mismatch,
                           held.buffer.buffer ? "{} is a texture, but a buffer is bound there"
                                              : "{} is a buffer, but a texture is bound there",
                           name_of(shader, slot));
    }
    const backend::Quirks& quirks = state_.device.backend->quirks;
    const bool checked = !shader.native || slot.kind == ResourceKind::buffer || slot.kind == ResourceKind::rw_buffer;
    if (!quirks.needs_placeholders || (checked && quirks.shaders_check_for_null)) return true;
    const ViewSlot* stand_in = placeholder(slot);
    if (!stand_in) return false;
    return stand_in->buffer.buffer ? bind_buffer(shader, slot, *stand_in, bindings)
                                   : bind_texture(shader, slot, *stand_in, *bindings);
}

}  // namespace planish::context
