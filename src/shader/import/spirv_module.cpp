#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "base/file.h"
#include "base/text.h"
#include "planish/spirv.h"
#include "shader/file_error.h"
#include "shader/import/missing_features.h"
#include "shader/import/reflect.h"
#include "shader/import/rewrite.h"
#include "shader/import/transform_feedback.h"
#include "spirv/passes/metal.h"

namespace planish {
namespace {

constexpr size_t max_module_bytes = 16 << 20;

/// The validator visits every element of an input or output, so this is asked first, of a module that may be invalid.
bool has_huge_varying(const spirv::Module& module) {
    constexpr uint64_t limit = 4096;
    std::unordered_map<uint32_t, uint64_t> sizes;  // A constant's value, or the elements in a type.
    const auto size_of = [&](uint32_t id) { return std::clamp<uint64_t>(sizes[id], 1, limit + 1); };
    for (const auto [op, type, result, operands] : module.globals) {
        if (op == spv::OpTypeStruct) {
            for (const uint32_t member : operands) sizes[result] += size_of(member);
        }
        if (op == spv::OpConstant || op == spv::OpSpecConstant) sizes[result] = operands[0];
        if (op == spv::OpTypeArray) sizes[result] = size_of(operands[0]) * size_of(operands[1]);
        if (op == spv::OpTypePointer && size_of(operands[1]) > limit &&
            (operands[0] == spv::StorageClassInput || operands[0] == spv::StorageClassOutput)) {
            return true;
        }
    }
    return false;
}

/// What SPIRV-Tools lets through and SPIRV-Cross does not survive, or null.
const char* find_unchecked_fault(const spirv::Module& module) {
    for (const spirv::Instruction one : module.annotations) {
        if (one.op == spv::OpMemberDecorate && one[2] == spv::DecorationMatrixStride && one[3] == 0)
            return "a matrix has a stride of zero";
    }
    for (const spirv::Instruction one : module.globals) {
        if (one.op == spv::OpSpecConstantOp && one[0] == spv::OpVectorShuffle &&
            std::ranges::any_of(one.operands.from(3), [](uint32_t index) { return index > 7 && index != ~0U; }))
            return "a constant shuffle picks a component that does not exist";
    }
    spv::Op previous = spv::OpNop;
    for (const spirv::Instruction one : module.code) {
        if (spirv::is_among(one.op, spv::OpGroupNonUniformIAdd, spv::OpGroupNonUniformLogicalXor) &&
            one[1] == spv::GroupOperationClusteredReduce && one.operands.size() < 4)
            return "a clustered reduction has no cluster size";
        if (one.op == spv::OpBranchConditional && previous == spv::OpLoopMerge && one[1] == one[2])
            return "a loop's test leads to the same block either way";
        previous = one.op;
    }
    return nullptr;
}

std::optional<Stage> stage_of_model(uint32_t model) {
    switch (model) {
    case spv::ExecutionModelVertex: return Stage::vertex;
    case spv::ExecutionModelFragment: return Stage::pixel;
    case spv::ExecutionModelGLCompute: return Stage::compute;
    case spv::ExecutionModelGeometry: return Stage::geometry;
    default: return {};
    }
}

bool is_from_hlsl(const spirv::Module& module) {
    // Numbers from the SPIR-V registry.
    constexpr uint32_t slang_language = 11, dxc_generator = 14, slang_generator = 40;
    const uint32_t generator = module.generator >> 16;
    return generator == dxc_generator || generator == slang_generator ||
           module.names.any([](const spirv::Instruction& one) {
               return one.op == spv::OpSource && (one[0] == spv::SourceLanguageHLSL || one[0] == slang_language);
           });
}

Result<size_t> pick_entry_point(const std::vector<SpirvEntryPoint>& all, const std::string& file, std::string_view name,
                                std::optional<Stage> stage) {
    std::vector<size_t> matches;
    NearestName nearest(name);
    std::string listed;
    for (size_t i = 0; i < all.size(); ++i) {
        if ((name.empty() || all[i].name == name) && (!stage || all[i].stage == stage)) matches.push_back(i);
        if (all[i].name != name) nearest.consider(all[i].name);
        listed += fmt::format("{}{} ({})", i ? ", " : "", all[i].name,
                              all[i].stage ? to_string(*all[i].stage) : "unsupported");
    }
    if (matches.size() == 1) return matches[0];
    const std::string wanted = fmt::format("{}{}entry point{}", stage ? to_string(*stage) : "", stage ? " " : "",
                                           name.empty() ? "" : fmt::format(" named '{}'", name));
    return file_error(
        ErrorCode::unknown_entry_point, file,
        fmt::format("there is {} {}; the module has {}", matches.empty() ? "no" : "more than one", wanted, listed),
        matches.empty() ? nearest.suggestion() : "choose one by its name and stage");
}

Error damaged(const std::string& name) {
    return file_error(ErrorCode::invalid_shader, name, "invalid SPIR-V: the module is cut short or damaged");
}

}  // namespace

Result<SpirvModule> SpirvModule::load(const std::string& path) {
    const Result<std::string> bytes = read_file(path, max_module_bytes);
    if (!bytes) return bytes.error();
    return parse(std::as_bytes(std::span(*bytes)), path);
}

Result<SpirvModule> SpirvModule::parse(std::span<const std::byte> bytes, const std::string& name) try {
    const auto invalid = [&](const std::string& message) {
        return file_error(ErrorCode::invalid_shader, name, message);
    };
    if (bytes.size() > max_module_bytes)
        return invalid(fmt::format("a module may have up to {} MB", max_module_bytes >> 20));
    std::vector<uint32_t> words(bytes.size() / 4);
    if (!words.empty()) std::memcpy(words.data(), bytes.data(), words.size() * 4);
    if (!words.empty() && words[0] == __builtin_bswap32(spv::MagicNumber)) {
        for (uint32_t& word : words) word = __builtin_bswap32(word);
    }
    if (words.empty() || words[0] != spv::MagicNumber)
        return invalid("this is not binary SPIR-V: it lacks the magic number");
    std::optional<spirv::Module> module = spirv::read(words);
    if (!module || bytes.size() % 4 != 0) return damaged(name);

    if (has_huge_varying(*module)) return invalid("an input or output has far more elements than a stage can pass");

    SpirvModule result;
    result.name_ = name;
    result.from_hlsl_ = is_from_hlsl(*module);
    spirv::strip_source_information(*module);
    if (Result<void> valid = validate_spirv(spirv::write(*module), name); !valid) return valid.error();
    if (const char* fault = find_unchecked_fault(*module)) return invalid(fmt::format("invalid SPIR-V: {}", fault));
    for (const spirv::Instruction one : module->entry_points)
        result.entry_points_.push_back({std::string(one.operands.from(2).text()), stage_of_model(one[0])});
    result.module_ = std::make_shared<spirv::Module>(std::move(*module));
    return result;
} catch (const spirv::Malformed&) {
    return damaged(name);
}

Result<ShaderCode> SpirvModule::compile(std::string_view entry_point, std::optional<Stage> stage) const try {
    const auto unsupported = [&](const std::string& message, const std::string& note = {}) {
        return file_error(ErrorCode::unsupported_feature, name_, message, note);
    };
    const Result<size_t> index = pick_entry_point(entry_points_, name_, entry_point, stage);
    if (!index) return index.error();
    spirv::Module module = *module_;
    spirv::keep_entry_point(module, *index);
    if (const spirv::MissingFeature* missing = find_missing_feature(module)) {
        return unsupported(fmt::format("{} are not supported", missing->feature), missing->advice);
    }
    stage = entry_points_[*index].stage;
    if (!stage) return unsupported("only vertex, geometry, pixel and compute shaders are supported");

    StreamOutput stream_output = spirv::take_transform_feedback(module);
    // Linking copies each output whole, and glslang's block has members that the shader never writes.
    if (stage == Stage::geometry) {
        if (std::optional<spirv::Module> split = spirv::split_built_in_blocks(module, spirv::Index(module)))
            module = std::move(*split);
    }
    spirv::make_push_constants_uniform(module);
    spirv::split_combined_samplers(module);
    if (const Result<void> valid = validate_spirv(spirv::write(module), name_); !valid) {
        return unsupported("its samplers or push constants cannot be given registers",
                           valid.error().diagnostics[0].message);
    }
    Result<spirv::Interface> described = spirv::reflect(module, *stage, from_hlsl_);
    if (!described) return unsupported(described.error().message);
    described->reflection.stream_output = std::move(stream_output);
    spirv::rebind(module, described->set, described->bindings);
    return ShaderCode{spirv::write(module), std::move(described->reflection)};
} catch (const spirv::Malformed&) {
    return damaged(name_);
}

}  // namespace planish
