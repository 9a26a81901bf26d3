// The calls behind `planish cache`.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "cache/connection.h"
#include "cache/manifest.h"
#include "cache/plan.h"
#include "cache/retention.h"
#include "cache/tables.h"

namespace planish {
namespace {

RecipeCount count_recipes(std::span<const cache::Entry> entries) {
    RecipeCount count;
    for (const cache::Entry& entry : entries) {
        count.shaders += entry.address.kind == cache::Kind::shader;
        count.pipelines += entry.address.kind == cache::Kind::pipeline;
    }
    return count;
}

}  // namespace

Result<CacheStats> cache_stats(const std::string& folder) {
    CacheStats stats;
    const Result<> read =
        cache::Connection(folder).read([&](cache::Database& database) { stats = summarise(database); });
    if (!read) return read.error();
    for (const std::string& file : cache::Folder(folder).all_files()) stats.file_bytes += cache::size_of_file(file);
    return stats;
}

Result<Manifest> export_cache(const std::string& folder, std::string_view title) {
    std::vector<cache::Entry> entries;
    std::set<cache::Address> known;
    const Result<> read = cache::Connection(folder).read([&](cache::Database& database) {
        for (const cache::Listed& use : list(database, cache::Kind::use, cache::key_of_name(title), {}, INT64_MAX))
            gather(database, use.key, known, entries);
    });
    if (!read) return read.error();
    // One recipe that an import refuses would spoil the whole manifest.
    cache::RecipeDecoder decoder;
    std::erase_if(entries, [&](const cache::Entry& entry) {
        return !decoder.add(entry, cache::RecipeDecoder::Origin::manifest);
    });
    return Manifest{write_manifest(entries), count_recipes(entries)};
}

Result<RecipeCount> import_cache(const std::string& folder, std::string_view title, const std::string& path) {
    Result<cache::ManifestReader> manifest = cache::ManifestReader::open(path);
    if (!manifest) return manifest.error();
    std::vector<cache::Entry> entries;
    for (cache::RecipeDecoder decoder; manifest->remaining() != 0;) {
        Result<cache::ManifestReader::Item> item = manifest->next(decoder);
        if (!item) return item.error();
        entries.push_back(std::move(item->entry));
    }
    const Result<> written = cache::Connection(folder).write([&](cache::Database& database) {
        begin_run(database, title);
        put_recipes(database, title, entries);
    });
    if (!written) return written.error();
    return count_recipes(entries);
}

Result<> clear_cache(const std::string& folder) {
    if (access(folder.c_str(), F_OK) != 0 && errno == ENOENT) return {};
    try {
        cache::Patience patience;
        const cache::FolderLock lock(folder, patience);
        for (const std::string& file : cache::Folder(folder).all_files()) {
            if (unlink(file.c_str()) != 0) throw cache::Fault(std::generic_category().message(errno));
        }
        return {};
    } catch (const cache::Fault& fault) {
        return Error{ErrorCode::file_unwritable,
                     fmt::format("cannot clear the cache in '{}': {}", folder, fault.what())};
    }
}

}  // namespace planish
