#include "metal_simulator/metal/archives.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>
#include <thread>

#include "metal_simulator/metal/resources.h"
#include "metal_simulator/metal/system_folders.h"

namespace planish::simulator {
namespace {

/// The first is PPSSPP's published figure for an M1. Apple gives none for the second, so that is a guess.
constexpr std::chrono::microseconds pipeline_time{5000}, archive_time{500};

constexpr size_t digest_digits = 32;

std::atomic<int> live_compilers = 0;
std::array<std::atomic<int>, 2> activities;  ///< By Activity::Kind.

struct ArchiveDescriptor : Object {
    Ref<String> url;
};

struct SerializerDescriptor : Object {
    UInteger configuration = 0;
};

struct CompilerDescriptor : Object {
    Ref<Archive> serializer;
};

/// An archive suits one GPU.
std::string archive_heading() {
    return fmt::format("archive for simulated GPU {}\n", static_cast<int>(settings().gpu.load()));
}

/// The heading, the entries' digests, and a digest of those.
bool write_archive(Archive& archive, String& url, Object** error) {
    const std::lock_guard lock(archive.mutex);
    const Activity activity(Activity::serializing);
    if (archive.digests.empty()) {
        report(error, "The archive is empty");
        return false;
    }
    require(archive.work_folder.empty() || std::filesystem::exists(archive.work_folder), Rule::archiver_folder,
            "it was removed before its archive was serialized");
    std::string entries;
    for (const std::string& digest : archive.digests) entries += digest;
    std::ofstream file(url.text, std::ios::binary);
    file << archive_heading() << entries << digest_text(entries) << std::flush;
    if (!file) report(error, "Cannot write " + url.text);
    return file.good();
}

Ref<Archive> read_archive(const char* class_name, const String& url, Object** error) {
    require(url.is("NSURL"), Rule::wrong_class, "given {}", url);
    std::ostringstream read;
    read << std::ifstream(url.text, std::ios::binary).rdbuf();
    std::string text = read.str();
    if (!text.starts_with(archive_heading())) return report(error, "Invalid file: " + url.text);
    text.erase(0, archive_heading().size());
    const size_t end = text.size() - std::min(text.size(), digest_digits);
    require(digest_text(text.substr(0, end)) == text.substr(end), Rule::damaged_archive, "{}", url.text);
    Ref<Archive> archive = make<Archive>(class_name);
    for (size_t at = 0; at < end; at += digest_digits) archive->digests.insert(text.substr(at, digest_digits));
    return archive;
}

}  // namespace

std::string digest_text(std::string_view text) {
    const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

bool Archive::holds(const std::string& identity) {
    const std::lock_guard lock(mutex);
    return digests.contains(digest_text(identity));
}

void Archive::add(const std::string& identity) {
    const std::lock_guard lock(mutex);
    digests.insert(digest_text(identity));
    if (work_folder.empty()) work_folder = make_archiver_folder();
}

Compiler::Compiler() {
    const int alive = ++live_compilers;
    require(alive == 1 || macos_version() >= 27, Rule::one_compiler, "{} are alive", alive);
}

Compiler::~Compiler() {
    --live_compilers;
}

Activity::Activity(Kind kind) : kind_(kind) {
    ++activities[kind];
    require(activities[kind == compiling ? serializing : compiling] == 0, Rule::archive_race, "on another thread");
}

Activity::~Activity() {
    --activities[kind_];
}

CompileTime::CompileTime(std::atomic<uint64_t>& count, std::chrono::microseconds duration)
    : end_(Clock::now() + duration) {
    ++count;
}

CompileTime::~CompileTime() {
    if (!settings().compile_times) return;
    const auto late = std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - end_).count();
    if (late > 0) counts().overrun_us += late;
    std::this_thread::sleep_until(end_);
}

bool find_or_compile(const std::string& identity, const ArchiveUse& lookup, std::atomic<uint64_t>& compiles,
                     const std::function<bool()>& make, Object** error) {
    const bool hit = std::ranges::any_of(lookup.archives, [&](Archive* archive) { return archive->holds(identity); });
    if (!hit && lookup.must_hit) {
        report(error, "Unable to find it in the archives");
        return false;
    }
    const Activity activity(Activity::compiling);
    const std::string digest = digest_text(archive_heading() + identity);
    // The archiver is a compiler of its own, which the system's cache is not known to help.
    const bool cached = !lookup.gatherer && settings().caches_pipelines && system_has_compiled(digest);
    std::atomic<uint64_t>& count = hit               ? counts().archive_hits
                                   : lookup.gatherer ? counts().archived
                                   : cached          ? counts().cached_pipelines
                                                     : compiles;
    const CompileTime time(count, hit || cached ? archive_time : pipeline_time);
    const bool made = make();
    if (made && !cached) add_to_system_cache(digest);
    if (made && lookup.gatherer) lookup.gatherer->add(identity);
    return made;
}

void define_archives() {
    define_class<ArchiveDescriptor>("MTLBinaryArchiveDescriptor").setter<&ArchiveDescriptor::url>("setUrl:");
    define_protocol<Archive>("MTLBinaryArchive").method<write_archive>("serializeToURL:error:");
    define_class<SerializerDescriptor>("MTL4PipelineDataSetSerializerDescriptor")
        .choice<&SerializerDescriptor::configuration, 3>("setConfiguration:");
    define_protocol<Archive>("MTL4PipelineDataSetSerializer")
        .method("serializeAsArchiveAndFlushToURL:error:", [](Archive& self, String& url, Object** error) {
            const bool written = write_archive(self, url, error);
            const std::lock_guard lock(self.mutex);
            self.digests.clear();
            return written;
        });
    define_protocol<Archive>("MTL4Archive");
    define_class<CompilerDescriptor>("MTL4CompilerDescriptor")
        .setter<&CompilerDescriptor::serializer>("setPipelineDataSetSerializer:");
    define_protocol<Compiler>("MTL4Compiler");
    Methods<Object>{"MTLDevice"}
        .method("newBinaryArchiveWithDescriptor:error:",
                [](Object&, ArchiveDescriptor& descriptor, Object** error) {
                    const String* url = descriptor.url;
                    return url ? read_archive("MTLBinaryArchive", *url, error) : make<Archive>("MTLBinaryArchive");
                })
        .metal4()
        .method("newArchiveWithURL:error:",
                [](Object&, String& url, Object** error) { return read_archive("MTL4Archive", url, error); })
        .method("newPipelineDataSetSerializerWithDescriptor:",
                [](Object&, SerializerDescriptor& descriptor) {
                    require(descriptor.configuration & 2, Rule::bad_enumerator, "only binaries make an archive");
                    return make<Archive>("MTL4PipelineDataSetSerializer");
                })
        .method("newCompilerWithDescriptor:error:", [](Object&, CompilerDescriptor& descriptor, Object**) {
            Ref<Compiler> compiler = make<Compiler>("MTL4Compiler");
            compiler->serializer = descriptor.serializer;
            return compiler;
        });
}

}  // namespace planish::simulator
