#pragma once

#include <map>
#include <stdexcept>
#include <vector>

#include "planish/device.h"
#include "shader_test/probe.h"
#include "shader_test/script.h"

namespace planish::shader_test {

/// A step that the device refused.
struct StepError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The resources and state of one script, on a device. Any call but create_shader may throw StepError.
class Renderer {
public:
    explicit Renderer(Device device);
    Renderer(const Renderer&) = delete;
    Renderer& operator=(const Renderer&) = delete;
    ~Renderer();

    /// The shader lasts as long as the renderer.
    Result<Shader> create_shader(const ShaderCode& code, std::string_view label);

    void apply(const SetResource& step);
    void apply(const SetSampler& step);
    void apply(const SetLayout& step);
    void apply(const SetUniform& step);
    void apply(const SetDepthTest& step) { depth_test_ = step.compare; }
    void apply(const SetRaster& step) { raster_ = step.state; }
    void apply(const SetViewport& step);
    void apply(const SetSampleMask& step) { sample_mask_ = static_cast<uint16_t>(step.mask); }
    void apply(const Clear& step);
    void apply(const Copy& step);

    void draw(const Draw& step, Shader vertex, Shader geometry, Shader pixel);
    void dispatch(const Dispatch& step, Shader compute);

    /// Several samples are averaged.
    Readback read(ResourceName name, uint32_t slice);

private:
    /// A texture or a buffer.
    struct Allocation {
        Texture texture;
        BufferView buffer;
        bool counter = false;
    };

    const Allocation& find(ResourceName name) const;
    void release(const Allocation& allocation);
    void bind(Stage stage, Shader shader);
    Readback read_texture(Texture texture, uint32_t slice);

    Device device_;
    Context& gpu_;
    Buffer uniforms_;
    InputLayout layout_;
    std::map<uint32_t, uint32_t> strides_;
    std::map<ResourceName, Allocation> resources_;
    std::map<uint32_t, Sampler> samplers_;
    std::vector<Shader> shaders_;
    std::vector<Viewport> viewports_;
    RasterState raster_;
    Compare depth_test_ = Compare::less;
    uint16_t sample_mask_ = 0xFFFF;
};

}  // namespace planish::shader_test
