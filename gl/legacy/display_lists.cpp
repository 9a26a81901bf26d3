#include "legacy/display_lists.h"

#include <cstring>
#include <span>
#include <utility>

#include "api/entry_point.h"
#include "api/rows.h"
#include "legacy/immediate.h"
#include "legacy/list_geometry.h"

namespace planish::gl {
namespace {

constexpr uint32_t max_list_nesting = 64;
/// A list that calls itself twice would reach that depth 2^64 times. After so many, no further list is called.
constexpr uint32_t most_ignored_calls = 1 << 16;

void compile_vertex_calls(Context& gl) {
    ListState& lists = gl.lists;
    if (!lists.vertex_calls.empty()) append_geometry_steps(gl, std::exchange(lists.vertex_calls, {}), lists.steps);
}

void new_list(Context& gl, GLuint name, GLenum mode) {
    require(name != 0, GL_INVALID_VALUE, "zero cannot name a list; take a name from glGenLists");
    if (mode != GL_COMPILE && mode != GL_COMPILE_AND_EXECUTE) fail_enum(mode, "mode of glNewList");
    require(!is_compiling(gl), GL_INVALID_OPERATION, "list {} is still open; call glEndList", gl.lists.name);
    gl.lists.name = name;
    gl.lists.mode = mode;
    gl.gate.detours |= Gate::compiling_list;
}

void end_list(Context& gl) {
    ListState& lists = gl.lists;
    require(is_compiling(gl), GL_INVALID_OPERATION, "no glNewList came before it");
    compile_vertex_calls(gl);
    gl.shared.lists.erase(lists.name);
    gl.shared.lists.create(std::exchange(lists.name, 0)).steps = std::exchange(lists.steps, {});
    lists.mode = 0;
    gl.gate.detours &= ~Gate::compiling_list;
}

void execute_list(Context& gl, GLuint name) {
    ListState& lists = gl.lists;
    if (lists.depth == 0) lists.ignored_calls = 0;
    const Ref<DisplayList> list = gl.shared.lists.find(name);
    if (!list || lists.ignored_calls == most_ignored_calls) return;
    if (lists.depth == max_list_nesting) {
        ++lists.ignored_calls;
        require(lists.ignored_calls < most_ignored_calls, GL_STACK_OVERFLOW,
                "list {} keeps being called {} deep, so the remaining calls are dropped; does it call itself?", name,
                max_list_nesting);
        return;
    }
    ++lists.depth;
    execute_steps(gl, list->steps);
    --lists.depth;
}

/// Calling a list leaves waiting vertices alone, so that small lists merge. These two calls therefore pass no gate.
void call_list(Context& gl, GLuint name) {
    lock_for_call(gl);
    if (is_compiling(gl)) {
        record_step(gl, {[name](Context& gl) { execute_list(gl, name); }, ListStep::Kind::vertices});
        if (!executes_while_compiling(gl)) return;
    }
    execute_list(gl, name);
}

template <typename T>
GLuint list_offset_as(const std::byte* bytes) {
    T number;
    std::memcpy(&number, bytes, sizeof number);
    return static_cast<GLuint>(static_cast<int64_t>(number));
}

template <size_t size>
GLuint big_endian_list_offset(const std::byte* bytes) {
    GLuint number = 0;
    for (size_t i = 0; i < size; ++i) number = number << 8 | std::to_integer<GLuint>(bytes[i]);
    return number;
}

struct ListOffsetType {
    size_t bytes;
    GLuint (*read)(const std::byte*);
};

/// From GL_BYTE on.
constexpr ListOffsetType list_offset_types[] = {
    {1, list_offset_as<GLbyte>},    {1, list_offset_as<GLubyte>},   {2, list_offset_as<GLshort>},
    {2, list_offset_as<GLushort>},  {4, list_offset_as<GLint>},     {4, list_offset_as<GLuint>},
    {4, list_offset_as<GLfloat>},   {2, big_endian_list_offset<2>}, {3, big_endian_list_offset<3>},
    {4, big_endian_list_offset<4>},
};

void execute_lists(Context& gl, const ListOffsetType& type, std::span<const std::byte> offsets) {
    const GLuint base = gl.lists.base;
    for (size_t at = 0; at < offsets.size(); at += type.bytes) execute_list(gl, base + type.read(&offsets[at]));
}

void call_lists(Context& gl, GLsizei count, GLenum type, const void* lists) {
    if (type - GL_BYTE >= std::size(list_offset_types)) fail_enum(type, "type of list names");
    require(count >= 0, GL_INVALID_VALUE, "the count {} is negative", count);
    if (!lists) return;
    const ListOffsetType* element = &list_offset_types[type - GL_BYTE];
    const std::span offsets(static_cast<const std::byte*>(lists), count * element->bytes);
    lock_for_call(gl);
    if (is_compiling(gl)) {
        Command replay = [element, copy = std::vector(offsets.begin(), offsets.end())](Context& gl) {
            execute_lists(gl, *element, copy);
        };
        record_step(gl, {std::move(replay), ListStep::Kind::vertices});
        if (!executes_while_compiling(gl)) return;
    }
    execute_lists(gl, *element, offsets);
}

void list_base(Context& gl, GLuint base) {
    gl.lists.base = base;
}

GLuint gen_lists(Context& gl, GLsizei range) {
    require(range >= 0, GL_INVALID_VALUE, "the range {} is negative", range);
    const GLuint first = gl.shared.lists.generate_range(range);
    for (GLuint i = 0; first != 0 && i < static_cast<GLuint>(range); ++i) gl.shared.lists.create(first + i);
    return first;
}

void delete_lists(Context& gl, GLuint first, GLsizei range) {
    require(range >= 0, GL_INVALID_VALUE, "the range {} is negative", range);
    gl.shared.lists.erase_range(first, range);
}

GLboolean is_list(Context& gl, GLuint name) {
    return gl.shared.lists.find(name) != nullptr;
}

const Table<EntryPoint> list_calls = {
    GL_ENTRY(glNewList, new_list, kind::legacy),
    GL_ENTRY(glEndList, end_list, kind::legacy),
    GL_ENTRY(glCallList, call_list, kind::legacy | kind::vertex),
    GL_ENTRY(glCallLists, call_lists, kind::legacy | kind::vertex),
    GL_ENTRY(glListBase, list_base, kind::legacy | kind::listed),
    GL_ENTRY(glGenLists, gen_lists, kind::legacy),
    GL_ENTRY(glDeleteLists, delete_lists, kind::legacy),
    GL_ENTRY(glIsList, is_list, kind::legacy),
};

const Table<StateQuery> list_queries = {
    GL_STATE(GL_LIST_BASE, compatibility, gl.lists.base),
    GL_STATE(GL_LIST_INDEX, compatibility, gl.lists.name),
    GL_STATE(GL_LIST_MODE, compatibility, gl.lists.mode),
    GL_STATE(GL_MAX_LIST_NESTING, compatibility, max_list_nesting),
};

const Table<AttributeGroup> saved_list_base = {GL_SAVED(GL_LIST_BIT, gl.lists.base)};

const Table<LabelledKind> labelled_lists = {
    {GL_DISPLAY_LIST, [](Context& gl, GLuint name) -> Object* { return gl.shared.lists.find(name); }},
};

}  // namespace

void record_step(Context& gl, ListStep step) {
    compile_vertex_calls(gl);
    gl.lists.steps.push_back(std::move(step));
}

void execute_steps(Context& gl, const std::vector<ListStep>& steps) {
    for (const ListStep& step : steps) {
        try {
            if (step.kind != ListStep::Kind::vertices)
                leave_immediate_mode(gl, step.kind == ListStep::Kind::in_primitive);
            step.command(gl);
        } catch (...) {
            report_exception(gl);
        }
    }
}

}  // namespace planish::gl
