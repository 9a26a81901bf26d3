target_sources(planish_shader PRIVATE
    bulk_copier.cpp
    file.cpp
    result.cpp
    text.cpp
    worker_pool.cpp
)
