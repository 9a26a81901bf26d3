#pragma once

#include <string>
#include <vector>

namespace planish::cli {

/// A rule that Make and Ninja read, as `cc -MD` writes it, with absolute paths.
std::string make_rule(const std::string& output, const std::vector<std::string>& inputs);

}  // namespace planish::cli
