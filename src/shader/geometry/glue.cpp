// No branch here depends on constants alone: lavapipe would compile such a shader anew for every draw.
#include "shader/geometry/glue.h"

namespace planish::geometry {

const std::string_view constants_hlsl = R"(
    cbuffer Constants : register(b0) {
        uint4 given_draw, given_items, given_limits, given_starts;
        uint least, spacing, even, odd;
        uint closing, splits_quads, is_indexed, index_size;
        uint index_offset, indices, arguments_offset, scan_level;
        uint strip_even, strip_odd, items_each, replayed_each;
        uint first_item, slots, unused0, unused1;
        uint most_threads, written_corners, has_geometry_shader, counts_vary;
        uint4 made_each, strides, sizes, skipped, streams, counted;
        uint4 attributes[32];
    };
    static const uint group_threads = 64, scan_threads = 512, max_items = 0x80000000u;

    uint groups_for(uint count, uint size) { return count / size + (count % size != 0); }
    uint group_count_at(uint group) { return 16 * (1 + group); }
    uint thread_count_at(uint thread) { return 16 * (1 + scan_threads + thread); }
)";

// It needs `plan` and `reads_plan`.
const std::string_view plan_hlsl = R"(
    static uint primitives, instances, first_index, base_vertex, first_instance, vertices, items, share;
    static uint4 limits, starts;

    void load_plan() {
        uint4 draw = given_draw, rest = given_items;
        limits = given_limits;
        starts = given_starts;
        if (reads_plan) {
            draw = plan.Load4(0);
            rest = plan.Load4(16);
            limits = plan.Load4(32);
            starts = plan.Load4(48);
        }
        primitives = draw.x; instances = draw.y; first_index = draw.z; base_vertex = draw.w;
        first_instance = rest.x; vertices = rest.y; items = rest.z; share = rest.w;
    }
)";

// The first half of the plan, from indirect arguments.
const std::string_view measure_hlsl = R"(
    RWByteAddressBuffer plan : register(u1);
    ByteAddressBuffer arguments : register(t2);

    [numthreads(1, 1, 1)] void main() {
        uint4 given = arguments.Load4(arguments_offset);
        uint last = arguments.Load(arguments_offset + (is_indexed ? 16 : 12));
        uint3 firsts = is_indexed ? uint3(given.zw, last) : uint3(0, given.z, last);
        uint primitives = given.x < least ? 0 : ((given.x - least) / spacing + 1 + (closing != 0)) << splits_quads;
        primitives = min(primitives, max_items / max(items_each, replayed_each));
        uint instances = min(given.y, max_items / max(primitives * items_each, 1));
        uint items = primitives * instances * items_each;
        uint share = max(groups_for(items, most_threads), 1), threads = groups_for(items, share);
        plan.Store4(0, uint4(primitives, instances, firsts.xy));
        plan.Store4(16, uint4(firsts.z, given.x, items, share));
        plan.Store3(64, uint3(groups_for(threads, group_threads), 1, 1));
        plan.Store3(80, uint3(groups_for(threads, scan_threads), 1, 1));
        plan.Store4(96, uint4(primitives * replayed_each, instances, 0, 0));
    }
)";

// Each count becomes the sum of those before it in its group, and the group's sum goes a level up. Hillis and Steele,
// "Data Parallel Algorithms", 1986. It follows plan_hlsl.
const std::string_view scan_hlsl = R"(
    RWByteAddressBuffer counts : register(u3);
    groupshared uint4 sums[scan_threads];

    [numthreads(512, 1, 1)] void main(uint id : SV_DispatchThreadID, uint lane : SV_GroupIndex, uint group : SV_GroupID) {
        load_plan();
        uint threads = groups_for(items, share);
        bool is_live = id < (scan_level ? groups_for(threads, scan_threads) : threads);
        uint at = scan_level ? group_count_at(id) : thread_count_at(id);
        uint4 own = 0;
        if (is_live) own = counts.Load4(at);
        uint4 sum = own;
        for (uint reach = 1; reach < scan_threads; reach *= 2) {
            sums[lane] = sum;
            GroupMemoryBarrierWithGroupSync();
            if (lane >= reach) sum += sums[lane - reach];
            GroupMemoryBarrierWithGroupSync();
        }
        if (is_live) counts.Store4(at, sum - own);
        if (lane == scan_threads - 1) counts.Store4(scan_level ? 0 : group_count_at(group), sum);
    }
)";

// The second half of the plan. It also moves the counters and the tallies on. It follows plan_hlsl.
const std::string_view reserve_hlsl = R"(
    ByteAddressBuffer counts : register(t3);
    RWByteAddressBuffer tallies : register(u4);
    RWByteAddressBuffer counter0 : register(u12);
    RWByteAddressBuffer counter1 : register(u13);
    RWByteAddressBuffer counter2 : register(u14);
    RWByteAddressBuffer counter3 : register(u15);

    void add_to_tallies(uint at, uint2 counted) {
        uint4 tally = tallies.Load4(at);
        tally.xz += counted;
        tally.yw += uint2(tally.xz < counted);
        tallies.Store4(at, tally);
    }

    [numthreads(1, 1, 1)] void main() {
        load_plan();
        uint4 made = (has_geometry_shader ? items : primitives * instances) * made_each;
        made = counts_vary ? counts.Load4(0) : made;
        uint4 held = uint4(counter0.Load(0), counter1.Load(0), counter2.Load(0), counter3.Load(0));
        uint4 filled = min(counted == 0xFFFFFFFFu ? held : counted, sizes) & ~3u;
        uint4 bytes = strides * written_corners, room = (sizes - filled) / max(bytes, 1);
        uint4 fed = bytes ? streams : 4, written = 0, fitting = made;
        uint i;
        [unroll] for (i = 0; i < 4; ++i) fitting = uint4(0, 1, 2, 3) == fed[i] ? min(fitting, room[i]) : fitting;
        uint4 ends = filled;
        [unroll] for (i = 0; i < 4; ++i) {
            written = uint4(0, 1, 2, 3) == fed[i] ? fitting : written;
            ends[i] += bytes[i] * fitting[streams[i]];
        }
        plan.Store4(0, uint4(primitives, instances, first_index, base_vertex));
        plan.Store4(16, uint4(first_instance, vertices, items, share));
        plan.Store4(32, written);
        plan.Store4(48, skipped + filled);
        counter0.Store(0, ends.x);
        counter1.Store(0, ends.y);
        counter2.Store(0, ends.z);
        counter3.Store(0, ends.w);
        add_to_tallies(0, made.xy);
        add_to_tallies(16, made.zw);
        add_to_tallies(32, written.xy);
        add_to_tallies(48, written.zw);
    }
)";

// The arguments of Context::draw_streamed.
const std::string_view streamed_hlsl = R"(
    RWByteAddressBuffer arguments : register(u2);
    ByteAddressBuffer counter : register(t12);

    [numthreads(1, 1, 1)] void main() { arguments.Store4(0, uint4(counter.Load(0) / strides.x, given_draw.y, 0, 0)); }
)";

// Which vertex is at a corner of a primitive. It follows plan_hlsl and needs `takes_points`.
// context/index_conversion.h explains the rule.
const std::string_view assembly_hlsl = R"(
    ByteAddressBuffer index_buffer : register(t0);

    uint load_unaligned(ByteAddressBuffer from, uint at, uint bytes = 4) {
        uint bits = from.Load(at & ~3u) >> 8 * (at & 3);
        if ((at & 3) + bytes > 4) bits |= from.Load((at & ~3u) + 4) << (32 - 8 * (at & 3));
        return bits;
    }

    uint place_of(uint primitive, uint corner) {
        if (takes_points) return primitive;
        uint number = primitive >> splits_quads, latest = least - 1 + number * spacing;
        uint packed = latest >= vertices ? closing : number & 1 ? odd : even;
        uint back = (packed >> 4 * (corner + 3 * (primitive & splits_quads))) & 15;
        latest = min(latest, vertices - 1);
        back = back != 13 ? back : number ? 7 : 4;
        return back == 15 ? 0 : back == 14 ? latest + (latest + 2 < vertices) : latest - back;
    }

    uint vertex_at(uint primitive, uint corner) {
        uint place = place_of(primitive, corner), index = is_indexed ? 0 : place;
        if (place < indices - min(first_index, indices)) {
            uint bits = load_unaligned(index_buffer, index_offset + (first_index + place) * index_size, index_size);
            index = bits & (0xFFFFFFFFu >> (32 - 8 * index_size));
        }
        return base_vertex + index;
    }
)";

// What becomes of a geometry shader's EmitVertex and EndPrimitive. It needs `corners`, `max_vertices`, `words`,
// finish_vertex(), and take_vertex(), which sees the latest vertex in `geometry_outputs` and the two before it.
const std::string_view emitting_hlsl = R"(
    void emit_vertex() {
        if (emitted < max_vertices) {
            ++emitted;
            ++strip_length;
            finish_vertex();
            take_vertex(strip_length >= corners, (strip_length - corners) & 1 ? strip_odd : strip_even);
            if (corners > 2) older = old;
            if (corners > 1) old = geometry_outputs;
        }
    }

    void end_primitive() { strip_length = 0; }

    // The linker needs to find all that the real one uses.
    void geometry() {
        // The compiler takes a static that nothing assigns to for a constant.
        geometry_outputs[0] = vertex_stream[0] = geometry_inputs[0];
        emit_vertex();
        end_primitive();
    }

    void run_invocation(uint instance, uint number) {
        primitive_id = number / invocations;
        emitted = strip_length = 0;
        gather_inputs(instance, number % invocations);
        geometry();
    }

    void run_item(uint item) { run_invocation(item / (primitives * invocations), item % (primitives * invocations)); }
)";

// A vertex shader for a geometry shader that makes each corner from the same one of its input. It gives that shader one
// vertex at every corner, and keeps the first of its own primitive.
const std::string_view pass_through_hlsl = R"(
    static uint emits_to_pass;

    void take_vertex(bool ends_primitive, uint order) {
        if (emits_to_pass-- == 0) present_inputs = geometry_outputs;
    }

    EMITTING

    void main(uint id : SV_VertexID, uint instance : SV_InstanceID) {
        load_plan();
        uint number = id / (corners * max_primitives);
        uint corner = corners - 1 - ((strip_even >> 4 * (id % corners)) & 15);
        emits_to_pass = max_primitives > 1 ? id / corners % max_primitives * corners : 0;
        own_vertex = vertex_at(number / invocations, corner);
        run_invocation(instance, number);
        present();
    }
)";

// A vertex shader with a vertex for each corner of each primitive that an invocation may emit. It runs the whole
// invocation, and keeps the one that is its own. The corners of a primitive that never comes lie outside the view.
const std::string_view replay_hlsl = R"(
    static uint primitives_to_pass, wanted_corner;

    void take_vertex(bool ends_primitive, uint order) {
        if (vertex_stream[0] == rasterized_stream && ends_primitive) {
            uint back = (order >> 4 * wanted_corner) & 15;
            if (primitives_to_pass == 0) {
                present_inputs = geometry_outputs;
                if (corners > 1 && back == 1) present_inputs = old;
                if (corners > 2 && back == 2) present_inputs = older;
            }
            --primitives_to_pass;
        }
    }

    EMITTING

    void main(uint id : SV_VertexID, uint instance : SV_InstanceID) {
        load_plan();
        uint slot = id % (corners * max_primitives);
        primitives_to_pass = slot / corners;
        wanted_corner = slot % corners;
        hide_vertex();
        run_invocation(instance, id / (corners * max_primitives));
        present();
    }
)";

// A kernel that runs each invocation once, and leaves its vertices and the indices of their strips in slots of a fixed
// size. Spare slots hold the index that restarts a strip or, for points, that of vertex 0, which is never shown.
// A strip that is too short for a primitive is overwritten. Typed views have an end on Metal too, which shows
// a validator that kernels with no barrier between them write apart.
const std::string_view expand_hlsl = R"(
    RWBuffer<uint4> expanded : register(u5);
    RWBuffer<uint> expanded_indices : register(u6);
    static const uint no_index = corners == 1 ? 0 : 0xFFFFFFFFu;
    static uint next_vertex, own_slots, next_slot, kept_slots;

    void add_index(uint index) { expanded_indices[own_slots + next_slot++] = index; }

    void take_vertex(bool ends_primitive, uint order) {
        if (vertex_stream[0] == rasterized_stream) {
            STORE_VERTEX(expanded, next_vertex * (words / 4))
            if (separates_strips && ends_primitive) {
                add_index(no_index);
                [unroll] for (uint i = 0; i < corners; ++i) add_index(next_vertex - ((order >> 4 * i) & 15));
            }
            if (!separates_strips && corners > 1 && strip_length == 1) {
                next_slot = kept_slots;
                add_index(no_index);
            }
            if (!separates_strips) add_index(next_vertex);
            if (ends_primitive) kept_slots = next_slot;
            ++next_vertex;
        }
    }

    EMITTING

    [numthreads(64, 1, 1)] void main(uint thread : SV_DispatchThreadID) {
        load_plan();
        if (thread < items) {
            next_vertex = 1 + thread * max_vertices;
            own_slots = thread * slots;
            run_item(first_item + thread);
            for (uint slot = own_slots + kept_slots; slot < own_slots + slots; ++slot)
                expanded_indices[slot] = no_index;
        }
    }
)";

// The vertex shader that draws those.
const std::string_view present_hlsl = R"(
    Buffer<uint4> expanded : register(t5);

    void main(uint id : SV_VertexID) {
        LOAD_VERTEX(expanded, id * (words / 4))
        if (corners == 1 && id == 0) hide_vertex();
        present();
    }
)";

// A kernel that counts each thread's primitives.
const std::string_view count_hlsl = R"(
    RWByteAddressBuffer counts : register(u3);
    static uint4 made;

    void take_vertex(bool ends_primitive, uint order) {
        made += uint4(uint4(0, 1, 2, 3) == vertex_stream[0]) * ends_primitive;
    }

    EMITTING

    [numthreads(64, 1, 1)] void main(uint thread : SV_DispatchThreadID) {
        load_plan();
        uint begin = thread * share, end = min(begin + share, items);
        for (uint item = begin; item < end; ++item) run_item(item);
        if (begin < end) counts.Store4(thread_count_at(thread), made);
    }
)";

// One that writes them to the stream-output buffers. It needs `is_counted` and write_vertex().
const std::string_view capture_geometry_hlsl = R"(
    ByteAddressBuffer counts : register(t3);
    static uint4 made;

    void take_vertex(bool ends_primitive, uint order) {
        uint stream = vertex_stream[0], number = made[stream];
        if (ends_primitive && number < limits[stream]) {
            uint3 backs = (order >> uint3(0, 4, 8)) & 15;
            write_vertex(stream, corners * number + (backs.x == 0 ? 0 : backs.y == 0 ? 1 : 2), geometry_outputs);
            if (corners > 1) write_vertex(stream, corners * number + (backs.x == 1 ? 0 : backs.y == 1 ? 1 : 2), old);
            if (corners > 2) write_vertex(stream, corners * number + (backs.x == 2 ? 0 : backs.y == 2 ? 1 : 2), older);
        }
        made += uint4(uint4(0, 1, 2, 3) == stream) * ends_primitive;
    }

    EMITTING

    [numthreads(64, 1, 1)] void main(uint thread : SV_DispatchThreadID) {
        load_plan();
        uint begin = thread * share, end = min(begin + share, items);
        if (begin < end) {
            made = begin * made_each;
            if (is_counted)
                made = counts.Load4(group_count_at(thread / scan_threads)) + counts.Load4(thread_count_at(thread));
            for (uint item = begin; item < end; ++item) run_item(item);
        }
    }
)";

// The same with no geometry shader, where each corner is an item.
const std::string_view capture_vertices_hlsl = R"(
    [numthreads(64, 1, 1)] void main(uint thread : SV_DispatchThreadID) {
        load_plan();
        // The count bounds the loop for the interpreter.
        for (uint i = 0, item = thread * share; i < share && item < items; ++i, ++item) {
            uint number = item / items_each;
            shade_vertex(number / primitives, vertex_at(number % primitives, item % items_each));
            if (number < limits.x) write_vertex(0, item, vertex_outputs);
        }
    }
)";

}  // namespace planish::geometry
