kernel void invert(write_only image2d_t target, uint frame, read_only image2d_t source)
{
    const sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_FILTER_NEAREST;
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(target, at, (1 - read_imagef(source, nearest, at)) / (1 + frame));
}
