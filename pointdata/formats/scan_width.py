"""Finding how many columns headerless .bin scans have."""

from collections.abc import Sequence

import numpy as np

from pointdata.errors import ConfigError

USUAL = 4
_WIDTHS = range(3, 17)


def settle_width(scans: Sequence[np.ndarray], stated: int | None = None) -> int:
    """From a few files' bytes. A width must fit most of their sizes, and values that are one
    row apart are far more alike than values of different columns."""
    fitting = [w for w in _WIDTHS if sum(len(s) % (4 * w) == 0 for s in scans) > len(scans) / 2]
    if not fitting:
        return stated or USUAL  # damaged files, which are named when they are read
    values = np.concatenate(
        [scan[: min(len(scan), 200_000) // 4 * 4].view("<f4") for scan in scans]
    )
    if len(values) and (np.isfinite(values) & (abs(values) > 1e12)).mean() > 0.05:
        raise ConfigError(
            "The .bin scans are not float32. Save them with astype('float32').tofile."
        )
    values = np.arcsinh(np.nan_to_num(values, posinf=0, neginf=0).astype(np.float64))
    roughness = {
        w: abs(values[w:] - values[:-w]).sum() / max(len(values) - w, 1)
        for w in {*fitting, USUAL, stated or USUAL}
    }
    if stated is not None:
        best = min(sorted(fitting), key=roughness.__getitem__)
        if stated in fitting and stated % best and roughness[stated] > 3 * roughness[best]:
            raise ConfigError(
                f"--point-width is {stated}, but the scans' values repeat every {best} columns."
            )
        return stated
    likely = [w for w in sorted(roughness) if roughness[w] <= 1.25 * min(roughness.values())]
    if USUAL in likely and (USUAL in fitting or len(fitting) > 2):
        return USUAL
    likely = [width for width in likely if width in fitting] or [USUAL]
    if any(width % likely[0] and width <= 8 for width in likely):
        raise ConfigError(
            f"The .bin scans could have {likely} columns. Say which with --point-width."
        )
    return likely[0]
