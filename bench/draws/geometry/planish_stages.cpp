#include "geometry/scenes.h"
#include "planish/program.h"
#include "report.h"

namespace planish::bench {
namespace {

Program link_scene(const Scene& scene, const Device& device) {
    if (scene.feeds_back())
        return or_throw(
            Program::link(device, {{scene.vertex, Stage::vertex}}, {.feedback_varyings = {"moved", "carried"}}));
    return or_throw(Program::link(
        device, {{scene.vertex, Stage::vertex}, {scene.geometry, Stage::geometry}, {scene.pixel, Stage::pixel}}));
}

class PlanishStages final : public Stages {
public:
    PlanishStages(const Scene& scene, const Device& device) : scene_(scene), device_(device) {
        program_.use();
        const VertexAttribute attributes[] = {{"position", 0, Format::rgba32_float},
                                              {"extra", 0, Format::rgba32_float}};
        gpu_.set_input_layout(or_throw(program_.create_input_layout(attributes)));
        for (Buffer& buffer : vertices_) buffer = or_throw(device.create_buffer({.data = scene.vertices}));
        gpu_.set_topology(scene.indices.empty() ? Topology::points : Topology::triangles);
        if (!scene.indices.empty())
            gpu_.set_index_buffer(or_throw(device.create_buffer({.data = scene.indices})), IndexType::uint32);
        gpu_.set_raster({.cull = Cull::none, .rasterizer_discard = scene.feeds_back()});
        gpu_.set_depth_stencil({.depth = Compare::less});
        gpu_.set_target(color_, depth_);
    }

    void record_frame() override {
        gpu_.end_query(start_);
        if (!scene_.feeds_back()) gpu_.clear_targets({.colors = {Color{}}, .depth = 1});
        last_ = 0;
        for (const Float4& place : scene_.places) draw(place);
        gpu_.end_query(stop_);
        gpu_.end_frame();
    }

    double finish_frame() override {
        const uint64_t stop = gpu_.query_result(stop_, true).value();
        return static_cast<double>(stop - gpu_.query_result(start_, true).value()) * 1e-9;
    }

    std::vector<std::byte> read() override {
        if (gpu_.statistics().errors > 0) throw std::runtime_error("Planish reported errors");
        if (scene_.feeds_back()) return or_throw(gpu_.read(vertices_[last_]));
        std::vector<std::byte> all;
        for (uint32_t layer = 0; layer < scene_.layers(); ++layer) {
            const std::vector<std::byte> bytes = or_throw(gpu_.read(Subresource(color_, 0, layer)));
            all.insert(all.end(), bytes.begin(), bytes.end());
        }
        return all;
    }

private:
    Texture make_target(Format format) const {
        return or_throw(device_.create_texture({.type = scene_.is_cube ? TextureType::cube : TextureType::texture_2d,
                                                .format = format,
                                                .width = scene_.size,
                                                .height = scene_.size,
                                                .layers = scene_.layers(),
                                                .target = true}));
    }

    void draw(const Float4& place) {
        program_.set(place_, place);
        gpu_.set_vertex_buffer(0, vertices_[last_], sizeof(SceneVertex));
        if (scene_.feeds_back()) {
            last_ = last_ % 2 + 1;
            gpu_.set_stream_output(std::array{StreamTarget{vertices_[last_]}});
        }
        if (scene_.indices.empty()) return gpu_.draw(scene_.vertices.size());
        gpu_.draw_indexed(scene_.indices.size());
    }

    const Scene& scene_;
    const Device& device_;
    Context& gpu_ = device_.context();
    Program program_ = link_scene(scene_, device_);
    const ProgramUniform place_ = program_.uniform("place");
    const Texture color_ = make_target(Format::rgba8_unorm), depth_ = make_target(Format::d32_float);
    const Query start_ = or_throw(device_.create_query(QueryType::timestamp));
    const Query stop_ = or_throw(device_.create_query(QueryType::timestamp));
    std::array<Buffer, 3> vertices_;  ///< The scene's own, and two that take turns.
    size_t last_ = 0;
};

}  // namespace

std::unique_ptr<Stages> make_planish_stages(const Scene& scene, const Device& device) {
    return std::make_unique<PlanishStages>(scene, device);
}

}  // namespace planish::bench
