#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <bitset>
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

/// The faults that Direct3D 11 or OpenGL would let pass. Each is warned of once.
enum class Habit : uint8_t {
    destroyed_while_bound,
    stale_binding,
    short_constant_buffer,
    long_view,
    wrong_binding,
    wrong_comparison,
    unfilterable,
    target_as_texture,
    read_and_written,
    vertex_overrun,
    misaligned_vertices,
    index_overrun,
    misaligned_indices,
    long_uniform,
    misspelt_name,
    copy_to_dynamic,
    mismatched_attribute,
    mismatched_varying,
    mismatched_output,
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

    /// Warns, the first time only, of a fault that the call goes on from. True unless faults are being captured. An
    /// argument that has a name_of() is shown by that, which then costs nothing after the first time.
    template <typename... Arguments>
    [[gnu::cold, gnu::noinline]] bool tolerate(Habit habit, ErrorCode code, fmt::string_view text,
                                               const Arguments&... arguments) {
        // A draft's fault may lie in dead code, so there it only ends the attempt, and is warned of if it comes again.
        if (captured_) return fail(describe(code, text, arguments...));
        if (!warned_[static_cast<size_t>(habit)]) warn(habit, describe(code, text, arguments...));
        return true;
    }
    /// The same, but a fault of a native shader, which checks no bounds and has no older API, drops the call.
    template <typename... Arguments>
    [[gnu::cold, gnu::noinline]] bool tolerate_in(const ShaderRecord& shader, Habit habit, ErrorCode code,
                                                  fmt::string_view text, const Arguments&... arguments) {
        return shader.native ? fail(describe(code, text, arguments...)) : tolerate(habit, code, text, arguments...);
    }

    /// What a handle names in a draw or dispatch, which includes what was destroyed while bound. It reports nothing.
    BufferRecord* peek(Buffer handle) const { return peek(state_.device.buffers, handle); }
    TextureRecord* peek(Texture handle) const { return peek(state_.device.textures, handle); }
    SamplerRecord* peek(Sampler handle) const { return peek(state_.device.samplers, handle); }
    ShaderRecord* peek(Shader handle) const { return peek(state_.device.shaders, handle); }

    /// Null, with a warning, if the handle is stale.
    SamplerRecord* find(Sampler handle);
    /// Whether a handle that is bound names nothing any longer. Its slot then counts as unbound, with a warning.
    bool is_gone(Buffer handle) { return !peek(handle) && tolerate_stale("buffer"); }
    bool is_gone(Texture handle) { return !peek(handle) && tolerate_stale("texture"); }

    /// What find() gives if it has nothing to report, and otherwise null. It spares the usual case is_gone().
    BufferRecord* find_quietly(Buffer handle) const { return unmapped(state_.device.buffers.find(handle)); }
    TextureRecord* find_quietly(Texture handle) const { return unmapped(state_.device.textures.find(handle)); }

    /// A live record that is not mapped.
    BufferRecord* find(Buffer handle) { return find_in(state_.device.buffers, handle, "buffer"); }
    TextureRecord* find(Texture handle) { return find_in(state_.device.textures, handle, "texture"); }
    QueryRecord* find(Query handle) { return find_in(state_.device.queries, handle, "query"); }
    const LayoutRecord* find(InputLayout handle) { return find_in(state_.device.layouts, handle, "input layout"); }
    /// Valid until the texture's next view is made.
    ViewRecord* find_view(TextureRecord& texture, const TextureView& view, backend::ViewUse use, TextureShape shape) {
        const ViewKey key = view_key(view, use, shape);
        if (!texture.views.empty() && texture.views.front().key == key) return &texture.views.front();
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
    /// How much of a view that a shader reads lies in the buffer.
    uint32_t bound_size(const BufferRecord& buffer, const BufferView& view) {
        const uint32_t rest = buffer.desc.size - std::min(view.offset, buffer.desc.size);
        if (view.size == to_end ? view.offset > buffer.desc.size : view.size > rest) [[unlikely]] {
            tolerate(Habit::long_view, ErrorCode::out_of_bounds,
                     "a view at offset {} reaches past the end of {}, so the rest reads zero; shorten it", view.offset,
                     buffer);
        }
        return std::min(view.size, rest);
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
    ShaderRecord* find_shader(Stage stage, Shader handle) {
        ShaderRecord* shader = state_.device.shaders.find(handle);
        if (shader && shader->stage == stage && !shader->draft) [[likely]]
            return shader;
        return check_shader(stage, handle, shader);
    }
    ShaderRecord* find_shader(Stage stage) { return find_shader(stage, state_.bound.of(stage).shader); }

private:
    template <typename T>
    static decltype(auto) shown(const T& argument) {
        if constexpr (requires { name_of(argument); }) {
            return name_of(argument);
        } else {
            return argument;
        }
    }
    template <typename... Arguments>
    static Error describe(ErrorCode code, fmt::string_view text, const Arguments&... arguments) {
        return {code, fmt::format(fmt::runtime(text), shown(arguments)...)};
    }
    template <typename T>
    static T* unmapped(T* record) {
        return record && !record->maps ? record : nullptr;
    }
    /// `shader` is what the table has for the handle.
    ShaderRecord* check_shader(Stage stage, Shader handle, ShaderRecord* shader);
    void warn(Habit habit, const Error& warning);
    bool tolerate_stale(std::string_view what);
    std::string name_of_call() const;

    [[gnu::cold]] Record* peek_held(const HandleKey& key) const;
    /// For a handle that its table does not know. Warns if it was destroyed while bound, and fails otherwise.
    [[gnu::cold]] Record* find_held(const HandleKey& key, std::string_view what);

    template <typename HandleType, typename T>
    [[gnu::always_inline]] T* peek(const HandleTable<HandleType, T>& table, HandleType handle) const {
        T* record = table.find(handle);
        return record || state_.held.empty() ? record : static_cast<T*>(peek_held(key_of(handle)));
    }
    template <typename HandleType, typename T>
    T* find_in(const HandleTable<HandleType, T>& table, HandleType handle, const char* what) {
        T* record = table.find(handle);
        if (record && !record->maps) [[likely]]
            return record;
        if (!record) record = static_cast<T*>(find_held(key_of(handle), what));
        return record && record->maps ? fail_mapped(*record) : record;
    }

    ContextState& state_;
    std::bitset<32> warned_;  ///< By Habit.
    std::optional<Error>* captured_ = nullptr;
};

}  // namespace planish::context
