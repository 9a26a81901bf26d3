#include "compiler/syntax/token.h"

#include "compiler/syntax/keywords.h"
#include "compiler/syntax/name_index.h"

namespace planish::compiler {

std::string_view spelling(Tok kind) {
    switch (kind) {
#define PLANISH_CASE(name, text) \
    case Tok::name: return text;
        PLANISH_PUNCTUATORS(PLANISH_CASE)
#undef PLANISH_CASE
    default: return {};
    }
}

int binary_precedence(Tok kind) {
    switch (kind) {
    case Tok::logical_or: return 1;
    case Tok::logical_and: return 2;
    case Tok::pipe: return 3;
    case Tok::caret: return 4;
    case Tok::ampersand: return 5;
    case Tok::equal:
    case Tok::not_equal: return 6;
    case Tok::less:
    case Tok::greater:
    case Tok::less_equal:
    case Tok::greater_equal: return 7;
    case Tok::shift_left:
    case Tok::shift_right: return 8;
    case Tok::plus:
    case Tok::minus: return 9;
    case Tok::star:
    case Tok::slash:
    case Tok::percent: return 10;
    default: return 0;
    }
}

Tok assigned_operator(Tok kind) {
    switch (kind) {
    case Tok::assign: return Tok::assign;
    case Tok::plus_assign: return Tok::plus;
    case Tok::minus_assign: return Tok::minus;
    case Tok::star_assign: return Tok::star;
    case Tok::slash_assign: return Tok::slash;
    case Tok::percent_assign: return Tok::percent;
    case Tok::and_assign: return Tok::ampersand;
    case Tok::or_assign: return Tok::pipe;
    case Tok::xor_assign: return Tok::caret;
    case Tok::shift_left_assign: return Tok::shift_left;
    case Tok::shift_right_assign: return Tok::shift_right;
    default: return Tok::end;
    }
}

Name* NameTable::intern(std::string_view text) {
    return intern(text, hash_name(text));
}

Name* NameTable::intern(std::string_view text, uint32_t hash) {
    const size_t mask = slots_.size() - 1;
    size_t slot = hash & mask;
    for (; slots_[slot]; slot = (slot + 1) & mask) {
        if (slots_[slot]->hash == hash && slots_[slot]->text == text) return slots_[slot];
    }
    Name* name = slots_[slot] = arena_.make(Name{.text = text, .hash = hash});
    if (classify_) {
        classify_(*name);
    } else {
        name->word = find_word(text);
    }
    if (++count_ * 2 > slots_.size()) {
        std::vector<Name*> wider(slots_.size() * 4);
        for (Name* moved : slots_) {
            if (!moved) continue;
            size_t free = moved->hash & (wider.size() - 1);
            while (wider[free]) free = (free + 1) & (wider.size() - 1);
            wider[free] = moved;
        }
        slots_ = std::move(wider);
    }
    return name;
}

}  // namespace planish::compiler
