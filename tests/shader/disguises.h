/// Random pixel shaders, each of which can be written in many ways that mean the same.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <random>
#include <string>
#include <vector>

namespace planish::test {

/// `meaning` decides what the shader computes. `disguise` decides its names, order, comments and dead code, and zero
/// gives no dead code. If `mutation` is below choices(), that one of its live numbers and operators is another.
class DisguisedShader {
public:
    DisguisedShader(bool glsl, uint32_t meaning, uint32_t disguise, int mutation = -1)
        : pads_(disguise != 0), meaning_(meaning), disguise_(disguise), mutation_(mutation) {
        std::vector<std::string> globals, functions;
        for (int i = 0; i < 5; ++i) {
            // Those past the first three are for dead code, or for nothing.
            if (i >= 3 && !pads_) break;
            globals.push_back(fmt::format("uniform V4 {};", name("colour", i)));
            globals.push_back(fmt::format("uniform float {}[{}];", name("table", i), i + 2));
            globals.push_back(fmt::format("uniform float {};", name("scale", i)));
            globals.push_back(fmt::format("uniform sampler2D {};", name("map", i)));
        }
        for (int i = 0; i < 2; ++i)
            globals.push_back(fmt::format("{}float {} = {};", glsl ? "" : "static ", name("global", i), i + 0.5));
        for (int i = 0; i < 3; ++i) functions.push_back(function(name("helper", i), false));
        if (pads_) functions.push_back(fmt::format("V4 {}(V4 v) {{ return v * {}; }}", name("spare", 0), dead_value()));
        text_ = (glsl ? "#version 330\n#define V4 vec4\n#define SAMPLE texture\n"
                      : "#define V4 float4\n#define SAMPLE tex2D\n") +
                shuffled(globals) + shuffled(functions) + function(name("entry", 0), true);
        const std::string input = name("INPUT", 0) + "_", entry = name("entry", 0);
        text_ +=
            glsl ? fmt::format("in V4 {0}; out V4 {1}; void main() {{ {1} = {2}({0}); }}", input, name("out", 0), entry)
                 : fmt::format("V4 {}(V4 v : {}) : SV_Target {{ return {}(v); }}", name("main", 0), input, entry);
    }

    const std::string& text() const { return text_; }
    std::string entry_point() { return name("main", 0); }
    int choices() const { return choices_; }

private:
    std::string name(const char* role, int index) {
        std::string& known = names_[{role, index}];
        return known.empty() ? known = fmt::format("N{}x{}", disguise_() % 1000, names_.size()) : known;
    }

    std::string shuffled(std::vector<std::string> lines) {
        for (size_t i = lines.size(); i > 1; --i) std::swap(lines[i - 1], lines[disguise_() % i]);
        return fmt::format("{}\n", fmt::join(lines, disguise_() % 2 ? "\n" : " // A comment.\n"));
    }

    uint32_t choose(uint32_t count) { return (meaning_() + (choices_++ == mutation_)) % count; }

    std::string leaf(const std::string& variable) {
        const uint32_t kind = meaning_() % 6;
        const auto which = static_cast<int>(meaning_() % 3);
        switch (kind) {
        case 0: return name("colour", which);
        case 1: return fmt::format("({} * {})", variable, name("scale", which));
        case 2: return fmt::format("({} * {}[{}])", variable, name("table", which), choose(2));
        case 3: return fmt::format("SAMPLE({}, {}.{})", name("map", which), variable, choose(2) ? "xy" : "zw");
        case 4: return fmt::format("({} + {})", variable, name("global", which % 2));
        default: return fmt::format("({} * {}.5)", variable, choose(64));
        }
    }

    std::string value(const std::string& variable) {
        const std::string first = leaf(variable), second = leaf(variable);
        return fmt::format("({} {} {})", first, "+-*/"[choose(4)], second);
    }

    std::string dead_value() {
        const auto which = static_cast<int>(disguise_() % 5);
        const std::string colour = name("colour", which);
        return disguise_() % 2 ? fmt::format("SAMPLE({}, {}.xy)", name("map", which), colour)
                               : fmt::format("fwidth({} * {})", colour, name("scale", which));
    }

    /// `$v` is a live variable, `$d` a new name, and `$x` a value.
    std::string dead_code(const std::string& live, bool is_entry) {
        static constexpr std::string_view patterns[] = {
            "V4 $d = $x * $v;",
            "if (false) { $v = $x; }",
            "if (1 > 2) discard;",
            "bool $d = false; if ($d) { $v += $x; }",
            "int $d = 2; if ($d == 3 && $v.x > 0.0) return $x;",
            "switch (2) { case 1: $v = $x; break; default: break; }",
            "V4 $d = $v; $d.x = $x.y; if ($v.y > 0.5) $d = $x;",
            "V4 $d = $v; for (int i = 0; i < 4; ++i) { if ($d.x > 1.0) break; $d += $x; }",
            "while (false) { $v = $x; }",
            "if (true) {} else { $v = $x; }",
            "V4 $d[3]; $d[int($v.x)] = $x;",
            "V4 $d = $h($v);",
        };
        if (!pads_ || disguise_() % 2) return "";
        std::string text(patterns[disguise_() % (std::size(patterns) - !is_entry)]);
        const std::string fresh = name("dead", ++locals_), helper = name(disguise_() % 2 ? "helper" : "spare", 0);
        for (size_t at = text.find('$'); at != std::string::npos; at = text.find('$')) {
            const char kind = text[at + 1];
            text.replace(at, 2, kind == 'v' ? live : kind == 'd' ? fresh : kind == 'h' ? helper : dead_value());
        }
        return text + "\n";
    }

    /// Each adds to the sum, so none is dead.
    std::string statements(const std::string& sum, bool is_entry, int depth) {
        std::string text;
        for (uint32_t count = 1 + meaning_() % 2; count--; text += dead_code(sum, is_entry)) {
            const uint32_t kind = meaning_() % (depth < 2 ? 6 : 3);
            const std::string a = name("local", ++locals_), b = name("local", ++locals_), term = value(sum);
            if (kind == 0) {
                text += shuffled({fmt::format("V4 {} = {};", a, term), fmt::format("V4 {} = {};", b, value(sum))});
                text += fmt::format("{} += {} / {};\n", sum, a, b);
            } else if (kind == 1 && is_entry) {
                text += fmt::format("{} += {}({});\n", sum, name("helper", static_cast<int>(meaning_() % 3)), term);
            } else if (kind <= 2) {
                text += fmt::format("{} += {};\n", sum, term);
            } else {
                const std::string inner = statements(sum, is_entry, depth + 1);
                text += kind == 3   ? fmt::format("if ({}.x {} 0.5) {{\n{}}}\n", term, "<>"[choose(2)], inner)
                        : kind == 4 ? fmt::format("if ({0}.y > 0.5) {{\n{1}return {2}; }}\n", term, inner, sum)
                                    : fmt::format("for (int {0} = 0; {0} < {1}; ++{0}) {{\n{2}{3} += {4}; }}\n", a,
                                                  choose(4) + 2, inner, sum, term);
            }
        }
        return text;
    }

    std::string function(const std::string& called, bool is_entry) {
        const std::string given = name("local", ++locals_), sum = name("local", ++locals_);
        std::string body = dead_code(sum, is_entry);
        body += statements(sum, is_entry, 0);
        for (int i = 0; is_entry && i < 3; ++i) body += fmt::format("{0} += {1}({0});\n", sum, name("helper", i));
        return fmt::format("V4 {0}(V4 {1}) {{\nV4 {2} = {1};\n{3}return {2};\n{4}}}\n", called, given, sum, body,
                           pads_ ? fmt::format("{} = {};", sum, dead_value()) : "");
    }

    bool pads_;
    std::mt19937 meaning_, disguise_;
    int mutation_, choices_ = 0, locals_ = 0;
    std::map<std::pair<std::string, int>, std::string> names_;
    std::string text_;
};

}  // namespace planish::test
