find_package(CLI11 REQUIRED)
find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL)
find_package(Vulkan REQUIRED COMPONENTS glslangValidator)

# The shaders are built in, so that the program can be copied to another machine alone.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS sprite.glsl sprite.hlsl)
file(READ sprite.glsl glsl)
file(READ sprite.hlsl hlsl)
file(CONFIGURE OUTPUT shader_text.h @ONLY CONTENT [[
#pragma once
inline constexpr char sprite_glsl[] = R"glsl(@glsl@)glsl";
inline constexpr char sprite_hlsl[] = R"hlsl(@hlsl@)hlsl";
]])
foreach(stage vert frag)
    execute_process(
        COMMAND ${Vulkan_GLSLANG_VALIDATOR_EXECUTABLE} --quiet -V --glsl-version 450 -S ${stage} -DSTAGE_${stage}
                --vn sprite_${stage} -o ${CMAKE_CURRENT_BINARY_DIR}/sprite.${stage}.new ${CMAKE_CURRENT_SOURCE_DIR}/sprite.glsl
        COMMAND_ERROR_IS_FATAL ANY)
    configure_file(${CMAKE_CURRENT_BINARY_DIR}/sprite.${stage}.new sprite.${stage}.h COPYONLY)
endforeach()

add_executable(bench-draws
    cases.cpp
    geometry/geometry.cpp
    geometry/opengl_stages.cpp
    geometry/planish_stages.cpp
    geometry/scenes.cpp
    main.cpp
    opengl_context.cpp
    opengl_renderer.cpp
    planish_renderer.cpp
    soak.cpp
    vulkan_gpu.cpp
    vulkan_renderer.cpp
    workload.cpp
    writes.cpp
)
target_include_directories(bench-draws SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(bench-draws PRIVATE .)
target_link_libraries(bench-draws PRIVATE
    planish::planish bench_report CLI11::CLI11 OpenGL::OpenGL OpenGL::EGL Vulkan::Vulkan)

if(PLANISH_BUILD_TESTS)
    add_test(NAME bench-draws.AllDrawTheSamePicture COMMAND bench-draws --seconds 0 --case discard target-switch writes)
    add_test(NAME bench-draws.GeometryAgreesWithOpenGl
             COMMAND bench-draws --seconds 0 --case particles cube-map cube-map-instanced feedback)
endif()
