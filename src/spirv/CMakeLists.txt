include(grammar.cmake)
get_target_property(header_folders SPIRV-Headers::SPIRV-Headers INTERFACE_INCLUDE_DIRECTORIES)
find_file(PLANISH_SPIRV_GRAMMAR spirv/unified1/spirv.core.grammar.json HINTS ${header_folders} REQUIRED)
planish_write_grammar(${PLANISH_SPIRV_GRAMMAR} ${CMAKE_CURRENT_BINARY_DIR}/generated/grammar.inc)
target_include_directories(planish_shader PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

set(sources
    builder.cpp grammar.cpp index.cpp module.cpp
    passes/bindings.cpp
    passes/canonical.cpp
    passes/clip_planes.cpp
    passes/clip_space.cpp
    passes/convert_input.cpp
    passes/generic.cpp
    passes/image_format.cpp
    passes/logic_op.cpp
    passes/opengl.cpp
    passes/point_size.cpp
    passes/rounding.cpp
    passes/sample_shading.cpp
    passes/variant.cpp
    passes/wide_lines.cpp
)
target_sources(planish_shader PRIVATE ${sources})
set_source_files_properties(${sources} TARGET_DIRECTORY planish_shader PROPERTIES UNITY_GROUP spirv)

set(linking emissions.cpp ports.cpp symbols.cpp
    passes/drop_writes.cpp passes/link.cpp passes/primitive_id.cpp passes/subroutine.cpp
    passes/vertex_outputs.cpp)
target_sources(planish_shader PRIVATE ${linking})
set_source_files_properties(${linking} TARGET_DIRECTORY planish_shader PROPERTIES UNITY_GROUP linking)

# A unit of their own, which is small enough for the compiler to inline all that they share.
set(steps dead_code.cpp flatten.cpp flow.cpp graph.cpp interface.cpp members.cpp schedule.cpp)
list(TRANSFORM steps PREPEND passes/canonical/)
target_sources(planish_shader PRIVATE ${steps})
set_source_files_properties(${steps} TARGET_DIRECTORY planish_shader PROPERTIES UNITY_GROUP canonical)
