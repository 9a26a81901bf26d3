#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <vector>

#include "backend/commands.h"
#include "backend/vulkan/layouts.h"

namespace planish::backend::vulkan {

/// What one descriptor set must hold. Its hash is a sum, so a change of one descriptor costs the same in any set.
class SetContents {
public:
    /// A Binding without the offset that is given at bind time.
    struct Key {
        uint64_t object = 0;  ///< With the format in the top byte, which no address uses.
        uint64_t range = 0;

        bool operator==(const Key&) const = default;
    };

    /// Takes what a Bind has for this set, which for a partial one is the set of the last. False if nothing changes.
    bool update(const SetLayout& layout, const Bind& bind) {
        const Binding* bindings = CommandList::after<Binding>(bind, bind.count).data();
        if (bind.partial) return replace(bind, bindings);
        layout_ = &layout;
        keys_.resize(layout.descriptors.size());
        uint64_t hash = reinterpret_cast<uint64_t>(&layout) * golden_ratio;
        for (size_t i = 0; i < keys_.size(); ++i) {
            const Descriptor& descriptor = layout.descriptors[i];
            const Key key = key_of(descriptor, bindings[descriptor.source]);
            keys_[i] = key;
            hash += hash_of(key, i);
        }
        hash_ = hash;
        return true;
    }

    const SetLayout& layout() const { return *layout_; }
    std::span<const Key> keys() const { return keys_; }  ///< By descriptor.
    uint64_t hash() const { return hash_; }
    Binding binding(size_t descriptor) const {
        const auto [object, range] = keys_[descriptor];
        return {reinterpret_cast<const Object*>(object << 8 >> 8), static_cast<uint32_t>(range),
                static_cast<uint32_t>(range >> 32), static_cast<Format>(object >> 56)};
    }

private:
    static constexpr uint64_t golden_ratio = 0x9E3779B97F4A7C15;

    static Key key_of(const Descriptor& descriptor, const Binding& binding) {
        return {reinterpret_cast<uint64_t>(binding.object) ^ static_cast<uint64_t>(binding.format) << 56,
                uint64_t{binding.size} << 32 | (binding.offset & descriptor.offset_mask)};
    }
    static uint64_t hash_of(Key key, size_t descriptor) {
        const uint64_t once = (key.object + std::rotl(key.range, 13) + descriptor) * golden_ratio;
        return (once ^ once >> 32) * golden_ratio;
    }

    bool replace(const Bind& bind, const Binding* bindings) {
        const std::vector<Descriptor>& descriptors = layout_->descriptors;
        // A descriptor comes no later than its source, and mostly just there.
        size_t i = std::min<size_t>(bind.first, descriptors.size());
        while (i > 0 && descriptors[i - 1].source >= bind.first) --i;
        bool changed = false;
        for (; i < descriptors.size() && descriptors[i].source - bind.first < bind.count; ++i) {
            const Key key = key_of(descriptors[i], bindings[descriptors[i].source - bind.first]);
            if (key == keys_[i]) continue;
            hash_ += hash_of(key, i) - hash_of(keys_[i], i);
            keys_[i] = key;
            changed = true;
        }
        return changed;
    }

    const SetLayout* layout_ = nullptr;
    std::vector<Key> keys_;
    uint64_t hash_ = 0;
};

}  // namespace planish::backend::vulkan
