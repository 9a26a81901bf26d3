/// Values that stand for whatever a geometry shader's inputs may be.
#pragma once

#include <map>

#include "spirv/index.h"

namespace planish::spirv {

struct Symbol {
    /// Two with the same formula are made alike, though perhaps from different vertices.
    uint32_t formula = 0;
    uint8_t vertices = 0;                              ///< A bit for each input vertex that it depends on.
    bool is_computed = false;                          ///< Rather than copied or constant.
    std::optional<uint32_t> number;                    ///< Of a known integer or Boolean.
    std::shared_ptr<const std::vector<Symbol>> parts;  ///< Of a composite, where they are known apart.
};

/// Makes symbols, and folds the integer arithmetic that loops count with. Each function throws Malformed once it has
/// made too many.
class Symbols {
public:
    explicit Symbols(const Index& index) : index_(index) {}

    Symbol number(uint32_t value);
    /// What a variable or a constant holds, which is the same for every vertex.
    Symbol named(Id id);
    /// One that is like no other, and may depend on anything.
    Symbol unknown();
    Symbol compose(std::vector<Symbol> parts);
    Symbol extract(Symbol whole, std::span<const Symbol> path);
    /// A copy of a value of that type with one part replaced.
    Symbol insert(const Symbol& whole, Id type, std::span<const Symbol> path, const Symbol& part);
    /// The result of an instruction that has no effect. `operands` stand for its ids.
    Symbol apply(const Instruction& one, std::span<const Symbol> operands);

    /// Counts work against the limit.
    void spend(size_t steps);

private:
    Symbol derive(std::vector<uint32_t> key, std::span<const Symbol> operands);

    const Index& index_;
    std::map<std::vector<uint32_t>, uint32_t> formulas_;
    uint32_t last_formula_ = 0;
    size_t steps_ = 0;
};

}  // namespace planish::spirv
