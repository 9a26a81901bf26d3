target_sources(planish_shader PRIVATE
    bulk_copier.cpp
    digest.cpp
    file.cpp
    result.cpp
    text.cpp
    worker_pool.cpp
)

find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
target_include_directories(planish_shader SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
