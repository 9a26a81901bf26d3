// The interface of a LinkedStage.
#include <algorithm>
#include <tuple>
#include <utility>

#include "compiler/emit/emitter.h"

namespace planish::compiler {

LinkedCode emit_shader(const Program& program, const LinkedStage& stage) {
    const ShaderCall call{.function = stage.entry_point, .stage = stage.stage};
    for (Emitter::ExactFormats formats;;) {
        const size_t assumed = formats.size();
        Emitter emitter(program, call, formats, &stage);
        ShaderCode code = emitter.run();
        if (formats.size() == assumed) return {std::move(code), emitter.resource_uses()};
    }
}

void Emitter::declare_linked_port(const LinkedStage::Port& port) {
    const Id variable = declare(*port.variable, port.output ? spv::StorageClassOutput : spv::StorageClassInput).id;
    const Type* type = port.variable->type;
    const bool is_pixel_input = call_.stage == Stage::pixel && !port.output;
    interface_.push_back(variable);
    if (port.output && (port.modifiers & modifier::invariant) && call_.stage != Stage::pixel)
        spirv_.decorate(variable, spv::DecorationInvariant);
    if (port.output) decorate_stream(variable, port.stream);
    if (port.builtin == spv::BuiltInMax) {
        spirv_.decorate(variable, spv::DecorationLocation, {port.location});
        if (is_pixel_input) decorate_interpolation(variable, type, port.modifiers);
        return;
    }
    spirv_.decorate(variable, spv::DecorationBuiltIn, {port.builtin});
    if (is_pixel_input && type->numeric() && type->scalar == Scalar::int32)
        spirv_.decorate(variable, spv::DecorationFlat);
    if (const SystemValue* system = find_system_value(port.builtin, call_.stage, port.output))
        spirv_.require(system->capability, system->extension);
    if (port.builtin == spv::BuiltInPointSize && call_.stage == Stage::geometry)
        spirv_.require(spv::CapabilityGeometryPointSize);
    if (port.builtin == spv::BuiltInSamplePosition) spirv_.require(spv::CapabilitySampleRateShading);
    if (port.builtin == spv::BuiltInBaseVertex || port.builtin == spv::BuiltInBaseInstance)
        spirv_.require(spv::CapabilityDrawParameters);
}

void Emitter::declare_linked_interface() {
    if (call_.stage == Stage::geometry) declare_geometry(linked_->geometry, linked_->has_streams);
    for (const LinkedStage::Port& port : linked_->ports) declare_linked_port(port);
    for (const spv::ExecutionMode mode : linked_->modes) spirv_.execution_mode(entry_, mode);
    if (call_.stage == Stage::compute)
        spirv_.execution_mode(entry_, spv::ExecutionModeLocalSize, reflection_.threads = linked_->threads);
    if (linked_->keeps_loose_uniforms) declare_buffer(linked_->loose_uniforms, nullptr);
    for (const auto& [variable, source] : linked_->copies) store(home_of(*variable), value(*source));
}

Emitter::Value Emitter::interpolate_linked(const Variable& variable, const Intrinsic& intrinsic, Id where) {
    for (const LinkedStage::Copy& copy : linked_->copies) {
        if (copy.variable == &variable && copy.value->kind <= ExprKind::construct)
            return interpolate_part(*copy.value, *frame_, intrinsic, where);
    }
    const Place& home = home_of(variable);
    for (const LinkedStage::Port& port : linked_->ports) {
        if (port.variable != &variable || port.builtin != spv::BuiltInMax || is_flat(variable.type, port.modifiers))
            continue;
        const Id operands[] = {home.id, where};
        return {variable.type, spirv_.glsl(intrinsic.codes[0], type_of(variable.type), Words(operands, where ? 2 : 1))};
    }
    return load(home);
}

/// Numbers the bindings in order of declaration, with the loose uniforms first.
void Emitter::finish_linked_bindings() {
    for (Binding& binding : bindings_) {
        if (binding.use.variable && is_resource_array(*binding.use.variable)) binding.use.object = 0;
    }
    const auto order = [](const Binding& binding) {
        const ResourceUse& use = binding.use;
        return std::tuple(use.variable ? use.variable->number + 1 : 0, use.object, use.combined);
    };
    std::sort(bindings_.begin(), bindings_.end(),
              [&](const Binding& a, const Binding& b) { return order(a) < order(b); });
    // The elements of an array become one.
    for (Binding& binding : std::exchange(bindings_, {})) {
        if (bindings_.empty() || bindings_.back().variable != binding.variable) {
            bindings_.push_back(std::move(binding));
            continue;
        }
        bindings_.back().read |= binding.read;
        add_access(bindings_.back().resource, binding.resource);
    }
    for (Binding& binding : bindings_) finish_binding(binding, static_cast<uint32_t>(reflection_.resources.size()));
}

std::vector<ResourceUse> Emitter::resource_uses() const {
    std::vector<ResourceUse> uses;
    uses.reserve(bindings_.size());
    for (const Binding& binding : bindings_) uses.push_back(binding.use);
    return uses;
}

}  // namespace planish::compiler
