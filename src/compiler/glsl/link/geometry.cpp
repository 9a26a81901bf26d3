// A geometry shader's layout, and its gl_in.
#include <algorithm>

#include "compiler/glsl/link/stage_link.h"

namespace planish::compiler::glsl {
namespace {

PrimitiveKind kind_of(const Qualifiers& layout) {
    switch (static_cast<Primitive>(layout.get(LayoutId::primitive))) {
    case Primitive::points: return PrimitiveKind::points;
    case Primitive::lines:
    case Primitive::line_strip: return PrimitiveKind::lines;
    case Primitive::lines_adjacency: return PrimitiveKind::lines_adjacency;
    case Primitive::triangles_adjacency: return PrimitiveKind::triangles_adjacency;
    default: return PrimitiveKind::triangles;
    }
}

const BuiltinVariable& row_of(const Field& member) {
    return *find_builtin_variable(member.name->text, Stage::vertex);
}

}  // namespace

std::vector<uint32_t> per_vertex_reads(const StageLink& geometry, bool built_in) {
    const Global* vertices = geometry.reached_builtin("gl_in");
    std::vector<uint32_t> members;
    if (!vertices) return members;
    const std::span<const Field> fields = members_of(*vertices)->fields;
    for (uint32_t i = 0; i < fields.size(); ++i) {
        const bool is_read = geometry.unit.per_vertex_reads.contains(fields[i].name->text);
        if (is_read && (row_of(fields[i]).builtin != spv::BuiltInMax) == built_in) members.push_back(i);
    }
    return members;
}

Global& add_per_vertex_input(StageLink& geometry, uint32_t member) {
    Builder& build = geometry.build;
    const Global& vertices = *geometry.unit.find_builtin("gl_in");
    const Field& field = members_of(vertices)->fields[member];
    const uint32_t count = vertices.type->length;
    Global model{{.name = field.name,
                  .type = geometry.types.array(field.type, count, vertices.location),
                  .storage = Storage::static_,
                  .location = vertices.location},
                 Interface::input};
    model.builtin = &row_of(field);
    model.unindexed_uses = 1;
    Global& input = *build.new_variable(model);
    for (uint32_t i = 0; i < count; ++i) {
        const Expr* vertex = build.child(geometry.name(vertices), i);
        geometry.store_before(build.child(vertex, member), build.child(geometry.name(input), i));
    }
    return input;
}

void connect_geometry(StageLink& geometry) {
    const Unit& unit = geometry.unit;
    if (!unit.in_layout.has(LayoutId::primitive) || !unit.out_layout.has(LayoutId::primitive) ||
        !unit.out_layout.has(LayoutId::max_vertices))
        geometry.refuse(unit.main->location,
                        "a geometry shader must declare its input and output primitives, and max_vertices");
    LinkedStage& linked = geometry.linked;
    linked.geometry = {.input = kind_of(unit.in_layout),
                       .output = kind_of(unit.out_layout),
                       .max_vertices = static_cast<uint32_t>(unit.out_layout.get(LayoutId::max_vertices)),
                       .invocations = static_cast<uint32_t>(unit.in_layout.get(LayoutId::invocations, 1))};
    if (unit.has_streams && linked.geometry.output != PrimitiveKind::points)
        geometry.refuse(unit.main->location, "a geometry shader that emits to several streams must output points");
    const auto is_of_later_stream = [](const Global* global) { return global->qualifiers.get(LayoutId::stream) > 0; };
    linked.has_streams = unit.has_streams || std::ranges::any_of(unit.globals, is_of_later_stream);
    for (const uint32_t member : per_vertex_reads(geometry, true)) {
        const Global& input = add_per_vertex_input(geometry, member);
        geometry.add_port(input, input.builtin->builtin, false);
    }
}

}  // namespace planish::compiler::glsl
