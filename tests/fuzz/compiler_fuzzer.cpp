// Any text is refused with a message, or becomes SPIR-V that the validator accepts.
#include <cstdio>
#include <cstdlib>

#include "planish/shader.h"
#include "planish/spirv.h"

namespace {

void check(const planish::Result<planish::ShaderCode>& code) {
    const planish::Result<> valid = code ? planish::validate_spirv(code->spirv) : planish::Result<>();
    if (valid && (code || !code.error().message.empty())) return;
    std::fprintf(stderr, "%s\n", valid ? "an error without a message" : valid.error().message.c_str());
    std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace planish;
    const SourceDesc desc{.read_include = [](const std::string&) { return std::nullopt; },
                          .strictness = size % 4   ? Strictness::lenient
                                        : size % 8 ? Strictness::shader
                                                   : Strictness::effect};
    const Result<ShaderSource> source =
        ShaderSource::parse({reinterpret_cast<const char*>(data), size}, "fuzz.hlsl", desc);
    if (!source) return check(source.error()), 0;
    const std::vector<EntryPoint>& entry_points = source->declarations().entry_points;
    for (size_t i = 0; i < entry_points.size() && i < 4; ++i) check(source->compile(entry_points[i]));
    if (entry_points.empty()) check(source->compile("main", static_cast<Stage>(size % 3)));
    return 0;
}
