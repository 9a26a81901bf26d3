#pragma once

#include <string>
#include <string_view>

#include "planish/shader.h"

namespace planish::cli {

/// Adds a newline.
void print_to_stderr(const std::string& text);

void print_warnings(std::span<const Diagnostic> warnings);

/// A shader's diagnostics as they are, and any other error behind its name.
std::string describe(const Error& error);

/// Fails if writing `output` would replace the source file `input`.
Result<void> protect_source(const std::string& input, const std::string& output);

/// Replaces a file whole or not at all, through any symbolic link. A device or pipe is simply written to, and "-" is
/// standard output.
Result<void> write_output(const std::string& path, std::string_view bytes);

}  // namespace planish::cli
