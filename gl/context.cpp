#include "context.h"

#include <type_traits>

#include "api/debug_output.h"
#include "device.h"
#include "draw/draw.h"
#include "formats/pixel_transfer.h"
#include "framebuffers/framebuffer.h"
#include "legacy/attribute_stacks.h"
#include "legacy/display_lists.h"
#include "legacy/evaluators.h"
#include "legacy/fixed_function.h"
#include "legacy/immediate.h"
#include "legacy/pixels/raster_operations.h"
#include "legacy/selection.h"
#include "objects/buffer.h"
#include "objects/query.h"
#include "objects/transform_feedback.h"
#include "objects/vertex_array.h"
#include "programs/binding.h"
#include "state/current_attributes.h"
#include "state/render_state.h"
#include "textures/units.h"

namespace planish::gl {
namespace {

/// A part is given the context if it takes one. It may use the members before `parts_`, and no other part.
template <typename Part>
Part make_part([[maybe_unused]] Context& gl) {
    if constexpr (std::is_constructible_v<Part, Context&> && !std::is_aggregate_v<Part>) {
        return Part(gl);
    } else {
        return Part();
    }
}

ContextDesc with_share_group(ContextDesc desc) {
    if (!desc.shared) desc.shared = std::make_shared<ShareGroup>();
    return desc;
}

}  // namespace

struct Context::Parts {
    Context& gl;
    RenderState state = make_part<RenderState>(gl);
    BufferBindings buffers = make_part<BufferBindings>(gl);
    VertexArrays vertex_arrays = make_part<VertexArrays>(gl);
    CurrentAttributes current = make_part<CurrentAttributes>(gl);
    DrawState draws = make_part<DrawState>(gl);
    TransformFeedbacks feedback = make_part<TransformFeedbacks>(gl);
    Queries queries = make_part<Queries>(gl);
    PixelStore pixel_store = make_part<PixelStore>(gl);
    TextureUnits textures = make_part<TextureUnits>(gl);
    ProgramBindings programs = make_part<ProgramBindings>(gl);
    Framebuffers framebuffers = make_part<Framebuffers>(gl);
    DebugOutput debug = make_part<DebugOutput>(gl);
    FixedFunction fixed = make_part<FixedFunction>(gl);
    RasterOperations raster = make_part<RasterOperations>(gl);
    Immediate immediate = make_part<Immediate>(gl);
    ListState lists = make_part<ListState>(gl);
    AttributeStacks attribute_stacks = make_part<AttributeStacks>(gl);
    Evaluators evaluators = make_part<Evaluators>(gl);
    Selection selection = make_part<Selection>(gl);
};

Context::Context(const ContextDesc& requested)
    : api(requested.api),
      device(the_device()),
      gpu(device.context()),
      desc(with_share_group(requested)),
      shared(*desc.shared),
      parts_(new Parts{*this}),
      state(parts_->state),
      buffers(parts_->buffers),
      vertex_arrays(parts_->vertex_arrays),
      current(parts_->current),
      draws(parts_->draws),
      feedback(parts_->feedback),
      queries(parts_->queries),
      pixel_store(parts_->pixel_store),
      textures(parts_->textures),
      programs(parts_->programs),
      framebuffers(parts_->framebuffers),
      debug(parts_->debug),
      fixed(parts_->fixed),
      raster(parts_->raster),
      immediate(parts_->immediate),
      lists(parts_->lists),
      attribute_stacks(parts_->attribute_stacks),
      evaluators(parts_->evaluators),
      selection(parts_->selection) {}

Context::~Context() = default;

}  // namespace planish::gl
