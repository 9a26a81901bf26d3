#pragma once

#include <atomic>
#include <optional>

#include "backend/metal/compile/compiler.h"
#include "backend/metal/compile/variants.h"

namespace planish::backend::metal {

/// Where one Binding of a Bind command goes.
struct Slot {
    ResourceKind kind;
    uint32_t index;
    bool read_write = false;  ///< As in MslBinding.
};

/// A shader's place in Metal's tables of arguments, which is the same in each of its pipelines.
struct Layout {
    std::vector<Slot> slots;
    Msl indices;  ///< Without the text.
    std::string label;
    bool is_native = false;
    // What Metal's reflection said of a native shader.
    std::vector<Resource> resources;
    uint32_t table_index = no_binding;  ///< Of its function table.
};

/// An unspecialized pipeline of Metal 4.
struct UnspecializedPipeline {
    std::weak_ptr<const Function> fragment;
    Digest digest;  ///< Of its Program.
    Ref<NSObject> state;
};

/// A TranslatedShader or a NativeShader. Any thread may call it.
class Shader : public backend::Shader {
public:
    explicit Shader(const ShaderCode& code) : code_(code) {}

    const ShaderCode& code() const { return code_; }
    const Reflection& reflection() const { return code_.reflection; }
    /// Null until the shader is translated, or if it is native, until it has a pipeline.
    const Layout* layout() const { return has_layout_ ? &layout_ : nullptr; }
    /// Only the first counts.
    void set_layout(Layout layout) const;

    /// Compiles it the first time, and waits only for the library that it needs.
    virtual Result<StageProgram> stage(Compiler& compiler, const MslVariant& wanted) const = 0;
    /// What stage() has given. It never waits for a compile.
    virtual std::optional<StageProgram> ready(const MslVariant& /*wanted*/) const { return {}; }

    /// A vertex shader keeps those that it is part of.
    void keep(UnspecializedPipeline pipeline) const;
    /// Nil if there is none.
    Ref<NSObject> find_unspecialized(const Digest& digest) const;

protected:
    mutable std::mutex mutex_;  ///< It is never held across a compile.

private:
    const ShaderCode& code_;
    mutable Layout layout_;
    mutable std::atomic<bool> has_layout_ = false;
    mutable std::vector<UnspecializedPipeline> unspecialized_;
};

inline const Shader* downcast(const backend::Shader* shader) {
    return static_cast<const Shader*>(shader);
}

}  // namespace planish::backend::metal
