/// What passes load, store and share. The simulator fills what is not loaded or stored with garbage.
#include <random>

#include "support/device.h"

namespace planish::test {
namespace {

class Passes : public DeviceTest {
protected:
    static constexpr Rgba red{255, 0, 0, 255}, green{0, 255, 0, 255}, blue{0, 0, 255, 255};

    /// A draw that the interpreter takes may need passes of its own.
    Passes() { desc_.interpreter = Interpreter::never; }

    /// The passes that some work takes.
    template <typename Work>
    uint64_t passes_of(const Work& work) {
        gpu().flush();
        const uint64_t before = gpu().statistics().render_passes;
        work();
        gpu().flush();
        return gpu().statistics().render_passes - before;
    }

    /// Not by a scissor, which lavapipe 22.3 lets the samples of a neighbour through.
    void draw_column(int32_t x, const Float4& color, float z = 0) {
        if (!column_) {
            column_ = shader(Stage::pixel, R"(int column; float4 tint;
                float4 main(float4 at : SV_Position) : SV_Target { if (int(at.x) != column) discard; return tint; })");
        }
        gpu().set_shaders(cover(), column_);
        gpu().set_uniform(cover(), "z", z);
        gpu().set_uniform(column_, "column", x);
        gpu().set_uniform(column_, "tint", color);
        gpu().draw(3);
    }

    void draw_sampled(Texture from) {
        if (!sample_) sample_ = shader(Stage::pixel, sample_hlsl);
        gpu().set_shaders(cover(), sample_);
        gpu().set_texture(Stage::pixel, 0, from);
        gpu().draw(3);
    }

    /// Each draw of one pixel then doubles the first word of u1, and adds one.
    void use_doubling_shader() {
        use_pixel_shader(R"(RWStructuredBuffer<uint> words : register(u1);
                            float4 main() : SV_Target { words[0] = words[0] * 2 + 1; return 0; })");
    }

    /// Draws red to both columns, runs `split`, and then draws green behind the first and in front of the second.
    template <typename Split>
    void expect_transients_survive(const Split& split) {
        const Texture samples = texture({.width = 2, .samples = 4, .transient = true}), out = target(2);
        const Texture depth = texture({.format = Format::d32_float, .width = 2, .samples = 4, .transient = true});
        for (int frame = 0; frame < 2; ++frame) {
            gpu().clear(samples);
            gpu().clear_depth_stencil(depth, 1.0F);
            gpu().set_depth_stencil({.depth = Compare::less});
            gpu().set_target(samples, depth);
            for (const int32_t x : {0, 1}) draw_column(x, {1, 0, 0, 1}, 0.9F);
            split(samples);
            gpu().set_target(samples, depth);
            draw_column(0, {0, 1, 0, 1}, 0.95F);
            draw_column(1, {0, 1, 0, 1}, 0.8F);
            gpu().resolve(out, samples);
            gpu().end_frame();
            EXPECT_THAT(read<Rgba>(out), testing::ElementsAre(red, green));
        }
    }

private:
    Shader sample_, column_;
};

TEST_F(Passes, DrawsThatWriteOneWordKeepTheirOrder) {
    const Buffer words = buffer({.size = 4});
    use_doubling_shader();
    gpu().set_target(target());
    gpu().set_rw_buffer(Stage::pixel, 1, words);
    EXPECT_EQ(passes_of([&] {
                  for (int i = 0; i < 5; ++i) gpu().draw(3);
              }),
              5);
    EXPECT_EQ(read<uint32_t>(words)[0], 31);
}

TEST_F(Passes, DrawsThatWriteApartShareAPass) {
    const Buffer ranges = buffer({.size = 4 * 256}), other = buffer({.size = 4});
    use_doubling_shader();
    gpu().set_viewport({0, 0, 1, 1});
    const auto write = [&](const BufferView& view) {
        gpu().set_rw_buffer(Stage::pixel, 1, view);
        gpu().draw(3);
    };
    const auto write_each = [&] {
        for (const uint32_t offset : {256, 512, 0, 768}) write({ranges, offset, 256});
        write(other);
    };
    EXPECT_EQ(passes_of(write_each), 1);
    EXPECT_EQ(passes_of([&] { write_each(), write({ranges, 256, 512}); }), 2);
    const std::vector<uint32_t> words = read<uint32_t>(ranges);
    EXPECT_THAT((std::array{words[0], words[64], words[128], words[192]}), testing::ElementsAre(3, 7, 3, 3));
    EXPECT_EQ(read<uint32_t>(other)[0], 3);
}

TEST_F(Passes, AWriteWaitsForADrawThatReadThatRangeWhileWritingAnother) {
    const Buffer words = buffer({.size = 512});
    gpu().set_viewport({0, 0, 1, 1});
    const auto copy_then_overwrite = [&] {
        use_pixel_shader(R"(RWStructuredBuffer<uint> to : register(u1), from : register(u2);
                            void main() { to[0] = from[0] + 5; })");
        gpu().set_rw_buffer(Stage::pixel, 1, {words, 0, 256});
        gpu().set_rw_buffer(Stage::pixel, 2, {words, 256, 256});
        gpu().draw(3);
        use_doubling_shader();
        gpu().set_rw_buffer(Stage::pixel, 1, {words, 256, 256});
        gpu().draw(3);
    };
    EXPECT_EQ(passes_of(copy_then_overwrite), 2);
    EXPECT_EQ(read<uint32_t>(words)[0], 5);
}

TEST_F(Passes, ADrawReadsWhatAnEarlierOneWroteEvenWithOverlap) {
    const Buffer words = buffer({.size = 16});
    const Texture out = target(1, 1, Format::r32_uint);
    gpu().set_write_overlap(true);
    gpu().set_target(out);
    const Shader writer = shader(Stage::pixel, R"(RWStructuredBuffer<uint> words : register(u1);
                                                  uint main() : SV_Target { words[0] += 3; return 0; })");
    gpu().set_rw_buffer(Stage::pixel, 1, words);
    gpu().set_buffer(Stage::pixel, 0, words);
    gpu().set_constant_buffer(Stage::pixel, 0, words);
    uint32_t expected = 0;
    for (const char* reader :
         {"StructuredBuffer<uint> words : register(t0); uint main() : SV_Target { return words[0]; }",
          "cbuffer Words : register(b0) { uint word; }; uint main() : SV_Target { return word; }"}) {
        const auto write_then_read = [&] {
            gpu().set_shaders(cover(), writer);
            gpu().draw(3);
            use_pixel_shader(reader);
            gpu().draw(3);
        };
        EXPECT_EQ(passes_of(write_then_read), 2);
        EXPECT_EQ(read<uint32_t>(out)[0], expected += 3);
    }
}

TEST_F(Passes, AnIndirectDrawTakesTheArgumentsThatAnEarlierDrawWrote) {
    const Buffer arguments = buffer({.data = std::array{0U, 1U, 0U, 0U}});
    const Texture out = target();
    gpu().set_target(out);
    use_pixel_shader(
        "RWStructuredBuffer<uint> words : register(u1); float4 main() : SV_Target { words[0] = 3; return 0; }");
    gpu().set_rw_buffer(Stage::pixel, 1, arguments);
    gpu().draw(3);
    use_pixel_shader("float4 main() : SV_Target { return float4(0, 1, 0, 1); }");
    gpu().draw_indirect(arguments);
    EXPECT_EQ(read<Rgba>(out)[0], green);
}

TEST_F(Passes, OverlappingDrawsShareAPassUntilTheBarrier) {
    const Buffer total = buffer({.size = 4});
    use_pixel_shader(R"(RWStructuredBuffer<uint> total : register(u1);
                        float4 main() : SV_Target { InterlockedAdd(total[0], 1); return 0; })");
    gpu().set_target(target());
    gpu().set_rw_buffer(Stage::pixel, 1, total);
    gpu().set_write_overlap(true);
    const auto two_runs = [&] {
        for (int i = 0; i < 20; ++i) gpu().draw(3);
        gpu().write_barrier();
        for (int i = 0; i < 20; ++i) gpu().draw(3);
    };
    EXPECT_EQ(passes_of(two_runs), 2);
    gpu().set_write_overlap(false);
    EXPECT_EQ(passes_of([&] { gpu().draw(3), gpu().draw(3); }), 2);
    EXPECT_EQ(read<uint32_t>(total)[0], 42);
}

TEST_F(Passes, AnInterruptedPassIsTakenUpAgain) {
    const Texture canvas = target(3), layer = target();
    const auto frame = [&] {
        gpu().clear(canvas, {0, 0, 1, 1});
        gpu().set_target(canvas);
        draw_column(0, {1, 0, 0, 1});
        gpu().set_target(layer);
        draw_tint({0, 1, 0, 1});
        gpu().set_target(canvas);
        gpu().set_scissor({1, 0, 1, 1});
        draw_sampled(layer);
    };
    EXPECT_EQ(passes_of(frame), 2);
    EXPECT_THAT(read<Rgba>(canvas), testing::ElementsAre(red, green, blue));
}

TEST_F(Passes, ButNotPastAWriteToWhatItRead) {
    const Texture canvas = target(2), layer = target();
    const auto frame = [&] {
        for (const int32_t x : {0, 1}) {
            gpu().set_scissors({});
            gpu().set_target(layer);
            draw_tint({x == 0 ? 1.0F : 0, x == 0 ? 0 : 1.0F, 0, 1});
            gpu().set_target(canvas);
            gpu().set_scissor({x, 0, 1, 1});
            draw_sampled(layer);
        }
    };
    EXPECT_EQ(passes_of(frame), 4);
    EXPECT_THAT(read<Rgba>(canvas), testing::ElementsAre(red, green));
}

TEST_F(Passes, AClearOrDiscardSparesOnlyWhatItReaches) {
    const Texture layers = texture({.layers = 2, .target = true}), copied = texture({}), out = target();
    gpu().clear(layers, {1, 0, 0, 1});
    gpu().set_target(layers);
    draw_tint({0, 1, 0, 1});
    gpu().copy_region(copied, {}, layers);
    gpu().discard(TextureView(layers).layer(0));
    EXPECT_EQ(read<Rgba>(copied)[0], green);
    draw_tint({0, 1, 0, 1});
    gpu().clear(TextureView(layers).layer(0), {0, 0, 1, 1});
    EXPECT_EQ(read<Rgba>(Subresource(layers, 0, 0))[0], blue);
    EXPECT_EQ(read<Rgba>(Subresource(layers, 0, 1))[0], red);

    const Texture depth = target(1, 1, Format::d24_unorm_s8_uint);
    gpu().clear_depth_stencil(depth, 1.0F, 7);
    gpu().set_target(out, depth);
    draw_tint({1, 0, 0, 1});
    gpu().discard(depth, true, false);
    gpu().flush();
    gpu().set_depth_stencil({.front = {Compare::equal}, .back = {Compare::equal}});
    gpu().set_stencil_reference(7);
    draw_tint({0, 1, 0, 1});
    EXPECT_EQ(read<Rgba>(out)[0], green);
}

TEST_F(Passes, AClearFoldsIntoAPassOnTheSrgbTwinOnlyIfItMeansTheSameThere) {
    const Texture canvas = target(2);
    for (const double level : {1.0, 0.2}) {
        const auto frame = [&] {
            gpu().clear(canvas, {0, level, 0, 1});
            gpu().set_target(TextureView(canvas).as(Format::rgba8_srgb));
            draw_column(0, {1, 0, 0, 1});
        };
        EXPECT_EQ(passes_of(frame), level == 1 ? 1 : 2);
        EXPECT_THAT(read<Rgba>(canvas),
                    testing::ElementsAre(red, Rgba{0, level == 1 ? uint8_t{255} : uint8_t{51}, 0, 255}));
    }
}

TEST_F(Passes, WhatIsWrittenAfterADiscardIsKept) {
    const Texture canvas = target(2);
    gpu().discard(canvas);
    gpu().update(canvas, {red}, {.width = 1});
    gpu().set_target(canvas);
    draw_column(1, {0, 1, 0, 1});
    EXPECT_THAT(read<Rgba>(canvas), testing::ElementsAre(red, green));
}

TEST_F(Passes, SamplesOutlastTheirResolve) {
    const Texture samples = texture({.width = 2, .samples = 4}), first = target(2), second = target(2);
    gpu().flush();
    gpu().clear(samples, {0, 0, 1, 1});
    gpu().set_target(samples);
    draw_column(0, {1, 0, 0, 1});
    gpu().resolve(first, samples);
    draw_column(1, {0, 1, 0, 1});
    gpu().set_target(target());
    draw_tint({});
    gpu().resolve(second, samples);
    EXPECT_THAT(read<Rgba>(first), testing::ElementsAre(red, blue));
    EXPECT_THAT(read<Rgba>(second), testing::ElementsAre(red, green));
}

TEST_F(Passes, AResolveTakesTheLayerThatItNames) {
    const Texture samples = texture({.layers = 2, .samples = 4}), out = target();
    gpu().clear(samples, {0, 1, 0, 1});
    gpu().set_target(TextureView(samples).layer(1));
    draw_tint({1, 0, 0, 1});
    gpu().resolve(out, {samples, 0, 1});
    EXPECT_EQ(read<Rgba>(out)[0], red);
}

TEST_F(Passes, ALogicOperationReadsATransientTarget) {
    const Texture samples = texture({.samples = 4, .transient = true}), out = target();
    BlendState blend;
    blend.targets[0].logic = LogicOp::invert;
    gpu().set_blend(blend);
    gpu().clear(samples, {1, 0, 1, 0});
    gpu().set_target(samples);
    draw_tint({});
    gpu().resolve(out, samples);
    EXPECT_EQ(read<Rgba>(out)[0], green);
}

TEST_F(Passes, TransientTargetsServeOnePass) {
    expect_transients_survive([](Texture) {});
}

TEST_F(Passes, TransientTargetsSurviveASubmission) {
    expect_transients_survive([&](Texture) { gpu().flush(); });
}

TEST_F(Passes, TransientTargetsSurviveATimestamp) {
    const Query time = device().create_query(QueryType::timestamp).value();
    expect_transients_survive([&](Texture) { gpu().end_query(time); });
}

TEST_F(Passes, TransientTargetsSurviveAResolveOfEitherKind) {
    for (const bool is_target : {true, false}) {
        const Texture halfway = texture({.width = 2, .target = is_target});
        expect_transients_survive([&](Texture samples) { gpu().resolve(halfway, samples); });
        EXPECT_THAT(read<Rgba>(halfway), testing::ElementsAre(red, red));
    }
}

TEST_F(Passes, RandomCallsLoseNoSampleThatIsStillDefined) {
    struct Samples {
        Texture handle;
        bool transient;
        std::array<std::optional<Rgba>, 2> columns;
    };
    std::array<Samples, 3> all{};
    for (size_t i = 0; i < all.size(); ++i) all[i] = {texture({.width = 2, .samples = 4, .transient = i > 0}), i > 0};
    const Query time = device().create_query(QueryType::timestamp).value();
    std::vector<std::pair<Texture, Samples>> resolved;
    std::mt19937 random(20);
    for (int step = 0; step < 600; ++step) {
        Samples& samples = all[random() % all.size()];
        const auto value = static_cast<uint8_t>(random());
        const uint32_t roll = random() % 20, x = random() % 2;
        if (roll < 9) {
            gpu().set_target(samples.handle);
            draw_column(static_cast<int32_t>(x), {value / 255.0F, 0, 0, 0});
            samples.columns[x] = Rgba{value};
        } else if (roll < 12) {
            gpu().clear(samples.handle, {0, value / 255.0});
            samples.columns.fill(Rgba{0, value});
        } else if (roll < 16) {
            resolved.emplace_back(texture({.width = 2, .target = roll > 12}), samples);
            gpu().resolve(resolved.back().first, samples.handle);
        } else if (roll == 16) {
            gpu().discard(samples.handle);
            samples.columns = {};
        } else if (roll == 17) {
            gpu().flush();
        } else if (roll == 18) {
            gpu().end_query(time);
        } else {
            gpu().end_frame();
            for (Samples& each : all) each.columns = each.transient ? decltype(each.columns){} : each.columns;
        }
    }
    for (const auto& [result, expected] : resolved) {
        const std::vector<Rgba> found = read<Rgba>(result);
        for (const size_t x : {0, 1}) EXPECT_EQ(found[x], expected.columns[x].value_or(found[x]));
    }
}

TEST_F(Passes, ATransientTargetIsOnlyDrawnToAndResolved) {
    const Texture transient = texture({.transient = true}), other = target();
    gpu().set_target(other);
    draw_sampled(transient);
    gpu().copy(other, transient);
    gpu().copy(transient, other);
    gpu().update(transient, {red});
    EXPECT_THAT(take_errors(), testing::AllOf(testing::SizeIs(4),
                                              testing::Each(testing::Field(&Error::code, ErrorCode::wrong_usage))));
    EXPECT_EQ(gpu().read(transient).error().code, ErrorCode::wrong_usage);
    EXPECT_FALSE(device().native(transient));
    EXPECT_EQ(device().create_texture({.storage = true, .transient = true}).error().code, ErrorCode::invalid_argument);
    gpu().resolve(target(1, 1, Format::d32_float),
                  texture({.format = Format::d32_float, .samples = 4, .transient = true}));
    EXPECT_THAT(take_errors().at(0).message, testing::HasSubstr("only such a colour texture"));
    gpu().discard(TextureView(other).mip(1));
    EXPECT_EQ(take_errors().at(0).code, ErrorCode::out_of_bounds);
}

TEST_F(Passes, ALentTargetIsLoadedAfterAFlushEvenIfItWasDiscardedBefore) {
    const Texture canvas = target(2);
    gpu().clear(canvas, {1, 0, 0, 1});
    EXPECT_TRUE(device().native(canvas));
    gpu().finish();
    gpu().discard(canvas);
    gpu().flush();  // It has nothing to send, but native work may follow. The red stands for what that would write.
    gpu().set_target(canvas);
    draw_column(1, {0, 1, 0, 1});
    EXPECT_THAT(read<Rgba>(canvas), testing::ElementsAre(red, green));
}

// The validation layer knows the layout that a wrapped image is really in.
TEST_F(Passes, ATargetThatIsLentKeepsItsContents) {
    const Texture canvas = target(2), out = target(2);
    gpu().clear(canvas, {1, 0, 0, 1});
    gpu().set_target(out);
    draw_sampled(canvas);
    gpu().finish();
    NativeTexture native;
    device().with_native([&](const NativeDevice&) { native = device().native(canvas); });
    const Texture twin = device().wrap_texture(native, {.width = 2, .target = true}).value();
    gpu().finish();
    gpu().discard(canvas);
    gpu().flush();  // It has nothing to send.
    gpu().update(twin, {std::array{blue, blue}});
    gpu().flush();
    gpu().set_target(canvas);
    draw_column(1, {0, 1, 0, 1});
    gpu().set_target(out);
    draw_sampled(canvas);
    EXPECT_THAT(read<Rgba>(out), testing::ElementsAre(blue, green));
    EXPECT_THAT(read<Rgba>(twin), testing::ElementsAre(blue, green));
    device().destroy(twin);
}

}  // namespace
}  // namespace planish::test
