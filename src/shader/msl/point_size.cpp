#include "shader/msl/point_size.h"

#include <fmt/core.h>

namespace planish::msl {
namespace {

void replace_from(std::string& text, size_t from, std::string_view old, std::string_view with) {
    std::string replaced = text.substr(0, from);
    for (size_t at = 0; (at = text.find(old, from)) != std::string::npos; from = at + old.size())
        replaced.append(text, from, at - from).append(with);
    text = replaced.append(text, from);
}

}  // namespace

// MSL leaves any use of a member that its constant has taken away undefined, so the shader works on a local variable.
void make_point_size_optional(std::string& text, uint32_t constant_index) {
    constexpr std::string_view keyword = "\nvertex ";
    const size_t function = text.rfind(keyword);
    if (function == std::string::npos) return;
    const size_t name = function + keyword.size();
    const std::string type = text.substr(name, text.find(' ', name) - name);
    const size_t outputs = text.find(fmt::format("struct {}\n", type));
    if (outputs == std::string::npos) return;

    replace_from(text, function, "out.gl_PointSize", "spvPointSize");
    replace_from(text, function, " out = {};\n", " out = {};\n    float spvPointSize = 1.0;\n");
    replace_from(text, function, " return out;",
                 " { if (spvDrawsPoints) out.gl_PointSize = spvPointSize; return out; }");
    replace_from(text, outputs, "    float gl_PointSize [[point_size]];\n", "");
    text.insert(text.find("\n};", outputs),
                "\n    float gl_PointSize [[point_size, function_constant(spvDrawsPoints)]];");
    text.insert(outputs,
                fmt::format("constant bool spvPoints [[function_constant({})]];\n"
                            "constant bool spvDrawsPoints = is_function_constant_defined(spvPoints) && spvPoints;\n\n",
                            constant_index));
}

}  // namespace planish::msl
