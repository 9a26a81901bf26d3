find_path(PLANISH_KHRONOS_INCLUDE_DIR GLES3/gl32.h)
if(NOT EXISTS ${PLANISH_KHRONOS_INCLUDE_DIR}/EGL/egl.h OR NOT EXISTS ${PLANISH_KHRONOS_INCLUDE_DIR}/GL/gl.h)
    message(WARNING "Planish's OpenGL is left out, since it needs Khronos's headers. Run scripts/setup, or set "
        "PLANISH_KHRONOS_INCLUDE_DIR to a folder that holds EGL/, GL/, GLES2/, GLES3/ and KHR/.")
    set(PLANISH_BUILD_GL OFF PARENT_SCOPE)
    return()
endif()

# All of OpenGL but the window systems. These are objects, since nothing refers to a file's tables by name.
add_library(planish_gl OBJECT context.cpp device.cpp device_lock.cpp signals.cpp)
target_include_directories(planish_gl PUBLIC .)
target_compile_definitions(planish_gl PRIVATE PLANISH_VERSION="${PROJECT_VERSION}")
target_include_directories(planish_gl SYSTEM PUBLIC ${PLANISH_KHRONOS_INCLUDE_DIR})
target_link_libraries(planish_gl PUBLIC planish::planish fmt::fmt Threads::Threads)
if(CMAKE_UNITY_BUILD OR NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
    # One unit for each folder reads the headers once, and lets a call inline across files.
    set_target_properties(planish_gl PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endif()

function(planish_gl_sources)
    target_sources(planish_gl PRIVATE ${ARGN})
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
    set_source_files_properties(${ARGN} TARGET_DIRECTORY planish_gl PROPERTIES UNITY_GROUP ${folder})
endfunction()

add_subdirectory(api)
add_subdirectory(draw)
add_subdirectory(formats)
add_subdirectory(framebuffers)
add_subdirectory(legacy)
add_subdirectory(legacy/fixed)
add_subdirectory(legacy/pixels)
add_subdirectory(objects)
add_subdirectory(programs)
add_subdirectory(state)
add_subdirectory(surface)
add_subdirectory(textures)

include(libraries.cmake)
