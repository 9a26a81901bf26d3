cmake_minimum_required(VERSION 3.25)
project(planish VERSION 0.1.0 LANGUAGES CXX
    DESCRIPTION "Runs Direct3D 11 and OpenGL renderers on Metal and Vulkan without stutter")

option(PLANISH_BUILD_TOOLS "Build the planish command" ${PROJECT_IS_TOP_LEVEL})
option(PLANISH_BUILD_GL "Build Planish's OpenGL" ${PROJECT_IS_TOP_LEVEL})
option(PLANISH_BUILD_TESTS "Build the tests and shader-test" ${PROJECT_IS_TOP_LEVEL})
option(PLANISH_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(PLANISH_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(PLANISH_INSTALL "Add the rules for cmake --install and cpack" ${PROJECT_IS_TOP_LEVEL})
set(obs_by_default OFF)
if(PROJECT_IS_TOP_LEVEL AND LINUX)
    set(obs_by_default ON)
endif()
option(PLANISH_BUILD_OBS "Build the renderer for OBS Studio (GPL; needs libobs)" ${obs_by_default})
option(PLANISH_BUILD_FUZZERS "Build the libFuzzer targets (needs clang)" OFF)
set(PLANISH_OBS_DATA /usr/share/obs CACHE PATH "OBS's stock effects, for the tests and bench-translate")

include(cmake/packages.cmake)
include(cmake/settings.cmake)
include(cmake/add_shaders.cmake)
add_subdirectory(src)

if(PLANISH_BUILD_GL)
    add_subdirectory(gl)
endif()

if(PLANISH_BUILD_TOOLS)
    add_subdirectory(cli)
endif()

if(PLANISH_INSTALL)
    include(cmake/install.cmake)
endif()

if(PLANISH_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

if(PLANISH_BUILD_BENCHMARKS)
    add_subdirectory(bench)
endif()

if(PLANISH_BUILD_EXAMPLES AND LINUX)
    add_subdirectory(examples)
endif()

if(PLANISH_BUILD_OBS)
    add_subdirectory(obs)
endif()
