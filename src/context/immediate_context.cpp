#include "context/immediate_context.h"

namespace planish {
namespace context {

void ImmediateContext::catch_up() {
    if (state.device.inherited()) {
        state.dirty = dirty_everything;
        return;
    }
    state.device.inbox.collect(departures_);
    uploads.receive_arrivals();
    for (std::unique_ptr<Record>& record : departures_) {
        queries.forget(*record);
        if (record->kind == Record::Kind::texture) {
            auto& texture = static_cast<TextureRecord&>(*record);
            if (texture.desc.transient) passes.discard(texture, texture.everything(), both_aspects);
            // The texels of a wrapped texture outlive its handle.
            if (texture.pending_clears) passes.run_clears(&texture);
            if (batches.hazards.conflicts_with_scope(texture.everything(), Access::read)) passes.end();
        }
        // The next draw looks up every handle again, and finds this one stale if it still uses it.
        state.dirty = dirty_everything;
        batches.retire(std::move(record));
    }
    departures_.clear();
    if (batches.is_full()) passes.submit();
}

}  // namespace context

Fence Context::flush() {
    return {context::ImmediateContext::of(*this).enter("flush").passes.submit()};
}

Fence Context::end_frame() {
    auto& self = context::ImmediateContext::of(*this).enter("end_frame");
    self.passes.discard_transients();
    const uint64_t fence = self.passes.submit();
    self.batches.end_frame(fence);
    return {fence};
}

void Context::finish() {
    auto& self = context::ImmediateContext::of(*this).enter("finish");
    self.batches.wait_for(self.passes.submit());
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
