target_sources(planish_shader PRIVATE
    argument_order.cpp
    compatibility.cpp
    crashing_errors.cpp
    keywords.cpp
    loose_uniforms.cpp
    reference_compiler.cpp
    sampler_parameters.cpp
    sampler_structs.cpp
    texture_calls.cpp
    unit.cpp
    upgrade.cpp
    words.cpp
)
target_link_libraries(planish_shader PRIVATE glslang::glslang glslang::SPIRV glslang::glslang-default-resource-limits)
# glslang is built without RTTI, which this one check of UndefinedBehaviorSanitizer needs.
set_source_files_properties(reference_compiler.cpp TARGET_DIRECTORY planish_shader PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=vptr)
