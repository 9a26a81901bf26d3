/// The rows behind glGet, glEnable, the extension string and glPushAttrib.
///
///     const Table<StateQuery> fog_queries = {
///         GL_STATE(GL_FOG_COLOR, compatibility, StateValue::normalized(gl.fixed.fog.color)),
///     };
///     const Table<Capability> fog_capabilities = {
///         GL_FLAG(GL_FOG, compatibility, gl.fixed.fog.enabled, dirty::fixed_function, GL_FOG_BIT),
///     };
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/state_value.h"
#include "api/table.h"
#include "context.h"

namespace planish::gl {

/// A `pname` of glGetIntegerv and its kin. A Capability needs none.
struct StateQuery {
    GLenum name = 0;
    Api apis = Api::any;
    StateValue (*get)(Context& gl) = nullptr;
};

/// A `target` of glGetIntegeri_v and its kin. An index from `count` on is GL_INVALID_VALUE.
struct IndexedQuery {
    GLenum name = 0;
    Api apis = Api::any;
    GLuint count = 0;
    StateValue (*get)(Context& gl, GLuint index) = nullptr;
};

/// What glEnable, glDisable and glIsEnabled take.
struct Capability {
    GLenum name = 0;
    Api apis = Api::any;
    bool (*get)(Context& gl) = nullptr;
    void (*set)(Context& gl, bool enabled) = nullptr;
    /// The bits of glPushAttrib that save it, GL_ENABLE_BIT among them. One that has a value for each unit or draw
    /// buffer gives none, and is saved by an AttributeGroup.
    GLbitfield groups = 0;
};

struct Extension {
    std::string_view name;
    Api apis = Api::any;
    bool (*works_on)(const Device& device) = nullptr;  ///< Null: on every device.
};

/// Some state that glPushAttrib, or glPushClientAttrib, saves. Popping sets every dirty bit after it has run the
/// Command.
struct AttributeGroup {
    GLbitfield groups = 0;
    Command (*save)(Context& gl) = nullptr;
    bool client = false;
};

/// A kind of object that glObjectLabel takes.
struct LabelledKind {
    GLenum identifier = 0;
    Object* (*find)(Context& gl, GLuint name) = nullptr;  ///< Gives null if there is none.
};

/// The StateQuery, IndexedQuery or Capability of that name in this context, or null.
template <typename Row>
const Row* find_row(const Context& gl, GLenum name);

/// Those that the context reports, sorted.
const std::vector<std::string>& extensions_of(const Context& gl);

inline void set_flag(Context& gl, bool& flag, bool enabled, DirtyBits dirty) {
    if (flag == enabled) return;
    flag = enabled;
    gl.dirty |= dirty;
}

}  // namespace planish::gl

// Each `value` or `flag` is an expression of the context `gl` and, in an indexed query, of `index`.
// clang-format off
#define GL_STATE(name, apis, ...) \
    StateQuery{name, Api::apis, []([[maybe_unused]] Context& gl) -> StateValue { return __VA_ARGS__; }}
#define GL_INDEXED_STATE(name, apis, count, ...) \
    IndexedQuery{name, Api::apis, count, \
                 []([[maybe_unused]] Context& gl, [[maybe_unused]] GLuint index) -> StateValue { return __VA_ARGS__; }}
#define GL_FLAG(name, apis, flag, dirty_bits, groups) \
    Capability{name, Api::apis, [](Context& gl) -> bool { return flag; }, \
               [](Context& gl, bool enabled) { set_flag(gl, flag, enabled, dirty_bits); }, GL_ENABLE_BIT | (groups)}
/// An AttributeGroup that copies one member of the context.
#define GL_SAVED(groups, member) \
    AttributeGroup{groups, [](Context& gl) -> Command { \
        return [saved = (member)](Context& gl) { (member) = saved; }; }}
// clang-format on
