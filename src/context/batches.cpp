/// When work is submitted, how far the CPU may run ahead, and when things are freed.
#include "base/trace.h"
#include "context/interpreted_draws.h"

namespace planish {
namespace context {
namespace {

/// With this many bytes of commands, a batch is submitted at the next boundary between passes.
constexpr size_t worthwhile_batch = 256 << 10;

}  // namespace

// A quarter of the budget is for the batch being recorded, a half for those in flight, and the rest for the slack in
// the ring's pages.
ImmediateContext::ImmediateContext(Device::State& owner, uint64_t budget)
    : device(owner), batch_upload_limit(budget / 4), ring(*owner.backend, owner.timeline, budget) {
    reset_state();
    open_batch(1);
    if (device.interprets) interpreter = std::make_unique<InterpretedDraws>(*this);
}

ImmediateContext::~ImmediateContext() = default;

void ImmediateContext::open_batch(uint64_t fence) {
    if (spare_batches.empty()) spare_batches.push_back(std::make_unique<RecordedBatch>());
    batch = std::move(spare_batches.back());
    spare_batches.pop_back();
    batch->fence = fence;
    batch->commands.truncate(0);
    batch->draws.truncate(0);
    batch->counters = {};
    batch->counter_uses.clear();
    ring.begin_batch(fence);
    readback_recorded = false;
    staged_bytes = buried_bytes = 0;
}

void ImmediateContext::catch_up() {
    receive_mail();
    if (ring.batch_bytes() + staged_bytes > batch_upload_limit || buried_bytes > batch_upload_limit) submit();
}

void ImmediateContext::submit_if_due() {
    if (readback_recorded || (!pass.open && batch->commands.size() + batch->draws.size() > worthwhile_batch)) submit();
}

uint64_t ImmediateContext::submit() {
    end_pass();
    run_clears(nullptr);
    const uint64_t fence = batch->fence;
    if (device.inherited() || another_thread_is_exiting()) return fence - 1;
    if (batch->commands.size() == 0 && ring.batch_bytes() == 0 && buried_bytes == 0) {
        device.timeline.poll();
        reclaim();
        return fence - 1;
    }

    if (!batch->command_buffer) {
        auto created = device.backend->create_command_buffer();
        if (created) {
            batch->command_buffer = std::move(*created);
        } else {
            // Once the device is lost, earlier batches count as completed and what they use is freed.
            device.timeline.wait(fence - 1);
            device.timeline.lose(created.error());
        }
    }
    hazards.end_batch();
    batch->upload_bytes = ring.batch_bytes() + staged_bytes;
    upload_bytes_in_flight += batch->upload_bytes;
    ++totals.submissions;
    device.timeline.poll();
    device.timeline.submit(*in_flight.emplace_back(std::move(batch)));

    reclaim();
    while (in_flight.size() >= Timeline::max_in_flight ||
           (in_flight.size() > 1 && upload_bytes_in_flight > 2 * batch_upload_limit)) {
        wait_for(in_flight.front()->fence);
    }
    open_batch(fence + 1);
    evict_tenants();
    return fence;
}

void ImmediateContext::wait_for(uint64_t fence) {
    if (device.timeline.completed() < fence && device.timeline.poll() < fence) {
        ++totals.gpu_waits;
        const auto start = trace::Clock::now();
        device.timeline.wait(fence);
        trace::slice("wait", "GPU", start);
    }
    reclaim();
}

void ImmediateContext::reclaim() {
    if (device.inherited()) return;
    const uint64_t completed = device.timeline.completed();
    auto done = in_flight.begin();
    for (; done != in_flight.end() && (*done)->fence <= completed; ++done) {
        read_counters(**done);
        upload_bytes_in_flight -= (*done)->upload_bytes;
        (*done)->promises.clear();
        spare_batches.push_back(std::move(*done));
    }
    in_flight.erase(in_flight.begin(), done);

    std::erase_if(graveyard, [&](const auto& grave) {
        if (grave.first > completed || grave.second->maps) return false;
        release(*grave.second);
        return true;
    });
}

void ImmediateContext::initialise(BufferRecord& buffer, const BufferRecord* staging) {
    // The two ranges are apart, so they need no barrier between them.
    const uint32_t staged = staging ? staging->padded_size() : 0;
    hazards.order(backend::transfer_work, {}, UsageRange::of(buffer.usage), batch->commands);
    if (staging) batch->commands.push(backend::CopyBuffer{buffer.home.get(), staging->home.get(), 0, 0, staged});
    if (staged < buffer.padded_size())
        batch->commands.push(backend::FillBuffer{buffer.home.get(), staged, buffer.padded_size() - staged, 0});
}

void ImmediateContext::initialise(TextureRecord& texture, const Arrival& arrival) {
    const TextureDesc& desc = texture.desc;
    batch->commands.push(backend::Activate{texture.texture.get()});
    if (arrival.staged_subresources < texture.subresource_count() || has_stencil(desc.format)) {
        hazards.order(backend::transfer_work, {}, texture.everything(), batch->commands);
        batch->commands.push(backend::ClearTexture{texture.texture.get(), 0, desc.mips, 0, desc.layers, {}});
    }
    uint32_t offset = 0;
    for (uint32_t i = 0; i < arrival.staged_subresources; ++i) {
        const Packing packing = packing_of(desc, i);
        const backend::TextureRegion region{texture.texture.get(), i % desc.mips, i / desc.mips,
                                            mip_box(desc, i % desc.mips)};
        hazards.order(backend::transfer_work, {}, texture.range(region.mip, region.layer), batch->commands);
        batch->commands.push(backend::CopyToTexture{
            region, packed_at({.buffer = arrival.staging->home.get(), .offset = offset}, packing)});
        offset += round_up(packing.bytes(), staging_alignment);
    }
}

void ImmediateContext::receive_arrivals() {
    device.inbox.collect(arrivals);
    for (Arrival& arrival : arrivals) {
        if (!arrival.needs_contents) continue;
        if (arrival.resource->kind == Record::Kind::buffer) {
            initialise(static_cast<BufferRecord&>(*arrival.resource), arrival.staging.get());
        } else {
            initialise(static_cast<TextureRecord&>(*arrival.resource), arrival);
        }
        if (!arrival.staging) continue;
        staged_bytes += arrival.staging->desc.size;
        bury(std::move(arrival.staging));
    }
    arrivals.clear();
}

void ImmediateContext::receive_mail() {
    if (!device.inbox.waiting()) return;
    if (device.inherited()) {
        dirty = dirty_everything;
        return;
    }
    device.inbox.collect(departures);
    receive_arrivals();
    for (std::unique_ptr<Record>& record : departures) {
        if (record->kind == Record::Kind::query) std::erase(active_queries, record.get());
        if (record->kind == Record::Kind::texture) {
            auto& texture = static_cast<TextureRecord&>(*record);
            // The texels of a wrapped texture outlive its handle.
            if (texture.pending_clears) run_clears(&texture);
            if (hazards.conflicts_with_scope(texture.everything(), Access::read)) end_pass();
        }
        // The next draw looks up every handle again, and finds this one stale if it still uses it.
        dirty = dirty_everything;
        bury(std::move(record));
    }
    departures.clear();
}

void ImmediateContext::bury(std::unique_ptr<Record> record) {
    record->destroyed = true;
    buried_bytes += bytes_held(*record);
    graveyard.emplace_back(batch->fence, std::move(record));
}

void ImmediateContext::release(Record& record) {
    const auto leave_ring = [&](BufferRecord* buffer) {
        if (buffer && buffer->at.page) move_to(*buffer, Slice::of(*buffer->home));
    };
    switch (record.kind) {
    case Record::Kind::buffer: return leave_ring(&static_cast<BufferRecord&>(record));
    case Record::Kind::shader: return device.pipelines.forget(static_cast<ShaderRecord&>(record).shader);
    case Record::Kind::texture:
        for (const auto& linear : static_cast<TextureRecord&>(record).linear) leave_ring(linear.get());
        return;
    default: return;
    }
}

}  // namespace context

Fence Context::flush() {
    return {context::ImmediateContext::of(*this).enter("flush").submit()};
}

Fence Context::end_frame() {
    auto& self = context::ImmediateContext::of(*this).enter("end_frame");
    const uint64_t fence = self.submit();
    self.wait_for(std::exchange(self.frame_fences[self.totals.frames++ % self.frame_fences.size()], fence));
    self.frame_start += trace::slice("frame", "frame", self.frame_start);
    return {fence};
}

void Context::finish() {
    auto& self = context::ImmediateContext::of(*this).enter("finish");
    self.wait_for(self.submit());
    if (!self.device.inherited()) self.ring.settle();
}

Statistics Context::statistics() const {
    const auto& self = static_cast<const context::ImmediateContext&>(*this);
    Statistics statistics = self.totals;
    statistics.barriers = self.hazards.barriers();
    statistics.upload_ring_bytes = self.ring.size();
    statistics.errors = self.device.reporter->count();
    self.device.pipelines.compiler().add_to(statistics);
    return statistics;
}

}  // namespace planish
