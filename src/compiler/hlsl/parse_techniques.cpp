// Groups, techniques and passes.
#include <algorithm>

#include "base/text.h"
#include "compiler/emit/profile.h"
#include "compiler/hlsl/parser.h"

namespace planish::compiler::hlsl {
namespace {

const EntryPoint* shader_of(const Pass& pass, Stage stage) {
    const auto found = std::ranges::find(pass.shaders, stage, &EntryPoint::stage);
    return found == pass.shaders.end() ? nullptr : &*found;
}

/// In Direct3D a shader stays bound until a pass replaces it. An Effect binds all of a draw's stages whenever it binds
/// the vertex shader, so a pass takes those that it does not mention from the one before.
void inherit_shaders(Pass& pass, const Pass& before, std::span<const Stage> mentioned) {
    const auto inherit = [&](Stage stage) {
        const EntryPoint* shader = shader_of(before, stage);
        if (shader && !std::ranges::count(mentioned, stage)) pass.shaders.push_back(*shader);
    };
    if (shader_of(before, Stage::geometry) && std::ranges::count(mentioned, Stage::geometry)) inherit(Stage::vertex);
    if (!shader_of(pass, Stage::vertex)) return;
    inherit(Stage::geometry);
    inherit(Stage::pixel);
}

}  // namespace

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

/// Direct3D reads only the outputs of the vertex shader that ConstructGSWithSO names, and runs the one that is bound.
void Parser::add_stream_output(Pass& pass, uint32_t streaming_call) {
    const ShaderCall& named = program_.calls[streaming_call - 1];
    const EntryPoint* bound = shader_of(pass, Stage::vertex);
    ShaderCall call = bound ? program_.calls[bound->call - 1] : named;
    const std::string name(call.function->name->text);
    if (call.function != named.function || call.arguments != named.arguments) {
        call.stream_output = named.stream_output;
        call.stream_output_location = named.stream_output_location;
        program_.calls.push_back(std::move(call));
        streaming_call = static_cast<uint32_t>(program_.calls.size());
    }
    std::erase_if(pass.shaders, [](const EntryPoint& entry) { return entry.stage == Stage::vertex; });
    pass.shaders.push_back({name, Stage::vertex, streaming_call});
}

Pass Parser::parse_pass(std::span<const Pass> earlier) {
    if (!equal_ignoring_case(next_->text(), "pass")) unexpected("'pass'");
    take();
    Pass pass{.name = std::string(at(Tok::name) ? take().text() : "")};
    pass.annotations = parse_annotations();
    expect(Tok::open_brace);
    std::optional<Failure> obstacle;
    std::vector<State> chosen_shaders;
    std::vector<Stage> mentioned;
    uint32_t streaming_call = 0;  // A vertex shader with stream output, in the place of a geometry shader.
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
        if (!profile->foreign) mentioned.push_back(profile->stage);
        if (!shader) {
            const std::string& text = state.values[0].text;
            if (!equal_ignoring_case(text, "NULL") && text != "0" && !program_.strict())
                fail(location, "'{}' is not a compiled shader", text);
            continue;
        }
        const ShaderCall& call = program_.calls[shader - 1];
        if (profile->foreign || !call.function) {
            obstacle = call.failure ? *call.failure : unsupported(location, Feature::tessellation);
            continue;
        }
        if (profile->stage == Stage::geometry && call.stage == Stage::vertex && call.stream_output) {
            streaming_call = shader;
            continue;
        }
        if (call.stage != profile->stage && program_.strictness != Strictness::shader) {
            fail(location, "'{}' is compiled as a {} shader", call.function->name->text, to_string(call.stage));
        }
        if (const Variable* uniform =
                state.values.empty() || state.values[0].text.empty() ? nullptr : first_uniform({first + 1, next_})) {
            program_.warn(
                location,
                fmt::format("'{}' chooses this shader, so the pass can be used only while that has its default",
                            uniform->name->text));
            chosen_shaders.push_back(std::move(state));
        }
        std::erase_if(pass.shaders, [&](const EntryPoint& entry) { return entry.stage == call.stage; });
        pass.shaders.push_back({std::string(call.function->name->text), call.stage, shader});
    }
    if (!earlier.empty() && !program_.declarations.obs_dialect) inherit_shaders(pass, earlier.back(), mentioned);
    if (streaming_call) add_stream_output(pass, streaming_call);
    // These stay among the states, which tells an Effect what uniforms the pass depends on.
    pass.states.insert(pass.states.end(), chosen_shaders.begin(), chosen_shaders.end());
    // The file stays usable, and the pass reports the stage that it needs when its shaders are compiled.
    if (obstacle && pass.shaders.empty()) program_.warn(obstacle->location, obstacle->message);
    for (EntryPoint& entry : pass.shaders) {
        if (!obstacle) break;
        program_.calls.push_back(
            {.function = program_.calls[entry.call - 1].function, .stage = entry.stage, .failure = obstacle});
        entry.call = static_cast<uint32_t>(program_.calls.size());
    }
    return pass;
}

}  // namespace planish::compiler::hlsl
