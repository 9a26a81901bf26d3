#pragma once

#include "context/immediate_context.h"
#include "shader/geometry/glue.h"

namespace planish::context {

constexpr bool is_of_primitives(QueryType type) {
    return type == QueryType::primitives_generated || type == QueryType::primitives_written;
}

/// The queries of primitives generated and written.
///
/// What the CPU can count goes straight into each active query. The rest goes into running totals on the GPU, and a
/// query takes the difference between two copies of its total.
class PrimitiveQueries {
public:
    explicit PrimitiveQueries(ImmediateContext& self) : self_(self) {}

    void begin(Query handle, QueryRecord& query, uint32_t stream);
    void end(Query handle, QueryRecord& query);
    /// Adds the GPU's part to a query that it has finished with.
    void collect(QueryRecord& query);

    /// Forgets those that have been destroyed.
    bool any_active();
    void add(uint64_t generated, uint64_t written, uint32_t stream);
    /// Call it before a kernel adds to the totals. After a fault it gives no buffer.
    Buffer open_tallies();

private:
    void copy_tally(const QueryRecord& query, uint32_t to_offset);

    ImmediateContext& self_;
    std::vector<Query> active_;
    Buffer tallies_;
};

}  // namespace planish::context
