/// Hints are kept for glGet, and change nothing.
#include "api/entry_point.h"
#include "api/rows.h"
#include "state/render_state.h"

namespace planish::gl {
namespace {

#define PLANISH_HINTS(X)                                                     \
    X(GL_FRAGMENT_SHADER_DERIVATIVE_HINT, any, derivative)                   \
    X(GL_GENERATE_MIPMAP_HINT, not_core, generate_mipmap)                    \
    X(GL_LINE_SMOOTH_HINT, desktop, line_smooth)                             \
    X(GL_POLYGON_SMOOTH_HINT, desktop, polygon_smooth)                       \
    X(GL_TEXTURE_COMPRESSION_HINT, desktop, texture_compression)             \
    X(GL_PERSPECTIVE_CORRECTION_HINT, compatibility, perspective_correction) \
    X(GL_POINT_SMOOTH_HINT, compatibility, point_smooth)                     \
    X(GL_FOG_HINT, compatibility, fog)

GLenum& find_hint(Context& gl, GLenum target) {
#define PLANISH_FIND(name, apis, member) \
    if (target == (name) && gl.is(Api::apis)) return gl.state.hints.member;
    PLANISH_HINTS(PLANISH_FIND)
#undef PLANISH_FIND
    fail_enum(target, "hint");
}

void set_hint(Context& gl, GLenum target, GLenum mode) {
    GLenum& hint = find_hint(gl, target);
    if (mode != GL_FASTEST && mode != GL_NICEST && mode != GL_DONT_CARE) fail_enum(mode, "mode of a hint");
    hint = mode;
}

const Table<EntryPoint> hint_calls = {GL_ENTRY(glHint, set_hint, kind::listed)};

#define PLANISH_QUERY(name, apis, member) GL_STATE(name, apis, gl.state.hints.member),
const Table<StateQuery> hint_queries = {PLANISH_HINTS(PLANISH_QUERY)};
#undef PLANISH_QUERY
#undef PLANISH_HINTS

const Table<AttributeGroup> hint_groups = {GL_SAVED(GL_HINT_BIT, gl.state.hints)};

}  // namespace
}  // namespace planish::gl
