/// Small jobs for a device, each with an answer that is known beforehand.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <cstring>
#include <span>
#include <string>

#include "planish/device.h"

namespace planish::cli {

struct KnownAnswer {
    const char* name;
    /// Returns what went wrong, or nothing.
    std::string (*ask)(const Device& device);
    /// If there is one: why the device cannot be asked, or null.
    const char* (*obstacle)(const Device& device) = nullptr;
};

/// Throws the Error of a call that fails.
std::span<const KnownAnswer> known_answers();
/// For a Metal device.
std::span<const KnownAnswer> metal_answers();

template <typename T>
T or_throw(Result<T> result) {
    if (!result) throw Error(result.error());
    return std::move(*result);
}

/// Says how the contents differ from the expected, or nothing.
template <typename T, typename Resource>
std::string compare(const Device& device, Resource resource, const std::vector<T>& expected, double tolerance = 0) {
    const std::vector<std::byte> bytes = or_throw(device.context().read(resource));
    std::vector<T> found(bytes.size() / sizeof(T));
    std::memcpy(found.data(), bytes.data(), found.size() * sizeof(T));
    const auto near = [&](double a, double b) { return std::abs(a - b) <= tolerance; };
    if (std::equal(found.begin(), found.end(), expected.begin(), expected.end(), near)) return {};
    return fmt::format("read {} where {} is right", fmt::join(found, " "), fmt::join(expected, " "));
}

}  // namespace planish::cli
