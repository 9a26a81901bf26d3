// The declarations are those of sections 7.1 to 7.5 of the GLSL 1.20 specification. The initial values are from the
// state tables of OpenGL 2.1.
#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "compiler/glsl/upgrade.h"

namespace planish::glsl {
namespace {

constexpr uint32_t max_built_in_elements = 8;  // Texture coordinates, draw buffers and clip distances alike.

struct BuiltIn {
    std::string vertex;  ///< What precedes its name in the declaration. Empty where it does not exist.
    std::string fragment;
    std::string suffix;  ///< What follows the name. `[]` takes the size that the program needs.
};

std::string eight_of(std::string_view type, std::string_view first, std::string_view rest) {
    return fmt::format("[8] = {0}[8]({1}, {2}, {2}, {2}, {2}, {2}, {2}, {2})", type, first, rest);
}

std::map<std::string, BuiltIn, std::less<>> make_built_ins() {
    std::map<std::string, BuiltIn, std::less<>> all{
        {"gl_Vertex", {"in vec4"}},
        {"gl_Normal", {"in vec3"}},
        {"gl_FogCoord", {"in float"}},
        {"gl_Color", {"in vec4", "in vec4"}},
        {"gl_SecondaryColor", {"in vec4", "in vec4"}},
        {"gl_FrontColor", {"out vec4"}},
        {"gl_FrontSecondaryColor", {"out vec4"}},
        {"gl_BackColor", {"vec4"}},
        {"gl_BackSecondaryColor", {"vec4"}},
        {"gl_ClipVertex", {"vec4"}},
        {"gl_TexCoord", {"out vec4", "in vec4", "[]"}},
        {"gl_FogFragCoord", {"out float", "in float"}},
        {"gl_FragColor", {"", "layout(location = 0) out vec4"}},
        {"gl_FragData", {"", "layout(location = 0) out vec4", "[]"}},
    };
    const auto add = [&](const std::string& name, const std::string& type, const std::string& suffix = {}) {
        all[name] = {type, type, suffix};
    };
    for (int i = 0; i < 8; ++i) all[fmt::format("gl_MultiTexCoord{}", i)] = {"in vec4"};
    for (const char* name : {"Lights", "ClipPlanes", "TextureUnits", "TextureCoords"})
        add(fmt::format("gl_Max{}", name), "const int", "= 8");
    add("gl_MaxVaryingFloats", "const int", "= 64");

    for (const char* form : {"", "Inverse", "Transpose", "InverseTranspose"}) {
        for (const char* name : {"ModelView", "Projection", "ModelViewProjection"})
            add(fmt::format("gl_{}Matrix{}", name, form), "uniform mat4", "= mat4(1)");
        add(fmt::format("gl_TextureMatrix{}", form), "uniform mat4", eight_of("mat4", "mat4(1)", "mat4(1)"));
    }
    add("gl_NormalMatrix", "uniform mat3", "= mat3(1)");
    add("gl_NormalScale", "uniform float", "= 1");
    add("gl_TargetHeight", "uniform float");
    for (const char* name : {"ClipPlane", "TextureEnvColor", "EyePlaneS", "EyePlaneT", "EyePlaneR", "EyePlaneQ",
                             "ObjectPlaneS", "ObjectPlaneT", "ObjectPlaneR", "ObjectPlaneQ"}) {
        add(fmt::format("gl_{}", name), "uniform vec4", "[8]");
    }

    add("gl_DepthRangeParameters", "struct", "{ float near, far, diff; }");
    add("gl_DepthRange", "uniform gl_DepthRangeParameters", "= {0, 1, 1}");
    add("gl_PointParameters", "struct",
        "{ float size, sizeMin, sizeMax, fadeThresholdSize, distanceConstantAttenuation, distanceLinearAttenuation,"
        "  distanceQuadraticAttenuation; }");
    add("gl_Point", "uniform gl_PointParameters", "= {1, 0, 64, 1, 1, 0, 0}");
    add("gl_FogParameters", "struct", "{ vec4 color; float density, start, end, scale; }");
    add("gl_Fog", "uniform gl_FogParameters", "= {vec4(0), 1, 0, 1, 1}");
    add("gl_LightSourceParameters", "struct",
        "{ vec4 ambient, diffuse, specular, position, halfVector; vec3 spotDirection;"
        "  float spotExponent, spotCutoff, spotCosCutoff, constantAttenuation, linearAttenuation,"
        "  quadraticAttenuation; }");
    const auto light = [](std::string_view color) {
        return fmt::format(
            "gl_LightSourceParameters(vec4(0, 0, 0, 1), {0}, {0}, vec4(0, 0, 1, 0), vec4(0, 0, 1, 1),"
            "vec3(0, 0, -1), 0, 180, -1, 1, 0, 0)",
            color);
    };
    add("gl_LightSource", "uniform gl_LightSourceParameters",
        eight_of("gl_LightSourceParameters", light("vec4(1)"), light("vec4(0, 0, 0, 1)")));
    add("gl_LightModelParameters", "struct", "{ vec4 ambient; }");
    add("gl_LightModel", "uniform gl_LightModelParameters", "= {vec4(.2, .2, .2, 1)}");
    add("gl_MaterialParameters", "struct", "{ vec4 emission, ambient, diffuse, specular; float shininess; }");
    add("gl_LightModelProducts", "struct", "{ vec4 sceneColor; }");
    add("gl_LightProducts", "struct", "{ vec4 ambient, diffuse, specular; }");
    for (const char* face : {"Front", "Back"}) {
        add(fmt::format("gl_{}Material", face), "uniform gl_MaterialParameters",
            "= {vec4(0, 0, 0, 1), vec4(.2, .2, .2, 1), vec4(.8, .8, .8, 1), vec4(0, 0, 0, 1), 0}");
        add(fmt::format("gl_{}LightModelProduct", face), "uniform gl_LightModelProducts", "= {vec4(.04, .04, .04, 1)}");
        add(fmt::format("gl_{}LightProduct", face), "uniform gl_LightProducts", "[8]");
    }
    return all;
}

const BuiltIn* find_built_in(std::string_view name, Stage stage) {
    if (!name.starts_with("gl_") || stage == Stage::compute) return nullptr;
    static const auto all = make_built_ins();
    const auto found = all.find(name);
    if (found == all.end()) return nullptr;
    return (stage == Stage::vertex ? found->second.vertex : found->second.fragment).empty() ? nullptr : &found->second;
}

/// The layout of gl_FragCoord.
struct WindowOrigin {
    bool upper_left = false, integer_centres = false;

    bool operator==(const WindowOrigin&) const = default;
};

class CompatibilityDeclarer {
public:
    CompatibilityDeclarer(std::span<Unit> units, const GlslDesc& desc, Texts& texts)
        : units_(units), desc_(desc), texts_(texts) {}

    void run() {
        for (Unit& unit : units_) take_redeclarations(unit);
        for (Unit& unit : units_) {
            for (const Word& word : unit.words) {
                if (word.text.starts_with("gl_")) used(unit.stage).insert(word.text);
            }
        }
        // What the fragment shader reads must come from somewhere, even if nothing is written to it.
        for (const auto& [input, output] : colour_and_coordinate_varyings) {
            if (used(Stage::pixel).contains(input)) used(Stage::vertex).insert(output);
        }
        coordinates_ = extent_of("gl_TexCoord");
        targets_ = extent_of("gl_FragData");
        clip_distances_ = extent_of("gl_ClipDistance");
        for (Unit& unit : units_) rewrite(unit);
    }

private:
    static constexpr std::pair<std::string_view, std::string_view> colour_and_coordinate_varyings[] = {
        {"gl_Color", "gl_FrontColor"},
        {"gl_SecondaryColor", "gl_FrontSecondaryColor"},
        {"gl_TexCoord", "gl_TexCoord"},
        {"gl_FogFragCoord", "gl_FogFragCoord"}};

    std::set<std::string_view>& used(Stage stage) { return used_[static_cast<size_t>(stage)]; }

    /// Removes each redeclaration of a built-in variable that glslang will not know, and notes what it said.
    void take_redeclarations(Unit& unit) {
        Words kept;
        kept.reserve(unit.words.size());
        bool has_origin = false;
        for (const Phrase statement : Phrase(unit.words).statements()) {
            const auto declaration = is_qualifier(statement[0].text) ? parse_declaration(statement) : std::nullopt;
            const Word name =
                declaration && declaration->declarators.size() == 1 ? declaration->declarators[0].name : Word{};
            if (name.text == "gl_FragCoord") {
                const WindowOrigin origin{statement.contains("origin_upper_left"),
                                          statement.contains("pixel_center_integer")};
                if (origin_.value_or(origin) != origin || missing_origin_) refuse_origin(name.location);
                origin_ = origin;
                has_origin = true;
            } else if (find_built_in(name.text, unit.stage)) {
                for (const Word& word : declaration->qualifiers) {
                    if (word.is_any({"flat", "noperspective", "centroid"}) && unit.stage == Stage::pixel)
                        interpolations_[name.text] = word.text;
                }
            } else {
                if (statement.contains("gl_ClipDistance") && declaration && !declaration->qualifiers.empty() &&
                    unit.stage == Stage::vertex && indexed_extent(statement, "gl_ClipDistance") != 0U) {
                    clip_distance_sized_.insert(&unit);
                }
                append(kept, statement);
            }
        }
        unit.words = std::move(kept);
        const auto use = std::find_if(unit.words.begin(), unit.words.end(),
                                      [](const Word& word) { return word.text == "gl_FragCoord"; });
        if (has_origin || use == unit.words.end()) return;
        if (origin_) refuse_origin(use->location);
        missing_origin_ = true;
    }

    [[noreturn]] static void refuse_origin(Location location) {
        compiler::fail(location, "every fragment shader that uses gl_FragCoord must redeclare it in the same way");
    }

    uint32_t extent_of(std::string_view name) const {
        uint32_t extent = 1;
        if (std::none_of(used_.begin(), used_.end(), [&](const auto& names) { return names.contains(name); }))
            return extent;
        for (const Unit& unit : units_)
            extent = std::max(extent, indexed_extent(unit.words, name).value_or(max_built_in_elements));
        return std::min(extent, max_built_in_elements);
    }

    /// What stands for a name that needs more than a declaration, or nothing.
    std::string expression_for(std::string_view name) const {
        if (name == "gl_InstanceID" || name == "gl_InstanceIDARB") return "(gl_InstanceIndex - gl_BaseInstance)";
        if (name == "gl_VertexID") return "gl_VertexIndex";
        if (name == "gl_FragDepthEXT") return "gl_FragDepth";
        if (name != "gl_FragCoord" || origin_.value_or(WindowOrigin{}) == WindowOrigin{}) return {};
        // The height is zero on a device whose origin is the upper left already.
        return fmt::format("(vec4(gl_FragCoord.x, {}, gl_FragCoord.zw) - vec4({}, 0, 0))",
                           origin_->upper_left
                               ? "gl_TargetHeight > 0 ? gl_TargetHeight - gl_FragCoord.y : gl_FragCoord.y"
                               : "gl_FragCoord.y",
                           origin_->integer_centres ? ".5, .5" : "0, 0");
    }

    /// What OpenGL does once `main` has returned. Declarations that it needs go to `globals`.
    std::string after_main(const Unit& unit, std::string& globals) {
        const auto& names = used(unit.stage);
        std::string text;
        for (const char* colour : {"gl_FrontColor", "gl_FrontSecondaryColor"}) {
            if (names.contains(colour)) text += fmt::format("{0} = clamp({0}, 0.0, 1.0);", colour);
        }
        for (uint32_t i = 1; names.contains("gl_FragColor") && i < std::min(desc_.draw_buffers, max_built_in_elements);
             ++i) {
            globals += fmt::format("layout(location = {0}) out vec4 {1}gl_FragColor{0};", i, own_prefix);
            text += fmt::format("{}gl_FragColor{} = gl_FragColor;", own_prefix, i);
        }
        if (unit.stage != Stage::vertex) return text;
        if (names.contains("gl_ClipVertex")) {
            for (uint32_t i = 0; i < max_built_in_elements; ++i)
                text += fmt::format("gl_ClipDistance[{0}] = dot(gl_ClipPlane[{0}], gl_ClipVertex);", i);
        } else if (names.contains("gl_ClipDistance") && desc_.clip_distances != 0xFF) {
            const std::string loop =
                "for (int i = 0; i < gl_ClipDistance.length(); ++i) if (({} >> i & 1) == 0) gl_ClipDistance[i] = 0.0;";
            if (clip_distance_sized_.contains(&unit))
                return text + fmt::format(fmt::runtime(loop), desc_.clip_distances);
            for (uint32_t i = 0; i < clip_distances_; ++i) {
                if (!(desc_.clip_distances >> i & 1)) text += fmt::format("gl_ClipDistance[{}] = 0.0;", i);
            }
        }
        return text;
    }

    /// Writes the declaration of a built-in name, after those that it needs, unless it is there already.
    void declare(const Word& name, Stage stage, Words& prologue, std::set<std::string_view>& declared) {
        const BuiltIn* built_in = find_built_in(name.text, stage);
        if (!built_in || !declared.insert(name.text).second) return;
        std::string suffix = built_in->suffix;
        if (suffix == "[]") suffix = fmt::format("[{}]", name.text == "gl_TexCoord" ? coordinates_ : targets_);
        Words words;
        texts_.write(words,
                     fmt::format("{} {} {} {};", stage == Stage::pixel ? interpolations_[name.text] : "",
                                 stage == Stage::vertex ? built_in->vertex : built_in->fragment, name.text, suffix),
                     name.location);
        for (const Word& word : words) declare(word, stage, prologue, declared);
        append(prologue, words);
    }

    void rewrite(Unit& unit) {
        std::string globals;
        const std::string ending = unit.has_main ? after_main(unit, globals) : "";
        const Phrase words = unit.words;
        const auto is_compatibility = [&](std::string_view name) {
            return find_built_in(name, unit.stage) || !expression_for(name).empty();
        };
        if (ending.empty() && std::none_of(used(unit.stage).begin(), used(unit.stage).end(), is_compatibility) &&
            !words.contains("ftransform"))
            return;
        const Location start = words[0].location;
        Words body;
        body.reserve(words.size());
        for (size_t i = 0; i < words.size(); ++i) {
            const Word& word = words[i];
            if (word.text == "ftransform" && words[i + 1].kind == Tok::open_paren &&
                words[i + 2].kind == Tok::close_paren) {
                texts_.write(body, "(gl_ModelViewProjectionMatrix * gl_Vertex)", word.location);
                i += 2;
            } else if (word.text == "main" && !ending.empty()) {
                body.push_back({"planish_shader_main", Tok::name, word.location});
            } else if (const std::string text = word.text.starts_with("gl_") ? expression_for(word.text) : "";
                       !text.empty()) {
                texts_.write(body, text, word.location);
            } else {
                body.push_back(word);
            }
        }
        if (!ending.empty())
            texts_.write(body, fmt::format("{} void main() {{ planish_shader_main(); {} }}", globals, ending), start);

        Words result;
        std::set<std::string_view> declared;
        for (const Word& word : body) declare(word, unit.stage, result, declared);
        for (const std::string_view name : used(unit.stage))
            declare({name, Tok::name, start}, unit.stage, result, declared);
        append(result, body);
        for (Word& word : result) {
            if (word.text.starts_with("gl_") && declared.contains(word.text))
                word.text = texts_.arena.text(fmt::format("{}{}", own_prefix, word.text));
        }
        unit.words = std::move(result);
    }

    std::span<Unit> units_;
    const GlslDesc& desc_;
    Texts& texts_;
    std::array<std::set<std::string_view>, 3> used_;  ///< By Stage.
    std::unordered_map<std::string_view, std::string_view> interpolations_;
    std::set<const Unit*> clip_distance_sized_;
    uint32_t coordinates_ = 0, targets_ = 0, clip_distances_ = 0;
    std::optional<WindowOrigin> origin_;
    bool missing_origin_ = false;  ///< A unit uses gl_FragCoord and does not redeclare it.
};

}  // namespace

void declare_compatibility(std::span<Unit> units, const GlslDesc& desc, Texts& texts) {
    CompatibilityDeclarer(units, desc, texts).run();
}

}  // namespace planish::glsl
