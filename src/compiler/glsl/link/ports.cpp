#include "compiler/glsl/link/ports.h"

#include <algorithm>

#include "compiler/glsl/link/fixed_steps.h"

namespace planish::compiler::glsl {
namespace {

constexpr Modifiers sampling = (qualifier::interpolation | qualifier::auxiliary) & ~qualifier::smooth;

Modifiers interpolation_of(const Leaf& leaf) {
    const bool is_flat = !is_float(leaf.value->type->scalar) || (leaf.modifiers & qualifier::flat);
    return is_flat ? qualifier::flat : leaf.modifiers & sampling;
}

bool can_share_location(const Leaf& a, const Leaf& b) {
    return interpolation_of(a) == interpolation_of(b) && a.stream() == b.stream();
}

/// How many elements an input has for a geometry shader's vertices. Zero for any other port.
uint32_t vertices_in(const StageLink& link, bool output) {
    return link.stage == Stage::geometry && !output ? vertices_of(link.linked.geometry.input) : 0;
}

/// The same bits as another scalar type.
const Expr* reinterpret(Builder& build, const Expr* value, Scalar scalar) {
    if (value->type->scalar == scalar) return value;
    return build.apply(is_float(scalar) ? "asfloat" : scalar == Scalar::int32 ? "asint" : "asuint", {&value, 1}, 0);
}

void append_parts(StageLink& link, const Leaf& whole, std::optional<uint32_t>& location, uint32_t component,
                  Leaves& leaves) {
    const Type* type = whole.value->type;
    if (type->numeric() && type->rows == 1) {
        Leaf& leaf = leaves.emplace_back(whole);
        if (location) leaf.place = 4 * std::min((*location)++, most::varyings) + component;
        return;
    }
    const bool is_block = whole.global->is_block && type == members_of(*whole.global);
    for (uint32_t i = 0; i < type->children(); ++i) {
        Leaf part = whole;
        part.value = link.build.child(whole.value, i);
        if (is_block) {
            const Qualifiers& member = whole.global->members[i];
            part.modifiers |= type->fields[i].modifiers;
            if (member.has(LayoutId::location)) location = member.get(LayoutId::location);
            component = member.get(LayoutId::component, 0);
        }
        append_parts(link, part, location, component, leaves);
    }
}

/// One location of a stage's inputs or outputs.
struct Port {
    const Leaf* first = nullptr;
    uint32_t leaves = 0, width = 0;
    Scalar scalar{};  ///< Of its leaves, or uint where they differ.
    Modifiers modifiers = 0;
    std::string link_name;  ///< Of all that it holds, so a packed one matches only one that holds the same.
    const Expr* variable = nullptr;
    std::array<const Expr*, 4> parts{};  ///< Of an output, by the component where each starts.

    /// Whether the author's variable can be the port itself.
    bool is_direct(bool output, bool per_vertex) const {
        if (leaves != 1) return false;
        const Expr* whole = per_vertex ? first->value->operands[0] : first->value;
        return whole->kind == ExprKind::variable && first->width() == width && first->place.value() % 4 == 0 &&
               (output || !first->global->assigned);
    }
};

const Expr* gather_parts(Builder& build, const Port& port) {
    const Type* type = port.variable->type;
    std::vector<const Expr*> parts;
    for (uint32_t i = 0; i < port.width; i += parts.back()->type->components)
        parts.push_back(port.parts[i] ? reinterpret(build, port.parts[i], type->scalar)
                                      : build.number(0, type->scalar, 0));
    return parts.size() == 1 ? parts[0] : build.construct(type, parts, 0);
}

/// Puts an input together from the ports that hold its leaves.
const Expr* gather_input(StageLink& link, std::span<const Leaf> leaves, std::span<const Port> ports) {
    Builder& build = link.build;
    const uint32_t vertices = vertices_in(link, false);
    std::vector<const Expr*> parts;
    for (uint32_t vertex = 0; vertex < std::max(vertices, 1U); ++vertex) {
        for (const Leaf& leaf : leaves) {
            if (!leaf.wanted) {
                parts.push_back(build.zero(leaf.value->type, 0));
                continue;
            }
            for_each_run(leaf, [&](uint32_t location, uint32_t component, uint32_t, uint32_t count) {
                const Expr* port = ports[location].variable;
                const Expr* run = build.slice(vertices ? build.child(port, vertex) : port, component, count);
                parts.push_back(reinterpret(build, run, leaf.value->type->scalar));
            });
        }
    }
    return build.construct(leaves[0].global->type, parts, 0);
}

}  // namespace

bool is_port(const Global& global, Interface interface) {
    if (global.interface != interface) return false;
    if (!global.builtin) return true;
    const std::string_view name = global.builtin->text;
    return global.builtin->builtin == spv::BuiltInMax && name != "gl_NumSamples" && name != "gl_in" &&
           name != "gl_ClipVertex";
}

uint32_t count_leaves(const Type* type) {
    if (type->numeric()) return type->rows;
    if (type->is(Type::Kind::array)) return type->length * count_leaves(type->element);
    uint32_t count = 0;
    for (const Field& field : type->fields) count += count_leaves(field.type);
    return count;
}

void append_leaves(StageLink& link, const Global& global, Leaves& leaves) {
    const Expr* value = link.name(global);
    if (vertices_in(link, global.interface == Interface::output)) value = link.build.child(value, 0);
    if (value->type->components > 4 * most::varyings || leaves.size() > 16 * most::varyings)
        link.refuse(global.location, "'{}' does not fit in the {} locations", global.name->text, most::varyings);
    std::optional<uint32_t> location;
    if (global.qualifiers.has(LayoutId::location)) location = global.qualifiers.get(LayoutId::location);
    const Modifiers invariance = link.unit.all_invariant ? qualifier::invariant : 0;
    const size_t first = leaves.size();
    append_parts(link, {&global, value, global.modifiers | invariance}, location,
                 global.qualifiers.get(LayoutId::component, 0), leaves);
    for (size_t i = first; i < leaves.size(); ++i) leaves[i].index = static_cast<uint32_t>(i - first);
}

void append_output(StageLink& link, const Global& output, const GlslDesc& desc, Leaves& leaves) {
    append_leaves(link, output, leaves);
    if (link.feeds_rasterizer && output.builtin && output.name->text.ends_with("Color"))
        leaves.back().value = FixedFunction(link, desc).vertex_color(leaves.back().value);
}

void Locations::refuse_full(const Global& global) const {
    link_.refuse(global.location, "{} '{}' does not fit in the {} locations", noun_, global.name->text, count_);
}

void Locations::reserve(std::span<const Leaf> leaves, bool aliasing) {
    for (const Leaf& leaf : leaves) {
        if (!leaf.place || !leaf.wanted) continue;
        const uint32_t location = *leaf.place / 4;
        if (location >= count_) refuse_full(*leaf.global);
        const auto components = static_cast<uint8_t>(((1 << leaf.width()) - 1) << *leaf.place % 4);
        const Leaf*& first = first_leaves_[location];
        if (first && ((!aliasing && (taken_[location] & components)) ||
                      is_float(first->value->type->scalar) != is_float(leaf.value->type->scalar) ||
                      !can_share_location(*first, leaf))) {
            link_.refuse(leaf.global->location, "{} '{}' cannot share location {} with '{}'", noun_,
                         leaf.global->name->text, location, first->global->name->text);
        }
        first = &leaf;
        taken_[location] |= components;
    }
}

void Locations::occupy(std::span<const Leaf> leaves) {
    for (const Leaf& leaf : leaves) {
        if (leaf.wanted) for_each_run(leaf, [&](uint32_t location, auto...) { taken_[location] = 0xF; });
    }
}

bool Locations::take(std::span<Leaf> leaves, uint32_t first) {
    if (first + uint64_t{leaves.size()} > count_) return false;
    if (std::any_of(&taken_[first], &taken_[first] + leaves.size(), [](uint8_t components) { return components; }))
        return false;
    for (Leaf& leaf : leaves) leaf.place = 4 * first++;
    reserve(leaves);
    return true;
}

bool Locations::take_any(std::span<Leaf> leaves) {
    for (uint32_t first = 0; first < count_; ++first) {
        if (take(leaves, first)) return true;
    }
    return false;
}

uint32_t Locations::free_count() const {
    return static_cast<uint32_t>(std::count(taken_.begin(), taken_.begin() + count_, 0));
}

void Locations::pack(std::span<Leaf> leaves) {
    uint32_t next = 0;
    for (const Leaf& model : leaves) {
        if (model.place || !model.wanted) continue;
        next = (next + 3) / 4 * 4;
        for (Leaf& leaf : leaves) {
            if (leaf.place || !leaf.wanted || !can_share_location(leaf, model)) continue;
            const auto last = [&] { return (next + leaf.width() - 1) / 4; };
            while (last() < count_ && (taken_[next / 4] || taken_[last()])) next = next / 4 * 4 + 4;
            if (last() >= count_) refuse_full(*leaf.global);
            leaf.place = next;
            next += leaf.width();
        }
    }
}

void connect_leaves(StageLink& link, std::span<const Leaf> leaves, bool output) {
    Builder& build = link.build;
    std::array<Port, most::varyings> ports;
    for (const Leaf& leaf : leaves) {
        if (!leaf.wanted) continue;
        link.locations.emplace(leaf.global, leaf.place.value() / 4);
        for_each_run(leaf, [&](uint32_t location, uint32_t component, uint32_t first, uint32_t count) {
            Port& port = ports[location];
            const Scalar scalar = leaf.value->type->scalar;
            port.scalar = !port.leaves || port.scalar == scalar ? scalar : Scalar::uint32;
            if (!port.leaves++) port.first = &leaf;
            port.width = std::max(port.width, component + count);
            port.modifiers |= leaf.modifiers;
            if (!leaf.link_name.empty())
                port.link_name += fmt::format("{}[{}].{}@{} ", leaf.link_name, leaf.index, first, component);
            if (output) port.parts[component] = build.slice(leaf.value, first, count);
        });
    }
    const bool is_target = output && link.stage == Stage::pixel;
    const uint32_t vertices = vertices_in(link, output);
    for (uint32_t location = 0; location < ports.size(); ++location) {
        Port& port = ports[location];
        if (!port.leaves) continue;
        const Global& global = *port.first->global;
        const std::string_view name = global.name->text;
        const Type* type = scalar_or_vector(port.scalar, port.width);
        const bool direct = port.is_direct(output, vertices);
        const Variable* variable =
            direct ? &global
                   : link.new_variable(fmt::format("{}_{}", name.substr(global.builtin ? 3 : 0), location),
                                       vertices ? link.types.array(type, vertices, 0) : type);
        const uint32_t stream = port.first->stream();
        link.linked.ports.push_back({variable, output, spv::BuiltInMax, location, port.modifiers, stream});
        port.variable = link.name(*variable);
        (output ? link.outputs : link.inputs)
            .push_back({is_target ? "SV_TARGET" : "TEXCOORD", location, location, machine_type(type->scalar),
                        type->columns, std::string(global.instance ? global.instance->text : name), port.link_name,
                        static_cast<uint8_t>(stream)});
        if (output && direct) link.store_before(port.variable, build.zero(type, 0));
        if (output && !direct) link.store_after(port.variable, gather_parts(build, port));
    }
    if (output) return;
    for_each_global(leaves, [&](std::span<const Leaf> own) {
        if (own[0].wanted && ports[own[0].place.value() / 4].is_direct(false, vertices)) return;
        link.linked.copies.push_back({own[0].global, gather_input(link, own, ports)});
    });
}

}  // namespace planish::compiler::glsl
