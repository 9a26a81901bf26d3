#include "timing.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <numeric>

namespace planish::bench {

void keep_accepted(std::vector<Sample>& samples, const Work& ours, const Work& peer) {
    std::erase_if(samples, [&](const Sample& sample) {
        const char* side = "Planish";
        try {
            ours(sample);
            side = "the peer";
            peer(sample);
            return false;
        } catch (const std::exception& error) {
            const std::string_view message = error.what();
            fmt::print(stderr, "left out {}, which {} refuses: {}\n", sample.name, side,
                       message.substr(0, message.find('\n')));
            return true;
        }
    });
}

double processor_time() {
    timespec own{};
    rusage children{};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
    getrusage(RUSAGE_CHILDREN, &children);
    return 1e3 * (own.tv_sec + children.ru_utime.tv_sec + children.ru_stime.tv_sec) + own.tv_nsec / 1e6 +
           (children.ru_utime.tv_usec + children.ru_stime.tv_usec) / 1e3;
}

double clock_time() {
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double best_time(const Work& work, const Sample& sample, int runs, double (*now)()) {
    double best = HUGE_VAL;
    for (int run = 0; run < runs; ++run) {
        const double start = now();
        work(sample);
        best = std::min(best, now() - start);
    }
    return best;
}

void compare(std::vector<Figure>& figures, const std::string& name, const std::vector<Sample>& samples,
             const Work& ours, const Work& peer, int runs) {
    std::vector<double> our_times, peer_times;
    for (const Sample& sample : samples) {
        our_times.push_back(best_time(ours, sample, runs));
        peer_times.push_back(best_time(peer, sample, runs));
    }
    const auto sum = [](const std::vector<double>& times) { return std::accumulate(times.begin(), times.end(), 0.0); };
    figures.push_back({name + ", median shader", median(our_times), median(peer_times), "ms"});
    figures.push_back({name + ", all shaders", sum(our_times), sum(peer_times), "ms"});
}

}  // namespace planish::bench
