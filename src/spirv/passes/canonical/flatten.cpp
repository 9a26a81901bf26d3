#include <algorithm>
#include <array>
#include <set>

#include "spirv/passes/canonical/steps.h"

namespace planish::spirv::canonical {
namespace {

constexpr int deepest_global = 512;

bool has_image_operand(const Node& one, uint32_t mask) {
    return is_among(one.op, spv::OpImageSampleImplicitLod, spv::OpImageWrite) && (one.instruction().mask() & mask);
}

constexpr bool is_image_of(const Node& one, spv::Dim dim) {
    return one.op == spv::OpTypeImage && one.operands[1] == dim;
}

/// Of a variable, or of any member of a struct.
bool is_built_in(const Node& one, spv::BuiltIn first, spv::BuiltIn last) {
    for (const Node* each = one.decorations; each; each = each->decorations) {
        const uint32_t kind = each->operands[each->op == spv::OpDecorate ? 1 : 2], which = each->operands.back();
        if (kind == spv::DecorationBuiltIn && which >= first && which <= last) return true;
    }
    return false;
}

/// A capability that dead code can leave behind, and what needs it.
struct CapabilityUse {
    spv::Capability capability;
    bool (*needs)(const Node& one);
    std::string_view extension;
};

#define PLANISH_NEEDED(capability, condition) spv::Capability##capability, [](const Node& one) { return condition; }
constexpr CapabilityUse capability_uses[] = {
    {PLANISH_NEEDED(DerivativeControl, is_among(one.op, spv::OpDPdxFine, spv::OpFwidthCoarse))},
    {PLANISH_NEEDED(ImageQuery, is_among(one.op, spv::OpImageQuerySizeLod, spv::OpImageQuerySamples))},
    {PLANISH_NEEDED(ImageGatherExtended,
                    has_image_operand(one, spv::ImageOperandsOffsetMask | spv::ImageOperandsConstOffsetsMask))},
    {PLANISH_NEEDED(MinLod, has_image_operand(one, spv::ImageOperandsMinLodMask))},
    {PLANISH_NEEDED(StorageImageReadWithoutFormat, one.op == spv::OpImageRead)},
    {PLANISH_NEEDED(StorageImageWriteWithoutFormat, one.op == spv::OpImageWrite)},
    {PLANISH_NEEDED(Sampled1D, is_image_of(one, spv::Dim1D))},
    {PLANISH_NEEDED(Image1D, is_image_of(one, spv::Dim1D))},
    {PLANISH_NEEDED(SampledBuffer, is_image_of(one, spv::DimBuffer))},
    {PLANISH_NEEDED(ImageBuffer, is_image_of(one, spv::DimBuffer))},
    {PLANISH_NEEDED(SampledCubeArray, is_image_of(one, spv::DimCube) && one.operands[3])},
    {PLANISH_NEEDED(Geometry, is_built_in(one, spv::BuiltInPrimitiveId, spv::BuiltInViewportIndex))},
    {PLANISH_NEEDED(DrawParameters, is_built_in(one, spv::BuiltInBaseVertex, spv::BuiltInDrawIndex)),
     "SPV_KHR_shader_draw_parameters"},
    {PLANISH_NEEDED(DemoteToHelperInvocationEXT,
                    is_among(one.op, spv::OpDemoteToHelperInvocationEXT, spv::OpIsHelperInvocationEXT)),
     "SPV_EXT_demote_to_helper_invocation"},
};
#undef PLANISH_NEEDED

/// By opcode, and then by the operands from one on.
void sort_instructions(std::vector<Instruction>& all, size_t from) {
    std::sort(all.begin(), all.end(), [&](const Instruction& a, const Instruction& b) {
        if (a.op != b.op) return a.op < b.op;
        return std::lexicographical_compare(a.operands.begin() + from, a.operands.end(), b.operands.begin() + from,
                                            b.operands.end());
    });
}

class Flattener {
public:
    explicit Flattener(const Graph& graph) : graph_(graph), new_ids_(graph.bound()) {
        out_.code.reserve(graph.source.code.words().size());
        out_.globals.reserve(512);
        for (const CapabilityUse& use : capability_uses) {
            if (graph.source.has(use.capability)) unneeded_.push_back(&use);
        }
    }

    Module run() {
        for (const Function* function : graph_.functions) write(*function);
        std::vector<const Node*> interface(graph_.interface.begin(), graph_.interface.end());
        std::sort(interface.begin(), interface.end(), [](auto* a, auto* b) { return place_of(*a) < place_of(*b); });
        for (const Node* global : interface) id_of(global->result);
        for (const Node* mode : graph_.modes) batch_.push_back(mode->instruction());
        write_batch(out_.modes);
        for (const Node* target : decorated_) {
            for (const Node* each = target->decorations; each; each = each->decorations)
                batch_.push_back(each->instruction());
            write_batch(out_.annotations);
        }
        write_requirements();
        write_entry_point();
        return std::move(out_);
    }

private:
    static std::array<uint32_t, 5> place_of(const Node& global) {
        const auto number = [&](spv::Decoration decoration) {
            const uint32_t* found = global.decoration(decoration);
            return found ? *found + 1 : 0;
        };
        return {global.op == spv::OpVariable ? global.operands[0] : 0, number(spv::DecorationBuiltIn),
                number(spv::DecorationLocation), number(spv::DecorationComponent), number(spv::DecorationIndex)};
    }

    Id id_of(Id old) {
        const Node& definition = graph_[old];
        return new_ids_[old] ? new_ids_[old] : introduce(definition);
    }

    /// A global is written when it is first named.
    Id introduce(const Node& one) {
        if (!one.block) {
            if (++depth_ > deepest_global) throw Malformed();
            if (one.type) id_of(one.type);
            one.for_each_id([&](Id id) { id_of(id); });
            --depth_;
        }
        // Other tools may declare a number twice.
        if (one.op == spv::OpConstant && one.operands.size() == 1 && !one.decorations) {
            const auto [known, is_new] = numbers_.try_emplace(uint64_t{one.type} << 32 | one.operands[0], out_.bound);
            if (!is_new) return new_ids_[one.result] = known->second;
        }
        const Id id = new_ids_[one.result] = out_.bound++;
        if (one.decorations) decorated_.push_back(&one);
        if (one.block) return id;
        write(one.op == spv::OpExtInstImport ? out_.imports : out_.globals, one);
        const bool crosses = one.is_variable_in(spv::StorageClassInput) || one.is_variable_in(spv::StorageClassOutput);
        if (crosses || (one.op == spv::OpVariable && out_.lists_every_global())) listed_.push_back(id);
        return id;
    }

    void write(Section& to, const Node& one) {
        if (!unneeded_.empty()) std::erase_if(unneeded_, [&](const CapabilityUse* use) { return use->needs(one); });
        write(to, one.instruction());
    }

    void write(Section& to, Instruction one) {
        if (one.type) one.type = id_of(one.type);
        if (one.result) one.result = id_of(one.result);
        to.add(one);
        for_each_id(one.op, to.words().last(one.operands.size()), [&](const Id& id) { to.set(id, id_of(id)); });
    }

    /// The first operand of each is its target, whose old id must not count.
    void write_batch(Section& to) {
        sort_instructions(batch_, 1);
        for (const Instruction& one : batch_) write(to, one);
        batch_.clear();
    }

    void write(const Function& function) {
        write(out_.code, *function.head);
        for (const Node* parameter : function.parameters) write(out_.code, *parameter);
        for (const Block* block : function.blocks) {
            write(out_.code, graph_[block->label]);
            if (block == function.blocks[0]) {
                for (const Node* variable : function.variables) write(out_.code, *variable);
            }
            for (const Node* one : block->code) write(out_.code, *one);
            if (block->merge) write(out_.code, *block->merge);
            write(out_.code, *block->exit);
        }
        out_.code.add({spv::OpFunctionEnd});
    }

    void write_requirements() {
        std::set<uint32_t> capabilities{spv::CapabilityShader};  // One that goes may have implied it.
        for (const Instruction one : graph_.source.capabilities) capabilities.insert(one[0]);
        std::vector<Instruction> extensions(graph_.source.extensions.begin(), graph_.source.extensions.end());
        for (const CapabilityUse* use : unneeded_) {
            capabilities.erase(use->capability);
            std::erase_if(extensions, [&](const Instruction& one) { return one.operands.text() == use->extension; });
        }
        sort_instructions(extensions, 0);
        for (const uint32_t capability : capabilities)
            out_.capabilities.add({.op = spv::OpCapability, .operands = {capability}});
        for (const Instruction& extension : extensions) out_.extensions.add(extension);
    }

    void write_entry_point() {
        std::vector<uint32_t> operands = words_of(canonical_entry_point);
        operands.insert(operands.begin(),
                        {(*graph_.source.entry_points.begin())[0], id_of(graph_.source.entry_function())});
        out_.entry_points.add({.op = spv::OpEntryPoint, .operands = operands}, listed_);
    }

    const Graph& graph_;
    Module out_{.version = graph_.source.version, .memory_model = graph_.source.memory_model};
    std::vector<Id> new_ids_;
    std::unordered_map<uint64_t, Id> numbers_;  ///< By type and bits.
    int depth_ = 0;
    std::vector<Id> listed_;
    std::vector<const Node*> decorated_;
    std::vector<Instruction> batch_;
    std::vector<const CapabilityUse*> unneeded_;  ///< So far.
};

}  // namespace

Module flatten(const Graph& graph) {
    return Flattener(graph).run();
}

}  // namespace planish::spirv::canonical
