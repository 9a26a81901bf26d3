#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "shader_test/script.h"

namespace planish::shader_test {

/// One slice of a resource as it was read back, with no padding. A buffer has one row.
struct Readback {
    std::vector<std::byte> bytes;
    size_t row_size = 0;
};

/// Nothing if the probe holds. Otherwise the first place where it does not, with the expected and actual values.
std::string find_mismatch(const Probe& probe, const Readback& readback);

}  // namespace planish::shader_test
