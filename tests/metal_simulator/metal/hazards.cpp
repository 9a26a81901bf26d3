#include "metal_simulator/metal/hazards.h"

#include <algorithm>

#include "metal_simulator/metal/resources.h"

namespace planish::simulator {
namespace {

struct StageRow {
    const char* name;
    uint64_t as_earlier, as_later;  ///< The MTLStages that cover it. A fragment comes after its vertices.
};

constexpr StageRow stage_rows[stage_count] = {
    {"vertex", 1 | 2, 1},   {"object", 8 | 2, 8},           {"mesh", 16 | 2, 16},       {"tile", 4, 4},
    {"fragment", 2, 1 | 2}, {"dispatch", 1 << 27, 1 << 27}, {"blit", 1 << 28, 1 << 28},
};

std::string describe_use(const Use& use) {
    return fmt::format("a {} {} (encoder {}, command {})", stage_rows[static_cast<size_t>(use.stage)].name,
                       use.writes ? "write" : "read", use.encoder, use.command);
}

}  // namespace

void HazardTracker::commit(std::span<const Event> events, uint64_t submission, uint64_t completed) {
    const uint64_t base = encoders_;
    for (const Event& event : events) {
        encoders_ = base + std::visit([](const auto& any) { return any.encoder; }, event);
        if (!pending_.empty() && pending_[0].encoder != encoders_) {
            for (const Barrier& barrier : std::exchange(pending_, {})) {
                for (size_t i = 0; i < stage_count * stage_count; ++i) {
                    const size_t earlier = i / stage_count, later = i % stage_count;
                    if ((barrier.after & stage_rows[earlier].as_earlier) &&
                        (barrier.before & stage_rows[later].as_later))
                        ordered_[earlier][later] = barrier.encoder;
                }
            }
        }
        if (const auto* barrier = std::get_if<Barrier>(&event)) {
            pending_.push_back({barrier->after, barrier->before, encoders_});
            continue;
        }
        CommittedUse use{std::get<Use>(event), this, submission};
        use.encoder = encoders_;
        History& history = use.resource->root().history;
        std::erase_if(history, [&](const CommittedUse& earlier) {
            if (earlier.submission <= completed) return true;
            check(earlier, use);
            // The new use stands for an older one just like it.
            return earlier.queue == this && earlier.stage == use.stage && earlier.writes == use.writes &&
                   earlier.command && earlier.bytes.data() == use.bytes.data() &&
                   earlier.bytes.size() == use.bytes.size();
        });
        history.push_back(use);
    }
}

void HazardTracker::check(const CommittedUse& earlier, const CommittedUse& later) const {
    const auto a = earlier.bytes, b = later.bytes;
    if (!(earlier.writes || later.writes) || a.data() >= b.data() + b.size() || b.data() >= a.data() + a.size()) return;
    Rule rule = Rule::queue_race;
    if (earlier.queue == this) {
        const bool same_encoder = earlier.encoder == later.encoder;
        if (same_encoder && earlier.command == later.command) return;
        // A program may let the draws of a pass write the same memory, in whatever order.
        const bool are_draws = same_encoder && later.stage <= Stage::fragment && earlier.command && later.command;
        if (are_draws && earlier.writes && later.writes) return;
        rule = same_encoder && later.stage <= Stage::fragment ? Rule::pass_hazard : Rule::missing_barrier;
        const uint64_t waited_for = ordered_[static_cast<size_t>(earlier.stage)][static_cast<size_t>(later.stage)];
        if (rule == Rule::missing_barrier && (is_automatic_ || earlier.encoder <= waited_for)) return;
    }
    require(false, rule, "{} has {} after {}", later.resource->root(), describe_use(later), describe_use(earlier));
}

}  // namespace planish::simulator
