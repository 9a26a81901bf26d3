find_package(Threads REQUIRED)
find_package(SPIRV-Tools REQUIRED)
find_package(SPIRV-Tools-opt REQUIRED)
find_package(SPIRV-Tools-link REQUIRED)
find_package(glslang REQUIRED)
find_package(spirv_cross_core REQUIRED)
find_package(spirv_cross_glsl REQUIRED)
find_package(spirv_cross_msl REQUIRED)

add_executable(bench-translate corpus.cpp main.cpp peer.cpp real_glsl.cpp timing.cpp)
add_dependencies(bench-translate planish_cli)
target_compile_definitions(bench-translate PRIVATE PLANISH_OBS_DATA="${PLANISH_OBS_DATA}")
target_link_libraries(bench-translate PRIVATE
    bench_report planish::planish glslang::glslang glslang::SPIRV glslang::glslang-default-resource-limits
    spirv-cross-msl spirv-cross-glsl spirv-cross-core SPIRV-Tools-opt)
# glslang is built without RTTI.
set_source_files_properties(peer.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=vptr)
