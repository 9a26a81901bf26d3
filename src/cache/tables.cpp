#include "cache/tables.h"

#include <algorithm>

namespace planish::cache {
namespace {

/// The numbers under `kind` are those of Kind: 3 and 4 are recipes, 5 is a use, and 7, 8 and 10 are derived.
constexpr const char* schema = R"(
    BEGIN;
    PRAGMA application_id = 0x506C6E73;
    PRAGMA user_version = 1;
    CREATE TABLE entries (
        id INTEGER PRIMARY KEY, key BLOB, kind INTEGER, owner BLOB, time INTEGER, size INTEGER,
        expiry INTEGER, titles INTEGER, UNIQUE (key, kind, owner));
    CREATE INDEX by_time ON entries (kind, owner, time, key);
    CREATE INDEX by_expiry ON entries (expiry);
    CREATE INDEX by_titles ON entries (titles DESC, time) WHERE titles > 0;
    CREATE TABLE chunks (id INTEGER PRIMARY KEY, bytes BLOB);
    CREATE TRIGGER add_use AFTER INSERT ON entries WHEN new.kind = 5 BEGIN
        UPDATE entries SET titles = titles + 1 WHERE key = new.key AND kind IN (3, 4);
    END;
    CREATE TRIGGER remove_entry AFTER DELETE ON entries BEGIN
        DELETE FROM chunks WHERE id BETWEEN old.id << 20 AND (old.id << 20) + 0xFFFFF;
        UPDATE entries SET titles = titles - 1 WHERE old.kind = 5 AND key = old.key AND kind IN (3, 4);
    END;
    COMMIT;
)";

int64_t number_of(Kind kind) {
    return static_cast<int64_t>(kind);
}

/// The column holds the time of the last use, and for all that is not derived, recipe_lifetime more.
int64_t expiry_of(Kind kind) {
    return next_time() + (is_derived(kind) ? 0 : recipe_lifetime);
}

std::vector<Digest> keys_in(Rows rows) {
    std::vector<Digest> keys;
    while (rows.next()) keys.push_back(rows.digest(0));
    return keys;
}

std::vector<Listed> listed_in(Rows rows) {
    std::vector<Listed> found;
    while (rows.next()) found.push_back({rows.integer(0), rows.digest(1)});
    return found;
}

int64_t id_of(Database& database, const Address& address) {
    return database.run("SELECT id FROM entries WHERE key = ? AND kind = ? AND owner = ?", address.key,
                        number_of(address.kind), address.owner);
}

std::string name_of(Database& database, Kind kind, const Digest& key) {
    const std::optional<Bytes> name = get(database, {kind, key});
    return name ? std::string(reinterpret_cast<const char*>(name->data()), name->size()) : key.hex();
}

void insert_entry(Database& database, const Entry& entry, int64_t replaces_before) {
    if (entry.bytes.size() > max_entry_bytes) return;
    const auto& [kind, key, owner] = entry.address;
    if (is_derived(kind)) {
        database.run("DELETE FROM entries WHERE key = ? AND kind = ? AND owner = ? AND time < ?", key, number_of(kind),
                     owner, replaces_before);
    }
    const int64_t titles = kind == Kind::shader || kind == Kind::pipeline
                               ? database.run("SELECT count(*) FROM entries WHERE key = ? AND kind = 5", key)
                               : 0;
    const int64_t id =
        database.run("INSERT OR IGNORE INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) RETURNING id", key,
                     number_of(kind), owner, entry.time, std::ssize(entry.bytes), expiry_of(kind), titles);
    if (!id) return touch(database, entry.address);
    int64_t number = 0;
    for (const Bytes& chunk : split_into_chunks(entry))
        database.run("INSERT INTO chunks VALUES ((? << 20) + ?, ?)", id, number++, std::span(chunk));
}

}  // namespace

void create_tables(Database& database) {
    database.execute(schema);
}

bool contains(Database& database, const Address& address) {
    return id_of(database, address) != 0;
}

std::optional<Bytes> get(Database& database, const Address& address) {
    const int64_t id = id_of(database, address);
    if (!id) return {};
    std::optional<Bytes> bytes;
    Assembler assembler([&](Entry entry) {
        if (entry.address == address) bytes = std::move(entry.bytes);
    });
    Rows chunks = database.query("SELECT bytes FROM chunks WHERE id BETWEEN ?1 << 20 AND (?1 << 20) + 0xFFFFF", id);
    while (chunks.next()) assembler.scan(chunks.blob(0));
    if (!bytes) throw Damage("it is damaged (an entry fails its checksum)");
    return bytes;
}

void put(Database& database, const Entry& entry) {
    insert_entry(database, entry, INT64_MAX);
}

void restore(Database& database, const Entry& entry) {
    // Times of last use do not survive a rebuild, and without them the runs would give a false order.
    if (entry.address.kind != Kind::run) insert_entry(database, entry, entry.time);
}

void put_recipes(Database& database, std::string_view title, std::span<const Entry> entries) {
    const Entry name = name_entry(Kind::title, title);
    for (const Entry& entry : entries) {
        put(database, entry);
        if (entry.address.kind != Kind::code) put(database, {{Kind::use, entry.address.key, name.address.key}});
    }
    put(database, name);
}

void touch(Database& database, const Address& address) {
    database.run("UPDATE entries SET expiry = ? WHERE key = ? AND kind = ? AND owner = ?", expiry_of(address.kind),
                 address.key, number_of(address.kind), address.owner);
}

void remove(Database& database, const Address& address) {
    remove(database, id_of(database, address));
}

void remove(Database& database, int64_t id) {
    database.run("DELETE FROM entries WHERE id = ?", id);
}

bool remove_unused_since(Database& database, const Digest& title, int64_t time) {
    database.run("DELETE FROM entries WHERE expiry < ? AND (kind IN (7, 10) OR (kind = 8 AND owner = ?))", time, title);
    const int64_t expiry = time + recipe_lifetime;
    if (!database.run("DELETE FROM entries WHERE expiry < ? AND kind = 5 AND owner = ? RETURNING id", expiry, title))
        return false;
    return database.run("DELETE FROM entries WHERE kind IN (3, 4) AND titles = 0 RETURNING id") != 0;
}

std::vector<Stored> list_all_by_last_use(Database& database) {
    Rows rows = database.query(
        "SELECT id, kind, size FROM entries ORDER BY expiry + CASE WHEN kind IN (7, 8, 10) THEN ? ELSE 0 END DESC",
        recipe_lifetime);
    std::vector<Stored> all;
    while (rows.next())
        all.push_back({rows.integer(0), static_cast<Kind>(rows.integer(1)), static_cast<uint64_t>(rows.integer(2))});
    return all;
}

std::vector<Listed> list_uses_between(Database& database, const Digest& title, int64_t after, int64_t until,
                                      int64_t limit) {
    Rows rows = database.query(
        "SELECT expiry - ?1, key FROM entries INDEXED BY by_expiry WHERE expiry > ?2 + ?1 AND expiry <= ?3 + ?1"
        " AND kind = 5 AND owner = ?4 ORDER BY expiry LIMIT ?5",
        recipe_lifetime, after, until, title, limit);
    return listed_in(std::move(rows));
}

std::vector<Listed> list_uses_until(Database& database, const Digest& title, int64_t until, const Listed& after,
                                    int64_t limit) {
    Rows rows = database.query(
        "SELECT time, key FROM entries INDEXED BY by_time WHERE kind = 5 AND owner = ? AND (time, key) > (?, ?)"
        " AND expiry <= ? + ? ORDER BY time, key LIMIT ?",
        title, after.time, after.key, until, recipe_lifetime, limit);
    return listed_in(std::move(rows));
}

std::vector<Listed> list(Database& database, Kind kind, const Digest& owner, const Listed& after, int64_t limit) {
    Rows rows = database.query(
        "SELECT time, key FROM entries WHERE kind = ? AND owner = ? AND (time, key) > (?, ?) ORDER BY time, key LIMIT "
        "?",
        number_of(kind), owner, after.time, after.key, limit);
    return listed_in(std::move(rows));
}

uint64_t count(Database& database, Kind kind, const Digest& owner) {
    return database.run("SELECT count(*) FROM entries WHERE kind = ? AND owner = ?", number_of(kind), owner);
}

std::vector<Digest> list_by_last_use(Database& database, Kind kind, const Digest& owner) {
    return keys_in(
        database.query("SELECT key FROM entries INDEXED BY by_time WHERE kind = ? AND owner = ? ORDER BY expiry DESC",
                       number_of(kind), owner));
}

std::vector<Digest> list_shared(Database& database, const Digest& title, int64_t titles, int64_t limit) {
    return keys_in(
        database.query("SELECT key FROM entries AS recipe INDEXED BY by_titles WHERE titles > 0 AND titles >= ?"
                       " AND NOT EXISTS (SELECT 1 FROM entries WHERE key = recipe.key AND kind = 5 AND owner = ?)"
                       " ORDER BY titles DESC, time LIMIT ?",
                       titles, title, limit));
}

CacheStats summarise(Database& database) {
    CacheStats stats;
    for (Rows rows = database.query("SELECT kind, owner, count(*), sum(size) FROM entries GROUP BY kind, owner");
         rows.next();) {
        const auto kind = static_cast<Kind>(rows.integer(0));
        const uint64_t entries = rows.integer(2), bytes = rows.integer(3);
        if (kind == Kind::shader) stats.recipes.shaders += entries;
        if (kind == Kind::pipeline) stats.recipes.pipelines += entries;
        if (kind == Kind::code || kind == Kind::shader || kind == Kind::pipeline) stats.recipe_bytes += bytes;
        if (kind == Kind::translation) stats.translations += entries, stats.translation_bytes += bytes;
        if (kind == Kind::driver_data)
            stats.drivers.push_back({name_of(database, Kind::driver, rows.digest(1)), entries, bytes});
    }
    for (Rows rows = database.query(
             "SELECT use.owner, sum(recipe.kind = 3), sum(recipe.kind = 4) FROM entries AS use CROSS JOIN entries AS"
             " recipe ON recipe.key = use.key AND recipe.kind IN (3, 4) WHERE use.kind = 5 GROUP BY use.owner");
         rows.next();) {
        const RecipeCount recipes{static_cast<uint64_t>(rows.integer(1)), static_cast<uint64_t>(rows.integer(2))};
        stats.titles.push_back({name_of(database, Kind::title, rows.digest(0)), recipes});
    }
    const auto by_name = [](const auto& a, const auto& b) { return a.name < b.name; };
    std::sort(stats.titles.begin(), stats.titles.end(), by_name);
    std::sort(stats.drivers.begin(), stats.drivers.end(), by_name);
    return stats;
}

}  // namespace planish::cache
