# A project of its own that uses Planish as others do. scripts/check-package builds it outside the checkout.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

# As PPSSPP does, it has its own SPIRV-Cross under the usual names.
add_library(spirv-cross-core OBJECT own_spirv_cross.cpp)
target_compile_options(spirv-cross-core PRIVATE -fno-exceptions)
add_library(spirv-cross-glsl ALIAS spirv-cross-core)
add_library(spirv-cross-msl ALIAS spirv-cross-core)

if(PLANISH_URL)
    include(FetchContent)
    foreach(part BUILD_TOOLS BUILD_GL BUILD_SHARED INSTALL)
        set(PLANISH_${part} ON)
    endforeach()
    # The folders are laid out as in a checkout, so that ccache knows every compile.
    FetchContent_Declare(planish GIT_REPOSITORY ${PLANISH_URL} GIT_TAG ${PLANISH_TAG}
        SOURCE_DIR ${PLANISH_FOLDER} BINARY_DIR ${PLANISH_FOLDER}/build PATCH_COMMAND mkdir -p build)
    FetchContent_MakeAvailable(planish)
else()
    find_package(planish 0.1 REQUIRED)
endif()

planish_add_shaders(shaders SOURCES "shaders/swap channels.effect" INCLUDE_DIRECTORIES shaders/include
    DEFINES $<1:ORDER=bgra> $<0:ORDER=rgba>)

add_executable(user user.cpp)
add_executable(user-shared user.cpp)
set_property(TARGET user user-shared PROPERTY COMPILE_OPTIONS -fno-exceptions -fno-rtti)
target_link_libraries(user PRIVATE spirv-cross-core planish::planish)
target_link_libraries(user-shared PRIVATE spirv-cross-core planish::shared)
