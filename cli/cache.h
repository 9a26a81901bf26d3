/// `planish cache`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "planish/device.h"

namespace planish::cli {

struct CacheArguments {
    enum class Action : uint8_t { stats, export_manifest, import_manifest, prewarm, clear };

    Action action = Action::stats;
    std::string app;
    std::string folder;
    std::optional<std::string> title;
    std::string output;
    std::vector<std::string> manifests;
    bool json = false;
    Backend backend = Backend::automatic;
    bool validate = false;
};

Result<void> cache(const CacheArguments& arguments);

}  // namespace planish::cli
