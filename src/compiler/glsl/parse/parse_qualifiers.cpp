// Qualifiers, layouts and precision, and the declarations that consist of them alone.
#include <algorithm>
#include <bit>

#include "base/text.h"
#include "compiler/glsl/parse/parser.h"

namespace planish::compiler::glsl {
namespace {

/// The order that qualifiers had to keep before 4.20.
constexpr Modifiers qualifier_order[] = {
    qualifier::precise,   qualifier::invariant, qualifier::interpolation | qualifier::layout,
    qualifier::auxiliary, qualifier::storage,   qualifier::precision};

std::string_view layout_name(const Qualifiers& qualifiers, LayoutId id) {
    const auto all = layout_words();
    return std::find_if(all.begin(), all.end(),
                        [&](const LayoutWord& word) {
                            return word.id == id &&
                                   (word.value == LayoutWord::takes_value || word.value == qualifiers.get(id));
                        })
        ->text;
}

}  // namespace

void Parser::check_order(const Qualifiers& earlier, Modifiers added, bool of_parameter) const {
    const Location location = next_->location;
    Modifiers rivals = added & qualifier::layout ? 0 : added;
    for (const Modifiers group :
         {qualifier::storage, qualifier::auxiliary, qualifier::interpolation, qualifier::precision}) {
        if (added & group) rivals |= group;
    }
    if (of_parameter && (added & qualifier::storage))
        rivals = added == qualifier::const_ ? added : rivals & ~qualifier::const_;
    const bool is_varying_out =
        earlier.has(qualifier::varying) && added == qualifier::out && dialect_.allows(Need::gpu_shader4);
    const bool is_const_uniform =
        !dialect_.strict && ((earlier.bits & qualifier::storage) ^ added) == (qualifier::const_ | qualifier::uniform);
    if (earlier.has(rivals) && !is_varying_out && !is_const_uniform)
        fail(location, "'{}' cannot follow '{}'", next_->text(), qualifier_name(earlier.bits & rivals));
    if (!dialect_.checks() || dialect_.has(Need::any_order)) return;

    Modifiers later = of_parameter && added == qualifier::const_ ? qualifier::in | qualifier::out : 0;
    if (added == qualifier::layout && !dialect_.has(Need::enhanced_layouts)) later = added;
    for (auto group = std::rbegin(qualifier_order); group != std::rend(qualifier_order) && !(added & *group); ++group)
        later |= added & qualifier::memory ? qualifier::precision : *group;
    if (added & (qualifier::precise | qualifier::invariant)) later &= ~qualifier::layout;
    if (dialect_.has(Need::gpu_shader4)) later &= ~qualifier::auxiliary;
    if (earlier.has(later))
        dialect_.refuse(Need::any_order, location,
                        fmt::format("'{}' after '{}'", next_->text(), qualifier_name(earlier.bits & later)));
}

Qualifiers Parser::parse_qualifiers(bool of_parameter) {
    Qualifiers qualifiers{.location = next_->location};
    for (const Word* word = keyword(*next_); word; word = keyword(*next_)) {
        if (word->key == Key::subroutine) {
            throw Failure{next_->location, "subroutines are not supported", std::string(way_round("subroutine")),
                          ErrorCode::unsupported_feature};
        }
        if (word->key != Key::qualifier) break;
        if (word->qualifiers == qualifier::patch) throw unsupported(next_->location, Feature::tessellation);
        if (qualifiers.bits) check_order(qualifiers, word->qualifiers, of_parameter);
        take();
        qualifiers.bits |= word->qualifiers & ~qualifier::nonuniform;
        if (word->qualifiers == qualifier::layout) parse_layout(qualifiers);
    }
    // A uniform cannot be changed anyway, and its initialiser is no constant.
    if (qualifiers.has(qualifier::uniform)) qualifiers.bits &= ~qualifier::const_;
    return qualifiers;
}

void Parser::parse_layout(Qualifiers& qualifiers) {
    expect(Tok::open_paren);
    do {
        const Token& name = expect_name("a layout qualifier");
        const LayoutWord* word = find_layout_word(name.text());
        if (name.text() == "input_attachment_index") {
            throw Failure{name.location, "subpass inputs are not supported",
                          "bind the texture, and read it with texelFetch at gl_FragCoord",
                          ErrorCode::unsupported_feature};
        }
        if (!word) {
            NearestName nearest(name.text());
            for (const LayoutWord& known : layout_words()) {
                nearest.consider(known.text);
                if (dialect_.allows(Need::desktop) && equal_ignoring_case(known.text, name.text())) word = &known;
            }
            if (!word)
                throw Failure{name.location, fmt::format("there is no layout qualifier '{}'", name.text()),
                              nearest.suggestion()};
        }
        if (!dialect_.has(word->need))
            dialect_.require(word->need, name.location, fmt::format("layout qualifier '{}'", word->text));
        if (word->id == LayoutId::primitive && qualifiers.has(word->id) && !dialect_.has(Need::enhanced_layouts))
            dialect_.require(Need::any_order, name.location, "layout with two primitives");
        if (word->value != LayoutWord::takes_value) {
            qualifiers.set(word->id, word->value);
            continue;
        }
        expect(Tok::assign);
        const Expr* given = parse_conditional();
        if (given->kind != ExprKind::constant && !dialect_.since(0, 310))
            dialect_.require(Need::enhanced_layouts, given->location, "layout values other than literals");
        const int64_t value = check_.integer_constant(given, "the value of a layout qualifier");
        if (value < 0 || value > INT32_MAX) fail(given->location, "'{}' cannot be {}", word->text, value);
        qualifiers.set(word->id, static_cast<int32_t>(value));
    } while (accept(Tok::comma));
    expect(Tok::close_paren);
}

void Parser::allow_only(const Qualifiers& qualifiers, Modifiers bits, uint32_t ids, std::string_view subject) const {
    if (const Modifiers extra = qualifiers.bits & ~bits & ~qualifier::layout)
        fail(qualifiers.location, "{} cannot be '{}'", subject, qualifier_name(extra));
    if (const uint32_t extra = qualifiers.given & ~ids) {
        fail(qualifiers.location, "{} cannot have the layout qualifier '{}'", subject,
             layout_name(qualifiers, static_cast<LayoutId>(std::countr_zero(extra))));
    }
}

void Parser::merge_stage_layout(Qualifiers& all, const Qualifiers& given) {
    for (size_t i = 0; i < given.values.size(); ++i) {
        const auto id = static_cast<LayoutId>(i);
        all.inherit(given, id);
        if (given.has(id) && id < LayoutId::stream && all.get(id) != given.get(id))
            fail(given.location, "this '{}' contradicts an earlier declaration", layout_name(given, id));
    }
}

/// The constants that share an axis's id are no longer options, since the group could not follow them.
void Parser::fix_group_size_id(size_t axis) {
    const int32_t id = unit_.in_layout.get(group_size_ids[axis]);
    for (Global* global : unit_.globals) {
        if (global->qualifiers.get(LayoutId::constant_id) == id) global->assigned = true;
    }
    if (unit_.given_group_size(axis)) return;
    program_.warn(unit_.in_layout.location,
                  fmt::format("the size of a group is fixed when it is compiled, so local_size_{} stays {}",
                              "xyz"[axis], unit_.group_size(axis)),
                  fmt::format("give '{}' a value in SourceDesc::options, or with --option", unit_.option_name(id)));
}

void Parser::finish_group_size() {
    const Location location = unit_.in_layout.location;
    const Global* named = unit_.find_builtin("gl_WorkGroupSize");
    uint64_t threads = 1;
    for (size_t i = 0; i < std::size(group_sizes); ++i) {
        if (unit_.in_layout.has(group_size_ids[i])) fix_group_size_id(i);
        const int32_t size = unit_.group_size(i);
        const uint32_t largest = dialect_.limit("gl_MaxComputeWorkGroupSize", most::group_size[i], i);
        if (size < 1 || static_cast<uint32_t>(size) > largest)
            fail(location, "local_size_{} must be from 1 to {}", "xyz"[i], largest);
        if (named && named->initializer->values[i] != size)
            fail(location, "'gl_WorkGroupSize' is used before the declaration that makes local_size_{} {}", "xyz"[i],
                 size);
        threads *= size;
    }
    const uint32_t most_threads = dialect_.limit("gl_MaxComputeWorkGroupInvocations", most::group_threads);
    if (threads > most_threads) fail_limit(location, "the number of invocations in a group", most_threads);
}

void Parser::declare_input_layout(Qualifiers qualifiers) {
    const Location location = qualifiers.location;
    uint32_t ids = dialect_.stage == Stage::pixel ? layouts(LayoutId::early_fragment_tests) : 0;
    if (dialect_.stage == Stage::geometry) ids = layouts(LayoutId::primitive, LayoutId::invocations);
    if (dialect_.stage == Stage::compute) {
        ids = layouts(LayoutId::local_size_x, LayoutId::local_size_y, LayoutId::local_size_z, LayoutId::local_size_x_id,
                      LayoutId::local_size_y_id, LayoutId::local_size_z_id);
    }
    allow_only(qualifiers, qualifier::in, ids, "this stage's input");
    if (dialect_.stage == Stage::compute) {
        unit_.in_layout.location = location;
        for (const LayoutId axis : group_sizes) {
            // Vulkan's sources give the default sizes and their ids in separate declarations.
            const int32_t size = qualifiers.get(axis, dialect_.strict ? 1 : unit_.in_layout.get(axis, 1));
            qualifiers.set(axis, size);
            if (!dialect_.strict && unit_.in_layout.get(axis) == 1) unit_.in_layout.set(axis, size);
        }
    }
    const auto invocations = static_cast<uint32_t>(qualifiers.get(LayoutId::invocations, 1));
    if (invocations < 1 || invocations > most::geometry_invocations)
        fail(location, "invocations must be from 1 to {}", most::geometry_invocations);
    merge_stage_layout(unit_.in_layout, qualifiers);
    if (!qualifiers.has(LayoutId::primitive)) return;
    const auto vertices = static_cast<uint32_t>(qualifiers.get(LayoutId::primitive));
    if (vertices > static_cast<uint32_t>(Primitive::triangles_adjacency))
        fail(location, "a strip is no input primitive");
    if (vertex_count_ && vertex_count_ != vertices)
        fail(location, "this primitive has {} vertices, but an input has {} elements", vertices, vertex_count_);
    vertex_count_ = vertices;
    for (const Global* global : unit_.globals) {
        if (global->interface == Interface::input && is_unsized(global->type))
            check_.globals.close(global->type, vertices, global->name->text, location);
    }
}

void Parser::declare_defaults(const Qualifiers& qualifiers) {
    const Location location = qualifiers.location;
    if (!qualifiers.given) fail(location, "these qualifiers declare nothing");
    if (qualifiers.has(qualifier::in)) return declare_input_layout(qualifiers);
    if (qualifiers.has(qualifier::out)) {
        uint32_t ids = dialect_.stage == Stage::pixel ? layouts(LayoutId::blend_support)
                                                      : layouts(LayoutId::xfb_buffer, LayoutId::xfb_stride);
        if (dialect_.stage == Stage::geometry)
            ids |= layouts(LayoutId::primitive, LayoutId::max_vertices, LayoutId::stream);
        allow_only(qualifiers, qualifier::out, ids, "this stage's output");
        const auto primitive = static_cast<Primitive>(qualifiers.get(LayoutId::primitive, 1));
        if (primitive != Primitive::points && primitive < Primitive::line_strip)
            fail(location, "the output primitive must be points, line_strip or triangle_strip");
        const uint32_t most_vertices = dialect_.limit("gl_MaxGeometryOutputVertices", most::geometry_vertices);
        if (static_cast<uint32_t>(qualifiers.get(LayoutId::max_vertices, 0)) > most_vertices)
            fail_limit(location, "max_vertices", most_vertices);
        check_port_layout(qualifiers, scalar_type(Scalar::float32), Interface::output, location);
        source_.output_defaults = with_output_defaults(qualifiers);
        return merge_stage_layout(unit_.out_layout, qualifiers);
    }
    if (!qualifiers.has(qualifier::uniform | qualifier::buffer))
        fail(location, "a layout needs 'in', 'out', 'uniform' or 'buffer'");
    // Desktop drivers take the default place of atomic counters without their type, and ignore it.
    if (!dialect_.es && dialect_.has(Need::counters) &&
        qualifiers.given == layouts(LayoutId::binding, LayoutId::offset))
        return;
    allow_only(qualifiers, qualifier::uniform | qualifier::buffer, layouts(LayoutId::packing, LayoutId::majority),
               "a default");
    const bool is_std430 = qualifiers.get(LayoutId::packing) == static_cast<int32_t>(BlockPacking::std430);
    if (is_std430 && qualifiers.has(qualifier::uniform) && !dialect_.has(Need::scalar_layout))
        dialect_.forbid(location, "only a storage block can be std430");
    Qualifiers& defaults = qualifiers.has(qualifier::uniform) ? source_.uniform_defaults : source_.buffer_defaults;
    const Qualifiers earlier = std::exchange(defaults, qualifiers);
    defaults.inherit(earlier, LayoutId::packing);
    defaults.inherit(earlier, LayoutId::majority);
}

void Parser::check_invariant(Interface interface, Location location) const {
    const bool is_varying_input = interface == Interface::input && dialect_.stage != Stage::vertex;
    const bool is_target = interface == Interface::output && dialect_.stage == Stage::pixel;
    if (is_varying_input ? dialect_.since(0, 300)
                         : interface != Interface::output || (is_target && !dialect_.since(130, 100)))
        dialect_.forbid(location, "only what passes from one stage to the next can be invariant");
}

/// `invariant a, b;` or `precise a;`.
void Parser::parse_requalification(const Qualifiers& qualifiers) {
    if (function_ && qualifiers.has(qualifier::invariant))
        fail(qualifiers.location, "'invariant' must be outside any function");
    do {
        const Token& name = expect_name("a name");
        const Symbol* symbol = symbols_.find(name.name);
        Variable* variable = symbol ? symbol->variable : &expect_builtin(name);
        if (!variable) fail(name.location, "'{}' is no variable", name.text());
        if (variable->named)
            dialect_.forbid(name.location, "'{}' is already in use, so it cannot be qualified now", name.text());
        if (qualifiers.has(qualifier::invariant)) {
            check_invariant(as_global(variable)->interface, name.location);
            if (dialect_.es && name.text() == "gl_FrontFacing")
                dialect_.forbid(name.location, "'gl_FrontFacing' cannot be invariant");
        }
        if (function_ && qualifiers.has(qualifier::precise)) function_->precise = true;
        variable->modifiers |= qualifiers.bits;
    } while (accept(Tok::comma));
    expect(Tok::semicolon);
}

/// A type's default precision is a symbol of a name that no source can spell, and so has a scope. Null for a type that
/// has no precision.
Name* Parser::precision_key(const Type* type) {
    type = innermost(type);
    if (type->numeric() ? type->scalar == Scalar::boolean : !type->object && !is_counter(type)) return nullptr;
    if (type->numeric()) type = scalar_type(is_float(type->scalar) ? Scalar::float32 : Scalar::int32);
    Name*& name = precision_keys_[type];
    if (!name) name = program_.names.intern(program_.arena.text("default precision of " + spell(type)));
    return name;
}

void Parser::parse_default_precision() {
    const Location location = take().location;
    const Qualifiers qualifiers = parse_qualifiers();
    if (!qualifiers.has(qualifier::precision)) unexpected("'lowp', 'mediump' or 'highp'");
    allow_only(qualifiers, qualifier::precision, 0, "a default precision");
    const Type* type = parse_type();
    Name* name = precision_key(type);
    if (!name || type->is(Type::Kind::array) ||
        (type->numeric() && (type->components > 1 || type->scalar == Scalar::uint32))) {
        dialect_.forbid(location, "a default precision is for 'float', 'int' or an opaque type, not '{}'", spell(type));
    } else if (Symbol* earlier = symbols_.find(name, symbols_.current())) {
        earlier->modifiers = qualifiers.bits;
    } else {
        symbols_.declare({.kind = Symbol::Kind::type, .name = name, .modifiers = qualifiers.bits});
    }
    if (is_counter(type) && !qualifiers.has(qualifier::highp))
        dialect_.forbid(location, "an atomic counter is always highp");
    expect(Tok::semicolon);
}

Modifiers Parser::precision_of(const Qualifiers& qualifiers, const Type* type) {
    const Modifiers given = qualifiers.bits & qualifier::precision;
    if (!dialect_.checks() || (!given && !dialect_.es)) return given;
    const Name* name = precision_key(type);
    if (given && !name) fail(qualifiers.location, "a '{}' has no precision", spell(type));
    if (given && given != qualifier::highp && is_counter(innermost(type)))
        fail(qualifiers.location, "an atomic counter is always highp");
    if (given || !name) return given;
    if (const Symbol* symbol = symbols_.find(name)) return symbol->modifiers;
    type = innermost(type);
    if (is_counter(type) || (type->numeric() && dialect_.stage != Stage::pixel)) return qualifier::highp;
    if (type->numeric() && !is_float(type->scalar)) return qualifier::mediump;
    const std::string text = spell(type->numeric() ? scalar_type(Scalar::float32) : type);
    if (text == "sampler2D" || text == "samplerCube" || text == "samplerExternalOES") return qualifier::lowp;
    throw Failure{qualifiers.location, fmt::format("this '{}' has no precision", spell(type)),
                  fmt::format("put 'precision highp {};' before it", text)};
}

}  // namespace planish::compiler::glsl
