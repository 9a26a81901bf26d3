// The interpreter: its way to textures, buffers and vertices, the loop that executes bytecode, and its entry points.
// interface.cpp defines the constants and the names in capitals, and wiring.h describes these structs.

cbuffer Bytecode : register(b0) { uint4 rows[row_count]; };
static uint register_file[register_count];

struct TextureWire {
    uint4 size;
    float3 texel;
    uint unit;
    uint layer_mask;
    uint3 padding;
};

struct AttributeWire {
    uint registers, buffer, offset, stride;
    uint instance_step, encoding, first_bits, widths;
    uint bytes, elements;
    float scale;
    uint padding;
};

cbuffer Wiring : register(b1) {
    uint4 input_registers[12];
    uint4 output_registers[12];
    uint4 buffer_sizes[8];
    uint4 group_size, groups;
    TextureWire textures[16];
    uint id_registers, base_vertex, base_instance, attribute_count;
    AttributeWire attributes[32];
};

RESOURCES

static const uint op_count = 16;

uint4 access_texture(uint op, uint use, uint4 coordinate, uint4 a, uint4 b, int3 offset) {
    uint4 result = 0;
    if (op == texture_size) {
        result = textures[use].size;
        result.xyz = textures[use].texel != 0 ? max(result.xyz >> a.x, 1) : result.xyz;
        return result;
    }
    coordinate.z &= textures[use].layer_mask;
    int4 texel = asint(coordinate) + int4(offset, 0);
    float4 uv = asfloat(coordinate);
    [branch] if (any(offset)) uv.xyz += offset * textures[use].texel;
    float4 value = asfloat(a);
    switch (textures[use].unit * op_count + op) {
        ACCESSES
    default: break;
    }
    return result;
}

uint buffer_words(uint use) {
    return buffer_sizes[use / 4][use % 4];
}

uint load_word(uint use, uint word) {
    uint result = 0;
#define LOAD(from) result = from[word]
    switch (use) {
        LOADS
    default: break;
    }
#undef LOAD
    return result;
}

uint4 pull_words(uint use, uint4 words) {
    uint4 result = 0;
#define LOAD(from) result = uint4(from[words.x], from[words.y], from[words.z], from[words.w])
    switch (use) {
        LOADS
    default: break;
    }
#undef LOAD
    return result;
}

// The order of Encoding in input_conversion.h.
static const uint encoding_float32 = 0, encoding_uint = 1, encoding_sint = 2, encoding_unorm = 3, encoding_snorm = 4,
                  encoding_srgb = 5, encoding_small_float = 6, encoding_shared_exponent = 7,
                  encoding_uscaled = 8, encoding_sscaled = 9;

uint4 bytes_of(uint word) {
    return word >> uint4(0, 8, 16, 24) & 255;
}

// A GPU's own vertex fetch rounds this correctly, and its division does not. One step of Newton's method makes it so.
// llvmpipe's fetch only multiplies by the reciprocal.
float4 normalised(float4 value, float4 divisor) {
    float4 reciprocal = 1 / divisor, estimate = value * reciprocal;
    return SOFTWARE ? estimate : (-estimate * divisor + value) * reciprocal + estimate;
}

uint4 pull(AttributeWire attribute, uint element) {
    // An attribute that is not aligned to a word lies inside one.
    uint address = attribute.offset + element * attribute.stride;
    uint4 first = bytes_of(attribute.first_bits) + address % 4 * 8, width = bytes_of(attribute.widths);
    uint4 words = pull_words(attribute.buffer, address / 4 + first / 32);
    // The address of an element that is out of range may have wrapped around to one that is not.
    if (element >= attribute.elements) words = 0;
    uint4 top = words << 32 - width - first % 32;
    uint4 bits = top >> 32 - width;
    int4 signed_bits = asint(top) >> 32 - width;

    uint encoding = attribute.encoding;
    if (encoding == encoding_sint) {
        bits = signed_bits;
    } else if (encoding == encoding_small_float) {
        bits = asuint(f16tof32(width == 16 ? bits : bits << 15 - width));
    } else if (encoding == encoding_shared_exponent) {
        bits = asuint(bits * asfloat((words.x >> 27) + 103 << 23));
    } else if (encoding >= encoding_uscaled) {
        bits = asuint((encoding == encoding_sscaled ? float4(signed_bits) : float4(bits)) * attribute.scale);
    } else if (encoding >= encoding_unorm) {
        bool is_signed = encoding == encoding_snorm;
        float4 real = max(normalised(is_signed ? signed_bits : int4(bits), (1 << width - is_signed) - 1), -1);
        if (encoding == encoding_srgb)
            real.rgb = real.rgb <= 0.04045 ? real.rgb / 12.92 : pow((real.rgb + 0.055) / 1.055, 2.4);
        bits = asuint(real);
    }
    uint one = encoding == encoding_uint || encoding == encoding_sint ? 1 : asuint(1.0);
    return width != 0 ? bits : uint4(0, 0, 0, one);
}

uint4 read_registers(uint registers) {
    uint4 at = bytes_of(registers);
    return uint4(register_file[at.x], register_file[at.y], register_file[at.z], register_file[at.w]);
}

void write_registers(uint registers, uint4 bits) {
    register_file[registers & 255] = bits.x;
    if (registers & 0xff00) register_file[registers >> 8 & 255] = bits.y;
    if (registers & 0xff0000) register_file[registers >> 16 & 255] = bits.z;
    if (registers & 0xff000000) register_file[registers >> 24] = bits.w;
}

uint4 read_operand(uint head, uint operand, uint word, uint4 previous, uint4 held) {
    uint first = head_modes + operand * mode_bits;
    uint4 value = word;
    [branch] if (head & (1 << mode_bits) - 1 << first) {
        [branch] if (head & mode_registers << first) {
            value = register_file[word & 255];
            if (head & 1 << first) value.y = register_file[word >> 8 & 255];
            if (head & 2 << first) value.z = register_file[word >> 16 & 255];
            if (head & 4 << first) value.w = register_file[word >> 24];
        } else if (head & mode_row << first) {
            value = rows[word];
        } else {
            value = head & mode_held << first ? held : previous;
        }
    }
    return value;
}

void store_result(uint head, uint4 result) {
    uint first = head >> head_destination;
    if (head & 1 << head_stores) register_file[first] = result.x;
    if (head & 2 << head_stores) register_file[first + 1] = result.y;
    if (head & 4 << head_stores) register_file[first + 2] = result.z;
    if (head & 8 << head_stores) register_file[first + 3] = result.w;
}

uint4 bits_of(uint4 value) { return value; }
uint4 bits_of(int4 value) { return value; }
uint4 bits_of(bool4 value) { return value; }
uint4 bits_of(float4 value) { return asuint(value); }
int4 to_int(float4 value) { return value; }
uint4 to_uint(float4 value) { return value; }
float4 to_float(int4 value) { return value; }
float4 to_float(uint4 value) { return value; }

uint4 load_words(uint use, uint4 at) {
    return uint4(load_word(use, at.x), load_word(use, at.y), load_word(use, at.z), load_word(use, at.w));
}

// As in Direct3D, a constant buffer reads zero past its end.
uint4 read_table(uint table, uint row) {
    uint last = table >> 16;
    return row <= last ? rows[(table & 0xffff) + min(row, last)] : 0;
}

uint4 read_texture(uint fields, uint4 coordinate, uint4 a, uint4 b) {
    uint op = fields & (1 << field_use) - 1, use = (fields & (1 << field_carried_offset) - 1) >> field_use;
    int3 offset = int(fields) << 32 - field_offset - int3(1, 2, 3) * offset_bits >> 32 - offset_bits;
    if (fields & 1 << field_carried_offset) offset.xy = b.xy;
    return access_texture(op, use, coordinate, a, b, offset);
}

uint execute_lane(uint op, uint4 a, uint4 b) {
    float4 x = asfloat(a), y = asfloat(b);
    uint4 result = 0;
    switch (op) {
        RARE_CASES
    default: break;
    }
    return result.x;
}

uint4 execute_by_lanes(uint op, uint4 a, uint4 b) {
    [loop] for (uint lane = 0; lane < 4; ++lane) {
        a = uint4(a.yzw, execute_lane(op, a.x, b.x));
        b = b.yzwx;
    }
    return a;
}

void store_word(uint use, uint word, uint value) {
    switch (use) {
        STORES
    default: break;
    }
}

// True if the pixel is discarded. The program counter and all that is decoded from it are the same in every lane, so no
// branch here diverges.
bool run() {
    uint4 result = 0, held = 0;
    uint end = rows[0].x;
    [loop] for (uint row = 1; row < end; ++row) {
        uint4 words = rows[row];
        uint head = words.x, op = head & (1 << head_holds) - 1, immediate = words.w;
        uint4 a = read_operand(head, 0, words.y, result, held);
        uint4 b = read_operand(head, 1, words.z, result, held);
        uint4 c = read_operand(head, 2, words.w, result, held);
        int4 i = a, j = b;
        float4 x = asfloat(a), y = asfloat(b), z = asfloat(c);
        EXECUTE
        [branch] if (head & (1 << head_holds | 15 << head_stores)) {
            if (head & 1 << head_holds) held = result;
            store_result(head, result);
        }
    }
#if WRITES
    [loop] for (uint store = end; store < rows[0].z; ++store) {
        uint4 fields = rows[store], given = read_registers(fields.x);
        if (given.z != 0) store_word(fields.y, given.x + fields.z, given.y);
    }
#endif
    bool discarded = false;
    if (rows[0].y != 0) discarded = register_file[rows[0].y] != 0;
    return discarded;
}

void take(uint input, uint4 bits) {
    uint registers = input_registers[input / 4][input % 4];
    if (registers != 0) write_registers(registers, bits);
}

uint4 give(uint output) {
    uint registers = output_registers[output / 4][output % 4];
    if (registers == 0) return 0;
    return read_registers(registers);
}

// Bytecode takes it as SPIR-V defines it.
uint as_front_facing(uint front) {
    return front != 0;
}

#if IS_KERNEL

uint4 place_in(uint number, uint3 size) {
    return uint4(number % size.x, number / size.x % size.y, number / size.x / size.y, 0);
}

// The inputs are in the order of kernel_ids in wiring.cpp. Each size has its product in w.
[numthreads(kernel_group_size, 1, 1)] void interpret_compute(uint thread : SV_DispatchThreadID) {
    uint index = thread % group_size.w, group = thread / group_size.w;
    if (group >= groups.w) return;
    uint4 local = place_in(index, group_size.xyz), group_id = place_in(group, groups.xyz);
    take(0, group_id * group_size + local);
    take(1, local);
    take(2, group_id);
    take(3, index);
    take(4, groups);
    run();
}

#else

void interpret_vertex(uint vertex : SV_VertexID, uint instance : SV_InstanceID, PARAMETERS) {
    write_registers(id_registers, uint4(base_vertex + vertex, base_instance + instance, base_vertex, base_instance));
    for (uint i = 0; i < attribute_count; ++i) {
        AttributeWire attribute = attributes[i];
        uint element = base_vertex + vertex;
        if (attribute.instance_step != 0) element = base_instance + instance / attribute.instance_step;
        write_registers(attribute.registers, pull(attribute, element));
    }
    run();
    GIVE_OUTPUTS
}

ATTRIBUTES void interpret_pixel(PARAMETERS) {
    TAKE_INPUTS
    if (run()) discard;
    GIVE_OUTPUTS
}

#endif
