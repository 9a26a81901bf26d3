#include "glsl_filter.h"

#include <fmt/core.h>

#include <algorithm>

#include "planish/program.h"
#include "uniform_value.h"

namespace planish::cli {
namespace {

enum class AttributeRole : uint8_t { position, coordinate, colour };

/// GLSL has no semantics, so names must tell.
AttributeRole role_of(std::string name) {
    for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    const auto has = [&](const char* part) { return name.find(part) != name.npos; };
    if (has("col")) return AttributeRole::colour;
    return has("vert") || has("pos") ? AttributeRole::position : AttributeRole::coordinate;
}

/// A PNG starts with its top row, and OpenGL with the bottom one.
void turn_over(Picture& picture) {
    const size_t row = picture.texels.size() / picture.height;
    for (std::byte *top = picture.texels.data(), *bottom = top + picture.texels.size() - row; top < bottom;
         top += row, bottom -= row)
        std::swap_ranges(top, top + row, bottom);
}

Result<void> feed_glsl_quad(Canvas& canvas, const Program& program) {
    const Device& device = canvas.device;
    // With libretro's matrix, positions run from 0 to 1.
    const float low = program.uniform("MVPMatrix") ? 0 : -1;
    std::vector<VertexAttribute> attributes;
    for (const Varying& input : program.reflection().attributes) {
        const auto role = static_cast<uint32_t>(role_of(input.name));
        attributes.push_back({input.semantic, input.index, Format::rgba32_float, 0, 16 * role});
    }
    std::vector<float> vertices;
    for (int corner = 0; corner < 4; ++corner) {
        const float u = corner & 1 ? 1 : 0, v = corner & 2 ? 1 : 0;
        vertices.insert(vertices.end(), {corner & 1 ? 1 : low, corner & 2 ? 1 : low, 0, 1, u, v, 0, 1, 1, 1, 1, 1});
    }
    const Result<InputLayout> layout = canvas.own(device.create_input_layout(attributes));
    const Result<Buffer> buffer = canvas.own(device.create_buffer({.data = vertices, .label = "quad"}));
    if (!layout || !buffer) return layout ? buffer.error() : layout.error();
    device.context().set_input_layout(*layout);
    device.context().set_vertex_buffer(0, *buffer, 48);
    device.context().set_topology(Topology::triangle_strip);
    return {};
}

Error no_such_uniform(const std::string& name) {
    return {ErrorCode::unknown_uniform, fmt::format("the program reads no uniform '{}'", name)};
}

Result<void> set_glsl_uniforms(Program& program, const RenderArguments& arguments, const Picture& picture) {
    program.set(program.uniform("MVPMatrix"), std::array<float, 16>{2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 1, 0, -1, -1, 0, 1});
    for (const Uniform& uniform : program.reflection().uniforms) {
        const bool is_size =
            uniform.name == "InputSize" || uniform.name == "TextureSize" || uniform.name == "OutputSize";
        if (is_size && uniform.columns >= 2) program.set(uniform.name, std::array{picture.width, picture.height});
    }
    for (const auto& [name, numbers] : arguments.values) {
        const Result<ProgramUniform> uniform = program.find_uniform(name);
        if (!uniform) return uniform.error();
        const UniformHandle& handle = *std::ranges::find_if(uniform->stages, &UniformHandle::layout);
        const Uniform& layout = *handle.layout;
        const size_t components = layout.members.empty() ? size_t{layout.rows} * layout.columns * handle.elements : 0;
        const auto set = [&](const Numbers& values) {
            program.set(*uniform, values);
            return Result<void>();
        };
        if (Result<void> done = set_uniform_value(name, numbers, layout.scalar, components, set); !done) return done;
    }
    return {};
}

/// The image goes to every 2D sampler that is given nothing else, as unit 0 does in OpenGL.
Result<void> set_glsl_textures(Canvas& canvas, Program& program, const RenderArguments& arguments,
                               const Picture& picture) {
    const Result<Texture> image = upload_picture(canvas, picture, arguments.srgb, "image");
    if (!image) return image.error();
    for (const Resource& resource : program.reflection().resources) {
        if (resource.kind == ResourceKind::texture && resource.shape == TextureShape::texture_2d)
            program.set_texture(resource.name, *image);
    }
    for (const auto& [name, path] : arguments.textures) {
        Result<Picture> other = read_picture(path);
        if (!other) return other.error();
        turn_over(*other);
        const Result<Texture> texture = upload_picture(canvas, *other, arguments.srgb, name);
        if (!texture) return texture.error();
        if (!program.set_texture(name, *texture)) return no_such_uniform(name);
    }
    return {};
}

}  // namespace

Result<GlslProgram> as_glsl_filter(Result<GlslProgram> code, const std::string& path) {
    if (code && !code->find(Stage::pixel))
        return Error{ErrorCode::missing_shader, fmt::format("'{}' has no fragment shader, so it draws nothing", path)};
    if (!code || code->find(Stage::vertex)) return code;
    std::string outputs, body;
    for (const Varying& input : code->reflection.varyings) {
        outputs += fmt::format("layout(location = {0}) out vec4 to{0};\n", input.location);
        body += fmt::format("to{} = {};\n", input.location,
                            role_of(input.name) == AttributeRole::colour ? "vec4(1)" : "uv");
    }
    const std::string text = fmt::format(
        "#version 450\nin vec4 position, uv;\n{}void main() {{ gl_Position = position;\n{}}}", outputs, body);
    const Result<GlslProgram> quad = GlslProgram::link({{text, Stage::vertex}});
    if (!quad) return quad.error();
    code->shaders.insert(code->shaders.begin(), quad->shaders[0]);
    code->reflection.attributes = quad->reflection.attributes;
    return code;
}

Result<void> draw_glsl_filter(Canvas& canvas, const GlslProgram& code, const RenderArguments& arguments,
                              Picture& picture) {
    const Device& device = canvas.device;
    Result<Program> program = Program::create(device, code);
    const Result<Texture> target = create_target_like(canvas, picture, arguments.srgb);
    if (!program || !target) return program ? target.error() : program.error();
    turn_over(picture);
    program->use();
    Result<void> done = set_glsl_uniforms(*program, arguments, picture);
    if (done) done = set_glsl_textures(canvas, *program, arguments, picture);
    if (done) done = feed_glsl_quad(canvas, *program);
    if (!done) return done;
    device.context().set_target(*target);
    device.context().draw(4);
    done = download_picture(device, *target, picture);
    turn_over(picture);
    return done;
}

}  // namespace planish::cli
