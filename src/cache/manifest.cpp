#include "cache/manifest.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "shader/serial/bytes.h"

namespace planish::cache {
namespace {

/// As in PNG's signature, the odd bytes show a transfer that took the file for text.
constexpr std::array<uint8_t, 12> manifest_magic{0x89, 'P', 'L', 'N', 'M', 'A', 'N', 'I', '\r', '\n', 0x1A, '\n'};
constexpr uint32_t manifest_version = 1;

/// The magic, the version, and how many shaders and pipelines follow.
using ManifestHeader = std::tuple<std::array<uint8_t, 12>, uint32_t, uint32_t>;
/// The kind, the size and the checksum of the bytes that follow.
using RecordHeader = std::tuple<uint8_t, uint32_t, uint64_t>;

uint64_t checksum_of_record(uint8_t kind, const Bytes& bytes) {
    return digest_of(bytes).low ^ kind;
}

constexpr std::string_view cut_short = "is cut short";

}  // namespace

std::string write_manifest(std::span<const Entry> entries) {
    // A code that no shader follows is of no use.
    while (!entries.empty() && entries.back().address.kind == Kind::code) entries = entries.first(entries.size() - 1);
    std::string manifest;
    const auto append = [&](const Bytes& bytes) {
        manifest.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    };
    const auto is_recipe = [](const Entry& entry) { return entry.address.kind != Kind::code; };
    append(serial::to_bytes(
        ManifestHeader(manifest_magic, manifest_version, std::count_if(entries.begin(), entries.end(), is_recipe))));
    for (const Entry& entry : entries) {
        const auto kind = static_cast<uint8_t>(entry.address.kind);
        append(serial::to_bytes(RecordHeader(kind, entry.bytes.size(), checksum_of_record(kind, entry.bytes))));
        append(entry.bytes);
    }
    return manifest;
}

Result<ManifestReader> ManifestReader::open(const std::string& path) {
    std::error_code error;
    const bool is_folder = std::filesystem::is_directory(path, error);
    auto file = std::make_unique<std::ifstream>(path, std::ios::binary);
    if (!*file || is_folder) {
        return Error{
            ErrorCode::file_unreadable,
            fmt::format("cannot read '{}': {}", path, std::generic_category().message(is_folder ? EISDIR : errno))};
    }
    return open(std::move(file), path);
}

Result<ManifestReader> ManifestReader::open(std::unique_ptr<std::istream> stream, std::string name) {
    ManifestReader reader(std::move(stream), std::move(name));
    const Bytes start = reader.read(serial::to_bytes(ManifestHeader()).size());
    if (start.size() < 8 || std::memcmp(start.data(), manifest_magic.data(), 8) != 0)
        return Error{ErrorCode::invalid_shader,
                     fmt::format("'{}' is not a manifest; `planish cache export` writes one", reader.name_)};
    const std::optional<ManifestHeader> header = serial::from_bytes<ManifestHeader>(start);
    if (!header) return reader.fault(cut_short);
    const auto& [magic, version, recipes] = *header;
    if (magic != manifest_magic) return reader.fault("has had its line endings converted; copy it as a binary file");
    if (version != manifest_version) {
        return Error{ErrorCode::unsupported_feature,
                     fmt::format("manifest '{}' is of version {}, and this release of Planish reads version {}",
                                 reader.name_, version, manifest_version)};
    }
    reader.remaining_ = recipes;
    if (const Result<> ended = reader.check_end(); !ended) return ended.error();
    return reader;
}

Result<ManifestReader::Item> ManifestReader::next(RecipeDecoder& decoder) {
    const auto header = serial::from_bytes<RecordHeader>(read(serial::to_bytes(RecordHeader()).size()));
    if (!header) return fault(cut_short);
    const auto [number, size, checksum] = *header;
    const auto kind = static_cast<Kind>(number);
    if (size > max_entry_bytes || (kind != Kind::code && kind != Kind::shader && kind != Kind::pipeline))
        return fault("is damaged: an entry is of no known kind, or is over 1 GiB");
    Bytes bytes = read(size);
    if (bytes.size() != size) return fault(cut_short);
    if (checksum != checksum_of_record(number, bytes)) return fault("is damaged: an entry fails its checksum");

    Entry entry = recipe_entry(kind, std::move(bytes));
    auto step = decoder.add(entry, RecipeDecoder::Origin::manifest);
    if (!step) return fault("is not valid: " + step.error().message);
    remaining_ -= kind != Kind::code;
    if (const Result<> ended = check_end(); !ended) return ended.error();
    return Item{std::move(entry), std::move(*step)};
}

Bytes ManifestReader::read(size_t size) {
    // It grows with what arrives, so a false size allocates nothing.
    Bytes bytes;
    while (bytes.size() < size && *stream_) {
        const size_t had = bytes.size();
        bytes.resize(std::min(size, had + (size_t{64} << 10)));
        stream_->read(reinterpret_cast<char*>(&bytes[had]), static_cast<std::streamsize>(bytes.size() - had));
        bytes.resize(had + stream_->gcount());
    }
    return bytes;
}

Error ManifestReader::fault(std::string_view what) const {
    return {ErrorCode::invalid_shader, fmt::format("manifest '{}' {}", name_, what)};
}

Result<> ManifestReader::check_end() {
    if (remaining_ == 0 && !read(1).empty()) return fault("is damaged: it goes on after its last entry");
    return {};
}

}  // namespace planish::cache
