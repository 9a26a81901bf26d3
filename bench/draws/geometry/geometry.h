#pragma once

#include "planish/device.h"
#include "report.h"

namespace planish::bench {

std::vector<std::string> geometry_cases();

/// The GPU's and the caller's time for a frame with a geometry shader or transform feedback. The peer is OpenGL's
/// native stages on the same device. Throws if their results differ.
std::vector<Figure> time_geometry(const std::string& name, Submission submission, double duration);

}  // namespace planish::bench
