/// The inside of Context. Its functions are grouped below by the file that defines them.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <vector>

#include "context/hazard_tracker.h"
#include "context/upload_ring.h"
#include "device/state.h"

namespace planish::context {

/// The parts of one stage's bindings that are checked apart, as bits.
enum StageDirty : uint32_t {
    dirty_constant_data = 1 << 0,  ///< The same constant buffers, with their contents somewhere else.
    dirty_constant_buffers = 1 << 1,
    dirty_views = 1 << 2,
    dirty_samplers = 1 << 3,
    dirty_stage = 0xF,
};

/// What the next draw must check and record again.
enum Dirty : uint32_t {
    dirty_vertex_stage = dirty_stage,
    dirty_pixel_stage = dirty_stage << 4,
    dirty_vertex_data = 1 << 8,  ///< The same vertex buffers, with their contents somewhere else.
    dirty_vertex_buffers = 1 << 9,
    dirty_bindings = dirty_vertex_stage | dirty_pixel_stage | dirty_vertex_buffers,
    dirty_index_buffer = 1 << 10,
    dirty_pipeline = 1 << 11,  ///< This and those above it are rarer, and take the slower path.
    dirty_windows = 1 << 12,
    dirty_fixed_state = 1 << 13,
    dirty_queries = 1 << 14,
    dirty_targets = 1 << 15,
    dirty_everything = 0xFFFF,
};

/// Nothing for the compute stage, which every dispatch binds afresh.
constexpr uint32_t dirty_in(Stage stage, uint32_t parts) {
    return parts << 4 * static_cast<uint32_t>(stage) & (dirty_vertex_stage | dirty_pixel_stage);
}

/// A t or u register holds a texture or a buffer.
struct ViewSlot {
    TextureView texture;
    BufferView buffer;

    bool operator==(const ViewSlot&) const = default;
};

struct StageState {
    Shader shader;
    std::array<BufferView, max_constant_buffers> constants;
    std::array<Sampler, max_samplers> samplers;
    std::array<ViewSlot, max_shader_inputs> inputs;
    std::array<ViewSlot, max_shader_outputs> outputs;
};

struct VertexBufferState {
    Buffer buffer;
    uint32_t stride = 0, offset = 0;

    bool operator==(const VertexBufferState&) const = default;
};

struct IndexBufferState {
    Buffer buffer;
    IndexType type = IndexType::uint16;
    uint32_t offset = 0;

    bool operator==(const IndexBufferState&) const = default;
};

/// What the caller has set, as it was given. It is checked by the draws that use it, so leftovers are harmless.
struct BoundState {
    std::array<StageState, 3> stages;
    InputLayout layout;
    std::array<VertexBufferState, max_vertex_buffers> vertex_buffers;
    uint16_t zero_strides = 0xFFFF;  ///< A bit for each of those whose stride is zero, or that is not bound.
    IndexBufferState index_buffer;
    Topology topology = Topology::triangles;
    Targets targets;
    std::array<Viewport, max_viewports> viewports;
    std::array<Rect, max_viewports> scissors;
    uint32_t viewport_count = 0, scissor_count = 0;
    const BlendState* blend = nullptr;
    backend::SetFixedState fixed{.blend_constant = {1, 1, 1, 1}};

    StageState& of(Stage stage) { return stages[static_cast<size_t>(stage)]; }
};

/// A vertex buffer that has passed its checks.
struct CheckedStream {
    BufferRecord* buffer = nullptr;
    uint32_t slot = 0, offset = 0, stride = 0;
};

/// A draw's arguments.
struct DrawCall {
    enum Kind : uint8_t { plain, indexed, listed, indirect };

    backend::DrawIndexed draw;  ///< A plain draw's vertices stand for its indices.
    Kind kind;
    std::optional<double> pixels;  ///< That it covers, once the GPU has counted them.
};

class InterpretedDraws;

enum class Interpreted : uint8_t {
    yes,
    no,
    failed,  ///< A fault has been reported.
    again,   ///< The pass has ended, so the draw must start over.
};

/// What the last draw made of the bound state. Each part is true while its Dirty bit is clear.
struct DrawState {
    std::array<ShaderRecord*, 2> shaders{};  ///< By Stage.
    bool writes = false;                     ///< Either writes to a u register.
    const pipeline::Pipeline* pipeline = nullptr;
    bool promised = false;               ///< It was not ready when it was recorded.
    bool interpreted = false;            ///< The interpreter's pipeline and bindings were recorded in its place.
    uint64_t vertices = 0, indices = 0;  ///< How many the bound buffers hold.
    bool instance_streams = false;
    uint32_t stream_count = 0;
    std::array<CheckedStream, max_vertex_buffers> streams;
    DrawCall call{};  ///< Kept only by a draw that takes the slower path.
};

/// The render pass that is being recorded.
struct OpenPass {
    bool open = false;
    bool sealed = false;  ///< No further draw may join it.
    bool counting = false;
    Targets targets;
    backend::RenderPass command{};
    uint32_t attachment_count = 0;
    std::array<backend::Attachment, max_targets + 1> attachments{};
};

/// A target's view and its size.
struct Surface {
    TextureRecord* texture = nullptr;
    const backend::View* view = nullptr;
    UsageRange usages;
    Format format = Format::none;
    uint32_t width = 0, height = 0, layers = 0;
};

/// A clear that waits to become the load action of a pass.
struct PendingClear {
    Surface surface;
    backend::Attachment attachment;
};

/// A slot of a batch's counters that adds to a query.
struct CounterUse {
    QueryRecord* query;
    uint32_t round, slot;
};

struct RecordedBatch : PromisedBatch {
    std::vector<CounterUse> counter_uses;
    uint64_t upload_bytes = 0;
};

inline backend::BufferRegion packed_at(const Slice& slice, const Packing& packing) {
    return {slice.buffer, slice.offset, packing.row_bytes, static_cast<uint32_t>(packing.slice_bytes())};
}

/// Where a box lies in the linear memory of a subresource.
backend::BufferRegion place_in(const BufferRecord& linear, const Box& box);

using OpenBackend = std::function<backend::Created<backend::Device>(const DeviceDesc&)>;

/// Device::create, on any implementation of the back-end interface.
Result<Device> open_device(const DeviceDesc& desc, const OpenBackend& open);

/// A function that returns false, null or nothing on a fault has reported it.
class ImmediateContext final : public Context {
public:
    ImmediateContext(Device::State& owner, uint64_t budget);
    ~ImmediateContext();
    static ImmediateContext& of(Context& context) { return static_cast<ImmediateContext&>(context); }

    /// Begins a call that records work. It may submit, so no Slice may be held across it. Only here does the context
    /// learn that a record was destroyed, so one that a call has found lasts for the rest of that call.
    ImmediateContext& enter(const char* name) {
        call = name;
        if (is_behind()) [[unlikely]]
            catch_up();
        return *this;
    }
    bool is_behind() const { return device.inbox.waiting() || ring.batch_bytes() > batch_upload_limit; }

    // errors.cpp
    bool fail(const Error& error);
    bool fail(ErrorCode code, fmt::string_view text, fmt::format_args arguments);
    template <typename... Arguments>
    [[gnu::cold, gnu::noinline]] bool fail(ErrorCode code, fmt::string_view text, const Arguments&... arguments) {
        return fail(code, text, fmt::format_args(fmt::make_format_args(arguments...)));
    }
    [[gnu::cold]] bool fail_stale(std::string_view what);
    [[gnu::cold]] bool fail_mapped(const BufferRecord& buffer);
    [[gnu::cold]] bool fail_mapped(const TextureRecord& texture);

    /// A live resource that is not mapped.
    BufferRecord* find(Buffer handle) {
        BufferRecord* buffer = device.buffers.find(handle);
        if (buffer && !buffer->maps) [[likely]]
            return buffer;
        buffer ? fail_mapped(*buffer) : fail_stale("buffer");
        return nullptr;
    }
    TextureRecord* find(Texture handle) {
        TextureRecord* texture = device.textures.find(handle);
        if (texture && !texture->maps) [[likely]]
            return texture;
        texture ? fail_mapped(*texture) : fail_stale("texture");
        return nullptr;
    }
    /// Valid until the texture's next view is made.
    ViewRecord* find_view(TextureRecord& texture, const TextureView& view, backend::ViewUse use, TextureShape shape) {
        const ViewKey key = view_key(view, use, shape);
        const auto found = std::partition_point(texture.views.begin(), texture.views.end(),
                                                [&](const ViewRecord& other) { return other.key < key; });
        if (found != texture.views.end() && found->key == key) [[likely]]
            return &*found;
        return create_view(texture, view, use, shape);
    }
    [[gnu::cold]] ViewRecord* create_view(TextureRecord& texture, const TextureView& view, backend::ViewUse use,
                                          TextureShape shape);
    bool check_range(const BufferRecord& buffer, uint32_t offset, uint64_t size);
    /// The size of a view that lies in the buffer or is empty.
    std::optional<uint32_t> check_view(const BufferRecord& buffer, const BufferView& view) {
        if (view.size == to_end && view.offset <= buffer.desc.size) return buffer.desc.size - view.offset;
        if (!check_range(buffer, view.offset, view.size == to_end ? 1 : view.size)) return {};
        return view.size;
    }
    bool check_readable(const TextureRecord& texture) {
        return !texture.desc.present_only || fail(ErrorCode::wrong_usage, "{} {}", name_of(texture), never_read);
    }
    bool check_subresource(const TextureRecord& texture, const Subresource& subresource);
    Slice allocate(uint32_t size) {
        const Slice slice = ring.allocate(size);
        if (!slice.buffer) [[unlikely]]
            fail(ErrorCode::out_of_memory, "no memory is left for an upload of {} bytes", size);
        return slice;
    }

    // batches.cpp

    void catch_up();
    /// Submits if enough has gathered, or if a readback should not wait for what comes next.
    void submit_if_due();
    /// Returns the fence of the last batch that has any work.
    uint64_t submit();
    void wait_for(uint64_t fence);
    /// Frees what the batches known to have completed were using.
    void reclaim();
    void receive_mail();
    /// Initialises new resources. Unlike the rest of the mail, that is safe in the middle of a call.
    void receive_arrivals();
    void bury(std::unique_ptr<Record> record);
    void release(Record& record);
    void open_batch(uint64_t fence);

    // creation.cpp
    void initialise(BufferRecord& buffer, const BufferRecord* staging);
    void initialise(TextureRecord& texture, const Arrival& arrival);

    // passes.cpp
    bool begin_pass();
    void end_pass();
    std::optional<Surface> find_surface(const TextureView& view, bool depth);
    /// Folds in the surface's pending clear where it can.
    backend::Attachment attach(const Surface& surface);
    void defer_clear(const Surface& surface, backend::Load load, backend::Load stencil_load, const Color& color);
    /// Runs a texture's pending clears, or all of them, ahead of the open pass.
    void run_clears(const TextureRecord* texture);
    /// Where a command goes that must keep its place among the draws.
    backend::CommandList& in_order() { return pass.open ? batch->draws : batch->commands; }

    // draws.cpp
    bool prepare_draw(const backend::DrawIndexed& draw, DrawCall::Kind kind, bool indexed);
    bool prepare_listed_draw(const backend::DrawIndexed& draw);  ///< For other files, since the above is inline.
    bool record_draw(const backend::Draw& draw);
    bool record_draw(const backend::DrawIndexed& draw);
    /// Records `current.call`, which is not indirect, and its indices.
    bool record_call();
    bool record_compiled_vertex_stage();
    bool prepare_pass();
    bool drop_bindings();
    ShaderRecord* find_shader(Stage stage, Shader handle);
    ShaderRecord* find_shader(Stage stage) { return find_shader(stage, bound.of(stage).shader); }
    /// The shader as it must be compiled for the u registers that are bound. Null after an error.
    pipeline::Shader* fit_to_storage(ShaderRecord& shader);
    bool record_pipeline();
    void set_pipeline(const pipeline::Pipeline& pipeline);
    bool check_vertex_buffers();
    bool record_vertex_buffers();
    bool record_index_buffer();
    backend::ScissoredViewport window(uint32_t index) const;
    void record_windows();
    void record_fixed_state(backend::SetFixedState state);
    bool check_instances(uint32_t first_instance, uint32_t instances);
    BufferRecord* use_arguments(Buffer handle, uint32_t offset, uint32_t words);
    bool rebase_indices();
    void record_indirect_draw(Buffer arguments, uint32_t offset, bool indexed);
    void begin_dispatch();
    template <typename Command>
    void record_dispatch(const Command& command);

    // ladder.cpp
    /// Records the best stand-in for a draw's own pipeline, or a promise of that. False drops the draw.
    bool climb_ladder(const pipeline::Key& key, const pipeline::Pipeline& own);
    bool take_generic(const pipeline::Key& key);
    /// Records a pipeline, ready or not. `stall` gives the cause if the batch comes to wait for it.
    bool take_pipeline(const pipeline::Key& key, const pipeline::Pipeline& pipeline, Stall stall);
    void bind_options(ShaderRecord& shader, const pipeline::Shader* chosen);
    bool may_skip();
    /// The next command in the list must be the SetPipeline to fill in.
    void promise(backend::CommandList& commands, const pipeline::Compilation<backend::Pipeline>& pending, Stall stall);
    bool prepare_setup(const DrawSetup& setup);

    // index_lists.cpp
    /// What the back end draws a topology as, with indices of 16 bits or more.
    static Topology listed_topology(Topology topology, bool last_vertex_provokes);
    /// Whether a draw needs what no back end does.
    bool needs_index_list(bool indexed) {
        return bound.topology > Topology::points || (indexed && bound.index_buffer.type == IndexType::uint8) ||
               (device.conventions == Conventions::opengl && last_vertex_provokes());
    }
    bool last_vertex_provokes();
    /// Without `indexed`, the indices count up from `first_index`.
    void draw_index_list(const backend::DrawIndexed& draw, bool indexed);
    void draw_index_list(Buffer arguments, uint32_t offset, bool indexed);
    bool record_index_list(const backend::DrawIndexed& draw);
    bool gather_indices(const backend::DrawIndexed& draw, bool indexed);
    const std::byte* read_on_cpu(Buffer handle, uint64_t offset, uint64_t size);

    // native_shaders.cpp
    /// For a draw with a native shader, before its pipeline is recorded.
    bool prepare_native(const pipeline::Key& key);
    /// Gives slots to the native shaders that have none yet, which may wait for the pipeline that they are in.
    bool learn_bindings(std::span<ShaderRecord* const> shaders, const pipeline::Compilation<backend::Pipeline>& first);
    /// MSL checks no bounds, so nothing can stand in for a buffer that is missing or short.
    bool check_native_buffer(const ShaderRecord& shader, const ShaderSlot& slot, uint32_t bytes);

    // opengl.cpp
    void tell_target_height();

    // bindings.cpp
    /// Brings the given parts of a shader's table up to date, and records the whole of it.
    bool record_bindings(ShaderRecord& shader, uint32_t parts, backend::CommandList& commands);
    bool check_constant_buffers(ShaderRecord& shader);
    bool upload_uniforms(ConstantSlot& slot, backend::Binding& binding);
    bool bind_views(ShaderRecord& shader);
    bool bind_samplers(ShaderRecord& shader);

    bool bind_texture(const ShaderRecord& shader, const ShaderSlot& slot, const ViewSlot& held,
                      backend::Binding& binding);
    bool bind_buffer(const ShaderRecord& shader, const ShaderSlot& slot, const ViewSlot& held,
                     backend::Binding* bindings);
    bool bind_nothing(const ShaderRecord& shader, const ShaderSlot& slot, const ViewSlot& held,
                      backend::Binding* bindings);
    BufferRecord* counter_of(BufferRecord& buffer);
    /// Adds a buffer to the open scope. `as` holds the Dirty bits to set when it moves.
    bool use(BufferRecord& buffer, Access access, uint32_t as) {
        buffer.bound_as |= as;
        buffer.last_use = batch->fence;
        const bool known = buffer.desc.memory == Memory::dynamic || buffer.usage.scope_read == hazards.scope();
        return (access == Access::read && known) || track(buffer, access);
    }
    bool track(BufferRecord& buffer, Access access);

    // unbound.cpp
    [[gnu::cold]] bool make_default_sampler(bool compares);
    /// What fills a slot on a device that cannot leave it empty.
    const ViewSlot* placeholder(const ShaderSlot& slot);

    // copies.cpp
    /// Readies a resource for a transfer, by running its pending clears and ending the open pass if they conflict.
    UsageRange settle(BufferRecord& buffer, Access access);
    UsageRange settle(TextureRecord& texture, const UsageRange& range, Access access);
    template <typename Command>
    void transfer(const Command& command, const UsageRange& read, const UsageRange& written) {
        hazards.order(backend::transfer_work, read, written, batch->commands);
        batch->commands.push(command);
    }
    /// Begins a call that writes a resource on the GPU, and refuses one that only the CPU writes.
    template <typename Resource>
    bool begin_write(const Resource& resource);
    void copy_bytes(BufferRecord& to, uint32_t to_offset, BufferRecord& from, uint32_t from_offset, uint32_t size);
    void copy_to_linear(BufferRecord& to, const backend::BufferRegion& place, TextureRecord& from,
                        const backend::TextureRegion& region);
    /// Checks a box against a mip, and fills in its sizes.
    std::optional<Box> check_box(const TextureRecord& texture, uint32_t mip, Box box);
    bool copy_texels(TextureRecord& to, const Subresource& to_part, const Origin& at, TextureRecord& from,
                     const Subresource& from_part, const Box& box);
    /// Copies or resolves the first subresource over a texture of the same size and format, releases that to another
    /// device, and submits. Returns the fence at which it is done, or zero. The bound state stays as it is.
    uint64_t hand_over(Texture source, const backend::Texture& frame);

    // maps.cpp
    Mapping map_buffer(Buffer handle, Map mode);
    Mapping open_map(BufferRecord& storage, Map mode);
    Mapping hand_out(BufferRecord& storage, Map mode, std::byte* data);
    std::byte* map_for_reading(BufferRecord& storage, Map mode);
    std::byte* map_for_writing(BufferRecord& storage, Map mode);
    bool check_single_sample(const TextureRecord& texture);
    BufferRecord* mirror_of(BufferRecord& storage);
    void close_map(BufferRecord& storage);
    /// Gives a dynamic buffer memory that the GPU is not using.
    bool make_writable(BufferRecord& buffer, bool keep_contents);
    void move_to(BufferRecord& buffer, const Slice& slice);
    void evict_tenants();
    /// Writes a range of a Memory::gpu buffer from the ring.
    void upload(BufferRecord& buffer, uint32_t offset, const Slice& from, uint32_t size);
    void upload(TextureRecord& texture, uint32_t mip, uint32_t layer, const Box& box,
                const backend::BufferRegion& from);
    bool can_displace(const BufferRecord& buffer, uint32_t size) const;
    void displace(BufferRecord& buffer, const Slice& slice, uint32_t offset, uint32_t size);
    void return_displaced();
    BufferRecord* linear_of(const Subresource& subresource);

    // queries.cpp
    QueryRecord* find(Query handle);
    void record_counting();
    void record_timestamp(QueryRecord& query);
    uint32_t add_counter(QueryType type) { return batch->counters[static_cast<size_t>(type)]++; }
    void read_counters(const RecordedBatch& done);

    // Those that every draw reads come first.
    Device::State& device;
    uint32_t dirty = dirty_everything;
    const char* call = "";
    std::unique_ptr<RecordedBatch> batch;
    const uint64_t batch_upload_limit;
    DrawState current;
    Statistics totals;
    HazardTracker hazards;
    UploadRing ring;
    BulkCopier copier;
    OpenPass pass;
    std::array<std::shared_ptr<backend::Sampler>, 2> default_samplers;  ///< The second compares.
    BoundState bound;

    std::optional<Error>* captured_error = nullptr;  ///< Where faults go instead, in a call that returns a Result.
    std::unique_ptr<InterpretedDraws> interpreter;   ///< Null if it is off.
    backend::CommandList scratch;
    std::vector<Format> storage_formats;
    std::vector<uint32_t> given_indices, listed_indices;
    std::map<uint32_t, ViewSlot> placeholders;
    std::vector<PendingClear> clears;
    std::vector<BufferRecord*> tenants;    ///< Dynamic buffers whose contents are in the ring.
    std::vector<BufferRecord*> displaced;  ///< Other buffers whose contents are there until the open pass ends.
    uint64_t evicted_at_turn = 0;
    std::vector<QueryRecord*> active_queries;
    std::vector<uint64_t> counter_values;
    std::vector<BoundState> pushed_states;
    uint32_t label_depth = 0;
    MetalStage drawing_with = MetalStage::vertex;  ///< What the draw that is being recorded needs as its vertex shader.
    std::chrono::steady_clock::time_point frame_start = std::chrono::steady_clock::now();

    bool readback_recorded = false;
    uint64_t staged_bytes = 0, buried_bytes = 0;  ///< In this batch.
    uint64_t upload_bytes_in_flight = 0;
    std::vector<std::unique_ptr<RecordedBatch>> in_flight, spare_batches;
    std::array<uint64_t, 3> frame_fences{};  ///< Of the frames in flight, by frame number.
    std::vector<Arrival> arrivals;
    std::vector<std::unique_ptr<Record>> departures;
    std::vector<std::pair<uint64_t, std::unique_ptr<Record>>> graveyard;  ///< Each with the last fence that may use it.
};

}  // namespace planish::context
