/// The back end binds what the canonical code uses, in its order. The program binds by the registers that it declared.
#include <fmt/core.h>

#include <algorithm>

#include "base/registers.h"
#include "base/trace.h"
#include "device/state.h"
#include "shader/filtered_pairs.h"
#include "shader/parsed.h"
#include "spirv/index.h"
#include "spirv/passes/opengl.h"

namespace planish {
namespace device {
namespace {

ConstantSlot make_constant_slot(const ShaderSlot& slot, const Resource& resource) {
    ConstantSlot constants{slot, round_up(std::max(resource.size, 1U), 16U)};
    constants.reach = constants.size - 15;
    for (const Uniform& uniform : resource.uniforms)
        constants.reach = std::max(constants.reach, uniform.offset + uniform.size);
    constants.bytes = resource.defaults;
    constants.bytes.resize(constants.size);
    constants.loose = resource.name.starts_with('$');
    return constants;
}

/// Only the first `size` bytes are read, and so uploaded.
void move_loose_uniforms(ConstantSlot& slot, const Resource& given, std::span<const uint32_t> offsets, uint32_t size) {
    std::vector<std::byte> moved(slot.size = size);
    for (size_t i = 0; i < offsets.size(); ++i) {
        const Uniform& uniform = given.uniforms[i];
        moved.resize(std::max<size_t>(moved.size(), offsets[i] + uniform.size));
        std::copy_n(slot.bytes.begin() + uniform.offset, uniform.size, moved.begin() + offsets[i]);
    }
    slot.bytes = std::move(moved);
}

/// Refuses resources that lie beyond Direct3D's registers.
Result<> check_registers(const Reflection& reflection) {
    for (const Resource& resource : reflection.resources) {
        const bool is_huge =
            resource.kind == ResourceKind::constant_buffer && resource.size > max_constant_buffer_bytes;
        if (fits_registers(resource) && !is_huge) continue;
        return Error{
            ErrorCode::out_of_bounds,
            fmt::format("'{}' in shader '{}' lies beyond Direct3D 11's {} registers of its kind, or is over 64 KiB",
                        resource.name, reflection.entry_point, register_class(resource.kind).slots)};
    }
    return {};
}

/// Refuses what needs a feature of Metal's that the device lacks, and moves a native shader's options into its code.
Result<> adopt_native(const backend::Device& device, ShaderCode& code, ShaderDesc& desc, ShaderRecord& shader) {
    const MetalFeatures features = device.metal_features();
    if (desc.validate && !features.shader_validation) {
        return Error{ErrorCode::unsupported_feature,
                     "only Metal on macOS 15 or later validates single shaders; set DeviceDesc::driver_validation"};
    }
    if (!code.native) return {};
    if (!features.native_shaders) {
        return Error{
            ErrorCode::unsupported_feature,
            fmt::format(
                "shader '{}' is written for Metal, and this device is not Metal's; give it HLSL, GLSL or SPIR-V",
                code.native->function.name)};
    }
    MetalCode native = *code.native;
    for (const OptionValue& option : std::exchange(desc.options, {}))
        native.constants.push_back({std::string(option.name), {option.value}});
    auto checked = metal_shader(std::move(native));
    if (!checked) return checked.error();
    code = std::move(*checked);
    shader.native = code.native.get();
    shader.writes = true;  // Until Metal says otherwise.
    return {};
}

/// Notes what OpenGL's conventions ask of a pixel shader's draws.
void note_opengl(const ShaderCode& code, ShaderRecord& shader) {
    shader.last_vertex_provokes = code.parsed && spirv::has_flat_input(*code.parsed);
    for (const Resource& resource : code.reflection.resources) {
        for (const Uniform& uniform : resource.uniforms)
            shader.needs_target_height |= uniform.name == target_height_uniform;
    }
}

/// Lays out the slots of a shader that the service has taken, in the order of a Bind command.
void index_resources(ShaderRecord& shader) {
    const pipeline::ShaderObject& object = *shader.shader.object;
    const Reflection& given = shader.reflection();
    const std::vector<uint32_t>& used = object.given_resources;
    for (size_t i = 0; i < used.size(); ++i) {
        const Resource &resource = object.canonical->reflection.resources[i], &declared = given.resources[used[i]];
        add_slots(shader, resource, declared, used[i]);
    }
    for (size_t i = 0; i < given.resources.size(); ++i) {
        if (given.resources[i].kind != ResourceKind::constant_buffer || std::count(used.begin(), used.end(), i))
            continue;
        shader.unread_constants.push_back(
            make_constant_slot({.resource = static_cast<uint16_t>(i)}, given.resources[i]));
    }
}

/// Refuses numbers that no compiler gives, and that the context would divide by or index with.
Result<> check_geometry(const Reflection& reflection) {
    constexpr uint32_t most_vertices = 1024, most_invocations = 128, longest_stride = 1 << 16;
    const GeometryLayout& layout = reflection.geometry;
    const StreamOutput& output = reflection.stream_output;
    bool fits = layout.max_vertices <= most_vertices && layout.invocations - 1 < most_invocations &&
                layout.input <= PrimitiveKind::triangles_adjacency && layout.output <= PrimitiveKind::triangles;
    for (const uint32_t stride : output.strides) fits &= stride % 4 == 0 && stride <= longest_stride;
    for (const StreamElement& element : output.elements) {
        fits &= element.buffer < max_stream_buffers && element.stream < max_vertex_streams &&
                element.source <= StreamSource::primitive_id && element.offset % 4 == 0 &&
                element.offset + uint64_t{4} * element.components <= output.strides[element.buffer];
    }
    if (fits) return {};
    return Error{ErrorCode::invalid_shader,
                 fmt::format("the geometry layout or stream output of shader '{}' is out of range; compile it again",
                             reflection.entry_point)};
}

/// A geometry shader is compiled only as part of what a draw links, so its record keeps the code as given.
Result<> adopt_geometry(ShaderCode code, const ShaderDesc& desc, ShaderRecord& shader) {
    const std::string label(desc.label.empty() ? code.reflection.entry_point : desc.label);
    code.parsed = module_of(code);
    try {
        if (!code.parsed) throw spirv::Malformed();
        const spirv::Index index(*code.parsed);
        shader.gives_position =
            index.find_variable(spv::StorageClassOutput, spv::DecorationBuiltIn, spv::BuiltInPosition);
    } catch (const spirv::Malformed&) {
        return Error{ErrorCode::invalid_shader, fmt::format("the code of shader '{}' is not SPIR-V", label)};
    }
    const GeometryLayout& layout = code.reflection.geometry;
    shader.emissions = spirv::trace_emissions(
        *code.parsed, {vertices_of(layout.input), vertices_of(layout.output), layout.max_vertices});
    pipeline::ShaderObject object = pipeline::make_draft(std::make_shared<ShaderCode>(std::move(code)), label);
    auto constants = pipeline::constants_for(object, desc.options);
    if (!constants) return constants.error();
    object.constants = std::move(*constants);
    shader.shader = pipeline::Shader(std::make_shared<pipeline::ShaderObject>(std::move(object)));
    shader.stage = Stage::geometry;
    shader.draft = false;
    index_resources(shader);
    return {};
}

}  // namespace

Result<> complete(Device::State& device, ShaderRecord& shader) {
    if (const auto& prepared = device.pipelines.prepare(shader.shader); !prepared) return prepared.error();
    shader.shader.adopt();
    shader.draft = false;

    std::vector<ConstantSlot> drafted = std::exchange(shader.constants, {});
    shader.table.clear();
    shader.views.clear();
    shader.samplers.clear();
    shader.filtered_slots.reset();
    index_resources(shader);
    for (ConstantSlot& slot : shader.constants) {
        const auto before = std::ranges::find_if(drafted, [&](const ConstantSlot& each) {
            return each.resource == slot.resource && each.slot == slot.slot;
        });
        if (before == drafted.end()) continue;
        slot.bytes = std::move(before->bytes);
        slot.overrides = before->overrides;
    }
    return {};
}

void add_slots(ShaderRecord& shader, const Resource& resource, const Resource& declared, size_t index) {
    const pipeline::ShaderObject& object = *shader.shader.object;
    ShaderSlot slot{.kind = resource.kind,
                    .shape = resource.shape,
                    .scalar = carried(resource.scalar),
                    .comparison = resource.comparison,
                    .written = resource.written,
                    .atomic = resource.atomic,
                    .counter = resource.counter_binding != no_binding,
                    .resource = static_cast<uint16_t>(index)};
    for (uint32_t element = 0; element < resource.count; ++element) {
        slot.slot = resource.slot + element;
        slot.index = shader.table.size();
        shader.table.resize(slot.index + (slot.counter ? 2 : 1));
        if (resource.kind != ResourceKind::constant_buffer) {
            (resource.kind == ResourceKind::sampler ? shader.samplers : shader.views).push_back(slot);
            continue;
        }
        ConstantSlot& constants = shader.constants.emplace_back(make_constant_slot(slot, declared));
        constants.overrides = shader.reflection().uniforms_by_name && declared.name == loose_uniforms_buffer;
        if (constants.overrides && !object.loose_offsets.empty())
            move_loose_uniforms(constants, declared, object.loose_offsets, resource.size);
    }
    shader.writes |= slot.written || slot.counter;
}

void find_filtered_slots(ShaderRecord& shader) {
    const ShaderCode& code = *shader.shader.object->canonical;
    auto& slots = shader.filtered_slots.emplace();
    for (const auto& pair : spirv::filtered_pairs(code)) {
        const Resource &texture = code.reflection.resources[pair.first],
                       &sampler = code.reflection.resources[pair.second];
        // Which elements of two arrays meet is known only for the two halves of a sampler2D[].
        if (sampler.count > 1 && sampler.name != texture.name) continue;
        for (uint32_t element = 0; element < texture.count; ++element)
            slots.emplace_back(texture.slot + element, sampler.slot + element % sampler.count);
    }
    for (ShaderSlot& view : shader.views)
        view.never_filtered =
            std::none_of(slots.begin(), slots.end(), [&](auto pair) { return pair.first == view.slot; });
}

}  // namespace device

Result<Shader> Device::create_shader(ShaderCode code, const ShaderDesc& given) const {
    if (state_->inherited()) return State::forked();
    const auto start = trace::Clock::now();
    auto shader = std::make_unique<device::ShaderRecord>();
    ShaderDesc desc = given;
    if (auto fits = device::adopt_native(*state_->backend, code, desc, *shader); !fits) return fits.error();
    if (auto fits = device::check_registers(code.reflection); !fits) return fits.error();
    if (auto fits = device::check_geometry(code.reflection); !fits) return fits.error();
    if (code.reflection.stage == Stage::geometry) {
        if (auto adopted = device::adopt_geometry(std::move(code), desc, *shader); !adopted) return adopted.error();
        return state_->add(state_->shaders, std::move(shader));
    }
    auto compiling = state_->pipelines.create_shader(std::move(code), desc);
    if (!compiling) return compiling.error();
    shader->shader = std::move(*compiling);
    shader->stage = shader->reflection().stage;
    if (state_->conventions == Conventions::opengl && shader->stage == Stage::pixel)
        device::note_opengl(*shader->shader.given->code, *shader);
    if (shader->shader.is_drawable_draft) device::index_resources(*shader);
    // Any thread may ask for a native shader's bindings, so its object must not change later.
    if (auto done = shader->native ? device::complete(*state_, *shader) : Result<>(); !done) return done.error();
    trace::slice("create shader", shader->label(), start);
    return state_->add(state_->shaders, std::move(shader));
}

}  // namespace planish
