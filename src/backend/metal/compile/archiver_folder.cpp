#include "backend/metal/compile/archiver_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>

#include "backend/metal/binding/binding.h"

namespace planish::backend::metal {

std::filesystem::path find_archiver_root() {
    constexpr int darwin_user_cache_dir = 65538;  // _CS_DARWIN_USER_CACHE_DIR, in Apple's unistd.h.
    std::array<char, 1024> caches{};
    const size_t length = confstr(darwin_user_cache_dir, caches.data(), caches.size());
    mtl::NSString* app = mtl::NSBundle::mainBundle()->identifier();
    if (length == 0 || length > caches.size() || !app || !*app->utf8()) return {};
    return std::filesystem::path(caches.data()) / app->utf8() / "com.apple.gpuarchiver";
}

ArchiverFolder::ArchiverFolder(std::filesystem::path root) : root_(std::move(root)) {
    std::error_code ignored;
    std::filesystem::create_directories(root_, ignored);
    descriptor_ = ::open(root_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    is_locked_ = descriptor_ >= 0 && flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
    if (is_locked_) before_ = list();
}

ArchiverFolder::~ArchiverFolder() {
    // A forked child would keep the lock beyond close().
    if (is_locked_) flock(descriptor_, LOCK_UN);
    if (descriptor_ >= 0) ::close(descriptor_);
}

bool ArchiverFolder::remove() const {
    std::set<std::filesystem::path> appeared = list();
    for (const std::filesystem::path& older : before_) appeared.erase(older);
    if (appeared.size() != 1) return appeared.empty();
    std::error_code failure;
    std::filesystem::remove_all(*appeared.begin(), failure);
    return !failure;
}

std::set<std::filesystem::path> ArchiverFolder::list() const {
    std::set<std::filesystem::path> folders;
    std::error_code failure;
    for (std::filesystem::directory_iterator entry(root_, failure), end; !failure && entry != end;
         entry.increment(failure)) {
        if (entry->path().filename().string().starts_with("gpuarchiver-")) folders.insert(entry->path());
    }
    return folders;
}

}  // namespace planish::backend::metal
