/// Timing Planish and the peer on the same samples.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "corpus.h"
#include "report.h"

namespace planish::bench {

using Work = std::function<void(const Sample&)>;

/// Leaves out what either side refuses, and says so. It warms both up as well.
void keep_accepted(std::vector<Sample>& samples, const Work& ours, const Work& peer);

/// The processor time of this process and of its finished children, in milliseconds. For work on one thread of an idle
/// machine, that is the time on the clock.
double processor_time();
double clock_time();

/// The least of several runs: whatever else the machine is doing only ever adds time.
double best_time(const Work& work, const Sample& sample, int runs, double (*now)() = processor_time);

/// Adds the figures of the median sample and of all together.
void compare(std::vector<Figure>& figures, const std::string& name, const std::vector<Sample>& samples,
             const Work& ours, const Work& peer, int runs);

}  // namespace planish::bench
