// An abstract interpretation of one shader, component by component.
#include "compiler/hlsl/flow_rules.h"

#include <algorithm>
#include <numeric>

#include "compiler/hlsl/flow_state.h"
#include "compiler/syntax/restore.h"
#include "compiler/tree/fold.h"
#include "compiler/tree/intrinsics.h"

namespace planish::compiler::hlsl {
namespace {

/// Whether `expr` takes an element that is not known, or is out of bounds. The array's length may then bound a loop.
bool is_uncertain(const Expr& expr, const Fact& index) {
    return expr.kind == ExprKind::index &&
           (index.kind != Fact::constant || !fits_as_second_operand(expr, &index.value));
}

class FlowFollower : FlowState {
public:
    /// Returns the first use of an unassigned variable, and throws at a loop that cannot be unrolled.
    std::optional<Failure> run(const ShaderCall& call) {
        const Function& function = *call.function;
        for (size_t i = 0; i < function.parameters.size(); ++i) {
            const Variable& parameter = *function.parameters[i];
            // [numthreads] bounds a compute shader's inputs.
            const Facts input{{{call.stage == Stage::compute ? Fact::unknown : Fact::unbounded}}};
            const Expr* given = i < call.arguments.size() ? call.arguments[i] : nullptr;
            write(parameter, given ? value(*given) : parameter.is_input() ? input : unassigned(parameter));
        }
        // An output that is merely unset gets a warning, X3578.
        publish(body(function));
        for (const Variable* parameter : function.parameters) {
            if (parameter->is_output()) publish(read(*parameter));
        }
        return fault_;
    }

private:
    /// The indices in the State that a store reaches. With several candidates it lists each one's in turn.
    struct Target {
        std::vector<size_t> cells;
        bool certain = true;
    };

    void publish(const Facts& facts) {
        for (const Fact& fact : facts.all) {
            if (fault_ || fact.kind != Fact::spoilt) continue;
            fault_ = {fact.location, fmt::format("'{}' is used before it has a value", fact.origin->name->text)};
        }
    }

    /// The value of a condition, a selector or an index that is stored through.
    Fact decision(const Expr& expr) {
        const Fact fact = value(expr)[0].used_at(expr.location);
        publish({{fact}});
        return fact;
    }

    /// The components of its operand that a member, a selection or an element takes: for an uncertain `index`, all.
    std::vector<size_t> parts(const Expr& expr, const Fact& index) {
        const Type* whole = expr.operands[0]->type;
        const uint32_t count = expr.type->components;
        if (expr.kind == ExprKind::select) return {expr.picks, expr.picks + count};
        size_t first = expr.kind == ExprKind::member ? whole->fields[expr.index].first_component : 0;
        const bool uncertain = is_uncertain(expr, index);
        if (expr.kind == ExprKind::index && !uncertain) first = static_cast<size_t>(index.value) * count;
        std::vector<size_t> picks(uncertain ? whole->components : count);
        spend(picks.size());
        std::iota(picks.begin(), picks.end(), first);
        return picks;
    }

    /// Empty for memory that other threads see.
    std::optional<Target> target(const Expr& expr) {
        if (expr.kind == ExprKind::variable) {
            if (expr.variable->storage > Storage::static_) return {};
            const size_t first = first_cell(*expr.variable);
            Target whole{std::vector<size_t>(expr.type->components)};
            std::iota(whole.cells.begin(), whole.cells.end(), first);
            return whole;
        }
        if (expr.kind == ExprKind::element) {
            decision(*expr.operands[1]);
            return std::nullopt;
        }
        if (expr.kind == ExprKind::construct) return target(*expr.operands[0]);
        if (!expr.is_part()) return Target{};
        const Fact index = expr.kind == ExprKind::index ? decision(*expr.operands[1]) : Fact{};
        const std::optional<Target> whole = target(*expr.operands[0]);
        doubts_ += is_uncertain(expr, index);
        if (!whole) return {};
        const std::vector<size_t> picks = parts(expr, index);
        Target part{.certain = whole->certain && picks.size() == expr.type->components};
        for (size_t first = 0; first < whole->cells.size(); first += expr.operands[0]->type->components) {
            for (const size_t pick : picks) part.cells.push_back(whole->cells[first + pick]);
        }
        return part;
    }

    void store(const Expr& place, const std::optional<Target>& to, const Facts& facts) {
        if (!to) return publish(facts);
        for (size_t i = 0; i < to->cells.size(); ++i) {
            Fact fact = facts[i % place.type->components];
            if (place.kind == ExprKind::construct && !fact.bad()) fact = {};
            Fact& cell = complete(state_)[to->cells[i]];
            if (!to->certain) fact.join(cell);
            cell = fact;
        }
    }

    Facts value(const Expr& expr) {
        const Restore depth(depth_, depth_ + 1);
        spend(expr.kind == ExprKind::variable && !expr.values ? 0 : expr.type->components);
        if (expr.values) return constants(expr.values, expr.type->components);
        switch (expr.kind) {
        case ExprKind::variable: return read(*expr.variable);
        case ExprKind::let: write(*expr.variable, value(*expr.operands[0])); return value(*expr.operands[1]);
        case ExprKind::comma: value(*expr.operands[0]); return value(*expr.operands[1]);
        case ExprKind::call: return call(expr);
        case ExprKind::assign: {
            const Expr& place = *expr.operands[0];
            // The place is found twice, which must not repeat an `i++` in it.
            if (expr.variable && place.acts) throw GiveUp{};
            const Facts old = expr.variable ? value(place) : Facts{};
            if (expr.variable) write(*expr.variable, old);
            const Facts result = value(*expr.operands[1]);
            store(place, target(place), result);
            return expr.op == Tok::increment ? old : result;
        }
        default: break;
        }
        std::vector<Facts> operands;
        for (const Expr* operand : expr.operands) operands.push_back(operand ? value(*operand) : Facts{});
        if (expr.kind == ExprKind::member || expr.kind == ExprKind::index || expr.kind == ExprKind::select)
            return part_of(expr, operands[0], expr.kind == ExprKind::index ? operands[1][0] : Fact{});
        Facts result = facts_of(expr, operands, arena_);
        const bool effect = expr.kind == ExprKind::intrinsic && (expr.intrinsic->lowering == Lowering::clip ||
                                                                 expr.intrinsic->lowering == Lowering::atomic);
        if (effect) publish(result);
        return result;
    }

    Facts part_of(const Expr& expr, const Facts& whole, const Fact& index) {
        if (index.bad()) return {{index.used_at(expr.location)}};
        doubts_ += is_uncertain(expr, index);
        if (whole.all.size() == 1) return whole;
        Facts part{.all = {}};
        const std::vector<size_t> picks = parts(expr, index);
        for (size_t i = 0; i < picks.size(); ++i) {
            if (i < expr.type->components)
                part.all.push_back(whole[picks[i]]);
            else
                part.all[i % expr.type->components].join(whole[picks[i]]);
        }
        return part;
    }

    Facts call(const Expr& expr) {
        const Function& function = *expr.function;
        const auto passed = [&](size_t i, Facts facts) {
            const bool converted = !same(function.parameters[i]->type, expr.operands[i]->type);
            return converted ? Facts{} : std::move(facts);
        };
        std::vector<Facts> arguments;
        std::vector<std::optional<Target>> targets;
        for (size_t i = 0; i < expr.operands.size(); ++i) {
            const Variable& parameter = *function.parameters[i];
            const Expr& operand = *expr.operands[i];
            if (parameter.is_input() && parameter.is_output() && operand.acts) throw GiveUp{};
            arguments.push_back(parameter.is_input() ? passed(i, value(operand)) : unassigned(parameter));
            targets.push_back(parameter.is_output() ? target(operand) : std::nullopt);
        }
        for (size_t i = 0; i < arguments.size(); ++i) write(*function.parameters[i], arguments[i]);
        const size_t skips = skips_;
        Facts result = body(function);
        for (size_t i = 0; i < arguments.size(); ++i) {
            const Variable& parameter = *function.parameters[i];
            if (!parameter.is_output()) continue;
            const Facts written = read(parameter);
            const auto untouched = [&](const Fact& fact) {
                return fact.kind == Fact::unset && fact.origin == &parameter;
            };
            // Code that these arguments skip may assign to it.
            if (!fault_ && skips == skips_ && std::any_of(written.all.begin(), written.all.end(), untouched)) {
                fault_ = {parameter.location,
                          fmt::format("'{}' must assign to all of this out parameter", function.name->text)};
            }
            store(*expr.operands[i], targets[i], passed(i, written));
        }
        return result;
    }

    Facts body(const Function& function) {
        if (!function.body) throw GiveUp{};
        State returns;
        std::optional<Facts> result;
        const Restore returns_to(returns_, &returns);
        const Restore result_to(result_, &result);
        statement(*function.body);
        if (state_) result = Facts{};
        merge(state_, std::move(returns));
        if (!state_) throw GiveUp{};
        return result.value_or(Facts{});
    }

    void jump(State& to) {
        doubts_ += guarded_;
        merge(to, std::exchange(state_, {}));
    }

    void statement(const Stmt& stmt) {
        if (!state_) {
            ++skips_;
            return;
        }
        const Restore depth(depth_, depth_ + 1);
        spend(stmt.children.size());
        switch (stmt.kind) {
        case StmtKind::expression: value(*stmt.expr); break;
        case StmtKind::declare: {
            const Variable& variable = *stmt.variable;
            write(variable, variable.initializer ? value(*variable.initializer) : unassigned(variable));
            break;
        }
        case StmtKind::block:
            for (const Stmt* child : stmt.children) statement(*child);
            break;
        case StmtKind::if_: {
            const Fact test = decision(*stmt.expr);
            const Restore guard(guarded_, guarded_ || test.kind == Fact::unknown);
            State other = split(test);
            statement(*stmt.children[0]);
            std::swap(state_, other);
            if (stmt.children.size() > 1) statement(*stmt.children[1]);
            merge(state_, std::move(other));
            break;
        }
        case StmtKind::loop: loop(stmt); break;
        case StmtKind::switch_: switch_(stmt); break;
        case StmtKind::break_: jump(*breaks_); break;
        case StmtKind::continue_: jump(*continues_); break;
        case StmtKind::return_:
            if (stmt.expr) {
                const Facts given = value(*stmt.expr);
                Facts joined{.all = {}};
                for (uint32_t i = 0; i < stmt.expr->type->components; ++i) {
                    joined.all.push_back(given[i]);
                    if (*result_) joined.all.back().join((**result_)[i], !settling_);
                }
                *result_ = std::move(joined);
            }
            jump(*returns_);
            break;
        default: break;
        }
    }

    void switch_(const Stmt& stmt) {
        const Fact selector = decision(*stmt.expr);
        const bool known = selector.kind == Fact::constant;
        const auto names = [&](const Stmt* label) {
            return label->kind == StmtKind::case_ && label->expr && selector.equals(*label->expr->values);
        };
        const bool named = std::any_of(stmt.children.begin(), stmt.children.end(), names);
        const Restore guard(guarded_, guarded_ || selector.kind == Fact::unknown);
        const State entry = std::exchange(state_, {});
        State breaks;
        const Restore breaks_to(breaks_, &breaks);
        bool entered = named;
        for (const Stmt* child : stmt.children) {
            if (child->kind != StmtKind::case_) {
                statement(*child);
            } else if (child->expr ? !known || names(child) : !named) {
                entered |= !child->expr;
                merge(state_, entry);
            }
        }
        merge(state_, std::move(breaks));
        if (!entered) merge(state_, entry);
    }

    /// Returns false if a bound that is not known here might end the loop.
    bool round(const Stmt& stmt) {
        const size_t doubts = doubts_;
        bool sure = true;
        const auto test = [&] {
            if (!state_ || !stmt.expr) return;
            const Fact goes_on = decision(*stmt.expr);
            sure = goes_on.kind == Fact::constant || goes_on.kind == Fact::unbounded;
            merge(*breaks_, split(goes_on));
        };
        State continues;
        const Restore continues_to(continues_, &continues);
        if (!stmt.tests_last) test();
        statement(*stmt.children[0]);
        merge(state_, std::move(continues));
        if (state_ && stmt.step) value(*stmt.step);
        if (stmt.tests_last) test();
        return sure && doubts == doubts_;
    }

    void loop(const Stmt& stmt) {
        State breaks;
        const Restore breaks_to(breaks_, &breaks);
        const Restore guard(guarded_, false);
        bool unrolling = stmt.hint == Hint::expand;
        for (uint32_t rounds = 0; unrolling && state_; ++rounds) {
            if (stmt.most_iterations && rounds == stmt.most_iterations) {
                jump(breaks);
            } else if (!stmt.most_iterations && rounds > most_unrolled) {
                throw Failure{stmt.location,
                              fmt::format("this [unroll] loop is not sure to end in {} rounds", most_unrolled),
                              "give it a bound with [unroll(n)], or use [loop]"};
            } else {
                unrolling = round(stmt);
            }
        }
        // The rest are followed all at once, until a round adds nothing. Only that round speaks for every path.
        const std::optional<Failure> fault = fault_;
        const Restore settling(settling_, true);
        for (State top = state_; state_;) {
            fault_ = fault;
            if (stmt.most_iterations) merge(breaks, state_);
            round(stmt);
            state_ = merge(top, std::move(state_)) ? top : State();
        }
        state_ = std::move(breaks);
    }

    static constexpr uint32_t most_unrolled = 1024;  // fxc's limit.

    Arena arena_;
    State *breaks_ = nullptr, *continues_ = nullptr, *returns_ = nullptr;
    std::optional<Facts>* result_ = nullptr;
    std::optional<Failure> fault_;
    bool guarded_ = false;  ///< Under a condition that fxc may be able to decide.
    size_t doubts_ = 0;     ///< How often something was passed that may end a loop.
    size_t skips_ = 0;      ///< How many statements no path reached.
};

}  // namespace

void check_flow(const ShaderCall& call) {
    try {
        if (const std::optional<Failure> fault = FlowFollower().run(call)) throw Failure(*fault);
    } catch (const GiveUp&) {
        return;
    }
}

}  // namespace planish::compiler::hlsl
