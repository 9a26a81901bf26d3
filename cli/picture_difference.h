#pragma once

#include <string_view>

#include "png_file.h"

namespace planish::cli {

/// How two pictures of one size differ. Values are in steps of 1/255, whatever the files' depths.
struct PictureDifference {
    /// Peak signal-to-noise ratio in decibels, over red, green, blue and, unless both are opaque, alpha. It is infinite
    /// for equal pictures.
    double psnr = 0;
    double largest = 0;  ///< In any channel.
    uint32_t largest_x = 0, largest_y = 0;
    size_t pixels = 0;
    size_t differing = 0;           ///< Pixels with a channel beyond the tolerance.
    std::string_view likely_cause;  ///< A usual slip of a port that explains nearly all of it, or empty.
};

PictureDifference compare_pictures(const Picture& first, const Picture& second, double tolerance);

/// Pixels within the tolerance are the first picture in dim grey. The rest run from blue through red to yellow, which
/// is the largest difference.
Picture heat_map(const Picture& first, const Picture& second, double tolerance, double largest);

}  // namespace planish::cli
