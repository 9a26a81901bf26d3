// Any bytes are refused with a message, or give recipes that read back once written again.
#include <cstdlib>
#include <sstream>

#include "cache/manifest.h"
#include "shader/serial/bytes.h"

namespace {

using namespace planish;

/// Returns the entries of the recipes that it could read, and whether that was all.
bool read_all(const std::string& bytes, std::vector<cache::Entry>& again) {
    auto manifest = cache::ManifestReader::open(std::make_unique<std::istringstream>(bytes), "input");
    if (!manifest) return false;
    for (cache::RecipeDecoder decoder; manifest->remaining() != 0;) {
        const auto item = manifest->next(decoder);
        if (!item && item.error().message.empty()) std::abort();
        if (!item) return false;
        if (item->step.shader) cache::encode(*item->step.shader, again);
        if (const auto& pipeline = item->step.pipeline) cache::encode(*pipeline, again);
    }
    return true;
}

/// The same entries with their checksums put right, so that mutations reach the decoders.
std::string with_sound_checksums(std::span<const std::byte> bytes) {
    constexpr size_t file_header = 20, entry_header = 13;
    std::vector<cache::Entry> entries;
    for (size_t at = file_header; at + entry_header <= bytes.size();) {
        std::pair<uint8_t, uint32_t> start;
        if (!serial::Reader(bytes.subspan(at)).read(start)) break;
        at += entry_header;
        const auto body = bytes.subspan(at, std::min<size_t>(start.second, bytes.size() - at));
        entries.push_back({{static_cast<cache::Kind>(start.first)}, {body.begin(), body.end()}});
        at += body.size();
    }
    return cache::write_manifest(entries);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const auto bytes = std::as_bytes(std::span(data, size));
    const std::string given(reinterpret_cast<const char*>(data), size), mended = with_sound_checksums(bytes);
    std::vector<cache::Entry> recipes, ignored;
    if (mended != given) read_all(given, ignored);
    read_all(mended, recipes);
    if (!read_all(cache::write_manifest(recipes), ignored)) std::abort();

    // A damaged database is searched for chunks in the same way.
    cache::Assembler([](const cache::Entry&) {}).scan(bytes);
    return 0;
}
