/// Geometry shaders and stream output, made of ordinary draws and dispatches. docs/geometry.md is the guide.
#pragma once

#include "context/geometry/linked_shaders.h"
#include "context/geometry/primitive_queries.h"

namespace planish::context {

/// What lasts from one such draw to the next.
class GeometryStage {
public:
    explicit GeometryStage(ImmediateContext& self) : shaders(self, changes), queries(self), self_(self) {}

    /// False if the draw is still to be made in the ordinary way.
    bool draw(const DrawRequest& request);
    /// As Context::prepare.
    bool prepare(const DrawSetup& setup);
    /// Runs a kernel with so many groups, or with the indirect arguments of a view. False after a fault.
    bool dispatch(const BoundStages& stages, const LinkedShaders::Variant& kernel, GlueBindings& glue, uint32_t groups,
                  const BufferView& arguments = {});

    /// Room in `scratch.expanded` for what a draw expands to.
    struct Room {
        uint32_t offset = 0;
        bool follows_others = false;  ///< The open pass reads what lies before it.
    };
    /// It ends within `budget`. `bytes` is a multiple of UploadRing::alignment. Nothing after a fault.
    std::optional<Room> find_room(uint32_t bytes, uint32_t budget);
    /// Runs a kernel of Form::expand, without ending the open pass if it can.
    bool expand(const BoundStages& stages, const LinkedShaders::Linked& kernel, GlueBindings& glue, uint32_t groups,
                const Room& room);

    StateChanges changes;
    LinkedShaders shaders;
    PrimitiveQueries queries;
    /// Each grows to what a draw has needed, which is bounded.
    struct {
        Buffer plan, counts, expanded, streamed_arguments;
    } scratch;

private:
    bool can_run_ahead(const ShaderRecord& kernel) const;

    ImmediateContext& self_;
    uint32_t expanded_end_ = 0;  ///< Of what the open pass reads in `scratch.expanded`.
    bool is_drawing_ = false;
};

/// Makes one of the context's own buffers hold at least so many bytes. One that it replaces loses its contents.
bool grow_buffer(ImmediateContext& self, Buffer& buffer, uint32_t size, Memory memory = Memory::gpu);

/// The buffer that counts a target's bytes, or none after a fault.
Buffer counter_of(ImmediateContext& self, const StreamTarget& target);
/// Its value, if the CPU knows that.
std::optional<uint32_t> known_count(ImmediateContext& self, Buffer counter);
void set_count(ImmediateContext& self, Buffer counter, uint32_t bytes);

}  // namespace planish::context
