#include "geometry/scenes.h"

#include <cmath>
#include <numbers>
#include <random>

namespace planish::bench {
namespace {

constexpr const char* scene_header = R"(#version 410
    uniform vec4 place;
)";

constexpr const char* scene_attributes = R"(
    layout(location = 0) in vec4 position;
    layout(location = 1) in vec4 extra;
)";

constexpr const char* colored_vertex = R"(
    out vec4 given_color;
    void main() {
        gl_Position = vec4(position.xyz * place.w + place.xyz, 1);
        given_color = extra;
    })";

constexpr const char* sprite_geometry = R"(
    layout(points) in;
    layout(triangle_strip, max_vertices = 4) out;
    in vec4 given_color[];
    out vec4 color;
    out vec2 corner;
    void main() {
        for (int i = 0; i < 4; ++i) {
            corner = vec2(i & 1, i >> 1) * 2 - 1;
            gl_Position = gl_in[0].gl_Position + vec4(corner * given_color[0].a, 0, 0);
            color = given_color[0];
            EmitVertex();
        }
    })";

constexpr const char* sprite_pixel = R"(
    in vec4 color;
    in vec2 corner;
    out vec4 shade;
    void main() { shade = vec4(color.rgb * (1 - dot(corner, corner) / 2), 1); })";

constexpr const char* cube_geometry = R"(
    in vec4 given_color[];
    out vec4 color;
    const mat3 views[6] = mat3[](mat3(0, 0, 1, 0, -1, 0, -1, 0, 0), mat3(0, 0, -1, 0, -1, 0, 1, 0, 0),
                                 mat3(1, 0, 0, 0, 0, 1, 0, 1, 0), mat3(1, 0, 0, 0, 0, -1, 0, -1, 0),
                                 mat3(1, 0, 0, 0, -1, 0, 0, 0, 1), mat3(-1, 0, 0, 0, -1, 0, 0, 0, -1));
    void draw_face(int face) {
        for (int i = 0; i < 3; ++i) {
            vec3 seen = views[face] * gl_in[i].gl_Position.xyz;
            gl_Position = vec4(seen.xy, seen.z - 0.2, seen.z);
            gl_Layer = face;
            color = given_color[i];
            EmitVertex();
        }
        EndPrimitive();
    })";

constexpr const char* looping_main = R"(
    layout(triangles) in;
    layout(triangle_strip, max_vertices = 18) out;
    void draw_face(int face);
    void main() { for (int face = 0; face < 6; ++face) draw_face(face); })";

constexpr const char* instanced_main = R"(
    layout(triangles, invocations = 6) in;
    layout(triangle_strip, max_vertices = 3) out;
    void draw_face(int face);
    void main() { draw_face(gl_InvocationID); })";

constexpr const char* cube_pixel = "in vec4 color; out vec4 shade; void main() { shade = color; }";

constexpr const char* moving_vertex = R"(
    out vec4 moved, carried;
    void main() {
        vec3 toward = place.xyz - position.xyz;
        carried = vec4(extra.xyz + toward * inversesqrt(dot(toward, toward) + 1) * place.w, extra.w);
        moved = vec4(position.xyz + carried.xyz * place.w, position.w + place.w);
    })";

std::vector<SceneVertex> scatter(uint32_t count, float size) {
    std::mt19937 random(1);
    const auto unit = [&] { return static_cast<float>(random() % 65536) / 65536; };
    std::vector<SceneVertex> points(count);
    for (SceneVertex& point : points)
        point = {{2 * unit() - 1, 2 * unit() - 1, unit(), 1}, {unit(), unit(), unit(), size}};
    return points;
}

void add_sphere(Scene& scene, uint32_t rings) {
    const uint32_t columns = 2 * rings + 1;
    const float step = std::numbers::pi_v<float> / static_cast<float>(rings);
    for (uint32_t i = 0; i < (rings + 1) * columns; ++i) {
        const uint32_t ring = i / columns, column = i % columns;
        const float down = step * static_cast<float>(ring), around = step * static_cast<float>(column);
        const float x = std::sin(down) * std::cos(around), y = std::cos(down), z = std::sin(down) * std::sin(around);
        scene.vertices.push_back({{x, y, z, 1}, {(x + 1) / 2, (y + 1) / 2, (z + 1) / 2, 1}});
        if (ring < rings && column + 1 < columns)
            scene.indices.insert(scene.indices.end(), {i, i + 1, i + columns, i + columns, i + 1, i + columns + 1});
    }
}

}  // namespace

Scene particle_scene(uint32_t scale) {
    const std::string header = scene_header;
    const uint32_t size = 1024 / scale;
    return {.vertex = header + scene_attributes + colored_vertex,
            .geometry = header + sprite_geometry,
            .pixel = header + sprite_pixel,
            .vertices = scatter(size * size / 4, 4.0F / static_cast<float>(size)),
            .places = {{0, 0, 0, 1}},
            .size = size};
}

Scene cube_scene(uint32_t scale, bool is_instanced) {
    const std::string header = scene_header;
    Scene scene{.vertex = header + scene_attributes + colored_vertex,
                .geometry = header + (is_instanced ? instanced_main : looping_main) + cube_geometry,
                .pixel = header + cube_pixel,
                .size = 512 / scale,
                .is_cube = true};
    add_sphere(scene, 32 / scale);
    // A grid of four by four by four, around the viewer.
    const auto along = [](uint32_t i) { return static_cast<float>(i % 4) - 1.5F; };
    scene.places.resize(64);
    for (uint32_t i = 0; i < scene.places.size(); ++i) scene.places[i] = {along(i), along(i / 4), along(i / 16), 0.25F};
    return scene;
}

Scene feedback_scene(uint32_t scale) {
    const uint32_t side = 512 / scale;
    return {.vertex = std::string(scene_header) + scene_attributes + moving_vertex,
            .vertices = scatter(side * side, 1),
            .places = std::vector<Float4>(16, {0, 0, 0, 1.0F / 64})};
}

}  // namespace planish::bench
