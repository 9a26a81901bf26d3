// A stage's inputs and outputs, as ports.
#include <algorithm>

#include "interpreter/lower/lowering.h"

namespace planish::interpreter {
namespace {

bool same_place(const Port& a, const Port& b) {
    return a.built_in == b.built_in && a.location == b.location && a.index == b.index;
}

ScalarType scalar_type_of(const Instruction& type) {
    if (type.op == spv::OpTypeInt) return type[1] ? ScalarType::int32 : ScalarType::uint32;
    return type.op == spv::OpTypeBool ? ScalarType::boolean : ScalarType::float32;
}

}  // namespace

void Lowering::visit_ports(Id variable, const PortVisitor& visit) {
    Decorations place = analysis_.decorations(variable);
    visit_ports(pointer(variable).type, place, pointer(variable).offset, visit);
}

/// Moves `place` on to the location after the type's.
void Lowering::visit_ports(Id type, Decorations& place, uint32_t cell, const PortVisitor& visit) {
    const Definition& whole = analysis_[type];
    const bool built_in = place.built_in != none;
    charge(1);
    if (!whole.length || whole.op == spv::OpTypeVector || built_in) {
        Port port{place.built_in,
                  place.location,
                  0,
                  scalar_type_of(analysis_[whole.length ? analysis_.part_type(type, 0) : type]),
                  place.index,
                  place.flat,
                  place.noperspective,
                  place.centroid,
                  place.sample};
        for (uint32_t i = 0; i < whole.scalars; ++i) {
            if (built_in) port.location = i / 4;
            require_valid(cell + i < state_.cells.size());
            visit(port, (place.component + i) % 4, cell + i);
        }
        place.location += !built_in;
        return;
    }
    if (++depth_ > limits::call_depth) refuse("its types nest too deeply");
    for (uint32_t i = 0; i < whole.length; ++i) {
        Decorations inner = place;
        if (whole.op == spv::OpTypeStruct) {
            inner = analysis_.decorations(type, i);
            if (inner.location == none) inner.location = place.location;
            inner.flat |= place.flat;
            inner.noperspective |= place.noperspective;
            inner.centroid |= place.centroid;
            inner.sample |= place.sample;
        }
        visit_ports(analysis_.part_type(type, i), inner, cell, visit);
        cell += analysis_[analysis_.part_type(type, i)].scalars;
        place.location = inner.location;
    }
    --depth_;
}

void Lowering::read_input(Id variable) {
    visit_ports(variable, [&](const Port& port, uint32_t component, uint32_t cell) {
        state_.cells[cell] = graph_.input(index_in(dataflow_.inputs, port, same_place), component);
    });
}

void Lowering::write_outputs() {
    using Output = Dataflow::Output;
    std::vector<Output>& outputs = dataflow_.outputs;
    for (const Id variable : outputs_) {
        visit_ports(variable, [&](const Port& port, uint32_t component, uint32_t cell) {
            const uint32_t index = index_in(
                outputs, Output{port}, [](const Output& a, const Output& b) { return same_place(a.port, b.port); });
            outputs[index].values[component] = state_.cells[cell];
        });
    }
    std::erase_if(outputs, [](const Output& output) {
        if (output.port.built_in == spv::BuiltInPointSize && output.values[0] == fixed::one) return true;
        return std::all_of(output.values.begin(), output.values.end(),
                           [](Value value) { return value == none || value == fixed::undefined; });
    });
}

}  // namespace planish::interpreter
