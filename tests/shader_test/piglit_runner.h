#pragma once

#include <functional>

#include "shader_test/runner.h"

namespace planish::shader_test {

enum class FileOutcome : uint8_t { passed, failed, skipped };

struct PiglitSetup {
    /// Gives a device with OpenGL's conventions. With null the program is linked and the probes are skipped.
    std::function<const Device*()> device;
    bool strict = false;  ///< Tests of compiling and linking alone are always strict.
};

/// Runs a file in the format of piglit's shader_runner or glslparsertest, and reports each probe and each `link` check.
FileOutcome run_piglit(const std::string& text, const std::string& path, const PiglitSetup& setup, ErrorQueue& errors,
                       Report& report);

}  // namespace planish::shader_test
