/// The one interface between Planish and a graphics API, shaped like Metal 4: explicit passes and barriers, no image
/// layouts, objects that nothing retains, and one timeline.
///
/// The core owns validation, hazards, renaming, lifetimes and scheduling. A back end only translates, and may assume
/// that what it is given is valid and outlives its use on the GPU. Any thread may call anything, unless it says
/// otherwise.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/digest.h"
#include "planish/device_desc.h"
#include "planish/metal_shader.h"
#include "planish/window.h"
#include "spirv/input_conversion.h"

namespace planish::backend {

struct Batch;
class DriverCache;
class SwapChain;

inline constexpr auto forever = std::chrono::nanoseconds::max();

/// Something of the driver's, released by its destructor.
struct Object {
    Object() = default;
    Object(const Object&) = delete;
    Object& operator=(const Object&) = delete;
    virtual ~Object() = default;
};

template <typename T>
using Created = Result<std::unique_ptr<T>>;

/// Moves what was created into its place, or passes on the error.
template <typename T>
Result<> keep(std::unique_ptr<T>& place, Created<T> created) {
    if (!created) return created.error();
    place = std::move(*created);
    return {};
}

/// Where a buffer's bytes are. The CPU sees the last two coherently.
enum class Storage : uint8_t { device, upload, readback };

/// It can be bound and copied in every way.
struct Buffer : Object {
    std::byte* mapped = nullptr;  ///< Null for Storage::device.
};

struct Texture : Object {
    NativeTexture native;
    /// It is transient, and serves only passes that neither load nor store it.
    bool memoryless = false;
};

struct View : Object {};
struct Sampler : Object {};

enum class ViewUse : uint8_t { sampled, storage, target };

/// Every count is filled in.
struct ViewDesc {
    ViewUse use = ViewUse::sampled;
    TextureShape shape = TextureShape::none;
    Format format = Format::none;
    bool stencil = false;
    uint32_t first_mip = 0, mips = 0;
    uint32_t first_layer = 0, layers = 0;
    Swizzle swizzle;  ///< Other than the identity only for a sampled view. It is all that decides where stencil shows.
};

/// The value of a specialization or function constant.
struct Constant {
    uint32_t id = 0;
    uint32_t bits = 0;

    bool operator==(const Constant&) const = default;
};

/// A shader that the device can run, not yet compiled.
struct Shader : Object {
    std::string label;  ///< For messages and debuggers, since canonical code has no names.
    /// Of all that it is compiled from: its canonical code, constants and storage formats. The core fills it in.
    Digest digest;
    bool validate = false;  ///< From ShaderDesc. The core fills it in.
    /// It is the interpreter, which may be drawn beside any other shader. The core fills it in.
    bool pairs_with_any = false;
    bool linkable = false;  ///< compile_part() and link() work for it.
    /// compile_part() works, and does the slow part of compile() ahead of time.
    bool shares_parts = false;
    /// It reads an RWTexture or RWBuffer, which this device can do only in a format that is compiled in.
    bool needs_storage_formats = false;

    /// Compiles in a format, or Format::none, for each of Reflection::resources. Call it before any compile.
    virtual void fix_storage_formats(std::span<const Format> /*formats*/) {}
    /// What the driver says that a native shader binds, in the order of its Bind commands. Null until a pipeline with
    /// it has been compiled. A buffer's `size` is the least that must be bound, and zero if it is never used.
    virtual const std::vector<Resource>* native_resources() const { return nullptr; }
};

/// The state that is compiled into one stage. The default is compiled as soon as a shader is created.
struct Variant {
    // A vertex shader's.

    bool wireframe = false;
    bool depth_clamp = false;
    /// Lines cover samples as thin rectangles. Otherwise they take one pixel for each step, as Direct3D's aliased lines
    /// do.
    bool rectangular_lines = false;
    // A pixel shader's.
    bool dual_source = false;
    /// For each of Reflection::inputs, the location of the vertex shader's output. Empty where all agree already.
    std::vector<uint32_t> input_locations;
    /// The outputs, by location, whose bits go unconverted to a target of another type.
    std::vector<std::pair<uint32_t, ScalarType>> output_types;
    /// The value of its sample_count_option, where that is not the default.
    std::optional<Constant> sample_count;
    // Either's.
    std::vector<InputConversion> input_conversions;
    // A vertex shader's, again.
    bool corner_points = false;  ///< Triangles are drawn as Fill::points.
    bool flip_y = false;
    bool depth_from_zero = false;  ///< It was prepared for OpenGL's range, and that is taken back.
    // A pixel shader's.
    bool per_sample = false;

    bool operator==(const Variant&) const = default;
};

/// One stage, compiled, for link() to use.
struct Part : Object {};

struct Pipeline : Object {};

/// Stands for a vertex buffer that holds the values of Context::set_constant_attribute.
inline constexpr uint32_t constant_slot = max_vertex_buffers;

struct VertexInput {
    uint32_t location = 0;
    Format format = Format::none;
    uint32_t slot = 0;
    uint32_t offset = 0;
    uint32_t instance_step = 0;  ///< The same for all inputs of a slot.

    /// The attribute as the program gave it, where the core has changed the above. It is no part of a pipeline.
    struct Given {
        Format format = Format::none;  ///< As the shader comes to see it.
        uint32_t slot = 0;             ///< Or constant_slot.
        uint32_t skipped = 0;          ///< Bytes of its offset that go to its stream's instead.

        bool operator==(const Given&) const = default;
    } given;

    bool operator==(const VertexInput&) const = default;
};

struct TargetFormats {
    std::array<Format, max_targets> colors{};
    Format depth = Format::none;
    uint8_t samples = 1;

    bool operator==(const TargetFormats&) const = default;
};

struct PipelineDesc {
    const Shader* vertex = nullptr;
    const Shader* pixel = nullptr;  ///< May be null.
    Variant vertex_variant;
    Variant pixel_variant;
    std::vector<VertexInput> inputs;
    Topology topology = Topology::triangles;
    TargetFormats targets;
    BlendState blend;  ///< Every target's entry is filled in, and is the default where its format cannot blend.
    uint16_t zero_strides = 0;  ///< With Quirks::compiles_zero_strides, a bit for each slot of `inputs` that has one.
};

/// The driver's memory for one batch's commands and counters, used again once the GPU has finished with it.
struct CommandBuffer : Object {};

/// Faults of a driver that the core must work around.
struct Quirks {
    /// An indirect draw reads indices from the start of the buffer, whatever offset it was bound at (lavapipe 22.3).
    bool indirect_ignores_index_offset = false;
    /// Nothing bound may be null (MoltenVK), so the core fills unbound slots with small resources that start as zero.
    bool needs_placeholders = false;
    /// Even so, untyped buffers may be null, and so may every t and u register of a translated shader (Metal).
    bool shaders_check_for_null = false;
    /// A vertex buffer with a stride of zero needs a pipeline of its own (Metal).
    bool compiles_zero_strides = false;
    /// A vertex buffer's offset and stride are multiples of four (Metal on Intel and AMD, and MoltenVK).
    bool aligns_vertices_to_words = false;
    /// A pipeline cannot have a TargetBlend::logic (Metal, and some Vulkan drivers).
    bool lacks_logic_ops = false;
    /// A pipeline cannot have Variant::corner_points (Metal and MoltenVK).
    bool lacks_corner_points = false;
    /// A Bind may be partial (Vulkan). Metal's encoder derives tables of its own from the whole of one.
    bool takes_partial_binds = false;
    /// A shader reads zero past the size of a constant buffer's Binding (Vulkan's robustBufferAccess2).
    bool bounds_constants = false;
};

class Device : public Object {
public:
    Quirks quirks;

    virtual const DeviceInfo& info() const = 0;
    virtual FormatSupport support(Format format) const = 0;
    virtual MetalFeatures metal_features() const { return {}; }
    virtual MetalCompileTimes metal_compile_times() const { return {}; }

    /// The contents are undefined.
    virtual Created<Buffer> create_buffer(uint32_t size, Storage storage, std::string_view label) = 0;
    /// Ignores the descriptor's data. With a native texture it wraps that; otherwise the texture's first command must
    /// be an Activate.
    virtual Created<Texture> create_texture(const TextureDesc& desc, NativeTexture native) = 0;
    /// From now on the program may use the texture's native handle between any two batches.
    virtual Result<> expose(const Texture& /*texture*/) { return {}; }
    virtual Created<View> create_view(const Texture& texture, const ViewDesc& desc) = 0;
    virtual Created<Sampler> create_sampler(const SamplerDesc& desc) = 0;

    /// Quick. Fails if create_shader() would refuse this code for the device's features or limits.
    virtual Result<> check_shader(const ShaderCode& /*code*/) const { return {}; }
    /// Quick. `code` outlives the shader.
    virtual Created<Shader> create_shader(const ShaderCode& code, std::span<const Constant> constants) = 0;
    /// Slow, as are the other two compile functions.
    virtual Created<Part> compile_part(const Shader& shader, const Variant& variant) = 0;
    virtual Created<Pipeline> compile(const PipelineDesc& desc) = 0;
    virtual Created<Pipeline> compile_compute(const Shader& shader) = 0;
    /// Whether link() would compile nothing but the parts. Never blocks.
    virtual bool can_link(const PipelineDesc& /*desc*/) const { return true; }
    /// Slow. It follows the compile() of a pipeline that could not be linked, so that others like it can be.
    /// For one that can be, it runs while the parts compile, and may do what the link needs besides them.
    virtual void prepare_link(const PipelineDesc& /*desc*/) {}
    /// Slow. It follows the compile() of a pipeline that is drawn with, and may give it a quicker form for the usual
    /// bindings. Batches that use the pipeline are submitted meanwhile.
    virtual void refine(const Pipeline& /*whole*/) {}
    /// Quick enough for a draw to wait for. The parts outlive the pipeline.
    virtual Created<Pipeline> link(const PipelineDesc& desc, const Part& vertex, const Part* pixel) = 0;

    /// Names the GPU and driver, for people too. It differs wherever data that one compiled may not suit the other.
    virtual std::string driver_identity() const { return info().name + ", " + info().driver; }
    /// Called before any compile if there is a cache, and with null after the last. It must not read the disk itself.
    virtual void use_cache(DriverCache* /*cache*/) {}
    /// Stores what the back end has gathered and not yet stored. The cache's thread calls it about once a second, while
    /// compiles may be running, and once more at shutdown. It is quick when there is nothing new.
    virtual void save_to_cache() {}

    virtual Created<CommandBuffer> create_command_buffer() = 0;
    /// Encodes the batch and sends it to the GPU, where it ends with a full barrier and then sets the timeline to
    /// `batch.fence`. Calls come one at a time, in the timeline's order.
    virtual Result<> submit(const Batch& batch) = 0;
    /// The occlusion counts or timestamps of a batch that has ended, by slot.
    virtual Result<> read_counters(const CommandBuffer& commands, QueryType type, std::span<uint64_t> values) = 0;

    /// The timeline's value now.
    virtual Result<uint64_t> completed() = 0;
    /// Waits for a batch, which need not have been submitted yet. False if the time ran out first.
    virtual Result<bool> wait(uint64_t fence, std::chrono::nanoseconds limit) = 0;

    virtual void with_native(const std::function<void(const NativeDevice&)>& use) = 0;
    /// As begin_metal_capture, for the batches that are submitted between the two calls.
    virtual Result<> begin_capture(std::string_view /*path*/) {
        return Error{ErrorCode::unsupported_feature, "only Metal's work can be captured"};
    }
    virtual void end_capture() {}

    /// The device outlives the swap chain.
    virtual Created<SwapChain> create_swap_chain(const NativeWindow& window) = 0;
};

/// Opens the back end that `desc` asks for. The driver's validation messages go to `desc.on_error`.
Created<Device> create_device(const DeviceDesc& desc);

}  // namespace planish::backend
