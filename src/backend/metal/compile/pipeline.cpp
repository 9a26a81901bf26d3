#include "backend/metal/compile/pipeline.h"

#include <fmt/core.h>

#include "backend/metal/compile/native_shader.h"
#include "backend/metal/compile/reflection.h"
#include "backend/metal/enums.h"

namespace planish::backend::metal {
namespace {

ProgramKind kind_of(const Shader& first) {
    if (first.reflection().stage == Stage::compute) return ProgramKind::compute;
    const MetalStage stage = first.code().native ? first.code().native->stage : MetalStage::vertex;
    return stage == MetalStage::mesh   ? ProgramKind::mesh
           : stage == MetalStage::tile ? ProgramKind::tile
                                       : ProgramKind::render;
}

MslVariant pixel_variant_of(const PipelineDesc& desc) {
    return fragment_variant(desc, downcast(desc.vertex)->reflection(),
                            desc.pixel ? &downcast(desc.pixel)->reflection() : nullptr);
}

/// A kernel is given as `desc.vertex`.
Program program_without_functions(const Gpu& gpu, const PipelineDesc& desc) {
    const Shader *first = downcast(desc.vertex), *pixel = downcast(desc.pixel);
    return {.kind = kind_of(*first),
            .desc = desc,
            .label = first->label + (pixel ? " + " + pixel->label : ""),
            .validate = gpu.validates_all || first->validate || (pixel && pixel->validate)};
}

/// With a null function if the pipeline needs none.
Result<StageProgram> fragment_stage(Compiler& compiler, const PipelineDesc& desc) {
    const MslVariant wanted = pixel_variant_of(desc);
    if (wanted.logic != LogicOp::copy && downcast(desc.pixel)->code().native) {
        return Error{ErrorCode::unsupported_feature,
                     fmt::format("native shader '{}' cannot be given a logic operation; read [[color(n)]] in it",
                                 desc.pixel->label)};
    }
    if (desc.pixel) return downcast(desc.pixel)->stage(compiler, wanted);
    const uint32_t mask = wanted.desc.sample_mask;
    // A mesh pipeline that rasterises needs one on Metal 3 too, as MTLRenderPipeline.h says.
    const bool optional = compiler.can_omit_fragment() && kind_of(*downcast(desc.vertex)) == ProgramKind::render;
    if (optional && mask == MslDesc().sample_mask) return StageProgram{};
    const auto function = compiler.empty_fragment(mask);
    if (!function) return function.error();
    return StageProgram{*function};
}

Result<Program> compile_functions(const Gpu& gpu, Compiler& compiler, const PipelineDesc& desc) {
    Program program = program_without_functions(gpu, desc);
    const auto first = downcast(desc.vertex)->stage(compiler, vertex_variant(desc));
    if (!first) return first.error();
    program.first = *first;
    if (first->is_native) {
        const auto& native = *static_cast<const NativeShader*>(desc.vertex);
        if (const Result<> fed = native.check_inputs(desc.inputs); !fed) return fed.error();
        program.object = native.object_stage();
    }
    if (program.kind > ProgramKind::mesh) return program;
    const auto fragment = fragment_stage(compiler, desc);
    if (!fragment) return fragment.error();
    program.fragment = *fragment;
    return program;
}

/// The program, if its functions are compiled and it has a target whose state can be left open.
std::optional<Program> ready_program(const Gpu& gpu, const PipelineDesc& desc) {
    if (!desc.pixel || desc.targets.colors == TargetFormats().colors) return {};
    const auto first = downcast(desc.vertex)->ready(vertex_variant(desc));
    const auto fragment = downcast(desc.pixel)->ready(pixel_variant_of(desc));
    if (!first || !fragment) return {};
    Program program = program_without_functions(gpu, desc);
    program.first = *first;
    program.fragment = *fragment;
    return program;
}

Program as_unspecialized(Program program) {
    program.unspecialized = true;
    return program;
}

Ref<NSObject> find_unspecialized(const Program& program) {
    return downcast(program.desc.vertex)->find_unspecialized(as_unspecialized(program).digest());
}

Result<> reflect_bindings(const Program& program, NSObject* reflection) {
    const auto reflect_stage = [](const backend::Shader* of, std::initializer_list<NSArray*> bindings) -> Result<> {
        const Shader* shader = downcast(of);
        if (!shader || shader->layout()) return {};
        auto layout = reflect(*shader->code().native, bindings);
        if (!layout) return layout.error();
        shader->set_layout(std::move(*layout));
        return {};
    };
    if (!reflection)
        return Error{ErrorCode::unsupported_feature, fmt::format("Metal gave no reflection of '{}'", program.label)};
    const PipelineDesc& desc = program.desc;
    if (program.kind == ProgramKind::compute)
        return reflect_stage(desc.vertex, {reflection->as<MTLComputePipelineReflection>()->bindings()});
    auto* stages = reflection->as<MTLRenderPipelineReflection>();
    if (program.kind == ProgramKind::tile) return reflect_stage(desc.vertex, {stages->tileBindings()});
    const Result<> first = program.kind == ProgramKind::mesh
                               ? reflect_stage(desc.vertex, {stages->objectBindings(), stages->meshBindings()})
                               : reflect_stage(desc.vertex, {stages->vertexBindings()});
    return first ? reflect_stage(desc.pixel, {stages->fragmentBindings()}) : first;
}

/// Metal's limit depends on the registers that a function came to need.
Result<> check_groups(const Program& program, NSObject* state) {
    const auto check = [](const StageProgram& stage, NSUInteger limit) -> Result<> {
        if (count_of(stage.threads) <= limit) return {};
        return Error{ErrorCode::unsupported_feature,
                     fmt::format("shader '{}' has {} threads in a group, and Metal allows it {}", stage.function->name,
                                 count_of(stage.threads), limit)};
    };
    if (program.kind == ProgramKind::render) return {};
    if (program.kind != ProgramKind::mesh) return check(program.first, state->as<PipelineState>()->maxThreads());
    auto* mesh = state->as<MTLRenderPipelineState>();
    const Result<> fits = check(program.first, mesh->maxMeshThreads());
    return fits ? check(program.object, mesh->maxObjectThreads()) : fits;
}

Result<> add_table(Pipeline& pipeline, Compiler& compiler, Stage stage, const StageProgram& caller) {
    if (caller.binary_functions.empty()) return {};
    const MTLRenderStages where = stage == Stage::compute                      ? MTLRenderStages{}
                                  : stage == Stage::pixel                      ? MTLRenderStageFragment
                                  : pipeline.program.kind == ProgramKind::tile ? MTLRenderStageTile
                                                                               : MTLRenderStageVertex;
    const auto described = make<MTLVisibleFunctionTableDescriptor>();
    described->setFunctionCount(caller.binary_functions.size());
    NSObject* state = pipeline.state;
    const auto table = where ? state->as<MTLRenderPipelineState>()->newTable(described, where)
                             : state->as<MTLComputePipelineState>()->newTable(described);
    if (!table) return out_of_memory("a function table");
    for (size_t i = 0; i < caller.binary_functions.size(); ++i) {
        NSObject* handle = compiler.handle_of(*caller.binary_functions[i], state, where);
        if (!handle) return out_of_memory("a function table");
        table->setFunction(handle, i);
    }
    pipeline.gpu.residency.add(table);
    pipeline.tables.push_back({stage, pipeline.layouts[static_cast<size_t>(stage)]->table_index, Argument(table)});
    return {};
}

Result<> check_buffer_slots(const Program& program) {
    const Layout* layout = downcast(program.desc.vertex)->layout();
    const size_t buffers = (layout ? layout->indices.buffer_count : 0) + stream_slots(program.desc).size();
    if (buffers <= stream_index(0) + 1) return {};
    return Error{ErrorCode::unsupported_feature,
                 fmt::format("vertex shader '{}' and its vertex buffers need {} of Metal's 31 buffer slots; merge some",
                             program.desc.vertex->label, buffers)};
}

/// Metal's refusal of a native pipeline means that its pieces do not fit together.
Error as_stage_mismatch(Error error, const Program& program) {
    if (error.code == ErrorCode::unsupported_feature && program.needs_reflection())
        error.code = ErrorCode::stage_mismatch;
    return error;
}

}  // namespace

Pipeline::Pipeline(Gpu& owner, Program compiled, Ref<NSObject> made)
    : gpu(owner),
      program(std::move(compiled)),
      state(std::move(made)),
      stream_slots(metal::stream_slots(program.desc)),
      primitive(to_metal(program.desc.topology)) {
    for (const Shader* shader : {downcast(program.desc.vertex), downcast(program.desc.pixel)}) {
        if (shader) layouts[static_cast<size_t>(shader->reflection().stage)] = shader->layout();
    }
}

Pipeline::~Pipeline() {
    for (const FunctionTable& table : tables) gpu.residency.remove(table.argument.object);
}

Created<backend::Pipeline> compile_pipeline(Gpu& gpu, Compiler& compiler, const PipelineDesc& desc) {
    const auto program = compile_functions(gpu, compiler, desc);
    if (!program) return program.error();
    if (const Result<> fits = check_buffer_slots(*program); !fits) return fits.error();
    const auto binary = compiler.compile(*program);
    if (!binary) return as_stage_mismatch(binary.error(), *program);
    Result<> usable = check_groups(*program, binary->object);
    if (usable && program->needs_reflection()) usable = reflect_bindings(*program, binary->reflection);
    if (usable) usable = check_buffer_slots(*program);
    if (!usable) return usable.error();

    auto pipeline = std::make_unique<Pipeline>(gpu, *program, binary->object);
    usable = add_table(*pipeline, compiler, downcast(desc.vertex)->reflection().stage, program->first);
    if (usable) usable = add_table(*pipeline, compiler, Stage::pixel, program->fragment);
    if (!usable) return usable.error();
    return {std::move(pipeline)};
}

Created<backend::Pipeline> compile_pipeline(Gpu& gpu, Compiler& compiler, const Shader& kernel) {
    return compile_pipeline(gpu, compiler, PipelineDesc{.vertex = &kernel});
}

void refine(Compiler& compiler, const Pipeline& pipeline) {
    // A function table serves only the pipeline that it came from.
    if (!pipeline.tables.empty()) return;
    Program program = pipeline.program;
    bool differs = false;
    for (StageProgram* stage : {&program.first, &program.fragment}) {
        if (stage->plain_constant == no_binding) continue;
        const Function& general = *stage->function;
        Constants constants = general.constants;
        constants->push_back(scalar_constant(MTLDataTypeBool, stage->plain_constant, true));
        const auto plain = compiler.function(general.library, general.name, std::move(constants));
        if (!plain) return;
        stage->function = *plain;
        differs = true;
    }
    if (!differs) return;
    if (const auto binary = compiler.compile(program)) {
        pipeline.plain_state = binary->object;
        pipeline.has_plain_state = true;
    }
}

bool can_link(const Gpu& gpu, const PipelineDesc& desc) {
    const std::optional<Program> program = ready_program(gpu, desc);
    return program && find_unspecialized(*program);
}

void prepare_link(const Gpu& gpu, Compiler& compiler, const PipelineDesc& desc) {
    const std::optional<Program> program = gpu.is_metal4() ? ready_program(gpu, desc) : std::nullopt;
    if (!program || find_unspecialized(*program) || !check_buffer_slots(*program)) return;
    const Program open = as_unspecialized(*program);
    if (const auto binary = compiler.compile(open))
        downcast(desc.vertex)->keep({open.fragment.function, open.digest(), binary->object});
}

Created<backend::Pipeline> link_pipeline(Gpu& gpu, Compiler& compiler, const PipelineDesc& desc) {
    std::optional<Program> program = ready_program(gpu, desc);
    const Ref<NSObject> open = program ? find_unspecialized(*program) : Ref<NSObject>();
    if (!open) return compile_pipeline(gpu, compiler, desc);
    auto state = compiler.specialize(*program, open);
    if (!state) return state.error();
    return {std::make_unique<Pipeline>(gpu, std::move(*program), std::move(*state))};
}

}  // namespace planish::backend::metal
