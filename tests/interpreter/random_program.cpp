#include "random_program.h"

#include <bit>
#include <map>
#include <random>
#include <string_view>

namespace planish::test {
namespace {

// A float variable holds sixteenths from -8 to 8, and no expression multiplies more than three such numbers.
constexpr std::string_view shared_declarations = R"(
cbuffer Uniforms : register(b0) { float4 reals[8]; int4 counts; float4x4 matrix4; };
Texture2D image : register(t0);
SamplerState nearest : register(s0);
ByteAddressBuffer words : register(t1);
static const float3 table[5] = {{1, 2, 3}, {-1, 0.5, 4}, {0, 0, 2}, {7, -7, 0.25}, {-3, 1, 1}};
static float4 a, b, c, local[4];
static int4 i, j;
static float scalars[6];
float4 snap(float4 x) { return floor(clamp(x, -8, 8) * 16) / 16; }
)";

/// `$` and a letter stand for any of that letter's rows. Those before a null row are the ones that end the recursion.
const std::map<char, std::vector<const char*>> grammar = {
    {'v', {"a", "b", "c"}},
    {'n', {"i", "j"}},
    {'l', {"x", "y", "z", "w"}},
    {'d', {"0", "1", "2", "3"}},
    {'k', {"1", "-1", "0.5", "2", "-0.25", "3", "0"}},
    {'o', {"<", "<=", ">", ">=", "==", "!="}},
    {'f',
     {"$v",
      "$v",
      "$v.$l$l$l$l",
      "$v.$l$l$l$l",
      "reals[$d]",
      "float4($v.$l$l, $k, $v.$l)",
      "(float4)$k",
      "float4(reals[$d].$l, $v.$l$l$l)",
      nullptr,
      "local[$n.$l & 3]",
      "local[counts.$l & 3]",
      "reals[$n.$l & 7]",
      "reals[counts.$l]",
      "table[uint($n.$l) % 5].xyzx",
      "scalars[uint($n.$l) % 6].xxxx",
      "$v[$n.$l & 3].xxxx",
      "(-$f)",
      "abs($f)",
      "float4($i % 8)",
      "min($f, $f)",
      "max($f, $f)",
      "saturate($f)",
      "frac($f)",
      "ceil($f)",
      "round($f)",
      "trunc($f)",
      "step($f, $f)",
      "($f $o $f ? $f : $f)",
      "($c ? $f : $f)",
      "image.Load(int3($n.$l$l & 3, $d & 1))"}},
    {'e',
     {"$f + $f", "$f - $f", "$f * $f", "$f * $f + $f", "$f - $f * $f", "$f * $f - $f", "lerp($f, $f, $f)", "$f / 4",
      "dot($f, $f)", "dot($v.$l$l, $v.$l$l) * $f", "dot(float3($v.$l$l, 1), ($f).xyz)", "mul($f, matrix4)",
      "mul(matrix4, $f)", "cross($v.$l$l$l, ($f).xyz).xyzz", "mul($f, float4x4(a, b, c, $f))", "$f"}},
    {'i',
     {"$n",
      "$n.$l$l$l$l",
      "counts",
      "int4($n.$l$l, $d, counts.$l)",
      nullptr,
      "($i + $i)",
      "($i - $i)",
      "($i * $i)",
      "($i & $i)",
      "($i | $i)",
      "($i ^ $i)",
      "(~$i)",
      "($i << $i)",
      "($i >> $i)",
      "int4(uint4($i) >> $d)",
      "($i / ($i | 1) / 3)",
      "int4(uint4($i) % uint4($i))",
      "min($i, $i)",
      "int4(max(uint4($i), 5))",
      "int4($f * 5)",
      "int4(uint4($f * 3))",
      "int4(countbits($i))",
      "int4($i $o $i)",
      "int4(words.Load4(($n.$l & 31) * 4))"}},
    {'c',
     {"$v.$l $o $v.$l", "$v.$l $o $k", "($n.$l & 1) != 0", "counts.$l $o $d", "reals[$d].$l $o $k", nullptr,
      "any($f $o $f)", "all($i $o $i)", "uint(($i).x) $o uint($n.$l)", "($c && $c)", "($c || $c)", "!($c)"}},
    {'s',
     {"$v = snap($e);",
      "$v = snap($e);",
      "$v.$l = snap($e).$l;",
      "$v.zx = snap($e).$l$l;",
      "$n = $i;",
      "$n.yzw = ($i).$l$l$l;",
      "local[$n.$l & 3] = $f;",
      "local[$d].$l = $v.$l;",
      "scalars[uint($n.$l) % 6] = $v.$l;",
      "$v[$n.$l & 3] = $v.$l;",
      nullptr,
      "if ($c) { $s $s }",
      "if ($c) { $s } else { $s $s }",
      "if ($c) { $s } else if ($c) { $s } else { $s }",
      "for (int n = 0; n < 3; ++n) { $s $j $n.$l += n; }",
      "for (int n = 0; n < counts.$l; ++n) { $j $s }",
      "for (int n = 0; n < ($n.$l & 3); ++n) { $s }",
      "{ int n = 0; do { $s $j } while (++n < 2 && $c); }",
      "{ int n = 0; while (true) { if (++n > 2) break; $j $s } $n.$l += n; }",
      "switch ($n.$l & 3) { case 0: $s break; case 1: case 3: $s if ($c) break; $s break; default: $s break; }",
      "switch (counts.$l) { case 1: $s break; case 2: $s break; }"}},
    {'j', {"if ($c) break;", "if ($c) continue;", "if ($c) { $s break; }", "if ($c) { if ($c) $r; $s }", ""}},
    {'r', {"return $f"}},
    // These need the whole quad, so they stand only where all lanes have met again.
    {'q',
     {"$v = snap(ddx_fine($f));", "$v = snap(ddy_fine($f));",
      "$v = image.Sample(nearest, (pixel * 2 + $d) / 8 + 0.01);",
      "$v = image.SampleLevel(nearest, $v.$l$l + 0.01, $d);", "if ($c) { if ($v.$l == $k) discard; }",
      "$v = image.SampleGrad(nearest, $v.$l$l + 0.01, float2(0.25, 0), float2(0, 0.25));"}},
};

constexpr std::string_view shared_functions = R"(
float4 first(inout float4 both) { $s if ($c) return both; both = $f; $s $r; }
float4 second() { $s $s if ($c) { float4 kept = $f; a = first(kept); c = kept; } $r; }
void start(float2 pixel) {
    a = pixel.xyxy * float4(0.5, -0.25, 0.125, 0.5) - float4(4, -2, 1, 3);
    b = frac(pixel.yxxy * 0.375) * 4 - 2;
    c = pixel.x - pixel.y > 0 ? a.wzyx : 1;
    i = int4(pixel, pixel.x * pixel.y, pixel.x - pixel.y);
    j = i.wzyx * 40503 >> 3;
}
uint4 finish() {
    float4 all = a + b * 3 + c * 7 + local[0] + local[1] * 2 + local[2] * 4 + local[3] * 5;
    return int4((all + scalars[0] + scalars[3] - scalars[5]) * 16) + i * 1021 + j * 65537;
}
)";

constexpr std::string_view random_pixel_main = R"(
uint4 main(float4 position : SV_Position) : SV_Target {
    float2 pixel = floor(position.xy);
    start(pixel);
    float4 kept = b;
    b = second(); $q
    c = first(kept); $q
    local[1] = kept;
    return finish();
})";

constexpr std::string_view random_vertex_main = R"(
void main(uint id : SV_VertexID, out float4 position : SV_Position, out nointerpolation uint4 result : TEXCOORD) {
    float2 pixel = uint2(id & 15, id >> 4);
    position = float4((pixel + 0.5) / float2(8, -8) + float2(-1, 1), 0, 1);
    start(pixel);
    b = second();
    result = finish();
})";

void expand(std::string_view pattern, std::mt19937& random, std::map<char, int> depths, std::string& text) {
    for (size_t at = 0; at < pattern.size(); ++at) {
        if (pattern[at] != '$') {
            text += pattern[at];
            continue;
        }
        const char letter = pattern[++at];
        const std::vector<const char*>& rows = grammar.at(letter);
        std::map<char, int> deeper = depths;
        size_t choices = 0;
        while (choices < rows.size() && (rows[choices] || depths[letter] < (letter == 's' ? 2 : 1))) ++choices;
        const char* row = nullptr;
        while (!row) row = rows[random() % choices];
        ++deeper[letter];
        expand(row, random, deeper, text);
    }
}

}  // namespace

std::string random_program(uint32_t seed, Stage stage) {
    std::mt19937 random(seed);
    std::string text(shared_declarations);
    expand(shared_functions, random, {}, text);
    expand(stage == Stage::pixel ? random_pixel_main : random_vertex_main, random, {}, text);
    return text;
}

std::vector<uint32_t> random_uniforms(uint32_t seed) {
    std::mt19937 random(seed);
    std::vector<uint32_t> words(4 * (8 + 1 + 4));
    for (size_t at = 0; at < words.size(); ++at)
        words[at] = at / 4 == 8 ? random() % 4 : std::bit_cast<uint32_t>(static_cast<float>(random() % 65) / 8 - 4);
    return words;
}

}  // namespace planish::test
