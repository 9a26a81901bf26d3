#include "cache.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>
#include <thread>

#include "first_error.h"
#include "output.h"
#include "planish/cache.h"

namespace planish::cli {
namespace {

std::string amount(uint64_t count, std::string_view one, std::string_view many) {
    return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::string in_words(const RecipeCount& recipes) {
    return amount(recipes.shaders, "shader", "shaders") + " and " + amount(recipes.pipelines, "pipeline", "pipelines");
}

std::string size_in_words(uint64_t bytes) {
    return bytes < 1 << 20 ? fmt::format("{} KiB", (bytes + 1023) >> 10)
                           : fmt::format("{:.1f} MiB", static_cast<double>(bytes) / (1 << 20));
}

std::string title_in_words(const std::string& title) {
    return title.empty() ? "no title" : fmt::format("title '{}'", title);
}

/// A flag says more than the environment does.
std::string folder_of(const CacheArguments& arguments) {
    if (!arguments.app.empty() || !arguments.folder.empty()) unsetenv("PLANISH_CACHE");
    return resolve_cache(arguments.app.empty() ? "planish" : arguments.app, {.folder = arguments.folder}).folder;
}

/// For one who has named no program, or misspelt its name.
std::string name_other_programs(const std::string& folder) {
    const std::filesystem::path root = std::filesystem::path(folder).parent_path();
    std::set<std::string> names;
    std::error_code error;
    if (root.filename() != "planish") return "";
    for (std::filesystem::directory_iterator other(root, error), end; other != end; other.increment(error)) {
        if (std::filesystem::exists(other->path() / "planish-1.sqlite", error)) names.insert(other->path().filename());
    }
    return names.empty() ? "" : fmt::format("; give --app one of '{}'", fmt::join(names, "', '"));
}

std::string stats_as_json(const std::string& folder, const CacheStats& stats) {
    using Json = nlohmann::ordered_json;
    Json titles = Json::array(), drivers = Json::array();
    for (const auto& [name, recipes] : stats.titles)
        titles.push_back({{"name", name}, {"shaders", recipes.shaders}, {"pipelines", recipes.pipelines}});
    for (const auto& [name, entries, bytes] : stats.drivers)
        drivers.push_back({{"name", name}, {"entries", entries}, {"bytes", bytes}});
    const Json all{{"folder", folder},
                   {"file_bytes", stats.file_bytes},
                   {"shaders", stats.recipes.shaders},
                   {"pipelines", stats.recipes.pipelines},
                   {"recipe_bytes", stats.recipe_bytes},
                   {"translations", stats.translations},
                   {"translation_bytes", stats.translation_bytes},
                   {"titles", titles},
                   {"drivers", drivers}};
    return all.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Result<void> print_stats(const std::string& folder, bool json) {
    const Result<CacheStats> stats = cache_stats(folder);
    if (!stats) return stats.error();
    if (json) return write_output("-", stats_as_json(folder, *stats));
    if (stats->file_bytes == 0) return write_output("-", folder + ": no cache" + name_other_programs(folder) + "\n");
    std::string text = fmt::format("{}: {}\nrecipes: {}, {}\n", folder, size_in_words(stats->file_bytes),
                                   in_words(stats->recipes), size_in_words(stats->recipe_bytes));
    for (const auto& [name, recipes] : stats->titles)
        text += fmt::format("  {}: {}\n", title_in_words(name), in_words(recipes));
    text += fmt::format("GLSL programs: {}, {}\n", stats->translations, size_in_words(stats->translation_bytes));
    text += stats->drivers.empty() ? "driver data: none\n" : "driver data:\n";
    for (const auto& [name, entries, bytes] : stats->drivers)
        text += fmt::format("  {}: {}, {}\n", name, amount(entries, "entry", "entries"), size_in_words(bytes));
    return write_output("-", text);
}

/// The one that is asked for, or else all.
Result<std::vector<std::string>> titles_in(const std::string& folder, const std::optional<std::string>& wanted,
                                           bool only_one) {
    const Result<CacheStats> stats = cache_stats(folder);
    if (!stats) return stats.error();
    std::vector<std::string> titles;
    std::string known;
    for (const CacheStats::Title& title : stats->titles) {
        if (!wanted || title.name == *wanted) titles.push_back(title.name);
        known += fmt::format("{}'{}'", known.empty() ? "" : ", ", title.name);
    }
    if (known.empty()) {
        return Error{ErrorCode::invalid_argument,
                     fmt::format("'{}' holds no recipes; run the program first, and name it with --app", folder)};
    }
    if (titles.empty() || (only_one && titles.size() > 1)) {
        const std::string fault = wanted ? fmt::format("has no title '{}'", *wanted) : "has several titles";
        return Error{ErrorCode::invalid_argument, fmt::format("the cache {}; give --title one of {}", fault, known)};
    }
    return titles;
}

Result<void> export_manifest(const std::string& folder, const CacheArguments& arguments) {
    const auto titles = titles_in(folder, arguments.title, true);
    if (!titles) return titles.error();
    std::error_code error;
    for (std::filesystem::directory_iterator file(folder, error), end; file != end; file.increment(error)) {
        if (!file->path().filename().native().starts_with("planish-")) continue;
        if (Result<void> safe = protect_inputs({file->path()}, arguments.output); !safe) return safe;
    }
    const Result<Manifest> manifest = export_cache(folder, titles->front());
    if (!manifest) return manifest.error();
    if (Result<void> written = write_output(arguments.output, manifest->bytes); !written) return written;
    print_to_stderr("exported " + in_words(manifest->recipes));
    return {};
}

Result<void> import_manifests(const std::string& folder, const CacheArguments& arguments) {
    for (const std::string& path : arguments.manifests) {
        const Result<RecipeCount> added =
            import_cache(folder, arguments.title.value_or(""), path == "-" ? "/dev/stdin" : path);
        if (!added) return added.error();
        print_to_stderr(fmt::format("imported {} from '{}'", in_words(*added), path));
    }
    return {};
}

Result<void> prewarm_title(const std::string& folder, const std::string& title, const CacheArguments& arguments) {
    FirstError errors;
    {
        // The program has its own cap, which this command does not know.
        const Result<Device> device = Device::create({.app = arguments.app,
                                                      .backend = arguments.backend,
                                                      .on_error = [&](const Error& error) { errors.keep(error); },
                                                      .driver_validation = arguments.validate,
                                                      .cache = {.folder = folder,
                                                                .max_bytes = UINT64_MAX,
                                                                .title = title,
                                                                .prewarm_time = std::chrono::seconds::max()}});
        if (!device) return device.error();
        const bool shows_progress = isatty(STDERR_FILENO);
        for (Progress progress; shows_progress && !(progress = device->prewarm_progress()).finished();) {
            fmt::print(stderr, "{} of {}\x1B[K\r", progress.done, progress.total);
            std::this_thread::sleep_for(std::chrono::milliseconds(100));
        }
        device->wait_for_prewarm();
        print_to_stderr(fmt::format("{}: prewarmed for {}", title_in_words(title), device->info().name));
    }
    return errors.take();
}

Result<void> prewarm(const std::string& folder, const CacheArguments& arguments) {
    if (Result<void> imported = import_manifests(folder, arguments); !imported) return imported;
    const auto titles = titles_in(folder, arguments.title, false);
    if (!titles) return titles.error();
    if (access(folder.c_str(), W_OK) != 0) {
        return Error{ErrorCode::file_unwritable,
                     fmt::format("cannot write the cache in '{}': {}", folder, std::generic_category().message(errno))};
    }
    unsetenv("PLANISH_CACHE");
    for (const std::string& title : *titles) {
        if (Result<void> done = prewarm_title(folder, title, arguments); !done) return done;
    }
    return {};
}

}  // namespace

Result<void> cache(const CacheArguments& arguments) {
    const std::string folder = folder_of(arguments);
    if (folder.empty()) return Error{ErrorCode::invalid_argument, "HOME is not set, so give --folder"};
    switch (arguments.action) {
    case CacheArguments::Action::stats: return print_stats(folder, arguments.json);
    case CacheArguments::Action::export_manifest: return export_manifest(folder, arguments);
    case CacheArguments::Action::import_manifest: return import_manifests(folder, arguments);
    case CacheArguments::Action::prewarm: return prewarm(folder, arguments);
    case CacheArguments::Action::clear: break;
    }
    // Success in silence would pass for the program's cache having been cleared.
    std::error_code error;
    if (!std::filesystem::exists(folder, error)) print_to_stderr(folder + ": no cache" + name_other_programs(folder));
    return clear_cache(folder);
}

}  // namespace planish::cli
