#include "pipeline/linkage.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "backend/texels.h"
#include "base/text.h"
#include "pipeline/vertex_inputs.h"

namespace planish::pipeline {
namespace {

constexpr uint32_t max_attribute_offset = 2047;

void link_stages(const ShaderObject& vertex, const ShaderObject& pixel, backend::PipelineDesc& desc,
                 std::vector<Error>& warnings) {
    const Reflection &writer = vertex.canonical->reflection, &reader = pixel.canonical->reflection;
    VaryingBridge bridge = bridge_varyings(writer, reader, vertex.label, pixel.label);
    desc.pixel_variant.input_locations = std::move(bridge.locations);
    desc.pixel_variant.input_conversions = std::move(bridge.conversions);
    desc.vertex_variant.output_types = retyped_outputs(writer, reader);
    if (bridge.mismatch) warnings.push_back(std::move(*bridge.mismatch));
}

bool reads_second_source(const TargetBlend& blend) {
    return std::ranges::any_of(
        std::array{blend.color.src, blend.color.dst, blend.alpha.src, blend.alpha.dst},
        [](BlendFactor factor) { return factor >= BlendFactor::src1_color && factor <= BlendFactor::inv_src1_alpha; });
}

/// Takes the second source to be zero.
void leave_out_second_source(TargetBlend& blend) {
    using enum BlendFactor;
    for (BlendFactor* factor : {&blend.color.src, &blend.color.dst, &blend.alpha.src, &blend.alpha.dst}) {
        if (*factor == src1_color || *factor == src1_alpha) *factor = zero;
        if (*factor == inv_src1_color || *factor == inv_src1_alpha) *factor = one;
    }
}

Result<> link_targets(const backend::Device& device, const ShaderObject* pixel, const BlendState& blend,
                      backend::PipelineDesc& desc, std::vector<Error>& warnings) {
    // Metal checks a native shader's outputs, so here they are whatever the targets want.
    std::array<Varying, max_targets> wanted;
    for (uint32_t target = 0; target < max_targets; ++target)
        wanted[target].scalar = scalar_of(desc.targets.colors[target]);
    const auto output_at = [&](uint32_t target) -> const Varying* {
        if (!pixel) return nullptr;
        if (pixel->canonical->native) return &wanted[target];
        const auto& outputs = pixel->canonical->reflection.outputs;
        const auto found = std::ranges::find(outputs, target, &Varying::location);
        return found == outputs.end() ? nullptr : &*found;
    };
    desc.blend = {.independent = true,
                  .alpha_to_coverage = blend.alpha_to_coverage && output_at(0),
                  .sample_mask = blend.sample_mask,
                  .alpha_to_one = blend.alpha_to_one};
    // Where the device lacks them, the context has put the operation in the pixel shader.
    const LogicOp logic = device.quirks.lacks_logic_ops ? LogicOp::copy : blend.targets[0].logic;
    desc.blend.targets[0].logic = logic;
    for (uint32_t target = 0; target < max_targets; ++target) {
        const Format format = desc.targets.colors[target];
        const Varying* output = output_at(target);
        TargetBlend& chosen = desc.blend.targets[target];
        if (format == Format::none || !output) {
            chosen.write_mask = 0;
            continue;
        }
        const ScalarType written = carried(output->scalar), stored = scalar_of(format);
        if (written != stored) desc.pixel_variant.output_types.emplace_back(target, stored);
        if ((written == ScalarType::float32) != (stored == ScalarType::float32) &&
            with_scalar(format, written) == Format::none) {
            // Both APIs leave what the target gets undefined.
            warnings.push_back({ErrorCode::target_mismatch,
                                fmt::format("pixel shader '{}' writes {} to target {}, which is {} and so is left "
                                            "alone; make their types agree",
                                            pixel->label, name_of(output->scalar), target, info(format).name)});
            chosen.write_mask = 0;
            continue;
        }
        chosen = blend.targets[blend.independent ? target : 0];
        // Channels that the shader lacks would be written with undefined values.
        chosen.write_mask &= (1U << output->components) - 1;
        chosen.logic = logic;
        if (stored != ScalarType::float32 || logic != LogicOp::copy) chosen.color = chosen.alpha = {};
        if ((chosen.color != BlendEquation{} || chosen.alpha != BlendEquation{}) && !device.support(format).blend) {
            return Error{ErrorCode::unsupported_feature,
                         fmt::format("this device cannot blend into {}", info(format).name)};
        }
        if (!reads_second_source(chosen)) continue;
        const auto& colors = desc.targets.colors;
        if (target != 0 || std::count(colors.begin(), colors.end(), Format::none) != max_targets - 1)
            return Error{ErrorCode::target_mismatch, "dual-source blending needs target 0 alone"};
        desc.pixel_variant.dual_source = output_at(1) != nullptr;
        if (desc.pixel_variant.dual_source) continue;
        leave_out_second_source(chosen);
        warnings.push_back({ErrorCode::target_mismatch,
                            fmt::format("a blend factor reads a second source, which pixel shader '{}' does not write "
                                        "and so is zero; write SV_Target1 too",
                                        pixel->label)});
    }
    return {};
}

}  // namespace

ShaderObject make_draft(std::shared_ptr<const ShaderCode> code, std::string label) {
    ShaderObject draft{std::move(label), code, std::move(code)};
    draft.given_resources.resize(draft.code->reflection.resources.size());
    std::iota(draft.given_resources.begin(), draft.given_resources.end(), 0);
    return draft;
}

Result<VertexLayout> make_vertex_layout(const backend::Device& device, std::span<const VertexAttribute> attributes) {
    if (attributes.size() > max_vertex_attributes) {
        return Error{ErrorCode::out_of_bounds,
                     fmt::format("an input layout has at most {} attributes", max_vertex_attributes)};
    }
    VertexLayout layout;
    std::array<uint32_t, max_vertex_buffers> ends{};
    for (VertexAttribute attribute : attributes) {
        attribute.semantic = to_upper(attribute.semantic);
        const auto refuse = [&](ErrorCode code, std::string_view fault) {
            return Error{code, fmt::format("attribute {}{} {}", attribute.semantic, attribute.index, fault)};
        };
        if (attribute.slot >= max_vertex_buffers) return refuse(ErrorCode::out_of_bounds, "has a slot above 15");
        if (!can_fetch(device, attribute.format)) {
            return refuse(ErrorCode::unsupported_feature, "has a format that this device cannot read vertices in");
        }
        const uint32_t bytes = info(attribute.format).block_bytes, alignment = attribute_alignment(attribute.format);
        if (attribute.offset == append_aligned) attribute.offset = round_up(ends[attribute.slot], alignment);
        if (attribute.offset > max_attribute_offset)
            return refuse(ErrorCode::out_of_bounds, "has an offset above 2047");
        if (find_semantic(layout, attribute)) return refuse(ErrorCode::invalid_argument, "appears twice; remove one");
        for (const VertexAttribute& other : layout) {
            if (other.slot != attribute.slot || other.instance_step == attribute.instance_step) continue;
            return refuse(ErrorCode::invalid_argument,
                          "has another instance step than the rest of its slot; give it its own");
        }
        ends[attribute.slot] = attribute.offset + bytes;
        layout.push_back(attribute);
    }
    return layout;
}

Result<> check_targets(const backend::Device& device, const backend::TargetFormats& targets) {
    if (!std::has_single_bit(targets.samples))
        return Error{ErrorCode::invalid_argument, "the sample count of the targets is a power of two"};
    for (uint32_t index = 0; index <= max_targets; ++index) {
        const bool depth = index == max_targets;
        const Format format = depth ? targets.depth : targets.colors[index];
        if (format == Format::none) continue;
        const FormatSupport support = device.support(format);
        if (!support.target || !(support.sample_counts & targets.samples)) {
            return Error{ErrorCode::unsupported_feature, fmt::format("this device cannot draw to {} with {} samples",
                                                                     info(format).name, targets.samples)};
        }
        if (has_depth(format) != depth) {
            return Error{ErrorCode::format_mismatch,
                         fmt::format("{} is no format for {}", info(format).name, depth ? "depth" : "colour")};
        }
    }
    return {};
}

std::optional<backend::Constant> sample_count_for(const ShaderObject& pixel, const Setup& setup) {
    for (const Option& option : pixel.canonical->reflection.options) {
        if (option.name == sample_count_option && option.value != setup.targets.samples)
            return backend::Constant{option.id, setup.targets.samples};
    }
    return {};
}

Result<backend::PipelineDesc> describe_pipeline(const backend::Device& device, const StageObjects& objects,
                                                const VertexLayout* layout, const BlendState& blend, const Setup& setup,
                                                uint16_t zero_strides, std::vector<Error>* warnings) {
    const ShaderObject &vertex = *objects[Stage::vertex], *pixel = objects[Stage::pixel];
    backend::PipelineDesc desc{
        .vertex = vertex.shader,
        .pixel = pixel ? pixel->shader : nullptr,
        .vertex_variant = {.wireframe = setup.wireframe,
                           .depth_clamp = setup.depth_clamp,
                           .corner_points = setup.corner_points && !device.quirks.lacks_corner_points,
                           .flip_y = setup.flip_y,
                           .depth_from_zero = setup.depth_from_zero},
        .topology = setup.topology,
        .targets = setup.targets};
    if (pixel) desc.pixel_variant.sample_count = sample_count_for(*pixel, setup);
    desc.pixel_variant.per_sample = pixel && blend.sample_shading && setup.targets.samples > 1;
    std::vector<Error> bridged;
    Result<> linked = link_vertex_inputs(device, vertex, layout, desc, bridged);
    if (linked && pixel && !vertex.canonical->native) link_stages(vertex, *pixel, desc, bridged);
    if (linked) linked = link_targets(device, pixel, blend, desc, bridged);
    if (!linked) return linked.error();
    if (warnings) *warnings = std::move(bridged);
    const uint32_t without_stride = zero_strides | 1U << backend::constant_slot;
    for (const backend::VertexInput& input : desc.inputs) {
        if (device.quirks.compiles_zero_strides)
            desc.zero_strides |= (without_stride >> input.given.slot & 1) << input.slot;
    }
    // Vulkan forbids aliased lines beside alpha to coverage or to one, whatever the topology.
    const bool lines = setup.wireframe || setup.topology == Topology::lines || setup.topology == Topology::line_strip;
    desc.vertex_variant.rectangular_lines =
        (lines && setup.targets.samples > 1) || desc.blend.alpha_to_coverage || desc.blend.alpha_to_one;
    return desc;
}

}  // namespace planish::pipeline
