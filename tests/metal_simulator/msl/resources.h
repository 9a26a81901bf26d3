/// What a running shader reaches outside itself. Whoever runs it stores the texels and filters them.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace planish::air {

/// Four 32-bit components: floats (a half is widened), or integers (a bool is 0 or 1).
using Value = std::array<uint32_t, 4>;
using Float4 = std::array<float, 4>;

/// What a read gives where Metal promises nothing. It is large both as floats and as integers.
inline constexpr Value undefined_value{0x4d4d4d4d, 0x4d4d4d4d, 0x4d4d4d4d, 0x4d4d4d4d};

inline Value value_of(const Float4& floats) {
    return std::bit_cast<Value>(floats);
}
inline Float4 floats_of(const Value& value) {
    return std::bit_cast<Float4>(value);
}

/// The enumerators have the values of MTLSamplerAddressMode, MTLSamplerMipFilter and so on.
struct Sampler {
    enum class Address : uint8_t { clamp_to_edge, mirror_clamp_to_edge, repeat, mirror_repeat, clamp_to_zero, border };
    enum class Filter : uint8_t { nearest, linear };
    enum class MipFilter : uint8_t { none, nearest, linear };
    enum class Compare : uint8_t { never, less, equal, less_equal, greater, not_equal, greater_equal, always };
    enum class Border : uint8_t { transparent_black, opaque_black, opaque_white };

    std::array<Address, 3> address{};
    Filter min_filter{};
    Filter mag_filter{};
    MipFilter mip_filter{};
    Compare compare{};
    Border border{};
    bool normalized = true;
    uint32_t max_anisotropy = 1;
    float min_lod = 0;
    float max_lod = 3.4e38F;
    float lod_bias = 0;
};

/// One texel. For a cube, `layer` is six times the cube's index plus the face.
struct TexelAddress {
    std::array<uint32_t, 3> at{};
    uint32_t layer = 0;
    uint32_t level = 0;
    uint32_t sample = 0;
};

/// One filtered read, or gather.
struct Lookup {
    std::array<float, 3> at{};  ///< For a cube, the direction.
    uint32_t layer = 0;         ///< For a cube array, the cube's index. Not yet clamped.
    std::array<int32_t, 3> offset{};
    /// Without it the level comes from `dx` and `dy`: the shader's own, or the differences across the quad.
    std::optional<float> level;
    std::array<float, 3> dx{};
    std::array<float, 3> dy{};
    float bias = 0;
    float min_lod = 0;
    std::optional<float> reference;  ///< Compare each texel with it. The result goes in the first component.
};

class Texture {
public:
    virtual ~Texture() = default;

    virtual std::array<uint32_t, 3> size(uint32_t level) const = 0;
    virtual uint32_t levels() const = 0;
    virtual uint32_t array_size() const = 0;  ///< For a cube array, the number of cubes.
    virtual uint32_t samples() const = 0;

    /// Addresses come as the shader gave them, inside the texture or not. Threads of one call never run at once, so
    /// an atomic is a read and a write.
    virtual Value read(const TexelAddress& address) const = 0;
    virtual void write(const TexelAddress& address, const Value& value) = 0;
    virtual Value sample(const Sampler& sampler, const Lookup& lookup) const = 0;
    virtual Value gather(const Sampler& sampler, const Lookup& lookup, uint32_t component) const = 0;
    /// The level of detail, clamped and unclamped.
    virtual std::array<float, 2> lod(const Sampler& sampler, const Lookup& lookup) const = 0;
};

struct Mesh;

/// One stage's argument table. A null texture reads undefined_value.
struct Bindings {
    std::array<std::span<std::byte>, 31> buffers{};  ///< From the bound offset to the end.
    std::array<Texture*, 128> textures{};
    std::array<const Sampler*, 16> samplers{};
    Mesh* mesh = nullptr;  ///< What an object or mesh function makes.
    /// A tile function's attachments. The position of its threadgroup is that of the tile.
    std::array<Texture*, 8> colors{};
    bool apple_gpu = true;  ///< As against Intel's or AMD's. Each kind has faults of its own.
};

}  // namespace planish::air
