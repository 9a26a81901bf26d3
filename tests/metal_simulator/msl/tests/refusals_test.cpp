// One text that breaks each rule, of the lint and of the stand-in library.
#include <fmt/core.h>

#include "metal_simulator/msl/tests/source.h"

namespace planish::air {
namespace {

struct Refusal {
    const char* text;
    const char* message;
};

/// `frame` has the text's place marked with {}.
void expect_refused(const char* frame, std::initializer_list<Refusal> rows) {
    for (const Refusal& row : rows) {
        const auto library = Library::compile(with_header(fmt::format(fmt::runtime(frame), row.text)));
        ASSERT_FALSE(library) << row.text;
        EXPECT_THAT(library.error().message,
                    ::testing::AllOf(::testing::HasSubstr(row.message), ::testing::HasSubstr("program_source:3: ")))
            << row.text;
    }
}

TEST(MslRefusals, WhatMetalLeavesOutOfCpp) {
    expect_refused("{}", {
                             {"void f() { double x; }", "'double' is not supported"},
                             {"void f() { long long x; }", "'long' is not supported"},
                             {"void f() { goto end; end:; }", "'goto' is not supported"},
                             {"void f() { auto g = [](int x) { return x; }; }", "lambda"},
                             {"struct A {}; struct B : A {};", "derived class"},
                             {"void f() { if constexpr (true) {} }", "before C++17"},
                             {"void main() {}", "cannot be the name"},
                             {"void f() { static int x; }", "not allowed in a function"},
                             {"void f() { f(; }", "extraneous '}'"},
                             {"void f() {", "never closed"},
                             {"#include <math.h>", "not found"},
                         });
    EXPECT_THAT(Library::compile("using namespace metal;").error().message, ::testing::HasSubstr("undeclared"));
}

TEST(MslRefusals, AddressSpaces) {
    expect_refused("{}", {
                             {"void f(float* x) {}", "pointer type must have explicit address space"},
                             {"struct S {}; void f(const S& x) {}", "reference type must have explicit address space"},
                             {"void f(array<int, 2>& x) {}", "reference type must"},
                             {"void f(float4x4 (&x)[2]) {}", "reference type must"},
                             {"float x = 1;", "must be in the constant address space"},
                             {"constant float x;", "must be initialized"},
                             {"void f() { threadgroup float x; }", "outside a kernel"},
                             {"kernel void f() { threadgroup float x = 0; }", "cannot have an initializer"},
                             {"void f(device float& x) { thread float& y = x; }", "address space"},
                             {"void f(constant float* x) { const device float* y = x; }", "cannot initialize"},
                             {"void f(threadgroup float* x) { device float* y = x; }", "cannot initialize"},
                             {"void f(constant float& x) { x = 1; }", "cannot assign"},
                             {"void f(thread atomic_int* x) { atomic_load_explicit(x, memory_order_relaxed); }",
                              "no matching function"},
                         });
}

TEST(MslRefusals, Expressions) {
    expect_refused("void f(float4 v, int4 n, float x, texture2d<float> t, sampler s) {{ {}; }}",
                   {
                       {"v = n", "incompatible type"},
                       {"float3 w = v", "cannot initialize"},
                       {"v + v.xyz", "not permitted"},
                       {"v * n", "conversion"},
                       {"x = v", "incompatible type"},
                       {"n = v < v", "incompatible type"},
                       {"v = v < v ? v : -v", "to 'bool'"},
                       {"float4(v.xy, x)", "deleted"},
                       {"float4(v, x)", "no matching"},
                       {"float3(v)", "no matching"},
                       {"float4(1, 2, 3)", "ambiguous"},
                       {"bool3(true, false)", "number of components"},
                       {"bool2(true).xz", "vector lacks"},
                       {"x % x", "invalid operands"},
                       {"length(x)", "ambiguous"},
                       {"dot(n, n)", "no matching"},
                       {"max(x, 1)", "ambiguous"},
                       {"sqrt(2)", "ambiguous"},
                       {"precise::min(n, n)", "no matching"},
                       {"as_type<float2>(x)", "one size"},
                       {"thread float& y = v.x", "cannot bind to vector element"},
                       {"modf(x, v.x)", "cannot bind"},
                       {"float3x3(float4x4(1))", "no matching"},
                       {"float3x3(1) * v", "cannot convert"},
                       {"matrix<int, 2, 2> m", "floats or halves"},
                       {"t.sample(s, v.xyz)", "no matching"},
                       {"t.sample(s, v.xy, int2(0), 1)", "no matching"},
                       {"t.read(n.xy)", "no matching"},
                       {"t.write(v, uint2(0))", "no matching"},
                       {"t.sample_compare(s, v.xy, x)", "no matching"},
                       {"t.get_array_size()", "no matching"},
                       {"texture2d<float, access::write>().read(uint2(0))", "no matching"},
                       {"texture2d_ms<float>().read(uint2(0))", "no matching"},
                       {"texture2d<float4> u", "cannot hold this type"},
                       {"t.atomic_load(uint2(0))", "needs Metal 3.1"},
                   });
}

TEST(MslRefusals, Parameters) {
    expect_refused("kernel void f({}) {{}}",
                   {
                       {"device int* a [[bufer(0)]]", "unknown attribute"},
                       {"device int* a [[buffer(31)]]", "between 0 and 30"},
                       {"device int* a [[buffer(-1)]]", "not negative"},
                       {"device int* a [[buffer(1)]], constant int& b [[buffer(1)]]", "it is taken"},
                       {"thread int* a [[buffer(0)]]", "device or constant"},
                       {"int a [[buffer(0)]]", "pointer or reference"},
                       {"device int* a", "without a [[buffer(n)]]"},
                       {"texture2d<float> t [[texture(128)]]", "between 0 and 127"},
                       {"array<sampler, 2> s [[sampler(15)]]", "between 0 and 14"},
                       {"array<sampler, 17> s [[sampler(0)]]", "from 1 to 16"},
                       {"array<sampler, 2> s [[sampler(0)]], sampler u [[sampler(1)]]", "it is taken"},
                       {"sampler s [[texture(0)]]", "no texture"},
                       {"texture2d<float> t [[sampler(0)]]", "no sampler"},
                       {"uint a", "needs an attribute"},
                       {"uint a [[vertex_id]]", "cannot have the attribute 'vertex_id'"},
                       {"int3 a [[thread_position_in_grid]]", "type that is not valid"},
                       {"uint a [[thread_position_in_grid]], uint b [[thread_position_in_grid]]", "it is taken"},
                       {"uint a [[thread_position_in_grid]], uint2 b [[threads_per_grid]]", "as many components"},
                   });
}

TEST(MslRefusals, StageInterfaces) {
    expect_refused("struct S {{ {}; }}; vertex void f(S s [[stage_in]]) {{}}",
                   {
                       {"float a", "needs the attribute 'attribute'"},
                       {"float a [[attribute(31)]]", "between 0 and 30"},
                       {"float a [[attribute(1)]]; float b [[attribute(1)]]", "it is taken"},
                       {"float2x2 a [[attribute(0)]]", "cannot be a stage's input"},
                       {"bool a [[attribute(0)]]", "cannot be a stage's input"},
                   });
    expect_refused("struct S {{ {}; }}; vertex S f() {{ return {{}}; }}",
                   {
                       {"float a", "must return a [[position]]"},
                       {"float3 a [[position]]", "type that is not valid"},
                       {"float a [[clip_distance]] [9]", "too many clip distances"},
                       {"float a[2]", "cannot be a stage's input or output"},
                       {"float a [[user(x)]]; float b [[user(x)]]", "it is taken"},
                       {"interpolant<float, interpolation::perspective> a", "outside a fragment's input"},
                   });
    std::string wide;
    for (int i = 0; i < 32; ++i) wide += fmt::format("float4 a{};", i);
    expect_refused("struct S {{ {}; }}; fragment void f(S s [[stage_in]]) {{}}",
                   {
                       {"int a [[center_perspective]]", "must be flat"},
                       {"float a [[flat, centroid_perspective]]", "more than one way"},
                       {wide.c_str(), "past 124 components"},
                   });
    expect_refused("struct S {{ {}; }}; [[early_fragment_tests]] fragment S f() {{ return {{}}; }}",
                   {
                       {"float4 a", "needs the attribute 'color'"},
                       {"float4 a [[color(8)]]", "between 0 and 7"},
                       {"float4 a [[color(1), index(1)]]", "not of color(0)"},
                       {"float a [[depth]]", "needs depth(any)"},
                       {"float a [[depth(any)]]", "with [[early_fragment_tests]]"},
                   });
}

TEST(MslRefusals, EntryPointsAndConstants) {
    expect_refused(
        "{}",
        {
            {"void g() { discard_fragment(); } kernel void f() { g(); }", "only be used in a fragment function"},
            {"vertex float4 f() { return dfdx(1.0); }", "only be used in a fragment function"},
            {"fragment void f() { threadgroup_barrier(mem_flags::mem_none); }", "only be used in a kernel"},
            {"kernel float f() { return 0; }", "must return void"},
            {"vertex void f(float a [[stage_in]]) {}", "use a struct"},
            {"[[early_fragment_tests]] vertex void f() {}", "cannot have the attribute"},
            {"kernel void f() {} vertex void f(uint a [[vertex_id]]) {}", "two entry points"},
            {"constant int a [[function_constant(0)]]; constant int b [[function_constant(0)]];", "index of another"},
            {"constant int a [[function_constant(65536)]];", "between 0 and 65535"},
            {"constant int a [[function_constant(0)]] = 1;", "cannot have an initializer"},
            {"constant float2x2 a [[function_constant(0)]];", "no scalar or vector"},
            {"constant int a [[function_constant(0)]]; void f() { float b[a] = {}; }", "not a constant expression"},
        });
}

TEST(MslRefusals, ACheckTellsWhichTextsAreAtFault) {
    const std::string texts[] = {with_header("void f() {}"), with_header("double f();"),
                                 with_header("/* a\nb */ int f() {\r\n return g; }"),
                                 with_header("void g() {} // last")};
    const std::vector<Result<void>> results = check(texts);
    EXPECT_TRUE(results.at(0));
    EXPECT_FALSE(results.at(1));
    EXPECT_THAT(results.at(2).error().message, ::testing::StartsWith("program_source:5: error: use of undeclared"));
    EXPECT_TRUE(results.at(3));
}

}  // namespace
}  // namespace planish::air
