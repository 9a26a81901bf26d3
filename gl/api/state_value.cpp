#include "api/state_value.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace planish::gl {
namespace {

/// The nearest value that the type has.
template <typename Integer>
Integer saturated(double number) {
    using Limits = std::numeric_limits<Integer>;
    if (std::isnan(number)) return 0;
    if (number >= static_cast<double>(Limits::max())) return Limits::max();
    if (number <= static_cast<double>(Limits::min())) return Limits::min();
    return static_cast<Integer>(std::round(number));
}

}  // namespace

template <typename T>
void StateValue::store_as(T* to) const {
    if (!to) return;
    for (size_t i = 0; i < size_; ++i) {
        const double number = numbers_[i];
        if constexpr (std::is_same_v<T, GLboolean>) {
            to[i] = number != 0;
        } else if constexpr (std::is_floating_point_v<T>) {
            to[i] = static_cast<T>(number);
        } else if (normalized_) {
            to[i] = saturated<T>(std::trunc(std::clamp(number, -1.0, 1.0) * std::numeric_limits<GLint>::max()));
        } else {
            to[i] = saturated<T>(number);
        }
    }
}

void StateValue::store(GLboolean* to) const {
    store_as(to);
}
void StateValue::store(GLint* to) const {
    store_as(to);
}
void StateValue::store(GLuint* to) const {
    store_as(to);
}
void StateValue::store(GLint64* to) const {
    store_as(to);
}
void StateValue::store(GLuint64* to) const {
    store_as(to);
}
void StateValue::store(GLfloat* to) const {
    store_as(to);
}
void StateValue::store(GLdouble* to) const {
    store_as(to);
}

}  // namespace planish::gl
