/// Filtered reads. Metal leaves the arithmetic open; this is Vulkan's, from its chapter "Image Operations".
#pragma once

#include "metal_simulator/gpu/image.h"

namespace planish::simulator {

using Compare = air::Sampler::Compare;

template <typename T>
bool holds(Compare compare, T left, T right) {
    // The enumerators' bits stand for less, equal and greater.
    const int outcome = left < right ? 1 : left == right ? 2 : left > right ? 4 : 0;
    const auto accepted = static_cast<int>(compare);
    return outcome ? accepted & outcome : (accepted & 5) == 5;
}

/// An image as a shader uses it. Outside the image, reads give zero and writes do nothing.
class BoundImage final : public air::Texture {
public:
    explicit BoundImage(const Image& image) : image_(image) {}

    std::array<uint32_t, 3> size(uint32_t level) const override;
    uint32_t levels() const override { return image_.levels.size(); }
    uint32_t array_size() const override { return image_.slices / (image_.is_cube() ? 6 : 1); }
    uint32_t samples() const override { return image_.samples; }

    Texel read(const air::TexelAddress& address) const override;
    void write(const air::TexelAddress& address, const Texel& value) override;
    Texel sample(const air::Sampler& sampler, const air::Lookup& lookup) const override;
    Texel gather(const air::Sampler& sampler, const air::Lookup& lookup, uint32_t component) const override;
    std::array<float, 2> lod(const air::Sampler& sampler, const air::Lookup& lookup) const override;

private:
    const Image& image_;
};

}  // namespace planish::simulator
