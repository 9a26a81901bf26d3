/// Draws that no back end makes as they are given, as several that it does: from lists of indices, with wide lines,
/// with polygon modes, with clip planes or with a logic operation. And several draws in one call.
#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "backend/channels.h"
#include "base/registers.h"
#include "context/clip_planes.h"
#include "context/geometry/geometry_stage.h"
#include "context/own_draws.h"
#include "context/polygon_modes.h"
#include "shader/parsed.h"
#include "spirv/passes/logic_op.h"
#include "spirv/passes/primitive_id.h"
#include "spirv/passes/wide_lines.h"

namespace planish {
namespace context {
namespace {

constexpr uint32_t argument_bytes(bool indexed) {
    return indexed ? 20 : 16;
}

void issue(Context& gpu, const DrawRequest& request) {
    const auto& [count, instances, first, base_vertex, first_instance] = request.draw;
    if (const std::optional<BufferView>& view = request.arguments) {
        return request.indexed ? gpu.draw_indexed_indirect(view->buffer, view->offset)
                               : gpu.draw_indirect(view->buffer, view->offset);
    }
    if (request.indexed) return gpu.draw_indexed_instanced(count, instances, first, base_vertex, first_instance);
    gpu.draw_instanced(count, instances, first, first_instance);
}

bool emulates_logic(const ContextState& state) {
    return state.bound.blend->targets[0].logic != LogicOp::copy && state.device.backend->quirks.lacks_logic_ops;
}

/// NaN counts as one.
uint32_t whole_line_width(const RasterState& raster) {
    return raster.line_width > 1 ? std::lround(std::min<float>(raster.line_width, max_line_width)) : 1;
}

/// The copies that a pixel shader reads in place of its targets.
struct LogicCopies {
    std::vector<spirv::LogicTarget> targets;
    std::vector<Resource> resources;
    std::deque<ScratchTexture> textures;
    std::string key;
    bool multisampled = false;
};

/// A texture that the shader does not have yet, in the highest t register that is free.
Resource spare_texture(const std::vector<Resource>& given, const std::vector<Resource>& added) {
    Resource spare{.name = "target", .kind = ResourceKind::texture, .slot = max_shader_inputs - 1};
    spare.binding = std::max(next_binding(given), next_binding(added));
    std::array<bool, max_shader_inputs> taken{};
    for (const auto* resources : {&given, &added}) {
        for (const Resource& each : *resources) {
            if (each.kind >= ResourceKind::texture && each.kind < ResourceKind::rw_texture)
                std::fill_n(taken.begin() + each.slot, each.count, true);
        }
    }
    while (spare.slot > 0 && taken[spare.slot]) --spare.slot;
    return spare;
}

bool add_logic_copy(ImmediateContext& self, const Reflection& pixel, uint32_t location, LogicCopies& copies) {
    const TextureView& view = self.state.bound.targets.colors[location];
    if (view.empty()) return true;
    const std::optional<Surface> surface = self.passes.find_surface(view, false);
    if (!surface) return false;
    const Channels channels = channels_of(surface->format);
    if (!spirv::has_logic_ops(channels)) return true;
    const TextureDesc desc = surface->texture->desc;
    if (surface->layers > 1 || desc.type == TextureType::texture_1d) {
        return self.check.fail(ErrorCode::unsupported_feature,
                               "this device has logic operations only on one 2D layer at a time; narrow the view of {}",
                               name_of(*surface->texture));
    }
    Resource resource = spare_texture(pixel.resources, copies.resources);
    copies.multisampled = desc.samples > 1;
    resource.shape = copies.multisampled ? TextureShape::texture_2d_multisample : TextureShape::texture_2d;
    resource.scalar = scalar_of(surface->format);
    copies.targets.push_back({location, channels, {resource.set, resource.binding}});
    copies.resources.push_back(resource);
    copies.key += fmt::format(" {}:{}:{}", location, info(surface->format).name, copies.multisampled);
    const TextureDesc copy{.format = desc.format,
                           .width = surface->width,
                           .height = surface->height,
                           .samples = desc.samples,
                           .typeless = desc.typeless};
    const Texture made = copies.textures.emplace_back(self, copy).handle;
    self.set_texture(Stage::pixel, resource.slot, TextureView(made).as(view.format));
    return static_cast<bool>(made);
}

bool copy_targets(ImmediateContext& self, const LogicCopies& copies) {
    const uint64_t errors = self.state.device.reporter->count();
    for (size_t i = 0; i < copies.targets.size(); ++i) {
        const TextureView view = self.state.bound.targets.colors[copies.targets[i].location];
        TextureRecord* texture = self.enter("draw").check.find(view.texture);
        if (!texture) return false;
        if (texture->desc.transient) {
            TextureRecord* copy = self.check.find(copies.textures[i].handle);
            if (!copy || !self.passes.copy_transient(*copy, 0, *texture, view.first_layer)) return false;
            continue;
        }
        const uint32_t slice = texture->desc.type == TextureType::texture_3d ? view.first_layer : 0;
        self.copy_region(copies.textures[i].handle, {}, {view.texture, view.first_mip, view.first_layer - slice},
                         {.z = slice, .depth = 1});
    }
    return self.state.device.reporter->count() == errors;
}

/// It waits, if only the GPU has the arguments.
bool make_direct(ImmediateContext& self, DrawRequest& request) {
    if (!request.arguments) return true;
    const Mapping mapping = self.map(request.arguments->buffer, Map::read);
    if (mapping) std::memcpy(&request.draw, mapping.data() + request.arguments->offset, sizeof request.draw);
    request.arguments.reset();
    return static_cast<bool>(mapping);
}

/// The request is an indexed list. Each primitive must see those before it, so the targets are copied for each.
void draw_with_logic(ImmediateContext& self, DrawRequest request) {
    BoundState& bound = self.state.bound;
    if (!bound.of(Stage::pixel).shader) return issue(self, request);
    const ShaderRecord* pixel = self.check.find_shader(Stage::pixel);
    if (!pixel) return;
    const std::shared_ptr<const ShaderCode> code = pixel->shader.given->code;
    LogicCopies copies;
    const SavedState saved(self);
    for (const Varying& output : code->reflection.outputs) {
        if (output.location < max_targets && !add_logic_copy(self, code->reflection, output.location, copies)) return;
    }
    BlendState blend = *bound.blend;
    const LogicOp op = blend.targets[0].logic;
    for (TargetBlend& target : blend.targets) target = {.write_mask = target.write_mask};
    self.set_blend(blend);
    const auto add_logic = [&](ShaderCode& derived) {
        std::vector<Resource>& resources = derived.reflection.resources;
        resources.insert(resources.end(), copies.resources.begin(), copies.resources.end());
        const auto source = copies.multisampled ? spirv::TargetSource::multisampled_copy : spirv::TargetSource::copy;
        return spirv::apply_logic_op(*derived.parsed, op, copies.targets, source);
    };
    const Shader derived =
        self.own_shaders.derive(Stage::pixel, fmt::format("logic {}{}", static_cast<int>(op), copies.key), add_logic);
    if (!derived) return;
    self.set_shader(Stage::pixel, derived);
    if (copies.targets.empty() || !spirv::reads_target(op)) return issue(self, request);

    if (!make_direct(self, request)) return;
    const uint32_t corners = primitive_rule(bound.topology, false).corners;
    for (uint32_t left = std::exchange(request.draw.indices, corners); left && copy_targets(self, copies);
         left -= corners) {
        issue(self, request);
        request.draw.first_index += corners;
    }
}

void draw_thin(ImmediateContext& self, const DrawRequest& request) {
    if (emulates_logic(self.state)) return draw_with_logic(self, request);
    issue(self, request);
}

uint32_t add_line_varying(std::vector<Varying>& varyings) {
    return add_varying(varyings, {.semantic = "PLANISH_LINE"});
}

void shift_viewports(ImmediateContext& self, std::span<const Viewport> given, bool down, float pixels) {
    BoundState& bound = self.state.bound;
    bound.viewport_count = given.size();
    for (size_t i = 0; i < given.size(); ++i) {
        Viewport& view = bound.viewports[i] = given[i];
        (down ? view.y : view.x) += pixels;
    }
    self.state.dirty |= dirty_viewports;
}

void draw_wide_lines(ImmediateContext& self, const DrawRequest& request, uint32_t width) {
    BoundState& bound = self.state.bound;
    const SavedState saved(self);
    std::vector<Viewport> viewports(bound.viewports.begin(), bound.viewports.begin() + bound.viewport_count);
    if (viewports.empty()) {
        const auto color = std::ranges::find(bound.targets.colors, false, &TextureView::empty);
        const bool depth = color == bound.targets.colors.end();
        std::optional<Surface> surface = Surface{.width = bound.targets.width, .height = bound.targets.height};
        if (!depth || !bound.targets.depth.empty())
            surface = self.passes.find_surface(depth ? bound.targets.depth : *color, depth);
        if (surface && surface->width == 0) return issue(self, request);
        if (!surface) return;
        viewports.push_back({0, 0, static_cast<float>(surface->width), static_cast<float>(surface->height)});
    }
    const Shader vertex = self.own_shaders.derive(Stage::vertex, "wide lines", [](ShaderCode& code) {
        return spirv::export_position(*code.parsed, add_line_varying(code.reflection.outputs));
    });
    if (!vertex) return;
    self.set_shader(Stage::vertex, vertex);
    Shader given = bound.of(Stage::pixel).shader;
    if (!given) given = self.own_shaders.find(Stage::pixel, "void main() {}", "wide lines");

    for (const bool x_major : {true, false}) {
        self.set_shader(Stage::pixel, given);
        const Shader pixel =
            self.own_shaders.derive(Stage::pixel, x_major ? "x-major" : "y-major", [&](ShaderCode& code) {
                return spirv::keep_lines_along(*code.parsed, add_line_varying(code.reflection.inputs), x_major);
            });
        if (!pixel) return;
        self.set_shader(Stage::pixel, pixel);
        for (uint32_t line = 0; line < width; ++line) {
            shift_viewports(self, viewports, x_major, static_cast<float>(line) - static_cast<float>(width - 1) / 2);
            draw_thin(self, request);
        }
    }
}

void draw_primitives(ImmediateContext& self, const DrawRequest& request, uint32_t line_width) {
    if (line_width > 1) return draw_wide_lines(self, request, line_width);
    draw_thin(self, request);
}

void draw_clipped(ImmediateContext& self, const DrawRequest& request, uint32_t line_width) {
    const SavedState saved(self);
    if (bind_clipping_shader(self)) draw_primitives(self, request, line_width);
}

/// Makes the triangles of one quad or polygon share a primitive id. The program's state is saved if that changes it.
bool number_polygons(ImmediateContext& self, Topology given, std::optional<SavedState>& saved) {
    if (given < Topology::quads || given > Topology::polygon) return true;
    const ShaderRecord* pixel = self.check.peek(self.state.bound.of(Stage::pixel).shader);
    const spirv::Module* module = pixel ? pixel->shader.given->code->parsed.get() : nullptr;
    if (!module || !spirv::reads_primitive_id(*module)) return true;
    const bool is_one = given == Topology::polygon;
    const Shader numbered = self.own_shaders.derive(
        Stage::pixel, is_one ? "polygon id" : "quad id",
        [&](ShaderCode& code) { return spirv::shift_primitive_id(*code.parsed, is_one ? 31 : 1); });
    saved.emplace(self);
    self.set_shader(Stage::pixel, numbered);
    return static_cast<bool>(numbered);
}

/// Fill::solid unless a draw of polygons must be, or is better, made as one of lines or points. Those face neither way
/// and take no bias, but they have no diagonals, and are widened exactly.
Fill outline_fill(const ContextState& state) {
    const RasterState& raster = state.bound.fixed.raster;
    const Fill fill = visible_fill(raster);
    if (raster.wireframe || raster.cull == Cull::both) return Fill::solid;
    if (fill == Fill::points && state.device.backend->quirks.lacks_corner_points) return fill;
    const Topology topology = state.bound.topology;
    const bool is_split = topology >= Topology::quads && topology <= Topology::polygon;
    const bool is_wide = fill == Fill::lines && whole_line_width(raster) > 1;
    const bool is_biased = raster.front_biased && (raster.depth_bias != 0 || raster.slope_scaled_depth_bias != 0);
    return raster.cull == Cull::none && !is_biased && (is_split || is_wide) ? fill : Fill::solid;
}

/// The back faces and then the front ones.
void draw_each_side(ImmediateContext& self, const DrawRequest& request) {
    const RasterState given = self.state.bound.fixed.raster;
    const uint64_t number = self.state.totals.draws;
    for (const Cull other : {Cull::front, Cull::back}) {
        RasterState one_side = given;
        one_side.cull = other;
        self.set_raster(one_side);
        self.state.totals.draws = number;
        issue(self, request);
    }
}

/// Metal cannot cull both faces. The vertex shader must still run, since it may write.
void draw_hidden(ImmediateContext& self, const DrawRequest& request) {
    self.set_raster({});
    self.set_scissor({});
    issue(self, request);
}

/// The draw has been captured and counted, so those that take its place must not be.
void draw_by_sides(ImmediateContext& self, const DrawRequest& request) {
    const SavedState saved(self);
    self.set_stream_output({});
    const bool counts = std::exchange(self.state.counts_primitives, false);
    (self.state.bound.fixed.raster.cull == Cull::both ? draw_hidden : draw_each_side)(self, request);
    self.state.counts_primitives = counts;
}

void draw_each(Context& gpu, std::span<const DrawRange> draws, bool indexed) {
    for (const DrawRange& draw : draws)
        issue(gpu, {{draw.count, draw.instances, draw.first, draw.base_vertex, draw.first_instance}, indexed});
}

void draw_each_indirectly(ImmediateContext& self, BufferView first, uint32_t draws, uint32_t stride, bool indexed) {
    const BufferRecord* buffer = draws ? self.check.find(first.buffer) : nullptr;
    first.size = argument_bytes(indexed);
    if (stride == 0) stride = first.size;
    if (!buffer || !self.check.range(*buffer, first.offset, uint64_t{draws - 1} * stride + first.size)) return;
    if ((first.offset | stride) % 4)
        return self.check.reject(ErrorCode::misaligned, "the offset and stride of arguments must be multiples of 4");
    for (uint32_t i = 0; i < draws; ++i, first.offset += stride) issue(self, {{}, indexed, first});
}

}  // namespace

void ImmediateContext::note_rare_state() {
    BoundState& bound = state.bound;
    const auto is_set = [](const StreamTarget& target) { return static_cast<bool>(target.counter); };
    bound.has_geometry_work = bound.of(Stage::geometry).shader || bound.fixed.raster.rasterizer_discard ||
                              std::ranges::any_of(bound.stream_targets, is_set);
    bound.has_rare_state = bound.has_geometry_work || bound.assembly != Assembly{} ||
                           bound.fixed.raster.line_width > 1 || emulates_logic(state) ||
                           has_polygon_modes(bound.fixed.raster);
}

bool ImmediateContext::draw_unusually(DrawRequest request) {
    if (indices_set_aside_) return false;
    enter("draw");
    const BoundState& bound = state.bound;
    if (request.arguments) request.arguments->size = argument_bytes(request.indexed);
    const bool is_counted = state.counts_primitives && !state.draws_for_itself;
    if ((bound.has_geometry_work || is_counted) && geometry().draw(request)) return true;

    const Topology topology = bound.topology;
    const bool has_modes = has_polygon_modes(bound.fixed.raster) && list_topology(topology) == Topology::triangles;
    if (has_modes && (bound.fixed.raster.cull == Cull::both || sides_differ(bound.fixed.raster))) {
        draw_by_sides(*this, request);
        return true;
    }
    const Fill outline = has_modes ? outline_fill(state) : Fill::solid;
    const bool outlines = outline != Fill::solid;
    const Topology listed_as = !outlines                ? list_topology(topology)
                               : outline == Fill::lines ? Topology::lines
                                                        : Topology::points;
    const IndexBufferState indices = bound.index_buffer;
    const bool last = last_vertex_provokes(check.peek(state.bound.of(Stage::pixel).shader), topology);
    const bool odd_indices =
        request.indexed && (indices.type == IndexType::uint8 || index_lists.restarts_differently());
    const bool needs_list = topology > Topology::points || odd_indices || last || outlines || emulates_logic(state);
    const bool has_edges =
        has_modes && !bound.fixed.raster.wireframe && visible_fill(bound.fixed.raster) == Fill::lines;
    const uint32_t line_width = listed_as == Topology::lines || has_edges ? whole_line_width(bound.fixed.raster) : 1;
    const bool clips = has_clip_planes(*this);
    if (!needs_list && line_width == 1 && !clips) return false;

    const uint64_t number = ++state.totals.draws;
    if (needs_list) {
        const PrimitiveRule rule = outlines ? outline_rule(topology, outline) : primitive_rule(topology, last);
        const std::optional<IndexLists::Listed> listed = index_lists.convert(request, rule);
        if (!listed) return true;
        request = listed->request;
        vertex_input.listed_vertices = listed->vertices;
        set_index_buffer(listed->indices, IndexType::uint32);
        set_topology(listed_as);
    }
    indices_set_aside_ = indices.buffer;
    state.totals.draws = number - 1;
    if (std::optional<SavedState> saved; outlines || number_polygons(*this, topology, saved))
        (clips ? draw_clipped : draw_primitives)(*this, request, line_width);
    state.totals.draws = number;
    indices_set_aside_.reset();
    vertex_input.listed_vertices = 0;
    set_index_buffer(indices.buffer, indices.type, indices.offset);
    set_topology(topology);
    return true;
}

}  // namespace context

void Context::set_primitive_restart(Restart where, std::optional<uint32_t> index) {
    auto& self = context::ImmediateContext::of(*this);
    context::Assembly& assembly = self.state.bound.assembly;
    if (assembly.restart == where && assembly.restart_index == index) return;
    assembly.restart = where;
    assembly.restart_index = index;
    self.note_rare_state();
}

void Context::set_provoking_vertex(ProvokingVertex vertex) {
    auto& self = context::ImmediateContext::of(*this);
    if (std::exchange(self.state.bound.assembly.provoking, vertex) != vertex) self.note_rare_state();
}

void Context::multi_draw(std::span<const DrawRange> draws) {
    context::draw_each(*this, draws, false);
}

void Context::multi_draw_indexed(std::span<const DrawRange> draws) {
    context::draw_each(*this, draws, true);
}

void Context::multi_draw_indirect(Buffer arguments, uint32_t offset, uint32_t draws, uint32_t stride) {
    auto& self = context::ImmediateContext::of(*this).enter("multi_draw_indirect");
    context::draw_each_indirectly(self, {arguments, offset}, draws, stride, false);
}

void Context::multi_draw_indexed_indirect(Buffer arguments, uint32_t offset, uint32_t draws, uint32_t stride) {
    auto& self = context::ImmediateContext::of(*this).enter("multi_draw_indexed_indirect");
    context::draw_each_indirectly(self, {arguments, offset}, draws, stride, true);
}

}  // namespace planish
