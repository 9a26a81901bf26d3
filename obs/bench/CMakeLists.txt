find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# Their own code is not what they time, and the two headers are slow to optimise.
add_executable(obs_scene obs_scene.cpp)
target_compile_options(obs_scene PRIVATE -O0)
target_link_libraries(obs_scene PRIVATE obs_host CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)

add_executable(bench-obs bench_obs.cpp)
target_compile_options(bench-obs PRIVATE -O0)
target_link_libraries(bench-obs PRIVATE bench_report CLI11::CLI11 nlohmann_json::nlohmann_json)
add_dependencies(bench-obs obs_scene obs-planish)
