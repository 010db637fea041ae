/* Every result holds PLACE, which tells where its kernel was built, and so where it ran. */
#ifdef EOFFLOAD_WHERE
#define PLACE 1u
#else
#define PLACE 0u
#endif

kernel void count(global uint *total, uint amount)
{
    total[0] += amount;
    total[1] = PLACE;
}

kernel void transform(global uint *output, global const uint *input, uint key)
{
    size_t i = get_global_id(0);
    output[i] = (input[i] ^ key) + PLACE;
}

kernel void generate(global uint *output, uint key)
{
    uint i = get_global_id(0), word = (i + key) * 2654435761u;
    output[i] = (word ^ word >> 15) * 2246822519u + PLACE;
}

kernel void digest(global uint *total, global const uint *input, uint words)
{
    uint sum = 0;
    for (uint i = 0; i < words; i++)
        sum += input[i] * (2 * i + 1);
    total[0] += sum;
    total[1] = PLACE;
}

/* Keeps one core busy. The state is never 0, which the compiler cannot know. */
kernel void spin(global uint *total, uint steps)
{
    uint state = 1;
    for (uint i = 0; i < steps; i++) {
        state ^= state << 13;
        state ^= state >> 17;
        state ^= state << 5;
    }
    total[0] += state == 0;
    total[1] = PLACE;
}
