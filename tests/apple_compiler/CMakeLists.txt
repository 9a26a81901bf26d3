add_executable(compile-msl main.cpp ../shader_test/compile.cpp)
target_compile_options(compile-msl PRIVATE -O0)
target_include_directories(compile-msl PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(compile-msl PRIVATE
    planish_metal_toolchain planish::planish shader_test_scripts ${planish_spirv_tools})

planish_add_test(compile-msl SOURCES compile_msl_test.cpp)
target_compile_definitions(test-compile-msl PRIVATE COMPILE_MSL="$<TARGET_FILE:compile-msl>")
add_dependencies(test-compile-msl compile-msl)
