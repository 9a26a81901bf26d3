#pragma once

#include <optional>
#include <unordered_map>

#include "compiler/hlsl/flow_facts.h"

namespace planish::compiler::hlsl {

/// Thrown where following a shader on would cost too much, or would not be exact.
struct GiveUp {};

/// What check_flow knows of every variable on the path that it follows, and how paths part and meet.
class FlowState {
protected:
    /// A cell for each component of each variable. Empty where no path leads.
    using State = std::optional<std::vector<Fact>>;

    /// Gives up past the limits on steps and depth.
    void spend(size_t steps);

    /// A variable gets its cells when it is first named, so a State from before that is shorter.
    std::vector<Fact>& complete(State& state);
    size_t first_cell(const Variable& variable);
    Facts read(const Variable& variable);
    void write(const Variable& variable, const Facts& facts);

    /// Leaves the State for where `test` is true, and returns that for where it is false.
    State split(const Fact& test);
    /// Returns whether `into` changed.
    bool merge(State& into, State from);

    State state_{std::in_place};
    bool settling_ = false;  ///< In a loop whose later rounds may yet assign to what is unset.
    uint32_t depth_ = 0;

private:
    std::unordered_map<const Variable*, size_t> first_cells_;
    std::vector<Fact> initial_;
    size_t steps_ = 0;
};

}  // namespace planish::compiler::hlsl
