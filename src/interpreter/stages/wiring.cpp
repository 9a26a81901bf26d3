#include "interpreter/stages/wiring.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <spirv/unified1/spirv.hpp>

#include "backend/channels.h"
#include "backend/texels.h"
#include "interpreter/stages/resources.h"
#include "planish/interpreter.h"
#include "shader/varyings.h"

namespace planish::interpreter {
namespace {

constexpr uint32_t standard_targets = 4;

/// Registers start as zero, because an array with no initialiser can crash the MSL compiler of macOS 15.4
/// (KosmicKrisp's workaround 1). Every pixel pays for that, so the standard build has only as many as most shaders use.
constexpr uint32_t standard_pixel_registers = 80;

/// With the position, these fit the 64 components that Vulkan promises.
std::vector<Connector> standard_varyings() {
    std::vector<Connector> varyings;
    for (uint32_t index = 0; index < 15; ++index) {
        const bool flat = index >= 12;
        varyings.push_back({.semantic = "VARYING",
                            .index = index,
                            .scalar = flat ? ScalarType::uint32 : ScalarType::float32,
                            .flat = flat,
                            .noperspective = index == 10 || index == 11});
    }
    return varyings;
}

struct BuiltInSemantic {
    uint32_t built_in;
    const char* semantic;
    ScalarType scalar;
    uint8_t components;  ///< Zero for as many as the program has.
};

constexpr BuiltInSemantic built_in_semantics[] = {
    {spv::BuiltInPosition, "SV_Position", ScalarType::float32, 4},
    {spv::BuiltInFragCoord, "SV_Position", ScalarType::float32, 4},
    {spv::BuiltInFrontFacing, "SV_IsFrontFace", ScalarType::uint32, 1},
    {spv::BuiltInClipDistance, "SV_ClipDistance", ScalarType::float32, 0},
    {spv::BuiltInCullDistance, "SV_CullDistance", ScalarType::float32, 0},
    {spv::BuiltInLayer, "SV_RenderTargetArrayIndex", ScalarType::uint32, 1},
    {spv::BuiltInViewportIndex, "SV_ViewportArrayIndex", ScalarType::uint32, 1},
    {spv::BuiltInSampleId, "SV_SampleIndex", ScalarType::uint32, 1},
    {spv::BuiltInSampleMask, "SV_Coverage", ScalarType::uint32, 1},
    {spv::BuiltInPrimitiveId, "SV_PrimitiveID", ScalarType::uint32, 1},
    {spv::BuiltInFragDepth, "SV_Depth", ScalarType::float32, 1},
    {spv::BuiltInFragStencilRefEXT, "SV_StencilRef", ScalarType::uint32, 1},
};

/// In the order of Wiring::id_registers.
constexpr uint32_t vertex_ids[] = {spv::BuiltInVertexIndex, spv::BuiltInInstanceIndex, spv::BuiltInBaseVertex,
                                   spv::BuiltInBaseInstance};

/// In the order in which interpret_compute takes them.
constexpr uint32_t kernel_ids[] = {spv::BuiltInGlobalInvocationId, spv::BuiltInLocalInvocationId,
                                   spv::BuiltInWorkgroupId, spv::BuiltInLocalInvocationIndex,
                                   spv::BuiltInNumWorkgroups};

void describe_format(Format format, AttributeWire& attribute) {
    const Channels channels = channels_of(format);
    attribute.bytes = info(format).block_bytes;
    attribute.first_bits = std::bit_cast<uint32_t>(channels.first_bits);
    attribute.widths = std::bit_cast<uint32_t>(channels.widths);
    attribute.encoding = channels.encoding;
    attribute.scale = std::exp2(-static_cast<float>(channels.fraction_bits));
}

/// The port at a location, or one with no registers.
Port port_at(std::span<const Port> ports, uint32_t location) {
    const auto found = std::find_if(ports.begin(), ports.end(), [&](const Port& port) {
        return port.built_in == none && port.location + port.index == location;
    });
    return found == ports.end() ? Port{} : *found;
}

std::string lacks_built_in(const Port& port) {
    if (port.built_in == spv::BuiltInPointSize) return "it sets the size of points";
    if (port.built_in == spv::BuiltInPointCoord) return "it reads the coordinate in a point";
    return fmt::format("it uses SPIR-V's built-in {}", port.built_in);
}

/// The inputs or the outputs of a stage.
struct Side {
    std::vector<Connector>& connectors;
    std::array<uint32_t, max_connectors>& registers;

    /// Adds the connector, unless it is there.
    void connect(const Connector& connector, uint32_t to) const {
        const uint32_t index = index_in(connectors, connector);
        if (index < registers.size()) registers[index] = to;
    }

    bool connect(const Port& port) const {
        const auto* row = std::ranges::find(built_in_semantics, port.built_in, &BuiltInSemantic::built_in);
        if (row == std::end(built_in_semantics)) return false;
        const auto used = static_cast<uint8_t>((std::bit_width(port.registers) + 7) / 8);
        connect({row->semantic, port.location, row->scalar, row->components ? row->components : used, true},
                port.registers);
        return true;
    }
};

class Wirer {
public:
    Wirer(const backend::PipelineDesc& desc, WiredStage& vertex, WiredStage& pixel)
        : desc_(desc), vertex_(vertex), pixel_(pixel) {}

    std::string run() {
        vertex_.interface = {Stage::vertex};
        pixel_.interface = {Stage::pixel};
        vertex_outputs_.connect(Port{.built_in = spv::BuiltInPosition});
        pixel_inputs_.connect(Port{.built_in = spv::BuiltInFragCoord});
        pixel_inputs_.connect(Port{.built_in = spv::BuiltInFrontFacing});
        if (vertex_.program && (pixel_.program || !pixel_.reflection)) {
            wire_varyings();
        } else {
            wire_to_compiled_stage();
        }
        if (vertex_.program) wire_vertex_stage();
        if (pixel_.program) wire_pixel_stage();
        return refusal_;
    }

private:
    /// Where the vertex shader writes one of the pixel shader's Reflection::inputs.
    uint32_t source_of(const Varying& input) const {
        const std::vector<uint32_t>& moved = desc_.pixel_variant.input_locations;
        return moved.empty() ? input.location : moved[&input - pixel_.reflection->inputs.data()];
    }

    /// How many of an input's components the vertex shader writes. The rest stay zero.
    uint8_t components_given(const Varying& input) const {
        for (const InputConversion& conversion : desc_.pixel_variant.input_conversions) {
            if (conversion.location == input.location) return conversion.components;
        }
        return input.components;
    }

    /// With one sample, the centroid and that sample are both the centre.
    Connector interpolated_as(const Port& port, Connector varying) const {
        varying.flat = port.flat || varying.scalar != ScalarType::float32;
        varying.noperspective = !varying.flat && port.noperspective;
        varying.centroid = !varying.flat && port.centroid && desc_.targets.samples > 1;
        varying.sample = !varying.flat && port.sample && desc_.targets.samples > 1;
        return varying;
    }

    void wire_varyings() {
        std::vector<Connector> unused = standard_varyings();
        for (const Connector& varying : unused) join(varying, 0, 0);
        if (!pixel_.program) return;
        for (const Varying& input : pixel_.reflection->inputs) {
            Port port = port_at(pixel_.program->inputs, input.location);
            port.registers &= (uint64_t{1} << 8 * components_given(input)) - 1;
            if (!port.registers) continue;
            const bool flat = port.flat || input.scalar != ScalarType::float32;
            Connector wanted = interpolated_as(port, {"VARYING", 0, flat ? ScalarType::uint32 : ScalarType::float32});
            const auto standard = std::find_if(unused.begin(), unused.end(), [&](const Connector& each) {
                wanted.index = each.index;
                return each == wanted;
            });
            if (standard == unused.end()) {
                wanted.index = pixel_.interface.inputs.size();
            } else {
                unused.erase(standard);
            }
            join(wanted, port_at(vertex_.program->outputs, source_of(input)).registers, port.registers);
        }
    }

    void join(const Connector& varying, uint32_t from, uint32_t to) const {
        vertex_outputs_.connect({varying.semantic, varying.index, varying.scalar}, from);
        pixel_inputs_.connect(varying, to);
    }

    /// The interpreter declares all of the compiled stage's varyings as they are, so that it need not be compiled
    /// again.
    void wire_to_compiled_stage() const {
        const auto same_as = [](const Varying& varying) {
            return Connector{varying.semantic, varying.index, carried(varying.scalar), varying.components};
        };
        const std::vector<Varying>& inputs = pixel_.reflection->inputs;
        if (vertex_.program) {
            for (const Varying& input : inputs) {
                Connector output = same_as(input);
                output.components = components_given(input);
                if (output.components)
                    vertex_outputs_.connect(output, port_at(vertex_.program->outputs, source_of(input)).registers);
            }
            return;
        }
        for (const Varying& output : vertex_.reflection->outputs) {
            const auto input = std::find_if(inputs.begin(), inputs.end(),
                                            [&](const Varying& each) { return source_of(each) == output.location; });
            const Port port = input == inputs.end() ? Port{} : port_at(pixel_.program->inputs, input->location);
            pixel_inputs_.connect(interpolated_as(port, same_as(output)), port.registers);
        }
    }

    void wire_vertex_stage() {
        Wiring& wiring = vertex_.wiring;
        for (const backend::VertexInput& input : desc_.inputs) {
            const uint32_t registers = port_at(vertex_.program->inputs, input.location).registers;
            if (!registers) continue;
            const uint32_t stream = index_in(vertex_.streams, input.slot);
            AttributeWire& attribute = wiring.attributes[wiring.attribute_count++];
            attribute = {registers, static_cast<uint32_t>(vertex_.program->buffers.size() + stream), input.offset};
            attribute.instance_step = input.instance_step;
            describe_format(input.given.format, attribute);
        }
        for (const Port& port : vertex_.program->inputs) {
            const size_t id = std::find(std::begin(vertex_ids), std::end(vertex_ids), port.built_in) - vertex_ids;
            if (id < std::size(vertex_ids)) {
                wiring.id_registers |= (port.registers & 0xFF) << 8 * id;
            } else if (port.built_in != none) {
                note(lacks_built_in(port));
            }
        }
        for (const Port& port : vertex_.program->outputs) {
            const bool unused = port.built_in == spv::BuiltInPointSize && desc_.topology != Topology::points;
            if (port.built_in != none && !unused && !vertex_outputs_.connect(port)) note(lacks_built_in(port));
        }
        note(wire_resources(vertex_));
    }

    void wire_pixel_stage() {
        const Side outputs{pixel_.interface.outputs, pixel_.wiring.output_registers};
        const auto& formats = desc_.targets.colors;
        uint32_t targets = desc_.pixel_variant.dual_source ? 2 : standard_targets;
        for (uint32_t target = targets; target < max_targets; ++target) {
            if (formats[target] != Format::none) targets = max_targets;
        }
        for (uint32_t target = 0; target < targets; ++target) {
            outputs.connect({"SV_Target", target, scalar_of(formats[target]), 4, true},
                            port_at(pixel_.program->outputs, target).registers);
        }
        for (const Port& port : pixel_.program->inputs) {
            if (port.built_in != none && !pixel_inputs_.connect(port)) note(lacks_built_in(port));
        }
        for (const Port& port : pixel_.program->outputs) {
            if (port.built_in != none && !outputs.connect(port)) note(lacks_built_in(port));
        }
        pixel_.interface.early_tests = pixel_.program->early_tests;
        if (pixel_.program->registers <= standard_pixel_registers)
            pixel_.interface.registers = standard_pixel_registers;
        note(wire_resources(pixel_));
    }

    void note(std::string refusal) {
        if (!refusal.empty()) refusal_ = std::move(refusal);
    }

    const backend::PipelineDesc& desc_;
    WiredStage &vertex_, &pixel_;
    const Side vertex_outputs_{vertex_.interface.outputs, vertex_.wiring.output_registers};
    const Side pixel_inputs_{pixel_.interface.inputs, pixel_.wiring.input_registers};
    std::string refusal_;
};

/// One stage, in a draw of triangles beside a program that does nothing.
std::pair<Interface, std::string> wire_alone(const Reflection& reflection, const Program& program) {
    if (reflection.stage == Stage::compute) {
        WiredStage kernel{&reflection, &program};
        std::string refusal = wire_kernel(kernel);
        return {std::move(kernel.interface), std::move(refusal)};
    }
    const Reflection nothing;
    const Program empty;
    std::array<WiredStage, 2> stages{{{&nothing, &empty}, {&nothing, &empty}}};
    WiredStage& stage = stages[static_cast<size_t>(reflection.stage)] = {&reflection, &program};
    std::string refusal = wire({}, stages[0], stages[1]);
    return {std::move(stage.interface), std::move(refusal)};
}

}  // namespace

Interface standard_interface(Stage stage) {
    return wire_alone({.stage = stage}, {}).first;
}

std::string wire(const backend::PipelineDesc& desc, WiredStage& vertex, WiredStage& pixel) {
    return Wirer(desc, vertex, pixel).run();
}

std::string wire_kernel(WiredStage& kernel) {
    kernel.interface = {Stage::compute};
    for (const Port& port : kernel.program->inputs) {
        const size_t id = std::ranges::find(kernel_ids, port.built_in) - kernel_ids;
        if (id == std::size(kernel_ids)) return lacks_built_in(port);
        kernel.wiring.input_registers[id] = port.registers;
    }
    return wire_resources(kernel);
}

}  // namespace planish::interpreter

planish::InterpreterCoverage planish::interpreter_coverage(const ShaderCode& code) {
    const auto [program, bounded] = interpreter::Bytecode(code, {}).survey();
    return {program.refusal.empty() ? interpreter::wire_alone(code.reflection, program).second : program.refusal,
            program.cost, bounded};
}
