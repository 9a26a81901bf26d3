/// From the registers that a shader reads to a Bind command.
#include <cstring>

#include "context/immediate_context.h"

namespace planish::context {
namespace {

/// "'albedo' (t2) of shader 'lit'".
[[gnu::cold]] std::string name_of(const ShaderRecord& shader, const ShaderSlot& slot) {
    constexpr std::string_view letters = "bstttuuu";  // By ResourceKind.
    return fmt::format("'{}' ({}{}) of shader '{}'", shader.reflection().resources[slot.resource].name,
                       letters[static_cast<size_t>(slot.kind)], slot.slot, shader.label());
}

constexpr std::string_view both_read_and_written =
    "{} is both read and written by this call; unbind one use, or read from a copy";

}  // namespace

[[gnu::flatten]] bool ImmediateContext::record_bindings(ShaderRecord& shader, backend::CommandList& commands) {
    if (shader.binding_count == 0) return true;
    const StageState& stage = bound.of(shader.stage);
    const size_t start = commands.size();
    auto* binding =
        commands.push<backend::Binding>(backend::Bind{shader.stage, shader.binding_count}, shader.binding_count);
    for (const ShaderSlot& slot : shader.slots) {
        bool bound_well = false;
        switch (slot.kind) {
        case ResourceKind::constant_buffer: bound_well = bind_constants(shader, slot, *binding); break;
        case ResourceKind::sampler: bound_well = bind_sampler(shader, slot, *binding); break;
        case ResourceKind::texture:
        case ResourceKind::rw_texture:
            bound_well = bind_texture(
                shader, slot, slot.kind == ResourceKind::texture ? stage.inputs[slot.slot] : stage.outputs[slot.slot],
                *binding);
            break;
        case ResourceKind::typed_buffer:
        case ResourceKind::buffer: bound_well = bind_buffer(shader, slot, stage.inputs[slot.slot], binding); break;
        case ResourceKind::rw_typed_buffer:
        case ResourceKind::rw_buffer: bound_well = bind_buffer(shader, slot, stage.outputs[slot.slot], binding); break;
        }
        if (!bound_well) [[unlikely]] {
            commands.truncate(start);
            return false;
        }
        binding += slot.counter ? 2 : 1;
    }
    return true;
}

inline bool ImmediateContext::bind_constants(ShaderRecord& shader, const ShaderSlot& slot, backend::Binding& binding) {
    const BufferView& view = bound.of(shader.stage).constants[slot.slot];
    UniformBlock& block = shader.blocks[slot.resource];
    if (!view.buffer || block.overrides) {
        if (block.uploaded_in != batch->fence) {
            const Slice slice = allocate(slot.size);
            if (!slice.buffer) return false;
            std::memcpy(slice.data, block.bytes.data(), slot.size);
            block.uploaded = {slice.buffer, slice.offset, slot.size};
            block.uploaded_in = batch->fence;
        }
        binding = block.uploaded;
        return true;
    }

    BufferRecord* buffer = find(view.buffer);
    if (!buffer) return false;
    const uint32_t size = view.offset || view.size ? check_range(*buffer, view.offset, view.size) : buffer->desc.size;
    if (!size) return false;
    if (view.offset % UploadRing::alignment) [[unlikely]] {
        return fail(ErrorCode::misaligned, "the offset of a constant buffer must be a multiple of 256, not {}",
                    view.offset);
    }
    if (size < slot.reach) [[unlikely]] {
        return fail(ErrorCode::short_constant_buffer, "{} takes {} bytes, but {} gives {}; bind a larger buffer",
                    name_of(shader, slot), slot.reach, name_of(*buffer), size);
    }
    binding = {buffer->at.buffer, buffer->at.offset + view.offset, slot.size};
    return use(*buffer, Access::read, dirty_bindings(shader.stage));
}

inline bool ImmediateContext::bind_sampler(const ShaderRecord& shader, const ShaderSlot& slot,
                                           backend::Binding& binding) {
    const Sampler handle = bound.of(shader.stage).samplers[slot.slot];
    if (!handle) {
        if (!default_samplers[slot.comparison] && !make_default_sampler(slot.comparison)) return false;
        binding = {default_samplers[slot.comparison].get()};
        return true;
    }
    const SamplerRecord* sampler = device.samplers.find(handle);
    if (!sampler) return fail_stale("sampler");
    binding = {sampler->sampler.get()};
    return sampler->compares == slot.comparison ||
           fail(ErrorCode::binding_mismatch, "{} needs a sampler {} a comparison; change SamplerDesc::compare",
                name_of(shader, slot), slot.comparison ? "with" : "without");
}

inline bool ImmediateContext::bind_texture(const ShaderRecord& shader, const ShaderSlot& slot, const ViewSlot& held,
                                           backend::Binding& binding) {
    binding = {};
    if (!held.texture.texture) [[unlikely]]
        return bind_nothing(shader, slot, held, &binding);
    TextureRecord* texture = find(held.texture.texture);
    if (!texture) return false;
    const auto use = slot.kind == ResourceKind::texture ? backend::ViewUse::sampled : backend::ViewUse::storage;
    ViewRecord* view = find_view(*texture, held.texture, use, slot.shape);
    if (view && view->scalar != slot.scalar) [[unlikely]] {
        view = find_view(*texture, held.texture.as(as_declared(view->desc.format, slot)), use, slot.shape);
    }
    if (!view) return false;
    if (view->scalar != slot.scalar || (slot.comparison && !has_depth(view->desc.format))) [[unlikely]] {
        return fail(ErrorCode::binding_mismatch, "{} reads {}, but {} is bound there as {}; make their types agree",
                    name_of(shader, slot), slot.comparison ? "depth" : pipeline::name_of(slot.scalar),
                    name_of(*texture), info(view->desc.format).name);
    }
    binding.object = view->view.get();
    return (view->read_in == hazards.scope() && !slot.written) ||
           track(*texture, *view, slot.written ? Access::write : Access::read);
}

[[gnu::noinline]] bool ImmediateContext::track(TextureRecord& texture, ViewRecord& view, Access access) {
    if (!hazards.use(view.usages, access))
        return fail(ErrorCode::input_is_target, both_read_and_written, name_of(texture));
    if (texture.pending_clears) run_clears(&texture);
    if (access == Access::read) view.read_in = hazards.scope();
    return true;
}

[[gnu::noinline]] bool ImmediateContext::bind_buffer(const ShaderRecord& shader, const ShaderSlot& slot,
                                                     const ViewSlot& held, backend::Binding* bindings) {
    std::fill_n(bindings, slot.counter ? 2 : 1, backend::Binding{});
    const BufferView& view = held.buffer;
    if (!view.buffer) return bind_nothing(shader, slot, held, bindings);
    BufferRecord* buffer = find(view.buffer);
    uint32_t size = buffer ? check_range(*buffer, view.offset, view.size) : 0;
    if (!size) return false;
    const DeviceInfo& limits = device.backend->info();
    if (view.offset % limits.buffer_alignment) {
        return fail(ErrorCode::misaligned, "the offset of {} must be a multiple of {}, not {}", name_of(shader, slot),
                    limits.buffer_alignment, view.offset);
    }

    const bool typed = slot.kind == ResourceKind::typed_buffer || slot.kind == ResourceKind::rw_typed_buffer;
    const Format format = typed ? as_declared(view.format, slot) : Format::none;
    uint64_t element = 1, limit = limits.max_buffer_view_size;
    if (typed) {
        if (format == Format::none || scalar_of(format) != slot.scalar) {
            return fail(ErrorCode::binding_mismatch, "{} reads {}, but the view's format is {}; make their types agree",
                        name_of(shader, slot), pipeline::name_of(slot.scalar), info(view.format).name);
        }
        const FormatSupport support = device.backend->support(format);
        if (!(slot.kind == ResourceKind::typed_buffer ? support.typed_buffer : support.rw_typed_buffer)) {
            return fail(ErrorCode::unsupported_feature, "this device cannot use {} for {}", info(view.format).name,
                        name_of(shader, slot));
        }
        element = info(view.format).block_bytes;
        limit = element * limits.max_typed_buffer_elements;
        size -= size % element;
    }
    if (size == 0 || size > limit)
        return fail(ErrorCode::out_of_bounds, "{} needs a view of {} to {} bytes", name_of(shader, slot), element,
                    limit);
    if (!use(*buffer, slot.written ? Access::write : Access::read, dirty_bindings(shader.stage))) return false;
    bindings[0] = {buffer->at.buffer, buffer->at.offset + view.offset, size, format};
    if (!slot.counter) return true;

    BufferRecord* counter = counter_of(*buffer);
    if (counter) bindings[1] = {counter->at.buffer, 0, counter->desc.size};
    return counter && use(*counter, Access::write, 0);
}

[[gnu::noinline]] bool ImmediateContext::bind_nothing(const ShaderRecord& shader, const ShaderSlot& slot,
                                                      const ViewSlot& held, backend::Binding* bindings) {
    if (held.buffer.buffer || held.texture.texture) {
        return fail(ErrorCode::binding_mismatch,
                    held.buffer.buffer ? "{} is a texture, but a buffer is bound there"
                                       : "{} is a buffer, but a texture is bound there",
                    name_of(shader, slot));
    }
    if (!device.backend->quirks.needs_placeholders) return true;
    const ViewSlot* stand_in = placeholder(slot);
    if (!stand_in) return false;
    return stand_in->buffer.buffer ? bind_buffer(shader, slot, *stand_in, bindings)
                                   : bind_texture(shader, slot, *stand_in, *bindings);
}

BufferRecord* ImmediateContext::counter_of(BufferRecord& buffer) {
    if (!buffer.counter) {
        auto made = make_buffer(*device.backend, sizeof(uint32_t), Memory::gpu);
        if (!made) return fail(made.error()), nullptr;
        buffer.counter = std::move(*made);
        initialise(*buffer.counter, nullptr);
    }
    return buffer.counter.get();
}

[[gnu::noinline]] bool ImmediateContext::track(BufferRecord& buffer, Access access) {
    if (buffer.desc.memory != Memory::gpu) {
        return fail(ErrorCode::wrong_usage, "{} cannot be {} by a draw or dispatch; create it with Memory::gpu",
                    name_of(buffer), access == Access::write ? "written" : "read");
    }
    return hazards.use(UsageRange::of(buffer.usage), access) ||
           fail(ErrorCode::input_is_target, both_read_and_written, name_of(buffer));
}

}  // namespace planish::context
