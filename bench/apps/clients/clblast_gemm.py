"""Usage: clblast_gemm.py RESULT. Takes batches of vectors through dense layers with CLBlast."""

import sys
from ctypes import CDLL, byref, c_float, c_size_t, c_void_p

import numpy as np
import pyopencl as cl

BATCHES, LAYERS, ROWS, WIDTH = 6, 8, 256, 768
ROW_MAJOR, AS_IT_IS = 101, 111

clblast = CDLL("libclblast.so.1")


def multiply(queue: cl.CommandQueue, left: cl.Buffer, right: cl.Buffer, product: cl.Buffer) -> None:
    def matrix(buffer: cl.Buffer) -> tuple[c_void_p, c_size_t, c_size_t]:
        return c_void_p(buffer.int_ptr), c_size_t(0), c_size_t(WIDTH)

    status = clblast.CLBlastSgemm(
        ROW_MAJOR, AS_IT_IS, AS_IT_IS, c_size_t(ROWS), c_size_t(WIDTH), c_size_t(WIDTH),
        c_float(1), *matrix(left), *matrix(right), c_float(0), *matrix(product),
        byref(c_void_p(queue.int_ptr)), None)
    if status:
        sys.exit(f"CLBlastSgemm failed with {status}")


def main(result: str) -> None:
    chance = np.random.default_rng(1)
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    weights = cl.Buffer(context, cl.mem_flags.READ_ONLY | cl.mem_flags.COPY_HOST_PTR,
                        hostbuf=chance.standard_normal((WIDTH, WIDTH), np.float32) / WIDTH ** 0.5)
    batch = np.zeros((ROWS, WIDTH), np.float32)
    values, spare = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=batch) for _ in "ab")
    with open(result, "wb") as file:
        for _ in range(BATCHES):
            cl.enqueue_copy(queue, values, chance.random(batch.shape, np.float32))
            for _ in range(LAYERS):
                multiply(queue, values, weights, spare)
                values, spare = spare, values
            cl.enqueue_copy(queue, batch, values)
            file.write(batch.tobytes())


if __name__ == "__main__":
    main(sys.argv[1])
