#include "compiler/emit/slots.h"

#include <algorithm>
#include <array>
#include <map>

#include "compiler/emit/profile.h"

namespace planish::compiler {
namespace {

/// A run of registers that one variable or buffer needs.
struct Claim {
    std::string_view name;
    Location location = 0;
    const Register* reserved = nullptr;
    uint32_t size = 0;
    bool combined = false;
    bool mixed = false;              ///< The variable reserves registers of another kind.
    std::vector<ResourceUse*> uses;  ///< Their slots count from the start of the run.
};

/// How many of a type's first `end` objects take a register of `kind`.
uint32_t count_registers(const Type* type, uint32_t end, char kind, uint32_t& steps) {
    if (!end || !type->objects) return 0;
    if (++steps > limits::components) fail_limit(0, "the number of objects in uniforms", limits::components);
    if (type->object) return register_kind(*type->object) == kind;
    if (type->is(Type::Kind::array)) {
        const uint32_t each = type->element->objects, whole = end / each;
        return (whole ? whole * count_registers(type->element, each, kind, steps) : 0) +
               count_registers(type->element, end % each, kind, steps);
    }
    uint32_t count = 0;
    for (const Field& field : type->fields) {
        if (field.first_object < end)
            count += count_registers(field.type, std::min(field.type->objects, end - field.first_object), kind, steps);
    }
    return count;
}

void place(std::vector<Claim>& claims, char kind, uint32_t first, const SlotRequest& request) {
    const uint32_t limit = kind == 'b' ? 14 : kind == 's' ? 16 : kind == 't' ? 128 : 64;
    std::array<const Claim*, 128> owners{};
    const auto take = [&](const Claim& claim, uint64_t start) {
        if (!claim.uses.empty() && start + claim.size > limit) {
            fail(claim.location, "'{}' does not fit in registers {}0 to {}{}", claim.name, kind, kind, limit - 1);
        }
        for (uint64_t slot = start; slot < std::min<uint64_t>(start + claim.size, limit); ++slot) {
            if (owners[slot] && claim.uses.empty()) continue;
            if (owners[slot] && !owners[slot]->uses.empty()) {
                fail(claim.location, "'{}' and '{}' are both used, and share register {}{}", claim.name,
                     owners[slot]->name, kind, slot);
            }
            owners[slot] = &claim;
        }
        for (ResourceUse* use : claim.uses) use->slot += start;
    };
    for (const Claim& claim : claims) {
        if (!claim.reserved) continue;
        if (request.target.model && !claim.uses.empty() && claim.reserved->index < first) {
            fail(claim.location, "in Direct3D 11 register u{} is taken by a render target", claim.reserved->index);
        }
        take(claim, claim.reserved->index);
    }
    // The textures behind shader model 3's samplers come first. They, and all samplers, go longest run first;
    // equal ones go in order of first use, and everything else in order of declaration.
    const auto rank = [&](const Claim& claim) { return claim.combined || kind == 's' ? claim.size : 0; };
    std::vector<const Claim*> rest;
    for (const Claim& claim : claims) {
        if (!claim.reserved) rest.push_back(&claim);
    }
    std::stable_sort(rest.begin(), rest.end(), [&](const Claim* a, const Claim* b) {
        return rank(*a) != rank(*b) ? rank(*a) > rank(*b) : a->combined && a->uses[0] < b->uses[0];
    });
    for (const Claim* claim : rest) {
        if (claim->mixed && request.target.model)
            fail(claim->location, "'{}' reserves some registers, so it needs a '{}' register too", claim->name, kind);
        uint32_t start = first;
        for (uint32_t slot = first; slot < limit && slot < start + claim->size; ++slot) {
            if (owners[slot]) start = slot + 1;
        }
        take(*claim, start);
    }
}

}  // namespace

const Register* find_register(std::span<const Register> registers, char kind, Target target) {
    const Register* general = nullptr;
    for (const Register& candidate : registers) {
        if (candidate.kind == kind && candidate.profile.empty()) general = &candidate;
    }
    const Register* specific = nullptr;
    for (const Register& candidate : registers) {
        if (candidate.kind != kind || candidate.profile.empty()) continue;
        const Profile profile = *parse_profile(candidate.profile, true);
        const std::string_view model = candidate.profile.substr(2);
        const bool other_model =
            target.model && !model.empty() && model != fmt::format("_{}_{}", target.model / 10, target.model % 10);
        if (profile.foreign || profile.stage != target.stage || other_model) continue;
        const Register* rival = specific ? specific : model.empty() ? nullptr : general;
        if (rival && target.model && rival->index != candidate.index)
            fail(candidate.location, "this contradicts an earlier register()");
        specific = &candidate;
    }
    return specific ? specific : general;
}

char register_kind(const ObjectClass& object) {
    if (object.is_sampler()) return 's';
    if (object.kind > ObjectKind::raw_buffer) return 0;
    return object.access == Access::read ? 't' : 'u';
}

const Type* object_type(const Type* type, uint32_t object, std::string* name) {
    while (!type->object) {
        uint32_t child = type->is(Type::Kind::array) ? object / type->element->objects : 0;
        while (object >= type->first_object_of(child) + type->child(child)->objects) ++child;
        if (name)
            *name += type->is(Type::Kind::array) ? fmt::format("[{}]", child)
                                                 : fmt::format(".{}", type->fields[child].name->text);
        object -= type->first_object_of(child);
        type = type->child(child);
    }
    return type;
}

void assign_slots(const SlotRequest& request, std::span<ResourceUse> uses) {
    std::map<char, std::vector<Claim>> claims;
    std::multimap<const void*, ResourceUse*> by_owner;
    for (ResourceUse& use : uses)
        by_owner.emplace(use.buffer ? static_cast<const void*>(use.buffer) : use.variable, &use);
    const auto reservation = [&](std::span<const Register> registers, char kind) {
        return find_register(registers, kind, request.target);
    };

    for (const ConstantBuffer* buffer : request.buffers) {
        const char kind = buffer->is_tbuffer ? 't' : 'b';
        Claim claim{buffer->name, buffer->location, reservation(buffer->registers, kind), 1};
        if (const auto use = by_owner.find(buffer); use != by_owner.end()) claim.uses = {use->second};
        if (claim.reserved || !claim.uses.empty()) claims[kind].push_back(std::move(claim));
    }
    uint32_t steps = 0;
    for (const Variable* variable : request.variables) {
        const auto [first, last] = by_owner.equal_range(variable);
        if (first == last && variable->registers.empty()) continue;
        const Type* type = variable->type;
        // 'c' stands for the textures that go with the variable's samplers.
        for (const char kind : {'c', 's', 't', 'u'}) {
            const char counted = kind == 'c' ? 's' : kind;
            Claim claim{variable->name->text, variable->location, reservation(variable->registers, counted), 0,
                        kind == 'c'};
            for (auto entry = first; entry != last; ++entry) {
                ResourceUse& use = *entry->second;
                if (use.combined != claim.combined || register_kind(*object_type(type, use.object)->object) != counted)
                    continue;
                use.slot = count_registers(type, use.object, counted, steps);
                claim.size = std::max(claim.size, use.slot + 1);
                claim.uses.push_back(&use);
            }
            if (claim.uses.empty() && (!claim.reserved || claim.combined)) continue;
            if (claim.combined && reservation(variable->registers, 't') &&
                !count_registers(type, type->objects, 't', steps)) {
                claim.reserved = reservation(variable->registers, 't');
            }
            // Samplers that are not reserved stop at the last one used.
            if (!claim.combined && (counted != 's' || claim.reserved))
                claim.size = count_registers(type, type->objects, counted, steps);
            claim.mixed = !claim.combined && !type->object &&
                          (reservation(variable->registers, 's') || reservation(variable->registers, 't') ||
                           reservation(variable->registers, 'u'));
            claims[kind == 'c' ? 't' : kind].push_back(std::move(claim));
        }
    }
    for (auto& [kind, list] : claims) place(list, kind, kind == 'u' ? request.render_targets : 0, request);
}

}  // namespace planish::compiler
