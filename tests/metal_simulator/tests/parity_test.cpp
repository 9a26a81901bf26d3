// The simulator's formats, sampling and rasterising, judged by Mesa's: each scene is drawn on Vulkan and on Metal.
#include <cmath>
#include <functional>
#include <map>
#include <random>

#include "backend/texels.h"
#include "support/device.h"

namespace planish::test {
namespace {

constexpr uint32_t edge = 32;

/// Draws pictures, each with a name, from the same random numbers on any device.
class Studio : public DeviceTest {
public:
    explicit Studio(Backend backend) {
        desc_.backend = backend;
        if (backend == Backend::vulkan) desc_.adapter = "llvmpipe";
    }
    ~Studio() override { TearDown(); }
    void TestBody() override {}

    using DeviceTest::buffer, DeviceTest::device, DeviceTest::gpu, DeviceTest::layout, DeviceTest::sampler;
    using DeviceTest::shader, DeviceTest::target, DeviceTest::texture, DeviceTest::use_pixel_shader;

    float between(float low, float high) { return low + (high - low) * static_cast<float>(random_() % 4096) / 4096; }
    uint32_t below(uint32_t count) { return random_() % count; }
    template <typename E>
    E up_to(E last) {
        return static_cast<E>(below(static_cast<uint32_t>(last) + 1));
    }

    Texture noise(TextureDesc desc) {
        const Texture made = texture(desc);
        for (uint32_t i = 0; i < desc.mips * std::max(desc.layers, 1U); ++i) {
            std::vector<uint8_t> bytes(Packing(desc.format, mip_box(desc, i % desc.mips)).bytes());
            for (uint8_t& byte : bytes) byte = below(256);
            gpu().update({made, i % desc.mips, i / desc.mips}, {bytes});
        }
        return made;
    }

    /// Draws to a fresh target of floats, and keeps it.
    void shoot(const std::string& name, float tolerance) {
        const Texture floats = target(edge, edge, Format::rgba32_float);
        gpu().set_target(floats);
        gpu().set_viewport({0, 0, edge, edge});
        gpu().draw(3);
        keep(name, floats, tolerance);
    }

    void keep(const std::string& name, Texture floats, float tolerance) {
        pictures[name] = {read<float>(floats), tolerance};
    }

    /// Keeps what a shader reads from a texture of any real format.
    void keep_texels(const std::string& name, Texture image, float tolerance) {
        gpu().reset_state();
        if (!load_)
            load_ = shader(Stage::pixel,
                           "Texture2D t; float4 main(float4 p : SV_Position) : SV_Target { return t[p.xy]; }");
        gpu().set_shaders(cover(), load_);
        gpu().set_texture(Stage::pixel, 0, image);
        shoot(name, tolerance);
    }

    std::map<std::string, std::pair<std::vector<float>, float>> pictures;

private:
    std::mt19937 random_{1};
    Shader load_;
};

/// `stray` values of each picture may differ by more than its tolerance, where Direct3D leaves a tie open.
void expect_parity(const std::function<void(Studio&)>& scene, size_t stray = 0) {
    Studio mesa(Backend::vulkan), metal(Backend::metal4);
    scene(mesa);
    scene(metal);
    size_t compared = 0;
    for (const auto& [name, picture] : mesa.pictures) {
        const auto& [expected, tolerance] = picture;
        if (!metal.pictures.contains(name)) continue;
        const std::vector<float>& actual = metal.pictures[name].first;
        size_t wrong = 0, last = 0;
        for (size_t i = 0; i < expected.size(); ++i) {
            const bool same = expected[i] == actual[i] || (std::isnan(expected[i]) && std::isnan(actual[i]));
            if (!same && !(std::abs(expected[i] - actual[i]) <= tolerance * std::max(1.0F, std::abs(expected[i]))))
                ++wrong;
            last = i;
        }
        EXPECT_LE(wrong, stray) << name << ": pixel " << last / 4 << " has " << actual[last] << " for "
                                << expected[last];
        ++compared;
    }
    EXPECT_GT(compared, mesa.pictures.size() * 3 / 4);
}

bool is_real_color(Format format) {
    return info(format).kind <= FormatKind::srgb && info(format).block_bytes != 12 && !is_for_vertices_only(format);
}

TEST(Parity, ReadsEveryFormat) {
    expect_parity([](Studio& s) {
        for (size_t i = 1; i < format_count; ++i) {
            const auto format = static_cast<Format>(i);
            // Both decode ETC2 and ASTC with the same code, which has a test of its own.
            if (!is_real_color(format) || format >= Format::etc2_rgb8_unorm) continue;
            // Mesa decodes BC1 to BC5 in eight bits. BC6H and BC7 are exact, and have many modes and partitions.
            const bool is_bptc = is_compressed(format) && format >= Format::bc6h_ufloat,
                       is_srgb = info(format).kind == FormatKind::srgb;
            const float tolerance = is_compressed(format) && !is_bptc ? 0.02F : is_srgb ? 2e-3F : 1e-6F;
            for (int round = 0; round < (is_bptc ? 48 : 1); ++round) {
                s.keep_texels(std::string(info(format).name) + std::to_string(round),
                              s.noise({.format = format, .width = edge, .height = edge}), tolerance);
            }
        }
    });
}

TEST(Parity, WritesEveryFormat) {
    expect_parity(
        [](Studio& s) {
            const Shader ramp = s.use_pixel_shader(R"(
            float4 main(float4 p : SV_Position) : SV_Target { return (p.x + 32 * p.y) * float4(1, 0.9, 1e-3, 1.1) / 311 - float4(1.3, 0.2, 0, 1); })");
            for (size_t i = 1; i < format_count; ++i) {
                const auto format = static_cast<Format>(i);
                if (!is_real_color(format) || !s.device().support(format).target) continue;
                const Texture image = s.target(edge, edge, format);
                s.gpu().set_texture(Stage::pixel, 0, {});
                s.gpu().set_shader(Stage::pixel, ramp);
                s.gpu().set_target(image);
                s.gpu().set_viewport({0, 0, edge, edge});
                s.gpu().draw(3);
                // Mesa truncates small floats, approximates the sRGB curve, and rounds to five bits by way of eight.
                const bool is_loose = format >= Format::rg11b10_float || info(format).kind == FormatKind::srgb;
                s.keep_texels(std::string(info(format).name), image, is_loose ? 0.033F : 1e-3F);
            }
        },
        8);
}

TEST(Parity, Samples) {
    expect_parity(
        [](Studio& s) {
            const Shader pixel = s.use_pixel_shader(R"(
            Texture2DArray flat : register(t0); Texture3D solid : register(t1); TextureCube cube : register(t2);
            SamplerState state; int kind; float3 origin, across, down; float level;
            float4 main(float4 p : SV_Position) : SV_Target {
                float3 at = origin + p.x * across + p.y * down;
                if (kind == 0) return flat.SampleLevel(state, at, level, int2(-3, 2));
                if (kind == 1) return solid.SampleLevel(state, at, level);
                if (kind == 2) return cube.SampleLevel(state, at, level);
                if (kind == 3) return flat.GatherGreen(state, at);
                return flat.SampleGrad(state, at, float2(exp2(round(level)) / 8, 0), 0);
            })");
            const Format format = Format::rgba16_unorm;
            s.gpu().set_texture(Stage::pixel, 0,
                                s.noise({.format = format, .width = 8, .height = 6, .layers = 2, .mips = 3}));
            s.gpu().set_texture(Stage::pixel, 1, s.noise({TextureType::texture_3d, format, 4, 6, 5, 0, 2}));
            s.gpu().set_texture(Stage::pixel, 2, s.noise({TextureType::cube, format, 4, 4, 1, 6, 2}));
            for (int round = 0; round < 100; ++round) {
                SamplerDesc state{s.up_to(Filter::linear), s.up_to(Filter::linear), s.up_to(Filter::linear)};
                for (Address* mode : {&state.u, &state.v, &state.w}) *mode = static_cast<Address>(s.below(5));
                state.border.fill(static_cast<float>(s.below(2)));
                s.gpu().set_sampler(Stage::pixel, 0, s.sampler(state));
                for (const char* name : {"origin", "across", "down"}) {
                    const float most = name[0] == 'o' ? 1.0F : 0.07F;
                    s.gpu().set_uniform(
                        pixel, name,
                        std::array{s.between(-most, most), s.between(-most, most), s.between(-most, most)});
                }
                s.gpu().set_uniform(pixel, "kind", round % 5);
                s.gpu().set_uniform(pixel, "level", s.between(-1, 3));
                s.shoot("kind " + std::to_string(round % 5) + ", round " + std::to_string(round), 0.01F);
            }
        },
        24);
}

/// Random primitives in perspective, many of them clipped.
void set_geometry(Studio& s) {
    const std::string varyings =
        "struct V { float4 p : SV_Position; float2 a : A; noperspective float b : B; nointerpolation float c : C; };";
    s.gpu().set_shaders(
        s.shader(Stage::vertex, varyings + "V main(float4 p : P, float4 c : C) { V v = {p, c}; return v; }"),
        s.shader(Stage::pixel, varyings + "float4 main(V v, bool front : SV_IsFrontFace) : SV_Target { return "
                                          "float4(v.a, v.b, front ? v.c : 1 - v.c); }"));
    s.gpu().set_input_layout(s.layout({{"P", 0, Format::rgba32_float}, {"C", 0, Format::rgba32_float, 0, 16}}));
    std::vector<Float4> vertices;
    for (int i = 0; i < 1024; ++i) {
        const float w = s.between(0.5F, 2);
        vertices.push_back({s.between(-1.2F, 1.2F) * w, s.between(-1.2F, 1.2F) * w, s.between(-0.1F, 1.1F) * w, w});
        vertices.push_back({s.between(0, 1), s.between(0, 1), s.between(0, 1), s.between(0, 1)});
    }
    s.gpu().set_vertex_buffer(0, s.buffer({.data = vertices}), 32);
    s.gpu().set_viewport({0, 0, edge, edge});
}

TEST(Parity, RasterisesTestsAndBlends) {
    expect_parity(
        [](Studio& s) {
            set_geometry(s);
            for (uint32_t round = 0; round < 60; ++round) {
                const uint32_t samples = round % 3 ? 1 : 4;
                const TextureDesc desc{
                    .format = Format::rgba32_float, .width = edge, .height = edge, .samples = samples, .target = true};
                const Texture color = s.texture(desc), resolved = s.target(edge, edge, desc.format);
                const Texture depth =
                    s.texture({.format = Format::d32_float_s8_uint, .width = edge, .height = edge, .samples = samples});
                s.gpu().clear(color, {0.1, 0.4, 0.7, 0.5});
                s.gpu().clear_depth_stencil(depth, 0.6F, 1);
                s.gpu().set_target(color, depth);
                for (int draw = 0; draw < 4; ++draw) {
                    const auto equation = [&] {
                        return BlendEquation{s.up_to(BlendFactor::inv_constant), s.up_to(BlendFactor::inv_constant),
                                             s.up_to(BlendOp::max)};
                    };
                    const auto face = [&] {
                        return StencilFace{s.below(2) ? Compare::always : s.up_to(Compare::always),
                                           s.up_to(StencilOp::decrement), s.up_to(StencilOp::decrement),
                                           s.up_to(StencilOp::decrement)};
                    };
                    s.gpu().set_blend({.targets = {TargetBlend{equation(), equation(), s.up_to(uint8_t{15})}}});
                    s.gpu().set_blend_constant({0.2, 0.3, 0.5, 0.9});
                    s.gpu().set_depth_stencil({s.up_to(Compare::always), s.below(2) == 0, face(), face()});
                    s.gpu().set_stencil_reference(s.below(3));
                    s.gpu().set_raster({.cull = s.up_to(Cull::back),
                                        .front_counter_clockwise = s.below(2) == 0,
                                        .depth_clamp = s.below(2) == 0,
                                        .slope_scaled_depth_bias = static_cast<float>(s.below(2))});
                    s.gpu().set_topology(s.up_to(Topology::triangle_strip));
                    s.gpu().draw(9, s.below(1000));
                }
                if (samples > 1) s.gpu().resolve(resolved, color);
                s.keep("round " + std::to_string(round), samples > 1 ? resolved : color, 0.02F);
            }
        },
        48);
}

TEST(Parity, DrawsPoints) {
    expect_parity(
        [](Studio& s) {
            set_geometry(s);
            const Texture color = s.target(edge, edge, Format::rgba32_float);
            s.gpu().set_target(color);
            s.gpu().set_topology(Topology::points);
            s.gpu().draw(300);
            s.keep("points", color, 1e-6F);
        },
        8);
}

// Vulkan's own lines are rectangles, so these are judged by Bresenham's.
TEST(Lines, HaveOnePixelForEachStepButTheLast) {
    Studio s(Backend::metal4);
    set_geometry(s);
    s.gpu().set_topology(Topology::lines);
    const auto corner = [](int x, int y) { return Float4{(2 * x + 1.0F) / edge - 1, 1 - (2 * y + 1.0F) / edge, 0, 1}; };
    constexpr int steps = 13, start = 16;
    for (const auto& [dx, dy] :
         {std::pair{steps, 0}, {steps, 5}, {4, steps}, {-steps, steps}, {-steps, -7}, {0, -steps}, {9, -steps}}) {
        const Texture color = s.target(edge, edge, Format::r32_float);
        const Float4 ones{1, 1, 1, 1};
        s.gpu().set_vertex_buffer(
            0, s.buffer({.data = std::array{corner(start, start), ones, corner(start + dx, start + dy), ones}}), 32);
        s.gpu().set_target(color);
        s.gpu().draw(2);
        s.keep("line", color, 0);
        std::vector<float> expected(edge * edge);
        for (int i = 0; i < steps; ++i)
            expected[(start + std::lround(1.0 * i * dy / steps)) * edge + start + std::lround(1.0 * i * dx / steps)] =
                1;
        EXPECT_EQ(s.pictures["line"].first, expected) << dx << ", " << dy;
    }
}

}  // namespace
}  // namespace planish::test
