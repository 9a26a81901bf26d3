/// An answer of glGet or one of its kin, before it is converted to the type that the program asked for.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <type_traits>

#include "api/khronos.h"

namespace planish::gl {

class StateValue {
public:
    /// A number, a bool or an enumerant.
    template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>>>
    StateValue(T number) {
        append(static_cast<double>(number));
    }
    /// An array, vector or span of those.
    template <typename Range, typename = decltype(std::size(std::declval<const Range&>())), typename = void>
    StateValue(const Range& numbers) {
        for (const auto number : numbers) append(static_cast<double>(number));
    }
    /// Several, of any types.
    template <typename... T>
    static StateValue of(T... numbers) {
        return std::array{static_cast<double>(numbers)...};
    }
    /// A colour, normal or depth: asked for as integers, -1 to 1 spans their whole range.
    static StateValue normalized(StateValue value) {
        value.normalized_ = true;
        return value;
    }

    /// Converts as section 2.2.2 of OpenGL 4.6 says. A null pointer is left alone.
    void store(GLboolean* to) const;
    void store(GLint* to) const;
    void store(GLuint* to) const;
    void store(GLint64* to) const;
    void store(GLuint64* to) const;
    void store(GLfloat* to) const;
    void store(GLdouble* to) const;

    size_t size() const { return size_; }

private:
    void append(double number) {
        if (size_ < numbers_.size()) numbers_[size_++] = number;
    }
    template <typename T>
    void store_as(T* to) const;

    std::array<double, 64> numbers_;
    uint8_t size_ = 0;
    bool normalized_ = false;
};

}  // namespace planish::gl
