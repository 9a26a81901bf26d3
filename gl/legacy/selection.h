/// GL_SELECT and GL_FEEDBACK, in which primitives are transformed and clipped on the CPU, and reported, not drawn.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "context.h"

namespace planish::gl {

struct Draw;
struct VertexArray;

struct Selection {
    void note_hit(float depth) {
        hit = true;
        nearest = std::min(nearest, depth);
        farthest = std::max(farthest, depth);
    }

    GLenum mode = GL_RENDER;
    size_t written = 0;  ///< Numbers, counting those that did not fit.

    std::span<GLuint> hits;
    bool has_hit_buffer = false;
    GLint hit_count = 0;
    std::vector<GLuint> names;
    bool hit = false;  ///< Since the names last changed.
    float nearest = 1, farthest = 0;

    std::span<GLfloat> feedback;
    bool has_feedback_buffer = false;
    GLenum feedback_type = GL_2D;
};

/// Takes the place of a draw while the mode is not GL_RENDER.
void report_primitives(Context& gl, const VertexArray& arrays, const Draw& draw);

/// Likewise for glBitmap, glDrawPixels and glCopyPixels, at a valid raster position.
void report_pixels(Context& gl, GLenum token);

}  // namespace planish::gl
