#include "cache/plan.h"

#include <deque>

#include "cache/connection.h"
#include "cache/manifest.h"
#include "cache/tables.h"

namespace planish::cache {
namespace {

/// Guesses cost memory and background time for a chance of use, so there is a limit to them.
constexpr int64_t max_guesses = 2000;
constexpr int64_t first_guesses = 16;
constexpr int64_t uses_at_a_time = 256;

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

class StoredPlan final : public pipeline::PrewarmPlan {
public:
    StoredPlan(const CacheDesc& desc, std::shared_ptr<Patience> patience, const backend::Device& device,
               std::function<void(const Error&)> on_error)
        : device_(device),
          on_error_(std::move(on_error)),
          title_(key_of_name(desc.title)),
          manifest_paths_(desc.manifests) {
        if (desc.mode == CacheMode::on) connection_.emplace(desc.folder, std::move(patience));
    }

    std::optional<Step> next() override {
        while (steps_.empty()) {
            if (!read_own_recipe() && !read_manifest_entry() && !read_guess()) return {};
        }
        Step step = std::move(steps_.front());
        steps_.pop_front();
        return step;
    }

    uint64_t remaining() override {
        list_uses();
        list_guesses(max_guesses);
        if (!use_count_) read([&](Database& database) { use_count_ = count(database, Kind::use, title_); });
        const uint64_t unlisted = all_listed_ ? 0 : std::max(use_count_.value_or(0), listed_) - listed_;
        uint64_t total = steps_.size() + uses_.size() + unlisted + guesses_.size();
        for (const ManifestReader& manifest : manifests()) total += manifest.remaining();
        return total;
    }

private:
    /// A cache that cannot be read has nothing to prewarm.
    void read(const Connection::Work& work) {
        if (connection_ && !connection_->read(work)) connection_.reset();
    }

    void list_uses() {
        if (!uses_.empty() || all_listed_) return;
        std::vector<Listed> found;
        read([&](Database& database) { found = list(database, Kind::use, title_, last_listed_, uses_at_a_time); });
        for (const Listed& use : found) uses_.push_back(use.key);
        listed_ += found.size();
        all_listed_ = std::ssize(found) < uses_at_a_time;
        if (!found.empty()) last_listed_ = found.back();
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
        read([&](Database& database) { shared = list_shared(database, title_, listed_ ? 2 : 1, limit); });
        guess_limit_ = limit;
        std::erase_if(shared, [&](const Digest& key) {
            return known_.contains({Kind::shader, key}) || known_.contains({Kind::pipeline, key});
        });
        guesses_.assign(shared.begin(), shared.end());
    }

    // Each returns false once its source has run out.

    bool read_own_recipe() {
        list_uses();
        return read_recipe(uses_, false);
    }

    bool read_guess() {
        if (guesses_.empty()) list_guesses(guess_limit_ ? max_guesses : first_guesses);
        return read_recipe(guesses_, true);
    }

    bool read_recipe(std::deque<Digest>& keys, bool guess) {
        if (keys.empty()) return false;
        std::vector<Entry> entries;
        read([&](Database& database) { gather(database, keys.front(), known_, entries); });
        keys.pop_front();
        for (const Entry& entry : entries) {
            // What a later release wrote and this one cannot read is passed over.
            if (auto step = decoder_.add(entry, RecipeDecoder::Origin::own_cache)) offer(std::move(*step), guess);
        }
        return true;
    }

    bool read_manifest_entry() {
        if (manifests().empty()) return false;
        if (manifests_.front().remaining() != 0) {
            Result<ManifestReader::Item> item = manifests_.front().next(decoder_);
            if (item) return offer(std::move(item->step), false), true;
            on_error_(item.error());
        }
        manifests_.pop_front();
        return true;
    }

    void offer(Step step, bool guess) {
        step.guess = guess;
        if ((step.shader || step.pipeline) && suits(device_, step)) steps_.push_back(std::move(step));
    }

    const backend::Device& device_;
    const std::function<void(const Error&)> on_error_;
    const Digest title_;
    std::optional<Connection> connection_;
    RecipeDecoder decoder_;
    std::set<Address> known_;
    std::deque<Step> steps_;

    std::deque<Digest> uses_;
    Listed last_listed_;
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

std::unique_ptr<pipeline::PrewarmPlan> make_plan(const CacheDesc& desc, std::shared_ptr<Patience> patience,
                                                 const backend::Device& device,
                                                 std::function<void(const Error&)> on_error) {
    return std::make_unique<StoredPlan>(desc, std::move(patience), device, std::move(on_error));
}

}  // namespace planish::cache
