/// A linked GLSL program on a device, used by name as in OpenGL.
///
///     auto device = planish::Device::create({.conventions = planish::Conventions::opengl}).value();
///     auto lit = planish::Program::load(device, {"lit.vert", "lit.frag"}).value();
///     lit.use();
///     lit.set("gl_ModelViewProjectionMatrix", matrix);
///     lit.set_texture("albedo", bricks, linear);
///     device.context().draw(36);
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string_view>

#include "planish/device.h"
#include "planish/glsl.h"

namespace planish {

/// One uniform in each stage that declares it. An empty one, like OpenGL's location -1, may be set to no effect.
struct ProgramUniform {
    std::array<UniformHandle, 3> stages;

    explicit operator bool() const { return stages[0] || stages[1] || stages[2]; }
};

/// Copies are cheap and name the same program. The last one destroys its shaders. The calls that are not const belong
/// to the context's thread.
class Program {
public:
    /// Returns at once; the driver compiles on worker threads. Each stage takes those of the options that it has.
    static Result<Program> create(const Device& device, const GlslProgram& code, const ShaderDesc& desc = {});
    /// GlslProgram::link and then `create`. The device's cache keeps the translation for later runs.
    static Result<Program> link(const Device& device, const std::vector<GlslSource>& sources, const GlslDesc& glsl = {},
                                const ShaderDesc& desc = {});
    /// Likewise, from files.
    static Result<Program> load(const Device& device, const std::vector<std::string>& paths, const GlslDesc& glsl = {},
                                const ShaderDesc& desc = {});

    const ProgramReflection& reflection() const;
    std::span<const Diagnostic> warnings() const;
    /// The zero handle if the program lacks that stage.
    Shader shader(Stage stage) const;

    /// Here each `semantic` is an attribute's name in GLSL, and `index` is the column of a matrix. One that the program
    /// does not read only takes up its bytes. The layout serves every program with the same locations.
    Result<InputLayout> create_input_layout(std::span<const VertexAttribute> attributes) const;

    /// As glGetUniformLocation: `tint`, `lights[2].color`, `grid[1][2]`, `gl_NormalMatrix`.
    ProgramUniform uniform(std::string_view name) const;
    /// The same, but a name that is absent is an `unknown_uniform`, as from Device::find_uniform and Effect::parameter.
    Result<ProgramUniform> find_uniform(std::string_view name) const;
    /// The uniform or element at a location, which `layout(location = N)` or program_resources gives.
    ProgramUniform uniform_at(uint32_t location) const;

    /// Sets its shaders on the context, and everything that it has been given by name.
    void use();

    /// As glUniform: a matrix comes column by column, unless it is `by_rows`. The value stays with the program, in use
    /// or not.
    void set(const ProgramUniform& uniform, const Numbers& values);
    /// False if there is no such uniform. Here and below, a name that looks misspelt is also warned of.
    bool set(std::string_view name, const Numbers& values);

    /// Gives a sampler or image its texture: `albedo`, `maps[1]`, `material.normals`. It stays with the program, in
    /// use or not. False if the program reads no texture of that name.
    bool set_texture(std::string_view name, const TextureView& view, Sampler sampler = {});
    /// Likewise for a uniform or storage block, by its block name, and for a buffer texture.
    bool set_buffer(std::string_view name, const BufferView& view);

private:
    struct State;
    explicit Program(std::shared_ptr<State> state) : state_(std::move(state)) {}

    std::shared_ptr<State> state_;
};

}  // namespace planish
