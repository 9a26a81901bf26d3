#include "spirv/builder.h"
#include "spirv/passes/metal.h"

namespace planish::spirv {
namespace {

/// Writes the statements that give the size, before each return from the entry point.
class PointSizeOutput {
public:
    PointSizeOutput(Builder& builder, uint32_t spec_id)
        : builder_(builder),
          real_(builder.type(spv::OpTypeFloat, {32})),
          output_(builder.global(spv::StorageClassOutput, real_)),
          draws_points_(builder.declare(spv::OpSpecConstantFalse, builder.type(spv::OpTypeBool), {})) {
        builder.add_to_interface(output_);
        builder.decorate(output_, spv::DecorationBuiltIn, {spv::BuiltInPointSize});
        builder.decorate(draws_points_, spv::DecorationSpecId, {spec_id});
        builder.name(draws_points_, "draws_points");
    }

    void give(Id variable) {
        const Id then = builder_.new_id(), merge = builder_.new_id();
        builder_.act(spv::OpSelectionMerge, {merge, spv::SelectionControlMaskNone});
        builder_.act(spv::OpBranchConditional, {draws_points_, then, merge});
        builder_.label(then);
        const Id size = variable ? builder_.op(spv::OpLoad, real_, {variable}) : builder_.real(1);
        builder_.act(spv::OpStore, {output_, size});
        builder_.act(spv::OpBranch, {merge});
        builder_.label(merge);
    }

private:
    Builder& builder_;
    Id real_, output_, draws_points_;
};

}  // namespace

std::optional<Module> make_point_size_optional(const Module& source, const Index& index,
                                               std::optional<uint32_t> spec_id) {
    const Id given = index.find_variable(spv::StorageClassOutput, spv::DecorationBuiltIn, spv::BuiltInPointSize);
    if (!given && !spec_id) return {};
    const auto is_store = [&](const Instruction& one) { return one.op == spv::OpStore && one[0] == given; };
    const bool is_kept = given && std::any_of(source.code.begin(), source.code.end(), [&](const Instruction& one) {
                             return (one.op == spv::OpLoad && one[0] == given) || (spec_id && is_store(one));
                         });

    Builder builder(source);
    Id own = 0;
    if (is_kept) {
        own = builder.global(spv::StorageClassPrivate, index.pointee(given), builder.real(1));
        builder.name(own, "point_size");
        if (source.version >= 0x00010400) builder.add_to_interface(own);
    }
    std::optional<PointSizeOutput> output;
    if (spec_id) output.emplace(builder, *spec_id);

    bool in_entry_point = false;
    for (const Instruction one : source.code) {
        if (one.op == spv::OpFunction) in_entry_point = one.result == source.entry_function();
        if (one.op == spv::OpReturn && in_entry_point && output) output->give(own);
        if (!is_store(one) && (one.op != spv::OpLoad || one[0] != given)) {
            builder.add(one);
        } else if (own) {
            builder.add({one.op, one.type, one.result, {own}}, one.operands.from(1));
        }
    }
    Module module = builder.take();
    if (given) module.drop([&](const Instruction& one) { return one.result == given; });
    return module;
}

}  // namespace planish::spirv
