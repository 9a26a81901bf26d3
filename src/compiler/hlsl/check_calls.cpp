// Calls of the author's functions, and the choice among overloads.
#include <algorithm>

#include "base/text.h"
#include "compiler/hlsl/checker.h"
#include "compiler/tree/conversions.h"

namespace planish::compiler::hlsl {
namespace {

constexpr uint64_t no_match = UINT64_MAX;

std::span<Variable* const> written_parameters(const Function& function) {
    return function.parameters.subspan(function.owner ? 1 : 0);
}

uint64_t cost_of_call(const Function& function, Exprs arguments, bool strict) {
    const std::span<Variable* const> parameters = written_parameters(function);
    if (arguments.size() > parameters.size()) return no_match;
    if (arguments.size() < parameters.size() && !parameters[arguments.size()]->initializer) return no_match;
    uint64_t cost = 0;
    for (size_t i = 0; i < arguments.size(); ++i) {
        const Type* given = arguments[i]->type;
        const Type* wanted = parameters[i]->type;
        if (parameters[i]->is_input() && !converts_implicitly(given, wanted)) return no_match;
        const bool writes_base = !strict && derives_from(given, wanted);
        if (parameters[i]->is_output() && !writes_base &&
            (!converts_implicitly(wanted, given) || wanted->components != given->components)) {
            return no_match;
        }
        // To fxc a literal integer is as much a uint as an int.
        const bool either_sign =
            strict && arguments[i]->literal && given->scalar == Scalar::int32 && wanted->scalar == Scalar::uint32;
        cost += conversion_cost(either_sign ? given->with(Scalar::uint32) : given, wanted);
    }
    return cost;
}

std::string describe_candidates(std::span<Function* const> overloads) {
    std::string text = overloads.size() == 1 ? "it is declared as" : "the candidates are";
    for (const Function* function : overloads.first(std::min<size_t>(overloads.size(), 8))) {
        std::string parameters;
        for (const Variable* parameter : written_parameters(*function)) {
            parameters += fmt::format("{}{}{}", parameters.empty() ? "" : ", ", parameter->direction(),
                                      to_string(parameter->type));
        }
        text += fmt::format("{} {}({})", function == overloads[0] ? "" : ",", function->name->text, parameters);
    }
    return text;
}

}  // namespace

void require_arguments(std::string_view name, size_t given, size_t least, size_t most, Location location) {
    if (given >= least && given <= most) return;
    const std::string wanted = least == most ? std::to_string(least) : fmt::format("{} to {}", least, most);
    throw Failure{location, fmt::format("'{}' takes {} argument{}, not {}", name, wanted, most == 1 ? "" : "s", given),
                  name == "atan" && given == 2 ? "this is GLSL's form; HLSL calls it 'atan2'" : ""};
}

const Expr* Checker::call(std::span<Function* const> overloads, const Expr* object, Exprs arguments, Location location,
                          bool or_intrinsic) {
    const Function* best = nullptr;
    uint64_t best_cost = no_match;
    bool ambiguous = false;
    for (const Function* function : overloads) {
        program_.arena.charge(arguments.size());
        const uint64_t cost = cost_of_call(*function, arguments, program_.strict());
        if (cost > best_cost || cost == no_match) continue;
        ambiguous = cost == best_cost;
        best = function;
        best_cost = cost;
    }
    if (or_intrinsic && best_cost >= truncation_cost) return nullptr;
    if (!best || ambiguous) {
        std::string types;
        for (const Expr* argument : arguments.first(std::min<size_t>(arguments.size(), 16))) {
            types += (types.empty() ? "" : ", ") + to_string(argument->type);
        }
        const std::string_view name = overloads[0]->name->text;
        throw Failure{location,
                      best ? fmt::format("the call {}({}) is ambiguous", name, types)
                           : fmt::format("no overload of '{}' takes ({})", name, types),
                      describe_candidates(overloads)};
    }

    std::vector<const Expr*> operands;
    operands.reserve(best->parameters.size());
    if (best->owner) {
        if (!object) fail(location, "'{}' is a member function and needs an object", best->name->text);
        // Whether it changes the object may not be known yet. One that cannot be changed is passed as a copy.
        const Expr* root = object;
        while (root->kind == ExprKind::member || root->kind == ExprKind::index) root = root->operands[0];
        const bool writable =
            root->kind == ExprKind::variable
                ? root->variable->storage != Storage::uniform && !(root->variable->modifiers & modifier::const_)
                : root->kind == ExprKind::element && root->operands[0]->type->object->access != Access::read;
        const Expr* self = same(object->type, best->owner) ? object : reshape(object, best->owner, location, true);
        if (writable && root->kind == ExprKind::variable) root->variable->assigned = true;
        operands.push_back(writable ? self : rvalue(self));
    }
    const std::span<Variable* const> parameters = written_parameters(*best);
    for (size_t i = 0; i < parameters.size(); ++i) {
        if (i >= arguments.size()) {
            operands.push_back(parameters[i]->initializer);
        } else if (parameters[i]->is_output()) {
            require_writable(arguments[i]);
            const Type* wanted = parameters[i]->type;
            const bool writes_base = wanted->components < arguments[i]->type->components;
            operands.push_back(writes_base ? reshape(arguments[i], wanted, location, true) : arguments[i]);
        } else {
            operands.push_back(convert(arguments[i], parameters[i]->type));
        }
    }
    uses_.push_back({.function = best});
    return invoke(*best, operands, location);
}

const Expr* Checker::call_method(const Expr* object, const Name* name, Exprs arguments, Location location) {
    if (object->type->object) return resource_method(object, name->text, arguments, location);
    NearestName nearest(name->text);
    for (const Type* type = object->type; type; type = type->base) {
        if (type->is_interface && type == object->type) throw unsupported(location, Feature::interfaces);
        std::vector<Function*> overloads;
        program_.arena.charge(type->methods.size());
        for (Function* method : type->methods) {
            if (method->name == name) overloads.push_back(method);
        }
        if (!overloads.empty()) return call(overloads, object, arguments, location);
    }
    for (const Function* method : object->type->methods) nearest.consider(method->name->text);
    throw Failure{location, fmt::format("'{}' has no method '{}'", to_string(object->type), name->text),
                  nearest.suggestion()};
}

}  // namespace planish::compiler::hlsl
