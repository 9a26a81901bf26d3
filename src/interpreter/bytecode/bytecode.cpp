#include "interpreter/bytecode/bytecode.h"

#include <algorithm>
#include <atomic>

#include "interpreter/lower/lowering.h"

namespace planish::interpreter {
namespace {

/// A shader whose draws decide in more ways than this gets one program that decides nothing, if that fits.
constexpr size_t most_programs = 16;

Survey lower(const Module& module, std::optional<Uniforms> uniforms) {
    if (!module.refusal.empty()) return {{.refusal = module.refusal}};
    Dataflow dataflow{Graph(module.reflection.stage, uniforms)};
    try {
        Lowering(module, dataflow).run();
        Survey lowered{encode(dataflow), dataflow.bounded};
        lowered.program.early_tests = module.early_tests;
        return lowered;
    } catch (const Refusal& refusal) {
        return {{.refusal = refusal.reason, .cause = refusal.cause, .preshader = encode_guards(dataflow.graph)},
                dataflow.bounded};
    }
}

std::unique_ptr<Program> numbered(Program program) {
    static std::atomic<uint64_t> count = 0;
    program.serial = ++count;
    return std::make_unique<Program>(std::move(program));
}

}  // namespace

Bytecode::Bytecode(const ShaderCode& code, std::span<const backend::Constant> options)
    : options_(options.begin(), options.end()), module_(std::make_unique<Module>(code, options)) {}

Bytecode::~Bytecode() = default;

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
            Survey general = lower(*module_, std::nullopt);
            if (general.bounded && general.program.refusal.empty())
                return *(general_ = numbered(std::move(general.program)));
        }
        programs_.pop_back();
    }
    return **programs_.insert(programs_.begin(), numbered(lower(*module_, uniforms).program));
}

Survey Bytecode::survey() const {
    Survey lowered = lower(*module_, std::nullopt);
    if (lowered.program.cause != StallCause::unsupported) {
        // Each draw takes only one side of a branch on uniforms.
        std::vector<std::span<const std::byte>> defaults;
        for (const Resource& resource : module_->reflection.resources) defaults.emplace_back(resource.defaults);
        lowered = lower(*module_, defaults);
        lowered.bounded = false;
    }
    return lowered;
}

}  // namespace planish::interpreter
