/// The many forms of glColor, glVertexAttrib and their kin, which differ in the type and number of their arguments.
#pragma once

#include <algorithm>
#include <bit>
#include <limits>
#include <type_traits>
#include <utility>

#include "api/entry_point.h"
#include "legacy/immediate.h"

namespace planish::gl {

template <Conversion conversion, typename T>
float attribute_word(T number) {
    if constexpr (conversion == Conversion::none) {
        return std::bit_cast<float>(static_cast<uint32_t>(static_cast<int64_t>(number)));
    } else if constexpr (conversion == Conversion::normalized && std::is_integral_v<T>) {
        return std::max(static_cast<float>(number) / static_cast<float>(std::numeric_limits<T>::max()), -1.0F);
    } else {
        return static_cast<float>(number);
    }
}

template <Conversion conversion, typename T>
AttributeValue attribute_value(const T* numbers, size_t count) {
    AttributeValue value;
    if constexpr (conversion == Conversion::none) {
        value.type = std::is_signed_v<T> ? ScalarType::int32 : ScalarType::uint32;
        value.words[3] = attribute_word<conversion>(1);
    }
    for (size_t i = 0; i < count; ++i) value.words[i] = attribute_word<conversion>(numbers[i]);
    return value;
}

/// The argument of glColorP4ui or its kin.
AttributeValue packed_attribute_value(GLenum type, Conversion conversion, size_t count, GLuint packed);

/// `pick(keys...)` gives the attribute that the first arguments name.
template <auto pick, Conversion conversion, typename... Keys>
struct AttributeForms {
    template <typename T, size_t>
    using Each = T;

    template <typename T, typename Sequence>
    struct Scalars;
    template <typename T, size_t... index>
    struct Scalars<T, std::index_sequence<index...>> {
        static void set(Context& gl, Keys... keys, Each<T, index>... numbers) {
            const T all[] = {numbers...};
            set_attribute(gl, pick(keys...), attribute_value<conversion>(all, sizeof...(index)));
        }
    };

    template <typename T, size_t count>
    static constexpr auto scalars = Scalars<T, std::make_index_sequence<count>>::set;

    template <typename T, size_t count>
    static void vector(Context& gl, Keys... keys, const T* numbers) {
        set_attribute(gl, pick(keys...), attribute_value<conversion>(numbers, count));
    }

    template <size_t count>
    static void packed(Context& gl, Keys... keys, GLenum type, GLuint word) {
        set_attribute(gl, pick(keys...), packed_attribute_value(type, conversion, count, word));
    }

    template <size_t count>
    static void packed_vector(Context& gl, Keys... keys, GLenum type, const GLuint* word) {
        packed<count>(gl, keys..., type, *word);
    }
};

}  // namespace planish::gl

// clang-format off
/// The rows of a call such as glColor3f, and of glColor3fv.
#define GL_ATTRIBUTE(name, Forms, T, count, kinds) \
    GL_ENTRY(name, Forms::scalars<T, count>, kinds), GL_ENTRY(name##v, Forms::vector<T, count>, kinds)
/// Those of the forms that end in s, f and d.
#define GL_ATTRIBUTE_SFD(name, Forms, count, kinds) \
    GL_ATTRIBUTE(name##s, Forms, GLshort, count, kinds), GL_ATTRIBUTE(name##f, Forms, GLfloat, count, kinds), \
    GL_ATTRIBUTE(name##d, Forms, GLdouble, count, kinds)
// clang-format on
