#include "draw/input_layouts.h"

#include <bit>
#include <vector>

#include "api/errors.h"
#include "device.h"

namespace planish::gl {

size_t InputLayouts::Hash::operator()(const Key& key) const noexcept {
    uint64_t hash = 0;
    for (const Input& input : key.used())
        hash = (std::rotl(hash, 23) ^ std::bit_cast<uint64_t>(input)) * 0x9E3779B97F4A7C15;
    return hash;
}

const InputLayouts::Layouts::value_type& InputLayouts::look_up(const Key& key) {
    constexpr size_t most_layouts = 4096;
    if (const auto known = layouts_.find(key); known != layouts_.end()) return *known;
    if (layouts_.size() == most_layouts) clear();
    std::vector<VertexAttribute> attributes;
    attributes.reserve(key.count);
    for (uint32_t slot = 0; slot < key.count; ++slot) {
        const Input& input = key.inputs[slot];
        attributes.push_back({"TEXCOORD", input.location, static_cast<Format>(input.format), slot, 0, input.divisor});
    }
    return *layouts_.emplace(key, created(the_device().create_input_layout(attributes))).first;
}

void InputLayouts::clear() {
    for (const auto& entry : layouts_) the_device().destroy(entry.second);
    layouts_.clear();
    last_ = nullptr;
}

}  // namespace planish::gl
