/// A connection to a cache's database that outlasts damage to it, and its removal or rebuilding by another process.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "cache/database.h"
#include "cache/folder.h"
#include "planish/result.h"

namespace planish::cache {

/// For one thread at a time. `work` runs in a transaction, and runs again if it meets damage, after the database has
/// been rebuilt from every sound entry in its files.
class Connection {
public:
    using Work = std::function<void(Database&)>;

    /// Touches nothing yet.
    explicit Connection(std::string folder, std::shared_ptr<Patience> patience = std::make_shared<Patience>())
        : folder_(std::move(folder)), patience_(std::move(patience)) {}

    /// Succeeds without running `work` if the folder holds no cache.
    Result<> read(const Work& work);
    /// Makes the folder and the database if need be.
    Result<> write(const Work& work);

    /// As read, but it never repairs the database or takes the FolderLock. False if it needed to, which read() will
    /// then do, or if another connection's commit outlasted its patience.
    bool read_at_once(const Work& work);

    /// The last call failed only because a lock was held, so it may succeed later.
    bool was_locked_out() const { return locked_out_; }

private:
    using Access = Database::Access;

    Result<> persist(const Work& work, bool writes);
    void transact(const Work& work, const char* begin);
    Database& open(Access access);
    void close();

    // These need the FolderLock.
    void open_to_read();
    void open_to_write();
    void create();
    void leave_write_ahead_log();
    void salvage();

    Folder folder_;
    std::shared_ptr<Patience> patience_;
    std::optional<Database> database_;
    Access access_ = Access::read;
    bool damaged_ = false;
    bool locked_out_ = false;
};

}  // namespace planish::cache
