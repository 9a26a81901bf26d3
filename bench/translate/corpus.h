/// The shaders that bench-translate gives to both compilers.
#pragma once

#include <string>
#include <vector>

#include "planish/reflection.h"

namespace planish::bench {

struct Sample {
    std::string name;
    std::string text;  ///< Plain HLSL, or GLSL.
    std::string entry_point;
    Stage stage = Stage::pixel;
};

/// Each distinct stage of the effects under a folder, cut down to what it uses, as libobs hands it to Direct3D.
std::vector<Sample> obs_samples(const std::string& folder);

/// Each entry point of an HLSL file, with the whole file as its text.
std::vector<Sample> file_samples(const std::string& path);

/// A pixel shader of about this many lines, all of which it runs.
Sample generated_sample(int lines);

}  // namespace planish::bench
