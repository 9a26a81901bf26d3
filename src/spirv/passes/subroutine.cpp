#include "spirv/passes/subroutine.h"

#include <bit>
#include <set>

namespace planish::spirv {
namespace {

constexpr spv::Decoration interface_decorations[] = {
    spv::DecorationBuiltIn,  spv::DecorationLocation, spv::DecorationComponent, spv::DecorationFlat,
    spv::DecorationCentroid, spv::DecorationSample,   spv::DecorationInvariant, spv::DecorationNoPerspective,
};

constexpr spv::Capability interface_capabilities[] = {
    spv::CapabilityClipDistance, spv::CapabilityCullDistance,        spv::CapabilityMultiViewport,
    spv::CapabilityShaderLayer,  spv::CapabilityShaderViewportIndex, spv::CapabilityShaderViewportIndexLayerEXT,
};

/// The same code, with its inputs and outputs as private variables, and with no entry point, modes or names.
Module without_interface(Module module, const Index& source) {
    std::set<Id> ports;  // The variables and their blocks.
    for (const Instruction one : module.globals) {
        if (one.op != spv::OpVariable && one.op != spv::OpTypePointer) continue;
        if (one[0] != spv::StorageClassInput && one[0] != spv::StorageClassOutput) continue;
        module.globals.set(one[0], spv::StorageClassPrivate);
        if (one.op == spv::OpVariable) ports.insert({one.result, source.element(source.pointee(one.result))});
    }
    module.annotations.erase_if([&](const Instruction& one) {
        if (one.result) return false;
        return ports.contains(one[0]) || is_for_geometry_stage(one) ||
               std::ranges::count(interface_decorations, decoration_of(one));
    });
    module.capabilities.erase_if([](const Instruction& one) {
        return is_for_geometry_stage(one) ||
               std::ranges::count(interface_capabilities, static_cast<spv::Capability>(one[0]));
    });
    module.names.erase_if([](const Instruction& one) { return one.op != spv::OpString; });
    module.entry_points = module.modes = {};
    return module;
}

/// By id, whether the code does more with a variable than load from it.
std::vector<bool> find_changed_variables(const Module& module) {
    std::vector<Id> roots(module.bound);
    std::vector<bool> changed(module.bound);
    const auto root_of = [&](Id id) { return id >= module.bound ? throw Malformed() : roots[id] ? roots[id] : id; };
    for (const Instruction one : module.code) {
        if (is_access_chain(one.op)) {
            roots[one.result] = root_of(one[0]);
        } else if (one.op != spv::OpLoad && one.op != spv::OpSwitch) {
            one.for_each_id([&](Id id) { changed[root_of(id)] = true; });
        }
    }
    return changed;
}

class SubroutineWriter {
public:
    SubroutineWriter(const Module& source, const std::string& name)
        : source_(source),
          name_(name),
          input_words_(builder_, name + "_inputs", inputs_.list().size()),
          output_words_(builder_, name + "_outputs", outputs_.list().size()) {}

    Subroutine run() {
        builder_.require(spv::CapabilityShader);  // A geometry shader may only imply it.
        if (is_geometry_) declare_emitting();
        for (const Instruction one : source_.code) copy(one);
        const Id entry = define([&] { write_entry_point(); });
        builder_.entry_point(spv::ExecutionModelVertex, entry, name_, {});
        return {builder_.take(), inputs_.list(), outputs_.list()};
    }

private:
    Id define(const std::function<void()>& write_body) {
        Builder::Body* outer = builder_.body();
        Builder::Body body;
        const Id function = builder_.begin_function(body, void_, {});
        write_body();
        builder_.terminate(spv::OpReturn);
        builder_.end_function(outer);
        return function;
    }
    Id import_function(std::string_view name) {
        const Id function = define([] {});
        builder_.name(function, name);
        return function;
    }
    void call(Id function) { builder_.op(spv::OpFunctionCall, void_, {function}); }

    void give_outputs() {
        outputs_.load(builder_, [&](uint32_t place, Id word) { output_words_.store(place, word); });
    }

    void declare_emitting() {
        stream_.emplace(builder_, "vertex_stream", 1);
        end_primitive_ = import_function("end_primitive");
        const Id take_vertex = import_function("emit_vertex");
        emit_vertex_ = define([&] {
            give_outputs();
            call(take_vertex);
        });
    }

    void copy(const Instruction& one) {
        const bool emits = one.op == spv::OpEmitVertex || one.op == spv::OpEmitStreamVertex;
        if (!emits && one.op != spv::OpEndPrimitive && one.op != spv::OpEndStreamPrimitive) return builder_.add(one);
        if (!stream_) throw Malformed();
        const bool is_first = one.operands.empty() || index_[one[0]].op == spv::OpConstantNull;
        stream_->store(0, builder_.integer(is_first ? 0 : index_[one[0]][0]));
        call(emits ? emit_vertex_ : end_primitive_);
    }

    void write_entry_point() {
        inputs_.store(builder_, [&](uint32_t place) { return input_words_.load(place); });
        outputs_.store(builder_, [&](uint32_t place) {
            const bool is_size = outputs_.list()[place].built_in == spv::BuiltInPointSize;
            return builder_.integer(is_size ? std::bit_cast<uint32_t>(1.0F) : 0);
        });
        // A table that is only read must stay a constant to the driver.
        const std::vector<bool> changed = find_changed_variables(source_);
        for (const Instruction one : source_.globals) {
            if (one.op != spv::OpVariable || one.operands.size() < 2) continue;
            if (changed[one.result] || one[0] == spv::StorageClassOutput)
                builder_.act(spv::OpStore, {one.result, one[1]});
        }
        call(source_.entry_function());
        if (!is_geometry_) give_outputs();
    }

    const Module& source_;
    const std::string& name_;
    const Index index_{source_};
    const Ports inputs_{source_, index_, spv::StorageClassInput}, outputs_{source_, index_, spv::StorageClassOutput};
    const bool is_geometry_ = (*source_.entry_points.begin())[0] == spv::ExecutionModelGeometry;
    Builder builder_{without_interface(source_, index_)};
    const Id void_ = builder_.type(spv::OpTypeVoid);
    const WordArray input_words_, output_words_;
    std::optional<WordArray> stream_;
    Id emit_vertex_ = 0, end_primitive_ = 0;
};

}  // namespace

Subroutine make_subroutine(const Module& module, const std::string& name) {
    return SubroutineWriter(module, name).run();
}

}  // namespace planish::spirv
