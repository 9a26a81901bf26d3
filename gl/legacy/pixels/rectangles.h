/// Turns rectangles of pixels into fragments, by drawing triangles with the values of the raster position.
#pragma once

#include <vector>

#include "legacy/fixed/pixel_image.h"
#include "legacy/fixed_function.h"
#include "legacy/pixels/raster_operations.h"
#include "objects/vertex_array.h"
#include "programs/binding.h"
#include "state/render_state.h"

namespace planish::gl {

/// The pixels from `first` up to `end`, along one axis.
struct PixelRange {
    int32_t first = 0, end = 0;

    bool empty() const { return first >= end; }
    int32_t size() const { return end - first; }
};

/// Where one axis of an image falls in the window, as section 3.7.5 of the specification says.
struct PixelAxis {
    /// The window's pixels that those of the image cover.
    PixelRange covered(PixelRange image) const;
    /// Those of an image of that size that may cover some.
    PixelRange visible(int32_t size) const;
    /// The place in the image of an edge between the window's pixels.
    double place_of(int32_t edge) const;

    double origin = 0, zoom = 1;
    int32_t window_size = 0;
};

/// What one call keeps for the next.
struct RectangleMemory {
    struct Vertex {
        Vec3 position;
        Vec4 value;  ///< Its colour, or its place in a PixelImage.
    };

    explicit RectangleMemory(const Device& of);
    RectangleMemory(const RectangleMemory&) = delete;
    ~RectangleMemory();

    const Device& device;
    const Sampler nearest;
    std::vector<Vertex> vertices;
    VertexArray arrays;
};

/// Checks the draw framebuffer. False if the state says that pixel rectangles draw nothing. GL_FEEDBACK gets the token.
bool may_draw_rectangles(Context& gl, GLenum token);

/// While one lives, the state that applies only to vertices and polygons is set aside.
class Rectangles {
public:
    /// With an image, it gives the fragments their colours or depths. There must then be no fragment shader.
    explicit Rectangles(Context& gl, const PixelImage* image = nullptr);
    Rectangles(const Rectangles&) = delete;
    ~Rectangles();

    /// Adds fragments of one colour and depth.
    void add(PixelRange x, PixelRange y, float depth, const Vec4& color);
    /// Adds fragments from the image. `corners` has its coordinates at the left, bottom, right and top.
    void add_textured(PixelRange x, PixelRange y, const Vec4& corners);
    /// Draws those that have been added.
    void flush();

private:
    void add_corners(PixelRange x, PixelRange y, float depth, const std::array<Vec4, 4>& values);
    void note_changes(Rasterized kind);

    Context& gl_;
    RectangleMemory& memory_;
    const SuspendedPrograms suspended_;
    const PolygonState polygon_;
    const ClipVolume clip_;
    const ViewportState viewport_;
    const std::array<AttributeValue, attribute_count> current_;
};

RectangleMemory& rectangle_memory(Context& gl);

}  // namespace planish::gl
