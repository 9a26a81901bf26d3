#pragma once

#include <cstddef>
#include <string>

#include "planish/result.h"

namespace planish {

/// The bytes of a file, or an error that names the path and the cause. Reading stops soon after `limit` bytes, so a
/// longer result tells the caller that the file is too large.
Result<std::string> read_file(const std::string& path, size_t limit);

}  // namespace planish
