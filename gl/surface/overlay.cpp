#include "surface/overlay.h"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "device.h"
#include "surface/native_drawable.h"

namespace planish::gl {
namespace {

/// Three pixels by five. Each octal digit is a row, from the top.
constexpr std::string_view glyph_names = "0123456789.ACEILMOPST";
constexpr uint16_t glyph_rows[] = {075557, 026227, 071747, 071317, 055711, 074717, 074757,
                                   071111, 075757, 075717, 000002, 025755, 034443, 074647,
                                   072227, 044447, 057755, 025552, 065644, 034216, 072222};

/// Red is the lowest byte.
namespace ink {
constexpr uint32_t paper = 0xFF201818, text = 0xFFFFFFFF, rule = 0xFF808080;
constexpr uint32_t on_time = 0xFF50C850, late = 0xFF4040F0, compile = 0xFF30D0F0;
}  // namespace ink

/// Its rows go up, as a frame's do.
class Panel {
public:
    static constexpr int width = 248, height = 88;

    void fill(int x, int y, int columns, int rows, uint32_t color) {
        columns = std::min(columns, width - x);
        if (columns <= 0) return;
        for (int row = y; row < y + rows; ++row) std::fill_n(&texels[row * width + x], columns, color);
    }

    void write(int x, int y, std::string_view line, uint32_t color) {
        for (const char character : line) {
            const size_t glyph = glyph_names.find(character);
            const unsigned bits = glyph == std::string_view::npos ? 0 : glyph_rows[glyph];
            for (int bit = 0; bit < 15; ++bit) {
                if (bits >> bit & 1) fill(x + 2 * (2 - bit % 3), y + 2 * (bit / 3), 2, 2, color);
            }
            x += 8;
        }
    }

    std::vector<uint32_t> texels = std::vector<uint32_t>(size_t{width} * height, ink::paper);
};

}  // namespace

void Overlay::add_frame(std::chrono::nanoseconds taken, bool late) {
    const uint64_t compiles = the_device().compile_progress().done;
    std::copy(frames_.begin() + 1, frames_.end(), frames_.begin());
    frames_.back() = {std::chrono::duration<float, std::milli>(taken).count(), late, compiles != compiles_};
    compiles_ = compiles;
    stalls_ = the_device().stall_report().count;
}

void Overlay::draw_on(Texture frame) const {
    constexpr int margin = 4, floor = 10, tallest = 46;  // A bar has a pixel for each millisecond.
    Panel panel;
    int x = margin;
    float slowest = 0;
    for (const Frame& each : frames_) {
        const int bar = static_cast<int>(std::clamp<float>(each.milliseconds, 1, tallest));
        panel.fill(x, floor, 2, bar, each.late ? ink::late : ink::on_time);
        if (each.compiled) panel.fill(x, margin, 2, 4, ink::compile);
        slowest = std::max(slowest, each.milliseconds);
        x += 2;
    }
    const auto refresh = std::chrono::round<std::chrono::milliseconds>(refresh_period);
    panel.fill(margin, floor + static_cast<int>(refresh.count()), x - margin, 1, ink::rule);
    panel.write(margin, 74, fmt::format("{:.1f} MS   AT MOST {:.1f}", frames_.back().milliseconds, slowest), ink::text);
    panel.write(margin, 60, fmt::format("COMPILES {}   STALLS {}", compiles_, stalls_), ink::compile);

    // A small window shows its top left.
    const TextureDesc& desc = *the_device().describe(frame);
    const uint32_t columns = std::min<uint32_t>(desc.width, Panel::width);
    const uint32_t rows = std::min<uint32_t>(desc.height, Panel::height);
    panel.texels.erase(panel.texels.begin(), panel.texels.end() - rows * Panel::width);
    the_device().context().update(frame, {panel.texels, Panel::width * sizeof(uint32_t)},
                                  {.y = desc.height - rows, .width = columns, .height = rows});
}

}  // namespace planish::gl
