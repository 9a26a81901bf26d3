planish_compiler_phase(tree
    block_layout.cpp builder.cpp conversions.cpp fold.cpp intrinsics.cpp symbols.cpp type.cpp
)
