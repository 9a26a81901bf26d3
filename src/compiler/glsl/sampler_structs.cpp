// Vulkan keeps samplers out of structs. So `lights[i].map` becomes `lights_planish_map[i]`, and a function that takes
// such a struct takes each of its samplers too.
#include <algorithm>
#include <unordered_map>

#include "compiler/glsl/upgrade.h"

namespace planish::glsl {
namespace {

/// A sampler somewhere inside a struct.
struct HeldSampler {
    std::string path;  ///< Each member's name behind a member_mark.
    Word type;
    Words dimensions;  ///< Of every array on the way to it.
};

using HeldSamplers = std::vector<HeldSampler>;

class SamplerHoister {
public:
    explicit SamplerHoister(Texts& texts) : texts_(texts) {}

    Words run(Phrase words) {
        result_.reserve(words.size());
        for (const Phrase statement : words.statements()) {
            const auto declaration =
                !structs_.empty() || statement.contains("struct") ? parse_declaration(statement) : std::nullopt;
            if (declaration && declaration->defines_struct && define_struct(*declaration)) {
                declare_uniforms(*declaration);
            } else if (declaration && samplers_of(structs_, declaration->type.text)) {
                declare_uniforms(*declaration);
            } else if (structs_.empty()) {
                append(result_, statement);
            } else {
                rewrite_function(statement);
            }
        }
        return std::move(result_);
    }

private:
    using ByName = std::unordered_map<std::string_view, const HeldSamplers*>;

    static const HeldSamplers* samplers_of(const ByName& map, std::string_view name) {
        const auto found = map.find(name);
        return found == map.end() ? nullptr : found->second;
    }

    void write(std::string_view text, const Word& at) { texts_.write(result_, text, at.location); }

    void write_declarator(const Word& type, const Declarator& declarator) {
        result_.insert(result_.end(), {type, declarator.name});
        texts_.repeat(result_, declarator.dimensions);
    }

    /// Writes the struct without its samplers. False, with nothing written, if it has none.
    bool define_struct(const Declaration& declaration) {
        HeldSamplers held;
        Words plain;
        for (const Phrase statement : declaration.members->statements()) {
            const auto member = parse_declaration(statement);
            const bool opaque = member && is_opaque_type(member->type.text);
            if (!opaque) append(plain, statement);
            const HeldSamplers itself{{"", member ? member->type : Word{}}};
            const HeldSamplers* inner = opaque ? &itself : member ? samplers_of(structs_, member->type.text) : nullptr;
            if (!inner) continue;
            for (const Declarator& declarator : member->declarators) {
                for (const HeldSampler& sampler : *inner) {
                    held.push_back({fmt::format("{}{}{}", member_mark, declarator.name.text, sampler.path),
                                    sampler.type, declarator.dimensions});
                    texts_.repeat(held.back().dimensions, sampler.dimensions);
                    texts_.arena.charge(held.back().path.size() + declarator.dimensions.size() * sizeof(Word));
                    if (held.size() > max_held)
                        compiler::fail_limit(declarator.name.location, "the number of samplers in a struct", max_held);
                }
            }
        }
        if (held.empty()) return false;
        structs_[declaration.type.text] = &definitions_.emplace_back(std::move(held));
        write(fmt::format("struct {} {{", named_type(declaration, texts_).text), declaration.type);
        append(result_, plain);
        write(plain.empty() ? "int planish_unused; };" : "};", declaration.type);
        return true;
    }

    /// Writes the declaration of each sampler of a variable, behind `lead`.
    void declare_samplers(const Declarator& variable, const HeldSamplers& held, std::string_view lead) {
        for (const HeldSampler& sampler : held) {
            write(fmt::format("{} {} {}{}", lead, sampler.type.text, variable.name.text, sampler.path), variable.name);
            texts_.repeat(result_, variable.dimensions);
            texts_.repeat(result_, sampler.dimensions);
        }
    }

    void declare_uniforms(const Declaration& declaration) {
        for (const Declarator& declarator : declaration.declarators) {
            if (!declaration.qualifiers.contains("uniform") || !declarator.initialiser.empty())
                compiler::fail(declarator.name.location,
                               "a struct that holds a sampler must be a uniform or a parameter, with no initialiser");
            const HeldSamplers* held = uniforms_[declarator.name.text] = structs_.at(declaration.type.text);
            write("uniform", declarator.name);
            write_declarator(named_type(declaration, texts_), declarator);
            declare_samplers(declarator, *held, "; uniform");
            write(";", declarator.name);
        }
    }

    void rewrite_function(Phrase statement) {
        const std::optional<Function> function = parse_function(statement);
        if (!function) return rewrite_uses(statement);
        const Word* next = &statement[0];
        for (const Phrase words : function->parameters) {
            if (words.empty()) continue;
            result_.insert(result_.end(), std::exchange(next, &words[0] + words.size()), &words[0]);
            append(result_, words);
            const auto parameter = parse_declaration(words);
            if (!parameter) continue;
            const HeldSamplers* held = samplers_of(structs_, parameter->type.text);
            const Declarator named = parameter->declarators.empty()
                                         ? Declarator{{"unnamed", Tok::name, words[0].location}}
                                         : parameter->declarators[0];
            parameters_[named.name.text] = held;
            if (held) declare_samplers(named, *held, ",");
        }
        append(result_, function->head.slice(next - &statement[0]));
        rewrite_uses(function->body);
        parameters_.clear();
    }

    void rewrite_uses(Phrase words) {
        for (size_t i = 0; i < words.size();) {
            const HeldSamplers* held =
                samplers_of(parameters_.contains(words[i].text) ? parameters_ : uniforms_, words[i].text);
            if (held && words[i - 1].kind != Tok::dot) {
                i = rewrite_access(words, i, *held);
            } else {
                result_.push_back(words[i++]);
            }
        }
    }

    /// Follows the members and subscripts after a variable, and returns the index after them.
    size_t rewrite_access(Phrase words, size_t first, const HeldSamplers& held) {
        std::string path;
        Words subscripts;
        size_t end = first + 1;
        for (;;) {
            const size_t after = words.after_subscripts(end);
            texts_.repeat(subscripts, words.slice(end, after));
            end = after;
            if (words[end].kind != Tok::dot || !words[end + 1].is_name() || words[end + 2].kind == Tok::open_paren)
                break;
            path += fmt::format("{}{}", member_mark, words[end + 1].text);
            end += 2;
        }
        const auto write_sampler = [&](const HeldSampler& sampler) {
            write(std::string(words[first].text) + sampler.path, words[first]);
            rewrite_uses(subscripts);
        };
        for (const HeldSampler& sampler : held) {
            if (sampler.path == path) return write_sampler(sampler), end;
        }
        result_.push_back(words[first]);
        rewrite_uses(words.slice(first + 1, end));
        const bool is_argument = words[first - 1].is_any({"(", ","}) && words[end].is_any({")", ","});
        for (const HeldSampler& sampler : held) {
            if (!is_argument || !sampler.path.starts_with(path + std::string(member_mark))) continue;
            write(",", words[first]);
            write_sampler(sampler);
        }
        return end;
    }

    static constexpr size_t max_held = 128;

    Texts& texts_;
    Words result_;
    std::deque<HeldSamplers> definitions_;
    ByName structs_, uniforms_;
    ByName parameters_;  ///< Null for one that holds no sampler, since it still hides a uniform.
};

bool has_sampler_in_struct(Phrase words) {
    for (size_t i = 0, struct_end = 0; i < words.size(); ++i) {
        if (i < struct_end && is_opaque_type(words[i].text)) return true;
        if (i >= struct_end && words[i].text == "struct") struct_end = words.after(i + 1 + words[i + 1].is_name());
    }
    return false;
}

}  // namespace

void hoist_samplers(Unit& unit, Texts& texts) {
    if (has_sampler_in_struct(unit.words)) unit.words = SamplerHoister(texts).run(unit.words);
}

}  // namespace planish::glsl
