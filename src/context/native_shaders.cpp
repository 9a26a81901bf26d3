/// Shaders that are written for Metal: their bindings, and the calls for mesh and tile shaders.
#include "base/registers.h"
#include "context/immediate_context.h"
#include "planish/metal.h"

namespace planish {
namespace context {
namespace {

MetalStage metal_stage_of(const ShaderRecord& shader) {
    return shader.native ? shader.native->stage : MetalStage::vertex;
}

}  // namespace

bool Pipelines::learn_bindings(ShaderRecord& shader, const pipeline::Compilation<backend::Pipeline>& first) {
    if (!shader.native || shader.native_resources) return true;
    if (!shader.shader.object->shader->native_resources()) {
        const Stall stall{.frame = state_.totals.frames, .shader = shader.label(), .cause = StallCause::reflection};
        const pipeline::Promise promise{first, stall};
        state_.device.pipelines.hurry(promise);
        const auto& compiled = state_.device.pipelines.keep(promise);
        if (!compiled) return check_.fail(compiled.error());
    }
    const std::vector<Resource>& learnt = *shader.shader.object->shader->native_resources();
    for (const Resource& resource : learnt) {
        if (fits_registers(resource)) continue;
        return check_.fail(
            ErrorCode::out_of_bounds,
            "'{}' of shader '{}' has index {}, and the context has {} slots of its kind; give it a lower one",
            resource.name, shader.label(), resource.slot + resource.count - 1, register_class(resource.kind).slots);
    }
    shader.native_resources = &learnt;
    shader.writes = false;
    for (size_t i = 0; i < learnt.size(); ++i) {
        const Resource& resource = learnt[i];
        add_slots(shader, resource, resource, i);
        if (resource.kind == ResourceKind::constant_buffer) shader.constants.back().reach = resource.size;
    }
    state_.dirty |= dirty_in(shader.stage, dirty_stage);
    return true;
}

bool Pipelines::prepare_native(const pipeline::Key& key) {
    const ShaderRecord* vertex = state_.shaders[Stage::vertex];
    if (const MetalStage stage = metal_stage_of(*vertex); stage != state_.vertex_stage) {
        return check_.fail(
            ErrorCode::stage_mismatch, "the vertex shader, '{}', is a {}", vertex->label(),
            stage == MetalStage::tile ? "tile shader; call dispatch_tiles" : "mesh shader; call draw_mesh");
    }
    const pipeline::Pipeline& found = state_.device.pipelines.find(key);
    if (found.error) return check_.fail(*found.error);
    state_.writes = false;
    for (ShaderRecord* shader : state_.shaders) {
        if (shader && !learn_bindings(*shader, found.build->first)) return false;
        state_.writes |= shader && shader->writes;
    }
    return true;
}

void ImmediateContext::dispatch_in_pass(MetalStage stage, const backend::Dispatch& groups) {
    const bool is_tile = stage == MetalStage::tile;
    const char* kind = is_tile ? "tile" : "mesh";
    enter(is_tile ? "dispatch_tiles" : "draw_mesh");
    const MetalFeatures features = state.device.backend->metal_features();
    if (!(is_tile ? features.tile_shaders : features.mesh_shaders))
        return check.reject(ErrorCode::unsupported_feature, "this device has no {} shaders; ask metal_features first",
                            kind);
    const ShaderRecord* shader = check.find_shader(Stage::vertex);
    if (!shader) return;
    if (metal_stage_of(*shader) != stage)
        return check.reject(ErrorCode::stage_mismatch, "the vertex shader, '{}', is no {} shader", shader->label(),
                            kind);
    if (!check.thread_groups(groups)) return;

    // State that plays no part is set aside, so that it makes no other pipeline.
    Shader& pixel = state.bound.of(Stage::pixel).shader;
    const Shader given_pixel = std::exchange(pixel, is_tile ? Shader{} : pixel);
    const Topology given_topology = std::exchange(state.bound.topology, Topology::triangles);
    const uint32_t changed = dirty_pipeline | (is_tile ? dirty_in(Stage::pixel, dirty_stage) : 0);
    state.dirty |= changed;
    state.vertex_stage = stage;
    if (prepare_draw_again({}, DrawCall::indirect, false) && groups.x && groups.y && groups.z) {
        batches.draws().push(groups);
        if (is_tile) passes.note_tile_work();
    }
    state.vertex_stage = MetalStage::vertex;
    state.dirty |= changed;
    state.bound.topology = given_topology;
    pixel = given_pixel;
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
    return record && record->native ? record->shader.object->shader->native_resources() : nullptr;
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
    context::ImmediateContext::of(context).dispatch_in_pass(MetalStage::mesh, {x, y, z});
}

void dispatch_tiles(Context& context) {
    context::ImmediateContext::of(context).dispatch_in_pass(MetalStage::tile, {1, 1, 1});
}

}  // namespace planish
