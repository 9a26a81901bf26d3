#include "progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

namespace planish::cli {
namespace {

constexpr size_t bar_cells = 30;

std::string bar_line(size_t done, size_t total) {
    return fmt::format("[{:<{}}] {}/{} files", std::string(bar_cells * done / total, '#'), bar_cells, done, total);
}

}  // namespace

ProgressBar::ProgressBar(size_t total) : total_(total), shown_(total > 1 && isatty(STDERR_FILENO)) {
    if (shown_) draw();
}

ProgressBar::~ProgressBar() {
    if (shown_) std::fputs(fmt::format("\r{:{}}\r", "", bar_line(total_, total_).size()).c_str(), stderr);
}

void ProgressBar::advance() {
    if (!shown_) return;
    const std::lock_guard lock(mutex_);
    if (++done_ == total_ || std::chrono::steady_clock::now() - drawn_ > std::chrono::milliseconds(50)) draw();
}

void ProgressBar::draw() {
    drawn_ = std::chrono::steady_clock::now();
    std::fputs(('\r' + bar_line(done_, total_)).c_str(), stderr);
}

}  // namespace planish::cli
