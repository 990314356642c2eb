"""Tags a folder of JPEG photos with a timm ResNet; a step is one batch of photos, read and classified."""

import json
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image

BATCH = 8
PHOTOS = 189
WARM_UP = 2


def make_album(folder: Path) -> list[Path]:
    rng = np.random.default_rng(0)
    originals = []
    for index, size in enumerate([(800, 600), (600, 800), (1024, 576), (640, 640), (960, 720)]):
        path = folder / f"original_{index}.jpg"
        Image.fromarray(rng.integers(0, 256, (48, 48, 3), dtype=np.uint8)).resize(size).save(path, quality=88)
        originals.append(path.read_bytes())
    paths = [folder / f"photo_{index:04}.jpg" for index in range(PHOTOS)]
    for path in paths:
        path.write_bytes(originals[rng.integers(len(originals))])
    return paths


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    model = timm.create_model("resnet26d", pretrained=False, num_classes=120).cuda().half().eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    tags: Counter[int] = Counter()

    with tempfile.TemporaryDirectory() as folder, torch.inference_mode():
        paths = make_album(Path(folder))
        batches = [paths[first : first + BATCH] for first in range(0, len(paths), BATCH)]
        for step, batch in enumerate(batches):
            if step == WARM_UP:
                start = time.perf_counter()
            images = torch.stack([transform(Image.open(path).convert("RGB")) for path in batch])
            scores = model(images.cuda().half()).softmax(dim=1)
            for best in scores.topk(3).indices.tolist():
                tags.update(best)
            if step % 10 == 9:
                print(f"{(step + 1) * BATCH} photos, commonest tags {tags.most_common(2)}")
        elapsed = time.perf_counter() - start
    print(json.dumps({"steps": len(batches), "mean_step_us": elapsed / (len(batches) - WARM_UP) * 1e6}))


if __name__ == "__main__":
    main()
