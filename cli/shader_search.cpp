#include "shader_search.h"

#include <fmt/core.h>

#include <set>

#include "shader_file.h"

namespace planish::cli {
namespace {

namespace fs = std::filesystem;

/// The path itself or, for a folder, the shaders under it.
Result<std::set<fs::path>> files_at(const std::string& path) {
    std::error_code error;
    if (!fs::is_directory(path, error) && !error) return std::set<fs::path>{path};
    std::set<fs::path> files;
    fs::path last = path;
    for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
        last = entry->path();
        std::error_code unknown_type;
        if (last.filename().native().starts_with('.')) {
            entry.disable_recursion_pending();
        } else if (looks_like_shader(last) && (entry->is_regular_file(unknown_type) || unknown_type)) {
            files.insert(last);
        }
    }
    if (error)
        return Error{ErrorCode::file_unreadable, fmt::format("cannot read '{}': {}", last.string(), error.message())};
    return files;
}

}  // namespace

fs::path identity_of(const fs::path& path) {
    std::error_code error;
    const fs::path canonical = fs::canonical(path, error);
    return error ? path : canonical;
}

Result<std::vector<std::string>> find_shader_files(const std::vector<std::string>& paths) {
    std::vector<std::string> found;
    std::set<fs::path> seen;
    for (const std::string& path : paths) {
        const Result<std::set<fs::path>> files = files_at(path);
        if (!files) return files.error();
        for (const fs::path& file : *files) {
            if (seen.insert(identity_of(file)).second) found.push_back(file);
        }
    }
    if (!found.empty()) return found;
    return Error{ErrorCode::invalid_argument,
                 "found no .effect, .fx, .hlsl, .spv or GLSL file; name any other file directly"};
}

}  // namespace planish::cli
