find_package(CLI11 REQUIRED)
find_package(OpenGL REQUIRED COMPONENTS OpenGL EGL)

add_library(bench_frame_timer MODULE frame_timer.cpp)
target_link_libraries(bench_frame_timer PRIVATE OpenGL::EGL ${CMAKE_DL_LIBS})

add_executable(bench-gl-legacy legacy_draws.cpp)
target_link_libraries(bench-gl-legacy PRIVATE bench_report OpenGL::OpenGL OpenGL::EGL)

add_executable(bench-gl driver.cpp main.cpp replay.cpp)
target_link_libraries(bench-gl PRIVATE bench_report CLI11::CLI11)
add_dependencies(bench-gl bench_frame_timer bench-gl-legacy planish_cli)
