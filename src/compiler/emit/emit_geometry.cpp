// What only a geometry shader has: its primitives, its streams, and the vertices that it emits.
#include <algorithm>

#include "compiler/emit/emitter.h"

namespace planish::compiler {
namespace {

// By PrimitiveKind.
constexpr spv::ExecutionMode input_modes[] = {spv::ExecutionModeInputPoints, spv::ExecutionModeInputLines,
                                              spv::ExecutionModeTriangles, spv::ExecutionModeInputLinesAdjacency,
                                              spv::ExecutionModeInputTrianglesAdjacency};
constexpr spv::ExecutionMode output_modes[] = {spv::ExecutionModeOutputPoints, spv::ExecutionModeOutputLineStrip,
                                               spv::ExecutionModeOutputTriangleStrip};

}  // namespace

void Emitter::declare_geometry(const GeometryLayout& layout, bool has_streams) {
    reflection_.geometry = layout;
    has_streams_ = has_streams;
    spirv_.require(spv::CapabilityGeometry);
    if (has_streams) spirv_.require(spv::CapabilityGeometryStreams);
    spirv_.execution_mode(entry_, input_modes[static_cast<size_t>(layout.input)]);
    spirv_.execution_mode(entry_, output_modes[static_cast<size_t>(layout.output)]);
    spirv_.execution_mode(entry_, spv::ExecutionModeOutputVertices, {std::max(layout.max_vertices, 1U)});
    spirv_.execution_mode(entry_, spv::ExecutionModeInvocations, {layout.invocations});
}

void Emitter::decorate_stream(Id output, uint32_t stream) {
    if (has_streams_) spirv_.decorate(output, spv::DecorationStream, {stream});
}

Emitter::Value Emitter::geometry_call(const Expr& expr) {
    require_stage(Stage::geometry, expr.intrinsic->text);
    const bool emits = expr.intrinsic->codes[0] == spv::OpEmitVertex;
    const auto stream = static_cast<uint32_t>(expr.operands.empty() ? 0 : *expr.operands[0]->values);
    if (!reflection_.geometry.max_vertices) return {expr.type};
    if (emits && linked_->before_vertex) value(*linked_->before_vertex);
    emit_or_end(emits, stream);
    return {expr.type};
}

void Emitter::emit_or_end(bool emits, uint32_t stream) {
    if (has_streams_) {
        spirv_.act(emits ? spv::OpEmitStreamVertex : spv::OpEndStreamPrimitive, {uint_constant(stream)});
    } else {
        spirv_.act(emits ? spv::OpEmitVertex : spv::OpEndPrimitive);
    }
}

}  // namespace planish::compiler
