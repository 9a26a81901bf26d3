#include <algorithm>

#include "compiler/glsl/upgrade.h"

namespace planish::glsl {
namespace {

class UniformSeparator {
public:
    UniformSeparator(Phrase words, Texts& texts) : words_(words), texts_(texts) {}

    Words run() {
        result_.reserve(words_.size());
        for (const Phrase statement : words_.statements()) {
            location_ = statement[0].location;
            const auto declaration = is_qualifier(statement[0].text) ? parse_declaration(statement) : std::nullopt;
            const bool is_uniform = declaration && declaration->qualifiers.contains("uniform");
            const bool is_block = declaration && declaration->members && !declaration->defines_struct;
            const bool is_resource = is_block ? is_uniform || statement.contains("buffer")
                                              : is_uniform && is_opaque_type(declaration->type.text);
            // Of two bindings the later counts.
            if (is_resource && !statement.contains("push_constant"))
                write(fmt::format("layout(binding = {})", any_binding));
            if (is_uniform && !is_resource && statement[statement.size() - 1].kind == Tok::semicolon) {
                separate(*declaration);
            } else {
                append(result_, statement);
            }
        }
        return std::move(result_);
    }

private:
    void write(std::string_view text) { texts_.write(result_, text, location_); }

    void separate(const Declaration& declaration) {
        const std::string_view type = named_type(declaration, texts_).text;
        if (declaration.defines_struct) {
            write(fmt::format("struct {} {{", type));
            append(result_, *declaration.members);
            write("};");
        }
        for (const Declarator& declarator : declaration.declarators) {
            const Phrase dimensions = declarator.dimensions;
            const bool initialised = !declarator.initialiser.empty();
            const std::string_view name = declarator.name.text;
            location_ = declarator.name.location;
            if (initialised) {
                write(fmt::format("const {} {}constant_{}", type, own_prefix, name));
                texts_.repeat(result_, dimensions);
                write("=");
                append(result_, declarator.initialiser);
                // glslang emits a constant only where it is used.
                write(fmt::format("; {} {}{}", type, initial_prefix, name));
                texts_.repeat(result_, dimensions);
                write(fmt::format("= {}constant_{};", own_prefix, name));
            }
            // Of the layouts, only those of an atomic counter still mean anything.
            type == "atomic_uint" ? texts_.repeat(result_, declaration.qualifiers) : write("uniform");
            texts_.write(result_, type, declaration.type.location);
            result_.push_back(declarator.name);
            const bool unsized = dimensions[1].kind == Tok::close_bracket;
            if (unsized && initialised) {
                write(fmt::format("[{}constant_{}.length()]", own_prefix, name));
            } else if (unsized) {
                texts_.arena.charge(words_.size());
                const std::optional<uint32_t> extent = indexed_extent(words_, name);
                if (!extent)
                    compiler::fail(location_, "'{}' needs a size, since it is not indexed by literals alone",
                                   original_name(name));
                write(fmt::format("[{}]", std::max(*extent, 1U)));
            }
            texts_.repeat(result_, dimensions.slice(unsized ? 2 : 0));
            write(";");
        }
    }

    Phrase words_;
    Texts& texts_;
    Words result_;
    Location location_ = 0;
};

}  // namespace

void separate_uniforms(Unit& unit, Texts& texts) {
    unit.words = UniformSeparator(unit.words, texts).run();
}

}  // namespace planish::glsl
