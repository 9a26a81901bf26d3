// Groups, techniques and passes.
#include <algorithm>

#include "base/text.h"
#include "compiler/emit/profile.h"
#include "compiler/hlsl/parser.h"

namespace planish::compiler::hlsl {

bool Parser::at_technique() const {
    return at(Keyword::technique) || (at(Tok::name) && equal_ignoring_case(next_->text(), "technique"));
}

void Parser::parse_group() {
    take();
    const Token& name = parse_new_name("the name of a group");
    symbols_.declare({.kind = Symbol::Kind::technique, .name = name.name, .location = name.location});
    parse_annotations();
    expect(Tok::open_brace);
    const InScope scope(symbols_);
    do {
        if (!at(Keyword::technique) || next_->text() == "technique") unexpected("technique10 or technique11");
        parse_technique(std::string(name.text()) + "::");
        while (accept(Tok::semicolon)) {
        }
    } while (!accept(Tok::close_brace));
}

void Parser::parse_technique(const std::string& prefix) {
    take();
    Technique technique;
    if (at(Tok::name)) {
        const Token& name = take();
        if (program_.strict())
            symbols_.declare({.kind = Symbol::Kind::technique, .name = name.name, .location = name.location});
        technique.name = prefix + std::string(name.text());
    }
    technique.annotations = parse_annotations();
    expect(Tok::open_brace);
    while (!accept(Tok::close_brace)) {
        if (!accept(Tok::semicolon)) technique.passes.push_back(parse_pass(technique.passes));
    }
    program_.declarations.techniques.push_back(std::move(technique));
}

/// Null if the tokens name no uniform that holds numbers.
const Variable* Parser::first_uniform(std::span<const Token> tokens) const {
    for (const Token& token : tokens) {
        const Symbol* symbol = token.kind == Tok::name ? symbols_.find(token.name) : nullptr;
        const Variable* variable = symbol ? symbol->variable : nullptr;
        if (variable && variable->storage == Storage::uniform && variable->type->has_data()) return variable;
    }
    return nullptr;
}

Pass Parser::parse_pass(std::span<const Pass> earlier) {
    if (!equal_ignoring_case(next_->text(), "pass")) unexpected("'pass'");
    take();
    Pass pass{.name = std::string(at(Tok::name) ? take().text() : "")};
    pass.annotations = parse_annotations();
    expect(Tok::open_brace);
    std::optional<Failure> obstacle;
    std::vector<State> chosen_shaders;
    bool sets_pixel_shader = false;
    while (!accept(Tok::close_brace)) {
        const Token* const first = next_;
        const Location location = first->location;
        uint32_t shader = 0;
        State state = parse_state(&shader);
        const std::optional<Profile> profile = stage_set_by(state.name);
        if (!profile) {
            pass.states.push_back(std::move(state));
            continue;
        }
        sets_pixel_shader |= profile->stage == Stage::pixel && !profile->foreign;
        if (!shader) {
            const std::string& text = state.values[0].text;
            if (!equal_ignoring_case(text, "NULL") && text != "0" && !program_.strict())
                fail(location, "'{}' is not a compiled shader", text);
            continue;
        }
        const ShaderCall& call = program_.calls[shader - 1];
        if (profile->foreign || !call.function) {
            obstacle =
                call.failure ? *call.failure : unsupported(location, profile->foreign.value_or(Feature::geometry));
            continue;
        }
        if (call.stage != profile->stage && program_.strictness != Strictness::shader) {
            fail(location, "'{}' is compiled as a {} shader", call.function->name->text, to_string(call.stage));
        }
        if (const Variable* uniform =
                state.values.empty() || state.values[0].text.empty() ? nullptr : first_uniform({first + 1, next_})) {
            check_.warn(location,
                        fmt::format("'{}' chooses this shader, so the pass can be used only while that has its default",
                                    uniform->name->text));
            chosen_shaders.push_back(std::move(state));
        }
        std::erase_if(pass.shaders, [&](const EntryPoint& entry) { return entry.stage == call.stage; });
        pass.shaders.push_back({std::string(call.function->name->text), call.stage, shader});
    }
    // In Direct3D, a pass that changes only the vertex shader draws with the pixel shader of the one before.
    const bool sets_vertex_shader = std::ranges::count(pass.shaders, Stage::vertex, &EntryPoint::stage) > 0;
    if (sets_vertex_shader && !sets_pixel_shader && !earlier.empty() && !program_.declarations.obs_dialect) {
        const std::vector<EntryPoint>& before = earlier.back().shaders;
        const auto pixel = std::ranges::find(before, Stage::pixel, &EntryPoint::stage);
        if (pixel != before.end()) pass.shaders.push_back(*pixel);
    }
    // These stay among the states, which tells an Effect what uniforms the pass depends on.
    pass.states.insert(pass.states.end(), chosen_shaders.begin(), chosen_shaders.end());
    // The file stays usable, and the pass reports the stage that it needs when its shaders are compiled.
    if (obstacle && pass.shaders.empty()) check_.warn(obstacle->location, obstacle->message);
    for (EntryPoint& entry : pass.shaders) {
        if (!obstacle) break;
        program_.calls.push_back(
            {.function = program_.calls[entry.call - 1].function, .stage = entry.stage, .failure = obstacle});
        entry.call = static_cast<uint32_t>(program_.calls.size());
    }
    return pass;
}

}  // namespace planish::compiler::hlsl
