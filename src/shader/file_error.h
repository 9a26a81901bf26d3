#pragma once

#include <string>
#include <vector>

#include "planish/result.h"

namespace planish {

/// An error about a whole file, which has no line to point at. An empty note is left out.
inline Error file_error(ErrorCode code, const std::string& file, const std::string& message,
                        const std::string& note = {}) {
    Diagnostic diagnostic{.file = file, .message = message};
    if (!note.empty()) diagnostic.notes.push_back(note);
    return {code, to_string(diagnostic), {diagnostic}};
}

}  // namespace planish
