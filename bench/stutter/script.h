/// A game's first seconds: which shaders it has, and the frame in which it first draws with each pipeline.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "planish/reflection.h"

namespace planish::bench {

inline constexpr uint32_t script_frames = 300;

/// What a pipeline draws: a picture that fills the screen, objects in two or three dimensions, or a later pass.
enum class Role : uint8_t { backdrop, sprite, mesh, glow, composite };
enum class Blending : uint8_t { none, alpha, additive };

struct Script {
    struct Shader {
        Stage stage;
        std::string hlsl;
    };
    struct Pipeline {
        uint32_t first_frame;
        Role role;
        uint32_t vertex, pixel;  ///< In `shaders`.
        Blending blending;
    };

    std::vector<Shader> shaders;      ///< 43, no two of which share a compile.
    std::vector<Pipeline> pipelines;  ///< 63, in order of first use.
};

/// The `other_title` has 30 of the same shaders, which is 70%, and 13 of its own.
Script write_script(bool other_title);

}  // namespace planish::bench
