#include "cache/connection.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "cache/tables.h"

namespace planish::cache {
namespace {

/// Has SQLite read the file, and so roll back what a dead process left half written.
constexpr const char* first_read = "SELECT 1 FROM entries LIMIT 1";

}  // namespace

Result<> Connection::read(const Work& work) {
    if (read_at_once(work) || folder_.holds_no_cache()) return {};
    return persist(work, false);
}

Result<> Connection::write(const Work& work) {
    return persist(work, true);
}

bool Connection::read_at_once(const Work& work) {
    locked_out_ = false;
    // Without the FolderLock the file may be replaced at any moment, and a connection that can write would then take
    // the new file's journal for its own, and roll it back.
    if (database_ && (database_->has_moved() || access_ == Access::write)) close();
    if (damaged_) return false;
    try {
        if (!database_) {
            if (size_of_file(folder_.database) == 0 || !folder_.set_aside_files().empty()) return false;
            if (open(Access::read).has_write_ahead_log()) {
                close();
                return false;
            }
        }
        transact(work, "BEGIN");
        return true;
    } catch (const Damage&) {
        damaged_ = database_.has_value();
    } catch (const Fault&) {
        // read() tries once more, and reports the cause.
    }
    return false;
}

Result<> Connection::persist(const Work& work, bool writes) {
    try {
        // SQLite takes 512 bytes for the path of any of its files.
        if (folder_.path.size() > 480) throw Fault("its path is longer than 480 bytes");
        if (writes) std::filesystem::create_directories(folder_.path);
        const FolderLock lock(folder_.path, *patience_);
        // Damage that survives a rebuild is the disk's or the memory's, and is reported.
        for (int attempt = 1;; ++attempt) {
            try {
                // A frozen connection takes another process's writes for damage, so it is never the judge.
                if (database_ && (database_->has_moved() || access_ == Access::frozen)) close();
                if (damaged_) folder_.set_aside(folder_.database);
                if (damaged_ || !writes || access_ != Access::write) close();
                if (!database_) writes ? open_to_write() : open_to_read();
                transact(work, writes ? "BEGIN IMMEDIATE" : "BEGIN");
                return {};
            } catch (const Damage&) {
                damaged_ = database_.has_value();
                if (attempt == 3) throw;
            }
        }
    } catch (const std::exception& fault) {
        // An opening that was cut short must start again.
        if (!damaged_) close();
        locked_out_ = dynamic_cast<const Locked*>(&fault) != nullptr;
        const auto* system = dynamic_cast<const std::system_error*>(&fault);
        return Error{writes ? ErrorCode::file_unwritable : ErrorCode::file_unreadable,
                     fmt::format("cannot {} the cache in '{}': {}", writes ? "write" : "read", folder_.path,
                                 system ? system->code().message() : fault.what())};
    }
}

void Connection::transact(const Work& work, const char* begin) {
    Database& database = database_.value();
    try {
        database.run(begin);
        work(database);
        database.run("COMMIT");
    } catch (...) {
        database.roll_back();
        throw;
    }
    patience_->exhausted = false;
}

Database& Connection::open(Access access) {
    access_ = access;
    return database_.emplace(folder_.database, access, *patience_);
}

void Connection::close() {
    database_.reset();
    damaged_ = false;
}

void Connection::open_to_read() {
    try {
        open_to_write();
    } catch (const Damage&) {
        throw;
    } catch (const Locked&) {
        throw;
    } catch (const Fault&) {
        // The folder is read-only or the disk is full, and what is there can still serve.
        close();
        if (size_of_file(folder_.database) == 0 || !folder_.set_aside_files().empty()) throw;
    }
    const bool needs_writing = open(Access::read).has_write_ahead_log() ? size_of_file(folder_.log_index) == 0
                                                                        : size_of_file(folder_.rollback_journal) != 0;
    if (needs_writing) open(Access::frozen);
}

void Connection::open_to_write() {
    for (const std::string& path : {folder_.path, folder_.database}) {
        if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) throw Fault(std::generic_category().message(errno));
    }
    if (size_of_file(folder_.database) == 0) create();
    if (open(Access::write).has_write_ahead_log()) leave_write_ahead_log();
    Database& database = open(Access::write);
    database.execute("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = FAST; PRAGMA trusted_schema = OFF");
    database.execute(first_read);
    salvage();
}

void Connection::create() {
    // These belong to a database that is gone, which other processes may still have open.
    folder_.set_aside(folder_.rollback_journal);
    folder_.set_aside(folder_.log);
    unlink(folder_.log_index.c_str());

    const std::string unfinished = folder_.database + "-new";
    unlink(unfinished.c_str());
    {
        Database database(unfinished, Access::create, *patience_);
        database.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL");
        create_tables(database);
    }
    if (rename(unfinished.c_str(), folder_.database.c_str()) != 0) throw Fault(std::generic_category().message(errno));
}

/// Planish 0.1 kept a write-ahead log, whose index is memory that two machines with one home folder cannot share. In
/// exclusive mode SQLite reads the log without that index: https://sqlite.org/wal.html#noshm
void Connection::leave_write_ahead_log() {
    Database& database = database_.value();
    database.never_wait();
    try {
        database.execute("PRAGMA locking_mode = EXCLUSIVE");
        database.execute(first_read);
    } catch (const Locked&) {
        return;  // A program of that release is running, and the log stays until it has ended.
    }
    if (size_of_file(folder_.log) != 0 && folder_.log_commits_after(database.checkpoint()))
        throw Damage("its log is damaged");
    database.execute("PRAGMA journal_mode = DELETE");
    unlink(folder_.log_index.c_str());
}

/// The files stay until all of them is committed, so a crash or a full disk only puts this off.
void Connection::salvage() {
    const std::vector<std::string> files = folder_.set_aside_files();
    if (files.empty()) return;
    const auto copy_entries = [&](Database& database) {
        size_t uncommitted = 0;
        Assembler assembler([&](const Entry& entry) {
            restore(database, entry);
            uncommitted += entry.bytes.size() + 256;
            if (uncommitted < size_t{8} << 20) return;
            database.execute("COMMIT; BEGIN IMMEDIATE");
            uncommitted = 0;
        });
        for (const std::string& file : files) scan_file(file, assembler);
    };
    transact(copy_entries, "BEGIN IMMEDIATE");
    for (const std::string& file : files) unlink(file.c_str());
}

}  // namespace planish::cache
