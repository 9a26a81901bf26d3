// What disks and processes do to a cache.
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "cache/fixture.h"
#include "cache/journal.h"
#include "cache/tables.h"

namespace planish::test {
namespace {

namespace fs = std::filesystem;

/// From a few bytes to three chunks.
cache::Entry numbered(uint32_t number) {
    return {{cache::Kind::driver_data, {number}}, noise(number, number % 4 ? number % 300 : number * 997 % 11000), 1};
}

/// Runs `work` in a process of its own, which succeeds if no expectation has failed.
pid_t start_child(const std::function<void()>& work) {
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child != 0) return child;
    work();
    std::fflush(nullptr);
    _exit(::testing::Test::HasFailure());
}

int status_of(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return status;
}

class Faults : public CacheTest {
protected:
    static constexpr uint32_t count = 80;

    static Result<> commit(cache::Connection& connection, uint32_t begin, uint32_t end) {
        return connection.write([&](cache::Database& database) {
            for (uint32_t number = begin; number < end; ++number) put(database, numbered(number));
        });
    }

    void fill(uint32_t begin = 0, uint32_t end = count) {
        cache::Connection connection(desc_.folder);
        commit(connection, begin, end).value();
    }

    /// Commits the entries from 20 on to a write-ahead log.
    void write_as_release_01(std::optional<cache::Database>& database) {
        database.emplace(path(database_), cache::Database::Access::write, patience_);
        database->execute("PRAGMA journal_mode = WAL; BEGIN");
        for (uint32_t number = 20; number < count; ++number) {
            put(*database, numbered(number));
            if (number % 20 == 19) database->execute("COMMIT; BEGIN");
        }
        database->execute("COMMIT");
    }

    /// Any entry that is there must be right.
    std::set<uint32_t> missing(uint32_t begin = 0, uint32_t end = count) {
        std::set<uint32_t> lost;
        for (uint32_t number = begin; number < end; ++number) lost.insert(number);
        const Result<> done = cache::Connection(desc_.folder).read([&](cache::Database& database) {
            for (uint32_t number = begin; number < end; ++number) {
                const std::optional<cache::Bytes> bytes = get(database, {cache::Kind::driver_data, {number}});
                if (bytes) {
                    EXPECT_EQ(*bytes, numbered(number).bytes) << number;
                }
                bytes ? void(lost.erase(number)) : void(lost.insert(number));
            }
        });
        EXPECT_TRUE(done) << done.error().message;
        return lost;
    }

    struct Extent {
        uint32_t number;
        size_t begin, end;
    };

    /// Where each chunk lies in a file.
    static std::vector<Extent> extents_in(const std::string& file) {
        std::vector<Extent> extents;
        for (uint32_t number = 0; number < count; ++number) {
            for (const cache::Bytes& chunk : split_into_chunks(numbered(number))) {
                const std::string_view bytes(reinterpret_cast<const char*>(chunk.data()), chunk.size());
                for (size_t at = file.find(bytes); at != file.npos; at = file.find(bytes, at + 1))
                    extents.push_back({number, at, at + bytes.size()});
            }
        }
        return extents;
    }

    /// Only entries with bytes in the range may be lost, and the cache must work on.
    void expect_loss_within(const std::vector<Extent>& extents, size_t begin, size_t end) {
        std::set<uint32_t> lost = missing();
        for (const Extent& extent : extents) {
            if (extent.begin < end && begin < extent.end) lost.erase(extent.number);
        }
        EXPECT_THAT(lost, IsEmpty()) << "bytes " << begin << " to " << end;
        fill();
        EXPECT_THAT(missing(), IsEmpty());
        EXPECT_EQ(run("ls cache").out, "planish-1.sqlite\n");
    }

    void write_flipped(const std::string& name, std::string bytes, size_t at) {
        bytes[at] = static_cast<char>(bytes[at] ^ 1 << random_() % 8);
        write(name, bytes);
    }

    cache::Patience patience_;
    const std::string database_ = "cache/planish-1.sqlite";
    /// --gtest_random_seed tries other faults.
    std::mt19937 random_{8U + GTEST_FLAG_GET(random_seed)};
};

TEST_F(Faults, AFlippedBitLosesAtMostTheEntryThatHoldsIt) {
    fill();
    const std::string sound = read(database_);
    const std::vector<Extent> extents = extents_in(sound);
    // The file's header, each page's header and the end of each page are where SQLite keeps its structure.
    std::vector<size_t> places{0, 16, 17, 18, 19, 20, 27, 31, 35, 47, 55, 59, 63, 100};
    for (size_t page = 0; page < sound.size(); page += 16384)
        places.insert(places.end(), {page + random_() % 12, page + 16383 - random_() % 200, page + random_() % 16384});
    for (const size_t at : places) {
        write_flipped(database_, sound, at);
        expect_loss_within(extents, at, at + 1);
    }
}

TEST_F(Faults, ABlankedPageLosesAtMostItsOwnEntries) {
    fill();
    const std::string sound = read(database_);
    const std::vector<Extent> extents = extents_in(sound);
    for (size_t page = 0; page < sound.size(); page += 16384) {
        write(database_, std::string(sound).replace(page, 16384, 16384, '\0'));
        expect_loss_within(extents, page, page + 16384);
    }
}

TEST_F(Faults, TruncationLosesOnlyWhatWasCutOff) {
    fill();
    const std::string sound = read(database_);
    const std::vector<Extent> extents = extents_in(sound);
    std::vector<size_t> sizes{0, 1, 99, 100, 16384, sound.size() - 16384, sound.size() - 1};
    for (int i = 0; i < 12; ++i) sizes.push_back(random_() % sound.size());
    for (const size_t size : sizes) {
        write(database_, sound.substr(0, size));
        expect_loss_within(extents, size, sound.size());
    }
}

TEST_F(Faults, NoCommitSharesMemoryThroughAFile) {
    const auto look = [&](cache::Database& database) {
        put(database, numbered(0));
        EXPECT_EQ(run("ls cache").out, "planish-1.sqlite\nplanish-1.sqlite-journal\n");
    };
    cache::Connection(desc_.folder).write(look).value();
}

TEST_F(Faults, TheLogOfARunningRelease01IsSharedAndThenTakenIn) {
    fill(0, 20);
    std::optional<cache::Database> released;
    write_as_release_01(released);
    EXPECT_THAT(missing(), IsEmpty());
    fill(count, count + 5);
    EXPECT_TRUE(contains(*released, numbered(count).address));
    released.reset();
    ASSERT_NE(fs::file_size(path(database_ + "-wal")), 0U);
    EXPECT_THAT(missing(0, count + 5), IsEmpty());
    EXPECT_EQ(run("ls cache").out, "planish-1.sqlite\n");
    EXPECT_FALSE(released.emplace(path(database_), cache::Database::Access::read, patience_).has_write_ahead_log());
}

TEST_F(Faults, ABitFlippedInTheLogOfACrashedRelease01SparesTheLaterCommits) {
    fill(0, 20);
    status_of(start_child([&] {
        std::optional<cache::Database> released;
        write_as_release_01(released);
        raise(SIGKILL);
    }));
    const std::string file = read(database_), log = read(database_ + "-wal");
    const std::vector<Extent> extents = extents_in(log);
    ASSERT_FALSE(extents.empty());
    std::vector<size_t> places{0, 9, 17, 21, 25, 33, 39, 41, 50};
    for (int i = 0; i < 12; ++i) places.push_back(random_() % log.size());
    for (const size_t at : places) {
        write(database_, file);
        write_flipped(database_ + "-wal", log, at);
        expect_loss_within(extents, at, at + 1);
    }
}

TEST_F(Faults, ARunningDeviceMendsDamageThatItMeets) {
    cache::Journal(desc_, backend_).store({1}, noise(1, 100));
    cache::Journal(desc_, backend_).store({2}, noise(2, 100));
    play("", {"a", "b"});
    const std::string sound = read(database_);
    const auto bytes = noise(1, 100);
    write_flipped(database_, sound, sound.find(std::string(reinterpret_cast<const char*>(bytes.data()), 100)));

    cache::Journal journal(desc_, backend_);
    journal.flush().value();
    EXPECT_FALSE(journal.load({1}));
    journal.flush().value();
    EXPECT_EQ(journal.load({2}), noise(2, 100));
    EXPECT_THAT(planned(), ElementsAre("a", "b"));
}

TEST_F(Faults, KillsLoseNothingThatWasCommitted) {
    uint32_t committed = 0;
    for (int round = 0; round < 24; ++round) {
        // Every third child has to rebuild the file first.
        if (round % 3 == 2 && committed) write_flipped(database_, read(database_), 3);
        int ends[2];
        ASSERT_EQ(pipe(ends), 0);
        const pid_t child = start_child([&] {
            for (uint32_t number = committed;;) {
                cache::Connection connection(desc_.folder);
                for (int i = 0; i < 8; ++i) {
                    commit(connection, number, number + 1).value();
                    if (++number; ::write(ends[1], &number, sizeof number) < 0) return;
                }
            }
        });
        close(ends[1]);
        // Every other kill waits for a commit, so that a slow machine makes progress too.
        if (round % 2) {
            ASSERT_EQ(::read(ends[0], &committed, sizeof committed), 4);
        }
        usleep(random_() % 15000);
        kill(child, SIGKILL);
        const int status = status_of(child);
        ASSERT_EQ(WTERMSIG(status), SIGKILL);
        while (::read(ends[0], &committed, sizeof committed) > 0) {
        }
        close(ends[0]);
        if (round % 4 == 3) {
            ASSERT_THAT(missing(0, committed), IsEmpty()) << "round " << round;
        }
    }
    EXPECT_GE(committed, 12U);
}

TEST_F(Faults, EightProcessesShareAFolderAndOneRebuild) {
    for (const bool damaged : {false, true}) {
        if (damaged) write_flipped(database_, read(database_), fs::file_size(path(database_)) - 1);
        std::vector<pid_t> children;
        for (uint32_t process = 0; process < 8; ++process) {
            children.push_back(start_child([&] {
                desc_.title = std::to_string(process);
                cache::Journal journal(desc_, backend_);
                for (uint32_t i = 0; i < 10; ++i) {
                    journal.record(recipe(Stage::pixel, fmt::format("shared {}", i)));
                    journal.store({process, i + 10 * damaged}, noise(process + i, 5000));
                    journal.flush().value();
                    if (const auto other = journal.load({7 - process, i})) {
                        EXPECT_EQ(*other, noise(7 - process + i, 5000));
                    }
                }
            }));
        }
        for (const pid_t child : children) EXPECT_EQ(status_of(child), 0);
        const CacheStats stats = cache_stats(desc_.folder).value();
        EXPECT_EQ(stats.drivers.at(0).entries, damaged ? 160U : 80U);
        EXPECT_EQ(stats.recipes.shaders, 10U);
        EXPECT_EQ(stats.titles.size(), 8U);
        for (const CacheStats::Title& title : stats.titles) EXPECT_EQ(title.recipes.shaders, 10U);
    }
}

TEST_F(Faults, AFullDiskKeepsWhatIsThereAndTakesTheRecipesLater) {
    fill();
    play("", {"early"});
    const std::string sound = read(database_);
    for (const rlim_t room : {0, 20'000, 40'000, 200'000, 600'000}) {
        write(database_, sound);
        const auto work = [&] {
            rlimit limit{};
            getrlimit(RLIMIT_FSIZE, &limit);
            const rlimit full{room, limit.rlim_max};
            setrlimit(RLIMIT_FSIZE, &full);
            cache::Journal journal(desc_, backend_);
            journal.record(recipe(Stage::pixel, "late"));
            journal.store({1}, noise(1, 700'000));
            const Result<> written = journal.flush();
            const std::set<uint32_t> lost = missing();
            setrlimit(RLIMIT_FSIZE, &limit);
            EXPECT_THAT(written.error().message, HasSubstr("cannot write the cache in '" + desc_.folder));
            EXPECT_THAT(lost, IsEmpty());
        };
        EXPECT_EQ(status_of(start_child(work)), 0) << room;
        EXPECT_THAT(missing(), IsEmpty()) << room;
        EXPECT_THAT(planned(), ElementsAre("late", "early")) << room;
    }
}

TEST_F(Faults, ARebuildOnAFullDiskIsOnlyPutOff) {
    fill();
    write_flipped(database_, read(database_), 0);
    for (const rlim_t room : {0, 100'000, 160'000}) {
        const auto work = [&] {
            const rlimit full{room, room};
            setrlimit(RLIMIT_FSIZE, &full);
            if (cache_stats(desc_.folder)) _exit(2);
        };
        EXPECT_EQ(status_of(start_child(work)), 0) << room;
    }
    EXPECT_THAT(missing(), IsEmpty());
}

TEST_F(Faults, AReadOnlyFolderStillServes) {
    fill();
    play("", {"shipped"});
    const std::string before = read(database_);
    run("chmod 755 .. . && chmod 444 cache/* && chmod 555 cache");
    const auto work = [&] {
        // Permissions do not bind root.
        if (geteuid() == 0) {
            ASSERT_EQ(setuid(65534), 0);
        }
        EXPECT_THAT(missing(), IsEmpty());
        EXPECT_THAT(planned(), ElementsAre("shipped"));
        const auto cache = open();
        cache->record(recipe(Stage::pixel, "new"));
        EXPECT_THAT(cache->flush().error().message, HasSubstr("Permission denied"));
        EXPECT_THAT(clear_cache(desc_.folder).error().message, HasSubstr("Permission denied"));
        desc_.folder += "/inner";
        play("", {"new"});
        EXPECT_THAT(planned(), IsEmpty());
    };
    EXPECT_EQ(status_of(start_child(work)), 0);
    EXPECT_EQ(read(database_), before);
    run("chmod 755 cache");
}

TEST_F(Faults, AProcessThatKeepsTheLockIsWaitedForOnlyOnce) {
    fill();
    cache::Patience unused;
    std::optional<cache::FolderLock> stopped(std::in_place, desc_.folder, unused);
    cache::Journal journal(desc_, backend_);
    journal.patience()->limit = std::chrono::milliseconds(1);
    journal.record(recipe(Stage::pixel, "late"));
    EXPECT_THAT(journal.flush().error().message, HasSubstr("another process keeps it locked"));
    // The test would never end if it waited afresh.
    journal.patience()->limit = std::chrono::hours(1);
    EXPECT_FALSE(journal.flush());
    stopped.reset();
    journal.flush().value();
    EXPECT_THAT(planned(), ElementsAre("late"));
}

TEST_F(Faults, AFileInTheFoldersPlaceIsLeftAlone) {
    write("cache", "mine");
    play("", {"a"});
    EXPECT_THAT(planned(), IsEmpty());
    EXPECT_THAT(cache_stats(desc_.folder).error().message, HasSubstr("Not a directory"));
    EXPECT_EQ(read("cache"), "mine");
}

}  // namespace
}  // namespace planish::test
