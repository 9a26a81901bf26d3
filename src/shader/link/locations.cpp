#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "compiler/glsl/words.h"
#include "planish/state.h"
#include "shader/link/link.h"
#include "spirv/index.h"

namespace planish::spirv {
namespace {

constexpr uint32_t max_port_locations = 32;

/// The generic attributes that the fixed-function ones alias, from table X.1 of ARB_vertex_program.
std::vector<NamedLocation> conventional_attributes() {
    std::vector<NamedLocation> all{
        {"gl_Vertex", 0}, {"gl_Normal", 2}, {"gl_Color", 3}, {"gl_SecondaryColor", 4}, {"gl_FogCoord", 5}};
    for (uint32_t i = 0; i < 8; ++i) all.push_back({fmt::format("gl_MultiTexCoord{}", i), 8 + i});
    return all;
}

/// An input or output.
struct Port {
    uint32_t id = 0;
    std::string name;  ///< A block goes by its block name.
    std::string type;
    uint32_t size = 0;  ///< In locations.
    std::optional<uint32_t> location;
    bool declared_location = false;
    bool used = false;
};

/// The inputs or the outputs of one stage.
class Ports : public std::vector<Port> {
public:
    Ports() = default;

    Ports(const Index& index, spv::StorageClass storage) {
        for (const uint32_t id : index.variables(storage)) {
            const uint32_t type = index.pointee(id), element = index.element(type);
            if (index.decoration(id, spv::DecorationBuiltIn) ||
                index.member_decoration(element, spv::DecorationBuiltIn))
                continue;
            Port port{
                .id = id,
                .name = glsl::original_name(index.name(index.decoration(element, spv::DecorationBlock) ? element : id)),
                .used = index.is_used(id)};
            port.size = describe(index, type, port.type);
            if (const uint32_t* location = index.decoration(id, spv::DecorationLocation)) port.location = *location;
            if (const auto member = index.member_decoration(element, spv::DecorationLocation))
                port.location = (*member)[3];
            port.declared_location = port.location.has_value();
            push_back(std::move(port));
        }
    }

    /// Gives a location to each port that lacks one: the one it is bound to, or one it prefers, or the lowest free.
    void place(std::string_view what, const std::vector<NamedLocation>& bound = {},
               const std::vector<NamedLocation>& preferred = {}) {
        uint64_t taken = 0;
        const auto mask = [](const Port& port, uint32_t first) {
            return uint64_t{first} + port.size > max_port_locations ? ~uint64_t{0}
                                                                    : ((uint64_t{1} << port.size) - 1) << first;
        };
        const auto take = [&](Port& port, uint32_t first) {
            if (mask(port, first) >> max_port_locations || taken & mask(port, first)) return false;
            taken |= mask(port, first);
            port.location = first;
            return true;
        };
        for (const Port& port : *this) {
            if (port.used && port.location) taken |= mask(port, *port.location);
        }
        for (const auto* wishes : {&bound, &preferred}) {
            for (const NamedLocation& wish : *wishes) {
                Port* port = find(wish.name);
                if (!port || !port->used || port->location || take(*port, wish.location) || wishes != &bound) continue;
                throw std::runtime_error(fmt::format("{} '{}' is bound to location {}, which is taken or too high",
                                                     what, wish.name, wish.location));
            }
        }
        for (Port& port : *this) {
            for (uint32_t first = 0; port.used && !port.location && !take(port, first); ++first) {
                if (first >= max_port_locations)
                    throw std::runtime_error(
                        fmt::format("{} '{}' does not fit in the {} locations", what, port.name, max_port_locations));
            }
        }
    }

    Port* find(std::string_view name) {
        const auto found = std::find_if(begin(), end(), [&](const Port& port) { return port.name == name; });
        return found == end() ? nullptr : &*found;
    }

    void apply(Module& module) const {
        std::unordered_set<uint32_t> unused;
        for (const Port& port : *this) {
            if (!port.used) {
                unused.insert(port.id);
            } else if (!port.declared_location) {
                module.annotations.add(
                    {.op = spv::OpDecorate, .operands = {port.id, spv::DecorationLocation, port.location.value()}});
            }
        }
        drop_variables(module, unused);
    }

private:
    /// Appends a type in GLSL's spelling, and returns the locations that it takes, or more than there are.
    static uint32_t describe(const Index& index, uint32_t id, std::string& text) {
        const auto [op, type, result, operands] = index[id];
        uint64_t size = 1;
        if (op == spv::OpTypeArray) {
            size = uint64_t{describe(index, operands[0], text)} * index.length(id);
            text += fmt::format("[{}]", index.length(id));
        } else if (op == spv::OpTypeStruct) {
            size = 0;
            text += "{ ";
            for (size_t i = 0; i < operands.size() && size <= max_port_locations; ++i, text += "; ")
                size += describe(index, operands[i], text);
            text += '}';
        } else if (op == spv::OpTypeMatrix) {
            size = operands[1];
            text += fmt::format("mat{}x{}", size, index[operands[0]][1]);
        } else {
            const Instruction scalar = index[op == spv::OpTypeVector ? operands[0] : id];
            const std::string_view name = scalar.op != spv::OpTypeInt ? "float" : scalar.operands[1] ? "int" : "uint";
            text += op == spv::OpTypeVector ? fmt::format("{}vec{}", name.substr(0, name != "float"), operands[1])
                                            : std::string(name);
        }
        return static_cast<uint32_t>(std::min<uint64_t>(size, max_port_locations + 1));
    }
};

/// The inputs and the outputs; none for a stage that is missing.
std::pair<Ports, Ports> ports_of(const Module* module) {
    if (!module) return {};
    const Index index(*module);
    return {{index, spv::StorageClassInput}, {index, spv::StorageClassOutput}};
}

/// The output that feeds an input: that of its location if both have one, otherwise that of its name.
Port& find_source(Ports& outputs, const Port& input) {
    const auto at = std::find_if(outputs.begin(), outputs.end(),
                                 [&](const Port& port) { return input.location && port.location == input.location; });
    const bool is_colour = input.name == "gl_Color" || input.name == "gl_SecondaryColor";
    Port* output =
        at != outputs.end() ? &*at : outputs.find(is_colour ? "gl_Front" + input.name.substr(3) : input.name);
    if (!output || (input.location && output->location && input.location != output->location))
        throw std::runtime_error(
            fmt::format("the fragment shader reads '{}', which is no output of the vertex shader", input.name));
    if (output->type != input.type) {
        throw std::runtime_error(fmt::format("'{}' is {} in the vertex shader, but {} in the fragment shader",
                                             input.name, output->type, input.type));
    }
    return *output;
}

/// Stages that are compiled apart then agree if they declare the same varyings, in whatever order.
void place_alone(Ports& varyings) {
    std::sort(varyings.begin(), varyings.end(), [](const Port& a, const Port& b) { return a.name < b.name; });
    Ports all = varyings;
    for (Port& port : all) port.used = true;
    all.place("varying");
    for (size_t i = 0; i < all.size(); ++i) varyings[i].location = all[i].location;
}

}  // namespace

void assign_locations(Module* vertex, Module* fragment, const GlslDesc& desc) {
    static const std::vector<NamedLocation> conventional = conventional_attributes();
    auto [attributes, outputs] = ports_of(vertex);
    auto [inputs, targets] = ports_of(fragment);
    attributes.place("attribute", desc.attributes, conventional);
    targets.place("output", desc.outputs);
    if (vertex && fragment) {
        std::vector<std::pair<Port*, Port*>> pairs;
        for (Port& input : inputs) {
            if (input.used) pairs.emplace_back(&find_source(outputs, input), &input);
        }
        for (const auto& [output, input] : pairs) {
            output->used = true;
            if (input->location) output->location = input->location;
        }
        outputs.place("varying");
        for (const auto& [output, input] : pairs) input->location = output->location;
    } else {
        for (Port& output : outputs) output.used = true;
        place_alone(vertex ? outputs : inputs);
    }
    if (vertex) attributes.apply(*vertex), outputs.apply(*vertex);
    if (fragment) inputs.apply(*fragment), targets.apply(*fragment);
}

}  // namespace planish::spirv
