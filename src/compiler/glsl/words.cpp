#include "compiler/glsl/words.h"

#include <algorithm>
#include <array>
#include <unordered_set>

#include "compiler/syntax/lexer.h"

namespace planish::glsl {
namespace {

/// The bracket that closes `kind`, or Tok::end.
Tok partner_of(Tok kind) {
    switch (kind) {
    case Tok::open_paren: return Tok::close_paren;
    case Tok::open_bracket: return Tok::close_bracket;
    case Tok::open_brace: return Tok::close_brace;
    default: return Tok::end;
    }
}

/// By Tok: 1 for one that opens a bracket, and -1 for one that closes it.
constexpr auto depth_changes = [] {
    std::array<int8_t, 256> changes{};
    for (const Tok kind : {Tok::open_paren, Tok::open_bracket, Tok::open_brace}) changes[static_cast<size_t>(kind)] = 1;
    for (const Tok kind : {Tok::close_paren, Tok::close_bracket, Tok::close_brace})
        changes[static_cast<size_t>(kind)] = -1;
    return changes;
}();

int depth_change(const Word& word) {
    return depth_changes[static_cast<size_t>(word.kind)];
}

/// An open bracket, and a bound on the depth of the expression that it holds so far.
struct Bracket {
    const Word* word = nullptr;  ///< Null for the file itself.
    bool is_list = false;        ///< Its commas are not operators.
    size_t earlier = 0;          ///< The depth up to the last comma.
    size_t operators = 0;        ///< Since that comma.
    size_t inner = 0;            ///< The deepest bracket since that comma.

    size_t depth() const { return std::max(earlier, operators + inner); }
};

/// Whether a bracket holds arguments or an initialiser list.
bool opens_list(const Word& before, const Word& bracket, bool in_list) {
    if (bracket.kind == Tok::open_brace) return in_list || before.kind == Tok::assign;
    if (bracket.kind != Tok::open_paren) return false;
    return before.kind == Tok::close_bracket ||
           (before.is_name() && !before.is_any({"if", "else", "for", "while", "do", "switch", "case", "return"}));
}

}  // namespace

bool Word::is_any(std::initializer_list<std::string_view> texts) const {
    return std::find(texts.begin(), texts.end(), text) != texts.end();
}

Phrase Phrase::slice(size_t first, size_t last) const {
    last = std::min(last, size());
    Phrase part;
    if (first < last) part.words_ = words_.subspan(first, last - first);
    return part;
}

bool Phrase::contains(std::string_view text) const {
    return std::any_of(begin(), end(), [&](const Word& word) { return word.text == text; });
}

size_t Phrase::after(size_t index) const {
    if (depth_change((*this)[index++]) <= 0) return index;
    for (int depth = 1; depth > 0 && index < size();) depth += depth_change(words_[index++]);
    return index;
}

size_t Phrase::after_subscripts(size_t index) const {
    while ((*this)[index].kind == Tok::open_bracket) index = after(index);
    return index;
}

std::vector<Phrase> Phrase::split_at_commas() const {
    std::vector<Phrase> parts;
    size_t first = 0;
    for (size_t i = 0; i < size(); i = after(i)) {
        if (words_[i].kind == Tok::comma) parts.push_back(slice(std::exchange(first, i + 1), i));
    }
    if (!empty()) parts.push_back(slice(first));
    return parts;
}

std::vector<Phrase> Phrase::statements() const {
    std::vector<Phrase> parts;
    size_t first = 0;
    for (size_t i = 0; i < size();) {
        const bool is_body = words_[i].kind == Tok::open_brace && (*this)[i - 1].kind == Tok::close_paren;
        const bool ends = is_body || words_[i].kind == Tok::semicolon;
        i = after(i);
        if (ends || i >= size()) parts.push_back(slice(std::exchange(first, i), i));
    }
    return parts;
}

void Texts::write(Words& words, std::string_view text, Location location) {
    compiler::Lexer lexer(arena.text(text), 0, names);
    for (compiler::Token token = lexer.next(); token.kind != Tok::end; token = lexer.next()) {
        arena.charge(sizeof(Word));
        words.push_back({token.text(), token.kind, location});
    }
}

void Texts::repeat(Words& words, Phrase phrase) {
    arena.charge(phrase.size() * sizeof(Word));
    append(words, phrase);
}

std::string Texts::new_name(std::string_view stem) {
    return fmt::format("{}{}{}", own_prefix, new_names++, stem);
}

void check_nesting(Phrase words) {
    constexpr size_t operator_limit = 2048;  // Each is a level of glslang's tree, which it walks by recursion.
    std::vector<Bracket> open(1);
    for (size_t i = 0; i < words.size(); ++i) {
        const Word& word = words[i];
        if (depth_change(word) > 0) {
            if (open.size() > compiler::limits::nesting)
                compiler::fail_limit(word.location, "the depth of nesting", compiler::limits::nesting);
            open.push_back({&word, opens_list(words[i - 1], word, open.back().is_list)});
        } else if (depth_change(word) < 0) {
            const Bracket closed = open.back();
            if (!closed.word) compiler::fail(word.location, "this '{}' closes nothing", word.text);
            const Tok expected = partner_of(closed.word->kind);
            if (word.kind != expected)
                compiler::fail(word.location, "expected '{}' before '{}'", compiler::spelling(expected), word.text);
            open.pop_back();
            open.back().inner = std::max(open.back().inner, closed.depth());
            open.back().operators += word.kind == Tok::close_bracket;
        } else if (word.kind == Tok::semicolon || word.kind == Tok::comma) {
            Bracket& bracket = open.back();
            bracket.earlier = word.kind == Tok::comma ? bracket.depth() + !bracket.is_list : 0;
            bracket.operators = bracket.inner = 0;
        } else if (!word.is_name() && word.kind != Tok::number && word.kind != Tok::colon) {
            ++open.back().operators;
        }
        if (open.back().depth() > operator_limit)
            compiler::fail_limit(word.location, "the number of operators in one expression", operator_limit);
    }
    if (const Word* word = open.back().word) compiler::fail(word->location, "this '{}' is never closed", word->text);
}

Phrase as_variable(Phrase words) {
    while (words[0].kind == Tok::open_paren && words.after(0) == words.size()) words = words.inside(0);
    size_t end = words.after_subscripts(1);
    while (words[end].kind == Tok::dot) end = words.after_subscripts(end + 2);
    return words[0].is_name() && end == words.size() ? words : Phrase();
}

bool is_qualifier(std::string_view text) {
    static const std::unordered_set<std::string_view> qualifiers{
        "attribute", "buffer",   "centroid", "coherent", "const",   "flat",          "highp",    "in",       "inout",
        "invariant", "layout",   "lowp",     "mediump",  "out",     "noperspective", "patch",    "precise",  "sample",
        "readonly",  "restrict", "shared",   "smooth",   "uniform", "varying",       "volatile", "writeonly"};
    return qualifiers.contains(text);
}

bool is_opaque_type(std::string_view text) {
    if (text.size() < 7 || (text[0] != 'i' && (text[0] < 's' || text[0] > 'u'))) return false;
    if (!text.starts_with("image") && (text.starts_with('i') || text.starts_with('u'))) text.remove_prefix(1);
    if (text == "sampler" || text == "samplerShadow") return true;
    for (const std::string_view kind : {"sampler", "texture", "image"}) {
        if (!text.starts_with(kind)) continue;
        for (const std::string_view shape : {"1D", "2D", "3D", "Cube", "Buffer"}) {
            if (text.substr(kind.size()).starts_with(shape)) return true;
        }
    }
    return false;
}

std::optional<Declaration> parse_declaration(Phrase statement) {
    if (statement[statement.size() - 1].kind == Tok::semicolon) statement = statement.slice(0, statement.size() - 1);
    Declaration result;
    size_t i = 0;
    while (is_qualifier(statement[i].text)) i = statement[i].text == "layout" ? statement.after(i + 1) : i + 1;
    result.qualifiers = statement.slice(0, i);
    result.defines_struct = statement[i].text == "struct";
    if (result.defines_struct && statement[i + 1].is_name()) ++i;
    result.type = statement[i++];
    if (statement[i].kind == Tok::open_brace) {
        result.members = statement.inside(i);
        i = statement.after(i);
    }
    if (!result.type.is_name() || (result.defines_struct && !result.members)) return {};
    const size_t first = statement.after_subscripts(i);
    for (const Phrase part : statement.slice(first).split_at_commas()) {
        const size_t end = part.after_subscripts(1);
        const bool initialised = part[end].kind == Tok::assign && end + 1 < part.size();
        if (!part[0].is_name() || (end < part.size() && !initialised)) return {};
        // Without this bound a long list would repeat long dimensions without end.
        if (first - i > compiler::limits::nesting) return {};
        Declarator& declarator = result.declarators.emplace_back(Declarator{part[0], {}, part.slice(end + 1)});
        append(declarator.dimensions, part.slice(1, end));
        append(declarator.dimensions, statement.slice(i, first));
    }
    return result;
}

Word named_type(const Declaration& declaration, Texts& texts) {
    Word type = declaration.type;
    if (type.text == "struct") type.text = texts.arena.text(fmt::format("{}struct{}", own_prefix, type.location));
    return type;
}

std::optional<Function> parse_function(Phrase statement) {
    size_t open = 0;
    while (statement[open].is_name() || statement[open].kind == Tok::open_bracket) open = statement.after(open);
    if (statement[open].kind != Tok::open_paren || open < 2 || statement[open - 1].text == "layout") return {};
    const size_t end = statement.after(open);
    return Function{statement.slice(0, end), statement[open - 1], statement.inside(open).split_at_commas(),
                    statement.slice(end)};
}

std::optional<uint32_t> indexed_extent(Phrase words, std::string_view name) {
    uint32_t extent = 0;
    for (size_t i = 0; i < words.size(); ++i) {
        if (words[i].text != name || words[i - 1].kind == Tok::dot) continue;
        if (words[i + 1].kind != Tok::open_bracket) return {};
        if (words[i + 2].kind == Tok::close_bracket) continue;
        const auto index = words[i + 2].kind == Tok::number ? compiler::parse_number(words[i + 2].text) : std::nullopt;
        if (!index || words[i + 3].kind != Tok::close_bracket || index->value >= compiler::limits::array_elements)
            return {};
        extent = std::max(extent, static_cast<uint32_t>(index->value) + 1);
    }
    return extent;
}

std::optional<std::string> new_name_stem(std::string_view name) {
    const size_t stem = name.find_first_not_of("0123456789", own_prefix.size());
    if (!name.starts_with(own_prefix) || stem == own_prefix.size() || stem == name.npos) return {};
    return std::string(name.substr(stem));
}

std::string original_name(std::string_view name) {
    std::string original;
    for (;;) {
        if (name.starts_with(own_prefix))
            name.remove_prefix(std::min(name.find_first_not_of("0123456789", own_prefix.size()), name.size()));
        const size_t mark = name.find(member_mark);
        original += name.substr(0, mark);
        if (mark == name.npos) return original;
        original += '.';
        name.remove_prefix(mark + member_mark.size());
    }
}

}  // namespace planish::glsl
