#pragma once

#include "shader_test/runner.h"

namespace planish::shader_test {

enum class FileOutcome : uint8_t { passed, failed, skipped };

/// Runs a file in piglit's format on a device with OpenGL's conventions, and reports each probe and each `link` check.
/// Without a device the program is linked and the probes are skipped.
FileOutcome run_piglit(std::string_view text, const std::string& path, const Device* device, ErrorQueue& errors,
                       Report& report);

}  // namespace planish::shader_test
