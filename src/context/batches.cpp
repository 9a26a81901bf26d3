#include "context/batches.h"

#include "base/trace.h"

namespace planish::context {
namespace {

/// A batch costs the calling thread about 20 microseconds, so this is as often as one is worth sending early. Each in
/// a row lasts longer, which keeps them to about ten in a frame at 60 Hz.
constexpr std::chrono::microseconds early_batch_time(uint32_t earlier) {
    return std::chrono::microseconds(400 + 200 * std::min(earlier, 8U));
}

/// Bytes of draws between two looks at the clock. The gap widens as the batch grows.
constexpr size_t least_gap = 1024;

}  // namespace

// A quarter of the budget is for the batch being recorded, a half for those in flight, and the rest for the slack in
// the ring's pages.
Batches::Batches(ContextState& state, Validator& check, uint64_t budget)
    : ring(*state.device.backend, state.device.timeline, budget),
      state_(state),
      check_(check),
      upload_limit_(budget / 4) {
    open_batch(1);
}

void Batches::open_batch(uint64_t fence) {
    if (spare_batches_.empty()) spare_batches_.push_back(std::make_unique<RecordedBatch>());
    batch_ = std::move(spare_batches_.back());
    spare_batches_.pop_back();
    batch_->fence = fence;
    batch_->commands.truncate(0);
    batch_->draws.truncate(0);
    batch_->counters = {};
    batch_->counter_uses.clear();
    ring.begin_batch(fence);
    has_readback_ = false;
    next_look_ = least_gap;
    first_look_.reset();
    early_batches_ = std::exchange(is_early_, false) ? early_batches_ + 1 : 0;
    staged_bytes_ = retired_bytes_ = 0;
}

bool Batches::is_overdue() {
    const size_t size = batch_->draws.size();
    next_look_ = size + std::max(least_gap, size / 16);
    if (state_.device.backend->info().dedicated_memory == 0 || !batch_->promises.empty()) return false;
    const auto now = std::chrono::steady_clock::now();
    if (!first_look_) first_look_ = now;
    is_early_ = now - *first_look_ > early_batch_time(early_batches_) && state_.device.timeline.poll() + 1 == fence();
    return is_early_;
}

uint64_t Batches::send(Then then) {
    const uint64_t fence = batch_->fence;
    if (state_.device.inherited() || another_thread_is_exiting()) return fence - 1;
    if (batch_->commands.size() == 0 && ring.batch_bytes() == 0 && retired_bytes_ == 0) {
        state_.device.timeline.poll();
        reclaim();
        return fence - 1;
    }

    if (!batch_->command_buffer) {
        auto created = state_.device.backend->create_command_buffer();
        if (created) {
            batch_->command_buffer = std::move(*created);
        } else {
            // Once the device is lost, earlier batches count as completed and what they use is freed.
            state_.device.timeline.wait(fence - 1);
            state_.device.timeline.lose(created.error());
        }
    }
    hazards.end_batch();
    batch_->upload_bytes = ring.batch_bytes() + staged_bytes_;
    upload_bytes_in_flight_ += batch_->upload_bytes;
    ++state_.totals.submissions;
    state_.device.timeline.poll();
    state_.device.timeline.submit(*in_flight_.emplace_back(std::move(batch_)), then);

    reclaim();
    while (in_flight_.size() >= Timeline::max_in_flight ||
           (in_flight_.size() > 1 && upload_bytes_in_flight_ > 2 * upload_limit_)) {
        wait_for(in_flight_.front()->fence);
    }
    open_batch(fence + 1);
    ring.send_home();
    return fence;
}

void Batches::wait_for(uint64_t fence) {
    if (state_.device.timeline.completed() < fence && state_.device.timeline.poll() < fence) {
        ++state_.totals.gpu_waits;
        const auto start = trace::Clock::now();
        state_.device.timeline.hurry(fence);
        state_.device.timeline.wait(fence);
        trace::slice("wait", "GPU", start);
    }
    reclaim();
}

void Batches::end_frame(uint64_t fence) {
    wait_for(std::exchange(frame_fences_[state_.totals.frames++ % frame_fences_.size()], fence));
    frame_start_ += trace::slice("frame", "frame", frame_start_);
}

void Batches::reclaim() {
    if (state_.device.inherited()) return;
    const uint64_t completed = state_.device.timeline.completed();
    auto done = in_flight_.begin();
    for (; done != in_flight_.end() && (*done)->fence <= completed; ++done) {
        read_counters(**done);
        upload_bytes_in_flight_ -= (*done)->upload_bytes;
        (*done)->promises.clear();
        spare_batches_.push_back(std::move(*done));
    }
    in_flight_.erase(in_flight_.begin(), done);

    std::erase_if(retired_, [&](const auto& entry) {
        if (entry.first > completed || entry.second->maps || entry.second->persistent_maps) return false;
        release(*entry.second);
        return true;
    });
}

void Batches::retire(std::unique_ptr<Record> record, bool staging) {
    if (staging) staged_bytes_ += static_cast<const BufferRecord&>(*record).desc.size;
    record->destroyed = true;
    retired_bytes_ += bytes_held(*record);
    retired_.emplace_back(batch_->fence, std::move(record));
}

void Batches::release(Record& record) {
    const auto leave_ring = [&](BufferRecord* buffer) {
        if (buffer && buffer->at.page) ring.move(*buffer, Slice::of(*buffer->home));
    };
    switch (record.kind) {
    case Record::Kind::buffer: return leave_ring(&static_cast<BufferRecord&>(record));
    case Record::Kind::shader: return state_.device.pipelines.forget(static_cast<ShaderRecord&>(record).shader);
    case Record::Kind::texture:
        for (const auto& linear : static_cast<TextureRecord&>(record).linear) leave_ring(linear.get());
        return;
    default: return;
    }
}

[[gnu::noinline]] bool Batches::track(BufferRecord& buffer, Access access, uint8_t work) {
    if (buffer.desc.memory != Memory::gpu) {
        return check_.fail(ErrorCode::wrong_usage, "{} cannot be {} by a draw or dispatch; create it with Memory::gpu",
                           name_of(buffer), access == Access::write ? "written" : "read");
    }
    if (access == Access::write) buffer.shadow_is_current = false;
    const UsageRange range = UsageRange::of(buffer.usage);
    if (hazards.use(range, access, work)) return true;
    hazards.use_aliased(range, access, work);
    // The read now counts as a write, and may be of any part.
    buffer.written_range = {hazards.scope(), 0, UINT32_MAX};
    return true;
}

void Batches::promise(backend::CommandList& list, pipeline::Promise pending) {
    pending.stall.frame = state_.totals.frames;
    state_.device.pipelines.hurry(pending);
    batch_->promises.push_back({std::move(pending), &list, list.size()});
}

void Batches::count_samples(std::span<QueryRecord* const> queries) {
    const uint32_t slot = queries.empty() ? backend::no_slot : add_counter(QueryType::occlusion);
    batch_->draws.push(backend::CountSamples{slot});
    for (QueryRecord* query : queries) batch_->counter_uses.push_back({query, query->round, slot});
}

void Batches::record_timestamp(QueryRecord& query, backend::CommandList& list) {
    query.restart();
    query.fence = batch_->fence;
    const uint32_t slot = add_counter(QueryType::timestamp);
    list.push(backend::Timestamp{slot});
    batch_->counter_uses.push_back({&query, query.round, slot});
}

// A batch's counters are read as it leaves the list.
bool Batches::has_read(const QueryRecord& query) const {
    return query.fence && query.fence < (in_flight_.empty() ? batch_ : in_flight_.front())->fence;
}

void Batches::read_counters(const RecordedBatch& done) {
    for (const QueryType type : {QueryType::occlusion, QueryType::timestamp}) {
        counter_values_.resize(done.counters[static_cast<size_t>(type)]);
        if (counter_values_.empty() || state_.device.timeline.lost()) continue;
        if (const auto read = state_.device.backend->read_counters(*done.command_buffer, type, counter_values_);
            !read) {
            return state_.device.timeline.lose(read.error());
        }
        for (const auto& use : done.counter_uses) {
            if (use.query->type == type && use.query->round == use.round) use.query->value += counter_values_[use.slot];
        }
    }
}

}  // namespace planish::context
