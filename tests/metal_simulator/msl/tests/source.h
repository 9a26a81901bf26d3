#pragma once

#include <gmock/gmock.h>

#include "metal_simulator/msl/library.h"

namespace planish::air {

/// The body starts on line 3.
inline std::string with_header(std::string_view body) {
    return "#include <metal_stdlib>\nusing namespace metal;\n" + std::string(body);
}

/// The function named `f`.
inline Program program_of(std::string_view body, const ConstantValues& constants = {}) {
    return Library::compile(with_header(body), {310}).value().specialize("f", constants).value();
}

template <typename Range>
Bindings with_buffer(Range& values) {
    return {.buffers = {std::as_writable_bytes(std::span(values))}};
}

/// Remembers what it is asked.
struct SpyTexture : Texture {
    mutable std::vector<Lookup> lookups;
    mutable std::vector<Sampler> samplers;
    mutable std::vector<TexelAddress> addresses;
    Value texel{};

    std::array<uint32_t, 3> size(uint32_t level) const override { return {64U >> level, 32U >> level, 1}; }
    uint32_t levels() const override { return 7; }
    uint32_t array_size() const override { return 3; }
    uint32_t samples() const override { return 4; }
    Value read(const TexelAddress& address) const override { return addresses.push_back(address), texel; }
    void write(const TexelAddress& address, const Value& value) override { read(address), texel = value; }
    Value sample(const Sampler& sampler, const Lookup& lookup) const override {
        return samplers.push_back(sampler), lookups.push_back(lookup), texel;
    }
    Value gather(const Sampler& sampler, const Lookup& lookup, uint32_t component) const override {
        return sample(sampler, lookup), value_of({static_cast<float>(component)});
    }
    /// Two of the derivatives, for a test to look at.
    std::array<float, 2> lod(const Sampler&, const Lookup& lookup) const override {
        return {lookup.dx[0], lookup.dy[1]};
    }
};

inline Quad quad_at(float x, float y) {
    Quad quad;
    for (int i = 0; i < 4; ++i)
        quad[i].position = {x + static_cast<float>(i & 1), y + static_cast<float>(i >> 1), 0, 1};
    return quad;
}

}  // namespace planish::air
