#pragma once

#include <string>

#include "compiler/syntax/preprocessor.h"

namespace planish::test {

/// The preprocessor's tokens, with a space between each two.
inline Result<std::string> preprocess_to_text(const std::string& text, const SourceDesc& desc,
                                              const std::string& path) {
    compiler::SourceMap sources;
    compiler::Arena arena;
    compiler::NameTable names(arena);
    try {
        std::string result;
        for (const compiler::Token& token : preprocess(text, path, desc, sources, arena, names)) {
            if (token.kind != compiler::Tok::end) result += (result.empty() ? "" : " ") + std::string(token.text());
        }
        return result;
    } catch (const compiler::Failure& failure) {
        return sources.error({&failure, 1});
    }
}

}  // namespace planish::test
