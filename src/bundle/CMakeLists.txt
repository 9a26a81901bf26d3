target_sources(planish PRIVATE build.cpp)
