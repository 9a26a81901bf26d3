#include <fmt/core.h>

#include <array>
#include <span>

#include "shader/random/subjects.h"

namespace planish::test {
namespace {

/// What a kind of texture allows, and what an operation needs.
enum Ability : uint32_t {
    filters = 1,
    has_levels = 2,
    has_offsets = 4,
    gathers = 8,
    fetches = 16,
    has_samples = 32,
    is_storable = 64,
    // The rest depend on the declaration and the stage.
    is_sampled = 128,
    is_compared = 256,
    is_stored = 512,
    is_real = 1024,
    is_integer = 2048,
    in_pixel_shader = 4096,
    // GLSL gives each shape of shadow sampler its own few functions.
    compares_at_level = 8192,
    compares_in_one_vector = 16384,
};

struct TextureShape {
    const char *glsl, *hlsl;
    uint32_t axes, layers, abilities;
};

constexpr uint32_t plain = filters | has_levels | has_offsets | fetches | is_storable;
constexpr TextureShape texture_shapes[] = {
    {"1D", "Texture1D", 1, 0, plain},
    {"1DArray", "Texture1DArray", 1, 1, plain | compares_at_level | compares_in_one_vector},
    {"2D", "Texture2D", 2, 0, plain | gathers | compares_at_level | compares_in_one_vector},
    {"2DArray", "Texture2DArray", 2, 1, plain | gathers | compares_in_one_vector},
    {"3D", "Texture3D", 3, 0, plain},
    {"Cube", "TextureCube", 3, 0, filters | has_levels | gathers | compares_in_one_vector},
    {"CubeArray", "TextureCubeArray", 3, 1, filters | has_levels | gathers},
    {"2DMS", "Texture2DMS", 2, 0, has_samples},
    {"2DMSArray", "Texture2DMSArray", 2, 1, has_samples},
    {"Buffer", "Buffer", 1, 0, is_storable},
};

/// {t} is the texture, {p} a position, {i} a texel, {d} a gradient, {o} an offset, {x} a float, {n} an int and {v} a
/// scalar of the texel's type. {pr} is a position with a reference, and {il} a texel with a level.
struct TextureUse {
    uint32_t needs;
    const char* statement;
};

constexpr TextureUse glsl_uses[] = {
    {is_sampled | filters, "sum += vec4(texture({t}, {p}));"},
    {is_sampled | filters | in_pixel_shader, "sum += vec4(texture({t}, {p}, {x}));"},
    {is_sampled | filters | in_pixel_shader, "sum.xy += textureQueryLod({t}, {d});"},
    {is_sampled | filters, "sum += vec4(textureLod({t}, {p}, {x}));"},
    {is_sampled | filters, "sum += vec4(textureGrad({t}, {p}, {d}, {d}));"},
    {is_sampled | has_offsets, "sum += vec4(textureLodOffset({t}, {p}, {x}, {o}));"},
    {is_sampled | has_offsets, "sum += vec4(textureGradOffset({t}, {p}, {d}, {d}, {o}));"},
    {is_sampled | gathers, "sum += vec4(textureGather({t}, {p}, 2));"},
    {is_sampled | gathers | has_offsets, "sum += vec4(textureGatherOffset({t}, {p}, ivec2({n})));"},
    {is_sampled | gathers | has_offsets, "sum += vec4(textureGatherOffsets({t}, {p}, ivec2[4]({o}, {o}, -{o}, {o})));"},
    {is_sampled | fetches, "sum += vec4(texelFetch({t}, {i}, {n}));"},
    {is_sampled | fetches, "sum += vec4(texelFetchOffset({t}, {i}, {n}, {o}));"},
    {is_sampled | has_samples, "sum += vec4(texelFetch({t}, {i}, {n})) * textureSamples({t});"},
    {is_sampled | has_levels, "sum += length(textureSize({t}, {n}) * 1.0) + textureQueryLevels({t});"},
    {is_compared | compares_in_one_vector, "sum += texture({t}, {pr});"},
    {is_compared | compares_in_one_vector, "sum += textureGrad({t}, {pr}, {d}, {d});"},
    {is_compared | compares_at_level, "sum += textureLod({t}, {pr}, {x});"},
    {is_compared | gathers, "sum += textureGather({t}, {p}, {x});"},
    {is_stored, "sum += vec4(imageLoad({t}, {i}));"},
    {is_stored, "imageStore({t}, {i}, {v}.xxxx);"},
    {is_stored, "sum += length(imageSize({t}) * 1.0);"},
    {is_stored | is_integer, "sum += imageAtomicAdd({t}, {i}, {v});"},
    {is_stored | is_integer, "sum += imageAtomicCompSwap({t}, {i}, {v}, {v});"},
};

constexpr TextureUse hlsl_uses[] = {
    {is_sampled | filters | is_real | in_pixel_shader, "sum += {t}.Sample(s, {p});"},
    {is_sampled | filters | is_real | in_pixel_shader, "sum += {t}.SampleBias(s, {p}, {x});"},
    {is_sampled | filters | is_real | in_pixel_shader, "sum += {t}.CalculateLevelOfDetail(s, {d});"},
    {is_sampled | filters | is_real, "sum += {t}.SampleLevel(s, {p}, {x});"},
    {is_sampled | filters | is_real, "sum += {t}.SampleGrad(s, {p}, {d}, {d});"},
    {is_sampled | has_offsets | is_real, "sum += {t}.SampleGrad(s, {p}, {d}, {d}, {o});"},
    {is_sampled | gathers, "sum += {t}.GatherBlue(s, {p});"},
    {is_sampled | gathers | has_offsets, "sum += {t}.GatherRed(s, {p}, {o}, {n}.xx, {o}, {o});"},
    {is_sampled | fetches, "sum += {t}.Load({il});"},
    {is_sampled | fetches, "sum += {t}.Load({il}, {o}) + {t}[{i}];"},
    {is_sampled | has_samples, "sum += {t}.Load({i}, {n});"},
    {is_compared | in_pixel_shader, "sum += {t}.SampleCmp(c, {p}, {x});"},
    {is_compared, "sum += {t}.SampleCmpLevelZero(c, {p}, {x});"},
    {is_compared | gathers, "sum += {t}.GatherCmp(c, {p}, {x});"},
    {is_stored, "sum += {t}[{i}];"},
    {is_stored, "{t}[{i}] = {v};"},
    {is_stored | is_integer, "InterlockedMax({t}[{i}], {v});"},
    {is_stored | is_integer, "InterlockedCompareStore({t}[{i}], {v}, {v});"},
};

class TextureUser {
public:
    TextureUser(Dice& dice, RandomShader& shader)
        : dice_(dice),
          shader_(shader),
          is_hlsl_(shader.language == RandomLanguage::hlsl),
          stage_(dice.one_in(2)   ? Stage::pixel
                 : dice.one_in(2) ? Stage::vertex
                                  : Stage::compute) {}

    void write() {
        for (uint32_t i = 0, count = dice_.between(2, 4); i < count; ++i) add_texture(i);
        shader_.sources[stage_] = is_hlsl_ ? hlsl_text() : glsl_text();
    }

private:
    void add_texture(uint32_t number) {
        const TextureShape& shape = texture_shapes[dice_.below(std::size(texture_shapes))];
        uint32_t abilities = shape.abilities | (stage_ == Stage::pixel ? uint32_t{in_pixel_shader} : 0);
        const bool stores = (abilities & is_storable) && stage_ != Stage::vertex && dice_.one_in(3);
        const bool compares = !stores && (abilities & (gathers | compares_in_one_vector)) && dice_.one_in(3);
        const uint32_t scalar = compares || dice_.one_in(2) ? 0 : dice_.between(1, 2);
        abilities |= stores ? is_stored : compares ? is_compared : is_sampled;
        abilities |= scalar ? is_integer : is_real;

        const std::string scalar_name = std::array{"float", "int", "uint"}[scalar];
        const char* prefix = std::array{"", "i", "u"}[scalar];
        const std::string type =
            is_hlsl_
                ? fmt::format("{}{}<{}{}>", stores ? "RW" : "", shape.hlsl, scalar_name, stores ? "" : "4")
                : fmt::format("{}{}{}{}", prefix, stores ? "image" : "sampler", shape.glsl, compares ? "Shadow" : "");
        if (!is_hlsl_) {
            const char* format = std::array{", r32f", ", r32i", ", r32ui"}[scalar];
            globals_ += fmt::format("layout(binding = {}{}) uniform ", 2 * number, stores ? format : "");
        }
        const bool is_array = dice_.one_in(3);
        globals_ += fmt::format("{} t{}{};\n", type, number, is_array ? "[2]" : "");
        std::string texture = fmt::format("t{}", number);
        if (is_array) texture += is_hlsl_ ? "[1]" : dice_.pick({"[1]", "[counts[0]]"});

        // A parameter cannot say an image's format, which GLSL's loads and atomics need.
        const bool is_passed = (is_hlsl_ || !stores) && dice_.one_in(2);
        const std::string statements = uses(shape, abilities, is_passed ? "given" : texture, scalar_name);
        globals_ += fmt::format("void use{}(inout {} sum{}) {{\n{}}}\n", number, is_hlsl_ ? "float4" : "vec4",
                                is_passed ? fmt::format(", {} given", type) : "", statements);
        body_ += fmt::format("    use{}(sum{});\n", number, is_passed ? ", " + texture : "");
    }

    std::string uses(const TextureShape& shape, uint32_t abilities, const std::string& texture,
                     const std::string& scalar) {
        std::string text;
        for (const TextureUse& use : is_hlsl_ ? std::span<const TextureUse>(hlsl_uses) : glsl_uses) {
            if ((use.needs & ~abilities) || dice_.one_in(2)) continue;
            // An element of an array of uniforms is padded, and a vector of three is packed.
            const std::string x = dice_.pick({"sum.x", "reals[1]", "three.y"});
            const std::string n = dice_.pick({"int(sum.y)", "counts[1]", "1"});
            const uint32_t size = shape.axes + shape.layers;
            const std::string p = floats(size, x);
            const std::string d = floats(shape.axes, x);
            const std::string statement = fmt::format(
                fmt::runtime(use.statement), fmt::arg("t", texture), fmt::arg("x", x), fmt::arg("n", "(" + n + ")"),
                fmt::arg("p", p), fmt::arg("d", d), fmt::arg("pr", splat("float", size + 1, x)),
                fmt::arg("i", splat("int", size, n)), fmt::arg("il", splat("int", size + 1, n)),
                fmt::arg("o", splat("int", shape.axes, "1")), fmt::arg("v", splat(scalar, 1, n)));
            const std::string place = dice_.pick({"", "", "if (sum.z > 0) ", "for (int k = 0; k < counts[0]; ++k) "});
            text += fmt::format("    {}{}\n", place, statement);
        }
        return text;
    }

    std::string floats(uint32_t size, const std::string& x) {
        if (size == 2 && dice_.one_in(2)) return "pairs[1]";
        if (size == 3 && dice_.one_in(2)) return "three";
        return splat("float", size, x);
    }

    std::string splat(const std::string& scalar, uint32_t size, const std::string& value) const {
        if (size == 1) return fmt::format("{}({})", scalar, value);
        if (is_hlsl_) return fmt::format("(({}{}){})", scalar, size, value);
        return fmt::format("{}vec{}({})", scalar == "int" ? "i" : "", size, value);
    }

    std::string hlsl_text() const {
        const char* start = stage_ == Stage::compute
                                ? "RWStructuredBuffer<float4> result;\n[numthreads(1, 1, 1)] void main()"
                            : stage_ == Stage::pixel ? "float4 main() : SV_Target"
                                                     : "float4 main() : SV_Position";
        return fmt::format(
            "float3 three; float after; float reals[2]; float2 pairs[2]; int counts[2];\n"
            "SamplerState s; SamplerComparisonState c;\n{}{} {{\n    float4 sum = after;\n{}    {} sum;\n}}\n",
            globals_, start, body_, stage_ == Stage::compute ? "result[0] =" : "return");
    }

    std::string glsl_text() const {
        const char* result = stage_ == Stage::compute
                                 ? "layout(local_size_x = 1) in;\nlayout(binding = 9) buffer Result { vec4 result; };\n"
                             : stage_ == Stage::pixel ? "layout(location = 0) out vec4 result;\n"
                                                      : "#define result gl_Position\n";
        return fmt::format(
            "#version 450\nlayout(std140, binding = 8) uniform Numbers {{\n"
            "    vec3 three; float after; float reals[2]; vec2 pairs[2]; int counts[2];\n}};\n"
            "{}{}void main() {{\n    vec4 sum = vec4(after);\n{}    result = sum;\n}}\n",
            result, globals_, body_);
    }

    Dice& dice_;
    RandomShader& shader_;
    bool is_hlsl_;
    Stage stage_;
    std::string globals_, body_;
};

}  // namespace

void write_resources(Dice& dice, RandomShader& shader) {
    TextureUser(dice, shader).write();
}

}  // namespace planish::test
