# The shared libraries that programs load. They have a folder of their own, which planish launch puts on the search path.
set(folder ${PROJECT_BINARY_DIR}/lib/planish)

add_library(planish_egl OBJECT
    egl/config.cpp egl/context.cpp egl/display.cpp egl/functions.cpp egl/image.cpp egl/surface.cpp egl/sync.cpp)
target_link_libraries(planish_egl PUBLIC planish_gl)
set_target_properties(planish_egl PROPERTIES UNITY_BUILD ON)

if(LINUX)
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(planish_x11 REQUIRED IMPORTED_TARGET libglvnd x11 x11-xcb xcb xcb-shm)

    add_library(planish_glx OBJECT glx/config.cpp glx/context.cpp glx/display.cpp glx/drawable.cpp glx/font.cpp glx/vendor.cpp)
    target_link_libraries(planish_glx PUBLIC planish_gl PkgConfig::planish_x11)
    target_compile_definitions(planish_glx PRIVATE
        PLANISH_VERSION_NUMBERS=${PROJECT_VERSION_MAJOR},${PROJECT_VERSION_MINOR},${PROJECT_VERSION_PATCH})
    set_target_properties(planish_glx PROPERTIES UNITY_BUILD ON)

    # One library is libglvnd's vendor for both EGL and GLX, so that a process has one device.
    add_library(planish_vendor SHARED
        egl/linux_platforms.cpp egl/vendor.cpp surface/wayland_window.cpp surface/x11.cpp surface/x11_drawable.cpp)
    target_link_libraries(planish_vendor PRIVATE planish_gl planish_egl planish_glx)
    # It has threads and exit handlers, so it must outlast dlclose.
    target_link_options(planish_vendor PRIVATE
        LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/vendor.map LINKER:-z,nodelete LINKER:--as-needed)
    set_target_properties(planish_vendor PROPERTIES OUTPUT_NAME EGL_planish SUFFIX .so.0
        LIBRARY_OUTPUT_DIRECTORY ${folder} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/vendor.map)
    configure_file(egl_vendor.json ${folder}/egl_vendor.json COPYONLY)
    file(CREATE_LINK libEGL_planish.so.0 ${folder}/libGLX_planish.so.0 SYMBOLIC)
endif()
