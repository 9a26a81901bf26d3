#pragma once

#include <functional>
#include <map>
#include <string>
#include <unordered_map>

#include "context/validator.h"
#include "spirv/module.h"

namespace planish::context {

/// The values that a shader was created with, by name.
std::vector<OptionValue> options_of(const pipeline::ShaderObject& shader);

/// The shaders with which the context does what no back end has a command for. They are made when first needed, and
/// climb the ladder and enter the cache as the program's do.
class OwnShaders {
public:
    OwnShaders(ContextState& state, Validator& check) : state_(state), check_(check) {}

    /// The shader whose entry point is `main`. Its label begins with "planish ". After a failure it is the zero handle.
    Shader find(Stage stage, const std::string& hlsl, std::string_view purpose);
    /// Changes the reflection of the code that it is given, and returns the module to go with that.
    using Change = std::function<spirv::Module(ShaderCode&)>;
    /// A changed copy of a stage's bound shader, with the same options and uniforms. `variant` names the change.
    Shader derive(Stage stage, const std::string& variant, const Change& change);

private:
    struct Derived {
        Shader original, shader;
    };

    Result<Shader> create_derived(const ShaderRecord& original, const Change& change) const;
    void forget_orphans();

    ContextState& state_;
    Validator& check_;
    std::unordered_map<std::string, Shader> shaders_;
    std::map<std::pair<HandleKey, std::string>, Derived> derived_;
    size_t forget_at_ = 0;
};

}  // namespace planish::context
