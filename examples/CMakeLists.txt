find_package(glfw3 3.3 REQUIRED)

add_library(example_desktop STATIC desktop.cpp)
target_link_libraries(example_desktop PUBLIC planish::planish PRIVATE glfw)

foreach(example life scene)
    add_executable(example-${example} ${example}.cpp)
    target_compile_definitions(example-${example} PRIVATE EXAMPLES_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
    target_link_libraries(example-${example} PRIVATE example_desktop)
endforeach()

# A renderer back end for Dear ImGui, and a program that uses it.
find_package(PkgConfig REQUIRED)
pkg_check_modules(imgui REQUIRED IMPORTED_TARGET imgui)
add_library(example_imgui_renderer STATIC imgui/imgui_renderer.cpp)
target_include_directories(example_imgui_renderer PUBLIC imgui)
target_link_libraries(example_imgui_renderer PUBLIC planish::planish PkgConfig::imgui)
# As an engine builds it.
target_compile_options(example_imgui_renderer PRIVATE -fno-exceptions -fno-rtti)
add_executable(example-imgui imgui/main.cpp)
target_link_libraries(example-imgui PRIVATE example_imgui_renderer example_desktop glfw)

# One OpenGL program, and its port.
find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL)
add_executable(example-port-opengl port/opengl.cpp)
add_executable(example-port port/planish.cpp)
target_link_libraries(example-port-opengl PRIVATE OpenGL::OpenGL OpenGL::EGL)
target_link_libraries(example-port PRIVATE planish::planish $<TARGET_NAME_IF_EXISTS:metal_simulator>)
set_property(TARGET example-port example-port-opengl PROPERTY COMPILE_DEFINITIONS EXAMPLES_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

# An OpenGL program to run unchanged, under planish launch.
find_package(PNG REQUIRED)
add_executable(example-materials unchanged/materials.cpp)
target_link_libraries(example-materials PRIVATE OpenGL::OpenGL OpenGL::EGL PNG::PNG)
