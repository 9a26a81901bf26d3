find_package(GTest REQUIRED)
find_package(fmt REQUIRED)
include(GoogleTest)

# planish_add_test(NAME SOURCES ... [LIBRARIES ...]) builds bin/test-NAME and lists its cases as NAME.Suite.Case.
function(planish_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
    add_executable(test-${name} ${arg_SOURCES})
    # Test code gains nothing from the optimiser, and one batch reads GoogleTest's headers once.
    target_compile_options(test-${name} PRIVATE -O0)
    set_target_properties(test-${name} PROPERTIES UNITY_BUILD ON)
    target_include_directories(test-${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
    target_compile_definitions(test-${name} PRIVATE PLANISH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_link_libraries(test-${name} PRIVATE ${arg_LIBRARIES} fmt::fmt GTest::gmock GTest::gtest_main)
    gtest_discover_tests(test-${name} TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

add_subdirectory(base)
add_subdirectory(shader_test)
add_subdirectory(shader)
add_subdirectory(effect)
if(PLANISH_BUILD_TOOLS)
    add_subdirectory(cli)
endif()
