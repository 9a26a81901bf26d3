/// Decides where barriers go, by subresource.
///
/// Commands fall into epochs, and one barrier, which orders everything, ends each. A command starts a new epoch only if
/// it conflicts with another in the current one, so independent work shares a barrier however much there is.
///
/// A render pass or a dispatch is a scope: it gathers its uses while it is open, and takes its place in the order when
/// it closes. Until then any command that does not conflict with it can still go ahead of it.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "backend/commands.h"
#include "device/records.h"

namespace planish::context {

using namespace device;

enum class Access : bool { read, write };

class HazardTracker {
public:
    /// Changes whenever a scope closes.
    uint64_t scope() const { return scope_; }
    uint64_t barriers() const { return barriers_; }

    /// Adds a use to the open scope, unless that would make it both read and write a subresource.
    bool use(const UsageRange& range, Access access);
    /// Whether a command must come after the open scope.
    bool conflicts_with_scope(const UsageRange& range, Access access) const;
    /// Places the scope, after a barrier if it needs one.
    void close_scope(backend::Work work, backend::CommandList& commands);
    /// Forgets the uses of a scope that will not run.
    void abandon_scope();

    /// Places one command ahead of the open scope, after a barrier if it needs one.
    void order(backend::Work work, const UsageRange& read, const UsageRange& written, backend::CommandList& commands);

    /// Notes a barrier, such as the one that ends every batch.
    void end_epoch();

private:
    struct Use {
        UsageRange range;
        Access access;
    };

    void place(backend::Work work, std::span<const Use> uses, backend::CommandList& commands);

    uint64_t epoch_ = 1;
    uint64_t scope_ = 1;
    uint8_t work_in_epoch_ = 0;
    uint64_t barriers_ = 0;
    std::vector<Use> uses_;
};

}  // namespace planish::context
