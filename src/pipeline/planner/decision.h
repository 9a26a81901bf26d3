/// What the context tells the planner of a draw, and what it is told to do.
#pragma once

#include "backend/commands.h"
#include "interpreter/cost_model.h"
#include "pipeline/service.h"

namespace planish::pipeline {

/// A draw's arguments.
struct DrawCall {
    enum Kind : uint8_t { plain, indexed, indirect };

    backend::DrawIndexed draw;  ///< A plain draw's vertices stand for its indices.
    Kind kind;
    std::optional<double> pixels;  ///< That it covers, once the GPU has counted them.
};

struct StageInputs;

/// All that a draw reads, after it has passed its checks.
struct DrawInputs {
    /// One entry of a shader's Bind command.
    struct Slot {
        backend::Binding binding;
        std::span<const std::byte> constants;
        const TextureDesc* texture = nullptr;  ///< With the view, null unless a texture is sampled.
        backend::ViewDesc view;
    };
    /// A vertex buffer.
    struct Stream {
        backend::Binding whole;
        uint32_t offset = 0, stride = 0;
        std::span<const std::byte> bytes;  ///< Empty if only the GPU has them, as are the indices.
    };

    PerStage<std::vector<Slot>> slots;
    PerStage<bool> writes{};  ///< To a u register.
    std::array<Stream, max_vertex_buffers> streams;
    uint64_t vertices = 0;  ///< How many the streams hold.
    std::span<const std::byte> indices;
    IndexType index_type = IndexType::uint32;
    std::vector<backend::ScissoredViewport> viewports;
    uint32_t width = 0, height = 0;  ///< Of the pass.
    backend::SetFixedState fixed{};
    uint32_t gpu_constants_size = 0;  ///< With its name, of a constant buffer that only the GPU has. Zero for none.
    std::string gpu_constants_name;

    StageInputs of(Stage stage) const;
};

/// What one stage reads.
struct StageInputs {
    std::span<const DrawInputs::Slot> slots;
    std::span<const DrawInputs::Stream> streams;
};

inline StageInputs DrawInputs::of(Stage stage) const {
    return {slots[stage], streams};
}

struct DrawDesc {
    Key key;
    const Pipeline& own;
    DrawCall call;
    uint64_t frame = 0, batch = 0;
    bool expendable = false;             ///< Nothing but a window would miss it.
    const DrawInputs* inputs = nullptr;  ///< Null until the planner asks, since they take time to gather.
};

/// One entry of the interpreter's Bind command. It is as an unbound slot unless one of the last three is given.
struct InterpreterSlot {
    const Resource* resource = nullptr;
    backend::Binding binding;
    std::vector<std::byte> constants;        ///< To upload. The resource declares more.
    std::optional<uint32_t> first_layer_of;  ///< A t register, whose texture is to be viewed as an array of one.
};

struct DispatchDesc {
    Shader& shader;
    const Job& own;  ///< The compile of its pipeline.
    backend::Dispatch groups;
    std::span<const DrawInputs::Slot> slots;
    uint64_t frame = 0, batch = 0;
};

/// A dispatch of the interpreter that takes the place of another.
struct InterpretedDispatch {
    const Compilation<backend::Pipeline>* pipeline = nullptr;
    backend::Dispatch groups{};
    std::span<const InterpreterSlot> slots;  ///< They last until the next decision.
};

struct Decision {
    enum Action : uint8_t {
        // These end the planning.
        take,  ///< Draw with the pipeline, and wait for it as the batch is sent if it is not ready.
        take_generic,
        interpret,
        skip,
        // After each of these, ask again.
        end_drafts,
        describe_inputs,
        fetch_constants,
        count_pixels,  ///< Make the draw with the pipeline, which writes nothing, and count its samples.
        submit,
    };

    Action action = take;
    Stall stall;  ///< Why, if the pipeline comes to be waited for.
    Key key;
    const Pipeline* pipeline = nullptr;
    /// Empty for a stage that runs compiled. They last until the next decision.
    PerStage<std::span<const InterpreterSlot>> slots{};
    interpreter::Workload work;
    bool worth_timing = false;
};

}  // namespace planish::pipeline
