#include "compiler/glsl/upgrade.h"

namespace planish::glsl {

void enclose_loop_bodies(Unit& unit) {
    const Phrase words = unit.words;
    Words result;
    size_t copied = 0;
    for (size_t i = 0; i < words.size(); ++i) {
        if (words[i].text != "do" || !words[i + 1].is_name() || words[i + 1].text == "do") continue;
        if (!words[i + 2].is_name() && words[i + 2].kind != Tok::open_bracket) continue;
        const size_t first = i + 1;
        while (i < words.size() && words[i].kind != Tok::semicolon) i = words.after(i);
        if (words[i + 1].text != "while") continue;
        append(result, words.slice(copied, first));
        result.push_back({"{", Tok::open_brace, words[first].location});
        copied = i + 1;
        append(result, words.slice(first, copied));
        result.push_back({"}", Tok::close_brace, words[i].location});
    }
    if (copied == 0) return;
    append(result, words.slice(copied));
    unit.words = std::move(result);
}

void upgrade(std::span<Unit> units, const GlslDesc& desc, Texts& texts) {
    for (Unit& unit : units) avoid_keywords(unit, texts);
    declare_compatibility(units, desc, texts);
    for (Unit& unit : units) {
        replace_qualifiers(unit);
        refuse_crashing_errors(unit);
        enclose_loop_bodies(unit);
        hoist_samplers(unit, texts);
        replace_texture_calls(unit, desc.depth_texture_mode, texts);
        order_arguments(unit, texts);
        stand_in_for_parameters(unit, texts);
        separate_uniforms(unit, texts);
    }
}

}  // namespace planish::glsl
