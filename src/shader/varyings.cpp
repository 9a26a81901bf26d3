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

}  // namespace

Result<std::vector<uint32_t>> match_varyings(const Reflection& vertex, const Reflection& pixel,
                                             std::string_view vertex_label, std::string_view pixel_label) {
    std::vector<uint32_t> locations;
    for (const Varying& input : pixel.inputs) {
        const Varying* output = find_output(vertex, input);
        const auto mismatch = [&](const std::string& fault) {
            const std::string name = input.link_name.empty() ? fmt::format("{}{}", input.semantic, input.index)
                                                             : fmt::format("'{}'", input.name);
            return Error{ErrorCode::stage_mismatch,
                         fmt::format("pixel shader '{}' reads {}{}", pixel_label, name, fault)};
        };
        if (!output)
            return mismatch(fmt::format(", which vertex shader '{}' does not write; add that output", vertex_label));
        const bool same_class = (output->scalar == ScalarType::float32) == (input.scalar == ScalarType::float32);
        if (!same_class || output->components < input.components) {
            return mismatch(fmt::format(" as {}{}, but vertex shader '{}' writes {}{}; make them agree",
                                        name_of(input.scalar), input.components, vertex_label, name_of(output->scalar),
                                        output->components));
        }
        locations.push_back(output->location);
    }
    if (std::ranges::equal(locations, pixel.inputs, {}, {}, &Varying::location)) locations.clear();
    return locations;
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
        if (output && carried(output->scalar) != carried(input.scalar))
            retyped.emplace_back(output->location, carried(input.scalar));
    }
    return retyped;
}

}  // namespace planish
