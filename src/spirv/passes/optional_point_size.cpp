#include "spirv/builder.h"
#include "spirv/passes/metal.h"

namespace planish::spirv {
namespace {

void store_if(Builder& builder, Id condition, Id output, Id size_variable) {
    const Id then = builder.new_id(), merge = builder.new_id();
    builder.act(spv::OpSelectionMerge, {merge, spv::SelectionControlMaskNone});
    builder.act(spv::OpBranchConditional, {condition, then, merge});
    builder.label(then);
    const Id real = builder.type(spv::OpTypeFloat, {32});
    const Id size = size_variable ? builder.op(spv::OpLoad, real, {size_variable}) : builder.real(1);
    builder.act(spv::OpStore, {output, size});
    builder.act(spv::OpBranch, {merge});
    builder.label(merge);
}

}  // namespace

std::optional<Module> make_point_size_optional(const Module& source, const Index& index,
                                               std::optional<uint32_t> spec_id) {
    const Id given = index.find_variable(spv::StorageClassOutput, spv::DecorationBuiltIn, spv::BuiltInPointSize);
    if (!given && !spec_id) return {};
    const auto is_store = [&](const Instruction& one) { return one.op == spv::OpStore && one[0] == given; };
    const auto is_load = [&](const Instruction& one) { return one.op == spv::OpLoad && one[0] == given; };

    Builder builder(source);
    Id own = 0, output = 0, draws_points = 0;
    if (given && (source.code.any(is_load) || (spec_id && source.code.any(is_store)))) {
        own = builder.global(spv::StorageClassPrivate, index.pointee(given), builder.real(1));
        builder.name(own, "point_size");
        if (source.lists_every_global()) builder.add_to_interface(own);
    }
    if (spec_id) {
        output = builder.global(spv::StorageClassOutput, builder.type(spv::OpTypeFloat, {32}));
        builder.add_to_interface(output);
        builder.decorate(output, spv::DecorationBuiltIn, {spv::BuiltInPointSize});
        draws_points = builder.declare(spv::OpSpecConstantFalse, builder.type(spv::OpTypeBool), {});
        builder.decorate(draws_points, spv::DecorationSpecId, {*spec_id});
        builder.name(draws_points, "draws_points");
    }

    const auto give_size = [&] {
        if (output) store_if(builder, draws_points, output, own);
    };
    builder.copy_code(source, give_size, [&](const Instruction& one) {
        if (!is_store(one) && !is_load(one)) return false;
        if (own) builder.add({one.op, one.type, one.result, {own}}, one.operands.from(1));
        return true;
    });
    Module module = builder.take();
    if (given) module.drop([&](const Instruction& one) { return one.result == given; });
    return module;
}

}  // namespace planish::spirv
