find_package(fmt REQUIRED)
find_package(SPIRV-Headers REQUIRED)
find_package(Threads REQUIRED)

# planish::shader translates shaders and needs no GPU library.
add_library(planish_shader STATIC)
add_library(planish::shader ALIAS planish_shader)
target_compile_features(planish_shader PUBLIC cxx_std_20)
target_include_directories(planish_shader PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE .)
target_link_libraries(planish_shader PRIVATE fmt::fmt SPIRV-Headers::SPIRV-Headers Threads::Threads)
add_subdirectory(base)
add_subdirectory(shader)
