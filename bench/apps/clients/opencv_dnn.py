"""Usage: opencv_dnn.py RESULT. Runs a small convolutional network on a series of frames."""

import struct
import sys

import cv2
import numpy as np

FRAMES, SIDE = 4, 96
CHANNELS = (3, 32, 64, 64, 8)


def make_network(chance: np.random.Generator) -> "cv2.dnn.Net":
    layers = f"[net]\nwidth={SIDE}\nheight={SIDE}\nchannels={CHANNELS[0]}\n"
    weights = struct.pack("<iiiq", 0, 2, 0, 0)  # the format's version, and the images trained on
    for inputs, outputs in zip(CHANNELS, CHANNELS[1:]):
        layers += f"[convolutional]\nfilters={outputs}\nsize=3\nstride=1\npad=1\nactivation=leaky\n"
        biases_and_filters = chance.normal(0, (4.5 * inputs) ** -0.5, outputs * (1 + 9 * inputs))
        weights += biases_and_filters.astype("<f4").tobytes()
    return cv2.dnn.readNetFromDarknet(np.frombuffer(layers.encode(), np.uint8),
                                      np.frombuffer(weights, np.uint8))


def main(result: str) -> None:
    cv2.setNumThreads(1)
    chance = np.random.default_rng(1)
    network = make_network(chance)
    network.setPreferableBackend(cv2.dnn.DNN_BACKEND_OPENCV)
    network.setPreferableTarget(cv2.dnn.DNN_TARGET_OPENCL)
    with open(result, "wb") as file:
        for _ in range(FRAMES):
            network.setInput(chance.random((1, CHANNELS[0], SIDE, SIDE), np.float32))
            file.write(network.forward().tobytes())


if __name__ == "__main__":
    main(sys.argv[1])
