#pragma once

#include <type_traits>
#include <utility>

#include "legacy/fixed/calls.h"
#include "legacy/fixed/derived.h"

namespace planish::gl {

/// Gives a piece of state another value until the end of a scope, for a draw of the library's own.
template <typename T>
class Override {
public:
    Override(Context& gl, T& state, T value, DirtyBits bits)
        : gl_(gl), state_(state), before_(std::exchange(state, value)), bits_(bits) {
        gl.dirty |= bits;
    }
    Override(const Override&) = delete;
    ~Override() {
        state_ = before_;
        gl_.dirty |= bits_;
    }

private:
    Context& gl_;
    T& state_;
    const T before_;
    const DirtyBits bits_;
};

/// The same for fixed-function state.
template <typename T>
class FixedOverride {
public:
    FixedOverride(Context& gl, T& state, std::type_identity_t<T> value, FixedParts parts)
        : gl_(gl), state_(state), before_(state), parts_(parts) {
        change(gl, state, value, parts);
    }
    FixedOverride(const FixedOverride&) = delete;
    ~FixedOverride() { change(gl_, state_, before_, parts_); }

private:
    Context& gl_;
    T& state_;
    const T before_;
    const FixedParts parts_;
};

/// For vertices whose colours come from shade_colors.
class AlreadyLit {
public:
    explicit AlreadyLit(Context& gl)
        : color_sum_(gl, gl.fixed.fog.color_sum, sums_colors(gl.fixed), fixed_part::fragment_options),
          unlit_(gl, gl.fixed.lighting.enabled, false, lighting_parts) {}

private:
    const FixedOverride<bool> color_sum_, unlit_;
};

}  // namespace planish::gl
