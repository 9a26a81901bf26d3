#include "backend/metal/shader.h"

#include <fmt/core.h>

#include <algorithm>

#include "backend/metal/enums.h"
#include "backend/spirv_patch.h"
#include "backend/texels.h"

namespace planish::backend::metal {
namespace {

Layout lay_out(const Reflection& reflection, const Msl& msl) {
    Layout layout{.indices = msl};
    layout.indices.text = std::string();
    for (size_t i = 0; i < reflection.resources.size(); ++i) {
        const Resource& resource = reflection.resources[i];
        const MslBinding& binding = msl.bindings[i];
        for (uint32_t element = 0; element < resource.count; ++element) {
            layout.slots.push_back({resource.kind, binding.index + element, binding.read_write});
            if (binding.counter_index != no_binding)
                layout.slots.push_back({ResourceKind::rw_buffer, binding.counter_index + element});
        }
    }
    return layout;
}

MslDesc describe_fragment(const PipelineDesc& desc, const Reflection& vertex, const Reflection* pixel) {
    MslDesc msl{.depth = desc.targets.depth != Format::none, .stencil = has_stencil(desc.targets.depth)};
    const uint32_t every_sample = (1U << desc.targets.samples) - 1;
    if ((desc.blend.sample_mask & every_sample) != every_sample) msl.sample_mask = desc.blend.sample_mask;
    const std::vector<uint32_t>& moved = desc.pixel_variant.input_locations;
    for (size_t i = 0; pixel && i < pixel->inputs.size(); ++i) {
        const uint32_t location = moved.empty() ? pixel->inputs[i].location : moved[i];
        for (const Varying& output : vertex.outputs) {
            if (output.location == location && output.components > pixel->inputs[i].components)
                msl.input_components.emplace_back(location, output.components);
        }
    }
    return msl;
}

/// Null if the pipeline needs none.
Result<std::shared_ptr<const Function>> fragment_function(Compiler& compiler, const PipelineDesc& desc) {
    const auto* pixel = static_cast<const Shader*>(desc.pixel);
    MslDesc msl = describe_fragment(desc, static_cast<const Shader*>(desc.vertex)->reflection(),
                                    pixel ? &pixel->reflection() : nullptr);
    if (pixel) return pixel->function(compiler, desc.pixel_variant, std::move(msl));
    if (msl.sample_mask == MslDesc().sample_mask && compiler.can_omit_fragment())
        return std::shared_ptr<const Function>();
    return compiler.empty_fragment(msl.sample_mask);
}

}  // namespace

Created<backend::Shader> Shader::create(const Gpu& gpu, const ShaderCode& code, std::span<const Constant> constants) {
    const Reflection& reflection = code.reflection;
    if (!is_well_formed(code.spirv)) {
        return Error{ErrorCode::invalid_shader,
                     fmt::format("the code of shader '{}' is not SPIR-V", reflection.entry_point)};
    }
    constexpr uint64_t max_threads = 1024;
    if (const auto [x, y, z] = reflection.threads; uint64_t{x} * y * z > max_threads) {
        return Error{ErrorCode::unsupported_feature,
                     fmt::format("shader '{}' has {} threads in a group, and this device allows {}",
                                 reflection.entry_point, uint64_t{x} * y * z, max_threads)};
    }
    auto shader = std::make_unique<Shader>(code, constants);
    const auto library = shader->translate({}, {});
    if (!library) return library.error();
    shader->layout_ = lay_out(reflection, (*library)->msl);
    shader->linkable = gpu.info.fast_linking;
    shader->shares_parts = true;  // A part is a library, which every pipeline is made from.
    return {std::move(shader)};
}

Result<Shader::Library*> Shader::translate(const Variant& variant, MslDesc desc) const {
    desc.emulate = true;
    const std::lock_guard lock(mutex_);
    for (const Translation& known : translations_) {
        if (known.variant == variant && known.desc == desc) return known.library;
    }
    ShaderCode patched = code_;
    if (desc.points) write_point_size(patched.spirv);
    if (!apply_variant(patched.spirv, reflection(), variant)) {
        return Error{ErrorCode::target_mismatch,
                     fmt::format("pixel shader '{}' writes another type than its target holds; make their types agree",
                                 reflection().entry_point)};
    }
    auto msl = to_msl(patched, desc);
    if (!msl) return msl.error();
    const auto same = std::find_if(libraries_.begin(), libraries_.end(), [&](const Library& known) {
        return known.msl.text == msl->text && known.sample_count == variant.sample_count;
    });
    Library* library = same == libraries_.end() ? nullptr : &*same;
    if (!library) {
        library = &libraries_.emplace_back();
        library->msl = std::move(*msl);
        library->sample_count = variant.sample_count;
    }
    translations_.push_back({variant, std::move(desc), library});
    return library;
}

Ref<MTLFunctionConstantValues> Shader::constant_values(const std::optional<Constant>& sample_count) const {
    if (reflection().options.empty()) return {};
    auto values = make<MTLFunctionConstantValues>();
    const auto set = [&](const Constant& constant) {
        for (const Option& option : reflection().options) {
            if (option.id == constant.id) values->setConstantValue(&constant.bits, to_metal(option.type), option.id);
        }
    };
    std::for_each(constants_.begin(), constants_.end(), set);
    if (sample_count) set(*sample_count);
    return values;
}

Result<std::shared_ptr<const Function>> Shader::function(Compiler& compiler, const Variant& variant,
                                                         MslDesc desc) const {
    const auto translated = translate(variant, std::move(desc));
    if (!translated) return translated.error();
    Library& library = **translated;
    const std::lock_guard lock(library.compiling);
    if (library.function) return library.function;
    const Msl& msl = library.msl;
    auto compiled = compiler.compile(
        Source{msl.text, msl.entry_point, msl.language_version, constant_values(library.sample_count)});
    if (compiled) library.function = *compiled;
    return compiled;
}

Result<MTLRenderPipelineState*> Pipeline::with_constant_streams(Compiler& compiler, uint32_t streams) const {
    Ref<MTLRenderPipelineState>& known = by_constant_streams[streams];
    if (known) return known.get();
    RenderProgram changed = program;
    changed.constant_streams = streams;
    const auto state = compiler.compile(changed);
    if (!state) return state.error();
    return (known = *state).get();
}

Created<backend::Pipeline> create_pipeline(Compiler& compiler, const PipelineDesc& desc, Effort effort) {
    const auto& vertex = *static_cast<const Shader*>(desc.vertex);
    const auto* pixel = static_cast<const Shader*>(desc.pixel);
    auto pipeline = std::make_unique<Pipeline>();
    pipeline->layouts = {&vertex.layout(), pixel ? &pixel->layout() : nullptr};
    pipeline->stream_slots = stream_slots(desc);
    pipeline->primitive = to_metal(desc.topology);
    std::string label = vertex.reflection().entry_point;
    const size_t buffers = vertex.layout().indices.buffer_count + pipeline->stream_slots.size();
    if (buffers > stream_index(0) + 1) {
        return Error{
            ErrorCode::unsupported_feature,
            fmt::format("vertex shader '{}' and its vertex buffers need {} of Metal's 31 buffer slots; merge some",
                        label, buffers)};
    }

    const auto vertex_function = vertex.function(compiler, {}, {.points = desc.topology == Topology::points});
    if (!vertex_function) return vertex_function.error();
    const auto fragment = fragment_function(compiler, desc);
    if (!fragment) return fragment.error();
    if (pixel) label += " + " + pixel->reflection().entry_point;
    const RenderProgram& program = pipeline->program = {desc, *vertex_function, *fragment, std::move(label)};
    auto state = effort == Effort::link ? compiler.link(program) : compiler.compile(program);
    if (!state) return state.error();
    pipeline->render = std::move(*state);
    return {std::move(pipeline)};
}

Created<backend::Pipeline> create_pipeline(Compiler& compiler, const Shader& kernel) {
    const auto function = kernel.function(compiler, {}, {});
    if (!function) return function.error();
    const auto [x, y, z] = kernel.reflection().threads;
    auto state = compiler.compile(**function, x * y * z, kernel.reflection().entry_point);
    if (!state) return state.error();
    auto pipeline = std::make_unique<Pipeline>();
    pipeline->compute = std::move(*state);
    pipeline->layouts[static_cast<size_t>(Stage::compute)] = &kernel.layout();
    pipeline->threads = {x, y, z};
    return {std::move(pipeline)};
}

}  // namespace planish::backend::metal
