#include "shader/opengl_conventions.h"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "shader/link/module_index.h"

namespace planish::spirv {
namespace {

/// Copies a module's functions, with instructions added.
class ConventionEditor {
public:
    explicit ConventionEditor(const ListedModule& module) : module_(module), index_(module), bound_(module.bound) {}

    ListedModule run() {
        find_built_ins();
        const auto& all = module_.instructions;
        const auto functions = std::find_if(all.begin(), all.end(),
                                            [](const ListedInstruction& one) { return one.op == spv::OpFunction; });
        globals_.assign(all.begin(), functions);
        uint32_t function = 0;
        for (const ListedInstruction& one : std::span(functions, all.end())) {
            if (one.op == spv::OpFunction) function = one.result();
            if (one.op == spv::OpReturn && function == entry_point_ && position_) convert_position();
            if (one.op != spv::OpLoad || !point_coordinate_ || !load_point_coordinate(one)) code_.push_back(one);
        }
        globals_.insert(globals_.end(), code_.begin(), code_.end());
        return {module_.version, module_.generator, bound_, std::move(globals_)};
    }

private:
    void find_built_ins() {
        std::unordered_map<uint32_t, uint32_t> position_members;  // By struct.
        for (const auto& [op, operands] : module_.instructions) {
            if (op == spv::OpEntryPoint) entry_point_ = operands.at(1);
            if (op == spv::OpMemberDecorate && operands.at(2) == spv::DecorationBuiltIn &&
                operands.at(3) == spv::BuiltInPosition)
                position_members[operands[0]] = operands[1];
        }
        for (const uint32_t id : index_.variables(spv::StorageClassOutput)) {
            const auto member = position_members.find(index_.pointee(id));
            if (member != position_members.end()) position_member_ = member->second;
            if (member != position_members.end() ||
                index_.decoration(id, spv::DecorationBuiltIn) == spv::BuiltInPosition)
                position_ = id;
        }
        for (const uint32_t id : index_.variables(spv::StorageClassInput)) {
            if (index_.decoration(id, spv::DecorationBuiltIn) == spv::BuiltInPointCoord) point_coordinate_ = id;
        }
    }

    /// A type or constant, added unless the module has it. `result` is the place of its id among the operands.
    uint32_t global(spv::Op op, size_t result, std::vector<uint32_t> operands) {
        operands.insert(operands.begin() + static_cast<ptrdiff_t>(result), 0);
        for (const ListedInstruction& one : globals_) {
            if (one.op != op) continue;
            operands[result] = one.result();
            if (one.operands == operands) return one.result();
        }
        operands[result] = bound_;
        globals_.push_back({op, std::move(operands)});
        return bound_++;
    }

    uint32_t real() { return global(spv::OpTypeFloat, 0, {32}); }
    uint32_t constant(float value) { return global(spv::OpConstant, 1, {real(), std::bit_cast<uint32_t>(value)}); }

    uint32_t emit(spv::Op op, uint32_t type, std::vector<uint32_t> operands) {
        operands.insert(operands.begin(), {type, bound_});
        code_.push_back({op, std::move(operands)});
        return bound_++;
    }

    void convert_position() {
        const uint32_t scalar = real(), vector = global(spv::OpTypeVector, 0, {scalar, 4});
        uint32_t pointer = position_;
        if (position_member_) {
            const uint32_t member = global(spv::OpConstant, 1, {global(spv::OpTypeInt, 0, {32, 1}), *position_member_});
            pointer = emit(spv::OpAccessChain, global(spv::OpTypePointer, 0, {spv::StorageClassOutput, vector}),
                           {position_, member});
        }
        const uint32_t given = emit(spv::OpLoad, vector, {pointer});
        const auto part = [&](uint32_t component) { return emit(spv::OpCompositeExtract, scalar, {given, component}); };
        const uint32_t x = part(0), y = emit(spv::OpFNegate, scalar, {part(1)}), w = part(3);
        const uint32_t z = emit(spv::OpFMul, scalar, {emit(spv::OpFAdd, scalar, {part(2), w}), constant(0.5F)});
        const uint32_t converted = emit(spv::OpCompositeConstruct, vector, {x, y, z, w});
        code_.push_back({spv::OpStore, {pointer, converted}});
    }

    /// False for a load of anything else.
    bool load_point_coordinate(const ListedInstruction& load) {
        const ListedInstruction& source = index_.definition(load.operands.at(2));
        const bool whole = load.operands[2] == point_coordinate_;
        const bool chain = source.op == spv::OpAccessChain || source.op == spv::OpInBoundsAccessChain;
        if (!whole && !(chain && source.operands.size() == 4 && source.operands[2] == point_coordinate_)) return false;
        const uint32_t scalar = real(), vector = index_.pointee(point_coordinate_);
        const uint32_t given = emit(spv::OpLoad, vector, {point_coordinate_});
        const uint32_t t = emit(spv::OpFSub, scalar, {constant(1), emit(spv::OpCompositeExtract, scalar, {given, 1})});
        const uint32_t turned = emit(spv::OpCompositeInsert, vector, {t, given, 1});
        code_.push_back(
            {whole ? spv::OpCopyObject : spv::OpVectorExtractDynamic, {load.operands[0], load.operands[1], turned}});
        if (!whole) code_.back().operands.push_back(source.operands[3]);
        return true;
    }

    const ListedModule& module_;
    const ModuleIndex index_;
    uint32_t bound_;
    std::vector<ListedInstruction> globals_, code_;
    uint32_t entry_point_ = 0, position_ = 0, point_coordinate_ = 0;
    std::optional<uint32_t> position_member_;  ///< Where the position is in a block.
};

}  // namespace

void follow_opengl(std::vector<uint32_t>& spirv) {
    if (const std::optional<ListedModule> module = decode(spirv); module && spirv[0] == spv::MagicNumber)
        spirv = encode(ConventionEditor(*module).run());
}

bool has_flat_input(const std::vector<uint32_t>& spirv) {
    const std::optional<ListedModule> module = decode(spirv);
    if (!module || spirv[0] != spv::MagicNumber) return false;
    const ModuleIndex index(*module);
    const std::vector<uint32_t> inputs = index.variables(spv::StorageClassInput);
    return std::any_of(inputs.begin(), inputs.end(), [&](uint32_t id) {
        return !index.decoration(id, spv::DecorationBuiltIn) &&
               (index.decoration(id, spv::DecorationFlat) ||
                index.has_member_decoration(index.element(index.pointee(id)), spv::DecorationFlat));
    });
}

}  // namespace planish::spirv
