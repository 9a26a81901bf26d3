find_package(CLI11 REQUIRED)
find_package(SPIRV-Tools REQUIRED)

# Reading test files and judging probes need only Planish's headers.
add_library(shader_test_scripts STATIC
    condition.cpp
    piglit_file.cpp
    probe.cpp
    scanner.cpp
    vkd3d_directives.cpp
    vkd3d_reader.cpp
)
target_include_directories(shader_test_scripts PUBLIC ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(shader_test_scripts PUBLIC fmt::fmt)

add_executable(shader-test
    compile.cpp
    main.cpp
    piglit_compile.cpp
    piglit_runner.cpp
    piglit_textures.cpp
    piglit_uniforms.cpp
    renderer.cpp
    report.cpp
    runner.cpp
)
target_include_directories(shader-test PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(shader-test PRIVATE shader_test_scripts planish::planish CLI11::CLI11 ${planish_spirv_tools})
target_link_libraries(shader-test PRIVATE $<TARGET_NAME_IF_EXISTS:metal_simulator>)
# Its time goes to the library and the driver.
set_source_files_properties(main.cpp piglit_runner.cpp renderer.cpp runner.cpp PROPERTIES COMPILE_OPTIONS -O0)

planish_add_test(shader-test SOURCES probe_test.cpp vkd3d_reader_test.cpp LIBRARIES shader_test_scripts)

add_test(NAME shader-test.cases COMMAND shader-test --validate ${PROJECT_SOURCE_DIR}/tests/cases)

add_test(NAME shader-test.cases.interpreted
    COMMAND shader-test --validate --force-interpreter ${PROJECT_SOURCE_DIR}/tests/cases)

add_test(NAME shader-test.reports-failures COMMAND shader-test --validate ${CMAKE_CURRENT_SOURCE_DIR}/faulty.shader_test)
set_tests_properties(shader-test.reports-failures PROPERTIES PASS_REGULAR_EXPRESSION
    ":3: failed.*:6: failed.*:11: failed.*:18: failed.*:20: failed.*:21: failed.*\n1 passed, 6 failed, 1 skipped")

set(vkd3d_suite ${PROJECT_SOURCE_DIR}/../shared/hlsl-tests)
if(EXISTS ${vkd3d_suite})
    add_test(NAME shader-test.vkd3d
        COMMAND shader-test --validate --known-faults ${CMAKE_CURRENT_SOURCE_DIR}/known_faults.txt ${vkd3d_suite})
endif()

# Each new shader costs the simulator a run of clang, and both back ends compile the same text, so the two run in turn.
foreach(backend IN LISTS simulated_backends)
    set(tests shader-test.cases.${backend})
    add_test(NAME ${tests} COMMAND shader-test --backend ${backend} ${PROJECT_SOURCE_DIR}/tests/cases)
    if(EXISTS ${vkd3d_suite})
        list(APPEND tests shader-test.vkd3d.${backend})
        add_test(NAME shader-test.vkd3d.${backend} COMMAND shader-test --backend ${backend}
            --known-faults ${CMAKE_CURRENT_SOURCE_DIR}/known_faults.txt ${vkd3d_suite})
    endif()
    set_tests_properties(${tests} PROPERTIES ENVIRONMENT ${simulated_gpu_${backend}} RESOURCE_LOCK msl_cache)
endforeach()
