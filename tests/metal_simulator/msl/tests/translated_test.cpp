// The MSL that Planish writes, put to the stand-in compiler and the lint.
#include <filesystem>
#include <map>

#include "metal_simulator/msl/tests/source.h"
#include "planish/msl.h"

namespace planish::air {
namespace {

/// Each distinct text, and where it came from.
using Origins = std::map<std::string, std::string>;

void add_shaders(const ShaderSource& source, const std::string& origin, Origins& origins) {
    for (const EntryPoint& entry_point : source.declarations().entry_points) {
        origins.emplace(to_msl(source.compile(entry_point).value()).value().text, origin);
    }
}

void expect_accepted(const Origins& origins, const CompileOptions& options = {}) {
    std::vector<std::string> texts;
    for (const auto& [text, origin] : origins) texts.push_back(text);
    const std::vector<Result<void>> results = check(texts, options);
    for (size_t i = 0; i < texts.size(); ++i) {
        EXPECT_TRUE(results[i]) << origins.at(texts[i]) << ":\n" << results[i].error().message << texts[i];
    }
}

TEST(TranslatedMsl, OfEveryStockObsEffectCompiles) {
    Origins origins;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(PLANISH_OBS_DATA)) {
        if (entry.path().extension() != ".effect") continue;
        add_shaders(ShaderSource::load(entry.path()).value(), entry.path(), origins);
    }
    EXPECT_GE(origins.size(), 200);
    expect_accepted(origins);
}

}  // namespace
}  // namespace planish::air
