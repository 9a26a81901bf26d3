#include <algorithm>
#include <array>

#include "shader/canonical/module.h"

namespace planish::canonical {
namespace {

constexpr uint8_t rest = Form::the_rest;

/// It has a type and a result, and does nothing else.
constexpr Form value_form(uint8_t fewest, uint8_t first_literal = 0, uint8_t literals = 0) {
    return {true, true, true, false, fewest, first_literal, literals};
}
constexpr Form acting_value_form(uint8_t fewest) {
    return {true, true, true, true, fewest};
}
constexpr Form type_form(uint8_t fewest, uint8_t first_literal = 0, uint8_t literals = 0) {
    return {true, false, true, false, fewest, first_literal, literals};
}
constexpr Form statement_form(uint8_t fewest, uint8_t first_literal = 0, uint8_t literals = 0) {
    return {true, false, false, false, fewest, first_literal, literals};
}
constexpr Form acting_form(uint8_t fewest, uint8_t first_literal = 0, uint8_t literals = 0) {
    return {true, false, false, true, fewest, first_literal, literals};
}

struct FormRow {
    spv::Op first, last;
    Form form;
};

#define PLANISH_OPS(first, last) spv::Op##first, spv::Op##last
#define PLANISH_OP(op) spv::Op##op, spv::Op##op
constexpr FormRow form_rows[] = {
    {PLANISH_OP(Undef), value_form(0)},
    {PLANISH_OP(Extension), statement_form(1, 0, rest)},
    {PLANISH_OP(ExtInstImport), type_form(1, 0, rest)},
    {PLANISH_OP(ExtInst), value_form(2, 1, 1)},
    {PLANISH_OPS(MemoryModel, EntryPoint), statement_form(2, 0, rest)},
    {PLANISH_OP(ExecutionMode), statement_form(2, 1, rest)},
    {PLANISH_OP(Capability), statement_form(1, 0, rest)},
    {PLANISH_OPS(TypeVoid, TypeBool), type_form(0)},
    {PLANISH_OPS(TypeInt, TypeFloat), type_form(1, 0, rest)},
    {PLANISH_OPS(TypeVector, TypeMatrix), type_form(2, 1, rest)},
    {PLANISH_OP(TypeImage), type_form(7, 1, rest)},
    {PLANISH_OP(TypeSampler), type_form(0)},
    {PLANISH_OPS(TypeSampledImage, TypeRuntimeArray), type_form(1)},
    {PLANISH_OP(TypeStruct), type_form(0)},
    {PLANISH_OP(TypePointer), type_form(2, 0, 1)},
    {PLANISH_OP(TypeFunction), type_form(1)},
    {PLANISH_OPS(ConstantTrue, ConstantFalse), value_form(0)},
    {PLANISH_OP(Constant), value_form(1, 0, rest)},
    {PLANISH_OP(ConstantComposite), value_form(0)},
    {PLANISH_OPS(ConstantNull, SpecConstantFalse), value_form(0)},
    {PLANISH_OP(SpecConstant), value_form(1, 0, rest)},
    {PLANISH_OP(SpecConstantComposite), value_form(0)},
    {PLANISH_OP(SpecConstantOp), value_form(2, 0, 1)},
    {PLANISH_OP(Function), value_form(2, 0, 1)},
    {PLANISH_OP(FunctionParameter), value_form(0)},
    {PLANISH_OP(FunctionEnd), statement_form(0)},
    {PLANISH_OP(FunctionCall), value_form(1)},
    {PLANISH_OP(Variable), value_form(1, 0, 1)},
    {PLANISH_OP(ImageTexelPointer), value_form(3)},
    {PLANISH_OP(Load), value_form(1, 1, rest)},
    {PLANISH_OP(Store), statement_form(2, 2, rest)},
    {PLANISH_OP(CopyMemory), acting_form(2, 2, rest)},
    {PLANISH_OPS(AccessChain, InBoundsAccessChain), value_form(1)},
    {PLANISH_OP(ArrayLength), value_form(2, 1, 1)},
    {PLANISH_OP(Decorate), statement_form(2, 1, rest)},
    {PLANISH_OP(MemberDecorate), statement_form(3, 1, rest)},
    {PLANISH_OPS(VectorExtractDynamic, VectorInsertDynamic), value_form(2)},
    {PLANISH_OP(VectorShuffle), value_form(2, 2, rest)},
    {PLANISH_OP(CompositeConstruct), value_form(0)},
    {PLANISH_OP(CompositeExtract), value_form(1, 1, rest)},
    {PLANISH_OP(CompositeInsert), value_form(2, 2, rest)},
    {PLANISH_OPS(CopyObject, SampledImage), value_form(1)},
    {PLANISH_OPS(ImageSampleImplicitLod, ImageSampleExplicitLod), value_form(2, 2, 1)},
    {PLANISH_OPS(ImageSampleDrefImplicitLod, ImageSampleDrefExplicitLod), value_form(3, 3, 1)},
    {PLANISH_OPS(ImageSampleProjImplicitLod, ImageSampleProjExplicitLod), value_form(2, 2, 1)},
    {PLANISH_OPS(ImageSampleProjDrefImplicitLod, ImageSampleProjDrefExplicitLod), value_form(3, 3, 1)},
    {PLANISH_OP(ImageFetch), value_form(2, 2, 1)},
    {PLANISH_OPS(ImageGather, ImageDrefGather), value_form(3, 3, 1)},
    {PLANISH_OP(ImageRead), value_form(2, 2, 1)},
    {PLANISH_OP(ImageWrite), acting_form(3, 3, 1)},
    {PLANISH_OPS(Image, QuantizeToF16), value_form(1)},
    {PLANISH_OPS(Bitcast, FNegate), value_form(1)},
    {PLANISH_OPS(IAdd, SMulExtended), value_form(2)},
    {PLANISH_OPS(Any, IsInf), value_form(1)},
    {PLANISH_OPS(LogicalEqual, LogicalAnd), value_form(2)},
    {PLANISH_OP(LogicalNot), value_form(1)},
    {PLANISH_OPS(Select, BitwiseAnd), value_form(2)},
    {PLANISH_OPS(Not, FwidthCoarse), value_form(1)},
    {PLANISH_OPS(ControlBarrier, MemoryBarrier), acting_form(2)},
    {PLANISH_OP(AtomicLoad), acting_value_form(3)},
    {PLANISH_OP(AtomicStore), acting_form(4)},
    {PLANISH_OPS(AtomicExchange, AtomicXor), acting_value_form(3)},
    {PLANISH_OP(Phi), value_form(0)},
    {PLANISH_OP(LoopMerge), statement_form(3, 2, rest)},
    {PLANISH_OP(SelectionMerge), statement_form(2, 1, rest)},
    {PLANISH_OP(Label), type_form(0)},
    {PLANISH_OP(Branch), statement_form(1)},
    {PLANISH_OP(BranchConditional), statement_form(3, 3, rest)},
    {PLANISH_OP(Switch), statement_form(2)},
    {PLANISH_OP(Kill), acting_form(0)},
    {PLANISH_OP(Return), statement_form(0)},
    {PLANISH_OP(ReturnValue), statement_form(1)},
    {PLANISH_OP(Unreachable), statement_form(0)},
    {PLANISH_OP(ExecutionModeId), statement_form(2, 1, 1)},
    {PLANISH_OPS(GroupNonUniformElect, GroupNonUniformBallotBitExtract), value_form(1)},
    {PLANISH_OP(GroupNonUniformBallotBitCount), value_form(3, 1, 1)},
    {PLANISH_OPS(GroupNonUniformBallotFindLSB, GroupNonUniformShuffleDown), value_form(2)},
    {PLANISH_OPS(GroupNonUniformIAdd, GroupNonUniformLogicalXor), value_form(3, 1, 1)},
    {PLANISH_OPS(GroupNonUniformQuadBroadcast, GroupNonUniformQuadSwap), value_form(3)},
    {PLANISH_OP(CopyLogical), value_form(1)},
    {PLANISH_OP(TerminateInvocation), acting_form(0)},
    {PLANISH_OPS(BeginInvocationInterlockEXT, EndInvocationInterlockEXT), acting_form(0)},
    {PLANISH_OP(DemoteToHelperInvocationEXT), acting_form(0)},
    {PLANISH_OP(IsHelperInvocationEXT), value_form(0)},
};
#undef PLANISH_OP
#undef PLANISH_OPS

constexpr auto core_forms = [] {
    std::array<Form, spv::OpCopyLogical + 1> forms{};
    for (const FormRow& row : form_rows) {
        for (size_t op = row.first; op <= row.last && op < forms.size(); ++op) forms[op] = row.form;
    }
    return forms;
}();

}  // namespace

Form form_of(spv::Op op) {
    if (op < core_forms.size()) return core_forms[op];
    const auto* row = std::find_if(std::begin(form_rows), std::end(form_rows),
                                   [&](const FormRow& each) { return op >= each.first && op <= each.last; });
    return row == std::end(form_rows) ? Form{} : row->form;
}

}  // namespace planish::canonical
