/// Finds the uses of memory that nothing orders. It judges the commands as committed, not the order in which the
/// simulator happens to run them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <variant>
#include <vector>

namespace planish::simulator {

struct Resource;

enum class Stage : uint8_t { vertex, object, mesh, tile, fragment, dispatch, blit };
inline constexpr size_t stage_count = 7;

struct Use {
    Resource* resource;
    std::span<const std::byte> bytes;
    Stage stage;
    bool writes;
    uint64_t encoder;  ///< Counted from 1 in its command buffer, and later in its queue.
    uint64_t command;  ///< In its encoder. A pass's attachments have 0.
};

/// Later encoders' `before` stages wait for the `after` stages of this encoder and earlier ones. Both are MTLStages.
struct Barrier {
    uint64_t after, before, encoder;
};

using Event = std::variant<Use, Barrier>;

class HazardTracker;

struct CommittedUse : Use {
    const HazardTracker* queue;
    uint64_t submission;
};

/// The uses of an allocation whose work has not ended.
using History = std::vector<CommittedUse>;

/// One queue's order. Calls come one at a time, for all queues together.
class HazardTracker {
public:
    /// Metal 3 orders a queue's encoders by itself.
    explicit HazardTracker(bool is_automatic) : is_automatic_(is_automatic) {}

    /// The submissions up to `completed` have ended.
    void commit(std::span<const Event> events, uint64_t submission, uint64_t completed);

private:
    void check(const CommittedUse& earlier, const CommittedUse& later) const;

    bool is_automatic_;
    uint64_t encoders_ = 0;
    std::vector<Barrier> pending_;  ///< They take effect when their encoder ends.
    /// By earlier and later stage: the last encoder that a barrier has waited for.
    std::array<std::array<uint64_t, stage_count>, stage_count> ordered_{};
};

}  // namespace planish::simulator
