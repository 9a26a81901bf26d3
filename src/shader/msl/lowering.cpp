#include "shader/msl/lowering.h"

#include "shader/msl/missing_features.h"
#include "shader/parsed.h"
#include "spirv/passes/metal.h"

namespace planish {

bool depends_on_gpu(const ShaderCode& code) {
    const std::shared_ptr<const spirv::Module> module = module_of(code);
    if (!module) return false;
    const auto is_cube = [](const spirv::Instruction& one) {
        return one.op == spv::OpTypeImage && one[1] == spv::DimCube;
    };
    const bool has_cube = std::any_of(module->globals.begin(), module->globals.end(), is_cube);
    return std::any_of(module->code.begin(), module->code.end(), [&](const spirv::Instruction& one) {
        if (one.op == spv::OpImageSampleExplicitLod) return has_cube && (one[2] & spv::ImageOperandsGradMask) != 0;
        const bool compares =
            one.op == spv::OpImageSampleDrefExplicitLod || one.op == spv::OpImageSampleProjDrefExplicitLod;
        return compares && (one[3] & spv::ImageOperandsGradMask) != 0;
    });
}

Result<std::shared_ptr<const spirv::Module>> msl::lower_for_metal(const ShaderCode& code, const MslDesc& desc) try {
    std::shared_ptr<const spirv::Module> module = module_of(code);
    if (!module) throw spirv::Malformed();
    spirv::Index index(*module);
    const auto adopt = [&](std::optional<spirv::Module> changed) {
        if (!changed) return;
        module = std::make_shared<const spirv::Module>(std::move(*changed));
        index = spirv::Index(*module);
    };

    // First, since the rest know of built-in values only as variables of their own.
    adopt(spirv::split_built_in_blocks(*module, index));
    adopt(spirv::flatten_interface(*module, index));
    if (std::string missing = what_metal_lacks(*module, index); !missing.empty())
        return Error{ErrorCode::unsupported_feature, std::move(missing)};
    adopt(spirv::copy_by_parts(*module, index));
    adopt(spirv::chain_atomic_pointers(*module, index));
    adopt(spirv::merge_spec_ids(*module, index));
    // Last, since the writer takes the last constant for the one that it adds.
    if (code.reflection.stage == Stage::vertex && (desc.emulate || !desc.points)) {
        const auto constant = desc.emulate ? std::optional(points_constant(code.reflection)) : std::nullopt;
        if (std::optional<spirv::Module> last = spirv::make_point_size_optional(*module, index, constant))
            return std::make_shared<const spirv::Module>(std::move(*last));
    }
    return module;
} catch (const spirv::Malformed& error) {
    return Error{ErrorCode::unsupported_feature, error.what()};
} catch (const std::runtime_error& error) {
    return Error{ErrorCode::unsupported_feature, error.what()};
}

}  // namespace planish
