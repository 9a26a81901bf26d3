/// Render and compute pipelines, of Metal 3 and Metal 4.
#pragma once

#include "metal_simulator/gpu/draw.h"
#include "metal_simulator/metal/libraries.h"

namespace planish::simulator {

enum class TopologyClass : uint8_t { unspecified, point, line, triangle };
enum class BlendState : uint8_t { disabled, enabled, unspecialized };

/// A colour attachment's descriptor, whose fields may be left unspecialized.
struct ColorState {
    UInteger pixel_format = 0, write_mask = 15;
    BlendState blending = BlendState::disabled;
    BlendFactor source_rgb = BlendFactor::one, destination_rgb = BlendFactor::zero;
    BlendFactor source_alpha = BlendFactor::one, destination_alpha = BlendFactor::zero;
    BlendOp rgb_op = BlendOp::add, alpha_op = BlendOp::add;
};

struct RenderPipeline : Object {
    explicit RenderPipeline(RenderProgram code) : program(std::move(code)) {}

    RenderProgram program;
    std::array<ColorState, 8> colors;
    UInteger samples = 1;
    TopologyClass topology = TopologyClass::unspecified;
    std::optional<std::array<UInteger, 2>> depth_and_stencil_formats;  ///< Metal 4 has none.
    bool inherits_map = false, is_unspecialized = false;
};

struct ComputePipeline : Object {
    ComputePipeline(air::Program code, UInteger threads) : program(std::move(code)), max_threads(threads) {}

    air::Program program;
    UInteger max_threads;
};

/// Whether a function that declares this scalar can use a texture of this format.
bool is_compatible(air::Scalar scalar, const Format& format);

void define_pipelines();

}  // namespace planish::simulator
