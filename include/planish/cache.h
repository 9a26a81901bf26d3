/// What a device remembers between runs, so that it compiles ahead of need. docs/cache.md has the rules.
///
///     auto device = planish::Device::create({.app = "my-emulator", .cache = {.title = "ULUS10041"}}).value();
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "planish/result.h"

namespace planish {

enum class CacheMode : uint8_t {
    on,
    /// As on a machine that has never run the program: the folder is not touched, and the driver's own cache is
    /// bypassed too. Shipped manifests still prewarm.
    cold,
    off,  ///< The folder is not touched. Shipped manifests still prewarm.
};

/// The environment variable PLANISH_CACHE overrides this: `on`, `cold` or `off` sets the mode, as do `true`, `no` and
/// their kin. Anything else is a folder, which also turns the cache on.
struct CacheDesc {
    CacheMode mode = CacheMode::on;
    /// Empty takes `planish/<app>` in the platform's cache folder. Without DeviceDesc::app, the executable's name.
    std::string folder;
    uint64_t max_bytes = 512 << 20;  ///< Beyond it, what has gone unused for longest is evicted.
    /// For a program that runs many titles. Each prewarms its own shaders, and then those that the others share.
    std::string title;
    std::vector<std::string> manifests;  ///< Files from export_cache that ship with the program, to prewarm from.
    /// About how much memory prewarmed shaders and pipelines may hold. What the latest runs used comes first, and the
    /// rest is compiled only for the driver data that it leaves in the cache.
    uint64_t prewarm_bytes = 96 << 20;
    std::chrono::seconds prewarm_time{60};  ///< Prewarming starts nothing new after this long.
};

/// The descriptor as a device of `app` uses it: with its folder filled in, and PLANISH_CACHE applied.
CacheDesc resolve_cache(std::string_view app, CacheDesc desc = {});

struct RecipeCount {
    uint64_t shaders = 0;
    uint64_t pipelines = 0;
};

struct CacheStats {
    struct Title {
        std::string name;  ///< Empty for a program that names none.
        RecipeCount recipes;
    };
    /// What one version of one driver compiled.
    struct Driver {
        std::string name;
        uint64_t entries = 0;
        uint64_t bytes = 0;
    };

    uint64_t file_bytes = 0;
    RecipeCount recipes;  ///< Each counts once, however many titles use it.
    uint64_t recipe_bytes = 0;
    uint64_t translations = 0;
    uint64_t translation_bytes = 0;
    std::vector<Title> titles;
    std::vector<Driver> drivers;
};

// These need no GPU, and are safe while programs use the folder.

/// A folder that holds no cache, or does not exist, has zero of everything.
Result<CacheStats> cache_stats(const std::string& folder);

/// Recipes in order of first use, which suit every GPU and back end.
struct Manifest {
    std::string bytes;  ///< To be saved as a binary file.
    RecipeCount recipes;
};

/// A title that the cache does not know has an empty manifest.
Result<Manifest> export_cache(const std::string& folder, std::string_view title = {});

/// Adds a manifest file's recipes to a title's. All of it is validated first, and a fault adds nothing.
Result<RecipeCount> import_cache(const std::string& folder, std::string_view title, const std::string& path);

/// Removes the cache's own files from the folder, and no others.
Result<> clear_cache(const std::string& folder);

}  // namespace planish
