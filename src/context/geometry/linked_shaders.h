#pragma once

#include <map>

#include "context/geometry/state_changes.h"
#include "shader/geometry/link_stages.h"

namespace planish::context {

using geometry::Form;

/// What the glue reads and writes. A kernel takes only the part that it needs.
struct GlueBindings {
    geometry::Constants constants;
    std::array<BufferView, geometry::register_count> buffers;
};

/// The program's shaders that run before the rasteriser. Either may be missing.
struct BoundStages {
    ShaderRecord* vertex = nullptr;
    ShaderRecord* geometry = nullptr;

    /// The most points, lines or triangles that one invocation of the geometry shader draws.
    uint32_t most_drawn() const;
    ShaderRecord& last() const { return geometry ? *geometry : *vertex; }
    ShaderRecord& of(Stage stage) const { return stage == Stage::geometry ? *geometry : *vertex; }
};

/// The shaders that geometry::link_stages makes of those that are bound. Each is an ordinary shader of the device's, so
/// it is shared, compiled, cached and prewarmed as any other is.
class LinkedShaders {
public:
    /// As in geometry::LinkDesc.
    struct Variant {
        Form form = Form::replay;
        bool drops_writes = false;
        bool reads_plan = false;
        bool gives_primitive_id = false;
        bool separates_strips = false;
    };

    /// One of the vertex shader's inputs.
    struct Attribute {
        const VertexAttribute* given = nullptr;  ///< In an interned layout. Null for a constant attribute,
        uint32_t index = 0;                      ///< which has this location
        bool is_integer = false;                 ///< and type.
    };

    struct Linked {
        Shader shader;
        std::vector<geometry::Origin> origins;
        std::vector<Attribute> attributes;
        uint32_t vertex_words = 0;
    };

    LinkedShaders(ImmediateContext& self, StateChanges& changes) : self_(self), changes_(changes) {}

    /// Null after a fault. It lasts as long as the stages do.
    const Linked* find(const BoundStages& stages, const Variant& variant);
    /// Sets it as its stage's shader, with all that the stages and the glue read. The caller undoes that.
    bool bind(const Linked& linked, const BoundStages& stages, GlueBindings& glue);

private:
    /// The two handles, the layout, and the variant with whether the vertices are aligned.
    using Key = std::array<uint64_t, 4>;

    /// A link that fails is kept too, so that each draw reports it without linking again.
    struct Attempt {
        Shader vertex, geometry;  ///< The program's.
        Result<Linked> linked;
    };

    bool are_vertices_aligned(const pipeline::VertexLayout* layout) const;
    Result<Linked> create(const BoundStages& stages, const pipeline::VertexLayout* layout, geometry::LinkDesc desc);
    void forget_orphans();
    bool place_attributes(const Linked& linked, GlueBindings& glue);
    void bind_registers(const Linked& linked, const ShaderRecord& shader, const GlueBindings& glue);

    ImmediateContext& self_;
    StateChanges& changes_;
    std::map<Key, Attempt> attempts_;
    size_t forget_at_ = 0;
};

/// A view that starts on a boundary, and the bytes from there to `offset`.
struct AlignedView {
    BufferView view;
    uint32_t skipped = 0;
};

/// It reaches to the end of the buffer, or `size` bytes past the offset.
AlignedView align_view(Buffer handle, const BufferRecord& buffer, uint32_t offset, uint32_t size = to_end);

}  // namespace planish::context
