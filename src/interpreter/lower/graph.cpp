#include "interpreter/lower/graph.h"

#include <algorithm>
#include <cmath>

#include "interpreter/lower/refusal.h"

namespace planish::interpreter {
namespace {

static_assert(limits::operations < UINT16_MAX);

size_t hash_of(const Node& node) {
    const auto& [a, b, c, d] = node.operands;
    const uint64_t low =
        uint64_t{a} << 40 ^ uint64_t { b } << 24 ^ uint64_t { c } << 8 ^ static_cast<uint64_t>(node.op);
    return (low + d * 0xD6E8FEB86659FD93) * 0x9E3779B97F4A7C15 >> 40;
}

bool commutes(Op op) {
    return op == Op::add || op == Op::multiply || op == Op::int_add || op == Op::int_multiply || op == Op::min ||
           op == Op::max || (op >= Op::int_min && op <= Op::bit_xor);
}

/// Whether any formula gives an approximate function the same value here: it goes only through powers of two.
bool is_exact(Op op, uint32_t a, uint32_t b) {
    const auto x = std::bit_cast<float>(a), y = std::bit_cast<float>(b);
    const bool power_of_two = x > 0 && std::isnormal(x) && !(a & 0x7FFFFF);
    switch (op) {
    case Op::exp2: return x == std::floor(x);
    case Op::log2: return power_of_two;
    case Op::rsqrt: return power_of_two && std::ilogb(x) % 2 == 0;
    case Op::pow: return power_of_two && y == std::floor(y);
    case Op::log: return x == 1;
    case Op::atan2: return x == 0 && y > 0;
    default: return x == 0;
    }
}

}  // namespace

Graph::Graph(std::optional<Uniforms> uniforms, bool fuses) : uniforms_(uniforms), fuses_(fuses), buckets_(1024) {
    nodes_.reserve(buckets_.size() / 2);
    constant(0);
    intern({.operands = {fixed::undefined}});
    constant(1);
    for (const float number : {1.0F, -0.0F, -1.0F}) real(number);
}

Value Graph::intern(Node node) {
    const auto find = [&](const Node& wanted) -> uint16_t& {
        for (size_t at = hash_of(wanted);; ++at) {
            uint16_t& bucket = buckets_[at & (buckets_.size() - 1)];
            if (!bucket || (nodes_[bucket - 1].op == wanted.op && nodes_[bucket - 1].operands == wanted.operands))
                return bucket;
        }
    };
    uint16_t& bucket = find(node);
    if (bucket) return bucket - 1;
    if (size() == limits::operations) refuse_heavy("it unrolls to more than {} operations", limits::operations);
    node.group = group_;
    nodes_.push_back(node);
    bucket = static_cast<uint16_t>(size());
    if (2 * nodes_.size() > buckets_.size()) {
        buckets_.assign(4 * buckets_.size(), 0);
        for (Value value = 0; value < size(); ++value) find(nodes_[value]) = static_cast<uint16_t>(value + 1);
    }
    return size() - 1;
}

std::optional<uint32_t> Graph::known(Value value) const {
    return nodes_[value].rate == Rate::constant ? std::optional(nodes_[value].bits) : std::nullopt;
}

Value Graph::constant(uint32_t bits) {
    return intern({.bits = bits, .operands = {0, 0, 0, bits}});
}

Value Graph::uniform(uint32_t resource, uint32_t offset, Value further) {
    if (offset > UINT16_MAX) return fixed::zero;
    const uint32_t bits = uniforms_ ? read_uniform(*uniforms_, resource, offset + nodes_[further].bits) : 0;
    return intern({Op::uniform, Rate::uniform, 0, bits, {further, 0, 0, resource << 16 | offset}});
}

Value Graph::input(uint32_t port, uint32_t component) {
    return intern({Op::input, Rate::varying, 0, 0, {0, 0, 0, 4 * port + component}});
}

Value Graph::scalar(Op op, Value a, Value b, Value c, uint32_t immediate) {
    // The CPU negates, so that a difference is a sum, which packs with others.
    if (op == Op::subtract && varies(a) && !varies(b))
        return scalar(Op::add, a, scalar(Op::multiply, b, fixed::minus_one));
    if ((commutes(op) || op == Op::mad) && nodes_[a].rate < nodes_[b].rate) std::swap(a, b);
    const Place place = facts_of(op).place;
    Rate rate = std::max({nodes_[a].rate, nodes_[b].rate, nodes_[c].rate});
    if (op >= Op::ddx && op <= Op::ddy_fine && rate != Rate::varying) return fixed::zero;
    if (op == Op::mad && rate == Rate::constant && !fuses_) return scalar(Op::add, scalar(Op::multiply, a, b), c);
    if (place == Place::approximate && rate == Rate::constant && !is_exact(op, nodes_[a].bits, nodes_[b].bits))
        return intern({Op::unknown, Rate::varying, 0, 0, {0, 0, 0, static_cast<uint32_t>(op)}});
    if (place == Place::gpu_only || (place != Place::anywhere && rate != Rate::constant)) rate = Rate::varying;
    const uint32_t bits = rate == Rate::varying ? 0 : evaluate(op, nodes_[a].bits, nodes_[b].bits, nodes_[c].bits);
    if (rate == Rate::constant) return constant(bits);
    if (const std::optional<Value> simpler = simplify(op, a, b, c)) return *simpler;
    return intern({op, rate, 0, bits, {a, b, c, immediate}});
}

Vector Graph::apply(Op op, const Vector& a, const Vector& b, const Vector& c, uint32_t immediate) {
    begin_group();
    Vector result;
    result.size = std::max({a.size, b.size, c.size});
    for (uint32_t i = 0; i < result.size; ++i) result.lanes[i] = scalar(op, a[i], b[i], c[i], immediate);
    return result;
}

/// Only what leaves every bit of the result as it was.
std::optional<Value> Graph::simplify(Op op, Value a, Value b, Value c) {
    switch (op) {
    case Op::select: return simplify_select(a, b, c);
    case Op::mad: {
        const auto negation = [&](Value value) {
            return varies(value) && nodes_[value].op == Op::multiply && nodes_[value].operands[1] == fixed::minus_one;
        };
        if (negation(a)) return scalar(Op::nmad, nodes_[a].operands[0], b, c);
        if (negation(c)) return scalar(Op::msub, a, b, nodes_[c].operands[0]);
        return {};
    }
    case Op::multiply: return b == fixed::one ? std::optional(a) : std::nullopt;
    case Op::int_multiply:
    case Op::uint_divide: return b == fixed::truth ? std::optional(a) : std::nullopt;
    case Op::bit_xor:
        if (nodes_[a].op == op && nodes_[a].operands[1] == b) return nodes_[a].operands[0];
        [[fallthrough]];
    case Op::int_add:
    case Op::int_subtract:
    case Op::bit_or:
    case Op::shift_left:
    case Op::shift_right:
    case Op::shift_signed: return b == fixed::zero ? std::optional(a) : std::nullopt;
    case Op::min:
        if (nodes_[a].op != Op::max) return {};
        return scalar(Op::clamp, nodes_[a].operands[0], nodes_[a].operands[1], b);
    case Op::less:
    case Op::less_equal:
    case Op::int_less:
    case Op::uint_less: {
        // This is what ends `for (i = 0; i < min(n, 8); ++i)`.
        const std::optional<double> most = known(a) ? upper_bound(b, op) : std::nullopt;
        const std::optional<double> least = most ? upper_bound(a, op) : std::nullopt;
        // No loop counts so far, and simplify_select() needs the test in a conversion to stay.
        if (least && *least < 0x1p31 && (op == Op::less_equal ? *least > *most : *least >= *most)) return fixed::zero;
        const bool whole = op == Op::int_less || op == Op::uint_less;
        const std::optional<double> left = whole && known(b) ? upper_bound(a, op) : std::nullopt;
        if (left && *left < upper_bound(b, op)) return fixed::truth;
        return {};
    }
    default: return {};
    }
}

/// The most that a value can be, read as the comparison reads it.
std::optional<double> Graph::upper_bound(Value value, Op comparison) const {
    const auto number = [&](Value limit) -> std::optional<double> {
        const std::optional<uint32_t> bits = known(limit);
        if (!bits) return {};
        if (comparison == Op::uint_less) return *bits;
        if (comparison == Op::int_less) return static_cast<int32_t>(*bits);
        return std::bit_cast<float>(*bits);
    };
    const Node& node = nodes_[value];
    const bool real = comparison == Op::less || comparison == Op::less_equal;
    const Op minimum = real ? Op::min : comparison == Op::int_less ? Op::int_min : Op::uint_min;
    if (node.op == minimum) return number(node.operands[1]);
    if (!real && node.op == (comparison == Op::int_less ? Op::to_int : Op::to_uint)) {
        const std::optional<double> most = upper_bound(node.operands[0], Op::less);
        return most >= 0 ? std::optional(std::floor(most.value_or(0))) : std::nullopt;
    }
    if (real && node.op == Op::clamp) return number(node.operands[2]);
    if (!real && node.op == Op::bit_and && number(node.operands[1]) >= 0) return number(node.operands[1]);
    return number(value);
}

std::optional<Value> Graph::inverted(Value condition) const {
    const Node& node = nodes_[condition];
    return node.op == Op::bit_xor && node.operands[1] == fixed::truth ? std::optional(node.operands[0]) : std::nullopt;
}

std::optional<Value> Graph::simplify_select(Value condition, Value yes, Value no) {
    if (yes == no || no == fixed::undefined) return yes;
    if (yes == fixed::undefined) return no;
    if (known(condition) || varies(yes) || varies(no)) {
        if (const std::optional<bool> holds = decide(condition)) return *holds ? yes : no;
    }
    if (const std::optional<Value> opposite = inverted(condition)) return scalar(Op::select, *opposite, no, yes);
    if (yes == fixed::truth && no == fixed::zero) return condition;

    // The HLSL front end spells out Direct3D's conversions to integers, which are single operations here.
    const Node test = nodes_[condition];
    const bool is_signed = known(yes) == uint32_t{INT32_MAX};
    if (test.op != Op::less_equal || (!is_signed && known(yes) != UINT32_MAX)) return {};
    const Value x = test.operands[1];
    const Op convert = is_signed ? Op::to_int : Op::to_uint;
    const Value bounded = is_signed ? scalar(Op::clamp, x, real(-0x1p31F), real(0x1.fffffep30F))
                                    : scalar(Op::clamp, x, fixed::zero, real(0x1.fffffep31F));
    Value spelt = scalar(convert, bounded);
    if (is_signed) spelt = scalar(Op::select, scalar(Op::not_equal, x, x), fixed::zero, spelt);
    if (no == spelt && test.operands[0] == real(is_signed ? 0x1p31F : 0x1p32F)) return scalar(convert, x);
    return {};
}

std::optional<bool> Graph::decide(Value condition) {
    const Node& node = nodes_[condition];
    if (node.rate == Rate::constant) return node.bits != 0;
    if (node.rate == Rate::varying || !uniforms_) return {};
    if (guards_.empty() || guards_.back() != condition) guards_.push_back(condition);
    return node.bits != 0;
}

Value Graph::both(Value a, Value b) {
    if (nodes_[a].rate < nodes_[b].rate) std::swap(a, b);
    if (known(b) || varies(a)) {
        if (const std::optional<bool> holds = decide(b)) return *holds ? a : fixed::zero;
    }
    // Between truth values, "less" is "not the first, and the second".
    if (const std::optional<Value> opposite = inverted(a)) return scalar(Op::uint_less, *opposite, b);
    if (const std::optional<Value> opposite = inverted(b)) return scalar(Op::uint_less, *opposite, a);
    return scalar(Op::bit_and, a, b);
}

Value Graph::either(Value a, Value b) {
    if (nodes_[a].rate < nodes_[b].rate) std::swap(a, b);
    if (known(b) || varies(a)) {
        if (const std::optional<bool> holds = decide(b)) return *holds ? fixed::truth : a;
    }
    return inverted(a) == b || inverted(b) == a ? fixed::truth : scalar(Op::bit_or, a, b);
}

Value Graph::gather(const Vector& vector) {
    Node node{Op::vector, Rate::constant};
    for (uint32_t i = 0; i < 4; ++i) {
        node.operands[i] = i < vector.size ? vector.lanes[i] : fixed::undefined;
        node.rate = std::max(node.rate, nodes_[node.operands[i]].rate);
    }
    return intern(node);
}

Value Graph::dot(const Vector& a, const Vector& b) {
    begin_group();
    const Value left = gather(a), right = gather(b);
    if (a.size > 1 && (varies(left) || varies(right))) {
        const auto op = static_cast<Op>(static_cast<uint32_t>(Op::dot2) + a.size - 2);
        return intern({op, Rate::varying, 0, 0, {left, right}});
    }
    Value sum = scalar(Op::multiply, a[0], b[0]);
    for (uint32_t i = 1; i < a.size; ++i) sum = scalar(Op::mad, a[i], b[i], sum);
    return sum;
}

Vector Graph::fetch(Op op, uint32_t immediate, const Vector& a, const Vector& b, const std::optional<Vector>& carried) {
    const Value whole =
        intern({op, Rate::varying, 0, 0, {gather(a), gather(b), carried ? gather(*carried) : fixed::zero, immediate}});
    Vector result;
    result.size = 4;
    for (uint32_t i = 0; i < 4; ++i) result.lanes[i] = intern({Op::part, Rate::varying, 0, 0, {whole, 0, 0, i}});
    return result;
}

Vector Graph::look_up(const Table& table, Value index, uint32_t scale, uint32_t first) {
    const uint32_t number = index_in(tables_, table);
    Vector rule;
    rule.lanes = {constant(scale), constant(first)};
    rule.size = 2;
    return fetch(Op::table, number, index, rule);
}

}  // namespace planish::interpreter
