/// One connection to SQLite, whose failures are thrown as a Fault.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <unordered_map>

#include "base/digest.h"
#include "cache/patience.h"

struct sqlite3;
struct sqlite3_stmt;

namespace planish::cache {

/// The cache cannot be read or written for now.
struct Fault : std::runtime_error {
    using runtime_error::runtime_error;
};

/// Its file is not as it was written.
struct Damage : Fault {
    using Fault::Fault;
};

/// Another connection has held a lock for longer than this one would wait.
struct Locked : Fault {
    Locked() : Fault("another process keeps it locked") {}
};

/// A statement that is running. Columns count from 0, and what they give lasts until the next row.
class Rows {
public:
    explicit Rows(sqlite3_stmt* statement) : statement_(statement) {}

    bool next();
    int64_t integer(int column) const;
    std::span<const std::byte> blob(int column) const;
    Digest digest(int column) const;

private:
    friend class Database;
    struct Reset {
        void operator()(sqlite3_stmt* statement) const;
    };

    void bind(int index, int64_t value);
    void bind(int index, std::span<const std::byte> value);
    void bind(int index, const Digest& value);

    std::unique_ptr<sqlite3_stmt, Reset> statement_;
};

class Database {
public:
    enum class Access : uint8_t {
        create,
        write,
        read,
        frozen,  ///< Reads the main file alone and takes no lock, whatever lies beside it.
    };

    /// `patience` must outlive it.
    Database(const std::string& path, Access access, Patience& patience);
    Database(const Database&) = delete;
    Database& operator=(const Database&) = delete;
    ~Database();

    /// Runs any number of statements.
    void execute(const char* sql);

    /// `sql` is a literal: it is prepared once, and found again by its address.
    template <typename... Values>
    Rows query(const char* sql, const Values&... values) {
        Rows rows(prepare(sql));
        [[maybe_unused]] int index = 0;
        (rows.bind(++index, values), ...);
        return rows;
    }

    /// Runs a statement, and returns the first value that it gives, or zero.
    template <typename... Values>
    int64_t run(const char* sql, const Values&... values) {
        Rows rows = query(sql, values...);
        if (!rows.next()) return 0;
        const int64_t first = rows.integer(0);
        while (rows.next()) {
        }
        return first;
    }

    /// Whether its path now names another file, or none.
    bool has_moved() const;
    /// By the file's header alone, so that SQLite opens no log.
    bool has_write_ahead_log() const;
    /// Copies the log into the main file, as far as readers allow, and returns how many frames SQLite accepts in it.
    int checkpoint();
    /// From now on, a lock that is held is a failure at once.
    void never_wait();
    /// Ends any transaction that is open.
    void roll_back();

private:
    sqlite3_stmt* prepare(const char* sql);
    static int on_busy(void* database, int earlier_calls);

    struct Close {
        void operator()(sqlite3* connection) const;
    };
    Patience& patience_;
    Patience::Clock::time_point waiting_since_;
    std::unique_ptr<sqlite3, Close> connection_;
    std::unordered_map<const char*, sqlite3_stmt*> statements_;
};

}  // namespace planish::cache
