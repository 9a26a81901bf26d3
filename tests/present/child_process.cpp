#include "present/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <utility>

namespace planish::test {

ChildProcess::ChildProcess(std::vector<std::string> command, std::vector<std::string> environment) {
    std::string env = "/usr/bin/env";
    std::vector<char*> arguments{env.data()};
    for (std::string& entry : environment) arguments.push_back(entry.data());
    for (std::string& word : command) arguments.push_back(word.data());
    arguments.push_back(nullptr);

    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) throw std::runtime_error("cannot make a pipe");
    pid_ = fork();
    if (pid_ < 0) throw std::runtime_error("cannot fork");
    if (pid_ == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        execv(arguments[0], arguments.data());
        _exit(127);
    }
    close(ends[1]);
    output_ = ends[0];
}

ChildProcess::~ChildProcess() {
    if (pid_) {
        kill(pid_, SIGTERM);
        thaw();
        wait();
    }
    close(output_);
}

std::string ChildProcess::read_line() {
    std::string line;
    for (char c = 0; read(output_, &c, 1) == 1 && (c != '\n' || line.empty());) {
        if (c != '\n') line += c;
    }
    return line;
}

int ChildProcess::wait() {
    int status = 0;
    if (pid_) waitpid(std::exchange(pid_, 0), &status, 0);
    return status;
}

void ChildProcess::freeze() const {
    kill(pid_, SIGSTOP);
    waitpid(pid_, nullptr, WUNTRACED);
}

void ChildProcess::thaw() const {
    kill(pid_, SIGCONT);
}

}  // namespace planish::test
