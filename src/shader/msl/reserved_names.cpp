#include "shader/msl/reserved_names.h"

#include <algorithm>
#include <unordered_set>

namespace planish::msl {
namespace {

// From the C++14 standard, clang's extensions and the Metal Shading Language Specification 3.2.
constexpr std::string_view keywords =
    "alignas alignof and and_eq asm auto bitand bitor break case catch char16_t char32_t char8_t class compl concept "
    "const const_cast consteval constexpr constinit continue co_await co_return co_yield decltype default delete do "
    "dynamic_cast else enum explicit export extern false for friend goto if inline mutable namespace new noexcept not "
    "not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires restrict return "
    "signed sizeof static static_assert static_cast struct switch template this thread_local throw true try typedef "
    "typeid typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq "
    "_Alignas _Alignof _Atomic _Bool _Complex _Float16 _Generic _Imaginary _Nonnull _Noreturn _Nullable _Pragma "
    "_Static_assert _Thread_local "
    "compute constant device fragment kernel object_data ray_data thread threadgroup threadgroup_imageblock vertex "
    "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t intptr_t uintptr_t ptrdiff_t size_t "
    "atomic_bool atomic_float atomic_int atomic_uint atomic_ulong "
    // Macros.
    "assert offsetof is_function_constant_defined NULL INFINITY NAN MAXFLOAT MAXHALF MAXBFLOAT HUGE_VAL HUGE_VALF "
    "HUGE_VALH HUGE_VALBF FP_ILOGB0 FP_ILOGBNAN CHAR_BIT CHAR_MAX CHAR_MIN SCHAR_MAX SCHAR_MIN UCHAR_MAX SHRT_MAX "
    "SHRT_MIN USHRT_MAX INT_MAX INT_MIN UINT_MAX LONG_MAX LONG_MIN ULONG_MAX LLONG_MAX LLONG_MIN ULLONG_MAX "
    "VARIABLE_TRACEPOINT STATIC_DATA_TRACEPOINT STATIC_DATA_TRACEPOINT_V";

constexpr std::string_view library_names =
    // What SPIRV-Cross calls the stage's input and output, and what C++ keeps for a program.
    "in out main "
    // Namespaces, types and enumerations.
    "metal fast precise simd raytracing access address array array_ref atomic bias border_color component compare_func "
    "coord depth2d depth2d_array depth2d_ms depth2d_ms_array depthcube depthcube_array filter gradient2d gradient3d "
    "gradientcube imageblock interpolant interpolation level lod_clamp mag_filter matrix max_anisotropy mem_flags "
    "memory_order memory_order_relaxed memory_scope mesh min_filter min_lod_clamp mip_filter numeric_limits "
    "packed_vec patch_control_point quad_vote r_address s_address sampler simd_vote t_address texture1d "
    "texture1d_array texture2d texture2d_array texture2d_ms texture2d_ms_array texture3d texture_buffer texturecube "
    "texturecube_array topology uniform vec visible_function_table "
    // Functions.
    "abs absdiff acos acosh addsat all any as_type asin asinh atan atan2 atanh ceil clamp clz copysign cos cosh cospi "
    "cross ctz determinant dfdx dfdy discard_fragment distance distance_squared divide dot exp exp10 exp2 extract_bits "
    "fabs faceforward fdim floor fma fmax fmax3 fmedian3 fmin fmin3 fmod fract frexp fwidth get_num_samples "
    "get_sample_position hadd ilogb insert_bits isfinite isinf isnan isnormal isordered isunordered ldexp length "
    "length_squared log log10 log2 mad24 madhi madsat make_uniform max max3 median3 min min3 mix modf mul24 mulhi "
    "nextafter normalize popcount pow powr reflect refract reverse_bits rhadd rint rotate round rsqrt saturate select "
    "sign signbit sin sincos sinh sinpi smoothstep sqrt step subsat tan tanh tanpi transpose trunc "
    "simdgroup_barrier threadgroup_barrier atomic_compare_exchange_weak_explicit atomic_exchange_explicit "
    "atomic_fetch_add_explicit atomic_fetch_and_explicit atomic_fetch_max_explicit atomic_fetch_min_explicit "
    "atomic_fetch_or_explicit atomic_fetch_sub_explicit atomic_fetch_xor_explicit atomic_load_explicit "
    "atomic_store_explicit pack_float_to_snorm2x16 pack_float_to_snorm4x8 pack_float_to_unorm2x16 "
    "pack_float_to_unorm4x8 pack_float_to_unorm10a2 pack_float_to_unorm565 pack_float_to_srgb_unorm4x8 "
    "unpack_snorm2x16_to_float unpack_snorm4x8_to_float unpack_unorm2x16_to_float unpack_unorm4x8_to_float "
    "unpack_unorm10a2_to_float unpack_unorm565_to_float unpack_unorm4x8_srgb_to_float "
    "quad_all quad_and quad_any quad_ballot quad_broadcast quad_max quad_min quad_or quad_product quad_shuffle "
    "quad_shuffle_down quad_shuffle_up quad_shuffle_xor quad_sum quad_xor "
    // SPIRV-Cross writes these itself when a shader needs them.
    "degrees mod radians";

constexpr std::string_view scalar_types = "bool char uchar short ushort int uint long ulong half bfloat float double";
constexpr std::string_view limit_names =
    "DIG DECIMAL_DIG MANT_DIG MAX_10_EXP MAX_EXP MIN_10_EXP MIN_EXP RADIX MAX MIN EPSILON";
constexpr std::string_view math_constants = "E LOG2E LOG10E LN2 LN10 PI PI_2 PI_4 1_PI 2_PI 2_SQRTPI SQRT2 SQRT1_2";

std::unordered_set<std::string_view> split_words(std::string_view text) {
    std::unordered_set<std::string_view> words(text.size() / 4);
    for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        end = std::min(text.find(' ', start), text.size());
        words.insert(text.substr(start, end - start));
    }
    return words;
}

template <const std::string_view& Words>
bool is_among(std::string_view name) {
    static const auto words = split_words(Words);
    return words.contains(name);
}

bool remove_any_prefix(std::string_view& name, std::initializer_list<std::string_view> prefixes) {
    const auto* found = std::find_if(prefixes.begin(), prefixes.end(), [&](auto one) { return name.starts_with(one); });
    if (found != prefixes.end()) name.remove_prefix(found->size());
    return found != prefixes.end();
}

/// `float`, `packed_half3`, `matrix_float4x4`.
bool is_numeric_type(std::string_view name) {
    remove_any_prefix(name, {"packed_", "vector_", "matrix_"});
    const size_t digit = std::min(name.find_first_of("1234568"), name.size());
    const std::string_view shape = name.substr(digit);
    const auto is_size = [](char c) { return c >= '2' && c <= '4'; };
    const bool is_shape =
        shape.empty() || shape == "8" || shape == "16" ||
        (is_size(shape[0]) && (shape.size() == 1 || (shape.size() == 3 && shape[1] == 'x' && is_size(shape[2]))));
    return is_shape && is_among<scalar_types>(name.substr(0, digit));
}

/// `FLT_MAX`, `M_PI`, `M_SQRT2_H`, `METAL_FUNC`.
bool is_macro_of_family(std::string_view name) {
    if (remove_any_prefix(name, {"FLT_", "HALF_", "DBL_", "BFLT_"})) return is_among<limit_names>(name);
    if (!remove_any_prefix(name, {"M_"})) return remove_any_prefix(name, {"METAL_", "SIMD_"});
    if (name.ends_with("_F") || name.ends_with("_H") || name.ends_with("_BF")) name = name.substr(0, name.rfind('_'));
    return is_among<math_constants>(name);
}

}  // namespace

bool is_keyword(std::string_view name) {
    return is_among<keywords>(name) || is_numeric_type(name) || is_macro_of_family(name);
}

bool is_library_name(std::string_view name) {
    return is_among<library_names>(name) || name.starts_with("simd_");
}

}  // namespace planish::msl
