#include "spirv/passes/variant.h"

#include "spirv/builder.h"
#include "spirv/index.h"
#include "spirv/passes/clip_space.h"
#include "spirv/passes/convert_input.h"
#include "spirv/passes/sample_shading.h"

namespace planish::spirv {
namespace {

/// Declares an output anew with another type, and casts what is stored in it.
Module retype_output(const Module& module, const Varying& output, ScalarType scalar) {
    const Index index(module);
    const Id variable = index.find_variable(spv::StorageClassOutput, spv::DecorationLocation, output.location);
    if (index[variable].operands.size() > 1) throw Malformed();
    Builder builder(module);
    Id type = scalar == ScalarType::float32 ? builder.type(spv::OpTypeFloat, {32})
                                            : builder.type(spv::OpTypeInt, {32, scalar == ScalarType::int32});
    if (output.components > 1) type = builder.type(spv::OpTypeVector, {type, output.components});
    builder.redeclare(variable, spv::StorageClassOutput, type);
    for (const Instruction one : module.code) {
        if (one.op == spv::OpStore && one[0] == variable) {
            builder.act(spv::OpStore, {variable, builder.op(spv::OpBitcast, type, {one[1]})});
            continue;
        }
        one.for_each_id([&](Id id) {
            if (id == variable) throw Malformed();
        });
        builder.add(one);
    }
    return builder.take();
}

void move_inputs(Module& module, const std::vector<Varying>& inputs, std::span<const uint32_t> locations) {
    const Index index(module);
    for (const Id id : index.variables(spv::StorageClassInput)) {
        const uint32_t* location = index.decoration(id, spv::DecorationLocation);
        const auto input = location ? std::ranges::find(inputs, *location, &Varying::location) : inputs.end();
        if (input != inputs.end()) module.annotations.set(*location, locations[input - inputs.begin()]);
    }
}

void make_dual_source(Module& module) {
    const Index index(module);
    const Id second = index.find_variable(spv::StorageClassOutput, spv::DecorationLocation, 1);
    const uint32_t* location = index.decoration(second, spv::DecorationLocation);
    if (!location) return;
    module.annotations.set(*location, 0);
    module.annotations.add({.op = spv::OpDecorate, .operands = {second, spv::DecorationIndex, 1}});
}

}  // namespace

std::optional<Module> apply_variant(Module module, const Reflection& reflection, const Variant& variant) try {
    for (const auto& [location, scalar] : variant.output_types) {
        for (const Varying& output : reflection.outputs) {
            if (output.location == location) module = retype_output(module, output, scalar);
        }
    }
    for (const InputConversion& conversion : variant.input_conversions) module = convert_input(module, conversion);
    if (!variant.input_locations.empty()) move_inputs(module, reflection.inputs, variant.input_locations);
    if (variant.dual_source) make_dual_source(module);
    if (variant.flip_y || variant.restore_depth)
        module = adjust_clip_space(module, variant.flip_y, variant.restore_depth);
    if (variant.per_sample) module = shade_samples(module);
    return module;
} catch (const Malformed&) {
    return {};
}

}  // namespace planish::spirv
