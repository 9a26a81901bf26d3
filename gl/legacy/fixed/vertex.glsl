// Fixed-function vertex processing: sections 2.12 to 2.14 of OpenGL 3.3's compatibility profile.
// options.h packs the options, and uniforms.cpp gives the uniforms. UNITS is how many texture coordinates it has.
#version 450 compatibility

layout(constant_id = 0) const bool lighting = false;
layout(constant_id = 1) const bool two_sided = false;
layout(constant_id = 2) const bool local_viewer = false;
layout(constant_id = 3) const bool separate_specular = false;
layout(constant_id = 4) const bool normalizes = false;
layout(constant_id = 5) const uint color_material = 0u;  // A bit for each colour of the front material, then the back.
layout(constant_id = 6) const uint light_count = 0u;
layout(constant_id = 7) const uint positional_lights = 0u;  // A bit for each.
layout(constant_id = 8) const uint spot_lights = 0u;
layout(constant_id = 9) const uint fog = 0u;
const uint fog_from_depth = 1u, fog_from_coordinate = 2u, fog_from_range = 3u, fog_from_z = 4u;
layout(constant_id = 10) const bool attenuates_points = false;
layout(constant_id = 11) const uint texture_matrices = 0u;  // A bit for each that is not the identity.
layout(constant_id = 12) const bool in_clip_space = false;
layout(constant_id = 13) const bool offsets_depths = false;  // By the alpha of the second colour.

// Four bits for each of s, t, r and q.
#define DECLARE_UNIT(n) layout(constant_id = 14 + n) const uint generation##n = 0u;
FOR_EACH_UNIT(DECLARE_UNIT)
const uint object_linear = 1u, eye_linear = 2u, sphere_map = 3u, reflection_map = 4u, normal_map = 5u;

struct Material {
    vec4 emission, ambient, diffuse, specular;
    float shininess;
};

struct Light {
    vec4 ambient, diffuse, specular;
    vec3 position;  // A unit vector, unless the light is positional.
    float spot_exponent;
    vec3 spot_direction;
    float spot_cosine;
    vec3 attenuation;
};

struct Coordinates {
    mat4 matrix;
    mat4 planes;  // A column for each coordinate, in the space that its mode asks for.
};

struct Point {
    float size, least, most, is_whole;
    vec3 attenuation;
};

// A draw that has a new matrix uploads all the loose uniforms, so the others are in blocks.
uniform mat3 normal_matrix;  // With GL_RESCALE_NORMAL's factor.

layout(std140) uniform Lighting {
    vec4 scene_ambient;
    Material materials[2];
    Light lights[8];  // The enabled ones.
};

layout(std140) uniform Geometry {
    Point point;
    vec4 clip_planes[8];
    Coordinates coordinates[8];
};

#ifdef CLIPS
out float gl_ClipDistance[8];
#endif

vec4 eye;
vec3 normal;

/// OpenGL defines 0 to the power of 0 as 1.
float power(float base, float exponent) {
    return base > 0.0 ? exp2(exponent * log2(base)) : float(exponent == 0.0);
}

vec4 tracked(uint bit, vec4 color) {
    return (color_material >> bit & 1u) != 0u ? gl_Color : color;
}

void light(uint side, vec3 facing, out vec4 primary, out vec4 secondary) {
    const vec3 vertex = eye.xyz / eye.w;
    const vec3 to_viewer = local_viewer ? -normalize(vertex) : vec3(0, 0, 1);
    vec3 ambient = scene_ambient.rgb, diffuse = vec3(0), specular = vec3(0);
    for (uint i = 0u; i < light_count; ++i) {
        vec3 to_light = lights[i].position;
        float strength = 1.0;
        if ((positional_lights >> i & 1u) != 0u) {
            to_light -= vertex;
            const float squared = dot(to_light, to_light), inverse = inversesqrt(max(squared, 1e-30));
            to_light *= inverse;
            strength = 1.0 / dot(lights[i].attenuation, vec3(1, squared * inverse, squared));
        }
        if ((spot_lights >> i & 1u) != 0u) {
            const float cosine = -dot(to_light, lights[i].spot_direction);
            strength *= cosine >= lights[i].spot_cosine ? power(cosine, lights[i].spot_exponent) : 0.0;
        }
        const float incidence = max(dot(facing, to_light), 0.0);
        const float highlight = power(dot(facing, normalize(to_light + to_viewer)), materials[side].shininess);
        ambient += strength * lights[i].ambient.rgb;
        diffuse += strength * incidence * lights[i].diffuse.rgb;
        specular += (incidence > 0.0 ? strength * highlight : 0.0) * lights[i].specular.rgb;
    }
    const vec4 surface = tracked(4u * side + 2u, materials[side].diffuse);
    specular *= tracked(4u * side + 3u, materials[side].specular).rgb;
    primary.rgb = tracked(4u * side, materials[side].emission).rgb +
                  ambient * tracked(4u * side + 1u, materials[side].ambient).rgb + diffuse * surface.rgb;
    primary.a = surface.a;
    secondary = vec4(separate_specular ? specular : vec3(0), 1);
    if (!separate_specular) primary.rgb += specular;
}

vec4 generate(uint unit, uint modes, vec4 given) {
    const vec4 reflected = vec4(reflect(normalize(eye.xyz), normal), 0);
    const uvec4 mode = uvec4(modes) >> uvec4(0, 4, 8, 12) & 15u;
    vec4 result = mix(given, gl_Vertex * coordinates[unit].planes, equal(mode, uvec4(object_linear)));
    result = mix(result, eye * coordinates[unit].planes, equal(mode, uvec4(eye_linear)));
    result = mix(result, reflected * (0.5 / length(reflected.xyz + vec3(0, 0, 1))) + 0.5, equal(mode, uvec4(sphere_map)));
    result = mix(result, reflected, equal(mode, uvec4(reflection_map)));
    return mix(result, vec4(normal, 0), equal(mode, uvec4(normal_map)));
}

vec4 texture_coordinate(uint unit, uint modes, vec4 given) {
    if (modes != 0u) given = generate(unit, modes, given);
    if ((texture_matrices >> unit & 1u) != 0u) given = coordinates[unit].matrix * given;
    return given;
}

float point_size() {
    float size = point.size;
    if (attenuates_points) {
        const float range = length(eye.xyz);
        size *= inversesqrt(dot(point.attenuation, vec3(1, range, range * range)));
    }
    size = min(max(size, point.least), point.most);
    return point.is_whole != 0.0 ? max(floor(size + 0.5), 1.0) : size;
}

float fog_coordinate() {
    if (fog == fog_from_depth) return abs(eye.z);
    if (fog == fog_from_coordinate) return gl_FogCoord;
    if (fog == fog_from_range) return length(eye.xyz);
    return fog == fog_from_z ? eye.z : 0.0;
}

void main() {
    gl_Position = in_clip_space ? gl_Vertex : ftransform();
    if (offsets_depths) gl_Position.z += gl_SecondaryColor.a * gl_Position.w;
    eye = gl_ModelViewMatrix * gl_Vertex;
    normal = normal_matrix * gl_Normal;
    if (normalizes) normal *= inversesqrt(max(dot(normal, normal), 1e-30));

    vec4 primary = gl_Color, secondary = gl_SecondaryColor;
    if (lighting) light(0u, normal, primary, secondary);
    gl_FrontColor = primary;
    gl_FrontSecondaryColor = secondary;
    if (two_sided) light(1u, -normal, primary, secondary);
    gl_BackColor = primary;
    gl_BackSecondaryColor = secondary;

#define PASS_COORDINATE(n) gl_TexCoord[n] = texture_coordinate(n, generation##n, gl_MultiTexCoord##n);
    FOR_EACH_UNIT(PASS_COORDINATE)
    gl_FogFragCoord = fog_coordinate();
#ifdef CLIPS
    for (int i = 0; i < 8; ++i) gl_ClipDistance[i] = dot(clip_planes[i], eye);
#endif
    gl_PointSize = point_size();
}
