#include "cache/journal.h"

#include <fmt/core.h>

#include <algorithm>

#include "cache/retention.h"
#include "cache/stored_recipes.h"
#include "cache/tables.h"
#include "cache/translations.h"

namespace planish::cache {
namespace {

using namespace std::chrono_literals;

/// What a crash can lose. The thread wakes by itself, so that queueing makes no system call.
constexpr auto commit_interval = 250ms;
constexpr auto retry_interval = 5s;
constexpr auto save_interval = 1s;
/// About one compile. An opening or a commit that takes longer is a rebuild, or another process has stopped in it.
constexpr auto lookup_patience = 100ms;
constexpr auto closing_patience = 2s;

/// Other processes wait for a transaction, so each is kept short.
constexpr size_t recipes_at_a_time = 256;
constexpr size_t bytes_at_a_time = 2 << 20;
constexpr size_t max_translation_bytes = 32 << 20;
/// Of a folder that cannot be written, so that a program that makes shaders without end does not keep them all.
constexpr size_t max_unwritten_recipes = 4096;

}  // namespace

Journal::Journal(const CacheDesc& desc, backend::Device& device)
    : desc_(desc),
      device_(device),
      title_(key_of_name(desc.title)),
      driver_(name_entry(Kind::driver, fmt::format("{}; Planish {}", device.driver_identity(), build_identity))) {
    device.use_cache(this);
    thread_ = std::thread([this] { run(); });
}

Journal::~Journal() {
    hurry();
    {
        const std::lock_guard lock(mutex_);
        stopping_ = true;
    }
    wake_.notify_one();
    thread_.join();
    device_.use_cache(nullptr);
}

void Journal::record(Recipe recipe) {
    const std::lock_guard lock(mutex_);
    recipes_.push_back(std::move(recipe));
}

Result<> Journal::flush() {
    std::unique_lock lock(mutex_);
    const uint64_t turn = ++flushes_asked_;
    wake_.notify_one();
    progressed_.wait(lock, [&] { return flushes_done_ >= turn; });
    return outcome_;
}

void Journal::hurry() {
    patience_->limit = closing_patience;
}

std::shared_ptr<const Bytes> Journal::find_translation(const Digest& key) {
    std::unique_lock lock(mutex_);
    wait_for_opening(lock, [&] { return phase_ == Phase::preloaded || translations_.contains(key); });
    const auto found = translations_.find(key);
    if (found == translations_.end()) return nullptr;
    used_.insert({Kind::translation, key, title_});
    return found->second;
}

void Journal::store_translation(const Digest& key, Bytes bytes) {
    remember_translation(key, bytes);
    queue({{Kind::translation, key, title_}, std::move(bytes)});
}

bool Journal::remember_translation(const Digest& key, Bytes bytes) {
    const auto shared = std::make_shared<const Bytes>(std::move(bytes));
    const std::lock_guard lock(mutex_);
    if (translation_bytes_ + shared->size() > max_translation_bytes) return false;
    if (translations_.try_emplace(key, shared).second) translation_bytes_ += shared->size();
    progressed_.notify_all();
    return true;
}

std::optional<Bytes> Journal::load(const Digest& key) {
    const Address address{Kind::driver_data, key, driver_.address.key};
    std::unique_lock lock(mutex_);
    if (const auto queued = derived_.find(address); queued != derived_.end()) {
        const std::shared_ptr<const Entry> entry = queued->second;
        lock.unlock();
        return entry->bytes;
    }
    wait_for_opening(lock, [&] { return phase_ != Phase::opening; });
    lock.unlock();

    std::optional<Bytes> bytes;
    const auto find = [&](Database& database) { bytes = get(database, address); };
    if (const std::lock_guard reading(lookups_mutex_); lookups_ && !lookups_->read_at_once(find))
        lookups_are_stale_ = true;
    lock.lock();
    if (bytes) used_.insert(address);
    return bytes;
}

void Journal::store(const Digest& key, Bytes bytes) {
    queue({{Kind::driver_data, key, driver_.address.key}, std::move(bytes)});
}

void Journal::queue(Entry entry) {
    // It would push out most of the rest.
    if (entry.bytes.size() > desc_.max_bytes / 2) return;
    auto shared = std::make_shared<const Entry>(std::move(entry));
    const std::lock_guard lock(mutex_);
    derived_[shared->address].swap(shared);
}

std::string Journal::scratch_folder() {
    std::call_once(scratch_made_, [&] { scratch_.emplace(); });
    return scratch_.value().path();
}

/// After one wait in vain, nobody waits again.
void Journal::wait_for_opening(std::unique_lock<std::mutex>& lock, const std::function<bool()>& is_ready) {
    if (is_patient_ && !progressed_.wait_for(lock, lookup_patience, is_ready)) is_patient_ = false;
}

void Journal::enter(Phase phase) {
    const std::lock_guard lock(mutex_);
    phase_ = phase;
    progressed_.notify_all();
}

void Journal::run() {
    refresh_lookups();
    enter(Phase::opened);
    writer_.emplace(desc_.folder, patience_);
    preload_translations();
    enter(Phase::preloaded);

    auto saved = std::chrono::steady_clock::now();
    for (bool last = false; !last;) {
        std::unique_lock lock(mutex_);
        const auto is_asked = [&] { return stopping_ || flushes_asked_ != flushes_done_; };
        const bool asked = wake_.wait_for(lock, recipes_written_ ? commit_interval : retry_interval, is_asked);
        const uint64_t turn = flushes_asked_;
        last = stopping_;
        lock.unlock();

        if (const auto now = std::chrono::steady_clock::now(); asked || now - saved >= save_interval) {
            device_.save_to_cache();
            saved = now;
        }
        commit_recipes();
        commit_derived();

        lock.lock();
        outcome_ = recipes_written_ ? derived_written_ : recipes_written_;
        flushes_done_ = turn;
        progressed_.notify_all();
    }
    writer_.reset();
    const std::lock_guard lock(lookups_mutex_);
    lookups_.reset();
}

void Journal::preload_translations() {
    // Without them, programs are only translated again.
    static_cast<void>(writer_.value().read([&](Database& database) {
        for (const Digest& key : list_by_last_use(database, Kind::translation, title_)) {
            std::optional<Bytes> bytes = get(database, {Kind::translation, key, title_});
            if (bytes && !remember_translation(key, std::move(*bytes))) return;
        }
    }));
}

void Journal::commit_recipes() {
    std::vector<Recipe> taken;
    {
        const std::lock_guard lock(mutex_);
        taken.swap(recipes_);
    }
    std::move(taken.begin(), taken.end(), std::back_inserter(unwritten_));

    while (!unwritten_.empty()) {
        const auto end = unwritten_.begin() + std::min<ptrdiff_t>(std::ssize(unwritten_), recipes_at_a_time);
        std::vector<Entry> entries;
        for (auto recipe = unwritten_.begin(); recipe != end; ++recipe) {
            const auto* shader = std::get_if<0>(&*recipe);
            shader ? encode(**shader, entries) : encode(std::get<1>(*recipe), entries);
        }
        recipes_written_ = commit([&](Database& database) {
            if (!run_has_begun_) begin_run(database, desc_.title);
            put_recipes(database, desc_.title, entries);
        });
        if (!recipes_written_) return unwritten_.resize(std::min(unwritten_.size(), max_unwritten_recipes));
        run_has_begun_ = true;
        unwritten_.erase(unwritten_.begin(), end);
    }
}

void Journal::commit_derived() {
    std::vector<std::shared_ptr<const Entry>> entries;
    std::set<Address> used;
    std::unique_lock lock(mutex_);
    for (const auto& queued : derived_) entries.push_back(queued.second);
    used.swap(used_);
    lock.unlock();
    // Their order of last use decides which is evicted first.
    std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) { return a->time < b->time; });

    for (auto begin = entries.begin(); begin != entries.end() || !used.empty(); used.clear()) {
        auto end = begin;
        for (size_t bytes = 0; end != entries.end() && bytes < bytes_at_a_time; ++end) bytes += (*end)->bytes.size();
        const Result<> written = commit([&](Database& database) {
            for (const Address& address : used) touch(database, address);
            for (auto entry = begin; entry != end; ++entry) put(database, **entry);
            put(database, driver_);
        });
        if (!written) {
            // They are dropped, so that a full disk does not fill the memory too.
            if (begin != end) derived_written_ = written;
            end = entries.end();
        }
        begin = end;
    }
    if (entries.empty() && !lookups_are_stale_.exchange(false)) return;
    refresh_lookups();
    lock.lock();
    for (const auto& entry : entries) {
        const auto queued = derived_.find(entry->address);
        if (queued->second == entry) derived_.erase(queued);
    }
}

Result<> Journal::commit(const Connection::Work& work) {
    return writer_.value().write([&](Database& database) {
        work(database);
        evict(database, desc_.max_bytes);
    });
}

/// Opening may take long, so meanwhile load() finds nothing rather than waits.
void Journal::refresh_lookups() {
    const auto probe = [&](Database& database) { contains(database, driver_.address); };
    std::unique_lock lock(lookups_mutex_);
    if (lookups_ && lookups_->read_at_once(probe)) return;
    std::unique_ptr<Connection> connection = std::move(lookups_);
    lock.unlock();
    if (!connection) connection = std::make_unique<Connection>(desc_.folder, patience_of(lookup_patience));
    static_cast<void>(connection->read(probe));
    lock.lock();
    lookups_ = std::move(connection);
}

}  // namespace planish::cache
