#include "legacy/fixed/shading.h"

#include "legacy/fixed/calls.h"
#include "legacy/fixed/derived.h"

namespace planish::gl {
namespace {

struct Illumination {
    Vec4 ambient{}, diffuse{}, specular{};
};

void add_light(const Light& light, const Vec3& vertex, const Vec3& normal, const Vec3& to_viewer, float shininess,
               Illumination& sum) {
    Vec3 to_light = xyz(light.position);
    float strength = 1;
    if (const float w = light.position[3]; w != 0) {
        to_light = add_scaled(add_scaled(Vec3{}, 1 / w, to_light), -1, vertex);
        const float squared = dot(to_light, to_light);
        strength = 1 / dot(light.attenuation, {1, std::sqrt(squared), squared});
    }
    to_light = normalized(to_light);
    if (light.is_spot()) {
        const float cosine = -dot(to_light, normalized(light.spot_direction));
        strength *= cosine >= light.spot_cosine() ? std::pow(std::max(cosine, 0.0F), light.spot_exponent) : 0;
    }
    sum.ambient = add_scaled(sum.ambient, strength, light.ambient);
    const float incidence = dot(normal, to_light);
    if (incidence <= 0) return;
    const float highlight = std::max(dot(normal, normalized(add_scaled(to_light, 1, to_viewer))), 0.0F);
    sum.diffuse = add_scaled(sum.diffuse, strength * incidence, light.diffuse);
    sum.specular = add_scaled(sum.specular, strength * std::pow(highlight, shininess), light.specular);
}

void light_vertex(const LightingState& lighting, const Materials& materials, bool back, const Vec3& normal,
                  ShadedVertex& vertex) {
    const size_t side = back && lighting.two_sided;
    Material material = materials[side];
    for (size_t i = 0; i < material.colors.size(); ++i) {
        if (lighting.tracked_colors() >> (4 * side + i) & 1) material.colors[i] = vertex.color;
    }
    const Vec3 position = add_scaled(Vec3{}, 1 / vertex.eye[3], xyz(vertex.eye));
    const Vec3 to_viewer = lighting.local_viewer ? add_scaled(Vec3{}, -1, normalized(position)) : Vec3{0, 0, 1};
    const Vec3 facing = add_scaled(Vec3{}, side ? -1 : 1, normal);
    Illumination sum{.ambient = lighting.ambient};
    for (uint32_t i = 0; i < max_lights; ++i) {
        if (lighting.enabled_lights >> i & 1)
            add_light(lighting.lights[i], position, facing, to_viewer, material.shininess, sum);
    }
    const Vec4 specular = modulated(sum.specular, material.colors[Material::specular]);
    vertex.color =
        add_scaled(material.colors[Material::emission], 1, modulated(sum.ambient, material.colors[Material::ambient]));
    vertex.color = add_scaled(vertex.color, 1, modulated(sum.diffuse, material.colors[Material::diffuse]));
    if (!separates_specular(lighting)) vertex.color = add_scaled(vertex.color, 1, specular);
    vertex.color[3] = material.colors[Material::diffuse][3];
    vertex.secondary_color = separates_specular(lighting) ? specular : Vec4{};
    vertex.secondary_color[3] = 1;
}

float generated(const CoordinateGeneration& generation, size_t coordinate, const Vec4& object, const Vec4& eye,
                const Vec3& normal) {
    const Vec3 incident = normalized(xyz(eye));
    const Vec3 reflected = add_scaled(incident, -2 * dot(normal, incident), normal);
    const Vec3 raised = add_scaled(reflected, 1, {0, 0, 1});
    switch (generation.modes[coordinate]) {
    case GL_OBJECT_LINEAR: return dot(generation.object_planes[coordinate], object);
    case GL_EYE_LINEAR: return dot(generation.eye_planes[coordinate], eye);
    case GL_SPHERE_MAP: return reflected[coordinate] / (2 * std::sqrt(dot(raised, raised))) + 0.5F;
    case GL_REFLECTION_MAP: return reflected[coordinate];
    default: return normal[coordinate];
    }
}

Vec3 eye_normal(const FixedFunction& fixed, const VertexValues& values) {
    const Vec3 normal = transformed(rescaled_normal_matrix(fixed), xyz(values[attribute_normal].words));
    return fixed.transform.normalize ? normalized(normal) : normal;
}

}  // namespace

void shade_colors(const FixedFunction& fixed, const Materials& materials, VertexValues& values, bool back) {
    if (!fixed.lighting.enabled) return;
    ShadedVertex vertex{.eye = transformed(fixed.modelview.top, values[attribute_position].words),
                        .color = values[attribute_color].words};
    light_vertex(fixed.lighting, materials, back, eye_normal(fixed, values), vertex);
    values[attribute_color].words = vertex.color;
    values[attribute_secondary_color].words = vertex.secondary_color;
}

ShadedVertex shade_vertex(const FixedFunction& fixed, const VertexValues& values, bool back) {
    const Vec4& object = values[attribute_position].words;
    ShadedVertex vertex{.eye = transformed(fixed.modelview.top, object),
                        .color = values[attribute_color].words,
                        .secondary_color = values[attribute_secondary_color].words};
    vertex.clip = transformed(fixed.projection.top, vertex.eye);
    const Vec3 normal = eye_normal(fixed, values);
    if (fixed.lighting.enabled) light_vertex(fixed.lighting, fixed.lighting.materials, back, normal, vertex);
    if (clamps(fixed, fixed.lighting.clamp_vertex_color)) {
        vertex.color = saturated_color(vertex.color);
        vertex.secondary_color = saturated_color(vertex.secondary_color);
    }
    vertex.fog_coordinate =
        fixed.fog.source == GL_FOG_COORD ? values[attribute_fog_coord].words[0] : std::abs(vertex.eye[2]);
    for (uint32_t unit = 0; unit < max_texture_coords; ++unit) {
        const CoordinateGeneration& generation = fixed.generation[unit];
        Vec4 coordinates = values[texture_coord_attribute(unit)].words;
        for (size_t i = 0; generation.enabled >> i; ++i) {
            if (generation.enabled >> i & 1) coordinates[i] = generated(generation, i, object, vertex.eye, normal);
        }
        vertex.texture_coordinates[unit] = transformed(fixed.texture_matrices[unit].top, coordinates);
    }
    return vertex;
}

}  // namespace planish::gl
