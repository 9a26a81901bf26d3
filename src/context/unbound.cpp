/// What a shader gets from a slot that holds nothing.
#include "context/bindings.h"

namespace planish::context {
namespace {

/// Past the end of the last vertex attribute that a layout can describe.
constexpr uint32_t placeholder_bytes = 4096;

/// In OpenGL a sampler with no texture reads (0, 0, 0, 1).
bool reads_opaque_black(const Device::State& device, const ShaderSlot& slot) {
    return device.conventions == Conventions::opengl && slot.kind == ResourceKind::texture && !slot.comparison;
}

Result<ViewSlot> make_placeholder(Device::State& device, const ShaderSlot& slot) {
    // With four channels, alpha reads zero too. Atomics need one.
    const bool storage = slot.kind >= ResourceKind::rw_texture;
    Format format = with_scalar(storage ? Format::r32_float : Format::rgba32_float, slot.scalar);
    if (slot.kind != ResourceKind::texture && slot.kind != ResourceKind::rw_texture) {
        const auto buffer = device.create_buffer({.size = placeholder_bytes, .label = "unbound"});
        if (!buffer) return buffer.error();
        return ViewSlot{.buffer = {*buffer, 0, to_end, format}};
    }
    if (format == Format::rgba32_float) format = slot.comparison ? Format::d16_unorm : Format::rgba8_unorm;
    const ShapeRule& rule = shape_rules[static_cast<size_t>(slot.shape)];
    const auto texture = device.create_texture({.type = rule.type,
                                                .format = format,
                                                .samples = rule.multisample ? 4U : 1U,
                                                .storage = storage,
                                                .label = "unbound"},
                                               {});
    if (!texture) return texture.error();
    const Swizzle swizzle{.alpha = reads_opaque_black(device, slot) ? Channel::one : Channel::alpha};
    return ViewSlot{.texture = TextureView(*texture).swizzled(swizzle)};
}

}  // namespace

bool Bindings::bind_own_sampler(std::shared_ptr<backend::Sampler>& sampler, const SamplerDesc& desc,
                                backend::Binding& binding) {
    if (!sampler) {
        auto made = state_.device.share_sampler(desc);
        if (!made) return check_.fail(made.error());
        sampler = std::move(*made);
    }
    binding.object = sampler.get();
    return true;
}

bool Bindings::needs_placeholder(const ShaderRecord& shader, const ShaderSlot& slot) const {
    const backend::Quirks& quirks = state_.device.backend->quirks;
    const bool checked = !shader.native || slot.kind == ResourceKind::buffer || slot.kind == ResourceKind::rw_buffer;
    return reads_opaque_black(state_.device, slot) ||
           (quirks.needs_placeholders && !(checked && quirks.shaders_check_for_null));
}

const ViewSlot* Bindings::placeholder(const ShaderSlot& slot) {
    // What is written never mixes with what is only read, so reads stay zero.
    const uint32_t key = static_cast<uint32_t>(slot.kind) << 16 | static_cast<uint32_t>(slot.shape) << 8 |
                         static_cast<uint32_t>(slot.scalar) << 2 | slot.comparison << 1 | slot.written;
    if (const auto known = placeholders_.find(key); known != placeholders_.end()) return &known->second;
    const auto made = make_placeholder(state_.device, slot);
    if (!made) return check_.fail(made.error());
    uploads_.receive_arrivals();
    return &(placeholders_[key] = *made);
}

}  // namespace planish::context
