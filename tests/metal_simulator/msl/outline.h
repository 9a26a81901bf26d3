/// The declarations at program scope, found from tokens alone. What is not valid C++ is left for clang to report.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "metal_simulator/msl/function.h"
#include "metal_simulator/msl/tokens.h"

namespace planish::air {

inline constexpr std::string_view address_spaces = "thread device constant threadgroup object_data";

struct Attribute {
    const Token* name = nullptr;
    Tokens arguments;

    /// Throws Fault unless the argument is a number below the limit.
    uint32_t number(uint32_t limit) const;
};

/// A variable, member or parameter; or a function's result and name.
struct Declarator {
    Tokens type;
    const Token* name = nullptr;
    Tokens extent;  ///< If it is an array.
    std::vector<Attribute> attributes;
    bool initialized = false;

    const Attribute* find(std::string_view attribute) const;
    /// The first word of the type that is no qualifier.
    const Token& type_name() const;
    bool is_indirect() const { return mentions(type, "* &"); }
    [[noreturn]] void refuse(const std::string& why) const;
};

struct Definition : Declarator {
    std::optional<FunctionKind> kind;  ///< If it is an entry point.
    std::vector<Declarator> parameters;
    Tokens body;
};

struct Outline {
    std::map<std::string_view, std::vector<Declarator>> structs;
    std::vector<Declarator> variables;
    std::vector<Definition> functions;           ///< With the methods of structs.
    std::vector<Declarator> linked_functions;    ///< Visible functions that have no body here.
    std::map<std::string_view, Tokens> aliases;  ///< What `using` gives each name.

    /// The function's body and the bodies of all that it may call, whichever overload it means.
    std::vector<Tokens> reachable_from(const Definition& function) const;
    /// The words of those bodies, and of the initialisers of the variables that they name.
    std::set<std::string_view> words_used_by(const Definition& function) const;
};

Outline outline_of(Tokens tokens);

Declarator parse_declarator(Tokens tokens);
std::vector<Attribute> parse_attributes(const Token& opener);

struct Numeric {
    Scalar scalar = Scalar::f32;
    uint32_t components = 1;
};

/// Of a name such as `uint` or `half3`.
std::optional<Numeric> numeric_type(std::string_view name);

/// The number of components of a built-in vector of numbers, such as `long2`. Otherwise zero.
uint32_t vector_size(std::string_view name);

/// If a variable in the threadgroup address space is declared at this token, the declaration.
std::optional<Declarator> threadgroup_variable(const Token& token);

}  // namespace planish::air
