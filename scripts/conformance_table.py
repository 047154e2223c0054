"""Write the conformance suite's table of umap-learn's dispersions again. Needs the `reference` extra.

.venv/bin/python scripts/conformance_table.py
"""

from importlib.metadata import version

import numpy as np

from stylescope_kernels.conformance.sample import SPACES, TABLE, plain_dispersion, sample
from stylescope_kernels.reference import reference_umap

# None of the suite's own seeds, so that the reference back end is not judged against its own fits.
SEEDS = range(1000, 1064)


def main() -> None:
    points, labels = sample()
    columns = []
    for dims, transform in SPACES.values():
        ((layouts, _),) = reference_umap([points], [dims], SEEDS, 15, transform, 1, lambda fits: None)
        columns.append(plain_dispersion(layouts[dims], labels).mean(axis=0))
    header = (
        f"Each text's dispersion under umap-learn {version('umap-learn')}, as a mean over {len(SEEDS)} "
        f"seeds. Made by scripts/conformance_table.py.\n{','.join(SPACES)}"
    )
    np.savetxt(TABLE, np.transpose(columns), "%.4f", ",", header=header)


if __name__ == "__main__":
    main()
