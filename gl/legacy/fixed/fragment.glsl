// Fixed-function fragment processing: sections 3.9.16 to 3.11 of OpenGL 3.3's compatibility profile. The link adds the
// alpha test, the polygon stipple and sprites. options.h packs the options. UNITS is how many texture units it has, and
// each reads 2D and rectangle textures. SAMPLE_FURTHER0 and so on add SAMPLE_OTHER_TARGETS, COMPARE, both or neither.
#version 450 compatibility

layout(constant_id = 0) const uint fog = 0u;
const uint linear_fog = 1u, exp_fog = 2u, exp2_fog = 3u;
layout(constant_id = 1) const bool color_sum = false;
layout(constant_id = 2) const bool clamps = true;
layout(constant_id = 3) const bool smooth_points = false;
// The source that holds the pixels of glDrawPixels, if any. They are depths with WRITES_DEPTH, and otherwise colours.
layout(constant_id = 4) const uint image = 0u;

// How a unit is sampled: one of these, from bit 4 the GL_DEPTH_TEXTURE_MODE of a comparison, and from bit 6 the axes
// that have GL_CLAMP.
const uint plane = 1u, rectangle = 2u, line = 3u, volume = 4u, cube = 5u;
const uint compared_plane = 6u, compared_rectangle = 7u, compared_line = 8u;
const uint luminance = 0u, intensity = 1u, alpha = 2u, red = 3u;

// A combiner: a function in bits 0 to 3, the scale's logarithm in 4 and 5, and from bit 6 three arguments. Each has four
// bits of source, one for taking its alpha, and one for subtracting it from 1. Zero leaves the colour as it is.
const uint replace = 1u, modulate = 2u, add = 3u, add_signed = 4u, interpolate = 5u, subtract = 6u, dot3_rgb = 7u,
           dot3_rgba = 8u;
const uint previous = 0u, primary = 1u, constant = 2u, first_texture = 3u;

#define DECLARE_UNIT(n)                                                \
    layout(constant_id = 5 + 3 * n) const uint sampling##n = 0u;       \
    layout(constant_id = 6 + 3 * n) const uint color_combiner##n = 0u; \
    layout(constant_id = 7 + 3 * n) const uint alpha_combiner##n = 0u; \
    uniform texture2D plane##n;                                        \
    uniform sampler filter##n;                                         \
    uniform texture1D line##n;                                         \
    uniform texture3D volume##n;                                       \
    uniform textureCube cube##n;                                       \
    uniform texture2D compared_plane##n;                               \
    uniform texture1D compared_line##n;                                \
    uniform samplerShadow comparison##n;
FOR_EACH_UNIT(DECLARE_UNIT)

vec4 sources[first_texture + UNITS];

vec4 clamped(vec4 color) {
    return clamps ? clamp(color, 0.0, 1.0) : color;
}

vec4 widen(float passed, uint sampling) {
    const uint mode = sampling >> 4 & 3u;
    if (mode == alpha) return vec4(0, 0, 0, passed);
    if (mode == red) return vec4(passed, 0, 0, 1);
    return vec4(passed, passed, passed, mode == intensity ? passed : 1.0);
}

vec3 wrapped(vec3 at, uint sampling) {
    return mix(at, clamp(at, 0.0, 1.0), bvec3(uvec3(sampling) & uvec3(64, 128, 256)));
}

#define COMPARE(n)                                                                                       \
    if (how == compared_rectangle) {                                                                     \
        at.st /= vec2(textureSize(sampler2DShadow(compared_plane##n, comparison##n), 0));                \
        at = wrapped(at, sampling##n);                                                                   \
    }                                                                                                    \
    if (how == compared_plane || how == compared_rectangle)                                              \
        texel = widen(texture(sampler2DShadow(compared_plane##n, comparison##n), at), sampling##n);      \
    if (how == compared_line) texel = widen(texture(sampler1DShadow(compared_line##n, comparison##n), at), sampling##n);

#define SAMPLE_OTHER_TARGETS(n)                                                                          \
    if (how == line) texel = texture(sampler1D(line##n, filter##n), at.s);                               \
    if (how == volume) texel = texture(sampler3D(volume##n, filter##n), at);                             \
    if (how == cube) texel = texture(samplerCube(cube##n, filter##n), gl_TexCoord[n].stp);

// Drivers clamp what each environment gives but not its texels, and programs scale signed and float textures with it.
#define SAMPLE(n)                                                                                \
    if (sampling##n != 0u) {                                                                     \
        const uint how = sampling##n & 15u;                                                      \
        vec3 at = gl_TexCoord[n].stp / gl_TexCoord[n].q;                                         \
        vec4 texel = vec4(0);                                                                    \
        if (how == rectangle) at.st /= vec2(textureSize(sampler2D(plane##n, filter##n), 0));     \
        if (sampling##n >= 64u && how != compared_rectangle) at = wrapped(at, sampling##n);      \
        if (how == plane || how == rectangle) texel = texture(sampler2D(plane##n, filter##n), at.st); \
        SAMPLE_FURTHER##n                                                                        \
        sources[first_texture + n] = texel;                                                      \
    }

vec4 argument(uint bits) {
    vec4 value = sources[bits & 15u];
    if ((bits & 16u) != 0u) value = value.aaaa;
    return (bits & 32u) != 0u ? 1.0 - value : value;
}

vec4 combine(uint combiner) {
    const vec4 a = argument(combiner >> 6), b = argument(combiner >> 12), c = argument(combiner >> 18);
    const uint function = combiner & 15u;
    vec4 result = a;
    if (function == modulate) result = a * b;
    if (function == add) result = a + b;
    if (function == add_signed) result = a + b - 0.5;
    if (function == interpolate) result = mix(b, a, c);
    if (function == subtract) result = a - b;
    if (function >= dot3_rgb) result = vec4(4.0 * dot(a.rgb - 0.5, b.rgb - 0.5));
    return result * float(1u << (combiner >> 4 & 3u));
}

void apply_environment(uint color_combiner, uint alpha_combiner, vec4 color) {
    sources[constant] = color;
    vec4 result = combine(color_combiner);
    if ((color_combiner & 15u) != dot3_rgba) result.a = combine(alpha_combiner).a;
    sources[previous] = clamped(result);
}

/// How much of the colour is left.
float fog_factor(float range) {
    const float depth = gl_Fog.density * range;
    if (fog == linear_fog) return (gl_Fog.end - range) * gl_Fog.scale;
    return exp(fog == exp_fog ? -depth : -depth * depth);
}

/// How much of the pixel lies in the disc that the point's square holds.
float point_coverage() {
    const float size = 1.0 / abs(dFdx(gl_PointCoord.x));
    return clamp((0.5 - distance(gl_PointCoord, vec2(0.5))) * size + 0.5, 0.0, 1.0);
}

void main() {
    sources[previous] = sources[primary] = gl_Color;
    FOR_EACH_UNIT(SAMPLE)
#ifdef WRITES_DEPTH
    gl_FragDepth = clamped(sources[image]).r;
#else
    if (image != 0u) sources[previous] = sources[primary] = clamped(sources[image]);
#endif
#define APPLY(n) if (color_combiner##n != 0u) apply_environment(color_combiner##n, alpha_combiner##n, gl_TextureEnvColor[n]);
    FOR_EACH_UNIT(APPLY)

    vec4 color = sources[previous];
    if (color_sum) color = clamped(color + vec4(gl_SecondaryColor.rgb, 0));
    if (fog != 0u) color.rgb = mix(gl_Fog.color.rgb, color.rgb, clamp(fog_factor(abs(gl_FogFragCoord)), 0.0, 1.0));
    if (smooth_points) {
        const float coverage = point_coverage();
        if (coverage == 0.0) discard;
        color.a *= coverage;
    }
    gl_FragColor = color;
}
