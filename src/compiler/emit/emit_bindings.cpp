// Declaring resources and options, and reflecting them.
#include <algorithm>

#include "compiler/emit/emitter.h"
#include "compiler/tree/fold.h"

namespace planish::compiler {
namespace {

/// A resource's Binding is its register's number plus the base of its kind.
constexpr uint32_t sampler_base = 16, texture_base = 32, uav_base = 160, counter_base = 224;

uint32_t binding_base(ResourceKind kind) {
    if (kind == ResourceKind::constant_buffer) return 0;
    return kind == ResourceKind::sampler ? sampler_base : kind < ResourceKind::rw_texture ? texture_base : uav_base;
}

ResourceKind resource_kind(const ObjectClass& object) {
    const bool writable = object.access != Access::read;
    if (object.is_sampler()) return ResourceKind::sampler;
    if (object.kind == ObjectKind::constant_buffer) return ResourceKind::constant_buffer;
    if (object.kind == ObjectKind::texture) return writable ? ResourceKind::rw_texture : ResourceKind::texture;
    if (object.kind == ObjectKind::typed_buffer)
        return writable ? ResourceKind::rw_typed_buffer : ResourceKind::typed_buffer;
    return writable ? ResourceKind::rw_buffer : ResourceKind::buffer;
}

/// `material.maps[1]` as a name in SPIR-V.
std::string as_identifier(std::string name) {
    std::erase(name, ']');
    std::replace_if(
        name.begin(), name.end(), [](char c) { return c == '.' || c == '['; }, '_');
    return name;
}

}  // namespace

Emitter::Binding& Emitter::add_binding(const ResourceUse& use, Resource resource) {
    if (bindings_.size() == counter_base) fail(location_, "the shader uses more resources than there are registers");
    return bindings_.emplace_back(Binding{use, std::move(resource)});
}

Id Emitter::image_type(const Resource& resource, bool exact_format) {
    const ShapeFacts facts = facts_of(resource.shape);
    const bool storage = resource.kind >= ResourceKind::rw_texture;
    spv::Dim dim = facts.cube ? spv::DimCube : static_cast<spv::Dim>(spv::Dim1D + facts.dimensions - 1);
    if (resource.shape == TextureShape::none) {
        dim = spv::DimBuffer;
        spirv_.require(storage ? spv::CapabilityImageBuffer : spv::CapabilitySampledBuffer);
    }
    if (dim == spv::Dim1D) spirv_.require(storage ? spv::CapabilityImage1D : spv::CapabilitySampled1D);
    if (resource.shape == TextureShape::cube_array)
        spirv_.require(storage ? spv::CapabilityImageCubeArray : spv::CapabilitySampledCubeArray);
    static constexpr spv::ImageFormat formats[] = {spv::ImageFormatR32f, spv::ImageFormatR32i, spv::ImageFormatR32ui};
    const spv::ImageFormat format =
        exact_format ? formats[static_cast<size_t>(resource.scalar)] : spv::ImageFormatUnknown;
    return spirv_.type(spv::OpTypeImage, {type_of(scalar_type(scalar_of(resource.scalar))), dim, 0, facts.array,
                                          facts.multisample, storage ? 2U : 1U, format});
}

Emitter::Binding& Emitter::binding_of(const Object& object, TextureShape combined) {
    if (object.ambiguous) {
        throw Failure{location_, "which resource this is depends on a branch",
                      "use the resource inside each branch, or index an array of them"};
    }
    if (!object.variable) fail(location_, "this texture, sampler or buffer has no value");
    const ResourceUse use{
        .variable = object.variable, .object = object.index, .combined = combined != TextureShape::none};
    for (Binding& binding : bindings_) {
        if (binding.use.variable != use.variable || binding.use.combined != use.combined) continue;
        if (use.combined && binding.resource.shape != combined &&
            (use.variable->type->fields.empty() || binding.use.object == use.object)) {
            fail(location_, "'{}' is sampled as two kinds of texture", use.variable->name->text);
        }
        if (binding.use.object == use.object) return binding;
    }

    Resource resource{
        .name = std::string(object.variable->name->text), .kind = ResourceKind::texture, .shape = combined};
    const Type* type = object_type(object.variable->type, object.index, &resource.name);
    const ObjectClass& kind = *type->object;
    if (kind.is_sampler() && object.variable->type->object && object.variable->packoffset &&
        object.variable->registers.empty()) {
        fail(object.variable->location, "'{}' is placed with register(), not with packoffset()", resource.name);
    }
    if (!use.combined) {
        resource.kind = resource_kind(kind);
        resource.comparison = kind.kind == ObjectKind::comparison_sampler;
        if (kind.is_structured())
            resource.stride = linked_ ? type->element->fields.back().type->stride : type->element->size(Packing::tight);
    }
    if (kind.has_texels()) {
        if (type->element->has_double) throw unsupported(location_, Feature::doubles);
        resource.scalar = machine_type(type->element->leaf(0)->scalar);
        if (resource.scalar == ScalarType::boolean || holds_float_bits(object)) resource.scalar = ScalarType::uint32;
        // Direct3D reads a plain texture through Texture2DMS<T, 1>. Vulkan and Metal need the plain type for that.
        resource.shape = type->length != 1            ? kind.shape
                         : facts_of(kind.shape).array ? TextureShape::texture_2d_array
                                                      : TextureShape::texture_2d;
    }
    if (kind.access == Access::ordered) require_stage(Stage::pixel, "a rasterizer-ordered view");

    Binding& binding = add_binding(use, std::move(resource));
    binding.coherent = kind.access == Access::ordered || (object.variable->modifiers & modifier::globallycoherent);
    if (binding.resource.kind == ResourceKind::constant_buffer) {
        reflect(layout_of(type->element), binding.resource, arena_);
        binding.variable = spirv_.global(spv::StorageClassUniform, block_of(type->element).type);
        spirv_.name(binding.variable, as_identifier(binding.resource.name));
        return binding;
    }
    if (binding.resource.kind == ResourceKind::buffer || binding.resource.kind == ResourceKind::rw_buffer) {
        binding.variable = declare_words(as_identifier(binding.resource.name), false);
        return binding;
    }
    binding.type = binding.resource.kind == ResourceKind::sampler
                       ? spirv_.type(spv::OpTypeSampler)
                       : image_type(binding.resource, exact_formats_.contains(format_key(object)));
    declare_handle(binding, use.combined ? "_texture" : "");
    return binding;
}

bool Emitter::is_resource_array(const Variable& variable) const {
    constexpr uint32_t sampler_slots = texture_base - sampler_base;
    const Type* type = variable.type;
    const ObjectClass* element = type->is(Type::Kind::array) ? type->element->object : nullptr;
    return linked_ && element && (element->has_texels() || element->is_sampler()) && type->length <= sampler_slots;
}

Emitter::ExactFormats::key_type Emitter::format_key(const Object& object) const {
    return {object.variable, is_resource_array(*object.variable) ? 0 : object.index};
}

/// Metal has no atomic exchange of float texels, so an image that needs one is an image of their bits.
bool Emitter::holds_float_bits(const Object& image) const {
    if (!linked_ || !exact_formats_.contains(format_key(image))) return false;
    return is_float(object_type(image.variable->type, image.index)->element->scalar);
}

void Emitter::declare_handle(Binding& binding, std::string_view suffix) {
    const Variable& variable = *binding.use.variable;
    Id type = binding.type;
    if (is_resource_array(variable)) {
        binding.resource.name = variable.name->text;
        binding.resource.count = variable.type->length;
        type = spirv_.type(spv::OpTypeArray, {type, uint_constant(binding.resource.count)});
        for (const Binding& other : bindings_) {
            if (other.use.variable == &variable && other.type == binding.type && other.variable)
                binding.variable = other.variable;
        }
        if (binding.variable) return;
    }
    binding.variable = spirv_.global(spv::StorageClassUniformConstant, type);
    spirv_.name(binding.variable, as_identifier(binding.resource.name).append(suffix));
}

Id Emitter::handle_pointer(const Binding& binding) {
    if (!is_resource_array(*binding.use.variable)) return binding.variable;
    return spirv_.op(spv::OpAccessChain, spirv_.pointer(spv::StorageClassUniformConstant, binding.type),
                     {binding.variable, uint_constant(binding.use.object)});
}

Emitter::Binding& Emitter::sampler_of(const Object& texture) {
    const ResourceUse use{.variable = texture.variable, .object = texture.index, .combined = true};
    for (Binding& binding : bindings_) {
        if (binding.use.variable == use.variable && binding.use.object == use.object && binding.use.combined)
            return binding;
    }
    Binding& binding = add_binding(use, {.name = binding_of(texture).resource.name, .kind = ResourceKind::sampler});
    binding.resource.comparison = object_type(texture.variable->type, texture.index)->object->compares;
    binding.type = spirv_.type(spv::OpTypeSampler);
    declare_handle(binding, "_sampler");
    return binding;
}

void Emitter::finish_binding(Binding& binding, uint32_t number) {
    Resource& resource = binding.resource;
    resource.set = call_.stage == Stage::pixel;
    const auto bind = [&](Id variable, uint32_t to) {
        spirv_.decorate(variable, spv::DecorationDescriptorSet, {resource.set});
        spirv_.decorate(variable, spv::DecorationBinding, {to});
        return to;
    };
    resource.binding = bind(binding.variable, number);
    if (binding.counter) resource.counter_binding = bind(binding.counter, counter_base + resource.slot);
    const bool uav = resource.kind >= ResourceKind::rw_texture;
    if (resource.kind == ResourceKind::buffer || (uav && !resource.written))
        spirv_.decorate(binding.variable, spv::DecorationNonWritable);
    if (uav && binding.type && !binding.read) spirv_.decorate(binding.variable, spv::DecorationNonReadable);
    if (uav && resource.written && (binding.coherent || device_barrier_))
        spirv_.decorate(binding.variable, spv::DecorationCoherent);
    reflection_.resources.push_back(std::move(resource));
}

void Emitter::finish_bindings() {
    std::vector<const Variable*> variables;
    for (const Variable* variable : program_.globals) {
        if (variable->storage == Storage::uniform && variable->type->objects) variables.push_back(variable);
    }
    for (const Variable* parameter : call_.function->parameters) {
        if (parameter->type->objects && parameter->name) variables.push_back(parameter);
    }
    std::vector<const ConstantBuffer*> buffers;
    for (const ConstantBuffer& buffer : program_.buffers) buffers.push_back(&buffer);
    buffers.insert(buffers.begin() + 1, &parameters_);
    uint32_t render_targets = 0;
    for (const Varying& output : reflection_.outputs) render_targets = std::max(render_targets, output.index + 1);
    std::vector<ResourceUse> uses = resource_uses();
    assign_slots({variables, buffers, {call_.stage, program_.model}, call_.stage == Stage::pixel ? render_targets : 0},
                 uses);

    for (size_t i = 0; i < uses.size(); ++i) {
        Resource& resource = bindings_[i].resource;
        resource.slot = uses[i].slot;
        finish_binding(bindings_[i], binding_base(resource.kind) + resource.slot);
    }
    std::sort(reflection_.resources.begin(), reflection_.resources.end(),
              [](const Resource& a, const Resource& b) { return a.binding < b.binding; });
}

Id Emitter::option(std::string_view name, const Type* type, double value, uint32_t id) {
    const Id constant =
        type->scalar == Scalar::boolean
            ? spirv_.declare(value != 0 ? spv::OpSpecConstantTrue : spv::OpSpecConstantFalse, type_of(type), {})
            : spirv_.declare(spv::OpSpecConstant, type_of(type), {to_bits(value, type->scalar)});
    spirv_.name(constant, name.substr(name[0] == '$'));
    spirv_.decorate(constant, spv::DecorationSpecId, {id});
    reflection_.options.push_back({std::string(name), machine_type(type->scalar), value, id});
    return constant;
}

}  // namespace planish::compiler
