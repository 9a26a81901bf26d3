#include "cache/connection.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "cache/tables.h"

namespace planish::cache {

Connection::~Connection() {
    if (!database_) return;
    try {
        // Leaving the log behind loses nothing, so it is not worth a long wait.
        Patience brief{std::chrono::milliseconds(200)};
        const FolderLock lock(folder_.path, brief);
        close();
    } catch (const std::exception&) {
        database_->keep_log();
    }
}

Result<> Connection::read(const Work& work) {
    if (read_at_once(work)) return {};
    if (folder_.holds_no_cache()) return {};
    return persist(work, false);
}

Result<> Connection::write(const Work& work) {
    return persist(work, true);
}

bool Connection::read_at_once(const Work& work) {
    if (damaged_ || !is_current()) return false;
    try {
        transact(work, "BEGIN");
        return true;
    } catch (const Damage&) {
        damaged_ = true;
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
                if (database_ && (database_->has_moved() || (damaged_ && frozen_))) close();
                if (damaged_) folder_.set_aside(folder_.database);
                if (damaged_ || (writes && !writable_)) close();
                if (!database_) open(writes);
                transact(work, writes ? "BEGIN IMMEDIATE" : "BEGIN");
                return {};
            } catch (const Damage&) {
                damaged_ = database_.has_value();
                if (attempt == 3) throw;
            }
        }
    } catch (const std::exception& fault) {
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
}

void Connection::open(bool writes) {
    try {
        open_to_write();
        writable_ = true;
    } catch (const Damage&) {
        throw;
    } catch (const Fault&) {
        if (database_) database_->keep_log();
        close();
        if (writes || size_of_file(folder_.database) == 0 || !folder_.set_aside_files().empty()) throw;
        // The folder is read-only or the disk is full, and what is there can still serve.
        const bool has_log = size_of_file(folder_.log) != 0 && size_of_file(folder_.log_index) != 0;
        frozen_ = !has_log;
        database_.emplace(folder_.database, has_log ? Database::Access::read : Database::Access::frozen);
        database_->keep_log();
    }
}

void Connection::open_to_write() {
    for (const std::string& path : {folder_.path, folder_.database}) {
        if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) throw Fault(std::generic_category().message(errno));
    }
    if (size_of_file(folder_.database) == 0) create();
    Database& database = database_.emplace(folder_.database, Database::Access::write);
    // A commit then survives the process at once, and a power cut may undo the last few but breaks nothing.
    database.execute(
        "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 256; PRAGMA journal_size_limit = 0;"
        "PRAGMA secure_delete = FAST; PRAGMA trusted_schema = OFF; SELECT 1 FROM entries LIMIT 1");
    if (size_of_file(folder_.log) != 0 && folder_.log_commits_after(database.checkpoint()))
        throw Damage("its log is damaged");
    salvage();
}

void Connection::create() {
    // These belong to a database that is gone, which other processes may still have open.
    folder_.set_aside(folder_.log);
    unlink(folder_.log_index.c_str());

    const std::string unfinished = folder_.database + "-new";
    for (const char* suffix : {"", "-wal", "-shm"}) unlink((unfinished + suffix).c_str());
    {
        Database database(unfinished, Database::Access::create);
        database.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL");
        create_tables(database);
        database.execute("PRAGMA journal_mode = WAL");
    }
    if (rename(unfinished.c_str(), folder_.database.c_str()) != 0) throw Fault(std::generic_category().message(errno));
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
    database_.value().checkpoint();
    for (const std::string& file : files) unlink(file.c_str());
}

void Connection::close() {
    // The log under that name is another database's, or holds entries to salvage.
    if (database_ && (damaged_ || database_->has_moved())) database_->keep_log();
    database_.reset();
    writable_ = frozen_ = damaged_ = false;
}

}  // namespace planish::cache
