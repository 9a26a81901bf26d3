#include "interpreter/bytecode/instructions.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace planish::interpreter {
namespace {

/// The functions that the table's expressions call, with HLSL's meaning.
namespace intrinsic {

using std::atan, std::atan2, std::ceil, std::cos, std::cosh, std::exp, std::exp2, std::floor, std::fmod, std::log,
    std::log2, std::max, std::min, std::pow, std::sin, std::sinh, std::sqrt, std::tan, std::tanh, std::trunc;

float min(float x, float y) {
    return std::fmin(x, y);
}
float max(float x, float y) {
    return std::fmax(x, y);
}
float mad(float x, float y, float z) {
    return std::fma(x, y, z);
}
float round(float x) {
    return std::nearbyint(x);
}
float frac(float x) {
    return x - std::floor(x);
}
float rsqrt(float x) {
    return static_cast<float>(1 / std::sqrt(double{x}));
}
int countbits(uint32_t a) {
    return std::popcount(a);
}
int firstbithigh(uint32_t a) {
    return 31 - std::countl_zero(a);
}

uint32_t reversebits(uint32_t a) {
    uint32_t reversed = 0;
    for (int bit = 0; bit < 32; ++bit) reversed |= (a >> bit & 1) << (31 - bit);
    return reversed;
}

int32_t to_int(float x) {
    return std::isnan(x) ? 0 : static_cast<int32_t>(std::clamp<double>(x, INT32_MIN, INT32_MAX));
}
uint32_t to_uint(float x) {
    return std::isnan(x) ? 0 : static_cast<uint32_t>(std::clamp<double>(x, 0, UINT32_MAX));
}
float to_float(int64_t integer) {
    return static_cast<float>(integer);
}

uint32_t bits(bool truth) {
    return truth;
}
/// Direct3D's arithmetic takes a denormal number for zero, and so does a GPU's.
uint32_t flushed(uint32_t real) {
    return real & 0x7F800000 ? real : real & 0x80000000;
}
uint32_t bits(float real) {
    return flushed(std::bit_cast<uint32_t>(real));
}
uint32_t bits(auto word) {
    return std::bit_cast<uint32_t>(word);
}

uint32_t apply(Op op, uint32_t a, uint32_t b, uint32_t c) {
    const auto x = std::bit_cast<float>(flushed(a)), y = std::bit_cast<float>(flushed(b)),
               z = std::bit_cast<float>(flushed(c));
    const auto i = static_cast<int32_t>(a), j = static_cast<int32_t>(b);
    switch (op) {
#define OP(name, operands, weight, place, expression) \
    case Op::name:                                    \
        return bits(expression);
#define GPU_OP(...)
#include "interpreter/bytecode/instructions.def"
#undef GPU_OP
#undef OP
    case Op::add: return bits(x + y);
    case Op::subtract: return bits(x - y);
    case Op::multiply: return bits(x * y);
    default: return 0;
    }
}

}  // namespace intrinsic
}  // namespace

uint32_t evaluate(Op op, uint32_t a, uint32_t b, uint32_t c) {
    return intrinsic::apply(op, a, b, c);
}

}  // namespace planish::interpreter
