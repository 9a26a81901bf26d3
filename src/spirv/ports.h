/// A stage's inputs or outputs as one list of 32-bit words, whatever variables hold them.
#pragma once

#include <string>

#include "spirv/builder.h"
#include "spirv/index.h"

namespace planish::spirv {

/// What one of those words is.
struct Port {
    spv::BuiltIn built_in = spv::BuiltInMax;  ///< BuiltInMax for one at a location.
    uint32_t location = 0;
    uint32_t component = 0;  ///< Of the location, or of all the scalars of the built-in value.
    uint32_t vertex = 0;     ///< Of a geometry shader's input primitive.

    bool operator==(const Port&) const = default;
};

/// Throws Malformed for a scalar of any other width.
class Ports {
public:
    Ports(const Module& module, const Index& index, spv::StorageClass storage);

    const std::vector<Port>& list() const { return ports_; }
    /// Fills each variable but `skipped` with the unsigned words that `word_at` makes for the places in the list.
    void store(Builder& builder, const std::function<Id(uint32_t place)>& word_at, Id skipped = 0) const;
    /// The reverse: it hands `take` each word.
    void load(Builder& builder, const std::function<void(uint32_t place, Id word)>& take) const;

private:
    /// The types of the members, elements, columns or components. A scalar has none.
    std::vector<Id> parts_of(Id type) const;
    void add(Id type, Port& next, uint32_t depth);
    void add_members(Id type, Port& next, uint32_t depth);
    Id compose(Builder& builder, Id type, uint32_t& place, const std::function<Id(uint32_t)>& word_at) const;
    void decompose(Builder& builder, Id type, Id value, uint32_t& place,
                   const std::function<void(uint32_t, Id)>& take) const;

    const Index& index_;
    const Section& annotations_;
    std::vector<std::pair<Id, uint32_t>> variables_;  ///< Each with the place of its first word.
    std::vector<Port> ports_;
};

/// A named private array of unsigned words, which link() replaces with its host's.
class WordArray {
public:
    WordArray(Builder& builder, const std::string& name, size_t length);

    Id variable() const { return variable_; }
    Id load(uint32_t place) const { return builder_.op(spv::OpLoad, word_, {pointer_to(place)}); }
    void store(uint32_t place, Id word) const { builder_.act(spv::OpStore, {pointer_to(place), word}); }

private:
    Id pointer_to(uint32_t place) const;

    Builder& builder_;
    Id word_, variable_;
};

/// Whether it is a decoration or a capability that only means something in a geometry stage or in native stream output.
bool is_for_geometry_stage(const Instruction& one);

/// The kind of an OpDecorate, an OpMemberDecorate or their kin for strings. DecorationMax for any other instruction.
spv::Decoration decoration_of(const Instruction& one);

}  // namespace planish::spirv
