#include "interpreter/stages/interface.h"

#include <fmt/core.h>

#include <algorithm>

#include "backend/texels.h"
#include "compiler/hlsl/own_shader.h"
#include "interpreter/bytecode/instructions.h"
#include "shader/varyings.h"

namespace planish::interpreter {
namespace {

constexpr std::string_view stages_hlsl =
#include "stages.hlsl.inc"
    ;

constexpr std::pair<std::string_view, uint32_t> shared_constants[] = {
    {"row_count", limits::rows},
    {"head_holds", head::holds},
    {"head_modes", head::modes},
    {"head_stores", head::stores},
    {"head_destination", head::destination},
    {"mode_held", mode::held},
    {"mode_row", mode::row},
    {"mode_registers", mode::registers},
    {"mode_bits", mode::bits},
    {"field_use", texture_field::use},
    {"field_carried_offset", texture_field::carried_offset},
    {"field_offset", texture_field::offset},
    {"offset_bits", texture_field::offset_bits},
    {"kernel_group_size", kernel_group_size},
    {"texture_size", static_cast<uint32_t>(TextureOp::size)},
};

/// Most instructions are of these kinds, and a test for each is quicker than the switch.
constexpr Op frequent_ops[] = {Op::mad, Op::texture};

/// These are seldom used and long to compile, so a loop takes them a lane at a time. Spelt out for four lanes, they
/// took over a quarter of NVIDIA's compile.
constexpr Op rare_ops[] = {Op::tan, Op::atan, Op::atan2, Op::sinh, Op::cosh, Op::tanh, Op::uint_divide};

std::string case_of(Op op) {
    return fmt::format(" case {}: result = bits_of({}); break;", static_cast<uint32_t>(op), facts_of(op).hlsl);
}

std::string rare_cases() {
    std::string text;
    for (const Op op : rare_ops) text += case_of(op);
    return text;
}

/// The statement that executes any one instruction.
std::string dispatch() {
    std::string text;
    for (const Op op : frequent_ops) {
        text += fmt::format("[branch] if (op == {}) result = bits_of({}); else ", static_cast<uint32_t>(op),
                            facts_of(op).hlsl);
    }
    text += "switch (op) {";
    for (uint32_t number = 0; number <= static_cast<uint32_t>(Op::texture); ++number) {
        const auto op = static_cast<Op>(number);
        if (!std::ranges::count(frequent_ops, op) && !std::ranges::count(rare_ops, op)) text += case_of(op);
    }
    return text + " default: result = execute_by_lanes(op, a, b); break; }";
}

/// By TextureOp. The context knows sizes, so no unit is asked for one.
constexpr const char* op_syntax[] = {
    "{t}.SampleBias({s}, {uv}, value.x)",
    "{t}.SampleLevel({s}, {uv}, value.x)",
    "{t}.SampleGrad({s}, {uv}, value.{axes}, asfloat(b).{axes})",
    "{t}.Load({texel})",
    ("a.x == 0 ? {t}.GatherRed({s}, {uv}) : a.x == 1 ? {t}.GatherGreen({s}, {uv}) : "
     "a.x == 2 ? {t}.GatherBlue({s}, {uv}) : {t}.GatherAlpha({s}, {uv})"),
    "{t}.SampleCmp({s}, {uv}, value.x)",
    "{t}.SampleCmpLevelZero({s}, {uv}, value.x)",
    "{t}.GatherCmp({s}, {uv}, value.x)",
    "0",
    "float4({t}.CalculateLevelOfDetail({s}, uv.{axes}), {t}.CalculateLevelOfDetailUnclamped({s}, uv.{axes}), 0, 0)",
};

std::string_view first_components(uint32_t count) {
    return std::string_view("xyzw").substr(0, count);
}

/// The macros that stages.hlsl is written in terms of. Each is one line.
struct Macros {
    std::string resources, accesses, loads, stores, parameters, inputs, outputs;

    void add_units(std::span<const Unit> units) {
        uint32_t declared_samplers = 0;
        for (uint32_t index = 0; index < units.size(); ++index) {
            const Unit& unit = units[index];
            const char* type =
                unit.shape == TextureShape::none ? "Buffer" : shape_rules[static_cast<size_t>(unit.shape)].name;
            resources += fmt::format("{0}<{1}4> unit{2} : register(t{2}); ", type, name_of(unit.scalar), index);
            if (unit.sampler != none && !(declared_samplers >> unit.sampler & 1)) {
                declared_samplers |= 1U << unit.sampler;
                resources += fmt::format("Sampler{0}State sampler_{1} : register(s{1}); ",
                                         unit.ops & comparing_ops ? "Comparison" : "", unit.sampler);
            }
            for (uint32_t op = 0; op < std::size(op_syntax); ++op) {
                if (unit.ops >> op & 1) add_access(index, unit, op);
            }
        }
    }

    void add_access(uint32_t index, const Unit& unit, uint32_t op) {
        const ShapeRule& rule = shape_rules[static_cast<size_t>(unit.shape)];
        const uint32_t axes = rule.axes() + (rule.type == TextureType::cube), count = axes + rule.array;
        const std::string_view coordinates = first_components(count);
        std::string texel = fmt::format("texel.{}, a.x", coordinates);  // With the sample, or with the level.
        if (!rule.multisample)
            texel = unit.shape == TextureShape::none ? "texel.x" : fmt::format("int{}({})", count + 1, texel);
        const std::string access = fmt::format(fmt::runtime(op_syntax[op]), fmt::arg("t", fmt::format("unit{}", index)),
                                               fmt::arg("s", fmt::format("sampler_{}", unit.sampler)),
                                               fmt::arg("uv", fmt::format("uv.{}", coordinates)),
                                               fmt::arg("axes", first_components(axes)), fmt::arg("texel", texel));
        accesses += fmt::format("case {} * op_count + {}: result = asuint({}); break; ", index, op, access);
    }

    void add_buffers(uint32_t count) {
        for (uint32_t index = 0; index < count; ++index) {
            resources +=
                fmt::format("StructuredBuffer<uint> buffer{} : register(t{}); ", index, first_buffer_register + index);
            loads += fmt::format("case {0}: LOAD(buffer{0}); break; ", index);
        }
    }

    void add_written_buffers(uint32_t count) {
        for (uint32_t index = 0; index < count; ++index) {
            const uint32_t use = limits::buffers + index;
            resources +=
                fmt::format("RWStructuredBuffer<uint> buffer{} : register(u{}); ", use, first_written_register + index);
            loads += fmt::format("case {0}: LOAD(buffer{0}); break; ", use);
            stores += fmt::format("case {0}: buffer{0}[word] = value; break; ", use);
        }
    }

    void add_connectors(std::span<const Connector> connectors, bool output) {
        for (uint32_t index = 0; index < connectors.size(); ++index) {
            const Connector& each = connectors[index];
            const std::string name = fmt::format("{}{}", output ? "output" : "input", index);
            const std::string_view scalar = name_of(each.scalar), components = first_components(each.components);
            parameters +=
                fmt::format("{}{} {}{}{}{}{}{} {} : {}{}", parameters.empty() ? "" : ", ", output ? "out" : "in",
                            each.flat ? "nointerpolation " : "", each.noperspective ? "noperspective " : "",
                            each.centroid ? "centroid " : "", each.sample ? "sample " : "", scalar, each.components,
                            name, each.system ? each.semantic : "VARYING", each.system ? each.index : index);
            if (output) {
                outputs += fmt::format("{} = as{}(give({}).{}); ", name, scalar, index, components);
            } else {
                const char* adapter = each.semantic == "SV_IsFrontFace" ? "as_front_facing" : "";
                inputs += fmt::format("take({}, asuint({}({})).{}{}); ", index, adapter, name, components,
                                      std::string(4 - each.components, 'x'));
            }
        }
    }
};

void name_varyings(std::vector<Varying>& varyings, std::span<const Connector> connectors) {
    for (Varying& varying : varyings) {
        if (varying.semantic != "VARYING") continue;
        const Connector& connector = connectors[varying.index];
        varying.semantic = connector.semantic;
        varying.index = connector.index;
    }
}

}  // namespace

Result<ShaderCode> translate(const Interface& interface, bool software) {
    Macros macros;
    macros.add_units(interface.units);
    macros.add_buffers(interface.buffers);
    macros.add_written_buffers(interface.written_buffers);
    macros.add_connectors(interface.inputs, false);
    macros.add_connectors(interface.outputs, true);
    SourceDesc desc{.defines = {{"EXECUTE", dispatch()},
                                {"RARE_CASES", rare_cases()},
                                {"DERIVATIVE(value)", interface.stage == Stage::pixel ? "value" : "a"},
                                {"register_count", std::to_string(interface.registers)},
                                {"RESOURCES", macros.resources},
                                {"ACCESSES", macros.accesses},
                                {"LOADS", macros.loads},
                                {"STORES", macros.stores},
                                {"WRITES", interface.written_buffers ? "1" : "0"},
                                {"IS_KERNEL", interface.stage == Stage::compute ? "1" : "0"},
                                {"PARAMETERS", macros.parameters},
                                {"TAKE_INPUTS", macros.inputs},
                                {"GIVE_OUTPUTS", macros.outputs},
                                {"SOFTWARE", software ? "true" : "false"},
                                {"ATTRIBUTES", interface.early_tests ? "[earlydepthstencil]" : ""}}};
    for (const auto& [name, value] : shared_constants)
        desc.defines.push_back({std::string(name), std::to_string(value)});
    // To take the reciprocal of FragCoord's w twice would change its last bit. To clamp the index of each register
    // would cost more than a short program does.
    auto code =
        compiler::hlsl::compile_own_shader(stages_hlsl, desc, fmt::format("interpret_{}", to_string(interface.stage)),
                                           interface.stage, {.raw_frag_coord = true, .trusted_array = "register_file"});
    if (!code) return code;
    name_varyings(code->reflection.inputs, interface.inputs);
    name_varyings(code->reflection.outputs, interface.outputs);
    return code;
}

}  // namespace planish::interpreter
