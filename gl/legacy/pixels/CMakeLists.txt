planish_gl_sources(accumulation.cpp bitmaps.cpp images.cpp raster_position.cpp rectangles.cpp)
planish_gl_embed(accumulation.glsl)
