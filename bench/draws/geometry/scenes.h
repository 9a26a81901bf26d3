/// Work for a geometry shader or transform feedback. Planish and OpenGL are given the same GLSL.
#pragma once

#include <memory>
#include <string>

#include "planish/device.h"
#include "workload.h"

namespace planish::bench {

/// The attributes at locations 0 and 1.
struct SceneVertex {
    Float4 position, extra;
};

/// A frame clears a target and its depth, and draws once for each place. Without a pixel shader it instead feeds the
/// outputs `moved` and `carried` back to the vertices, once for each.
struct Scene {
    std::string vertex, geometry, pixel;
    std::vector<SceneVertex> vertices;
    std::vector<uint32_t> indices;  ///< Of triangles. Without any, the vertices are points.
    std::vector<Float4> places;     ///< For the uniform `place`.
    uint32_t size = 1;              ///< Of the target.
    bool is_cube = false;

    bool feeds_back() const { return pixel.empty(); }
    uint32_t layers() const { return is_cube ? 6 : 1; }
};

/// `scale` divides the lengths and counts along each axis.
Scene particle_scene(uint32_t scale);
/// One invocation loops over the faces, or each face has its own.
Scene cube_scene(uint32_t scale, bool is_instanced);
Scene feedback_scene(uint32_t scale);

/// One way to run a scene. A failure throws std::runtime_error.
class Stages {
public:
    virtual ~Stages() = default;

    /// Records a frame between two timestamps.
    virtual void record_frame() = 0;
    /// Waits for that, and returns the seconds between them.
    virtual double finish_frame() = 0;
    /// The target's layers, or the vertices that were fed back last.
    virtual std::vector<std::byte> read() = 0;
};

/// The scene must outlast it. Each frame starts from the scene's own vertices.
std::unique_ptr<Stages> make_planish_stages(const Scene& scene, const Device& device);
/// Likewise, with the driver's own stages. It must be the thread's only OpenGL.
std::unique_ptr<Stages> make_opengl_stages(const Scene& scene, bool software);

}  // namespace planish::bench
