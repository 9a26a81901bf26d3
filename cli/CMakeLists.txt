find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_package(Threads REQUIRED)

add_executable(planish_cli
    cache.cpp
    check.cpp
    compile.cpp
    depfile.cpp
    doctor.cpp
    glsl_filter.cpp
    json.cpp
    known_answers.cpp
    main.cpp
    metal_library.cpp
    metal_toolchain.cpp
    output.cpp
    picture_texture.cpp
    png_file.cpp
    render.cpp
    shader_file.cpp
)
add_executable(planish::command ALIAS planish_cli)
set_target_properties(planish_cli PROPERTIES OUTPUT_NAME planish)
target_compile_definitions(planish_cli PRIVATE PLANISH_VERSION="${PROJECT_VERSION}")
target_link_libraries(planish_cli PRIVATE
    planish::planish CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json PNG::PNG Threads::Threads)
