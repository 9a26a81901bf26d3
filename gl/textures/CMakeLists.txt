planish_gl_sources(
    buffer_texture.cpp clear_image.cpp compressed_image.cpp copy_image.cpp copy_tex_image.cpp definition.cpp image_units.cpp
    immutable.cpp lent_slices.cpp mipmaps.cpp parameters.cpp sampler.cpp sampler_cache.cpp sampling.cpp storage.cpp sub_image.cpp
    targets.cpp tex_image.cpp texture.cpp units.cpp)
