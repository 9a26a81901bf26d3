#pragma once

#include "backend/metal/compile/shader.h"
#include "planish/metal_shader.h"

namespace planish::backend::metal {

/// A shader that was written for Metal. It has no variants.
class NativeShader final : public Shader {
public:
    /// Fails as create() would.
    static Result<> check(const Gpu& gpu, const ShaderCode& code);
    static Created<backend::Shader> create(const Gpu& gpu, const ShaderCode& code);

    using Shader::Shader;

    Result<StageProgram> stage(Compiler& compiler, const MslVariant& wanted) const override;
    const std::vector<Resource>* native_resources() const override;

    // These hold once stage() has succeeded.
    const StageProgram& object_stage() const { return compiled_->value().object; }
    /// Whether the inputs feed every attribute that a vertex function reads.
    Result<> check_inputs(std::span<const VertexInput> inputs) const;

private:
    struct Compiled {
        StageProgram main, object;
        std::vector<std::pair<NSUInteger, std::string>> attributes;  ///< Their indices and names.
    };

    Result<Compiled> compile(Compiler& compiler) const;

    mutable std::mutex compiling_;
    mutable std::optional<Result<Compiled>> compiled_;
};

}  // namespace planish::backend::metal
