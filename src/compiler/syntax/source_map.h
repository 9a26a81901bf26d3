#pragma once

#include <deque>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/syntax/failure.h"
#include "planish/result.h"

namespace planish::compiler {

struct SourceFile {
    /// From `offset` on, lines are counted from `line` and belong to `path`.
    struct LineDirective {
        uint32_t offset;
        uint32_t line;
        std::string path;
    };

    std::string path;
    std::string text;  ///< No BOM, LF line ends, and no line continuation inside a token.
    Location start = 0;
    Location included_at = 0;
    mutable std::vector<uint32_t> line_starts;  ///< Filled when a line is first asked for.
    mutable std::once_flag lines_found;
    std::vector<LineDirective> directives;
};

/// Owns the text of every file, and turns a Location back into a file, a line and a caret.
class SourceMap {
public:
    struct Position {
        const std::string* path;
        uint32_t line;
    };

    SourceFile& add(std::string path, std::string_view bytes, Location included_at);

    /// Copies the files of another map, and returns what to add to a Location in that one.
    Location append(const SourceMap& other);

    const std::deque<SourceFile>& files() const { return files_; }
    /// The path of each included file, once.
    std::vector<std::string> includes() const;

    Position position(Location location) const;
    Diagnostic describe(const Failure& failure, Severity severity = Severity::error) const;

    /// It has the code of the first failure, since later ones may follow from that.
    Error error(std::span<const Failure> failures) const;

private:
    const SourceFile& file_of(Location location) const;

    std::deque<SourceFile> files_;
    Location end_ = 1;
};

}  // namespace planish::compiler
