/// glBitmap. Each run of set bits is a rectangle, so a glyph needs no texture, and does not end the pass.
#include <algorithm>

#include "framebuffers/framebuffer.h"
#include "legacy/fixed/calls.h"
#include "legacy/pixels/rectangles.h"

namespace planish::gl {
namespace {

/// Makes a position that falls just short of a whole number count as that number.
constexpr double bitmap_tolerance = 1e-3;

void draw_set_bits(Context& gl, GLsizei width, GLsizei height, float x_origin, float y_origin, const GLubyte* bitmap) {
    const std::vector<uint8_t> bits = unpack_bitmap(gl, width, height, bitmap);
    const RasterPosition& raster = gl.raster.position;
    const DrawTarget& target = gl.framebuffers.target;
    const PixelAxis x{std::floor(raster.window[0] + bitmap_tolerance - x_origin), 1,
                      static_cast<int32_t>(target.width)};
    const PixelAxis y{std::floor(raster.window[1] + bitmap_tolerance - y_origin), 1,
                      static_cast<int32_t>(target.height)};
    const auto row_at = [&](int32_t index) { return bits.data() + static_cast<size_t>(index) * width; };

    Rectangles rectangles(gl);
    for (PixelRange rows; rows.end < height;) {
        // Rows that are alike, as in the stem of a letter, share their rectangles.
        rows = {rows.end, rows.end + 1};
        const uint8_t *row = row_at(rows.first), *row_end = row + width;
        while (rows.end < height && std::equal(row, row_end, row_at(rows.end))) ++rows.end;
        for (const uint8_t* first = std::find(row, row_end, 1); first != row_end;) {
            const uint8_t* end = std::find(first, row_end, 0);
            const PixelRange run{static_cast<int32_t>(first - row), static_cast<int32_t>(end - row)};
            rectangles.add(x.covered(run), y.covered(rows), raster.window[2], raster.color);
            first = std::find(end, row_end, 1);
        }
    }
    rectangles.flush();
}

void draw_bitmap(Context& gl, GLsizei width, GLsizei height, GLfloat x_origin, GLfloat y_origin, GLfloat x_move,
                 GLfloat y_move, const GLubyte* bitmap) {
    require(width >= 0 && height >= 0, GL_INVALID_VALUE, "the size {} by {} is negative", width, height);
    RasterPosition& raster = gl.raster.position;
    const bool has_bits = width > 0 && height > 0 && (bitmap || gl.buffers.pixel_unpack);
    if (may_draw_rectangles(gl, GL_BITMAP_TOKEN) && has_bits)
        draw_set_bits(gl, width, height, x_origin, y_origin, bitmap);
    if (!raster.valid) return;
    raster.window[0] += x_move;
    raster.window[1] += y_move;
}

Command record_bitmap(Context& gl, GLsizei width, GLsizei height, GLfloat x_origin, GLfloat y_origin, GLfloat x_move,
                      GLfloat y_move, const GLubyte* bitmap) {
    return record_image(gl, {width, height}, GL_COLOR_INDEX, GL_BITMAP, bitmap, [=](Context& gl, const void* copy) {
        draw_bitmap(gl, width, height, x_origin, y_origin, x_move, y_move, static_cast<const GLubyte*>(copy));
    });
}

const Table<EntryPoint> bitmap_calls = {
    GL_ENTRY(glBitmap, draw_bitmap, fixed_call, record_bitmap),
};

}  // namespace
}  // namespace planish::gl
