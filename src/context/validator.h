#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <concepts>

#include "context/state.h"

namespace planish::context {

/// What a function returns once it has reported a fault: false, null or nothing.
struct Failed {
    template <std::same_as<bool> T>
    operator T() const {
        return false;
    }
    template <typename T>
    operator T*() const {
        return nullptr;
    }
    template <typename T>
    operator std::optional<T>() const {
        return std::nullopt;
    }
};

/// Finds what handles name, makes the checks that many calls share, and reports faults.
class Validator {
public:
    explicit Validator(ContextState& state) : state_(state) {}

    /// Runs `work`, and returns its last fault instead of reporting any.
    template <typename Work>
    std::optional<Error> capture(const Work& work) {
        std::optional<Error> error;
        std::optional<Error>* outer = std::exchange(captured_, &error);
        work();
        captured_ = outer;
        return error;
    }

    Failed fail(const Error& error);
    Failed fail(ErrorCode code, fmt::string_view text, fmt::format_args arguments);
    template <typename... Arguments>
    [[gnu::cold, gnu::noinline]] Failed fail(ErrorCode code, fmt::string_view text, const Arguments&... arguments) {
        return fail(code, text, fmt::format_args(fmt::make_format_args(arguments...)));
    }
    [[gnu::cold]] Failed fail_stale(std::string_view what);
    [[gnu::cold]] Failed fail_mapped(const BufferRecord& buffer);
    [[gnu::cold]] Failed fail_mapped(const TextureRecord& texture);

    /// A live resource that is not mapped.
    BufferRecord* find(Buffer handle) {
        BufferRecord* buffer = state_.device.buffers.find(handle);
        if (buffer && !buffer->maps) [[likely]]
            return buffer;
        return buffer ? fail_mapped(*buffer) : fail_stale("buffer");
    }
    TextureRecord* find(Texture handle) {
        TextureRecord* texture = state_.device.textures.find(handle);
        if (texture && !texture->maps) [[likely]]
            return texture;
        return texture ? fail_mapped(*texture) : fail_stale("texture");
    }
    /// Valid until the texture's next view is made.
    ViewRecord* find_view(TextureRecord& texture, const TextureView& view, backend::ViewUse use, TextureShape shape) {
        const ViewKey key = view_key(view, use, shape);
        const auto found = std::partition_point(texture.views.begin(), texture.views.end(),
                                                [&](const ViewRecord& other) { return other.key < key; });
        if (found != texture.views.end() && found->key == key) [[likely]]
            return &*found;
        return create_view(texture, view, use, shape);
    }
    [[gnu::cold]] ViewRecord* create_view(TextureRecord& texture, const TextureView& view, backend::ViewUse use,
                                          TextureShape shape);
    bool range(const BufferRecord& buffer, uint32_t offset, uint64_t size);
    /// The size of a view that lies in the buffer or is empty.
    std::optional<uint32_t> view_size(const BufferRecord& buffer, const BufferView& view) {
        if (view.size == to_end && view.offset <= buffer.desc.size) return buffer.desc.size - view.offset;
        if (!range(buffer, view.offset, view.size == to_end ? 1 : view.size)) return {};
        return view.size;
    }
    bool readable(const TextureRecord& texture) {
        return !texture.desc.present_only || fail(ErrorCode::wrong_usage, "{} {}", name_of(texture), never_read);
    }
    bool subresource(const TextureRecord& texture, const Subresource& part);
    bool single_sample(const TextureRecord& texture);
    /// Checks a box against a mip, and fills in its sizes.
    std::optional<Box> box(const TextureRecord& texture, uint32_t mip, Box box);
    QueryRecord* find(Query handle);
    const LayoutRecord* find(InputLayout handle) {
        const LayoutRecord* layout = state_.device.layouts.find(handle);
        if (!layout) fail_stale("input layout");
        return layout;
    }
    /// Ends a shader's draft, unless the interpreter should draw with that for now.
    bool catch_up(ShaderRecord& shader) {
        return !shader.draft || state_.device.pipelines.stays_draft(shader.shader) || complete(shader);
    }
    /// Ends it in any case.
    bool complete(ShaderRecord& shader);
    ShaderRecord* find_shader(Stage stage, Shader handle);
    ShaderRecord* find_shader(Stage stage) { return find_shader(stage, state_.bound.of(stage).shader); }

private:
    ContextState& state_;
    std::optional<Error>* captured_ = nullptr;
};

}  // namespace planish::context
