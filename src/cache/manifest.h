/// A list of recipes that travels between machines. README.md has the format.
#pragma once

#include <istream>
#include <memory>
#include <string>

#include "cache/stored_recipes.h"

namespace planish::cache {

/// The entries are codes, shaders and pipelines, each after those that it names.
std::string write_manifest(std::span<const Entry> entries);

/// Takes any bytes, and reads and validates them one entry at a time.
class ManifestReader {
public:
    static Result<ManifestReader> open(const std::string& path);
    /// `name` appears in errors.
    static Result<ManifestReader> open(std::unique_ptr<std::istream> stream, std::string name);

    /// How many shaders and pipelines are yet to be read. The manifest ends with the last.
    uint32_t remaining() const { return remaining_; }

    struct Item {
        Entry entry;
        PrewarmPlan::Step step;
    };
    /// Call it only while some remain.
    Result<Item> next(RecipeDecoder& decoder);

private:
    ManifestReader(std::unique_ptr<std::istream> stream, std::string name)
        : stream_(std::move(stream)), name_(std::move(name)) {}

    /// Fewer than `size` if the stream ends.
    Bytes read(size_t size);
    Error fault(std::string_view what) const;
    Result<> check_end();

    std::unique_ptr<std::istream> stream_;
    std::string name_;
    uint32_t remaining_ = 0;
};

}  // namespace planish::cache
