#include "context/index_lists.h"

#include <bit>
#include <cstring>

#include "context/polygon_modes.h"

namespace planish::context {
namespace {

constexpr uint32_t max_listed_vertices = 1 << 24;

constexpr uint32_t block_words = 1 << 18, most_kept_words = 1 << 24;
/// It also bounds the number of lists.
constexpr uint32_t list_alignment_words = 64;

uint32_t all_bits_of(IndexType type) {
    return type == IndexType::uint8 ? UINT8_MAX : type == IndexType::uint16 ? UINT16_MAX : UINT32_MAX;
}

/// A view must start on a boundary, so `offset` loses what the binding takes over.
backend::Binding bind_from(const BufferRecord& buffer, uint32_t& offset, uint64_t bytes) {
    const uint32_t skipped = std::min(offset, buffer.desc.size - 1) & ~(UploadRing::alignment - 1);
    offset -= skipped;
    const uint64_t size = std::min<uint64_t>(round_up<uint64_t>(offset + bytes + 1, 4), buffer.padded_size() - skipped);
    return {buffer.at.buffer, buffer.at.offset + skipped, static_cast<uint32_t>(size)};
}

}  // namespace

bool IndexLists::restarts() const {
    const Restart restart = state_.bound.assembly.restart;
    const PrimitiveRule rule = primitive_rule(state_.bound.topology, false);
    const bool is_list = rule.step == rule.least;
    return restart == Restart::always || (restart == Restart::strips && !is_list);
}

bool IndexLists::restarts_differently() const {
    const BoundState& bound = state_.bound;
    const bool is_strip = bound.topology == Topology::triangle_strip || bound.topology == Topology::line_strip;
    const uint32_t all_bits = all_bits_of(bound.index_buffer.type);
    // No buffer holds so many vertices that the last 32-bit index names one.
    if (!restarts()) return is_strip && all_bits != UINT32_MAX;
    return !is_strip || bound.assembly.restart_index.value_or(all_bits) != all_bits;
}

bool IndexLists::describe_indices(IndexConversion& conversion, Sources& sources) {
    const BoundState& bound = state_.bound;
    const auto [handle, type, offset] = bound.index_buffer;
    if (!handle) return check_.fail(ErrorCode::missing_index_buffer, "no index buffer is set; call set_index_buffer");
    BufferRecord* buffer = sources[0] = check_.find(handle);
    if (!buffer) return false;
    conversion.index_size = std::bit_width(all_bits_of(type)) / 8;
    conversion.offset = std::min(offset, buffer->desc.size);
    conversion.available = (buffer->desc.size - conversion.offset) / conversion.index_size;
    conversion.restarts = restarts();
    if (conversion.restarts) conversion.restart_index = bound.assembly.restart_index.value_or(all_bits_of(type));
    return true;
}

std::optional<uint32_t> IndexLists::vertices_held() {
    const BoundState& bound = state_.bound;
    const ShaderRecord* shader = check_.peek(bound.stages[static_cast<size_t>(Stage::vertex)].shader);
    const LayoutRecord* layout = state_.device.layouts.find(bound.layout);
    if (!shader || !layout) return {};
    std::optional<uint32_t> most;
    for (const VertexAttribute& attribute : *layout->layout) {
        const auto is_fed = [&](const Varying& input) {
            return input.semantic == attribute.semantic && input.index == attribute.index;
        };
        const VertexBufferState& stream = bound.vertex_buffers[attribute.slot];
        const BufferRecord* buffer = check_.peek(stream.buffer);
        if (buffer && stream.stride && !attribute.instance_step &&
            std::ranges::any_of(shader->reflection().inputs, is_fed))
            most = std::max(most.value_or(0), buffer->desc.size / stream.stride + 1);
    }
    return most;
}

/// Makes the request direct if the CPU has its arguments, or if only they can tell how long the list must be.
bool IndexLists::describe_arguments(DrawRequest& request, IndexConversion& conversion, Sources& sources) {
    const BufferView view = *request.arguments;
    BufferRecord* buffer = check_.find(view.buffer);
    if (!buffer || !check_.range(*buffer, view.offset, view.size)) return false;
    if (view.offset % 4)
        return check_.fail(ErrorCode::misaligned, "the offset of indirect arguments must be a multiple of 4");
    const std::optional<uint32_t> most = request.indexed ? conversion.available : vertices_held();
    if (!buffer->on_cpu().empty() || !most) {
        const std::byte* bytes =
            buffer->on_cpu().empty() ? uploads_.map_for_reading(*buffer, Map::read) : buffer->on_cpu().data();
        if (!bytes) return false;
        std::memcpy(&request.draw, bytes + view.offset, view.size);
        if (buffer->desc.persistent) buffer->mirror.reset();
        if (!request.indexed) request.draw.first_instance = std::exchange(request.draw.base_vertex, 0);
        request.arguments.reset();
        return true;
    }
    sources[1] = buffer;
    conversion.is_indirect = true;
    conversion.arguments_offset = view.offset;
    conversion.count = std::min(*most, max_listed_vertices);
    return true;
}

std::optional<IndexLists::Listed> IndexLists::convert(DrawRequest request, const PrimitiveRule& rule, bool exact) {
    const BoundState& bound = state_.bound;
    IndexConversion conversion{rule};
    Sources sources{};
    const Buffer indices = request.indexed ? bound.index_buffer.buffer : Buffer();
    if (request.indexed && !describe_indices(conversion, sources)) return {};
    if (request.arguments && !describe_arguments(request, conversion, sources)) return {};
    backend::DrawIndexed& draw = request.draw;
    if (draw.indices > max_listed_vertices) {
        return check_.fail(ErrorCode::out_of_bounds,
                           "a draw whose indices are converted takes at most {} vertices; split it",
                           max_listed_vertices);
    }
    if (request.indexed && draw.indices && uint64_t{draw.first_index} + draw.indices > conversion.available) {
        check_.tolerate(Habit::index_overrun, ErrorCode::out_of_bounds,
                        "it reads past the {} indices of the index buffer, so the rest are zero", conversion.available);
    }
    if (!request.arguments) {
        // Without indices, a longer list begins with the shorter, unless it is a loop.
        const bool shares = !request.indexed && !conversion.rule.closing;
        conversion.count = shares ? std::bit_ceil(draw.indices) : draw.indices;
        conversion.first = request.indexed ? draw.first_index : 0;
        if (!request.indexed) draw.base_vertex = static_cast<int32_t>(draw.first_index);
    }

    // Where only the kernel learns how long the list is, triangles of no area fill it up. Other primitives might show.
    const bool on_gpu = request.arguments || (request.indexed && sources[0]->on_cpu().empty());
    const bool pads = !exact && conversion.rule.corners >= 3 && !bound.fixed.raster.wireframe &&
                      !has_polygon_modes(bound.fixed.raster);
    const bool is_indirect = request.arguments || (on_gpu && conversion.restarts && !pads);
    if (is_indirect) {
        conversion.instances = draw.instances;
        conversion.base_vertex = draw.base_vertex;
        conversion.first_instance = draw.first_instance;
    }
    const Buffer arguments = request.arguments ? request.arguments->buffer : Buffer();
    Key key{indices.index, indices.generation, arguments.index, arguments.generation};
    std::memcpy(&key[4], &conversion, sizeof conversion);
    const List* list = find(key, conversion, sources, on_gpu);
    if (!list) return {};

    const uint64_t vertices = request.indexed || request.arguments ? 0 : uint64_t{draw.first_index} + draw.indices;
    draw.indices = request.indexed ? list->indices : conversion.rule.indices_for(draw.indices);
    draw.first_index = list->offset;
    Listed listed{list->buffer, {draw, true}, vertices};
    if (is_indirect)
        listed.request.arguments = {list->buffer, 4 * (list->offset - list_argument_words), 4 * list_argument_words};
    return listed;
}

/// Differs whenever the contents may.
uint64_t IndexLists::version_of(BufferRecord* buffer) {
    if (!buffer) return 0;
    if (buffer->desc.memory == Memory::dynamic) return buffer->cpu_writes;
    passes_.settle(*buffer, Access::read);
    return buffer->desc.persistent ? ++unknown_versions_ : buffer->usage.written;
}

const IndexLists::List* IndexLists::find(const Key& key, const IndexConversion& conversion, const Sources& sources,
                                         bool on_gpu) {
    const std::array versions{version_of(sources[0]), version_of(sources[1])};
    if (const auto known = lists_.find(key); known != lists_.end() && known->second.versions == versions)
        return &known->second;
    std::optional<List> list = allocate(on_gpu ? Memory::gpu : Memory::dynamic,
                                        static_cast<uint32_t>(conversion.rule.indices_for(conversion.count)));
    if (!list || (on_gpu && !run_kernel(conversion, sources, *list))) return nullptr;
    if (!on_gpu) {
        auto* words = reinterpret_cast<uint32_t*>(check_.find(list->buffer)->at.data);
        const std::byte* source = sources[0] ? sources[0]->on_cpu().data() : nullptr;
        list->indices = convert_indices(conversion, source, words + list->offset);
    }
    list->versions = versions;
    return &(lists_[key] = *list);
}

std::optional<IndexLists::List> IndexLists::allocate(Memory memory, uint32_t indices) {
    const uint32_t words = round_up(list_argument_words + indices, list_alignment_words);
    auto block =
        std::find_if(blocks_.rbegin(), blocks_.rend(), [&](const Block& each) { return each.memory == memory; });
    if (block == blocks_.rend() || block->words - block->used < words) {
        const Device device = state_.device.borrow();
        const uint32_t size = std::max(words, block_words);
        for (; !blocks_.empty() && words_ + size > most_kept_words; blocks_.pop_front()) {
            const Block& oldest = blocks_.front();
            std::erase_if(lists_, [&](const auto& entry) { return entry.second.buffer == oldest.buffer; });
            device.destroy(oldest.buffer);
            words_ -= oldest.words;
        }
        const Result<Buffer> made = device.create_buffer({.size = 4 * size, .memory = memory, .label = "index lists"});
        if (!made) return check_.fail(made.error());
        uploads_.receive_arrivals();
        blocks_.push_back({*made, memory, size, 0});
        words_ += size;
        block = blocks_.rbegin();
    }
    const uint32_t offset = std::exchange(block->used, block->used + words);
    return List{block->buffer, offset + list_argument_words, indices};
}

bool IndexLists::run_kernel(IndexConversion conversion, const Sources& sources, const List& list) {
    for (const BufferRecord* source : sources) {
        if (source && source->desc.memory == Memory::readback) {
            return check_.fail(ErrorCode::wrong_usage, "{} cannot be read by a draw; create it with Memory::gpu",
                               name_of(*source));
        }
    }
    const Shader handle = shaders_.find(Stage::compute, std::string(index_kernel_hlsl), "index lists");
    ShaderRecord* kernel = state_.device.shaders.find(handle);
    const Slice constants = kernel ? batches_.allocate(UploadRing::alignment) : Slice();
    if (!constants.buffer || !check_.complete(*kernel)) return false;
    const auto& compilation = state_.device.pipelines.find_compute(kernel->shader);
    const bool ready = compilation->ready();
    if (ready && !compilation->value()) return check_.fail(compilation->value().error());

    // A slot that the conversion does not read still needs a buffer.
    BufferRecord& block = *check_.find(list.buffer);
    std::array<backend::Binding, 2> inputs;
    inputs.fill({constants.buffer, constants.offset, UploadRing::alignment});
    if (sources[0])
        inputs[0] = bind_from(*sources[0], conversion.offset, uint64_t{conversion.available} * conversion.index_size);
    if (sources[1]) inputs[1] = bind_from(*sources[1], conversion.arguments_offset, 4 * list_argument_words);
    conversion.list_offset = list.offset - list_argument_words;
    conversion.capacity = list.indices;
    const backend::Binding output{block.at.buffer, 0, block.desc.size};
    if (std::max(inputs[0].size, output.size) > state_.device.backend->info().max_buffer_view_size)
        return check_.fail(ErrorCode::out_of_bounds, "these indices are too many for this device to convert");
    const uint32_t groups = index_kernel_groups(conversion), threads = groups * index_kernel_threads;
    std::memcpy(constants.data, &conversion, sizeof conversion);
    std::memcpy(constants.data + sizeof conversion, &threads, sizeof threads);

    backend::CommandList& commands = batches_.commands();
    // Each call may add a barrier, so the second source is ordered both before the kernel and beside it.
    const auto read = [&](BufferRecord* source) {
        return source ? passes_.settle(*source, Access::read) : UsageRange();
    };
    const UsageRange indices = read(sources[0]), arguments = read(sources[1]);
    batches_.hazards.order(backend::compute_work, arguments, {}, commands);
    batches_.hazards.order(backend::compute_work, indices, UsageRange::of(block.usage), commands);
    batches_.hazards.order(backend::compute_work, arguments, {}, commands);
    if (!ready) batches_.promise(commands, {compilation, {.shader = kernel->label(), .cause = StallCause::compute}});
    commands.push(backend::SetPipeline{ready ? compilation->value()->get() : nullptr});
    const auto count = static_cast<uint32_t>(kernel->table.size());
    auto* bindings = commands.push<backend::Binding>(backend::Bind{Stage::compute, count}, count);
    bindings[kernel->constants[0].index] = {constants.buffer, constants.offset, kernel->constants[0].size};
    for (const ShaderSlot& slot : kernel->views)
        bindings[slot.index] = slot.kind == ResourceKind::rw_buffer ? output : inputs[slot.slot];
    commands.push(backend::Dispatch{groups, 1, 1});
    return true;
}

}  // namespace planish::context
