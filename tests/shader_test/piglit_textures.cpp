#include "shader_test/piglit_textures.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace planish::shader_test {
namespace {

/// Red, green, blue, white, yellow, magenta, cyan and black.
constexpr uint32_t piglit_colours[] = {0xFF0000FF, 0xFF00FF00, 0xFFFF0000, 0xFFFFFFFF,
                                       0xFF00FFFF, 0xFFFF00FF, 0xFFFFFF00, 0xFF000000};

constexpr std::pair<std::string_view, Compare> piglit_comparisons[] = {
    {"never", Compare::never},          {"less", Compare::less},       {"equal", Compare::equal},
    {"lequal", Compare::less_equal},    {"greater", Compare::greater}, {"notequal", Compare::not_equal},
    {"gequal", Compare::greater_equal}, {"always", Compare::always}};
constexpr std::pair<std::string_view, DepthTextureMode> piglit_depth_modes[] = {
    {"luminance", DepthTextureMode::luminance},
    {"intensity", DepthTextureMode::intensity},
    {"alpha", DepthTextureMode::alpha},
    {"red", DepthTextureMode::red}};
constexpr std::pair<std::string_view, Address> piglit_wraps[] = {
    {"repeat", Address::wrap}, {"clamp_to_edge", Address::clamp}, {"clamp_to_border", Address::border}};

uint32_t read_packed_colour(Scanner& scanner) {
    const std::array<float, 4> colour = read_tuple(scanner, 4);
    uint32_t packed = 0;
    for (size_t i = 0; i < 4; ++i)
        packed |= static_cast<uint32_t>(std::lround(std::clamp(colour[i], 0.0F, 1.0F) * 255)) << 8 * i;
    return packed;
}

}  // namespace

std::array<float, 4> read_tuple(Scanner& scanner, size_t count) {
    const auto skip_punctuation = [&] {
        while (scanner.accept("(") || scanner.accept(",") || scanner.accept(")")) continue;
    };
    std::array<float, 4> values{};
    skip_punctuation();
    for (size_t i = 0; i < count && !scanner.at_end(); ++i, skip_punctuation()) values[i] = scanner.real();
    return values;
}

TextureUnit make_piglit_texture(const Device& device, std::string_view kind, Scanner& scanner) {
    TextureUnit unit;
    TextureDesc desc{.width = 8, .height = 8};
    if (kind == "checkerboard") scanner.count();  // The level.
    if (kind != "miptree" && kind != "1D" && kind != "3D") {
        const std::array<float, 4> size = read_tuple(scanner, kind == "shadow1D" ? 1 : 2);
        desc.width = static_cast<uint32_t>(std::clamp(size[0], 1.0F, 4096.0F));
        desc.height = static_cast<uint32_t>(std::clamp(size[1], 1.0F, 4096.0F));
    }
    const auto quadrant = [&](uint32_t x, uint32_t y) { return (x >= desc.width / 2) + 2 * (y >= desc.height / 2); };
    std::function<uint32_t(uint32_t x, uint32_t y, uint32_t mip)> texel;
    if (kind == "rgbw") {
        texel = [&](uint32_t x, uint32_t y, uint32_t) { return piglit_colours[quadrant(x, y)]; };
    } else if (kind == "1D" || kind == "3D") {
        desc = kind == "1D" ? TextureDesc{.type = TextureType::texture_1d, .width = 4}
                            : TextureDesc{.type = TextureType::texture_3d, .width = 2, .height = 2, .depth = 2};
        texel = [](uint32_t x, uint32_t row, uint32_t) { return piglit_colours[x + 2 * row]; };
    } else if (kind == "miptree") {
        desc.mips = 4;
        texel = [](uint32_t, uint32_t, uint32_t mip) { return piglit_colours[mip]; };
    } else if (kind == "checkerboard") {
        const uint32_t even = read_packed_colour(scanner), odd = read_packed_colour(scanner);
        texel = [=](uint32_t x, uint32_t y, uint32_t) { return quadrant(x, y) % 3 ? odd : even; };
        unit.sampler.u = unit.sampler.v = Address::border;
        unit.sampler.border = {1, 0, 0, 1};
    } else if (kind == "shadow1D" || kind == "shadow2D" || kind == "shadowRect") {
        if (kind == "shadow1D") desc.type = TextureType::texture_1d;
        desc.format = Format::d16_unorm;
        texel = [&](uint32_t x, uint32_t, uint32_t) { return x * 65535 / std::max(desc.width - 1, 1U); };
        unit.sampler.compare = Compare::greater;
    } else if (kind == "integer") {
        const auto first = static_cast<int32_t>(read_tuple(scanner, 2)[1]);
        scanner.expect("GL_R32I");
        desc.format = Format::r32_sint;
        desc.storage = true;
        texel = [&desc, first](uint32_t x, uint32_t y, uint32_t) { return first + y * desc.width + x; };
    } else {
        scanner.fail("a known kind of texture");
    }
    std::vector<uint32_t> texels;
    for (uint32_t mip = 0; mip < desc.mips; ++mip) {
        for (uint32_t y = 0; y < desc.height * desc.depth >> mip; ++y) {
            for (uint32_t x = 0; x < desc.width >> mip; ++x) texels.push_back(texel(x, y, mip));
        }
    }
    const std::vector<uint16_t> depths(texels.begin(), texels.end());
    desc.data = desc.format == Format::d16_unorm ? Bytes(depths) : Bytes(texels);
    const Result<Texture> texture = device.create_texture(desc);
    if (!texture) throw std::runtime_error(texture.error().message);
    unit.texture = *texture;
    return unit;
}

void set_piglit_parameter(TextureUnit& unit, Scanner& scanner) {
    SamplerDesc& sampler = unit.sampler;
    const auto filter = [](bool linear) { return linear ? Filter::linear : Filter::point; };
    scanner.word();  // The target.
    if (scanner.accept("compare_func")) {
        sampler.compare = scanner.choose(piglit_comparisons, "a comparison");
    } else if (scanner.accept("depth_mode")) {
        unit.depth_mode = scanner.choose(piglit_depth_modes, "a depth mode");
    } else if (scanner.accept("lod_bias")) {
        sampler.lod_bias = scanner.real();
    } else if (scanner.accept("wrap_s")) {
        sampler.u = scanner.choose(piglit_wraps, "a wrap mode");
    } else if (scanner.accept("wrap_t")) {
        sampler.v = scanner.choose(piglit_wraps, "a wrap mode");
    } else if (scanner.accept("mag")) {
        sampler.mag = filter(scanner.word() == "linear");
    } else {
        scanner.expect("min");
        const std::string_view name = scanner.word();
        sampler.min = filter(name.starts_with("linear"));
        sampler.mip = filter(name.ends_with("_linear"));
        sampler.max_lod = name.find("mipmap") == name.npos ? 0.25F : SamplerDesc().max_lod;
    }
}

}  // namespace planish::shader_test
