typedef struct {
    uint to, from, count;
} range;

/* Running it twice, or not at all, changes the result. It writes through a const pointer. */
kernel void mix_in(global const uchar *target, global const uchar *source, range where, uchar salt)
{
    uint i = get_global_id(0) - get_global_offset(0);
    if (i < where.count)
        ((global uchar *)target)[where.to + i] =
            target[where.to + i] * 5 + salt + (source ? source[where.from + i] : 0);
}

kernel void reverse(global uchar *target, constant uchar *source, local uchar *group, uint2 offsets)
{
    uint i = get_global_id(0), j = get_local_id(0);
    group[j] = source[offsets.y + i];
    barrier(CLK_LOCAL_MEM_FENCE);
    target[offsets.x + i] = group[get_local_size(0) - 1 - j];
}

/* These move the first channel of `count` pixels of a row to or from a buffer's bytes. */
#define READER(name, type, ...)                                                              \
    kernel void name(read_only type image, global uchar *bytes, int4 start, int count,       \
                     sampler_t sampler)                                                      \
    {                                                                                        \
        int4 at = start + (int4)(get_global_id(0), 0, 0, 0);                                 \
        if (get_global_id(0) < count)                                                        \
            bytes[get_global_id(0)] = read_imageui(image, __VA_ARGS__).x;                    \
    }
#define WRITER(name, type, place)                                                            \
    kernel void name(write_only type image, global const uchar *bytes, int4 start, int count) \
    {                                                                                        \
        int4 at = start + (int4)(get_global_id(0), 0, 0, 0);                                 \
        if (get_global_id(0) < count)                                                        \
            write_imageui(image, place, (uint4)(bytes[get_global_id(0)]));                   \
    }

READER(read_2d, image2d_t, sampler, at.xy)
READER(read_3d, image3d_t, sampler, at)
READER(read_over_buffer, image1d_buffer_t, at.x)
WRITER(write_2d, image2d_t, at.xy)
WRITER(write_2d_array, image2d_array_t, at)
WRITER(write_over_buffer, image1d_buffer_t, at.x)
