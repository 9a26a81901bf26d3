pkg_check_modules(window_systems REQUIRED IMPORTED_TARGET glx x11 wayland-egl)
planish_add_test(gl-windows SOURCES egl_window_test.cpp launch_test.cpp glx_test.cpp
    LIBRARIES test_gl_fixture test_displays PkgConfig::window_systems)
target_compile_definitions(test-gl-windows PRIVATE
    PLANISH_COMMAND="$<TARGET_FILE:planish_cli>" PLANISH_OPENGL="$<TARGET_FILE:planish_vendor>")
# libglvnd opens its GLX vendor by name, and only this older kind of search path reaches a library's own dlopen.
target_link_options(test-gl-windows PRIVATE LINKER:--disable-new-dtags)
add_dependencies(test-gl-windows planish_cli)
target_compile_definitions(test-gl-windows PRIVATE
    FOREIGN_PRELOAD="${foreign_preload}" FOREIGN_OPTIONS="${foreign_options}")
