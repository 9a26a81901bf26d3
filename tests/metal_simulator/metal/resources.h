/// Buffers, textures, samplers and depth-stencil states.
#pragma once

#include <memory>
#include <optional>

#include "metal_simulator/gpu/output.h"
#include "metal_simulator/metal/hazards.h"
#include "metal_simulator/objc/foundation.h"
#include "metal_simulator/simulator.h"

namespace planish::simulator {

inline constexpr UInteger max_buffer_length = UInteger{1} << 30;
inline constexpr UInteger max_texture_size = 16384;
inline constexpr UInteger texture_buffer_alignment = 16;

/// What undefined texels are filled with.
inline constexpr int poison = 0xCD;

inline bool is_apple_gpu() {
    return settings().gpu <= Gpu::metal3;
}

inline bool is_intel_gpu() {
    return settings().gpu == Gpu::intel;
}

inline int macos_version() {
    return settings().gpu == Gpu::metal4 ? settings().macos.load() : 14;
}

/// Of the buffers and textures that are alive.
UInteger allocated_bytes();

bool supports_sample_count(UInteger count);
/// The row of a pixel format that the device has, and that has one of the abilities if any is given.
const Format& checked_format(UInteger pixel_format, uint16_t abilities = 0);

struct ResourceId {
    uint64_t value;
};
template <>
inline constexpr const char* encoding<ResourceId> = "{MTLResourceID=Q}";
template <>
inline constexpr const char* encoding<Swizzles> = "{?=CCCC}";

/// Has a run of GPU addresses, or a resource ID, that is never given out again.
struct Addressable : Object {
    explicit Addressable(UInteger length = 1);
    ~Addressable() override;

    /// Null if the address is nothing's.
    static Addressable* find(uint64_t address);

    uint64_t address;
    UInteger length;
};

template <typename T>
T& resolve_address(uint64_t address) {
    T* object = dynamic_cast<T*>(Addressable::find(address));
    require(object != nullptr, Rule::dangling_binding, "{:#x}", address);
    return *object;
}

enum class Storage : uint8_t { shared, managed, device, memoryless };

struct Resource : Addressable {
    using Addressable::Addressable;
    ~Resource() override;

    /// The resource that owns the memory.
    Resource& root() { return parent ? parent->root() : *this; }
    void allocate(size_t bytes);

    Ref<Resource> parent;
    Storage storage = Storage::shared;
    std::unique_ptr<std::byte, void (*)(void*)> memory{nullptr, std::free};
    size_t memory_bytes = 0;
    History history;
};

struct Buffer : Resource {
    using Resource::Resource;

    std::span<std::byte> bytes() const { return {memory.get(), length}; }
};

/// The addresses of visible functions. To an encoder it is a buffer.
struct FunctionTable : Buffer {
    using Buffer::Buffer;

    Ref<Object> pipeline;
    Stage stage = Stage::dispatch;
};

/// MTLTextureUsage.
enum Usage : UInteger { shader_read = 1, shader_write = 2, render_target = 4, format_view = 16, shader_atomic = 32 };

struct TextureShape {
    TextureType type = TextureType::d2;
    UInteger pixel_format = 70;
    UInteger width = 1, height = 1, depth = 1, levels = 1, samples = 1, array_length = 1;
    Storage storage = Storage::managed;
    UInteger usage = shader_read;
};

struct TextureDescriptor : Object, TextureShape {};

struct Texture : Resource {
    void require_usage(Usage wanted, const char* purpose) const;
    /// The memory of some slices of a level.
    std::span<std::byte> bytes(uint32_t level, uint32_t first_slice, uint32_t slices) const;

    Image image;
    BoundImage bound{image};
    UInteger usage = 0;
};

struct IoSurface : Resource {
    uint32_t width = 0, height = 0, texel_bytes = 0;
};

struct Sampler : Addressable {
    air::Sampler state;
    bool supports_argument_buffers = false;
};

struct DepthStencilState : Object {
    DepthStencilTests tests;
};

Ref<Texture> new_texture(const TextureShape& shape);

void define_resources();
void define_states();

}  // namespace planish::simulator
