/// What the OpenGL program and its port have in common: the geometry, the matrices, and writing the picture.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <vector>

inline constexpr int size = 256;

using Matrix = std::array<float, 16>;  ///< Column by column, as OpenGL takes it.

struct Vertex {
    std::array<float, 3> position, normal, color;
};

/// Six faces of four vertices, each a counter-clockwise fan. One face is missing from the draws, so that culling shows.
inline std::vector<Vertex> cube() {
    std::vector<Vertex> vertices;
    for (int face = 0; face < 6; ++face) {
        const int axis = face / 2;
        const float side = face % 2 ? 1 : -1;
        for (int corner = 0; corner < 4; ++corner) {
            Vertex& vertex = vertices.emplace_back(Vertex{{}, {}, {0.3F, 0.45F, 0.6F}});
            vertex.position[axis] = vertex.normal[axis] = side;
            vertex.position[(axis + 1) % 3] = corner == 1 || corner == 2 ? side : -side;
            vertex.position[(axis + 2) % 3] = corner >= 2 ? 1 : -1;
            vertex.color[axis] = 1;
        }
    }
    return vertices;
}

inline constexpr int faces_drawn = 5;

/// As glFrustum(-1, 1, -1, 1, 3, 12).
inline constexpr Matrix projection{3, 0, 0, 0, 0, 3, 0, 0, 0, 0, -15.0F / 9, -1, 0, 0, -72.0F / 9, 0};

inline Matrix placed(float turn, float tilt, float x, float y, float z) {
    const float c = std::cos(turn), s = std::sin(turn), ct = std::cos(tilt), st = std::sin(tilt);
    return {c, s * st, -s * ct, 0, 0, ct, st, 0, s, -c * st, c * ct, 0, x, y, z, 1};
}

/// The near cube comes first, so only the depth test keeps it in front.
inline const std::array<Matrix, 2> model_views{placed(2.5F, 0.5F, -0.5F, -0.4F, -5.4F),
                                               placed(0.4F, 0.3F, 0.7F, 0.8F, -7)};

inline constexpr std::array<float, 4> light_position{0.3F, 0.8F, 0.6F, 0};
inline constexpr std::array<float, 3> sky{0.3F, 0.5F, 0.9F};
inline constexpr std::array<float, 8> screen_corners{0, 0, 1, 0, 1, 1, 0, 1};
inline constexpr std::array<uint8_t, 4> screen_indices{0, 1, 2, 3};

/// Writes RGBA rows, which start from the bottom, as a PPM file.
inline bool write_picture(const char* path, const void* rows) {
    std::ofstream file(path, std::ios::binary);
    file << "P6 " << size << ' ' << size << " 255\n";
    for (ptrdiff_t y = size - 1; y >= 0; --y) {
        for (ptrdiff_t x = 0; x < size; ++x) file.write(static_cast<const char*>(rows) + 4 * (y * size + x), 3);
    }
    return file.flush().good();
}
