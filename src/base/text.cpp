#include "base/text.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <numeric>

namespace planish {
namespace {

constexpr size_t longest_compared_name = 64;

/// Insertions, deletions, replacements and swaps of neighbours, ignoring case. It stops counting at `limit`.
size_t edit_distance(std::string_view a, std::string_view b, size_t limit) {
    // A program's names often share a long prefix, which adds nothing to the distance.
    const auto shared = std::mismatch(a.begin(), a.end(), b.begin(), b.end()).first - a.begin();
    a.remove_prefix(shared);
    b.remove_prefix(shared);
    std::array<uint8_t, longest_compared_name + 1> older{}, previous{}, row{};
    std::iota(row.begin(), row.end(), 0);
    const auto same = [&](size_t i, size_t j) { return to_upper(a[i - 1]) == to_upper(b[j - 1]); };
    for (size_t i = 1; i <= a.size(); ++i) {
        older = previous;
        previous = row;
        row[0] = i;
        for (size_t j = 1; j <= b.size(); ++j) {
            row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (same(i, j) ? 0 : 1)});
            if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) row[j] = std::min<int>(row[j], older[j - 2] + 1);
        }
        if (*std::min_element(row.begin(), row.begin() + b.size() + 1) >= limit) return limit;
    }
    return row[b.size()];
}

}  // namespace

std::string to_upper(std::string_view text) {
    std::string upper(text);
    for (char& c : upper) c = to_upper(c);
    return upper;
}

std::string hyphenated(std::string identifier) {
    std::replace(identifier.begin(), identifier.end(), '_', '-');
    return identifier;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                      [](char x, char y) { return to_upper(x) == to_upper(y); });
}

bool is_utf16(std::string_view bytes) {
    return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") ||
           (bytes.size() >= 2 && (bytes[0] == 0 || bytes[1] == 0));
}

std::optional<std::string> utf16_to_utf8(std::string_view bytes) {
    const size_t high = bytes[0] == '\xFE' || bytes[0] == 0 ? 0 : 1;
    std::u16string units(bytes.size() / 2, 0);
    for (size_t i = 0; i < units.size(); ++i) {
        units[i] = static_cast<char16_t>(static_cast<unsigned char>(bytes[2 * i + high]) << 8 |
                                         static_cast<unsigned char>(bytes[2 * i + 1 - high]));
    }
    if (bytes.size() % 2 != 0 || units.find(u'\0') != units.npos) return {};
    if (units.starts_with(u'\uFEFF')) units.erase(0, 1);
    try {
        // The standard library's one conversion that is not deprecated.
        return std::filesystem::path(units).native();
    } catch (const std::exception&) {
        return {};
    }
}

void NearestName::consider(std::string_view name) {
    const size_t longer = std::max(name.size(), wanted_.size());
    const size_t shorter = std::min(name.size(), wanted_.size());
    if (longer > longest_compared_name || longer - shorter >= distance_ || name == wanted_) return;
    const size_t distance = edit_distance(wanted_, name, distance_);
    if (distance >= distance_ || distance >= shorter) return;
    distance_ = distance;
    best_ = name;
}

}  // namespace planish
