planish_gl_sources(
    buffer_texture.cpp image_units.cpp sampler_cache.cpp sampling.cpp storage.cpp targets.cpp texture.cpp units.cpp)
