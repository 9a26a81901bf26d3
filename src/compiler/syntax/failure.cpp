#include "compiler/syntax/failure.h"

namespace planish::compiler {

void fail_with(Location location, std::string message) {
    throw Failure{location, std::move(message)};
}

void fail_limit(Location location, const char* what, size_t limit) {
    throw Failure{
        .location = location, .message = fmt::format("{} is past the limit of {}", what, limit), .fatal = true};
}

Failure unsupported(Location location, Feature feature) {
    struct Row {
        const char* message;
        const char* way_round;
    };
    static constexpr Row rows[] = {
        {"tessellation (hull and domain shaders) is not supported: Metal has no hull stage",
         "tessellate in a compute shader and draw indirectly, or draw an instanced grid and displace it in the vertex "
         "shader"},
        {"doubles are not supported: Metal has no 64-bit floating point",
         "use float, with coordinates relative to the camera or a high and a low float where range matters"},
        {"interface variables (dynamic linkage) are not supported: Metal has no class instances",
         "name the class itself, or choose between classes with an option"},
        {"shaders in Direct3D's assembly language are not supported", "write the shader in HLSL"},
        {"register spaces, unbounded arrays and arrays of ConstantBuffer need shader model 5.1",
         "give each resource its own register, or compile with DXC and load the SPIR-V"},
        {"this needs shader model 6", "compile it with DXC (-spirv) or Slang and load the SPIR-V"},
    };
    const Row& row = rows[static_cast<size_t>(feature)];
    return {location, row.message, row.way_round, ErrorCode::unsupported_feature};
}

}  // namespace planish::compiler
