find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(bench_report STATIC process.cpp report.cpp)
target_include_directories(bench_report PUBLIC . ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(bench_report PUBLIC fmt::fmt PRIVATE nlohmann_json::nlohmann_json)

if(LINUX)
    add_subdirectory(draws)
endif()

add_subdirectory(cache)
add_subdirectory(stutter)

if(PLANISH_BUILD_TOOLS)
    add_subdirectory(translate)
endif()

if(LINUX AND PLANISH_BUILD_GL AND PLANISH_BUILD_TOOLS)
    add_subdirectory(gl)
endif()
