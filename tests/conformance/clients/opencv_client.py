"""Usage: opencv_client.py PART. Prints a digest of each result."""

import hashlib
import sys

import cv2
import numpy as np

chance = np.random.default_rng(1)
colour = cv2.UMat(chance.integers(0, 256, (240, 320, 3), np.uint8))
grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)


def arithmetic():
    yield cv2.addWeighted(grey, 0.3, cv2.flip(grey, 1), 0.7, 5)
    yield cv2.absdiff(cv2.UMat(grey, (10, 90), (20, 100)), cv2.UMat(grey, (0, 80), (0, 80)))
    yield cv2.threshold(grey, 100, 255, cv2.THRESH_BINARY)[1]
    yield cv2.merge(cv2.split(colour)[::-1])
    yield cv2.transpose(colour)
    matrix = cv2.UMat(chance.random((64, 64), np.float32))
    yield cv2.gemm(matrix, matrix, 1, matrix, 2)


def filters():
    """Not Canny, whose result varies from run to run even natively."""
    yield cv2.GaussianBlur(colour, (5, 5), 1.2)
    yield cv2.Sobel(grey, cv2.CV_16S, 1, 0)
    yield cv2.medianBlur(grey, 3)
    yield cv2.dilate(grey, np.ones((3, 3), np.uint8))
    yield cv2.bilateralFilter(grey, 5, 30, 3)
    yield cv2.Scharr(grey, cv2.CV_16S, 0, 1)


def geometry():
    yield cv2.resize(colour, (211, 157))
    yield cv2.warpAffine(colour, cv2.getRotationMatrix2D((160, 120), 30, 1), (320, 240))
    yield cv2.pyrDown(grey)
    yield cv2.copyMakeBorder(grey, 3, 4, 5, 6, cv2.BORDER_REFLECT)


def statistics():
    yield cv2.sumElems(colour)
    yield cv2.minMaxLoc(grey)[:2]
    yield cv2.countNonZero(grey)
    yield cv2.equalizeHist(grey)
    yield cv2.integral(grey)


assert cv2.ocl.useOpenCL()
for result in {part.__name__: part for part in (arithmetic, filters, geometry, statistics)}[
        sys.argv[1]]():
    array = result.get() if isinstance(result, cv2.UMat) else np.array(result)
    print(hashlib.sha256(array.tobytes()).hexdigest())
