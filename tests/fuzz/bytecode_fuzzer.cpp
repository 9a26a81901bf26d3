// Any shader, and any damage to its SPIR-V, is refused with a reason or becomes bytecode that stays inside its block.
#include <cstdlib>
#include <random>

#include "interpreter/bytecode/bytecode.h"

namespace {

void lower_and_run(const planish::ShaderCode& code, std::span<const std::byte> bytes) {
    using namespace planish::interpreter;
    Bytecode bytecode(code, {});
    bytecode.survey();
    const std::vector<std::span<const std::byte>> uniforms(code.reflection.resources.size(), bytes);
    const Program& program = bytecode.program(uniforms);
    if (!program.preshader.fits(uniforms) || program.size() > 16 * limits::rows) std::abort();
    if (!program.refusal.empty()) return;
    std::vector<uint32_t> block(program.size() / sizeof(uint32_t));
    program.write(uniforms, reinterpret_cast<std::byte*>(block.data()));
    KnownRegisters registers;
    registers.fill(1);
    execute_on_cpu(block, registers);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace planish;
    const SourceDesc desc{.read_include = [](const std::string&) { return std::nullopt; }};
    const Result<ShaderSource> source =
        ShaderSource::parse({reinterpret_cast<const char*>(data), size}, "fuzz.hlsl", desc);
    if (!source) return 0;
    Result<ShaderCode> code = source->compile("main");
    if (!code) return 0;
    std::seed_seq seed(data, data + size);
    std::minstd_rand random(seed);
    for (int damage = 0; damage < 4; ++damage) {
        lower_and_run(*code, std::as_bytes(std::span(data, size)));
        uint32_t& word = code->spirv[random() % code->spirv.size()];
        word = random() % 4 ? random() % 256 : word ^ 1U << random() % 32;
    }
    return 0;
}
