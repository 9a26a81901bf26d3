// Any text is refused with a message, or links to valid SPIR-V. A form feed parts the sources of one program.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "planish/glsl.h"
#include "planish/spirv.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace planish;
    std::string_view text(reinterpret_cast<const char*>(data), size);
    const GlslDesc desc{.source = {.read_include = [](const std::string&) { return std::nullopt; },
                                   .strictness = size % 7 ? Strictness::lenient : Strictness::shader},
                        .draw_buffers = static_cast<uint32_t>(size % 5),
                        .clip_distances = static_cast<uint8_t>(size),
                        .depth_texture_mode = static_cast<DepthTextureMode>(size % 4),
                        .clip_planes = static_cast<uint8_t>(size % 3 ? 0 : size),
                        .two_sided_colors = size % 11 == 0,
                        .flat_colors = size % 13 == 0};
    std::vector<GlslSource> sources;
    while (!text.empty()) {
        sources.push_back({std::string(text.substr(0, text.find('\f')))});
        text.remove_prefix(std::min(sources.back().text.size() + 1, text.size()));
    }
    const Result<GlslProgram> program = GlslProgram::link(sources, desc);
    if (!program) {
        if (program.error().message.empty()) std::abort();
        return 0;
    }
    program_resources(program->reflection);
    for (const ShaderCode& shader : program->shaders) {
        if (const Result<> valid = validate_spirv(shader.spirv); !valid) {
            std::fputs(valid.error().message.c_str(), stderr);
            std::abort();
        }
    }
    return 0;
}
