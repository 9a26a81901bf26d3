#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "spirv/builder.h"
#include "spirv/passes/metal.h"

namespace planish::spirv {
namespace {

constexpr size_t most_copied_parts = 1 << 20;

bool is_buffer(uint32_t storage) {
    return storage == spv::StorageClassUniform || storage == spv::StorageClassStorageBuffer ||
           storage == spv::StorageClassPushConstant;
}

bool is_aggregate(spv::Op type) {
    return type == spv::OpTypeArray || type == spv::OpTypeRuntimeArray || type == spv::OpTypeStruct;
}

/// What a pointer leads to.
struct Place {
    Id root = 0;  ///< A variable.
    spv::StorageClass storage = spv::StorageClassFunction;
    Id type = 0;  ///< As the source has it.
    std::vector<Id> path;
    bool by_rows = false;
};

/// Follows the pointers into buffers and shared memory.
class Places {
public:
    Places(const Module& source, const Index& index) : index_(index) {
        for (const Instruction one : source.annotations) {
            if (one.op == spv::OpMemberDecorate && one[2] == spv::DecorationRowMajor) by_rows_.emplace(one[0], one[1]);
        }
        for (const Instruction one : source.globals) {
            if (one.op == spv::OpVariable && (is_buffer(one[0]) || one[0] == spv::StorageClassWorkgroup))
                places_[one.result] = {one.result, static_cast<spv::StorageClass>(one[0]), index.pointee(one.result)};
        }
        for (const Instruction one : source.code) {
            const Place* base = is_access_chain(one.op) || one.op == spv::OpCopyObject ? find(one[0]) : nullptr;
            if (!base) continue;
            Place place = *base;
            for (const Id subscript : one.operands.from(1)) {
                const bool is_member = index[place.type].op == spv::OpTypeStruct;
                place = part(std::move(place), subscript, is_member ? index[subscript][0] : 0);
            }
            places_[one.result] = std::move(place);
        }
    }

    const Place* find(Id pointer) const {
        const auto found = places_.find(pointer);
        return found == places_.end() ? nullptr : &found->second;
    }

    /// `member` is the subscript's value in a struct, and otherwise zero.
    Place part(Place place, Id subscript, uint32_t member) const {
        place.by_rows = place.by_rows || (is_buffer(place.storage) && by_rows_.contains({place.type, member}));
        place.type = index_[place.type][member];
        place.path.push_back(subscript);
        return place;
    }

    bool is_written_by_parts(const Place& place) const {
        const spv::Op type = index_[place.type].op;
        return is_aggregate(type) || (place.by_rows && (type == spv::OpTypeMatrix || type == spv::OpTypeVector));
    }

private:
    const Index& index_;
    std::set<std::pair<Id, uint32_t>> by_rows_;
    std::unordered_map<Id, Place> places_;
};

void drop_unused_types(Module& module) {
    std::vector<bool> is_used(module.bound);
    const auto note_uses = [&](const Instruction& one) {
        is_used.at(one.type) = true;
        if (one.op != spv::OpSwitch) one.for_each_id([&](Id id) { is_used.at(id) = true; });
    };
    const auto is_unused_type = [&](const Instruction& one) {
        return is_among(one.op, spv::OpTypeArray, spv::OpTypePointer) && !is_used[one.result];
    };
    std::for_each(module.code.begin(), module.code.end(), note_uses);
    const std::vector<Instruction> globals(module.globals.begin(), module.globals.end());
    for (auto one = globals.rbegin(); one != globals.rend(); ++one) {
        if (!is_unused_type(*one)) note_uses(*one);
    }
    module.drop(is_unused_type);
}

class PartCopier {
public:
    PartCopier(const Module& source, const Index& index)
        : source_(source), index_(index), places_(source, index), builder_(source) {}

    Module run() {
        for (const Instruction one : source_.globals) {
            if (one.op != spv::OpVariable || !is_buffer(one[0])) continue;
            builder_.redeclare(one.result, static_cast<spv::StorageClass>(one[0]),
                               laid_out(index_.pointee(one.result)));
        }
        for (const Instruction one : source_.code) rewrite(one);
        name_copies();
        Module module = builder_.take();
        move_layouts(module);
        drop_unused_types(module);
        return module;
    }

private:
    /// The source's types lose their layouts to these copies, so no value changes its type.
    Id laid_out(Id type) {
        const Instruction definition = index_[type];
        if (!is_aggregate(definition.op)) return type;
        if (const auto known = copies_.find(type); known != copies_.end()) return known->second;
        std::vector<Id> operands(definition.operands.begin(), definition.operands.end());
        const size_t types = definition.op == spv::OpTypeStruct ? operands.size() : 1;
        for (size_t i = 0; i < types; ++i) operands[i] = laid_out(operands[i]);
        return copies_[type] = builder_.declare(definition.op, 0, operands);
    }

    /// SPIRV-Cross takes two structs of one name and shape for one, so a copy has a name of its own.
    void name_copies() {
        for (const Instruction one : source_.names) {
            if ((one.op != spv::OpName && one.op != spv::OpMemberName) || !copies_.contains(one[0])) continue;
            const Id copy = copies_[one[0]];
            if (one.op == spv::OpMemberName) {
                builder_.name(copy, one[1], one.operands.from(2).text());
                continue;
            }
            const bool is_block = index_.decoration(one[0], spv::DecorationBlock) ||
                                  index_.decoration(one[0], spv::DecorationBufferBlock);
            builder_.name(copy, std::string(one.operands.from(1).text()) + (is_block ? "" : "_stored"));
        }
    }

    void move_layouts(Module& module) const {
        for (const Instruction one : module.annotations) {
            if (one.result) continue;
            if (const auto copy = copies_.find(one[0]); copy != copies_.end())
                module.annotations.set(one[0], copy->second);
        }
    }

    void rewrite(Instruction one) {
        if (one.op == spv::OpLoad) return load(one.result, one[0], one);
        if (one.op == spv::OpStore) return store(one[0], one[1], one);
        if (one.op == spv::OpCopyLogical) return call(one.result, one.type, index_[one[0]].type, one[0], nullptr);
        if (one.op == spv::OpCopyMemory) {
            const Id value = builder_.new_id();
            load(value, one[1], {spv::OpLoad, index_.pointee(one[1]), value, {one[1]}});
            return store(one[0], value, {spv::OpStore, 0, 0, {one[0], value}});
        }
        if (const Place* place = places_.find(one.result)) one.type = pointer_type(*place);
        builder_.add(one);
    }

    Id pointer_type(const Place& place) {
        return builder_.pointer(place.storage, is_buffer(place.storage) ? laid_out(place.type) : place.type);
    }

    Id pointer_to(const Place& place) {
        if (place.path.empty()) return place.root;
        return builder_.op(spv::OpAccessChain, pointer_type(place), {place.root}, place.path);
    }

    void load(Id result, Id pointer, const Instruction& as_it_is) {
        const Place* place = places_.find(pointer);
        if (!place || !is_aggregate(index_[place->type].op)) return builder_.add(as_it_is);
        call(result, place->type, 0, 0, place);
    }

    void store(Id pointer, Id value, const Instruction& as_it_is) {
        const Place* place = places_.find(pointer);
        if (!place || !places_.is_written_by_parts(*place)) return builder_.add(as_it_is);
        call(builder_.new_id(), 0, place->type, value, place);
    }

    /// Copies to a result, or else to the place, from a value, or else from the place. A type is zero if there is none.
    void call(Id result, Id result_type, Id value_type, Id value, const Place* place) {
        // A pointer into a buffer is no argument, so the function takes its subscripts and finds the place again.
        std::vector<Id> arguments, parameters, signature{result_type, value_type};
        if (place) signature.push_back(place->root);
        for (const Id subscript : place ? Words(place->path) : Words()) {
            signature.push_back(is_constant(subscript) ? subscript : index_[subscript].type);
            if (is_constant(subscript)) continue;
            arguments.push_back(subscript);
            parameters.push_back(index_[subscript].type);
        }
        if (value) {
            arguments.push_back(value);
            parameters.push_back(value_type);
        }
        Id& function = functions_[signature];
        if (!function) function = define(result_type, value_type, parameters, place);
        builder_.add({spv::OpFunctionCall, or_void(result_type), result, {function}}, arguments);
    }

    Id define(Id result_type, Id value_type, std::vector<Id>& parameters, const Place* place) {
        Builder::Body body;
        Builder::Body* const outer = builder_.body();
        const Id function = builder_.begin_function(body, or_void(result_type), parameters);
        // Types that differ here may be one in MSL, so no two functions share a name.
        const char* verb = !place ? "convert_parts" : result_type ? "load_parts" : "store_parts";
        builder_.name(function, verb + std::to_string(functions_.size()));
        Place memory = place ? *place : Place();
        auto parameter = parameters.begin();
        for (Id& subscript : memory.path) {
            if (!is_constant(subscript)) subscript = *parameter++;
        }
        const Place from = value_type ? Place{.root = builder_.local(value_type), .type = value_type} : memory;
        const Place to = result_type ? Place{.root = builder_.local(result_type), .type = result_type} : memory;
        if (value_type) builder_.act(spv::OpStore, {from.root, parameters.back()});
        copy(to, from);
        if (result_type) {
            builder_.act(spv::OpReturnValue, {builder_.op(spv::OpLoad, result_type, {to.root})});
        } else {
            builder_.act(spv::OpReturn);
        }
        builder_.end_function(outer);
        return function;
    }

    void copy(const Place& to, const Place& from) {
        if (++part_count_ > most_copied_parts) throw std::runtime_error("it copies structs of too many members");
        if (!places_.is_written_by_parts(to)) {
            const Id value = builder_.op(spv::OpLoad, from.type, {pointer_to(from)});
            return builder_.act(spv::OpStore, {pointer_to(to), value});
        }
        const Instruction type = index_[to.type];
        if (type.op == spv::OpTypeArray) return copy_elements(to, from, type[1]);
        const bool is_struct = type.op == spv::OpTypeStruct;
        for (uint32_t i = 0; i < (is_struct ? type.operands.size() : type[1]); ++i) {
            const Id subscript = builder_.integer(i);
            copy(places_.part(to, subscript, is_struct ? i : 0), places_.part(from, subscript, is_struct ? i : 0));
        }
    }

    void copy_elements(const Place& to, const Place& from, Id length) {
        const Id natural = builder_.type(spv::OpTypeInt, {32, 0});
        const Id counter = builder_.local(natural);
        const auto count = [&] { return builder_.op(spv::OpLoad, natural, {counter}); };
        const Id header = builder_.new_id(), test = builder_.new_id(), body = builder_.new_id();
        const Id next = builder_.new_id(), merge = builder_.new_id();
        builder_.act(spv::OpStore, {counter, builder_.integer(0)});
        builder_.act(spv::OpBranch, {header});
        builder_.label(header);
        builder_.act(spv::OpLoopMerge, {merge, next, spv::LoopControlMaskNone});
        builder_.act(spv::OpBranch, {test});
        builder_.label(test);
        const Id boolean = builder_.type(spv::OpTypeBool);
        builder_.act(spv::OpBranchConditional,
                     {builder_.op(spv::OpULessThan, boolean, {count(), length}), body, merge});
        builder_.label(body);
        const Id subscript = count();
        copy(places_.part(to, subscript, 0), places_.part(from, subscript, 0));
        builder_.act(spv::OpBranch, {next});
        builder_.label(next);
        builder_.act(spv::OpStore, {counter, builder_.op(spv::OpIAdd, natural, {count(), builder_.integer(1)})});
        builder_.act(spv::OpBranch, {header});
        builder_.label(merge);
    }

    bool is_constant(Id id) const { return index_[id].op == spv::OpConstant; }
    Id or_void(Id type) { return type ? type : builder_.type(spv::OpTypeVoid); }

    const Module& source_;
    const Index& index_;
    const Places places_;
    Builder builder_;
    std::unordered_map<Id, Id> copies_;
    std::map<std::vector<Id>, Id> functions_;
    size_t part_count_ = 0;
};

/// It errs towards true, for a matrix or a vector that is stored in a module with matrices by rows.
bool has_whole_copies(const Module& source, const Index& index) {
    const bool has_rows = source.annotations.any(
        [](const Instruction& one) { return one.op == spv::OpMemberDecorate && one[2] == spv::DecorationRowMajor; });
    const auto has_layout = [&](Id type) {
        return index.decoration(type, spv::DecorationArrayStride) ||
               index.member_decoration(type, spv::DecorationOffset);
    };
    return source.code.any([&](const Instruction& one) {
        if (one.op == spv::OpCopyLogical || one.op == spv::OpCopyMemory) return true;
        if (one.op != spv::OpLoad && one.op != spv::OpStore)
            return one.op == spv::OpCompositeConstruct && has_layout(one.type);
        const Instruction pointer = index[index[one[0]].type];
        if (is_aggregate(index[pointer[1]].op))
            return is_buffer(pointer[0]) || pointer[0] == spv::StorageClassWorkgroup || has_layout(pointer[1]);
        return has_rows && one.op == spv::OpStore && is_buffer(pointer[0]) && index[pointer[1]].op >= spv::OpTypeVector;
    });
}

}  // namespace

std::optional<Module> copy_by_parts(const Module& source, const Index& index) {
    if (!has_whole_copies(source, index)) return {};
    return PartCopier(source, index).run();
}

}  // namespace planish::spirv
