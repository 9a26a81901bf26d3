// From a source to its units: preprocessing and parsing it for each stage.
#include "compiler/glsl/unit.h"

#include <algorithm>

#include "base/file.h"
#include "base/text.h"
#include "compiler/glsl/parse/directives.h"
#include "compiler/glsl/parse/parser.h"
#include "compiler/glsl/source_stages.h"
#include "compiler/tree/fold.h"

namespace planish::compiler::glsl {
namespace {

bool has_main(std::span<const Token> tokens) {
    const auto is_main = [](const Token& a, const Token& b) { return b.text() == "main" && a.text() == "void"; };
    return std::adjacent_find(tokens.begin(), tokens.end(), is_main) != tokens.end();
}

/// The warnings follow the errors, since one of a missing extension often explains them.
Error compile_log(const Program& program, std::span<const Failure> failures) {
    Error log = program.sources.error(failures);
    for (const Diagnostic& warning : program.warnings) {
        log.diagnostics.push_back(warning);
        log.message += '\n' + to_string(warning);
    }
    return log;
}

/// Preprocesses a source once for each stage that it holds.
class SourceReader {
public:
    SourceReader(const GlslSource& source, const GlslDesc& desc) : source_(source), desc_(desc) {}

    Result<std::vector<std::shared_ptr<Unit>>> read() {
        try {
            open();
            if (!source_.stage && is_for_tessellation(source_.name)) throw unsupported(0, Feature::tessellation);
            const std::optional<Stage> told = source_.stage ? source_.stage : stage_by_ending(source_.name);
            if (desc_.stage_macros) tested_ = tested_macros(*file_, told, unit_->program.names);
            std::vector<std::shared_ptr<Unit>> units;
            for (const Stage stage : {Stage::vertex, Stage::geometry, Stage::pixel, Stage::compute}) {
                // The fragment stage is often just the #else of the vertex stage.
                const auto is_kin = [&](const StageWord* macro) {
                    constexpr Stages pair = stages::vertex | stages::fragment;
                    return macro->stage == stage || ((bit_of(macro->stage) & pair) && (bit_of(stage) & pair));
                };
                if (told || std::none_of(tested_.begin(), tested_.end(), is_kin)) continue;
                preprocess_as(stage);
                // GEOMETRY may mean something else in a source that has no such stage.
                const bool is_stage =
                    stage != Stage::geometry || stage_by_clues(unit_->tokens, unit_->program.names) == stage;
                if (has_main(unit_->tokens) && is_stage) units.push_back(unit_);
            }
            if (!units.empty()) return units;
            preprocess_as(told);
            return std::vector{unit_};
        } catch (const Failure& failure) {
            return unit_->program.sources.error({&failure, 1});
        }
    }

    /// A fresh unit in place of one that `read` gave.
    Result<std::shared_ptr<Unit>> read_again(Stage stage) {
        try {
            preprocess_as(stage);
            return unit_;
        } catch (const Failure& failure) {
            return unit_->program.sources.error({&failure, 1});
        }
    }

private:
    void open() {
        unit_ = std::make_shared<Unit>();
        unit_->program.names.classify_with(classify);
        unit_->program.uniforms_by_name = true;
        unit_->dialect.strict = desc_.source.strictness != Strictness::lenient;
        unit_->dialect.set_context(desc_.context);
        unit_->depth_texture_mode = desc_.depth_texture_mode;
        unit_->options = desc_.source.options;
        file_ = &unit_->program.sources.add(source_.name, source_.text, 0);
    }

    void preprocess_as(std::optional<Stage> stage) {
        if (!unit_->tokens.empty()) open();
        Program& program = unit_->program;
        unit_->dialect.stage = stage.value_or(Stage::vertex);
        Directives directives(*unit_, *file_);
        for (const StageWord* macro : tested_) {
            if (macro->stage == stage) directives.define(macro->text, "1");
        }
        unit_->tokens = preprocess(*file_, desc_.source, program.sources, program.arena, program.names, &directives);
        if (!stage) unit_->dialect.stage = stage_by_clues(unit_->tokens, program.names);
        program.includes = program.sources.includes();
    }

    const GlslSource& source_;
    const GlslDesc& desc_;
    std::shared_ptr<Unit> unit_;
    SourceFile* file_ = nullptr;
    std::vector<const StageWord*> tested_;
};

std::vector<Failure> parse(Unit& unit) {
    Parser parser(unit);
    parser.read(unit.tokens.data());
    return parser.finish();
}

}  // namespace

const Global* Unit::find_builtin(std::string_view name) const {
    const auto found = std::find_if(globals.begin(), globals.end(), [&](const Global* global) {
        return global->builtin && global->builtin->text == name;
    });
    return found == globals.end() ? nullptr : *found;
}

std::string Unit::option_name(int32_t id) const {
    for (const Global* global : globals) {
        if (global->qualifiers.get(LayoutId::constant_id) == id) return std::string(global->name->text);
    }
    return fmt::format("constant_{}", id);
}

std::optional<int32_t> Unit::given_group_size(size_t axis) const {
    if (!in_layout.has(group_size_ids[axis])) return {};
    const std::string name = option_name(in_layout.get(group_size_ids[axis]));
    std::optional<int32_t> size;
    for (const Option& given : options) {
        if (given.name == name)
            size = static_cast<int32_t>(convert_scalar(given.value, Scalar::float64, Scalar::int32));
    }
    return size;
}

int32_t Unit::group_size(size_t axis) const {
    return given_group_size(axis).value_or(in_layout.get(group_sizes[axis], 1));
}

Result<std::vector<SharedUnit>> compile_units(const GlslSource& source, const GlslDesc& desc) {
    SourceReader reader(source, desc);
    auto units = reader.read();
    if (!units) return units.error();
    for (std::shared_ptr<Unit>& unit : *units) {
        std::vector<Failure> failures = parse(*unit);
        // The specification's reading comes first. Where that is an error, the author had a driver's in mind.
        if (!failures.empty() && unit->passed_over_int_overload) {
            const auto fresh = reader.read_again(unit->dialect.stage);
            if (!fresh) return fresh.error();
            unit = *fresh;
            unit->dialect.needs_int_overloads = true;
            failures = parse(*unit);
        }
        if (!failures.empty()) return compile_log(unit->program, failures);
    }
    return std::vector<SharedUnit>(units->begin(), units->end());
}

Result<SharedUnit> merge_units(std::span<const Unit* const> units) {
    const auto merged = std::make_shared<Unit>();
    Program& program = merged->program;
    program.names.classify_with(classify);
    program.uniforms_by_name = true;
    Parser parser(*merged);
    Dialect newest = units[0]->dialect;
    for (const Unit* unit : units) {
        try {
            const Location shift = program.sources.append(unit->program.sources);
            merged->tokens = unit->tokens;
            for (Token& token : merged->tokens) {
                token.location += shift;
                if (token.kind == Tok::name) token.name = program.names.intern(token.text());
            }
        } catch (const Failure& failure) {
            return unit->program.sources.error({&failure, 1});
        }
        merged->dialect = unit->dialect;
        merged->dialect.passed = true;
        merged->depth_texture_mode = unit->depth_texture_mode;
        merged->options = unit->options;
        merged->all_invariant |= unit->all_invariant;
        if (unit->dialect.version > newest.version) newest = unit->dialect;
        parser.read(merged->tokens.data());
    }
    merged->dialect = newest;
    if (const std::vector<Failure> failures = parser.finish(); !failures.empty())
        return program.sources.error(failures);
    return SharedUnit(merged);
}

std::optional<std::vector<std::string>> read_includes(const GlslSource& source, const GlslDesc& desc) {
    std::vector<std::string> found;
    // A directive's name can be split by a backslash, but by nothing else.
    if (source.text.find("include") == source.text.npos && source.text.find('\\') == source.text.npos &&
        !is_utf16(source.text))
        return found;
    const auto units = SourceReader(source, desc).read();
    if (!units) return {};
    for (const std::shared_ptr<Unit>& unit : *units) {
        for (const SourceFile& file : unit->program.sources.files()) {
            if (file.included_at) found.insert(found.end(), {file.path, file.text});
        }
    }
    return found;
}

}  // namespace planish::compiler::glsl

namespace planish {

Result<GlslSource> GlslSource::load(const std::string& path, std::optional<Stage> stage) {
    Result<std::string> text = read_file(path, compiler::limits::source_bytes);
    if (!text) return text.error();
    // What cannot be converted is left for the compile to refuse.
    if (is_utf16(*text) && text->size() <= compiler::limits::source_bytes) *text = utf16_to_utf8(*text).value_or(*text);
    return GlslSource{std::move(*text), stage, path};
}

Result<GlslShader> GlslShader::compile(const GlslSource& source, const GlslDesc& desc) {
    const auto units = compiler::glsl::compile_units(source, desc);
    if (!units) return units.error();
    if (units->size() == 1) return GlslShader(units->front());
    const compiler::Failure failure{0, "this source holds several stages", "say which in GlslSource::stage",
                                    ErrorCode::invalid_argument};
    return units->front()->program.sources.error({&failure, 1});
}

Stage GlslShader::stage() const {
    return unit_->dialect.stage;
}

std::span<const Diagnostic> GlslShader::warnings() const {
    return unit_->program.warnings;
}

std::span<const std::string> GlslShader::includes() const {
    return unit_->program.includes;
}

}  // namespace planish
