#include "shaders.h"

#include <fmt/core.h>

#include <cmath>

namespace planish::bench {
namespace {

constexpr char declarations[] = R"(
cbuffer Draw : register(b0) {
    row_major float4x4 projection, world;
    float4 uv_scale_offset, material, environment_color, fog_color, fog_range, texel_size, texture_window;
    uint alpha_reference, color_reference, color_mask, palette_mask;
};
cbuffer Lights : register(b1) {
    float4 ambient, specular_power;
    float4 light_position[4], light_direction[4], light_attenuation[4], light_diffuse[4], light_specular[4];
};
cbuffer Bones : register(b2) { row_major float4x4 bones[4]; };
Texture2D image : register(t0);
Texture2D second_image : register(t1);
SamplerState smooth : register(s0);
struct Vertex {
    float3 position : POSITION; float3 normal : NORMAL; float2 uv : TEXCOORD; float4 color : COLOR;
    float4 weights : BLENDWEIGHT;
};
struct Varyings {
    float4 position : SV_Position; float3 uv : TEXCOORD0; float4 color : COLOR0; float3 highlight : COLOR1;
    float fog : TEXCOORD1; float3 normal : TEXCOORD2; float3 place : TEXCOORD3;
};
)";

bool one_in(uint32_t count, std::mt19937& random) {
    return random() % count == 0;
}

template <size_t Count>
const char* any_of(const char* const (&choices)[Count], std::mt19937& random) {
    return choices[random() % Count];
}

std::string vertex_shader(const std::string& body) {
    return fmt::format("{}Varyings main(Vertex v) {{\nVaryings o = (Varyings)0;\n{}return o;\n}}\n", declarations,
                       body);
}

std::string pixel_shader(const std::string& body, const char* functions = "") {
    return fmt::format("{}{}float4 main(Varyings i) : SV_Target {{\n{}return v;\n}}\n", declarations, functions, body);
}

/// Adds a directional, point or spot light to `diffuse` and `highlight`, from `normal` and `place`.
std::string light(const std::string& index, std::mt19937& random) {
    const uint32_t type = random() % 3;
    std::string text = type == 0 ? "float3 to_light = normalize(light_position[{0}].xyz);\nfloat scale = 1;\n" : R"(
        float3 to_light = light_position[{0}].xyz - place;
        float range = length(to_light);
        to_light /= range;
        float scale = saturate(1 / dot(light_attenuation[{0}].xyz, float3(1, range, range * range)));
    )";
    if (type == 2)
        text += R"(
        float angle = dot(normalize(light_direction[{0}].xyz), to_light);
        scale *= angle >= light_direction[{0}].w ? pow(max(angle, 0.0001), light_attenuation[{0}].w) : 0;
    )";
    text += "float facing = dot(to_light, normal);\ndiffuse += light_diffuse[{0}].rgb * max(facing, 0) * scale;\n";
    if (one_in(2, random))
        text += R"(
        if (facing >= 0) {{
            float glint = dot(normalize(to_light + float3(0, 0, -1)), normal);
            if (glint > 0) highlight += light_specular[{0}].rgb * pow(glint, specular_power.x) * scale;
        }}
    )";
    return "{\n" + fmt::format(fmt::runtime(text), index) + "}\n";
}

std::string texture_lookup(std::mt19937& random) {
    std::string text = one_in(4, random) ? "float2 uv = i.uv.xy / i.uv.z;\n" : "float2 uv = i.uv.xy;\n";
    // Wrapping within a part of an atlas.
    if (one_in(5, random)) text += "uv = frac(uv / texture_window.xy) * texture_window.xy + texture_window.zw;\n";
    if (!one_in(5, random)) return text + "float4 t = image.Sample(smooth, uv);\n";
    if (one_in(2, random)) return text + "float4 t = from_palette(uv);\n";
    return text + R"(
        float2 texel = uv / texel_size.xy - 0.5, part = frac(texel), corner = (floor(texel) + 0.5) * texel_size.xy;
        float4 t = lerp(lerp(from_palette(corner), from_palette(corner + texel_size.xz), part.x),
                        lerp(from_palette(corner + texel_size.zy), from_palette(corner + texel_size.xy), part.x), part.y);
    )";
}

constexpr char material_functions[] = R"(
uint to_byte(float x) { return (uint)floor(x * 255 + 0.5); }
uint to_word(float3 c) { return to_byte(c.r) | to_byte(c.g) << 8 | to_byte(c.b) << 16; }
float4 from_palette(float2 uv) {
    uint index = to_byte(image.Load(int3(frac(uv) / texel_size.xy, 0)).r) >> 1 & palette_mask;
    return second_image.Load(int3(index, 0, 0));
}
)";

}  // namespace

std::string sprite_vertex_shader(std::mt19937& random) {
    std::string body = "o.position = mul(world, float4(v.position, 1));\no.fog = 1;\no.normal = v.normal;\n";
    body += any_of({"o.color = v.color;\n", "o.color = material;\n", "o.color = v.color * material;\n"}, random);
    body += any_of({"o.uv = float3(v.uv, 1);\n", "o.uv = float3(v.uv * uv_scale_offset.xy + uv_scale_offset.zw, 1);\n"},
                   random);
    return vertex_shader(body);
}

std::string mesh_vertex_shader(std::mt19937& random) {
    std::string body = "float4 position = float4(v.position, 1);\nfloat3 normal = v.normal;\n";
    if (one_in(3, random)) {
        body += "float4x4 skin = v.weights[0] * bones[0]";
        for (uint32_t bone = 1, count = 2 + random() % 3; bone < count; ++bone)
            body += fmt::format(" + v.weights[{0}] * bones[{0}]", bone);
        body += ";\nposition.xyz = mul(skin, position).xyz;\nnormal = mul((float3x3)skin, normal);\n";
    }
    body += R"(
        float3 place = o.place = mul(world, position).xyz;
        o.normal = normal = normalize(mul((float3x3)world, normal));
        o.position = mul(projection, float4(place, 1));
    )";
    body += any_of({"o.color = v.color;\n", "o.color = material;\n"}, random);
    if (const uint32_t lights = random() % 4) {
        body += "float3 diffuse = ambient.rgb, highlight = 0;\n";
        for (uint32_t i = 0; i < lights; ++i) body += light(std::to_string(i), random);
        body += "o.color.rgb = saturate(o.color.rgb * diffuse);\no.highlight = saturate(highlight);\n";
    }
    body += any_of({"o.uv = float3(v.uv * uv_scale_offset.xy + uv_scale_offset.zw, 1);\n",
                    "o.uv = float3(v.uv * uv_scale_offset.xy, 1);\n",
                    "o.uv = float3(place.xy * uv_scale_offset.xy, 1 + 0.1 * place.z);\n",
                    "o.uv = float3(0.5 + 0.5 * dot(normalize(light_position[0].xyz), normal),\n"
                    "              0.5 + 0.5 * dot(normalize(light_position[1].xyz), normal), 1);\n"},
                   random);
    return vertex_shader(body + any_of({"o.fog = 1;\n", "o.fog = (fog_range.x - place.z) * fog_range.y;\n"}, random));
}

std::string material_pixel_shader(std::mt19937& random) {
    std::string body = "float4 p = i.color;\n";
    if (one_in(6, random)) {
        body += "float3 normal = normalize(i.normal), place = i.place, diffuse = ambient.rgb, highlight = 0;\n";
        body += "for (int n = 0; n < 2; ++n) " + light("n", random) + "p.rgb = p.rgb * diffuse + highlight;\n";
    }
    if (one_in(8, random)) {
        body += "float4 v = p;\n";
    } else {
        body += texture_lookup(random);
        body += any_of({"float4 v = p * t;\n", "float4 v = float4(p.rgb * t.rgb, p.a);\n",
                        "float4 v = float4(lerp(p.rgb, t.rgb, t.a), p.a);\n",
                        "float4 v = float4(lerp(p.rgb, environment_color.rgb, t.rgb), p.a * t.a);\n", "float4 v = t;\n",
                        "float4 v = float4(p.rgb + t.rgb, p.a * t.a);\n"},
                       random);
    }
    if (one_in(4, random)) body += "v.rgb = saturate(v.rgb * 2);\n";
    if (one_in(3, random)) body += "v.rgb += i.highlight;\n";
    if (one_in(2, random))
        body += any_of({"if (v.a < 0.002) discard;\n", "if (to_byte(v.a) <= alpha_reference) discard;\n"}, random);
    if (one_in(2, random)) body += "v.rgb = lerp(fog_color.rgb, v.rgb, saturate(i.fog));\n";
    if (one_in(10, random)) body += "if ((to_word(saturate(v.rgb)) & color_mask) == color_reference) discard;\n";
    return pixel_shader(body, material_functions);
}

std::string glow_pixel_shader(std::mt19937& random) {
    const int radius = 3 + static_cast<int>(random() % 3);
    std::string body = "float4 v = 0;\n";
    for (int tap = -radius; tap <= radius; ++tap) {
        body +=
            fmt::format("v += {:.4f} * max(image.Sample(smooth, i.uv.xy + float2({}, 0) * texel_size.xy) - 0.4, 0);\n",
                        std::exp(-2.0 * tap * tap / (radius * radius)) / radius, 2 * tap);
    }
    return pixel_shader(body);
}

std::string composite_pixel_shader(std::mt19937& random) {
    std::string body = "float4 v = image.Sample(smooth, i.uv.xy) + second_image.Sample(smooth, i.uv.xy);\n";
    if (one_in(2, random))
        body += "v.rgb = lerp(dot(v.rgb, float3(0.299, 0.587, 0.114)), v.rgb, 1.2) * 2.5 * material.rgb;\n";
    if (one_in(2, random)) body += "v.rgb *= 1 - 0.6 * smoothstep(0.4, 0.8, distance(i.uv.xy, 0.5));\n";
    if (one_in(2, random)) body += "v.rgb = pow(saturate(v.rgb), 0.9);\n";
    return pixel_shader(body);
}

}  // namespace planish::bench
