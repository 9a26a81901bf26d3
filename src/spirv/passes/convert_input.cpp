#include "spirv/passes/convert_input.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <bit>
#include <cmath>

#include "spirv/builder.h"
#include "spirv/index.h"

namespace planish::spirv {
namespace {

class InputConverter {
public:
    InputConverter(const Module& module, const InputConversion& conversion)
        : module_(module), conversion_(conversion), index_(module), builder_(module) {}

    Module run() {
        input_ = index_.find_variable(spv::StorageClassInput, spv::DecorationLocation, conversion_.location);
        const Instruction declared = index_[type_ = index_.pointee(input_)];
        const bool is_vector = declared.op == spv::OpTypeVector;
        scalar_ = is_vector ? declared[0] : type_;
        components_ = is_vector ? declared[1] : 1;
        const spv::Op kind = index_[scalar_].op;
        if ((kind != spv::OpTypeFloat && kind != spv::OpTypeInt) || index_[scalar_][0] != 32 || components_ > 4)
            throw Malformed();

        uint_ = builder_.type(spv::OpTypeInt, {32, 0});
        given_ = conversion_.channels ? uint_ : scalar_;
        if (conversion_.components > 1) given_ = builder_.type(spv::OpTypeVector, {given_, conversion_.components});
        builder_.redeclare(input_, spv::StorageClassInput, given_);
        value_ = builder_.global(spv::StorageClassPrivate, type_);
        if (module_.version >= 0x00010400) builder_.add_to_interface(value_);
        rewrite_code();
        Module converted = builder_.take();
        if (conversion_.components == 0) converted.drop([&](const Instruction& one) { return one.result == input_; });
        return converted;
    }

private:
    void rewrite_code() {
        bool is_due = false;
        for (const Instruction one : module_.code) {
            const bool is_prologue = one.op == spv::OpLabel || one.op == spv::OpVariable || one.op == spv::OpLine;
            if (!is_prologue && std::exchange(is_due, false)) store_value();
            if (one.op == spv::OpFunction) is_due = one.result == module_.entry_function();
            const bool is_chain = one.op == spv::OpAccessChain || one.op == spv::OpInBoundsAccessChain;
            if ((one.op == spv::OpLoad || is_chain) && one[0] == input_) {
                const Id type = is_chain ? builder_.pointer(spv::StorageClassPrivate, index_[one.type][1]) : one.type;
                builder_.add({one.op, type, one.result, {value_}}, one.operands.from(1));
                continue;
            }
            one.for_each_id([&](Id id) {
                if (id == input_) throw Malformed();
            });
            builder_.add(one);
        }
    }

    void store_value() {
        const Id given = conversion_.components ? builder_.op(spv::OpLoad, given_, {input_}) : 0;
        std::vector<Id> parts(components_);
        for (uint32_t i = 0; i < components_; ++i) {
            parts[i] = conversion_.channels         ? decode(given, i)
                       : i < conversion_.components ? component_of(given, scalar_, i)
                                                    : builder_.constant(spv::OpConstant, scalar_, {0});
        }
        const Id value =
            components_ == 1 ? parts[0] : builder_.op(spv::OpCompositeConstruct, type_, std::span<const Id>(parts));
        builder_.act(spv::OpStore, {value_, value});
    }

    Id component_of(Id given, Id type, uint32_t component) {
        return conversion_.components == 1 ? given : builder_.op(spv::OpCompositeExtract, type, {given, component});
    }

    /// A value of another type than the shader's keeps its bits, as in Direct3D.
    Id as_declared(Id value, Id type) {
        return type == scalar_ ? value : builder_.op(spv::OpBitcast, scalar_, {value});
    }

    Id decode(Id given, uint32_t channel) {
        const auto& [first_bits, widths, encoding, fraction_bits] = *conversion_.channels;
        const uint32_t width = widths[channel];
        const bool is_integer = encoding == Encoding::uint || encoding == Encoding::sint;
        if (width == 0) {
            const uint32_t one = is_integer ? 1 : std::bit_cast<uint32_t>(1.0F);
            return builder_.constant(spv::OpConstant, scalar_, {channel == 3 ? one : 0});
        }

        const bool is_signed =
            encoding == Encoding::sint || encoding == Encoding::snorm || encoding == Encoding::sscaled;
        const Id integer = builder_.type(spv::OpTypeInt, {32, is_signed}), real = builder_.type(spv::OpTypeFloat, {32});
        const uint32_t first_bit = conversion_.components == 1 ? first_bits[channel] : 0;
        Id bits = builder_.op(spv::OpShiftLeftLogical, uint_,
                              {component_of(given, uint_, channel), builder_.integer(32 - width - first_bit)});
        if (is_signed) bits = builder_.op(spv::OpBitcast, integer, {bits});
        bits = builder_.op(is_signed ? spv::OpShiftRightArithmetic : spv::OpShiftRightLogical, integer,
                           {bits, builder_.integer(32 - width)});
        if (is_integer || encoding == Encoding::float32) return as_declared(bits, integer);
        if (encoding == Encoding::small_float) {
            // Those of 10 and 11 bits are halves with no sign and a shorter fraction.
            if (width < 16) bits = builder_.op(spv::OpShiftLeftLogical, uint_, {bits, builder_.integer(15 - width)});
            const Id pair =
                builder_.glsl(GLSLstd450UnpackHalf2x16, builder_.type(spv::OpTypeVector, {real, 2}), {bits});
            return as_declared(builder_.op(spv::OpCompositeExtract, real, {pair, 0}), real);
        }

        Id value = builder_.op(is_signed ? spv::OpConvertSToF : spv::OpConvertUToF, real, {bits});
        const bool is_norm = encoding == Encoding::unorm || encoding == Encoding::snorm;
        const float divisor = is_norm ? std::exp2(static_cast<float>(width - is_signed)) - 1
                                      : std::exp2(static_cast<float>(fraction_bits));
        if (divisor != 1) value = builder_.op(spv::OpFDiv, real, {value, builder_.real(divisor)});
        if (encoding == Encoding::snorm) value = builder_.glsl(GLSLstd450FMax, real, {value, builder_.real(-1)});
        return as_declared(value, real);
    }

    const Module& module_;
    const InputConversion& conversion_;
    const Index index_;
    Builder builder_;
    Id input_ = 0, value_ = 0;  ///< The variables.
    Id type_ = 0, scalar_ = 0;  ///< As the code reads it.
    Id given_ = 0, uint_ = 0;
    uint32_t components_ = 0;
};

}  // namespace

Module convert_input(const Module& module, const InputConversion& conversion) {
    return InputConverter(module, conversion).run();
}

}  // namespace planish::spirv
