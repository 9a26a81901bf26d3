# Each phase is compiled as one unit: its files share their headers, and small calls between them inline.
set_target_properties(planish_shader PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
function(planish_compiler_phase phase)
    target_sources(planish_shader PRIVATE ${ARGN})
    set_source_files_properties(${ARGN} TARGET_DIRECTORY planish_shader PROPERTIES UNITY_GROUP ${phase})
endfunction()

add_subdirectory(syntax)
add_subdirectory(tree)
add_subdirectory(emit)
add_subdirectory(glsl)
add_subdirectory(hlsl)
