/// glUniform*, glProgramUniform* and glGetUniform*, by the rules of sections 7.6.1 and 7.14 of OpenGL 4.6.
#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>
#include <utility>

#include "api/entry_point.h"
#include "api/state_value.h"
#include "programs/pipeline.h"
#include "textures/units.h"

namespace planish::gl {
namespace {

/// What one call gives for each element.
struct GivenType {
    ScalarType scalar;
    uint8_t rows, columns;
};

template <typename T>
constexpr ScalarType scalar_type_of = std::is_same_v<T, GLfloat> ? ScalarType::float32
                                      : std::is_same_v<T, GLint> ? ScalarType::int32
                                                                 : ScalarType::uint32;

Executable& executable_for_uniforms(Context& gl) {
    const ProgramObject* program = gl.programs.current.get();
    if (!program && gl.programs.pipeline) program = gl.programs.pipeline->active.get();
    require(program, GL_INVALID_OPERATION, "no program is in use; call glUseProgram first");
    return *program->installed();
}

uint32_t word_at(const void* values, size_t index) {
    uint32_t word = 0;
    std::memcpy(&word, static_cast<const std::byte*>(values) + index * sizeof word, sizeof word);
    return word;
}

/// False if the words were there already.
[[gnu::always_inline]] inline bool store_words(uint32_t* to, const void* values, size_t count) {
    if (std::memcmp(to, values, count * sizeof *to) == 0) return false;
    std::memcpy(to, values, count * sizeof *to);
    return true;
}

void store_transposed(uint32_t* to, const void* values, size_t matrices, GivenType type) {
    for (size_t start = 0; matrices-- > 0; start += size_t{type.rows} * type.columns) {
        for (size_t column = 0; column < type.columns; ++column) {
            for (size_t row = 0; row < type.rows; ++row) *to++ = word_at(values, start + row * type.columns + column);
        }
    }
}

/// False if they were there already.
bool store_booleans(uint32_t* to, const void* values, size_t count, ScalarType given) {
    bool differs = false;
    for (size_t i = 0; i < count; ++i) {
        const uint32_t word = word_at(values, i);
        const uint32_t truth = given == ScalarType::float32 ? std::bit_cast<float>(word) != 0 : word != 0;
        differs |= std::exchange(to[i], truth) != truth;
    }
    return differs;
}

void store_units(Context& gl, UniformStore& store, StoredUniform& uniform, uint32_t* to, const void* values,
                 size_t count) {
    const bool is_sampler = uniform.type.opaque == Opaque::sampler;
    require(is_sampler || !gl.is(Api::es), GL_INVALID_OPERATION,
            "in OpenGL ES, image '{}' takes its unit from layout(binding) alone", *uniform.name);
    const uint32_t units = is_sampler ? max_texture_units : max_image_units;
    for (size_t i = 0; i < count; ++i) {
        require(word_at(values, i) < units, GL_INVALID_VALUE, "there is no unit {} for '{}'; the last is {}",
                static_cast<GLint>(word_at(values, i)), *uniform.name, units - 1);
    }
    if (!store_words(to, values, count) && uniform.changed != 0) return;
    uniform.changed = ++store.clock;
    gl.dirty |= is_sampler ? dirty::uniforms | dirty::textures : dirty::images;
}

/// Every case, with its errors.
[[gnu::noinline]] void set_elements(Context& gl, Executable& executable, GLint location, GLsizei count, GivenType given,
                                    bool transpose, const void* values) {
    require(count >= 0, GL_INVALID_VALUE, "count {} is negative", count);
    StoredUniform* uniform = executable.uniforms.at(location);
    if (!uniform && (location == -1 || executable.uniforms.is_reserved(location))) return;
    require(uniform, GL_INVALID_OPERATION, "the program has no uniform at location {}", location);
    const UniformType& type = uniform->type;
    const bool is_boolean = type.scalar == ScalarType::boolean;
    require(type.rows == given.rows && type.columns == given.columns && (type.scalar == given.scalar || is_boolean),
            GL_INVALID_OPERATION, "uniform '{}' has the type {:#06x}; use the call of its size and scalar type",
            *uniform->name, type.name);
    require(count <= 1 || uniform->is_array, GL_INVALID_OPERATION, "uniform '{}' is no array, so count must be 1",
            *uniform->name);
    const uint32_t first = static_cast<uint32_t>(location) - uniform->location;
    const uint32_t elements = std::min(static_cast<uint32_t>(count), uniform->elements - first);
    if (elements == 0) return;
    require(values, GL_INVALID_VALUE, "the pointer to the values is null");

    uint32_t* to = uniform->words + size_t{first} * type.components();
    const size_t words = size_t{elements} * type.components();
    if (type.opaque != Opaque::no) return store_units(gl, executable.uniforms, *uniform, to, values, words);
    if (is_boolean) {
        if (!store_booleans(to, values, words, given.scalar)) return;
    } else if (transpose) {
        store_transposed(to, values, elements, given);
    } else if (!store_words(to, values, words)) {
        return;
    }
    executable.publish(gl.gpu, *uniform, first, elements);
}

/// The usual call sets one element of just its own type, whose size is then a constant.
template <typename T, int columns, int rows>
void set_values(Context& gl, Executable& executable, GLint location, GLsizei count, bool transpose, const T* values) {
    constexpr GivenType given{scalar_type_of<T>, rows, columns};
    constexpr size_t words = size_t{rows} * columns;
    StoredUniform* uniform = executable.uniforms.at(location);
    if (!uniform || count != 1 || transpose || !values || uniform->type.scalar != given.scalar ||
        uniform->type.rows != rows || uniform->type.columns != columns || uniform->type.opaque != Opaque::no)
        return set_elements(gl, executable, location, count, given, transpose, values);
    const uint32_t element = static_cast<uint32_t>(location) - uniform->location;
    if (store_words(uniform->words + element * words, values, words)) executable.publish(gl.gpu, *uniform, element, 1);
}

template <typename T, int columns, int rows>
void uniform_matrices(Context& gl, GLint location, GLsizei count, GLboolean transpose, const T* values) {
    set_values<T, columns, rows>(gl, executable_for_uniforms(gl), location, count, transpose, values);
}

template <typename T, int size>
void uniform_vectors(Context& gl, GLint location, GLsizei count, const T* values) {
    uniform_matrices<T, 1, size>(gl, location, count, GL_FALSE, values);
}

template <typename T, typename... Rest>
void uniform_components(Context& gl, GLint location, T first, Rest... rest) {
    const T values[] = {first, rest...};
    uniform_vectors<T, 1 + sizeof...(Rest)>(gl, location, 1, values);
}

template <typename T, int columns, int rows>
void program_uniform_matrices(Context& gl, GLuint program, GLint location, GLsizei count, GLboolean transpose,
                              const T* values) {
    set_values<T, columns, rows>(gl, executable_named(gl, program), location, count, transpose, values);
}

template <typename T, int size>
void program_uniform_vectors(Context& gl, GLuint program, GLint location, GLsizei count, const T* values) {
    program_uniform_matrices<T, 1, size>(gl, program, location, count, GL_FALSE, values);
}

template <typename T, typename... Rest>
void program_uniform_components(Context& gl, GLuint program, GLint location, T first, Rest... rest) {
    const T values[] = {first, rest...};
    program_uniform_vectors<T, 1 + sizeof...(Rest)>(gl, program, location, 1, values);
}

/// What a display list must copy, for each of the four shapes of call.
template <size_t components>
struct ListedBytes {
    static size_t of(GLsizei count) { return std::max(count, 0) * components * sizeof(uint32_t); }
    static size_t vectors(Context&, GLint, GLsizei count, const void*) { return of(count); }
    static size_t matrices(Context&, GLint, GLsizei count, GLboolean, const void*) { return of(count); }
    static size_t program_vectors(Context&, GLuint, GLint, GLsizei count, const void*) { return of(count); }
    static size_t program_matrices(Context&, GLuint, GLint, GLsizei count, GLboolean, const void*) { return of(count); }
};

double number_in(uint32_t word, ScalarType scalar) {
    if (scalar == ScalarType::float32) return std::bit_cast<float>(word);
    return scalar == ScalarType::int32 ? static_cast<double>(static_cast<int32_t>(word)) : word;
}

template <typename T>
void get_uniform_within(Context& gl, GLuint program, GLint location, GLsizei room, T* values) {
    const StoredUniform* uniform = executable_named(gl, program).uniforms.at(location);
    require(uniform, GL_INVALID_OPERATION, "program {} has no uniform at location {}", program, location);
    const uint32_t count = uniform->type.components();
    require(room >= 0 && count * sizeof(T) <= static_cast<size_t>(room), GL_INVALID_OPERATION,
            "uniform '{}' takes {} bytes, and the buffer has {}", *uniform->name, count * sizeof(T), room);
    const uint32_t* words = uniform->words + size_t{location - uniform->location} * count;
    std::array<double, 16> numbers{};
    for (uint32_t i = 0; i < count; ++i) numbers[i] = number_in(words[i], uniform->type.scalar);
    StateValue(std::span(numbers).first(count)).store(values);
}

template <typename T>
void get_uniform(Context& gl, GLuint program, GLint location, T* values) {
    get_uniform_within(gl, program, location, INT_MAX, values);
}

// clang-format off
#define PLANISH_VECTOR_CALLS(size, suffix, T, ...)                                                                  \
    GL_ENTRY(glUniform##size##suffix, uniform_components<__VA_ARGS__>, kind::listed),                               \
    GL_ENTRY(glUniform##size##suffix##v, uniform_vectors<T, size>, kind::listed, ListedBytes<size>::vectors),       \
    GL_ENTRY(glProgramUniform##size##suffix, program_uniform_components<__VA_ARGS__>, kind::listed),                \
    GL_ENTRY(glProgramUniform##size##suffix##v, program_uniform_vectors<T, size>, kind::listed,                     \
             ListedBytes<size>::program_vectors)

#define PLANISH_SCALAR_TYPE_CALLS(suffix, T)                                                                        \
    PLANISH_VECTOR_CALLS(1, suffix, T, T), PLANISH_VECTOR_CALLS(2, suffix, T, T, T),                                \
    PLANISH_VECTOR_CALLS(3, suffix, T, T, T, T), PLANISH_VECTOR_CALLS(4, suffix, T, T, T, T, T),                    \
    GL_ENTRY(glGetUniform##suffix##v, get_uniform<T>), GL_ENTRY(glGetnUniform##suffix##v, get_uniform_within<T>)

#define PLANISH_MATRIX_CALLS(shape, columns, rows)                                                                  \
    GL_ENTRY(glUniformMatrix##shape, uniform_matrices<GLfloat, columns, rows>, kind::listed,                        \
             ListedBytes<size_t{columns} * (rows)>::matrices),                                                      \
    GL_ENTRY(glProgramUniformMatrix##shape, program_uniform_matrices<GLfloat, columns, rows>, kind::listed,         \
             ListedBytes<size_t{columns} * (rows)>::program_matrices)

const Table<EntryPoint> uniform_calls = {
    PLANISH_SCALAR_TYPE_CALLS(f, GLfloat), PLANISH_SCALAR_TYPE_CALLS(i, GLint), PLANISH_SCALAR_TYPE_CALLS(ui, GLuint),
    PLANISH_MATRIX_CALLS(2fv, 2, 2), PLANISH_MATRIX_CALLS(2x3fv, 2, 3), PLANISH_MATRIX_CALLS(2x4fv, 2, 4),
    PLANISH_MATRIX_CALLS(3x2fv, 3, 2), PLANISH_MATRIX_CALLS(3fv, 3, 3), PLANISH_MATRIX_CALLS(3x4fv, 3, 4),
    PLANISH_MATRIX_CALLS(4x2fv, 4, 2), PLANISH_MATRIX_CALLS(4x3fv, 4, 3), PLANISH_MATRIX_CALLS(4fv, 4, 4),
    GL_ENTRY(glGetUniformdv, get_uniform<GLdouble>), GL_ENTRY(glGetnUniformdv, get_uniform_within<GLdouble>),
};
// clang-format on

#undef PLANISH_VECTOR_CALLS
#undef PLANISH_SCALAR_TYPE_CALLS
#undef PLANISH_MATRIX_CALLS

}  // namespace
}  // namespace planish::gl
