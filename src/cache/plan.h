/// Reads recipes back, in the order in which they are worth compiling.
#pragma once

#include <set>

#include "cache/database.h"
#include "cache/stored_recipes.h"

namespace planish::cache {

struct Patience;

/// Appends a recipe's entry after those that it names, leaving out what is `known`. If any of them has been evicted,
/// the recipe is left out too.
void gather(Database& database, const Digest& recipe, std::set<Address>& known, std::vector<Entry>& entries);

std::unique_ptr<pipeline::PrewarmPlan> make_plan(const CacheDesc& desc, std::shared_ptr<Patience> patience,
                                                 const backend::Device& device,
                                                 std::function<void(const Error&)> on_error);

}  // namespace planish::cache
