include(grammar.cmake)
get_target_property(header_folders SPIRV-Headers::SPIRV-Headers INTERFACE_INCLUDE_DIRECTORIES)
find_file(PLANISH_SPIRV_GRAMMAR spirv/unified1/spirv.core.grammar.json HINTS ${header_folders} REQUIRED)
planish_write_grammar(${PLANISH_SPIRV_GRAMMAR} ${CMAKE_CURRENT_BINARY_DIR}/generated/grammar.inc)
target_include_directories(planish_shader PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

set(sources
    builder.cpp grammar.cpp index.cpp module.cpp
    passes/bindings.cpp
    passes/canonical.cpp
    passes/canonical/dead_code.cpp passes/canonical/flatten.cpp passes/canonical/flow.cpp passes/canonical/graph.cpp
    passes/canonical/interface.cpp passes/canonical/members.cpp passes/canonical/schedule.cpp
    passes/generic.cpp
    passes/image_format.cpp
    passes/opengl.cpp
    passes/point_size.cpp
    passes/rounding.cpp
    passes/variant.cpp
)
target_sources(planish_shader PRIVATE ${sources})
set_source_files_properties(${sources} TARGET_DIRECTORY planish_shader PROPERTIES UNITY_GROUP spirv)
