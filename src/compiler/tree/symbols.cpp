#include "compiler/tree/symbols.h"

#include <algorithm>

namespace planish::compiler {

Scope* SymbolTable::new_scope(bool lasting) {
    return arena_.make(Scope{current_, current_ ? current_->depth + 1 : 0, lasting});
}

void SymbolTable::enter(Scope* scope) {
    Scope* shared = scope;
    for (; shared && !shared->open; shared = shared->parent) shared->open = true;
    for (Scope* left = current_; left != shared; left = left->parent) {
        left->open = false;
        if (left->lasting) continue;
        for (Symbol* symbol = std::exchange(left->newest, nullptr); symbol; symbol = symbol->next_in_scope) {
            Symbol** link = &symbol->name->symbols;
            while (*link != symbol) link = &(*link)->next;
            *link = symbol->next;
        }
    }
    current_ = scope;
}

Symbol* SymbolTable::declare(const Symbol& symbol, Scope* scope) {
    if (!scope) scope = current_;
    size_t namesakes = 0;
    for (const Symbol* other = symbol.name->symbols; other; other = other->next) namesakes += other->scope->lasting;
    if (namesakes >= limits::overloads) {
        fail_limit(symbol.location, "the number of overloads or namespace members with this name", limits::overloads);
    }

    Symbol* earlier = find(symbol.name, scope);
    if (earlier && earlier->kind == Symbol::Kind::variable && symbol.kind == earlier->kind &&
        (earlier->replaceable || symbol.replaceable)) {
        earlier->variable = symbol.variable;
        earlier->replaceable = symbol.replaceable;
        return earlier;
    }
    if (earlier && (earlier->kind != Symbol::Kind::function || symbol.kind != Symbol::Kind::function)) {
        fail(symbol.location, "'{}' is already declared", symbol.name->text);
    }
    Symbol* made = arena_.make(symbol);
    made->scope = scope;
    made->next = std::exchange(symbol.name->symbols, made);
    made->next_in_scope = std::exchange(scope->newest, made);
    return made;
}

Symbol* SymbolTable::find(const Name* name, const Scope* scope, bool functions_only) const {
    Symbol* best = nullptr;
    for (Symbol* symbol = name->symbols; symbol; symbol = symbol->next) {
        if (scope ? symbol->scope != scope : !symbol->scope->open) continue;
        if (functions_only && symbol->kind != Symbol::Kind::function) continue;
        if (!best || symbol->scope->depth > best->scope->depth) best = symbol;
    }
    return best;
}

std::vector<Function*> SymbolTable::overloads(const Symbol& symbol) {
    std::vector<Function*> functions;
    for (const Symbol* other = symbol.name->symbols; other; other = other->next) {
        if (other->scope == symbol.scope && other->function) functions.push_back(other->function);
    }
    std::reverse(functions.begin(), functions.end());
    return functions;
}

}  // namespace planish::compiler
