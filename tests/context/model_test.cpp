/// Random sequences of calls must leave what a CPU that ran them one by one would.
#include <random>

#include "context/immediate_context.h"
#include "support/null_backend.h"

namespace planish::test {
namespace {

using Words = std::vector<uint32_t>;

constexpr uint32_t edge = 4, words = edge * edge;

// Every buffer holds sixteen words, and every texture two layers of 4x4 words and their 2x2 mips.
constexpr std::string_view mix_hlsl = R"(
    cbuffer Constants : register(b1) { uint4 constants[4]; };
    Texture2D<uint> image : register(t0);
    StructuredBuffer<uint> list : register(t1);
    uint salt;
    uint mixed(uint x, uint y) { return image[uint2(x, y) & 1] * 3 + list[y * 4 + x] * 5 + constants[y][x] * 7 + salt; })";

constexpr std::string_view model_vertex_hlsl = R"(
    void main(uint id : SV_VertexID, inout nointerpolation uint word : WORD, out float4 at : SV_Position) {
        at = float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0, 1);
    })";

constexpr std::string_view model_pixel_hlsl = R"(
    uint main(nointerpolation uint word : WORD, float4 at : SV_Position) : SV_Target { return mixed(at.x, at.y) + word; })";

// Sums do not depend on the order of the draws, and the other result does.
constexpr std::string_view model_writing_hlsl = R"(
    RWStructuredBuffer<uint> out_list : register(u1);
    bool sums;
    uint main(nointerpolation uint word : WORD, float4 at : SV_Position) : SV_Target {
        uint index = uint(at.y) * 4 + uint(at.x);
        if (sums) InterlockedAdd(out_list[index], word); else out_list[index] = out_list[index] * 3 + word;
        return mixed(at.x, at.y) + word;
    })";

constexpr std::string_view model_compute_hlsl = R"(
    RWStructuredBuffer<uint> out_list : register(u0);
    RWTexture2D<uint> out_image : register(u1);
    [numthreads(2, 2, 1)] void main(uint2 id : SV_DispatchThreadID) {
        out_list[id.y * 4 + id.x] += mixed(id.x, id.y);
        InterlockedXor(out_image[id], mixed(id.y, id.x));
    })";

template <typename Fixture, bool has_gpu>
class Model : public Fixture {
protected:
    void play_half_interpreted(uint32_t seeds, uint32_t steps) {
        this->desc_.force = Force::interpreter;
        this->desc_.stalls = StallPolicy::wait;
        play(seeds, steps);
        EXPECT_GT(gpu().statistics().interpreted_draws, gpu().statistics().draws / 4);
    }

    /// The next draws are interpreted or compiled, by chance.
    void choose_rung() {
        auto& inside = context::ImmediateContext::of(gpu());
        const Force force = random_() % 2 ? Force::interpreter : Force::none;
        inside.pipelines.planner.set_policy(pipeline::Policy::create(inside.state.device.stalls, force));
        if (force != Force::none) inside.state.dirty |= context::dirty_pipeline;
    }

    void play(uint32_t seeds, uint32_t steps) {
        // So small that the ring turns, sends buffers home and holds the CPU back.
        this->desc_.upload_budget = 256 << 10;
        pixel_ = this->shader(Stage::pixel, std::string(mix_hlsl) + std::string(model_pixel_hlsl));
        writing_ = this->shader(Stage::pixel, std::string(mix_hlsl) + std::string(model_writing_hlsl));
        compute_ = this->shader(Stage::compute, std::string(mix_hlsl) + std::string(model_compute_hlsl));
        gpu().set_shaders(this->shader(Stage::vertex, model_vertex_hlsl), pixel_);
        gpu().set_shader(Stage::compute, compute_);
        gpu().set_input_layout(this->layout({{"WORD", 0, Format::r32_uint}}));
        ballast_ = this->buffer({.size = 30 << 10});
        for (uint32_t seed = 1; seed <= seeds && !this->HasFailure(); ++seed) {
            SCOPED_TRACE(testing::Message() << "seed " << seed);
            random_.seed(seed);
            for (size_t i = 0; i < memories.size(); ++i) renew_buffer(i), renew_texture(i);
            for (uint32_t step = 0; step < steps && !this->HasFailure(); ++step) {
                if (this->desc_.force == Force::interpreter) choose_rung();
                take_step();
            }
            for (ModelBuffer& buffer : buffers_) check(buffer.handle, buffer.values);
            for (uint32_t i = 0; i < 4 * memories.size(); ++i) {
                const Part part{&textures_[i / 4], i & 1, i >> 1 & 1};
                check(part.subresource(), part.values());
            }
        }
    }

private:
    static constexpr std::array memories{Memory::gpu,     Memory::gpu,     Memory::gpu,
                                         Memory::dynamic, Memory::dynamic, Memory::readback};

    struct ModelBuffer {
        Buffer handle;
        Memory memory{};
        Words values;
        uint32_t seen = 0;  ///< Words below this may be in use, so a no-overwrite map must leave them alone.
    };
    struct ModelTexture {
        Texture handle;
        Memory memory{};
        std::array<Words, 4> values;
    };
    struct Part {
        ModelTexture* texture;
        uint32_t mip, layer;

        uint32_t size() const { return edge >> mip; }
        Words& values() const { return texture->values[layer * 2 + mip]; }
        Subresource subresource() const { return {texture->handle, mip, layer}; }
        TextureView view() const { return TextureView(texture->handle).mip(mip).layer(layer); }
        bool operator==(const Part&) const = default;
    };

    Context& gpu() { return Fixture::gpu(); }
    uint32_t below(uint32_t end) { return random_() % end; }

    Words noise(size_t count) {
        Words values(count);
        for (uint32_t& value : values) value = random_();
        return values;
    }

    template <typename Pool>
    auto& pick(Pool& pool, Memory first, Memory second) {
        while (true) {
            if (auto& each = pool[below(pool.size())]; each.memory == first || each.memory == second) return each;
        }
    }
    ModelBuffer& any_buffer(Memory first, Memory second) { return pick(buffers_, first, second); }
    Part any_part(Memory first, Memory second) { return {&pick(textures_, first, second), below(2), below(2)}; }

    Box any_box(uint32_t size) {
        const uint32_t x = below(size), y = below(size);
        return below(3) ? Box{x, y, 0, 1 + below(size - x), 1 + below(size - y), 1} : Box{0, 0, 0, size, size, 1};
    }

    void renew_buffer(size_t i) {
        this->device().destroy(buffers_[i].handle);
        buffers_[i] = {{}, memories[i], noise(words), words};
        buffers_[i].handle = this->buffer({.memory = memories[i], .data = buffers_[i].values, .persistent = i == 0});
    }

    void renew_texture(size_t i) {
        this->device().destroy(textures_[i].handle);
        textures_[i] = {{}, memories[i], {noise(words), noise(4), Words(words), Words(4)}};
        const TextureData data[] = {{textures_[i].values[0]}, {textures_[i].values[1]}};
        const bool written = memories[i] == Memory::gpu;
        textures_[i].handle = this->texture({.format = Format::r32_uint,
                                             .width = edge,
                                             .height = edge,
                                             .layers = 2,
                                             .mips = 2,
                                             .memory = memories[i],
                                             .target = written,
                                             .storage = written,
                                             .subresources = data});
    }

    template <typename Resource>
    void check(const Resource& resource, const Words& expected) {
        const Mapping mapping = gpu().map(resource, below(4) ? Map::read : Map::read_if_ready);
        if (!has_gpu || !mapping) return;
        Words found(mapping.size() / 4);
        std::memcpy(found.data(), mapping.data(), mapping.size());
        EXPECT_EQ(found, expected);
    }

    void write_buffer() {
        ModelBuffer& buffer = any_buffer(Memory::gpu, Memory::dynamic);
        const uint32_t way = below(buffer.memory == Memory::dynamic ? 4 : 2);
        const bool whole = way == 0 || !below(3);
        const uint32_t first = whole ? 0 : below(words);
        const Words values = noise(whole ? words : 1 + below(words - first));
        if (way == 1) {
            gpu().update(buffer.handle, values, 4 * first);
        } else {
            const Map mode = way == 0                           ? Map::discard
                             : way == 2 && first >= buffer.seen ? Map::no_overwrite
                                                                : Map::write;
            gpu().map(buffer.handle, mode).write(values, 4 * first);
            if (mode == Map::discard) buffer.seen = 0;
        }
        std::copy(values.begin(), values.end(), buffer.values.begin() + first);
    }

    void write_texture() {
        const Part part = any_part(Memory::gpu, Memory::dynamic);
        const uint32_t way = below(part.texture->memory == Memory::dynamic ? 3 : 2);
        const Box box = way == 0 ? Box{0, 0, 0, part.size(), part.size(), 1} : any_box(part.size());
        const Words values = noise(words);
        if (way == 1) gpu().update(part.subresource(), {values, 4 * edge}, box);
        Mapping mapping = way == 1 ? Mapping() : gpu().map(part.subresource(), way == 0 ? Map::discard : Map::write);
        for (uint32_t y = 0; y < box.height; ++y) {
            mapping.write(std::span(values).subspan(y * edge, box.width),
                          (box.y + y) * mapping.row_pitch() + 4 * box.x);
            std::copy_n(&values[y * edge], box.width, &part.values()[(box.y + y) * part.size() + box.x]);
        }
    }

    void copy_buffer() {
        ModelBuffer &to = any_buffer(Memory::gpu, Memory::readback), &from = buffers_[below(buffers_.size())];
        const uint32_t count = 1 + below(words), at = below(words - count + 1), first = below(words - count + 1);
        if (&to == &from) {
            gpu().fill({to.handle, 4 * at, 4 * count}, first);
            std::fill_n(&to.values[at], count, first);
            return;
        }
        gpu().copy(to.handle, {from.handle, 4 * first, 4 * count}, 4 * at);
        std::copy_n(&from.values[first], count, &to.values[at]);
        from.seen = std::max(from.seen, first + count);
    }

    void copy_texture() {
        const Part to = any_part(Memory::gpu, Memory::readback);
        const Part from =
            any_part(Memory::gpu, to.texture->memory == Memory::gpu && below(2) ? Memory::readback : Memory::dynamic);
        if (to == from) return;
        if (to.texture != from.texture && !below(4)) {
            gpu().copy(to.texture->handle, from.texture->handle);
            to.texture->values = from.texture->values;
            return;
        }
        const Box box = any_box(std::min(to.size(), from.size()));
        const Origin at{below(to.size() - box.width + 1), below(to.size() - box.height + 1)};
        gpu().copy_region(to.subresource(), at, from.subresource(), box);
        for (uint32_t y = 0; y < box.height; ++y) {
            std::copy_n(&from.values()[(box.y + y) * from.size() + box.x], box.width,
                        &to.values()[(at.y + y) * to.size() + at.x]);
        }
    }

    void clear() {
        const Part part = any_part(Memory::gpu, Memory::gpu);
        const uint32_t value = random_(), layers = part.layer == 0 && below(2) ? 2 : 1;
        gpu().clear(part.view().layer(part.layer, layers), {static_cast<double>(value)});
        for (uint32_t i = 0; i < layers; ++i) {
            Words& values = Part{part.texture, part.mip, part.layer + i}.values();
            std::fill(values.begin(), values.end(), value);
        }
    }

    void clear_under_scissor() {
        if (!target_.texture || !below(5)) target_ = any_part(Memory::gpu, Memory::gpu);
        const Box box = any_box(target_.size());
        const uint32_t value = random_();
        gpu().set_target(target_.view());
        gpu().set_scissor({static_cast<int32_t>(box.x), static_cast<int32_t>(box.y), box.width, box.height});
        gpu().clear_targets({.colors = {Color{static_cast<double>(value)}}});
        for (uint32_t y = box.y; y < box.y + box.height; ++y)
            std::fill_n(&target_.values()[y * target_.size() + box.x], box.width, value);
    }

    /// Turns a box over, which may be in the same subresource.
    void blit() {
        const Part to = any_part(Memory::gpu, Memory::gpu), from = any_part(Memory::gpu, Memory::dynamic);
        const Box box = any_box(std::min(to.size(), from.size()));
        const auto x = static_cast<int32_t>(box.x), y = static_cast<int32_t>(box.y);
        const auto width = static_cast<int32_t>(box.width), height = static_cast<int32_t>(box.height);
        gpu().blit({to.view(), from.view(), Corners{0, height, width, 0}, Corners{x, y, x + width, y + height}});
        const Words source = from.values();
        for (uint32_t row = 0; row < box.height; ++row)
            std::copy_n(&source[(box.y + row) * from.size() + box.x], box.width,
                        &to.values()[(box.height - 1 - row) * to.size()]);
    }

    /// What a persistent mapping shows once the GPU has caught up, and what later work sees of a write through it.
    void use_persistent_mapping() {
        ModelBuffer& buffer = buffers_[0];
        Mapping mapping = gpu().map(buffer.handle, Map::persistent);
        gpu().finish();
        if (has_gpu) {
            EXPECT_EQ(std::memcmp(mapping.data(), buffer.values.data(), mapping.size()), 0);
        }
        mapping.write(buffer.values = noise(words));
    }

    /// The same triangle, from indices that have to be converted and have often just been rewritten.
    void draw_converted() {
        if (!indices_) indices_ = this->buffer({.size = 8192});
        const uint32_t first = below(4);
        std::array<uint8_t, 8> indices{};
        for (uint8_t i = 0; i < 3; ++i) indices[first + i] = i;
        gpu().update(indices_, indices);
        gpu().set_index_buffer(indices_, IndexType::uint8);
        gpu().set_topology(Topology::triangle_fan);
        gpu().multi_draw_indexed(std::array{DrawRange{3, first}});
        gpu().set_topology(Topology::triangles);
    }

    /// What a stage reads. Each is often left as it was, so that the context has to notice changes made under it.
    struct Inputs {
        Part image{};
        ModelBuffer *list = nullptr, *constants = nullptr;
        uint32_t salt = 0;

        uint32_t mixed(uint32_t x, uint32_t y) const {
            return image.values()[(y & 1) * image.size() + (x & 1)] * 3 + list->values[y * 4 + x] * 5 +
                   constants->values[y * 4 + x] * 7 + salt;
        }
    };

    void choose_inputs(Inputs& inputs, Stage stage, Shader shader, const Part& output, const ModelBuffer* output_list) {
        while (!inputs.image.texture || inputs.image == output || !below(4))
            inputs.image = any_part(Memory::gpu, Memory::dynamic);
        for (ModelBuffer** buffer : {&inputs.list, &inputs.constants}) {
            while (!*buffer || *buffer == output_list || !below(4)) *buffer = &any_buffer(Memory::gpu, Memory::dynamic);
            (*buffer)->seen = words;
        }
        if (below(2)) gpu().set_uniform(shader, "salt", inputs.salt = random_());
        gpu().set_texture(stage, 0, inputs.image.view());
        gpu().set_buffer(stage, 1, inputs.list->handle);
        gpu().set_constant_buffer(stage, 1, inputs.constants->handle);
    }

    void choose_output(const ModelBuffer& list) {
        if (!below(4)) {
            overlaps_ = !overlaps_;
            if (overlaps_) gpu().write_barrier();
        }
        gpu().set_write_overlap(overlaps_);
        gpu().set_uniform(writing_, "sums", overlaps_);
        gpu().set_rw_buffer(Stage::pixel, 1, list.handle);
    }

    void draw() {
        if (!target_.texture || !below(5)) target_ = any_part(Memory::gpu, Memory::gpu);
        ModelBuffer* written = below(5) ? nullptr : &any_buffer(Memory::gpu, Memory::gpu);
        const Shader pixel = written ? writing_ : pixel_;
        choose_inputs(pixel_inputs_, Stage::pixel, pixel, target_, written);
        gpu().set_shader(Stage::pixel, pixel);
        gpu().set_uniform(pixel, "salt", pixel_inputs_.salt);
        if (written) choose_output(*written);
        while (!stream_ || stream_ == written || !below(4))
            stream_ = &any_buffer(Memory::gpu, Memory::dynamic), stream_word_ = below(words);
        stream_->seen = std::max(stream_->seen, stream_word_ + 1);
        const Box box = any_box(target_.size());
        if (box.width == target_.size() && box.height == target_.size() && below(2)) gpu().discard(target_.view());
        gpu().set_vertex_buffer(0, stream_->handle, 0, 4 * stream_word_);
        gpu().set_target(target_.view());
        gpu().set_scissor({static_cast<int32_t>(box.x), static_cast<int32_t>(box.y), box.width, box.height});
        below(8) ? gpu().draw(3) : draw_converted();
        for (uint32_t y = box.y; y < box.y + box.height; ++y) {
            for (uint32_t x = box.x; x < box.x + box.width; ++x) {
                target_.values()[y * target_.size() + x] = pixel_inputs_.mixed(x, y) + stream_->values[stream_word_];
                if (!written) continue;
                uint32_t& word = written->values[y * 4 + x];
                word = word * (overlaps_ ? 1 : 3) + stream_->values[stream_word_];
            }
        }
    }

    void dispatch() {
        const Part image = any_part(Memory::gpu, Memory::gpu);
        ModelBuffer& list = any_buffer(Memory::gpu, Memory::gpu);
        choose_inputs(compute_inputs_, Stage::compute, compute_, image, &list);
        gpu().set_rw_buffer(Stage::compute, 0, list.handle);
        gpu().set_rw_texture(Stage::compute, 1, image.view());
        gpu().dispatch(image.size() / 2, image.size() / 2);
        for (uint32_t y = 0; y < image.size(); ++y) {
            for (uint32_t x = 0; x < image.size(); ++x) {
                list.values[y * 4 + x] += compute_inputs_.mixed(x, y);
                image.values()[y * image.size() + x] ^= compute_inputs_.mixed(y, x);
            }
        }
    }

    void take_step() {
        if (!below(16)) return below(2) ? clear_under_scissor() : blit();
        if (!below(100)) return use_persistent_mapping();
        const uint32_t roll = below(100);
        if (roll < 34) return draw();
        if (roll < 56) return write_buffer();
        if (roll < 64) return write_texture();
        if (roll < 70) return copy_buffer();
        if (roll < 76) return copy_texture();
        if (roll < 83) return clear();
        if (roll < 88) return dispatch();
        if (roll < 94) return gpu().update(ballast_, std::vector<char>(30 << 10));
        if (roll < 95) return void(gpu().end_frame());
        if (roll < 96) return below(2) ? renew_buffer(below(memories.size())) : renew_texture(below(memories.size()));
        if (roll < 98) {
            const ModelBuffer& buffer = buffers_[below(buffers_.size())];
            return check(buffer.handle, buffer.values);
        }
        const Part part = any_part(Memory::gpu, below(2) ? Memory::readback : Memory::dynamic);
        check(part.subresource(), part.values());
    }

    std::mt19937 random_;
    std::array<ModelBuffer, memories.size()> buffers_;
    std::array<ModelTexture, memories.size()> textures_;
    Shader pixel_, writing_, compute_;
    bool overlaps_ = false;
    Buffer ballast_, indices_;
    Inputs pixel_inputs_, compute_inputs_;
    Part target_{};
    ModelBuffer* stream_ = nullptr;
    uint32_t stream_word_ = 0;
};

using ModelOnTheGpu = Model<DeviceTest, true>;

TEST_F(ModelOnTheGpu, RandomCallsMatchAnInOrderCpu) {
    play(20, 400);
}

TEST_F(ModelOnTheGpu, InterpretedDrawsAmongCompiledOnesChangeNothing) {
    play_half_interpreted(6, 400);
}

// Debian 12's synchronization validation does not look at the attachments of dynamic rendering. The null back end does.
using ModelOnTheNullBackend = Model<NullDeviceTest, false>;

TEST_F(ModelOnTheNullBackend, RandomCallsMissNoBarrierAndFreeNothingInFlight) {
    play(100, 400);
}

TEST_F(ModelOnTheNullBackend, NorDoInterpretedDraws) {
    play_half_interpreted(30, 400);
}

}  // namespace
}  // namespace planish::test
