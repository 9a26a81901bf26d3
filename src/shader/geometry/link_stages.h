/// A vertex shader and a geometry shader, linked with the glue that fetches vertices and takes what is emitted, as one
/// ordinary vertex or compute shader. docs/geometry.md tells when each form is used.
#pragma once

#include <optional>

#include "planish/shader.h"
#include "shader/geometry/glue.h"
#include "spirv/input_conversion.h"

namespace planish::geometry {

enum class Form : uint8_t {
    pass_through,  ///< A vertex shader that runs both stages on one vertex. See spirv::Emissions::is_per_vertex.
    replay,        ///< A vertex shader that runs both stages for each vertex that it gives.
    expand,        ///< A kernel that runs them once, and stores the vertices,
    present,       ///< and the vertex shader that draws those.
    count,         ///< A kernel that counts primitives.
    capture,       ///< One that writes stream output. Only this one can lack a geometry shader.
    // These have only the glue.
    measure,
    scan,
    reserve,
    streamed,
};

constexpr Stage stage_of(Form form) {
    return form == Form::pass_through || form == Form::replay || form == Form::present ? Stage::vertex : Stage::compute;
}

/// How one of the vertex shader's inputs is fed. Its AttributePlace has the same index.
struct Fetch {
    uint32_t location = 0;
    std::optional<uint32_t> slot;  ///< Without one it is a constant attribute.
    uint32_t instance_step = 0;
    Channels channels;
    bool is_packed = false;
};

struct LinkDesc {
    Form form = Form::replay;
    /// Without one, a geometry shader's inputs are the words of vertex buffer 0.
    const ShaderCode* vertex = nullptr;
    const ShaderCode* geometry = nullptr;
    uint32_t most_drawn = 1;     ///< Primitives, by one invocation of that.
    std::vector<Fetch> fetches;  ///< An input that has none reads zero.
    bool is_aligned = true;      ///< Every attribute starts at a multiple of four bytes.
    bool drops_writes = false;   ///< Another run makes the stages' own writes to u registers.
    bool reads_plan = false;     ///< A kernel has left the Plan in its buffer.
    bool gives_primitive_id = false;
    bool separates_strips = false;  ///< Each expanded primitive is a strip of its own.
    bool is_counted = false;        ///< Form::count has run first.
};

/// What `gives_primitive_id` adds.
Varying primitive_id_varying();
/// What the names of a geometry shader's options begin with in the linked shader.
inline constexpr std::string_view geometry_option_prefix = "geometry ";

/// Where a resource of the linked shader comes from.
struct Origin {
    std::optional<Stage> stage;  ///< None for the glue.
    uint32_t resource = 0;       ///< In that stage's Reflection.
    uint32_t slot = 0;           ///< The register that it had.
};

struct LinkedStages {
    ShaderCode code;
    std::vector<Origin> origins;  ///< For each of its resources.
    uint32_t vertex_words = 0;    ///< Of one expanded vertex.
    /// The geometry shader reads what the vertex shader does not write.
    std::optional<Error> mismatch;
};

Result<LinkedStages> link_stages(const LinkDesc& desc);

/// The kernel that expands a geometry shader's primitives, with no vertex shader before it. It stands for the shader
/// where that is translated or compared alone. The shader's own resources come first.
Result<ShaderCode> link_alone(const ShaderCode& geometry);

/// The most points, lines or triangles that one invocation can emit.
constexpr uint32_t max_primitives(const GeometryLayout& layout) {
    const uint32_t corners = vertices_of(layout.output);
    return layout.max_vertices < corners ? 0 : layout.max_vertices - corners + 1;
}

}  // namespace planish::geometry
