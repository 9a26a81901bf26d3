#include "context/hazard_tracker.h"

#include <algorithm>
#include <bit>

namespace planish::context {
namespace {

/// Calls `visit` with the index of each bit.
template <typename Visit>
void for_each_kind(unsigned work, Visit visit) {
    for (; work; work &= work - 1) visit(std::countr_zero(work));
}

}  // namespace

[[gnu::flatten]] bool HazardTracker::use(const UsageRange& range, Access access, uint8_t work) {
    const bool writes = access == Access::write;
    const auto same = writes ? &Usage::scope_written : &Usage::scope_read;
    const auto opposite = writes ? &Usage::scope_read : &Usage::scope_written;
    if (range.any([&](const Usage& usage) { return usage.*opposite == scope_; })) return false;
    const auto is_new = [&](Usage& usage) {
        const bool first = std::exchange(usage.*same, scope_) != scope_;
        usage.scope_work = first ? work : usage.scope_work | work;
        return first;
    };
    if (range.any(is_new)) uses_.emplace_back() = {range, access};
    return true;
}

void HazardTracker::use_aliased(const UsageRange& range, Access access, uint8_t work) {
    // A write is ordered against all that a read would be, so a subresource with both keeps only that.
    range.for_each([&](Usage& usage) {
        const bool is_used = usage.scope_read == scope_ || usage.scope_written == scope_;
        usage.scope_work = is_used ? usage.scope_work | work : work;
        if (access == Access::write) usage.scope_read = 0;
        use(UsageRange::of(usage), access, usage.scope_work);
    });
}

[[gnu::flatten]] bool HazardTracker::conflicts_with_scope(const UsageRange& range, Access access) const {
    return range.any([&](const Usage& usage) {
        return usage.scope_written == scope_ || (access == Access::write && usage.scope_read == scope_);
    });
}

void HazardTracker::close_scope(backend::Work work, backend::CommandList& commands) {
    place(work == backend::render_work ? 0 : work, uses_, commands);
    abandon_scope();
}

void HazardTracker::abandon_scope() {
    uses_.clear();
    uses_ordered_ahead_ = 0;
    ++scope_;
}

void HazardTracker::order(backend::Work work, const UsageRange& read, const UsageRange& written,
                          backend::CommandList& commands) {
    const Use uses[] = {{read, Access::read}, {written, Access::write}};
    place(work, uses, commands);
    uses_ordered_ahead_ = 0;
}

void HazardTracker::order_kernel_ahead(Usage& scratch, bool appends, backend::CommandList& commands) {
    if (appends) scratch.written = 0;
    kernel_uses_.assign(1, {UsageRange::of(scratch), Access::write});
    for (const Use& use : std::span(uses_).subspan(uses_ordered_ahead_)) {
        if (use.access == Access::read && use.range.first != &scratch) kernel_uses_.push_back(use);
    }
    uses_ordered_ahead_ = uses_.size();
    place(backend::compute_work, kernel_uses_, commands);
}

bool HazardTracker::is_idle(const UsageRange& range) const {
    return !range.any([&](const Usage& usage) {
        return std::max(usage.written, *std::max_element(usage.read_by.begin(), usage.read_by.end())) >= first_epoch_;
    });
}

bool HazardTracker::postpone_reads(uint64_t epoch) {
    if (overwritten_ >= epoch) return false;
    postponed_from_ = std::min(postponed_from_, epoch);
    postponed_to_ = epoch_;
    return true;
}

void HazardTracker::end_batch() {
    for (ByWork& epochs : ordered_) epochs.fill(epoch_);
    first_epoch_ = ++epoch_;
    postponed_from_ = UINT64_MAX;
}

void HazardTracker::require(const ByWork& epochs, uint8_t work, backend::Barrier& barrier) const {
    for_each_kind(work, [&](int later) {
#pragma GCC unroll 4
        for (size_t earlier = 0; earlier < epochs.size(); ++earlier) {
            if (epochs[earlier] <= ordered_[later][earlier]) continue;
            barrier.after |= 1 << earlier;
            barrier.before |= 1 << later;
        }
    });
}

HazardTracker::ByWork HazardTracker::overwrite_reads(const Usage& usage) {
    ByWork epochs = usage.read_by;
#pragma GCC unroll 4
    for (size_t kind = 0; kind < epochs.size(); ++kind) {
        if (1 << kind == backend::transfer_work) continue;
        overwritten_ = std::max(overwritten_, epochs[kind]);
        if (epochs[kind] >= postponed_from_) epochs[kind] = std::max(epochs[kind], postponed_to_);
    }
    return epochs;
}

[[gnu::flatten, gnu::noinline]] void HazardTracker::place(uint8_t work, std::span<const Use> uses,
                                                          backend::CommandList& commands) {
    const auto work_of = [&](const Usage& usage) { return work ? work : usage.scope_work; };
    backend::Barrier barrier{0, 0};
    for (const Use& use : uses) {
        use.range.for_each([&](const Usage& usage) {
            if (usage.written >= first_epoch_) require(usage.written_by, work_of(usage), barrier);
            if (use.access == Access::write) require(overwrite_reads(usage), work_of(usage), barrier);
        });
    }
    if (barrier.after) {
        commands.push(barrier);
        for_each_kind(barrier.before, [&](int later) {
            for_each_kind(barrier.after, [&](int earlier) { ordered_[later][earlier] = epoch_; });
        });
        ++barriers_;
        ++epoch_;
    }
    for (const Use& use : uses) {
        const bool writes = use.access == Access::write;
        use.range.for_each([&](Usage& usage) {
            ByWork& epochs = writes ? usage.written_by : usage.read_by;
            for_each_kind(work_of(usage), [&](int kind) { epochs[kind] = epoch_; });
            usage.attached = 0;
            if (!writes) return;
            usage.written = epoch_;
            usage.undefined = 0;
        });
    }
}

}  // namespace planish::context
