// The two ends of a program: attributes, and the fragment shader's outputs.
#include <algorithm>

#include "compiler/glsl/link/fixed_steps.h"
#include "compiler/glsl/link/ports.h"

namespace planish::compiler::glsl {
namespace {

/// The generic attribute that a fixed-function one aliases, from table X.1 of ARB_vertex_program.
uint32_t conventional_location(std::string_view name) {
    if (name.starts_with("gl_MultiTexCoord")) return 8 + name.back() - '0';
    return name == "gl_Vertex"           ? 0
           : name == "gl_Normal"         ? 2
           : name == "gl_Color"          ? 3
           : name == "gl_SecondaryColor" ? 4
                                         : 5;
}

/// Of several bindings for one name, the last counts.
const NamedLocation* find_binding(const std::vector<NamedLocation>& all, const Global& global) {
    const auto is_for = [&](const NamedLocation& one) {
        return one.name == global.name->text ||
               (global.type->length && one.name == std::string(global.name->text) + "[0]");
    };
    const auto found = std::find_if(all.rbegin(), all.rend(), is_for);
    return found == all.rend() ? nullptr : &*found;
}

/// Each takes the location in the shader, or else the bound one, or else the lowest free one.
void place_outer(StageLink& link, std::span<Leaf> leaves, const char* noun, uint32_t count,
                 const std::vector<NamedLocation>& bound, bool aliasing) {
    Locations locations(link, noun, count);
    locations.reserve(leaves, aliasing);
    for_each_global(leaves, [&](std::span<Leaf> own) {
        const Global& global = *own[0].global;
        const NamedLocation* binding = own[0].place ? nullptr : find_binding(bound, global);
        if (!binding || locations.take(own, binding->location)) return;
        if (!aliasing || binding->location >= count) {
            link.refuse(global.location, "{} '{}' is bound to location {}, which is taken or too high", noun,
                        global.name->text, binding->location);
        }
        for (Leaf& leaf : own) leaf.place = 4 * (binding->location + leaf.index);
        locations.reserve(own, true);
    });
    for_each_global(leaves, [&](std::span<Leaf> own) {
        if (!own[0].place && own[0].global->builtin)
            locations.take(own, conventional_location(own[0].global->name->text));
    });
    for_each_global(leaves, [&](std::span<Leaf> own) {
        if (!own[0].place && !locations.take_any(own)) locations.refuse_full(*own[0].global);
    });
}

/// From ES 3.00 on, two attributes cannot have one location even if the shader reads neither.
void refuse_aliases(StageLink& vertex, const GlslDesc& desc) {
    std::map<uint32_t, const Global*> owners;
    for (const Global* global : vertex.unit.globals) {
        if (!is_port(*global, Interface::input)) continue;
        const NamedLocation* binding = find_binding(desc.attributes, *global);
        const int32_t first =
            global->qualifiers.get(LayoutId::location, binding ? static_cast<int32_t>(binding->location) : -1);
        for (uint32_t i = 0; first >= 0 && i < count_leaves(global->type); ++i) {
            const auto [owner, is_free] = owners.emplace(first + i, global);
            if (is_free) continue;
            vertex.refuse(global->location, "attribute '{}' cannot share location {} with '{}'", global->name->text,
                          owner->first, owner->second->name->text);
        }
    }
}

/// The second source of blending is the output after the first.
void place_second_source(StageLink& fragment, std::span<Leaf> leaves, const GlslDesc& desc) {
    const Global& global = *leaves[0].global;
    const NamedLocation* binding = leaves[0].place ? nullptr : find_binding(desc.outputs, global);
    const bool is_second =
        binding ? binding->index == 1
                : global.qualifiers.get(LayoutId::index) == 1 || global.name->text.starts_with("gl_Secondary");
    if (!is_second) return;
    const uint32_t place = leaves[0].place.value_or(0);
    if (leaves.size() > 1 || place >= 4 || (binding && binding->location))
        fragment.refuse(global.location, "only location 0 has a second source");
    leaves[0].place = place + 4;
    fragment.second_sources.insert(&global);
}

void add_fixed_steps(StageLink& fragment, std::span<Leaf> leaves, const GlslDesc& desc) {
    FixedFunction fixed(fragment, desc);
    fixed.test_stipple();
    for (Leaf& leaf : leaves) {
        if (!leaf.wanted) continue;
        leaf.value = fixed.fragment_color(leaf.value);
        const bool holds_alpha = leaf.place.value() + leaf.width() == 4 && is_float(leaf.value->type->scalar);
        if (holds_alpha) fixed.test_alpha(fragment.build.component(leaf.value, leaf.width() - 1));
    }
}

}  // namespace

void connect_attributes(StageLink& vertex, const GlslDesc& desc, bool strict) {
    Leaves leaves;
    for (const Global* global : vertex.unit.globals) {
        if (is_port(*global, Interface::input) && vertex.reaches(*global)) append_leaves(vertex, *global, leaves);
    }
    if (strict && vertex.unit.dialect.since(0, 300)) refuse_aliases(vertex, desc);
    // Desktop OpenGL lets attributes alias, for shaders that read only one of them on any path.
    const uint32_t count =
        std::min(vertex.unit.dialect.limit("gl_MaxVertexAttribs", most::attributes), most::attributes);
    place_outer(vertex, leaves, "attribute", count, desc.attributes, strict && !vertex.unit.dialect.since(0, 300));
    connect_leaves(vertex, leaves, false);
}

void connect_targets(StageLink& fragment, const GlslDesc& desc, bool strict) {
    Leaves leaves;
    const Global* unplaced = nullptr;
    size_t declared = 0;
    const uint32_t count = draw_buffer_count(fragment.unit.dialect);
    for (const Global* global : fragment.unit.globals) {
        if (!is_port(*global, Interface::output)) continue;
        declared += !global->builtin;
        if (!global->builtin && !global->qualifiers.has(LayoutId::location)) unplaced = global;
        if (!fragment.reaches(*global)) continue;
        const size_t first = leaves.size();
        append_leaves(fragment, *global, leaves);
        for (Leaf& leaf : std::span(leaves).subspan(first)) {
            if (global->builtin) leaf.place = 4 * leaf.index;
            if (global->builtin && global->type->length) leaf.wanted = global->may_use(leaf.index);
        }
        place_second_source(fragment, std::span(leaves).subspan(first), desc);
        const bool spreads =
            global->name->text == "gl_FragColor" && !fragment.reached_builtin("gl_SecondaryFragColorEXT");
        const uint32_t copies = spreads ? std::min(desc.draw_buffers, count) : 1;
        if (copies > 1) leaves.back().value = fragment.build.rvalue(leaves.back().value);
        for (uint32_t i = 1; i < copies; ++i) leaves.emplace_back(Leaf(leaves.back())).place = 4 * i;
    }
    const Dialect& dialect = fragment.unit.dialect;
    const bool needs_locations = strict && dialect.es && !dialect.has(Need::es_dual_source) && declared > 1;
    if (needs_locations && unplaced && !find_binding(desc.outputs, *unplaced))
        fragment.refuse(unplaced->location, "where there are several outputs, each needs a location");
    const bool has_two_sources = !fragment.second_sources.empty();
    const uint32_t most_with_two = strict ? 2 : most::draw_buffers;
    place_outer(fragment, leaves, "output", has_two_sources ? most_with_two : count, desc.outputs, false);
    add_fixed_steps(fragment, leaves, desc);
    connect_leaves(fragment, leaves, true);
}

}  // namespace planish::compiler::glsl
