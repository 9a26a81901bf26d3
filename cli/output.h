#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "planish/shader.h"

namespace planish::cli {

/// Adds a newline.
void print_to_stderr(const std::string& text);

void print_warnings(std::span<const Diagnostic> warnings);

/// A shader's diagnostics as they are, and any other error behind its name.
std::string describe(const Error& error);

/// Fails if writing `output` would replace one of the files that a command reads.
Result<void> protect_inputs(const std::vector<std::string>& inputs, const std::string& output);

/// Whether writing one would replace the other. Neither need exist yet.
bool is_same_output(const std::string& first, const std::string& second);

/// Replaces a file whole or not at all, through any symbolic link. A device or pipe is simply written to, and "-" is
/// standard output.
Result<void> write_output(const std::string& path, std::string_view bytes);

}  // namespace planish::cli
