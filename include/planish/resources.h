/// Handles, and the descriptors of what they name. A descriptor's fields all have defaults, so give only what differs.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "planish/format.h"

namespace planish {

/// Names an object of one Device. The zero handle names nothing, and unbinds a slot. A handle that outlives its object
/// is reported as stale and never names another.
template <typename Tag>
struct Handle {
    uint32_t index = 0;
    uint32_t generation = 0;

    explicit operator bool() const { return generation != 0; }
    bool operator==(const Handle&) const = default;
};

using Buffer = Handle<struct BufferTag>;
using Texture = Handle<struct TextureTag>;
using Sampler = Handle<struct SamplerTag>;
using Shader = Handle<struct ShaderTag>;
using InputLayout = Handle<struct InputLayoutTag>;
using Query = Handle<struct QueryTag>;

/// The bytes of an array, vector, span or plain struct. It does not own them.
class Bytes : public std::span<const std::byte> {
public:
    Bytes() = default;
    Bytes(const void* data, size_t size) : span(static_cast<const std::byte*>(data), size) {}

    template <typename T>
    Bytes(const T& value) : span(bytes_of(value)) {}

private:
    template <typename T>
    static span bytes_of(const T& value) {
        if constexpr (requires { std::span(value); }) {
            return std::as_bytes(std::span(value));
        } else {
            static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>, "give plain data, or a size too");
            return std::as_bytes(std::span(&value, 1));
        }
    }
};

/// Who writes a resource and who reads it.
enum class Memory : uint8_t {
    gpu,       ///< The GPU writes it, or the CPU now and then. Direct3D's DEFAULT and IMMUTABLE.
    dynamic,   ///< The CPU writes it, often, and the GPU only reads. DYNAMIC, and STAGING for uploads.
    readback,  ///< The GPU copies into it and the CPU reads. STAGING for readback.
};

/// Any buffer can hold vertices, indices, constants, indirect arguments, or typed, structured or raw data.
struct BufferDesc {
    uint32_t size = 0;  ///< Zero takes the size of `data`.
    Memory memory = Memory::gpu;
    Bytes data;  ///< The first bytes. The rest start as zero.
    std::string_view label;
    /// It is Memory::gpu that the CPU can reach too, through Map::persistent.
    bool persistent = false;
};

/// As a size or a count: all that is left from the start of the range. No real size is near it, nor is a small negative
/// number that has wrapped.
inline constexpr uint32_t to_end = 0xC000'0000;

/// A range of a buffer. A Buffer converts to the whole of itself. An empty range copies nothing, and binds nothing.
struct BufferView {
    Buffer buffer;
    uint32_t offset = 0;
    uint32_t size = to_end;
    Format format = Format::none;  ///< The element of a Buffer<T> or RWBuffer<T>.

    BufferView() = default;
    BufferView(Buffer whole, uint32_t first_byte = 0, uint32_t bytes = to_end, Format element = Format::none)
        : buffer(whole), offset(first_byte), size(bytes), format(element) {}
    bool operator==(const BufferView&) const = default;
};

enum class TextureType : uint8_t { texture_2d, texture_1d, texture_3d, cube };

/// Texels in the CPU's memory.
struct TextureData {
    Bytes bytes;
    uint32_t row_pitch = 0;    ///< Bytes from one row of texels or blocks to the next. Zero: tightly packed.
    uint32_t slice_pitch = 0;  ///< Likewise for the slices of a 3D texture.
};

/// Texels in a buffer. The pitches are as in TextureData.
struct BufferTexels {
    Buffer buffer;
    uint32_t offset = 0;
    uint32_t row_pitch = 0, slice_pitch = 0;
};

/// As a mip count: every level down to one texel.
inline constexpr uint32_t all_mips = ~0U;

struct TextureDesc {
    TextureType type = TextureType::texture_2d;
    Format format = Format::rgba8_unorm;
    uint32_t width = 1;
    uint32_t height = 1;
    uint32_t depth = 1;
    uint32_t layers = 0;  ///< A cube has six for each element. Zero means one element.
    uint32_t mips = 1;
    uint32_t samples = 1;
    Memory memory = Memory::gpu;
    bool target = false;    ///< It can be a colour or depth target. Implied by a depth format or several samples.
    bool storage = false;   ///< It can be an RWTexture.
    bool typeless = false;  ///< Views may take any colour format of the same size. The sRGB twin needs no flag.
    /// It is a target that is shown in a window and never sampled, copied or read, so StallPolicy::skip may leave draws
    /// out of it. Such a depth buffer goes only with such colour targets.
    bool present_only = false;
    /// The first subresources, tightly packed: each mip of layer 0, then of layer 1, as in a DDS file. The rest start
    /// as zero.
    Bytes data;
    /// Instead of `data`: one entry for each of the first subresources, in the same order.
    std::span<const TextureData> subresources;
    std::string_view label;
    /// It is a 2D target that is only drawn to and resolved, and whose contents start undefined and last until the next
    /// end_frame or present. On a tile-based GPU it takes no memory, unless they have to outlast a pass.
    bool transient = false;
};

enum class Channel : uint8_t { red, green, blue, alpha, zero, one };

/// Where each channel that a shader reads comes from. It stands in for formats such as BGRX, A8 and L8.
struct Swizzle {
    Channel red = Channel::red;
    Channel green = Channel::green;
    Channel blue = Channel::blue;
    Channel alpha = Channel::alpha;

    bool operator==(const Swizzle&) const = default;
};

/// Some mips and layers of a texture. A Texture converts to the whole of itself, and the functions narrow it:
/// `TextureView(shadows).layer(2).mip(1)`. The shader's declaration picks the shape (2D, array, cube). A target or
/// RWTexture takes the first mip; the layers of a 3D target are its slices. A count may be `to_end`. With a count of
/// zero the view is as good as none.
struct TextureView {
    Texture texture;
    uint16_t first_layer = 0;
    uint16_t layer_count = UINT16_MAX;  ///< Its largest value means all the rest.
    uint8_t first_mip = 0;
    uint8_t mip_count = UINT8_MAX;  ///< Likewise.
    Format format = Format::none;   ///< None means the texture's own.
    bool stencil = false;           ///< Read the stencil of a depth-stencil texture, not its depth.
    Swizzle swizzle;                ///< Only in a t register. A comparison ignores it. Depth and stencil are red.

    TextureView() = default;
    TextureView(Texture whole) : texture(whole) {}

    [[nodiscard]] TextureView mip(uint32_t first, uint32_t count = 1) const {
        TextureView view = *this;
        view.first_mip = static_cast<uint8_t>(std::min<uint32_t>(first, UINT8_MAX));
        view.mip_count = static_cast<uint8_t>(std::min<uint32_t>(count, UINT8_MAX));
        return view;
    }
    [[nodiscard]] TextureView layer(uint32_t first, uint32_t count = 1) const {
        TextureView view = *this;
        view.first_layer = static_cast<uint16_t>(std::min<uint32_t>(first, UINT16_MAX));
        view.layer_count = static_cast<uint16_t>(std::min<uint32_t>(count, UINT16_MAX));
        return view;
    }
    [[nodiscard]] TextureView as(Format other) const {
        TextureView view = *this;
        view.format = other;
        return view;
    }
    [[nodiscard]] TextureView swizzled(Swizzle channels) const {
        TextureView view = *this;
        view.swizzle = channels;
        return view;
    }
    bool empty() const { return !texture || mip_count == 0 || layer_count == 0; }
    bool operator==(const TextureView& other) const { return std::memcmp(this, &other, sizeof other) == 0; }
};

static_assert(std::has_unique_object_representations_v<TextureView>, "it is compared as bytes");

/// One mip of one layer. A Texture converts to its first.
struct Subresource {
    Texture texture;
    uint32_t mip = 0;
    uint32_t layer = 0;

    Subresource() = default;
    Subresource(Texture of, uint32_t mip_level = 0, uint32_t array_layer = 0)
        : texture(of), mip(mip_level), layer(array_layer) {}
};

struct Origin {
    uint32_t x = 0, y = 0, z = 0;
};

/// Texels of a subresource. The default is all of it, and a box with a size of zero holds nothing.
struct Box {
    uint32_t x = 0, y = 0, z = 0;
    uint32_t width = to_end, height = to_end, depth = to_end;

    bool empty() const { return width == 0 || height == 0 || depth == 0; }
};

enum class Filter : uint8_t { linear, point };
enum class Address : uint8_t { clamp, wrap, mirror, border, mirror_once };

/// `none` turns the comparison or test off.
enum class Compare : uint8_t { none, never, less, equal, less_equal, greater, not_equal, greater_equal, always };

/// The defaults are Direct3D's, and an unbound sampler slot has them too.
struct SamplerDesc {
    Filter min = Filter::linear;
    Filter mag = Filter::linear;
    Filter mip = Filter::linear;
    Address u = Address::clamp;
    Address v = Address::clamp;
    Address w = Address::clamp;
    Compare compare = Compare::none;
    uint32_t anisotropy = 1;  ///< Up to 16.
    float lod_bias = 0;
    float min_lod = 0;
    float max_lod = 1000;
    std::array<float, 4> border{};
    /// The border for textures of integers, signed or not, in place of `border`. Such a sampler suits no other texture.
    std::optional<std::array<uint32_t, 4>> integer_border;
    /// Filtering crosses from one face of a cube to the next. Only with DeviceInfo::cube_seams can it be turned off.
    bool seamless_cubes = true;
    /// A border is swizzled as texels are, which some GPUs must do when the sampler is made. For them, these say what
    /// the views that it samples are like.
    Swizzle view_swizzle;
    bool srgb_view = false;

    bool operator==(const SamplerDesc&) const = default;
};

/// The value of one of a shader's Reflection::options.
struct OptionValue {
    std::string_view name;
    double value = 0;
};

struct ShaderDesc {
    std::span<const OptionValue> options;  ///< Those left out keep their defaults.
    std::string_view label;                ///< For messages. Empty takes the entry point's name.
    bool validate = false;  ///< Turns on Metal's shader validation for the pipelines that use it. Not for Vulkan.
    bool generic = true;    ///< Whether a generic variant stands in for a shader with options.
};

/// As an attribute's offset: straight after the one before it in the same slot.
inline constexpr uint32_t append_aligned = ~0U;

/// One element of an input layout. It feeds the vertex shader's input of the same semantic and index.
struct VertexAttribute {
    std::string semantic;  ///< In any case, without its index: "TEXCOORD".
    uint32_t index = 0;
    Format format = Format::rgba32_float;
    uint32_t slot = 0;  ///< Which vertex buffer.
    uint32_t offset = append_aligned;
    uint32_t instance_step = 0;  ///< Zero: a value for each vertex. Otherwise, one for every so many instances.

    bool operator==(const VertexAttribute&) const = default;
};

enum class QueryType : uint8_t {
    occlusion,  ///< The samples that passed the depth and stencil tests.
    timestamp,  ///< Nanoseconds on the GPU's clock, once all earlier work has ended.
    /// The points, lines or triangles that the last stage before the rasteriser gave one stream. A quad is two.
    primitives_generated,
    primitives_written,  ///< Those of them that went to stream output. There are fewer after an overflow.
};

}  // namespace planish
