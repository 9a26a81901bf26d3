/// Draws that no back end can make: fans, loops, 8-bit indices, and flat shading from a primitive's last vertex. Each
/// becomes a list of 32-bit indices in the upload ring.
#include <cstring>
#include <numeric>

#include "context/vertex_input.h"

namespace planish::context {
namespace {

constexpr uint32_t max_listed_vertices = 1 << 24;
constexpr uint32_t restart_index = ~0U;

Topology list_topology(Topology topology) {
    switch (topology) {
    case Topology::points: return Topology::points;
    case Topology::lines:
    case Topology::line_strip:
    case Topology::line_loop: return Topology::lines;
    default: return Topology::triangles;
    }
}

bool is_list(Topology topology) {
    return list_topology(topology) == topology;
}

/// Appends each primitive of a run with its provoking vertex first and its winding kept. The provoking vertices are
/// those of table 13.2 of OpenGL 4.6.
void list_primitives(Topology topology, std::span<const uint32_t> run, bool last, std::vector<uint32_t>& list) {
    const auto line = [&](size_t a, size_t b) { list.insert(list.end(), {run[last ? b : a], run[last ? a : b]}); };
    const auto triangle = [&](size_t a, size_t b, size_t c) { list.insert(list.end(), {run[a], run[b], run[c]}); };
    for (size_t i = 0; i < run.size(); ++i) {
        switch (topology) {
        case Topology::points: list.push_back(run[i]); break;
        case Topology::lines:
            if (i % 2 == 1) line(i - 1, i);
            break;
        case Topology::line_strip:
        case Topology::line_loop:
            if (i >= 1) line(i - 1, i);
            if (i >= 1 && i + 1 == run.size() && topology == Topology::line_loop) line(i, 0);
            break;
        case Topology::triangles:
            if (i % 3 == 2) last ? triangle(i, i - 2, i - 1) : triangle(i - 2, i - 1, i);
            break;
        case Topology::triangle_strip:
            if (const size_t odd = i % 2; i >= 2)
                last ? triangle(i, i - 2 + odd, i - 1 - odd) : triangle(i - 2, i - 1 + odd, i - odd);
            break;
        default:
            if (i >= 2) last ? triangle(i, 0, i - 1) : triangle(i - 1, i, 0);
            break;
        }
    }
}

template <typename Index>
void widen_indices(const std::byte* from, bool restarts, std::vector<uint32_t>& indices) {
    for (uint32_t& wide : indices) {
        Index index;
        std::memcpy(&index, from, sizeof index);
        from += sizeof index;
        wide = restarts && index == static_cast<Index>(restart_index) ? restart_index : index;
    }
}

}  // namespace

Topology VertexInput::listed_topology(Topology topology, bool last_vertex_provokes) {
    return topology > Topology::points || last_vertex_provokes ? list_topology(topology) : topology;
}

// A Memory::gpu buffer is read through its mirror, so only the first draw after a write waits.
const std::byte* VertexInput::read_on_cpu(Buffer handle, uint64_t offset, uint64_t size) {
    BufferRecord* buffer = check_.find(handle);
    if (!buffer) return nullptr;
    if (offset + size > buffer->desc.size)
        return check_.fail(ErrorCode::out_of_bounds, "it reads {} bytes of {}, which holds {}", offset + size,
                           name_of(*buffer), buffer->desc.size);
    const std::byte* bytes = uploads_.map_for_reading(*buffer, Map::read);
    return bytes ? bytes + offset : nullptr;
}

bool VertexInput::gather_indices(const backend::DrawIndexed& draw, bool indexed) {
    if (draw.indices > max_listed_vertices) {
        return check_.fail(ErrorCode::out_of_bounds,
                           "a fan, loop, flat-shaded or 8-bit draw takes at most {} vertices; split it",
                           max_listed_vertices);
    }
    given_indices_.resize(draw.indices);
    if (!indexed) {
        std::iota(given_indices_.begin(), given_indices_.end(), draw.first_index);
        return true;
    }

    const IndexBufferState& state = state_.bound.index_buffer;
    if (!state.buffer)
        return check_.fail(ErrorCode::missing_index_buffer, "no index buffer is set; call set_index_buffer");
    const uint64_t size = state.type == IndexType::uint8 ? 1 : state.type == IndexType::uint16 ? 2 : 4;
    const std::byte* bytes = read_on_cpu(state.buffer, state.offset + draw.first_index * size, draw.indices * size);
    if (!bytes) return false;
    const auto widen = size == 1   ? widen_indices<uint8_t>
                       : size == 2 ? widen_indices<uint16_t>
                                   : widen_indices<uint32_t>;
    widen(bytes, !is_list(state_.bound.topology), given_indices_);
    return true;
}

std::optional<backend::DrawIndexed> VertexInput::list_indices(const backend::DrawIndexed& draw, bool indexed,
                                                              bool last) {
    if (!gather_indices(draw, indexed)) return {};
    const Topology topology = state_.bound.topology;
    listed_indices_.clear();
    for (auto first = given_indices_.begin(); first != given_indices_.end();) {
        const auto end =
            is_list(topology) ? given_indices_.end() : std::find(first, given_indices_.end(), restart_index);
        list_primitives(topology, {first, end}, last, listed_indices_);
        first = end + (end != given_indices_.end());
    }
    listed_vertices_ = indexed ? 0 : uint64_t{draw.first_index} + draw.indices;
    return {{static_cast<uint32_t>(listed_indices_.size()), draw.instances, 0, draw.base_vertex, draw.first_instance}};
}

bool VertexInput::record_index_list(const backend::DrawIndexed& draw) {
    if (!check_vertices(listed_vertices_)) return false;
    const Slice slice = batches_.allocate(draw.indices * sizeof(uint32_t));
    if (!slice.buffer) return false;
    std::copy(listed_indices_.begin(), listed_indices_.end(), reinterpret_cast<uint32_t*>(slice.data));
    batches_.draws().push(backend::SetIndexBuffer{slice.buffer, slice.offset, IndexType::uint32});
    state_.dirty |= dirty_index_buffer;
    return record_instances(draw);
}

}  // namespace planish::context
