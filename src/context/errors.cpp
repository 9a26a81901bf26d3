/// How the context reports a fault, and the checks that many calls share.
#include "context/immediate_context.h"

namespace planish::context {

bool ImmediateContext::fail(const Error& error) {
    const std::string_view name = call;
    if (captured_error) {
        *captured_error = error;
    } else if (name == "draw" || name == "dispatch") {
        device.reporter->report(error, fmt::format("{} {}", name, name == "draw" ? totals.draws : totals.dispatches));
    } else {
        device.reporter->report(error, name);
    }
    return false;
}

bool ImmediateContext::fail(ErrorCode code, fmt::string_view text, fmt::format_args arguments) {
    return fail({code, fmt::vformat(text, arguments)});
}

bool ImmediateContext::fail_stale(std::string_view what) {
    return fail(stale(what));
}

bool ImmediateContext::fail_mapped(const BufferRecord& buffer) {
    return fail(ErrorCode::resource_mapped, "{} is still mapped; unmap it first", name_of(buffer));
}

bool ImmediateContext::fail_mapped(const TextureRecord& texture) {
    return fail(ErrorCode::resource_mapped, "{} is still mapped; unmap it first", name_of(texture));
}

ViewRecord* ImmediateContext::create_view(TextureRecord& texture, const TextureView& view, backend::ViewUse use,
                                          TextureShape shape) {
    const auto added = add_view(*device.backend, texture, view, use, shape);
    if (added) return *added;
    fail(added.error());
    return nullptr;
}

bool ImmediateContext::check_range(const BufferRecord& buffer, uint32_t offset, uint64_t size) {
    return size == 0 || offset + size <= buffer.desc.size ||
           fail(ErrorCode::out_of_bounds, "{} has {} bytes, so a range of {} at offset {} lies outside it",
                name_of(buffer), buffer.desc.size, size, offset);
}

bool ImmediateContext::check_subresource(const TextureRecord& texture, const Subresource& subresource) {
    return (subresource.mip < texture.desc.mips && subresource.layer < texture.desc.layers) ||
           fail(ErrorCode::out_of_bounds, "{} has {} mips and {} layers, so it lacks mip {} of layer {}",
                name_of(texture), texture.desc.mips, texture.desc.layers, subresource.mip, subresource.layer);
}

}  // namespace planish::context
