#include "metal_library.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <vector>

namespace planish::cli {
namespace {

std::string namespace_of(std::span<const TranslatedShader> shaders, size_t index) {
    const auto plain = [](const TranslatedShader& shader) {
        return shader.msl ? fmt::format("{}_{}", shader.msl->entry_point, to_string(shader.code.reflection.stage)) : "";
    };
    const std::string name = plain(shaders[index]);
    const auto earlier = std::count_if(shaders.begin(), shaders.begin() + static_cast<ptrdiff_t>(index),
                                       [&](const TranslatedShader& shader) { return plain(shader) == name; });
    return earlier ? fmt::format("{}{}", name, earlier + 1) : name;
}

/// A line that the file may have only once, and only outside a namespace.
bool is_shared_line(const std::string& line) {
    return line.starts_with("#include") || line.starts_with("#pragma") || line.starts_with("using namespace") ||
           line.find("[[function_constant(") != std::string::npos;
}

}  // namespace

std::string metal_function_name(std::span<const TranslatedShader> shaders, size_t index) {
    return (shaders.size() > 1 ? namespace_of(shaders, index) + "::" : "") + shaders[index].msl->entry_point;
}

std::string join_metal_library(std::span<const TranslatedShader> shaders) {
    if (shaders.size() == 1) return shaders[0].msl->text;
    std::vector<std::string> shared;
    std::string bodies;
    for (size_t i = 0; i < shaders.size(); ++i) {
        bodies += fmt::format("\nnamespace {} {{\n\n", namespace_of(shaders, i));
        std::istringstream lines(shaders[i].msl->text);
        for (std::string line; std::getline(lines, line);) {
            if (!is_shared_line(line)) {
                if (!line.empty() || !bodies.ends_with("\n\n")) bodies += line + '\n';
            } else if (std::find(shared.begin(), shared.end(), line) == shared.end()) {
                shared.push_back(line);
            }
        }
        bodies += "}\n";
    }
    std::stable_partition(shared.begin(), shared.end(), [](const std::string& line) { return line[0] == '#'; });
    std::string text;
    for (const std::string& line : shared) text += line + '\n';
    return text + bodies;
}

}  // namespace planish::cli
