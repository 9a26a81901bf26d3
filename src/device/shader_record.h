/// What a Shader names: its code, and the slots through which draws bind it.
#pragma once

#include <mutex>
#include <optional>

#include "device/records.h"
#include "pipeline/service.h"
#include "planish/device.h"
#include "spirv/emissions.h"

namespace planish::device {

/// The upgrade of GLSL declares it for `layout(origin_upper_left)`.
inline constexpr std::string_view target_height_uniform = "gl_TargetHeight";

/// gl_ClipPlane, which any vertex shader of GLSL's has unless it writes distances. See context/clip_planes.h.
extern const Uniform clip_planes_uniform;

/// One slot that a shader reads: the part of its Resource that every draw needs.
struct ShaderSlot {
    ResourceKind kind{};
    TextureShape shape{};
    ScalarType scalar{};
    bool comparison = false;
    bool never_filtered = false;  ///< Known only once the shader has ShaderRecord::filtered_slots.
    bool written = false;
    bool atomic = false;
    bool counter = false;
    /// The context binds it for itself: beside any u register, and to the end of its last word.
    bool own = false;
    uint8_t slot = 0;
    uint16_t resource = 0;  ///< In Reflection::resources.
    uint16_t index = 0;     ///< In the shader's table.

    /// All that a texture is checked against.
    uint32_t as_sampled() const {
        return static_cast<uint32_t>(shape) | static_cast<uint32_t>(scalar) << 8 | comparison << 16 |
               never_filtered << 24;
    }
};

/// Direct3D lets a shader take 32-bit integers with the other sign. Any other format stays as it is.
inline Format as_declared(Format format, const ShaderSlot& slot) {
    const Format twin = twin_of(format);
    return twin != Format::none && scalar_of(format) != slot.scalar && scalar_of(twin) == slot.scalar ? twin : format;
}

/// A constant buffer that a shader reads, and the shader's own copy of it.
struct ConstantSlot : ShaderSlot {
    uint32_t size = 0;
    BufferRecord* buffer = nullptr;  ///< With the offset, what the last check found bound. Null for the copy.
    uint32_t offset = 0;
    uint32_t reach = 0;  ///< How much of it the variables cover.
    /// Instead of `buffer`, one whose view gives only `given` bytes. Each draw reads a copy that ends in zeros.
    BufferRecord* short_buffer = nullptr;
    uint32_t given = 0;

    uint64_t uploaded_in = 0;  ///< The batch for which the table holds `bytes`.
    std::vector<std::byte> bytes;
    uint32_t zeros_from = UINT32_MAX;  ///< Those from here on are known to be zero.
    bool loose = false;                ///< $Globals or $Params.
    bool overrides = false;            ///< It is loose and has been set, so a bound buffer does not replace it.
};

struct NamedUniform {
    std::string_view name;
    const Uniform* layout = nullptr;
    uint32_t resource = 0, offset = 0;  ///< As in UniformHandle.
};

struct ShaderRecord : Record {
    ShaderRecord() : Record(Kind::shader) {}

    Stage stage = Stage::vertex;
    bool draft = true;                  ///< See pipeline/shader.h. It has slots only if Service::stays_draft may hold.
    bool writes = false;                ///< To any u register.
    bool binds_options = false;         ///< Its generic variant was drawn last, so its table is one longer.
    bool last_vertex_provokes = false;  ///< It has a flat input, under OpenGL's conventions.
    bool needs_target_height = false;   ///< It measures gl_FragCoord from the top, under them.
    std::vector<backend::Binding> table;  ///< What its last Bind command held.
    std::vector<ConstantSlot> constants;
    std::vector<ConstantSlot> unread_constants;  ///< Those of dead code. They can be set, and are never bound.
    std::vector<std::byte> clip_planes;          ///< Of `clip_planes_uniform`. Empty until it is set.
    std::vector<ShaderSlot> views;               ///< The t and u registers.
    std::vector<ShaderSlot> samplers;
    /// Each t register that it filters, with the s register. Found when it first meets a view that cannot be filtered.
    std::optional<std::vector<std::pair<uint8_t, uint8_t>>> filtered_slots;
    pipeline::Shader shader;
    bool gives_position = false;  ///< Known only of a geometry shader, as is the next.
    std::optional<spirv::Emissions> emissions;
    const MetalCode* native = nullptr;
    const std::vector<Resource>* native_resources = nullptr;  ///< Null, and there are no slots, until Metal has told.
    mutable std::once_flag uniforms_sorted;                   ///< By the first search, on whichever thread.
    mutable std::vector<NamedUniform> uniforms;

    const Reflection& reflection() const { return shader.given->code->reflection; }
    const std::string& label() const { return shader.given->label; }
    /// What ShaderSlot::resource counts in.
    const std::vector<Resource>& resources() const {
        return native_resources ? *native_resources : reflection().resources;
    }
    bool reads_layout() const { return native ? native->stage == MetalStage::vertex : !reflection().inputs.empty(); }
};

/// Ends a draft, which may wait for a worker. Its slots are laid out anew, and its uniforms keep their values.
Result<> complete(Device::State& device, ShaderRecord& shader);

/// Appends those of one resource, which the program declared as the one at `index`.
void add_slots(ShaderRecord& shader, const Resource& resource, const Resource& declared, size_t index);

/// Fills in ShaderRecord::filtered_slots and ShaderSlot::never_filtered.
void find_filtered_slots(ShaderRecord& shader);

}  // namespace planish::device
