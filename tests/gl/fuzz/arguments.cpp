#include "arguments.h"

#define GL_GLEXT_PROTOTYPES 1
#include <GL/gl.h>
#include <sys/mman.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "scene.h"

namespace planish::test {
namespace {

/// The most that a size, count, stride or skip can be where a pointer is involved.
constexpr int modest = 32;
/// Enough for a 3D image of that size and those skips, and for the largest texture that the fuzzer can make.
constexpr size_t arena_bytes = 16 << 20;

/// Small numbers, so that they can be names, counts and indices.
template <typename T>
const T* small_numbers() {
    static const std::vector<T> numbers = [] {
        std::minstd_rand random;
        std::vector<T> all(arena_bytes / sizeof(T));
        for (T& number : all) number = static_cast<T>(random() % 7) / static_cast<T>(std::is_integral_v<T> ? 1 : 4);
        return all;
    }();
    return numbers.data();
}

/// An index buffer may come to hold any number, so a client array has an element for each. All but the first are zero.
const float* endless_array() {
    static const void* const array = [] {
        constexpr size_t widest_element = 64;
        void* const zeros = mmap(nullptr, (widest_element << 32) + arena_bytes, PROT_READ,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (zeros == MAP_FAILED || mprotect(zeros, arena_bytes, PROT_READ | PROT_WRITE) != 0)
            throw std::runtime_error("there is no address space for the client arrays");
        return std::memcpy(zeros, small_numbers<float>(), arena_bytes);
    }();
    return static_cast<const float*>(array);
}

void ignore_message(GLenum, GLenum, GLuint, GLenum, GLsizei, const GLchar*, const void*) {}

bool contains_any(const std::string& text, std::initializer_list<const char*> words) {
    return std::any_of(words.begin(), words.end(),
                       [&](const char* word) { return text.find(word) != std::string::npos; });
}

/// The binding that turns the parameter into an offset, or zero.
GLenum binding_behind(const std::string& command, const GlParameter& parameter) {
    if (parameter.name == "pointer" && parameter.constant) return GL_ARRAY_BUFFER_BINDING;
    if (parameter.name == "indices" && command.find("Elements") != std::string::npos)
        return GL_ELEMENT_ARRAY_BUFFER_BINDING;
    if (parameter.name == "indirect") return GL_DRAW_INDIRECT_BUFFER_BINDING;
    if (contains_any(command, {"Clear", "Bind"}) ||
        !contains_any(command, {"Image", "Pixels", "Bitmap", "Stipple", "PixelMap"}))
        return 0;
    return parameter.constant ? GL_PIXEL_UNPACK_BUFFER_BINDING : GL_PIXEL_PACK_BUFFER_BINDING;
}

}  // namespace

ArgumentSource::ArgumentSource(const GlRegistry& registry, uint32_t seed, bool es)
    : registry_(registry), random_(seed), es_(es) {
    for (const auto& group : registry.groups)
        enumerants_.insert(enumerants_.end(), group.second.begin(), group.second.end());
    for (const char* const identifier : scene_identifiers()) texts_.emplace_back(identifier).resize(2 * modest);
}

int64_t ArgumentSource::integer(const std::string& command, const GlParameter& parameter, bool takes_pointers) {
    if (!parameter.kind.empty() && below(16) > 0) return static_cast<int64_t>(below(scene_names + 1));
    // A buffer's memory is managed in another way from each of these sizes on.
    const bool counts_bytes = contains_any(command, {"Buffer"}) && contains_any(parameter.name, {"size", "length"});
    if (counts_bytes && below(8) == 0) return one_of(std::array{256, 5000, 70'000, 1'200'000});
    // These reach through client pointers, or take as long as their numbers are large.
    const bool must_be_modest =
        contains_any(command, {"Draw", "PixelStore", "ArrayElement", "Dispatch", "Mesh", "Pointer", "Interleaved",
                               "AttribFormat", "AttribIFormat", "GenLists"}) ||
        (takes_pointers && !contains_any(parameter.name, {"offset", "level", "index", "location", "first"}));
    const size_t choice = below(20);
    if (choice < 5) return 0;
    if (choice < 14) return static_cast<int64_t>(below(5));
    if (choice < 18) return one_of(std::array{6, 8, 12, 16, modest});
    if (choice < 19 || must_be_modest) return parameter.type == "GLuint" && must_be_modest ? modest : -1;
    return one_of(std::array<int64_t, 5>{INT_MAX, INT_MIN, INT_MAX - 3, 1 << 30, 1 << 20});
}

double ArgumentSource::real() {
    if (below(12) == 0) return one_of(std::array<double, 6>{NAN, INFINITY, -INFINITY, 1e30, -1e10, 1e-40});
    return one_of(std::array{0.0, 0.0, 1.0, 1.0, -1.0, 0.5, 0.25, 2.0, 8.0, -0.75, 90.0});
}

Argument ArgumentSource::value(const std::string& command, const GlParameter& parameter, bool takes_pointers) {
    const std::string& type = parameter.type;
    if (type == "GLfloat" || type == "GLclampf") {
        const bool is_size = command == "glPixelStoref";
        return {.real = static_cast<float>(is_size ? static_cast<double>(below(modest)) : real())};
    }
    if (type == "GLdouble" || type == "GLclampd") return {.wide = real()};
    if (type.starts_with("GLDEBUGPROC"))
        return {.pointer = below(2) ? reinterpret_cast<const void*>(ignore_message) : nullptr};
    if (type == "GLboolean") return {static_cast<int64_t>(below(2))};

    const auto group = registry_.groups.find(parameter.group);
    const bool grouped = group != registry_.groups.end() && below(12) > 0;
    if (type == "GLbitfield") {
        int64_t bits = 0;
        for (size_t i = below(4); i < 4; ++i) bits |= grouped ? one_of(group->second) : 1U << below(32);
        return {bits};
    }
    if (grouped) return {one_of(group->second)};
    // glTexParameteri and its kin take enumerants as plain integers.
    const bool maybe_enumerant = parameter.name == "param" && command != "glPixelStorei" && below(2) == 0;
    if (type == "GLenum" || maybe_enumerant) return {one_of(enumerants_)};
    return {integer(command, parameter, takes_pointers)};
}

bool ArgumentSource::fill_indirect_buffer(const std::string& command) {
    if (!contains_any(command, {"Indirect"})) return true;
    const bool dispatches = contains_any(command, {"Dispatch"});
    GLint buffer = 0, size = 0;
    glGetIntegerv(dispatches ? GL_DISPATCH_INDIRECT_BUFFER_BINDING : GL_DRAW_INDIRECT_BUFFER_BINDING, &buffer);
    if (buffer == 0) return true;
    const GLenum target = dispatches ? GL_DISPATCH_INDIRECT_BUFFER : GL_DRAW_INDIRECT_BUFFER;
    glGetBufferParameteriv(target, GL_BUFFER_SIZE, &size);
    glBufferSubData(target, 0, std::min(size, 2 * modest * modest), small_numbers<uint32_t>() + below(256));
    return glGetError() == GL_NO_ERROR;
}

Argument ArgumentSource::pointer(const std::string& command, const GlParameter& parameter) {
    GLint buffer = 0;
    if (const GLenum binding = binding_behind(command, parameter)) {
        // Between glBegin and glEnd the query fails, and so will the call, unless a list records it.
        glGetIntegerv(binding, &buffer);
    }
    const auto data = [&]() -> const void* {
        if (buffer != 0)
            return reinterpret_cast<const void*>(one_of(std::array<intptr_t, 8>{0, 0, 0, 4, 16, 3, 252, -4}));
        const size_t skipped = 2048 + below(256);
        if (parameter.name == "pointer") return endless_array() + skipped;
        if (parameter.type == "GLfloat") return small_numbers<float>() + skipped;
        if (parameter.type == "GLdouble") return small_numbers<double>() + skipped;
        if (contains_any(parameter.type, {"ptr", "64"})) return small_numbers<int64_t>() + skipped;
        return small_numbers<uint32_t>() + skipped;
    };

    const bool may_be_null = contains_any(command, {"BufferData", "BufferStorage", "glTexImage"});
    if (may_be_null && below(4) == 0) return {.pointer = nullptr};
    if (!parameter.constant && buffer == 0) {
        thread_local std::vector<std::max_align_t> written(arena_bytes / sizeof(std::max_align_t));
        return {.pointer = written.data()};
    }
    const bool is_text = parameter.type.starts_with("GLchar");
    const bool is_source = contains_any(command, {"ShaderSource", "ShaderProgram"});
    if (parameter.pointers == 2) {
        pointers_.resize(modest);
        for (const void*& each : pointers_) {
            each = is_source ? one_of(scene_sources(es_)) : is_text ? texts_[below(texts_.size())].c_str() : data();
        }
        return {.pointer = pointers_.data()};
    }
    if (is_text) return {.pointer = texts_[below(texts_.size())].c_str()};
    if (is_source) return {.pointer = nullptr};
    if (parameter.type == "GLenum") {
        listed_.resize(modest);
        for (uint32_t& each : listed_) each = static_cast<uint32_t>(value(command, parameter, true).integer);
        return {.pointer = listed_.data()};
    }
    return {.pointer = data()};
}

}  // namespace planish::test
