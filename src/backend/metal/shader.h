#pragma once

#include <deque>
#include <optional>

#include "backend/metal/compiler.h"

namespace planish::backend::metal {

/// Where one Binding of a Bind command goes.
struct Slot {
    ResourceKind kind;
    uint32_t index;
    bool read_write = false;  ///< As in MslBinding.
};

/// A shader's place in Metal's tables of arguments, which is the same in each of its variants.
struct Layout {
    std::vector<Slot> slots;
    Msl indices;  ///< Without the text.
};

/// Much of a pipeline's state is part of the MSL, so a shader has a library for each text that it is translated to.
class Shader final : public backend::Shader {
public:
    static Created<backend::Shader> create(const Gpu& gpu, const ShaderCode& code, std::span<const Constant> constants);

    Shader(const ShaderCode& code, std::span<const Constant> constants)
        : code_(code), constants_(constants.begin(), constants.end()) {}

    const Reflection& reflection() const { return code_.reflection; }
    const Layout& layout() const { return layout_; }

    /// Compiles it the first time. Any thread may call it, and waits only for the library that it asks for.
    Result<std::shared_ptr<const Function>> function(Compiler& compiler, const Variant& variant, MslDesc desc) const;

private:
    struct Library {
        Msl msl;
        std::optional<Constant> sample_count;
        std::mutex compiling;
        std::shared_ptr<const Function> function;
    };
    struct Translation {
        Variant variant;
        MslDesc desc;
        Library* library;
    };

    Result<Library*> translate(const Variant& variant, MslDesc desc) const;
    Ref<MTLFunctionConstantValues> constant_values(const std::optional<Constant>& sample_count) const;

    const ShaderCode& code_;
    std::vector<Constant> constants_;
    Layout layout_;
    mutable std::mutex mutex_;
    mutable std::vector<Translation> translations_;
    mutable std::deque<Library> libraries_;
};

struct Pipeline final : backend::Pipeline {
    /// Metal documents no dynamic stride of zero, and Apple's driver is reported to drop such draws. So that is
    /// compiled in, by the encoder's thread when it first meets it.
    Result<MTLRenderPipelineState*> with_constant_streams(Compiler& compiler, uint32_t streams) const;

    Ref<MTLRenderPipelineState> render;
    Ref<MTLComputePipelineState> compute;
    std::array<const Layout*, 3> layouts{};  ///< By Stage.
    std::vector<uint32_t> stream_slots;
    MTLPrimitiveType primitive{};
    MTLSize threads{};
    RenderProgram program;
    mutable std::map<uint32_t, Ref<MTLRenderPipelineState>> by_constant_streams;
};

enum class Effort : uint8_t { link, optimise };

Created<backend::Pipeline> create_pipeline(Compiler& compiler, const PipelineDesc& desc, Effort effort);
Created<backend::Pipeline> create_pipeline(Compiler& compiler, const Shader& kernel);

}  // namespace planish::backend::metal
