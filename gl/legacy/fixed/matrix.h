/// Vectors and matrices as OpenGL stores them.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>

namespace planish::gl {

using Vec3 = std::array<float, 3>;
using Vec4 = std::array<float, 4>;
using Mat3 = std::array<float, 9>;   ///< Column by column.
using Mat4 = std::array<float, 16>;  ///< Column by column.

inline constexpr Mat4 identity_matrix = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};

inline Vec3 xyz(const Vec4& v) {
    return {v[0], v[1], v[2]};
}

template <size_t size>
float dot(const std::array<float, size>& a, const std::array<float, size>& b) {
    float sum = 0;
    for (size_t i = 0; i < size; ++i) sum += a[i] * b[i];
    return sum;
}

inline Vec3 cross(const Vec3& a, const Vec3& b) {
    return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// `a + scale * b`
template <size_t size>
std::array<float, size> add_scaled(std::array<float, size> a, float scale, const std::array<float, size>& b) {
    for (size_t i = 0; i < size; ++i) a[i] += scale * b[i];
    return a;
}

template <size_t size>
std::array<float, size> modulated(std::array<float, size> a, const std::array<float, size>& b) {
    for (size_t i = 0; i < size; ++i) a[i] *= b[i];
    return a;
}

/// Zero stays zero.
inline Vec3 normalized(const Vec3& v) {
    const float length = std::sqrt(dot(v, v));
    return length > 0 ? Vec3{v[0] / length, v[1] / length, v[2] / length} : v;
}

inline Vec4 transformed(const Mat4& m, const Vec4& v) {
    Vec4 result;
    for (size_t i = 0; i < 4; ++i) result[i] = m[i] * v[0] + m[4 + i] * v[1] + m[8 + i] * v[2] + m[12 + i] * v[3];
    return result;
}

inline Vec3 transformed(const Mat3& m, const Vec3& v) {
    Vec3 result;
    for (size_t i = 0; i < 3; ++i) result[i] = m[i] * v[0] + m[3 + i] * v[1] + m[6 + i] * v[2];
    return result;
}

inline Mat4 product(const Mat4& left, const Mat4& right) {
    Mat4 result;
#pragma GCC unroll 4
    for (size_t first = 0; first < 16; first += 4) {
        const Vec4 column = transformed(left, {right[first], right[first + 1], right[first + 2], right[first + 3]});
        for (size_t row = 0; row < 4; ++row) result[first + row] = column[row];
    }
    return result;
}

Mat4 transposed(const Mat4& m);
/// A singular matrix, whose inverse OpenGL leaves undefined, gives the identity.
Mat4 inverted(const Mat4& m);
/// The upper left corner of the inverse transpose, which transforms normals.
Mat3 normal_matrix(const Mat4& modelview);
/// The plane that holds the transformed points of the given one.
Vec4 transformed_plane(const Mat4& m, const Vec4& plane);

}  // namespace planish::gl
