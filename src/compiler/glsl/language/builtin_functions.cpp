#include "compiler/glsl/language/builtin_functions.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <cmath>
#include <spirv/unified1/spirv.hpp>

#include "compiler/syntax/name_index.h"

namespace planish::compiler::glsl {
namespace {

/// An instruction on floats, with the formula that folds it.
constexpr Intrinsic instruction(std::string_view name, uint16_t code, const char* formula, Shape shape = Shape::each) {
    return {name, 0, Domain::real, shape, Yield::same, Lowering::glsl, {code, code, code}, formula};
}

constexpr Intrinsic folded(std::string_view name, uint16_t code, double (*fold)(double, double, Scalar),
                           Shape shape = Shape::each) {
    return {name, 0, Domain::real, shape, Yield::same, Lowering::glsl, {code}, nullptr, fold};
}

constexpr Intrinsic step_of_formulas(std::string_view name, const char* formula) {
    return {name, 0, Domain::any, Shape::own, Yield::same, Lowering::formula, {}, formula};
}

constexpr Intrinsic lowered(std::string_view name, Lowering lowering, uint16_t code = 0) {
    return {name, 0, Domain::any, Shape::own, Yield::nothing, lowering, {code}};
}

constexpr Stages in_fragment = stages::fragment, in_compute = stages::compute, in_geometry = stages::geometry;

// clang-format off
/// Where a name is HLSL's too, the row here keeps to the instruction that GLSL's function is defined by.
constexpr Intrinsic own_intrinsics[] = {
    folded("asin", GLSLstd450Asin, [](double a, double, Scalar) { return std::asin(a); }),
    folded("acos", GLSLstd450Acos, [](double a, double, Scalar) { return std::acos(a); }),
    folded("asinh", GLSLstd450Asinh, [](double a, double, Scalar) { return std::asinh(a); }),
    folded("acosh", GLSLstd450Acosh, [](double a, double, Scalar) { return std::acosh(a); }),
    folded("atanh", GLSLstd450Atanh, [](double a, double, Scalar) { return std::atanh(a); }),
    {"sign", 0, Domain::number, Shape::each, Yield::same, Lowering::glsl, {GLSLstd450FSign, GLSLstd450SSign}, "T(a > 0) - T(a < 0)"},
    {"clamp", 0, Domain::number, Shape::each, Yield::same, Lowering::glsl, {GLSLstd450NClamp, GLSLstd450SClamp, GLSLstd450UClamp},
     "min(max(a, b), c)"},
    {"mod", 0, Domain::real, Shape::each, Yield::same, Lowering::core, {spv::OpFMod}, "a - b * floor(a / b)"},
    instruction("mix", GLSLstd450FMix, "a * (1 - c) + b * c"),
    instruction("step", GLSLstd450Step, "T(b >= a)"),
    instruction("fma", GLSLstd450Fma, "a * b + c"),
    instruction("reflect", GLSLstd450Reflect, "a - 2 * dot(a, b) * b"),
    folded("ldexp", GLSLstd450Ldexp, [](double a, double b, Scalar) { return std::ldexp(a, static_cast<int>(b)); }, Shape::own),
    instruction("packUnorm2x16", GLSLstd450PackUnorm2x16, "__join16(U(round(clamp(a, 0, 1) * 65535)))", Shape::own),
    instruction("packSnorm2x16", GLSLstd450PackSnorm2x16, "__join16(U(I(round(clamp(a, -1, 1) * 32767))))", Shape::own),
    instruction("packUnorm4x8", GLSLstd450PackUnorm4x8, "__join8(U(round(clamp(a, 0, 1) * 255)))", Shape::own),
    instruction("packSnorm4x8", GLSLstd450PackSnorm4x8, "__join8(U(I(round(clamp(a, -1, 1) * 127))) & 255)", Shape::own),
    instruction("packHalf2x16", GLSLstd450PackHalf2x16, "__join16(__nearest_half(asuint(a)))", Shape::own),
    instruction("unpackUnorm2x16", GLSLstd450UnpackUnorm2x16, "F(a >> U(0, 16) & 65535) / 65535", Shape::own),
    instruction("unpackSnorm2x16", GLSLstd450UnpackSnorm2x16, "max(F(I(a << U(16, 0)) >> 16) / 32767, -1)", Shape::own),
    instruction("unpackUnorm4x8", GLSLstd450UnpackUnorm4x8, "F(a >> U(0, 8, 16, 24) & 255) / 255", Shape::own),
    instruction("unpackSnorm4x8", GLSLstd450UnpackSnorm4x8, "max(F(I(a << U(24, 16, 8, 0)) >> 24) / 127, -1)", Shape::own),
    instruction("unpackHalf2x16", GLSLstd450UnpackHalf2x16, "f16tof32(a >> U(0, 16) & 65535)", Shape::own),
    step_of_formulas("__join16", "a.x & 65535 | a.y << 16"),
    step_of_formulas("__join8", "a.x | a.y << 8 | a.z << 16 | a.w << 24"),
    step_of_formulas("__nearest_half", "a >> 16 & 0x8000 | __nearest_half_bits(a & 0x7fffffff)"),
    step_of_formulas("__nearest_half_bits", "a > 0x7f800000 ? 0x7fff : a < 0x38800000 ? U(round(asfloat(a) * 16777216.0))"
                                            ": min(a - 0x38000000 + 0xfff + (a >> 13 & 1) >> 13, 0x7c00)"),
    step_of_formulas("__insert", "a & ~c | b & c"),
    // The high word of a product of uints, from their halves.
    step_of_formulas("__high", "__high_sum(a, b, (a >> 16) * (b & 65535) + ((a & 65535) * (b & 65535) >> 16))"),
    step_of_formulas("__high_sum", "(a >> 16) * (b >> 16) + (c >> 16) + ((a & 65535) * (b >> 16) + (c & 65535) >> 16)"),
    // `c` says where the exponent `b` is whole.
    step_of_formulas("__power", "__negate_if(pow(c ? abs(a) : a, b), a < 0 && frac(b * 0.5) == 0.5)"),
    step_of_formulas("__negate_if", "b ? -a : a"),
    lowered("inverse", Lowering::whole, GLSLstd450MatrixInverse),
    lowered("array_length", Lowering::array_length),
    lowered("EmitVertex", Lowering::geometry, spv::OpEmitVertex), lowered("EndPrimitive", Lowering::geometry, spv::OpEndPrimitive),
};

constexpr BuiltinFunction function_table[] = {
    {"radians", "F:F", "radians"}, {"degrees", "F:F", "degrees"}, {"sin", "F:F", "sin"}, {"cos", "F:F", "cos"},
    {"tan", "F:F", "tan"}, {"asin", "F:F", "asin"}, {"acos", "F:F", "acos"}, {"atan", "F:F", "atan"},
    {"atan", "F:FF", "__atan2"},
    {"sinh", "F:F", "sinh", Need::glsl130}, {"cosh", "F:F", "cosh", Need::glsl130}, {"tanh", "F:F", "tanh", Need::glsl130},
    {"asinh", "F:F", "asinh", Need::glsl130}, {"acosh", "F:F", "acosh", Need::glsl130}, {"atanh", "F:F", "atanh", Need::glsl130},
    {"pow", "F:FF", "@pow"}, {"exp", "F:F", "exp"}, {"log", "F:F", "log"}, {"exp2", "F:F", "exp2"}, {"log2", "F:F", "log2"},
    {"sqrt", "F:F", "sqrt"}, {"inversesqrt", "F:F", "rsqrt"},

    {"abs", "F:F", "abs"}, {"abs", "I:I", "abs", Need::integers},
    {"sign", "F:F", "sign"}, {"sign", "I:I", "sign", Need::integers},
    {"floor", "F:F", "floor"}, {"ceil", "F:F", "ceil"}, {"fract", "F:F", "frac"}, {"trunc", "F:F", "trunc", Need::glsl130},
    {"truncate", "F:F", "trunc", Need::gpu_shader4}, {"round", "F:F", "round", Need::integers},
    {"roundEven", "F:F", "round", Need::glsl130}, {"mod", "F:FF", "mod"}, {"mod", "F:Ff", "mod"},
    {"modf", "F:F>F", "b = trunc(a), isinf(a) ? 0 : a - trunc(a)", Need::glsl130},
    // Desktop drivers take integers here in every version, and shipped shaders rely on that.
    {"min", "F:FF", "min"}, {"min", "F:Ff", "min"}, {"min", "T:TT", "min", Need::integer_bounds, "iu"}, {"min", "T:Tt", "min", Need::integer_bounds, "iu"},
    {"max", "F:FF", "max"}, {"max", "F:Ff", "max"}, {"max", "T:TT", "max", Need::integer_bounds, "iu"}, {"max", "T:Tt", "max", Need::integer_bounds, "iu"},
    {"clamp", "F:FFF", "clamp"}, {"clamp", "F:Fff", "clamp"}, {"clamp", "T:TTT", "clamp", Need::integer_bounds, "iu"},
    {"clamp", "T:Ttt", "clamp", Need::integer_bounds, "iu"},
    {"mix", "F:FFF", "mix"}, {"mix", "F:FFf", "mix"}, {"mix", "F:FFB", "c ? b : a", Need::glsl130},
    {"mix", "T:TTB", "c ? b : a", Need::integer_mix, "iub"},
    {"step", "F:FF", "step"}, {"step", "F:fF", "step"},
    {"smoothstep", "F:FFF", "smoothstep"}, {"smoothstep", "F:ffF", "smoothstep"},
    {"isnan", "B:F", "isnan", Need::glsl130}, {"isinf", "B:F", "isinf", Need::glsl130},
    {"floatBitsToInt", "I:F", "asint", Need::bit_casts}, {"floatBitsToUint", "U:F", "asuint", Need::bit_casts},
    {"intBitsToFloat", "F:I", "asfloat", Need::bit_casts}, {"uintBitsToFloat", "F:U", "asfloat", Need::bit_casts},
    {"fma", "F:FFF", "fma", Need::gpu_shader5}, {"ldexp", "F:FI", "ldexp", Need::bit_functions},
    {"frexp", "F:F>I", "b = a != 0 ? I(asuint(a) >> 23 & 255) - 126 : 0, a != 0 ? asfloat(asuint(a) & 0x807fffff | 0x3f000000) : a",
     Need::bit_functions},
    {"min3", "T:TTT", "min(min(a, b), c)", Need::trinary, "fiu"}, {"max3", "T:TTT", "max(max(a, b), c)", Need::trinary, "fiu"},
    {"mid3", "T:TTT", "max(min(a, b), min(max(a, b), c))", Need::trinary, "fiu"},

    {"packUnorm2x16", "u:f2", "packUnorm2x16", Need::pack_unorm}, {"unpackUnorm2x16", "f2:u", "unpackUnorm2x16", Need::pack_unorm},
    {"packSnorm2x16", "u:f2", "packSnorm2x16", Need::pack_half}, {"unpackSnorm2x16", "f2:u", "unpackSnorm2x16", Need::pack_half},
    {"packHalf2x16", "u:f2", "packHalf2x16", Need::pack_half}, {"unpackHalf2x16", "f2:u", "unpackHalf2x16", Need::pack_half},
    {"packUnorm4x8", "u:f4", "packUnorm4x8", Need::pack_bytes}, {"unpackUnorm4x8", "f4:u", "unpackUnorm4x8", Need::pack_bytes},
    {"packSnorm4x8", "u:f4", "packSnorm4x8", Need::pack_bytes}, {"unpackSnorm4x8", "f4:u", "unpackSnorm4x8", Need::pack_bytes},

    {"length", "f:F", "length"}, {"distance", "f:FF", "distance"}, {"dot", "f:FF", "dot"}, {"cross", "f3:f3f3", "cross"},
    {"normalize", "F:F", "normalize"}, {"faceforward", "F:FFF", "faceforward"}, {"reflect", "F:FF", "reflect"},
    {"refract", "F:FFf", "refract"}, {"ftransform", "f4:", "@ftransform", Need::compatibility, "f", stages::vertex},

    {"matrixCompMult", "M:MM", "a * b"}, {"outerProduct", "-:", "@outerProduct", Need::glsl120},
    {"transpose", "-:M", "@transpose", Need::glsl120}, {"determinant", "f:S", "@determinant", Need::glsl150},
    {"inverse", "S:S", "@inverse", Need::glsl140},

    {"lessThan", "B:VV", "a < b", Need::nothing, "fiu"}, {"lessThanEqual", "B:VV", "a <= b", Need::nothing, "fiu"},
    {"greaterThan", "B:VV", "a > b", Need::nothing, "fiu"}, {"greaterThanEqual", "B:VV", "a >= b", Need::nothing, "fiu"},
    {"equal", "B:VV", "a == b", Need::nothing, "fiub"}, {"notEqual", "B:VV", "a != b", Need::nothing, "fiub"},
    {"any", "b:V", "any", Need::nothing, "b"}, {"all", "b:V", "all", Need::nothing, "b"}, {"not", "V:V", "!a", Need::nothing, "b"},

    {"uaddCarry", "U:UU>U", "c = U(a + b < a), a + b", Need::bit_functions},
    {"usubBorrow", "U:UU>U", "c = U(a < b), a - b", Need::bit_functions},
    {"umulExtended", "v:UU>U>U", "c = __high(a, b), d = a * b, __nothing()", Need::bit_functions},
    {"imulExtended", "v:II>I>I", "c = I(__high(U(a), U(b))) - (a < 0 ? b : 0) - (b < 0 ? a : 0), d = a * b, __nothing()",
     Need::bit_functions},
    {"bitfieldExtract", "T:Tii", "c == 0 ? 0 : a << 32 - b - c >> 32 - c", Need::bit_functions, "iu"},
    {"bitfieldInsert", "T:TTii", "__insert(a, b << c, T((d == 32 ? -1 : (1 << d) - 1) << c))", Need::bit_functions, "iu"},
    {"bitfieldReverse", "T:T", "reversebits", Need::bit_functions, "iu"}, {"bitCount", "I:T", "countbits", Need::bit_functions, "iu"},
    {"findLSB", "I:T", "firstbitlow", Need::bit_functions, "iu"}, {"findMSB", "I:T", "firstbithigh", Need::bit_functions, "iu"},

    {"dFdx", "F:F", "ddx", Need::derivatives, "f", in_fragment}, {"dFdy", "F:F", "ddy", Need::derivatives, "f", in_fragment},
    {"fwidth", "F:F", "fwidth", Need::derivatives, "f", in_fragment},
    {"dFdxFine", "F:F", "ddx_fine", Need::derivative_control, "f", in_fragment},
    {"dFdyFine", "F:F", "ddy_fine", Need::derivative_control, "f", in_fragment},
    {"fwidthFine", "F:F", "abs(ddx_fine(a)) + abs(ddy_fine(a))", Need::derivative_control, "f", in_fragment},
    {"dFdxCoarse", "F:F", "ddx_coarse", Need::derivative_control, "f", in_fragment},
    {"dFdyCoarse", "F:F", "ddy_coarse", Need::derivative_control, "f", in_fragment},
    {"fwidthCoarse", "F:F", "abs(ddx_coarse(a)) + abs(ddy_coarse(a))", Need::derivative_control, "f", in_fragment},
    {"interpolateAtCentroid", "F:&F", "EvaluateAttributeCentroid", Need::sample_interpolation, "f", in_fragment},
    {"interpolateAtSample", "F:&Fi", "EvaluateAttributeAtSample", Need::sample_interpolation, "f", in_fragment},
    {"interpolateAtOffset", "F:&Ff2", "EvaluateAttributeSnapped", Need::sample_interpolation, "f", in_fragment},
    {"helperInvocationEXT", "b:", "@helper", Need::demote, "f", in_fragment},

    // Since 4.40 these are zero by definition, and they have long been so in drivers. They are no constants.
    {"noise1", "f:F", "@noise", Need::desktop}, {"noise2", "f2:F", "@noise", Need::desktop},
    {"noise3", "f3:F", "@noise", Need::desktop}, {"noise4", "f4:F", "@noise", Need::desktop},

    {"EmitVertex", "v:", "EmitVertex", Need::nothing, "f", in_geometry},
    {"EndPrimitive", "v:", "EndPrimitive", Need::nothing, "f", in_geometry},
    {"EmitStreamVertex", "v:i", "EmitVertex", Need::streams, "f", in_geometry},
    {"EndStreamPrimitive", "v:i", "EndPrimitive", Need::streams, "f", in_geometry},

    {"barrier", "v:", "GroupMemoryBarrierWithGroupSync", Need::nothing, "f", in_compute},
    {"memoryBarrier", "v:", "AllMemoryBarrier", Need::nothing, "f", in_compute},
    {"memoryBarrier", "v:", "DeviceMemoryBarrier", Need::images, "f", stages::graphics},
    {"memoryBarrierAtomicCounter", "v:", "DeviceMemoryBarrier", Need::compute},
    {"memoryBarrierBuffer", "v:", "DeviceMemoryBarrier", Need::compute},
    {"memoryBarrierImage", "v:", "DeviceMemoryBarrier", Need::compute},
    {"memoryBarrierShared", "v:", "GroupMemoryBarrier", Need::nothing, "f", in_compute},
    {"groupMemoryBarrier", "v:", "AllMemoryBarrier", Need::nothing, "f", in_compute},

    {"atomicAdd", "t:&tt", "InterlockedAdd", Need::atomics, "iu"}, {"atomicMin", "t:&tt", "InterlockedMin", Need::atomics, "iu"},
    {"atomicMax", "t:&tt", "InterlockedMax", Need::atomics, "iu"}, {"atomicAnd", "t:&tt", "InterlockedAnd", Need::atomics, "iu"},
    {"atomicOr", "t:&tt", "InterlockedOr", Need::atomics, "iu"}, {"atomicXor", "t:&tt", "InterlockedXor", Need::atomics, "iu"},
    {"atomicExchange", "t:&tt", "InterlockedExchange", Need::atomics, "iu"},
    {"atomicCompSwap", "t:&ttt", "InterlockedCompareExchange", Need::atomics, "iu"},
    {"atomicCounter", "u:c", "InterlockedAdd(a, 0)", Need::counters},
    {"atomicCounterIncrement", "u:c", "InterlockedAdd(a, 1)", Need::counters},
    {"atomicCounterDecrement", "u:c", "InterlockedAdd(a, -1) - 1", Need::counters},
#define PLANISH_COUNTER(name, signature, meaning) \
    {name, signature, meaning, Need::glsl460}, {name "ARB", signature, meaning, Need::counter_operations}
    PLANISH_COUNTER("atomicCounterAdd", "u:cu", "InterlockedAdd"), PLANISH_COUNTER("atomicCounterSubtract", "u:cu", "InterlockedAdd(a, -b)"),
    PLANISH_COUNTER("atomicCounterMin", "u:cu", "InterlockedMin"), PLANISH_COUNTER("atomicCounterMax", "u:cu", "InterlockedMax"),
    PLANISH_COUNTER("atomicCounterAnd", "u:cu", "InterlockedAnd"), PLANISH_COUNTER("atomicCounterOr", "u:cu", "InterlockedOr"),
    PLANISH_COUNTER("atomicCounterXor", "u:cu", "InterlockedXor"), PLANISH_COUNTER("atomicCounterExchange", "u:cu", "InterlockedExchange"),
    PLANISH_COUNTER("atomicCounterCompSwap", "u:cuu", "InterlockedCompareExchange"),
#undef PLANISH_COUNTER

    // The specification lets a group be one invocation.
    {"anyInvocation", "b:b", "!!a", Need::glsl460}, {"allInvocations", "b:b", "!!a", Need::glsl460},
    {"allInvocationsEqual", "b:b", "a == a", Need::glsl460}, {"anyInvocationARB", "b:b", "!!a", Need::group_vote},
    {"allInvocationsARB", "b:b", "!!a", Need::group_vote}, {"allInvocationsEqualARB", "b:b", "a == a", Need::group_vote},
};
// clang-format on

constexpr NameIndex own_intrinsic_index(own_intrinsics);
constexpr NameIndex function_index(function_table);

}  // namespace

std::span<const BuiltinFunction> find_builtin_functions(std::string_view name) {
    const BuiltinFunction* const first = function_index.find(name);
    const BuiltinFunction* end = first;
    while (end && end != std::end(function_table) && end->text == name) ++end;
    return {first, end};
}

std::span<const BuiltinFunction> builtin_functions() {
    return function_table;
}

const Intrinsic& intrinsic_named(std::string_view name) {
    const Intrinsic* own = own_intrinsic_index.find(name);
    return own ? *own : *find_intrinsic(name);
}

}  // namespace planish::compiler::glsl
