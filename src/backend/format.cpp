#include "planish/format.h"

#include <iterator>
#include <utility>

namespace planish {
namespace {

constexpr FormatInfo format_infos[] = {{"none"},
#define PLANISH_ROW(name, bytes, edge, channels, kind) {#name, bytes, edge, channels, FormatKind::kind},
                                       PLANISH_FORMATS(PLANISH_ROW)
#undef PLANISH_ROW
};

constexpr std::pair<Format, Format> srgb_twins[] = {
    {Format::rgba8_unorm, Format::rgba8_srgb}, {Format::bgra8_unorm, Format::bgra8_srgb},
    {Format::bc1_unorm, Format::bc1_srgb},     {Format::bc2_unorm, Format::bc2_srgb},
    {Format::bc3_unorm, Format::bc3_srgb},     {Format::bc7_unorm, Format::bc7_srgb},
};

}  // namespace

const FormatInfo& info(Format format) {
    const auto index = static_cast<size_t>(format);
    return format_infos[index < std::size(format_infos) ? index : 0];
}

Format to_srgb(Format format) {
    for (const auto& [linear, srgb] : srgb_twins) {
        if (linear == format) return srgb;
    }
    return format;
}

Format to_linear(Format format) {
    for (const auto& [linear, srgb] : srgb_twins) {
        if (srgb == format) return linear;
    }
    return format;
}

}  // namespace planish
