target_sources(planish PRIVATE
    compiler.cpp
    linkage.cpp
    prewarmer.cpp
    service.cpp
    stall_log.cpp
)
