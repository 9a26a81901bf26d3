// Any text is refused with a message, or is upgraded to words whose brackets still balance.
#include <cstdlib>

#include "compiler/glsl/upgrade.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace planish;
    const GlslDesc desc{.source = {.read_include = [](const std::string&) { return std::nullopt; }},
                        .draw_buffers = static_cast<uint32_t>(size % 5),
                        .clip_distances = static_cast<uint8_t>(size),
                        .depth_texture_mode = static_cast<DepthTextureMode>(size % 4)};
    GlslSource source{{reinterpret_cast<const char*>(data), size}};
    if (size % 4 != 3) source.stage = static_cast<Stage>(size % 4);
    glsl::Texts texts;
    try {
        std::vector<glsl::Unit> units = glsl::read_units(source, desc.source, texts);
        glsl::upgrade(units, desc, texts);
        for (const glsl::Unit& unit : units) {
            ptrdiff_t depth = 0;
            for (const glsl::Word& word : unit.words) {
                depth += word.is_any({"(", "[", "{"}) - word.is_any({")", "]", "}"});
                if (depth < 0) std::abort();
            }
            if (depth != 0) std::abort();
        }
    } catch (const compiler::Failure& failure) {
        if (texts.sources.error({&failure, 1}).message.empty()) std::abort();
    }
    return 0;
}
