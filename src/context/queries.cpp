/// Queries and labels.
///
/// A back end counts samples within one pass and into one slot at a time. So each stretch of draws takes a slot, and
/// every query that is active adds that slot to its sum.
#include "context/immediate_context.h"

namespace planish {
namespace context {

QueryRecord* ImmediateContext::find(Query handle) {
    QueryRecord* query = device.queries.find(handle);
    if (!query) fail_stale("query");
    return query;
}

void ImmediateContext::record_counting() {
    const bool was_counting = std::exchange(pass.counting, !active_queries.empty());
    if (!was_counting && !pass.counting) return;
    const uint32_t slot = pass.counting ? add_counter(QueryType::occlusion) : backend::no_slot;
    batch->draws.push(backend::CountSamples{slot});
    for (QueryRecord* query : active_queries) batch->counter_uses.push_back({query, query->round, slot});
}

void ImmediateContext::record_timestamp(QueryRecord& query) {
    query.restart();
    query.fence = batch->fence;
    const uint32_t slot = add_counter(QueryType::timestamp);
    in_order().push(backend::Timestamp{slot});
    batch->counter_uses.push_back({&query, query.round, slot});
}

void ImmediateContext::read_counters(const RecordedBatch& done) {
    for (const QueryType type : {QueryType::occlusion, QueryType::timestamp}) {
        counter_values.resize(done.counters[static_cast<size_t>(type)]);
        if (counter_values.empty() || device.timeline.lost()) continue;
        if (const auto read = device.backend->read_counters(*done.command_buffer, type, counter_values); !read) {
            return device.timeline.lose(read.error());
        }
        for (const CounterUse& use : done.counter_uses) {
            if (use.query->type == type && use.query->round == use.round) use.query->value += counter_values[use.slot];
        }
    }
}

}  // namespace context

void Context::begin_query(Query query) {
    auto& self = context::ImmediateContext::of(*this).enter("begin_query");
    context::QueryRecord* record = self.find(query);
    if (!record) return;
    if (record->active || record->type != QueryType::occlusion) {
        self.fail(ErrorCode::query_misuse, record->active ? "the query has already begun; end it first"
                                                          : "a timestamp has no beginning; call end_query alone");
        return;
    }
    record->restart();
    record->active = true;
    self.active_queries.push_back(record);
    self.dirty |= context::dirty_queries;
}

void Context::end_query(Query query) {
    auto& self = context::ImmediateContext::of(*this).enter("end_query");
    context::QueryRecord* record = self.find(query);
    if (!record) return;
    if (record->type == QueryType::timestamp) {
        self.record_timestamp(*record);
    } else if (record->active) {
        record->active = false;
        std::erase(self.active_queries, record);
        self.dirty |= context::dirty_queries;
    } else {
        self.fail(ErrorCode::query_misuse, "the query has not begun; call begin_query first");
        return;
    }
    record->fence = self.batch->fence;
}

std::optional<uint64_t> Context::query_result(Query query, bool wait) {
    auto& self = context::ImmediateContext::of(*this).enter("query_result");
    context::QueryRecord* record = self.find(query);
    if (!record) return {};
    if (!record->fence) {
        self.fail(ErrorCode::query_misuse, "the query has not ended; call end_query first");
        return {};
    }
    if (record->fence == self.batch->fence) {
        // An empty batch is not submitted, and then the query has nothing to wait for in it.
        const uint64_t submitted = self.submit();
        if (!submitted) return record->value;
        record->fence = submitted;
    }
    if (!wait && self.device.timeline.poll() < record->fence) return {};
    self.wait_for(record->fence);
    return record->value;
}

void Context::push_label(std::string_view label) {
    auto& self = context::ImmediateContext::of(*this);
    label = label.substr(0, 1024);
    char* text = self.in_order().push<char>(backend::PushLabel{static_cast<uint32_t>(label.size())}, label.size() + 1);
    *std::copy(label.begin(), label.end(), text) = '\0';
    ++self.label_depth;
}

void Context::pop_label() {
    auto& self = context::ImmediateContext::of(*this).enter("pop_label");
    if (self.label_depth == 0) {
        self.fail(ErrorCode::unbalanced_label, "no label is open; pair each pop with a push");
        return;
    }
    --self.label_depth;
    self.in_order().push(backend::PopLabel{});
}

}  // namespace planish
