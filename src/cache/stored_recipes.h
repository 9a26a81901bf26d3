/// Recipes as entries. Each is named by a digest of its own bytes, so no file can pass one off as another.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "cache/cache.h"
#include "cache/entry.h"

namespace planish::cache {

/// Each appends the recipe's entry after those that it names, and returns its key.
Digest encode(const ShaderRecipe& shader, std::vector<Entry>& entries);
Digest encode(const PipelineRecipe& pipeline, std::vector<Entry>& entries);

/// For the bytes of a code, a shader or a pipeline.
Entry recipe_entry(Kind kind, Bytes bytes);

/// What the entry names.
std::vector<Address> parts_of(const Entry& entry);

/// Turns entries back into recipes, sharing what they share.
class RecipeDecoder {
public:
    enum class Origin : uint8_t { own_cache, manifest };

    /// Takes any bytes, after the entries that they name. The step is empty for a code, and for a repeat.
    Result<PrewarmPlan::Step> add(const Entry& entry, Origin origin);

private:
    Result<std::shared_ptr<const ShaderRecipe>> decode_shader(const Bytes& bytes) const;
    Result<PipelineRecipe> decode_pipeline(const Bytes& bytes) const;

    std::unordered_map<Digest, std::shared_ptr<const ShaderCode>> codes_;
    std::unordered_map<Digest, std::shared_ptr<const ShaderRecipe>> shaders_;
    std::unordered_set<Digest> pipelines_;
};

}  // namespace planish::cache
