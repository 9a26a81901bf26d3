/// What a draw does while its shaders compile, and how to see what that cost. docs/stutter.md is the guide.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "planish/resources.h"
#include "planish/state.h"

namespace planish {

/// What becomes of a draw whose pipeline is not ready.
enum class StallPolicy : uint8_t {
    ladder,  ///< It takes the generic variant or the interpreter, and waits only if neither will do.
    wait,    ///< It waits.
    /// As `ladder`, but it is left out instead of waiting if all its targets are TextureDesc::present_only, it writes
    /// no u register and no occlusion query counts it.
    skip,
};

/// Where the ladder may use the interpreter. Its cost model still decides for each draw.
enum class Interpreter : uint8_t {
    automatic,  ///< On a GPU, but not on a software rasteriser.
    always,
    never,
};

/// For tests: a rung that every draw takes if it can, whatever else is ready.
enum class Force : uint8_t { none, generic, interpreter };

// clang-format off
#define PLANISH_STALL_CAUSES(X)                                                                        \
    X(link)                  /* Its shaders were compiled, but not yet joined for this state. */      \
    X(policy)                /* StallPolicy::wait forbids a stand-in. */                               \
    X(compute)               /* A dispatch has no stand-in. */                                         \
    X(reflection)            /* Metal tells a native shader's bindings only with a pipeline. */        \
    X(interpreter_off)       /* See DeviceDesc::interpreter. */                                        \
    X(interpreter_not_ready) /* The interpreter itself was still compiling. */                         \
    X(unsupported)           /* The interpreter lacks something that the shader or the draw uses. */   \
    X(unbounded_loop)        /* A loop has no bound that is known before the draw. */                  \
    X(too_heavy)             /* Interpreting was expected to cost more than waiting. */                \
    X(over_budget)           /* The frame had used up its time for interpreting. */                    \
    X(round_trip)            /* Before it was interpreted, the context had to ask the GPU something. */
// clang-format on

/// Why work waited for a pipeline.
enum class StallCause : uint8_t {
#define PLANISH_ENUMERATOR(name) name,
    PLANISH_STALL_CAUSES(PLANISH_ENUMERATOR)
#undef PLANISH_ENUMERATOR
};

/// The cause as reports spell it, such as "too-heavy".
std::string_view to_string(StallCause cause);

/// One wait for a pipeline. The thread that submits to the GPU waits, so the context records on meanwhile.
struct Stall {
    uint64_t frame = 0;  ///< How many frames had ended before the draw.
    uint64_t ns = 0;
    std::string shader;  ///< The labels of the shaders that were not ready, joined by " + ".
    StallCause cause = StallCause::link;
    std::string detail;  ///< More about the cause, or empty.
};

/// The stalls of all work that has reached the GPU since the device was created.
struct StallReport {
    uint64_t count = 0;
    uint64_t total_ns = 0;
    uint64_t longest_ns = 0;
    std::vector<Stall> stalls;  ///< The latest 4,096 at most, oldest first.
};

/// The totals on one line, then a line for each stall.
std::string to_string(const StallReport& report);

/// For a progress bar. `total` grows as work is added.
struct Progress {
    uint64_t done = 0;
    uint64_t total = 0;

    bool finished() const { return done == total; }
};

/// All that a draw's pipeline depends on, for Context::prepare.
struct DrawSetup {
    Shader vertex;
    Shader pixel;
    InputLayout layout;
    std::array<Format, max_targets> colors{};  ///< The formats of the targets' views.
    Format depth = Format::none;
    uint32_t samples = 1;
    Topology topology = Topology::triangles;
    BlendState blend;
    RasterState raster;  ///< Its fills, `depth_clamp`, `rasterizer_discard` and clip space matter.
    Shader geometry;
};

}  // namespace planish
