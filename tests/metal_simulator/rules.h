/// What the simulator refuses. Breaking a rule prints `metal simulator: NAME: ...` and aborts.
#pragma once

#include <string_view>

namespace planish::simulator {

// clang-format off
#define PLANISH_SIMULATOR_RULES(X)                                                                                     \
    X(unknown_selector,  "an object is sent only the messages of its class")                                           \
    X(wrong_class,       "an object argument has the class that the method declares")                                  \
    X(nil_argument,      "an argument that is not nullable is not nil")                                                \
    X(bad_enumerator,    "an enumeration's value is one of its enumerators")                                           \
    X(index_range,       "an index is within its array or table")                                                      \
    X(dead_object,       "an object is not used once it is freed")                                                     \
    X(over_release,      "an object is released no more often than it is retained")                                    \
    X(leak,              "every object is released before the program ends")                                           \
    X(no_pool,           "a method that autoreleases is called inside a pool")                                         \
    X(needs_metal4,      "Metal 4 is used only where the device has it")                                               \
    X(buffer_length,     "a buffer's length is between one byte and the device's limit")                               \
    X(storage_mode,      "a resource's storage mode suits its kind and the device")                                    \
    X(texture_shape,     "a texture's sizes and counts suit its type and the device")                                  \
    X(format_ability,    "a pixel format is used only for what the device can do with it")                             \
    X(texture_view,      "a view's format, type and range suit its texture")                                           \
    X(texture_backing,   "a texture fits the buffer or IOSurface behind it, and is aligned there")                     \
    X(texture_usage,     "a texture is used only as its usage says")                                                   \
    X(sampler_state,     "a sampler's settings are in range, and allow argument tables if it goes in one")             \
    X(fast_math,         "fast math is off, since the simulator's arithmetic is exact")                                \
    X(function_kind,     "each stage of a pipeline has a function of its own kind")                                    \
    X(vertex_layout,     "attributes and strides are aligned, and a dynamic stride comes with its buffer")             \
    X(specialization,    "a pipeline is specialized before it draws, and only in what it left open")                   \
    X(function_table,    "a function table and its handles come from the pipeline and stage that call it")             \
    X(damaged_archive,   "an archive holds the bytes that were serialized, since Metal does not check its code")       \
    X(buffer_state,      "a command buffer is begun, encoded, ended and committed once, in that order")                \
    X(encoder_open,      "an encoder is ended before it is released or its command buffer goes on")                    \
    X(encoder_ended,     "an encoder is not used once it is ended")                                                    \
    X(debug_group,       "an encoder pops only the debug groups that it pushed")                                       \
    X(attachments,       "a pass's attachments exist, and agree with each other and with its size")                    \
    X(attachment_map,    "a colour-attachment map is a permutation, on a pass that supports one")                      \
    X(no_pipeline,       "a pipeline is set before a draw or dispatch")                                                \
    X(pipeline_mismatch, "a pipeline's kind, formats, sample count and topology are those of the pass and the draw")   \
    X(depth_state,       "depth and stencil are tested only where the pass has them")                                  \
    X(scissor,           "there are 1 to 16 viewports and scissors, and each scissor lies inside the pass")            \
    X(visibility,        "a visibility offset is aligned, inside the pass's buffer, and used once in a pass")          \
    X(missing_binding,   "every argument of a function is bound")                                                      \
    X(dangling_binding,  "an address or resource ID is that of a live resource")                                       \
    X(texture_binding,   "a bound texture has the type and the kind of texel that the function declares")              \
    X(buffer_binding,    "a bound buffer is aligned, and large enough for what is read from it")                       \
    X(empty_work,        "a draw or dispatch has no count of zero")                                                    \
    X(threadgroup_size,  "a threadgroup is within the pipeline's limits")                                              \
    X(copy_range,        "a copy stays inside its source and destination, which do not overlap")                       \
    X(copy_alignment,    "a copy's offsets, sizes and pitches are aligned")                                            \
    X(copy_format,       "a copy's formats, sample counts and options agree")                                          \
    X(pass_hazard,       "a draw does not touch its pass's targets, nor only read what another draw of it writes")     \
    X(missing_barrier,   "on Metal 4, a barrier lies between a write and any other use")                               \
    X(queue_race,        "a queue does not touch what another has yet to finish with")                                 \
    X(not_resident,      "on Metal 4, a resource is in a committed residency set until its work ends")                 \
    X(freed_in_flight,   "on Metal 4, an object outlives the work that uses it")                                       \
    X(allocator_in_use,  "an allocator serves one command buffer at a time, and is reset only after its work ends")    \
    X(layer_setup,       "a layer has a device, a size and a format that can be displayed")                            \
    X(presentation,      "a drawable is presented once, after the work that draws it ends")                            \
    X(unbalanced,        "a pool, transaction or capture is ended only after it is begun")                             \
    /* Faults of drivers. src/backend/metal/README.md gives their sources. */                                          \
    X(one_compiler,      "before macOS 27, a device has one MTL4Compiler at a time")                                   \
    X(archive_race,      "no archive is serialized while a pipeline is being made")                                    \
    X(archiver_folder,   "an archive's work folder is removed, but only after it is serialized")                       \
    X(intel_no_fragment, "on Intel's GPUs, a render pipeline has a fragment function")                                 \
    X(working_set,       "on macOS 26, no more than the recommended working set is resident")                          \
    X(index_overrun,     "a draw reads no index past the end of its buffer")                                           \
    X(resolve_target,    "a resolve goes to the first level and slice")                                                \
    X(masked_stencil,    "on Apple's GPUs, a depth test that cannot fail has no stencil operation for that")           \
    X(both_aspects,      "on Intel's and AMD's GPUs, a pass attaches depth and stencil together")                      \
    X(packed_upload,     "on Intel's and AMD's GPUs, no buffer is copied to RG11B10Float")                             \
    X(intel_small_mip,   "on Intel's GPUs, R8Unorm and RG8Unorm are drawn to only in the first two levels")            \
    X(intel_large_clear, "on Intel's GPUs, a pass clears to no integer beyond 2^24")                                   \
    X(intel_depth_copy,  "on Intel's GPUs, depth is copied only from a texture, to the first level and slice")         \
    X(amd_clear_value,   "on AMD's GPUs, a normalized clear value rounds down to its nearest step")                    \
    X(amd_unread_target, "on AMD's GPUs, a multisampled colour texture has shader-read usage")
// clang-format on

enum class Rule {
#define PLANISH_ENUMERATOR(name, sentence) name,
    PLANISH_SIMULATOR_RULES(PLANISH_ENUMERATOR)
#undef PLANISH_ENUMERATOR
};

struct RuleText {
    std::string_view name, sentence;
};

inline constexpr RuleText rule_texts[] = {
#define PLANISH_ROW(name, sentence) {#name, sentence},
    PLANISH_SIMULATOR_RULES(PLANISH_ROW)
#undef PLANISH_ROW
};

}  // namespace planish::simulator
