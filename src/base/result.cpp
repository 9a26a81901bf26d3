#include "planish/result.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "base/text.h"

namespace planish {

std::string_view to_string(ErrorCode code) {
#define PLANISH_NAME(name) hyphenated(#name),
    // Never destroyed, since exit handlers report errors too.
    static const auto& names = *new std::array{PLANISH_ERROR_CODES(PLANISH_NAME)};
#undef PLANISH_NAME
    return names[static_cast<size_t>(code)];
}

std::string to_string(const Diagnostic& diagnostic) {
    std::string text = diagnostic.file;
    if (diagnostic.line) text += ':' + std::to_string(diagnostic.line) + ':' + std::to_string(diagnostic.column);
    text += diagnostic.severity == Severity::error ? ": error: " : ": warning: ";
    text += diagnostic.message;
    if (!diagnostic.excerpt.empty()) text += '\n' + diagnostic.excerpt;
    for (const std::string& note : diagnostic.notes) text += "\nnote: " + note;
    return text;
}

void detail::abort_on(const Error& error) {
    std::fprintf(stderr, "planish: %s: %s\n", std::string(to_string(error.code)).c_str(), error.message.c_str());
    std::abort();
}

}  // namespace planish
