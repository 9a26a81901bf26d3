#include "pipeline/vertex_inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "backend/channels.h"
#include "backend/texels.h"
#include "planish/metal_shader.h"

namespace planish::pipeline {
namespace {

using backend::VertexInput;

constexpr uint32_t metal_attributes = 31;

const VertexAttribute* find_attribute(const VertexLayout* layout, const Varying& input) {
    return layout ? find_semantic(*layout, input) : nullptr;
}

Error layout_mismatch(const ShaderObject& vertex, const Varying& input, std::string_view fault) {
    return {ErrorCode::input_layout_mismatch,
            fmt::format("vertex shader '{}' reads {}{}{}", vertex.label, input.semantic, input.index, fault)};
}

bool shader_can_decode(Format format) {
    const FormatKind kind = info(format).kind;
    return info(format).channels > 0 && !is_compressed(format) && format != Format::rgb9e5_float &&
           (kind == FormatKind::real || kind == FormatKind::uint || kind == FormatKind::sint);
}

/// The unsigned integers that hold a format's bits.
Format raw_format(const backend::Device& device, Format format) {
    const FormatInfo& facts = info(format);
    if (is_packed(format)) return unsigned_format(1, 8 * facts.block_bytes);
    const uint32_t width = 8 * facts.block_bytes / facts.channels;
    const Format raw = unsigned_format(facts.channels, width);
    return device.support(raw).vertex ? raw : unsigned_format(4, width);
}

VertexInput input_from(const VertexAttribute& attribute, uint32_t location, Format format) {
    return {location, format, attribute.slot, attribute.offset, attribute.instance_step, {format, attribute.slot}};
}

VertexInput constant_input(const Varying& input) {
    const Format format = with_scalar(Format::rgba32_float, carried(input.scalar));
    const uint32_t offset = input.index * constant_attribute_bytes + (format == Format::rgba32_float ? 0 : 16);
    return {input.location, format, backend::constant_slot, offset, 0, {format, backend::constant_slot}};
}

/// Only Metal knows which attributes a native shader reads.
Result<> link_native_inputs(const backend::Device& device, const VertexLayout& layout, backend::PipelineDesc& desc) {
    for (const VertexAttribute& each : layout) {
        if (each.semantic != metal_attribute) continue;
        if (each.index >= metal_attributes)
            return Error{ErrorCode::out_of_bounds, fmt::format("Metal has {} vertex attributes", metal_attributes)};
        if (!device.support(each.format).vertex) {
            return Error{ErrorCode::unsupported_feature,
                         fmt::format("a native shader cannot read vertices in {}", info(each.format).name)};
        }
        desc.inputs.push_back(input_from(each, each.index, each.format));
    }
    return {};
}

/// An attribute that the GPU cannot fetch at its offset becomes a stream of its own, which the context can realign.
/// That, and the constant attributes, take slots that the other inputs leave free.
Result<> assign_slots(const backend::Device& device, const ShaderObject& vertex, std::vector<VertexInput>& inputs) {
    const auto stays = [&](const VertexInput& input) {
        const uint32_t bytes = info(input.format).block_bytes;
        const uint32_t alignment = device.quirks.aligns_vertices_to_words ? std::min(std::bit_ceil(bytes), 4U)
                                                                          : attribute_alignment(input.format);
        return input.slot != backend::constant_slot && input.offset % alignment == 0 &&
               bytes == info(input.given.format).block_bytes;
    };
    uint32_t used = 0;
    for (const VertexInput& input : inputs) used |= uint32_t{stays(input)} << input.slot;
    std::optional<uint32_t> constants;
    for (VertexInput& input : inputs) {
        if (stays(input)) continue;
        const bool is_constant = input.slot == backend::constant_slot;
        input.slot = is_constant && constants ? *constants : std::countr_one(used);
        if (input.slot == max_vertex_buffers) {
            return Error{ErrorCode::out_of_bounds,
                         fmt::format("the constant and misaligned attributes of vertex shader '{}' need more than {} "
                                     "streams; align them, or use fewer vertex buffers",
                                     vertex.label, max_vertex_buffers)};
        }
        used |= 1U << input.slot;
        if (is_constant) {
            constants = input.slot;
        } else {
            input.given.skipped = std::exchange(input.offset, 0);
        }
    }
    return {};
}

}  // namespace

bool can_fetch(const backend::Device& device, Format format) {
    return device.support(format).vertex || shader_can_decode(format);
}

uint32_t attribute_alignment(Format format) {
    const FormatInfo& facts = info(format);
    return facts.channels == 3 && facts.block_bytes % 3 == 0 ? facts.block_bytes / 3
                                                             : std::min<uint32_t>(facts.block_bytes, 4);
}

Format format_read(const VertexAttribute& attribute, const Varying& input) {
    const ScalarType wanted = carried(input.scalar);
    const Format format = wanted == ScalarType::float32 ? attribute.format : to_unscaled(attribute.format);
    const Format retyped = with_scalar(format, wanted);
    return retyped == Format::none ? format : retyped;
}

Result<> check_layout_covers(const ShaderObject& vertex, const VertexLayout* layout, bool constants) {
    for (const Varying& input : vertex.canonical->reflection.inputs) {
        // The location of an attribute in GLSL is the index of a TEXCOORD.
        const bool may_be_constant = constants && input.semantic == "TEXCOORD" && input.index < max_vertex_attributes;
        if (may_be_constant || find_attribute(layout, input)) continue;
        return layout_mismatch(vertex, input,
                               !layout || layout->empty() ? ", and no input layout is set; call set_input_layout"
                                                          : ", which the layout lacks; add that attribute");
    }
    return {};
}

Result<> link_vertex_inputs(const backend::Device& device, const ShaderObject& vertex, const VertexLayout* layout,
                            backend::PipelineDesc& desc, std::vector<Error>& warnings) {
    if (auto covered = check_layout_covers(vertex, layout, true); !covered) return covered;
    if (const MetalCode* native = vertex.canonical->native.get();
        native && native->stage == MetalStage::vertex && layout) {
        if (auto linked = link_native_inputs(device, *layout, desc); !linked) return linked;
    }
    for (const Varying& input : vertex.canonical->reflection.inputs) {
        const VertexAttribute* attribute = find_attribute(layout, input);
        if (!attribute) {
            desc.inputs.push_back(constant_input(input));
            continue;
        }
        const ScalarType wanted = carried(input.scalar);
        const Format format = format_read(*attribute, input);
        VertexInput& fed = desc.inputs.emplace_back(input_from(*attribute, input.location, format));
        if (scalar_of(format) == wanted && device.support(format).vertex) continue;

        // Direct3D widens each channel to 32 bits, which the shader takes as whatever type it declares.
        if (scalar_of(format) != wanted) {
            warnings.push_back(layout_mismatch(vertex, input,
                                               fmt::format(" as {}, but the layout gives {}; make their types agree",
                                                           name_of(input.scalar), info(format).name)));
            if (!shader_can_decode(format)) return warnings.back();
        }
        fed.format = raw_format(device, format);
        desc.vertex_variant.input_conversions.push_back(
            {input.location, info(fed.format).channels, channels_of(format)});
    }
    return assign_slots(device, vertex, desc.inputs);
}

}  // namespace planish::pipeline
