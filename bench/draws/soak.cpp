#include "soak.h"

#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <fstream>

#include "cases.h"

namespace planish::bench {
namespace {

constexpr uint32_t soak_draws = 16;

/// Over 90,000 frames this is less than one smallest heap block in each.
constexpr double allowed_growth_mib = 2;

struct Footprint {
    double resident_mib = 0;
    double heap_mib = 0;
};

Footprint footprint() {
    size_t pages = 0, resident = 0;
    std::ifstream("/proc/self/statm") >> pages >> resident;
    const struct mallinfo2 heap = mallinfo2();
    return {double(resident * size_t(getpagesize())) / (1 << 20), double(heap.uordblks + heap.hblkhd) / (1 << 20)};
}

}  // namespace

bool soak(uint32_t frames) {
    const auto renderer = make_planish_renderer(DeviceDesc{}.submission);
    for (uint32_t shader = 0; shader < shader_count; ++shader) renderer->add_shader(shader);
    fmt::print("{}\n{:>10} {:>14} {:>14}\n", renderer->device_name(), "frames", "resident MiB", "heap MiB");
    Footprint first, last;
    Frame frame;
    for (uint32_t tenth = 1, number = 0; tenth <= 10; ++tenth) {
        for (; number < uint64_t{frames} * tenth / 10; ++number) {
            frame = {Change(number % 4), draws_of(number / 4).first(soak_draws)};
            renderer->wait_for_turn();
            renderer->draw(frame);
        }
        check_picture(*renderer, frame);
        last = footprint();
        if (tenth == 1) first = last;
        fmt::print("{:>10} {:>14.2f} {:>14.2f}\n", number, last.resident_mib, last.heap_mib);
    }
    return last.resident_mib - first.resident_mib < allowed_growth_mib &&
           last.heap_mib - first.heap_mib < allowed_growth_mib;
}

}  // namespace planish::bench
