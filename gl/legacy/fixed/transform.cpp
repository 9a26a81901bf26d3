/// The matrix stacks, clip planes, and what becomes of normals.
#include <numbers>

#include "legacy/fixed/calls.h"

namespace planish::gl {
namespace {

constexpr size_t max_stack_depth = 32;

[[gnu::always_inline]] inline MatrixStack& current_stack(Context& gl) {
    FixedFunction& fixed = gl.fixed;
    if (fixed.transform.matrix_mode == GL_MODELVIEW) return fixed.modelview;
    if (fixed.transform.matrix_mode == GL_PROJECTION) return fixed.projection;
    return fixed.texture_matrices[active_fixed_unit(gl)];
}

void set_texture_matrix(Context& gl, MatrixStack& stack, const Mat4& matrix) {
    if (stack.top == matrix) return;
    stack.top = matrix;
    touch(gl, fixed_part::texture_matrices);
    change_bit(gl, gl.fixed.transformed_units, &stack - gl.fixed.texture_matrices.data(), matrix != identity_matrix,
               fixed_part::vertex_options);
}

[[gnu::always_inline]] inline void set_top(Context& gl, MatrixStack& stack, const Mat4& matrix) {
    FixedFunction& fixed = gl.fixed;
    if (&stack == &fixed.modelview) [[likely]] {
        fixed.modelview.top = matrix;
        touch(gl, fixed_part::modelview);
    } else if (&stack == &fixed.projection) {
        fixed.projection.top = matrix;
        touch(gl, fixed_part::projection);
    } else {
        set_texture_matrix(gl, stack, matrix);
    }
}

[[gnu::always_inline]] inline void multiply_top(Context& gl, const Mat4& matrix) {
    MatrixStack& stack = current_stack(gl);
    set_top(gl, stack, product(stack.top, matrix));
}

void set_matrix_mode(Context& gl, GLenum mode) {
    if (mode == GL_COLOR) say_left_out("the imaging subset");
    if (mode != GL_MODELVIEW && mode != GL_PROJECTION && mode != GL_TEXTURE) fail_enum(mode, "matrix mode");
    gl.fixed.transform.matrix_mode = mode;
}

void push_matrix(Context& gl) {
    MatrixStack& stack = current_stack(gl);
    require(stack.below.size() + 1 < max_stack_depth, GL_STACK_OVERFLOW,
            "the stack already holds {} matrices; match each push with glPopMatrix", max_stack_depth);
    stack.below.push_back(stack.top);
}

void pop_matrix(Context& gl) {
    MatrixStack& stack = current_stack(gl);
    require(!stack.below.empty(), GL_STACK_UNDERFLOW, "no matrix has been pushed in this matrix mode");
    set_top(gl, stack, stack.below.back());
    stack.below.pop_back();
}

void load_identity(Context& gl) {
    set_top(gl, current_stack(gl), identity_matrix);
}

template <typename T, bool by_rows>
Mat4 given_matrix(const T* values) {
    Mat4 matrix;
    for (size_t i = 0; i < 16; ++i) matrix[i] = static_cast<float>(values[i]);
    return by_rows ? transposed(matrix) : matrix;
}

template <typename T, bool by_rows = false>
void load_matrix(Context& gl, const T* values) {
    if (values) set_top(gl, current_stack(gl), given_matrix<T, by_rows>(values));
}

template <typename T, bool by_rows = false>
void multiply_matrix(Context& gl, const T* values) {
    if (values) multiply_top(gl, given_matrix<T, by_rows>(values));
}

template <typename T>
size_t bytes_of_matrix(Context&, const T*) {
    return 16 * sizeof(T);
}

template <typename T>
void translate(Context& gl, T x, T y, T z) {
    MatrixStack& stack = current_stack(gl);
    Mat4 matrix = stack.top;
    const Vec4 origin = transformed(matrix, {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z), 1});
    std::copy(origin.begin(), origin.end(), &matrix[12]);
    set_top(gl, stack, matrix);
}

template <typename T>
void scale(Context& gl, T x, T y, T z) {
    MatrixStack& stack = current_stack(gl);
    Mat4 matrix = stack.top;
    const T factors[] = {x, y, z};
    for (size_t i = 0; i < 12; ++i) matrix[i] *= static_cast<float>(factors[i / 4]);
    set_top(gl, stack, matrix);
}

template <typename T>
void rotate(Context& gl, T degrees, T axis_x, T axis_y, T axis_z) {
    if (degrees == 0) return;
    const Vec3 axis = normalized({static_cast<float>(axis_x), static_cast<float>(axis_y), static_cast<float>(axis_z)});
    if (axis == Vec3{}) return;
    const auto [x, y, z] = axis;
    const double radians = degrees * (std::numbers::pi / 180);
    const auto s = static_cast<float>(std::sin(radians)), c = static_cast<float>(std::cos(radians));
    const float t = 1 - c;
    // The diagonal is written so that a turn about one axis leaves that coordinate exactly as it is.
    // clang-format off
    multiply_top(gl, {x * x + (1 - x * x) * c, y * x * t + z * s,       z * x * t - y * s,       0,
                      x * y * t - z * s,       y * y + (1 - y * y) * c, z * y * t + x * s,       0,
                      x * z * t + y * s,       y * z * t - x * s,       z * z + (1 - z * z) * c, 0,
                      0,                       0,                       0,                       1});
    // clang-format on
}

void require_volume(double width, double height, double depth) {
    require(width != 0 && height != 0 && depth != 0, GL_INVALID_VALUE, "the volume is flat: it measures {} by {} by {}",
            width, height, depth);
}

void frustum(Context& gl, GLdouble left, GLdouble right, GLdouble bottom, GLdouble top, GLdouble near, GLdouble far) {
    const double width = right - left, height = top - bottom, depth = far - near;
    require(near > 0 && far > 0, GL_INVALID_VALUE, "the distances {} and {} must both be positive", near, far);
    require_volume(width, height, depth);
    // clang-format off
    const double rows[] = {2 * near / width, 0,                 (right + left) / width,  0,
                           0,                2 * near / height, (top + bottom) / height, 0,
                           0,                0,                 -(far + near) / depth,   -2 * far * near / depth,
                           0,                0,                 -1,                      0};
    // clang-format on
    multiply_matrix<double, true>(gl, rows);
}

void ortho(Context& gl, GLdouble left, GLdouble right, GLdouble bottom, GLdouble top, GLdouble near, GLdouble far) {
    const double width = right - left, height = top - bottom, depth = far - near;
    require_volume(width, height, depth);
    // clang-format off
    const double rows[] = {2 / width, 0,          0,          -(right + left) / width,
                           0,         2 / height, 0,          -(top + bottom) / height,
                           0,         0,          -2 / depth, -(far + near) / depth,
                           0,         0,          0,          1};
    // clang-format on
    multiply_matrix<double, true>(gl, rows);
}

Vec4& clip_plane_named(Context& gl, GLenum plane) {
    if (plane - GL_CLIP_PLANE0 >= max_clip_planes) fail_enum(plane, "clip plane");
    return gl.fixed.transform.clip_planes[plane - GL_CLIP_PLANE0];
}

void set_clip_plane(Context& gl, GLenum plane, const GLdouble* equation) {
    Vec4& stored = clip_plane_named(gl, plane);
    if (!equation) return;
    const Vec4 given = FixedArgument{{equation[0], equation[1], equation[2], equation[3]}}.vector();
    change(gl, stored, transformed_plane(gl.fixed.modelview.top, given), fixed_part::clip_planes);
}

size_t bytes_of_plane(Context&, GLenum, const GLdouble*) {
    return 4 * sizeof(GLdouble);
}

void get_clip_plane(Context& gl, GLenum plane, GLdouble* equation) {
    StateValue(clip_plane_named(gl, plane)).store(equation);
}

const MatrixStack& texture_stack(Context& gl) {
    return gl.fixed.texture_matrices[active_fixed_unit(gl)];
}

const Table<EntryPoint> transform_calls = {
    GL_ENTRY(glMatrixMode, set_matrix_mode, fixed_call),
    GL_ENTRY(glPushMatrix, push_matrix, fixed_call),
    GL_ENTRY(glPopMatrix, pop_matrix, fixed_call),
    GL_ENTRY(glLoadIdentity, load_identity, fixed_call),
    GL_ENTRY(glLoadMatrixf, load_matrix<GLfloat>, fixed_call, bytes_of_matrix<GLfloat>),
    GL_ENTRY(glLoadMatrixd, load_matrix<GLdouble>, fixed_call, bytes_of_matrix<GLdouble>),
    GL_ENTRY(glLoadTransposeMatrixf, load_matrix<GLfloat, true>, fixed_call, bytes_of_matrix<GLfloat>),
    GL_ENTRY(glLoadTransposeMatrixd, load_matrix<GLdouble, true>, fixed_call, bytes_of_matrix<GLdouble>),
    GL_ENTRY(glMultMatrixf, multiply_matrix<GLfloat>, fixed_call, bytes_of_matrix<GLfloat>),
    GL_ENTRY(glMultMatrixd, multiply_matrix<GLdouble>, fixed_call, bytes_of_matrix<GLdouble>),
    GL_ENTRY(glMultTransposeMatrixf, multiply_matrix<GLfloat, true>, fixed_call, bytes_of_matrix<GLfloat>),
    GL_ENTRY(glMultTransposeMatrixd, multiply_matrix<GLdouble, true>, fixed_call, bytes_of_matrix<GLdouble>),
    GL_ENTRY(glTranslatef, translate<GLfloat>, fixed_call),
    GL_ENTRY(glTranslated, translate<GLdouble>, fixed_call),
    GL_ENTRY(glScalef, scale<GLfloat>, fixed_call),
    GL_ENTRY(glScaled, scale<GLdouble>, fixed_call),
    GL_ENTRY(glRotatef, rotate<GLfloat>, fixed_call),
    GL_ENTRY(glRotated, rotate<GLdouble>, fixed_call),
    GL_ENTRY(glFrustum, frustum, fixed_call),
    GL_ENTRY(glOrtho, ortho, fixed_call),
    GL_ENTRY(glClipPlane, set_clip_plane, fixed_call, bytes_of_plane),
    GL_ENTRY(glGetClipPlane, get_clip_plane, kind::legacy),
};

const Table<StateQuery> transform_queries = {
    GL_STATE(GL_MATRIX_MODE, compatibility, gl.fixed.transform.matrix_mode),
    GL_STATE(GL_MODELVIEW_MATRIX, compatibility, gl.fixed.modelview.top),
    GL_STATE(GL_PROJECTION_MATRIX, compatibility, gl.fixed.projection.top),
    GL_STATE(GL_TEXTURE_MATRIX, compatibility, texture_stack(gl).top),
    GL_STATE(GL_TRANSPOSE_MODELVIEW_MATRIX, compatibility, transposed(gl.fixed.modelview.top)),
    GL_STATE(GL_TRANSPOSE_PROJECTION_MATRIX, compatibility, transposed(gl.fixed.projection.top)),
    GL_STATE(GL_TRANSPOSE_TEXTURE_MATRIX, compatibility, transposed(texture_stack(gl).top)),
    GL_STATE(GL_MODELVIEW_STACK_DEPTH, compatibility, gl.fixed.modelview.below.size() + 1),
    GL_STATE(GL_PROJECTION_STACK_DEPTH, compatibility, gl.fixed.projection.below.size() + 1),
    GL_STATE(GL_TEXTURE_STACK_DEPTH, compatibility, texture_stack(gl).below.size() + 1),
    GL_STATE(GL_MAX_MODELVIEW_STACK_DEPTH, compatibility, max_stack_depth),
    GL_STATE(GL_MAX_PROJECTION_STACK_DEPTH, compatibility, max_stack_depth),
    GL_STATE(GL_MAX_TEXTURE_STACK_DEPTH, compatibility, max_stack_depth),
    GL_STATE(GL_MAX_CLIP_DISTANCES, any, max_clip_planes),
};

constexpr FixedParts clip_enable_parts = fixed_part::steps | fixed_part::vertex_options;
constexpr FixedParts rescale_parts = fixed_part::modelview;  // The factor is part of the shader's normal matrix.

#define PLANISH_CLIP_ENABLE(index)                                                                     \
    GL_FIXED_BIT(GL_CLIP_DISTANCE0 + (index), any, transform.clip_distances, index, clip_enable_parts, \
                 GL_ENABLE_BIT | GL_TRANSFORM_BIT)

const Table<Capability> transform_capabilities = {
    GL_FIXED_FLAG(GL_NORMALIZE, compatibility, transform.normalize, fixed_part::vertex_options, GL_TRANSFORM_BIT),
    GL_FIXED_FLAG(GL_RESCALE_NORMAL, compatibility, transform.rescale_normal, rescale_parts, GL_TRANSFORM_BIT),
    PLANISH_CLIP_ENABLE(0),
    PLANISH_CLIP_ENABLE(1),
    PLANISH_CLIP_ENABLE(2),
    PLANISH_CLIP_ENABLE(3),
    PLANISH_CLIP_ENABLE(4),
    PLANISH_CLIP_ENABLE(5),
    PLANISH_CLIP_ENABLE(6),
    PLANISH_CLIP_ENABLE(7),
};

#undef PLANISH_CLIP_ENABLE

const Table<AttributeGroup> transform_groups = {
    GL_FIXED_SAVED(GL_TRANSFORM_BIT, transform, fixed_part::clip_planes | clip_enable_parts | rescale_parts),
};

const Table<Extension> transform_extensions = {
    {"GL_ARB_transpose_matrix", Api::compatibility},
    {"GL_EXT_rescale_normal", Api::compatibility},
};

}  // namespace
}  // namespace planish::gl
