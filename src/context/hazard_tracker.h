/// Decides where barriers go, by subresource.
///
/// Commands fall into epochs, and one barrier ends each. It names only the kinds of work that conflict, and orders all
/// earlier work of those kinds, so independent work shares a barrier however much there is.
///
/// A render pass or a dispatch is a scope: it gathers its uses while it is open, and takes its place in the order when
/// it closes. Until then any command that does not conflict with it can still go ahead of it.
#pragma once

#include <array>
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
    uint64_t epoch() const { return epoch_; }
    uint64_t barriers() const { return barriers_; }

    /// Adds a use to the open scope, unless that would make it both read and write a subresource.
    /// `work` holds the stages that make the use, if the scope is a pass.
    bool use(const UsageRange& range, Access access, uint8_t work = backend::render_work);
    /// Adds one that use() has refused, of a call that both reads and writes a subresource. OpenGL allows that.
    void use_aliased(const UsageRange& range, Access access, uint8_t work);
    /// Whether a command must come after the open scope.
    bool conflicts_with_scope(const UsageRange& range, Access access) const;
    /// Places the scope, after a barrier if it needs one.
    void close_scope(backend::Work work, backend::CommandList& commands);
    /// Forgets the uses of a scope that will not run.
    void abandon_scope();

    /// Places one command ahead of the open scope, after a barrier if it needs one.
    void order(backend::Work work, const UsageRange& read, const UsageRange& written, backend::CommandList& commands);

    /// Places a kernel ahead of the open scope, which holds all that it reads. It writes only `scratch`. If it
    /// `appends`, it leaves alone what earlier kernels wrote there, and so need not wait for them.
    void order_kernel_ahead(Usage& scratch, bool appends, backend::CommandList& commands);

    /// Whether nothing in this batch has used a range.
    bool is_idle(const UsageRange& range) const;
    /// Moves what a pass of an earlier epoch read to the present one, unless any of it may have been written since.
    bool postpone_reads(uint64_t epoch);

    /// Notes the barrier that ends every batch.
    void end_batch();

private:
    struct Use {
        UsageRange range;
        Access access;
    };

    using ByWork = std::array<uint64_t, 4>;

    /// Without `work`, each subresource has its own.
    void place(uint8_t work, std::span<const Use> uses, backend::CommandList& commands);
    /// Adds to a barrier what `work` needs before it may come after uses of these epochs.
    void require(const ByWork& epochs, uint8_t work, backend::Barrier& barrier) const;
    /// The epochs of a subresource's reads, for one that is about to be written.
    ByWork overwrite_reads(const Usage& usage);

    uint64_t epoch_ = 1;
    uint64_t scope_ = 1;
    uint64_t first_epoch_ = 1;  ///< Of this batch.
    /// For each kind of work, the last epoch of each kind that it comes after.
    std::array<ByWork, 4> ordered_{};
    uint64_t overwritten_ = 0;  ///< The last epoch in which a pass read something that has been written since.
    /// Reads from the first of these epochs on may have been moved as far as the second.
    uint64_t postponed_from_ = UINT64_MAX, postponed_to_ = 0;
    uint64_t barriers_ = 0;
    std::vector<Use> uses_;
    size_t uses_ordered_ahead_ = 0;  ///< A kernel has already been placed after these first few.
    std::vector<Use> kernel_uses_;
};

}  // namespace planish::context
