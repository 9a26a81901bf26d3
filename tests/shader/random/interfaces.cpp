#include <fmt/core.h>

#include <algorithm>

#include "shader/random/subjects.h"

namespace planish::test {
namespace {

constexpr uint32_t most_locations = 14;

struct StageText {
    std::string globals, body;
};

bool has_matrix(const RandomType& type) {
    return type.kind == RandomType::Kind::matrix || std::any_of(type.parts.begin(), type.parts.end(), has_matrix);
}

/// A vertex shader that checks its attributes, and a pixel shader that checks what the first sends.
class StagePair {
public:
    StagePair(Dice& dice, RandomShader& shader)
        : dice_(dice), shader_(shader), is_hlsl_(shader.language == RandomLanguage::hlsl), types_(dice, is_hlsl_) {}

    void write() {
        for (uint32_t i = 0, location = 0, count = dice_.below(3); i < count; ++i) {
            const RandomType type = types_.make({.depth = 1, .structs = false, .booleans = false});
            // The registers of HLSL's matrices hold columns.
            if (location + type.locations() > most_locations || (is_hlsl_ && has_matrix(type))) continue;
            add_attribute(type, fmt::format("a{}", i), location);
        }
        for (uint32_t i = 0, location = 1, used = 0, count = dice_.between(1, 3); i < count; ++i) {
            const RandomType type = types_.make({.depth = 2, .booleans = false});
            const uint32_t most = is_hlsl_ && has_matrix(type) ? 2 * type.locations() : type.locations();
            if (used + most > most_locations) continue;
            add_varying(type, fmt::format("v{}", i), location);
            location += type.locations();
            used += most;
        }
        if (is_hlsl_) {
            finish_hlsl();
        } else {
            finish_glsl();
        }
    }

private:
    /// The variable, or else a copy of it.
    std::string read(StageText& stage, const RandomType& type, const std::string& name, const std::string& variable) {
        if (dice_.one_in(2)) return variable;
        stage.body += fmt::format("    {};\n", types_.declare(type, name + "_copy"));
        if (dice_.one_in(2)) {
            stage.body += types_.copy(type, name + "_copy", variable);
        } else {
            stage.globals += fmt::format("void read_{}(out {}, {}) {{ to = from; }}\n", name,
                                         types_.declare(type, "to"), types_.declare(type, "from"));
            stage.body += fmt::format("    read_{0}({0}_copy, {1});\n", name, variable);
        }
        return name + "_copy";
    }

    void add_attribute(const RandomType& type, const std::string& name, uint32_t& location) {
        if (is_hlsl_) {
            attributes_ += fmt::format(", {} : TEXCOORD{}", types_.declare(type, name), location);
        } else {
            vertex_.globals += fmt::format("layout(location = {}) in {};\n", location, types_.declare(type, name));
        }
        const std::string value = read(vertex_, type, name, name);
        const std::vector<Leaf> leaves = leaves_of(type);
        const size_t width = leaves.size() / type.locations();
        for (size_t i = 0; i < leaves.size(); ++i) {
            vertex_.body += fmt::format("    if (int({}{}) != {}) ++wrong;\n", value, leaves[i].path,
                                        4 * (location + i / width) + i % width + 1);
        }
        location += type.locations();
    }

    /// Returns the expression for it, which is the same in both stages.
    std::string declare_varying(const RandomType& type, const std::string& name, uint32_t location) {
        const std::string declaration = types_.declare(type, name);
        if (is_hlsl_) {
            const std::string mode = type.is_all_real()
                                         ? dice_.pick({"", "nointerpolation", "noperspective", "centroid"})
                                         : "nointerpolation";
            varyings_ += fmt::format("    {} {} : {}_;\n", mode, declaration, name);
            return "io." + name;
        }
        const std::string mode = type.is_all_real() ? dice_.pick({"", "flat", "noperspective", "centroid"}) : "flat";
        const bool in_block = dice_.one_in(3);
        const std::string place = fmt::format("layout(location = {})", location);
        const auto declare = [&](const char* direction) {
            if (!in_block) return fmt::format("{} {} {} {};\n", place, mode, direction, declaration);
            return fmt::format("{0} {1} B{2} {{ {3} {4}; }} b{2};\n", place, direction, name, mode, declaration);
        };
        vertex_.globals += declare("out");
        pixel_.globals += declare("in");
        return in_block ? fmt::format("b{0}.{0}", name) : name;
    }

    void add_varying(const RandomType& type, const std::string& name, uint32_t location) {
        const std::string varying = declare_varying(type, name, location);
        const std::string written = dice_.one_in(2) ? varying : name + "_copy";
        if (written != varying) vertex_.body += fmt::format("    {};\n", types_.declare(type, written));
        const std::string value = read(pixel_, type, name, varying);
        for (const Leaf& leaf : leaves_of(type)) {
            vertex_.body += fmt::format("    {}{} = {};\n", written, leaf.path, ++number_);
            pixel_.body += fmt::format("    if (abs(float({}{}) - {}.0) > 0.25) ++wrong;\n", value, leaf.path, number_);
        }
        if (written != varying) vertex_.body += types_.copy(type, varying, written);
        if (!is_hlsl_ && type.is_all_real() && dice_.one_in(2)) interpolate(type, varying);
    }

    /// A value is the same at every vertex, and so everywhere in a pixel.
    void interpolate(const RandomType& whole, const std::string& varying) {
        std::string part = varying;
        for (const RandomType* type = &whole; type->kind > RandomType::Kind::vector;) {
            // GLSL's interpolants are no members of structs.
            if (type->kind == RandomType::Kind::structure) return;
            const uint32_t index = dice_.below(type->parts.size());
            part += dice_.one_in(2) ? fmt::format("[zero + {}]", index) : type->selector(index);
            type = &type->parts[index];
        }
        const std::string call = dice_.pick({"Centroid({})", "Sample({}, zero)", "Offset({}, vec2(0.125))"});
        pixel_.body += fmt::format("    if (distance(interpolateAt{}, {}) > 0.25) ++wrong;\n",
                                   fmt::format(fmt::runtime(call), part), part);
    }

    void finish_hlsl() {
        const std::string distance = dice_.pick({"", "float2 d : SV_ClipDistance;", "float2 d : SV_CullDistance;"});
        const std::string shared = fmt::format(
            "{}struct Varyings {{\n    nointerpolation int wrong : WRONG;\n{}    float4 at : SV_Position; {}\n}};\n",
            types_.definitions(), varyings_, distance);
        shader_.sources[Stage::vertex] = fmt::format(
            "{}{}Varyings main(uint id : SV_VertexID{}) {{\n    Varyings io;\n    int zero = id / 1000, wrong = 0;\n"
            "{}{}    io.wrong = wrong;\n    io.at = float4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0, 1);\n    return "
            "io;\n}}\n",
            shared, vertex_.globals, attributes_, vertex_.body, distance.empty() ? "" : "    io.d = 1;\n");
        shader_.sources[Stage::pixel] = fmt::format(
            "{}{}float4 main(Varyings io) : SV_Target {{\n    int zero = io.wrong / 1000, wrong = io.wrong;\n"
            "{}    return float4(wrong, 1, 0, 1);\n}}\n",
            shared, pixel_.globals, pixel_.body);
    }

    void add_distances(const char* builtin) {
        if (!dice_.one_in(3)) return;
        vertex_.globals += fmt::format("out float {}[2];\n", builtin);
        vertex_.body += fmt::format(fmt::runtime(dice_.pick({"    {0} = float[2](1.0, 2.0);\n",
                                                             "    {0}[zero] = 1.0;\n    {0}[1] = {0}[0] + 1.0;\n"})),
                                    builtin);
    }

    void finish_glsl() {
        add_distances("gl_ClipDistance");
        add_distances("gl_CullDistance");
        vertex_.body +=
            dice_.pick({"", "    gl_PointSize = 2.0;\n", "    gl_PointSize = 1.0;\n    gl_PointSize *= 2.0;\n"});
        pixel_.body +=
            dice_.pick({"", "    gl_FragDepth = gl_FragCoord.z;\n", "    gl_SampleMask[0] = gl_SampleMaskIn[0];\n",
                        "    gl_SampleMask[zero] = gl_SampleMaskIn[zero] | gl_SampleMaskIn[0];\n"});
        const std::string store =
            dice_.pick({"colours[0] = colour;", "colours = vec4[2](colour, colour);", "colours[zero] = colour;"});
        const std::string header = "#version 450\n" + types_.definitions();
        shader_.sources[Stage::vertex] = fmt::format(
            "{}layout(location = 0) flat out int sent;\n{}void main() {{\n    int id = {}, zero = id / 1000, wrong = "
            "0;\n"
            "{}    sent = wrong;\n    gl_Position = vec4(id == 1 ? 3 : -1, id == 2 ? 3 : -1, 0, 1);\n}}\n",
            header, vertex_.globals, shader_.language == RandomLanguage::spirv ? "gl_VertexIndex" : "gl_VertexID",
            vertex_.body);
        shader_.sources[Stage::pixel] = fmt::format(
            "{}layout(location = 0) flat in int sent;\nlayout(location = 0) out vec4 colours[2];\n{}void main() {{\n"
            "    int zero = sent / 1000, wrong = sent;\n{}    vec4 colour = vec4(wrong, 1, 0, 1);\n    {}\n}}\n",
            header, pixel_.globals, pixel_.body, store);
    }

    Dice& dice_;
    RandomShader& shader_;
    bool is_hlsl_;
    TypeWriter types_;
    StageText vertex_, pixel_;
    std::string attributes_, varyings_;  // HLSL's parameters and members.
    uint32_t number_ = 0;
};

}  // namespace

void write_interfaces(Dice& dice, RandomShader& shader) {
    StagePair(dice, shader).write();
}

}  // namespace planish::test
