find_package(fmt REQUIRED)
find_package(GTest REQUIRED)
pkg_check_modules(obs_test_x11 REQUIRED IMPORTED_TARGET xcb-composite)

planish_add_test(obs
    SOURCES contract_test.cpp gallery.cpp graphics_test.cpp scene_test.cpp x11_test.cpp
    LIBRARIES obs_host PkgConfig::obs_test_x11 ${CMAKE_DL_LIBS})
target_compile_definitions(test-obs PRIVATE
    PLANISH_SIMULATOR="$<TARGET_FILE:metal_simulator>"
    PLANISH_OBS_MODULE="$<TARGET_FILE:obs-planish>" PLANISH_OBS_LAUNCHER="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/planish-obs")
add_dependencies(test-obs obs-planish metal_simulator)
