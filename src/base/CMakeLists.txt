target_sources(planish_shader PRIVATE
    file.cpp
    result.cpp
    text.cpp
    worker_pool.cpp
)
