/// The checked program. Every expression has its type, every conversion is spelt out, and constants are folded.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "compiler/tree/type.h"

namespace planish::compiler {

struct Variable;
struct Intrinsic;
struct ConstantBuffer;

enum class ExprKind : uint8_t {
    constant,
    opaque,     ///< A string, NULL or a compiled shader: it means something to an effect, and nothing to a GPU.
    variable,   ///< `variable`.
    member,     ///< Field `index` of the operand.
    index,      ///< An element of an array, matrix or vector.
    element,    ///< An element of a buffer or texture. For a raw buffer the second operand counts bytes.
    select,     ///< The operand's components `picks`: a swizzle, or a truncation.
    construct,  ///< The operands' components in order, each converted. A lone scalar fills every component.
    unary,
    binary,   ///< Both operands have one type. `&&` and `||` short-circuit only if `lazy`.
    ternary,  ///< The first operand is a single bool or has the result's shape. Unless `lazy`, all are evaluated.
    assign,   ///< Stores the second operand in the first. The second may read the old value as `variable`.
    let,      ///< The second operand, in which `variable` is the first.
    comma,    ///< The last of its operands.
    call,     ///< `function`. The operand for an `out` parameter is the place itself, unconverted.
    intrinsic,
    resource,  ///< `access`, with operands by Operand.
};

enum class ResourceAccess : uint8_t {
    sample,
    gather,
    load,
    level_of_detail,
    unclamped_level_of_detail,
    dimensions,  ///< Extents, layers, then levels or samples. For a buffer, its elements or bytes.
    sample_position,
    increment,
    decrement,
    append,  ///< To a geometry shader's stream. The vertex stands in the place of the coordinate.
    restart_strip,
};

/// Where each operand of an ExprKind::resource stands. Those not given are null.
namespace operand {
enum : uint8_t {
    object,
    sampler,
    coordinate,
    reference,
    bias,
    level,
    ddx,
    ddy,
    clamp,
    sample,
    offset,
    count = offset + 4
};
}

struct Expr {
    ExprKind kind = ExprKind::constant;
    Tok op = Tok::end;  ///< For an assignment, Tok::increment means that it yields the old value.
    ResourceAccess access{};
    bool literal : 1 = false;  ///< Made of unsuffixed numbers alone: it takes the precision of what it meets.
    bool dynamic : 1 = false;  ///< Certain to depend on a uniform or an input.
    bool cast : 1 = false;
    bool acts : 1 = false;     ///< It may do more than give a value.
    bool fetches : 1 = false;  ///< It reads a texture.
    bool lazy : 1 = false;     ///< An operand that is not needed has no effect.
    /// Constant, provided that the locals in it are never assigned to. That is known only after the function's end.
    bool settles : 1 = false;
    uint16_t depth = 0;
    Location location = 0;
    /// A field; the channel of a gather; which of an atomic's Intrinsic::codes; a shader in Program::calls, from 1.
    uint32_t index = 0;
    const Type* type = nullptr;
    const double* values = nullptr;  ///< The components of a constant. A double holds any 32-bit value exactly.
    std::span<const Expr* const> operands;
    union {
        Variable* variable = nullptr;
        const Function* function;
        const Intrinsic* intrinsic;
        const uint32_t* picks;
        const std::string_view* text;
    };

    /// Whether it is a member, an element or a selection of its first operand.
    bool is_part() const { return kind >= ExprKind::member && kind <= ExprKind::select; }
};

using Exprs = std::span<const Expr* const>;

struct Register {
    char kind = 0;  ///< b, c, i, s, t or u.
    uint32_t index = 0;
    std::string_view profile;  ///< "ps" or "ps_5_0"; empty for all.
    Location location = 0;
};

enum class Storage : uint8_t { local, parameter, temporary, static_, uniform, groupshared, option };

/// A global or a function that a body or an initialiser names.
struct Use {
    const Variable* variable = nullptr;
    const Function* function = nullptr;
};

struct Variable {
    const Name* name = nullptr;
    const Type* type = nullptr;
    Storage storage = Storage::local;
    bool named = false;     ///< Some expression names it.
    bool assigned = false;  ///< After its initialiser.
    Modifiers modifiers = 0;
    Location location = 0;
    uint32_t number = 0;  ///< Dense over the program.
    const Expr* initializer = nullptr;
    Semantic semantic;
    std::span<const Register> registers;
    std::optional<uint32_t> packoffset;  ///< In bytes.
    uint32_t option_id = 0;
    const ConstantBuffer* buffer = nullptr;
    std::span<const Use> uses;

    bool is_output() const { return modifiers & modifier::out; }
    bool is_input() const { return (modifiers & modifier::in) || !is_output(); }
    /// What both languages write before a parameter's type.
    std::string_view direction() const { return !is_output() ? "" : is_input() ? "inout " : "out "; }
};

enum class StmtKind : uint8_t {
    expression,
    declare,
    block,
    if_,
    loop,
    switch_,
    case_,
    break_,
    continue_,
    return_,
    discard,  ///< The pixel goes on helping its neighbours.
    kill,     ///< It stops.
};

/// What an attribute asks of the GPU's compiler.
enum class Hint : uint8_t { none, expand, keep };

struct Stmt {
    StmtKind kind = StmtKind::block;
    Hint hint = Hint::none;
    bool tests_last = false;  ///< do ... while
    Location location = 0;
    uint32_t most_iterations = 0;  ///< `[unroll(n)]` ends a loop after n rounds. Zero for no bound.
    const Expr* expr = nullptr;    ///< The value, condition or selector. Null for `default`.
    const Expr* step = nullptr;
    const Variable* variable = nullptr;
    /// A block's or a switch's statements; a loop's body; the branches of an `if`.
    std::span<const Stmt* const> children;
};

struct Function {
    const Name* name = nullptr;
    const Type* result = nullptr;
    const Type* owner = nullptr;  ///< The struct of a member function, which is then the first parameter.
    std::span<Variable* const> parameters;
    Semantic semantic;
    Modifiers modifiers = 0;
    Location location = 0;
    Location end = 0;
    uint32_t number = 0;
    const Stmt* body = nullptr;
    std::span<const std::byte> nodes;  ///< Where the body lies in memory.
    std::span<const Use> uses;

    std::array<uint32_t, 3> threads{};
    const Failure* bad_threads = nullptr;    ///< Only a compute shader minds what [numthreads] says.
    const Expr* max_vertex_count = nullptr;  ///< Likewise, only a geometry shader minds these two.
    const Expr* instance_count = nullptr;
    std::optional<Feature> foreign_stage;  ///< Its attributes or parameters belong to a stage that Metal lacks.
    Exprs clip_planes;                     ///< Each is a float4, whose product with the position is a clip distance.
    bool early_depth_stencil = false;
    bool precise = false;
    bool has_return = false;
    bool has_loop = false;
};

inline bool same_parameter_types(const Function& a, const Function& b) {
    return std::equal(a.parameters.begin(), a.parameters.end(), b.parameters.begin(), b.parameters.end(),
                      [](const Variable* x, const Variable* y) { return same(x->type, y->type); });
}

}  // namespace planish::compiler
