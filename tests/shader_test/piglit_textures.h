/// The textures that piglit's `texture` command makes, and the state that `texparameter` sets.
#pragma once

#include <array>

#include "planish/device.h"
#include "planish/glsl.h"
#include "shader_test/scanner.h"

namespace planish::shader_test {

struct TextureUnit {
    Texture texture;
    SamplerDesc sampler{.min = Filter::point, .mag = Filter::point, .mip = Filter::point};
    DepthTextureMode depth_mode = DepthTextureMode::luminance;
};

/// Up to `count` numbers, among any brackets and commas. The rest are zero.
std::array<float, 4> read_tuple(Scanner& scanner, size_t count);

/// Reads what follows `texture KIND UNIT`. Throws SyntaxError.
TextureUnit make_piglit_texture(const Device& device, std::string_view kind, Scanner& scanner);

/// Reads what follows `texparameter`.
void set_piglit_parameter(TextureUnit& unit, Scanner& scanner);

}  // namespace planish::shader_test
