"""Usage: opencv_filters.py RESULT. Cleans up the frames of a noisy video, and finds their edges."""

import sys

import cv2
import numpy as np

FRAMES, WIDTH, HEIGHT = 7, 640, 480


def main(result: str) -> None:
    cv2.setNumThreads(1)
    chance = np.random.default_rng(1)
    scene = cv2.resize(chance.integers(0, 224, (12, 16, 3), np.uint8), (WIDTH + FRAMES, HEIGHT))
    scene += chance.integers(0, 32, scene.shape, np.uint8)
    with open(result, "wb") as file:
        for index in range(FRAMES):
            frame = cv2.UMat(scene[:, index:index + WIDTH].copy())
            grey = cv2.medianBlur(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), 3)
            smooth = cv2.GaussianBlur(cv2.bilateralFilter(grey, 15, 30, 5), (5, 5), 1.2)
            edges = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
            file.write(cv2.addWeighted(smooth, 0.7, edges, 2, 0).get().tobytes())


if __name__ == "__main__":
    main(sys.argv[1])
