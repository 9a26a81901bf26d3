/// Removes the work folder that Metal leaves for each archive that it builds.
///
/// Metal makes a `gpuarchiver-*` folder in `com.apple.gpuarchiver`, never removes it, and does not say which one it is.
/// Source: nxnative's scripts/clean_metal_cache.py.
#pragma once

#include <filesystem>
#include <set>

namespace planish::backend::metal {

/// This app's own `com.apple.gpuarchiver`. Empty for a program with no bundle identifier, which shares that folder with
/// all other such programs. It needs a Pool.
std::filesystem::path find_archiver_root();

/// Spans the building of one archive, whose folder is then the one that has appeared.
class ArchiverFolder {
public:
    /// Locks `root` against every other Planish in the app's processes, without waiting.
    explicit ArchiverFolder(std::filesystem::path root);
    ArchiverFolder(const ArchiverFolder&) = delete;
    ArchiverFolder& operator=(const ArchiverFolder&) = delete;
    ~ArchiverFolder();

    /// If not, build nothing.
    bool is_locked() const { return is_locked_; }
    /// Call it once the archive is released. False if the folder stays. It does if several have appeared, since the app
    /// may be building an archive of its own.
    bool remove() const;

private:
    std::set<std::filesystem::path> list() const;

    std::filesystem::path root_;
    int descriptor_ = -1;
    bool is_locked_ = false;
    std::set<std::filesystem::path> before_;
};

}  // namespace planish::backend::metal
