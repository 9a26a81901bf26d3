add_library(planish_bytecode OBJECT
    bytecode/bytecode.cpp
    bytecode/cpu_executor.cpp
    bytecode/encode.cpp
    bytecode/instructions.cpp
    bytecode/preshader.cpp
    bytecode/route.cpp
    bytecode/schedule.cpp
    lower/analysis.cpp
    lower/graph.cpp
    lower/lower_arithmetic.cpp
    lower/lower_flow.cpp
    lower/lower_glsl.cpp
    lower/lower_interface.cpp
    lower/lower_memory.cpp
    lower/lower_textures.cpp
    lower/lower_values.cpp
)
target_include_directories(planish_bytecode PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(planish_bytecode PRIVATE fmt::fmt SPIRV-Headers::SPIRV-Headers)
# These sources are short beside the headers that they share.
set_target_properties(planish_bytecode PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
target_sources(planish PRIVATE $<TARGET_OBJECTS:planish_bytecode>)

# The interpreter's entry points, and the choice of when to use it.
set(stage_sources cost_model.cpp stages/interface.cpp stages/resources.cpp
    stages/wiring.cpp)
target_sources(planish PRIVATE ${stage_sources})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS stages/stages.hlsl)
file(READ stages/stages.hlsl stages_hlsl)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/stages.hlsl.inc CONTENT "R\"hlsl(@stages_hlsl@)hlsl\"" @ONLY)
set_property(SOURCE ${stage_sources} TARGET_DIRECTORY planish PROPERTY INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/embedded)
