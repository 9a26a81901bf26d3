// Options: the constants that are set when a pipeline is made.
#include <algorithm>

#include "compiler/hlsl/parser.h"
#include "compiler/syntax/lexer.h"
#include "compiler/tree/fold.h"

namespace planish::compiler::hlsl {

/// `[option] const bool fog = true;`, or DXC's `[[vk::constant_id(0)]]`.
void Parser::make_option(Variable& variable, const Attributes& attributes) {
    for (const Attribute& attribute : attributes) {
        if (attribute.name != "option" && attribute.name != "constant_id") continue;
        const Expr* value = variable.initializer;
        if (!variable.type->is(Type::Kind::scalar) || variable.type->has_double || !value || !value->values) {
            fail(variable.location, "an option is a bool, int, uint or float with a constant default");
        }
        variable.storage = Storage::option;
        // Options without a number of their own count down from the top of Metal's range, out of the way of the rest.
        variable.option_id = last_option_id - static_cast<uint32_t>(option_ids_.size());
        if (!attribute.arguments.empty()) {
            const double* id = check_.convert(attribute.arguments[0], scalar_type(Scalar::uint32))->values;
            if (!id || *id > last_option_id)
                fail(attribute.location, "the number of an option is a constant up to {}", last_option_id);
            variable.option_id = static_cast<uint32_t>(*id);
        }
        if (option_ids_.size() == limits::members)
            fail_limit(variable.location, "the number of options", limits::members);
        if (std::count(option_ids_.begin(), option_ids_.end(), variable.option_id)) {
            fail(attribute.location, "another option has the number {}", variable.option_id);
        }
        option_ids_.push_back(variable.option_id);
    }
}

void Parser::declare_options() {
    for (const Option& option : desc_.options) {
        Lexer lexer(program_.arena.text(option.name), 0, program_.names);
        const Token name = lexer.next();
        if (name.kind != Tok::name || name.text() != option.name || name.name->word)
            fail(0, "'{}' cannot be the name of an option", option.name);
        const Scalar scalar = scalar_of(option.type);
        Variable* variable = check_.new_variable(
            {.name = name.name,
             .type = scalar_type(scalar),
             .initializer = check_.number(convert_scalar(option.value, Scalar::float64, scalar), scalar, 0)});
        make_option(*variable, {{"option"}});
        program_.globals.push_back(variable);
        symbols_.declare({.name = name.name, .variable = variable});
    }
}

}  // namespace planish::compiler::hlsl
