#include "backend/metal/compile/archives.h"

#include <fmt/core.h>

#include <cstdio>
#include <fstream>

#include "base/file.h"

namespace planish::backend::metal {
namespace {

constexpr size_t largest_archive = 256 << 20;

}  // namespace

void Archives::use(DriverCache* cache) {
    const std::lock_guard lock(saving_);
    cache_ = cache;
}

/// Empty if there is nowhere to write.
std::string Archives::scratch_path() {
    const std::string folder = cache()->scratch_folder();
    return folder.empty() ? "" : fmt::format("{}/{}.metallib", folder, files_++);
}

void Archives::open(const Digest& key, const std::function<void(NSURL*)>& read) {
    const auto bytes = cache()->load(key);
    const std::string path = bytes ? scratch_path() : "";
    if (path.empty()) return;
    std::ofstream file(path, std::ios::binary);
    file.write(reinterpret_cast<const char*>(bytes->data()), static_cast<std::streamsize>(bytes->size()));
    file.close();
    if (file) read(NSURL::fromPath(to_ns(path)));
    std::remove(path.c_str());
}

void Archives::keep(const Digest& key, Ref<NSObject> gathered) {
    const std::lock_guard lock(mutex_);
    unsaved_.emplace_back(key, std::move(gathered));
}

void Archives::save(const std::function<bool(NSObject*, NSURL*)>& write) {
    const std::lock_guard saving(saving_);
    std::unique_lock lock(mutex_);
    const auto taken = std::exchange(unsaved_, {});
    lock.unlock();
    for (const auto& [key, gathered] : taken) {
        const Pool pool;
        const std::string path = cache() ? scratch_path() : "";
        if (path.empty()) return;
        if (write(gathered, NSURL::fromPath(to_ns(path)))) {
            if (const auto read = read_file(path, largest_archive); read && read->size() <= largest_archive) {
                const auto bytes = std::as_bytes(std::span(*read));
                cache()->store(key, {bytes.begin(), bytes.end()});
            }
        }
        std::remove(path.c_str());
    }
}

}  // namespace planish::backend::metal
