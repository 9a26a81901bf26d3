/// A library's threads and reports, in a process whose signals belong to the program.
#pragma once

#include <csignal>

namespace planish::gl {

/// Threads that start meanwhile take no signal that the program means for its own. Faults still reach them.
class SignalsBlocked {
public:
    SignalsBlocked();
    SignalsBlocked(const SignalsBlocked&) = delete;
    ~SignalsBlocked();

private:
    sigset_t before_{};
};

/// Has a function called when the process exits, or is about to die of SIGINT or SIGTERM because the program has no
/// handler for them. It is called on an ordinary thread, and not in a forked child. There can be one such function.
void call_before_end(void (*function)());

}  // namespace planish::gl
