#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "legacy/fixed_function.h"
#include "planish/device.h"

namespace planish::gl {

/// Keeps the uniforms of one of the library's own shaders in step with the fixed-function state.
class StateUniforms {
public:
    /// `reads` says, by name, which of them matter with the shader's options.
    StateUniforms(const Device& device, Shader shader, const std::function<bool(std::string_view)>& reads);

    void update(Context& gl) {
        if (seen_ != gl.fixed.clock) send_changes(gl);
    }

private:
    struct Fed {
        UniformHandle handle;
        const BuiltinUniform* source = nullptr;
    };

    void send_changes(Context& gl);

    std::vector<Fed> fed_;
    FixedParts parts_ = 0;  ///< Those that any of them shows.
    uint64_t seen_ = 0;
};

}  // namespace planish::gl
