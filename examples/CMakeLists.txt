find_package(glfw3 3.3 REQUIRED)

add_library(example_desktop STATIC desktop.cpp)
target_link_libraries(example_desktop PUBLIC planish::planish PRIVATE glfw)

foreach(example life scene)
    add_executable(example-${example} ${example}.cpp)
    target_compile_definitions(example-${example} PRIVATE EXAMPLES_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
    target_link_libraries(example-${example} PRIVATE example_desktop)
endforeach()
