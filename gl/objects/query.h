/// Query objects and conditional rendering.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "context.h"
#include "planish/resources.h"

namespace planish::gl {

struct QueryObject : Object {
    explicit QueryObject(GLenum query_target) : target(query_target) {}
    ~QueryObject() override;

    const GLenum target;
    bool active = false;
    Query counter;
    Query start;                         ///< The first timestamp of GL_TIME_ELAPSED.
    std::optional<uint64_t> result = 0;  ///< Nothing until it has been read from the Gpu.
    uint64_t submission = 0;             ///< How many batches had been sent when it ended.
};

struct Queries {
    /// The occlusion targets share one, since only one of them may be active.
    enum Slot : uint8_t { occlusion, time_elapsed, primitives_generated, primitives_written, slot_count };

    Names<QueryObject> names;
    std::array<Ref<QueryObject>, slot_count> active;
    Ref<QueryObject> condition;  ///< Between glBeginConditionalRender and its end.
    /// Conditional rendering has failed, so draws, dispatches, clears, blits and pixel rectangles do nothing.
    bool skips_rendering = false;
};

}  // namespace planish::gl
