find_package(GTest REQUIRED)
find_package(fmt REQUIRED)
include(GoogleTest)

add_library(test_environment OBJECT support/environment.cpp)

# planish_add_test(NAME SOURCES ... [LIBRARIES ...]) builds bin/test-NAME and lists its cases as NAME.Suite.Case.
function(planish_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
    add_executable(test-${name} ${arg_SOURCES})
    # Test code gains nothing from the optimiser, and one batch reads GoogleTest's headers once.
    target_compile_options(test-${name} PRIVATE -O0)
    set_target_properties(test-${name} PROPERTIES UNITY_BUILD ON)
    target_include_directories(test-${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
    target_compile_definitions(test-${name} PRIVATE PLANISH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_link_libraries(test-${name} PRIVATE ${arg_LIBRARIES} test_environment fmt::fmt GTest::gmock GTest::gtest_main)
    gtest_discover_tests(test-${name} TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST
        PROPERTIES TIMEOUT 300 ENVIRONMENT "TSAN_OPTIONS=suppressions='${PROJECT_SOURCE_DIR}/tests/tsan.supp'")
endfunction()

# The simulator's GPU for each Metal back end. Metal 3 gets the one with the tighter limits.
set(simulated_gpu_metal3 PLANISH_SIMULATOR_GPU=mac2)
set(simulated_gpu_metal4 PLANISH_SIMULATOR_GPU=metal4)

# planish_test_on_metal(NAME FILTER) runs some of bin/test-NAME again, as NAME.metal3 and NAME.metal4.
function(planish_test_on_metal name filter)
    target_link_libraries(test-${name} PRIVATE $<TARGET_NAME_IF_EXISTS:metal_simulator>)
    foreach(backend IN LISTS simulated_backends)
        add_test(NAME ${name}.${backend} COMMAND test-${name} --gtest_brief=1 --gtest_filter=${filter})
        set_tests_properties(${name}.${backend} PROPERTIES TIMEOUT 600
            ENVIRONMENT "PLANISH_TEST_BACKEND=${backend};${simulated_gpu_${backend}}")
    endforeach()
endfunction()

# Engines build with neither exceptions nor RTTI, so the public headers must too.
file(GLOB public_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/planish/*.h)
list(JOIN public_headers "\"\n#include \"" public_headers)
file(CONFIGURE OUTPUT public_headers.cpp CONTENT "#include \"${public_headers}\"\n")
add_library(public_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/public_headers.cpp)
target_include_directories(public_headers PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(public_headers PRIVATE -fno-exceptions -fno-rtti)

if(LINUX)
    set(simulated_backends metal3 metal4)
    add_subdirectory(metal_simulator)
endif()
add_subdirectory(base)
add_subdirectory(fuzz)
add_subdirectory(hlsl)
add_subdirectory(shader_test)
add_subdirectory(shader)
add_subdirectory(effect)
add_subdirectory(bundle)
if(PLANISH_BUILD_TOOLS)
    add_subdirectory(cli)
endif()
add_subdirectory(backend/metal)
add_subdirectory(context)
add_subdirectory(docs)
add_subdirectory(glsl)
add_subdirectory(pipeline/cache)
add_subdirectory(pipeline)
add_subdirectory(present)
if(PLANISH_BUILD_EXAMPLES AND LINUX)
    add_subdirectory(examples)
endif()
