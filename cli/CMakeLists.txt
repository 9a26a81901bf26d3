find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_package(Threads REQUIRED)

# The tests' compile-msl calls Apple's compiler as the command does.
add_library(planish_metal_toolchain STATIC metal_toolchain.cpp)
target_include_directories(planish_metal_toolchain PUBLIC .)
target_link_libraries(planish_metal_toolchain PRIVATE planish::shader fmt::fmt)

add_executable(planish_cli
    cache.cpp
    check.cpp
    compile.cpp
    depfile.cpp
    diff.cpp
    doctor/basic_checks.cpp
    doctor/doctor.cpp
    doctor/emulation_checks.cpp
    doctor/examination.cpp
    doctor/fault_checks.cpp
    doctor/metal_checks.cpp
    doctor/results.cpp
    doctor/stutter_checks.cpp
    doctor/window_check.cpp
    effect_filter.cpp
    file_watch.cpp
    glsl_filter.cpp
    json.cpp
    launch.cpp
    main.cpp
    metal_library.cpp
    netpbm_file.cpp
    output.cpp
    picture_difference.cpp
    picture_texture.cpp
    png_file.cpp
    porting_report.cpp
    progress_bar.cpp
    render.cpp
    shader_file.cpp
    shader_search.cpp
    uniform_value.cpp
)
add_executable(planish::command ALIAS planish_cli)
set_target_properties(planish_cli PROPERTIES OUTPUT_NAME planish)
target_compile_definitions(planish_cli PRIVATE PLANISH_VERSION="${PROJECT_VERSION}")
target_link_libraries(planish_cli PRIVATE
    planish::planish planish_metal_toolchain
    CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json PNG::PNG Threads::Threads ${CMAKE_DL_LIBS})

# planish launch finds OpenGL by a path from itself, so the installed tree can be moved.
include(GNUInstallDirs)
file(RELATIVE_PATH programs_to_gl ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/planish)
set_source_files_properties(launch.cpp PROPERTIES
    COMPILE_DEFINITIONS PLANISH_GL_INSTALLED_FOLDER="${programs_to_gl}" SKIP_PRECOMPILE_HEADERS ON)

if(APPLE)
    # Only a program with a bundle identifier writes Metal's archives, which doctor is to try.
    target_link_options(planish_cli PRIVATE LINKER:-sectcreate,__TEXT,__info_plist,${CMAKE_CURRENT_SOURCE_DIR}/Info.plist)
endif()

# SPIRV-Cross spends a quarter of its time in glibc's allocator. Sanitizers, in Debug, bring their own.
find_package(mimalloc QUIET)
if(LINUX AND mimalloc_FOUND AND CMAKE_BUILD_TYPE STREQUAL "Release")
    target_sources(planish_cli PRIVATE allocation.cpp)
    target_link_libraries(planish_cli PRIVATE mimalloc)
endif()
