/// One stage of a program on the device, and where OpenGL's state goes in its slots and uniforms.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "planish/device.h"
#include "programs/binding.h"
#include "programs/uniform_store.h"
#include "textures/texture.h"

namespace planish::gl {

struct BuiltinUniform;

/// One element of a sampler or image.
struct UnitSlot {
    const StoredUniform* uniform = nullptr;
    const uint32_t* unit = nullptr;  ///< The element's value in the UniformStore.
    TextureTarget target{};
    SamplerKind returns{};
    ResourceKind kind{};
    uint8_t slot = 0;
    std::optional<uint8_t> sampler_slot;
};

/// One element of a block, or one buffer of atomic counters.
struct BlockSlot {
    const int32_t* binding = nullptr;  ///< In the ResourceList.
    ResourceKind kind{};
    uint8_t slot = 0;
    UniformHandle counter_start;  ///< Set once the shader has caught up.
};

class StageShader {
public:
    /// The device starts to compile it. Any thread may call this.
    static Result<std::shared_ptr<StageShader>> create(const Device& device, ShaderCode code, const ShaderDesc& desc,
                                                       const ResourceList& resources, const UniformStore& store);

    StageShader(const Device& device, Shader shader);
    StageShader(const StageShader&) = delete;
    ~StageShader() { device_.destroy(handle); }

    /// Brings its copy of the default block up to date. The first call waits for the device to lay that out.
    void catch_up(Gpu& gpu, const UniformStore& store);
    /// For a shader that has caught up: copies elements that have just been set.
    void copy_elements(Gpu& gpu, const StoredUniform& uniform, uint32_t first, uint32_t count) const {
        const UniformHandle& place = uniforms_[uniform.index];
        if (first < place.elements) write_elements(gpu, place, uniform, first, std::min(place.elements - first, count));
    }
    /// Says that it has had every change up to now.
    void note_caught_up(const UniformStore& store) { copied_at_ = store.clock; }

    /// For a shader that has caught up: sets those `gl_` uniforms whose state has changed.
    /// `context` tells one context from all others, past and present.
    void update_builtins(Context& gl, uint64_t context) {
        if (has_builtins_) write_builtins(gl, context);
    }

    const Shader handle;
    const Reflection& reflection;
    ShaderInputs inputs;              ///< Of a vertex shader.
    bool reads_primitive_id = false;  ///< Of a fragment shader.
    std::vector<UnitSlot> textures, images;
    std::vector<BlockSlot> uniform_blocks, storage_blocks, counter_buffers;

private:
    struct Builtin {
        const BuiltinUniform* state;
        UniformHandle uniform;
    };

    static void write_elements(Gpu& gpu, const UniformHandle& place, const StoredUniform& uniform, uint32_t first,
                               uint32_t count);
    void add_slots(const Resource& resource, const ResourceList& resources, const UniformStore& store);
    void add_unit_slots(const Resource& resource, const StoredUniform& uniform, uint32_t first_element);
    void find_uniforms(const UniformStore& store);
    void write_builtins(Context& gl, uint64_t context);
    void update_depth_range(Context& gl);
    void clip_position(Context& gl);

    const Device device_;
    bool has_handles_ = false;
    std::vector<UniformHandle> uniforms_;  ///< By StoredUniform::index. Empty for one that it does not read.
    uint64_t copied_at_ = 0;               ///< On UniformStore::clock.

    bool has_builtins_ = false;
    std::vector<Builtin> builtins_;
    uint64_t builtins_from_ = 0;  ///< The context that last set them.
    uint64_t builtins_at_ = 0;    ///< On its FixedFunction::clock.
    UniformHandle depth_range_;
    std::array<float, 3> depth_range_values_{0, 1, 1};
    std::optional<UniformHandle> position_planes_;  ///< Sought when a plane is first enabled.
};

}  // namespace planish::gl
