#include "picture_difference.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace planish::cli {
namespace {

constexpr int full_code = 65535, codes_per_step = 257;

/// Reads rows of either depth as 16-bit RGBA.
class RowReader {
public:
    explicit RowReader(const Picture& picture) : picture_(picture), row_(size_t{picture.width} * 4) {}

    /// It lasts until the next call.
    const uint16_t* operator[](size_t y) {
        const std::byte* bytes = &picture_.texels[y * row_.size() * picture_.channel_bytes];
        if (picture_.channel_bytes == 2) {
            std::memcpy(row_.data(), bytes, row_.size() * 2);
        } else {
            std::transform(bytes, bytes + row_.size(), row_.begin(),
                           [](std::byte one) { return std::to_integer<int>(one) * codes_per_step; });
        }
        return row_.data();
    }

private:
    const Picture& picture_;
    std::vector<uint16_t> row_;
};

int largest_of_pixel(const uint16_t* a, const uint16_t* b) {
    return std::max({std::abs(a[0] - b[0]), std::abs(a[1] - b[1]), std::abs(a[2] - b[2]), std::abs(a[3] - b[3])});
}

uint64_t squared_gap(int a, int b) {
    return static_cast<uint64_t>(int64_t{a - b} * (a - b));
}

struct Slip {
    std::string_view description;
    bool turned_over;
    std::array<int, 4> channels;
};

constexpr Slip usual_slips[] = {
    {"the second picture is the first upside down; OpenGL's row 0 is the bottom", true, {0, 1, 2, 3}},
    {"red and blue are swapped; one format is BGRA", false, {2, 1, 0, 3}},
};

/// Whether undoing the slip leaves no more squared error than `budget`.
bool explains(const Slip& slip, const Picture& first, const Picture& second, uint64_t budget) {
    RowReader firsts(first), seconds(second);
    uint64_t error = 0;
    for (size_t y = 0; y < first.height && error <= budget; ++y) {
        const uint16_t *a = firsts[y], *b = seconds[slip.turned_over ? first.height - 1 - y : y];
        for (size_t at = 0; at < size_t{first.width} * 4; at += 4) {
            for (size_t i = 0; i < 4; ++i) error += squared_gap(a[at + i], b[at + slip.channels[i]]);
        }
    }
    return error <= budget;
}

}  // namespace

PictureDifference compare_pictures(const Picture& first, const Picture& second, double tolerance) {
    PictureDifference result{.pixels = size_t{first.width} * first.height};
    const auto allowed = static_cast<int>(tolerance * codes_per_step);
    RowReader firsts(first), seconds(second);
    uint64_t error = 0;  // At most 2^30 channels of 2^32.
    int largest = 0, least_alpha = full_code;
    for (uint32_t y = 0; y < first.height; ++y) {
        const uint16_t *a = firsts[y], *b = seconds[y];
        for (uint32_t x = 0; x < first.width; ++x, a += 4, b += 4) {
            least_alpha = std::min<int>({least_alpha, a[3], b[3]});
            if (std::memcmp(a, b, 4 * sizeof *a) == 0) continue;
            for (size_t i = 0; i < 4; ++i) error += squared_gap(a[i], b[i]);
            const int gap = largest_of_pixel(a, b);
            result.differing += gap > allowed;
            if (gap > largest) largest = gap, result.largest_x = x, result.largest_y = y;
        }
    }
    const double samples = static_cast<double>(result.pixels) * (least_alpha == full_code ? 3 : 4);
    result.psnr = error ? 10 * std::log10(samples * full_code * full_code / static_cast<double>(error)) : HUGE_VAL;
    result.largest = static_cast<double>(largest) / codes_per_step;
    for (const Slip& slip : usual_slips) {
        if (result.differing && explains(slip, first, second, error / 100)) result.likely_cause = slip.description;
    }
    return result;
}

Picture heat_map(const Picture& first, const Picture& second, double tolerance, double largest) {
    Picture map{first.width, first.height};
    map.texels.resize(size_t{map.width} * map.height * 4);
    const auto allowed = static_cast<int>(tolerance * codes_per_step);
    const int hottest = std::max(1, static_cast<int>(std::lround(largest * codes_per_step)));
    RowReader firsts(first), seconds(second);
    std::byte* out = map.texels.data();
    for (uint32_t y = 0; y < map.height; ++y) {
        const uint16_t *a = firsts[y], *b = seconds[y];
        for (uint32_t x = 0; x < map.width; ++x, a += 4, b += 4) {
            const int gap = largest_of_pixel(a, b), grey = (a[0] + 2 * a[1] + a[2]) / (16 * codes_per_step);
            std::array colour{grey, grey, grey, 255};
            if (gap > allowed) {
                const int heat = 510 * gap / hottest;
                colour = {std::min(heat, 255), std::max(heat - 255, 0), std::max(255 - heat, 0), 255};
            }
            for (const int channel : colour) *out++ = static_cast<std::byte>(channel);
        }
    }
    return map;
}

}  // namespace planish::cli
