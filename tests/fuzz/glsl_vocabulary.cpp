#include "compiler/glsl/language/builtin_functions.h"
#include "compiler/glsl/language/builtin_variables.h"
#include "vocabulary.h"

const planish::Vocabulary& planish::vocabulary() {
    using namespace compiler::glsl;
    static const Vocabulary glsl = [] {
        Vocabulary made{.prefixes = {"-", "!", "~", "++", "const ", "inout ", "flat ", "precise ", "uniform ",
                                     "layout(location = 1) ", "layout(row_major) "}};
        std::vector<std::string> numeric, opaque, qualifiers, functions, variables, layout;
        for (const auto& word : words()) {
            if (word.key == Key::numeric_type) numeric.emplace_back(word.text);
            if (word.key == Key::opaque_type || word.key == Key::counter_type) opaque.emplace_back(word.text);
            if (word.key == Key::qualifier) qualifiers.emplace_back(word.text);
        }
        for (const auto& row : builtin_functions()) functions.emplace_back(row.text);
        for (const auto& row : builtin_variables()) variables.emplace_back(row.text);
        for (const auto& row : layout_words()) layout.emplace_back(row.text);
        made.kinds = {{"texture", "textureProj", "textureLod", "textureGrad", "textureOffset", "textureProjLodOffset",
                       "texelFetch", "textureSize", "textureGather", "textureGatherOffsets", "textureQueryLod",
                       "textureQueryLevels", "texture2D", "shadow2D", "imageLoad", "imageStore", "imageAtomicAdd"},
                      numeric,
                      opaque,
                      qualifiers,
                      functions,
                      variables,
                      layout};
        return made;
    }();
    return glsl;
}
