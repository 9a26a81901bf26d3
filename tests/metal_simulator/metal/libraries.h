/// Libraries, and the functions that pipelines take from them.
#pragma once

#include "metal_simulator/msl/library.h"
#include "metal_simulator/objc/foundation.h"

namespace planish::simulator {

struct Library : Object {
    Library(air::Library compiled, std::string of_text) : code(std::move(compiled)), digest(std::move(of_text)) {}

    air::Library code;
    std::string digest;
};

/// What setConstantValue: was given.
struct Constants {
    air::ConstantValues values;
    std::map<uint32_t, UInteger> types;
};

/// An MTLFunction, an MTL4FunctionDescriptor or an MTL4BinaryFunction.
struct FunctionSource : Object {
    /// With the visible functions that are linked to it statically.
    Result<air::Program> load(std::span<const air::Program> linked) const;
    /// Its name, and a digest of its code and constants.
    std::string identity() const;
    const std::string& linked_name() const { return alias.empty() ? name : alias; }
    /// Takes all but the constants, or all, from another.
    void copy(const FunctionSource& other, bool with_constants);

    Ref<Library> library;
    std::string name;
    std::string alias;                   ///< Its specializedName.
    std::optional<Constants> constants;  ///< If it is specialized.
    bool is_binary = false;
};

/// An MTLDataType.
UInteger data_type_of(air::Scalar scalar, uint32_t components);

void define_libraries();

}  // namespace planish::simulator
