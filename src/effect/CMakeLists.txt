# Reading an effect's states needs no GPU.
target_sources(planish_shader PRIVATE
    decode_pass.cpp
    decode_sampler.cpp
    find_technique.cpp
    state_block.cpp
)
target_sources(planish PRIVATE
    effect.cpp
    prepare.cpp
)
