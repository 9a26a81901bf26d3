find_package(CLI11 REQUIRED)

add_executable(bench-stutter game.cpp machine.cpp main.cpp run.cpp script.cpp shaders.cpp)
target_link_libraries(bench-stutter PRIVATE
    planish::planish bench_report CLI11::CLI11 nlohmann_json::nlohmann_json $<TARGET_NAME_IF_EXISTS:metal_simulator>)

if(PLANISH_BUILD_TESTS)
    find_package(GTest REQUIRED)
    planish_add_test(stutter-script SOURCES script.cpp shaders.cpp ${PROJECT_SOURCE_DIR}/tests/bench/script_test.cpp
        LIBRARIES planish::shader)
    target_include_directories(test-stutter-script PRIVATE .)
    add_test(NAME bench-stutter.DrawsThePeersPictures
        COMMAND bench-stutter --frames 3 --height 36 --loading 0 --made draw --start warm)
endif()
