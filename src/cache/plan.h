/// Reads recipes back, in the order in which they are worth compiling.
#pragma once

#include <set>

#include "cache/database.h"
#include "cache/stored_recipes.h"

namespace planish::cache {

class Journal;

/// Appends a recipe's entry after those that it names, leaving out what is `known`. If any of them has been evicted,
/// the recipe is left out too.
void gather(Database& database, const Digest& recipe, std::set<Address>& known, std::vector<Entry>& entries);

/// Without a journal, the plan has only the manifests' recipes.
std::unique_ptr<PrewarmPlan> make_plan(const CacheDesc& desc, Journal* journal,
                                       std::function<void(const Error&)> on_error);

}  // namespace planish::cache
