#include "spirv/passes/vertex_outputs.h"

namespace planish::spirv {
namespace {

/// The types, the constants and the outputs but one.
Module only_outputs(Module module, const Index& source, Id dropped) {
    module.entry_points = module.modes = module.names = {};
    std::vector<bool> in_code(module.bound);
    for (const Instruction one : module.code) in_code[one.result] = one.result != 0;
    module.drop([&](const Instruction& one) {
        if (one.op == spv::OpVariable && one[0] == spv::StorageClassOutput) return one.result == dropped;
        if (one.op == spv::OpVariable || one.op == spv::OpLine || one.op == spv::OpExtInst) return true;
        const spv::Decoration kind = decoration_of(one);
        const bool is_xfb_offset = kind == spv::DecorationOffset && source[one[0]].op == spv::OpVariable;
        return in_code[one.result] || is_for_geometry_stage(one) || is_xfb_offset || kind == spv::DecorationSpecId;
    });
    module.code = {};
    return module;
}

}  // namespace

Module keep_vertex_outputs(const Module& geometry, const std::string& name,
                           std::optional<uint32_t> primitive_id_location) {
    const Index index(geometry);
    const Ports outputs(geometry, index, spv::StorageClassOutput);
    const Id given_id = index.find_variable(spv::StorageClassOutput, spv::DecorationBuiltIn, spv::BuiltInPrimitiveId);
    std::vector<Id> interface = index.variables(spv::StorageClassOutput);
    std::erase(interface, given_id);

    Builder builder(only_outputs(geometry, index, given_id));
    builder.require(spv::CapabilityShader);
    for (const Port& port : outputs.list()) {
        if (port.built_in == spv::BuiltInLayer || port.built_in == spv::BuiltInViewportIndex)
            builder.require(spv::CapabilityShaderViewportIndexLayerEXT, "SPV_EXT_shader_viewport_index_layer");
    }
    const auto count = static_cast<uint32_t>(outputs.list().size());
    const WordArray words(builder, name + "_inputs", count + 1);
    Builder::Body body;
    const Id entry = builder.begin_function(body, builder.type(spv::OpTypeVoid), {});
    const auto word_at = [&](uint32_t place) { return words.load(place); };
    outputs.store(builder, word_at, given_id);
    if (primitive_id_location) {
        const Id varying = builder.global(spv::StorageClassOutput, builder.type(spv::OpTypeInt, {32, 0}));
        builder.decorate(varying, spv::DecorationLocation, {*primitive_id_location});
        builder.act(spv::OpStore, {varying, words.load(count)});
        interface.push_back(varying);
    }
    builder.terminate(spv::OpReturn);
    builder.end_function(nullptr);
    builder.entry_point(spv::ExecutionModelVertex, entry, name, std::span<const Id>(interface));
    return builder.take();
}

}  // namespace planish::spirv
