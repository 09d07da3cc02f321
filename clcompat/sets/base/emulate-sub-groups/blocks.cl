// Intel's block reads and writes. $T is the type of an item, $V the vector, and $N its length.
#define CLCOMPAT_IMAGE_readonly __read_only image2d_t
#define CLCOMPAT_IMAGE_writeonly __write_only image2d_t
#define CLCOMPAT_IMAGE_readwrite __read_write image2d_t

//@ clcompat_item_$T_$V_1
CLCOMPAT_FUNCTION $T $NAME($V value, int at) { return value; }

//@ clcompat_item_$T_$V_$N
CLCOMPAT_FUNCTION $T $NAME($V value, int at) { return value[at]; }

//@ clcompat_with_$T_$V_1
CLCOMPAT_FUNCTION $V $NAME($V value, int at, $T item) { return item; }

//@ clcompat_with_$T_$V_$N
CLCOMPAT_FUNCTION $V $NAME($V value, int at, $T item) {
    value[at] = item;
    return value;
}

//@ clcompat_block_read_$S_$T_$V_$N
CLCOMPAT_FUNCTION $V $NAME(uint width, const __$S $T *block) {
    $V value = 0;
    block += clcompat_get_sub_group_local_id(width);
    for (int at = 0; at < $N; at++) value = clcompat_with_$T_$V_$N(value, at, block[at * width]);
    return value;
}

//@ clcompat_block_write_$S_$T_$V_$N
CLCOMPAT_FUNCTION void $NAME(uint width, __$S $T *block, $V value) {
    block += clcompat_get_sub_group_local_id(width);
    for (int at = 0; at < $N; at++) block[at * width] = clcompat_item_$T_$V_$N(value, at);
}

// An image is read and written as bytes, so the conversion of its format is undone here.

//@ clcompat_image_read_$A_$T_$V_$N
CLCOMPAT_FUNCTION $V $NAME(uint width, CLCOMPAT_IMAGE_$A image, int2 place) {
    $V value = 0;
    int x = place.x + (int)(clcompat_get_sub_group_local_id(width) * sizeof($T));
    for (int at = 0; at < $N; at++) {
        $T item = ($T)clcompat_bytes_of_$A(image, x, place.y + at, sizeof($T));
        value = clcompat_with_$T_$V_$N(value, at, item);
    }
    return value;
}

//@ clcompat_image_write_$A_$T_$V_$N
CLCOMPAT_FUNCTION void $NAME(uint width, CLCOMPAT_IMAGE_$A image, int2 place, $V value) {
    int x = place.x + (int)(clcompat_get_sub_group_local_id(width) * sizeof($T));
    for (int at = 0; at < $N; at++)
        clcompat_bytes_to_$A(image, x, place.y + at, sizeof($T), clcompat_item_$T_$V_$N(value, at));
}

// A pixel may hold the items of several lanes, and then the first of those writes it.
//@ clcompat_image_share_$A_$T_$V_$N
CLCOMPAT_FUNCTION void $NAME(CLCOMPAT_TAKES, int on, CLCOMPAT_IMAGE_$A image, int2 place, $V value) {
    int offset = clcompat_get_sub_group_local_id(width) * sizeof($T);
    for (int at = 0; at < $N; at++) {
        uint word = clcompat_item_$T_$V_$N(value, at);
        if (sizeof($T) == 1) word |= clcompat_moved_down_uint(CLCOMPAT_GIVES, word, 1) << 8;
        word |= clcompat_moved_down_uint(CLCOMPAT_GIVES, word, 2 / sizeof($T)) << 16;
        if (on && offset % 4 == 0)
            clcompat_bytes_to_$A(image, place.x + offset, place.y + at, 4, word);
    }
}

// Beyond an edge, the nearest four bytes are read.
//@ clcompat_bytes_of_$A
CLCOMPAT_FUNCTION ulong $NAME(CLCOMPAT_IMAGE_$A image, int x, int y, int count) {
    int type = get_image_channel_data_type(image), order = get_image_channel_order(image);
    int size = clcompat_pixel_size(type, order), last = get_image_width(image) - 1;
    y = clamp(y, 0, get_image_height(image) - 1);
    ulong bytes = 0;
    for (int done = 0; done < count;) {
        int at = clamp((x + done) >> 2, 0, last * size / 4) * 4 + ((x + done) & 3);
        int2 pixel = (int2)(min(at / size, last), y);
        uint4 channels;
        if (clcompat_is_unsigned(type)) channels = read_imageui(image, pixel);
        else if (clcompat_is_signed(type)) channels = as_uint4(read_imagei(image, pixel));
        else {
            float4 read = read_imagef(image, pixel);
            channels = (uint4)(clcompat_encoded(type, read.x), clcompat_encoded(type, read.y),
                               clcompat_encoded(type, read.z), clcompat_encoded(type, read.w));
        }
        int bits = clcompat_channel_bits(type);
        channels = (channels & (~0u >> (32 - bits))) << (clcompat_places(order) * bits % 32);
        channels &= clcompat_channels(order);
        bytes |= (ulong)((channels.x | channels.y | channels.z | channels.w) >> at % size * 8) << done * 8;
        done += size - at % size;
    }
    return bytes;
}

//@ clcompat_bytes_to_$A
CLCOMPAT_FUNCTION void $NAME(CLCOMPAT_IMAGE_$A image, int x, int y, int count, ulong bytes) {
    int type = get_image_channel_data_type(image), order = get_image_channel_order(image);
    int size = clcompat_pixel_size(type, order), bits = clcompat_channel_bits(type);
    for (int done = 0; done < count; done += size) {
        int2 pixel = (int2)((x + done) / size, y);
        if (x + done < 0 || y < 0 || pixel.x >= get_image_width(image) || y >= get_image_height(image))
            continue;
        uint4 channels = (uint4)((uint)(bytes >> done * 8)) >> (clcompat_places(order) * bits % 32);
        int4 extended = as_int4(channels << (32 - bits)) >> (32 - bits);
        channels &= ~0u >> (32 - bits);
        if (clcompat_is_unsigned(type)) write_imageui(image, pixel, channels);
        else if (clcompat_is_signed(type)) write_imagei(image, pixel, extended);
        else write_imagef(image, pixel, (float4)(
            clcompat_decoded(type, extended.x), clcompat_decoded(type, extended.y),
            clcompat_decoded(type, extended.z), clcompat_decoded(type, extended.w)));
    }
}

//@ clcompat_is_unsigned
CLCOMPAT_FUNCTION int $NAME(int type) {
    return type == CLK_UNSIGNED_INT8 || type == CLK_UNSIGNED_INT16 || type == CLK_UNSIGNED_INT32;
}

//@ clcompat_is_signed
CLCOMPAT_FUNCTION int $NAME(int type) {
    return type == CLK_SIGNED_INT8 || type == CLK_SIGNED_INT16 || type == CLK_SIGNED_INT32;
}

//@ clcompat_channel_bits
CLCOMPAT_FUNCTION int $NAME(int type) {
    if (type == CLK_UNSIGNED_INT32 || type == CLK_SIGNED_INT32 || type == CLK_FLOAT) return 32;
    int is_byte = type == CLK_UNSIGNED_INT8 || type == CLK_SIGNED_INT8;
    return is_byte || type == CLK_UNORM_INT8 || type == CLK_SNORM_INT8 ? 8 : 16;
}

// All ones for each of red, green, blue and alpha that is kept.
//@ clcompat_channels
CLCOMPAT_FUNCTION uint4 $NAME(int order) {
    uint all = order == CLK_RGBA || order == CLK_BGRA || order == CLK_ARGB;
    uint alpha = all || order == CLK_A || order == CLK_RA;
    return (uint4)0 - (uint4)((uint)(order != CLK_A), (uint)(all || order == CLK_RG), all, alpha);
}

// Where each of those stands in a pixel.
//@ clcompat_places
CLCOMPAT_FUNCTION uint4 $NAME(int order) {
    if (order == CLK_BGRA) return (uint4)(2, 1, 0, 3);
    if (order == CLK_ARGB) return (uint4)(1, 2, 3, 0);
    if (order == CLK_RGBA || order == CLK_RG) return (uint4)(0, 1, 2, 3);
    return (uint4)(0, 0, 0, (uint)(order == CLK_RA));
}

//@ clcompat_pixel_size
CLCOMPAT_FUNCTION int $NAME(int type, int order) {
    uint4 kept = clcompat_channels(order) & 1u;
    return (kept.x + kept.y + kept.z + kept.w) * clcompat_channel_bits(type) / 8;
}

// The integer that stands for 1 in a normalised format.
//@ clcompat_unit
CLCOMPAT_FUNCTION int $NAME(int type) {
    int is_signed = type == CLK_SNORM_INT8 || type == CLK_SNORM_INT16;
    return (1 << (clcompat_channel_bits(type) - is_signed)) - 1;
}

//@ clcompat_encoded
CLCOMPAT_FUNCTION uint $NAME(int type, float value) {
    if (type == CLK_FLOAT) return as_uint(value);
    if (type != CLK_HALF_FLOAT) return (int)rint(value * clcompat_unit(type));
    uint sign = as_uint(value) >> 16 & 0x8000, rest = as_uint(value) & 0x7fffffff;
    if (rest < 0x38800000) return sign | (uint)(as_float(rest) * 0x1p24f);
    return sign | (rest - (rest < 0x7f800000 ? 0x38000000 : 0x70000000)) >> 13;
}

//@ clcompat_decoded
CLCOMPAT_FUNCTION float $NAME(int type, int bits) {
    if (type == CLK_FLOAT) return as_float(bits);
    if (type == CLK_UNORM_INT8 || type == CLK_UNORM_INT16) bits &= clcompat_unit(type);
    if (type != CLK_HALF_FLOAT) return (float)bits / clcompat_unit(type);
    uint rest = bits & 0x7fff, normal = (rest << 13) + (rest < 0x7c00 ? 0x38000000 : 0x70000000);
    return as_float((bits & 0x80000000) | (rest < 0x400 ? as_uint(rest * 0x1p-24f) : normal));
}
