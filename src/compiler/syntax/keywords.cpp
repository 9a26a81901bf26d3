#include "compiler/syntax/keywords.h"

#include "compiler/syntax/name_index.h"

namespace planish::compiler {
namespace {

constexpr bool soft = true;

// clang-format off
constexpr Word words[] = {
    {"break", Keyword::break_}, {"case", Keyword::case_}, {"continue", Keyword::continue_},
    {"default", Keyword::default_}, {"discard", Keyword::discard}, {"do", Keyword::do_}, {"else", Keyword::else_},
    {"for", Keyword::for_}, {"if", Keyword::if_}, {"return", Keyword::return_}, {"switch", Keyword::switch_},
    {"while", Keyword::while_},

    {"true", Keyword::true_}, {"false", Keyword::false_}, {"NULL", Keyword::null},

    {"cbuffer", Keyword::cbuffer}, {"tbuffer", Keyword::tbuffer}, {"struct", Keyword::struct_},
    {"class", Keyword::struct_}, {"interface", Keyword::interface}, {"namespace", Keyword::namespace_},
    {"typedef", Keyword::typedef_}, {"unsigned", Keyword::unsigned_}, {"vector", Keyword::vector},
    {"matrix", Keyword::matrix}, {"packoffset", Keyword::packoffset}, {"register", Keyword::register_},

    {"compile", Keyword::compile}, {"CompileShader", Keyword::compile_shader},
    {"ConstructGSWithSO", Keyword::construct_stream_output}, {"fxgroup", Keyword::fxgroup},
    {"sampler_state", Keyword::sampler_state}, {"technique", Keyword::technique},
    {"technique10", Keyword::technique}, {"technique11", Keyword::technique},

    {"in", Keyword::modifier, modifier::in},
    {"out", Keyword::modifier, modifier::out},
    {"inout", Keyword::modifier, modifier::in | modifier::out},
    {"const", Keyword::modifier, modifier::const_},
    {"static", Keyword::modifier, modifier::static_},
    {"extern", Keyword::modifier, modifier::extern_},
    {"uniform", Keyword::modifier, modifier::uniform},
    {"shared", Keyword::modifier, modifier::shared},
    {"groupshared", Keyword::modifier, modifier::groupshared},
    {"volatile", Keyword::modifier, modifier::volatile_},
    {"row_major", Keyword::modifier, modifier::row_major},
    {"column_major", Keyword::modifier, modifier::column_major},
    {"nointerpolation", Keyword::modifier, modifier::nointerpolation},
    {"unorm", Keyword::modifier, modifier::unorm},
    {"snorm", Keyword::modifier, modifier::snorm},
    {"inline", Keyword::modifier, modifier::inline_},
    {"export", Keyword::modifier, modifier::export_},
    {"precise", Keyword::modifier, modifier::precise, soft},
    {"linear", Keyword::modifier, modifier::linear, soft},
    {"centroid", Keyword::modifier, modifier::centroid, soft},
    {"noperspective", Keyword::modifier, modifier::noperspective, soft},
    {"sample", Keyword::modifier, modifier::sample, soft},
    {"globallycoherent", Keyword::modifier, modifier::globallycoherent, soft},
    {"single", Keyword::modifier, modifier::single, soft},
    {"point", Keyword::modifier, modifier::point, soft},
    {"line", Keyword::modifier, modifier::line, soft},
    {"lineadj", Keyword::modifier, modifier::lineadj, soft},
    {"triangle", Keyword::modifier, modifier::triangle, soft},
    {"triangleadj", Keyword::modifier, modifier::triangleadj, soft},

    {"auto", Keyword::reserved}, {"catch", Keyword::reserved}, {"char", Keyword::reserved},
    {"const_cast", Keyword::reserved}, {"delete", Keyword::reserved}, {"dynamic_cast", Keyword::reserved},
    {"enum", Keyword::reserved}, {"explicit", Keyword::reserved}, {"friend", Keyword::reserved},
    {"goto", Keyword::reserved}, {"long", Keyword::reserved}, {"mutable", Keyword::reserved},
    {"new", Keyword::reserved}, {"operator", Keyword::reserved}, {"private", Keyword::reserved},
    {"protected", Keyword::reserved}, {"public", Keyword::reserved}, {"reinterpret_cast", Keyword::reserved},
    {"short", Keyword::reserved}, {"signed", Keyword::reserved}, {"sizeof", Keyword::reserved},
    {"static_cast", Keyword::reserved}, {"template", Keyword::reserved}, {"this", Keyword::reserved},
    {"throw", Keyword::reserved}, {"try", Keyword::reserved}, {"typename", Keyword::reserved},
    {"union", Keyword::reserved}, {"using", Keyword::reserved}, {"virtual", Keyword::reserved},
};
// clang-format on

constexpr NameIndex word_index(words);

}  // namespace

const Word* find_word(std::string_view text) {
    return word_index.find(text);
}

std::string_view modifier_name(Modifiers modifiers) {
    for (const Word& word : words) {
        if (word.modifiers & modifiers) return word.text;
    }
    return {};
}

}  // namespace planish::compiler
