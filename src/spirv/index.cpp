#include "spirv/index.h"

namespace planish::spirv {

Index::Index(const Module& module) : ids_(module.bound) {
    const auto edit = [&](Id id) -> Facts& { return id < ids_.size() ? ids_[id] : throw Malformed(); };
    for (const auto section : all_sections) {
        for (auto at = (module.*section).begin(); at != (module.*section).end(); ++at) {
            const Instruction one = *at;
            if (one.result) edit(one.result).first = at.first;
            if (one.op == spv::OpVariable && section == &Module::globals) variables_.push_back(one.result);
            // A switch's cases may be wider than for_each_id takes them to be.
            if (section == &Module::code && one.op != spv::OpSwitch)
                one.for_each_id([&](Id id) { edit(id).used = true; });
            if (one.op != spv::OpName && one.op != spv::OpDecorate && one.op != spv::OpMemberDecorate) continue;
            notes_.push_back({one, edit(one[0]).notes});
            edit(one[0]).notes = static_cast<uint32_t>(notes_.size() - 1);
        }
    }
    std::sort(variables_.begin(), variables_.end());
}

const Instruction* Index::find_note(Id id, spv::Op op, auto matches) const {
    const Instruction* earliest = nullptr;
    for (uint32_t at = facts(id).notes; at; at = notes_[at].previous) {
        if (notes_[at].instruction.op == op && matches(notes_[at].instruction)) earliest = &notes_[at].instruction;
    }
    return earliest;
}

std::string_view Index::name(Id id) const {
    const Instruction* found = find_note(id, spv::OpName, [](Instruction) { return true; });
    return found ? found->operands.from(1).text() : "";
}

const uint32_t* Index::decoration(Id id, spv::Decoration decoration) const {
    const Instruction* found = find_note(id, spv::OpDecorate, [&](Instruction one) { return one[1] == decoration; });
    return found ? &found->operands.back() : nullptr;
}

std::optional<Instruction> Index::member_decoration(Id type, spv::Decoration decoration,
                                                    std::optional<uint32_t> value) const {
    const Instruction* found = find_note(type, spv::OpMemberDecorate, [&](Instruction one) {
        return one[2] == decoration && (!value || one.operands.back() == value);
    });
    return found ? std::optional(*found) : std::nullopt;
}

std::optional<Place> Index::place(Id variable) const {
    const uint32_t* set = decoration(variable, spv::DecorationDescriptorSet);
    const uint32_t* binding = decoration(variable, spv::DecorationBinding);
    return set && binding ? std::optional(Place{*set, *binding}) : std::nullopt;
}

std::vector<Id> Index::variables(spv::StorageClass storage) const {
    std::vector<Id> found = variables_;
    std::erase_if(found, [&](Id id) { return !(*this)[id].is_variable_in(storage); });
    return found;
}

Id Index::find_variable(spv::StorageClass storage, spv::Decoration decoration, uint32_t value) const {
    for (const Id id : variables(storage)) {
        const uint32_t* own = this->decoration(id, decoration);
        if (own ? *own == value : member_decoration(pointee(id), decoration, value).has_value()) return id;
    }
    return 0;
}

Id Index::element(Id type) const {
    for (size_t depth = 0; (*this)[type].op == spv::OpTypeArray; type = (*this)[type][0]) {
        if (++depth > ids_.size()) throw Malformed();
    }
    return type;
}

uint32_t Index::length(Id array) const {
    const Instruction constant = (*this)[(*this)[array][1]];
    return constant.op == spv::OpSpecConstantOp ? 1 : constant[0];
}

}  // namespace planish::spirv
