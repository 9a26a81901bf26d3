// Tries what keeps frames smooth, the interpreter and the cache, and measures the times that the ladder assumes.
#include <chrono>
#include <filesystem>

#include "doctor/check.h"
#include "planish/interpreter.h"
#include "planish/metal.h"

namespace planish::cli {
namespace {

using Stopwatch = std::chrono::steady_clock;

double milliseconds_since(Stopwatch::time_point start) {
    return std::chrono::duration<double, std::milli>(Stopwatch::now() - start).count();
}

void force_interpreter(DeviceDesc& desc) {
    desc.interpreter = Interpreter::always;
    desc.force = Force::interpreter;
}

/// A lit, textured and turned triangle that covers the target, with the arithmetic that compilers like to rearrange.
constexpr const char* lit_hlsl = R"(
    float3 light = {0.3, 0.5, 0.8};
    float angle = 0.1;
    Texture2D image; SamplerState filtering;
    struct Corner { float4 position : SV_Position; float3 normal : NORMAL; };
    Corner turn(uint id : SV_VertexID) {
        float2 at = 2 * mul(float2x2(cos(angle), -sin(angle), sin(angle), cos(angle)), cover(id).xy);
        Corner corner = {float4(at, 0.3 + 0.01 * at.x, 1.1 + 0.02 * at.y), normalize(float3(at, 1.7))};
        return corner;
    }
    float4 shine(Corner corner) : SV_Target {
        float3 normal = normalize(corner.normal);
        float3 color = image.Sample(filtering, normal.xy + 0.5).rgb * saturate(dot(normal, light));
        if (normal.x > 0) color += pow(saturate(reflect(-light, normal).z), 7) / length(light);
        return float4(lerp(color, exp2(-color), smoothstep(-1, 1, normal.y)), corner.position.z);
    }
)";

std::vector<float> draw_lit(const Device& device) {
    const uint8_t texels[] = {250, 20, 90, 255, 10, 200, 40, 255, 60, 70, 240, 255, 180, 170, 0, 255};
    const Texture target =
        or_throw(device.create_texture({.format = Format::rgba32_float, .width = 16, .height = 16, .target = true}));
    Context& gpu = device.context();
    gpu.set_target(target);
    gpu.set_shaders(create_hlsl(device, lit_hlsl, "turn", Stage::vertex),
                    create_hlsl(device, lit_hlsl, "shine", Stage::pixel));
    gpu.set_texture(Stage::pixel, 0, or_throw(device.create_texture({.width = 2, .height = 2, .data = texels})));
    gpu.draw(3);
    return read_as<float>(device, target);
}

std::string compare_the_interpreter(Examination& examination) {
    const std::vector<float> compiled = draw_lit(examination.open());
    const Device device = examination.open(force_interpreter);
    const std::vector<float> interpreted = draw_lit(device);
    if (device.context().statistics().interpreted_draws != 1)
        return "the draw was not interpreted: " + to_string(device.stall_report());
    size_t differing = 0;
    for (size_t i = 0; i < compiled.size(); ++i) {
        if (!(std::abs(compiled[i] - interpreted[i]) <= 1.0F / 255))
            return fmt::format("it drew {} where the compiled shader drew {}", interpreted[i], compiled[i]);
        differing += compiled[i] != interpreted[i];
    }
    examination.note("values whose bits differ", fmt::format("{} of {}", differing, compiled.size()));
    return {};
}

/// A difference is no failure, since Planish then does without the interpreter for that stage.
std::string compare_bits(Examination& examination) {
    const InterpreterAgreement agreement = or_throw(check_interpreter(examination.open(force_interpreter)));
    const auto in_words = [](const std::string& formula) {
        return formula.empty() ? "the same" : "different for " + formula;
    };
    examination.note("in a vertex shader", in_words(agreement.vertex));
    examination.note("in a pixel shader", in_words(agreement.pixel));
    return {};
}

/// The GPU's time for the quickest of a few draws, in nanoseconds.
double time_a_draw(const Device& device) {
    const Query begin = or_throw(device.create_query(QueryType::timestamp)),
                end = or_throw(device.create_query(QueryType::timestamp));
    Context& gpu = device.context();
    uint64_t quickest = UINT64_MAX;
    for (int attempt = 0; attempt < 3; ++attempt) {
        gpu.end_query(begin);
        gpu.draw(3);
        gpu.end_query(end);
        const uint64_t ended = gpu.query_result(end, true).value_or(0);
        quickest = std::min(quickest, ended - gpu.query_result(begin, true).value_or(0));
    }
    return static_cast<double>(quickest);
}

/// Sets shaders that cover the target, and gives the interpreter's steps for each pixel.
double use_multiply_adds(const Device& device, int count) {
    const std::string hlsl = fmt::format(R"(
        float4 main(float4 at : SV_Position) : SV_Target {{
            for (int i = 0; i < {}; ++i) at = at.yzwx * at + 0.25;
            return at;
        }})",
                                         count);
    const ShaderCode pixel = compile_hlsl(hlsl, "main", Stage::pixel);
    device.context().set_shaders(create_hlsl(device, "", "cover", Stage::vertex),
                                 or_throw(device.create_shader(pixel)));
    return interpreter_coverage(pixel).cost;
}

/// A step's time is the difference between a long and a short shader, so the cost of the pass itself cancels.
std::string time_the_interpreter(Examination& examination) {
    const Stopwatch::time_point start = Stopwatch::now();
    const Device device = examination.open([](DeviceDesc& desc) {
        force_interpreter(desc);
        desc.cache.mode = CacheMode::cold;
    });
    examination.note("opening the device, ms", milliseconds_since(start));
    const Stopwatch::time_point opened = Stopwatch::now();
    draw_lit(device);
    examination.note("its own compile and a first draw, ms", milliseconds_since(opened));
    device.wait_for_compiles();

    // The target grows until the long draw outlasts the clock's noise, which a slow GPU reaches with few pixels.
    constexpr double long_enough_ns = 1e7;
    constexpr uint32_t largest_side = 2048;
    const double long_steps = use_multiply_adds(device, 64);
    double pixels = 0, long_ns = 0;
    for (uint32_t side = 8; side <= largest_side && long_ns < long_enough_ns; side *= 2) {
        device.context().set_target(or_throw(device.create_texture({.width = side, .height = side, .target = true})));
        pixels = side * side;
        long_ns = time_a_draw(device);
    }
    const double short_steps = use_multiply_adds(device, 4);
    const double short_ns = time_a_draw(device);
    examination.note("a step for a pixel, ns", (long_ns - short_ns) / (long_steps - short_steps) / pixels);
    return {};
}

constexpr uint32_t shader_count = 8;

/// Shader `number` draws the red `number`, in 255ths. No system's cache knows it, as its code holds the run's folder.
ShaderCode numbered_shader(const Examination& examination, uint32_t number) {
    const auto salt = static_cast<uint32_t>(std::hash<std::string>()(examination.folder()) | 1);
    const std::string hlsl =
        fmt::format("uint zero; float4 main() : SV_Target {{ return {} / 255.0 + (zero == {}u); }}", number, salt);
    return compile_hlsl(hlsl, "main", Stage::pixel);
}

/// Makes all the shaders, and then draws a pixel with each at once, as a game's first frame does.
std::string draw_a_first_frame(const Examination& examination, const Device& device) {
    const Texture target =
        or_throw(device.create_texture({.format = Format::r8_unorm, .width = shader_count, .target = true}));
    const Shader vertex = create_hlsl(device, "", "cover", Stage::vertex);
    std::vector<Shader> pixels;
    std::vector<uint8_t> expected;
    for (uint8_t number = 1; number <= shader_count; ++number) {
        pixels.push_back(or_throw(device.create_shader(numbered_shader(examination, number))));
        expected.push_back(number);
    }
    Context& gpu = device.context();
    gpu.set_target(target);
    for (uint32_t i = 0; i < shader_count; ++i) {
        gpu.set_shaders(vertex, pixels[i]);
        gpu.set_scissor({static_cast<int32_t>(i), 0, 1, 1});
        gpu.draw(3);
    }
    gpu.end_frame();
    return compare(device, target, expected);
}

std::string cache_folder(const Examination& examination) {
    return fmt::format("{}/cache-{}", examination.folder(), static_cast<int>(examination.backend()));
}

/// A device as programs have it, but with a cache of its own.
Device open_with_cache(Examination& examination) {
    return examination.open([&](DeviceDesc& desc) {
        desc.interpreter = Interpreter::automatic;
        desc.cache = {.folder = cache_folder(examination)};
        desc.driver_validation &= desc.backend == Backend::vulkan;  // Metal archives no validated pipeline.
    });
}

std::string start_cold(Examination& examination) {
    const Stopwatch::time_point start = Stopwatch::now();
    const Device device = open_with_cache(examination);
    std::string fault = draw_a_first_frame(examination, device);
    examination.note("to the first frame, ms", milliseconds_since(start));
    device.wait_for_compiles();
    examination.note("to the last compile, ms", milliseconds_since(start));
    return fault;
}

/// It follows start_cold, in another process.
std::string start_warm(Examination& examination) {
    if (!std::filesystem::exists(cache_folder(examination))) throw NotTried{"no cold start came before it"};
    const Stopwatch::time_point start = Stopwatch::now();
    const Device device = open_with_cache(examination);
    device.wait_for_prewarm();
    if (device.prewarm_progress().total == 0) return "the cache holds nothing from the cold start";
    std::string fault = draw_a_first_frame(examination, device);
    examination.note("to the first frame, ms", milliseconds_since(start));
    if (device.info().backend != Backend::vulkan)
        examination.note("found in archives", std::to_string(metal_compile_times(device).archive_hits.count));
    return fault;
}

constexpr Check smoothness_checks[] = {
    {"interpret as the compiler does", compare_the_interpreter},
    {"compare the interpreter's bits", compare_bits},
    {"time the interpreter", time_the_interpreter},
    {"start cold, compiling in parallel", start_cold},
    {"start warm, from the cache", start_warm},
};

}  // namespace

std::string time_metal_compiles(Examination& examination) {
    const Device device = examination.open([](DeviceDesc& desc) {
        desc.linking = Linking::fast;
        desc.compile_threads = 1;
        desc.cache.mode = CacheMode::cold;
    });
    draw_lit(device);
    device.wait_for_compiles();
    constexpr BlendEquation over{BlendFactor::src_alpha, BlendFactor::inv_src_alpha};
    Context& gpu = device.context();
    gpu.set_target(or_throw(device.create_texture({.target = true})));
    gpu.set_blend({.targets = {{{over, over}}}});
    gpu.draw(3);
    gpu.finish();

    const auto note = [&](const char* name, const MetalCompileTime& time) {
        if (time.count) examination.note(name, static_cast<double>(time.total_ns) / 1e6 / time.count);
    };
    const MetalCompileTimes times = metal_compile_times(device);
    note("a library, ms", times.libraries);
    note("a pipeline, ms", times.pipelines);
    note("a specialization, ms", times.specializations);
    return times.libraries.count && times.pipelines.count ? "" : "nothing was compiled";
}

std::span<const Check> stutter_checks() {
    return smoothness_checks;
}

}  // namespace planish::cli
