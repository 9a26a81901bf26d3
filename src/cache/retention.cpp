#include "cache/retention.h"

#include <algorithm>
#include <set>

#include "cache/checked_pages.h"
#include "cache/stored_recipes.h"
#include "cache/tables.h"

namespace planish::cache {
namespace {

/// About what an entry's row, its indices and its first chunk's header take.
constexpr uint64_t entry_overhead = 256;

void remove_unused_codes(Database& database) {
    std::set<Address> used;
    for (const Listed& shader : list(database, Kind::shader, {}, {}, INT64_MAX)) {
        const Address address{Kind::shader, shader.key};
        for (const Address& code : parts_of({address, get(database, address).value_or(Bytes())})) used.insert(code);
    }
    for (const Listed& code : list(database, Kind::code, {}, {}, INT64_MAX)) {
        if (const Address address{Kind::code, code.key}; !used.contains(address)) remove(database, address);
    }
}

uint64_t bytes_in_use(Database& database) {
    return static_cast<uint64_t>(database.run("PRAGMA page_count") - database.run("PRAGMA freelist_count")) *
           page_bytes;
}

/// The ids of all entries, from the first to go.
std::vector<int64_t> eviction_order(Database& database, uint64_t spared_bytes) {
    std::vector<int64_t> spared, rest;
    uint64_t recipe_bytes = 0;
    for (const Stored& entry : list_all_by_last_use(database)) {
        const bool derived = is_derived(entry.kind);
        if (!derived) recipe_bytes += entry.size + entry_overhead;
        (derived || recipe_bytes > spared_bytes ? rest : spared).push_back(entry.id);
    }
    spared.insert(spared.end(), rest.begin(), rest.end());
    std::reverse(spared.begin(), spared.end());
    return spared;
}

}  // namespace

void begin_run(Database& database, std::string_view title) {
    const Digest owner = key_of_name(title);
    const std::vector<Listed> runs = list(database, Kind::run, owner, {}, INT64_MAX);
    const int64_t now = next_time();
    put(database, {{Kind::run, {static_cast<uint64_t>(now)}, owner}, {}, now});
    if (std::ssize(runs) < remembered_runs) return;

    const auto oldest = runs.end() - remembered_runs;
    const int64_t cutoff = std::min(oldest->time, now - recipe_lifetime);
    if (remove_unused_since(database, owner, cutoff)) remove_unused_codes(database);
    for (auto run = runs.begin(); run <= oldest; ++run) remove(database, {Kind::run, run->key, owner});
}

void evict(Database& database, uint64_t max_bytes) {
    if (bytes_in_use(database) > max_bytes) {
        for (const int64_t id : eviction_order(database, max_bytes / 8)) {
            // Going a tenth further saves the next writes from evicting too.
            if (bytes_in_use(database) <= max_bytes - max_bytes / 10) break;
            remove(database, id);
        }
    }
    if (static_cast<uint64_t>(database.run("PRAGMA page_count")) * page_bytes > max_bytes)
        database.execute("PRAGMA incremental_vacuum");
}

}  // namespace planish::cache
