#include "metal_simulator/metal/encoder.h"
#include "metal_simulator/metal/pipelines.h"

namespace planish::simulator {
namespace {

struct ComputeEncoder : Encoder {
    using Encoder::Encoder;

    void set_pipeline(ComputePipeline& given) {
        recording->hold(given);
        pipeline = &given;
    }

    void dispatch(Extent groups, Extent threads) { record({.threads = grid_of(threads), .grid = grid_of(groups)}, {}); }

    void dispatch_indirect(uint64_t address, Extent threads) {
        record({.threads = grid_of(threads)}, use_buffer(address, sizeof(Grid), sizeof(Grid), 4, Stage::dispatch));
    }

    void record(const air::Threadgroup& shape, std::span<const std::byte> arguments) {
        require(pipeline != nullptr, Rule::no_pipeline, "a dispatch");
        pipeline->check_group(0, shape.threads);
        add_step([shape, arguments, program = &pipeline->program,
                  bindings = bind(pipeline->program.function(), Stage::dispatch, *pipeline)] {
            air::Threadgroup group = shape;
            if (!arguments.empty()) std::memcpy(group.grid.data(), arguments.data(), arguments.size());
            each_group(group, [&](const air::Threadgroup& each) { program->run(bindings, each); });
        });
    }

    ComputePipeline* pipeline = nullptr;
};

}  // namespace

Ref<Encoder> new_compute_encoder(Recording& recording) {
    return make<ComputeEncoder>(recording.is_metal4 ? "MTL4ComputeCommandEncoder" : "MTLComputeCommandEncoder",
                                recording)
        .get();
}

void define_compute_encoders() {
    define_protocol<ComputeEncoder>("MTLComputeCommandEncoder", "MTLCommandEncoder")
        .method<&Encoder::set_buffer<Stage::dispatch>>("setBuffer:offset:atIndex:")
        .method<&Encoder::set_texture<Stage::dispatch>>("setTexture:atIndex:")
        .method<&Encoder::set_sampler<Stage::dispatch>>("setSamplerState:atIndex:")
        .method<&Encoder::set_function_table<Stage::dispatch>>("setVisibleFunctionTable:atBufferIndex:")
        .method("dispatchThreadgroupsWithIndirectBuffer:indirectBufferOffset:threadsPerThreadgroup:",
                [](ComputeEncoder& self, Buffer& arguments, UInteger offset, Extent threads) {
                    self.dispatch_indirect(self.address_of(arguments, offset), threads);
                });
    define_protocol<ComputeEncoder>("MTL4ComputeCommandEncoder", "MTL4CommandEncoder")
        .method("setArgumentTable:", [](Encoder& self, ArgumentTable* table) { self.table(Stage::dispatch) = table; })
        .method<&ComputeEncoder::dispatch_indirect>("dispatchThreadgroupsWithIndirectBuffer:threadsPerThreadgroup:");
    Methods<ComputeEncoder>{"MTLComputeCommandEncoder", "MTL4ComputeCommandEncoder"}
        .method<&ComputeEncoder::set_pipeline>("setComputePipelineState:")
        .method<&ComputeEncoder::dispatch>("dispatchThreadgroups:threadsPerThreadgroup:");
}

}  // namespace planish::simulator
