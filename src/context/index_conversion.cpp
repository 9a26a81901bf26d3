#include "context/index_conversion.h"

#include <algorithm>
#include <cstring>

namespace planish::context {
namespace {

/// From the first index to the last, as hexadecimal digits.
constexpr uint32_t pack_corners(std::string_view digits) {
    uint32_t packed = 0;
    for (size_t i = 0; i < digits.size(); ++i)
        packed |= uint32_t(digits[i] >= 'A' ? digits[i] - 'A' + 10 : digits[i] - '0') << 4 * i;
    return packed;
}

constexpr PrimitiveRule rule_of(uint32_t least, uint32_t step, std::string_view even, std::string_view odd = {},
                                std::string_view closing = {}) {
    return {least,
            step,
            static_cast<uint32_t>(even.size()),
            pack_corners(even),
            pack_corners(odd.empty() ? even : odd),
            pack_corners(closing)};
}

/// By Topology, with the first and with the last vertex provoking, from table 13.2 of OpenGL 4.6's compatibility
/// profile. Quads follow the convention.
constexpr PrimitiveRule primitive_rules[][2] = {
    {rule_of(3, 3, "210"), rule_of(3, 3, "021")},
    {rule_of(3, 1, "210", "201"), rule_of(3, 1, "021", "012")},
    {rule_of(2, 2, "10"), rule_of(2, 2, "01")},
    {rule_of(2, 1, "10"), rule_of(2, 1, "01")},
    {rule_of(1, 1, "0"), rule_of(1, 1, "0")},
    {rule_of(3, 1, "10F"), rule_of(3, 1, "0F1")},
    {rule_of(2, 1, "10", {}, "0F"), rule_of(2, 1, "01", {}, "F0")},
    {rule_of(4, 4, "321310"), rule_of(4, 4, "032021")},
    {rule_of(4, 2, "320301"), rule_of(4, 2, "013032")},
    {rule_of(3, 1, "F10"), rule_of(3, 1, "F10")},
    {rule_of(4, 4, "21"), rule_of(4, 4, "12")},
    {rule_of(4, 1, "21"), rule_of(4, 1, "12")},
    {rule_of(6, 6, "531"), rule_of(6, 6, "153")},
    {rule_of(6, 2, "531", "513"), rule_of(6, 2, "153", "135")},
};

/// Likewise from Topology::lines_adjacency on, with the adjacent vertices, from its table 10.1.
constexpr PrimitiveRule adjacency_rules[][2] = {
    {rule_of(4, 4, "3210"), rule_of(4, 4, "3210")},
    {rule_of(4, 1, "3210"), rule_of(4, 1, "3210")},
    {rule_of(6, 6, "543210"), rule_of(6, 6, "543210")},
    {rule_of(6, 2, "5D3E12", "521E3D"), rule_of(6, 2, "5D3E12", "3D521E")},
};

/// Moves the first index of each line or triangle to its end.
uint32_t rotate_corners(uint32_t packed, uint32_t corners) {
    const uint32_t size = std::min(corners, 3U);
    uint32_t rotated = 0;
    for (uint32_t i = 0; i < corners; ++i) {
        const uint32_t from = i - i % size + (i + 1) % size;
        rotated |= (packed >> 4 * from & 0xF) << 4 * i;
    }
    return rotated;
}

constexpr uint32_t vertices_per_thread = 64;

}  // namespace

PrimitiveRule primitive_rule(Topology topology, bool last_vertex_provokes) {
    return primitive_rules[static_cast<size_t>(topology)][last_vertex_provokes];
}

PrimitiveRule assembly_rule(Topology topology, bool last_vertex_provokes, bool adjacency) {
    if (adjacency && topology >= Topology::lines_adjacency) {
        const size_t row = static_cast<size_t>(topology) - static_cast<size_t>(Topology::lines_adjacency);
        return adjacency_rules[row][last_vertex_provokes];
    }
    PrimitiveRule rule = primitive_rule(topology, last_vertex_provokes);
    if (!last_vertex_provokes) return rule;
    for (uint32_t* packed : {&rule.even, &rule.odd, &rule.closing}) *packed = rotate_corners(*packed, rule.corners);
    return rule;
}

PrimitiveRule outline_rule(Topology topology, Fill fill) {
    const bool edges = fill == Fill::lines;
    switch (topology) {
    case Topology::triangle_strip: return rule_of(3, 1, edges ? "211002" : "210");
    case Topology::triangle_fan: return rule_of(3, 1, edges ? "F1100F" : "F10");
    case Topology::quads: return rule_of(4, 4, edges ? "32211003" : "3210");
    case Topology::quad_strip: return rule_of(4, 2, edges ? "32200113" : "3201");
    case Topology::polygon: return primitive_rule(edges ? Topology::line_loop : Topology::points, false);
    case Topology::triangles_adjacency: return rule_of(6, 6, edges ? "533115" : "531");
    case Topology::triangle_strip_adjacency: return rule_of(6, 2, edges ? "533115" : "531");
    default: return rule_of(3, 3, edges ? "211002" : "210");
    }
}

Topology list_topology(Topology topology) {
    const uint32_t corners = primitive_rule(topology, false).corners;
    return corners == 1 ? Topology::points : corners == 2 ? Topology::lines : Topology::triangles;
}

uint32_t convert_indices(const IndexConversion& conversion, const std::byte* source, uint32_t* list) {
    const auto index_at = [&](uint32_t position) {
        if (!conversion.index_size) return position;
        const uint64_t number = uint64_t{conversion.first} + position;
        uint32_t index = 0;
        if (number < conversion.available)
            std::memcpy(&index, source + conversion.offset + number * conversion.index_size, conversion.index_size);
        return index;
    };
    const auto ends_run = [&](uint32_t position) {
        return position == conversion.count || (conversion.restarts && index_at(position) == conversion.restart_index);
    };
    const PrimitiveRule& rule = conversion.rule;
    uint32_t written = 0, start = 0;
    const auto place_of = [&](uint32_t back, uint32_t position) {
        switch (back) {
        case adjacent_behind: return position - (position + 1 - start == rule.least ? 4 : 7);
        case adjacent_ahead: return position + !(ends_run(position + 1) || ends_run(position + 2));
        case first_of_run: return start;
        default: return position - back;
        }
    };
    const auto emit = [&](uint32_t corners, uint32_t position) {
        for (uint32_t i = 0; i < rule.corners; ++i)
            list[written++] = index_at(place_of(corners >> 4 * i & 0xF, position));
    };
    for (uint32_t position = 0; position < conversion.count; ++position) {
        if (ends_run(position)) {
            start = position + 1;
            continue;
        }
        const uint32_t length = position + 1 - start;
        if (length < rule.least || (length - rule.least) % rule.step) continue;
        emit((length - rule.least) / rule.step % 2 ? rule.odd : rule.even, position);
        if (rule.closing && ends_run(position + 1)) emit(rule.closing, position);
    }
    return written;
}

// Each thread takes a stretch of vertices. With restarts, where its run began and where its output goes depend on all
// that comes before, so then there is one group, whose threads tell each other.
const std::string_view index_kernel_hlsl = R"(
    cbuffer Conversion : register(b0) {
        uint least, stride, corners, even, odd, closing;
        uint index_size, restarts, restart_index, offset, available;
        uint given_count, given_instances, given_first, given_base_vertex, given_first_instance;
        uint is_indirect, arguments_offset, list_offset, capacity;
        uint threads;
    };
    ByteAddressBuffer source : register(t0);
    ByteAddressBuffer arguments : register(t1);
    RWByteAddressBuffer list : register(u0);
    groupshared uint starts[64], sizes[64];
    static uint count, first;

    uint argument(uint number) { return arguments.Load(arguments_offset + 4 * number); }

    uint index_at(uint position) {
        if (index_size == 0) return position;
        if (first >= available || position >= available - first) return 0;
        uint at = offset + (first + position) * index_size;
        uint bits = source.Load(at & ~3u) >> 8 * (at & 3);
        if ((at & 3) + index_size > 4) bits |= source.Load((at & ~3u) + 4) << (32 - 8 * (at & 3));
        return bits & (0xFFFFFFFFu >> (32 - 8 * index_size));
    }

    bool ends_run(uint position) { return position == count || (restarts && index_at(position) == restart_index); }

    void emit(uint packed, uint position, uint start, uint written) {
        for (uint i = 0; i < corners; ++i) {
            uint back = (packed >> 4 * i) & 15, place = position - back;
            if (back == 13) place = position - (position + 1 - start == least ? 4 : 7);
            if (back == 14) place = position + !(ends_run(position + 1) || ends_run(position + 2));
            if (back == 15) place = start;
            list.Store(4 * (list_offset + 5 + written + i), index_at(place));
        }
    }

    uint walk(uint begin, uint end, uint start, uint written, bool writes) {
        for (uint position = begin; position < end; ++position) {
            if (ends_run(position)) start = position + 1;
            uint vertices = position + 1 - start;
            if (vertices < least || (vertices - least) % stride != 0) continue;
            if (writes) emit((vertices - least) / stride % 2 ? odd : even, position, start, written);
            written += corners;
            if (closing == 0 || !ends_run(position + 1)) continue;
            if (writes) emit(closing, position, start, written);
            written += corners;
        }
        return written;
    }

    uint indices_before(uint position) { return position < least ? 0 : ((position - least) / stride + 1) * corners; }

    [numthreads(64, 1, 1)] void main(uint id : SV_DispatchThreadID, uint lane : SV_GroupIndex) {
        count = is_indirect ? min(argument(0), given_count) : given_count;
        first = is_indirect ? argument(2) : given_first;
        uint share = (count + threads - 1) / threads;
        uint begin = min(id * share, count), end = min(begin + share, count);

        uint start = 0, i;
        for (i = begin; restarts && i < end; ++i) {
            if (ends_run(i)) start = i + 1;
        }
        starts[lane] = start;
        GroupMemoryBarrierWithGroupSync();
        start = 0;
        for (i = 0; restarts && i < lane; ++i) start = max(start, starts[i]);
        sizes[lane] = 0;
        if (restarts) sizes[lane] = walk(begin, end, start, 0, false);
        GroupMemoryBarrierWithGroupSync();

        uint written = indices_before(begin);
        uint total = indices_before(count) + (closing != 0 && count >= least ? corners : 0);
        if (restarts) {
            total = 0;
            for (i = 0; i < 64; ++i) {
                if (i == lane) written = total;
                total += sizes[i];
            }
        }
        walk(begin, end, start, written, true);
        for (i = total + id; !is_indirect && i < capacity; i += threads) list.Store(4 * (list_offset + 5 + i), 0);
        if (id != 0) return;

        uint4 rest = uint4(given_instances, list_offset + 5, given_base_vertex, given_first_instance);
        if (is_indirect) rest.xzw = uint3(argument(1), argument(index_size ? 3 : 2), argument(index_size ? 4 : 3));
        list.Store(4 * list_offset, total);
        list.Store4(4 * list_offset + 4, rest);
    })";

uint32_t index_kernel_groups(const IndexConversion& conversion) {
    return conversion.restarts ? 1 : conversion.count / (index_kernel_threads * vertices_per_thread) + 1;
}

}  // namespace planish::context
