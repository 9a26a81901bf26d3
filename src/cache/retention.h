/// What the cache lets go of: what has aged out, and what must make room.
#pragma once

#include <cstdint>
#include <string_view>

#include "cache/database.h"

namespace planish::cache {

/// How many of a title's runs are told apart. A recipe that none of them used may age out.
inline constexpr int64_t remembered_runs = 32;

/// Notes that what the title uses from now on belongs to a new run. Removes what has gone unused both for 90 days and
/// for all the remembered runs, so a title loses nothing by not being played.
void begin_run(Database& database, std::string_view title);

/// Removes what has gone unused for longest until the file fits. The latest recipes, up to an eighth of `max_bytes`,
/// go last: losing one costs a stall, and losing anything else only work in the background.
void evict(Database& database, uint64_t max_bytes);

}  // namespace planish::cache
