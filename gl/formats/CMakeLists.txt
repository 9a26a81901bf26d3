planish_gl_sources(
    block_encoder.cpp client_image.cpp combinations.cpp internal_format.cpp pixel_layout.cpp pixel_operations.cpp
    pixel_transfer.cpp row_converter.cpp sample_counts.cpp stored_texels.cpp)
