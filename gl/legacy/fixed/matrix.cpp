#include "legacy/fixed/matrix.h"

#include <algorithm>
#include <utility>

namespace planish::gl {

Mat4 transposed(const Mat4& m) {
    Mat4 result;
    for (size_t i = 0; i < 16; ++i) result[i] = m[i % 4 * 4 + i / 4];
    return result;
}

// Gauss-Jordan elimination with partial pivoting, on columns.
Mat4 inverted(const Mat4& m) {
    std::array<std::array<double, 8>, 4> columns{};
    for (size_t i = 0; i < 4; ++i) {
        std::copy_n(&m[4 * i], 4, columns[i].begin());
        columns[i][4 + i] = 1;
    }
    for (size_t i = 0; i < 4; ++i) {
        for (size_t other = i + 1; other < 4; ++other) {
            if (std::abs(columns[other][i]) > std::abs(columns[i][i])) std::swap(columns[other], columns[i]);
        }
        const double pivot = columns[i][i];
        if (pivot == 0) return identity_matrix;
        for (double& each : columns[i]) each /= pivot;
        for (size_t other = 0; other < 4; ++other) {
            const double factor = other == i ? 0 : columns[other][i];
            for (size_t j = 0; j < 8; ++j) columns[other][j] -= factor * columns[i][j];
        }
    }
    Mat4 result;
    for (size_t i = 0; i < 16; ++i) result[i] = static_cast<float>(columns[i / 4][4 + i % 4]);
    return result;
}

Mat3 normal_matrix(const Mat4& modelview) {
    const Mat4& m = modelview;
    if (m[3] != 0 || m[7] != 0 || m[11] != 0) [[unlikely]] {
        const Mat4 i = inverted(m);
        return {i[0], i[4], i[8], i[1], i[5], i[9], i[2], i[6], i[10]};
    }
    const Vec3 x{m[0], m[1], m[2]}, y{m[4], m[5], m[6]}, z{m[8], m[9], m[10]};
    const Vec3 a = cross(y, z), b = cross(z, x), c = cross(x, y);
    const float determinant = dot(x, a);
    if (determinant == 0) return {1, 0, 0, 0, 1, 0, 0, 0, 1};
    return add_scaled(Mat3{}, 1 / determinant, {a[0], a[1], a[2], b[0], b[1], b[2], c[0], c[1], c[2]});
}

Vec4 transformed_plane(const Mat4& m, const Vec4& plane) {
    return transformed(transposed(inverted(m)), plane);
}

}  // namespace planish::gl
