#pragma once

#include <map>

#include "context/uploads.h"

namespace planish::context {

/// One of a shader's slots, for a message.
struct NamedSlot {
    const ShaderRecord& shader;
    const ShaderSlot& slot;
};

/// "'albedo' (t2) of shader 'lit'".
[[gnu::cold]] std::string name_of(const NamedSlot& named);

/// From the registers that a shader reads to a Bind command.
class Bindings {
public:
    Bindings(ContextState& state, Validator& check, Batches& batches, Passes& passes, Uploads& uploads)
        : state_(state), check_(check), batches_(batches), passes_(passes), uploads_(uploads) {}

    /// Brings the given parts of a shader's table up to date, and records it.
    bool record(ShaderRecord& shader, uint32_t parts, backend::CommandList& commands);
    /// Checks and tracks all that a shader reads, and gives the Bind command. It lasts until the next call.
    const backend::CommandList* gather(ShaderRecord& shader);
    /// Lengthens a shader's table by the buffer of its options while its generic variant is drawn.
    void bind_options(ShaderRecord& shader, bool generic);
    /// What fills a slot that cannot be left empty.
    const ViewSlot* placeholder(const ShaderSlot& slot);

    /// Tells what gather() found. Returns a constant buffer whose contents only the GPU has, if there is one.
    BufferRecord* describe(const ShaderRecord& shader, std::vector<pipeline::DrawInputs::Slot>& slots);
    /// As gather(), for another shader that runs in this one's place.
    const backend::CommandList* gather_stand_in(const ShaderRecord& shader,
                                                std::span<const pipeline::InterpreterSlot> slots);

private:
    /// One of the interpreter's constant buffers, as it was last uploaded. Most are the same for a run of draws.
    struct StandInConstants {
        uint64_t batch = 0;
        const Resource* resource = nullptr;
        std::vector<std::byte> bytes;
        backend::Binding binding;
    };

    /// Encloses entries of a table.
    struct Entries {
        uint32_t first = UINT32_MAX, end = 0;

        void add(const ShaderSlot& slot) {
            first = std::min<uint32_t>(first, slot.index);
            end = std::max<uint32_t>(end, slot.index + (slot.counter ? 2 : 1));
        }
    };

    /// Looks up again what some registers hold, and fills in the table but for the places of constants.
    bool check_registers(ShaderRecord& shader, ChangedSlots slots, Entries& changed);
    bool check_constant_buffer(ShaderRecord& shader, ConstantSlot& slot);
    bool check_sampler(ShaderRecord& shader, const ShaderSlot& slot);
    bool check_view(ShaderRecord& shader, const ShaderSlot& slot);
    bool place_constants(ShaderRecord& shader, Entries& changed);
    /// MSL checks no bounds, so nothing can stand in for a buffer that is missing or short.
    bool check_native_buffer(const ShaderRecord& shader, const ShaderSlot& slot, uint32_t bytes);
    bool upload_uniforms(ConstantSlot& slot, backend::Binding& binding);
    bool bind_texture(const ShaderRecord& shader, const ShaderSlot& slot, const ViewSlot& held,
                      backend::Binding& binding);
    bool bind_buffer(const ShaderRecord& shader, const ShaderSlot& slot, const ViewSlot& held,
                     backend::Binding* bindings);
    bool bind_nothing(const ShaderRecord& shader, const ShaderSlot& slot, const ViewSlot& held,
                      backend::Binding* bindings);
    bool needs_placeholder(const ShaderRecord& shader, const ShaderSlot& slot) const;
    bool bind_sampler(ShaderRecord& shader, const ShaderSlot& slot, bool may_filter);

    // mismatches.cpp
    /// Whether texels of a format suit a slot. If not, it has warned, or has failed for a native shader.
    bool suits(const ShaderRecord& shader, const ShaderSlot& slot, Format format, ScalarType scalar);
    /// Leaves a slot as if it were unbound. Nothing stands in for what a native shader was given.
    bool bind_instead(const ShaderRecord& shader, const ShaderSlot& slot, backend::Binding* bindings) {
        return !shader.native && bind_nothing(shader, slot, {}, bindings);
    }
    bool bind_unfiltered(ShaderRecord& shader, const ShaderSlot& slot, TextureRecord& texture);
    /// Whether Direct3D would have unbound a t register, because the call writes the same resource at a u register.
    bool yields_to_output(const ShaderRecord& shader, const ShaderSlot& slot, const ViewSlot& held);
    bool is_target(const ShaderRecord& shader, Texture texture) const;
    /// For a t register that holds one of the pass's targets.
    bool bind_own_target(const ShaderRecord& shader, const ShaderSlot& slot, const ViewSlot& held,
                         TextureRecord& texture, backend::Binding& binding);

    /// Makes the sampler if it has not been made yet.
    bool bind_own_sampler(std::shared_ptr<backend::Sampler>& sampler, const SamplerDesc& desc,
                          backend::Binding& binding);
    bool bind_stand_in(const ShaderRecord& shader, const pipeline::InterpreterSlot& slot, backend::Binding& binding);

    ContextState& state_;
    Validator& check_;
    Batches& batches_;
    Passes& passes_;
    Uploads& uploads_;
    TextureRecord* unfilterable_ = nullptr;  ///< What bind_texture() last bound, if its view cannot be filtered.
    SamplerRecord default_sampler_;
    std::shared_ptr<backend::Sampler> idle_sampler_;
    std::map<uint32_t, ViewSlot> placeholders_;
    backend::CommandList gathered_;
    std::array<std::array<StandInConstants, 2>, 3> stand_in_constants_;  ///< By Stage, and then by register.
};

}  // namespace planish::context
