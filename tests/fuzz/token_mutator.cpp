// Random bytes rarely get past the parser. Half of the time, swap a word for one of its own kind or move a statement.
#include <algorithm>
#include <cctype>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "vocabulary.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace {

class TokenMutator {
public:
    TokenMutator(std::string_view text, unsigned seed) : text_(text), random_(seed) {}

    std::string run() {
        const auto [start, length] = word();
        const std::string old = text_.substr(start, length);
        switch (random_() % 8) {
        case 0: return move_statement();
        case 1: return text_.insert(start, any(vocabulary_.prefixes));
        case 2:
            return text_.insert(start + length, any({".x", ".yx", ".zyx", "._11_22", "[0]", "[1]", "[2]",
                                                     "[" + other_word() + "]", "++"}));
        case 3:
            return text_.insert(
                start, other_word() + any({"+", "*", "/", "%", "<<", "&", "<", "==", "&&", "=", "+=", ",", "?0:"}));
        default: return text_.replace(start, length, like(old));
        }
    }

private:
    std::string any(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }

    std::pair<size_t, size_t> word() {
        const auto inside = [&](size_t i) {
            return i < text_.size() && (std::isalnum(static_cast<uint8_t>(text_[i])) || text_[i] == '_');
        };
        size_t start = random_() % (text_.size() + 1);
        while (start < text_.size() && !inside(start)) ++start;
        while (start > 0 && inside(start - 1)) --start;
        size_t end = start;
        while (inside(end)) ++end;
        return {start, end - start};
    }

    std::string other_word() {
        const auto [start, length] = word();
        return text_.substr(start, length);
    }

    std::string like(const std::string& old) {
        for (const std::vector<std::string>& kind : vocabulary_.kinds) {
            if (std::count(kind.begin(), kind.end(), old)) return any(kind);
        }
        if (std::isdigit(static_cast<uint8_t>(old[0])) && random_() % 2)
            return any({"0", "1", "2", "3", "5", "33", "0xffffffff", "1e39"});
        return other_word();
    }

    std::string move_statement() {
        const auto boundary = [&] {
            return std::min(text_.find_first_of(";{}", random_() % (text_.size() + 1)), text_.size() - 1) + 1;
        };
        const size_t from = boundary(), to = boundary();
        const std::string statement = text_.substr(from, text_.find(';', from) + 1 - from);
        const std::string test = other_word();
        return text_.insert(
            to, any({statement, "if(" + test + ")" + statement, "do{" + statement + "}while(" + test + ");",
                     "for(;;){" + statement + "if(" + test + ")break;}",
                     "switch(" + test + "){case 1:" + statement + "break;default:break;}", "break;", "continue;",
                     "discard;"}));
    }

    const planish::Vocabulary& vocabulary_ = planish::vocabulary();
    std::string text_;
    std::minstd_rand random_;
};

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
    if (seed % 2 || !size) return LLVMFuzzerMutate(data, size, max_size);
    const std::string text = TokenMutator({reinterpret_cast<const char*>(data), size}, seed).run();
    return std::copy_n(text.begin(), std::min(text.size(), max_size), data) - data;
}
