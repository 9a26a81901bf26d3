// Turns Direct3D's declaration of stream output, which goes by semantic, into Reflection::stream_output.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "shader/parsed.h"
#include "spirv/index.h"

namespace planish {
namespace {

/// Direct3D 11's limit.
constexpr uint32_t longest_stream_stride = 2048;

struct BuiltInOutput {
    std::string_view semantic;
    spv::BuiltIn built_in;
    StreamSource source;
    uint8_t components;
};

constexpr BuiltInOutput built_in_outputs[] = {
    {"SV_POSITION", spv::BuiltInPosition, StreamSource::position, 4},
    {"SV_RENDERTARGETARRAYINDEX", spv::BuiltInLayer, StreamSource::layer, 1},
    {"SV_VIEWPORTARRAYINDEX", spv::BuiltInViewportIndex, StreamSource::viewport, 1},
    {"SV_PRIMITIVEID", spv::BuiltInPrimitiveId, StreamSource::primitive_id, 1},
};

template <typename... Arguments>
Error bad_declaration(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
    return {ErrorCode::invalid_argument, "stream output: " + fmt::format(text, std::forward<Arguments>(arguments)...)};
}

bool writes_built_in(const spirv::Index& index, spv::BuiltIn built_in) {
    return index.find_variable(spv::StorageClassOutput, spv::DecorationBuiltIn, built_in);
}

/// The whole of the output that an entry names.
Result<StreamElement> find_streamed_output(const Reflection& shader, const spirv::Index& index,
                                           const StreamEntry& entry) {
    const std::string semantic = to_upper(entry.semantic);
    const auto is_named = [&](const Varying& each) {
        return each.semantic == semantic && each.index == entry.index && each.stream == entry.stream;
    };
    if (const auto found = std::ranges::find_if(shader.outputs, is_named); found != shader.outputs.end())
        return StreamElement{.location = found->location, .components = found->components};
    if (const auto found = std::ranges::find_if(shader.distances, is_named); found != shader.distances.end()) {
        return StreamElement{
            .source = semantic == "SV_CLIPDISTANCE" ? StreamSource::clip_distance : StreamSource::cull_distance,
            .first_component = static_cast<uint8_t>(found->location),
            .components = found->components};
    }
    // A lenient vertex shader has made its POSITION the position, which no longer tells how wide it was.
    const bool is_renamed = semantic == "POSITION" && shader.stage == Stage::vertex;
    for (const BuiltInOutput& row : built_in_outputs) {
        const bool matches = is_renamed ? row.source == StreamSource::position : row.semantic == semantic;
        if (!matches || entry.index != 0 || !writes_built_in(index, row.built_in)) continue;
        if (is_renamed && !entry.components) return bad_declaration("say how many components of POSITION to write");
        return StreamElement{.source = row.source, .components = row.components};
    }
    NearestName nearest(semantic);
    for (const Varying& output : shader.outputs) nearest.consider(output.semantic);
    return bad_declaration(
        "{}", nearest.suggest_after(fmt::format("stream {} of shader '{}' has no output {}{}", entry.stream,
                                                shader.entry_point, semantic, entry.index)));
}

/// Leaves in each stride the size of that buffer's entries.
Result<StreamOutput> place_stream_entries(const Reflection& shader, const spirv::Index& index,
                                          std::span<const StreamEntry> entries) {
    const uint32_t streams = shader.stage == Stage::geometry ? max_vertex_streams : 1;
    StreamOutput output;
    std::array<uint32_t, max_stream_buffers> buffer_streams{};
    for (const StreamEntry& entry : entries) {
        if (entry.buffer >= max_stream_buffers) return bad_declaration("there is no buffer {}", entry.buffer);
        if (entry.stream >= streams)
            return bad_declaration("a {} shader has no stream {}", to_string(shader.stage), entry.stream);
        uint32_t& end = output.strides[entry.buffer];
        if (end && buffer_streams[entry.buffer] != entry.stream)
            return bad_declaration("buffer {} is written by two streams; give each its own", entry.buffer);
        buffer_streams[entry.buffer] = entry.stream;

        uint32_t components = entry.components;
        if (!entry.semantic.empty()) {
            Result<StreamElement> element = find_streamed_output(shader, index, entry);
            if (!element) return element.error();
            const uint32_t width = element->components;
            if (entry.first_component >= width || components > width - entry.first_component)
                return bad_declaration("{}{} has only {} component(s)", entry.semantic, entry.index, width);
            if (!components) components = width - entry.first_component;
            element->first_component += entry.first_component;
            element->components = static_cast<uint8_t>(components);
            element->buffer = static_cast<uint8_t>(entry.buffer);
            element->stream = static_cast<uint8_t>(entry.stream);
            element->offset = end;
            output.elements.push_back(*element);
        }
        if (components > (longest_stream_stride - end) / 4)
            return bad_declaration("a vertex in buffer {} has over {} bytes", entry.buffer, longest_stream_stride);
        end += 4 * components;
    }
    return output;
}

}  // namespace

Result<ShaderCode> with_stream_output(ShaderCode code, const StreamOutputDesc& desc) try {
    Reflection& shader = code.reflection;
    if (shader.stage != Stage::vertex && shader.stage != Stage::geometry)
        return bad_declaration("'{}' is a {} shader, not a vertex or geometry shader", shader.entry_point,
                               to_string(shader.stage));
    if (code.native)
        return Error{ErrorCode::unsupported_feature, "a shader that is written for Metal has no stream output"};
    if (desc.rasterized_stream >= max_vertex_streams && desc.rasterized_stream != no_stream)
        return bad_declaration("there is no stream {} to rasterize", desc.rasterized_stream);
    const std::shared_ptr<const spirv::Module> module = module_of(code);
    if (!module) throw spirv::Malformed();
    const spirv::Index index(*module);
    Result<StreamOutput> output = place_stream_entries(shader, index, desc.entries);
    if (!output) return output.error();

    for (uint32_t buffer = 0; buffer < max_stream_buffers; ++buffer) {
        const uint32_t stride = desc.strides[buffer], needed = output->strides[buffer];
        if (!stride || !needed) continue;
        if (stride < needed || stride > longest_stream_stride || stride % 4) {
            return bad_declaration("the stride of buffer {} must be a multiple of 4 from {} to {}, not {}", buffer,
                                   needed, longest_stream_stride, stride);
        }
        output->strides[buffer] = stride;
    }
    output->rasterized_stream = writes_built_in(index, spv::BuiltInPosition) ? desc.rasterized_stream : no_stream;
    // Streams may share semantics, and a pixel shader is fed from the first output that has its own.
    std::stable_partition(shader.outputs.begin(), shader.outputs.end(),
                          [&](const Varying& each) { return each.stream == desc.rasterized_stream; });
    shader.stream_output = std::move(*output);
    return code;
} catch (const spirv::Malformed&) {
    return Error{ErrorCode::invalid_shader, "stream output: the shader's code is not SPIR-V"};
}

}  // namespace planish
