/// A cache in a scratch folder, and recipes to put in it.
#pragma once

#include <fmt/core.h>

#include <random>

#include "cache/cache.h"
#include "support/null_backend.h"
#include "support/scratch.h"

namespace planish::test {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using SharedRecipe = std::shared_ptr<const cache::ShaderRecipe>;

/// Shaders of different labels differ in their code too.
inline SharedRecipe recipe(Stage stage, const std::string& label) {
    const std::string hlsl =
        fmt::format("float4 main() : {} {{ return {}; }}", stage == Stage::vertex ? "SV_Position" : "SV_Target",
                    std::hash<std::string>()(label) % 1000000);
    return std::make_shared<cache::ShaderRecipe>(
        cache::ShaderRecipe{.code = std::make_shared<ShaderCode>(compile(hlsl, stage)), .label = label});
}

inline cache::PipelineRecipe recipe(const std::string& vertex, const std::string& pixel) {
    return {recipe(Stage::vertex, vertex), recipe(Stage::pixel, pixel), {}, {}, {{{Format::rgba8_unorm}}}};
}

inline std::vector<std::byte> noise(uint32_t seed, size_t size) {
    std::minstd_rand random(seed + 1);
    std::vector<std::byte> bytes(size);
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(random() >> 8);
    return bytes;
}

/// Sets a variable for as long as it lives. Null unsets it.
struct Variable {
    Variable(const char* variable, const char* value) : name(variable) {
        if (const char* old = std::getenv(name)) before = old;
        value ? setenv(name, value, 1) : unsetenv(name);
    }
    Variable(const Variable&) = delete;
    ~Variable() { before ? setenv(name, before->c_str(), 1) : unsetenv(name); }

    const char* name;
    std::optional<std::string> before;
};

class CacheTest : public ::testing::Test, public Scratch {
protected:
    using Steps = std::vector<cache::PrewarmPlan::Step>;

    /// One run of a title.
    std::unique_ptr<cache::Cache> open(const std::string& title = "") {
        desc_.title = title;
        return std::make_unique<cache::Cache>(desc_, backend_,
                                              [this](const Error& error) { errors_.push_back(error.message); });
    }

    /// A run that uses these pixel shaders.
    void play(const std::string& title, const std::vector<std::string>& labels) {
        const auto cache = open(title);
        for (const std::string& label : labels) cache->record(recipe(Stage::pixel, label));
    }

    Steps steps(const std::string& title = "") {
        const auto cache = open(title);
        const auto plan = cache->plan();
        Steps all;
        do {
            while (auto step = plan->next()) all.push_back(std::move(*step));
        } while (plan->is_held_up());
        EXPECT_EQ(plan->remaining(), 0U);
        return all;
    }

    /// A shader by its label, a pipeline as "vertex+pixel", and a guess with a question mark.
    std::vector<std::string> planned(const std::string& title = "") {
        std::vector<std::string> names;
        for (const auto& [shader, pipeline, guess, key] : steps(title)) {
            const std::string name = pipeline ? pipeline->vertex->label + "+" + pipeline->pixel->label : shader->label;
            names.push_back(name + (guess ? "?" : ""));
        }
        return names;
    }

    NullBackend backend_;
    CacheDesc desc_{.folder = path("cache")};
    std::vector<std::string> errors_;
};

}  // namespace planish::test
