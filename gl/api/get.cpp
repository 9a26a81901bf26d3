/// glGet and glEnable, which find their rows by enumerant.
#include <array>

#include "api/entry_point.h"
#include "api/rows.h"

namespace planish::gl {
namespace {

/// A table's rows by their enumerants. Several may share one, each for other APIs.
template <typename Row>
class RowIndex {
public:
    static const Row* find(const Context& gl, GLenum name) {
        static const RowIndex& index = *new RowIndex;
        for (size_t slot = name % size; index.slots_[slot]; slot = (slot + 1) % size) {
            const Row* const row = index.slots_[slot];
            if (row->name == name && gl.is(row->apis)) return row;
        }
        return nullptr;
    }

private:
    RowIndex() {
        for (const Row& row : Table<Row>::all()) {
            size_t slot = row.name % size;
            while (slots_[slot]) slot = (slot + 1) % size;
            slots_[slot] = &row;
        }
    }

    static constexpr size_t size = 4093;  ///< A prime, and several times the rows of any table.
    std::array<const Row*, size> slots_{};
};

const Capability& capability(const Context& gl, GLenum name) {
    const Capability* const row = find_row<Capability>(gl, name);
    if (!row) fail_enum(name, "capability of this context");
    return *row;
}

template <bool enabled>
void set_capability(Context& gl, GLenum name) {
    capability(gl, name).set(gl, enabled);
}

GLboolean is_enabled(Context& gl, GLenum name) {
    return capability(gl, name).get(gl);
}

StateValue state_value(Context& gl, GLenum name) {
    if (const StateQuery* const row = find_row<StateQuery>(gl, name)) return row->get(gl);
    if (const Capability* const row = find_row<Capability>(gl, name)) return row->get(gl);
    fail_enum(name, "piece of this context's state");
}

template <typename T>
void get_state(Context& gl, GLenum name, T* values) {
    state_value(gl, name).store(values);
}

template <typename T>
void get_indexed_state(Context& gl, GLenum name, GLuint index, T* values) {
    const IndexedQuery* const row = find_row<IndexedQuery>(gl, name);
    if (!row) fail_enum(name, "piece of this context's indexed state");
    require(index < row->count, GL_INVALID_VALUE, "the index {} must be below {}", index, row->count);
    row->get(gl, index).store(values);
}

const Table<EntryPoint> get_calls = {
    GL_ENTRY(glEnable, set_capability<true>, kind::listed),
    GL_ENTRY(glDisable, set_capability<false>, kind::listed),
    GL_ENTRY(glIsEnabled, is_enabled),
    GL_ENTRY(glGetBooleanv, get_state<GLboolean>),
    GL_ENTRY(glGetIntegerv, get_state<GLint>),
    GL_ENTRY(glGetInteger64v, get_state<GLint64>),
    GL_ENTRY(glGetFloatv, get_state<GLfloat>),
    GL_ENTRY(glGetDoublev, get_state<GLdouble>),
    GL_ENTRY(glGetBooleani_v, get_indexed_state<GLboolean>),
    GL_ENTRY(glGetIntegeri_v, get_indexed_state<GLint>),
    GL_ENTRY(glGetInteger64i_v, get_indexed_state<GLint64>),
    GL_ENTRY(glGetFloati_v, get_indexed_state<GLfloat>),
    GL_ENTRY(glGetDoublei_v, get_indexed_state<GLdouble>),
    GL_ENTRY(glGetBooleanIndexedvEXT, get_indexed_state<GLboolean>),
    GL_ENTRY(glGetIntegerIndexedvEXT, get_indexed_state<GLint>),
};

}  // namespace

template <typename Row>
const Row* find_row(const Context& gl, GLenum name) {
    return RowIndex<Row>::find(gl, name);
}

template const StateQuery* find_row(const Context&, GLenum);
template const IndexedQuery* find_row(const Context&, GLenum);
template const Capability* find_row(const Context&, GLenum);

}  // namespace planish::gl
