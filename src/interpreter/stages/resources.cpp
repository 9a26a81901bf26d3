#include "interpreter/stages/resources.h"

#include <fmt/core.h>

#include <algorithm>

#include "backend/texels.h"
#include "shader/varyings.h"

namespace planish::interpreter {
namespace {

/// There are eight samplers, because on Metal each may need a twin. Units that share one come in the order of choice.
std::vector<Unit> standard_units(Stage stage) {
    constexpr uint32_t filtering = bit_of(TextureOp::sample) | bit_of(TextureOp::level), grad = bit_of(TextureOp::grad);
    constexpr uint32_t fetch = bit_of(TextureOp::fetch), level = bit_of(TextureOp::level);
    constexpr TextureShape plane = TextureShape::texture_2d_array;
    constexpr ScalarType real = ScalarType::float32;
    if (stage != Stage::pixel) return {{plane, real, level | fetch, 0}, {plane, real, level | fetch, 1}};
    std::vector<Unit> units;
    for (uint32_t sampler = 0; sampler < 6; ++sampler)
        units.push_back({plane, real, filtering | grad | fetch, sampler});
    units.push_back({TextureShape::cube, real, filtering, 6});
    units.push_back({TextureShape::cube, real, filtering, 5});
    units.push_back({TextureShape::texture_3d, real, filtering | fetch, 4});
    units.push_back({plane, real, bit_of(TextureOp::compare) | bit_of(TextureOp::compare_level0), 7});
    return units;
}

/// A unit for each of a program's textures.
std::vector<Unit> units_of(const WiredStage& stage) {
    std::vector<Unit> units;
    std::vector<ResourceElement> samplers;
    for (const TextureUse& use : stage.program->textures) {
        const Resource& texture = stage.reflection->resources[use.texture.resource];
        const TextureShape shape = texture.kind == ResourceKind::texture ? texture.shape : TextureShape::none;
        Unit& unit = units.emplace_back(Unit{shape == TextureShape::texture_2d ? TextureShape::texture_2d_array : shape,
                                             carried(texture.scalar), use.ops & ~bit_of(TextureOp::size)});
        if (use.sampler.resource != none) unit.sampler = index_in(samplers, use.sampler);
    }
    return units;
}

/// Finds each wanted unit among the stage's. The rarer shapes choose first, since they have fewer samplers.
bool assign_units(WiredStage& stage, std::span<const Unit> wanted) {
    const std::vector<Unit>& units = stage.interface.units;
    std::vector<bool> taken(units.size());
    std::array<uint32_t, max_samplers> holds;  // The wanted sampler in each of the units'.
    holds.fill(none);
    for (const bool planes : {false, true}) {
        for (uint32_t use = 0; use < wanted.size(); ++use) {
            const Unit& want = wanted[use];
            if (!want.ops || (want.shape == TextureShape::texture_2d_array) != planes) continue;
            const auto unit = std::find_if(units.begin(), units.end(), [&](const Unit& each) {
                const uint32_t held = holds[each.sampler];
                return !taken[&each - units.data()] && each.shape == want.shape && each.scalar == want.scalar &&
                       !(want.ops & ~each.ops) && (want.sampler == none || held == none || held == want.sampler);
            });
            if (unit == units.end()) return false;
            taken[stage.wiring.textures[use].unit = unit - units.begin()] = true;
            if (want.sampler != none) holds[unit->sampler] = want.sampler;
        }
    }
    return true;
}

}  // namespace

std::string wire_resources(WiredStage& stage) {
    Interface& interface = stage.interface;
    const auto buffers = static_cast<uint32_t>(stage.program->buffers.size() + stage.streams.size());
    const auto written = static_cast<uint32_t>(stage.program->written_buffers.size());
    interface.buffers = std::max(buffers, interface.stage == Stage::pixel ? 2U : 8U);
    interface.written_buffers = std::max(written, interface.stage == Stage::compute ? 4U : 0U);
    if (buffers > limits::buffers || stage.program->textures.size() > max_textures ||
        std::max(interface.inputs.size(), interface.outputs.size()) > max_connectors) {
        return fmt::format("it uses more than {} buffers, {} textures or {} varyings", limits::buffers, max_textures,
                           max_connectors);
    }
    const std::vector<Unit> wanted = units_of(stage);
    // Inside the interpreter's loop, NVIDIA's driver 580 gives half the pixels the gradient in place of the texel.
    for (const Unit& unit : wanted) {
        if (unit.shape >= TextureShape::texture_3d && unit.ops & bit_of(TextureOp::grad))
            return "it samples a cube or a 3D texture with gradients";
    }
    interface.units = standard_units(interface.stage);
    if (assign_units(stage, wanted)) return {};
    interface.units = wanted;
    for (uint32_t use = 0; use < wanted.size(); ++use) stage.wiring.textures[use].unit = use;
    return {};
}

}  // namespace planish::interpreter
