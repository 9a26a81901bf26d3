#include "context/clip_planes.h"

#include <algorithm>

#include "base/registers.h"
#include "spirv/passes/clip_planes.h"

namespace planish::context {
namespace {

using device::clip_planes_uniform;

spirv::Module add_clip_planes(ShaderCode& code) {
    std::vector<Resource>& resources = code.reflection.resources;
    Resource planes{.name = "$ClipPlanes", .size = clip_planes_uniform.size, .uniforms = {clip_planes_uniform}};
    planes.binding = next_binding(resources);
    resources.push_back(planes);
    if (settle_slots(resources)) resources.back().slot = max_constant_buffers;  // Which create_shader refuses by name.
    return spirv::clip_by_planes(*code.parsed, {planes.set, planes.binding});
}

const ShaderRecord* bound_vertex_shader(ImmediateContext& self) {
    return self.check.peek(self.state.bound.of(Stage::vertex).shader);
}

}  // namespace

std::byte* open_clip_planes(ImmediateContext& self, ShaderRecord& shader) {
    self.state.has_set_clip_planes = true;
    shader.clip_planes.resize(clip_planes_uniform.size);
    return shader.clip_planes.data();
}

bool has_clip_planes(ImmediateContext& self) {
    const ShaderRecord* shader = bound_vertex_shader(self);
    return shader && std::ranges::any_of(shader->clip_planes, [](std::byte each) { return each != std::byte{}; });
}

bool bind_clipping_shader(ImmediateContext& self) {
    const std::vector<std::byte> planes = bound_vertex_shader(self)->clip_planes;
    const Shader clipping = self.own_shaders.derive(Stage::vertex, "clip planes", add_clip_planes);
    if (!clipping) return false;
    self.set_shader(Stage::vertex, clipping);
    self.set_uniform_bytes(self.state.device.find_uniform(clipping, clip_planes_uniform.name), planes);
    return true;
}

}  // namespace planish::context
