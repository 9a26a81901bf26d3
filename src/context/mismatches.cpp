/// Slots that hold something else than the shader can use. Direct3D 11 and OpenGL draw all the same.
#include "context/bindings.h"

namespace planish::context {
namespace {

bool ranges_meet(uint32_t a, uint32_t a_count, uint32_t b, uint32_t b_count) {
    return a < b + b_count && b < a + a_count;
}

/// A u register takes only the first mip of its view.
bool is_overwritten(const ViewSlot& input, const ViewSlot& output) {
    if (input.buffer.buffer) return input.buffer.buffer == output.buffer.buffer;
    const TextureView &read = input.texture, &written = output.texture;
    return read.texture == written.texture && !written.empty() &&
           ranges_meet(read.first_mip, read.mip_count, written.first_mip, 1) &&
           ranges_meet(read.first_layer, read.layer_count, written.first_layer, written.layer_count);
}

}  // namespace

bool Bindings::suits(const ShaderRecord& shader, const ShaderSlot& slot, Format format, ScalarType scalar) {
    if (format == Format::none || scalar != slot.scalar || (slot.comparison && !has_depth(format))) [[unlikely]] {
        check_.tolerate_in(shader, Habit::wrong_binding, ErrorCode::binding_mismatch,
                           "{} reads {}, but is bound as {}; make their types agree", NamedSlot{shader, slot},
                           slot.comparison ? "depth" : planish::name_of(slot.scalar), info(format).name);
        return false;
    }
    if (!slot.atomic || format == Format::r32_uint || format == Format::r32_sint) return true;
    check_.tolerate_in(shader, Habit::wrong_binding, ErrorCode::binding_mismatch,
                       "{} is changed atomically, but is bound as {}; use r32_uint or r32_sint",
                       NamedSlot{shader, slot}, info(format).name);
    return false;
}

/// For a texture that has just been bound through a view that cannot be filtered.
[[gnu::noinline]] bool Bindings::bind_unfiltered(ShaderRecord& shader, const ShaderSlot& slot, TextureRecord& texture) {
    if (!shader.filtered_slots) find_filtered_slots(shader);
    // Only a slot that no sampler matters to may skip this next time.
    texture.sampled.as = slot.as_sampled();
    if (slot.never_filtered) return true;
    texture.sampled.scope = 0;
    for (const ShaderSlot& through : shader.samplers) {
        const auto& pairs = *shader.filtered_slots;
        if (std::find(pairs.begin(), pairs.end(), std::pair(slot.slot, through.slot)) == pairs.end()) continue;
        const SamplerRecord* sampler = check_.peek(state_.bound.of(shader.stage).samplers[through.slot]);
        if (sampler && !sampler->filters) continue;
        check_.tolerate(
            Habit::unfilterable, ErrorCode::unsupported_feature,
            "{} is filtered by s{}, but this device cannot filter {}, so it takes the nearest texel; bind a "
            "sampler there whose min, mag and mip are Filter::point",
            NamedSlot{shader, slot}, through.slot, texture);
        if (!bind_sampler(shader, through, false)) return false;
    }
    return true;
}

bool Bindings::yields_to_output(const ShaderRecord& shader, const ShaderSlot& slot, const ViewSlot& held) {
    const bool dispatches = shader.stage == Stage::compute;
    if (!(dispatches ? shader.writes : state_.writes) || slot.kind >= ResourceKind::rw_texture) return false;
    if (shader.native || state_.device.conventions == Conventions::opengl) return false;
    const auto overwrites = [&](const ShaderRecord* writer) {
        return writer && std::any_of(writer->views.begin(), writer->views.end(), [&](const ShaderSlot& output) {
                   return output.written && is_overwritten(held, state_.bound.of(writer->stage).outputs[output.slot]);
               });
    };
    if (dispatches ? !overwrites(&shader) : std::none_of(state_.shaders.begin(), state_.shaders.end(), overwrites))
        return false;
    return check_.tolerate(Habit::read_and_written, ErrorCode::input_is_target,
                           "{} holds what this call writes at a u register, so it counts as unbound; read from a copy",
                           NamedSlot{shader, slot});
}

bool Bindings::is_target(const ShaderRecord& shader, Texture texture) const {
    const Targets& targets = state_.bound.targets;
    const auto shows_it = [&](const TextureView& view) { return view.texture == texture; };
    return shader.stage != Stage::compute &&
           (shows_it(targets.depth) || std::any_of(targets.colors.begin(), targets.colors.end(), shows_it));
}

// Direct3D unbinds the texture. OpenGL leaves it, and defines what is read only where the draws since the last barrier
// have not written, which a copy gives.
bool Bindings::bind_own_target(const ShaderRecord& shader, const ShaderSlot& slot, const ViewSlot& held,
                               TextureRecord& texture, backend::Binding& binding) {
    const bool copies = state_.device.conventions == Conventions::opengl;
    check_.tolerate(Habit::target_as_texture, ErrorCode::input_is_target,
                    "{} is both a target and {}, which therefore {}; unbind one use", texture, NamedSlot{shader, slot},
                    copies ? "reads a copy" : "counts as unbound");
    if (!copies) return bind_nothing(shader, slot, {}, &binding);

    Detour& detour = state_.detour;
    const bool asked = std::count(detour.snapshots.begin(), detour.snapshots.end(), held.texture.texture) > 0;
    if (asked && detour.taken && !detour.wanted) texture.snapshot_scope = batches_.hazards.scope();
    if (texture.snapshot_scope != batches_.hazards.scope()) {
        if (!asked) detour.snapshots.push_back(held.texture.texture);
        detour.wanted = true;
        return false;
    }
    ViewSlot copy = held;
    copy.texture.texture = texture.snapshot;
    return bind_texture(shader, slot, copy, binding);
}

}  // namespace planish::context
