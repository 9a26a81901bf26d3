#include "metal_simulator/metal/encoder.h"
#include "metal_simulator/metal/pipelines.h"

namespace planish::simulator {
namespace {

using Grid = std::array<uint32_t, 3>;

Grid grid_of(const Extent& size) {
    require(size[0] && size[1] && size[2], Rule::empty_work, "{} by {} by {}", size[0], size[1], size[2]);
    return {static_cast<uint32_t>(size[0]), static_cast<uint32_t>(size[1]), static_cast<uint32_t>(size[2])};
}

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
        const UInteger threads = UInteger{shape.threads[0]} * shape.threads[1] * shape.threads[2];
        require(threads <= pipeline->max_threads, Rule::threadgroup_size, "{} threads, of at most {}", threads,
                pipeline->max_threads);
        add_step([shape, arguments, program = &pipeline->program,
                  bindings = bind(pipeline->program.function(), Stage::dispatch)] {
            air::Threadgroup group = shape;
            if (!arguments.empty()) std::memcpy(group.grid.data(), arguments.data(), arguments.size());
            auto& [x, y, z] = group.position;
            for (z = 0; z < group.grid[2]; ++z) {
                for (y = 0; y < group.grid[1]; ++y) {
                    for (x = 0; x < group.grid[0]; ++x) program->run(bindings, group);
                }
            }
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
