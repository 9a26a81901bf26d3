planish_gl_sources(bitmaps.cpp images.cpp raster_position.cpp rectangles.cpp)
