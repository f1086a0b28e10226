"""Times eager PyTorch on one thread: peer_eager.py MODEL.pt2 ARRAYS.npz

Prints JSON with the median time of a call, once the model is loaded and warm.
"""

import json
import statistics
import sys
import timeit

import numpy as np
import torch

WARM_UP, CALLS = 3, 15


def main() -> None:
    torch.set_num_threads(1)
    model = torch.export.load(sys.argv[1]).module()
    arrays = np.load(sys.argv[2])
    inputs = [torch.from_numpy(arrays[x]) for x in arrays if x.startswith("input_")]
    with torch.inference_mode():
        times = timeit.repeat(lambda: model(*inputs), number=1, repeat=WARM_UP + CALLS)
    print(json.dumps({"seconds": statistics.median(times[WARM_UP:])}))


if __name__ == "__main__":
    main()
