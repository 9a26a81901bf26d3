#include "surface/config.h"

#include <algorithm>

#include "device.h"
#include "formats/internal_format.h"

namespace planish::gl {
namespace {

struct ColorFormat {
    GLenum linear, srgb;
    int red, green, blue, alpha;
};

constexpr ColorFormat color_formats[] = {
    {GL_RGBA8, GL_SRGB8_ALPHA8, 8, 8, 8, 8},
    {GL_RGB8, GL_SRGB8, 8, 8, 8, 0},
    {GL_RGB565, GL_NONE, 5, 6, 5, 0},
};

struct DepthFormat {
    GLenum name;
    int depth, stencil;
};

constexpr DepthFormat depth_formats[] = {
    {GL_DEPTH24_STENCIL8, 24, 8},
    {GL_DEPTH_COMPONENT24, 24, 0},
    {GL_DEPTH_COMPONENT16, 16, 0},
    {GL_NONE, 0, 0},
};

bool can_draw_to(GLenum name, uint32_t samples) {
    if (name == GL_NONE) return true;
    const FormatSupport support = the_device().support(internal_format(name).stored);
    return support.target && (samples == 0 || (support.sample_counts & samples) != 0);
}

std::vector<Config> list_configs() {
    std::vector<Config> configs;
    for (const int samples : {0, 4, 2, 8}) {
        for (const ColorFormat& color : color_formats) {
            for (const DepthFormat& depth : depth_formats) {
                if (!can_draw_to(color.linear, samples) || !can_draw_to(depth.name, samples)) continue;
                configs.push_back({color.linear, color.srgb, depth.name, color.red, color.green, color.blue,
                                   color.alpha, depth.depth, depth.stencil, samples});
            }
        }
    }
    return configs;
}

}  // namespace

std::span<const Config> all_configs() {
    static const auto& configs = *new std::vector<Config>(list_configs());
    return configs;
}

bool Criteria::set(int attribute, int wanted) {
    const auto found = std::ranges::find(rows_, attribute, &Criterion::attribute);
    if (found == rows_.end()) return false;
    found->wanted = wanted;
    return true;
}

int Criteria::wanted(int attribute) const {
    const auto found = std::ranges::find(rows_, attribute, &Criterion::attribute);
    return found == rows_.end() ? dont_care : found->wanted;
}

bool Criteria::admits(const std::function<int(int)>& value_of) const {
    return std::ranges::all_of(rows_, [&](const Criterion& row) {
        if (row.wanted == dont_care) return true;
        switch (row.match) {
        case Criterion::exact: return value_of(row.attribute) == row.wanted;
        case Criterion::at_least: return value_of(row.attribute) >= row.wanted;
        case Criterion::mask: return (value_of(row.attribute) & row.wanted) == row.wanted;
        default: return true;
        }
    });
}

}  // namespace planish::gl
