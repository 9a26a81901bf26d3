#include "shader/geometry/wiring.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <iterator>
#include <set>

#include "shader/stream_sources.h"

namespace planish::geometry {
namespace {

using spirv::Port;

constexpr std::pair<spv::BuiltIn, std::string_view> vertex_built_ins[] = {
    {spv::BuiltInVertexIndex, "index"},
    {spv::BuiltInInstanceIndex, "first_instance + instance"},
    {spv::BuiltInBaseVertex, "base_vertex"},
    {spv::BuiltInBaseInstance, "first_instance"},
    {spv::BuiltInDrawIndex, "0"},
    {spv::BuiltInViewIndex, "0"},
    {spv::BuiltInDeviceIndex, "0"},
};

std::optional<size_t> find_port(const std::vector<Port>& ports, const Port& wanted) {
    const auto found = std::ranges::find(ports, wanted);
    return found == ports.end() ? std::nullopt : std::optional<size_t>(found - ports.begin());
}

/// A word of an array of those ports, or zero if they lack it.
std::string word_of(std::string_view array, const std::vector<Port>& ports, const Port& wanted) {
    const std::optional<size_t> place = find_port(ports, wanted);
    return place ? fmt::format("{}[{}]", array, *place) : "0";
}

uint32_t bytes_of(const Channels& channels) {
    uint32_t bits = 0;
    for (size_t i = 0; i < channels.widths.size(); ++i)
        bits = std::max<uint32_t>(bits, channels.first_bits[i] + channels.widths[i]);
    return (bits + 7) / 8;
}

std::string_view geometry_runner(Form form) {
    switch (form) {
    case Form::pass_through: return pass_through_hlsl;
    case Form::replay: return replay_hlsl;
    case Form::expand: return expand_hlsl;
    case Form::count: return count_hlsl;
    default: return capture_geometry_hlsl;
    }
}

class GlueWriter {
public:
    explicit GlueWriter(const Wiring& wiring) : wiring_(wiring), desc_(wiring.desc) {}

    std::string run() {
        text_ = constants_hlsl;
        add("static const bool reads_plan = {};\n", desc_.reads_plan);
        switch (desc_.form) {
        case Form::measure: return text_.append(measure_hlsl);
        case Form::streamed: return text_.append(streamed_hlsl);
        case Form::reserve: return text_.append(written_plan).append(plan_hlsl).append(reserve_hlsl);
        case Form::scan: return text_.append(read_plan).append(plan_hlsl).append(scan_hlsl);
        default: break;
        }
        add("static const uint words = {};\n", wiring_.vertex_words());
        if (wiring_.geometry) declare_geometry();
        if (stage_of(desc_.form) == Stage::vertex) write_presenting();
        if (desc_.form == Form::present) return text_.append(present_hlsl);

        add("static const bool takes_points = {};\n",
            desc_.geometry && desc_.geometry->reflection.geometry.input == PrimitiveKind::points);
        text_.append(read_plan).append(plan_hlsl).append(assembly_hlsl);
        if (wiring_.vertex) write_vertex_stage();
        if (desc_.form == Form::capture) write_stream_output();
        if (!wiring_.geometry) return text_.append(capture_vertices_hlsl);

        write_geometry_stage();
        const size_t start = text_.size();
        text_ += geometry_runner(desc_.form);
        constexpr std::string_view mark = "EMITTING";
        return text_.replace(text_.find(mark, start), mark.size(), emitting_hlsl);
    }

private:
    static constexpr std::string_view read_plan = "ByteAddressBuffer plan : register(t1);\n";
    static constexpr std::string_view written_plan = "RWByteAddressBuffer plan : register(u1);\n";

    template <typename... Arguments>
    void add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        text_ += fmt::format(format, std::forward<Arguments>(arguments)...);
    }

    void declare_geometry() {
        const Reflection& reflection = desc_.geometry->reflection;
        const GeometryLayout& layout = reflection.geometry;
        add("static const uint corners = {}, max_vertices = {}, max_primitives = {}, invocations = {};\n",
            vertices_of(layout.output), layout.max_vertices, std::max(desc_.most_drawn, 1U), layout.invocations);
        add("static const uint rasterized_stream = {}u;\n", reflection.stream_output.rasterized_stream);
        add("static const bool separates_strips = {}, is_counted = {};\n", desc_.separates_strips, desc_.is_counted);
        text_ += "#define STORE_VERTEX(to, first)";
        for (uint32_t i = 0; i < wiring_.vertex_words(); i += 4) {
            add(" to[(first) + {}] = uint4({o}[{}], {o}[{}], {o}[{}], {o}[{}]);", i / 4, i, i + 1, i + 2, i + 3,
                fmt::arg("o", "geometry_outputs"));
        }
        text_ += "\n#define LOAD_VERTEX(from, first) uint4 four;";
        for (uint32_t i = 0; i < wiring_.vertex_words(); ++i) {
            if (i % 4 == 0) add(" four = from[(first) + {}];", i / 4);
            add(" present_inputs[{}] = four[{}];", i, i % 4);
        }
        text_ += "\n";
    }

    void write_presenting() {
        text_ += "static uint present_inputs[words];\nvoid present() { present_inputs[0] = 0; }\n";
        text_ += "void hide_vertex() {\n";
        const std::vector<Port>& outputs = wiring_.geometry->outputs;
        for (size_t i = 0; i < outputs.size(); ++i) {
            if (outputs[i].built_in == spv::BuiltInPosition) {
                add("present_inputs[{}] = asuint({});\n", i, outputs[i].component == 3 ? "1.0" : "4.0");
            } else if (outputs[i].built_in != spv::BuiltInMax) {
                add("present_inputs[{}] = 0;\n", i);
            }
        }
        text_ += "}\n";
    }

    /// Leaves the words of an attribute in `a{number}_{word}`. Past the end of its buffer they are zero.
    void write_fetch(size_t number, const Fetch& fetch) {
        const std::string element =
            fetch.instance_step ? fmt::format("(first_instance + instance / {}u)", fetch.instance_step) : "index";
        add("uint at{0} = attributes[{0}].x + {1} * attributes[{0}].y;\n", number, element);
        add("uint mask{0} = {1} < attributes[{0}].z ? 0xFFFFFFFFu : 0;\n", number, element);
        for (uint32_t word = 0; 4 * word < bytes_of(fetch.channels); ++word) {
            const std::string load = desc_.is_aligned ? fmt::format("vertices{}.Load(", *fetch.slot)
                                                      : fmt::format("load_unaligned(vertices{}, ", *fetch.slot);
            add("uint a{0}_{1} = mask{0} & {2}at{0} + {3});\n", number, word, load, 4 * word);
        }
    }

    std::string vertex_input(const Port& port) const {
        if (port.built_in != spv::BuiltInMax) {
            for (const auto& [built_in, value] : vertex_built_ins) {
                if (built_in == port.built_in) return std::string(value);
            }
            throw spirv::Malformed();
        }
        const auto fetch = std::ranges::find(desc_.fetches, port.location, &Fetch::location);
        if (fetch == desc_.fetches.end() || port.component > 3) return "0";
        const size_t number = fetch - desc_.fetches.begin();
        if (!fetch->slot) return fmt::format("attributes[{}][{}]", number, port.component);
        if (port.component >= given_words(*fetch)) {
            const bool is_real = fetch->channels.encoding == Encoding::float32;
            return port.component < 3 ? "0" : is_real ? "asuint(1.0)" : "1";
        }
        // The decoder ignores the bits above a channel.
        const uint32_t bit = fetch->is_packed ? 0 : fetch->channels.first_bits[port.component];
        return fmt::format("a{}_{} >> {}", number, bit / 32, bit % 32);
    }

    void write_vertex_stage() {
        const spirv::Subroutine& vertex = *wiring_.vertex;
        std::set<uint32_t> slots;
        for (const Fetch& fetch : desc_.fetches) {
            if (!fetch.slot || !slots.insert(*fetch.slot).second) continue;
            add("ByteAddressBuffer vertices{} : register(t{});\n", *fetch.slot, first_vertex_register + *fetch.slot);
        }
        const size_t outputs = wiring_.geometry ? vertex.outputs.size() + 1 : wiring_.vertex_words();
        add("static uint vertex_inputs[{}], vertex_outputs[{}];\n", vertex.inputs.size() + 1, outputs);
        text_ += "void vertex() { vertex_outputs[0] = vertex_inputs[0]; }\n";
        text_ += "void shade_vertex(uint instance, uint index) {\n";
        for (size_t i = 0; i < desc_.fetches.size(); ++i) {
            if (desc_.fetches[i].slot) write_fetch(i, desc_.fetches[i]);
        }
        for (size_t i = 0; i < vertex.inputs.size(); ++i)
            add("vertex_inputs[{}] = {};\n", i, vertex_input(vertex.inputs[i]));
        text_ += "vertex();\n}\n";
    }

    std::string geometry_input(size_t place) const {
        Port port = wiring_.geometry->inputs[place];
        if (port.built_in == spv::BuiltInPrimitiveId) return "primitive_id";
        if (port.built_in == spv::BuiltInInvocationId) return "invocation";
        if (!wiring_.vertex)
            return fmt::format("vertices0.Load(4 * (primitive_id * {} + {}))", wiring_.geometry->inputs.size(), place);
        port.vertex = 0;
        const std::vector<Varying>& inputs = desc_.geometry->reflection.inputs;
        const auto input = std::ranges::find(inputs, port.location, &Varying::location);
        if (port.built_in == spv::BuiltInMax && input != inputs.end() && !wiring_.input_locations.empty())
            port.location = wiring_.input_locations[input - inputs.begin()];
        return word_of("vertex_outputs", wiring_.vertex->outputs, port);
    }

    void write_geometry_stage() {
        const spirv::Subroutine& geometry = *wiring_.geometry;
        if (!wiring_.vertex) add("ByteAddressBuffer vertices0 : register(t{});\n", uint32_t{first_vertex_register});
        add("static uint geometry_inputs[{}], geometry_outputs[words], old[words], older[words];\n",
            geometry.inputs.size() + 1);
        text_ += "static uint vertex_stream[1], own_vertex, primitive_id, emitted, strip_length;\n";
        text_ += "void gather_inputs(uint instance, uint invocation) {\n";
        if (desc_.form == Form::pass_through) text_ += "shade_vertex(instance, own_vertex);\n";
        for (uint32_t corner = 0; corner < vertices_of(desc_.geometry->reflection.geometry.input); ++corner) {
            if (wiring_.vertex && desc_.form != Form::pass_through)
                add("shade_vertex(instance, vertex_at(primitive_id, {}));\n", corner);
            for (size_t i = 0; i < geometry.inputs.size(); ++i) {
                if (geometry.inputs[i].vertex == corner) add("geometry_inputs[{}] = {};\n", i, geometry_input(i));
            }
        }
        text_ += "}\nvoid finish_vertex() {\n";
        if (desc_.gives_primitive_id) {
            const std::optional<size_t> given = find_port(geometry.outputs, {spv::BuiltInPrimitiveId});
            add("geometry_outputs[{}] = {};\n", geometry.outputs.size(),
                given ? fmt::format("geometry_outputs[{}]", *given) : "primitive_id");
        }
        text_ += "}\n";
    }

    void write_stream_output() {
        const StreamOutput& output = (desc_.geometry ? desc_.geometry : desc_.vertex)->reflection.stream_output;
        const std::vector<Port>& ports = (wiring_.geometry ? wiring_.geometry : wiring_.vertex)->outputs;
        for (uint32_t buffer = 0; buffer < max_stream_buffers; ++buffer)
            add("RWByteAddressBuffer target{} : register(u{});\n", buffer, first_target_register + buffer);
        text_ += "void write_vertex(uint stream, uint number, uint given[words]) {\n";
        for (uint32_t stream = 0; stream < max_vertex_streams; ++stream) {
            if (!std::ranges::count(output.elements, stream, &StreamElement::stream)) continue;
            add("if (stream == {}) {{\n", stream);
            for (const StreamElement& element : output.elements) {
                if (element.stream == stream) write_element(element, output.strides[element.buffer], ports);
            }
            text_ += "}\n";
        }
        text_ += "}\n";
    }

    void write_element(const StreamElement& element, uint32_t stride, const std::vector<Port>& ports) {
        const spv::BuiltIn built_in = stream_built_ins[static_cast<size_t>(element.source)];
        for (uint32_t i = 0; i < element.components; ++i) {
            const Port port{built_in, built_in == spv::BuiltInMax ? element.location : 0, element.first_component + i};
            add("target{0}.Store(starts[{0}] + number * {1} + {2}, {3});\n", element.buffer, stride,
                element.offset + 4 * i, word_of("given", ports, port));
        }
    }

    const Wiring& wiring_;
    const LinkDesc& desc_;
    std::string text_;
};

}  // namespace

uint32_t Wiring::vertex_words() const {
    const spirv::Subroutine* last = geometry ? geometry : vertex;
    const size_t words = last ? last->outputs.size() + desc.gives_primitive_id : 0;
    return static_cast<uint32_t>(std::max<size_t>((words + 3) / 4 * 4, 4));
}

bool is_plain(const Fetch& fetch) {
    const Encoding encoding = fetch.channels.encoding;
    const bool is_word = encoding == Encoding::float32 || encoding == Encoding::uint || encoding == Encoding::sint;
    return !fetch.slot || (is_word && fetch.channels.widths[0] == 32);
}

uint32_t given_words(const Fetch& fetch) {
    return fetch.is_packed ? 1 : 4 - std::ranges::count(fetch.channels.widths, 0);
}

std::string glue_source(const Wiring& wiring) {
    return GlueWriter(wiring).run();
}

}  // namespace planish::geometry
