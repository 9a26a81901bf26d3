#include "backend/metal/compile/archives.h"

#include <fmt/core.h>

#include <chrono>
#include <cstdio>
#include <fstream>
#include <thread>

#include "backend/metal/compile/archiver_folder.h"
#include "base/file.h"

namespace planish::backend::metal {
namespace {

constexpr size_t largest_archive = 256 << 20;
/// These bound the time that one save() takes from the cache's thread or from shutdown, and the memory of the queue.
constexpr size_t archives_per_save = 32, longest_queue = 4096;

std::shared_mutex& serializer_mutex() {
    static auto& mutex = *new std::shared_mutex;  // A device may outlive the static objects.
    return mutex;
}

/// Owns the lock if a moment with no compile comes soon. It polls, because a waiting writer may keep new readers out.
std::unique_lock<std::shared_mutex> hold_off_compiling() {
    std::unique_lock lock(serializer_mutex(), std::try_to_lock);
    for (int tries = 0; !lock && tries < 25; ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
        (void)lock.try_lock();
    }
    return lock;
}

/// Leaves no file if Metal refuses. False if compiles kept it from serializing. Metal's objects are gone afterwards.
bool build_archive(ArchiveWriter& writer, const Program& program, const std::string& path) {
    const Pool pool;
    auto compiling = hold_off_serializing();
    const Ref<NSObject> gathered = writer.gather(program);
    compiling.unlock();
    if (!gathered) return true;
    const auto serializing = hold_off_compiling();
    if (!serializing) return false;
    if (!writer.serialize(gathered, NSURL::fromPath(to_ns(path)))) std::remove(path.c_str());
    return true;
}

}  // namespace

std::shared_lock<std::shared_mutex> hold_off_serializing() {
    return std::shared_lock(serializer_mutex());
}

void Archives::use(DriverCache* cache) {
    const std::lock_guard lock(saving_);
    const Pool pool;
    cache_ = cache;
    archiver_root_ = cache ? find_archiver_root() : std::filesystem::path();
    can_save_ = !archiver_root_.empty();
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

void Archives::queue(const Program& program) {
    const std::lock_guard lock(mutex_);
    if (!can_save_ || unsaved_.size() == longest_queue) return;
    Program& queued = unsaved_.emplace_back(program);
    queued.desc.vertex = nullptr;  // The shaders may be gone by then.
    queued.desc.pixel = nullptr;
}

void Archives::save(ArchiveWriter& writer) {
    const std::lock_guard saving(saving_);
    for (size_t saved = 0; can_save_ && saved < archives_per_save; ++saved) {
        std::unique_lock lock(mutex_);
        if (unsaved_.empty()) return;
        const Program& next = unsaved_.front();  // Appending to a deque moves nothing.
        lock.unlock();
        const Pool pool;
        if (!save_one(writer, next)) return;
        lock.lock();
        unsaved_.pop_front();
    }
}

bool Archives::save_one(ArchiveWriter& writer, const Program& program) {
    if (!hold_off_compiling()) return false;  // Compiles that draws wait for come first.
    const std::string path = scratch_path();
    const ArchiverFolder folder(archiver_root_);
    if (path.empty() || !folder.is_locked()) return false;
    const bool finished = build_archive(writer, program, path);
    can_save_ = folder.remove();
    if (const auto read = read_file(path, largest_archive); read && read->size() <= largest_archive) {
        const auto bytes = std::as_bytes(std::span(*read));
        cache()->store(program.digest(), {bytes.begin(), bytes.end()});
    }
    std::remove(path.c_str());
    return finished;
}

}  // namespace planish::backend::metal
