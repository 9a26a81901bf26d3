// The input is the main file and, after a form feed, the text of every file that it includes.
#include "compiler/syntax/preprocessor.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace planish::compiler;
    const std::string_view input(reinterpret_cast<const char*>(data), size);
    const size_t split = std::min(input.find('\f'), size);
    const planish::SourceDesc desc{
        .read_include = [&](const std::string&) { return std::string(input.substr(split)); }};
    SourceMap sources;
    Arena arena;
    NameTable names(arena);
    try {
        const std::vector<Token> tokens = preprocess(input.substr(0, split), "fuzz.hlsl", desc, sources, arena, names);
        // Any token may be the place of an error.
        for (const size_t i : {size_t{0}, tokens.size() / 2, tokens.size() - 1}) sources.describe({tokens[i].location});
    } catch (const Failure& failure) {
        sources.describe(failure);
    }
    return 0;
}
