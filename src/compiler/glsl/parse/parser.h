#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "compiler/glsl/check/checker.h"
#include "compiler/syntax/restore.h"
#include "compiler/syntax/token_reader.h"
#include "compiler/tree/symbols.h"

namespace planish::compiler::glsl {

/// Reads GLSL into a Unit in one pass, checking as it goes.
///
/// Its members are in one file for each part of the grammar, named below.
class Parser : TokenReader {
public:
    explicit Parser(Unit& unit);

    /// Reads one source, in the unit's present dialect. The tokens end with Tok::end.
    void read(const Token* tokens);
    /// After the last source. Returns the errors of all.
    std::vector<Failure> finish();

private:
    struct Declarator {
        const Token* name;
        const Type* type;
        const Expr* initializer = nullptr;
    };

    struct Members {
        std::vector<Field> fields;
        std::vector<Qualifiers> qualifiers;
    };

    struct OpenSwitch {
        const Scope* scope;
        /// Its variables are declared before it, since a jump to a case may pass the place where they stand.
        std::vector<const Stmt*> declarations;
    };

    /// What holds until the end of one source.
    struct SourceState {
        Scope* functions = nullptr;  ///< Around the globals' scope, since 1.10 lets a variable share a function's name.
        Qualifiers uniform_defaults, buffer_defaults, output_defaults;
        std::map<int32_t, uint32_t> counter_offsets;  ///< By binding: where the next counter goes.
        std::set<std::pair<const Name*, Interface>> blocks;
        std::optional<std::vector<const Name*>> per_vertex_outputs;  ///< Set if gl_PerVertex is redeclared.
        std::set<const Function*> prototypes;
    };

    // parser.cpp
    /// The token's meaning as a keyword. In a lenient source that includes the keywords of other versions, where the
    /// author has not taken them as names.
    const Word* keyword(const Token& token) const {
        return token.kind == Tok::name && token.name->glsl_word ? word_in_dialect(token) : nullptr;
    }
    const Word* word_in_dialect(const Token& token) const;
    Key key() const;
    bool accept(Key wanted);
    using TokenReader::accept;
    const Token& expect_identifier(const char* what);
    void declare(const Symbol& symbol);
    void refuse_reserved(const Name* name, Location location) const;
    void refuse_block_name(const Name* name, Location location) const;
    Failure undeclared(const Token& token, const char* noun) const;
    template <typename Parse>
    void recovering(const Parse& parse) {
        const Token* const start = next_;
        operators_ = 0;
        try {
            parse();
        } catch (const Failure& failure) {
            recover(failure, start);
        }
    }

    // parse_qualifiers.cpp
    Qualifiers parse_qualifiers(bool of_parameter = false);
    void check_order(const Qualifiers& earlier, Modifiers added, bool of_parameter) const;
    void parse_layout(Qualifiers& qualifiers);
    /// Refuses any qualifier but `bits` and `ids`. `subject` is what they stand on.
    void allow_only(const Qualifiers& qualifiers, Modifiers bits, uint32_t ids, std::string_view subject) const;
    void declare_defaults(const Qualifiers& qualifiers);
    void merge_stage_layout(Qualifiers& all, const Qualifiers& given);
    void declare_input_layout(Qualifiers qualifiers);
    void fix_group_size_id(size_t axis);
    void finish_group_size();
    void parse_requalification(const Qualifiers& qualifiers);
    void check_invariant(Interface interface, Location location) const;
    void parse_default_precision();
    Name* precision_key(const Type* type);
    /// The precision that a declaration has, given or by default.
    Modifiers precision_of(const Qualifiers& qualifiers, const Type* type);

    // parse_types.cpp
    bool at_type();
    const Type* named_type(const Token& token);
    const Type* parse_type();
    const Type* parse_dimensions(const Type* element);
    const Type* parse_struct();
    Members parse_members(const Qualifiers* block);

    // parse_variables.cpp
    bool at_declaration();
    /// A local declaration adds its statements to `statements`, which is null for a global one.
    void parse_declaration(std::vector<const Stmt*>* statements);
    const Expr* parse_initializer(const Type* type);
    Declarator parse_declarator(const Token& name, const Type* element);
    Variable* resize_earlier(const Declarator& declarator, Interface interface);
    const Stmt* initialize(Variable& variable, const Expr* value);
    void check_constant(const Qualifiers& qualifiers, const Declarator& declarator, bool local) const;
    const Stmt* declare_local(const Qualifiers& qualifiers, const Declarator& declarator);
    Interface interface_of(const Qualifiers& qualifiers) const;
    void declare_global(const Qualifiers& qualifiers, const Declarator& declarator);
    bool repeats_uniform(const Global& global);
    void check_uniform(Global& global);
    void make_option(Global& global);
    void place_counter(Global& global);
    void reserve_counter(const Global& global);
    const Expr* counters_at(const Type* type, uint32_t binding, uint32_t& offset, Location location);

    // parse_interface.cpp
    void check_port(const Qualifiers& qualifiers, const Type* type, Interface interface, Location location) const;
    void check_port_layout(const Qualifiers& qualifiers, const Type* type, Interface interface,
                           Location location) const;
    void size_vertex_array(const Type* type, std::string_view name, Location location);
    Global& expect_builtin(const Token& name);
    void redeclare_builtin(const Qualifiers& qualifiers, const Declarator& declarator, bool in_block = false);
    void redeclare_per_vertex(const Qualifiers& qualifiers, Members& members, const Token* instance, const Type* array);
    void parse_block(Qualifiers qualifiers);
    void check_buffer_block(Qualifiers& qualifiers, Members& members, Interface interface);
    /// Gives an output the stream and the buffer that are current, and notes its `xfb_stride`.
    Qualifiers with_output_defaults(Qualifiers qualifiers);
    void check_port_block(Qualifiers& qualifiers, Members& members, Interface interface);
    void check_binding(const Qualifiers& qualifiers, const Type* type, uint32_t most) const;

    // parse_functions.cpp
    void parse_function(const Qualifiers& qualifiers, const Type* result, const Token& name, bool local);
    Variable* parse_parameter();
    Function* declare_function(const Function& function, const Token& name, bool defines);
    void parse_body(Function& function);

    // parse_statements.cpp
    const Stmt* parse_compound();
    const Stmt* parse_substatement();
    const Stmt* parse_statement();
    const Stmt* parse_simple_statement();
    Hint parse_attributes();
    const Expr* parse_bracketed_condition();
    const Stmt* parse_if(Hint hint);
    const Stmt* join_arms(std::span<Stmt> arms, const Stmt* otherwise);
    const Stmt* parse_loop(Hint hint);
    const Stmt* parse_loop_condition(Stmt& loop);
    const Stmt* parse_switch();
    const Stmt* parse_case(const Type* type, std::set<std::optional<uint32_t>>& seen);
    const Stmt* parse_jump();
    const Stmt* parse_demote();

    // parse_expressions.cpp
    void count_operator(Location location);
    const Expr* parse_expression();
    const Expr* parse_assignment();
    const Expr* parse_conditional();
    const Expr* parse_binary();
    const Expr* parse_unary();
    const Expr* parse_primary();
    const Expr* parse_member(const Expr* object);
    const Expr* parse_call();
    const Expr* parse_variable();
    const Expr* parse_literal();
    std::vector<const Expr*> parse_arguments();

    Unit& unit_;
    Program& program_;
    const Dialect& dialect_;
    Checker check_;
    SymbolTable symbols_;
    SourceState source_;
    std::multimap<const Name*, Function*> earlier_functions_;  ///< Of all sources, when there are several.
    std::map<const Type*, Name*> precision_keys_;
    std::map<int32_t, std::map<uint32_t, uint32_t>> counter_ranges_;  ///< By binding, the end of each by its start.
    uint32_t vertex_count_ = 0;  ///< The length of a geometry shader's input arrays, once one has it.

    Function* function_ = nullptr;
    std::vector<const Variable*> open_locals_;
    uint32_t depth_ = 0;
    uint32_t operators_ = 0;  ///< In the statement or declaration that is being read.
    uint32_t loops_ = 0;
    OpenSwitch* switch_ = nullptr;
    bool in_members_ = false;
};

}  // namespace planish::compiler::glsl
