/// The thread that stands between a running device and its cache's folder.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <unordered_map>
#include <variant>

#include "backend/driver_cache.h"
#include "cache/connection.h"
#include "cache/recipe.h"
#include "planish/cache.h"

namespace planish::cache {

/// Queues what is to be kept, and commits it a few times a second. Any thread may call it.
class Journal final : public backend::DriverCache {
public:
    using Recipe = std::variant<std::shared_ptr<const ShaderRecipe>, PipelineRecipe>;

    Journal(const CacheDesc& desc, backend::Device& device);
    ~Journal();

    void record(Recipe recipe);
    Result<> flush();
    /// From now on, nobody waits long for another process.
    void hurry();
    const std::shared_ptr<Patience>& patience() const { return patience_; }

    /// From memory, once the title's translations have been read into it.
    std::shared_ptr<const Bytes> find_translation(const Digest& key);
    void store_translation(const Digest& key, Bytes bytes);

    /// Where it is noted that this driver has compiled a recipe.
    Address compiled_mark(const Digest& recipe) const { return {Kind::compiled, recipe, driver_.address.key}; }
    void mark_compiled(const Digest& recipe) { queue({compiled_mark(recipe)}); }

    std::optional<Bytes> load(const Digest& key) override;
    void store(const Digest& key, Bytes bytes) override;
    std::string scratch_folder() override;

private:
    enum class Phase : uint8_t { opening, opened, preloaded };

    void queue(Entry entry);
    bool remember_translation(const Digest& key, Bytes bytes);
    void wait_for_opening(std::unique_lock<std::mutex>& lock, const std::function<bool()>& is_ready);
    void enter(Phase phase);

    // On its own thread.
    void run();
    void preload_translations();
    void commit_recipes();
    void commit_derived();
    void refresh_lookups();
    Result<> commit(const Connection::Work& work);

    const CacheDesc desc_;
    backend::Device& device_;
    const Digest title_;
    const Entry driver_;
    const std::shared_ptr<Patience> patience_ = std::make_shared<Patience>();

    /// Never held across a disk access, because the context's thread takes it.
    std::mutex mutex_;
    std::condition_variable wake_, progressed_;
    Phase phase_ = Phase::opening;
    bool is_patient_ = true;
    std::vector<Recipe> recipes_;
    std::map<Address, std::shared_ptr<const Entry>> derived_;  ///< Until they are committed.
    std::set<Address> used_;
    std::unordered_map<Digest, std::shared_ptr<const Bytes>> translations_;
    size_t translation_bytes_ = 0;
    uint64_t flushes_asked_ = 0, flushes_done_ = 0;
    Result<> outcome_;
    bool stopping_ = false;

    std::mutex lookups_mutex_;
    std::unique_ptr<Connection> lookups_;  ///< Null while it is being opened.
    std::atomic<bool> lookups_are_stale_ = false;

    std::once_flag scratch_made_;
    std::optional<ScratchFolder> scratch_;

    std::optional<Connection> writer_;
    std::deque<Recipe> unwritten_;  ///< Kept through a failure, to be tried again.
    bool run_has_begun_ = false;
    Result<> recipes_written_, derived_written_;
    std::thread thread_;
};

}  // namespace planish::cache
