#pragma once

#include <optional>
#include <vector>

#include "compiler/tree/ast.h"

namespace planish::compiler {

struct Scope {
    Scope* parent = nullptr;
    uint32_t depth = 0;
    bool lasting = false;  ///< A namespace or struct, whose names can be reached later through `::`.
    bool open = false;
    const Type* structure = nullptr;
    Symbol* newest = nullptr;
};

struct Symbol {
    enum class Kind : uint8_t { variable, type, function, namespace_, technique };

    Kind kind = Kind::variable;
    Name* name = nullptr;
    Location location = 0;
    Variable* variable = nullptr;
    std::optional<uint32_t> field;  ///< It names this member of `variable`, a GLSL block.
    Function* function = nullptr;
    const Type* type = nullptr;
    Modifiers modifiers = 0;   ///< A typedef's.
    Scope* members = nullptr;  ///< A namespace's or struct's.
    bool replaceable = false;  ///< A `for` variable, which outlives its loop but may be declared again.

    Scope* scope = nullptr;
    Symbol* next = nullptr;  ///< With the same name.
    Symbol* next_in_scope = nullptr;
};

/// Names and their scopes. Each Name heads the list of its own symbols, so a look-up hashes nothing.
class SymbolTable {
public:
    explicit SymbolTable(Arena& arena) : arena_(arena) { enter(new_scope(true)); }

    Scope* current() const { return current_; }
    Scope* new_scope(bool lasting);

    /// Makes `scope` current, and opens or closes whatever lies between.
    void enter(Scope* scope);

    /// Declares in `scope`, or else in the current one. Only functions and replaceable variables may share a name
    /// there.
    Symbol* declare(const Symbol& symbol, Scope* scope = nullptr);

    /// The innermost visible symbol or, given a scope, the newest one there.
    Symbol* find(const Name* name, const Scope* scope = nullptr, bool functions_only = false) const;

    /// The functions declared beside `symbol` under its name.
    static std::vector<Function*> overloads(const Symbol& symbol);

private:
    Arena& arena_;
    Scope* current_ = nullptr;
};

/// Enters a scope for as long as it lives.
class InScope {
public:
    InScope(SymbolTable& symbols, Scope* scope) : symbols_(symbols), outer_(symbols.current()) { symbols.enter(scope); }
    explicit InScope(SymbolTable& symbols) : InScope(symbols, symbols.new_scope(false)) {}
    InScope(const InScope&) = delete;
    ~InScope() { symbols_.enter(outer_); }

private:
    SymbolTable& symbols_;
    Scope* outer_;
};

}  // namespace planish::compiler
