#include "context/geometry/geometry_stage.h"

namespace planish {
namespace context {

void Queries::begin(QueryRecord& query) {
    if (query.active) return check_.reject(ErrorCode::query_misuse, "the query has already begun; end it first");
    if (query.type != QueryType::occlusion)
        return check_.reject(ErrorCode::query_misuse, "a timestamp has no beginning; call end_query alone");
    query.restart();
    query.active = true;
    active_.push_back(&query);
    state_.dirty |= dirty_queries;
}

void Queries::end(QueryRecord& query) {
    if (query.type == QueryType::timestamp) return batches_.record_timestamp(query, passes_.in_order());
    if (!query.active) return check_.reject(ErrorCode::query_misuse, "the query has not begun; call begin_query first");
    query.active = false;
    forget(query);
    query.fence = batches_.fence();
    state_.dirty |= dirty_queries;
}

std::optional<uint64_t> Queries::result(QueryRecord& query, bool wait) {
    if (!query.fence) return check_.fail(ErrorCode::query_misuse, "the query has not ended; call end_query first");
    if (query.fence == batches_.fence()) {
        // An empty batch is not submitted, and then the query has nothing to wait for in it.
        const uint64_t submitted = passes_.submit();
        if (!submitted) return query.value;
        query.fence = submitted;
    }
    if (!wait && state_.device.timeline.poll() < query.fence) return {};
    batches_.wait_for(query.fence);
    return query.value;
}

void Queries::record_counting() {
    const uint64_t scope = batches_.hazards.scope();
    const bool was_counting = std::exchange(counting_scope_, any_active() ? scope : 0) == scope;
    if (was_counting || any_active())
        batches_.count_samples(std::span(active_).first(any_active() ? active_.size() : 0));
}

void Queries::push_label(std::string_view label) {
    const backend::PushLabel command{static_cast<uint32_t>(std::min<size_t>(label.size(), 1024))};
    *std::copy_n(label.begin(), command.length, passes_.in_order().push<char>(command, command.length + 1)) = '\0';
    ++label_depth_;
}

void Queries::pop_label() {
    if (!label_depth_) return check_.reject(ErrorCode::unbalanced_label, "no label is open; pair each pop with a push");
    --label_depth_;
    passes_.in_order().push(backend::PopLabel{});
}

}  // namespace context

void Context::begin_query(Query query) {
    begin_query(query, 0);
}

void Context::begin_query(Query query, uint32_t stream) {
    auto& self = context::ImmediateContext::of(*this).enter("begin_query");
    context::QueryRecord* record = self.check.find(query);
    if (!record) return;
    const bool has_streams = context::is_of_primitives(record->type);
    if (stream >= (has_streams ? max_vertex_streams : 1)) {
        return self.check.reject(ErrorCode::out_of_bounds,
                                 "there is no stream {}; a query of primitives has {}, and any other has one", stream,
                                 max_vertex_streams);
    }
    if (has_streams) return self.geometry().queries.begin(query, *record, stream);
    self.queries.begin(*record);
}

void Context::end_query(Query query) {
    auto& self = context::ImmediateContext::of(*this).enter("end_query");
    context::QueryRecord* record = self.check.find(query);
    if (record && context::is_of_primitives(record->type)) return self.geometry().queries.end(query, *record);
    if (record) self.queries.end(*record);
}

std::optional<uint64_t> Context::query_result(Query query, bool wait) {
    auto& self = context::ImmediateContext::of(*this).enter("query_result");
    context::QueryRecord* record = self.check.find(query);
    if (!record || !self.queries.result(*record, wait)) return {};
    if (record->has_tallies) self.geometry().queries.collect(*record);
    return record->value;
}

void Context::push_label(std::string_view label) {
    context::ImmediateContext::of(*this).queries.push_label(label);
}

void Context::pop_label() {
    context::ImmediateContext::of(*this).enter("pop_label").queries.pop_label();
}

}  // namespace planish
