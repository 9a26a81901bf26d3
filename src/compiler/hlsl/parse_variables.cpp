// Variables and their initialisers.
#include <algorithm>

#include "compiler/emit/slots.h"
#include "compiler/hlsl/parser.h"
#include "compiler/tree/fold.h"

namespace planish::compiler::hlsl {
namespace {

bool is_sampler_state(const Expr* value) {
    return value->kind == ExprKind::opaque && value->type->is(ObjectKind::sampler) && value->index;
}

}  // namespace

void Parser::parse_variables(const Specifier& specifier, const Attributes& attributes, Context context,
                             std::vector<const Stmt*>* statements) {
    if (specifier.defines_struct && accept(Tok::semicolon)) {
        if (!specifier.type->name) fail(specifier.location, "a struct without a name must declare a variable");
        return allow_only(specifier, 0, "a struct that declares no variable");
    }
    do {
        if (context == Context::global && at_static_member()) {
            define_static_member(specifier);
            continue;
        }
        const size_t local_uses = check_.local_uses();
        Variable* variable = parse_variable(specifier, attributes, context);
        if (variable->storage == Storage::static_ && variable->initializer && statements &&
            check_.local_uses() != local_uses) {
            statements->push_back(initialize_once(*variable));
        }
        if (variable->storage != Storage::local) continue;
        statements->push_back(make({.kind = StmtKind::declare, .location = variable->location, .variable = variable}));
    } while (accept(Tok::comma));
    // libobs does not insist on the semicolon after a sampler's block or a string.
    const Tok last = next_[-1].kind;
    const bool closed = last == Tok::close_brace || last == Tok::string || last == Tok::character;
    if (at(Tok::semicolon) || !closed || function_ || !program_.declarations.obs_dialect) expect(Tok::semicolon);
}

/// A static that starts from its function's own variables gets its value when its declaration is first reached.
const Stmt* Parser::initialize_once(Variable& variable) {
    const Location location = variable.location;
    Variable* flag = check_.new_variable({.name = program_.names.intern("initialized"),
                                          .type = scalar_type(Scalar::boolean),
                                          .storage = Storage::static_});
    const Expr* done = check_.reference(flag, location);
    const Restore writable(variable.modifiers, 0);
    const Expr* stores =
        check_.comma(check_.assign(Tok::assign, done, check_.number(1, Scalar::boolean, location), location),
                     check_.assign(Tok::assign, check_.reference(&variable, location),
                                   std::exchange(variable.initializer, nullptr), location));
    const Stmt* body = make({.kind = StmtKind::expression, .location = location, .expr = stores});
    return make({.kind = StmtKind::if_, .location = location, .expr = check_.unary(Tok::bang, done, location)},
                {&body, 1});
}

Storage Parser::storage_of(const Specifier& specifier, const Declarator& declarator, Context context) const {
    using namespace modifier;
    const Location location = declarator.name.location;
    const Modifiers modifiers = specifier.modifiers;
    if (declarator.packoffset && (!buffer_ || context != Context::global))
        fail(location, "packoffset belongs on the variables of a cbuffer");
    if (context != Context::global) {
        allow_only(specifier, of_type | static_ | interpolation | globallycoherent, "a local variable");
        if (!declarator.semantic.text.empty()) fail(location, "a local variable cannot have a semantic");
        return modifiers & static_ ? Storage::static_ : Storage::local;
    }
    allow_only(specifier, ~(in | out | inline_ | export_ | primitive | single), "a global variable");
    if (program_.strict() && (modifiers & globallycoherent)) {
        const auto is_plain_uav = [](const Type* leaf) {
            return leaf->object && leaf->object->access != Access::read && !leaf->is(ObjectKind::append_buffer) &&
                   !leaf->is(ObjectKind::consume_buffer);
        };
        if (!holds(declarator.type, is_plain_uav)) fail(location, "only an RW buffer or texture is globallycoherent");
    }
    if (modifiers & (static_ | groupshared)) {
        allow_only(specifier, ~(uniform | extern_),
                   modifiers & static_ ? "a static variable" : "a groupshared variable");
        return modifiers & groupshared ? Storage::groupshared : Storage::static_;
    }
    return Storage::uniform;
}

Variable* Parser::parse_variable(const Specifier& specifier, const Attributes& attributes, Context context) {
    Declarator declarator = parse_declarator(specifier, true);
    const Token& name = declarator.name;
    const Storage storage = storage_of(specifier, declarator, context);
    const bool is_uniform = storage == Storage::uniform;
    const bool annotated = at(Tok::less);
    Parameter parameter{.annotations = parse_annotations()};
    if (context != Context::global && !parameter.annotations.empty())
        fail(name.location, "a local variable cannot have annotations");

    // What a static's initialiser uses is needed only if the static is.
    const size_t mark = check_.mark_uses();
    const Expr* initializer = nullptr;
    // The bracket that closes the annotations may be joined to the sign.
    const bool assigns = (annotated && next_[-1].kind == Tok::greater_equal) || accept(Tok::assign);
    const bool has_states = assigns ? declarator.type->objects && at(Keyword::sampler_state) : at(Tok::open_brace);
    std::vector<std::vector<State>> blocks;
    if (has_states) {
        blocks = parse_state_blocks(declarator.type);
        parameter.states = blocks[0];
    } else if (assigns) {
        // In libobs a texture's default is the path of a picture.
        const bool is_path =
            program_.declarations.obs_dialect && is_uniform && declarator.type->is(ObjectKind::texture);
        const bool is_default = is_uniform && !program_.strict() && !declarator.type->objects;
        const Restore defaults(check_.reads_defaults, is_default ? Checker::Defaults::all : Checker::Defaults::none);
        initializer = is_path ? parse_literal() : parse_initializer(declarator, is_uniform);
        blocks = states_in(initializer);
        if (!blocks.empty()) parameter.states = blocks[0];
    } else if (storage == Storage::local && (specifier.modifiers & modifier::const_)) {
        fail(name.location, "the constant '{}' needs a value", name.text());
    }
    if (declarator.unsized) {
        if (is_uniform && declarator.type->objects) throw unsupported(name.location, Feature::model_5_1);
        fail(name.location, "the array '{}' needs a length or an initialiser", name.text());
    }
    const Type* type = declarator.type;
    if (holds(type, ObjectKind::string) && type->has_data()) fail(name.location, "a struct cannot hold a string");
    if (context == Context::global && holds(type, ObjectKind::stream))
        fail(name.location, "a stream cannot be global; pass it on from the geometry shader's parameters");
    if (storage == Storage::groupshared && (initializer || type->objects)) {
        fail(name.location, "a groupshared variable holds only numbers, and has no initialiser");
    }

    // A struct's constant may get its value later, outside the struct.
    const bool is_constant = (specifier.modifiers & modifier::const_) && !symbols_.current()->structure;
    if (storage == Storage::static_ && !initializer && is_constant && !type->objects) {
        initializer = check_.zero(type, name.location);
    }

    Variable* variable = check_.new_variable({.name = name.name,
                                              .type = type,
                                              .storage = storage,
                                              .modifiers = specifier.modifiers,
                                              .location = name.location,
                                              .initializer = initializer,
                                              .semantic = declarator.semantic,
                                              .registers = program_.arena.copy(declarator.registers),
                                              .packoffset = declarator.packoffset});
    if (storage != Storage::local) {
        variable->uses = check_.take_uses(mark);
        program_.globals.push_back(variable);
    }
    if (function_ && (specifier.modifiers & modifier::precise)) function_->precise = true;

    // An option that the caller declared is there already, and stands in for this declaration.
    const Symbol* earlier = symbols_.current()->parent ? nullptr : symbols_.find(name.name);
    if (earlier && earlier->variable && earlier->variable->storage == Storage::option && !earlier->location) {
        if (!type->is(Type::Kind::scalar))
            fail(name.location, "'{}' is given as an option, so it must be a scalar", name.text());
        Variable& option = *earlier->variable;
        option.initializer = check_.convert(option.initializer, option.type = type);
        program_.globals.pop_back();
        return &option;
    }
    if (earlier && earlier->variable && earlier->variable->storage == storage && is_uniform &&
        program_.declarations.obs_dialect) {
        program_.warn(name.location, fmt::format("'{}' is already declared, and libobs uses the first", name.text()));
        program_.globals.pop_back();
        return earlier->variable;
    }
    if (context == Context::global) make_option(*variable, attributes);
    if (variable->storage == Storage::uniform) {
        place_uniform(*variable);
        parameter.name = name.text();
        parameter.type = to_string(type);
        parameter.semantic = declarator.semantic.text;
        parameter.initial = value_of(initializer);
        program_.declarations.parameters.push_back(std::move(parameter));
        if (!type->object && type->objects) declare_state_elements(*variable, std::move(blocks));
    }
    symbols_.declare({.name = name.name,
                      .location = name.location,
                      .variable = variable,
                      .replaceable = context == Context::loop_start});
    return variable;
}

/// The block of each component of a uniform; none if its initialiser has no sampler_state.
std::vector<std::vector<State>> Parser::states_in(const Expr* initializer) const {
    std::vector<std::vector<State>> blocks;
    if (!initializer || initializer->kind != ExprKind::opaque) return blocks;
    size_t component = 0;
    for (const Expr* value : initializer->operands) {
        if (is_sampler_state(value)) {
            blocks.resize(component);
            blocks.push_back(sampler_states_[value->index - 1]);
        }
        component += value->type->components;
    }
    return blocks;
}

/// Each object that has a state block is a parameter of its own, such as `samplers[1]` or `material.filter`.
void Parser::declare_state_elements(const Variable& whole, std::vector<std::vector<State>> blocks) {
    uint32_t object = 0;
    for (uint32_t i = 0; i < std::min<size_t>(blocks.size(), whole.type->components); ++i) {
        if (!whole.type->leaf(i)->object) continue;
        std::string name(whole.name->text);
        const Type* type = object_type(whole.type, object++, &name);
        program_.arena.charge(sizeof(Parameter) + name.size());
        program_.declarations.parameters.push_back(
            {.name = name, .type = to_string(type), .states = std::move(blocks[i])});
    }
}

bool Parser::at_static_member() const {
    return at(Tok::name) && peek(1).kind == Tok::scope;
}

/// `static const float Shape::sides = 4;`, outside the struct that declares it.
void Parser::define_static_member(const Specifier& specifier) {
    Scope* const members = parse_qualifier();
    Declarator declarator = parse_declarator(specifier, false);
    const Token& name = declarator.name;
    const Symbol* symbol = symbols_.find(name.name, members);
    Variable* variable = symbol ? symbol->variable : nullptr;
    if (!variable || variable->storage != Storage::static_)
        fail(name.location, "no static member '{}' is declared", name.text());
    if (!same(variable->type, declarator.type))
        fail(name.location, "'{}' was declared as '{}'", name.text(), to_string(variable->type));
    if (!accept(Tok::assign)) return;
    if (variable->initializer) fail(name.location, "'{}' already has a value", name.text());
    const InScope scope(symbols_, members);
    const size_t mark = check_.mark_uses();
    variable->initializer = parse_initializer(declarator, false);
    variable->uses = check_.take_uses(mark);
    // Initialisers run in the order of the source.
    std::erase(program_.globals, variable);
    program_.globals.push_back(variable);
}

void Parser::parse_list(std::vector<const Expr*>& values) {
    const Nested nested(depth_, next_->location);
    expect(Tok::open_brace);
    while (!at(Tok::close_brace)) {
        if (at(Tok::open_brace)) {
            parse_list(values);
        } else {
            values.push_back(parse_assignment());
        }
        if (!accept(Tok::comma)) break;
    }
    expect(Tok::close_brace);
}

const Expr* Parser::parse_initializer(Declarator& declarator, bool of_uniform) {
    const Location location = next_->location;
    const bool braced = at(Tok::open_brace);
    std::vector<const Expr*> values;
    if (braced) {
        parse_list(values);
    } else if (const Expr* value = parse_assignment(); declarator.unsized || of_uniform) {
        values.push_back(value);
    } else {
        return check_.convert(value, declarator.type);
    }

    uint64_t components = 0;
    for (const Expr* value : values) components += value->type->components;
    const Type*& type = declarator.type;
    if (std::exchange(declarator.unsized, false)) {
        if (!components || !type->components || components % type->components) {
            fail(location, "{} components do not fill an array of '{}'", components, to_string(type));
        }
        type = program_.types.array(type, std::min<uint64_t>(components / type->components, UINT32_MAX), location);
    }

    // fxc counts a compiled shader or a sampler_state as one component of anything, and then keeps no default.
    const auto is_effect_object = [](const Expr* value) {
        return value->type->is(ObjectKind::shader) || is_sampler_state(value);
    };
    if (of_uniform &&
        (holds(type, ObjectKind::shader) || std::any_of(values.begin(), values.end(), is_effect_object))) {
        const bool literal = std::all_of(values.begin(), values.end(),
                                         [](const Expr* v) { return v->values || v->kind == ExprKind::opaque; });
        const bool any_count = !program_.strict() && std::any_of(values.begin(), values.end(), is_sampler_state);
        if ((components != type->components && !any_count) || !literal || (!braced && !values[0]->type->object)) {
            fail(location, "this does not initialise '{}'", to_string(type));
        }
        return program_.arena.make(Expr{
            .kind = ExprKind::opaque, .location = location, .type = type, .operands = program_.arena.copy(values)});
    }
    const Expr* value = braced ? check_.construct(type, values, location) : check_.convert(values[0], type);
    for (const Expr* part : values) {
        if (!of_uniform || part->values || part->kind == ExprKind::opaque) continue;
        throw Failure{part->location, "the default value of a uniform must be a constant",
                      "a global that is computed must be static"};
    }
    return value;
}

void Parser::place_uniform(Variable& variable) {
    const Type* type = variable.type;
    if (type->is(ObjectKind::constant_buffer)) {
        variable.type = type->element;
        variable.buffer = &program_.buffers.emplace_back(ConstantBuffer{variable.name->text,
                                                                        variable.location,
                                                                        type->object->text == "TextureBuffer",
                                                                        variable.registers,
                                                                        {&variable}});
        return;
    }
    if (holds(type, ObjectKind::constant_buffer)) throw unsupported(variable.location, Feature::model_5_1);
    if (variable.packoffset) {
        if (type->objects && !type->has_data()) {
            if (!variable.registers.empty()) return;
        } else if (aligned_offset(*variable.packoffset, type, Packing::registers) != *variable.packoffset ||
                   (type->is(Type::Kind::matrix) && *variable.packoffset % 16)) {
            fail(variable.location, "'{}' cannot start at this component of a register", to_string(type));
        }
    }
    if (program_.strictness == Strictness::effect && type->objects && type->has_data()) {
        fail(variable.location, "a variable of an effect cannot mix numbers and objects");
    }
    for (const Register& reserved : variable.registers) {
        if (reserved.kind == 'b' && reserved.index == UINT32_MAX && type->objects)
            fail(reserved.location, "this is not a register");
    }
    if (!type->has_data()) return;
    if (program_.strictness == Strictness::shader && !buffer_ &&
        holds(type, [](const Type* leaf) { return leaf->numeric() && leaf->scalar == Scalar::half; })) {
        fail(variable.location, "without /Gec fxc allows no global of type half");
    }
    ConstantBuffer& buffer = buffer_ ? *buffer_ : program_.buffers.front();
    if (buffer.variables.size() == limits::members * 4)
        fail_limit(variable.location, "the number of uniforms in one buffer", limits::members * 4);
    buffer.variables.push_back(&variable);
    variable.buffer = &buffer;
}

/// libobs writes this at the top of every shader.
void Parser::declare_obs_names() {
    Name* name = program_.names.intern("obs_glsl_compile");
    Variable* variable = check_.new_variable({.name = name,
                                              .type = scalar_type(Scalar::boolean),
                                              .storage = Storage::static_,
                                              .modifiers = modifier::const_,
                                              .initializer = check_.number(0, Scalar::boolean, 0)});
    symbols_.declare({.name = name, .variable = variable, .replaceable = true});
}

}  // namespace planish::compiler::hlsl
