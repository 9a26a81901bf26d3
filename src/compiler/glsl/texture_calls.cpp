#include <unordered_set>

#include "compiler/glsl/upgrade.h"

namespace planish::glsl {
namespace {

/// What goes round the result of an old shadow function, by DepthTextureMode.
constexpr std::pair<std::string_view, std::string_view> depth_channels[] = {
    {"vec4(vec3(", "), 1.0)"}, {"vec4(", ")"}, {"vec4(0.0, 0.0, 0.0,", ")"}, {"vec4(", ", 0.0, 0.0, 1.0)"}};

/// From a rectangle's texels to a 2D texture's coordinates. The later components are a divisor or a depth.
constexpr std::string_view normalising_functions =
    "vec2 {0}(vec2 at, ivec2 size) {{ return at / vec2(size); }}"
    "vec3 {0}(vec3 at, ivec2 size) {{ return at / vec3(size, 1); }}"
    "vec4 {0}(vec4 at, ivec2 size) {{ return at / vec4(size, 1, 1); }}";

struct TextureCall {
    std::string function;
    bool widens = false;  ///< It returned a vec4 where its replacement returns a float.
    bool rectangle = false;
};

/// Old names are regular: `texture`, a shape, `Proj`, `Lod` or `Grad`, `Offset`, and a vendor's suffix.
std::optional<TextureCall> read_old_name(std::string_view name) {
    const auto take = [&](std::initializer_list<std::string_view> parts) {
        for (const std::string_view part : parts) {
            if (name.starts_with(part)) return name.remove_prefix(part.size()), part;
        }
        return std::string_view();
    };
    const std::string_view kind = take({"texture", "shadow"});
    const std::string_view shape = take({"1DArray", "2DArray", "2DRect", "1D", "2D", "3D", "Cube"});
    if (kind.empty() || shape.empty()) return {};
    TextureCall call{"texture", kind == "shadow", shape == "2DRect"};
    call.function += take({"Proj"});
    call.function += take({"Lod", "Grad"});
    call.function += take({"Offset"});
    if (take({"ARB", "EXT"}) == "EXT") call.widens = false;
    return name.empty() ? std::optional(call) : std::nullopt;
}

class TextureCallReplacer {
public:
    TextureCallReplacer(DepthTextureMode mode, Texts& texts)
        : normalise_(texts.new_name("normalised")), mode_(mode), texts_(texts) {}

    Words run(Phrase words) {
        result_.reserve(words.size());
        for (const Phrase statement : words.statements()) {
            // A parameter hides a uniform only until its function ends.
            const bool is_function = statement[statement.size() - 1].kind == Tok::close_brace;
            replace(statement);
            for (; is_function && !changes_.empty(); changes_.pop_back()) toggle(changes_.back());
            changes_.clear();
        }
        if (!normalises_) return std::move(result_);
        Words whole;
        texts_.write(whole, fmt::format(fmt::runtime(normalising_functions), normalise_), words[0].location);
        append(whole, result_);
        return whole;
    }

private:
    void toggle(std::string_view name) {
        if (!rectangles_.erase(name)) rectangles_.insert(name);
    }

    void replace(Phrase words) {
        for (size_t i = 0; i < words.size(); ++i) {
            const Word& word = words[i];
            if (word.is_name() && words[i + 1].kind == Tok::open_paren) {
                if (const auto call = find_call(words, i)) {
                    write_call(*call, words.inside(i + 1), word.location);
                    i = words.after(i + 1) - 1;
                    continue;
                }
            }
            result_.push_back(word);
            if (word.is_name() && is_opaque_type(word.text)) declare(words, i);
        }
    }

    /// Notes whether the names after a sampler type are rectangles, and makes the type 2D.
    void declare(Phrase words, size_t type) {
        std::string name(words[type].text);
        const size_t rectangle = name.find("2DRect");
        if (rectangle != name.npos) result_.back().text = texts_.arena.text(name.erase(rectangle + 2, 4));
        for (size_t i = words.after_subscripts(type + 1); words[i].is_name() && !words[i + 1].is_name(); ++i) {
            if (rectangles_.contains(words[i].text) != (rectangle != name.npos))
                toggle(changes_.emplace_back(words[i].text));
            i = words.after_subscripts(i + 1);
            if (words[i].kind != Tok::comma) break;
        }
    }

    std::optional<TextureCall> find_call(Phrase words, size_t i) const {
        const std::string_view name = words[i].text;
        if (!name.starts_with("tex") && !name.starts_with("shadow")) return {};
        if (auto old = read_old_name(name)) return old;
        if (!rectangles_.contains(words[i + 2].text)) return {};
        for (const std::string_view stem : {"texture", "textureProj", "textureGrad", "textureProjGrad", "textureGather",
                                            "textureSize", "texelFetch"}) {
            if (name.starts_with(stem) && (name == stem || name.substr(stem.size()).starts_with("Offset")))
                return TextureCall{std::string(name), false, true};
        }
        return {};
    }

    void write_call(const TextureCall& call, Phrase list, Location location) {
        const auto write = [&](std::string_view text) { texts_.write(result_, text, location); };
        const auto& [before, after] = depth_channels[static_cast<size_t>(mode_) % std::size(depth_channels)];
        // The last argument that is in texels, and the one that a level must follow.
        const bool fetches = call.function.starts_with("texelFetch"), measures = call.function == "textureSize";
        const size_t last_in_texels = !call.rectangle || fetches || measures            ? 0
                                      : call.function.find("Grad") != std::string::npos ? 3
                                                                                        : 1;
        const size_t before_level = measures ? 0 : fetches ? 1 : SIZE_MAX;

        if (call.widens) write(before);
        write(call.function + '(');
        const std::vector<Phrase> arguments = list.split_at_commas();
        for (size_t i = 0; i < arguments.size(); ++i) {
            const bool scaled = i >= 1 && i <= last_in_texels;
            if (i) write(",");
            if (scaled) write(normalise_ + '(');
            replace(arguments[i]);
            if (i == before_level) write(", 0");
            if (!scaled) continue;
            write(", textureSize(");
            texts_.arena.charge(arguments[0].size() * sizeof(Word));
            replace(arguments[0]);
            write(", 0))");
            normalises_ = true;
        }
        write(")");
        if (call.widens) write(after);
    }

    std::string normalise_;
    DepthTextureMode mode_;
    Texts& texts_;
    Words result_;
    std::unordered_set<std::string_view> rectangles_;
    std::vector<std::string_view> changes_;  ///< The names that this statement has added to or taken from the above.
    bool normalises_ = false;
};

}  // namespace

void replace_texture_calls(Unit& unit, DepthTextureMode mode, Texts& texts) {
    unit.words = TextureCallReplacer(mode, texts).run(unit.words);
}

}  // namespace planish::glsl
