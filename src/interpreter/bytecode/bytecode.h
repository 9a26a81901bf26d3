/// Shaders as bytecode.
///
/// Bytecode has no jumps. Calls are inlined, loops are unrolled, and both sides of a branch run, with selects to mask
/// the lanes that did not take it. So every lane is at the same instruction, derivatives are always defined, and the
/// length of a program is its exact cost. What depends only on uniforms is computed on the CPU, once for each draw, if
/// the CPU rounds it as the GPU would. The CPU also decides such branches and loop counts, so one shader may have
/// several programs, each for the draws that decide alike. Writes to buffers are made after the last instruction.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/backend.h"
#include "interpreter/bytecode/preshader.h"

namespace planish::interpreter {

/// A shader that would pass one of these is refused.
namespace limits {
inline constexpr uint32_t rows = 4096;  ///< Of 16 bytes, in the constant buffer that holds a program and its tables.
inline constexpr uint32_t registers = 256;  ///< Each holds one scalar.
inline constexpr uint32_t instructions = 2048;
inline constexpr uint32_t spirv_words = 1 << 18;
inline constexpr uint32_t variable_scalars = 1 << 13;
inline constexpr uint32_t operations = 1 << 15;  ///< On scalars, before dead ones are dropped.
inline constexpr uint32_t steps = 1 << 17;    ///< SPIR-V instructions followed, with calls inlined and loops unrolled.
inline constexpr uint32_t open_rounds = 256;  ///< Of a loop that lanes leave at different times.
inline constexpr uint32_t call_depth = 64;
inline constexpr uint32_t buffers = 24, written_buffers = 8;
}  // namespace limits

inline constexpr uint32_t none = ~0U;

/// Up to four scalars that enter or leave a stage.
struct Port {
    uint32_t built_in = none;  ///< A spv::BuiltIn, with SPIR-V's meaning. FrontFacing is 1 or 0.
    uint32_t location = 0;     ///< For a built-in array, which four of its elements.
    /// What `write_registers` and `read_registers` take: a byte for each component, zero where there is none.
    uint32_t registers = 0;
    ScalarType scalar = ScalarType::float32;
    uint8_t index = 0;  ///< One for the second source of dual-source blending.
    bool flat = false, noperspective = false, centroid = false, sample = false;
};

/// The `op` of `access_texture`. stages/stages.hlsl has that, and the other functions named here.
enum class TextureOp : uint8_t {
    sample,          ///< a.x is the bias.
    level,           ///< a.x is the level.
    grad,            ///< a and b are the gradients.
    fetch,           ///< a.x is the level or the sample.
    gather,          ///< a.x is the component.
    compare,         ///< a.x is the reference, here and in the next two.
    compare_level0,  //
    gather_compare,  //
    size,            ///< a.x is the level. Gives SPIR-V's size in xyz, and the levels or samples in w.
    query_lod,       ///< Gives the clamped level in x, and the unclamped in y.
};

/// One element of one of Reflection::resources.
struct ResourceElement {
    uint32_t resource = none;
    uint32_t element = 0;

    bool operator==(const ResourceElement&) const = default;
};

/// A texture or typed buffer, with the sampler that it is read through, if any.
struct TextureUse {
    ResourceElement texture, sampler;
    uint32_t ops = 0;         ///< A bit for each TextureOp.
    uint32_t offset_ops = 0;  ///< Those of them that have a texel offset.

    /// The operations do not count.
    bool operator==(const TextureUse& other) const { return texture == other.texture && sampler == other.sampler; }
};

struct Program {
    /// Why the shader cannot be interpreted, as a clause: "it writes to a texture". Otherwise empty.
    std::string refusal;
    StallCause cause = StallCause::unsupported;  ///< Of the refusal: that, unbounded_loop or too_heavy.

    std::vector<Port> inputs;              ///< Only those that are read.
    std::vector<Port> outputs;             ///< Only those that are written, and not a point size that is always 1.
    std::vector<TextureUse> textures;      ///< By the `use` of `access_texture`.
    std::vector<ResourceElement> buffers;  ///< Structured and raw, by the `use` of `load_word` and `buffer_words`.
    /// Those that the shader may write. Their `use` counts from limits::buffers.
    std::vector<ResourceElement> written_buffers;
    bool discards = false;
    bool early_tests = false;

    uint32_t instructions = 0;  ///< Every invocation executes each once.
    uint32_t registers = 1;     ///< It uses none from this one up.
    uint32_t cost = 0;          ///< The instructions' weights, where a multiply-add is 1.

    /// The bytes that write() fills, at most 64 KiB.
    uint32_t size() const { return preshader.size(); }
    /// Fills the core's constant buffer for one draw. `block` is written once, in order, and never read.
    void write(Uniforms uniforms, std::byte* block) const { preshader.write(uniforms, block); }

    Preshader preshader;
    uint64_t serial = 0;  ///< No other program that Bytecode::program() has given has the same.
};

/// What can be told of a shader without a draw's uniforms.
struct Survey {
    /// Not for drawing with. It has both sides of every branch and one round of each loop whose count is a uniform or,
    /// if that is too large, what the uniforms' defaults select.
    Program program;
    /// False if uniforms set its length. Each draw is then bounded, or refused, by its own values.
    bool bounded = true;
};

/// Why no program of a shader can be interpreted, whatever its uniforms are. Null if its reflection shows no reason.
const char* refusal_of(const Reflection& reflection);

class Analysis;

/// The programs of one shader. One thread at a time may use it.
class Bytecode {
public:
    /// `code` outlives this. `options` are the values of its specialization constants. `fuses` is whether the driver
    /// rounds a multiply-add once, as a GPU's does and llvmpipe does not.
    Bytecode(const ShaderCode& code, std::span<const backend::Constant> options, bool fuses = true);
    ~Bytecode();

    /// The program for a draw, lowered now unless an earlier one fits. It lasts until the next call.
    const Program& program(Uniforms uniforms);

    Survey survey();

    /// Goes on with the canonical form of its code, and renumbers the programs that it has. `given_resources` is as
    /// Canonical::resources. The code that it leaves must still be alive.
    void switch_to(const ShaderCode& canonical, std::span<const uint32_t> given_resources);

    std::span<const backend::Constant> options() const { return options_; }

private:
    Survey lower(std::optional<Uniforms> uniforms);

    const ShaderCode* code_;
    std::vector<backend::Constant> options_;
    bool fuses_;
    std::unique_ptr<const Analysis> analysis_;        ///< Made by the first lowering.
    std::vector<std::unique_ptr<Program>> programs_;  ///< The most recently used comes first.
    std::unique_ptr<const Program> general_;          ///< It fits every draw.
    bool tried_general_ = false;
};

/// Empty where the value is not known.
using KnownRegisters = std::array<std::optional<uint32_t>, limits::registers>;

/// Runs what Program::write filled as far as the CPU can, to tell where a vertex lands. Whatever depends on an unknown
/// register, a texture, a buffer or a derivative is unknown. Rounding may differ from the GPU's.
void execute_on_cpu(std::span<const uint32_t> block, KnownRegisters& registers);

/// The index of an item in a short list, where it is put if it is new.
template <typename T, typename Same = std::equal_to<>>
uint32_t index_in(std::vector<T>& list, const T& item, Same same = {}) {
    uint32_t index = 0;
    while (index < list.size() && !same(list[index], item)) ++index;
    if (index == list.size()) list.push_back(item);
    return index;
}

}  // namespace planish::interpreter
