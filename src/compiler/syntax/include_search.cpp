#include "compiler/syntax/include_search.h"

#include <algorithm>
#include <filesystem>

#include "base/file.h"
#include "base/text.h"

namespace planish::compiler {
namespace {

namespace fs = std::filesystem;

/// `folder / relative`, with each part that does not exist as written replaced by one that differs only in case.
fs::path match_case(fs::path folder, const fs::path& relative) {
    std::error_code error;
    for (const fs::path& part : relative) {
        fs::path best = folder / part;
        if (!fs::exists(best, error)) {
            bool found = false;
            for (fs::directory_iterator entry(folder.empty() ? "." : folder, error), end; entry != end;
                 entry.increment(error)) {
                const fs::path name = entry->path().filename();
                if (!equal_ignoring_case(name.native(), part.native()) || (found && best.filename() < name)) continue;
                best = folder / name;
                found = true;
            }
        }
        folder = best;
    }
    return folder;
}

}  // namespace

IncludedFile find_include(std::string_view name, std::span<const std::string_view> includers, const SourceDesc& desc,
                          Location location) {
    std::string relative(name);
    std::replace(relative.begin(), relative.end(), '\\', '/');
    std::vector<fs::path> folders;
    const auto search = [&](const fs::path& folder) {
        if (std::find(folders.begin(), folders.end(), folder) == folders.end()) folders.push_back(folder);
    };
    for (const std::string_view includer : includers) search(fs::path(includer).parent_path());
    for (const std::string& path : desc.include_paths) search(path);

    for (const bool any_case : {false, true}) {
        for (const fs::path& folder : folders) {
            if (desc.read_include) {
                const std::string path = (folder / relative).lexically_normal().string();
                if (auto text = any_case ? std::nullopt : desc.read_include(path)) return {path, std::move(*text)};
                continue;
            }
            const fs::path path = any_case ? match_case(folder, relative) : folder / relative;
            std::error_code error;
            if (!fs::is_regular_file(path, error)) continue;
            Result<std::string> text = read_file(path.string(), limits::source_bytes);
            if (!text) fail(location, "{}", text.error().message);
            // Two spellings of one file must compare equal for `#pragma once`.
            const fs::path normal = path.lexically_normal();
            return {(fs::equivalent(path, normal, error) ? normal : path).string(), *std::move(text)};
        }
    }
    std::string note = "looked in";
    for (const fs::path& folder : folders) note += " '" + (folder.empty() ? "." : folder.string()) + "'";
    if (std::any_of(name.begin(), name.end(), [](char c) { return c & 0x80; }))
        note += "; letters beyond ASCII must have the file's own case, and this source must be saved as Unicode";
    throw Failure{location, fmt::format("cannot find the included file '{}'", name), note};
}

}  // namespace planish::compiler
