#include "cache/database.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <array>
#include <cstring>
#include <system_error>

#include "cache/checked_pages.h"

namespace planish::cache {
namespace {

void check_sqlite(sqlite3* connection, int result) {
    if (result == SQLITE_OK) return;
    const int primary = result & 0xFF;
    if (primary == SQLITE_BUSY) throw Locked();
    // Our statements are sound and never break a constraint, so those two also mean that the file is not ours.
    if (result == SQLITE_IOERR_DATA || primary == SQLITE_CORRUPT || primary == SQLITE_NOTADB ||
        primary == SQLITE_ERROR || primary == SQLITE_CONSTRAINT) {
        throw Damage(fmt::format("it is damaged ({})", sqlite3_errmsg(connection)));
    }
    const int cause = primary == SQLITE_IOERR || primary == SQLITE_CANTOPEN ? sqlite3_system_errno(connection) : 0;
    throw Fault(cause ? std::generic_category().message(cause) : sqlite3_errstr(result));
}

/// https://sqlite.org/uri.html
std::string uri_of(const std::string& path, Database::Access access) {
    std::string uri = "file:";
    for (const char c : path) {
        const bool special = c == '%' || c == '?' || c == '#' || c == '/';
        uri += special ? fmt::format("%{:02X}", static_cast<int>(c)) : std::string(1, c);
    }
    constexpr const char* parameters[] = {"?mode=rwc", "?mode=rw", "?mode=ro", "?mode=ro&immutable=1"};
    return uri + parameters[static_cast<size_t>(access)];
}

}  // namespace

bool Rows::next() {
    const int result = sqlite3_step(statement_.get());
    if (result != SQLITE_ROW && result != SQLITE_DONE) check_sqlite(sqlite3_db_handle(statement_.get()), result);
    return result == SQLITE_ROW;
}

int64_t Rows::integer(int column) const {
    return sqlite3_column_int64(statement_.get(), column);
}

std::span<const std::byte> Rows::blob(int column) const {
    const auto* bytes = static_cast<const std::byte*>(sqlite3_column_blob(statement_.get(), column));
    return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

Digest Rows::digest(int column) const {
    std::array<uint64_t, 2> halves{};
    const auto bytes = blob(column);
    if (bytes.size() != sizeof halves) throw Damage("it is damaged (a key has the wrong length)");
    std::memcpy(halves.data(), bytes.data(), sizeof halves);
    return {halves[0], halves[1]};
}

void Rows::Reset::operator()(sqlite3_stmt* statement) const {
    sqlite3_reset(statement);
}

void Rows::bind(int index, int64_t value) {
    sqlite3_bind_int64(statement_.get(), index, value);
}

void Rows::bind(int index, std::span<const std::byte> value) {
    check_sqlite(sqlite3_db_handle(statement_.get()),
                 sqlite3_bind_blob64(statement_.get(), index, value.data(), value.size(), SQLITE_TRANSIENT));
}

void Rows::bind(int index, const Digest& value) {
    const std::array halves{value.high, value.low};
    bind(index, std::as_bytes(std::span(halves)));
}

Database::Database(const std::string& path, Access access, Patience& patience) : patience_(patience) {
    sqlite3* opened = nullptr;
    const int flags = SQLITE_OPEN_URI | SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    const int result = sqlite3_open_v2(uri_of(path, access).c_str(), &opened, flags, checked_pages_vfs());
    connection_.reset(opened);
    check_sqlite(opened, result);
    sqlite3_extended_result_codes(opened, 1);
    sqlite3_busy_handler(opened, on_busy, this);
    // A log may hold entries to salvage, or by then be another database's, so closing leaves it as it is.
    sqlite3_db_config(opened, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    int persists = 0;  // Apple's build keeps the log's files by default.
    sqlite3_file_control(opened, "main", SQLITE_FCNTL_PERSIST_WAL, &persists);
    if (access != Access::create) return;
    execute(fmt::format("PRAGMA page_size = {}", page_bytes).c_str());
    int reserved = page_checksum_bytes;
    check_sqlite(opened, sqlite3_file_control(opened, "main", SQLITE_FCNTL_RESERVE_BYTES, &reserved));
}

Database::~Database() {
    for (const auto& statement : statements_) sqlite3_finalize(statement.second);
}

void Database::Close::operator()(sqlite3* connection) const {
    sqlite3_close(connection);
}

void Database::execute(const char* sql) {
    check_sqlite(connection_.get(), sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr));
}

sqlite3_stmt* Database::prepare(const char* sql) {
    sqlite3_stmt*& statement = statements_[sql];
    if (!statement)
        check_sqlite(connection_.get(), sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr));
    return statement;
}

bool Database::has_moved() const {
    int moved = 0;
    sqlite3_file_control(connection_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return moved != 0;
}

// https://sqlite.org/fileformat2.html#file_format_version_numbers
bool Database::has_write_ahead_log() const {
    // Closing a descriptor of our own would drop the POSIX locks of every connection in the process.
    sqlite3_file* file = nullptr;
    sqlite3_file_control(connection_.get(), "main", SQLITE_FCNTL_FILE_POINTER, &file);
    uint8_t read_version = 0;
    return file->pMethods->xRead(file, &read_version, 1, 19) == SQLITE_OK && read_version == 2;
}

int Database::checkpoint() {
    int frames = 0;
    check_sqlite(connection_.get(),
                 sqlite3_wal_checkpoint_v2(connection_.get(), "main", SQLITE_CHECKPOINT_PASSIVE, &frames, nullptr));
    return frames;
}

void Database::never_wait() {
    sqlite3_busy_handler(connection_.get(), nullptr, nullptr);
}

int Database::on_busy(void* database, int earlier_calls) {
    Database& self = *static_cast<Database*>(database);
    if (earlier_calls == 0) self.waiting_since_ = Patience::Clock::now();
    return self.patience_.pause(self.waiting_since_);
}

void Database::roll_back() {
    if (!sqlite3_get_autocommit(connection_.get()))
        sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

}  // namespace planish::cache
