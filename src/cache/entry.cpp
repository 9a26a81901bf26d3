#include "cache/entry.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstring>

namespace planish::cache {
namespace {

static_assert(std::endian::native == std::endian::little);

template <typename T, size_t at>
struct Field {
    static constexpr size_t begin = at, end = at + sizeof(T);

    static T of(std::span<const std::byte> chunk) {
        T value;
        std::memcpy(&value, &chunk[at], sizeof value);
        return value;
    }
    static void set(Bytes& chunk, T value) { std::memcpy(&chunk[at], &value, sizeof value); }
};

template <size_t at>
struct DigestField {
    using High = Field<uint64_t, at>;
    using Low = Field<uint64_t, at + 8>;
    static constexpr size_t end = Low::end;

    static Digest of(std::span<const std::byte> chunk) { return {High::of(chunk), Low::of(chunk)}; }
    static void set(Bytes& chunk, const Digest& digest) { High::set(chunk, digest.high), Low::set(chunk, digest.low); }
};

/// A chunk's header. From EntryKind on, it is the same in all of an entry's chunks.
namespace header {
using Magic = Field<uint32_t, 0>;
using Checksum = Field<uint64_t, 4>;  // Of all that follows it.
using Number = Field<uint32_t, 12>;
using EntryKind = Field<Kind, 16>;
using Key = DigestField<17>;
using Owner = DigestField<33>;
using Time = Field<int64_t, 49>;
using Size = Field<uint32_t, 57>;
using EntryChecksum = Field<uint64_t, 61>;
constexpr size_t size = EntryChecksum::end;
}  // namespace header

constexpr uint32_t chunk_magic = 0x316C50F7;  // "\xF7Pl1"
constexpr size_t chunk_payload = 4000;
static_assert(header::size + chunk_payload <= Assembler::overlap);

size_t count_chunks(size_t size) {
    return std::max<size_t>(1, (size + chunk_payload - 1) / chunk_payload);
}

uint64_t checksum_of_chunk(std::span<const std::byte> chunk) {
    return digest_of(chunk.subspan(header::Checksum::end)).low;
}

}  // namespace

int64_t next_time() {
    static std::atomic<int64_t> last = 0;
    using namespace std::chrono;
    const int64_t now = duration_cast<microseconds>(system_clock::now().time_since_epoch()).count();
    int64_t before = last.load();
    while (!last.compare_exchange_weak(before, std::max(now, before + 1))) {
    }
    return std::max(now, before + 1);
}

Digest key_of_name(std::string_view name) {
    return digest_of(std::as_bytes(std::span(name)));
}

Entry name_entry(Kind kind, std::string_view name) {
    const auto bytes = std::as_bytes(std::span(name));
    return {{kind, key_of_name(name)}, {bytes.begin(), bytes.end()}};
}

std::vector<Bytes> split_into_chunks(const Entry& entry) {
    Bytes shared(header::size);
    header::Magic::set(shared, chunk_magic);
    header::EntryKind::set(shared, entry.address.kind);
    header::Key::set(shared, entry.address.key);
    header::Owner::set(shared, entry.address.owner);
    header::Time::set(shared, entry.time);
    header::Size::set(shared, entry.bytes.size());
    header::EntryChecksum::set(shared, digest_of(entry.bytes).low);

    std::vector<Bytes> chunks(count_chunks(entry.bytes.size()), shared);
    for (size_t number = 0; number < chunks.size(); ++number) {
        Bytes& chunk = chunks[number];
        const auto rest = std::span(entry.bytes).subspan(number * chunk_payload);
        chunk.insert(chunk.end(), rest.data(), rest.data() + std::min(rest.size(), chunk_payload));
        header::Number::set(chunk, number);
        header::Checksum::set(chunk, checksum_of_chunk(chunk));
    }
    return chunks;
}

void Assembler::scan(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const void* start = memmem(bytes.data(), bytes.size(), &chunk_magic, sizeof chunk_magic);
        if (!start) return;
        bytes = bytes.subspan(static_cast<const std::byte*>(start) - bytes.data());
        bytes = bytes.subspan(std::max<size_t>(add_chunk(bytes), 1));
    }
}

size_t Assembler::add_chunk(std::span<const std::byte> bytes) {
    if (bytes.size() < header::size) return 0;
    const size_t size = header::Size::of(bytes), number = header::Number::of(bytes);
    if (size > max_entry_bytes || number >= count_chunks(size)) return 0;
    const size_t length = header::size + std::min(size - number * chunk_payload, chunk_payload);
    if (bytes.size() < length || header::Checksum::of(bytes) != checksum_of_chunk(bytes.first(length))) return 0;

    const auto found = unfinished_.try_emplace(Bytes(&bytes[header::EntryKind::begin], bytes.data() + header::size));
    std::map<uint32_t, Bytes>& parts = found.first->second;
    parts.try_emplace(number, bytes.data() + header::size, bytes.data() + length);
    if (parts.size() < count_chunks(size)) return length;

    Entry entry{
        {header::EntryKind::of(bytes), header::Key::of(bytes), header::Owner::of(bytes)}, {}, header::Time::of(bytes)};
    entry.bytes.reserve(size);
    for (const auto& part : parts) entry.bytes.insert(entry.bytes.end(), part.second.begin(), part.second.end());
    unfinished_.erase(found.first);
    if (digest_of(entry.bytes).low == header::EntryChecksum::of(bytes)) take_(std::move(entry));
    return length;
}

}  // namespace planish::cache
