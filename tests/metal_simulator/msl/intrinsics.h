/// What compiled shaders call on the host. Both the host's compiler and the stand-in metal_stdlib read this file, so
/// it includes nothing. Textures and buffers cross as addresses, which belong to no address space.
#pragma once

extern "C" {

/// Laid out as air::Sampler.
struct AirSampler {
    unsigned char address[3], min_filter, mag_filter, mip_filter, compare, border, normalized;
    unsigned max_anisotropy;
    float min_lod, max_lod, lod_bias;
};

enum AirLod { air_lod_implicit, air_lod_level, air_lod_gradient };
enum AirFilter { air_filter_sample, air_filter_gather, air_filter_lod };

struct AirLookup {
    float at[4], dx[4], dy[4];
    int offset[4];
    unsigned layer, component;
    AirLod lod;
    float level, bias, min_lod, reference;
    bool compares, is_cube;
};

/// Laid out as air::TexelAddress.
struct AirTexel {
    unsigned at[3], layer, level, sample;
};

enum AirQuery { air_width, air_height, air_depth, air_levels, air_array_size, air_samples };

unsigned long air_buffer(unsigned index);
unsigned long air_texture(unsigned index);
void air_sampler(unsigned index, AirSampler* sampler);
/// Copies the constant's `size` bytes, and tells whether it has a value.
bool air_function_constant(unsigned index, void* value, unsigned size);

/// `line` is the caller's. Lanes of a quad that have gone separate ways meet again by it.
void air_filter(unsigned long texture, const AirSampler* sampler, const AirLookup* lookup, AirFilter filter, int line,
                void* result);
void air_read(unsigned long texture, const AirTexel* texel, bool is_buffer, void* result);
void air_write(unsigned long texture, const AirTexel* texel, const void* value);
unsigned air_query(unsigned long texture, AirQuery query, unsigned level);

float air_derivative(float value, bool along_y, int line);
/// An input, given at the pixel's centre, at another place in the pixel.
float air_interpolate(float value, bool perspective, float x, float y, int line);
unsigned air_coverage();
void air_discard();
bool air_is_helper();
unsigned air_sample_count();
void air_barrier();

/// The address of a function that is linked to the code that is being loaded, or zero.
unsigned long air_linked_function(const char* name);
unsigned long air_payload();
unsigned long air_mesh_vertex(unsigned index);
void air_mesh_index(unsigned at, unsigned index);
void air_mesh_primitives(unsigned count, unsigned corners);
void air_mesh_grid(unsigned x, unsigned y, unsigned z);
/// Reads or writes one pixel of the tile: four words for each of the function's colours, by their indices.
void air_imageblock(unsigned x, unsigned y, bool writes, void* colors);
}
