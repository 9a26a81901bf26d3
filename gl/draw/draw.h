/// Draws, for the parts that make vertices of their own.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "objects/query.h"
#include "objects/vertex_array.h"

namespace planish::gl {

/// Any draw whose arguments the CPU has. They must be valid in themselves.
struct Draw {
    GLenum mode = GL_TRIANGLES;
    uint32_t count = 0;
    uint32_t first = 0;             ///< Without indices, or with `indexed_vertices`.
    GLenum index_type = GL_NONE;    ///< None for a draw without indices.
    const void* indices = nullptr;  ///< An offset, if the vertex array has an index buffer.
    int32_t base_vertex = 0;
    uint32_t instances = 1;
    uint32_t first_instance = 0;
    std::optional<uint32_t> restart_index;
    uint32_t indexed_vertices = 0;  ///< If it is known: the indices name only so many vertices, from `first` on.
};

/// Arrays that are drawn from again and again, and are bound only if others have been in between.
class LentArrays {
public:
    const VertexArray& get() const { return arrays_; }
    /// The device's lock must be held.
    VertexArray& edit();
    uint64_t version() const { return version_; }

private:
    VertexArray arrays_;
    uint64_t version_ = 0;  ///< No other contents have had it.
};

/// Draws from any arrays, with the rest of the context's state. It throws if that state allows no draw. Client memory
/// is copied before it returns.
void draw(Context& gl, const VertexArray& arrays, const Draw& call);
/// The same for a draw that has vertices, one instance, no base vertex and no restarts.
void draw(Context& gl, const LentArrays& arrays, const Draw& call);

/// The errors that a draw of this mode would have, as glBegin gives them.
void validate_draw(Context& gl, GLenum mode);

/// Whether conditional rendering lets a clear, blit or pixel rectangle go ahead.
inline bool passes_condition(const Context& gl) {
    return !gl.queries.skips_rendering;
}

class VertexFetch;

struct DrawState {
    explicit DrawState(Context& gl);
    ~DrawState();

    /// The mode and index type of a draw that can go straight to the Gpu while no dirty bit is set.
    uint64_t ready = UINT64_MAX;
    uint64_t prepared = UINT64_MAX;   ///< Likewise, of the last draw that was prepared.
    uint64_t lent = 0;                ///< The version of the LentArrays that it had, or zero.
    bool has_direct_indices = false;  ///< That one has none, or the Gpu has their buffer bound.
    /// The mode of the draw that is being prepared, or else of the last.
    GLenum mode = GL_TRIANGLES;

    bool restarts = false;
    bool restarts_at_fixed_index = false;
    GLuint restart_index = 0;
    bool has_default_restart = false;  ///< The Gpu is known to have it.

    std::unique_ptr<VertexFetch> fetch;
    std::vector<Draw> several;  ///< Those of the multi-draw in hand.
};

}  // namespace planish::gl
