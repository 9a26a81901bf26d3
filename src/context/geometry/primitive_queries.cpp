#include "context/geometry/primitive_queries.h"

#include <cstring>

#include "context/geometry/geometry_stage.h"

namespace planish::context {

void PrimitiveQueries::begin(Query handle, QueryRecord& query, uint32_t stream) {
    if (query.active) return self_.check.reject(ErrorCode::query_misuse, "the query has already begun; end it first");
    query.restart();
    query.active = true;
    query.stream = stream;
    active_.push_back(handle);
    self_.state.counts_primitives = true;
}

void PrimitiveQueries::end(Query handle, QueryRecord& query) {
    if (!query.active)
        return self_.check.reject(ErrorCode::query_misuse, "the query has not begun; call begin_query first");
    if (query.has_tallies) copy_tally(query, sizeof(uint64_t));
    query.active = false;
    query.fence = self_.batches.fence();
    std::erase(active_, handle);
    self_.state.counts_primitives = !active_.empty();
}

void PrimitiveQueries::collect(QueryRecord& query) {
    if (!std::exchange(query.has_tallies, false)) return;
    std::array<uint64_t, 2> tallies{};
    std::memcpy(tallies.data(), self_.check.peek(query.tallies)->at.data, sizeof tallies);
    query.value += tallies[1] - tallies[0];
}

bool PrimitiveQueries::any_active() {
    std::erase_if(active_, [&](Query handle) { return !self_.state.device.queries.find(handle); });
    self_.state.counts_primitives = !active_.empty();
    return self_.state.counts_primitives;
}

void PrimitiveQueries::add(uint64_t generated, uint64_t written, uint32_t stream) {
    for (const Query handle : active_) {
        QueryRecord* query = self_.state.device.queries.find(handle);
        if (query && query->stream == stream)
            query->value += query->type == QueryType::primitives_generated ? generated : written;
    }
}

Buffer PrimitiveQueries::open_tallies() {
    if (!grow_buffer(self_, tallies_, sizeof(geometry::Tallies))) return {};
    for (const Query handle : active_) {
        QueryRecord* query = self_.state.device.queries.find(handle);
        if (!query || query->has_tallies) continue;
        if (!grow_buffer(self_, query->tallies, 2 * sizeof(uint64_t), Memory::readback)) return {};
        copy_tally(*query, 0);
        query->has_tallies = true;
    }
    return tallies_;
}

void PrimitiveQueries::copy_tally(const QueryRecord& query, uint32_t to_offset) {
    const uint32_t number = (query.type == QueryType::primitives_written ? max_vertex_streams : 0) + query.stream;
    self_.uploads.copy_bytes(*self_.check.peek(query.tallies), to_offset, *self_.check.peek(tallies_),
                             number * sizeof(uint64_t), sizeof(uint64_t));
}

}  // namespace planish::context
