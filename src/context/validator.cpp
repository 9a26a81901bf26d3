#include "context/validator.h"

namespace planish::context {

std::string Validator::name_of_call() const {
    const std::string_view name = state_.call;
    if (name != "draw" && name != "dispatch") return std::string(name);
    return fmt::format("{} {}", name, name == "draw" ? state_.totals.draws : state_.totals.dispatches);
}

[[gnu::noinline]] Failed Validator::fail(const Error& error) {
    if (captured_) {
        *captured_ = error;
    } else {
        state_.device.reporter->report(error, name_of_call());
    }
    return {};
}

void Validator::warn(Habit habit, const Error& warning) {
    warned_.set(static_cast<size_t>(habit));
    ++state_.totals.warnings;
    state_.device.reporter->warn(warning, name_of_call());
}

[[gnu::cold, gnu::noinline]] bool Validator::tolerate_stale(std::string_view what) {
    return tolerate(Habit::stale_binding, ErrorCode::stale_handle,
                    "a {} that is bound was destroyed or never created, so its slot counts as unbound; unbind it",
                    what);
}

[[gnu::noinline]] Record* Validator::peek_held(const HandleKey& key) const {
    const auto found =
        std::find_if(state_.held.begin(), state_.held.end(), [&](const auto& each) { return each->key == key; });
    return found == state_.held.end() || state_.device.inherited() ? nullptr : found->get();
}

[[gnu::noinline]] Record* Validator::find_held(const HandleKey& key, std::string_view what) {
    const std::string_view call = state_.call;
    Record* record = call.starts_with("draw") || call.starts_with("dispatch") ? peek_held(key) : nullptr;
    if (!record) return fail_stale(what);
    tolerate(Habit::destroyed_while_bound, ErrorCode::stale_handle,
             "the {} was destroyed while bound, so it lasts until it is unbound; destroy it after its last use", what);
    return record;
}

SamplerRecord* Validator::find(Sampler handle) {
    if (SamplerRecord* sampler = state_.device.samplers.find(handle)) [[likely]]
        return sampler;
    if (peek(handle)) return static_cast<SamplerRecord*>(find_held(key_of(handle), "sampler"));
    tolerate_stale("sampler");
    return nullptr;
}

Failed Validator::fail(ErrorCode code, fmt::string_view text, fmt::format_args arguments) {
    return fail({code, fmt::vformat(text, arguments)});
}

[[gnu::noinline]] Failed Validator::fail_stale(std::string_view what) {
    return fail(stale(what));
}

[[gnu::noinline]] Failed Validator::fail_mapped(const Record& resource) {
    return fail(ErrorCode::resource_mapped, "{} is still mapped; unmap it first", name_of(resource));
}

[[gnu::noinline]] ViewRecord* Validator::create_view(TextureRecord& texture, const TextureView& view,
                                                     backend::ViewUse use, TextureShape shape) {
    const auto added = add_view(*state_.device.backend, texture, view, use, shape);
    if (!added) return fail(added.error());
    return *added;
}

bool Validator::range(const BufferRecord& buffer, uint32_t offset, uint64_t size) {
    return size == 0 || offset + size <= buffer.desc.size ||
           fail(ErrorCode::out_of_bounds, "{} has {} bytes, so a range of {} at offset {} lies outside it",
                name_of(buffer), buffer.desc.size, size, offset);
}

bool Validator::subresource(const TextureRecord& texture, const Subresource& part) {
    return (part.mip < texture.desc.mips && part.layer < texture.desc.layers) ||
           fail(ErrorCode::out_of_bounds, "{} has {} mips and {} layers, so it lacks mip {} of layer {}",
                name_of(texture), texture.desc.mips, texture.desc.layers, part.mip, part.layer);
}

bool Validator::single_sample(const TextureRecord& texture) {
    return texture.desc.samples == 1 ||
           fail(ErrorCode::wrong_usage, "{} is multisampled, so the CPU cannot reach it; resolve it first",
                name_of(texture));
}

std::optional<Box> Validator::box(const TextureRecord& texture, uint32_t mip, Box box) {
    const Box whole = mip_box(texture.desc, mip);
    const uint32_t across = info(texture.desc.format).block_edge, down = info(texture.desc.format).block_height;
    const auto fits = [](uint32_t origin, uint32_t& size, uint32_t end, uint32_t block) {
        if (origin >= end) return false;
        // Direct3D counts the whole of a last block that the mip only partly covers.
        if (size == to_end || size == round_up(end, block) - origin) size = end - origin;
        return size <= end - origin;
    };
    if (!fits(box.x, box.width, whole.width, across) || !fits(box.y, box.height, whole.height, down) ||
        !fits(box.z, box.depth, whole.depth, 1)) {
        return fail(ErrorCode::out_of_bounds,
                    "mip {} of {} is {}x{}x{}, so a box of {}x{}x{} at ({}, {}, {}) lies outside it", mip,
                    name_of(texture), whole.width, whole.height, whole.depth, box.width, box.height, box.depth, box.x,
                    box.y, box.z);
    }
    if (texture.desc.format == Format::d16_unorm && texture.desc.memory != Memory::gpu &&
        (box.y * whole.width + box.x) % 2) {
        return fail(ErrorCode::misaligned, "depth is copied in words, so a box of {} must start at an even texel",
                    name_of(texture));
    }
    const auto on_blocks = [](uint32_t origin, uint32_t size, uint32_t end, uint32_t edge) {
        return origin % edge == 0 && (size % edge == 0 || origin + size == end);
    };
    if (on_blocks(box.x, box.width, whole.width, across) && on_blocks(box.y, box.height, whole.height, down))
        return box;
    return fail(ErrorCode::misaligned, "{} is compressed, so a box must cover whole blocks of {}x{}", name_of(texture),
                across, down);
}

bool Validator::thread_groups(const backend::Dispatch& groups) {
    constexpr uint32_t most = 65535;
    return std::max({groups.x, groups.y, groups.z}) <= most ||
           fail(ErrorCode::out_of_bounds, "at most {} thread groups fit along an axis", most);
}

[[gnu::noinline]] bool Validator::complete(ShaderRecord& shader) {
    if (!shader.draft) return true;
    state_.dirty |= dirty_pipeline | dirty_bindings;
    const Result<> completed = device::complete(state_.device, shader);
    return completed || fail(completed.error());
}

[[gnu::noinline]] ShaderRecord* Validator::check_shader(Stage stage, Shader handle, ShaderRecord* shader) {
    if (!handle) return fail(ErrorCode::missing_shader, "no {} shader is set; call set_shader", to_string(stage));
    if (!shader) shader = static_cast<ShaderRecord*>(find_held(key_of(handle), "shader"));
    if (!shader || shader->stage == stage) return shader && catch_up(*shader) ? shader : nullptr;
    return fail(ErrorCode::stage_mismatch, "'{}' is a {} shader, but is set as the {} shader", shader->label(),
                to_string(shader->stage), to_string(stage));
}

}  // namespace planish::context
