"""TV-L1 optical flow (Zach, Pock and Bischof, 2007), which OpenCV's main build lacks."""

import cv2
import numpy as np

from pipeline.segments import Floats
from pipeline.video.reading import Image

TIME_STEP, DATA_WEIGHT, COUPLING = 0.25, 0.15, 0.3  # τ, λ and θ
WARPS, ITERATIONS = 5, 20
SMALLEST = 16  # pixels on the shorter side of the coarsest level


def _refine(first: Floats, second: Floats, flow: Floats) -> Floats:
    """One level of the pyramid. The flow is 2 × height × width here."""
    rows, columns = np.indices(first.shape, np.float32)
    image_and_slopes = np.dstack([second, *np.gradient(second)[::-1]])
    dual_x, dual_y = np.zeros_like(flow), np.zeros_like(flow)
    limit, rate = DATA_WEIGHT * COUPLING, TIME_STEP / COUPLING
    for _ in range(WARPS):
        warped = cv2.remap(
            image_and_slopes,
            columns + flow[0],
            rows + flow[1],
            cv2.INTER_CUBIC,
            borderMode=cv2.BORDER_REPLICATE,
        )
        slopes = np.ascontiguousarray(warped.transpose(2, 0, 1)[1:], np.float32)
        steepness = (slopes**2).sum(0) + 1e-9
        offset = warped[..., 0] - first - (slopes * flow).sum(0)
        for _ in range(ITERATIONS):
            residual = offset + (slopes * flow).sum(0)
            flow = flow - np.clip(residual / steepness, -limit, limit) * slopes
            zero = np.float32(0)
            divergence = np.diff(dual_x, 1, 2, prepend=zero) + np.diff(dual_y, 1, 1, prepend=zero)
            flow += COUPLING * divergence
            along_x = np.diff(flow, 1, 2, append=flow[:, :, -1:])
            along_y = np.diff(flow, 1, 1, append=flow[:, -1:])
            norm = 1 + rate * np.sqrt(along_x**2 + along_y**2)
            dual_x, dual_y = (dual_x + rate * along_x) / norm, (dual_y + rate * along_y) / norm
    return flow


def _coarse_to_fine(first: Floats, second: Floats) -> Floats:
    if min(first.shape) < 2 * SMALLEST:
        return _refine(first, second, np.zeros((2, *first.shape), np.float32))
    coarse = _coarse_to_fine(
        *(np.asarray(cv2.pyrDown(image), np.float32) for image in (first, second))
    )
    start = np.stack([2 * cv2.resize(part, first.shape[::-1]) for part in coarse])
    return _refine(first, second, start)


def tvl1_flow(first: Image, second: Image) -> Floats:
    return np.dstack(list(_coarse_to_fine(first.astype(np.float32), second.astype(np.float32))))
