#include "spirv/passes/sample_shading.h"

#include "spirv/builder.h"
#include "spirv/index.h"

namespace planish::spirv {
namespace {

bool is_interpolated(const Index& index, Id input) {
    const auto has = [&](spv::Decoration decoration) {
        return index.decoration(input, decoration) ||
               index.member_decoration(index.element(index.pointee(input)), decoration);
    };
    return !has(spv::DecorationBuiltIn) && !index.decoration(input, spv::DecorationFlat);
}

bool is_centroid(const Instruction& one) {
    return (one.op == spv::OpDecorate && one[1] == spv::DecorationCentroid) ||
           (one.op == spv::OpMemberDecorate && one[2] == spv::DecorationCentroid);
}

}  // namespace

Module shade_samples(const Module& module) {
    const Index index(module);
    Builder builder(module);
    builder.require(spv::CapabilitySampleRateShading);
    for (const Id input : index.variables(spv::StorageClassInput)) {
        if (is_interpolated(index, input) && !index.decoration(input, spv::DecorationSample))
            builder.decorate(input, spv::DecorationSample);
    }
    // Reading the sample's number is what has a shader without inputs run for each.
    Id number = index.find_variable(spv::StorageClassInput, spv::DecorationBuiltIn, spv::BuiltInSampleId);
    const Id type = number ? index.pointee(number) : builder.type(spv::OpTypeInt, {32, 0});
    if (!number) {
        number = builder.global(spv::StorageClassInput, type);
        builder.decorate(number, spv::DecorationBuiltIn, {spv::BuiltInSampleId});
        builder.decorate(number, spv::DecorationFlat);
        builder.add_to_interface(number);
    }
    builder.copy_code(module, [&] { builder.op(spv::OpLoad, type, {number}); });
    Module shaded = builder.take();
    shaded.annotations.erase_if(is_centroid);
    return shaded;
}

}  // namespace planish::spirv
