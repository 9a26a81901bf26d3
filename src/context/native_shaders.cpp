/// Shaders that are written for Metal: their creation, their bindings, and the calls for mesh and tile shaders.
#include "context/immediate_context.h"
#include "planish/metal.h"
#include "shader/registers.h"

namespace planish {
namespace context {
namespace {

constexpr uint32_t max_mesh_groups = 65535;

MetalStage metal_stage_of(const ShaderRecord& shader) {
    return shader.native ? shader.native->stage : MetalStage::vertex;
}

/// Binds the shader by Metal's reflection from now on. The first of its pipelines has been compiled.
bool adopt_bindings(ImmediateContext& self, ShaderRecord& shader) {
    const std::vector<Resource>& learnt = *shader.shader.module->shader->native_resources();
    for (const Resource& resource : learnt) {
        const uint32_t slots = register_class(resource.kind).slots;
        if (resource.slot + resource.count <= slots) continue;
        return self.fail(
            ErrorCode::out_of_bounds,
            "'{}' of shader '{}' has index {}, and the context has {} slots of its kind; give it a lower one",
            resource.name, shader.label(), resource.slot + resource.count - 1, slots);
    }
    shader.native_resources = &learnt;
    shader.writes = false;
    for (size_t i = 0; i < learnt.size(); ++i) {
        const Resource& resource = learnt[i];
        add_slots(shader, resource, resource, i);
        if (resource.kind == ResourceKind::constant_buffer) shader.constants.back().reach = resource.size;
    }
    self.dirty |= dirty_in(shader.stage, dirty_stage);
    return true;
}

/// Records a mesh draw or a tile dispatch, which are a Dispatch inside a pass.
void record_in_pass(ImmediateContext& self, MetalStage stage, const backend::Dispatch& groups) {
    const bool is_tile = stage == MetalStage::tile;
    const char* kind = is_tile ? "tile" : "mesh";
    self.enter(is_tile ? "dispatch_tiles" : "draw_mesh");
    const MetalFeatures features = self.device.backend->metal_features();
    if (!(is_tile ? features.tile_shaders : features.mesh_shaders)) {
        self.fail(ErrorCode::unsupported_feature, "this device has no {} shaders; ask metal_features first", kind);
        return;
    }
    const ShaderRecord* shader = self.find_shader(Stage::vertex);
    if (!shader) return;
    if (metal_stage_of(*shader) != stage) {
        self.fail(ErrorCode::stage_mismatch, "the vertex shader, '{}', is no {} shader", shader->label(), kind);
        return;
    }
    if (std::max({groups.x, groups.y, groups.z}) > max_mesh_groups) {
        self.fail(ErrorCode::out_of_bounds, "at most {} thread groups fit along an axis", max_mesh_groups);
        return;
    }

    // State that plays no part is set aside, so that it makes no other pipeline.
    Shader& pixel = self.bound.of(Stage::pixel).shader;
    const Shader given_pixel = std::exchange(pixel, is_tile ? Shader{} : pixel);
    const Topology given_topology = std::exchange(self.bound.topology, Topology::triangles);
    const uint32_t changed = is_tile ? dirty_pipeline | dirty_pixel_stage : dirty_pipeline;
    self.dirty |= changed;
    self.drawing_with = stage;
    if (self.prepare_listed_draw({}) && groups.x && groups.y && groups.z) {
        self.batch->draws.push(groups);
        self.pass.command.tile_work |= is_tile;
    }
    self.drawing_with = MetalStage::vertex;
    self.dirty |= changed;
    self.bound.topology = given_topology;
    pixel = given_pixel;
}

}  // namespace

bool ImmediateContext::learn_bindings(std::span<ShaderRecord* const> shaders,
                                      const pipeline::Compilation<backend::Pipeline>& first) {
    for (ShaderRecord* shader : shaders) {
        if (!shader || !shader->native || shader->native_resources) continue;
        if (!shader->shader.module->shader->native_resources()) {
            const Stall stall{.frame = totals.frames, .shader = shader->label(), .cause = StallCause::reflection};
            const auto& compiled = device.pipelines.keep(device.pipelines.promise(first, stall));
            if (!compiled) return fail(compiled.error());
        }
        if (!adopt_bindings(*this, *shader)) return false;
    }
    return true;
}

bool ImmediateContext::prepare_native(const pipeline::Key& key) {
    const auto [vertex, pixel] = current.shaders;
    if (const MetalStage stage = metal_stage_of(*vertex); stage != drawing_with) {
        return fail(ErrorCode::stage_mismatch, "the vertex shader, '{}', is a {}", vertex->label(),
                    stage == MetalStage::tile ? "tile shader; call dispatch_tiles" : "mesh shader; call draw_mesh");
    }
    const pipeline::Pipeline& found = device.pipelines.find(key);
    if (found.error) return fail(*found.error);
    if (!learn_bindings(current.shaders, found.build->first)) return false;
    current.writes = vertex->writes || (pixel && pixel->writes);
    return true;
}

bool ImmediateContext::check_native_buffer(const ShaderRecord& shader, const ShaderSlot& slot, uint32_t bytes) {
    const Resource& resource = shader.resources()[slot.resource];
    if (bytes >= resource.size) return true;
    const bool written = slot.kind == ResourceKind::rw_buffer;
    return fail(ErrorCode::binding_mismatch, "'{}', [[buffer({})]] of shader '{}', needs {} bytes and has {}; call {}",
                resource.name, slot.slot, shader.label(), resource.size, bytes,
                written ? "set_rw_buffer" : "set_constant_buffer");
}

}  // namespace context

MetalFeatures metal_features(const Device& device) {
    return Device::State::of(device).backend->metal_features();
}

MetalCompileTimes metal_compile_times(const Device& device) {
    return Device::State::of(device).backend->metal_compile_times();
}

const std::vector<Resource>* metal_bindings(const Device& device, Shader shader) {
    const context::ShaderRecord* record = Device::State::of(device).shaders.find(shader);
    return record && record->native ? record->shader.module->shader->native_resources() : nullptr;
}

Result<> begin_metal_capture(const Device& device, std::string_view path) {
    Device::State& state = Device::State::of(device);
    state.timeline.wait_until_submitted(device.context().flush().value);
    return state.backend->begin_capture(path);
}

void end_metal_capture(const Device& device) {
    Device::State& state = Device::State::of(device);
    state.timeline.wait_until_submitted(device.context().flush().value);
    state.backend->end_capture();
}

void draw_mesh(Context& context, uint32_t x, uint32_t y, uint32_t z) {
    context::record_in_pass(context::ImmediateContext::of(context), MetalStage::mesh, {x, y, z});
}

void dispatch_tiles(Context& context) {
    context::record_in_pass(context::ImmediateContext::of(context), MetalStage::tile, {1, 1, 1});
}

}  // namespace planish
