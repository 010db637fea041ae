int pixel(global const uchar *image, int side, int x, int y)
{
    return image[clamp(y, 0, side - 1) * side + clamp(x, 0, side - 1)];
}

kernel void sobel(global int *place, global const uchar *image, global uchar *edges, int side)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= side)
        return;
    int across = 0, down = 0;
    for (int step = -1; step <= 1; step++) {
        int weight = step == 0 ? 2 : 1;
        across += weight * (pixel(image, side, x + 1, y + step) - pixel(image, side, x - 1, y + step));
        down += weight * (pixel(image, side, x + step, y + 1) - pixel(image, side, x + step, y - 1));
    }
    edges[y * side + x] = (abs(across) + abs(down)) / 8;
    if (x == 0 && y == 0)
        *place = PLACE;
}
