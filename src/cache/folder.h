/// The files in a cache's folder, and the lock that guards them.
#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "cache/entry.h"
#include "cache/patience.h"

namespace planish::cache {

/// Held by whoever writes, repairs, moves or removes the database, and let go of by the kernel when a process dies.
/// Between machines that share the folder only SQLite's own locks hold, and they keep each transaction whole. Throws a
/// Fault if the folder is missing, or another process holds on for too long.
class FolderLock {
public:
    FolderLock(const std::string& folder, Patience& patience);
    FolderLock(const FolderLock&) = delete;
    FolderLock& operator=(const FolderLock&) = delete;
    ~FolderLock();

private:
    int descriptor_ = -1;
    sigset_t mask_{};
};

/// Each version of the format has names of its own, so no release ever touches a later one's files.
struct Folder {
    explicit Folder(std::string folder);

    /// False too if it cannot be seen into.
    bool holds_no_cache() const;
    /// Renames a file, if it exists, to be salvaged.
    void set_aside(const std::string& file) const;
    std::vector<std::string> set_aside_files() const;
    /// The files of every version.
    std::vector<std::string> all_files() const;
    /// Whether the log goes on to a commit after its first `frames`, which SQLite drops with a damaged frame.
    bool log_commits_after(int frames) const;

    std::string path;
    std::string database;
    std::string rollback_journal;
    std::string log;  ///< The write-ahead log of Planish 0.1.
    std::string log_index;
};

/// Zero if it is missing.
uint64_t size_of_file(const std::string& path);

/// Gives the assembler every part of a file that can be read.
void scan_file(const std::string& path, Assembler& assembler);

/// A private folder in the system's temporary one. Making it removes those that dead processes left.
class ScratchFolder {
public:
    ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    /// Empty if it could not be made.
    const std::string& path() const { return path_; }

private:
    std::string path_;
    int descriptor_ = -1;
};

}  // namespace planish::cache
