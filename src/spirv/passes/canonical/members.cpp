// A struct that never lies in a buffer or crosses an interface can be observed only by picking its members. So a member
// that no instruction picks to read can leave the type, and every value of it at once.
#include <algorithm>

#include "spirv/passes/canonical/steps.h"

namespace planish::spirv::canonical {
namespace {

constexpr uint32_t unread_member = UINT32_MAX;

bool constructs(const Node& one) {
    return one.op == spv::OpCompositeConstruct || one.op == spv::OpConstantComposite ||
           one.op == spv::OpSpecConstantComposite;
}

/// Any other instruction that gives a struct, such as OpIAddCarry, prescribes its members.
bool gives_any_struct(const Node& one) {
    constexpr spv::Op ops[] = {spv::OpLoad, spv::OpFunctionCall, spv::OpCompositeExtract, spv::OpCompositeInsert,
                               spv::OpPhi,  spv::OpSelect,       spv::OpCopyObject,       spv::OpConstantNull,
                               spv::OpUndef};
    return constructs(one) || std::count(std::begin(ops), std::end(ops), one.op);
}

class MemberFinder {
public:
    explicit MemberFinder(Graph& graph) : graph_(graph) {}

    bool run() {
        for (const Node* global : graph_.globals) {
            if (global->op == spv::OpTypeStruct && !global->decorations)
                places_[global->result].assign(global->operands.size(), unread_member);
        }
        if (places_.empty()) return false;
        fixed_.resize(graph_.bound());
        used_.resize(graph_.bound());
        for (const Function* function : graph_.functions) find_reads(*function);
        find_fixed();
        std::erase_if(places_, [&](auto& entry) { return fixed_[entry.first] || has_nothing_to_lose(entry.second); });
        if (places_.empty()) return false;
        for (auto& entry : places_) {
            uint32_t next = 0;
            for (uint32_t& place : entry.second) place = place == unread_member ? place : next++;
        }
        for (const Function* function : graph_.functions) rewrite(*function);
        for (Node* global : graph_.globals) {
            if (global->op == spv::OpTypeStruct) keep_read(*global, global->result);
            if (constructs(*global)) keep_read(*global, global->type);
        }
        return true;
    }

private:
    /// One that is never read at all is dead code, or the member of another.
    static bool has_nothing_to_lose(const std::vector<uint32_t>& places) {
        const auto unread = std::count(places.begin(), places.end(), unread_member);
        return unread == 0 || unread == std::ssize(places);
    }

    /// Gives `visit` the place of each member that an instruction picks on its way, and the operand that picks it.
    template <typename Visit>
    void for_each_pick(const Node& one, Visit visit) {
        const bool is_chain = is_access_chain(one.op);
        if (!is_chain && one.op != spv::OpCompositeExtract && one.op != spv::OpCompositeInsert) return;
        const size_t whole = one.op == spv::OpCompositeInsert;
        const Node& base = graph_[one.operands[whole]];
        const Node* type = is_chain ? &graph_.pointee(base) : &graph_[base.type];
        for (uint32_t& operand : one.operands.subspan(whole + 1)) {
            if (type->op == spv::OpTypeArray) {
                type = &graph_[type->operands[0]];
                continue;
            }
            if (type->op != spv::OpTypeStruct) return;
            if (is_chain && graph_[operand].op != spv::OpConstant) throw Malformed();
            const uint32_t member = is_chain ? graph_[operand].operands[0] : operand;
            if (member >= type->operands.size()) throw Malformed();
            if (const auto found = places_.find(type->result); found != places_.end())
                visit(found->second[member], operand);
            type = &graph_[type->operands[member]];
        }
    }

    void fix_types(const Node& one) {
        if (one.type && graph_[one.type].op == spv::OpTypeStruct && !gives_any_struct(one)) fixed_[one.type] = true;
        if (one.op != spv::OpCopyLogical && one.op != spv::OpSpecConstantOp) return;
        fixed_[one.type] = true;
        one.for_each_id([&](Id id) { fixed_[graph_[id].type] = true; });
    }

    /// A pointer that is only stored through, or only leads to such pointers, reads nothing.
    void find_reads(const Function& function) {
        std::vector<const Node*> chains;
        Graph::for_each_node(function, [&](const Node& one) {
            fix_types(one);
            const bool spares_first = is_access_chain(one.op) || (one.op == spv::OpStore && !one.acts);
            one.for_each_id([&](const Id& id) {
                if (!spares_first || &id != one.operands.data()) used_[graph_[id].result] = true;
            });
            is_access_chain(one.op) ? chains.push_back(&one) : note_read(one);
        });
        for (auto chain = chains.rbegin(); chain != chains.rend(); ++chain) {
            if (!used_[(*chain)->result]) continue;
            used_[graph_[(*chain)->operands[0]].result] = true;
            note_read(**chain);
        }
    }

    void note_read(const Node& one) {
        for_each_pick(one, [](uint32_t& place, uint32_t /*operand*/) { place = 0; });
    }

    void find_fixed() {
        for (auto at = graph_.globals.rbegin(); at != graph_.globals.rend(); ++at) {
            const Node& one = **at;
            fix_types(one);
            const bool is_shared = one.op == spv::OpTypePointer && one.operands[0] != spv::StorageClassFunction &&
                                   one.operands[0] != spv::StorageClassPrivate;
            if (is_shared || fixed_[one.result]) one.for_each_id([&](Id id) { fixed_[id] = true; });
        }
    }

    void keep_read(Node& one, Id type) {
        const auto found = places_.find(type);
        if (found == places_.end()) return;
        if (one.operands.size() != found->second.size()) throw Malformed();
        one.keep_operands([&](size_t index) { return found->second[index] != unread_member; });
    }

    void rewrite(const Function& function) {
        std::vector<Node*> dropped;
        Graph::for_each_node(function, [&](Node& one) {
            if (constructs(one)) keep_read(one, one.type);
            if (is_access_chain(one.op) || one.op == spv::OpStore) one.marked = graph_[one.operands[0]].marked;
            for_each_pick(one, [&](uint32_t place, uint32_t& operand) {
                one.marked |= place == unread_member;
                if (!one.marked)
                    operand = is_access_chain(one.op) ? graph_.integer(graph_[operand].type, place) : place;
            });
            if (one.marked) dropped.push_back(&one);
        });
        for (Block* block : function.blocks) std::erase_if(block->code, [](const Node* one) { return one->marked; });
        for (Node* one : dropped) one->marked = false;
    }

    Graph& graph_;
    std::unordered_map<Id, std::vector<uint32_t>> places_;  ///< By struct and member: its new index.
    std::vector<bool> fixed_;                               ///< By type: its members must stay.
    std::vector<bool> used_;                                ///< By pointer: it may be read through.
};

}  // namespace

bool drop_unread_members(Graph& graph) {
    return MemberFinder(graph).run();
}

}  // namespace planish::spirv::canonical
