// What a program uses, against the limits of its context.
#include <array>

#include "compiler/glsl/link/stage_link.h"

namespace planish::compiler::glsl {
namespace {

enum class Usage : uint8_t {
    textures,
    images,
    uniform_blocks,
    storage_blocks,
    counter_buffers,
    counters,
    uniform_components,
    input_components,
    output_components,
};

/// By Usage: how the name of each limit ends.
constexpr std::string_view usage_names[] = {"TextureImageUnits",   "ImageUniforms",        "UniformBlocks",
                                            "ShaderStorageBlocks", "AtomicCounterBuffers", "AtomicCounters",
                                            "UniformComponents",   "InputComponents",      "OutputComponents"};
/// By Stage.
constexpr std::string_view stage_words[] = {"Vertex", "Fragment", "Compute", "Geometry"};

using Usages = std::array<uint64_t, std::size(usage_names)>;

Usages count_usages(const StageLink& link, const Reflection& reflection) {
    Usages usages{};
    const auto add = [&](Usage usage, uint64_t count) { usages[static_cast<size_t>(usage)] += count; };
    for (const Resource& resource : reflection.resources) {
        switch (resource.kind) {
        case ResourceKind::sampler: break;
        case ResourceKind::constant_buffer:
            add(Usage::uniform_blocks, resource.name == loose_uniforms_buffer ? 0 : resource.count);
            break;
        case ResourceKind::texture:
        case ResourceKind::typed_buffer: add(Usage::textures, resource.count); break;
        case ResourceKind::rw_texture:
        case ResourceKind::rw_typed_buffer: add(Usage::images, resource.count); break;
        case ResourceKind::buffer:
        case ResourceKind::rw_buffer:
            add(resource.name.starts_with("gl_") ? Usage::counter_buffers : Usage::storage_blocks, resource.count);
        }
    }
    for (const Global* global : link.unit.globals) {
        if (global->interface != Interface::uniform || global->is_block || !link.reaches(*global)) continue;
        if (global->alias) {
            add(Usage::counters, global->type->objects);
        } else {
            add(Usage::uniform_components, global->type->components);
        }
    }
    for (const Varying& input : reflection.inputs) add(Usage::input_components, input.components);
    for (const Varying& output : reflection.outputs) add(Usage::output_components, output.components);
    return usages;
}

void check_limit(const StageLink& link, std::string_view name, uint64_t used, uint32_t otherwise = UINT32_MAX) {
    const uint32_t limit = link.unit.dialect.limit(name, otherwise);
    if (used > limit) link.refuse(0, "this program needs {} where {} is {}", used, name, limit);
}

void check_usages(const StageLink& link, std::string_view word, std::span<const uint64_t> usages) {
    for (size_t i = 0; i < usages.size(); ++i) {
        const bool is_bare = word == "Fragment" && static_cast<Usage>(i) == Usage::textures;
        if (usages[i]) check_limit(link, fmt::format("gl_Max{}{}", is_bare ? "" : word, usage_names[i]), usages[i]);
    }
}

}  // namespace

void check_limits(StageLinks links, std::span<const LinkedCode> codes) {
    if (!links[0]->unit.dialect.context()) return;
    std::array<uint64_t, static_cast<size_t>(Usage::counters) + 1> combined{};
    for (size_t i = 0; i < links.size(); ++i) {
        const StageLink& link = *links[i];
        const Usages usages = count_usages(link, codes[i].code.reflection);
        for (const Global* global : link.unit.globals) {
            if (global->is_block && global->interface == Interface::buffer)
                check_limit(link, "gl_MaxShaderStorageBlockSize", members_of(*global)->size(Packing::registers));
        }
        check_usages(link, stage_words[static_cast<size_t>(link.stage)], usages);
        for (size_t usage = 0; usage < combined.size(); ++usage) combined[usage] += usages[usage];
        const uint64_t emitted =
            link.linked.geometry.max_vertices * usages[static_cast<size_t>(Usage::output_components)];
        check_limit(link, "gl_MaxGeometryTotalOutputComponents", emitted, most::geometry_components);
    }
    check_usages(*links[0], "Combined", combined);
}

}  // namespace planish::compiler::glsl
