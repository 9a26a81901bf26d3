// Sampling, loading, storing and querying textures and typed buffers.
#include <spirv/unified1/GLSL.std.450.h>

#include <array>

#include "compiler/emit/emitter.h"

namespace planish::compiler {
namespace {

/// An image instruction's optional operands. They must be added in the order of their bits.
struct ImageOperands {
    void add(spv::ImageOperandsMask bit, Id first, Id second = 0) {
        if (!first) return;
        words[0] |= bit;
        words[++count] = first;
        if (second) words[++count] = second;
    }
    Words get() const { return Words(words.data(), count ? count + 1 : 0); }

    std::array<uint32_t, 8> words{};
    size_t count = 0;
};

}  // namespace

Emitter::Value Emitter::resource_access(const Expr& expr) {
    std::array<Value, operand::count> operands{};
    for (size_t i = 0; i < operands.size(); ++i) {
        if (expr.operands[i]) operands[i] = value(*expr.operands[i]);
    }
    const auto object = [&](size_t i) { return operands[i].type ? *operands[i].objects : Object{}; };
    return with_resource(object(operand::object), expr.type, [&](const Object& texture) {
        return with_resource(object(operand::sampler), expr.type,
                             [&](const Object& sampler) { return texture_access(expr, texture, sampler, operands); });
    });
}

Emitter::Value Emitter::texture_access(const Expr& expr, const Object& object, const Object& sampler_object,
                                       std::span<const Value> operands) {
    const Type* declared = operands[operand::object].type;
    if (declared && declared->is(ObjectKind::stream)) return stream_access(expr, object, operands[operand::coordinate]);
    if (declared && !declared->object->has_texels()) return buffer_access(expr, object);
    Binding& texture =
        declared ? binding_of(object) : binding_of(sampler_object, static_cast<TextureShape>(expr.index));
    const ShapeFacts facts = facts_of(texture.resource.shape);
    Value coordinate = operands[operand::coordinate];
    if (const Expr* offset = expr.operands[operand::offset]; offset && expr.access != ResourceAccess::gather) {
        if (known(*offset) && !small_offset(*offset)) fail(offset->location, "a texel offset must be from -8 to 7");
    }

    switch (expr.access) {
    case ResourceAccess::dimensions: return dimensions(expr, texture, operands[operand::level].id);
    case ResourceAccess::sample_position:
        return sample_position(count_samples(texture), to_words(operands[operand::sample]).id);
    case ResourceAccess::load:
        if (const Value& offset = operands[operand::offset]; offset.id) {
            const Value padded =
                facts.array ? construct(coordinate.type, {{offset, zero(scalar_type(Scalar::int32))}}) : offset;
            coordinate = binary(Tok::plus, coordinate.type, coordinate, padded);
        }
        return load_texel(object, expr.type, coordinate.id, operands[operand::level].id, operands[operand::sample].id);
    default: break;
    }

    Binding& sampler = declared && declared->object->has_sampler ? sampler_of(object) : binding_of(sampler_object);
    // In Vulkan's GLSL it is the use that makes a sampler compare.
    if (linked_ && operands[operand::reference].id) sampler.resource.comparison = true;
    texture.resource.comparison |= sampler.resource.comparison;
    const Id sampled = spirv_.op(spv::OpSampledImage, spirv_.type(spv::OpTypeSampledImage, {texture.type}),
                                 {load_handle(texture), load_handle(sampler)});
    if (expr.access == ResourceAccess::sample) return sample(expr, texture, sampled, operands);
    if (expr.access == ResourceAccess::gather) return gather(expr, texture, sampled, operands);
    require_stage(Stage::pixel, "CalculateLevelOfDetail");
    return level_of_detail(sampled, coordinate, expr.access == ResourceAccess::level_of_detail);
}

Emitter::Value Emitter::level_of_detail(Id sampled, const Value& coordinate, bool clamped) {
    spirv_.require(spv::CapabilityImageQuery);
    const Type* pair = vector_type(Scalar::float32, 2);
    return part({pair, spirv_.op(spv::OpImageQueryLod, type_of(pair), {sampled, coordinate.id})}, clamped ? 0 : 1);
}

/// SPIR-V samples only at constant offsets. One that stays variable moves the coordinate instead, by texels of the
/// nearest level.
Emitter::Value Emitter::offset_coordinate(const Binding& texture, Id sampled, std::span<const Value> operands) {
    const Value& coordinate = operands[operand::coordinate];
    const Type* plane = operands[operand::offset].type->with(Scalar::float32);
    const Type* real = scalar_type(Scalar::float32);
    const Type* uint = scalar_type(Scalar::uint32);
    Value level = operands[operand::level];
    if (!level.id)
        level =
            call_.stage == Stage::pixel ? level_of_detail(sampled, pick(coordinate, plane, lanes), true) : zero(real);
    spirv_.require(spv::CapabilityImageQuery);
    const Id last = uint_op(spv::OpISub, spirv_.op(spv::OpImageQueryLevels, type_of(uint), {load_handle(texture)}),
                            uint_constant(1));
    const Value nearest = convert(binary(Tok::plus, real, level, {real, splat(real, 0.5)}), uint);
    const Value size =
        convert(image_size(texture, spirv_.glsl(GLSLstd450UMin, type_of(uint), {nearest.id, last})), plane);
    const Value shift = binary(Tok::slash, plane, convert(operands[operand::offset], plane), size);
    return binary(Tok::plus, coordinate.type, coordinate, construct(coordinate.type, {{shift, zero(real)}}));
}

Emitter::Value Emitter::sample(const Expr& expr, Binding& texture, Id sampled, std::span<const Value> operands) {
    Id level = operands[operand::level].id;
    if (!level && !operands[operand::ddx].id && call_.stage != Stage::pixel) {
        if (program_.strict() || operands[operand::bias].id || operands[operand::clamp].id) {
            throw Failure{location_, "only a pixel shader can choose a mip level by itself",
                          "use SampleLevel, SampleCmpLevelZero or tex2Dlod"};
        }
        level = splat(scalar_type(Scalar::float32), 0);  // As in OpenGL, where libobs's effects also run.
    }
    const bool explicit_level = level || operands[operand::ddx].id;
    Id coordinate = operands[operand::coordinate].id;
    ImageOperands optional;
    optional.add(spv::ImageOperandsBiasMask, operands[operand::bias].id);
    optional.add(spv::ImageOperandsLodMask, level);
    optional.add(spv::ImageOperandsGradMask, operands[operand::ddx].id, operands[operand::ddy].id);
    if (const Expr* offset = expr.operands[operand::offset]) {
        if (const double* values = known(*offset)) {
            optional.add(spv::ImageOperandsConstOffsetMask, constant(offset->type, values));
        } else {
            coordinate = offset_coordinate(texture, sampled, operands).id;
        }
    }
    if (operands[operand::clamp].id) spirv_.require(spv::CapabilityMinLod);
    optional.add(spv::ImageOperandsMinLodMask, operands[operand::clamp].id);

    if (const Id reference = operands[operand::reference].id) {
        const spv::Op op = explicit_level ? spv::OpImageSampleDrefExplicitLod : spv::OpImageSampleDrefImplicitLod;
        return {expr.type, spirv_.op(op, type_of(expr.type), {sampled, coordinate, reference}, optional.get())};
    }
    const Type* texel = vector_type(scalar_of(texture.resource.scalar), 4);
    const spv::Op op = explicit_level ? spv::OpImageSampleExplicitLod : spv::OpImageSampleImplicitLod;
    return convert({texel, spirv_.op(op, type_of(texel), {sampled, coordinate}, optional.get())}, expr.type);
}

bool Emitter::small_offset(const Expr& offset) {
    const double* values = known(offset);
    return values && std::all_of(values, values + offset.type->components, [](double v) { return v >= -8 && v <= 7; });
}

Emitter::Value Emitter::gather(const Expr& expr, const Binding& texture, Id sampled, std::span<const Value> operands) {
    const Type* texels = vector_type(scalar_of(texture.resource.scalar), 4);
    const auto gather_at = [&](size_t which) -> Value {
        ImageOperands optional;
        if (const Expr* offset = expr.operands[which]; offset && small_offset(*offset)) {
            optional.add(spv::ImageOperandsConstOffsetMask, constant(offset->type, known(*offset)));
        } else if (offset) {
            spirv_.require(spv::CapabilityImageGatherExtended);
            optional.add(spv::ImageOperandsOffsetMask, operands[which].id);
        }
        const Id reference = operands[operand::reference].id;
        return {texels, spirv_.op(reference ? spv::OpImageDrefGather : spv::OpImageGather, type_of(texels),
                                  {sampled, operands[operand::coordinate].id,
                                   reference ? reference : uint_constant(expr.index)},
                                  optional.get())};
    };
    if (!operands[operand::offset + 1].id) return convert(gather_at(operand::offset), expr.type);
    // With four offsets Direct3D gathers four times, and keeps a different corner of each.
    Value corners[4];
    for (uint32_t i = 0; i < 4; ++i) corners[i] = part(gather_at(operand::offset + i), i);
    return construct(expr.type, corners);
}

Emitter::Value Emitter::load_texel(const Object& object, const Type* type, Id coordinate, Id level, Id sample) {
    Binding& texture = binding_of(object);
    const Resource& resource = texture.resource;
    const Type* texel = vector_type(scalar_of(resource.scalar), 4);
    const bool storage = resource.kind >= ResourceKind::rw_texture;
    ImageOperands optional;
    if (storage) {
        texture.read = true;
        if (!exact_formats_.contains(format_key(object))) spirv_.require(spv::CapabilityStorageImageReadWithoutFormat);
    } else if (facts_of(resource.shape).multisample) {
        optional.add(spv::ImageOperandsSampleMask, sample ? sample : uint_constant(0));
    } else if (resource.shape != TextureShape::none) {
        optional.add(spv::ImageOperandsLodMask, level ? level : uint_constant(0));
    }
    const Value loaded{texel, spirv_.op(storage ? spv::OpImageRead : spv::OpImageFetch, type_of(texel),
                                        {load_handle(texture), coordinate}, optional.get())};
    if (!holds_float_bits(object)) return convert(loaded, type);
    const Type* real = scalar_type(Scalar::float32);
    return construct(type, {{from_words(part(loaded, 0), real), zero(real), zero(real), {real, splat(real, 1)}}});
}

void Emitter::store_texel(const Object& object, Id coordinate, const Value& value) {
    const Binding& texture = binding_of(object);
    if (!exact_formats_.contains(format_key(object))) spirv_.require(spv::CapabilityStorageImageWriteWithoutFormat);
    const Type* texel = vector_type(scalar_of(texture.resource.scalar), 4);
    // fxc fills the channels that the type lacks with the first.
    const Value given = holds_float_bits(object) ? to_words(value) : value;
    const Value first = component(given, 0);
    spirv_.act(spv::OpImageWrite,
               {load_handle(texture), coordinate, construct(texel, {{given, first, first, first}}).id});
}

/// Extents, then layers.
Emitter::Value Emitter::image_size(const Binding& texture, Id level) {
    spirv_.require(spv::CapabilityImageQuery);
    const ShapeFacts facts = facts_of(texture.resource.shape);
    const Type* type = scalar_or_vector(Scalar::uint32, facts.extents());
    if (texture.resource.kind != ResourceKind::texture || facts.multisample)
        return {type, spirv_.op(spv::OpImageQuerySize, type_of(type), {load_handle(texture)})};
    return {type, spirv_.op(spv::OpImageQuerySizeLod, type_of(type),
                            {load_handle(texture), level ? level : uint_constant(0)})};
}

Id Emitter::count_samples(const Binding& texture) {
    if (!facts_of(texture.resource.shape).multisample) return uint_constant(1);
    spirv_.require(spv::CapabilityImageQuery);
    return spirv_.op(spv::OpImageQuerySamples, type_of(scalar_type(Scalar::uint32)), {load_handle(texture)});
}

Emitter::Value Emitter::dimensions(const Expr& expr, const Binding& texture, Id level) {
    const Type* uint = scalar_type(Scalar::uint32);
    const Value size = image_size(texture, level);
    if (size.type->components == expr.type->components) return size;
    if (!level) return construct(expr.type, {{size, {uint, count_samples(texture)}}});
    // A level that does not exist has no size.
    const Value levels{uint, spirv_.op(spv::OpImageQueryLevels, type_of(uint), {load_handle(texture)})};
    return construct(
        expr.type,
        {{choose(binary(Tok::less, scalar_type(Scalar::boolean), {uint, level}, levels), size, zero(size.type)),
          levels}});
}

/// The standard patterns, which Direct3D, Vulkan and Metal share.
Emitter::Value Emitter::sample_position(Id count, Id index) {
    // Sixteenths of a pixel from its centre. The pattern of n samples starts at entry n.
    static constexpr int8_t patterns[64] = {0,  0,  0,  0,  4,  4,  -4, -4, -2, -6, 6,  -2, -6, 2, 2,  6,
                                            1,  -3, -1, 3,  5,  1,  -3, -5, -5, 5,  -7, -1, 3,  7, 7,  -7,
                                            1,  1,  -1, -3, -3, 2,  4,  -1, -5, -2, 2,  5,  5,  3, 3,  -5,
                                            -2, 6,  0,  -7, -4, -6, -6, 4,  -8, 0,  7,  -4, 6,  7, -7, -8};
    const Type* position = vector_type(Scalar::float32, 2);
    if (!sample_positions_) {
        std::array<Id, 32> entries{};
        for (size_t i = 0; i < entries.size(); ++i)
            entries[i] = constant(position, std::array{patterns[2 * i] / 16.0, patterns[2 * i + 1] / 16.0}.data());
        const Id type = spirv_.type(spv::OpTypeArray, {type_of(position), uint_constant(entries.size())});
        sample_positions_ =
            spirv_.global(spv::StorageClassPrivate, type, spirv_.constant(spv::OpConstantComposite, type, entries));
        spirv_.name(sample_positions_, "sample_positions");
    }
    const Id exists = spirv_.op(spv::OpULessThan, type_of(scalar_type(Scalar::boolean)), {index, count});
    const Id entry = spirv_.op(
        spv::OpSelect, type_of(scalar_type(Scalar::uint32)),
        {exists, uint_op(spv::OpBitwiseAnd, uint_op(spv::OpIAdd, count, index), uint_constant(31)), uint_constant(0)});
    const Id pointer = spirv_.op(spv::OpAccessChain, spirv_.pointer(spv::StorageClassPrivate, type_of(position)),
                                 {sample_positions_, entry});
    return {position, spirv_.op(spv::OpLoad, type_of(position), {pointer})};
}

}  // namespace planish::compiler
