/// Archives, which here hold only the identities of what was compiled, and the time that compiling takes.
#pragma once

#include <filesystem>
#include <mutex>
#include <set>

#include "metal_simulator/objc/foundation.h"

namespace planish::simulator {

/// An MTLBinaryArchive, an MTL4Archive or an MTL4PipelineDataSetSerializer.
struct Archive : Object {
    bool holds(const std::string& identity);
    void add(const std::string& identity);

    std::mutex mutex;
    std::set<std::string> digests;
    std::filesystem::path work_folder;  ///< Made by the first addition.
};

/// An MTL4Compiler.
struct Compiler : Object {
    Compiler();
    ~Compiler() override;

    Ref<Archive> serializer;
};

/// Counts a compile. While Settings::compile_times is on, the scope lasts as long as Apple's compiler takes.
class CompileTime {
public:
    CompileTime(std::atomic<uint64_t>& count, std::chrono::microseconds duration);
    CompileTime(const CompileTime&) = delete;
    CompileTime& operator=(const CompileTime&) = delete;
    ~CompileTime();

private:
    Clock::time_point end_;
};

/// Spans a call that makes a pipeline, or one that serializes an archive. The two kinds may not overlap.
class Activity {
public:
    enum Kind : uint8_t { compiling, serializing };

    explicit Activity(Kind kind);
    Activity(const Activity&) = delete;
    Activity& operator=(const Activity&) = delete;
    ~Activity();

private:
    Kind kind_;
};

/// Where a pipeline or a binary function may be found, and where it goes once it is compiled.
struct ArchiveUse {
    std::vector<Ref<Archive>> archives;
    bool must_hit = false;
    Archive* gatherer = nullptr;
};

/// Takes the time of finding or of compiling something, which `compiles` counts, while `make` makes it. False if
/// `make` is, or if it is in no archive and must be.
bool find_or_compile(const std::string& identity, const ArchiveUse& lookup, std::atomic<uint64_t>& compiles,
                     const std::function<bool()>& make, Object** error);

/// 32 digits.
std::string digest_text(std::string_view text);

void define_archives();

}  // namespace planish::simulator
