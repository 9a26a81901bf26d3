set(planner_sources interpreter_kernels.cpp interpreter_planner.cpp interpreter_slots.cpp planner.cpp policy.cpp workload.cpp)
target_sources(planish PRIVATE ${planner_sources})
set_source_files_properties(${planner_sources} TARGET_DIRECTORY planish PROPERTIES UNITY_GROUP planner)
