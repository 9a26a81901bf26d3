/// What all encoders share: their life cycle, their arguments, and the record of what each command uses.
#pragma once

#include "metal_simulator/metal/timeline.h"

namespace planish::simulator {

/// An MTLSize or an MTLOrigin.
using Extent = std::array<UInteger, 3>;
template <>
inline constexpr const char* encoding<Extent> = "{?=QQQ}";

using Grid = std::array<uint32_t, 3>;

/// None of its sizes may be zero.
Grid grid_of(const Extent& size);

/// One stage's bindings, by address. It is Metal 4's argument table, and Metal 3's encoders keep their own.
struct ArgumentTable : Object {
    struct BufferSlot {
        uint64_t address = 0;
        std::optional<UInteger> stride;
    };

    std::vector<BufferSlot> buffers = std::vector<BufferSlot>(31);
    std::vector<std::optional<uint64_t>> textures = std::vector<std::optional<uint64_t>>(128);  ///< Zero is nil.
    std::vector<uint64_t> samplers = std::vector<uint64_t>(16);
    bool supports_strides = true;
};

struct Encoder : Object {
    explicit Encoder(Recording& target);
    ~Encoder() override;

    void check_usable() const { require(recording != nullptr, Rule::encoder_ended, "endEncoding was sent before"); }
    virtual void end();

    /// Ends a command, whose uses are those noted since the last.
    void add_step(std::function<void()> step);
    void note(Resource& resource, std::span<const std::byte> bytes, Stage stage, bool writes);
    /// Notes a use of a buffer from an address on, and gives at most `most` bytes. It must have `least`.
    std::span<std::byte> use_buffer(uint64_t address, UInteger least, UInteger most, UInteger alignment, Stage stage,
                                    bool writes = false);
    /// Checks and notes all the arguments of one of a pipeline's functions.
    air::Bindings bind(const air::Function& function, Stage stage, const Object& pipeline);
    const ArgumentTable::BufferSlot& buffer_slot(Stage stage, UInteger index);
    Ref<ArgumentTable>& table(Stage stage) { return tables[static_cast<size_t>(stage)]; }

    // Metal 3's way to bind.
    uint64_t address_of(Buffer& buffer, UInteger offset);

    template <Stage stage>
    void set_buffer(Buffer* buffer, UInteger offset, UInteger index) {
        table(stage)->buffers[checked_index(index, 31)] = {buffer ? address_of(*buffer, offset) : 0};
    }
    template <Stage stage>
    void set_function_table(FunctionTable* functions, UInteger index) {
        set_buffer<stage>(functions, 0, index);
    }
    template <Stage stage>
    void set_texture(Texture* texture, UInteger index) {
        if (texture) recording->hold(*texture);
        table(stage)->textures[checked_index(index, 128)] = texture ? texture->address : 0;
    }
    template <Stage stage>
    void set_sampler(Sampler* sampler, UInteger index) {
        if (sampler) recording->hold(*sampler);
        table(stage)->samplers[checked_index(index, 16)] = sampler ? sampler->address : 0;
    }

    Recording* recording;  ///< Null once it is ended.
    bool does_work = true;
    uint64_t number, command = 1;
    int debug_groups = 0;
    std::array<Ref<ArgumentTable>, stage_count> tables;
};

/// `descriptor` is the render pass descriptor of the recording's version of Metal.
Ref<Encoder> new_render_encoder(Recording& recording, Object& descriptor);
Ref<Encoder> new_compute_encoder(Recording& recording);

void define_encoders();
void define_render_passes();
void define_render_encoders();
void define_compute_encoders();
void define_blits();
void define_queues();

}  // namespace planish::simulator
