// Sources, keywords and names.
#include "compiler/glsl/parse/parser.h"

#include "base/text.h"
#include "compiler/syntax/other_names.h"

namespace planish::compiler::glsl {
namespace {

/// What to write in place of one of HLSL's names. Empty for any other.
std::string_view in_place_of_hlsl(std::string_view name) {
    constexpr std::pair<std::string_view, std::string_view> rewritten[] = {
        {"atan2", "atan"}, {"fmod", "mod"}, {"saturate", "clamp(x, 0.0, 1.0)"}, {"mul", "a * b"}, {"tex2D", "texture"}};
    for (const auto& [hlsl, glsl] : rewritten) {
        if (hlsl == name) return glsl;
    }
    return glsl_name_for(name);
}

}  // namespace

Parser::Parser(Unit& unit)
    : TokenReader(nullptr),
      unit_(unit),
      program_(unit.program),
      dialect_(unit.dialect),
      check_(unit),
      symbols_(unit.program.arena) {}

void Parser::read(const Token* tokens) {
    next_ = tokens;
    check_.globals.next_source();
    const InScope functions(symbols_);
    source_ = {.functions = symbols_.current()};
    const InScope globals(symbols_);
    try {
        if (dialect_.stage == Stage::geometry && dialect_.es)
            dialect_.require(Need::geometry, next_->location, "geometry shaders");
        if (dialect_.stage == Stage::compute) dialect_.require(Need::compute, next_->location, "compute shaders");
        while (!at(Tok::end)) {
            if (!accept(Tok::semicolon)) recovering([&] { parse_declaration(nullptr); });
        }
    } catch (const Failure& failure) {
        failures_.push_back(failure);
    }
}

std::vector<Failure> Parser::finish() {
    if (!failures_.empty()) return std::move(failures_);
    try {
        if (dialect_.stage == Stage::compute) finish_group_size();
        check_.globals.finish();
        const auto written = [&](std::string_view name) {
            const Global* global = unit_.find_builtin(name);
            return global && global->assigned ? global : nullptr;
        };
        const Global* colour = written("gl_FragColor");
        const Global* data = written("gl_FragData");
        const Global* any_colour = colour ? colour : written("gl_SecondaryFragColorEXT");
        const Global* any_data = data ? data : written("gl_SecondaryFragDataEXT");
        if (any_colour && any_data)
            fail(any_data->location, "a shader cannot write both {} and {}", any_colour->name->text,
                 any_data->name->text);
        const Global* depth = written("gl_FragDepth");
        if (depth && dialect_.es && unit_.in_layout.has(LayoutId::early_fragment_tests))
            dialect_.forbid(depth->location, "a shader with early_fragment_tests cannot write gl_FragDepth");
        const Global* fixed = colour ? colour : data;
        for (const Global* global : unit_.globals) {
            if (fixed && global->interface == Interface::output && !global->builtin && global->assigned)
                dialect_.forbid(global->location, "a shader cannot write both {} and '{}'", fixed->name->text,
                                global->name->text);
        }
    } catch (const Failure& failure) {
        failures_.push_back(failure);
    }
    return std::move(failures_);
}

const Word* Parser::word_in_dialect(const Token& token) const {
    const Word* word = token.name->glsl_word;
    if (dialect_.has(word->need) && dialect_.has(word->also)) return word;
    if (dialect_.strict || word->key == Key::reserved || symbols_.find(token.name)) return nullptr;
    // `texture2D` is Vulkan's type and OpenGL's function, and any such word may name a block.
    const Tok after = (&token)[1].kind;
    const bool is_call = word->key == Key::opaque_type && !word->object.has_sampler && after == Tok::open_paren;
    return is_call || after == Tok::open_brace ? nullptr : word;
}

Key Parser::key() const {
    const Word* word = keyword(*next_);
    return word ? word->key : Key::none;
}

bool Parser::accept(Key wanted) {
    if (key() != wanted) return false;
    take();
    return true;
}

const Token& Parser::expect_identifier(const char* what) {
    const Token& token = expect_name(what);
    if (const Word* word = token.name->glsl_word) {
        if (dialect_.has(word->need) && dialect_.has(word->also))
            fail(token.location, "'{}' is a keyword of {}, and cannot be a name", word->text, dialect_.name());
        if (dialect_.since(word->reserved_desktop, word->reserved_es) &&
            (word->text != "packed" || !dialect_.since(0, 300)))
            dialect_.forbid(token.location, "'{}' is a reserved word of {}", word->text, dialect_.name());
    }
    return token;
}

void Parser::declare(const Symbol& symbol) {
    const std::string_view text = symbol.name->text;
    refuse_reserved(symbol.name, symbol.location);
    const bool is_global = symbols_.current()->parent == source_.functions;
    if (is_global && symbols_.find(symbol.name, source_.functions) && (dialect_.version != 110 || symbol.type))
        fail(symbol.location, "'{}' is already the name of a function", text);
    const Global* global = symbol.variable ? as_global(symbol.variable) : nullptr;
    if (is_global && !(global && global->name == symbol.name && global->is_block))
        refuse_block_name(symbol.name, symbol.location);
    symbols_.declare(symbol);
}

void Parser::refuse_reserved(const Name* name, Location location) const {
    if (name->text.starts_with("gl_")) dialect_.forbid(location, "names that start with 'gl_' are reserved");
}

void Parser::refuse_block_name(const Name* name, Location location) const {
    const auto block = source_.blocks.lower_bound({name, Interface::none});
    if (block != source_.blocks.end() && block->first == name)
        fail(location, "'{}' is already declared, as a block", name->text);
}

Failure Parser::undeclared(const Token& token, const char* noun) const {
    const std::string_view text = token.text();
    if (token.name->excused) return {token.location};
    if (const Word* word = token.name->glsl_word; word && word->key != Key::reserved && dialect_.strict)
        dialect_.refuse(dialect_.has(word->need) ? word->also : word->need, token.location, fmt::format("'{}'", text));
    Failure failure{token.location, fmt::format("no {} '{}' is declared", noun, text)};
    if (const std::string_view own = in_place_of_hlsl(text); !own.empty())
        failure.note = fmt::format("this is HLSL's name; in GLSL write {}", own);
    NearestName nearest(text);
    for (const BuiltinVariable& row : builtin_variables()) {
        if (row.stages & bit_of(dialect_.stage)) {
            nearest.consider(row.text);
        } else if (row.text == text) {
            failure.note = fmt::format("a {} shader does not have it", name_of(dialect_.stage));
        }
    }
    if (!failure.note.empty()) return failure;
    for (const Name* name : program_.names.slots()) {
        if (name && name->symbols && name != token.name) nearest.consider(name->text);
    }
    if (noun != std::string_view("variable")) {
        for (const BuiltinFunction& row : builtin_functions()) nearest.consider(row.text);
        for (const char* name : {"texture", "textureLod", "textureSize", "texelFetch", "imageLoad", "imageStore"})
            nearest.consider(name);
        for (const Word& word : words()) {
            if (word.key != Key::reserved) nearest.consider(word.text);
        }
    }
    failure.note = nearest.suggestion();
    return failure;
}

}  // namespace planish::compiler::glsl
