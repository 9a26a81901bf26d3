#include "legacy/pixels/rectangles.h"

#include <algorithm>
#include <utility>

#include "api/errors.h"
#include "draw/draw.h"
#include "framebuffers/framebuffer.h"
#include "legacy/selection.h"
#include "planish/device.h"
#include "programs/stages.h"

namespace planish::gl {
namespace {

/// A large image is drawn in parts of so many.
constexpr size_t max_waiting_corners = size_t{6} << 14;

/// A raster position that is meant to be whole, or half way, has come through matrices with this much error at most.
constexpr double position_tolerance = 1.0 / 512;

/// Not a number gives zero.
int32_t within(double number, int32_t limit) {
    return number > 0 ? static_cast<int32_t>(std::min<double>(number, limit)) : 0;
}

}  // namespace

PixelRange PixelAxis::covered(PixelRange image) const {
    const auto edge = [&](int32_t index) {
        return within(std::ceil(origin + zoom * index - 0.5 - position_tolerance), window_size);
    };
    return zoom < 0 ? PixelRange{edge(image.end), edge(image.first)} : PixelRange{edge(image.first), edge(image.end)};
}

PixelRange PixelAxis::visible(int32_t size) const {
    const double near = place_of(0), far = place_of(window_size);
    return {within(std::floor(std::min(near, far)), size), within(std::ceil(std::max(near, far)), size)};
}

double PixelAxis::place_of(int32_t edge) const {
    return (edge + 2 * position_tolerance - origin) / zoom;
}

RectangleMemory::RectangleMemory(const Device& of)
    : device(of),
      nearest(created(of.create_sampler({.min = Filter::point, .mag = Filter::point, .mip = Filter::point}))) {}

RectangleMemory::~RectangleMemory() {
    device.destroy(nearest);
}

RectangleMemory& rectangle_memory(Context& gl) {
    if (!gl.raster.memory) gl.raster.memory = std::make_unique<RectangleMemory>(gl.device);
    return *gl.raster.memory;
}

bool may_draw_rectangles(Context& gl, GLenum token) {
    if (gl.raster.position.valid) report_pixels(gl, token);
    if (gl.dirty & dirty::framebuffer) bind_draw_framebuffer(gl);
    return gl.raster.position.valid && gl.selection.mode == GL_RENDER && !gl.state.rasterizer_discard &&
           passes_condition(gl);
}

Rectangles::Rectangles(Context& gl, const PixelImage* image)
    : gl_(gl),
      memory_(rectangle_memory(gl)),
      suspended_(gl, stage_bit(Stage::vertex)),
      polygon_(std::exchange(gl.state.polygon, {})),
      clip_(std::exchange(gl.state.clip, {})),
      viewport_(
          std::exchange(gl.state.viewport, {{0, 0, gl.framebuffers.target.width, gl.framebuffers.target.height}})),
      current_(gl.current.values) {
    const RasterPosition& raster = gl.raster.position;
    auto& values = gl.current.values;
    values[attribute_color] = {raster.color};
    values[attribute_secondary_color] = {raster.secondary_color};
    values[attribute_fog_coord] = {{raster.distance, 0, 0, 1}};
    for (uint32_t unit = 0; unit < max_texture_coords; ++unit)
        values[texture_coord_attribute(unit)] = {raster.texture_coordinates[unit]};
    memory_.vertices.clear();
    gl.fixed.image = image;
    note_changes(Rasterized::pixels);
}

Rectangles::~Rectangles() {
    gl_.state.polygon = polygon_;
    gl_.state.clip = clip_;
    gl_.state.viewport = viewport_;
    gl_.current.values = current_;
    gl_.fixed.image = nullptr;
    note_changes(Rasterized::polygons);
}

void Rectangles::note_changes(Rasterized kind) {
    gl_.fixed.rasterized = kind;
    touch(gl_, fixed_part::steps);
    gl_.dirty |= dirty::viewport | dirty::raster | dirty::textures | dirty::current_attributes;
}

void Rectangles::add(PixelRange x, PixelRange y, float depth, const Vec4& color) {
    add_corners(x, y, depth, {color, color, color, color});
}

void Rectangles::add_textured(PixelRange x, PixelRange y, const Vec4& corners) {
    const auto [left, bottom, right, top] = corners;
    add_corners(x, y, gl_.raster.position.window[2],
                {{{left, bottom, 0, 1}, {right, bottom, 0, 1}, {left, top, 0, 1}, {right, top, 0, 1}}});
}

void Rectangles::add_corners(PixelRange x, PixelRange y, float depth, const std::array<Vec4, 4>& values) {
    if (x.empty() || y.empty()) return;
    const Rect& window = gl_.state.viewport.area;
    const auto clip = [](int32_t edge, uint32_t size) { return static_cast<float>(2.0 * edge / size - 1); };
    const float xs[] = {clip(x.first, window.width), clip(x.end, window.width)};
    const float ys[] = {clip(y.first, window.height), clip(y.end, window.height)};
    for (const size_t corner : {0, 1, 2, 2, 1, 3})
        memory_.vertices.push_back({{xs[corner % 2], ys[corner / 2], 2 * depth - 1}, values[corner]});
    if (memory_.vertices.size() >= max_waiting_corners) flush();
}

void Rectangles::flush() {
    std::vector<RectangleMemory::Vertex>& vertices = memory_.vertices;
    if (vertices.empty()) return;
    const Attribute varying = gl_.fixed.image ? texture_coord_attribute(gl_.fixed.image->unit) : attribute_color;
    VertexArray& arrays = memory_.arrays;
    arrays.enabled = 0;
    arrays.set(attribute_position, {3, GL_FLOAT}, sizeof vertices[0], &vertices[0].position);
    arrays.set(varying, {4, GL_FLOAT}, sizeof vertices[0], &vertices[0].value);
    draw(gl_, arrays, {.mode = GL_TRIANGLES, .count = static_cast<uint32_t>(vertices.size())});
    vertices.clear();
}

}  // namespace planish::gl
