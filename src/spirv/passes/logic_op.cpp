#include "spirv/passes/logic_op.h"

#include <spirv/unified1/GLSL.std.450.h>

#include "spirv/builder.h"

namespace planish::spirv {
namespace {

/// By LogicOp. Bit `2 * source + target` is the result for those two bits.
constexpr uint32_t truth_tables[] = {0b1100, 0b0000, 0b1111, 0b0011, 0b1010, 0b0101, 0b1000, 0b0111,
                                     0b1110, 0b0001, 0b0110, 0b1001, 0b0100, 0b0010, 0b1101, 0b1011};

class LogicWriter {
public:
    LogicWriter(const Module& module, LogicOp op, TargetSource source)
        : module_(module),
          truth_(truth_tables[static_cast<size_t>(op)]),
          multisampled_(source == TargetSource::multisampled_copy),
          attached_(source == TargetSource::attachment) {}

    Module run(std::span<const LogicTarget> targets) {
        const Id coordinate =
            attached_ ? 0 : built_in_input(spv::BuiltInFragCoord, builder_.type(spv::OpTypeVector, {real_, 4}));
        const Id sample = multisampled_ ? built_in_input(spv::BuiltInSampleId, signed_) : 0;
        if (multisampled_) builder_.require(spv::CapabilitySampleRateShading);
        if (attached_) builder_.require(spv::CapabilityInputAttachment);
        std::vector<Id> copies;
        for (const LogicTarget& target : targets) copies.push_back(declare_copy(target));

        builder_.copy_code(module_, [&] {
            for (size_t i = 0; i < targets.size(); ++i)
                rewrite_output(targets[i], fetch(targets[i], copies[i], coordinate, sample));
        });
        return builder_.take();
    }

private:
    Id built_in_input(spv::BuiltIn built_in, Id type) {
        if (const Id known = index_.find_variable(spv::StorageClassInput, spv::DecorationBuiltIn, built_in))
            return known;
        const Id variable = builder_.global(spv::StorageClassInput, type);
        builder_.decorate(variable, spv::DecorationBuiltIn, {built_in});
        if (type == signed_) builder_.decorate(variable, spv::DecorationFlat);
        builder_.add_to_interface(variable);
        return variable;
    }

    Id channel_type(const LogicTarget& target) const {
        const Encoding encoding = target.channels.encoding;
        return encoding == Encoding::uint ? word_ : encoding == Encoding::sint ? signed_ : real_;
    }
    Id image_type(const LogicTarget& target) {
        const spv::Dim shape = attached_ ? spv::DimSubpassData : spv::Dim2D;
        const uint32_t sampled = attached_ ? 2 : 1;
        return builder_.type(spv::OpTypeImage,
                             {channel_type(target), shape, 0, 0, multisampled_, sampled, spv::ImageFormatUnknown});
    }

    Id declare_copy(const LogicTarget& target) {
        const Id variable = builder_.global(spv::StorageClassUniformConstant, image_type(target));
        builder_.decorate(variable, spv::DecorationDescriptorSet, {target.copy.set});
        builder_.decorate(variable, spv::DecorationBinding, {target.copy.binding});
        if (attached_) builder_.decorate(variable, spv::DecorationInputAttachmentIndex, {target.location});
        if (module_.lists_every_global()) builder_.add_to_interface(variable);
        return variable;
    }

    Id fetch(const LogicTarget& target, Id copy, Id coordinate, Id sample) {
        const Id image = builder_.op(spv::OpLoad, image_type(target), {copy});
        const Id texel = builder_.type(spv::OpTypeVector, {channel_type(target), 4});
        const Id pair = builder_.type(spv::OpTypeVector, {signed_, 2});
        if (attached_)
            return builder_.op(spv::OpImageRead, texel, {image, builder_.constant(spv::OpConstantNull, pair)});
        const Id place = builder_.op(spv::OpLoad, builder_.type(spv::OpTypeVector, {real_, 4}), {coordinate});
        const Id xy =
            builder_.op(spv::OpVectorShuffle, builder_.type(spv::OpTypeVector, {real_, 2}), {place, place, 0, 1});
        const Id pixel = builder_.op(spv::OpConvertFToS, pair, {xy});
        if (!sample)
            return builder_.op(spv::OpImageFetch, texel,
                               {image, pixel, spv::ImageOperandsLodMask, builder_.integer(0, true)});
        const Id type = sample < module_.bound ? index_.pointee(sample) : signed_;
        const Id number = builder_.op(spv::OpLoad, type, {sample});
        return builder_.op(spv::OpImageFetch, texel, {image, pixel, spv::ImageOperandsSampleMask, number});
    }

    static bool is_normalised(Encoding encoding) { return encoding == Encoding::unorm || encoding == Encoding::snorm; }
    /// The integer that stands for one.
    Id scale_of(Encoding encoding, uint32_t width) {
        return builder_.real(static_cast<float>((1U << (width - (encoding == Encoding::snorm))) - 1));
    }

    Id to_bits(Id value, Id type, Encoding encoding, uint32_t width) {
        if (!is_normalised(encoding)) return type == word_ ? value : builder_.op(spv::OpBitcast, word_, {value});
        if (type != real_) throw Malformed();
        const Id lowest = builder_.real(encoding == Encoding::snorm ? -1 : 0);
        const Id clamped = builder_.glsl(GLSLstd450NClamp, real_, {value, lowest, builder_.real(1)});
        const Id scaled = builder_.op(spv::OpFMul, real_, {clamped, scale_of(encoding, width)});
        const Id whole =
            builder_.op(spv::OpConvertFToS, signed_, {builder_.glsl(GLSLstd450RoundEven, real_, {scaled})});
        return builder_.op(spv::OpBitcast, word_, {whole});
    }

    Id from_bits(Id bits, Id type, Encoding encoding, uint32_t width) {
        const bool has_sign = encoding == Encoding::snorm || encoding == Encoding::sint;
        const Id unused = builder_.integer(32 - width);
        const Id raised = builder_.op(spv::OpShiftLeftLogical, word_, {bits, unused});
        const Id cut =
            builder_.op(has_sign ? spv::OpShiftRightArithmetic : spv::OpShiftRightLogical, word_, {raised, unused});
        if (!is_normalised(encoding)) return type == word_ ? cut : builder_.op(spv::OpBitcast, type, {cut});
        const Id whole = builder_.op(spv::OpConvertSToF, real_, {builder_.op(spv::OpBitcast, signed_, {cut})});
        return builder_.op(spv::OpFDiv, real_, {whole, scale_of(encoding, width)});
    }

    Id combine(Id source, Id target) {
        const Id sources[] = {builder_.op(spv::OpNot, word_, {source}), source};
        const Id targets[] = {builder_.op(spv::OpNot, word_, {target}), target};
        Id result = builder_.integer(0);
        for (uint32_t row = 0; row < 4; ++row) {
            if (!(truth_ >> row & 1)) continue;
            const Id term = builder_.op(spv::OpBitwiseAnd, word_, {sources[row / 2], targets[row % 2]});
            result = builder_.op(spv::OpBitwiseOr, word_, {result, term});
        }
        return result;
    }

    void rewrite_output(const LogicTarget& target, Id texel) {
        const Id variable = index_.find_variable(spv::StorageClassOutput, spv::DecorationLocation, target.location);
        const Instruction type = index_[index_.pointee(variable)];
        const bool is_vector = type.op == spv::OpTypeVector;
        if (!is_vector && type.op != spv::OpTypeFloat && type.op != spv::OpTypeInt) throw Malformed();
        const Id scalar = is_vector ? type[0] : type.result;
        const Encoding encoding = target.channels.encoding;
        Id value = builder_.op(spv::OpLoad, type.result, {variable});
        for (uint32_t channel = 0; channel < (is_vector ? std::min(type[1], 4U) : 1); ++channel) {
            const uint32_t width = target.channels.widths[channel];
            if (!width) continue;
            const Id given = is_vector ? builder_.op(spv::OpCompositeExtract, scalar, {value, channel}) : value;
            const Id held = builder_.op(spv::OpCompositeExtract, channel_type(target), {texel, channel});
            const Id source_bits = to_bits(given, scalar, encoding, width);
            const Id target_bits = to_bits(held, channel_type(target), encoding, width);
            const Id made = from_bits(combine(source_bits, target_bits), scalar, encoding, width);
            value = is_vector ? builder_.op(spv::OpCompositeInsert, type.result, {made, value, channel}) : made;
        }
        builder_.act(spv::OpStore, {variable, value});
    }

    const Module& module_;
    const uint32_t truth_;
    const bool multisampled_, attached_;
    const Index index_{module_};
    Builder builder_{module_};
    const Id real_ = builder_.type(spv::OpTypeFloat, {32});
    const Id word_ = builder_.type(spv::OpTypeInt, {32, 0});
    const Id signed_ = builder_.type(spv::OpTypeInt, {32, 1});
};

}  // namespace

bool reads_target(LogicOp op) {
    const uint32_t truth = truth_tables[static_cast<size_t>(op)];
    return (truth & 0b0101) != (truth >> 1 & 0b0101);
}

Module apply_logic_op(const Module& module, LogicOp op, std::span<const LogicTarget> targets, TargetSource source) {
    return LogicWriter(module, op, source).run(targets);
}

}  // namespace planish::spirv
