/// The intrinsic functions, as a table: how each is typed, folded and computed. They have HLSL's names.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "compiler/tree/type.h"

namespace planish::compiler {

/// What the arguments' common scalar type becomes.
enum class Domain : uint8_t {
    real,     ///< A float, if it is none.
    number,   ///< int, if it is bool.
    integer,  ///< int or uint. A float is converted to uint.
    any,
    word,  ///< Any 32-bit type but bool.
    boolean,
    uint,
};

/// What the arguments' common shape must be.
enum class Shape : uint8_t {
    each,    ///< Any; the function works on each component.
    vector,  ///< A scalar or vector.
    one,
    three,
    four,
    square,
    own,  ///< The checker has a rule for this intrinsic alone.
};

/// The result, in terms of the arguments' common type.
enum class Yield : uint8_t { same, scalar, uint, int32, real, nothing };

/// How the emitter computes it.
enum class Lowering : uint8_t {
    formula,
    core,   ///< A SPIR-V instruction, row by row.
    glsl,   ///< A GLSL.std.450 instruction, row by row.
    whole,  ///< A GLSL.std.450 instruction on a whole matrix.
    derivative,
    reduce,  ///< OpAny or OpAll.
    dot,
    mul,
    transpose,
    determinant,
    pow,
    clip,
    unpack_half,
    barrier,
    atomic,
    interpolate,
    array_length,  ///< Of an array that was declared without one.
    sample_count,
    sample_position,
    debug,  ///< Acts only under Direct3D's reference rasteriser.
    texture_shader,
    geometry,
    tessellation,
};

struct Intrinsic {
    std::string_view text;
    uint8_t arity;
    Domain domain;
    Shape shape;
    Yield yield;
    Lowering lowering = Lowering::formula;
    uint16_t codes[3]{};  ///< The instruction for float, int and uint. Zero leaves the argument as it is.
    /// The result in HLSL, of the arguments a, b, c and d. T is their common type, and F, I and U are its shape of
    /// float, int and uint. An intrinsic that has an instruction uses its formula only to fold constants.
    const char* formula = nullptr;
    double (*fold)(double a, double b, Scalar type) = nullptr;
    uint8_t outputs = 0;  ///< How many of the last arguments are written, not read.
};

/// For Lowering::barrier, `codes[0]` is made of these.
namespace barrier {
enum : uint16_t { group_memory = 1, device_memory = 2, sync = 4 };
}

/// The greatest whole exponent for which Lowering::pow gives a product.
inline constexpr double largest_product = 16;

Scalar scalar_in(Domain domain, Scalar scalar);
const Type* result_type(Yield yield, const Type* type);

/// Names that start with two underscores are steps of other intrinsics' formulas.
const Intrinsic* find_intrinsic(std::string_view name);
std::span<const Intrinsic> intrinsics();

}  // namespace planish::compiler
