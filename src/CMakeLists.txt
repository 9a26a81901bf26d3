find_package(SPIRV-Headers REQUIRED)

# planish::shader translates shaders and needs no GPU library.
add_library(planish_shader STATIC)
add_library(planish::shader ALIAS planish_shader)
target_compile_features(planish_shader PUBLIC cxx_std_20)
target_include_directories(planish_shader PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE .)
target_link_libraries(planish_shader PUBLIC $<BUILD_INTERFACE:SPIRV-Headers::SPIRV-Headers> PRIVATE fmt::fmt Threads::Threads)
add_subdirectory(base)
add_subdirectory(compiler)
add_subdirectory(spirv)
add_subdirectory(shader)

# planish::planish adds the GPU. It opens the Vulkan loader at run time, so it needs only the headers.
find_package(Vulkan REQUIRED)
add_library(planish STATIC)
add_library(planish::planish ALIAS planish)
target_include_directories(planish PRIVATE .)
set_target_properties(planish PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_link_libraries(planish PUBLIC planish::shader
    PRIVATE fmt::fmt Threads::Threads ${CMAKE_DL_LIBS}
    $<BUILD_INTERFACE:Vulkan::Headers>)
add_subdirectory(backend)
add_subdirectory(cache)
add_subdirectory(context)
add_subdirectory(device)
add_subdirectory(effect)
add_subdirectory(interpreter)
add_subdirectory(pipeline)
add_subdirectory(present)
