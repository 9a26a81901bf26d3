#pragma once

#include <utility>

#include "context.h"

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

}  // namespace planish::gl
