#pragma once

#include "backend/commands.h"
#include "backend/metal/gpu.h"
#include "planish/msl.h"

namespace planish::backend::metal {

/// A texture, sampler or function table as a shader is given it: by the object on Metal 3, and by the id on Metal 4.
template <typename T>
struct Argument {
    Argument() = default;
    explicit Argument(Ref<T> made, bool has_id = true)
        : object(std::move(made)), id(object && has_id ? object->gpuResourceID() : MTLResourceID{}) {}

    Ref<T> object;
    MTLResourceID id{};
};

struct Buffer final : backend::Buffer {
    Buffer(Gpu& owner, Ref<MTLBuffer> made, size_t bytes, MTLResourceOptions mode);
    ~Buffer() override { gpu.residency.remove(object); }

    Gpu& gpu;
    Ref<MTLBuffer> object;
    uint64_t address;
    size_t length;
    MTLResourceOptions options;
};

struct Texture final : backend::Texture {
    Texture(Gpu& owner, Ref<MTLTexture> made, const TextureDesc& described);
    ~Texture() override {
        if (!memoryless) gpu.residency.remove(object);
    }

    /// A native texture may lack what Planish's own always have.
    bool allows(MTLTextureUsage wanted) const { return usage == 0 || (usage & wanted) != 0; }

    Gpu& gpu;
    Ref<MTLTexture> object;
    MTLTextureUsage usage;  ///< Zero is MTLTextureUsageUnknown, which allows all.
    TextureDesc desc;       ///< Without its data and label.
};

/// Where a render pass draws: Metal picks a target's mip and layer in the pass, not in a view.
struct Plane {
    MTLTexture* texture = nullptr;
    uint32_t mip = 0;
    uint32_t layer = 0;
    bool volume = false;
};

struct View final : backend::View {
    Argument<MTLTexture> texture;
    Format format = Format::none;
    Plane plane;  ///< Of a target.
};

struct Sampler final : backend::Sampler {
    Sampler(Gpu& owner, const MslSamplerSettings& emulation) : gpu(owner), settings(emulation) {
        gpu.sampler_states += states();
    }
    ~Sampler() override { gpu.sampler_states -= states(); }

    uint32_t states() const { return settings.has_border != 0 ? 2 : 1; }
    /// Whether a shader must apply a bias or border that Metal's sampler cannot hold.
    bool is_emulated() const { return settings.has_border != 0 || settings.lod_bias != 0; }
    /// The last of the 15 mips of the largest texture is 14.
    bool needs_settings() const { return is_emulated() || settings.min_lod > 0 || settings.max_lod < 14; }

    Gpu& gpu;
    Argument<MTLSamplerState> plain;
    Argument<MTLSamplerState> white;  ///< The twin that MslDesc::emulate asks for.
    MslSamplerSettings settings;
};

inline const Buffer& downcast(const backend::Buffer* buffer) {
    return *static_cast<const Buffer*>(buffer);
}

inline const Texture& downcast(const backend::Texture* texture) {
    return *static_cast<const Texture*>(texture);
}

Created<Buffer> create_buffer(Gpu& gpu, size_t size, Storage storage, std::string_view label);
Created<backend::Texture> create_texture(Gpu& gpu, const TextureDesc& desc, NativeTexture native);
Created<backend::View> create_view(const Texture& texture, const ViewDesc& desc);
Created<backend::Sampler> create_sampler(Gpu& gpu, const SamplerDesc& desc);

/// The whole texture in another format. This and the next are nil if memory runs out.
Ref<MTLTexture> reinterpret(const Texture& texture, Format format);
/// A typed buffer, which is a texture to Metal.
Ref<MTLTexture> view_as_texture(const Binding& typed);

}  // namespace planish::backend::metal
