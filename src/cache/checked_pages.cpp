#include "cache/checked_pages.h"

#include <fmt/format.h>  // With core.h alone, clang seeks vformat_to in a library where g++ gave it another name.
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/digest.h"

namespace planish::cache {
namespace {

constexpr size_t page_body = page_bytes - page_checksum_bytes;

/// The system's own file object follows ours.
sqlite3_file* inner_file(sqlite3_file* file) {
    return file + 1;
}

/// The offset catches a sound page in the wrong place.
uint64_t checksum_of_page(const void* page, sqlite3_int64 offset) {
    return digest_of({static_cast<const std::byte*>(page), page_body}).low ^ offset;
}

template <auto method, typename Returned, typename... Arguments>
Returned pass_on(sqlite3_file* file, Arguments... arguments) {
    return (inner_file(file)->pMethods->*method)(inner_file(file), arguments...);
}

int read_page(sqlite3_file* file, void* page, int size, sqlite3_int64 offset) {
    const int result = pass_on<&sqlite3_io_methods::xRead, int>(file, page, size, offset);
    // Less than the smallest page is a look at the header, which is read again with page 1.
    if (size < 512 || (result != SQLITE_OK && result != SQLITE_IOERR_SHORT_READ)) return result;
    if (size != page_bytes) return SQLITE_IOERR_DATA;
    const uint64_t checksum = checksum_of_page(page, offset);
    const auto* bytes = static_cast<const std::byte*>(page);
    if (std::memcmp(bytes + page_body, &checksum, sizeof checksum) == 0) return SQLITE_OK;
    // SQLite never writes a page that one transaction both made and freed, and may still read it. Where it needs a
    // page to hold something, it refuses a blank one by itself.
    const bool blank = std::all_of(bytes, bytes + page_bytes, [](std::byte each) { return each == std::byte{0}; });
    return blank ? result : SQLITE_IOERR_DATA;
}

int write_page(sqlite3_file* file, const void* page, int size, sqlite3_int64 offset) {
    if (size != page_bytes) return SQLITE_IOERR_DATA;
    std::array<std::byte, page_bytes> copy;
    std::memcpy(copy.data(), page, page_body);
    const uint64_t checksum = checksum_of_page(page, offset);
    std::memcpy(&copy[page_body], &checksum, sizeof checksum);
    return pass_on<&sqlite3_io_methods::xWrite, int, const void*>(file, copy.data(), size, offset);
}

/// Version 2 has no xFetch, so no page is mapped past the check.
const sqlite3_io_methods checked_methods{
    .iVersion = 2,
    .xClose = pass_on<&sqlite3_io_methods::xClose>,
    .xRead = read_page,
    .xWrite = write_page,
    .xTruncate = pass_on<&sqlite3_io_methods::xTruncate>,
    .xSync = pass_on<&sqlite3_io_methods::xSync>,
    .xFileSize = pass_on<&sqlite3_io_methods::xFileSize>,
    .xLock = pass_on<&sqlite3_io_methods::xLock>,
    .xUnlock = pass_on<&sqlite3_io_methods::xUnlock>,
    .xCheckReservedLock = pass_on<&sqlite3_io_methods::xCheckReservedLock>,
    .xFileControl = pass_on<&sqlite3_io_methods::xFileControl>,
    .xSectorSize = pass_on<&sqlite3_io_methods::xSectorSize>,
    .xDeviceCharacteristics = pass_on<&sqlite3_io_methods::xDeviceCharacteristics>,
    .xShmMap = pass_on<&sqlite3_io_methods::xShmMap>,
    .xShmLock = pass_on<&sqlite3_io_methods::xShmLock>,
    .xShmBarrier = pass_on<&sqlite3_io_methods::xShmBarrier>,
    .xShmUnmap = pass_on<&sqlite3_io_methods::xShmUnmap>,
};

sqlite3_vfs* system_vfs() {
    static sqlite3_vfs* const vfs = sqlite3_vfs_find("unix");
    return vfs;
}

/// A journal has checksums of SQLite's own, so only the main file is wrapped.
int open_checked(sqlite3_vfs* /*vfs*/, const char* name, sqlite3_file* file, int flags, int* opened_as) {
    if (!(flags & SQLITE_OPEN_MAIN_DB)) return system_vfs()->xOpen(system_vfs(), name, file, flags, opened_as);
    const int result = system_vfs()->xOpen(system_vfs(), name, inner_file(file), flags, opened_as);
    file->pMethods = inner_file(file)->pMethods ? &checked_methods : nullptr;
    return result;
}

/// It leaves SQLite's list when a plug-in that holds Planish is unloaded, and each such copy has its own name.
struct CheckedVfs {
    CheckedVfs() {
        vfs.szOsFile += sizeof(sqlite3_file);
        fmt::format_to_n(name.data(), name.size() - 1, "planish-{}", static_cast<void*>(this));
        vfs.zName = name.data();
        vfs.xOpen = open_checked;
        sqlite3_vfs_register(&vfs, 0);
    }
    CheckedVfs(const CheckedVfs&) = delete;
    ~CheckedVfs() { sqlite3_vfs_unregister(&vfs); }

    std::array<char, 32> name{};
    sqlite3_vfs vfs = *system_vfs();
};

}  // namespace

const char* checked_pages_vfs() {
    static CheckedVfs registered;
    return registered.vfs.zName;
}

}  // namespace planish::cache
