#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>

#include "planish/msl.h"
#include "shader/geometry/link_stages.h"
#include "shader/guarded_cross.h"
#include "shader/msl/emulating_writer.h"
#include "shader/msl/lowering.h"

namespace planish {
namespace {

/// Metal's three tables of arguments, in the order of `table_limits`.
enum ArgumentTable : uint8_t { buffer_table, texture_table, sampler_table };
using TableSizes = std::array<uint32_t, 3>;

struct TableLimit {
    uint32_t entries;
    const char* contents;
    const char* advice;
};

// From Apple's Metal feature set tables, for every Metal 3 GPU.
constexpr TableLimit table_limits[] = {
    {31, "buffers", "merge some; each counter takes one too, and so do vertex inputs and the buffers' lengths"},
    {128, "textures and typed buffers", "put textures of one size in a texture array"},
    {16, "samplers", "let textures share samplers"},
};
constexpr uint32_t metal_vertex_attributes = 31;
constexpr uint32_t max_colour_attachments = 8;

ArgumentTable table_of(ResourceKind kind) {
    switch (kind) {
    case ResourceKind::sampler: return sampler_table;
    case ResourceKind::constant_buffer:
    case ResourceKind::buffer:
    case ResourceKind::rw_buffer: return buffer_table;
    default: return texture_table;
    }
}

std::vector<MslBinding> assign_indices(const Reflection& reflection, TableSizes& used) {
    std::vector<MslBinding> bindings;
    for (const Resource& resource : reflection.resources) {
        uint32_t& next = used[table_of(resource.kind)];
        bindings.push_back({next});
        next += resource.count;
        if (resource.counter_binding == no_binding) continue;
        bindings.back().counter_index = next;
        next += resource.count;
    }
    return bindings;
}

/// What is past a limit of Metal's, or nothing.
std::string broken_limit(const Reflection& reflection, TableSizes used) {
    const bool is_vertex = reflection.stage == Stage::vertex;
    if (is_vertex && !reflection.inputs.empty()) ++used[buffer_table];
    for (size_t table = 0; table < used.size(); ++table) {
        const TableLimit& limit = table_limits[table];
        if (used[table] <= limit.entries) continue;
        return fmt::format("it needs {} {} and Metal allows {}; {}", used[table], limit.contents, limit.entries,
                           limit.advice);
    }
    const uint32_t locations = is_vertex ? metal_vertex_attributes : max_colour_attachments;
    for (const Varying& varying : is_vertex ? reflection.inputs : reflection.outputs) {
        if (varying.location < locations) continue;
        return fmt::format("{}{} is at location {} and Metal allows {} {}", varying.semantic, varying.index,
                           varying.location, locations, is_vertex ? "vertex attributes" : "render targets");
    }
    return {};
}

void bind_resources(msl::Writer& writer, const Reflection& reflection, const std::vector<MslBinding>& bindings) {
    for (size_t i = 0; i < bindings.size(); ++i) {
        const Resource& resource = reflection.resources[i];
        const auto add = [&](uint32_t binding, uint32_t index) {
            writer.add_msl_resource_binding({.stage = writer.get_execution_model(),
                                             .desc_set = resource.set,
                                             .binding = binding,
                                             .count = resource.count,
                                             .msl_buffer = index,
                                             .msl_texture = index,
                                             .msl_sampler = index});
        };
        add(resource.binding, bindings[i].index);
        if (resource.counter_binding != no_binding) add(resource.counter_binding, bindings[i].counter_index);
    }
}

/// SPIRV-Cross settles each image's access as it writes.
void note_access(const msl::Writer& writer, const Reflection& reflection, std::vector<MslBinding>& bindings) {
    for (const spirv_cross::Resource& image : writer.get_shader_resources().storage_images) {
        if (writer.has_decoration(image.id, spv::DecorationNonReadable) ||
            writer.has_decoration(image.id, spv::DecorationNonWritable))
            continue;
        for (size_t i = 0; i < bindings.size(); ++i) {
            const Resource& resource = reflection.resources[i];
            bindings[i].read_write |= resource.set == writer.get_decoration(image.id, spv::DecorationDescriptorSet) &&
                                      resource.binding == writer.get_decoration(image.id, spv::DecorationBinding);
        }
    }
}

}  // namespace

uint32_t points_constant(const Reflection& reflection) {
    uint32_t index = 0;
    for (const Option& option : reflection.options) index = std::max(index, option.id + 1);
    return index;
}

uint32_t plain_sampling_constant(const Reflection& reflection) {
    return points_constant(reflection) + 1;
}

Result<Msl> to_msl(const ShaderCode& code, const MslDesc& desc) {
    if (code.reflection.stage == Stage::geometry) {
        const Result<ShaderCode> kernel = geometry::link_alone(code);
        Result<Msl> msl = kernel ? to_msl(*kernel, desc) : kernel.error();
        if (msl) msl->bindings.resize(code.reflection.resources.size());
        return msl;
    }
    const bool emulates_vertex = desc.emulate && code.reflection.stage == Stage::vertex;
    const auto failure = [&](const std::string& cause) {
        return Error{ErrorCode::unsupported_feature,
                     fmt::format("'{}' cannot be translated to MSL: {}", code.reflection.entry_point, cause)};
    };
    TableSizes used{};
    Msl msl{.bindings = assign_indices(code.reflection, used)};
    msl.sampler_count = used[sampler_table];
    if (desc.emulate && msl.sampler_count) msl.sampler_settings_index = used[buffer_table]++;
    if (emulates_vertex && !code.reflection.inputs.empty()) msl.vertex_limits_index = used[buffer_table]++;
    const auto module = msl::lower_for_metal(code, desc);
    if (!module) return failure(module.error().message);
    const Result<void> written = run_spirv_cross(**module, [&] {
        const std::vector<uint32_t> words = spirv::write(**module);
        const std::unique_ptr<msl::Writer> chosen =
            desc.emulate ? std::make_unique<msl::EmulatingWriter>(words, desc, used[buffer_table], msl,
                                                                  plain_sampling_constant(code.reflection))
                         : std::make_unique<msl::Writer>(words, desc, used[buffer_table]);
        msl::Writer& writer = *chosen;
        bind_resources(writer, code.reflection, msl.bindings);
        msl.text = writer.compile();
        note_access(writer, code.reflection, msl.bindings);
        msl.entry_point = writer.entry_point_name();
        if (writer.has_texture_atomics()) msl.language_version = 310;
        if (writer.needs_buffer_size_buffer()) msl.sizes_index = used[buffer_table]++;
    });
    if (const std::string limit = broken_limit(code.reflection, used); !limit.empty()) return failure(limit);
    if (!written) return failure(written.error().message);
    msl.buffer_count = used[buffer_table];
    return msl;
}

}  // namespace planish
