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
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection();

    /// Succeeds without running `work` if the folder holds no cache.
    Result<> read(const Work& work);
    /// Makes the folder and the database if need be.
    Result<> write(const Work& work);

    /// As read, but it never opens, rebuilds or waits for the lock. False if it needed to, which read() will then do.
    bool read_at_once(const Work& work);

private:
    Result<> persist(const Work& work, bool writes);
    void transact(const Work& work, const char* begin);
    bool is_current() const { return database_ && !database_->has_moved(); }

    // These need the lock.
    void open(bool writes);
    void open_to_write();
    void create();
    void salvage();
    void close();

    Folder folder_;
    std::shared_ptr<Patience> patience_;
    std::optional<Database> database_;
    bool writable_ = false;
    bool frozen_ = false;
    bool damaged_ = false;
};

}  // namespace planish::cache
