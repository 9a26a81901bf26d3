#include "shader/serial/shader_code.h"

#include "shader/serial/fields.h"

namespace planish::serial {

std::vector<std::byte> encode(const ShaderCode& code) {
    return to_bytes(code);
}

Result<ShaderCode> decode(std::span<const std::byte> bytes) {
    std::optional<ShaderCode> code = from_bytes<ShaderCode>(bytes);
    if (!code) return Error{ErrorCode::invalid_shader, "the stored shader is cut short or damaged"};
    return std::move(*code);
}

}  // namespace planish::serial
