find_package(Boost REQUIRED COMPONENTS context)
find_program(PLANISH_MSL_CLANG clang-19 REQUIRED DOC "Compiles MSL for the Metal simulator")
find_program(PLANISH_MSL_LINKER ld REQUIRED DOC "Links MSL for the Metal simulator")

set(flags ${CMAKE_CURRENT_SOURCE_DIR}/stdlib/clang.flags)
set(precompiled_header ${CMAKE_CURRENT_BINARY_DIR}/metal_stdlib.pch)
set(cache ${CMAKE_CURRENT_BINARY_DIR}/cache)
file(GLOB stdlib CONFIGURE_DEPENDS stdlib/*)
add_custom_command(OUTPUT ${precompiled_header}
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${cache}
    COMMAND ${PLANISH_MSL_CLANG} -cc1 @${flags} -emit-pch ${CMAKE_CURRENT_SOURCE_DIR}/stdlib/metal_stdlib
            -o ${precompiled_header}
    DEPENDS ${stdlib} intrinsics.h ${PLANISH_MSL_CLANG}
    COMMENT "Precompiling the stand-in metal_stdlib" VERBATIM)

# Shared, because every compiled shader links to it for its intrinsics.
add_library(metal_simulator_msl SHARED ${precompiled_header}
    driver_faults.cpp entry_point.cpp execution.cpp library.cpp lint.cpp outline.cpp rewrite.cpp tokens.cpp toolchain.cpp)
set_target_properties(metal_simulator_msl PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 CXX_VISIBILITY_PRESET default)
target_include_directories(metal_simulator_msl PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(metal_simulator_msl PUBLIC planish::shader PRIVATE Boost::context fmt::fmt xxhash ${CMAKE_DL_LIBS})
# It runs for every quad, so it is optimised in every build. The sanitizers cannot follow its changes of stack.
target_compile_options(metal_simulator_msl PRIVATE -O1 -fno-sanitize=all)
# Shaders find the C library's mathematics, and libgcc's conversions of halves, through this library.
target_link_options(metal_simulator_msl PRIVATE LINKER:--no-as-needed)
target_compile_definitions(metal_simulator_msl PRIVATE
    AIR_CLANG="${PLANISH_MSL_CLANG}" AIR_LINKER="${PLANISH_MSL_LINKER}" AIR_FLAGS="@${flags}" AIR_CACHE="${cache}"
    AIR_PRECOMPILED_HEADER="${precompiled_header}" AIR_SELF="$<TARGET_FILE:metal_simulator_msl>")

planish_add_test(msl
    SOURCES tests/driver_faults_test.cpp tests/execution_test.cpp tests/refusals_test.cpp tests/translated_test.cpp tests/values_test.cpp
    LIBRARIES metal_simulator_msl)
target_compile_definitions(test-msl PRIVATE PLANISH_OBS_DATA="${PLANISH_OBS_DATA}")
planish_add_test(random-msl SOURCES tests/random_test.cpp LIBRARIES metal_simulator_msl random_shaders)
