"""Usage: pyopencl_client.py PART. Prints a digest of each result."""

import hashlib
import sys

import numpy as np
import pyopencl as cl
import pyopencl.algorithm
import pyopencl.array as arrays
import pyopencl.clmath
import pyopencl.clrandom
import pyopencl.reduction
import pyopencl.scan
import pyopencl.tools

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
chance = np.random.default_rng(1)
floats = arrays.to_device(queue, chance.random(50021, np.float32))
integers = arrays.to_device(queue, chance.integers(0, 1000, 50021, np.int32))


def basics():
    yield 2 * floats + 1
    part = integers.data.get_sub_region(1024, 4096)
    yield 3 * arrays.Array(queue, 1024, np.int32, data=part)
    yield arrays.sum(integers)


def elementwise():
    yield pyopencl.clmath.sin(floats) / (floats + 1)
    yield floats.astype(np.float64) ** 2
    yield floats.astype(np.complex64) * (1 + 2j)
    yield arrays.if_positive(floats - 0.5, floats, -floats)
    yield arrays.take(floats, integers)
    yield arrays.concatenate([floats[100:900], floats[:7]])
    yield arrays.arange(queue, 0, 999, 3, dtype=np.int32)
    yield pyopencl.clrandom.PhiloxGenerator(context, seed=7).uniform(queue, 1000, np.float32)
    pool = pyopencl.tools.MemoryPool(pyopencl.tools.ImmediateAllocator(queue))
    for size in (10, 5000, 10):
        yield arrays.zeros(queue, size, np.float32, allocator=pool) + floats[:size]
    floats[5:50] = 0
    yield floats


def reductions():
    yield arrays.sum(floats)
    yield arrays.dot(floats, floats)
    yield arrays.max(integers)
    yield (integers > 998).any()
    yield pyopencl.reduction.ReductionKernel(
        context, np.int32, "0", "a ^ b", "x[i] * i", "const int *x")(integers)


def scans():
    yield arrays.cumsum(integers)
    yield pyopencl.scan.ExclusiveScanKernel(context, np.int32, "max(a, b)", "0")(integers.copy())
    kept, count, _ = pyopencl.algorithm.copy_if(integers, "ary[i] > 500")
    yield kept[:int(count.get())]
    sort = pyopencl.algorithm.RadixSort(context, "int *x", "x[i]", ["x"])
    yield sort(integers, key_bits=10)[0][0]


for result in {part.__name__: part for part in (basics, elementwise, reductions, scans)}[
        sys.argv[1]]():
    print(hashlib.sha256(result.get().tobytes()).hexdigest())
