/// Carries Metal's archives, which are files, in and out of the cache, which holds bytes.
///
/// Each program has an archive of its own. Archives cannot be merged or trimmed, so one for all could neither be shared
/// between processes nor evicted from, and a damaged byte would cost every pipeline.
#pragma once

#include <atomic>
#include <deque>
#include <filesystem>
#include <functional>
#include <mutex>
#include <shared_mutex>
#include <string>

#include "backend/driver_cache.h"
#include "backend/metal/compile/program.h"

namespace planish::backend::metal {

/// Held around each call that makes a pipeline, by every device in the process. Serializing an archive during such a
/// call can crash (nxnative's issue 2513).
[[nodiscard]] std::shared_lock<std::shared_mutex> hold_off_serializing();

/// The calls that write an archive.
class ArchiveWriter {
public:
    /// Compiles the program into a new MTLBinaryArchive or serializer. Nil on failure.
    virtual Ref<NSObject> gather(const Program& program) = 0;
    virtual bool serialize(NSObject* gathered, NSURL* file) = 0;

protected:
    ~ArchiveWriter() = default;
};

/// Any thread but the context's may call it.
class Archives {
public:
    void use(DriverCache* cache);
    /// Null if there is none.
    DriverCache* cache() const { return cache_; }

    /// Calls `read` with the archive that was saved under the key, if there is one. The file lasts for the call.
    void open(const Digest& key, const std::function<void(NSURL*)>& read);
    /// Leaves the program for save(), so that no draw waits while its archive is built.
    void queue(const Program& program);
    /// Archives some of the queue, unless pipelines are compiling. A later run queues again what this one never saved.
    void save(ArchiveWriter& writer);

private:
    /// False if it must be tried later.
    bool save_one(ArchiveWriter& writer, const Program& program);
    std::string scratch_path();

    std::atomic<DriverCache*> cache_ = nullptr;
    std::atomic<uint64_t> files_ = 0;
    std::atomic<bool> can_save_ = false;  ///< The folders that Metal leaves behind can be removed.
    std::mutex saving_, mutex_;
    std::filesystem::path archiver_root_;
    std::deque<Program> unsaved_;
};

}  // namespace planish::backend::metal
