#include <algorithm>
#include <array>
#include <cstring>

#include "shader/canonical/passes.h"

namespace planish::canonical {
namespace {

constexpr int deepest_global = 512;

constexpr bool among(const Instruction& one, spv::Op first, spv::Op last) {
    return one.op >= first && one.op <= last;
}

constexpr bool has_image_operand(const Instruction& one, uint32_t mask) {
    return among(one, spv::OpImageSampleImplicitLod, spv::OpImageWrite) && one.literals &&
           (one.operands[one.first_literal] & mask);
}

constexpr bool is_image_of(const Instruction& one, spv::Dim dim) {
    return one.op == spv::OpTypeImage && one.operands[1] == dim;
}

/// Of a variable, or of any member of a struct.
bool is_built_in(const Instruction& one, spv::BuiltIn first, spv::BuiltIn last) {
    for (const Instruction* each = one.decorations; each; each = each->decorations) {
        const uint32_t kind = each->operands[each->op == spv::OpDecorate ? 1 : 2], which = each->operands.back();
        if (kind == spv::DecorationBuiltIn && which >= first && which <= last) return true;
    }
    return false;
}

/// A capability that dead code can leave behind, and what needs it.
struct CapabilityUse {
    spv::Capability capability;
    bool (*needs)(const Instruction& one);
    const char* extension = nullptr;
};

#define PLANISH_NEEDED(capability, condition) \
    spv::Capability##capability, [](const Instruction& one) { return condition; }
constexpr CapabilityUse capability_uses[] = {
    {PLANISH_NEEDED(DerivativeControl, among(one, spv::OpDPdxFine, spv::OpFwidthCoarse))},
    {PLANISH_NEEDED(ImageQuery, among(one, spv::OpImageQuerySizeLod, spv::OpImageQuerySamples))},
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
                    among(one, spv::OpDemoteToHelperInvocationEXT, spv::OpIsHelperInvocationEXT)),
     "SPV_EXT_demote_to_helper_invocation"},
};
#undef PLANISH_NEEDED

bool has_lower_operands(const Instruction* a, const Instruction* b, size_t from) {
    if (a->op != b->op) return a->op < b->op;
    return std::lexicographical_compare(a->operands.begin() + from, a->operands.end(), b->operands.begin() + from,
                                        b->operands.end());
}

class Writer {
public:
    explicit Writer(const Module& module) : module_(module), new_ids_(module.bound()) {
        code_.reserve(module.bound() * 5);
        globals_.reserve(512);
        for (const CapabilityUse& use : capability_uses) {
            if (std::count(module.capabilities.begin(), module.capabilities.end(), use.capability))
                unneeded_.push_back(&use);
        }
    }

    std::vector<uint32_t> run() {
        for (const Function* function : module_.functions) write(*function);
        std::vector<const Instruction*> interface(module_.interface.begin(), module_.interface.end());
        std::sort(interface.begin(), interface.end(), [](auto* a, auto* b) { return place_of(*a) < place_of(*b); });
        for (const Instruction* global : interface) id_of(global->result);
        std::vector<uint32_t> modes;
        for (const Instruction* mode : sorted(module_.modes, 1)) write(modes, *mode);

        std::vector<uint32_t> words{spv::MagicNumber, module_.version, 0, bound_, 0};
        words.reserve(64 + 8 * decorated_.size() + globals_.size() + code_.size());
        write_requirements(words);
        words.insert(words.end(), imports_.begin(), imports_.end());
        write(words, *module_.memory_model);
        write_entry_point(words);
        words.insert(words.end(), modes.begin(), modes.end());
        for (const Instruction* target : decorated_) write_decorations(words, *target);
        words.insert(words.end(), globals_.begin(), globals_.end());
        words.insert(words.end(), code_.begin(), code_.end());
        return words;
    }

private:
    static uint32_t first_word(spv::Op op, size_t words) {
        if (words > UINT16_MAX) throw Unreadable{};
        return static_cast<uint32_t>(words) << spv::WordCountShift | op;
    }

    static std::array<uint32_t, 5> place_of(const Instruction& global) {
        const auto number = [&](spv::Decoration decoration) {
            const uint32_t* found = global.decoration(decoration);
            return found ? *found + 1 : 0;
        };
        return {global.op == spv::OpVariable ? global.operands[0] : 0, number(spv::DecorationBuiltIn),
                number(spv::DecorationLocation), number(spv::DecorationComponent), number(spv::DecorationIndex)};
    }

    static std::vector<Instruction*> sorted(std::vector<Instruction*> all, size_t from) {
        std::sort(all.begin(), all.end(), [&](auto* a, auto* b) { return has_lower_operands(a, b, from); });
        return all;
    }

    Id id_of(Id old) {
        const Instruction& definition = module_[old];
        return new_ids_[old] ? new_ids_[old] : introduce(definition);
    }

    /// A global is written when it is first named.
    Id introduce(const Instruction& one) {
        if (!one.block) {
            if (++depth_ > deepest_global) throw Unreadable{};
            if (one.type) id_of(one.type);
            one.for_each_id([&](Id id) { id_of(id); });
            --depth_;
        }
        // Other tools may declare a number twice.
        if (one.op == spv::OpConstant && one.operands.size() == 1 && !one.decorations) {
            const auto [known, is_new] = numbers_.try_emplace(uint64_t{one.type} << 32 | one.operands[0], bound_);
            if (!is_new) return new_ids_[one.result] = known->second;
        }
        const Id id = new_ids_[one.result] = bound_++;
        if (one.decorations) decorated_.push_back(&one);
        if (one.block) return id;
        write(one.op == spv::OpExtInstImport ? imports_ : globals_, one);
        constexpr uint32_t version_1_4 = 0x00010400;  // From which the entry point lists every global that it uses.
        if (one.op == spv::OpVariable && (module_.version >= version_1_4 || one.operands[0] == spv::StorageClassInput ||
                                          one.operands[0] == spv::StorageClassOutput))
            listed_.push_back(id);
        return id;
    }

    void write(std::vector<uint32_t>& to, const Instruction& one) {
        if (!unneeded_.empty()) std::erase_if(unneeded_, [&](const CapabilityUse* use) { return use->needs(one); });
        to.push_back(first_word(one.op, 1 + (one.type != 0) + (one.result != 0) + one.operands.size()));
        if (one.type) to.push_back(id_of(one.type));
        if (one.result) to.push_back(id_of(one.result));
        const size_t first = to.size();
        for (const uint32_t word : one.operands) to.push_back(word);
        one.for_each_id([&](const Id& id) { to[first + (&id - one.operands.data())] = id_of(id); });
        if (one.op == spv::OpSpecConstantOp && one.first_literal)
            std::rotate(to.begin() + static_cast<ptrdiff_t>(first), to.end() - 1, to.end());
    }

    void write(const Function& function) {
        write(code_, *function.head);
        for (const Instruction* parameter : function.parameters) write(code_, *parameter);
        for (const Block* block : function.blocks) {
            write(code_, module_[block->label]);
            if (block == function.blocks[0]) {
                for (const Instruction* variable : function.variables) write(code_, *variable);
            }
            for (const Instruction* one : block->code) write(code_, *one);
            if (block->merge) write(code_, *block->merge);
            write(code_, *block->exit);
        }
        code_.push_back(first_word(spv::OpFunctionEnd, 1));
    }

    void write_requirements(std::vector<uint32_t>& to) {
        std::vector<uint32_t> capabilities = module_.capabilities;
        std::vector<Instruction*> extensions = sorted(module_.extensions, 0);
        for (const CapabilityUse* use : unneeded_) {
            std::erase(capabilities, use->capability);
            std::erase_if(extensions, [&](const Instruction* one) {
                return use->extension && std::strncmp(reinterpret_cast<const char*>(one->operands.data()),
                                                      use->extension, one->operands.size_bytes()) == 0;
            });
        }
        capabilities.push_back(spv::CapabilityShader);  // One of those may have implied it.
        std::sort(capabilities.begin(), capabilities.end());
        capabilities.erase(std::unique(capabilities.begin(), capabilities.end()), capabilities.end());
        for (const uint32_t capability : capabilities)
            to.insert(to.end(), {first_word(spv::OpCapability, 2), capability});
        for (const Instruction* extension : extensions) write(to, *extension);
    }

    void write_entry_point(std::vector<uint32_t>& to) {
        uint32_t name = 0;
        static_assert(entry_point_name.size() == sizeof name);
        std::memcpy(&name, entry_point_name.data(), sizeof name);
        to.insert(to.end(), {first_word(spv::OpEntryPoint, 5 + listed_.size()), module_.execution_model,
                             id_of(module_.functions[0]->head->result), name, 0});
        to.insert(to.end(), listed_.begin(), listed_.end());
    }

    void write_decorations(std::vector<uint32_t>& to, const Instruction& target) {
        decorations_.clear();
        for (const Instruction* each = target.decorations; each; each = each->decorations) decorations_.push_back(each);
        std::sort(decorations_.begin(), decorations_.end(),
                  [](auto* a, auto* b) { return has_lower_operands(a, b, 1); });
        for (const Instruction* decoration : decorations_) write(to, *decoration);
    }

    const Module& module_;
    std::vector<Id> new_ids_;
    std::unordered_map<uint64_t, Id> numbers_;  ///< By type and bits.
    Id bound_ = 1;
    int depth_ = 0;
    std::vector<uint32_t> imports_, globals_, code_;
    std::vector<Id> listed_;
    std::vector<const Instruction*> decorated_, decorations_;
    std::vector<const CapabilityUse*> unneeded_;  ///< So far.
};

}  // namespace

std::vector<uint32_t> write_module(const Module& module) {
    return Writer(module).run();
}

}  // namespace planish::canonical
