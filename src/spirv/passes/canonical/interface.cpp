#include <algorithm>
#include <bit>
#include <map>

#include "spirv/passes/canonical/steps.h"

namespace planish::spirv::canonical {
namespace {

constexpr uint32_t register_bytes = 16, largest_constant_buffer = 65536;

constexpr uint32_t aligned(uint32_t offset, uint32_t alignment) {
    return (offset + alignment - 1) / alignment * alignment;
}

/// A constant buffer's variable, and what the code takes from it.
struct BlockUse {
    std::vector<Node*> chains;  ///< Each picks one member.
    bool whole = false;         ///< Something else uses it too.
};

struct BlockMember {
    uint32_t index = 0;  ///< As declared.
    uint32_t offset = 0;
};

class InterfaceNumberer {
public:
    InterfaceNumberer(Graph& graph, const Reflection& given, CanonicalForm& result)
        : graph_(graph), given_(given), result_(result), reflection_(result.reflection) {}

    void run() {
        reflection_.stage = given_.stage;
        reflection_.entry_point = canonical_entry_point;
        reflection_.threads = given_.threads;
        find_used();
        number_resources();
        number_options();
        number_inputs();
        reflection_.outputs = given_.outputs;
        sort_by_location(reflection_.outputs);
    }

private:
    static void sort_by_location(std::vector<Varying>& all) { std::ranges::stable_sort(all, {}, &Varying::location); }

    /// Lists the globals in order of first use.
    void find_used() {
        const auto use = [&](Id id) {
            Node& one = graph_[id];
            if (one.block || one.marked) return;
            one.marked = true;
            used_.push_back(&one);
        };
        const auto use_all = [&](const Node& one) {
            if (one.type) use(one.type);
            one.for_each_id(use);
        };
        for (const Function* function : graph_.functions) {
            use_all(*function->head);
            for (const Node* variable : function->variables) use_all(*variable);
            Graph::for_each_node(*function, [&](Node& one) {
                use_all(one);
                one.for_each_id([&](Id id) {
                    if (!graph_[id].is_variable_in(spv::StorageClassUniform)) return;
                    const bool picks = is_access_chain(one.op) && one.operands.size() > 1;
                    if (picks) blocks_[id].chains.push_back(&one);
                    blocks_[id].whole |= !picks;
                });
            });
        }
        for (const Node* global : graph_.interface) use(global->result);
        for (const Node* mode : graph_.modes) use_all(*mode);
        for (size_t i = 0; i < used_.size(); ++i) use_all(*used_[i]);  // NOLINT(modernize-loop-convert): it grows.
        for (Node* one : used_) one->marked = false;
    }

    void number_resources() {
        struct Found {
            uint32_t index;
            Node* variable = nullptr;
            Node* counter = nullptr;
        };
        std::vector<Found> found;
        for (Node* global : used_) {
            const uint32_t* binding = global->decoration(spv::DecorationBinding);
            const uint32_t* set = global->decoration(spv::DecorationDescriptorSet);
            if (!binding || !set) continue;
            const auto resource = std::ranges::find_if(given_.resources, [&](const Resource& r) {
                return r.set == *set && (r.binding == *binding || r.counter_binding == *binding);
            });
            if (resource == given_.resources.end()) throw Malformed();
            const auto index = static_cast<uint32_t>(resource - given_.resources.begin());
            auto known =
                std::find_if(found.begin(), found.end(), [&](const Found& each) { return each.index == index; });
            if (known == found.end()) known = found.insert(known, {index});
            Node*& place = resource->binding == *binding ? known->variable : known->counter;
            if (place) throw Malformed();
            place = global;
        }
        // By kind, so that more shaders have the same layout of descriptors.
        std::ranges::stable_sort(found, {}, [&](const Found& each) { return given_.resources[each.index].kind; });
        uint32_t next = 0;
        const uint32_t set = given_.stage == Stage::pixel;
        const auto bind = [&](const Node* variable) {
            if (variable) *variable->decoration(spv::DecorationDescriptorSet) = set;
            if (variable) *variable->decoration(spv::DecorationBinding) = next;
            return next++;
        };
        for (const Found& each : found) {
            const Resource& given = given_.resources[each.index];
            Resource& resource = reflection_.resources.emplace_back(Resource{.name = given.name,
                                                                             .kind = given.kind,
                                                                             .slot = given.slot,
                                                                             .count = given.count,
                                                                             .set = set,
                                                                             .shape = given.shape,
                                                                             .scalar = given.scalar,
                                                                             .comparison = given.comparison,
                                                                             .written = given.written,
                                                                             .atomic = given.atomic,
                                                                             .stride = given.stride,
                                                                             .size = given.size});
            resource.binding = bind(each.variable);
            if (each.counter) resource.counter_binding = bind(each.counter);
            result_.resources.push_back(each.index);
            if (given.kind != ResourceKind::constant_buffer || !each.variable) continue;
            const bool packs = given_.uniforms_by_name && given.name == loose_uniforms_buffer && given.count == 1;
            trim_block(*each.variable, packs ? &given : nullptr, resource);
        }
    }

    /// Leaves a constant buffer the members that are read. Those of `loose`, if given, also move.
    void trim_block(Node& variable, const Resource* loose, Resource& resource) {
        const BlockUse& use = blocks_[variable.result];
        const Node& type = graph_.pointee(variable);
        if (use.whole || type.op != spv::OpTypeStruct) return;
        std::vector<uint32_t> offsets(type.operands.size());
        for (const Node* each = type.decorations; each; each = each->decorations) {
            if (each->op != spv::OpMemberDecorate) continue;
            if (each->operands[1] >= offsets.size()) throw Malformed();
            if (each->operands[2] == spv::DecorationOffset) offsets[each->operands[1]] = each->operands.back();
        }
        std::vector<BlockMember> members;
        std::vector<bool> read(offsets.size());
        for (const Node* chain : use.chains) {
            const Node& index = graph_[chain->operands[1]];
            if (index.op != spv::OpConstant || index.operands[0] >= offsets.size()) return;
            if (!read[index.operands[0]]) members.push_back({index.operands[0], offsets[index.operands[0]]});
            read[index.operands[0]] = true;
        }
        if (loose && !loose->uniforms.empty() && std::is_sorted(offsets.begin(), offsets.end()))
            pack(type, offsets, *loose, members, resource);
        std::sort(members.begin(), members.end(), [](auto a, auto b) { return a.offset < b.offset; });
        replace_block(variable, use, members);
    }

    /// Lays the members out by std140's rules, widest alignment first and then in order of first use.
    void pack(const Node& type, std::span<const uint32_t> offsets, const Resource& loose,
              std::vector<BlockMember>& members, Resource& resource) {
        // HLSL puts a variable in the last register of an array, which makes the two one member.
        std::vector<uint32_t> holders, sizes(offsets.size());
        for (const Uniform& uniform : loose.uniforms) {
            const auto after = std::upper_bound(offsets.begin(), offsets.end(), uniform.offset);
            if (after == offsets.begin()) return;
            const uint32_t holder = holders.emplace_back(after - offsets.begin() - 1);
            sizes[holder] = std::max(sizes[holder], uniform.offset + uniform.size - offsets[holder]);
        }
        const auto is_aggregate = [&](const BlockMember& member) {
            return graph_[type.operands[member.index]].op > spv::OpTypeVector;
        };
        const auto alignment = [&](const BlockMember& member) {
            return is_aggregate(member) ? register_bytes : std::min(std::bit_ceil(sizes[member.index]), register_bytes);
        };
        std::vector<BlockMember> packed = members;
        std::stable_sort(packed.begin(), packed.end(), [&](auto a, auto b) { return alignment(a) > alignment(b); });
        std::vector<uint32_t> moved(offsets.size(), no_binding);
        uint32_t end = 0;
        for (BlockMember& member : packed) {
            moved[member.index] = member.offset = aligned(end, alignment(member));
            end = member.offset + aligned(sizes[member.index], is_aggregate(member) ? register_bytes : 1);
        }
        if (end > largest_constant_buffer) return;
        members = std::move(packed);
        resource.size = end = aligned(end, register_bytes);
        for (size_t i = 0; i < holders.size(); ++i) {
            const uint32_t holder = holders[i];
            if (moved[holder] == no_binding) end = (moved[holder] = end) + aligned(sizes[holder], register_bytes);
            result_.loose_offsets.push_back(moved[holder] + loose.uniforms[i].offset - offsets[holder]);
        }
    }

    /// Gives the variable a struct of its own, since another may have the same one.
    void replace_block(Node& variable, const BlockUse& use, std::span<const BlockMember> members) {
        const Node& declared = graph_.pointee(variable);
        std::vector<uint32_t> types, new_index(declared.operands.size(), no_binding);
        for (const BlockMember& member : members) {
            new_index[member.index] = static_cast<uint32_t>(types.size());
            types.push_back(declared.operands[member.index]);
        }
        Node& block = graph_.add(spv::OpTypeStruct, 0, std::move(types));
        for (const Node* each = declared.decorations; each; each = each->decorations) {
            std::vector<uint32_t> operands(each->operands.begin() + 1, each->operands.end());
            if (each->op == spv::OpMemberDecorate) {
                if ((operands[0] = new_index[operands[0]]) == no_binding) continue;
                if (operands[1] == spv::DecorationOffset) operands.back() = members[operands[0]].offset;
            }
            graph_.decorate(block, each->op, std::move(operands));
        }
        variable.type = graph_.add(spv::OpTypePointer, 0, {spv::StorageClassUniform, block.result}).result;
        for (Node* chain : use.chains) {
            const Node& index = graph_[chain->operands[1]];
            chain->operands[1] = graph_.integer(index.type, new_index[index.operands[0]]);
        }
    }

    void number_options() {
        for (const Node* global : used_) {
            uint32_t* id = global->decoration(spv::DecorationSpecId);
            if (!id) continue;
            const auto option = std::ranges::find(given_.options, *id, &Option::id);
            if (option == given_.options.end()) throw Malformed();
            const auto index = static_cast<uint32_t>(option - given_.options.begin());
            const auto known = std::find(result_.options.begin(), result_.options.end(), index);
            *id = static_cast<uint32_t>(known - result_.options.begin());
            if (known != result_.options.end()) continue;
            result_.options.push_back(index);
            reflection_.options.emplace_back(*option).id = *id;
        }
    }

    /// A pixel shader's inputs keep their locations: a pair of shaders that agree on them needs no variant compiled.
    void number_inputs() {
        std::vector<uint32_t*> read;
        bool simple = true;  // Each input fills one location.
        for (const Node* global : used_) {
            if (!global->is_variable_in(spv::StorageClassInput) || global->decoration(spv::DecorationBuiltIn)) continue;
            simple &= read.emplace_back(global->decoration(spv::DecorationLocation)) &&
                      graph_.pointee(*global).op <= spv::OpTypeVector && !global->decoration(spv::DecorationComponent);
        }
        if (!simple) reflection_.inputs = given_.inputs;
        for (size_t i = 0; simple && i < read.size(); ++i) {
            const auto input = std::ranges::find(given_.inputs, *read[i], &Varying::location);
            if (input == given_.inputs.end()) throw Malformed();
            if (given_.stage == Stage::vertex) *read[i] = static_cast<uint32_t>(i);
            reflection_.inputs.emplace_back(*input).location = *read[i];
        }
        sort_by_location(reflection_.inputs);
    }

    Graph& graph_;
    const Reflection& given_;
    CanonicalForm& result_;
    Reflection& reflection_;
    std::vector<Node*> used_;
    std::map<Id, BlockUse> blocks_;
};

}  // namespace

void renumber_interface(Graph& graph, const Reflection& given, CanonicalForm& result) {
    InterfaceNumberer(graph, given, result).run();
}

}  // namespace planish::spirv::canonical
