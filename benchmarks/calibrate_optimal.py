"""How much of weighted PCA's gain survives when its weights are estimated: a table for the docs."""

import numpy as np

import spiketheory as st

SAMPLES, DRAWS = 500, 60


def overlaps(a, b, q_x, q_y, rng):
    """In X: for joint PCA, for the true weights, and for estimated ones."""
    latent = rng.standard_normal(SAMPLES)
    views, directions = [], []
    for amplitude, q in ((a, q_x), (b, q_y)):
        direction = rng.choice([-1, 1], round(q * SAMPLES)) / np.sqrt(round(q * SAMPLES))
        views.append(rng.standard_normal((SAMPLES, len(direction))) + amplitude * np.outer(latent, direction))
        directions.append(direction)
    estimates = []
    for weights in ((1, 1), (a / np.sqrt(a**2 + q_x), b / np.sqrt(b**2 + q_y))):
        data = np.hstack([weight * view for weight, view in zip(weights, views, strict=True)])
        estimates.append(np.linalg.eigh(data @ data.T)[1][:, -1] @ views[0])
    estimates.append(st.shared_directions(*views, "optimal")[1])
    return [(estimate @ directions[0]) ** 2 / (estimate @ estimate) for estimate in estimates]


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    print("| a, b, q_x, q_y | joint | true weights | estimated weights | gain kept |\n|---|---|---|---|---|")
    for point in ((0.8, 0.3, 0.2, 0.3), (0.9, 0.8, 0.2, 2), (1.0, 0.5, 0.3, 1.5)):
        joint, true, estimated = draws = np.transpose([overlaps(*point, rng) for _ in range(DRAWS)])
        cells = [f"{row.mean():.3f} ± {row.std(ddof=1) / np.sqrt(DRAWS):.3f}" for row in draws]
        kept = (estimated - joint).mean() / (true - joint).mean()
        print(f"| {', '.join(map(str, point))} | {' | '.join(cells)} | {kept:.0%} |", flush=True)
