#pragma once

#include "context/passes.h"

namespace planish::context {

/// Queries and labels.
///
/// A back end counts samples within one pass and into one slot at a time. So each stretch of draws takes a slot, and
/// every query that is active adds that slot to its sum.
class Queries {
public:
    Queries(ContextState& state, Validator& check, Batches& batches, Passes& passes)
        : state_(state), check_(check), batches_(batches), passes_(passes) {}

    void begin(QueryRecord& query);
    void end(QueryRecord& query);
    std::optional<uint64_t> result(QueryRecord& query, bool wait);
    void forget(const Record& destroyed) { std::erase(active_, &destroyed); }
    bool any_active() const { return !active_.empty() && !state_.draws_for_itself; }
    /// Tells the open pass which are active.
    void record_counting();

    void push_label(std::string_view label);
    void pop_label();

private:
    ContextState& state_;
    Validator& check_;
    Batches& batches_;
    Passes& passes_;
    std::vector<QueryRecord*> active_;
    uint64_t counting_scope_ = 0;  ///< That of the pass which is counting samples.
    uint32_t label_depth_ = 0;
};

}  // namespace planish::context
