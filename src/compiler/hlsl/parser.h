#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/emit/profile.h"
#include "compiler/hlsl/checker.h"
#include "compiler/hlsl/suggestions.h"
#include "compiler/syntax/restore.h"
#include "compiler/syntax/token_reader.h"
#include "compiler/tree/symbols.h"

namespace planish::compiler::hlsl {

/// Reads tokens by recursive descent and fills a Program, with the Checker typing each expression as it is read.
/// HLSL needs no second pass: everything is declared before it is used.
///
/// Its members are in one file for each part of the grammar, named below.
class Parser final : TokenReader, Checker::FormulaReader {
public:
    Parser(Program& program, const SourceDesc& desc, const std::vector<Token>& tokens);

    /// Returns the errors, of which there are none if the program is complete.
    std::vector<Failure> run();

private:
    struct Attribute {
        std::string_view name;
        Location location;
        std::vector<const Expr*> arguments;
    };
    using Attributes = std::vector<Attribute>;

    /// Modifiers and a type: what stands before the names of a declaration.
    struct Specifier {
        const Type* type = nullptr;
        Modifiers modifiers = 0;
        Location location = 0;
        bool defines_struct = false;
        std::string_view patch;  ///< InputPatch or OutputPatch, if the type is one.
    };

    /// A name, its extents, and what follows colons.
    struct Declarator {
        Token name;
        const Type* type = nullptr;
        bool unsized = false;  ///< An array of `type` whose initialiser gives its length.
        Semantic semantic;
        std::vector<Register> registers;
        std::optional<uint32_t> packoffset;
    };

    struct DeferredBody {
        Function* function;
        const Token* start;
        Scope* scope;
    };

    /// Where a statement or declaration stands.
    enum class Context : uint8_t { global, local, loop_start };

    // parser.cpp: tokens and recovery
    Location here() const { return formula_ ? formula_->location : next_->location; }
    using TokenReader::at;
    bool at(Keyword keyword) const {
        return at(Tok::name) && next_->name->word && next_->name->word->keyword == keyword;
    }
    template <typename Kind>
    bool accept(Kind kind) {
        if (!at(kind)) return false;
        ++next_;
        return true;
    }
    void skip_braces();
    /// Runs `parse`. If it fails, reports that and moves past the statement or declaration.
    template <typename Parse>
    void recovering(const Parse& parse) {
        const Token* const start = next_;
        try {
            parse();
        } catch (const Failure& failure) {
            recover(failure, start);
        }
    }
    void recover(const Failure& failure, const Token* start);

    // parse_types.cpp
    Scope* parse_qualifier();
    bool at_modifier() const;
    bool at_type();
    Modifiers parse_modifiers();
    Specifier parse_specifier(bool in_typedef = false);
    const Type* parse_type(Specifier& specifier);
    const Type* parse_vector_or_matrix(bool matrix);
    const Type* parse_object(const ObjectClass& object, Specifier& specifier);
    const Type* parse_struct(Specifier& specifier);
    /// A static member or a function of the struct, or else of its nearest base that has one.
    const Symbol* find_in_struct(const Type* structure, const Name* name, bool functions_only = false) const;
    void require_implemented(const Type& structure, const Type& interface, Location location) const;
    void parse_members(Type& structure, std::vector<Field>& fields);
    const Type* parse_extents(const Type* element, bool* unsized = nullptr);
    uint32_t parse_count(const char* what, uint32_t most, bool in_template);
    void close_template();
    void parse_typedef();

    // parse_declarations.cpp
    void parse_globals(Tok until);
    void parse_global();
    void parse_namespace();
    void parse_buffer();
    const Token& parse_new_name(const char* what);
    Declarator parse_declarator(const Specifier& specifier, bool may_be_unsized);
    void parse_bindings(Declarator& declarator);
    void parse_register(Declarator& declarator);
    uint32_t parse_packoffset();
    void allow_only(const Specifier& specifier, Modifiers allowed, const char* what) const;

    // parse_attributes.cpp
    Attributes parse_attributes();
    void apply_attributes(Function& function, const Attributes& attributes);
    void apply_attributes(Stmt& statement, const Attributes& attributes);
    Exprs clip_planes(const Attribute& attribute);

    // parse_variables.cpp
    void parse_variables(const Specifier& specifier, const Attributes& attributes, Context context,
                         std::vector<const Stmt*>* statements);
    Variable* parse_variable(const Specifier& specifier, const Attributes& attributes, Context context);
    const Stmt* initialize_once(Variable& variable);
    Storage storage_of(const Specifier& specifier, const Declarator& declarator, Context context) const;
    const Expr* parse_initializer(Declarator& declarator, bool of_uniform);
    void parse_list(std::vector<const Expr*>& values);
    void place_uniform(Variable& variable);
    std::vector<std::vector<State>> states_in(const Expr* initializer) const;
    void declare_state_elements(const Variable& whole, std::vector<std::vector<State>> blocks);
    bool at_static_member() const;
    void define_static_member(const Specifier& specifier);
    void declare_obs_names();

    // parse_options.cpp
    void make_option(Variable& variable, const Attributes& attributes);
    void declare_options();

    // parse_functions.cpp
    bool at_function() const;
    void parse_function(const Specifier& specifier, const Attributes& attributes);
    std::vector<Variable*> parse_parameters(Function& function);
    Function* declare_function(Function& function, const Token& name, bool defines);
    void parse_body(Function& function);
    void parse_deferred_bodies(size_t first);

    // parse_statements.cpp
    const Stmt* make(Stmt statement, std::span<const Stmt* const> children = {});
    const Stmt* parse_block();
    const Stmt* parse_statement();
    const Stmt* parse_substatement();
    const Stmt* parse_simple_statement(Context context);
    const Stmt* parse_if(Stmt statement);
    const Stmt* parse_loop(Stmt statement);
    const Stmt* parse_switch(Stmt statement);
    const Stmt* parse_jump(Stmt statement);
    const Expr* parse_condition(std::vector<const Stmt*>& declarations);
    const Stmt* after(std::vector<const Stmt*> declarations, const Stmt* statement);

    // parse_expressions.cpp
    const Expr* parse_expression();
    const Expr* parse_assignment();
    const Expr* parse_binary(int lowest);
    const Expr* parse_unary();
    const Expr* parse_postfix(const Expr* value);
    const Expr* parse_subscript();
    const Expr* parse_member(const Expr* object);
    const Expr* parse_primary();
    const Expr* parse_literal();
    const Expr* parse_constructor(const Type* type, Location location);
    const Expr* parse_name();
    const Expr* parse_formula_name();
    std::vector<const Expr*> parse_arguments();
    const Expr* read_formula(std::string_view text, const FormulaScope& scope) override;

    // parse_techniques.cpp
    bool at_technique() const;
    void parse_group();
    void parse_technique(const std::string& prefix);
    Pass parse_pass(std::span<const Pass> earlier);
    void add_stream_output(Pass& pass, uint32_t streaming_call);
    const Variable* first_uniform(std::span<const Token> tokens) const;

    // parse_effects.cpp
    std::vector<Annotation> parse_annotations();
    std::vector<State> parse_state_block(const Type* type);
    const Expr* parse_sampler_state();
    std::vector<std::vector<State>> parse_state_blocks(const Type* type);
    State parse_state(uint32_t* shader = nullptr);
    Value parse_state_value(uint32_t& shader);
    const Expr* try_expression(const Token* end);
    Value value_of(const Expr* expr);
    /// The first `;`, `,` or unmatched closing bracket from `token` on.
    static const Token* end_of_value(const Token* token);

    // parse_compile.cpp
    bool at_compile() const;
    const Expr* parse_compile();
    uint32_t parse_stream_output(Location location);
    uint32_t parse_shader_call(const Profile& profile, bool obs);
    uint32_t parse_shader_name(const Token* end);

    Program& program_;
    const SourceDesc& desc_;
    Checker check_;
    SymbolTable symbols_;
    uint32_t depth_ = 0;

    /// A type that was read in the hope of a declaration or cast, and proved to start a constructor.
    std::optional<Specifier> pending_type_;
    bool inside_shift_ = false;  ///< The first half of a `>>` has closed a template.
    const FormulaScope* formula_ = nullptr;
    std::map<const char*, std::span<const Token>> formulas_;

    ConstantBuffer* buffer_ = nullptr;  ///< The cbuffer being read.
    Function* function_ = nullptr;
    std::vector<DeferredBody> deferred_;
    uint32_t loops_ = 0;
    StmtKind breakable_ = StmtKind::block;  ///< The innermost loop or switch.

    std::map<const Type*, const Scope*> struct_scopes_;

    std::vector<uint32_t> option_ids_;
    bool in_state_ = false;
    std::vector<std::vector<State>> sampler_states_;  ///< By the `index` of their expressions, from 1.
    std::map<std::string, uint32_t> call_numbers_;    ///< By their text, so that equal calls are one shader.
};

}  // namespace planish::compiler::hlsl
