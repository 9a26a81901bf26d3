#include "base/registers.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

namespace planish {

uint32_t next_binding(std::span<const Resource> resources) {
    uint32_t next = 0;
    // One more than no_binding is zero.
    for (const Resource& each : resources) next = std::max({next, each.binding + 1, each.counter_binding + 1});
    return next;
}

const Resource* settle_slots(std::span<Resource> resources) {
    std::set<std::pair<char, uint32_t>> taken;
    const auto take = [&](Resource& resource, uint32_t slot) {
        const RegisterClass registers = register_class(resource.kind);
        if (uint64_t{slot} + resource.count > registers.slots) return false;
        const auto next = taken.lower_bound({registers.letter, slot});
        if (next != taken.lower_bound({registers.letter, slot + resource.count})) return false;
        for (uint32_t i = 0; i < resource.count; ++i) taken.emplace(registers.letter, slot + i);
        resource.slot = slot;
        return true;
    };
    std::vector<Resource*> displaced;
    for (Resource& resource : resources) {
        if (!take(resource, resource.slot)) displaced.push_back(&resource);
    }
    for (Resource* resource : displaced) {
        for (uint32_t slot = 0; !take(*resource, slot); ++slot) {
            if (slot >= register_class(resource->kind).slots) return resource;
        }
    }
    return nullptr;
}

}  // namespace planish
