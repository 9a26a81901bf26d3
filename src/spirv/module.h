/// A SPIR-V module, as every pass takes and gives it, with its reader and its writer.
///
/// Instructions stay packed as they are in a file. So a module is no larger than its file, a copy is a few memcpys, and
/// any number of threads may read one. A file that also uses SPIRV-Cross includes that first: it has its own spirv.hpp.
#pragma once

#include <atomic>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "spirv/grammar.h"

namespace planish::spirv {

using Id = uint32_t;

inline constexpr Id max_bound = 0x3FFFFF;  ///< SPIR-V's universal limit.

/// Thrown by whatever finds that a module breaks a rule of SPIR-V, or has something that a pass cannot follow.
struct Malformed : std::runtime_error {
    Malformed() : runtime_error("the SPIR-V is damaged") {}
};

/// Operands, from a list in braces or from any array. It does not own them. Reading past the end throws Malformed.
struct Words : std::span<const uint32_t> {
    using span::span;
    Words(std::span<const uint32_t> words) : span(words) {}
    Words(std::initializer_list<uint32_t> words) : span(words.begin(), words.size()) {}

    const uint32_t& operator[](size_t index) const { return index < size() ? data()[index] : throw Malformed(); }
    Words from(size_t first) const { return first <= size() ? subspan(first) : throw Malformed(); }
    /// The string that they begin with, and the words that follow it.
    std::string_view text() const;
    Words after_text() const { return from(text().size() / 4 + 1); }
};

/// A view of one instruction. It is good until its section grows or shrinks.
struct Instruction {
    spv::Op op = spv::OpNop;
    Id type = 0, result = 0;  ///< Zero if its kind has none.
    Words operands;           ///< Those after the type and the result.

    /// Views the instruction that begins at a word of a Section.
    static Instruction at(const uint32_t* first) {
        const Form& form = form_of(*first & spv::OpCodeMask);
        return {static_cast<spv::Op>(*first & spv::OpCodeMask), form.has_type ? first[1] : 0,
                form.has_result ? first[1 + form.has_type] : 0,
                std::span(first + 1 + form.has_type + form.has_result, first + (*first >> spv::WordCountShift))};
    }

    const uint32_t& operator[](size_t operand) const { return operands[operand]; }
    bool is_variable_in(spv::StorageClass storage) const { return op == spv::OpVariable && operands[0] == storage; }
    /// Of an image or memory access: the mask of its optional operands, or zero.
    uint32_t mask() const {
        return form_of(op).first_literal < operands.size() ? operands[form_of(op).first_literal] : 0;
    }
    void for_each_id(auto visit) const { spirv::for_each_id<const uint32_t>(op, operands, visit); }
};

/// A list of instructions.
class Section {
public:
    struct Iterator {
        using iterator_category = std::input_iterator_tag;
        using difference_type = ptrdiff_t;
        using value_type = Instruction;
        using reference = Instruction;
        using pointer = void;

        Instruction operator*() const { return Instruction::at(first); }
        Iterator& operator++() { return *this = {first + (*first >> spv::WordCountShift)}; }
        bool operator==(const Iterator&) const = default;

        const uint32_t* first = nullptr;
    };

    Iterator begin() const { return {words_.data()}; }
    Iterator end() const { return {words_.data() + words_.size()}; }
    std::span<const uint32_t> words() const { return words_; }
    void reserve(size_t words) { words_.reserve(words); }

    /// Appends an instruction, whose operands are followed by `more`.
    void add(const Instruction& one, Words more = {});
    void add(const Section& other);
    void erase_if(const std::function<bool(const Instruction&)>& is_erased);
    /// Changes an operand of one of its instructions. Views stay good.
    void set(const uint32_t& operand, uint32_t value) { words_.at(&operand - words_.data()) = value; }

private:
    std::vector<uint32_t> words_;
};

/// The sections are those of the specification's "Logical Layout of a Module".
struct Module {
    uint32_t version = 0x00010300;
    uint32_t generator = 0;
    Id bound = 1;
    Section capabilities, extensions, imports, memory_model, entry_points, modes;
    Section names;  ///< With the other debug information.
    Section annotations;
    Section globals;  ///< Types, constants and variables.
    Section code;     ///< The functions.

    bool has(spv::Capability capability) const;
    /// The function of its first entry point.
    Id entry_function() const;
    /// Drops the instructions for which `is_dropped` holds, called once for each in order. Their results leave the
    /// names, the annotations and the entry points' interfaces.
    void drop(const std::function<bool(const Instruction&)>& is_dropped);
};

inline constexpr Section Module::*all_sections[] = {
    &Module::capabilities, &Module::extensions, &Module::imports,     &Module::memory_model, &Module::entry_points,
    &Module::modes,        &Module::names,      &Module::annotations, &Module::globals,      &Module::code};

/// Takes any words. Gives nothing unless each instruction is whole, has the operands that the grammar requires, and has
/// a result of its own below the bound. Whether the module is valid is for validate_spirv to say.
std::optional<Module> read(std::span<const uint32_t> words);
std::vector<uint32_t> write(const Module& module);

/// How often `read` has been called, so that a test can hold a shader to being read once.
inline std::atomic<uint64_t> read_count;

/// A string as operands.
std::vector<uint32_t> words_of(std::string_view text);

}  // namespace planish::spirv
