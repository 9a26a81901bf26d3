/// Turns a function of a Context into an entry point of OpenGL.
///
///     void bind_buffer(Context& gl, GLenum target, GLuint name) { ... }
///
///     const Table<EntryPoint> buffer_calls = {
///         GL_ENTRY(glBindBuffer, bind_buffer),
///         GL_ENTRY(glFogf, set_fog, kind::legacy | kind::listed),
///         GL_ENTRY(glFogfv, set_fog_vector, kind::legacy | kind::listed, bytes_of_fog_value),
///     };
///
/// A row compiles only if the function's types are those of Khronos's prototype. It also serves the same name with a
/// vendor's suffix, such as glBindBufferARB, unless that has a row of its own.
///
/// A listed call that takes a pointer names a recorder last. That has the function's parameters, and returns either
/// - a size_t: how many bytes behind the call's one pointer the display list must copy, or
/// - a Command of its own making. An empty one has the call carried out at once, as for a proxy texture.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <vector>

#include "api/errors.h"
#include "api/table.h"
#include "context.h"

namespace planish::gl {

namespace kind {
enum : unsigned {
    legacy = 1,        ///< Only the compatibility profile has it.
    listed = 2,        ///< A display list records it.
    in_primitive = 4,  ///< It is allowed between glBegin and glEnd.
    /// It only adds to the vertices of immediate mode, so it needs no lock and does not draw those that are waiting.
    vertex = 8,
    after_reset = 16,           ///< It still works once the context is lost.
    fails_with_minus_one = 32,  ///< In place of zero. GL_INVALID_INDEX has the same bits.
};
}  // namespace kind

using Procedure = void (*)();

struct EntryPoint {
    std::string_view name;
    Procedure address = nullptr;
};

/// Null if there is no such function.
Procedure find_entry_point(std::string_view name);

/// Marks the context as inside a call, and holds the device's lock if another thread could want it.
class Call {
public:
    Call(Context& gl, const char* name) : gl_(gl) { gl.gate.enter(name); }
    Call(const Call&) = delete;
    ~Call() {
        gl_.gate.leave();
        if (gl_.gate.holds_lock) [[unlikely]] {
            unlock_after_call(gl_);
        }
    }

    /// For a call that finds the gate closed. Throws if it is not allowed now. True if a display list wants it.
    bool detour(unsigned kinds);
    /// Adds the call to that list. True if it is to be carried out as well.
    bool record(Command command, unsigned kinds);

private:
    Context& gl_;
};

/// Inside a catch block: sets the error that the exception stands for.
void report_exception(Context& gl) noexcept;

namespace detail {

template <size_t size>
struct CallName {
    constexpr CallName(const char (&name)[size]) { std::copy_n(name, size, text); }
    char text[size]{};
};

[[noreturn]] void fail_legacy_call();

template <typename... Arguments>
Command command_by_value(void (*function)(Context&, Arguments...), Arguments... arguments) {
    static_assert(!(std::is_pointer_v<Arguments> || ...), "a listed call that takes a pointer needs a recorder");
    return [=](Context& gl) { function(gl, arguments...); };
}

template <typename T>
T redirected(T argument, const std::vector<std::byte>& copy) {
    if constexpr (std::is_pointer_v<T>) {
        return argument ? reinterpret_cast<T>(copy.data()) : nullptr;
    } else {
        return argument;
    }
}

template <typename... Arguments>
Command command_with_copy(void (*function)(Context&, Arguments...), size_t bytes, Arguments... arguments) {
    static_assert((std::is_pointer_v<Arguments> + ...) == 1, "a recorder that gives a size needs exactly one pointer");
    std::vector<std::byte> copy;
    const auto copy_if_pointer = [&]<typename T>(T argument) {
        if constexpr (std::is_pointer_v<T>) {
            const auto* first = reinterpret_cast<const std::byte*>(argument);
            if (first) copy.assign(first, first + bytes);
        }
    };
    (copy_if_pointer(arguments), ...);
    return [=, copy = std::move(copy)](Context& gl) { function(gl, redirected(arguments, copy)...); };
}

template <CallName name, typename Prototype, auto function, unsigned kinds = 0, auto recorder = nullptr>
struct Entry;

template <CallName name, typename R, typename... Arguments, auto function, unsigned kinds, auto recorder>
struct Entry<name, R(Arguments...), function, kinds, recorder> {
    static constexpr R (*checked)(Context&, Arguments...) = function;

    static R failure() {
        if constexpr ((kinds & kind::fails_with_minus_one) != 0) {
            return static_cast<R>(-1);
        } else {
            return R();
        }
    }

    static Command command([[maybe_unused]] Context& gl, Arguments... arguments) {
        if constexpr (std::is_null_pointer_v<decltype(recorder)>) {
            return command_by_value(checked, arguments...);
        } else if constexpr (std::is_same_v<decltype(recorder(gl, arguments...)), Command>) {
            return recorder(gl, arguments...);
        } else {
            return command_with_copy(checked, recorder(gl, arguments...), arguments...);
        }
    }

    static R enter(Arguments... arguments) noexcept {
        Context* const gl = current_context;
        if (!gl) return failure();
        Call call(*gl, name.text);
        try {
            if ((kinds & kind::vertex) == 0 && gl->gate.closed()) [[unlikely]] {
                [[maybe_unused]] const bool recording = call.detour(kinds);
                if constexpr ((kinds & kind::listed) != 0) {
                    if (recording && !call.record(command(*gl, arguments...), kinds)) return;
                }
            }
            if ((kinds & kind::legacy) != 0 && gl->api != Api::compatibility) fail_legacy_call();
            return checked(*gl, arguments...);
        } catch (...) {
            report_exception(*gl);
            return failure();
        }
    }

    static EntryPoint row() { return {name.text, reinterpret_cast<Procedure>(&enter)}; }
};

}  // namespace detail
}  // namespace planish::gl

/// GL_ENTRY(name, function [, kinds [, recorder]])
#define GL_ENTRY(name, ...) ::planish::gl::detail::Entry<#name, decltype(::name), __VA_ARGS__>::row()
