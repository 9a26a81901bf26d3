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
    set_target_properties(planish_vendor PROPERTIES OUTPUT_NAME EGL_planish EXPORT_NAME opengl SUFFIX .so.0
        LIBRARY_OUTPUT_DIRECTORY ${folder} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/vendor.map)
    configure_file(egl_vendor.json ${folder}/egl_vendor.json COPYONLY)
    file(CREATE_LINK libEGL_planish.so.0 ${folder}/libGLX_planish.so.0 SYMBOLIC)
    set(libraries planish_vendor)
elseif(APPLE)
    # These have the names and the windows of ANGLE's libraries, which toolkits already know how to load.
    add_library(planish_apple_egl SHARED egl/apple_platform.cpp surface/apple_layer.cpp)
    target_link_libraries(planish_apple_egl PRIVATE planish_gl planish_egl)
    target_link_options(planish_apple_egl PRIVATE LINKER:-exported_symbol,_egl*)

    # Every function of Khronos's headers that has no vendor's suffix.
    set(functions "")
    foreach(header GL/gl.h GL/glext.h GLES3/gl32.h)
        file(READ ${PLANISH_KHRONOS_INCLUDE_DIR}/${header} text)
        string(REGEX MATCHALL "APIENTRY +gl[A-Za-z0-9_]+" found "${text}")
        list(APPEND functions ${found})
    endforeach()
    list(FILTER functions EXCLUDE REGEX "[A-Z][A-Z]$")
    list(TRANSFORM functions REPLACE "APIENTRY +(.+)" "PLANISH_EXPORT(\\1)")
    list(REMOVE_DUPLICATES functions)
    list(JOIN functions "\n" functions)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/gl/exported_functions.inc CONTENT "${functions}\n")

    add_library(planish_apple_gles SHARED egl/apple_exports.cpp)
    target_include_directories(planish_apple_gles PRIVATE ${PROJECT_BINARY_DIR}/embedded)
    target_include_directories(planish_apple_gles SYSTEM PRIVATE ${PLANISH_KHRONOS_INCLUDE_DIR})
    target_link_libraries(planish_apple_gles PRIVATE planish_apple_egl)

    set_target_properties(planish_apple_egl PROPERTIES OUTPUT_NAME EGL EXPORT_NAME EGL)
    set_target_properties(planish_apple_gles PROPERTIES OUTPUT_NAME GLESv2 EXPORT_NAME GLESv2)
    set(libraries planish_apple_egl planish_apple_gles)
    set_target_properties(${libraries} PROPERTIES
        LIBRARY_OUTPUT_DIRECTORY ${folder} INSTALL_RPATH "@loader_path;${CMAKE_BUILD_RPATH}")
endif()
set(planish_gl_libraries ${libraries} PARENT_SCOPE)
