find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)

planish_add_test(cli
    SOURCES bundle_test.cpp cache_test.cpp check_test.cpp compile_test.cpp diff_test.cpp doctor_test.cpp glsl_test.cpp
        render_test.cpp watch_test.cpp windows_files_test.cpp
    LIBRARIES planish::shader nlohmann_json::nlohmann_json PNG::PNG)
if(LINUX)
    target_sources(test-cli PRIVATE obs_test.cpp)  # It reads the effects that Debian's OBS installs.
endif()
add_dependencies(test-cli planish_cli)
target_compile_definitions(test-cli PRIVATE
    PLANISH_COMMAND="$<TARGET_FILE:planish_cli>" PLANISH_OBS_DATA="${PLANISH_OBS_DATA}")
if(TARGET metal_simulator)
    add_dependencies(test-cli metal_simulator)
    target_link_libraries(test-cli PRIVATE test_displays)
    target_compile_definitions(test-cli PRIVATE PLANISH_SIMULATOR_LIBRARY="$<TARGET_FILE:metal_simulator>")
endif()
