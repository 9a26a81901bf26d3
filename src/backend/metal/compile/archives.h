/// Carries Metal's archives, which are files, in and out of the cache, which holds bytes.
///
/// Each program has an archive of its own. Archives cannot be merged or trimmed, so one for all could neither be shared
/// between processes nor evicted from, and a damaged byte would cost every pipeline.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "backend/driver_cache.h"
#include "backend/metal/gpu.h"

namespace planish::backend::metal {

/// Any thread but the context's may call it.
class Archives {
public:
    void use(DriverCache* cache);
    /// Null if there is none.
    DriverCache* cache() const { return cache_; }

    /// Calls `read` with the archive that was saved under the key, if there is one. The file lasts for the call.
    void open(const Digest& key, const std::function<void(NSURL*)>& read);
    /// Keeps an MTLBinaryArchive or a serializer for save(), so that no draw waits while it is written.
    void keep(const Digest& key, Ref<NSObject> gathered);
    /// `write` puts what was kept in a file, and says whether it could.
    void save(const std::function<bool(NSObject* gathered, NSURL* file)>& write);

private:
    std::string scratch_path();

    std::atomic<DriverCache*> cache_ = nullptr;
    std::atomic<uint64_t> files_ = 0;
    std::mutex saving_, mutex_;
    std::vector<std::pair<Digest, Ref<NSObject>>> unsaved_;
};

}  // namespace planish::backend::metal
