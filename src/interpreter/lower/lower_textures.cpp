// Sampling, fetching from and querying textures and typed buffers.
#include <algorithm>

#include "interpreter/lower/lowering.h"

namespace planish::interpreter {
namespace {

/// The optional operands of an image instruction, by id.
struct ImageOperands {
    explicit ImageOperands(spirv::Words words) {
        uint32_t mask = words.empty() ? 0 : words[0], next = 1;
        const auto take = [&](uint32_t bit) { return std::exchange(mask, mask & ~bit) & bit ? words[next++] : 0; };
        bias = take(spv::ImageOperandsBiasMask);
        level = take(spv::ImageOperandsLodMask);
        across = take(spv::ImageOperandsGradMask);
        if (across) down = words[next++];
        offset = take(spv::ImageOperandsConstOffsetMask | spv::ImageOperandsOffsetMask);
        offsets = take(spv::ImageOperandsConstOffsetsMask);
        sample = take(spv::ImageOperandsSampleMask);
        if (mask & spv::ImageOperandsMinLodMask) refuse("it clamps the level of detail of a sample");
    }

    Id bias, level, across, down = 0, offset, offsets, sample;
};

}  // namespace

Vector Lowering::access(TextureOp op, Id image, const Vector& coordinate, const Vector& a,
                        const std::optional<Vector>& b, uint32_t offset_fields) {
    const Pointer& handle = pointer(image);
    require_valid(handle.resource.resource != none);
    if (analysis_.reflection.resources[handle.resource.resource].kind >= ResourceKind::rw_texture)
        refuse("it reads a writable texture");
    const bool filters = op != TextureOp::fetch && op != TextureOp::size;
    require_valid(!filters || handle.sampler.resource != none);
    const uint32_t use = index_in(dataflow_.textures, {handle.resource, filters ? handle.sampler : ResourceElement{}});
    if (use >> (texture_field::carried_offset - texture_field::use)) refuse("it uses too many textures");
    return graph_.fetch(Op::texture, static_cast<uint32_t>(op) | use << texture_field::use | offset_fields, coordinate,
                        a, b);
}

Vector Lowering::sample(const Instruction& instruction) {
    const spv::Op op = instruction.op;
    const bool gathers = op == spv::OpImageGather || op == spv::OpImageDrefGather;
    const bool projects = op >= spv::OpImageSampleProjImplicitLod && op <= spv::OpImageSampleProjDrefExplicitLod;
    // Among the samples, implicit and explicit pairs go by turns without and with a reference.
    const bool compares = gathers ? op == spv::OpImageDrefGather : (op - spv::OpImageSampleImplicitLod) & 2;
    const ImageOperands given(instruction.operands.from(gathers || compares ? 3 : 2));
    const Id image = instruction[0];
    Vector coordinate = vector(instruction[1]), extra = gathers || compares ? vector(instruction[2]) : Vector();
    if (projects) {
        const Instruction& type = analysis_[pointer(image).type];
        require_valid(type.op == spv::OpTypeImage);
        const uint32_t axes = type[1] == spv::Dim1D ? 1 : type[1] == spv::Dim3D ? 3 : 2;
        const Value divisor = coordinate[axes];
        coordinate.size = axes;
        coordinate = graph_.apply(Op::divide, coordinate, divisor);
        if (compares) extra = graph_.apply(Op::divide, extra, divisor);
    }

    if (gathers) {
        const TextureOp gather = compares ? TextureOp::gather_compare : TextureOp::gather;
        const auto gather_at = [&](const Vector& offset) {
            return access(gather, image, coordinate, extra, offset, 1U << texture_field::carried_offset);
        };
        if (!given.offsets)
            return given.offset ? gather_at(vector(given.offset)) : access(gather, image, coordinate, extra);
        // Each of four offsets gives the texel that its own gather has last.
        require_valid(slot(given.offsets).count == 8);
        Vector texels, offset;
        texels.size = 4;
        offset.size = 2;
        for (uint32_t i = 0; i < 4; ++i) {
            std::copy_n(&scalars(given.offsets)[2 * i], 2, offset.lanes.begin());
            texels.lanes[i] = gather_at(offset)[3];
        }
        return texels;
    }

    uint32_t fields = 0;
    for (uint32_t i = 0; given.offset && i < std::min(slot(given.offset).count, 3U); ++i) {
        const std::optional<uint32_t> texels = graph_.known(scalars(given.offset)[i]);
        if (!texels) refuse("it samples at an offset that is not constant");
        fields |= (*texels & ((1U << texture_field::offset_bits) - 1))
                  << (texture_field::offset + i * texture_field::offset_bits);
    }
    if (compares) {
        if (given.bias || given.across || (given.level && graph_.known(scalar(given.level)) != 0U))
            refuse("it compares with a texture at a level or bias of its own choice");
        return access(given.level ? TextureOp::compare_level0 : TextureOp::compare, image, coordinate, extra, {},
                      fields);
    }
    if (given.across)
        return access(TextureOp::grad, image, coordinate, vector(given.across), vector(given.down), fields);
    if (given.level) return access(TextureOp::level, image, coordinate, vector(given.level), {}, fields);
    return access(TextureOp::sample, image, coordinate, given.bias ? vector(given.bias) : Vector(), {}, fields);
}

bool Lowering::execute_texture(const Instruction& instruction) {
    const spv::Op op = instruction.op;
    if (op < spv::OpSampledImage || op > spv::OpImageQuerySamples) return false;
    const Id id = instruction.result, image = instruction[0];
    switch (op) {
    case spv::OpImage: define(id, Pointer(pointer(image))); break;
    case spv::OpSampledImage: {
        Pointer combined = pointer(image);
        combined.sampler = pointer(instruction[1]).resource;
        define(id, combined);
        break;
    }
    case spv::OpImageFetch: {
        const ImageOperands given(instruction.operands.from(2));
        Vector coordinate = vector(instruction[1]);
        if (given.offset) {
            Vector offset = vector(given.offset);
            offset.size = coordinate.size;  // The layer gains zero.
            coordinate = graph_.apply(Op::int_add, coordinate, offset);
        }
        const Id which = given.sample ? given.sample : given.level;
        define(id, access(TextureOp::fetch, image, coordinate, which ? vector(which) : Vector()));
        break;
    }
    case spv::OpImageQuerySizeLod: define(id, access(TextureOp::size, image, {}, vector(instruction[1]))); break;
    case spv::OpImageQuerySize: define(id, access(TextureOp::size, image, {})); break;
    case spv::OpImageQueryLevels:
    case spv::OpImageQuerySamples: define(id, access(TextureOp::size, image, {})[3]); break;
    case spv::OpImageQueryLod: define(id, access(TextureOp::query_lod, image, vector(instruction[1]))); break;
    case spv::OpImageRead:
    case spv::OpImageWrite: refuse("it uses a writable texture");
    case spv::OpImageQueryFormat:
    case spv::OpImageQueryOrder: return false;
    default: define(id, sample(instruction));
    }
    return true;
}

}  // namespace planish::interpreter
