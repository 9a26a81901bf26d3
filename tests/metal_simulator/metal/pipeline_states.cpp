// The calls that make pipelines, from the compiler or from archives, and what a pipeline answers.
#include <algorithm>
#include <cstring>

#include "metal_simulator/metal/pipelines.h"
#include "metal_simulator/metal/resources.h"

namespace planish::simulator {
namespace {

// MTLPipelineOption. The first two are MTL4ShaderReflection's too.
constexpr UInteger binding_info = 1, buffer_type_info = 2, fail_on_miss = 4;

std::mutex last_pipeline_mutex;
std::string last_pipeline_text;

struct FunctionHandle : Object {
    FunctionHandle(const Object* of, Stage in, uint64_t at) : pipeline(of), stage(in), address(at) {}

    const Object* pipeline;
    Stage stage;
    uint64_t address;
};

struct FunctionTableDescriptor : Object {
    UInteger count = 0;
};

Ref<PipelineState> obtain(const PipelineRequest& request, const ArchiveUse& lookup, UInteger reflection,
                          Object** error) {
    Ref<PipelineState> pipeline;
    const std::string identity = request.identity();
    const auto link = [&] {
        const auto linked = link_pipeline(request);
        pipeline = linked ? *linked : report(error, linked.error().message);
        return bool(linked);
    };
    if (!find_or_compile(identity, lookup, counts().pipelines, link, error)) return nullptr;
    if (reflection & binding_info) pipeline->reflection = reflect(*pipeline, reflection & buffer_type_info);
    if (lookup.gatherer) return pipeline;
    const std::lock_guard lock(last_pipeline_mutex);
    last_pipeline_text = identity;
    return pipeline;
}

template <Stage kind>
Ref<PipelineState> new_pipeline3(Object& /*device*/, DescriptorOf<kind, false>& descriptor, UInteger options,
                                 Object** reflection, Object** error) {
    const ArchiveUse lookup{elements_of<Archive>(descriptor.archives),
                            (checked_enumerator(options, 7) & fail_on_miss) != 0};
    Ref<PipelineState> pipeline = obtain(PipelineRequest(descriptor), lookup, options, error);
    if (pipeline && pipeline->reflection && reflection) *reflection = autorelease(pipeline->reflection.detach());
    return pipeline;
}

template <Stage kind>
bool add_pipeline(Archive& archive, DescriptorOf<kind, false>& descriptor, Object** error) {
    return obtain(PipelineRequest(descriptor), {.gatherer = &archive}, 0, error) != nullptr;
}

template <bool is_compute>
Ref<PipelineState> new_pipeline4(PipelineDescriptor& descriptor, Object* linking, const ArchiveUse& lookup,
                                 Object** error) {
    require(descriptor.is_metal4 && (descriptor.kind == Stage::dispatch) == is_compute, Rule::wrong_class, "given {}",
            descriptor);
    return obtain(PipelineRequest(descriptor, linking), lookup, descriptor.options->reflection, error);
}

template <bool is_compute>
Ref<PipelineState> compile_pipeline4(Compiler& compiler, PipelineDescriptor& descriptor, Object* linking,
                                     Object* /*task_options*/, Object** error) {
    return new_pipeline4<is_compute>(descriptor, linking, {.gatherer = compiler.serializer}, error);
}

template <bool is_compute>
Ref<PipelineState> find_pipeline4(Archive& archive, PipelineDescriptor& descriptor, Object** error) {
    return new_pipeline4<is_compute>(descriptor, nullptr, {{&archive}, true}, error);
}

template <bool is_compute>
Ref<PipelineState> find_linked_pipeline4(Archive& archive, PipelineDescriptor& descriptor, Object& linking,
                                         Object** error) {
    return new_pipeline4<is_compute>(descriptor, &linking, {{&archive}, true}, error);
}

Stage single_stage(UInteger stages) {
    require(std::has_single_bit(stages) && stages < 32, Rule::bad_enumerator, "stages {}", stages);
    return render_stages[std::countr_zero(stages)];
}

/// Nil unless the function is linked to that stage.
Ref<FunctionHandle> handle_in(PipelineState& pipeline, const FunctionSource& function, Stage stage) {
    for (const PipelineState::BinaryFunction& linked : pipeline.binary_functions) {
        if (linked.source == &function && linked.stage == stage)
            return make<FunctionHandle>("MTLFunctionHandle", &pipeline, stage, linked.program.address());
    }
    return nullptr;
}

Ref<FunctionHandle> render_handle(PipelineState& pipeline, FunctionSource& function, UInteger stages) {
    return handle_in(pipeline, function, single_stage(stages));
}

Ref<FunctionHandle> compute_handle(PipelineState& pipeline, FunctionSource& function) {
    return handle_in(pipeline, function, Stage::dispatch);
}

Ref<FunctionTable> new_function_table(PipelineState& pipeline, const FunctionTableDescriptor& descriptor, Stage stage) {
    require(descriptor.count > 0, Rule::function_table, "it has no entries");
    Ref<FunctionTable> table = make<FunctionTable>("MTLVisibleFunctionTable", descriptor.count * sizeof(uint64_t));
    table->allocate(table->length);
    table->pipeline = &pipeline;
    table->stage = stage;
    return table;
}

void set_table_entry(FunctionTable& table, FunctionHandle* handle, UInteger index) {
    require(!handle || (handle->pipeline == table.pipeline && handle->stage == table.stage), Rule::function_table,
            "the handle is another's");
    const uint64_t address = handle ? handle->address : 0;
    std::memcpy(&table.bytes()[checked_index(index, table.length / sizeof address) * sizeof address], &address,
                sizeof address);
}

void define_states_of_pipelines() {
    define_class<FunctionTableDescriptor>("MTLVisibleFunctionTableDescriptor")
        .setter<&FunctionTableDescriptor::count>("setFunctionCount:");
    define_protocol<FunctionHandle>("MTLFunctionHandle");
    define_protocol<FunctionTable>("MTLVisibleFunctionTable", "MTLResource")
        .method<set_table_entry>("setFunction:atIndex:")
        .method("gpuResourceID", [](FunctionTable& self) { return ResourceId{self.address}; });
    define_protocol<RenderPipeline>("MTLRenderPipelineState")
        .method("maxTotalThreadgroupsPerMeshGrid", [](PipelineState&) { return max_mesh_groups; })
        .method("maxTotalThreadsPerMeshThreadgroup", [](PipelineState& self) { return self.groups[0].max_threads; })
        .method("maxTotalThreadsPerObjectThreadgroup", [](PipelineState& self) { return self.groups[1].max_threads; })
        .method("newVisibleFunctionTableWithDescriptor:stage:",
                [](PipelineState& self, FunctionTableDescriptor& descriptor, UInteger stages) {
                    return new_function_table(self, descriptor, single_stage(stages));
                })
        .method<render_handle>("functionHandleWithFunction:stage:")
        .metal4()
        .method<render_handle>("functionHandleWithBinaryFunction:stage:");
    define_protocol<ComputePipeline>("MTLComputePipelineState")
        .method("newVisibleFunctionTableWithDescriptor:",
                [](PipelineState& self, FunctionTableDescriptor& descriptor) {
                    return new_function_table(self, descriptor, Stage::dispatch);
                })
        .method<compute_handle>("functionHandleWithFunction:")
        .metal4()
        .method<compute_handle>("functionHandleWithBinaryFunction:");
    Methods<PipelineState>{"MTLRenderPipelineState", "MTLComputePipelineState"}
        .method("maxTotalThreadsPerThreadgroup", [](PipelineState& self) { return self.groups[0].max_threads; })
        .metal4()
        .getter<&PipelineState::reflection>("reflection");
}

}  // namespace

void PipelineState::check_group(size_t index, const std::array<uint32_t, 3>& threads) const {
    const UInteger count = UInteger{threads[0]} * threads[1] * threads[2], width = is_apple_gpu() ? 32 : 64;
    require(count <= groups[index].max_threads, Rule::threadgroup_size, "{} threads, of at most {}", count,
            groups[index].max_threads);
    require(!groups[index].whole || count % width == 0, Rule::threadgroup_size, "{} threads are no multiple of {}",
            count, width);
}

std::string last_pipeline() {
    const std::lock_guard lock(last_pipeline_mutex);
    return last_pipeline_text;
}

void define_pipelines() {
    define_states_of_pipelines();
    Methods<Object>{"MTLDevice"}
        .method<new_pipeline3<Stage::vertex>>("newRenderPipelineStateWithDescriptor:options:reflection:error:")
        .method<new_pipeline3<Stage::mesh>>("newRenderPipelineStateWithMeshDescriptor:options:reflection:error:")
        .method<new_pipeline3<Stage::tile>>("newRenderPipelineStateWithTileDescriptor:options:reflection:error:")
        .method<new_pipeline3<Stage::dispatch>>("newComputePipelineStateWithDescriptor:options:reflection:error:");
    Methods<Archive>{"MTLBinaryArchive"}
        .method<add_pipeline<Stage::vertex>>("addRenderPipelineFunctionsWithDescriptor:error:")
        .method<add_pipeline<Stage::tile>>("addTileRenderPipelineFunctionsWithDescriptor:error:")
        .method<add_pipeline<Stage::dispatch>>("addComputePipelineFunctionsWithDescriptor:error:")
        .metal4()
        .method<add_pipeline<Stage::mesh>>("addMeshRenderPipelineFunctionsWithDescriptor:error:");
    Methods<Compiler>{"MTL4Compiler"}
        .method<compile_pipeline4<false>>(
            "newRenderPipelineStateWithDescriptor:dynamicLinkingDescriptor:compilerTaskOptions:error:")
        .method<compile_pipeline4<true>>(
            "newComputePipelineStateWithDescriptor:dynamicLinkingDescriptor:compilerTaskOptions:error:")
        .method<specialize_pipeline>("newRenderPipelineStateBySpecializationWithDescriptor:pipeline:error:");
    Methods<Archive>{"MTL4Archive"}
        .method<find_pipeline4<false>>("newRenderPipelineStateWithDescriptor:error:")
        .method<find_pipeline4<true>>("newComputePipelineStateWithDescriptor:error:")
        .method<find_linked_pipeline4<false>>("newRenderPipelineStateWithDescriptor:dynamicLinkingDescriptor:error:")
        .method<find_linked_pipeline4<true>>("newComputePipelineStateWithDescriptor:dynamicLinkingDescriptor:error:");
}

}  // namespace planish::simulator
