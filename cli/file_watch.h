/// Tells when files are saved. It polls, which also follows editors that save by renaming, and network folders.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace planish::cli {

/// What changes when a file is written, replaced, made or removed.
struct FileStamp {
    static FileStamp of(const std::string& path);
    bool operator==(const FileStamp&) const = default;

    std::filesystem::file_time_type written;
    uint64_t size = 0;
    uint64_t inode = 0;
};

class FileWatch {
public:
    /// From now on SIGINT and SIGTERM end wait(). A second one ends the program.
    FileWatch();

    /// Call it after reading the files. One that was saved since the last wait() counts as changed.
    void watch(const std::vector<std::string>& paths);

    enum class Event : uint8_t { saved, timed_out, interrupted };

    /// Returns once the files have changed and come to rest.
    Event wait(std::optional<std::chrono::milliseconds> limit);

private:
    bool restamp();

    std::map<std::string, FileStamp> stamps_;
    std::filesystem::file_time_type reading_since_;
};

}  // namespace planish::cli
