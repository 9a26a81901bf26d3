#include <spirv/unified1/GLSL.std.450.h>

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>

#include "spirv/builder.h"
#include "spirv/passes/metal.h"

namespace planish::spirv {
namespace {

constexpr size_t most_interface_parts = 4096;

/// The decorations that say what an input or an output is, each with its operand or else zero.
using Qualifiers = std::map<uint32_t, uint32_t>;

bool is_qualifier(uint32_t decoration) {
    constexpr spv::Decoration all[] = {spv::DecorationBuiltIn,  spv::DecorationLocation, spv::DecorationComponent,
                                       spv::DecorationIndex,    spv::DecorationFlat,     spv::DecorationNoPerspective,
                                       spv::DecorationCentroid, spv::DecorationSample,   spv::DecorationInvariant};
    return std::ranges::count(all, static_cast<spv::Decoration>(decoration)) != 0;
}

bool has_operand(uint32_t qualifier) {
    return qualifier == spv::DecorationBuiltIn || qualifier >= spv::DecorationLocation;
}

bool is_compound(spv::Op type) {
    return type == spv::OpTypeMatrix || type == spv::OpTypeArray || type == spv::OpTypeStruct;
}

bool interpolates(const Index& index, const Instruction& one) {
    return one.op == spv::OpExtInst && one[1] >= GLSLstd450InterpolateAtCentroid &&
           one[1] <= GLSLstd450InterpolateAtOffset && index[one[0]].operands.text() == "GLSL.std.450";
}

/// A scalar or a vector of a variable that has become private, and what stands for it in the interface.
struct InterfacePart {
    std::vector<Id> path;  ///< Constants.
    Id type = 0;
    Id variable = 0;
    std::optional<uint32_t> element;  ///< If the variable is an array.
    bool is_interpolated = false;
    bool culls = false;
};

struct FlattenedVariable {
    spv::StorageClass storage{};
    std::vector<InterfacePart> parts;
    Id interpolated_copy = 0;
};

class InterfaceFlattener {
public:
    InterfaceFlattener(const Module& source, const Index& index, const std::set<Id>& variables)
        : source_(source), index_(index), builder_(source) {
        for (const Id id : variables) variables_[id].storage = static_cast<spv::StorageClass>(index[id][0]);
    }

    Module run() {
        note_qualifiers();
        for (auto& [id, variable] : variables_) {
            Qualifiers qualifiers = qualifiers_[{id, whole}];
            uint32_t location = qualifiers[spv::DecorationLocation];
            divide(id, index_.pointee(id), {}, std::string(index_.name(id)), qualifiers, location);
            builder_.redeclare(id, spv::StorageClassPrivate, index_.pointee(id));
        }
        declare_distances();
        const Id body = copy_code();
        write_entry_point(body);
        return without_old_interface(builder_.take());
    }

private:
    static constexpr uint32_t whole = UINT32_MAX;

    struct Pointer {
        Id variable = 0;
        std::vector<Id> path;
    };

    void note_qualifiers() {
        for (const Instruction one : source_.annotations) {
            if (one.op == spv::OpDecorate && is_qualifier(one[1]))
                qualifiers_[{one[0], whole}][one[1]] = has_operand(one[1]) ? one[2] : 0;
            if (one.op == spv::OpMemberDecorate && is_qualifier(one[2]))
                qualifiers_[{one[0], one[1]}][one[2]] = has_operand(one[2]) ? one[3] : 0;
        }
        for (const Instruction one : source_.names) {
            if (one.op == spv::OpMemberName) member_names_[{one[0], one[1]}] = one.operands.from(2).text();
        }
    }

    /// Adds the parts of what lies at `path` in a variable. They take locations from `location` on.
    void divide(Id id, Id type, const std::vector<Id>& path, const std::string& name, Qualifiers qualifiers,
                uint32_t& location) {
        if (++part_count_ > most_interface_parts) throw std::runtime_error("it has too many inputs or outputs");
        const Instruction definition = index_[type];
        if (qualifiers.contains(spv::DecorationBuiltIn)) return add_built_in(id, type, path, qualifiers);
        if (!is_compound(definition.op)) {
            qualifiers[spv::DecorationLocation] = location++;
            FlattenedVariable& variable = variables_[id];
            const Id scalar = definition.op == spv::OpTypeVector ? definition[0] : type;
            variable.parts.push_back({.path = path,
                                      .type = type,
                                      .variable = declare(variable.storage, type, name, qualifiers),
                                      .is_interpolated = index_[scalar].op == spv::OpTypeFloat &&
                                                         !qualifiers.contains(spv::DecorationFlat)});
            return;
        }
        const bool is_struct = definition.op == spv::OpTypeStruct;
        if (is_struct) structs_.insert(type);
        const size_t count = is_struct                           ? definition.operands.size()
                             : definition.op == spv::OpTypeArray ? index_.length(type)
                                                                 : definition[1];
        for (uint32_t i = 0; i < count; ++i) {
            Qualifiers own = is_struct ? qualifiers_[{type, i}] : Qualifiers();
            if (own.contains(spv::DecorationLocation)) location = own[spv::DecorationLocation];
            own.insert(qualifiers.begin(), qualifiers.end());
            const std::string_view member = is_struct ? member_names_[{type, i}] : "";
            std::string part_name = name;
            if (!name.empty()) part_name.append("_").append(member.empty() ? std::to_string(i) : member);
            divide(id, definition[is_struct ? i : 0], longer(path, i), part_name, own, location);
        }
    }

    void add_built_in(Id id, Id type, const std::vector<Id>& path, Qualifiers qualifiers) {
        FlattenedVariable& variable = variables_[id];
        qualifiers.erase(spv::DecorationLocation);
        if (index_[type].op != spv::OpTypeArray) {
            variable.parts.push_back({path, type, declare(variable.storage, type, "", qualifiers)});
            return;
        }
        const uint32_t built_in = qualifiers[spv::DecorationBuiltIn];
        const Id element = index_[type][0];
        if (built_in == spv::BuiltInSampleMask) {
            variable.parts.push_back({longer(path, 0), element, declare(variable.storage, type, "", qualifiers), 0});
            return;
        }
        const uint32_t count = index_.length(type);
        if (count > most_interface_parts) throw std::runtime_error("it has too many clip or cull distances");
        const bool culls = built_in == spv::BuiltInCullDistance;
        for (uint32_t i = 0; i < count; ++i) {
            if (culls) {
                const Id varying = declare(variable.storage, element, "cull_distance_" + std::to_string(i),
                                           {{spv::DecorationLocation, cull_distance_location + i}});
                variable.parts.push_back({.path = longer(path, i), .type = element, .variable = varying});
            }
            if (!culls || variable.storage == spv::StorageClassOutput)
                variable.parts.push_back({.path = longer(path, i), .type = element, .element = i, .culls = culls});
        }
        if (!culls) clip_distances_ = count;
    }

    /// Fills in the parts that have no variable yet. A stage has clip distances as inputs or as outputs, not as both.
    void declare_distances() {
        std::vector<InterfacePart*> distances;
        spv::StorageClass storage{};
        for (auto& [id, variable] : variables_) {
            for (InterfacePart& part : variable.parts) {
                if (part.variable) continue;
                distances.push_back(&part);
                storage = variable.storage;
            }
        }
        if (distances.empty()) return;
        builder_.require(spv::CapabilityClipDistance);
        const Id length = builder_.integer(static_cast<uint32_t>(distances.size()));
        const Id type = builder_.type(spv::OpTypeArray, {distances[0]->type, length});
        const Id array = declare(storage, type, "", {{spv::DecorationBuiltIn, spv::BuiltInClipDistance}});
        for (InterfacePart* part : distances) {
            part->variable = array;
            if (part->culls) part->element = clip_distances_ + part->element.value_or(0);
        }
    }

    Id declare(spv::StorageClass storage, Id type, const std::string& name, const Qualifiers& qualifiers) {
        const Id id = builder_.global(storage, type);
        builder_.add_to_interface(id);
        if (!name.empty() && !name.starts_with("gl_")) builder_.name(id, name);
        for (const auto& [decoration, operand] : qualifiers)
            builder_.decorate(id, static_cast<spv::Decoration>(decoration), Words(&operand, has_operand(decoration)));
        return id;
    }

    std::vector<Id> longer(std::vector<Id> path, uint32_t index) {
        path.push_back(builder_.integer(index));
        return path;
    }

    Id private_pointer(Id variable, Id type, const std::vector<Id>& path) {
        if (path.empty()) return variable;
        return builder_.op(spv::OpAccessChain, builder_.pointer(spv::StorageClassPrivate, type), {variable}, path);
    }

    Id outer_pointer(const InterfacePart& part, spv::StorageClass storage) {
        if (!part.element) return part.variable;
        return builder_.op(spv::OpAccessChain, builder_.pointer(storage, part.type),
                           {part.variable, builder_.integer(*part.element)});
    }

    /// Returns the id that the old entry point now has.
    Id copy_code() {
        const Id body = builder_.new_id();
        builder_.name(body, "shader_body");
        std::unordered_map<Id, Pointer> pointers;
        for (const auto& [id, variable] : variables_) pointers[id] = {id};
        for (Instruction one : source_.code) {
            if (one.op == spv::OpFunction && one.result == source_.entry_function()) one.result = body;
            if ((is_access_chain(one.op) || one.op == spv::OpCopyObject) && pointers.contains(one[0])) {
                Pointer derived = pointers[one[0]];
                derived.path.insert(derived.path.end(), one.operands.begin() + 1, one.operands.end());
                pointers[one.result] = std::move(derived);
                one.type = builder_.pointer(spv::StorageClassPrivate, index_[one.type][1]);
            }
            if (interpolates(index_, one) && pointers.contains(one[2])) {
                interpolate(one, pointers[one[2]]);
            } else {
                builder_.add(one);
            }
        }
        return body;
    }

    /// Interpolates each part that the pointer may lead to into a copy of the variable, and reads that.
    void interpolate(const Instruction& one, const Pointer& pointer) {
        FlattenedVariable& variable = variables_[pointer.variable];
        if (!variable.interpolated_copy) {
            variable.interpolated_copy = builder_.global(spv::StorageClassPrivate, index_.pointee(pointer.variable));
            if (source_.lists_every_global()) builder_.add_to_interface(variable.interpolated_copy);
        }
        for (const InterfacePart& part : variable.parts) {
            if (!may_lead_to(pointer.path, part.path)) continue;
            const Id input = outer_pointer(part, spv::StorageClassInput);
            const Id value = part.is_interpolated
                                 ? builder_.op(spv::OpExtInst, part.type, {one[0], one[1], input}, one.operands.from(3))
                                 : builder_.op(spv::OpLoad, part.type, {input});
            builder_.act(spv::OpStore, {private_pointer(variable.interpolated_copy, part.type, part.path), value});
        }
        builder_.add(
            {spv::OpLoad, one.type, one.result, {private_pointer(variable.interpolated_copy, one.type, pointer.path)}});
    }

    bool may_lead_to(const std::vector<Id>& indices, const std::vector<Id>& path) {
        for (size_t i = 0; i < std::min(indices.size(), path.size()); ++i) {
            const Instruction index = index_[indices[i]];
            if (index.op == spv::OpConstant && builder_.integer(index[0]) != path[i]) return false;
        }
        return true;
    }

    void write_entry_point(Id body) {
        const Instruction function = index_[source_.entry_function()];
        builder_.add(function);
        builder_.label(builder_.new_id());
        for (const auto& [id, variable] : variables_) {
            if (index_[id].operands.size() > 1) builder_.act(spv::OpStore, {id, index_[id][1]});
            if (variable.storage != spv::StorageClassInput) continue;
            for (const InterfacePart& part : variable.parts) {
                const Id value = builder_.op(spv::OpLoad, part.type, {outer_pointer(part, variable.storage)});
                builder_.act(spv::OpStore, {private_pointer(id, part.type, part.path), value});
            }
        }
        builder_.op(spv::OpFunctionCall, function.type, {body});
        for (const auto& [id, variable] : variables_) {
            if (variable.storage != spv::StorageClassOutput) continue;
            for (const InterfacePart& part : variable.parts) {
                Id value = builder_.op(spv::OpLoad, part.type, {private_pointer(id, part.type, part.path)});
                if (part.culls) value = as_clip_distance(value, part.type);
                builder_.act(spv::OpStore, {outer_pointer(part, variable.storage), value});
            }
        }
        builder_.act(spv::OpReturn);
        builder_.act(spv::OpFunctionEnd);
    }

    /// One where it is not negative, and otherwise so slightly negative that nothing is cut away unless every vertex
    /// is.
    Id as_clip_distance(Id distance, Id type) {
        const Id is_out =
            builder_.op(spv::OpFOrdLessThan, builder_.type(spv::OpTypeBool), {distance, builder_.real(0)});
        const Id barely_negative = builder_.real(-1e-30F);
        return builder_.op(spv::OpSelect, type, {is_out, barely_negative, builder_.real(1)});
    }

    Module without_old_interface(Module module) const {
        const auto was_in_interface = [&](Id id) { return variables_.contains(id) || structs_.contains(id); };
        module.annotations.erase_if([&](const Instruction& one) {
            if (one.result || !was_in_interface(one[0])) return false;
            return one.op != spv::OpMemberDecorate || is_qualifier(one[2]);
        });
        // SPIRV-Cross takes a name that GLSL reserves for a built-in value's.
        module.names.erase_if([&](const Instruction& one) {
            if ((one.op != spv::OpName && one.op != spv::OpMemberName) || !was_in_interface(one[0])) return false;
            return one.operands.from(one.op == spv::OpName ? 1 : 2).text().starts_with("gl_");
        });
        if (!module.lists_every_global()) module.drop_from_interfaces(was_in_interface);
        return module;
    }

    const Module& source_;
    const Index& index_;
    Builder builder_;
    std::map<Id, FlattenedVariable> variables_;
    std::map<std::pair<Id, uint32_t>, Qualifiers> qualifiers_;  // By the id, and the member or `whole`.
    std::map<std::pair<Id, uint32_t>, std::string_view> member_names_;
    std::set<Id> structs_;
    size_t part_count_ = 0;
    uint32_t clip_distances_ = 0;
};

}  // namespace

std::optional<Module> flatten_interface(const Module& source, const Index& index) {
    const bool may_interpolate = source.has(spv::CapabilityInterpolationFunction);
    std::set<Id> variables;
    for (const Instruction entry_point : source.entry_points) {
        for (const Id id : entry_point.interface()) {
            const bool is_output = index[id].is_variable_in(spv::StorageClassOutput);
            if (!is_output && !index[id].is_variable_in(spv::StorageClassInput)) continue;
            const uint32_t* built_in = index.decoration(id, spv::DecorationBuiltIn);
            // The next stage may read a varying that is never written.
            if (!index.is_used(id) && (!is_output || built_in)) continue;
            // SPIRV-Cross would interpolate an input that is flat, and passes its constants for these two as variables.
            const bool is_mishandled = built_in
                                           ? *built_in == spv::BuiltInViewIndex || *built_in == spv::BuiltInDeviceIndex
                                           : !is_output && may_interpolate && index.decoration(id, spv::DecorationFlat);
            if (is_mishandled || is_compound(index[index.pointee(id)].op)) variables.insert(id);
        }
    }
    if (variables.empty()) return {};
    return InterfaceFlattener(source, index, variables).run();
}

}  // namespace planish::spirv
