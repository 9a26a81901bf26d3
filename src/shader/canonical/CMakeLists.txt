target_sources(planish_shader PRIVATE
    canonical.cpp dead_code.cpp flow.cpp forms.cpp generic.cpp interface.cpp module.cpp schedule.cpp write.cpp
)
