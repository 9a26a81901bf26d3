// Connecting the built-in variables that mean something to the GPU.
#include <bit>

#include "compiler/glsl/link/fixed_steps.h"

namespace planish::compiler::glsl {
namespace {

class BuiltinConnector {
public:
    BuiltinConnector(StageLink& link, const GlslDesc& desc)
        : link_(link), build_(link.build), desc_(desc), fixed_(link, desc) {}

    void run() {
        if (link_.stage == Stage::geometry) connect_geometry(link_);
        if (link_.stage == Stage::vertex || link_.stage == Stage::geometry) connect_vertex();
        for (const Global* global : link_.unit.globals) {
            if (!global->builtin || !link_.reaches(*global)) continue;
            if (global->interface == Interface::input) connect_input(*global);
            if (global->interface == Interface::output && global->assigned) connect_output(*global);
        }
        const Qualifiers& layout = link_.unit.in_layout;
        if (link_.stage == Stage::pixel) link_.linked.modes.push_back(spv::ExecutionModeOriginUpperLeft);
        if (layout.has(LayoutId::early_fragment_tests))
            link_.linked.modes.push_back(spv::ExecutionModeEarlyFragmentTests);
        if (link_.stage != Stage::compute) return;
        if (!layout.has(LayoutId::local_size_x) && link_.unit.dialect.strict)
            link_.refuse(link_.unit.main->location, "a compute shader needs 'layout(local_size_x = ...) in;'");
        for (size_t i = 0; i < std::size(group_sizes); ++i) link_.linked.threads[i] = link_.unit.group_size(i);
    }

private:
    const Expr* real(double value) { return build_.number(value, Scalar::float32, 0); }

    const Expr* window_position(const Global& global) {
        const Expr* position = link_.port(spv::BuiltInFragCoord, global.type, false);
        if (global.qualifiers.has(LayoutId::origin_upper_left)) {
            // The height is zero on a device whose origin is the upper left already.
            const Expr* height = link_.uniform("gl_TargetHeight", scalar_type(Scalar::float32));
            position = build_.apply("F(a.x, b > 0 ? b - a.y : a.y, a.z, a.w)", {{position, height}}, 0);
        }
        if (global.qualifiers.has(LayoutId::pixel_center_integer))
            position = build_.apply("a - F(0.5, 0.5, 0, 0)", {&position, 1}, 0);
        return position;
    }

    const Expr* sample_count() {
        return build_.instruction(intrinsic_named("GetRenderTargetSampleCount"), scalar_type(Scalar::uint32), {}, 0);
    }

    void connect_input(const Global& global) {
        const spv::BuiltIn builtin = global.builtin->builtin;
        const Type* type = global.type;
        const Expr* value = nullptr;
        if (global.builtin->text == "gl_NumSamples") {
            value = build_.convert(sample_count(), type);
        } else if (builtin == spv::BuiltInMax || builtin == spv::BuiltInDrawIndex) {
            // The first is an attribute or a varying. The second stays zero, since a call never holds several draws.
            return;
        } else if (builtin == spv::BuiltInInstanceId) {
            const Expr* index = link_.port(spv::BuiltInInstanceIndex, type, false);
            value = build_.operate(Tok::minus, index, link_.port(spv::BuiltInBaseInstance, type, false), 0);
        } else if (builtin == spv::BuiltInFragCoord && global.qualifiers.given) {
            value = window_position(global);
        } else if (builtin == spv::BuiltInPointCoord && fixed_.is_core()) {
            value = fixed_.point_coordinate();
        } else if ((builtin == spv::BuiltInSampleId || builtin == spv::BuiltInSamplePosition) && fixed_.is_core()) {
            value = fixed_.sample_input(builtin, link_.port(builtin, type, false));
        } else if (type->is(Type::Kind::array)) {
            std::vector<const Expr*> elements;
            for (uint32_t i = 0; i < type->length; ++i)
                elements.push_back(fixed_.sample_input(builtin, build_.child(link_.port(builtin, type, false), i)));
            value = build_.construct(type, elements, 0);
        } else if (global.assigned || link_.find_port(builtin, false)) {
            value = link_.port(builtin, type, false);
        } else {
            link_.add_port(global, builtin, false);
            return;
        }
        link_.linked.copies.push_back({&global, value});
    }

    void connect_output(const Global& global) {
        const spv::BuiltIn builtin = global.builtin->builtin;
        if (builtin == spv::BuiltInMax || link_.find_port(builtin, true)) return;
        // Only the last stage picks a layer or viewport.
        const bool routes = builtin == spv::BuiltInLayer || builtin == spv::BuiltInViewportIndex;
        if (routes && !link_.feeds_rasterizer) return;
        if (!global.type->is(Type::Kind::array)) {
            link_.store_before(link_.add_port(global, builtin, true), build_.zero(global.type, 0));
        }
        for (uint32_t i = 0; i < global.type->length; ++i) {
            const Expr* value = build_.child(link_.name(global), i);
            if (builtin == spv::BuiltInClipDistance) value = fixed_.clip_distance(i, value);
            if (builtin == spv::BuiltInSampleMask && fixed_.is_core())
                value = fixed_.sample_mask(value, sample_count());
            link_.store_after(build_.child(link_.port(builtin, global.type, true), i), value);
        }
        std::vector<spv::ExecutionMode>& modes = link_.linked.modes;
        if (builtin == spv::BuiltInFragStencilRefEXT) modes.push_back(spv::ExecutionModeStencilRefReplacingEXT);
        if (builtin != spv::BuiltInFragDepth) return;
        modes.push_back(spv::ExecutionModeDepthReplacing);
        const auto depth = static_cast<DepthLayout>(global.qualifiers.get(LayoutId::depth, 0));
        if (depth == DepthLayout::greater) modes.push_back(spv::ExecutionModeDepthGreater);
        if (depth == DepthLayout::less) modes.push_back(spv::ExecutionModeDepthLess);
    }

    /// An output that the stage has even if the shader does not write it.
    const Expr* required_output(std::string_view name, spv::BuiltIn builtin, const Expr* first) {
        const Global* global = link_.unit.find_builtin(name);
        const Expr* output = global ? link_.add_port(*global, builtin, true) : link_.port(builtin, first->type, true);
        link_.store_before(output, first);
        return output;
    }

    const Global* written(std::string_view name) const {
        const Global* global = link_.reached_builtin(name);
        return global && global->assigned ? global : nullptr;
    }

    /// Vulkan's points have no size unless the shader gives one.
    void connect_point_size() {
        const Global* size = written("gl_PointSize");
        if (link_.stage == Stage::geometry && link_.linked.geometry.output != PrimitiveKind::points && !size) return;
        if (!link_.feeds_rasterizer || !fixed_.is_core()) {
            required_output("gl_PointSize", spv::BuiltInPointSize, real(1));
            return;
        }
        const Expr* own = size ? link_.name(*size) : real(1);
        if (size) link_.store_before(own, real(1));
        link_.store_after(link_.port(spv::BuiltInPointSize, own->type, true), fixed_.point_size(own));
    }

    void check_distances() const {
        const Global *clip = link_.unit.find_builtin("gl_ClipDistance"),
                     *cull = link_.unit.find_builtin("gl_CullDistance");
        const auto length = [](const Global* array) {
            return array->sized_by_use && !array->named ? 0 : array->type->length;
        };
        if (clip && cull && length(clip) + length(cull) > most::distances)
            link_.refuse(cull->location, "gl_ClipDistance and gl_CullDistance have at most {} elements together",
                         most::distances);
    }

    void connect_vertex() {
        const Dialect& dialect = link_.unit.dialect;
        const Type* vec4 = vector_type(Scalar::float32, 4);
        if (dialect.strict && link_.stage == Stage::vertex && !dialect.since(140, 100) && !written("gl_Position"))
            link_.refuse(link_.unit.main->location, "in {}, a vertex shader must write gl_Position", dialect.name());
        const Expr* clipped = required_output("gl_Position", spv::BuiltInPosition, build_.zero(vec4, 0));
        connect_point_size();

        const Global *vertex = written("gl_ClipVertex"), *clip = written("gl_ClipDistance"),
                     *cull = written("gl_CullDistance");
        if (vertex && (clip || cull))
            link_.refuse(vertex->location, "a shader cannot write both gl_ClipVertex and {}",
                         (clip ? clip : cull)->name->text);
        check_distances();
        const uint32_t planes = vertex ? 0xFF : clip || cull ? 0 : desc_.clip_planes;
        if (!planes || !link_.feeds_rasterizer) return;
        if (vertex) clipped = link_.name(*vertex);
        const Expr* all = link_.uniform("gl_ClipPlane", link_.types.array(vec4, most::distances, 0));
        const Type* type = link_.types.array(scalar_type(Scalar::float32), std::bit_width(planes), 0);
        for (uint32_t i = 0; i < type->length; ++i) {
            const Expr* distance =
                planes >> i & 1 ? build_.apply("dot", {{build_.child(all, i), clipped}}, 0) : real(0);
            if (fixed_.is_core()) distance = fixed_.clip_distance(i, distance);
            link_.store_after(build_.child(link_.port(spv::BuiltInClipDistance, type, true), i), distance);
        }
    }

    StageLink& link_;
    Builder& build_;
    const GlslDesc& desc_;
    FixedFunction fixed_;
};

}  // namespace

void connect_builtins(StageLink& link, const GlslDesc& desc) {
    BuiltinConnector(link, desc).run();
}

}  // namespace planish::compiler::glsl
