#include <algorithm>

#include "interpreter/bytecode/schedule.h"

namespace planish::interpreter {
namespace {

constexpr uint32_t store_cost = 3;

class Router {
public:
    Router(std::span<const Scheduled> code, std::span<const Value> roots, uint32_t values)
        : code_(code), results_(code.size()), makers_(values, none) {
        routes_.modes.resize(code.size());
        routes_.holds.resize(code.size());
        routes_.last_reads.resize(values);
        for (const Value root : roots) routes_.last_reads[root] = none;
    }

    Routes run() {
        for (uint32_t at = 0; at < code_.size(); ++at) choose_modes(at);
        choose_held();
        for (const Read& read : whole_reads_) {
            if (routes_.holds[read.maker]) {
                routes_.modes[read.at][read.operand] = mode::held;
            } else {
                note_read(read.at, read.operand);
            }
        }
        return std::move(routes_);
    }

private:
    /// An operand that is an earlier instruction's result, lane for lane.
    struct Read {
        uint32_t at, operand, maker;
    };

    void note_read(uint32_t at, uint32_t operand) {
        for (const Value value : code_[at].operands[operand])
            routes_.last_reads[value] = std::max(routes_.last_reads[value], at + 1);
    }

    void choose_modes(uint32_t at) {
        const Scheduled& instruction = code_[at];
        // A single lane fills the whole result, provided that each operand does too.
        bool fills = instruction.lanes == 1;
        for (uint32_t i = 0; i < facts_of(instruction.op).operands; ++i) {
            const Scheduled::Lanes& lanes = instruction.operands[i];
            uint8_t& chosen = routes_.modes[at][i];
            for (uint32_t lane = 1; lane < instruction.widths[i]; ++lane)
                chosen |= (lanes[lane] != lanes[0]) << (lane - 1);
            if (!(instruction.in_registers >> i & 1)) {
                if (chosen) chosen = mode::row;
                continue;
            }
            chosen |= mode::registers;
            const uint32_t maker = makers_[lanes[0]];
            if (maker >= at ||
                !std::equal(lanes.begin(), lanes.begin() + instruction.widths[i], results_[maker].begin())) {
                note_read(at, i);
            } else if (maker + 1 == at) {
                chosen = mode::previous;
                fills &= lanes == results_[maker];
            } else if (!fills || lanes == results_[maker]) {
                whole_reads_.push_back({at, i, maker});
            } else {
                note_read(at, i);
            }
        }
        results_[at] = instruction.results;
        if (!fills) std::fill(results_[at].begin() + instruction.lanes, results_[at].end(), none);
        for (const Value result : instruction.results) makers_[result] = at;
    }

    /// One result at a time can be held, so this is weighted interval scheduling.
    void choose_held() {
        const size_t count = code_.size();
        std::vector<uint32_t> savings(count), ends(count), best(count + 1);
        for (const Read& read : whole_reads_) {
            savings[read.maker] += std::popcount(routes_.modes[read.at][read.operand]);
            ends[read.maker] = read.at;
        }
        for (size_t at = count; at-- > 0;) {
            best[at] = best[at + 1];
            if (!savings[at]) continue;
            const Scheduled::Lanes& results = code_[at].results;
            for (uint32_t lane = 0; lane < 4; ++lane) {
                if ((!lane || results[lane] != results[lane - 1]) && !routes_.last_reads[results[lane]])
                    savings[at] += store_cost;
            }
            best[at] = std::max(best[at], savings[at] + best[ends[at]]);
        }
        for (size_t at = 0; at < count; at = routes_.holds[at] ? ends[at] : at + 1)
            routes_.holds[at] = best[at] > best[at + 1];
    }

    std::span<const Scheduled> code_;
    Routes routes_;
    std::vector<Scheduled::Lanes> results_;  ///< What each instruction really leaves in each lane, or `none`.
    std::vector<uint32_t> makers_;
    std::vector<Read> whole_reads_;
};

}  // namespace

Routes route(std::span<const Scheduled> code, std::span<const Value> roots, uint32_t values) {
    return Router(code, roots, values).run();
}

}  // namespace planish::interpreter
