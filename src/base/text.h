/// ASCII case folding, UTF-16, and the search behind "did you mean".
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace planish {

constexpr char to_upper(char c) {
    return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
}

std::string to_upper(std::string_view text);
/// An identifier as messages spell it: "stale_handle" gives "stale-handle".
std::string hyphenated(std::string identifier);
bool equal_ignoring_case(std::string_view a, std::string_view b);

/// Whether bytes start with UTF-16's byte order mark or, lacking one, with an ASCII character in that encoding.
bool is_utf16(std::string_view bytes);
/// Such bytes as UTF-8, without the mark. Nothing if they are damaged or hold a NUL, as UTF-32 does.
std::optional<std::string> utf16_to_utf8(std::string_view bytes);

/// Finds, among the names it is shown, the one that `wanted` is most likely a misspelling of.
class NearestName {
public:
    explicit NearestName(std::string_view wanted) : wanted_(wanted), distance_((wanted.size() + 1) / 3 + 1) {}

    void consider(std::string_view name);

    /// Empty when no name was close.
    const std::string& best() const { return best_; }

    /// "did you mean 'name'?", or nothing.
    std::string suggestion() const { return best_.empty() ? "" : "did you mean '" + best_ + "'?"; }

    /// `message`, and then the suggestion if there is one.
    std::string suggest_after(const std::string& message) const {
        return best_.empty() ? message : message + "; " + suggestion();
    }

private:
    std::string_view wanted_;
    size_t distance_;
    std::string best_;
};

}  // namespace planish
