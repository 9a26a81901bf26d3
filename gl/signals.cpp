#include "signals.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <future>
#include <thread>

namespace planish::gl {
namespace {

void (*last_function)() = nullptr;
pid_t own_process = 0;
int signal_pipe[2] = {-1, -1};

void die_of(int number) {
    std::signal(number, SIG_DFL);
    kill(getpid(), number);
}

/// A handler may do almost nothing, so it wakes a thread.
void pass_signal_on(int number) {
    if (getpid() != own_process || write(signal_pipe[1], &number, sizeof number) < 0) die_of(number);
}

void wait_for_signal() {
    int number = 0;
    if (read(signal_pipe[0], &number, sizeof number) != sizeof number) return;
    // The signal must end even a program that hangs while it holds what the function needs.
    const std::future<void> call = std::async(std::launch::async, last_function);
    call.wait_for(std::chrono::seconds(3));
    die_of(number);
}

}  // namespace

SignalsBlocked::SignalsBlocked() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGSYS, SIGTRAP, SIGPROF}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &before_);
}

SignalsBlocked::~SignalsBlocked() {
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

void call_before_end(void (*function)()) {
    last_function = function;
    own_process = getpid();
    std::atexit([] {
        if (getpid() == own_process) last_function();
    });
    if (pipe(signal_pipe) != 0) return;
    for (const int end : signal_pipe) fcntl(end, F_SETFD, FD_CLOEXEC);
    {
        const SignalsBlocked blocked;
        std::thread(wait_for_signal).detach();
    }
    for (const int number : {SIGINT, SIGTERM}) {
        struct sigaction action = {};
        sigaction(number, nullptr, &action);
        if (action.sa_handler != SIG_DFL) continue;
        action.sa_handler = pass_signal_on;
        action.sa_flags = SA_RESTART;
        sigaction(number, &action, nullptr);
    }
}

}  // namespace planish::gl
