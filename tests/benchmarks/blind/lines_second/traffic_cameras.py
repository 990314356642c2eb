"""Rate the congestion seen by a ring of traffic cameras with a timm ResNet."""

import itertools
import time
from functools import lru_cache

import timm
import torch

CAMERAS = [(192, 256), (224, 224), (180, 320), (240, 320), (256, 256), (216, 384)]
CLIP = 8
LEVELS = 8
SECONDS = 3.0


def read_clip(height, width):
    clip = torch.rand(CLIP, height, width, 3, device="cuda", dtype=torch.float16)
    return clip.permute(0, 3, 1, 2)


class Runner:
    def __init__(self, model, stream, height, width):
        self.clip = read_clip(height, width)
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph, stream=stream):
            self.scores = model(self.clip).float().softmax(dim=1).mean(dim=0)

    def __call__(self, clip):
        self.clip.copy_(clip)
        self.graph.replay()
        return self.scores


@torch.no_grad()
def main():
    torch.manual_seed(0)
    model = timm.create_model("resnet50", pretrained=False, num_classes=LEVELS)
    model = model.eval().half().cuda().to(memory_format=torch.channels_last)
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for size in CAMERAS:
            model(read_clip(*size)).float().softmax(dim=1).mean(dim=0)
    torch.cuda.synchronize()

    @lru_cache(maxsize=4)
    def runner_for(height, width):
        return Runner(model, stream, height, width)

    congestion = torch.zeros(len(CAMERAS), LEVELS, device="cuda")
    clips = 0
    start = time.perf_counter()
    for camera, size in itertools.cycle(enumerate(CAMERAS)):
        runner = runner_for(*size)
        congestion[camera].lerp_(runner(read_clip(*size)), 0.1)
        clips += 1
        if clips >= 30 and time.perf_counter() - start > SECONDS:
            break
    levels = congestion.argmax(dim=1).tolist()
    print(f"{clips} clips in {time.perf_counter() - start:.2f} s, levels {levels}")


if __name__ == "__main__":
    main()
