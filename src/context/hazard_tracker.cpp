#include "context/hazard_tracker.h"

namespace planish::context {

bool HazardTracker::use(const UsageRange& range, Access access) {
    const bool writes = access == Access::write;
    const auto same = writes ? &Usage::scope_written : &Usage::scope_read;
    const auto opposite = writes ? &Usage::scope_read : &Usage::scope_written;
    if (range.any([&](const Usage& usage) { return usage.*opposite == scope_; })) return false;
    if (range.any([&](Usage& usage) { return std::exchange(usage.*same, scope_) != scope_; }))
        uses_.push_back({range, access});
    return true;
}

bool HazardTracker::conflicts_with_scope(const UsageRange& range, Access access) const {
    return range.any([&](const Usage& usage) {
        return usage.scope_written == scope_ || (access == Access::write && usage.scope_read == scope_);
    });
}

void HazardTracker::close_scope(backend::Work work, backend::CommandList& commands) {
    place(work, uses_, commands);
    abandon_scope();
}

void HazardTracker::abandon_scope() {
    uses_.clear();
    ++scope_;
}

void HazardTracker::order(backend::Work work, const UsageRange& read, const UsageRange& written,
                          backend::CommandList& commands) {
    const Use uses[] = {{read, Access::read}, {written, Access::write}};
    place(work, uses, commands);
}

void HazardTracker::end_epoch() {
    ++epoch_;
    work_in_epoch_ = 0;
}

void HazardTracker::place(backend::Work work, std::span<const Use> uses, backend::CommandList& commands) {
    for (const Use& use : uses) {
        const auto races = [&](const Usage& usage) {
            return usage.written == epoch_ || (use.access == Access::write && usage.read_by[0] == epoch_);
        };
        if (!use.range.any(races)) continue;
        commands.push(backend::Barrier{work_in_epoch_});
        ++barriers_;
        end_epoch();
        break;
    }
    for (const Use& use : uses) {
        use.range.for_each(
            [&](Usage& usage) { (use.access == Access::write ? usage.written : usage.read_by[0]) = epoch_; });
    }
    work_in_epoch_ |= work;
}

}  // namespace planish::context
