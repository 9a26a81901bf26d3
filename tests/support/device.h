/// A fixture with a device. Any error or warning that a test does not ask for fails it, the driver's validation
/// messages included.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>
#include <mutex>
#include <optional>
#include <vector>

#include "planish/device.h"

namespace planish::test {

using Rgba = std::array<uint8_t, 4>;
using Float4 = std::array<float, 4>;

inline ShaderCode compile(std::string_view hlsl, Stage stage, const SourceDesc& desc = {}) {
    return ShaderSource::parse(hlsl, "<test>", desc).value().compile("main", stage).value();
}

/// One clockwise triangle that covers the viewport, with `uv` from (0, 0) at its top left to (1, 1).
inline constexpr std::string_view cover_hlsl = R"(
    float z;
    void main(uint id : SV_VertexID, out float4 position : SV_Position, out float2 uv : TEXCOORD) {
        uv = float2(id == 1 ? 2 : 0, id == 2 ? 2 : 0);
        position = float4(uv.x * 2 - 1, 1 - uv.y * 2, z, 1);
    })";

inline constexpr std::string_view tint_hlsl = "float4 tint; float4 main() : SV_Target { return tint; }";

inline constexpr std::string_view sample_hlsl = R"(
    Texture2D image : register(t0);
    SamplerState point_or_linear : register(s0);
    float4 main(float4 position : SV_Position, float2 uv : TEXCOORD) : SV_Target {
        return image.Sample(point_or_linear, uv);
    })";

/// The back end that PLANISH_TEST_BACKEND names, so that one suite runs on each.
inline Backend backend_under_test() {
    const char* given = std::getenv("PLANISH_TEST_BACKEND");
    const std::string_view name = given ? given : "";
    return name == "vulkan"   ? Backend::vulkan
           : name == "metal3" ? Backend::metal3
           : name == "metal4" ? Backend::metal4
                              : Backend::automatic;
}

class DeviceTest : public testing::Test {
protected:
    virtual Result<Device> open(DeviceDesc desc) {
        desc.driver_validation = true;
        return Device::create(desc);
    }

    /// The first call opens the device, as `desc_` then describes it.
    const Device& device() {
        if (!device_) {
            desc_.on_error = [this](const Error& error) {
                const std::lock_guard lock(errors_mutex_);
                errors_.push_back(error);
            };
            desc_.on_warning = [this](const Error& warning) { warnings_.push_back(warning); };
            device_ = open(desc_).value();
        }
        return *device_;
    }
    Context& gpu() { return device().context(); }

    /// The next call opens another device.
    void close() {
        device_.reset();
        cover_ = tint_ = {};
    }

    void TearDown() override {
        close();
        for (const Error& error : errors_) ADD_FAILURE() << to_string(error.code) << ": " << error.message;
        for (const Error& warning : warnings_) ADD_FAILURE() << "warning: " << warning.message;
    }

    /// Takes the errors reported so far.
    std::vector<Error> take_errors() {
        const std::lock_guard lock(errors_mutex_);
        return std::exchange(errors_, {});
    }

    /// Checks that there has been one warning since the last check.
    void expect_warning(ErrorCode code, const std::string& text = "") {
        const std::vector<Error> warnings = std::exchange(warnings_, {});
        ASSERT_EQ(warnings.size(), 1) << text;
        EXPECT_EQ(to_string(warnings[0].code), to_string(code)) << warnings[0].message;
        EXPECT_THAT(warnings[0].message, testing::HasSubstr(text));
    }
    std::vector<Error> take_warnings() { return std::exchange(warnings_, {}); }

    Shader shader(Stage stage, std::string_view hlsl) { return device().create_shader(compile(hlsl, stage)).value(); }
    Buffer buffer(const BufferDesc& desc) { return device().create_buffer(desc).value(); }
    Texture texture(const TextureDesc& desc) { return device().create_texture(desc).value(); }
    Sampler sampler(const SamplerDesc& desc) { return device().create_sampler(desc).value(); }
    InputLayout layout(const std::vector<VertexAttribute>& attributes) {
        return device().create_input_layout(attributes).value();
    }

    Texture target(uint32_t width = 1, uint32_t height = 1, Format format = Format::rgba8_unorm) {
        return texture({.format = format, .width = width, .height = height, .target = true});
    }

    Shader cover() { return cover_ ? cover_ : cover_ = shader(Stage::vertex, cover_hlsl); }

    /// Sets a pixel shader, and the vertex shader with which `draw(3)` covers the viewport.
    Shader use_pixel_shader(std::string_view hlsl) {
        const Shader pixel = shader(Stage::pixel, hlsl);
        gpu().set_shaders(cover(), pixel);
        return pixel;
    }

    void draw_tint(const Float4& color) {
        if (!tint_) tint_ = shader(Stage::pixel, tint_hlsl);
        gpu().set_shaders(cover(), tint_);
        gpu().set_uniform(tint_, "tint", color);
        gpu().draw(3);
    }

    template <typename T, typename Resource>
    std::vector<T> read(const Resource& resource) {
        const std::vector<std::byte> bytes = gpu().read(resource).value();
        std::vector<T> values(bytes.size() / sizeof(T));
        std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
        return values;
    }

    DeviceDesc desc_{.backend = backend_under_test()};

private:
    std::mutex errors_mutex_;
    std::vector<Error> errors_, warnings_;
    std::optional<Device> device_;
    Shader cover_, tint_;
};

}  // namespace planish::test
