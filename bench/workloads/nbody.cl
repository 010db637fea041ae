#pragma OPENCL FP_CONTRACT OFF

/* A body is its position and its mass. The time step and the softening are both 1. */
kernel void nbody(global int *place, global const float4 *bodies, global float4 *moved,
                  global float4 *velocities, int count)
{
    int self = get_global_id(0);
    if (self >= count)
        return;
    float4 body = bodies[self], velocity = velocities[self];
    for (int other = 0; other < count; other++) {
        float3 apart = bodies[other].xyz - body.xyz;
        float square = apart.x * apart.x + apart.y * apart.y + apart.z * apart.z + 1;
        velocity.xyz += apart * (bodies[other].w / (square * sqrt(square)));
    }
    velocities[self] = velocity;
    moved[self] = (float4)(body.xyz + velocity.xyz, body.w);
    if (self == 0)
        *place = PLACE;
}
