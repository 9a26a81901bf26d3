// Includes point one way. src/README.md lists the layers.
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

namespace planish::test {
namespace {

/// A file may include from its own layer and from those before it. The first match names a file's layer.
constexpr std::string_view layers[] = {
    "base/",     "spirv/",  "compiler/syntax/", "compiler/tree/", "compiler/emit/",
    "compiler/", "shader/", "backend/",         "cache/",         "interpreter/",
    "pipeline/", "device/", "context/",         "present/",       "effect/",
};

struct Ban {
    std::string_view file, header;  ///< How each begins.
};

constexpr Ban bans[] = {
    {"compiler/glsl/", "compiler/hlsl/"},
    {"compiler/hlsl/", "compiler/glsl/"},
    {"backend/metal/", "backend/vulkan/"},
    {"backend/vulkan/", "backend/metal/"},
    {"backend/", "planish/device.h"},
    {"backend/", "planish/context.h"},
    {"effect/", "context/"},
    {"effect/", "device/"},
};

/// Past the last layer if it is in none.
size_t layer_of(std::string_view path) {
    const auto holds = [&](std::string_view layer) { return path.starts_with(layer); };
    return std::find_if(std::begin(layers), std::end(layers), holds) - std::begin(layers);
}

/// Both paths are relative to src/, or the header's to include/.
bool may_include(std::string_view file, std::string_view header) {
    for (const Ban& ban : bans) {
        if (file.starts_with(ban.file) && header.starts_with(ban.header)) return false;
    }
    if (header.starts_with("planish/") || header.ends_with(".inc")) return true;
    const bool is_of_one_backend = header.starts_with("backend/metal/") || header.starts_with("backend/vulkan/");
    if (is_of_one_backend && !file.starts_with("backend/")) return false;
    return layer_of(header) <= layer_of(file) && layer_of(file) < std::size(layers);
}

struct Include {
    std::string file, header;
};

/// Those in quotes.
std::vector<Include> includes_under(const std::filesystem::path& folder) {
    constexpr std::string_view directive = "#include \"";
    std::vector<Include> includes;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
        if (entry.path().extension() != ".cpp" && entry.path().extension() != ".h") continue;
        std::ifstream text(entry.path());
        for (std::string line; std::getline(text, line);) {
            if (!line.starts_with(directive)) continue;
            const size_t length = line.find('"', directive.size()) - directive.size();
            includes.push_back({entry.path().lexically_relative(folder), line.substr(directive.size(), length)});
        }
    }
    return includes;
}

TEST(Layers, EveryIncludeOfTheLibraryPointsDown) {
    const std::vector<Include> includes = includes_under(PLANISH_SOURCE_DIR "/src");
    ASSERT_FALSE(includes.empty());
    for (const auto& [file, header] : includes)
        EXPECT_TRUE(may_include(file, header)) << "src/" << file << " includes " << header;
}

TEST(Layers, PublicHeadersIncludeOnlyEachOther) {
    for (const auto& [file, header] : includes_under(PLANISH_SOURCE_DIR "/include"))
        EXPECT_THAT(header, ::testing::StartsWith("planish/")) << file;
}

TEST(Layers, AWrongIncludeIsCaught) {
    EXPECT_TRUE(may_include("context/draws.cpp", "backend/backend.h"));
    EXPECT_FALSE(may_include("backend/backend.h", "context/draws.h"));
    EXPECT_FALSE(may_include("context/draws.cpp", "backend/metal/gpu.h"));
    EXPECT_FALSE(may_include("compiler/emit/emitter.h", "compiler/hlsl/parser.h"));
    EXPECT_FALSE(may_include("compiler/glsl/parser.h", "compiler/hlsl/parser.h"));
    EXPECT_FALSE(may_include("backend/backend.h", "planish/device.h"));
    EXPECT_FALSE(may_include("base/text.cpp", "../context/draws.h"));
    EXPECT_FALSE(may_include("unlisted/file.cpp", "base/text.h"));
}

}  // namespace
}  // namespace planish::test
