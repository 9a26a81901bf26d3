// Inputs, outputs, blocks, and the redeclarations of built-in variables.
#include <algorithm>
#include <bit>

#include "compiler/glsl/parse/parser.h"

namespace planish::compiler::glsl {
namespace {

constexpr ObjectClass uniform_block_class{"uniform block", ObjectKind::constant_buffer};
constexpr ObjectClass readonly_block_class{"storage block", ObjectKind::structured_buffer};
constexpr ObjectClass storage_block_class{"storage block", ObjectKind::structured_buffer, TextureShape::none,
                                          Access::write};

constexpr Modifiers port_qualifiers = qualifier::storage | qualifier::auxiliary | qualifier::interpolation |
                                      qualifier::invariant | qualifier::precise | qualifier::precision;
constexpr uint32_t feedback_layouts = layouts(LayoutId::xfb_buffer, LayoutId::xfb_offset, LayoutId::xfb_stride);

bool is_integer_leaf(const Type* leaf) {
    return leaf->numeric() && !is_float(leaf->scalar);
}

bool is_per_vertex(std::string_view name) {
    return std::count(std::begin(per_vertex_members), std::end(per_vertex_members), name);
}

bool is_colour_varying(std::string_view name) {
    return name.ends_with("Color") && !name.starts_with("gl_Frag");
}

}  // namespace

void Parser::check_port_layout(const Qualifiers& qualifiers, const Type* type, Interface interface,
                               Location location) const {
    const Stage stage = dialect_.stage;
    const bool is_output = interface == Interface::output;
    if (qualifiers.has(LayoutId::location)) {
        const bool is_outer = stage == (is_output ? Stage::pixel : Stage::vertex);
        dialect_.require(is_outer ? Need::attribute_location : Need::varying_location, location,
                         "location on this variable");
        if (qualifiers.has(qualifier::attribute) && !dialect_.es)
            dialect_.forbid(location, "a location goes with 'in', not with 'attribute'");
    }
    if (qualifiers.has(LayoutId::index) && (!qualifiers.has(LayoutId::location) || qualifiers.get(LayoutId::index) > 1))
        fail(location, "an index is 0 or 1, and comes with a location");
    if (qualifiers.has(LayoutId::component)) {
        const Type* element = innermost(type);
        if (!qualifiers.has(LayoutId::location)) fail(location, "a component comes with a location");
        if (!element->numeric() || element->rows > 1 || qualifiers.get(LayoutId::component) > 4 - element->columns)
            fail(location, "a '{}' does not fit at component {}", spell(type), qualifiers.get(LayoutId::component));
    }
    if (static_cast<uint32_t>(qualifiers.get(LayoutId::stream, 0)) >= most::streams)
        fail(location, "there are {} streams", most::streams);
    if (static_cast<uint32_t>(qualifiers.get(LayoutId::xfb_buffer, 0)) >= most::feedback_buffers)
        fail(location, "there are {} buffers for transform feedback", most::feedback_buffers);
    if (qualifiers.get(LayoutId::xfb_offset, 0) % 4 || qualifiers.get(LayoutId::xfb_stride, 0) % 4)
        fail(location, "xfb_offset and xfb_stride must be multiples of 4");
}

void Parser::check_port(const Qualifiers& qualifiers, const Type* type, Interface interface, Location location) const {
    const Stage stage = dialect_.stage;
    const bool is_output = interface == Interface::output;
    const bool is_attribute = stage == Stage::vertex && !is_output, is_target = stage == Stage::pixel && is_output;
    const char* subject = is_attribute ? "an attribute" : is_target ? "a fragment shader's output" : "a varying";
    const Type* element = innermost(type);
    const bool is_array = type->is(Type::Kind::array), is_nested = is_array && type->element->is(Type::Kind::array);

    uint32_t ids = layouts(LayoutId::location, LayoutId::component);
    if (is_output) ids |= is_target ? layouts(LayoutId::index) : feedback_layouts;
    if (is_output && stage == Stage::geometry) ids |= layouts(LayoutId::stream);
    const bool refuses_interpolation = (is_attribute || is_target) && dialect_.checks();
    allow_only(qualifiers,
               port_qualifiers & ~(refuses_interpolation ? qualifier::auxiliary | qualifier::interpolation : 0), ids,
               subject);
    check_port_layout(qualifiers, type, interface, location);
    if (qualifiers.has(qualifier::varying) && qualifiers.has(qualifier::interpolation) &&
        !dialect_.has(Need::gpu_shader4))
        dialect_.forbid(location, "'{}' goes with 'in' or 'out', not with 'varying'",
                        qualifier_name(qualifiers.bits & qualifier::interpolation));

    const bool has_bool = any_leaf(type, [](const Type* leaf) { return leaf->scalar == Scalar::boolean; });
    if (has_bool || (is_struct(element) && (is_attribute || is_target)) || (is_target && element->rows > 1))
        fail(location, "{} cannot be a '{}'", subject, spell(type));
    if (!dialect_.checks()) return;
    const auto require = [&](Need need) {
        if (!dialect_.has(need)) dialect_.refuse(need, location, fmt::format("'{}' as {}", spell(type), subject));
    };
    const bool has_integer = any_leaf(type, is_integer_leaf);
    if (has_integer) require(Need::integers);
    if (is_attribute && is_array) require(dialect_.es ? Need::never : Need::glsl150);
    if (is_nested) require(Need::desktop);
    if (is_struct(element)) {
        require(Need::glsl150);
        const auto is_aggregate = [](const Field& field) { return !field.type->numeric(); };
        if (is_array || std::any_of(element->fields.begin(), element->fields.end(), is_aggregate))
            require(Need::desktop);
    }
    const bool must_be_flat = stage == Stage::pixel ? !is_output : is_output && dialect_.es && dialect_.version == 300;
    if (has_integer && must_be_flat && !qualifiers.has(qualifier::flat))
        fail(location, "a varying that holds integers must be 'flat'");
}

Qualifiers Parser::with_output_defaults(Qualifiers qualifiers) {
    qualifiers.inherit(source_.output_defaults, LayoutId::stream);
    qualifiers.inherit(source_.output_defaults, LayoutId::xfb_buffer);
    if (!qualifiers.has(LayoutId::xfb_stride)) return qualifiers;
    const auto stride = static_cast<uint32_t>(qualifiers.get(LayoutId::xfb_stride));
    uint32_t& known = unit_.feedback_strides[qualifiers.get(LayoutId::xfb_buffer, 0) % most::feedback_buffers];
    if (known && known != stride) fail(qualifiers.location, "this buffer already has the stride {}", known);
    known = stride;
    return qualifiers;
}

/// A geometry shader's input has an element for each vertex.
void Parser::size_vertex_array(const Type* type, std::string_view name, Location location) {
    if (!type->is(Type::Kind::array))
        fail(location, "'{}' must be an array, as each input of a geometry shader is", name);
    if (!type->length && unit_.in_layout.has(LayoutId::primitive))
        check_.globals.close(type, vertex_count_, name, location);
    if (!type->length) return;
    if (vertex_count_ && vertex_count_ != type->length)
        fail(location, "'{}' must have {} elements, one for each vertex", name, vertex_count_);
    vertex_count_ = type->length;
}

Global& Parser::expect_builtin(const Token& name) {
    Global* global = name.text().starts_with("gl_") ? check_.globals.builtin(name.name, name.location) : nullptr;
    if (!global) throw undeclared(name, "variable");
    const auto& listed = source_.per_vertex_outputs;
    if (listed && global->interface == Interface::output && !std::count(listed->begin(), listed->end(), name.name) &&
        is_per_vertex(name.text()))
        dialect_.forbid(name.location, "'{}' is left out of the declaration of gl_PerVertex", name.text());
    return *global;
}

void Parser::redeclare_builtin(const Qualifiers& qualifiers, const Declarator& declarator, bool in_block) {
    const Token& token = *declarator.name;
    const std::string_view name = token.text();
    const Type* type = declarator.type;
    Global& global = expect_builtin(token);
    if (declarator.initializer ||
        (!in_block && qualifiers.has(qualifier::storage) && interface_of(qualifiers) != global.interface))
        fail(token.location, "'{}' is already declared", name);
    if (!in_block && !qualifiers.has(qualifier::storage) && !dialect_.es)
        dialect_.forbid(token.location, "'{}' is already declared, as an input or output", name);
    if (!in_block && source_.per_vertex_outputs && is_per_vertex(name) && global.interface == Interface::output)
        dialect_.forbid(token.location, "'{}' is already declared in gl_PerVertex", name);
    const bool is_array = global.type->is(Type::Kind::array) && type->is(Type::Kind::array);
    if (is_array ? !same(type->element, global.type->element) : !same(type, global.type))
        fail(token.location, "'{}' is a '{}'", name, spell(global.type));
    const bool is_open = is_array && global.builtin->length == BuiltinVariable::implicit;
    // Ports to a core profile declare these as their own outputs.
    const bool is_own_target = !dialect_.strict && (name == "gl_FragColor" || name == "gl_FragData") &&
                               type->length <= global.type->length && !qualifiers.get(LayoutId::location, 0);
    if (is_array && type->length && is_unsized(global.type)) {
        check_.globals.close(global.type, type->length, name, token.location);
    } else if (is_array && type->length && !is_own_target &&
               (type->length != global.type->length || (is_open && dialect_.checks()))) {
        fail(token.location, "'{}' already has {} elements", name, global.type->length);
    }

    uint32_t ids = global.interface == Interface::output && dialect_.stage != Stage::pixel
                       ? feedback_layouts | layouts(LayoutId::stream)
                       : 0;
    if (is_own_target) ids = layouts(LayoutId::location);
    Need need = is_open || in_block ? Need::nothing : is_colour_varying(name) ? Need::integers : Need::never;
    if (name == "gl_FragCoord" || name == "gl_FragDepth") {
        const bool is_depth = name == "gl_FragDepth";
        ids =
            is_depth ? layouts(LayoutId::depth) : layouts(LayoutId::origin_upper_left, LayoutId::pixel_center_integer);
        need = is_depth ? Need::conservative_depth : Need::window_origin;
        if (global.named && !global.redeclared)
            dialect_.forbid(token.location, "'{}' is used before this declaration", name);
        if (global.redeclared &&
            (global.qualifiers.given != qualifiers.given || global.qualifiers.values != qualifiers.values))
            fail(token.location, "every declaration of '{}' must have the same layout", name);
    } else if (dialect_.es && (name == "gl_Position" || name == "gl_PointSize") && !in_block) {
        need = Need::varying_location;
    }
    if (!dialect_.has(need)) dialect_.require(need, token.location, fmt::format("redeclaration of '{}'", name));
    allow_only(qualifiers, port_qualifiers, ids, fmt::format("'{}'", name));
    if (qualifiers.has(qualifier::invariant)) check_invariant(global.interface, token.location);
    const Modifiers interpolation = qualifiers.bits & qualifier::interpolation;
    if (global.redeclared && (global.modifiers & qualifier::interpolation) != interpolation)
        fail(token.location, "every declaration of '{}' must have the same interpolation", name);
    global.qualifiers = ids & feedback_layouts ? with_output_defaults(qualifiers) : qualifiers;
    global.modifiers |= qualifiers.bits & ~qualifier::storage;
    global.redeclared = true;
}

void Parser::redeclare_per_vertex(const Qualifiers& qualifiers, Members& members, const Token* instance,
                                  const Type* array) {
    const Location location = qualifiers.location;
    const bool is_input = qualifiers.has(qualifier::in);
    if (is_input ? dialect_.stage != Stage::geometry || !instance || instance->text() != "gl_in"
                 : instance || !qualifiers.has(qualifier::out))
        fail(location, "gl_PerVertex is declared as 'out gl_PerVertex {{...}};' or 'in gl_PerVertex {{...}} gl_in[];'");
    for (const Global* global : unit_.globals) {
        const bool is_part = is_input ? global->name->text == "gl_in" : is_per_vertex(global->name->text);
        if (is_part && (global->named || global->redeclared))
            dialect_.forbid(location, "'{}' is used or declared before this declaration", global->name->text);
    }
    std::vector<const Name*> names;
    for (size_t i = 0; i < members.fields.size(); ++i) {
        const Field& field = members.fields[i];
        const bool is_layer = !is_input && (field.name->text == "gl_Layer" || field.name->text == "gl_ViewportIndex");
        if (!is_per_vertex(field.name->text) && !is_layer)
            fail(field.location, "gl_PerVertex has no member '{}'", field.name->text);
        dialect_.require(
            find_builtin_variable(field.name->text, dialect_.stage == Stage::geometry ? Stage::geometry : Stage::vertex)
                ->need,
            field.location, "such member of gl_PerVertex");
        if (is_unsized(field.type)) open_array(field.type).limit = most::distances;
        if (field.type->length > most::distances)
            fail(field.location, "'{}' has at most {} elements", field.name->text, most::distances);
        Token token{.kind = Tok::name, .location = field.location};
        token.name = const_cast<Name*>(field.name);
        members.qualifiers[i].inherit(qualifiers, LayoutId::xfb_buffer);
        if (!is_input) redeclare_builtin(members.qualifiers[i], {&token, field.type}, true);
        names.push_back(field.name);
    }
    if (!is_input) {
        source_.per_vertex_outputs = std::move(names);
        unit_.per_vertex_outputs = program_.arena.copy(*source_.per_vertex_outputs);
        return;
    }
    Global& inputs = expect_builtin(*instance);
    size_vertex_array(array, "gl_in", location);
    if (array->element->is(Type::Kind::array)) fail(location, "gl_in has one dimension");
    if (!std::exchange(inputs.redeclared, true) && !inputs.named) inputs.type = array;
}

void Parser::check_binding(const Qualifiers& qualifiers, const Type* type, uint32_t most) const {
    const uint64_t end = static_cast<uint64_t>(qualifiers.get(LayoutId::binding, 0)) + std::max(type->objects, 1U);
    if (qualifiers.has(LayoutId::binding) && end > most)
        dialect_.forbid(qualifiers.location, "there are only {} bindings of this kind", most);
}

void Parser::check_buffer_block(Qualifiers& qualifiers, Members& members, Interface interface) {
    const bool is_storage = interface == Interface::buffer;
    const Location location = qualifiers.location;
    const Modifiers bits = is_storage ? qualifier::buffer | qualifier::memory : qualifier::uniform;
    if (!is_storage) dialect_.require(Need::uniform_blocks, location, "uniform blocks");
    allow_only(qualifiers, bits,
               layouts(LayoutId::packing, LayoutId::majority, LayoutId::binding, LayoutId::set, LayoutId::align,
                       LayoutId::push_constant),
               "this block");
    if (qualifiers.has(LayoutId::push_constant) && !qualifiers.has(LayoutId::packing))
        qualifiers.set(LayoutId::packing, static_cast<int32_t>(BlockPacking::std430));
    for (const LayoutId id : {LayoutId::packing, LayoutId::majority})
        qualifiers.inherit(is_storage ? source_.buffer_defaults : source_.uniform_defaults, id);
    const auto packing = static_cast<BlockPacking>(qualifiers.get(LayoutId::packing, 0));
    if (packing == BlockPacking::std430 && !is_storage && !dialect_.has(Need::scalar_layout))
        dialect_.forbid(location, "only a storage block can be std430");

    for (size_t i = 0; i < members.fields.size(); ++i) {
        Qualifiers& member = members.qualifiers[i];
        Field& field = members.fields[i];
        allow_only(member, bits | qualifier::precision | qualifier::precise,
                   layouts(LayoutId::majority, LayoutId::offset, LayoutId::align), "a member of this block");
        member.inherit(qualifiers, LayoutId::majority);
        member.inherit(qualifiers, LayoutId::align);
        field.modifiers |= qualifiers.bits & qualifier::memory;
        if (member.has(LayoutId::offset) || member.has(LayoutId::align)) {
            dialect_.require(Need::enhanced_layouts, field.location, "offsets for members");
            if (packing < BlockPacking::std140)
                dialect_.forbid(field.location, "'offset' and 'align' need std140 or std430");
            if (!std::has_single_bit(static_cast<uint32_t>(member.get(LayoutId::align, 1))))
                fail(field.location, "'align' must be a power of two");
        }
        if (!is_unsized(field.type)) continue;
        if (is_storage && i + 1 == members.fields.size()) {
            open_array(field.type).in_buffer = true;
        } else if (dialect_.es) {
            dialect_.forbid(field.location,
                            "'{}' needs a length, which only the last member of a storage block can lack",
                            field.name->text);
        }
    }
}

void Parser::check_port_block(Qualifiers& qualifiers, Members& members, Interface interface) {
    const Location location = qualifiers.location;
    const bool is_output = interface == Interface::output;
    dialect_.require(Need::io_blocks, location, "blocks of inputs or outputs");
    if (dialect_.stage == (is_output ? Stage::pixel : Stage::vertex) || qualifiers.has(qualifier::varying))
        fail(location, "only what passes from one stage to the next can be a block that is 'in' or 'out'");
    const Modifiers direction = is_output ? qualifier::out : qualifier::in;
    allow_only(qualifiers, direction | (dialect_.checks() ? 0 : port_qualifiers),
               layouts(LayoutId::location) | (is_output ? feedback_layouts | layouts(LayoutId::stream) : 0),
               "this block");
    check_port_layout(qualifiers, scalar_type(Scalar::float32), interface, location);
    if (is_output) qualifiers = with_output_defaults(qualifiers);
    size_t located = 0;
    for (size_t i = 0; i < members.fields.size(); ++i) {
        Qualifiers& member = members.qualifiers[i];
        Field& field = members.fields[i];
        if (member.has(qualifier::storage & ~direction))
            fail(field.location, "this member's storage is not its block's");
        member.bits |= qualifiers.bits & (qualifier::interpolation | qualifier::auxiliary | qualifier::invariant);
        field.modifiers |= member.bits;
        if (member.has(LayoutId::location) && !dialect_.es)
            dialect_.require(Need::enhanced_layouts, field.location, "locations for members");
        if (member.has(LayoutId::stream) && member.get(LayoutId::stream) != qualifiers.get(LayoutId::stream, 0))
            fail(field.location, "a member's stream must be its block's");
        if (member.has(qualifier::invariant)) check_invariant(interface, field.location);
        if (is_unsized(field.type)) dialect_.require(Need::desktop, field.location, "arrays without a length");
        Qualifiers placed = member;
        placed.inherit(qualifiers, LayoutId::location);
        check_port(placed, field.type, interface, field.location);
        located += member.has(LayoutId::location);
    }
    if (located && located < members.fields.size() && !qualifiers.has(LayoutId::location))
        fail(location, "a block without a location needs one on all of its members, or on none");
}

void Parser::parse_block(Qualifiers qualifiers) {
    const Token& name = expect_identifier("the name of a block");
    if (symbols_.find(name.name, nullptr, true))
        fail(name.location, "'{}' is already the name of a function", name.text());
    const Interface interface = interface_of(qualifiers);
    const bool is_port = interface == Interface::input || interface == Interface::output;
    if (!is_port && interface != Interface::uniform && interface != Interface::buffer)
        fail(qualifiers.location, "a block must be 'uniform', 'buffer', 'in' or 'out'");
    const Restore roomy(program_.types.in_buffer, interface == Interface::buffer);
    Members members = parse_members(&qualifiers);
    if (is_port) {
        check_port_block(qualifiers, members, interface);
    } else {
        check_buffer_block(qualifiers, members, interface);
    }

    const Type* type = program_.types.structure(name.name, members.fields, name.location);
    const auto is_readonly = [](const Field& field) { return field.modifiers & qualifier::readonly; };
    if (!is_port) {
        const bool readonly = std::all_of(members.fields.begin(), members.fields.end(), is_readonly);
        type = program_.types.object(interface == Interface::uniform ? uniform_block_class
                                     : readonly                      ? readonly_block_class
                                                                     : storage_block_class,
                                     type);
    }
    program_.types.in_buffer = false;
    const Token* instance = at(Tok::semicolon) ? nullptr : &expect_identifier("the block's instance name or ';'");
    type = parse_dimensions(type);
    expect(Tok::semicolon);
    if (!source_.blocks.emplace(name.name, interface).second)
        fail(name.location, "there is already a block '{}'", name.text());
    if (name.text() == "gl_PerVertex") return redeclare_per_vertex(qualifiers, members, instance, type);
    if (symbols_.find(name.name)) dialect_.forbid(name.location, "'{}' is already declared", name.text());
    refuse_reserved(name.name, name.location);
    for (const Field& field : members.fields) refuse_reserved(field.name, field.location);
    if (type->is(Type::Kind::array) && has_unsized_dimension(type->element))
        fail(instance->location, "only the first dimension of '{}' can lack its length", instance->text());
    if (interface == Interface::input && dialect_.stage == Stage::geometry) {
        size_vertex_array(type, name.text(), name.location);
    } else if (is_unsized(type)) {
        dialect_.require(interface == Interface::uniform ? Need::never : Need::desktop, name.location,
                         "arrays of blocks without a length");
    }
    if (dialect_.es && type->element && type->element->is(Type::Kind::array))
        dialect_.forbid(name.location, "blocks can have one dimension only");
    if (!is_port)
        check_binding(qualifiers, type,
                      interface == Interface::uniform
                          ? dialect_.limit("gl_MaxUniformBufferBindings", most::uniform_buffers)
                          : dialect_.limit("gl_MaxShaderStorageBufferBindings", most::storage_buffers));

    Global block{{.name = name.name,
                  .type = type,
                  .storage = is_port ? Storage::static_ : Storage::uniform,
                  .location = name.location},
                 interface,
                 qualifiers};
    for (const Field& field : members.fields)
        block.modifiers |= field.modifiers & (qualifier::coherent | qualifier::volatile_) ? qualifier::coherent : 0;
    block.is_block = true;
    block.instance = instance ? instance->name : nullptr;
    block.members = program_.arena.copy(members.qualifiers);
    Global& declared = check_.globals.add(block);
    if (instance) return declare({.name = instance->name, .location = instance->location, .variable = &declared});
    for (uint32_t i = 0; i < members.fields.size(); ++i) {
        const Field& field = members.fields[i];
        declare({.name = const_cast<Name*>(field.name), .location = field.location, .variable = &declared, .field = i});
    }
}

}  // namespace planish::compiler::glsl
