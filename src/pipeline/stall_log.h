#pragma once

#include <deque>
#include <mutex>

#include "planish/pipelines.h"

namespace planish::pipeline {

/// Gathers a StallReport in bounded memory. Any thread may use it.
class StallLog {
public:
    void add(Stall stall);
    StallReport report() const;

private:
    mutable std::mutex mutex_;
    StallReport totals_;
    std::deque<Stall> latest_;
};

}  // namespace planish::pipeline
