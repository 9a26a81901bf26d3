/// GLSL as programs ship it.
#pragma once

#include <string>
#include <vector>

#include "report.h"

namespace planish::bench {

/// Measures the programs under a folder: each NAME.vert with its NAME.frag, and each NAME.glsl that holds both stages.
/// `self` is the path of this benchmark.
void measure_real_glsl(std::vector<Figure>& figures, const std::string& folder, const std::string& self);

/// What `self --first planish|peer FILE` does: prints the milliseconds that a process takes for its first shader.
void print_first_shader_time(bool ours, const std::string& path);

}  // namespace planish::bench
