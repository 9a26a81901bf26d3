#include "interpreter/bytecode/bytecode.h"

#include <algorithm>
#include <atomic>

#include "interpreter/lower/lowering.h"
#include "shader/varyings.h"

namespace planish::interpreter {
namespace {

/// A shader whose draws decide in more ways than this gets one program that decides nothing, if that fits.
constexpr size_t most_programs = 16;

std::unique_ptr<Program> numbered(Program program) {
    static std::atomic<uint64_t> count = 0;
    program.serial = ++count;
    return std::make_unique<Program>(std::move(program));
}

/// False if it uses something that the canonical code lacks.
bool renumber(Program& program, const Reflection& given, const Reflection& canonical,
              std::span<const uint32_t> given_resources) {
    bool found = true;
    const auto move = [&](auto& resource) {
        if (uint32_t{resource} == none) return;
        resource = std::ranges::find(given_resources, resource) - given_resources.begin();
        found &= resource < given_resources.size();
    };
    for (TextureUse& use : program.textures) {
        move(use.texture.resource);
        move(use.sampler.resource);
    }
    for (ResourceElement& buffer : program.buffers) move(buffer.resource);
    for (Preshader::Copy& copy : program.preshader.copies) move(copy.resource);
    for (Preshader::Step& step : program.preshader.steps) {
        if (step.op == Op::uniform) move(step.operands[2]);
    }
    for (Port& port : program.inputs) {
        const auto before = std::ranges::find(given.inputs, port.location, &Varying::location);
        if (port.built_in != none || before == given.inputs.end()) continue;
        const Varying* after = find_semantic(canonical.inputs, *before);
        if (!after) return false;
        port.location = after->location;
    }
    return found;
}

}  // namespace

const char* refusal_of(const Reflection& reflection) {
    if (reflection.stage == Stage::geometry) return "it is a geometry shader";
    for (const Resource& resource : reflection.resources) {
        if (resource.atomic || resource.counter_binding != no_binding) return "it has atomic operations";
        if (resource.written && resource.kind != ResourceKind::rw_buffer)
            return "it writes to a texture or a typed buffer";
    }
    return nullptr;
}

Bytecode::Bytecode(const ShaderCode& code, std::span<const backend::Constant> options, bool fuses)
    : code_(&code), options_(options.begin(), options.end()), fuses_(fuses) {}

Bytecode::~Bytecode() = default;

Survey Bytecode::lower(std::optional<Uniforms> uniforms) {
    Dataflow dataflow{Graph(uniforms, fuses_)};
    Refusal refusal{"its SPIR-V is not valid"};
    try {
        if (!analysis_) analysis_ = std::make_unique<Analysis>(*code_, options_);
        Lowering(*analysis_, dataflow).run();
        Survey lowered{encode(dataflow), dataflow.bounded};
        lowered.program.early_tests = analysis_->early_tests;
        return lowered;
    } catch (const Refusal& refused) {
        refusal = refused;
    } catch (const spirv::Malformed&) {
    }
    return {{.refusal = refusal.reason, .cause = refusal.cause, .preshader = encode_guards(dataflow.graph)},
            dataflow.bounded};
}

const Program& Bytecode::program(Uniforms uniforms) {
    const auto found = std::find_if(programs_.begin(), programs_.end(),
                                    [&](const auto& program) { return program->preshader.fits(uniforms); });
    if (found != programs_.end()) {
        std::rotate(programs_.begin(), found, found + 1);
        return *programs_.front();
    }
    if (general_) return *general_;
    if (programs_.size() == most_programs) {
        if (!std::exchange(tried_general_, true)) {
            Survey general = lower(std::nullopt);
            if (general.bounded && general.program.refusal.empty()) general_ = numbered(std::move(general.program));
            if (general_) return *general_;
        }
        programs_.pop_back();
    }
    return **programs_.insert(programs_.begin(), numbered(lower(uniforms).program));
}

void Bytecode::switch_to(const ShaderCode& canonical, std::span<const uint32_t> given_resources) {
    for (const std::unique_ptr<Program>& program : std::exchange(programs_, {})) {
        if (renumber(*program, code_->reflection, canonical.reflection, given_resources))
            programs_.push_back(numbered(std::move(*program)));
    }
    code_ = &canonical;
    analysis_.reset();
    general_.reset();
    tried_general_ = false;
}

Survey Bytecode::survey() {
    Survey lowered = lower(std::nullopt);
    if (lowered.program.cause != StallCause::unsupported) {
        // Each draw takes only one side of a branch on uniforms.
        std::vector<std::span<const std::byte>> defaults;
        for (const Resource& resource : code_->reflection.resources) defaults.emplace_back(resource.defaults);
        lowered = lower(defaults);
        lowered.bounded = false;
    }
    return lowered;
}

}  // namespace planish::interpreter
