#include "present/color_conversion.h"

#include <fmt/core.h>

namespace planish::present {
namespace {

constexpr float scrgb_white_nits = 80;
constexpr float hdr10_white_nits = 203;  // ITU-R BT.2408's reference white.

// Each Encoding has a function to and from nits with BT.709 primaries. The curves are those of IEC 61966-2-1 and SMPTE
// ST 2084. The matrices follow from the primaries of BT.709 and BT.2020, as in ITU-R BT.2087.
constexpr std::string_view conversion_source = R"hlsl(
Texture2D frame : register(t0);
SamplerState bilinear : register(s0);

static const float m1 = 2610.0 / 16384, m2 = 2523.0 / 32, c1 = 107.0 / 128, c2 = 2413.0 / 128, c3 = 2392.0 / 128;
static const float3x3 bt709_to_bt2020 = {
    0.627404, 0.329283, 0.043313,  0.069097, 0.919540, 0.011362,  0.016391, 0.088013, 0.895595};
static const float3x3 bt2020_to_bt709 = {
    1.660491, -0.587641, -0.072850,  -0.124550, 1.132900, -0.008349,  -0.018151, -0.100579, 1.118730};

float3 from_linear(float3 value) { return value * WHITE_NITS; }
float3 from_linear_scrgb(float3 value) { return value * 80; }
float3 to_linear_scrgb(float3 nits) { return nits / 80; }

float3 from_srgb(float3 value) {
    value = saturate(value);
    return from_linear(value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4));
}

float3 to_srgb(float3 nits) {
    float3 light = clamp(nits / WHITE_NITS, 0, 1e6);
#if KEEP_HUE
    light /= max(1, max(light.r, max(light.g, light.b)));
#endif
    light = saturate(light);
    return light <= 0.0031308 ? light * 12.92 : 1.055 * pow(light, 1 / 2.4) - 0.055;
}

float3 from_pq(float3 value) {
    float3 root = pow(saturate(value), 1 / m2);
    return mul(bt2020_to_bt709, 10000 * pow(max(root - c1, 0) / (c2 - c3 * root), 1 / m1));
}

float3 to_pq(float3 nits) {
    float3 power = pow(saturate(mul(bt709_to_bt2020, nits) / 10000), m1);
    return pow((c1 + c2 * power) / (1 + c3 * power), m2);
}

struct Corner {
    float4 position : SV_Position;
    float2 uv : TEXCOORD0;
};

Corner cover(uint vertex : SV_VertexID) {
    Corner corner;
    corner.uv = float2(vertex & 1, vertex >> 1) * 2;
    corner.position = float4(corner.uv * float2(2, -2) + float2(-1, 1), 0, 1);
    if (BOTTOM_UP) corner.uv.y = 1 - corner.uv.y;
    return corner;
}

float4 convert(Corner corner) : SV_Target {
    float3 value = frame.SampleLevel(bilinear, corner.uv, 0).rgb;
    return float4(CONVERT(value), 1);
}
)hlsl";

constexpr std::string_view encoding_names[] = {"srgb", "linear", "linear_scrgb", "pq"};
constexpr Encoding display_encodings[] = {Encoding::srgb, Encoding::linear_scrgb, Encoding::pq};

Encoding frame_encoding(Format format, ColorSpace space) {
    if (info(format).name.ends_with("float")) {
        return space == ColorSpace::srgb ? Encoding::linear : Encoding::linear_scrgb;
    }
    return space == ColorSpace::hdr10 && info(format).kind != FormatKind::srgb ? Encoding::pq : Encoding::srgb;
}

}  // namespace

ColorSpace choose_color_space(ColorSpace wanted, backend::ColorSpaces offered) {
    if (wanted == ColorSpace::srgb) return wanted;
    for (const ColorSpace space : {wanted, ColorSpace::scrgb, ColorSpace::hdr10}) {
        if (offered[size_t(space)]) return space;
    }
    return ColorSpace::srgb;
}

Conversion choose_conversion(Format format, ColorSpace frames, ColorSpace display, float white_nits) {
    if (white_nits == 0) white_nits = frames == ColorSpace::hdr10 ? hdr10_white_nits : scrgb_white_nits;
    return {frame_encoding(format, frames), display_encodings[size_t(display)], white_nits};
}

Result<backend::ShowShaders> compile_conversion(const Conversion& conversion, bool bottom_up) {
    const auto [from, to, white_nits] = conversion;
    const std::string expression =
        from == to ? "value"
                   : fmt::format("to_{}(from_{}(value))", encoding_names[size_t(to)], encoding_names[size_t(from)]);
    // HDR that is too bright for sRGB is dimmed as a whole. Standard-range floats clip by channel, as a target does.
    const SourceDesc desc{.defines = {{"CONVERT(value)", expression},
                                      {"WHITE_NITS", fmt::format("{:e}", white_nits)},
                                      {"BOTTOM_UP", bottom_up ? "1" : "0"},
                                      {"KEEP_HUE", from == Encoding::linear ? "0" : "1"}}};
    const auto source = ShaderSource::parse(conversion_source, "<presenter>", desc);
    if (!source) return source.error();
    auto vertex = source->compile("cover", Stage::vertex);
    if (!vertex) return vertex.error();
    auto pixel = source->compile("convert", Stage::pixel);
    if (!pixel) return pixel.error();
    return backend::ShowShaders{std::move(*vertex), std::move(*pixel)};
}

}  // namespace planish::present
