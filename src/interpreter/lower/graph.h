/// A shader as scalar operations without control flow. Making a node folds constants and finds common subexpressions.
#pragma once

#include <array>
#include <bit>
#include <optional>
#include <vector>

#include "interpreter/bytecode/bytecode.h"
#include "interpreter/bytecode/instructions.h"

namespace planish::interpreter {

/// The index of a node. Its operands have lower ones.
using Value = uint32_t;

/// Constants that every graph starts with. `undefined` reads as zero, and gives way to anything in a select.
namespace fixed {
enum : Value { zero, undefined, truth, one, minus_zero, minus_one };
}

/// How often a value changes.
enum class Rate : uint8_t { constant, uniform, varying };

struct Node {
    Op op = Op::constant;
    Rate rate = Rate::constant;
    uint16_t group = 0;  ///< The same for the lanes of one vector operation.
    uint32_t bits = 0;   ///< A constant's value, or a uniform one's in the draw that is being lowered.
    std::array<Value, 4> operands{};

    uint32_t immediate() const { return operands[3]; }
};

/// Up to four scalars. One alone stands for as many as are needed.
struct Vector {
    Vector(Value scalar = fixed::zero) : lanes{scalar} {}
    Value operator[](uint32_t lane) const { return lanes[size == 1 ? 0 : lane]; }

    std::array<Value, 4> lanes;
    uint32_t size = 1;
};

/// What Op::table indexes: four values for each row, or a whole constant buffer.
struct Table {
    std::vector<Value> values;
    uint32_t resource = none;
    uint32_t rows = 0;

    bool operator==(const Table&) const = default;
};

class Graph {
public:
    /// With `uniforms`, conditions that depend only on them are decided, and become guards. `fuses` is as for Bytecode.
    Graph(std::optional<Uniforms> uniforms, bool fuses);

    const Node& operator[](Value value) const { return nodes_[value]; }
    uint32_t size() const { return static_cast<uint32_t>(nodes_.size()); }
    bool varies(Value value) const { return nodes_[value].rate == Rate::varying; }
    std::optional<uint32_t> known(Value value) const;
    const std::vector<Value>& guards() const { return guards_; }
    const Table& table(uint32_t index) const { return tables_[index]; }

    Value constant(uint32_t bits);
    Value real(float number) { return constant(std::bit_cast<uint32_t>(number)); }
    Value uniform(uint32_t resource, uint32_t offset, Value further);
    Value input(uint32_t port, uint32_t component);

    Value scalar(Op op, Value a, Value b = fixed::zero, Value c = fixed::zero, uint32_t immediate = 0);
    Vector apply(Op op, const Vector& a, const Vector& b = {}, const Vector& c = {}, uint32_t immediate = 0);
    /// A product followed by fused multiply-adds, from x to w.
    Value dot(const Vector& a, const Vector& b);
    /// An operation with four results.
    Vector fetch(Op op, uint32_t immediate, const Vector& a, const Vector& b,
                 const std::optional<Vector>& carried = {});
    /// Row `index * scale + first`.
    Vector look_up(const Table& table, Value index, uint32_t scale = 1, uint32_t first = 0);

    /// Starts a group: scalars made from now on are best kept in one instruction.
    void begin_group() { ++group_; }

    Value invert(Value condition) { return scalar(Op::bit_xor, condition, fixed::truth); }
    Value both(Value a, Value b);
    Value either(Value a, Value b);
    /// Whether a condition holds, if that is the same for the whole draw.
    std::optional<bool> decide(Value condition);

private:
    Value intern(Node node);
    Value gather(const Vector& vector);
    std::optional<Value> simplify(Op op, Value a, Value b, Value c);
    std::optional<Value> simplify_select(Value condition, Value yes, Value no);
    std::optional<Value> inverted(Value condition) const;
    std::optional<double> upper_bound(Value value, Op comparison) const;

    std::optional<Uniforms> uniforms_;
    bool fuses_;
    std::vector<Node> nodes_;
    std::vector<uint16_t> buckets_;  ///< Open addressing. Each is a value plus one.
    std::vector<Value> guards_;
    std::vector<Table> tables_;
    uint16_t group_ = 0;
};

}  // namespace planish::interpreter
