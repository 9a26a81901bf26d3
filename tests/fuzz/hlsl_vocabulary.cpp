#include "compiler/hlsl/builtin_types.h"
#include "compiler/tree/intrinsics.h"
#include "vocabulary.h"

const planish::Vocabulary& planish::vocabulary() {
    static const Vocabulary hlsl = [] {
        Vocabulary made{.prefixes = {"-", "!", "~", "++", "(int)", "(float3)", "(uint2x2)", "static ", "const ",
                                     "inout ", "row_major ", "precise "}};
        std::vector<std::string> numeric, objects, functions;
        for (const std::string scalar : {"float", "float", "int", "uint", "bool", "half", "double", "min16int"}) {
            for (const char* shape : {"", "", "1", "2", "3", "4", "1x1", "1x3", "4x1", "2x2", "3x2", "4x4"})
                numeric.push_back(scalar + shape);
        }
        for (const auto& row : compiler::hlsl::object_classes()) objects.emplace_back(row.text);
        for (const auto& row : compiler::intrinsics()) functions.emplace_back(row.text);
        made.kinds = {numeric, objects, functions};
        return made;
    }();
    return hlsl;
}
