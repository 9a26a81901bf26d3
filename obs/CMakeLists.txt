# Everything in this folder is GPL-2.0-or-later, as libobs is, and uses only Planish's public headers.
add_library(obs_module OBJECT
    module/buffers.cpp
    module/device.cpp
    module/draw.cpp
    module/program.cpp
    module/shaders.cpp
    module/state.cpp
    module/swap_chain.cpp
    module/textures.cpp
)
target_compile_definitions(obs_module PRIVATE PLANISH_VERSION="${PROJECT_VERSION}")
# Its pkg-config file has flags that only a C compiler takes. A version given here would refuse every later major one.
find_package(libobs CONFIG REQUIRED)
target_link_libraries(obs_module PUBLIC planish::planish OBS::libobs)
if(APPLE)
    if(libobs_VERSION VERSION_LESS 32)
        message(FATAL_ERROR "On a Mac the OBS renderer needs OBS 32 or later, and this is ${libobs_VERSION}")
    endif()
    target_sources(obs_module PRIVATE module/macos.cpp)
    target_link_libraries(obs_module PUBLIC objc "-framework CoreFoundation" "-framework IOSurface")
else()
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(obs_x11 REQUIRED IMPORTED_TARGET x11 xcb xcb-shm)
    pkg_check_modules(obs_egl REQUIRED IMPORTED_TARGET egl)
    target_sources(obs_module PRIVATE module/gl_context.cpp module/linux.cpp)
    target_link_libraries(obs_module PUBLIC PkgConfig::obs_egl PkgConfig::obs_x11)
    # libobs exports many of the module's names. It also unloads the module, while drivers still hold its callbacks.
    target_link_options(obs_module INTERFACE LINKER:-Bsymbolic LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
endif()

add_library(obs-planish MODULE)
target_link_libraries(obs-planish PRIVATE obs_module)

if(NOT LINUX)
    return()
endif()

# OBS asks for its renderer by one fixed name: libobs-opengl.so.1 in 29, libobs-opengl.so.30 from 30 on, and
# libobs-opengl.so.0 in Debian's 32. The launcher puts this folder first on the library path.
set(renderer_links ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/planish-obs)
file(MAKE_DIRECTORY ${renderer_links})
foreach(suffix IN ITEMS "" .0 .1 .30)
    file(CREATE_LINK ../libobs-planish.so ${renderer_links}/libobs-opengl.so${suffix} SYMBOLIC)
endforeach()
configure_file(planish-obs ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/planish-obs COPYONLY)

if(PLANISH_BUILD_TESTS OR PLANISH_BUILD_BENCHMARKS)
    add_subdirectory(host)
endif()
if(PLANISH_BUILD_BENCHMARKS)
    add_subdirectory(bench)
endif()
if(PLANISH_BUILD_TESTS)
    add_subdirectory(tests)
endif()
