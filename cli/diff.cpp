#include <fmt/core.h>

#include <future>

#include "commands.h"
#include "json.h"
#include "output.h"
#include "picture_difference.h"

namespace planish::cli {
namespace {

std::string difference_text(const PictureDifference& found, double tolerance) {
    if (found.largest == 0) return "The pictures are identical.\n";
    std::string text = fmt::format(
        "PSNR: {:.2f} dB\nLargest difference: {:.4g}/255, at x {}, y {}\n"
        "Pixels that differ by more than {:g}/255: {} of {} ({:.3g}%)\n",
        found.psnr, found.largest, found.largest_x, found.largest_y, tolerance, found.differing, found.pixels,
        100.0 * static_cast<double>(found.differing) / static_cast<double>(found.pixels));
    if (!found.likely_cause.empty()) text += fmt::format("Likely cause: {}\n", found.likely_cause);
    return text;
}

}  // namespace

Result<bool> diff(const DiffArguments& arguments) {
    if (arguments.heat_map == "-")
        return Error{ErrorCode::invalid_argument, "standard output is for the figures; give the heat map a file"};
    if (Result<void> safe = protect_inputs({arguments.first, arguments.second}, arguments.heat_map); !safe)
        return safe.error();
    std::future<Result<Picture>> reading = std::async(read_picture, arguments.second);
    const Result<Picture> first = read_picture(arguments.first), second = reading.get();
    if (!first || !second) return first ? second.error() : first.error();
    if (first->width != second->width || first->height != second->height) {
        return Error{ErrorCode::format_mismatch,
                     fmt::format("'{}' is {}x{}, but '{}' is {}x{}", arguments.first, first->width, first->height,
                                 arguments.second, second->width, second->height)};
    }

    const PictureDifference found = compare_pictures(*first, *second, arguments.tolerance);
    const bool matches = arguments.least_psnr ? found.psnr >= *arguments.least_psnr : found.differing == 0;
    if (!arguments.heat_map.empty()) {
        const Result<std::string> png = encode_png(heat_map(*first, *second, arguments.tolerance, found.largest));
        if (Result<void> written = png ? write_output(arguments.heat_map, *png) : png.error(); !written)
            return written.error();
    }
    const std::string text = arguments.json ? to_json(found, matches) : difference_text(found, arguments.tolerance);
    if (Result<void> written = write_output("-", text); !written) return written.error();
    return matches;
}

}  // namespace planish::cli
