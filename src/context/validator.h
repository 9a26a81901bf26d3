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
    /// The same, for a function that returns nothing.
    void reject(const auto&... fault) { fail(fault...); }
    [[gnu::cold]] Failed fail_stale(std::string_view what);
    [[gnu::cold]] Failed fail_mapped(const Record& resource);
    /// Names the call in progress, for one that records no work.
    Validator& in(const char* call) {
        state_.call = call;
        return *this;
    }

    /// A live record that is not mapped.
    BufferRecord* find(Buffer handle) { return find_in(state_.device.buffers, handle, "buffer"); }
    TextureRecord* find(Texture handle) { return find_in(state_.device.textures, handle, "texture"); }
    QueryRecord* find(Query handle) { return find_in(state_.device.queries, handle, "query"); }
    const LayoutRecord* find(InputLayout handle) { return find_in(state_.device.layouts, handle, "input layout"); }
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
    bool lasting(const TextureRecord& texture) {
        return !texture.desc.transient || fail(ErrorCode::wrong_usage, "{} {}", name_of(texture), only_drawn_to);
    }
    bool subresource(const TextureRecord& texture, const Subresource& part);
    bool single_sample(const TextureRecord& texture);
    /// Checks a box against a mip, and fills in its sizes.
    std::optional<Box> box(const TextureRecord& texture, uint32_t mip, Box box);
    bool thread_groups(const backend::Dispatch& groups);
    /// Ends a shader's draft, unless the interpreter should draw with that for now.
    bool catch_up(ShaderRecord& shader) {
        return !shader.draft || state_.device.pipelines.stays_draft(shader.shader) || complete(shader);
    }
    /// Ends it in any case.
    bool complete(ShaderRecord& shader);
    ShaderRecord* find_shader(Stage stage, Shader handle);
    ShaderRecord* find_shader(Stage stage) { return find_shader(stage, state_.bound.of(stage).shader); }

private:
    template <typename HandleType, typename T>
    T* find_in(const HandleTable<HandleType, T>& table, HandleType handle, const char* what) {
        T* record = table.find(handle);
        if (record && !record->maps) [[likely]]
            return record;
        return record ? fail_mapped(*record) : fail_stale(what);
    }

    ContextState& state_;
    std::optional<Error>* captured_ = nullptr;
};

}  // namespace planish::context
