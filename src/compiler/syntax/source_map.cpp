#include "compiler/syntax/source_map.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <set>

#include "base/text.h"

namespace planish::compiler {
namespace {

/// Whether a byte is part of the UTF-8 character before it. In Latin-1, such a byte is a character of its own.
bool continues_character(std::string_view line, size_t i) {
    for (size_t back = 0; back < 3 && back < i && (line[i - back] & 0xC0) == 0x80; ++back) {
        if (static_cast<size_t>(std::countl_one(static_cast<unsigned char>(line[i - back - 1]))) > back + 1)
            return true;
    }
    return false;
}

/// Whether the backslash at `i` is the second byte of a character, as it can be in Shift JIS, GBK and Big5.
bool is_trail_byte(std::string_view bytes, size_t i) {
    if (i == 0 || !(bytes[i - 1] & 0x80)) return false;
    size_t lead = i - 1;
    while (continues_character(bytes, lead)) --lead;
    return lead == i - 1 || static_cast<size_t>(std::countl_one(static_cast<unsigned char>(bytes[lead]))) != i - lead;
}

/// Makes line ends LF, and moves each backslash-newline to the next blank, so that no token is split by one.
std::string normalise(std::string_view bytes) {
    if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
    if (bytes.ends_with('\x1A')) bytes.remove_suffix(1);  // `copy a+b` ends a file with Ctrl-Z.
    if (bytes.find('\r') == bytes.npos && bytes.find("\\\n") == bytes.npos) return std::string(bytes);

    const auto line_end_at = [&](size_t i) -> size_t {
        if (i >= bytes.size()) return 0;
        if (bytes.substr(i, 3) == "\r\r\n") return 3;  // CRLF that was written in text mode.
        return bytes.substr(i, 2) == "\r\n" ? 2 : bytes[i] == '\r' || bytes[i] == '\n';
    };
    const auto may_change = [](char c) { return c == '\r' || c == '\\'; };
    std::string text;
    text.reserve(bytes.size());
    size_t continuations = 0;
    for (size_t i = 0; i < bytes.size(); ++i) {
        const bool at_end = bytes[i] == '\\' && line_end_at(i + 1);
        if (!continuations && !may_change(bytes[i])) {
            const std::string_view run(bytes.begin() + i, std::find_if(bytes.begin() + i, bytes.end(), may_change));
            text += run;
            i += run.size() - 1;
        } else if (at_end && is_trail_byte(bytes, i)) {
            text += "\\ ";
        } else if (at_end) {
            i += line_end_at(i + 1);
            ++continuations;
        } else {
            const size_t line_end = line_end_at(i);
            const bool in_token = !line_end && bytes[i] != ' ' && bytes[i] != '\t' && !text.empty() &&
                                  text.back() != ' ' && text.back() != '\t' && text.back() != '\n';
            for (; continuations && !in_token; --continuations) text += "\\\n";
            text += line_end ? '\n' : bytes[i];
            i += line_end ? line_end - 1 : 0;
        }
    }
    return text;
}

/// Whether a NUL comes early, and is no mere terminator or padding.
bool is_binary(std::string_view bytes) {
    constexpr size_t header = 64;
    return bytes.find_first_not_of('\0', bytes.substr(0, header).find('\0')) != bytes.npos;
}

/// Most compiles never need these. Threads share a compiled source, and any of them may be the first to.
const std::vector<uint32_t>& line_starts(const SourceFile& file) {
    std::call_once(file.lines_found, [&] {
        file.line_starts.push_back(0);
        for (size_t i = file.text.find('\n'); i != file.text.npos; i = file.text.find('\n', i + 1))
            file.line_starts.push_back(static_cast<uint32_t>(i + 1));
    });
    return file.line_starts;
}

size_t line_index(const SourceFile& file, uint32_t offset) {
    const std::vector<uint32_t>& starts = line_starts(file);
    return std::upper_bound(starts.begin(), starts.end(), offset) - starts.begin() - 1;
}

/// The part of `line` around `column`, and a line that underlines the word there.
std::string excerpt(std::string_view line, size_t column) {
    constexpr size_t reach = 120;
    size_t first = column > reach ? column - reach : 0;
    size_t last = std::min(line.size(), column + reach);
    while (first < column && continues_character(line, first)) ++first;
    while (last > column && last < line.size() && continues_character(line, last)) --last;

    std::string shown, caret;
    for (size_t i = first; i < last; ++i) {
        const bool control = static_cast<unsigned char>(line[i]) < ' ' && line[i] != '\t';
        shown += control ? ' ' : line[i];
        if (i < column && !continues_character(line, i)) caret += line[i] == '\t' ? '\t' : ' ';
    }
    caret += '^';
    const auto in_word = [&](size_t i) {
        return i < last && (std::isalnum(static_cast<unsigned char>(line[i])) || line[i] == '_');
    };
    for (size_t i = column; in_word(i) && in_word(i + 1); ++i) caret += '~';
    return shown + '\n' + caret;
}

}  // namespace

SourceFile& SourceMap::add(std::string path, std::string_view bytes, Location included_at) {
    SourceFile& file = files_.emplace_back();
    file.path = std::move(path);
    file.start = end_;
    file.included_at = included_at;
    if (bytes.size() > limits::source_bytes + 1 - std::min<size_t>(end_, limits::source_bytes + 1)) {
        fail_limit(included_at, "the size of the source, in bytes,", limits::source_bytes);
    }
    if (!is_utf16(bytes)) {
        if (is_binary(bytes)) {
            throw Failure{
                included_at,
                fmt::format("'{}' is {}", file.path, bytes.starts_with("DXBC") ? "Direct3D bytecode" : "not text"),
                "give the shader's source"};
        }
        file.text = normalise(bytes);
    } else if (const std::optional<std::string> text = utf16_to_utf8(bytes)) {
        file.text = normalise(*text);
    } else {
        throw Failure{included_at, fmt::format("'{}' is damaged UTF-16, or UTF-32, or not text", file.path),
                      "save it as UTF-8"};
    }
    end_ += static_cast<Location>(file.text.size() + 1);
    return file;
}

Location SourceMap::append(const SourceMap& other) {
    const Location shift = end_ - 1;
    if (size_t{shift} + other.end_ > 4 * limits::source_bytes)
        fail_limit(0, "the size of all the sources, in bytes,", 4 * limits::source_bytes);
    for (const SourceFile& file : other.files_) {
        SourceFile& copy = files_.emplace_back();
        copy.path = file.path;
        copy.text = file.text;
        copy.start = file.start + shift;
        copy.included_at = file.included_at ? file.included_at + shift : 0;
        copy.directives = file.directives;
    }
    end_ = other.end_ + shift;
    return shift;
}

std::vector<std::string> SourceMap::includes() const {
    std::set<std::string> paths;
    for (const SourceFile& file : files_) {
        if (file.included_at) paths.insert(file.path);
    }
    return {paths.begin(), paths.end()};
}

const SourceFile& SourceMap::file_of(Location location) const {
    return *--std::upper_bound(files_.begin() + 1, files_.end(), location,
                               [](Location wanted, const SourceFile& file) { return wanted < file.start; });
}

SourceMap::Position SourceMap::position(Location location) const {
    const SourceFile& file = file_of(location);
    const uint32_t offset = location - file.start;
    const size_t line = line_index(file, offset);
    const auto after = std::upper_bound(file.directives.begin(), file.directives.end(), offset,
                                        [](uint32_t wanted, const auto& d) { return wanted < d.offset; });
    if (after == file.directives.begin()) return {&file.path, static_cast<uint32_t>(line + 1)};
    return {&after[-1].path, static_cast<uint32_t>(after[-1].line + line - line_index(file, after[-1].offset))};
}

Diagnostic SourceMap::describe(const Failure& failure, Severity severity) const {
    Diagnostic diagnostic{.severity = severity, .file = files_.front().path, .message = failure.message};
    if (!failure.note.empty()) diagnostic.notes.push_back(failure.note);
    if (!failure.location) return diagnostic;

    const SourceFile& file = file_of(failure.location);
    const uint32_t offset = failure.location - file.start;
    const uint32_t line_start = line_starts(file)[line_index(file, offset)];
    const std::string_view rest = std::string_view(file.text).substr(line_start);
    const std::string_view before = rest.substr(0, offset - line_start);
    const Position where = position(failure.location);
    diagnostic.file = *where.path;
    diagnostic.line = where.line;
    diagnostic.column = 1;
    for (size_t i = 0; i < before.size(); ++i) diagnostic.column += !continues_character(before, i);
    diagnostic.excerpt = excerpt(rest.substr(0, rest.find('\n')), before.size());
    for (Location at = file.included_at; at; at = file_of(at).included_at) {
        const Position includer = position(at);
        diagnostic.notes.push_back(fmt::format("included from {}:{}", *includer.path, includer.line));
    }
    return diagnostic;
}

Error SourceMap::error(std::span<const Failure> failures) const {
    Error error{.code = failures.front().code};
    for (const Failure& failure : failures) {
        error.diagnostics.push_back(describe(failure));
        error.message += (error.message.empty() ? "" : "\n") + to_string(error.diagnostics.back());
    }
    return error;
}

}  // namespace planish::compiler
