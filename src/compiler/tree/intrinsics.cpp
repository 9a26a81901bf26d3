#include "compiler/tree/intrinsics.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <bit>
#include <cmath>
#include <spirv/unified1/spirv.hpp>

#include "compiler/syntax/name_index.h"
#include "compiler/tree/fold.h"

namespace planish::compiler {
namespace {

using Fold = double (*)(double, double, Scalar);

#define PLANISH_FOLD(value) \
    []([[maybe_unused]] double a, [[maybe_unused]] double b, [[maybe_unused]] Scalar type) -> double { return value; }

constexpr Intrinsic real(std::string_view name, uint8_t arity, uint16_t code, Fold fold) {
    return {name, arity, Domain::real, Shape::each, Yield::same, Lowering::glsl, {code}, nullptr, fold};
}

constexpr Intrinsic geometric(std::string_view name, uint8_t arity, Shape shape, Yield yield, uint16_t code,
                              const char* formula) {
    return {name, arity, Domain::real, shape, yield, Lowering::glsl, {code}, formula};
}

constexpr Intrinsic formula(std::string_view name, uint8_t arity, Domain domain, Shape shape, const char* text,
                            uint8_t outputs = 0) {
    return {name, arity, domain, shape, Yield::same, Lowering::formula, {}, text, nullptr, outputs};
}

constexpr Intrinsic derivative(std::string_view name, uint16_t code) {
    return {name, 1, Domain::real, Shape::each, Yield::same, Lowering::derivative, {code}, nullptr, PLANISH_FOLD(0)};
}

constexpr Intrinsic own(std::string_view name, uint8_t arity, Lowering lowering, uint16_t code = 0,
                        uint16_t unsigned_code = 0) {
    return {name,
            arity,
            Domain::any,
            Shape::own,
            Yield::nothing,
            lowering,
            {code, code, unsigned_code ? unsigned_code : code}};
}

double highest_bit(double value, Scalar type) {
    const uint32_t bits = value < 0 ? ~to_bits(value, type) : to_bits(value, type);
    return 31 - std::countl_zero(bits);
}

double reversed_bits(uint32_t bits) {
    uint32_t reversed = 0;
    for (int i = 0; i < 32; ++i) reversed |= (bits >> i & 1) << (31 - i);
    return reversed;
}

// clang-format off
constexpr Intrinsic table[] = {
    real("atan", 1, GLSLstd450Atan, PLANISH_FOLD(std::atan(a))),
    real("__atan2", 2, GLSLstd450Atan2, PLANISH_FOLD(std::atan2(a, b))),
    real("ceil", 1, GLSLstd450Ceil, PLANISH_FOLD(std::ceil(a))),
    real("cos", 1, GLSLstd450Cos, PLANISH_FOLD(std::cos(a))),
    real("cosh", 1, GLSLstd450Cosh, PLANISH_FOLD(std::cosh(a))),
    real("exp", 1, GLSLstd450Exp, PLANISH_FOLD(std::exp(a))),
    real("exp2", 1, GLSLstd450Exp2, PLANISH_FOLD(std::exp2(a))),
    real("floor", 1, GLSLstd450Floor, PLANISH_FOLD(std::floor(a))),
    real("frac", 1, GLSLstd450Fract, PLANISH_FOLD(a - std::floor(a))),
    real("log", 1, GLSLstd450Log, PLANISH_FOLD(std::log(a))),
    real("log2", 1, GLSLstd450Log2, PLANISH_FOLD(std::log2(a))),
    real("round", 1, GLSLstd450RoundEven, PLANISH_FOLD(std::nearbyint(a))),
    real("rsqrt", 1, GLSLstd450InverseSqrt, PLANISH_FOLD(1 / std::sqrt(a))),
    real("sin", 1, GLSLstd450Sin, PLANISH_FOLD(std::sin(a))),
    real("sinh", 1, GLSLstd450Sinh, PLANISH_FOLD(std::sinh(a))),
    real("sqrt", 1, GLSLstd450Sqrt, PLANISH_FOLD(std::sqrt(a))),
    real("tan", 1, GLSLstd450Tan, PLANISH_FOLD(std::tan(a))),
    real("tanh", 1, GLSLstd450Tanh, PLANISH_FOLD(std::tanh(a))),
    real("trunc", 1, GLSLstd450Trunc, PLANISH_FOLD(std::trunc(a))),
    {"pow", 2, Domain::real, Shape::each, Yield::same, Lowering::pow, {GLSLstd450Pow}, nullptr, PLANISH_FOLD(std::pow(a, b))},

    // Direct3D's min, max and saturate return the operand that is not NaN.
    {"abs", 1, Domain::number, Shape::each, Yield::same, Lowering::glsl, {GLSLstd450FAbs, GLSLstd450SAbs}, nullptr,
     PLANISH_FOLD(is_float(type) ? std::fabs(a) : a < 0 ? fold_unary(Tok::minus, type, a) : a)},
    {"min", 2, Domain::number, Shape::each, Yield::same, Lowering::glsl, {GLSLstd450NMin, GLSLstd450SMin, GLSLstd450UMin},
     nullptr, PLANISH_FOLD(std::fmin(a, b))},
    {"max", 2, Domain::number, Shape::each, Yield::same, Lowering::glsl, {GLSLstd450NMax, GLSLstd450SMax, GLSLstd450UMax},
     nullptr, PLANISH_FOLD(std::fmax(a, b))},
    {"__clamp", 3, Domain::real, Shape::each, Yield::same, Lowering::glsl, {GLSLstd450NClamp}, "clamp(a, b, c)"},
    formula("saturate", 1, Domain::real, Shape::each, "__clamp(a, 0, 1)"),
    formula("clamp", 3, Domain::number, Shape::each, "min(max(a, b), c)"),

    // These follow fxc's expansions, which are defined where SPIR-V's and Metal's functions are not.
    formula("atan2", 2, Domain::real, Shape::each, "a != 0 ? __atan2(a, b) : b < 0 ? 3.141592653589793 : 0"),
    // Abramowitz and Stegun, Handbook of Mathematical Functions, 4.4.45.
    formula("__acos", 1, Domain::real, Shape::each,
            "sqrt(1 - a) * (((-0.0187293 * a + 0.0742610) * a - 0.2121144) * a + 1.5707288)"),
    formula("__mirror_angle", 2, Domain::real, Shape::each, "a < 0 ? 3.141592653589793 - b : b"),
    {"acos", 1, Domain::real, Shape::each, Yield::same, Lowering::formula, {}, "__mirror_angle(a, __acos(abs(a)))",
     PLANISH_FOLD(std::acos(a))},
    {"asin", 1, Domain::real, Shape::each, Yield::same, Lowering::formula, {}, "1.570796326794897 - acos(a)",
     PLANISH_FOLD(std::asin(a))},
    formula("degrees", 1, Domain::real, Shape::each, "a * 57.29577951308232"),
    formula("radians", 1, Domain::real, Shape::each, "a * 0.017453292519943295"),
    formula("log10", 1, Domain::real, Shape::each, "log2(a) * 0.3010299956639812"),
    formula("rcp", 1, Domain::real, Shape::each, "1 / a"),
    formula("fmod", 2, Domain::real, Shape::each, "a % b"),
    formula("ldexp", 2, Domain::real, Shape::each, "a * exp2(b)"),
    formula("lerp", 3, Domain::real, Shape::each, "a + c * (b - a)"),
    formula("mad", 3, Domain::number, Shape::each, "a * b + c"),
    formula("fma", 3, Domain::real, Shape::each, "a * b + c"),
    formula("step", 2, Domain::real, Shape::each, "T(b >= a)"),
    formula("smoothstep", 3, Domain::real, Shape::each, "__hermite(saturate((c - a) / (b - a)))"),
    formula("__hermite", 1, Domain::real, Shape::each, "a * a * (3 - 2 * a)"),
    formula("sign", 1, Domain::number, Shape::each, "I(a > 0) - I(a < 0)"),
    formula("sincos", 3, Domain::real, Shape::each, "b = sin(a), c = cos(a), __nothing()", 2),
    formula("modf", 2, Domain::real, Shape::each, "b = trunc(a), a - trunc(a)", 1),
    // As in fxc and DXC, the mantissa loses its sign.
    formula("frexp", 2, Domain::real, Shape::each,
            "b = a != 0 ? I(asuint(a) >> 23 & 255) - 126 : 0, a != 0 ? asfloat(asuint(a) & 0x7fffff | 0x3f000000) : 0", 1),
    formula("isnan", 1, Domain::real, Shape::each, "(asuint(a) & 0x7fffffff) > 0x7f800000"),
    formula("isinf", 1, Domain::real, Shape::each, "(asuint(a) & 0x7fffffff) == 0x7f800000"),
    formula("isfinite", 1, Domain::real, Shape::each, "(asuint(a) & 0x7fffffff) < 0x7f800000"),

    {"any", 1, Domain::boolean, Shape::each, Yield::scalar, Lowering::reduce, {spv::OpAny}},
    {"all", 1, Domain::boolean, Shape::each, Yield::scalar, Lowering::reduce, {spv::OpAll}},
    {"dot", 2, Domain::number, Shape::vector, Yield::scalar, Lowering::dot},
    geometric("cross", 2, Shape::three, Yield::same, GLSLstd450Cross, "a.yzx * b.zxy - a.zxy * b.yzx"),
    geometric("length", 1, Shape::vector, Yield::scalar, GLSLstd450Length, "sqrt(dot(a, a))"),
    geometric("distance", 2, Shape::vector, Yield::scalar, GLSLstd450Distance, "length(a - b)"),
    geometric("normalize", 1, Shape::vector, Yield::same, GLSLstd450Normalize, "a / length(a)"),
    formula("reflect", 2, Domain::real, Shape::vector, "a - 2 * dot(a, b) * b"),
    formula("refract", 3, Domain::real, Shape::vector, "__refract(a, b, c.x, 1 - c.x * c.x * (1 - dot(a, b) * dot(a, b)))"),
    formula("__refract", 4, Domain::real, Shape::vector, "d >= 0 ? c * a - (c * dot(a, b) + sqrt(d)) * b : 0"),
    formula("faceforward", 3, Domain::real, Shape::vector, "dot(b, c) < 0 ? a : -a"),
    formula("lit", 3, Domain::real, Shape::one, "float4(1, max(a, 0), a < 0 || b < 0 ? 0 : pow(b, c), 1)"),
    formula("dst", 2, Domain::number, Shape::four, "T(1, a.y * b.y, a.z, b.w)"),
    formula("D3DCOLORtoUBYTE4", 1, Domain::real, Shape::four, "I(a.zyxw * 255.001953)"),
    own("mul", 2, Lowering::mul),
    own("transpose", 1, Lowering::transpose),
    {"determinant", 1, Domain::real, Shape::square, Yield::scalar, Lowering::determinant},

    {"asfloat", 1, Domain::word, Shape::each, Yield::real, Lowering::core, {0, spv::OpBitcast, spv::OpBitcast}, nullptr,
     PLANISH_FOLD(std::bit_cast<float>(to_bits(a, type)))},
    {"asint", 1, Domain::word, Shape::each, Yield::int32, Lowering::core, {spv::OpBitcast, 0, spv::OpBitcast}, nullptr,
     PLANISH_FOLD(static_cast<int32_t>(to_bits(a, type)))},
    {"asuint", 1, Domain::word, Shape::each, Yield::uint, Lowering::core, {spv::OpBitcast, spv::OpBitcast, 0}, nullptr,
     PLANISH_FOLD(to_bits(a, type))},
    {"f16tof32", 1, Domain::uint, Shape::each, Yield::real, Lowering::unpack_half, {},
     "asfloat(a << 16 & 0x80000000 | __single_bits(a & 0x7fff))"},
    formula("__single_bits", 1, Domain::uint, Shape::each,
            "a >= 0x7c00 ? a << 13 | 0x7f800000 : a >= 0x400 ? (a << 13) + 0x38000000 : asuint(F(a) / 16777216)"),
    // Direct3D rounds towards zero, so a finite value never becomes infinite. SPIR-V leaves the rounding open.
    formula("f32tof16", 1, Domain::real, Shape::each, "asuint(a) >> 16 & 0x8000 | __half_bits(asuint(a) & 0x7fffffff)"),
    formula("__half_bits", 1, Domain::uint, Shape::each,
            "a > 0x7f800000 ? 0x7fff : a == 0x7f800000 ? 0x7c00 : a >= 0x38800000 ? min(a - 0x38000000 >> 13, 0x7bff)"
            ": U(asfloat(a) * 16777216.0)"),
    {"countbits", 1, Domain::uint, Shape::each, Yield::same, Lowering::core, {0, 0, spv::OpBitCount}, nullptr,
     PLANISH_FOLD(std::popcount(to_bits(a, type)))},
    {"reversebits", 1, Domain::uint, Shape::each, Yield::same, Lowering::core, {0, 0, spv::OpBitReverse}, nullptr,
     PLANISH_FOLD(reversed_bits(to_bits(a, type)))},
    {"firstbitlow", 1, Domain::uint, Shape::each, Yield::same, Lowering::glsl, {0, 0, GLSLstd450FindILsb}, nullptr,
     PLANISH_FOLD(a == 0 ? -1 : std::countr_zero(to_bits(a, type)))},
    {"firstbithigh", 1, Domain::integer, Shape::each, Yield::same, Lowering::glsl, {0, GLSLstd450FindSMsb, GLSLstd450FindUMsb},
     nullptr, PLANISH_FOLD(highest_bit(a, type))},
    formula("msad4", 3, Domain::uint, Shape::own,
            "c + uint4(__sad(a, b.x), __sad(a, b.x >> 8 | b.y << 24), __sad(a, b.x >> 16 | b.y << 16),"
            "__sad(a, b.x >> 24 | b.y << 8))"),
    formula("__sad", 2, Domain::uint, Shape::one,
            "__masked_sum(a >> uint4(0, 8, 16, 24) & 255, b >> uint4(0, 8, 16, 24) & 255)"),
    formula("__masked_sum", 2, Domain::uint, Shape::four, "dot(a != 0 ? max(a, b) - min(a, b) : 0, 1)"),

    derivative("ddx", spv::OpDPdx),
    derivative("ddy", spv::OpDPdy),
    derivative("ddx_coarse", spv::OpDPdxCoarse),
    derivative("ddy_coarse", spv::OpDPdyCoarse),
    derivative("ddx_fine", spv::OpDPdxFine),
    derivative("ddy_fine", spv::OpDPdyFine),
    formula("fwidth", 1, Domain::real, Shape::each, "abs(ddx(a)) + abs(ddy(a))"),
    formula("clip", 1, Domain::real, Shape::each, "__discard_if(any(a < 0))"),
    {"__discard_if", 1, Domain::boolean, Shape::one, Yield::nothing, Lowering::clip},
    own("EvaluateAttributeCentroid", 1, Lowering::interpolate, GLSLstd450InterpolateAtCentroid),
    own("EvaluateAttributeAtCentroid", 1, Lowering::interpolate, GLSLstd450InterpolateAtCentroid),
    own("EvaluateAttributeAtSample", 2, Lowering::interpolate, GLSLstd450InterpolateAtSample),
    own("EvaluateAttributeSnapped", 2, Lowering::interpolate, GLSLstd450InterpolateAtOffset),
    own("GetRenderTargetSampleCount", 0, Lowering::sample_count),
    own("GetRenderTargetSamplePosition", 1, Lowering::sample_position),
    formula("CheckAccessFullyMapped", 1, Domain::uint, Shape::one, "a != 0"),

    own("GroupMemoryBarrier", 0, Lowering::barrier, barrier::group_memory),
    own("DeviceMemoryBarrier", 0, Lowering::barrier, barrier::device_memory),
    own("AllMemoryBarrier", 0, Lowering::barrier, barrier::group_memory | barrier::device_memory),
    own("GroupMemoryBarrierWithGroupSync", 0, Lowering::barrier, barrier::group_memory | barrier::sync),
    own("DeviceMemoryBarrierWithGroupSync", 0, Lowering::barrier, barrier::device_memory | barrier::sync),
    own("AllMemoryBarrierWithGroupSync", 0, Lowering::barrier, barrier::group_memory | barrier::device_memory | barrier::sync),

    // The arity leaves out the argument that receives the original value.
    own("InterlockedAdd", 2, Lowering::atomic, spv::OpAtomicIAdd),
    own("InterlockedAnd", 2, Lowering::atomic, spv::OpAtomicAnd),
    own("InterlockedOr", 2, Lowering::atomic, spv::OpAtomicOr),
    own("InterlockedXor", 2, Lowering::atomic, spv::OpAtomicXor),
    own("InterlockedMin", 2, Lowering::atomic, spv::OpAtomicSMin, spv::OpAtomicUMin),
    own("InterlockedMax", 2, Lowering::atomic, spv::OpAtomicSMax, spv::OpAtomicUMax),
    own("InterlockedExchange", 2, Lowering::atomic, spv::OpAtomicExchange),
    own("InterlockedCompareStore", 3, Lowering::atomic, spv::OpAtomicCompareExchange),
    own("InterlockedCompareExchange", 3, Lowering::atomic, spv::OpAtomicCompareExchange),

    own("abort", 0, Lowering::debug),
    own("printf", 0, Lowering::debug),
    own("errorf", 0, Lowering::debug),
    own("source_mark", 0, Lowering::debug),
    own("__nothing", 0, Lowering::debug),
    {"noise", 1, Domain::real, Shape::vector, Yield::scalar, Lowering::texture_shader},
    own("Process2DQuadTessFactorsAvg", 5, Lowering::tessellation), own("Process2DQuadTessFactorsMax", 5, Lowering::tessellation),
    own("Process2DQuadTessFactorsMin", 5, Lowering::tessellation), own("ProcessQuadTessFactorsAvg", 5, Lowering::tessellation),
    own("ProcessQuadTessFactorsMax", 5, Lowering::tessellation), own("ProcessQuadTessFactorsMin", 5, Lowering::tessellation),
    own("ProcessTriTessFactorsAvg", 5, Lowering::tessellation), own("ProcessTriTessFactorsMax", 5, Lowering::tessellation),
    own("ProcessTriTessFactorsMin", 5, Lowering::tessellation), own("ProcessIsolineTessFactors", 4, Lowering::tessellation),
};
// clang-format on

#undef PLANISH_FOLD

constexpr NameIndex intrinsic_index(table);

}  // namespace

Scalar scalar_in(Domain domain, Scalar scalar) {
    switch (domain) {
    case Domain::real: return is_float(scalar) ? scalar : Scalar::float32;
    case Domain::number: return scalar == Scalar::boolean ? Scalar::int32 : scalar;
    case Domain::integer: return machine_type(scalar) == ScalarType::int32 ? Scalar::int32 : Scalar::uint32;
    case Domain::boolean: return Scalar::boolean;
    case Domain::uint: return Scalar::uint32;
    default: return scalar;
    }
}

const Type* result_type(Yield yield, const Type* type) {
    switch (yield) {
    case Yield::same: return type;
    case Yield::scalar: return scalar_type(type->scalar);
    case Yield::uint: return type->with(Scalar::uint32);
    case Yield::int32: return type->with(Scalar::int32);
    case Yield::real: return type->with(Scalar::float32);
    default: return void_type();
    }
}

const Intrinsic* find_intrinsic(std::string_view name) {
    return intrinsic_index.find(name);
}

std::span<const Intrinsic> intrinsics() {
    return table;
}

}  // namespace planish::compiler
