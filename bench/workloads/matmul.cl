kernel void matmul(global int *place, global const float *left, global const float *right,
                   global float *product, int side)
{
    int column = get_global_id(0), row = get_global_id(1);
    if (column >= side)
        return;
    float sum = 0;
    for (int i = 0; i < side; i++)
        sum += left[row * side + i] * right[i * side + column];
    product[row * side + column] = sum;
    if (column == 0 && row == 0)
        *place = PLACE;
}
