# Reading an effect's states needs no GPU.
set(state_sources
    decode_pass.cpp
    decode_sampler.cpp
    find_technique.cpp
    state_block.cpp
)
target_sources(planish_shader PRIVATE ${state_sources})
set_source_files_properties(${state_sources} TARGET_DIRECTORY planish_shader PROPERTIES UNITY_GROUP effect_states)
set(effect_sources
    effect.cpp
    prepare.cpp
)
target_sources(planish PRIVATE ${effect_sources})
set_source_files_properties(${effect_sources} TARGET_DIRECTORY planish PROPERTIES UNITY_GROUP effect)
