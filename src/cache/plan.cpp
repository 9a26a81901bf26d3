#include "cache/plan.h"

#include <deque>

#include "cache/connection.h"
#include "cache/journal.h"
#include "cache/manifest.h"
#include "cache/tables.h"

namespace planish::cache {
namespace {

/// Guesses cost memory and background time for a chance of use, so there is a limit to them.
constexpr int64_t max_guesses = 2000;
constexpr int64_t first_guesses = 16;
constexpr int64_t uses_at_a_time = 256;
/// Past this, the shaders that have been read are forgotten, and read again if a later pipeline needs them.
constexpr size_t max_decoded_bytes = 4 << 20;
/// A plan is read on one of the compiler's workers, which the program's own compiles may be waiting for.
constexpr std::chrono::milliseconds worker_patience{1};

bool gather_entry(Database& database, const Address& address, std::set<Address>& known, std::vector<Entry>& entries) {
    if (known.contains(address)) return true;
    std::optional<Bytes> bytes = get(database, address);
    if (!bytes) return false;
    Entry entry{address, std::move(*bytes)};
    for (const Address& part : parts_of(entry)) {
        if (!gather_entry(database, part, known, entries)) return false;
    }
    known.insert(address);
    entries.push_back(std::move(entry));
    return true;
}

/// A title's recipes: those of its latest run as it used them, then what each earlier run adds, and last those from
/// before the runs that are remembered, in order of first use.
class UseList {
public:
    explicit UseList(const Digest& title) : title_(title) {}

    bool has_ended() const { return ended_; }

    /// May give none without having ended. A Fault leaves the list as it was.
    std::vector<Listed> read_on(Database& database) {
        if (!runs_) runs_ = list(database, Kind::run, title_, {}, INT64_MAX);
        const bool in_run = !runs_->empty();
        const int64_t start = in_run ? runs_->back().time : 0;
        std::vector<Listed> found =
            in_run ? list_uses_between(database, title_, std::max(start, last_.time), until_, uses_at_a_time)
                   : list_uses_until(database, title_, until_, last_, uses_at_a_time);
        if (std::ssize(found) == uses_at_a_time) {
            last_ = found.back();
        } else if (in_run) {
            runs_->pop_back();
            until_ = start;
            last_ = {};
        } else {
            ended_ = true;
        }
        return found;
    }

private:
    const Digest title_;
    std::optional<std::vector<Listed>> runs_;  ///< Those not yet read to their end, the latest last.
    int64_t until_ = INT64_MAX - recipe_lifetime;
    Listed last_;
    bool ended_ = false;
};

class StoredPlan final : public PrewarmPlan {
public:
    StoredPlan(const CacheDesc& desc, Journal* journal, std::function<void(const Error&)> on_error)
        : journal_(journal),
          on_error_(std::move(on_error)),
          title_(key_of_name(desc.title)),
          manifest_paths_(desc.manifests) {
        if (journal) connection_.emplace(desc.folder, patience_of(worker_patience));
    }

    std::optional<Step> next() override {
        held_up_ = false;
        while (steps_.empty()) {
            if (held_up_ || !(read_own_recipe() || read_manifest_entry() || read_guess())) return {};
        }
        Step step = std::move(steps_.front());
        steps_.pop_front();
        return step;
    }

    bool is_held_up() const override { return held_up_; }

    uint64_t remaining() override {
        if (!use_count_) read([&](Database& database) { use_count_ = count(database, Kind::use, title_); });
        list_guesses(max_guesses);
        const uint64_t unlisted = has_unlisted_uses() ? std::max(use_count_.value_or(0), listed_) - listed_ : 0;
        uint64_t total = steps_.size() + uses_.size() + unlisted + guesses_.size();
        for (const ManifestReader& manifest : manifests()) total += manifest.remaining();
        return total;
    }

    void mark_compiled(const Digest& key) override {
        if (journal_) journal_->mark_compiled(key);
    }

    void skip_compiled() override { skips_compiled_ = true; }

private:
    /// False if it is worth another try. A cache that cannot be read, or that stays locked, has nothing to prewarm.
    bool read(const Connection::Work& work) {
        const auto now = Patience::Clock::now();
        if (!connection_ || connection_->read(work)) {
            locked_since_.reset();
            return true;
        }
        if (!locked_since_) locked_since_ = now;
        held_up_ = connection_->was_locked_out() && now - *locked_since_ < journal_->patience()->limit.load();
        if (!held_up_) connection_.reset();
        return !held_up_;
    }

    bool has_unlisted_uses() const { return connection_ && !all_listed_; }

    void list_uses() {
        std::optional<std::vector<Listed>> found;
        if (!read([&](Database& database) { found = use_list_.read_on(database); })) return;
        all_listed_ = !found || use_list_.has_ended();
        if (!found) return;
        for (const Listed& use : *found) uses_.push_back(use.key);
        listed_ += found->size();
    }

    bool is_skipped(Database& database, const Digest& recipe) const {
        return skips_compiled_ && contains(database, journal_->compiled_mark(recipe));
    }

    std::deque<ManifestReader>& manifests() {
        for (const std::string& path : std::exchange(manifest_paths_, {})) {
            Result<ManifestReader> manifest = ManifestReader::open(path);
            manifest ? manifests_.push_back(std::move(*manifest)) : on_error_(manifest.error());
        }
        return manifests_;
    }

    /// A title with no history takes even what one other title has used, earliest first: titles share most in how they
    /// start. Later it takes only what at least two others share.
    void list_guesses(int64_t limit) {
        if (limit <= guess_limit_) return;
        std::vector<Digest> shared;
        const int64_t titles = listed_ || use_count_.value_or(0) ? 2 : 1;
        if (!read([&](Database& database) { shared = list_shared(database, title_, titles, limit); })) return;
        guess_limit_ = limit;
        std::erase_if(shared, [&](const Digest& key) {
            return known_.contains({Kind::shader, key}) || known_.contains({Kind::pipeline, key});
        });
        guesses_.assign(shared.begin(), shared.end());
    }

    // Each returns false once its source has run out.

    bool read_own_recipe() {
        if (!uses_.empty() || !has_unlisted_uses()) return read_recipe(uses_, false);
        list_uses();
        return true;
    }

    bool read_guess() {
        if (guesses_.empty()) list_guesses(guess_limit_ ? max_guesses : first_guesses);
        return read_recipe(guesses_, true);
    }

    bool read_recipe(std::deque<Digest>& keys, bool guess) {
        if (keys.empty()) return false;
        if (decoded_bytes_ > max_decoded_bytes) {
            decoder_ = {};
            known_.clear();
            decoded_bytes_ = 0;
        }
        std::vector<Entry> entries;
        const auto gather_first = [&](Database& database) {
            // One transaction passes over many, since each costs several calls to the system.
            for (int64_t passed = 0; passed < uses_at_a_time && keys.size() > 1; ++passed) {
                if (!is_skipped(database, keys.front())) break;
                keys.pop_front();
            }
            if (!is_skipped(database, keys.front())) gather(database, keys.front(), known_, entries);
        };
        if (read(gather_first)) keys.pop_front();
        for (const Entry& entry : entries) {
            decoded_bytes_ += entry.bytes.size();
            // What a later release wrote and this one cannot read is passed over.
            if (auto step = decoder_.add(entry, RecipeDecoder::Origin::own_cache)) offer(std::move(*step), guess);
        }
        return true;
    }

    bool read_manifest_entry() {
        if (manifests().empty()) return false;
        if (manifests_.front().remaining() == 0) {
            manifests_.pop_front();
            return true;
        }
        Result<ManifestReader::Item> item = manifests_.front().next(decoder_);
        if (!item) {
            on_error_(item.error());
            manifests_.pop_front();
            return true;
        }
        bool skipped = false;
        if (skips_compiled_ && connection_ && item->entry.address.kind != Kind::code)
            connection_->read_at_once([&](Database& database) { skipped = is_skipped(database, item->step.key); });
        if (!skipped) offer(std::move(item->step), false);
        return true;
    }

    void offer(Step step, bool guess) {
        step.guess = guess;
        if (step.shader || step.pipeline) steps_.push_back(std::move(step));
    }

    Journal* const journal_;
    const std::function<void(const Error&)> on_error_;
    const Digest title_;
    std::optional<Connection> connection_;
    std::optional<Patience::Clock::time_point> locked_since_;
    bool held_up_ = false;
    bool skips_compiled_ = false;

    RecipeDecoder decoder_;
    std::set<Address> known_;
    size_t decoded_bytes_ = 0;
    std::deque<Step> steps_;

    UseList use_list_{title_};
    std::deque<Digest> uses_;
    uint64_t listed_ = 0;
    bool all_listed_ = false;
    std::optional<uint64_t> use_count_;

    std::vector<std::string> manifest_paths_;  ///< Those not yet opened.
    std::deque<ManifestReader> manifests_;

    std::deque<Digest> guesses_;
    int64_t guess_limit_ = 0;  ///< Of the last listing.
};

}  // namespace

void gather(Database& database, const Digest& recipe, std::set<Address>& known, std::vector<Entry>& entries) {
    if (!gather_entry(database, {Kind::shader, recipe}, known, entries))
        gather_entry(database, {Kind::pipeline, recipe}, known, entries);
}

std::unique_ptr<PrewarmPlan> make_plan(const CacheDesc& desc, Journal* journal,
                                       std::function<void(const Error&)> on_error) {
    return std::make_unique<StoredPlan>(desc, journal, std::move(on_error));
}

}  // namespace planish::cache
