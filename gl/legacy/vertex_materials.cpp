#include "legacy/vertex_materials.h"

#include <algorithm>

#include "legacy/fixed/shading.h"
#include "legacy/override.h"
#include "state/render_state.h"

namespace planish::gl {
namespace {

/// Points and lines count as front faces.
void draw_lit_side(Context& gl, const VertexBatch& batch, std::span<const Materials> materials, bool back) {
    VertexBatch lit(batch.layout().mask | color_attributes);
    CurrentAttributes vertex = gl.current;
    for (uint32_t i = 0; i < batch.vertex_count(); ++i) {
        batch.read_vertex(i, vertex);
        shade_colors(gl.fixed, i < materials.size() ? materials[i] : gl.fixed.lighting.materials, vertex.values, back);
        lit.add_vertex(vertex.values[attribute_position].words, vertex);
    }
    lit.runs = batch.runs;
    if (back) std::erase_if(lit.runs, [](const VertexRun& run) { return run.mode < GL_TRIANGLES; });
    const AlreadyLit already_lit(gl);
    draw_runs(gl, lit.arrays(), lit.runs);
}

}  // namespace

bool differ_in_materials(const Context& gl, std::span<const Materials> materials) {
    const LightingState& lighting = gl.fixed.lighting;
    const auto differs = [&](const Materials& each) { return each != lighting.materials; };
    return lighting.enabled && !gl.fixed.has_vertex_program && std::any_of(materials.begin(), materials.end(), differs);
}

void draw_with_materials(Context& gl, const VertexBatch& batch, std::span<const Materials> materials) {
    if (!gl.fixed.lighting.two_sided) return draw_lit_side(gl, batch, materials, false);
    for (const bool back : {false, true}) {
        PolygonState one_side = gl.state.polygon;
        const Cull other_side = back ? Cull::front : Cull::back;
        one_side.cull = one_side.culls && one_side.cull != other_side ? Cull::both : other_side;
        one_side.culls = true;
        const Override culling(gl, gl.state.polygon, one_side, dirty::raster | dirty::shader_state);
        draw_lit_side(gl, batch, materials, back);
    }
}

}  // namespace planish::gl
