planish_add_test(present
    SOURCES color_conversion_test.cpp mailbox_test.cpp presenter_test.cpp refresh_clock_test.cpp
    LIBRARIES planish::planish)
if(NOT LINUX)
    return()
endif()

find_package(PkgConfig REQUIRED)
find_package(Vulkan REQUIRED)
pkg_check_modules(displays REQUIRED IMPORTED_TARGET x11-xcb xcb wayland-client)
pkg_get_variable(scanner wayland-scanner wayland_scanner)
pkg_get_variable(protocols wayland-protocols pkgdatadir)
set(xdg_shell ${protocols}/stable/xdg-shell/xdg-shell.xml)
# Made while configuring, so that clang-tidy finds them without a build.
if(NOT EXISTS ${CMAKE_CURRENT_BINARY_DIR}/xdg-shell.inc)
    execute_process(COMMAND ${scanner} client-header ${xdg_shell} ${CMAKE_CURRENT_BINARY_DIR}/xdg-shell.h COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND ${scanner} private-code ${xdg_shell} ${CMAKE_CURRENT_BINARY_DIR}/xdg-shell.inc COMMAND_ERROR_IS_FATAL ANY)
endif()

add_library(test_displays STATIC child_process.cpp weston.cpp x_server.cpp)
target_compile_options(test_displays PRIVATE -O0)
set_target_properties(test_displays PROPERTIES UNITY_BUILD ON)
target_include_directories(test_displays PUBLIC ${PROJECT_SOURCE_DIR}/include ..)
target_include_directories(test_displays SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(test_displays PRIVATE fmt::fmt PkgConfig::displays ${CMAKE_DL_LIBS})

target_sources(test-present PRIVATE window_test.cpp)
target_link_libraries(test-present PRIVATE test_displays Vulkan::Headers)
planish_test_on_metal(present "Windows.*:ColorConversion.*")
