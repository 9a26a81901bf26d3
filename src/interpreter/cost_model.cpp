#include "interpreter/cost_model.h"

#include <algorithm>

namespace planish::interpreter {
namespace {

/// A limit that is only assumed must fit the guard this many times.
constexpr double assumption_margin = 3;

constexpr Milliseconds frame_time{1000.0 / 60};

/// A frame that runs out of budget pays for the wait as well, so it goes on until it has spent as much as that.
Milliseconds frame_budget(Milliseconds wait) {
    return std::clamp(wait, frame_time / 2, 2 * frame_time);
}

/// Pixels are shaded in blocks of four, so a primitive that touches one pays for all.
double most_pixels(const Workload& work) {
    return work.counted ? std::min(work.most_pixels, 4 * *work.counted) : work.most_pixels;
}

/// What a draw that has not been counted costs if it turns out to fill its viewport.
double plausible_pixels(const Workload& work) {
    return std::min(most_pixels(work), work.counted ? *work.counted + 4 * work.primitives : work.area);
}

/// One or two triangles are taken for a pass over the whole viewport.
bool is_guessed(const Workload& work) {
    return !work.counted && work.primitives > 2;
}

/// A timestamp splits a pass on a GPU that draws in tiles, so the draw that is timed loads and stores the targets for
/// itself. This is the most that can take, at less than the 68 GB/s of an M1's memory.
Milliseconds longest_transfer(const Workload& work) {
    constexpr double bytes_per_ms = 5e7;
    return Milliseconds(2 * work.target_bytes / bytes_per_ms);
}

}  // namespace

Milliseconds CostModel::cost(const Workload& work, double pixels) const {
    return timed_ * ((work.vertex_steps + pixels * work.pixel_steps) / timed_steps_);
}

/// A draw is quick too when its pixels are clipped away, so no time is trusted to show that the GPU is faster.
Milliseconds CostModel::worst_cost(const Workload& work) const {
    const double pixels = most_pixels(work);
    return std::max(cost(work, pixels),
                    Milliseconds((work.vertex_steps + pixels * work.pixel_steps) / first_steps_per_ms));
}

double CostModel::expected_pixels(const Workload& work) const {
    return is_guessed(work) ? std::min(most_pixels(work), coverage_ * work.area) : plausible_pixels(work);
}

Milliseconds CostModel::left(Milliseconds wait) const {
    return frame_budget(wait) - spent_;
}

bool CostModel::affords_round_trip(Milliseconds wait) const {
    return round_trip_ < std::min(wait, left(wait));
}

Verdict CostModel::judge(const Workload& work, Milliseconds wait) const {
    const auto fits = [&](Milliseconds time) {
        return time > wait ? Verdict::too_heavy : time > left(wait) ? Verdict::over_budget : Verdict::interpret;
    };
    const Milliseconds worst = worst_cost(work);
    const double margin = work.most_is_assumed ? assumption_margin : 1;
    const bool risky =
        margin * worst > timeout_guard || cost(work, plausible_pixels(work)) > std::max(wait, frame_time);
    const Verdict verdict = risky ? Verdict::too_heavy : fits(expected(work));
    if (verdict == Verdict::interpret) return risked_ + worst > timeout_guard ? Verdict::submit_first : verdict;
    if (work.counted || work.pixel_steps == 0) return verdict;
    // Counting runs the vertices once more.
    const Verdict counting = fits(round_trip_ + 2 * cost(work, 0));
    return counting == Verdict::interpret ? Verdict::count_first : counting;
}

void CostModel::begin_frame() {
    spent_ = being_timed_ = {};
    // Otherwise one slow answer would stop the questions that could correct it.
    round_trip_ = std::min(round_trip_, (round_trip_ + CostModel().round_trip_) / 2);
}

bool CostModel::spend(const Workload& work) {
    spent_ += expected(work);
    risked_ += worst_cost(work);
    // A frame times few draws: each larger than all before it together, and than what timing it costs.
    const Milliseconds size = cost(work, plausible_pixels(work));
    if (size < std::max({being_timed_, longest_transfer(work), Milliseconds(0.2)})) return false;
    being_timed_ += size;
    return true;
}

void CostModel::correct(const Workload& work, Milliseconds took) {
    // Only what no load and store could explain shows that the draw was slower than expected.
    took = std::clamp(expected(work), took - longest_transfer(work), took);
    // A time tells the speed if the pixels are known, or if no number of them could explain it. Otherwise it tells
    // them.
    const bool guessed = !work.counted && work.pixel_steps > 0;
    if (guessed && took <= cost(work, most_pixels(work))) {
        const Milliseconds fixed = cost(work, 0);
        return note_coverage(work, std::max(took - fixed, Milliseconds()) / (cost(work, 1) - fixed));
    }
    constexpr double memory = 0.75;
    const double pixels = guessed ? most_pixels(work) : plausible_pixels(work);
    if (work.may_be_rejected && took < cost(work, pixels)) return;
    timed_ = memory * timed_ + took;
    timed_steps_ = memory * timed_steps_ + work.vertex_steps + pixels * work.pixel_steps;
}

void CostModel::note_coverage(const Workload& work, double pixels) {
    // It rises faster than it falls, since a guess that is too low costs a frame.
    if (work.primitives <= 2 || work.area == 0) return;
    const double seen = pixels / work.area;
    coverage_ += (seen - coverage_) / (seen > coverage_ ? 2 : 4);
}

}  // namespace planish::interpreter
