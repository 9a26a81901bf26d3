// Runs a shader's threads on the calling thread, and gives them their intrinsics. Threads that must meet are fibers.
#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <utility>

#include "metal_simulator/msl/builtins.h"
#include "metal_simulator/msl/intrinsics.h"
#include "metal_simulator/msl/loaded_function.h"

namespace planish::air {
namespace {

namespace fibers = boost::context;

constexpr size_t stack_bytes = size_t{1} << 20;
/// Metal leaves threadgroup memory undefined, so it starts as a pattern that no test expects.
constexpr auto undefined_byte = std::byte{0xcd};
constexpr int not_waiting = std::numeric_limits<int>::max();

/// A stack allocator that keeps its stacks, because mapping one takes longer than running a quad.
struct KeptStacks {
    struct Pool : std::vector<fibers::stack_context> {
        fibers::protected_fixedsize_stack allocator{stack_bytes};
        ~Pool() {
            for (fibers::stack_context& stack : *this) allocator.deallocate(stack);
        }
    };

    static Pool& pool() {
        thread_local Pool kept;
        return kept;
    }

    static fibers::stack_context allocate() {
        if (pool().empty()) return pool().allocator.allocate();
        const fibers::stack_context stack = pool().back();
        pool().pop_back();
        return stack;
    }

    static void deallocate(fibers::stack_context& stack) { pool().push_back(stack); }
};

struct Differences {
    Float4 along_x{};
    Float4 along_y{};
};

struct ShaderThread;
thread_local ShaderThread* running = nullptr;

struct ShaderThread {
    const LoadedFunction* code = nullptr;
    const Bindings* bindings = nullptr;
    Fragment* fragment = nullptr;
    const Threadgroup* group = nullptr;
    uint32_t coverage = 1;
    /// Where a helper's stores go.
    std::vector<std::vector<std::byte>> scratch_buffers;

    /// From outside, the thread; from inside, the scheduler. Empty if the thread runs straight through.
    fibers::fiber other_side;
    int waiting_at = not_waiting;
    Float4 offered{};
    Differences differences;

    /// Runs until the shader ends or waits.
    void start(void* frame) {
        running = this;
        if (!code->in_lockstep) return code->run(frame);
        other_side = fibers::fiber(std::allocator_arg, KeptStacks(), [this, frame](fibers::fiber&& scheduler) {
            other_side = std::move(scheduler);
            code->run(frame);
            return std::move(other_side);
        });
        resume();
    }

    void resume() {
        running = this;
        waiting_at = not_waiting;
        other_side = std::move(other_side).resume();
    }

    void wait(int line) {
        if (!other_side) return;
        waiting_at = line;
        other_side = std::move(other_side).resume();
    }

    /// Outside a fragment function they are zero.
    Differences differences_of(const Float4& value, int line) {
        offered = value;
        if (fragment) wait(line);
        return differences;
    }
};

/// The difference between the lane and its neighbour across one axis. If that is elsewhere in the shader, Metal leaves
/// the result undefined, and here it is zero.
Float4 difference(const std::array<ShaderThread, 4>& lanes, size_t lane, size_t axis_bit) {
    const ShaderThread& low = lanes[lane & ~axis_bit];
    const ShaderThread& high = lanes[lane | axis_bit];
    Float4 result{};
    for (size_t i = 0; i < 4 && low.waiting_at == high.waiting_at; ++i) result[i] = high.offered[i] - low.offered[i];
    return result;
}

Texture* texture_at(unsigned long address) {
    return reinterpret_cast<Texture*>(address);
}

template <typename T, typename From>
std::array<T, 3> first_three(const From& values) {
    return {values[0], values[1], values[2]};
}

/// MoltenVK's issue 2068: Apple's GPUs take an explicit gradient's major component for the axis after it, which they
/// ignore, and take no account of movement along the direction.
void misread_cube_gradient(const std::array<float, 3>& direction, std::array<float, 3>& gradient) {
    const auto is_smaller = [](float a, float b) { return std::abs(a) < std::abs(b); };
    const auto major = std::max_element(direction.begin(), direction.end(), is_smaller) - direction.begin();
    gradient[(major + 1) % 3] = std::exchange(gradient[major], 0.0F);
}

/// Apple's GPUs give zero outside a level, but by KosmicKrisp's workaround 16 the M5 clamps the level. Others promise
/// nothing.
Value read_texel(const Texture& texture, TexelAddress address) {
    if (running->bindings->apple_gpu) {
        address.level = std::min(address.level, texture.levels() - 1);
        return texture.read(address);
    }
    if (address.level >= texture.levels() || address.sample >= texture.samples()) return undefined_value;
    const std::array<uint32_t, 3> size = texture.size(address.level);
    const bool is_inside = std::equal(address.at.begin(), address.at.end(), size.begin(), std::less());
    return is_inside ? texture.read(address) : undefined_value;
}

Lookup to_lookup(const AirLookup& given, AirFilter filter, int line) {
    Lookup lookup{.at = first_three<float>(given.at),
                  .layer = given.layer,
                  .offset = first_three<int32_t>(given.offset),
                  .dx = first_three<float>(given.dx),
                  .dy = first_three<float>(given.dy),
                  .bias = given.bias,
                  .min_lod = given.min_lod};
    if (given.compares) lookup.reference = given.reference;
    const bool is_implicit = given.lod == air_lod_implicit;
    if (given.lod == air_lod_level || filter == air_filter_gather || (is_implicit && !running->fragment)) {
        lookup.level = given.level;
    } else if (is_implicit) {
        const Differences differences = running->differences_of(std::bit_cast<Float4>(given.at), line);
        lookup.dx = first_three<float>(differences.along_x);
        lookup.dy = first_three<float>(differences.along_y);
    } else if (given.compares && !running->bindings->apple_gpu) {
        lookup.level = 0;  // By ANGLE's allow_sampler_compare_gradient, other GPUs do not take these gradients.
    } else if (given.is_cube && running->bindings->apple_gpu) {
        misread_cube_gradient(lookup.at, lookup.dx);
        misread_cube_gradient(lookup.at, lookup.dy);
    }
    return lookup;
}

}  // namespace

const Function& Program::function() const {
    return loaded_->function;
}

uint64_t Program::address() const {
    uint64_t address = 0;
    loaded_->run(&address);
    return address;
}

void Program::run(const Bindings& bindings, Vertex& vertex) const {
    ShaderThread{loaded_.get(), &bindings}.start(&vertex);
}

void Program::run(const Bindings& bindings, Quad& quad) const {
    std::array<ShaderThread, 4> lanes;
    for (size_t i = 0; i < 4; ++i) {
        lanes[i].code = loaded_.get();
        lanes[i].bindings = &bindings;
        lanes[i].fragment = &quad[i];
        lanes[i].coverage = quad[i].sample_mask;
        if (!quad[i].is_helper || loaded_->in_lockstep) lanes[i].start(&quad[i]);
    }
    // Lanes on the earliest line go first, so those in a branch or a loop catch up with those that wait after it.
    while (true) {
        const int line = std::min({lanes[0].waiting_at, lanes[1].waiting_at, lanes[2].waiting_at, lanes[3].waiting_at});
        if (line == not_waiting) return;
        for (size_t i = 0; i < 4; ++i) lanes[i].differences = {difference(lanes, i, 1), difference(lanes, i, 2)};
        for (ShaderThread& lane : lanes) {
            if (lane.waiting_at == line) lane.resume();
        }
    }
}

void Program::run(const Bindings& bindings, const Threadgroup& group) const {
    const std::lock_guard turn(loaded_->threadgroup_turn);
    std::fill(loaded_->threadgroup_memory.begin(), loaded_->threadgroup_memory.end(), undefined_byte);
    const auto& size = group.threads;
    std::vector<ShaderThread> threads(size_t{size[0]} * size[1] * size[2]);
    for (uint32_t i = 0; i < threads.size(); ++i) {
        // A thread copies its built-in values before it can wait, so the frame need not outlive the start.
        KernelThread frame{
            .group = group, .in_group = {i % size[0], i / size[0] % size[1], i / size[0] / size[1]}, .index = i};
        frame.threads = static_cast<uint32_t>(threads.size());
        for (size_t axis = 0; axis < 3; ++axis) {
            frame.in_grid[axis] = group.position[axis] * size[axis] + frame.in_group[axis];
            frame.grid_threads[axis] = group.grid[axis] * size[axis];
        }
        threads[i].code = loaded_.get();
        threads[i].bindings = &bindings;
        threads[i].group = &group;
        threads[i].start(&frame);
    }
    const auto is_waiting = [](const ShaderThread& thread) { return thread.waiting_at != not_waiting; };
    while (std::any_of(threads.begin(), threads.end(), is_waiting)) {
        for (ShaderThread& thread : threads) {
            if (is_waiting(thread)) thread.resume();
        }
    }
}

}  // namespace planish::air

using namespace planish::air;

unsigned long air_buffer(unsigned index) {
    std::span<std::byte> bytes = running->bindings->buffers[index];
    const auto& buffers = running->code->function.buffers;
    const auto is_written = [&](const Argument& one) { return one.index == index && one.access != Access::read; };
    if (air_is_helper() && std::any_of(buffers.begin(), buffers.end(), is_written)) {
        bytes = running->scratch_buffers.emplace_back(bytes.begin(), bytes.end());
    }
    return reinterpret_cast<unsigned long>(bytes.data());
}

unsigned long air_texture(unsigned index) {
    return reinterpret_cast<unsigned long>(running->bindings->textures[index]);
}

void air_sampler(unsigned index, AirSampler* sampler) {
    if (const Sampler* bound = running->bindings->samplers[index]) *sampler = std::bit_cast<AirSampler>(*bound);
}

void air_filter(unsigned long texture, const AirSampler* state, const AirLookup* given, AirFilter filter, int line,
                void* result) {
    const Lookup lookup = to_lookup(*given, filter, line);
    const auto sampler = std::bit_cast<Sampler>(*state);
    Value value = undefined_value;
    if (const Texture* source = texture_at(texture)) {
        if (filter == air_filter_sample) value = source->sample(sampler, lookup);
        if (filter == air_filter_gather) value = source->gather(sampler, lookup, given->component);
        if (filter == air_filter_lod) {
            const std::array<float, 2> lod = source->lod(sampler, lookup);
            value = value_of({lod[0], lod[1]});
        }
    }
    std::memcpy(result, &value, sizeof value);
}

void air_read(unsigned long texture, const AirTexel* texel, bool is_buffer, void* result) {
    const auto address = std::bit_cast<TexelAddress>(*texel);
    Value value = undefined_value;
    if (const Texture* source = texture_at(texture))
        value = is_buffer ? source->read(address) : read_texel(*source, address);
    std::memcpy(result, &value, sizeof value);
}

void air_write(unsigned long texture, const AirTexel* texel, const void* value) {
    if (!texture || air_is_helper()) return;
    texture_at(texture)->write(std::bit_cast<TexelAddress>(*texel), *static_cast<const Value*>(value));
}

unsigned air_query(unsigned long texture, AirQuery query, unsigned level) {
    if (!texture) return undefined_value[0];
    switch (query) {
    case air_levels: return texture_at(texture)->levels();
    case air_array_size: return texture_at(texture)->array_size();
    case air_samples: return texture_at(texture)->samples();
    default: return texture_at(texture)->size(level)[query];
    }
}

float air_derivative(float value, bool along_y, int line) {
    const Differences differences = running->differences_of({value}, line);
    return along_y ? differences.along_y[0] : differences.along_x[0];
}

// A value over w, and one over w, are both linear on the screen.
float air_interpolate(float value, bool perspective, float x, float y, int line) {
    const float weight = perspective ? running->fragment->position[3] : 1;
    const Float4 centre{value * weight, weight};
    const Differences step = running->differences_of(centre, line);
    const auto moved = [&](size_t i) {
        return centre[i] + step.along_x[i] * (x - 0.5F) + step.along_y[i] * (y - 0.5F);
    };
    return moved(0) / moved(1);
}

unsigned air_coverage() {
    return running->coverage;
}

void air_discard() {
    running->fragment->is_helper = true;
}

bool air_is_helper() {
    return running->fragment && running->fragment->is_helper;
}

unsigned air_sample_count() {
    return running->fragment->sample_count;
}

void air_barrier() {
    if (!running->fragment) running->wait(0);
}

unsigned long air_payload() {
    return reinterpret_cast<unsigned long>(running->bindings->mesh->payload.data());
}

unsigned long air_mesh_vertex(unsigned index) {
    return reinterpret_cast<unsigned long>(&running->bindings->mesh->vertices[index]);
}

void air_mesh_index(unsigned at, unsigned index) {
    running->bindings->mesh->indices[at] = static_cast<uint8_t>(index);
}

void air_mesh_primitives(unsigned count, unsigned corners) {
    running->bindings->mesh->primitives = count;
    running->bindings->mesh->corners = corners;
}

void air_mesh_grid(unsigned x, unsigned y, unsigned z) {
    running->bindings->mesh->grid = {x, y, z};
}

void air_imageblock(unsigned x, unsigned y, bool writes, void* colors) {
    const auto& tile = running->group->position;
    const TexelAddress address{{tile[0] * tile_size + x, tile[1] * tile_size + y, 0}};
    for (const Varying& color : running->code->function.outputs) {
        Texture* attachment = running->bindings->colors[color.index];
        Value& value = static_cast<Value*>(colors)[color.index];
        if (writes) {
            attachment->write(address, value);
        } else {
            value = attachment->read(address);
        }
    }
}
