#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <unordered_map>

#include "context.h"
#include "planish/state.h"

namespace planish::gl {

/// Each array is a stream of its own, at offset zero. So a layout, and with it a pipeline, depends only on the formats
/// and not on how the program has interleaved them.
class InputLayouts {
public:
    struct Input {
        uint16_t location;
        uint16_t format;
        uint32_t divisor;

        bool operator==(const Input&) const = default;
    };

    struct Key {
        std::span<const Input> used() const { return {inputs.data(), count}; }
        bool operator==(const Key& other) const { return std::ranges::equal(used(), other.used()); }

        uint32_t count = 0;
        std::array<Input, max_vertex_buffers> inputs;  ///< By slot.
    };

    InputLayouts() = default;
    InputLayouts(const InputLayouts&) = delete;
    ~InputLayouts() { clear(); }

    InputLayout find(const Key& key) {
        if (!last_ || last_->first != key) last_ = &look_up(key);
        return last_->second;
    }

private:
    struct Hash {
        size_t operator()(const Key& key) const noexcept;
    };
    using Layouts = std::unordered_map<Key, InputLayout, Hash>;

    const Layouts::value_type& look_up(const Key& key);
    void clear();

    Layouts layouts_;
    const Layouts::value_type* last_ = nullptr;
};

}  // namespace planish::gl
