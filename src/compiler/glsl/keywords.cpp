#include <unordered_map>
#include <unordered_set>

#include "compiler/glsl/upgrade.h"

namespace planish::glsl {
namespace {

constexpr uint32_t never = 1000;

/// Names that GLSL 4.60 for Vulkan has taken, and the first desktop and ES versions to have each.
struct TakenNames {
    uint32_t desktop, es;
    bool functions;
    std::string_view names;
};

constexpr TakenNames taken_names[] = {
    {120, 100, false, "invariant"},
    {120, 300, false, "centroid mat2x2 mat2x3 mat2x4 mat3x2 mat3x3 mat3x4 mat4x2 mat4x3 mat4x4"},
    {130, 100, false, "lowp mediump highp precision flat"},
    {130, 300, false, "smooth noperspective uint uvec2 uvec3 uvec4 case"},
    {140, 300, false, "layout"},
    {400, 320, false, "patch sample subroutine precise dmat2 dmat3 dmat4"},
    {420, 310, false, "coherent volatile restrict readonly writeonly atomic_uint"},
    {430, 310, false, "buffer shared"},
    // Reserved words, which drivers let through, and Vulkan's types.
    {never, never, false,
     "active asm cast class common enum extern external filter fixed goto half inline input interface long namespace "
     "noinline output packed partition public resource short sizeof static superp template this typedef union using "
     "sampler samplerShadow subpassInput subpassInputMS"},
    {120, 300, true, "outerProduct transpose"},
    {130, 300, true,
     "sinh cosh tanh asinh acosh atanh trunc round roundEven modf isnan isinf texture textureProj textureLod "
     "textureOffset textureSize texelFetch texelFetchOffset textureProjOffset textureLodOffset textureProjLod "
     "textureProjLodOffset textureGrad textureGradOffset textureProjGrad textureProjGradOffset"},
    {140, 300, true, "inverse"},
    {150, 300, true, "determinant"},
    {330, 300, true, "floatBitsToInt floatBitsToUint intBitsToFloat uintBitsToFloat"},
    {400, 310, true,
     "fma frexp ldexp packUnorm2x16 packUnorm4x8 packSnorm4x8 unpackUnorm2x16 unpackUnorm4x8 unpackSnorm4x8 findLSB "
     "findMSB bitCount bitfieldExtract bitfieldInsert bitfieldReverse textureGather textureQueryLod barrier"},
    {420, 300, true, "packHalf2x16 unpackHalf2x16 packSnorm2x16 unpackSnorm2x16"},
    {430, 310, true, "imageSize imageLoad imageStore"},
};

const TakenNames* find_taken(std::string_view name) {
    static const auto by_name = [] {
        std::unordered_map<std::string_view, const TakenNames*> map;
        for (const TakenNames& row : taken_names) {
            for (size_t first = 0; first < row.names.size();) {
                const std::string_view one = row.names.substr(first, row.names.find(' ', first) - first);
                map.emplace(one, &row);
                first += one.size() + 1;
            }
        }
        return map;
    }();
    if (name.size() < 3 || name[0] < 'a') return nullptr;
    const auto found = by_name.find(name);
    return found == by_name.end() ? nullptr : found->second;
}

/// Whether a name is being declared: it follows a type, or a comma as no keyword can.
bool is_declared_at(Phrase words, size_t i, const std::unordered_set<std::string_view>& declared) {
    const Word &before = words[i - 1], &after = words[i + 1];
    if (after.is_name()) return false;
    if (before.kind == Tok::comma) return after.is_any({";", "="});
    if (before.kind == Tok::close_bracket) return true;
    if (declared.contains(before.text)) return true;
    return before.is_name() && !is_qualifier(before.text) && !before.is_any({"return", "else", "do", "case"});
}

/// Whether a function is being declared with a signature that one of GLSL 1.10's own has. Before 1.30 that hides them.
bool overrides_built_in(Phrase words, size_t i) {
    static const std::unordered_set<std::string_view> functions{
        "abs",      "acos", "asin", "atan",       "ceil",        "clamp", "cos",       "cross",       "degrees",
        "distance", "dot",  "exp",  "exp2",       "faceforward", "floor", "fract",     "inversesqrt", "length",
        "log",      "log2", "max",  "min",        "mix",         "mod",   "normalize", "pow",         "radians",
        "reflect",  "sign", "sin",  "smoothstep", "sqrt",        "step",  "tan"};
    if (!words[i - 1].is_any({"float", "vec2", "vec3", "vec4"}) || !functions.contains(words[i].text)) return false;
    const Phrase parameters = words.inside(i + 1);
    std::string_view type;
    for (const Phrase parameter : parameters.split_at_commas()) {
        const auto declaration = parse_declaration(parameter);
        if (!declaration || !declaration->type.is_any({"float", "vec2", "vec3", "vec4"})) return false;
        if (!type.empty() && declaration->type.text != type) return false;
        type = declaration->type.text;
    }
    return !type.empty();
}

}  // namespace

// An extension can bring a keyword to an old version, so a name is moved only if the shader declares it too.
void avoid_keywords(Unit& unit, Texts& texts) {
    const Phrase words = unit.words;
    std::unordered_set<std::string_view> declared;
    std::vector<size_t> suspects;
    const auto note_use = [&](const TakenNames& row) {
        if (row.desktop != never) unit.newest_name = std::max(unit.newest_name, row.desktop);
    };
    size_t layout_end = 0;
    for (size_t i = 0; i < words.size(); ++i) {
        const Word& word = words[i];
        if (!word.is_name()) continue;
        const bool called = words[i + 1].kind == Tok::open_paren;
        if (called && words[i - 1].kind == Tok::dot) continue;
        if (i < layout_end && words[i - 1].is_any({"(", ","})) {
            unit.has_offsets |= word.text == "offset";
            continue;
        }
        const TakenNames* row = find_taken(word.text);
        if (word.text.starts_with(own_prefix) || (row && row->functions && !called)) {
            // A variable would hide the function that an old texture call becomes.
            unit.words[i].text = texts.arena.text(fmt::format("{}{}", own_prefix, word.text));
        } else if (row ? unit.version.number < (unit.version.es ? row->es : row->desktop)
                       : is_opaque_type(word.text) || word.text.starts_with("shadow")) {
            suspects.push_back(i);
            if (is_declared_at(words, i, declared)) declared.insert(word.text);
        } else if (row) {
            note_use(*row);
        } else if (called && unit.version.number < 130) {
            suspects.push_back(i);
        }
        if (called && unit.version.number < 130 && overrides_built_in(words, i)) declared.insert(word.text);
        if (word.text == "layout" && called) layout_end = words.after(i + 1);
    }
    for (const size_t i : suspects) {
        if (declared.contains(words[i].text))
            unit.words[i].text = texts.arena.text(fmt::format("{}{}", own_prefix, words[i].text));
    }
}

void replace_qualifiers(Unit& unit) {
    const Phrase words = unit.words;
    Words result;
    result.reserve(words.size());
    size_t layout_end = 0;
    for (size_t i = 0; i < words.size(); ++i) {
        Word word = words[i];
        if (!word.is_name()) {
            result.push_back(word);
            continue;
        }
        if (word.text == "precision" && words[i + 2].is_name() && words[i + 3].kind == Tok::semicolon) {
            i += 3;
            continue;
        }
        // Old versions repeat it on a fragment shader's inputs, where it means nothing.
        if (word.text == "invariant" && unit.stage == Stage::pixel) {
            for (size_t end = i + 1; words[end].is_name() && words[end + 1].is_any({",", ";"}); end += 2) {
                if (words[end + 1].kind != Tok::semicolon) continue;
                i = end + 1;
                break;
            }
            continue;
        }
        if (word.is_any({"lowp", "mediump", "highp"})) continue;
        if (word.text == "layout") layout_end = words.after(i + 1);
        if (i < layout_end && word.is_any({"shared", "packed"})) word.text = "std140";
        if (word.text == "attribute" && unit.stage != Stage::vertex)
            compiler::fail(word.location, "only a vertex shader has attributes");
        if (word.text == "attribute") word.text = "in";
        if (word.text == "varying") word.text = unit.stage == Stage::vertex ? "out" : "in";
        if (word.text == "samplerExternalOES") word.text = "sampler2D";
        result.push_back(word);
    }
    unit.words = std::move(result);
}

}  // namespace planish::glsl
