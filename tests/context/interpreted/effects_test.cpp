// Real shaders, with random uniforms, textures and vertices: interpreted, they draw what they draw compiled.
#include <fmt/core.h>

#include <filesystem>
#include <random>
#include <set>

#include "backend/texels.h"
#include "context/interpreted/both_ways.h"

namespace planish::test {
namespace {

class InterpretedEffects : public BothWays {
protected:
    static constexpr uint32_t side = 16;

    struct Entry {
        ShaderCode code;
        std::string label;
    };

    static std::vector<std::filesystem::path> files_in(const std::string& folder,
                                                       const std::set<std::string>& endings) {
        std::vector<std::filesystem::path> files;
        for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
            if (endings.contains(entry.path().extension())) files.push_back(entry.path());
        }
        return std::sort(files.begin(), files.end()), files;
    }

    static Entry compile_entry(const std::filesystem::path& file, const ShaderSource& source, const EntryPoint& entry) {
        return {source.compile(entry).value(), fmt::format("{} {}", file.filename().string(), entry.name)};
    }

    void compare(const Entry& vertex, const Entry& pixel) {
        if (!picture_) picture_ = target(side, side);
        gpu().reset_state();
        gpu().set_target(picture_);
        const Shader shaders[] = {bind(vertex), bind(pixel)};
        bind_vertices(vertex.code.reflection);
        const auto [compiled, interpreted] = pictures<uint8_t>(picture_, [&] { gpu().draw(3); });
        int worst = 0;
        for (size_t i = 0; i < compiled.size(); ++i) worst = std::max(worst, std::abs(compiled[i] - interpreted[i]));
        EXPECT_LE(worst, 1) << vertex.label << " + " << pixel.label;
        ++pictures_;
        blank_ += std::count(compiled.begin(), compiled.end(), 0) == std::ssize(compiled);
        for (const Shader shader : shaders) device().destroy(shader);
    }

    void expect_most_accepted(size_t least_shaders) {
        const auto refused = refusals();
        for (const auto& [label, reason] : refused) fmt::print("compiled {}: {}\n", label, reason);
        fmt::print("accepted {} of {} shaders, in {} pictures of which {} are blank\n", labels_.size() - refused.size(),
                   labels_.size(), pictures_, blank_);
        EXPECT_GE(labels_.size(), least_shaders);
        EXPECT_LE(10 * refused.size(), labels_.size());
        EXPECT_LE(10 * blank_, pictures_);
    }

private:
    float uniform_in(float low, float high) { return std::uniform_real_distribution(low, high)(random_); }

    /// Matrices are near the identity, so that the triangle stays in view.
    void add_values(const Uniform& uniform, std::vector<float>& values) {
        for (uint32_t element = 0; element < std::max(uniform.elements, 1U); ++element) {
            for (const Uniform& member : uniform.members) add_values(member, values);
            for (uint32_t i = 0; uniform.members.empty() && i < uint32_t{uniform.rows} * uniform.columns; ++i) {
                const float diagonal = i / uniform.columns == i % uniform.columns ? 1 : 0;
                values.push_back(uniform.scalar != ScalarType::float32 ? 1
                                 : uniform.rows > 1                    ? diagonal + uniform_in(-0.05F, 0.05F)
                                                                       : uniform_in(0.1F, 0.9F));
            }
        }
    }

    Texture noise_for(const Resource& resource) {
        Texture& known = textures_[resource.shape];
        if (known) return known;
        const TextureType type = shape_rules[static_cast<size_t>(resource.shape)].type;
        const bool volume = type == TextureType::texture_3d;
        std::vector<uint8_t> texels(4 * 16 * (type == TextureType::cube ? 6 : volume ? 4 : 1));
        for (uint8_t& byte : texels) byte = static_cast<uint8_t>(uniform_in(30, 255));
        return known = texture({.type = type, .width = 4, .height = 4, .depth = volume ? 4U : 1U, .data = texels});
    }

    Shader bind(const Entry& entry) {
        const Reflection& reflection = entry.code.reflection;
        const Shader shader = device().create_shader(entry.code, {.label = entry.label}).value();
        labels_.insert(entry.label);
        gpu().set_shader(reflection.stage, shader);
        for (const Resource& resource : reflection.resources) {
            if (resource.kind == ResourceKind::texture)
                gpu().set_texture(reflection.stage, resource.slot, noise_for(resource));
            for (const Uniform& uniform : resource.uniforms) {
                std::vector<float> values;
                add_values(uniform, values);
                gpu().set_uniform(shader, uniform.name, values);
            }
        }
        return shader;
    }

    void bind_vertices(const Reflection& reflection) {
        constexpr Float4 corners[] = {{-1.5, 1.5, 0.5, 1}, {4, 1.5, 0.5, 1}, {-1.5, -4, 0.5, 1}};
        std::vector<VertexAttribute> attributes;
        for (const Varying& input : reflection.inputs)
            attributes.push_back({input.semantic, input.index, with_scalar(Format::rgba32_float, input.scalar)});
        if (attributes.empty()) return;
        std::vector<Float4> values;
        for (const Float4& corner : corners) {
            for (const Varying& input : reflection.inputs) {
                Float4& value = values.emplace_back();
                for (float& each : value) each = input.scalar == ScalarType::float32 ? uniform_in(0.1F, 0.9F) : 0;
                if (input.semantic.ends_with("POSITION")) value = corner;
            }
        }
        gpu().set_input_layout(layout(attributes));
        gpu().set_vertex_buffer(0, buffer({.data = values}), sizeof(Float4) * attributes.size());
    }

    std::mt19937 random_{11};
    Texture picture_;
    std::map<TextureShape, Texture> textures_;
    std::set<std::string> labels_;
    size_t pictures_ = 0, blank_ = 0;
};

#ifdef PLANISH_OBS_DATA
TEST_F(InterpretedEffects, EveryPassOfObs) {
    for (const auto& file : files_in(PLANISH_OBS_DATA, {".effect"})) {
        // A file that is only for including may not stand alone.
        const auto source = ShaderSource::load(file);
        for (const Technique& technique : source ? source->declarations().techniques : std::vector<Technique>()) {
            for (const Pass& pass : technique.passes)
                compare(compile_entry(file, *source, pass.shaders[0]), compile_entry(file, *source, pass.shaders[1]));
        }
    }
    expect_most_accepted(200);
}
#endif

}  // namespace
}  // namespace planish::test
