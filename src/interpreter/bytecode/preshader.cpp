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
    Evaluation(const Preshader& preshader, Uniforms uniforms) : preshader_(preshader), uniforms_(uniforms) {
        values_.assign(preshader.constants.begin(), preshader.constants.end());
    }

    uint32_t value(uint32_t index) {
        while (values_.size() <= index) {
            const auto& [op, operands] = preshader_.steps[values_.size() - preshader_.constants.size()];
            values_.push_back(op == Op::uniform
                                  ? read_uniform(uniforms_, operands[2], values_[operands[0]] + operands[1])
                                  : evaluate(op, values_[operands[0]], values_[operands[1]], values_[operands[2]]));
        }
        return values_[index];
    }

private:
    const Preshader& preshader_;
    Uniforms uniforms_;
    static inline thread_local std::vector<uint32_t> values_;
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
    static thread_local std::vector<uint32_t> patched;
    patched = words;
    Evaluation evaluation(*this, uniforms);
    for (const Patch& patch : patches) patched[patch.word] = evaluation.value(patch.value);
    const std::span<const std::byte> start = std::as_bytes(std::span(patched));
    block = std::copy(start.begin(), start.end(), block);
    for (const Copy& copy : copies) {
        const std::span<const std::byte> bytes = bound_bytes(uniforms, copy.resource);
        const size_t bound = std::min<size_t>(bytes.size(), copy.size);
        block = std::fill_n(std::copy_n(bytes.begin(), bound, block), copy.size - bound, std::byte{});
    }
}

}  // namespace planish::interpreter
