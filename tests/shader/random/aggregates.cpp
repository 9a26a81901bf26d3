#include <fmt/core.h>

#include <bit>

#include "shader/random/subjects.h"

namespace planish::test {
namespace {

uint32_t word_for(const Leaf& leaf, uint32_t number) {
    if (leaf.scalar == RandomScalar::boolean) return number % 2;
    return leaf.scalar == RandomScalar::real ? std::bit_cast<uint32_t>(static_cast<float>(number)) : number;
}

/// A value's way from one buffer to another.
class Journey {
public:
    Journey(Dice& dice, RandomShader& shader)
        : dice_(dice),
          shader_(shader),
          is_hlsl_(shader.language == RandomLanguage::hlsl),
          types_(dice, is_hlsl_),
          // glslang 12 writes invalid SPIR-V for some copies of a block's booleans.
          type_(types_.make({.booleans = is_hlsl_})) {}

    void write() {
        const std::string source = add_buffer("Source", dice_.one_in(2), &shader_.given);
        std::string value = source;
        for (uint32_t step = 0, count = dice_.below(4); step < count; ++step)
            value = move(value, fmt::format("v{}", step));
        if (!is_hlsl_ && dice_.one_in(3)) body_ += fmt::format("    if ({} != {}) return;\n", value, source);
        const std::string target = add_buffer("Target", false, &shader_.expected);
        body_ += types_.copy(type_, target, value);

        const char* header = shader_.language == RandomLanguage::spirv
                                 ? "#version 450\n#extension GL_EXT_scalar_block_layout : require\n"
                                 : "#version 430\n";
        const char* start = is_hlsl_ ? "[numthreads(1, 1, 1)] void main(uint id : SV_GroupIndex) {\n    int zero = id;"
                                     : "layout(local_size_x = 1) in;\n"
                                       "void main() {\n    int zero = int(gl_LocalInvocationIndex);";
        shader_.sources[Stage::compute] =
            fmt::format("{}{}{}{}\n{}}}\n", is_hlsl_ ? "" : header, types_.definitions(), globals_, start, body_);
    }

private:
    /// Returns the expression for the value in it. A few floats come first, and one last, to try the packing.
    std::string add_buffer(const std::string& name, bool is_constant, std::map<uint32_t, uint32_t>* words) {
        const uint32_t floats = dice_.below(4);
        std::string members;
        for (uint32_t i = 0; i < floats; ++i) members += fmt::format("float {}_before{}; ", name, i);
        members += types_.declare(type_, name + "_value") + ";";
        if (dice_.one_in(2)) members += fmt::format(" float {}_after;", name);

        BufferLayout layout;
        const std::string holder = is_hlsl_ ? declare_hlsl_buffer(name, is_constant, members, layout)
                                            : declare_glsl_buffer(name, is_constant, members, layout);
        uint32_t number = 0;
        for (const Leaf& leaf : leaves_of(type_, layout, 4 * floats)) {
            if (words) (*words)[leaf.offset] = word_for(leaf, ++number);
        }
        return fmt::format("{}{}_value", holder, name);
    }

    std::string declare_hlsl_buffer(const std::string& name, bool is_constant, const std::string& members,
                                    BufferLayout& layout) {
        layout = {is_constant ? Packing::constant_buffer : Packing::scalar, true};
        if (is_constant) {
            globals_ += fmt::format("cbuffer {} {{ {} }};\n", name, members);
            return "";
        }
        globals_ += fmt::format("struct {0}_item {{ {1} }};\nRWStructuredBuffer<{0}_item> {0};\n", name, members);
        return name + "[zero].";
    }

    std::string declare_glsl_buffer(const std::string& name, bool is_constant, const std::string& members,
                                    BufferLayout& layout) {
        constexpr const char* packings[] = {"std140", "std430", "scalar"};
        const uint32_t packing = dice_.below(shader_.language == RandomLanguage::spirv ? 3 : is_constant ? 1 : 2);
        layout = {static_cast<Packing>(packing), dice_.one_in(3)};
        const bool is_coherent = dice_.one_in(6);
        const std::string start = fmt::format("layout({}{}, binding = {}) {} {}", packings[packing],
                                              layout.transposed ? ", row_major" : "", bindings_++,
                                              is_constant   ? "uniform"
                                              : is_coherent ? "coherent buffer"
                                                            : "buffer",
                                              name);
        if (!is_constant && dice_.one_in(3)) {
            globals_ +=
                fmt::format("struct {0}_item {{ {1} }};\n{2} {{ {0}_item {0}_items[]; }};\n", name, members, start);
            return name + "_items[zero].";
        }
        globals_ += fmt::format("{} {{ {} }};\n", start, members);
        return "";
    }

    /// Returns the expression for the value in its new place.
    std::string move(const std::string& from, const std::string& name) {
        const std::string variable = types_.declare(type_, name), parameter = types_.declare(type_, "given");
        std::string to = name;
        // HLSL has no choice between structs or arrays, and returns an array only by a typedef.
        // Before SPIR-V 1.4, glslang 12 writes invalid code for a choice between arrays of vectors.
        const bool may_choose =
            shader_.language == RandomLanguage::glsl || shader_.glslang_flags.find("vulkan1.2") != std::string::npos;
        switch (dice_.below(is_hlsl_ ? 6 : may_choose ? 8 : 7)) {
        case 0: body_ += fmt::format("    {};\n", variable); break;
        case 1: globals_ += fmt::format("{}{};\n", is_hlsl_ ? "static " : "", variable); break;
        case 2: globals_ += fmt::format("{} {};\n", is_hlsl_ ? "groupshared" : "shared", variable); break;
        case 3: to = add_buffer("Buffer" + name, false, nullptr); break;
        case 4:
            body_ += fmt::format("    {};\n", types_.declare(type_, name + "[2]"));
            to += "[zero + 1]";
            break;
        case 5: {
            const std::string direction = dice_.pick({"out", "inout"});
            globals_ += fmt::format("void pass_{}(int zero, {} {}, {}) {{\n{}}}\n", name, direction, variable,
                                    parameter, types_.copy(type_, name, "given"));
            if (dice_.one_in(2)) {
                to = add_buffer("Buffer" + name, false, nullptr);
            } else {
                body_ += fmt::format("    {};\n", variable);
            }
            body_ += fmt::format("    pass_{}(zero, {}, {});\n", name, to, from);
            return to;
        }
        case 6:
            globals_ += fmt::format("{} {}({}) {{ return given; }}\n", types_.declare(type_, ""), name, parameter);
            return fmt::format("{}({})", name, from);
        default:
            body_ += fmt::format("    {} = {};\n", variable, from);
            // glslang 12 writes invalid SPIR-V for a choice between a block's member and a variable.
            body_ += fmt::format("    {} = {};\n", types_.declare(type_, name + "_too"), from);
            return fmt::format("(zero == 0 ? {0} : {0}_too)", name);
        }
        body_ += types_.copy(type_, to, from);
        return to;
    }

    Dice& dice_;
    RandomShader& shader_;
    bool is_hlsl_;
    TypeWriter types_;
    RandomType type_;
    std::string globals_, body_;
    uint32_t bindings_ = 0;
};

}  // namespace

void write_aggregates(Dice& dice, RandomShader& shader) {
    Journey(dice, shader).write();
}

}  // namespace planish::test
