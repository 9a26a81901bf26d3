target_sources(planish_shader PRIVATE
    compatibility.cpp
    keywords.cpp
    loose_uniforms.cpp
    reference_compiler.cpp
    sampler_structs.cpp
    texture_calls.cpp
    unit.cpp
    upgrade.cpp
    words.cpp
)
target_link_libraries(planish_shader PRIVATE glslang::glslang glslang::SPIRV glslang::glslang-default-resource-limits)
