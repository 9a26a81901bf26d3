/// Small jobs for a device, each with an answer that is known beforehand.
#pragma once

#include <span>
#include <string>

#include "planish/device.h"

namespace planish::cli {

struct KnownAnswer {
    const char* name;
    /// Returns what went wrong, or nothing.
    std::string (*ask)(const Device& device);
};

/// Throws the Error of a call that fails.
std::span<const KnownAnswer> known_answers();

}  // namespace planish::cli
