/// The schema, and every statement that is run on it. Each throws a Fault, or Damage.
#pragma once

#include <optional>
#include <vector>

#include "cache/database.h"
#include "cache/entry.h"
#include "planish/cache.h"

namespace planish::cache {

/// For how many microseconds a recipe is kept after its last use, at the least, if there is room: 90 days.
inline constexpr int64_t recipe_lifetime = int64_t{90} * 24 * 3600 * 1'000'000;

void create_tables(Database& database);

bool contains(Database& database, const Address& address);
std::optional<Bytes> get(Database& database, const Address& address);
/// Where the address is taken, a derived entry replaces what is there, and any other only marks it as used now.
void put(Database& database, const Entry& entry);
/// As put, for an entry that may be a stale copy: it replaces only an older one.
void restore(Database& database, const Entry& entry);
/// Puts codes, shaders and pipelines, and notes that the title has used them in this order.
void put_recipes(Database& database, std::string_view title, std::span<const Entry> entries);
/// Marks it as used now.
void touch(Database& database, const Address& address);
void remove(Database& database, const Address& address);
void remove(Database& database, int64_t id);
/// Removes the driver data, and the title's translations and uses, that have gone unused since `time`, and then the
/// recipes that no title uses. True if any recipe went.
bool remove_unused_since(Database& database, const Digest& title, int64_t time);

struct Stored {
    int64_t id = 0;
    Kind kind{};
    uint64_t size = 0;
};

/// The most recently used first.
std::vector<Stored> list_all_by_last_use(Database& database);

/// A place in a list.
struct Listed {
    int64_t time = INT64_MIN;
    Digest key;
};

/// The next `limit` of an owner's entries of one kind, oldest first.
std::vector<Listed> list(Database& database, Kind kind, const Digest& owner, const Listed& after, int64_t limit);
/// The first `limit` of the recipes that the title last used in a span of time, in that order, and with those times.
std::vector<Listed> list_uses_between(Database& database, const Digest& title, int64_t after, int64_t until,
                                      int64_t limit);
/// The next `limit` of the recipes that the title has not used since a time, in order of first use.
std::vector<Listed> list_uses_until(Database& database, const Digest& title, int64_t until, const Listed& after,
                                    int64_t limit);
uint64_t count(Database& database, Kind kind, const Digest& owner);
/// The most recently used first.
std::vector<Digest> list_by_last_use(Database& database, Kind kind, const Digest& owner);
/// The recipes that at least `titles` titles have used and `title` has not: the most shared first, then the oldest.
std::vector<Digest> list_shared(Database& database, const Digest& title, int64_t titles, int64_t limit);

/// All but the size of the files.
CacheStats summarise(Database& database);

}  // namespace planish::cache
