#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace planish::test {

/// A program that ends when this does, or when the test's process dies.
class ChildProcess {
public:
    /// `environment` has NAME=value entries that are added to the test's own.
    explicit ChildProcess(std::vector<std::string> command, std::vector<std::string> environment = {});
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess();

    /// From its standard output and error, without the newline. Empty at the end.
    std::string read_line();
    /// Waits for it to exit, and returns its status.
    int wait();

    /// Returns once it has stopped running.
    void freeze() const;
    void thaw() const;

private:
    pid_t pid_ = 0;
    int output_ = -1;
};

}  // namespace planish::test
