/// A shader between its creation and its pipelines.
///
/// The passes that make code canonical take longer than anything else in creating a shader, so a worker runs them.
/// Until its result is taken up, the shader is a draft: it has only the code as given, which the interpreter can draw
/// with.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <unordered_set>
#include <vector>

#include "interpreter/bytecode/bytecode.h"
#include "pipeline/compiler.h"

namespace planish::pipeline {

struct Key;

using Preparation = std::shared_ptr<Task<Result<ShaderObject>>>;

/// What a shader's handle names. Any thread may read `given` and `preparation`, and call ready(). The rest is for the
/// context's thread.
struct Shader {
    Shader() = default;
    explicit Shader(std::shared_ptr<const ShaderObject> created) : given(created), object(std::move(created)) {}

    std::shared_ptr<const ShaderObject> given;
    Preparation preparation;                     ///< Null if it was never a draft.
    std::shared_ptr<const ShaderObject> object;  ///< The given one, until adopt().
    bool is_drawable_draft = false;              ///< Its draft draws just as its canonical form does.

    std::unique_ptr<Shader> generic;     ///< For the object's generic variant, if it has one.
    std::vector<uint32_t> option_words;  ///< What that one's last constant buffer must hold.

    std::unordered_set<const Key*> pipelines;  ///< Those that use it.
    std::map<std::vector<Format>, std::unique_ptr<Shader>> by_storage_formats;
    Compilation<backend::Pipeline> compute;  ///< Null until its first use. The object's, until that runs out of memory.
    std::unique_ptr<interpreter::Bytecode> bytecode;  ///< Null until a draw tries the interpreter.

    bool is_draft() const { return !object->shader; }
    /// Ends the draft, whose preparation has succeeded. What has been lowered from it stays good.
    void adopt();
    /// Its bytecode for a draw, which lasts until the next call. `sample_count` is as in backend::Variant.
    const interpreter::Program& program(std::optional<backend::Constant> sample_count, interpreter::Uniforms uniforms,
                                        const DeviceInfo& device);
    /// All that can be compiled without a draw's state has been.
    bool ready() const;
};

/// The values that differ from the defaults, by the ids of the given code.
Result<std::vector<backend::Constant>> constants_for(const ShaderObject& draft, std::span<const OptionValue> values);

/// Whether the code as given binds as its canonical form does, and gives the same bits.
bool draws_as_canonical(const ShaderCode& code);

}  // namespace planish::pipeline
