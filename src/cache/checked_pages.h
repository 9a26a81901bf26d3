/// A SQLite VFS that keeps a checksum in each page of a database.
///
/// SQLite does not notice most flipped bits, and one in an index silently hides sound rows. With this, reading such a
/// page fails with SQLITE_IOERR_DATA. It is the idea of SQLite's cksumvfs, which systems do not ship.
#pragma once

namespace planish::cache {

inline constexpr int page_bytes = 16384;
/// To reserve at the end of each page, with SQLITE_FCNTL_RESERVE_BYTES.
inline constexpr int page_checksum_bytes = 8;

/// Registers it at the first call, and returns its name.
const char* checked_pages_vfs();

}  // namespace planish::cache
