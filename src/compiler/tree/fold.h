/// Arithmetic on constants, with Direct3D's results for overflow, NaN and conversion.
#pragma once

#include <span>

#include "compiler/tree/ast.h"

namespace planish::compiler {

/// Whether a binary operator compares or is logical.
bool gives_bool(Tok op);

double convert_scalar(double value, Scalar from, Scalar to);
double fold_unary(Tok op, Scalar type, double a);

/// An integer divisor is not zero.
double fold_binary(Tok op, Scalar type, double a, double b);

/// The bits of a constant in a 32-bit register; true is 1.
uint32_t to_bits(double value, Scalar type);

/// The components of `expr`, given those of each operand; null for what is computed only at run time.
const double* fold(const Expr& expr, std::span<const double* const> operands, Arena& arena);

/// Refuses an integer division by zero and an index out of bounds, given the value of `expr`'s second operand.
void check_second_operand(const Expr& expr, const double* values);
/// The same test, without the Failure.
bool fits_as_second_operand(const Expr& expr, const double* values);

}  // namespace planish::compiler
