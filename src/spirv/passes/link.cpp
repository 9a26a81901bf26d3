#include "spirv/passes/link.h"

#include <map>
#include <set>

#include "spirv/builder.h"
#include "spirv/index.h"

namespace planish::spirv {
namespace {

using NamedIds = std::map<std::string_view, Id>;

NamedIds symbols_of(const Module& module, const Index& index) {
    NamedIds symbols;
    for (const Instruction one : module.names) {
        if (one.op != spv::OpName) continue;
        const Instruction named = index[one[0]];
        if (named.op == spv::OpFunction || named.is_variable_in(spv::StorageClassPrivate))
            symbols[one.operands.from(1).text()] = named.result;
    }
    return symbols;
}

Id find_symbol(const NamedIds& symbols, std::string_view name) {
    const auto found = symbols.find(name);
    return found == symbols.end() ? throw Malformed() : found->second;
}

std::string_view entry_name(const Module& module) {
    return module.entry_function() ? (*module.entry_points.begin()).operands.from(2).text() : "";
}

Module without_functions(Module module, const std::set<Id>& functions) {
    bool inside = false;
    module.drop([&](const Instruction& one) {
        if (one.op == spv::OpFunction) inside = functions.contains(one.result);
        return inside;
    });
    return module;
}

/// Adds one guest to a module, under new ids.
class GuestCopier {
public:
    GuestCopier(const Guest& guest, const Index& host, const NamedIds& symbols, Builder& builder)
        : guest_(guest.module), first_spec_id_(guest.first_spec_id), builder_(builder) {
        if (guest_.memory_model.any([](const Instruction& one) { return one[1] != spv::MemoryModelGLSL450; }))
            throw Malformed();
        for (const auto& [name, id] : symbols_of(guest_, index_)) replace(id, find_symbol(symbols, name));
        for (const spv::StorageClass storage : {spv::StorageClassInput, spv::StorageClassOutput}) {
            for (const Id id : index_.variables(storage)) {
                const uint32_t* built_in = index_.decoration(id, spv::DecorationBuiltIn);
                if (built_in) replace(id, host.find_variable(storage, spv::DecorationBuiltIn, *built_in));
            }
        }
        ids_[index_[guest_.entry_function()].result] = find_symbol(symbols, entry_name(guest_));
    }

    void run() {
        for (const Instruction one : guest_.capabilities) builder_.require(static_cast<spv::Capability>(one[0]));
        for (const Instruction one : guest_.globals) copy_global(one);
        bool is_replaced = false;
        for (const Instruction one : guest_.code) {
            if (one.op == spv::OpFunction) is_replaced = replaced_[one.result];
            if (is_replaced || is_for_debuggers(one)) continue;
            builder_.add({one.op, one.type ? id_of(one.type) : 0, one.result ? id_of(one.result) : 0, renamed(one)});
        }
        for (const Instruction one : guest_.annotations) copy_decoration(one);
    }

private:
    void replace(Id id, Id hosts) {
        ids_[id] = hosts;
        replaced_[id] = hosts != 0;
    }

    Id id_of(Id id) {
        if (id >= ids_.size()) throw Malformed();
        if (ids_[id]) return ids_[id];
        const Instruction one = index_[id];
        if (one.op == spv::OpExtInstImport && one.operands.text() != "GLSL.std.450") throw Malformed();
        return ids_[id] = one.op == spv::OpExtInstImport ? builder_.glsl_set() : builder_.new_id();
    }

    /// They last until the next call.
    Words renamed(const Instruction& one) {
        operands_.assign(one.operands.begin(), one.operands.end());
        for_each_id(one.op, std::span(operands_), [&](Id& id) { id = id_of(id); });
        return std::span<const uint32_t>(operands_);
    }

    bool is_for_debuggers(const Instruction& one) const {
        if (one.op == spv::OpExtInst) return index_[one[0]].operands.text().starts_with("NonSemantic.");
        return one.op == spv::OpLine || one.op == spv::OpNoLine;
    }

    // A decoration makes a type or a constant unlike any other.
    void copy_global(const Instruction& one) {
        if (is_for_debuggers(one) || replaced_[one.result]) return;
        if (!one.result) throw Malformed();
        const Id type = one.type ? id_of(one.type) : 0;
        const bool is_shared = is_among(one.op, spv::OpTypeVoid, spv::OpConstantNull) && !decorated_[one.result];
        ids_[one.result] =
            is_shared ? builder_.constant(one.op, type, renamed(one)) : builder_.declare(one.op, type, renamed(one));
    }

    // What a string says is for reflection, which has been done.
    void copy_decoration(const Instruction& one) {
        if (one.op != spv::OpDecorate && one.op != spv::OpMemberDecorate) {
            if (is_among(one.op, spv::OpDecorationGroup, spv::OpGroupMemberDecorate)) throw Malformed();
            return;
        }
        const Id target = ids_[one[0]];
        if (!target || replaced_[one[0]]) return;
        if (one.op == spv::OpMemberDecorate) {
            builder_.decorate(target, one[1], static_cast<spv::Decoration>(one[2]), one.operands.from(3));
        } else if (one[1] == spv::DecorationSpecId) {
            builder_.decorate(target, spv::DecorationSpecId, {first_spec_id_ + one[2]});
        } else {
            builder_.decorate(target, static_cast<spv::Decoration>(one[1]), one.operands.from(2));
        }
    }

    std::vector<bool> find_decorated() const {
        std::vector<bool> decorated(guest_.bound);
        for (const Instruction one : guest_.annotations) {
            if (one.op == spv::OpDecorate || one.op == spv::OpMemberDecorate) decorated[one[0]] = true;
        }
        return decorated;
    }

    const Module& guest_;
    const uint32_t first_spec_id_;
    Builder& builder_;
    const Index index_{guest_};
    const std::vector<bool> decorated_ = find_decorated();
    std::vector<Id> ids_ = std::vector<Id>(guest_.bound);
    std::vector<bool> replaced_ = std::vector<bool>(guest_.bound);
    std::vector<uint32_t> operands_;
};

void add_extensions(Module& module, const Module& guest) {
    for (const Instruction one : guest.extensions) {
        const auto is_same = [&](const Instruction& other) { return other.operands.text() == one.operands.text(); };
        if (!module.extensions.any(is_same)) module.extensions.add(one);
    }
}

void list_interface(Module& module) {
    std::vector<Id> listed;
    for (const Instruction one : module.globals) {
        if (one.op != spv::OpVariable) continue;
        if (module.lists_every_global() || one[0] == spv::StorageClassInput || one[0] == spv::StorageClassOutput)
            listed.push_back(one.result);
    }
    module.drop_from_interfaces([](Id) { return true; });
    for (const Instruction one : std::exchange(module.entry_points, {}))
        module.entry_points.add(one, std::span<const Id>(listed));
}

}  // namespace

Module link(const Module& host, std::span<const Guest> guests) {
    const Index index(host);
    const NamedIds symbols = symbols_of(host, index);
    std::set<Id> stand_ins;
    for (const Guest& guest : guests) stand_ins.insert(find_symbol(symbols, entry_name(guest.module)));
    const Module kept = without_functions(host, stand_ins);

    Builder builder(kept);
    // The builder looks for equal types once, and must do so before there is one whose decorations are yet to come.
    builder.type(spv::OpTypeVoid);
    for (const Instruction one : kept.code) builder.add(one);
    for (const Guest& guest : guests) GuestCopier(guest, index, symbols, builder).run();
    Module linked = builder.take();
    for (const Guest& guest : guests) {
        linked.version = std::max(linked.version, guest.module.version);
        add_extensions(linked, guest.module);
    }
    list_interface(linked);
    return linked;
}

}  // namespace planish::spirv
