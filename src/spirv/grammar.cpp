#include "spirv/grammar.h"

#include <string_view>

namespace planish::spirv {
namespace {

/// T is the type, R the result, i an id, l a literal of one word, and L a literal that takes the rest of the
/// instruction. ? or * follows one that may be missing. Ids may follow the last operand, as they do an image's mask.
struct GrammarRow {
    uint32_t opcode;
    std::string_view operands;
};

constexpr GrammarRow grammar_rows[] = {
#include "grammar.inc"
    // What the letters cannot say, and one opcode that compilers write although older headers lack it.
    {spv::OpExecutionModeId, "il"},
    {spv::OpDecorateId, "il"},
    {spv::OpSwitch, "ii"},
    {4433, "TRil"},  // OpExtInstWithForwardRefsKHR
};

constexpr Form form_from(std::string_view letters) {
    Form form{.known = true};
    uint16_t position = 0;
    for (const char letter : letters) {
        form.has_type |= letter == 'T';
        form.has_result |= letter == 'R';
        form.fewest_operands -= letter == '?' || letter == '*';
        if (letter == 'l' || letter == 'L') {
            if (!form.literals) form.first_literal = position;
            form.literals = std::max<uint16_t>(form.literals, position - form.first_literal + 1);
        }
        if (letter == 'L' || (letter == '*' && form.literals && form.first_literal + form.literals == position))
            form.literals = UINT16_MAX;
        position += letter == 'i' || letter == 'l' || letter == 'L';
    }
    form.fewest_operands += position;
    return form;
}

}  // namespace

constexpr std::array<Form, 8192> forms = [] {
    std::array<Form, 8192> all{};
    for (const GrammarRow& row : grammar_rows) {
        if (row.opcode < all.size() - 1) all[row.opcode] = form_from(row.operands);
    }
    all[spv::OpSwitch].first_literal = 1;  // The selector, and then every other operand.
    return all;
}();

}  // namespace planish::spirv
