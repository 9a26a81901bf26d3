/// The words that the parser knows by name.
#pragma once

#include <cstdint>
#include <string_view>

namespace planish::compiler {

enum class Keyword : uint8_t {
    none,
    modifier,
    reserved,  ///< C++ words that HLSL forbids and does not use.
    break_,
    case_,
    cbuffer,
    compile,
    compile_shader,
    construct_stream_output,
    continue_,
    default_,
    discard,
    do_,
    else_,
    false_,
    for_,
    fxgroup,
    if_,
    interface,
    matrix,
    namespace_,
    null,
    packoffset,
    register_,
    return_,
    sampler_state,
    struct_,
    switch_,
    tbuffer,
    technique,
    true_,
    typedef_,
    unsigned_,
    vector,
    while_,
};

/// The upper half is for what only GLSL's own rules read.
using Modifiers = uint64_t;

namespace modifier {
enum : Modifiers {
    in = 1 << 0,
    out = 1 << 1,
    const_ = 1 << 2,
    static_ = 1 << 3,
    extern_ = 1 << 4,
    uniform = 1 << 5,
    shared = 1 << 6,
    groupshared = 1 << 7,
    volatile_ = 1 << 8,
    precise = 1 << 9,
    row_major = 1 << 10,
    column_major = 1 << 11,
    linear = 1 << 12,
    centroid = 1 << 13,
    nointerpolation = 1 << 14,
    noperspective = 1 << 15,
    sample = 1 << 16,
    unorm = 1 << 17,
    snorm = 1 << 18,
    inline_ = 1 << 19,
    export_ = 1 << 20,
    globallycoherent = 1 << 21,
    single = 1 << 22,
    invariant = 1 << 23,
    point = 1 << 24,
    line = 1 << 25,
    triangle = 1 << 26,
    lineadj = 1 << 27,
    triangleadj = 1 << 28,
    input_patch = 1 << 29,  ///< Of a parameter that is declared as an InputPatch.

    primitive = point | line | triangle | lineadj | triangleadj,
    majority = row_major | column_major,
    interpolation = linear | centroid | nointerpolation | noperspective | sample,
    /// Those that belong to a type, and so may stand in a cast or a typedef.
    of_type = const_ | majority | unorm | snorm | precise | volatile_,
};
}

struct Word {
    std::string_view text;
    Keyword keyword;
    Modifiers modifiers = 0;
    bool soft = false;  ///< It may also name a variable.
};

/// Null for an ordinary identifier.
const Word* find_word(std::string_view text);

/// The first of `modifiers`, as it is spelt.
std::string_view modifier_name(Modifiers modifiers);

}  // namespace planish::compiler
