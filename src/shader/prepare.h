/// The one list of the passes that a shader goes through between its author and a back end.
#pragma once

#include <optional>

#include "base/digest.h"
#include "shader/parsed.h"
#include "spirv/passes/canonical.h"

namespace planish {

struct Canonical : spirv::Renumbering {
    ShaderCode code;  ///< See spirv::CanonicalForm. A module that the pass cannot follow stays as it is.
    /// Equal digests mean equal SPIR-V, and reflections that differ at most in names, slots, semantics, strides and
    /// the sizes of constant buffers.
    Digest digest;
};

struct PrepareDesc {
    bool opengl = false;  ///< It is drawn under Conventions::opengl.
};

struct PreparedShader {
    /// What identifies the shader, and what a cache keeps of it.
    Canonical canonical;
    /// What a back end compiles. Its reflection is that of `canonical`.
    ShaderCode code;
};

/// Reads the SPIR-V unless it comes parsed, and gives every ShaderCode of the result its module. Any thread may call
/// it. It cannot fail: native code stays as it is, and so do words that are no module, which the back end refuses.
PreparedShader prepare_shader(const ShaderCode& code, const PrepareDesc& desc = {});

/// What a back end compiles as the generic variant of canonical code. See spirv/passes/generic.h.
Result<ShaderCode> prepare_generic(const ShaderCode& canonical);

/// The short list for a draw that cannot wait: only the rounding, the one pass that changes what is computed under
/// Direct3D's conventions. Nothing if it is malformed.
std::optional<spirv::Module> prepare_for_interpreter(const ShaderCode& code);

/// Single steps of the list.
Canonical canonicalise(const ShaderCode& code);
ShaderCode with_fixed_rounding(ShaderCode code);

}  // namespace planish
