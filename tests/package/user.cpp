// Draws two texels through an effect or a bundle that swaps red and blue. The exit status says whether it did.
#include <planish/effect.h>
#include <planish/glsl.h>
#include <planish/msl.h>

#include <array>
#include <cstring>
#include <string>

bool metal_has_atomics(const std::string& image) {
    const std::string text = "#version 430\nlayout(local_size_x = 1) in; layout(r32ui) uniform " + image +
                             " counts;"
                             "void main() { imageAtomicAdd(counts, ivec3(0), 1u); }";
    const auto program = planish::GlslProgram::link({{text, planish::Stage::compute}}).value();
    return static_cast<bool>(planish::to_msl(program.shaders[0]));
}

int main(int count, char** words) {
    if (count != 2) return 2;
    // The second is refused by an exception from inside SPIRV-Cross, which must be Planish's own.
    if (!metal_has_atomics("uimage2DArray") || metal_has_atomics("uimageCube")) return 3;

    const std::array<uint8_t, 8> texels{10, 20, 30, 255, 200, 100, 0, 128}, wanted{30, 20, 10, 255, 0, 100, 200, 128};
    const auto device = planish::Device::create().value();
    const auto format = planish::Format::rgba8_unorm;
    const auto image = device.create_texture({.format = format, .width = 2, .height = 1, .data = texels}).value();
    const auto target = device.create_texture({.format = format, .width = 2, .height = 1, .target = true}).value();
    auto effect = planish::Effect::load(device, words[1]).value();

    planish::Context& gpu = device.context();
    gpu.set_target(target);
    effect.set("image", image).value();
    effect.use(effect.pass().value()).value();
    gpu.draw(3);
    return std::memcmp(gpu.read(target).value().data(), wanted.data(), wanted.size()) != 0;
}
