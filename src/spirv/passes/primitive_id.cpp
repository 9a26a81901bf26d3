#include "spirv/passes/primitive_id.h"

#include "spirv/builder.h"
#include "spirv/index.h"

namespace planish::spirv {
namespace {

bool marks_primitive_id(const Instruction& one) {
    return one.op == spv::OpDecorate && one[1] == spv::DecorationBuiltIn &&
           one.operands.back() == spv::BuiltInPrimitiveId;
}

}  // namespace

bool reads_primitive_id(const Module& pixel) {
    // The capabilities are far fewer than the annotations.
    return (pixel.has(spv::CapabilityGeometry) || pixel.has(spv::CapabilityTessellation)) &&
           pixel.annotations.any(marks_primitive_id);
}

Module read_primitive_id_at(const Module& pixel, uint32_t location, bool& is_signed) {
    const Index index(pixel);
    const Id variable = index.find_variable(spv::StorageClassInput, spv::DecorationBuiltIn, spv::BuiltInPrimitiveId);
    is_signed = index[index.pointee(variable)][1];
    Builder builder(pixel);
    builder.decorate(variable, spv::DecorationLocation, {location});
    if (!index.decoration(variable, spv::DecorationFlat)) builder.decorate(variable, spv::DecorationFlat);
    Module module = builder.take();
    module.code = pixel.code;
    module.annotations.erase_if(marks_primitive_id);
    return module;
}

Module shift_primitive_id(const Module& pixel, uint32_t bits) {
    const Index index(pixel);
    const Id variable = index.find_variable(spv::StorageClassInput, spv::DecorationBuiltIn, spv::BuiltInPrimitiveId);
    Builder builder(pixel);
    for (const Instruction one : pixel.code) {
        if (one.op != spv::OpLoad || one[0] != variable) {
            builder.add(one);
            continue;
        }
        const Id triangle = builder.op(spv::OpLoad, one.type, {variable});
        builder.add({spv::OpShiftRightLogical, one.type, one.result, {triangle, builder.integer(bits)}});
    }
    return builder.take();
}

}  // namespace planish::spirv
