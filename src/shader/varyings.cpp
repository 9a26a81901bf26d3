#include "shader/varyings.h"

#include <fmt/core.h>

#include <algorithm>

namespace planish {
namespace {

const Varying* find_output(const Reflection& vertex, const Varying& input) {
    const auto namesake = std::ranges::find(vertex.outputs, input.link_name, &Varying::link_name);
    if (!input.link_name.empty() && namesake != vertex.outputs.end()) return &*namesake;
    const auto output = std::ranges::find_if(vertex.outputs, [&](const Varying& each) {
        const bool both_named = !each.link_name.empty() && !input.link_name.empty();
        return !both_named && each.index == input.index && each.semantic == input.semantic;
    });
    return output == vertex.outputs.end() ? nullptr : &*output;
}

bool can_feed(const Varying* output, const Varying& input) {
    return output && (output->scalar == ScalarType::float32) == (input.scalar == ScalarType::float32);
}

Error describe_mismatch(const Varying* output, const Varying& input, std::string_view vertex_label, Stage reader,
                        std::string_view reader_label) {
    const std::string name =
        input.link_name.empty() ? fmt::format("{}{}", input.semantic, input.index) : fmt::format("'{}'", input.name);
    const std::string fault =
        output ? fmt::format(" as {}{}, but vertex shader '{}' writes {}{}; make them agree", name_of(input.scalar),
                             input.components, vertex_label, name_of(output->scalar), output->components)
               : fmt::format(", which vertex shader '{}' does not write; add that output", vertex_label);
    return {ErrorCode::stage_mismatch,
            fmt::format("{} shader '{}' reads {}{}", to_string(reader), reader_label, name, fault)};
}

}  // namespace

uint32_t add_varying(std::vector<Varying>& varyings, Varying added) {
    added.location = 0;
    for (const Varying& each : varyings) added.location = std::max(added.location, each.location + 1);
    return varyings.emplace_back(std::move(added)).location;
}

VaryingBridge bridge_varyings(const Reflection& vertex, const Reflection& pixel, std::string_view vertex_label,
                              std::string_view pixel_label) {
    VaryingBridge bridge;
    for (const Varying& input : pixel.inputs) {
        const Varying* output = find_output(vertex, input);
        const uint32_t components = can_feed(output, input) ? output->components : 0;
        bridge.locations.push_back(components ? output->location : no_location);
        if (components >= input.components) continue;
        bridge.conversions.push_back({input.location, components});
        if (!bridge.mismatch)
            bridge.mismatch = describe_mismatch(output, input, vertex_label, pixel.stage, pixel_label);
    }
    if (std::ranges::equal(bridge.locations, pixel.inputs, {}, {}, &Varying::location)) bridge.locations.clear();
    return bridge;
}

Result<std::vector<uint32_t>> match_varyings(const Reflection& vertex, const Reflection& pixel) {
    VaryingBridge bridge = bridge_varyings(vertex, pixel);
    if (bridge.mismatch) return *bridge.mismatch;
    return std::move(bridge.locations);
}

std::vector<std::pair<uint32_t, uint32_t>> wider_outputs(const Reflection& vertex, const Reflection& pixel,
                                                         const std::vector<uint32_t>& locations) {
    std::vector<std::pair<uint32_t, uint32_t>> wider;
    for (size_t i = 0; i < pixel.inputs.size(); ++i) {
        const uint32_t location = locations.empty() ? pixel.inputs[i].location : locations[i];
        for (const Varying& output : vertex.outputs) {
            if (output.location == location && output.components > pixel.inputs[i].components)
                wider.emplace_back(location, output.components);
        }
    }
    return wider;
}

std::vector<std::pair<uint32_t, ScalarType>> retyped_outputs(const Reflection& vertex, const Reflection& pixel) {
    std::vector<std::pair<uint32_t, ScalarType>> retyped;
    for (const Varying& input : pixel.inputs) {
        const Varying* output = find_output(vertex, input);
        if (can_feed(output, input) && carried(output->scalar) != carried(input.scalar))
            retyped.emplace_back(output->location, carried(input.scalar));
    }
    return retyped;
}

}  // namespace planish
