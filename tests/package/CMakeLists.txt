# A project of its own that uses Planish as others do. scripts/check-package builds it outside the checkout.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)

if(PLANISH_URL)
    include(FetchContent)
    set(PLANISH_BUILD_TOOLS ON)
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
target_compile_options(user PRIVATE -fno-exceptions -fno-rtti)
target_link_libraries(user PRIVATE planish::planish)
