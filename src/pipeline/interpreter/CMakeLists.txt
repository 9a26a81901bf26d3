add_library(planish_bytecode OBJECT
    bytecode.cpp
    core.cpp
    coverage.cpp
    cpu_executor.cpp
    encode.cpp
    graph.cpp
    instructions.cpp
    lower_arithmetic.cpp
    lower_flow.cpp
    lower_glsl.cpp
    lower_interface.cpp
    lower_memory.cpp
    lower_textures.cpp
    lower_values.cpp
    module.cpp
    preshader.cpp
    route.cpp
    schedule.cpp
)
target_include_directories(planish_bytecode PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(planish_bytecode PRIVATE SPV_ENABLE_UTILITY_CODE)
target_link_libraries(planish_bytecode PRIVATE fmt::fmt SPIRV-Headers::SPIRV-Headers)
# These sources are short beside the headers that they share.
set_target_properties(planish_bytecode PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
target_sources(planish PRIVATE $<TARGET_OBJECTS:planish_bytecode>)

# The interpreter's entry points, and the choice of when to use it.
set(stage_sources cost_model.cpp interface.cpp variants.cpp wiring.cpp)
target_sources(planish PRIVATE ${stage_sources})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS stages.hlsl)
file(READ stages.hlsl stages_hlsl)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/stages.hlsl.inc CONTENT "R\"hlsl(@stages_hlsl@)hlsl\"" @ONLY)
set_property(SOURCE ${stage_sources} TARGET_DIRECTORY planish PROPERTY INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/embedded)
