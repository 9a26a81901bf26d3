#pragma once

#include "context/hazard_tracker.h"
#include "context/upload_ring.h"
#include "context/validator.h"

namespace planish::context {

/// The batch that is being recorded and those in flight: how far the CPU may run ahead, and when things are freed.
class Batches {
public:
    Batches(ContextState& state, Validator& check, uint64_t budget);

    uint64_t fence() const { return batch_->fence; }
    backend::CommandList& commands() { return batch_->commands; }
    backend::CommandList& draws() { return batch_->draws; }
    /// The slots in use in this batch.
    uint32_t counters(QueryType type) const { return batch_->counters[static_cast<size_t>(type)]; }
    bool has_many_uploads() const { return ring.batch_bytes() > upload_limit_; }
    /// Whether it holds so much memory that it must be sent now.
    bool is_full() const {
        return ring.batch_bytes() + staged_bytes_ > upload_limit_ || retired_bytes_ > upload_limit_;
    }
    /// Whether it has grown enough since the last call of is_overdue() to ask again.
    bool has_grown() const { return batch_->draws.size() > next_look_; }
    /// Whether a discrete GPU has stood idle for a while, and could be drawing what has been recorded. Splitting a pass
    /// costs such a GPU almost nothing, and the frame ends sooner.
    bool is_overdue();
    /// Whether it copies to Memory::readback, which should not wait for what comes next.
    bool has_readback() const { return has_readback_; }
    void note_readback() { has_readback_ = true; }

    Slice allocate(uint32_t size) {
        const Slice slice = ring.allocate(size);
        if (!slice.buffer) [[unlikely]]
            check_.fail(ErrorCode::out_of_memory, "no memory is left for an upload of {} bytes", size);
        return slice;
    }
    /// Adds a buffer to the open scope. `as` holds the Dirty bits to set when it moves.
    bool use(BufferRecord& buffer, Access access, uint32_t as) {
        buffer.bound_as |= as;
        buffer.last_use = fence();
        const bool known = buffer.desc.memory == Memory::dynamic || buffer.usage.scope_read == hazards.scope();
        // What no state holds is a counter or indirect arguments, which a back end may read with a kernel.
        const uint8_t work = as & dirty_in(Stage::pixel, dirty_stage) ? backend::fragment_work
                             : as                                     ? backend::vertex_work
                                                                      : backend::render_work | backend::compute_work;
        buffer.usage.scope_work |= work;
        return (access == Access::read && known) || track(buffer, access, work);
    }
    /// Records a command ahead of the open pass.
    template <typename Command>
    void transfer(const Command& command, const UsageRange& read, const UsageRange& written) {
        hazards.order(backend::transfer_work, read, written, commands());
        commands().push(command);
    }
    /// What a transfer into a fresh slice of the ring writes. It waits for no other such transfer.
    UsageRange ring_write() {
        ring_usage_.written = 0;
        return UsageRange::of(ring_usage_);
    }
    /// Orders the open scope after those transfers, and before later ones.
    void note_ring_read() { hazards.use(UsageRange::of(ring_usage_), Access::read); }
    /// The next command in the list must be the SetPipeline to fill in.
    void promise(backend::CommandList& list, pipeline::Promise pending);
    std::span<const PromisedBatch::Promised> promises() const { return batch_->promises; }
    /// Counts the samples of the draws that follow into these queries or, with none, stops.
    void count_samples(std::span<QueryRecord* const> queries);
    void record_timestamp(QueryRecord& query, backend::CommandList& list);
    /// Whether a query has ended, and its value is complete.
    bool has_read(const QueryRecord& query) const;

    /// Frees a record once the GPU has finished this batch. A `staging` buffer counts as an upload.
    void retire(std::unique_ptr<Record> record, bool staging = false);
    /// No pass may be open. Returns the fence of the last batch that has any work.
    uint64_t send(Then then);
    void wait_for(uint64_t fence);
    /// Waits until at most three frames are in flight.
    void end_frame(uint64_t fence);

    HazardTracker hazards;
    UploadRing ring;

private:
    struct RecordedBatch : PromisedBatch {
        /// A slot of the batch's counters that adds to a query.
        struct CounterUse {
            QueryRecord* query;
            uint32_t round, slot;
        };
        std::vector<CounterUse> counter_uses;
        uint64_t upload_bytes = 0;
    };

    void open_batch(uint64_t fence);
    bool track(BufferRecord& buffer, Access access, uint8_t work);
    uint32_t add_counter(QueryType type) { return batch_->counters[static_cast<size_t>(type)]++; }
    /// Frees what the batches known to have completed were using.
    void reclaim();
    void read_counters(const RecordedBatch& done);
    void release(Record& record);

    ContextState& state_;
    Validator& check_;
    std::unique_ptr<RecordedBatch> batch_;
    const uint64_t upload_limit_;
    Usage ring_usage_;
    bool has_readback_ = false;
    size_t next_look_ = 0;
    std::optional<std::chrono::steady_clock::time_point> first_look_;  ///< At this batch.
    bool is_early_ = false;
    uint32_t early_batches_ = 0;                     ///< Sent in a row before this one.
    uint64_t staged_bytes_ = 0, retired_bytes_ = 0;  ///< In this batch.
    uint64_t upload_bytes_in_flight_ = 0;
    std::vector<std::unique_ptr<RecordedBatch>> in_flight_, spare_batches_;
    std::array<uint64_t, 3> frame_fences_{};  ///< Of the frames in flight, by frame number.
    std::chrono::steady_clock::time_point frame_start_ = std::chrono::steady_clock::now();
    std::vector<uint64_t> counter_values_;
    std::vector<std::pair<uint64_t, std::unique_ptr<Record>>> retired_;  ///< Each with the last fence that may use it.
};

}  // namespace planish::context
