find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL)

add_library(test_gl_fixture OBJECT gl_test.cpp)
target_compile_options(test_gl_fixture PRIVATE -O0)
target_compile_definitions(test_gl_fixture PRIVATE
    PLANISH_EGL_VENDOR="$<TARGET_FILE_DIR:planish_vendor>/egl_vendor.json")
target_link_libraries(test_gl_fixture PUBLIC planish_vendor OpenGL::OpenGL OpenGL::EGL GTest::gmock)
target_link_options(test_gl_fixture INTERFACE LINKER:--no-as-needed)

# Each file named *_test.cpp here is part of it.
file(GLOB gl_tests CONFIGURE_DEPENDS *_test.cpp)
list(FILTER gl_tests EXCLUDE REGEX /gl_test.cpp$)
planish_add_test(gl SOURCES ${gl_tests} LIBRARIES test_gl_fixture fmt::fmt)
planish_test_on_metal(gl "*")

find_package(pugixml REQUIRED)
find_file(PLANISH_GL_XML gl.xml PATHS /usr/share/khronos-api REQUIRED)
add_library(gl_registry OBJECT registry/registry.cpp)
target_compile_options(gl_registry PRIVATE -O0)
target_compile_definitions(gl_registry PRIVATE PLANISH_GL_XML="${PLANISH_GL_XML}")
target_include_directories(gl_registry PUBLIC ..)
target_link_libraries(gl_registry PRIVATE pugixml::pugixml)
planish_add_test(gl-registry SOURCES registry/registry_test.cpp LIBRARIES gl_registry test_gl_fixture)

find_package(PkgConfig REQUIRED)
pkg_check_modules(libffi REQUIRED IMPORTED_TARGET libffi)
add_executable(fuzz-gl fuzz/arguments.cpp fuzz/main.cpp fuzz/scene.cpp)
target_compile_options(fuzz-gl PRIVATE -O0)
set_target_properties(fuzz-gl PROPERTIES UNITY_BUILD ON)
target_link_libraries(fuzz-gl PRIVATE gl_registry PkgConfig::libffi OpenGL::OpenGL OpenGL::EGL fmt::fmt)

if(PLANISH_BUILD_TOOLS)
    # The environment of a program that is not ours. It lacks AddressSanitizer's runtime, and has leaks of its own.
    set(foreign_preload "LD_PRELOAD=")
    set(foreign_options "ASAN_OPTIONS=detect_leaks=0")
    if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=address")
        execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libasan.so
            OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
        string(APPEND foreign_preload "${runtime}:libstdc++.so.6")
    endif()

    add_subdirectory(windows)
    add_test(NAME gl.fuzz COMMAND planish_cli launch $<TARGET_FILE:fuzz-gl> 1 6)
    set_tests_properties(gl.fuzz PROPERTIES TIMEOUT 300 ENVIRONMENT "PLANISH_CACHE=off;PLANISH_VALIDATE=abort")

    find_path(PLANISH_PIGLIT bin/shader_runner PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/piglit REQUIRED)
    set(piglit_variables PIGLIT_PLATFORM=surfaceless_egl PIGLIT_SOURCE_DIR=${PLANISH_PIGLIT}
        ${foreign_preload} ${foreign_options})
    file(STRINGS piglit_sample.txt piglit_commands REGEX "^[^#]")
    foreach(line IN LISTS piglit_commands)
        separate_arguments(words UNIX_COMMAND "${PLANISH_PIGLIT}/bin/${line}")
        string(MAKE_C_IDENTIFIER "${line}" name)
        add_test(NAME gl.piglit.${name} COMMAND planish_cli launch -- ${words} WORKING_DIRECTORY ${PLANISH_PIGLIT})
        set_tests_properties(gl.piglit.${name} PROPERTIES TIMEOUT 120 PASS_REGULAR_EXPRESSION "\"result\": \"pass\""
            ENVIRONMENT "${piglit_variables};PLANISH_CACHE=off;PLANISH_VALIDATE=abort")
    endforeach()
endif()
