#include "interpreter/bytecode/preshader.h"

#include <algorithm>
#include <cstring>

#include "interpreter/bytecode/instructions.h"

namespace planish::interpreter {
namespace {

std::span<const std::byte> bound_bytes(Uniforms uniforms, uint32_t resource) {
    return resource < uniforms.size() ? uniforms[resource] : std::span<const std::byte>();
}

/// The values of one run. Their memory is kept from draw to draw.
class Evaluation {
public:
    Evaluation(const Preshader& preshader, Uniforms uniforms)
        : next_step_(preshader.steps.data()), uniforms_(uniforms), known_(preshader.constants.size()) {
        static thread_local std::vector<uint32_t> memory;
        memory.resize(std::max(memory.size(), known_ + preshader.steps.size()));
        values_ = memory;
        std::ranges::copy(preshader.constants, values_.begin());
    }

    uint32_t value(uint32_t index) {
        for (; known_ <= index; ++known_) {
            const auto& [op, operands] = *next_step_++;
            values_[known_] = op == Op::uniform
                                  ? read_uniform(uniforms_, operands[2], values_[operands[0]] + operands[1])
                                  : evaluate(op, values_[operands[0]], values_[operands[1]], values_[operands[2]]);
        }
        return values_[index];
    }

private:
    const Preshader::Step* next_step_;
    Uniforms uniforms_;
    size_t known_;
    std::span<uint32_t> values_;
};

}  // namespace

uint32_t read_uniform(Uniforms uniforms, uint32_t resource, uint32_t offset) {
    const std::span<const std::byte> bytes = bound_bytes(uniforms, resource);
    uint32_t word = 0;
    if (size_t{offset} + sizeof(word) <= bytes.size()) std::memcpy(&word, &bytes[offset], sizeof(word));
    return word;
}

bool Preshader::fits(Uniforms uniforms) const {
    Evaluation evaluation(*this, uniforms);
    return std::all_of(guards.begin(), guards.end(),
                       [&](const Guard& guard) { return (evaluation.value(guard.value) != 0) == guard.holds; });
}

uint32_t Preshader::size() const {
    auto bytes = static_cast<uint32_t>(words.size() * sizeof(uint32_t));
    for (const Copy& copy : copies) bytes += copy.size;
    return bytes;
}

void Preshader::write(Uniforms uniforms, std::byte* block) const {
    static thread_local std::vector<uint32_t> memory;
    const std::span<uint32_t> patched = memory = words;
    Evaluation evaluation(*this, uniforms);
    for (const Patch& patch : patches) patched[patch.word] = evaluation.value(patch.value);
    const std::span<const std::byte> start = std::as_bytes(patched);
    block = std::copy(start.begin(), start.end(), block);
    for (const Copy& copy : copies) {
        const std::span<const std::byte> bytes = bound_bytes(uniforms, copy.resource);
        const size_t bound = std::min<size_t>(bytes.size(), copy.size);
        block = std::fill_n(std::copy_n(bytes.begin(), bound, block), copy.size - bound, std::byte{});
    }
}

}  // namespace planish::interpreter
