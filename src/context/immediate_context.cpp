#include "context/immediate_context.h"

#include <iterator>

namespace planish {
namespace context {

void ImmediateContext::catch_up() {
    if (state.device.inherited()) {
        state.dirty = dirty_everything;
        return;
    }
    state.device.inbox.collect(departures_);
    uploads.receive_arrivals();
    if (!departures_.empty()) {
        // The next draw looks up every handle again.
        state.dirty = dirty_everything;
        std::move(departures_.begin(), departures_.end(), std::back_inserter(state.held));
        release_unbound();
    }
    departures_.clear();
    if (batches.is_full()) passes.submit();
}

}  // namespace context

Fence Context::flush() {
    auto& self = context::ImmediateContext::of(*this).enter("flush");
    self.release_unbound();
    return {self.passes.submit()};
}

Fence Context::end_frame() {
    auto& self = context::ImmediateContext::of(*this).enter("end_frame");
    self.release_unbound();
    self.passes.discard_transients();
    const uint64_t fence = self.passes.submit();
    self.batches.end_frame(fence);
    return {fence};
}

void Context::finish() {
    auto& self = context::ImmediateContext::of(*this).enter("finish");
    self.release_unbound();
    self.batches.wait_for(self.passes.submit(context::Then::wait));
    if (!self.state.device.inherited()) self.batches.ring.settle();
}

Statistics Context::statistics() const {
    const auto& self = static_cast<const context::ImmediateContext&>(*this);
    Statistics statistics = self.state.totals;
    statistics.barriers = self.batches.hazards.barriers();
    statistics.upload_ring_bytes = self.batches.ring.size();
    statistics.errors = self.state.device.reporter->count();
    self.state.device.pipelines.compiler().add_to(statistics);
    return statistics;
}

}  // namespace planish
