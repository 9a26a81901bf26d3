#include "compiler/hlsl/suggestions.h"

#include "base/text.h"
#include "compiler/hlsl/builtin_types.h"
#include "compiler/syntax/other_names.h"
#include "compiler/tree/intrinsics.h"
#include "compiler/tree/symbols.h"

namespace planish::compiler::hlsl {
namespace {

struct Translation {
    std::string_view glsl;
    std::string_view hlsl;
};

// clang-format off
constexpr Translation rewritten[] = {
    {"mod", "x - y * floor(x / y); fmod differs for negative numbers"},
    {"lessThan", "a < b"}, {"greaterThan", "a > b"}, {"lessThanEqual", "a <= b"}, {"greaterThanEqual", "a >= b"},
    {"equal", "a == b"}, {"notEqual", "a != b"}, {"matrixCompMult", "a * b"},
    {"gl_Position", "an output with the semantic SV_Position"},
    {"gl_FragCoord", "an input with the semantic SV_Position"},
    {"gl_FragColor", "an output with the semantic SV_Target"},
    {"gl_FragDepth", "an output with the semantic SV_Depth"},
    {"gl_FrontFacing", "an input with the semantic SV_IsFrontFace"},
    {"gl_VertexID", "an input with the semantic SV_VertexID"},
    {"gl_InstanceID", "an input with the semantic SV_InstanceID"},
    {"gl_GlobalInvocationID", "an input with the semantic SV_DispatchThreadID"},
};

constexpr std::string_view model_6_prefixes[] = {
    "Wave", "QuadRead", "QuadAny", "QuadAll", "int16_t", "uint16_t", "float16_t", "int64_t", "uint64_t", "int32_t",
    "uint32_t", "float32_t", "float64_t", "asfloat16", "asint16", "asuint16", "dot2add", "dot4add_", "RayQuery",
    "RaytracingAccelerationStructure", "ResourceDescriptorHeap", "NonUniformResourceIndex",
};
// clang-format on

std::string nearest_name(std::string_view text, Wanted wanted, const NameTable& names) {
    NearestName nearest(text);
    const Symbol::Kind kind = wanted == Wanted::value      ? Symbol::Kind::variable
                              : wanted == Wanted::function ? Symbol::Kind::function
                                                           : Symbol::Kind::type;
    for (const Name* name : names.slots()) {
        if (name && name->symbols && name->symbols->kind == kind && name->symbols->scope->open)
            nearest.consider(name->text);
    }
    if (wanted == Wanted::function) {
        for (const Intrinsic& intrinsic : intrinsics()) {
            if (!intrinsic.text.starts_with("__")) nearest.consider(intrinsic.text);
        }
    }
    if (wanted != Wanted::value) {
        for (const ObjectClass& object : object_classes()) nearest.consider(object.text);
        for (const Scalar scalar : {Scalar::float32, Scalar::int32, Scalar::uint32, Scalar::boolean, Scalar::half}) {
            for (uint32_t n = 1; n <= 4; ++n) {
                nearest.consider(to_string(scalar_or_vector(scalar, n)));
                nearest.consider(to_string(matrix_type(scalar, n, n)));
            }
        }
    }
    return nearest.suggestion();
}

}  // namespace

Failure undeclared(const Token& token, Wanted wanted, const NameTable& names) {
    const std::string_view text = token.text();
    if (token.name->excused) return {token.location};
    if (text == "asdouble") return unsupported(token.location, Feature::doubles);
    if (wanted == Wanted::function && (text == "select" || text == "and" || text == "or")) {
        return {token.location, fmt::format("no function '{}' is declared", text),
                "this is HLSL 2021's; here ?:, && and || work on each component"};
    }
    const char* noun = wanted == Wanted::value ? "variable" : wanted == Wanted::function ? "function" : "type";
    Failure failure{token.location, fmt::format("no {} '{}' is declared", noun, text)};
    if (const std::string_view own = hlsl_name_for(text); !own.empty())
        failure.note = fmt::format("this is GLSL's name; HLSL calls it '{}'", own);
    for (const Translation& row : rewritten) {
        if (row.glsl == text) failure.note = fmt::format("this is GLSL's name; in HLSL write {}", row.hlsl);
    }
    if (failure.note.empty()) failure.note = nearest_name(text, wanted, names);
    for (const std::string_view prefix : model_6_prefixes) {
        if ((failure.note.empty() || prefix.ends_with("_t")) && text.starts_with(prefix) && wanted != Wanted::value)
            return unsupported(token.location, Feature::model_6);
    }
    return failure;
}

}  // namespace planish::compiler::hlsl
