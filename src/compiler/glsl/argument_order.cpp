// GLSL evaluates a call's arguments from left to right, before the call (4.60, section 6.1.1). glslang is late twice:
//
// - It reads an input that is a variable only after all the other arguments. So `f(i, ++i)` becomes
//   `f(((0, true) ? i : i), ++i)`, which makes a value of a variable of any type.
// - It evaluates the subscripts of an output that needs converting after the call. So `f(x, v[i])` becomes
//   `f(then(x, t = i), v[t])`, where `then` returns its first argument.
//
// Types are not known here, so every call that may need it is rewritten.
#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

#include "compiler/glsl/upgrade.h"

namespace planish::glsl {
namespace {

/// One place in the parameters of all the overloads that have as many.
struct Position {
    bool is_input = true;  ///< In every overload, and of a type that can be copied.
    bool is_opaque = false;
    bool converts = false;  ///< In some overload it is an output of integers, which a float can take.
    bool is_array = false;
    std::set<std::string_view> types;
};

bool assigns(Tok kind) {
    return kind == Tok::assign || (kind >= Tok::shift_left_assign && kind <= Tok::decrement);
}

bool has_name(Phrase words) {
    return std::any_of(words.begin(), words.end(), [](const Word& word) { return word.is_name(); });
}

bool has_variable_subscript(Phrase variable) {
    for (size_t i = 0; i < variable.size(); i = variable.after(i)) {
        if (variable[i].kind == Tok::open_bracket && has_name(variable.inside(i))) return true;
    }
    return false;
}

using Positions = std::vector<Position>;

/// The number of arguments up to the last whose subscripts glslang may evaluate late.
size_t count_pinned(const std::vector<Phrase>& arguments, const Positions& positions) {
    size_t count = arguments.size();
    while (count && !(positions[count - 1].converts && has_variable_subscript(as_variable(arguments[count - 1]))))
        --count;
    return count;
}

struct Call {
    const Word& name;
    const std::vector<Phrase>& arguments;
    const Positions& positions;
    std::vector<bool> changed;
    size_t pinned;
};

class ArgumentOrderer {
public:
    explicit ArgumentOrderer(Texts& texts) : texts_(texts) {}

    Words run(Phrase words) {
        result_.reserve(words.size());
        Words rewritten;
        for (const Phrase statement : words.statements()) {
            if (const std::optional<Function> function = parse_function(statement)) {
                declare(*function);
            } else if (!statement.contains("uniform") && !statement[0].is_any({"const", "in"})) {
                declare_globals(statement);
            }
            rewritten.clear();
            rewrite(statement, rewritten);
            append(result_, rewritten);
        }
        return std::move(result_);
    }

private:
    void declare(const Function& function) {
        functions_.insert(function.name.text);
        if (function.parameters.size() < 2 && !function.head.contains("out") && !function.head.contains("inout"))
            return;
        Positions& positions = overloads_[{function.name.text, function.parameters.size()}];
        positions.resize(function.parameters.size());
        for (size_t i = 0; i < positions.size(); ++i) {
            const Phrase words = function.parameters[i];
            const Word type = parse_declaration(words).value_or(Declaration{}).type;
            const bool is_output = words.contains("out") || words.contains("inout");
            Position& position = positions[i];
            position.is_opaque |= is_opaque_type(type.text) || type.text == "atomic_uint" || !type.is_name();
            position.is_input &= !is_output && !position.is_opaque;
            position.is_array |= words.contains("[");
            position.converts |= words.contains("out") && !words.contains("[") &&
                                 type.is_any({"int", "ivec2", "ivec3", "ivec4", "uint", "uvec2", "uvec3", "uvec4"});
            position.types.insert(type.text);
            if (is_output) writers_.insert(function.name.text);
        }
    }

    /// The only built-in functions that have an integer output beside another.
    void declare_extended_multiplication(const Word& name) {
        for (const char* type : {"int", "vec2", "vec3", "vec4"}) {
            const std::string_view sign = name.text[0] == 'u' || type[0] == 'v' ? name.text.substr(0, 1) : "";
            Words words;
            texts_.write(words, fmt::format("void {0}({1}{2}, {1}{2}, out {1}{2}, out {1}{2});", name.text, sign, type),
                         name.location);
            declare(parse_function(words).value());
        }
    }

    void declare_globals(Phrase statement) {
        const std::optional<Declaration> declaration = parse_declaration(statement);
        if (!declaration || declaration->qualifiers.contains("in")) return;
        for (const Declarator& declarator : declaration->declarators) globals_.insert(declarator.name.text);
        if (!declaration->members || declaration->defines_struct) return;
        for (const Phrase member : declaration->members->statements()) declare_globals(member);
    }

    void rewrite(Phrase words, Words& out) {
        size_t copied = 0;
        for (size_t i = 0; i < words.size(); ++i) {
            const Word& name = words[i];
            if (words[i + 1].kind != Tok::open_paren || !name.is_name()) continue;
            if (words[i - 1].is_name() && !words[i - 1].is_any({"return", "else", "do"})) continue;
            if (!functions_.contains(name.text)) {
                if (name.text != "umulExtended" && name.text != "imulExtended") continue;
                declare_extended_multiplication(name);
            }
            const std::vector<Phrase> arguments = words.inside(i + 1).split_at_commas();
            const auto found = overloads_.find({name.text, arguments.size()});
            if (found == overloads_.end()) continue;
            const Call call{name, arguments, found->second, find_changed(arguments),
                            count_pinned(arguments, found->second)};
            if (!call.pinned && std::find(call.changed.begin(), call.changed.end(), true) == call.changed.end())
                continue;
            append(out, words.slice(copied, i));
            write_call(call, out);
            copied = words.after(i + 1);
            i = copied - 1;
        }
        append(out, words.slice(copied));
    }

    /// For each argument, whether it is a variable that a later one may change.
    std::vector<bool> find_changed(const std::vector<Phrase>& arguments) const {
        std::vector<bool> changed(arguments.size());
        std::unordered_set<std::string_view> suspects;
        bool calls = false;
        for (size_t i = arguments.size(); i-- > 1;) {
            bool writes = false;
            for (const Word& word : arguments[i]) {
                calls |= word.is_name() && functions_.contains(word.text);
                writes |= word.is_name() ? writers_.contains(word.text) || word.text.starts_with("atomic")
                                         : assigns(word.kind);
            }
            for (size_t at = 0; writes && at < arguments[i].size(); ++at) suspects.insert(arguments[i][at].text);
            const Word root = as_variable(arguments[i - 1])[0];
            changed[i - 1] = suspects.contains(root.text) || (calls && globals_.contains(root.text));
        }
        return changed;
    }

    /// Writes a variable with a new global for each subscript, and appends their assignments to `pins`.
    void pin_subscripts(Phrase variable, Words& out, Words& pins) {
        for (size_t i = 0; i < variable.size(); i = variable.after(i)) {
            const Location location = variable[i].location;
            if (variable[i].kind != Tok::open_bracket || !has_name(variable.inside(i))) {
                append(out, variable.slice(i, variable.after(i)));
                continue;
            }
            const std::string name = texts_.new_name("subscript");
            texts_.write(result_, fmt::format("int {};", name), location);
            texts_.write(out, fmt::format("[{}]", name), location);
            texts_.write(pins, fmt::format("{} = int((", name), location);
            rewrite(variable.inside(i), pins);
            texts_.write(pins, ") | 0),", location);  // It must still be an integer.
        }
    }

    /// Defines the `then` above, and returns its name. glslang reads a `const` input at once.
    std::string define_then(const Position& position, Location location) {
        std::string name = texts_.new_name("then");
        for (const std::string_view type : position.types)
            texts_.write(result_, fmt::format("{0} {1}(const {0} value, int) {{ return value; }}", type, name),
                         location);
        return name;
    }

    void write_call(const Call& call, Words& out) {
        const auto& [name, arguments, positions, changed, pinned] = call;
        const auto write = [&](std::string_view text) { texts_.write(out, text, call.name.location); };

        // The assignments at an index follow the argument before it, or come before the call.
        std::vector<Words> written(arguments.size()), pins(arguments.size() + 1);
        for (size_t i = 0, place = 0; i < arguments.size(); ++i) {
            const Phrase variable = as_variable(arguments[i]);
            if (i < pinned && !positions[i].is_input && !positions[i].is_opaque && !variable.empty()) {
                pin_subscripts(variable, written[i], pins[place]);
            } else {
                rewrite(arguments[i], written[i]);
            }
            if (positions[i].is_input && !positions[i].is_array) place = i + 1;
        }

        if (!pins[0].empty()) write("(");
        append(out, pins[0]);
        out.insert(out.end(), {name, {"(", Tok::open_paren, name.location}});
        for (size_t i = 0; i < arguments.size(); ++i) {
            if (i) out.push_back({",", Tok::comma, name.location});
            if (!pins[i + 1].empty()) {
                write(define_then(positions[i], name.location) + '(');
                append(out, written[i]);
                write(", (");
                append(out, pins[i + 1]);
                write("0))");
            } else if (changed[i] && positions[i].is_input) {
                write("((0, true) ?");
                append(out, written[i]);
                write(":");
                texts_.repeat(out, written[i]);
                write(")");
            } else {
                append(out, written[i]);
            }
        }
        out.insert(out.end(), pins[0].empty() ? 1 : 2, {")", Tok::close_paren, name.location});
    }

    Texts& texts_;
    Words result_;  ///< What a statement needs declared goes here before the statement does.
    std::map<std::pair<std::string_view, size_t>, Positions> overloads_;  ///< By name and number of parameters.
    std::unordered_set<std::string_view> functions_;
    /// The functions that have an output, and the variables that any function may write.
    std::unordered_set<std::string_view> writers_{"frexp", "modf", "uaddCarry", "usubBorrow"};
    std::unordered_set<std::string_view> globals_{"gl_ClipDistance", "gl_FragDepth", "gl_PointSize", "gl_Position"};
};

}  // namespace

void order_arguments(Unit& unit, Texts& texts) {
    unit.words = ArgumentOrderer(texts).run(unit.words);
}

}  // namespace planish::glsl
