#pragma once

#include "backend/metal/compile/shader.h"

namespace planish::backend::metal {

/// Some of a pipeline's state is part of the MSL, so a shader has a library for each text that it is translated to.
/// Shaders with equal texts share it, whatever their options.
class TranslatedShader final : public Shader {
public:
    /// Fails as create() would.
    static Result<> check(const ShaderCode& code);
    static Created<backend::Shader> create(const Gpu& gpu, const ShaderCode& code, std::span<const Constant> constants);

    TranslatedShader(const ShaderCode& code, std::span<const Constant> constants, const Gpu& gpu);

    Result<StageProgram> stage(Compiler& compiler, const MslVariant& wanted) const override;
    std::optional<StageProgram> ready(const MslVariant& wanted) const override;

private:
    struct Compiled {
        MslVariant variant;
        std::shared_ptr<const Msl> msl;
        StageProgram stage;
    };

    /// Without what makes no difference to this shader.
    MslVariant simplified(MslVariant wanted) const;
    Constants constants_for(const MslVariant& wanted, bool has_plain_constant) const;

    std::vector<Constant> constants_;
    bool may_write_depth_or_stencil_;
    bool may_write_mask_;
    bool mask_replaces_alpha_;
    bool takes_apple_text_;  ///< Which is the one that bundles hold.
    mutable std::vector<Compiled> compiled_;
};

}  // namespace planish::backend::metal
