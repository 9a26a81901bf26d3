#include "compiler/hlsl/flow_state.h"

#include <utility>

namespace planish::compiler::hlsl {

void FlowState::spend(size_t steps) {
    if ((steps_ += steps + 1) > limits::flow_steps || depth_ > 3 * limits::nesting) throw GiveUp{};
}

std::vector<Fact>& FlowState::complete(State& state) {
    state->insert(state->end(), initial_.begin() + state->size(), initial_.end());
    return *state;
}

size_t FlowState::first_cell(const Variable& variable) {
    const auto [entry, fresh] = first_cells_.try_emplace(&variable, initial_.size());
    spend(variable.type->components);
    for (uint32_t i = 0; fresh && i < variable.type->components; ++i) {
        const Expr* start = variable.initializer;
        const bool known = variable.storage == Storage::static_ && (!start || start->values);
        initial_.push_back(known ? Fact{Fact::constant, 0, start ? start->values[i] : 0} : Fact{});
    }
    complete(state_);
    return entry->second;
}

Facts FlowState::read(const Variable& variable) {
    if (variable.storage == Storage::uniform) return {{{Fact::unbounded}}};
    if (variable.storage > Storage::uniform) return {};
    const size_t first = first_cell(variable);
    return {{state_->begin() + first, state_->begin() + first + variable.type->components}};
}

void FlowState::write(const Variable& variable, const Facts& facts) {
    const size_t first = first_cell(variable);
    for (uint32_t i = 0; i < variable.type->components; ++i) (*state_)[first + i] = facts[i];
}

bool FlowState::merge(State& into, State from) {
    if (!from) return false;
    spend(initial_.size());
    if (!into) {
        into = std::move(from);
        return true;
    }
    complete(into);
    complete(from);
    bool changed = false;
    for (size_t i = 0; i < into->size(); ++i) changed |= (*into)[i].join((*from)[i], !settling_);
    return changed;
}

FlowState::State FlowState::split(const Fact& test) {
    if (test.kind != Fact::constant) {
        spend(initial_.size());
        return state_;
    }
    return test.value != 0 ? State() : std::exchange(state_, {});
}

}  // namespace planish::compiler::hlsl
