#include "planish/format.h"

#include <iterator>

namespace planish {
namespace {

constexpr FormatInfo format_infos[] = {{"none"},
#define PLANISH_ROW(name, bytes, width, height, channels, kind) \
    {#name, bytes, width, channels, FormatKind::kind, height},
                                       PLANISH_FORMATS(PLANISH_ROW)
#undef PLANISH_ROW
};

/// Each sRGB format comes straight after its twin.
constexpr bool twins_are_neighbours() {
    for (size_t i = 1; i < std::size(format_infos); ++i) {
        const std::string_view name = format_infos[i].name, stem = name.substr(0, name.rfind('_') + 1);
        const std::string_view before = format_infos[i - 1].name;
        if (format_infos[i].kind == FormatKind::srgb && !(before.starts_with(stem) && before.ends_with("unorm")))
            return false;
    }
    return true;
}
static_assert(twins_are_neighbours());

}  // namespace

const FormatInfo& info(Format format) {
    const auto index = static_cast<size_t>(format);
    return format_infos[index < std::size(format_infos) ? index : 0];
}

Format to_srgb(Format format) {
    const auto next = static_cast<Format>(static_cast<uint8_t>(format) + 1);
    return info(next).kind == FormatKind::srgb ? next : format;
}

Format to_linear(Format format) {
    return info(format).kind == FormatKind::srgb ? static_cast<Format>(static_cast<uint8_t>(format) - 1) : format;
}

}  // namespace planish
