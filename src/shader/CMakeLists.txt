# SPIRV-Cross brings its own spirv.hpp, so these sources never share a unity batch with the rest.
add_library(planish_spirv OBJECT
    filtered_pairs.cpp
    guarded_cross.cpp
    import/missing_features.cpp
    import/reflect.cpp
    import/rewrite.cpp
    import/split_samplers.cpp
    import/spirv_module.cpp
    import/transform_feedback.cpp
    prebuilt_msl.cpp
    serial/bundle.cpp
    serial/shader_code.cpp
    serial/validate_code.cpp
    validate.cpp
)
target_include_directories(planish_spirv PRIVATE ${PROJECT_SOURCE_DIR}/include ..)
target_compile_definitions(planish_spirv PRIVATE SPV_ENABLE_UTILITY_CODE)
target_link_libraries(planish_spirv PRIVATE fmt::fmt SPIRV-Headers::SPIRV-Headers planish_spirv_cross ${planish_spirv_tools})
target_sources(planish_shader PRIVATE $<TARGET_OBJECTS:planish_spirv> ${planish_spirv_cross_objects})
target_link_libraries(planish_shader PRIVATE ${planish_spirv_cross_libraries} ${planish_spirv_tools})
set(shader_sources build_bundle.cpp metal_code.cpp prepare.cpp stream_output.cpp varyings.cpp)
target_sources(planish_shader PRIVATE ${shader_sources})
set_source_files_properties(${shader_sources} TARGET_DIRECTORY planish_shader PROPERTIES UNITY_GROUP shader)
add_subdirectory(geometry)
add_subdirectory(msl)
