set(base_sources
    bulk_copier.cpp
    digest.cpp
    file.cpp
    registers.cpp
    result.cpp
    text.cpp
    trace.cpp
    worker_pool.cpp
)
target_sources(planish_shader PRIVATE ${base_sources})
set_source_files_properties(${base_sources} TARGET_DIRECTORY planish_shader PROPERTIES UNITY_GROUP base)

find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(planish_shader SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
find_package(nlohmann_json REQUIRED)
target_link_libraries(planish_shader PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
