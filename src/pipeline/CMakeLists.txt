target_sources(planish PRIVATE
    linkage.cpp
    service.cpp
)
