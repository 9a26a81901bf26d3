#include "draw/input_layouts.h"

#include <vector>

#include "api/errors.h"
#include "device.h"

namespace planish::gl {

const InputLayouts::Layouts::value_type& InputLayouts::look_up(const Key& key) {
    constexpr size_t most_layouts = 4096;
    if (const auto known = layouts_.find(key); known != layouts_.end()) return *known;
    if (layouts_.size() == most_layouts) clear();
    std::vector<VertexAttribute> attributes;
    attributes.reserve(key.count);
    for (uint32_t slot = 0; slot < key.count; ++slot) {
        const Input& input = key.inputs[slot];
        attributes.push_back({"TEXCOORD", input.location(), input.format(), slot, 0, input.divisor()});
    }
    return *layouts_.emplace(key, created(the_device().create_input_layout(attributes))).first;
}

void InputLayouts::clear() {
    for (const auto& entry : layouts_) the_device().destroy(entry.second);
    layouts_.clear();
    recent_ = {};
}

}  // namespace planish::gl
