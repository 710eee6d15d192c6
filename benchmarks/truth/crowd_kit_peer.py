"""Runs in crowd-kit's environment, with its defaults, except that GLAD gets 10 rounds instead of 100.

METHOD JUDGMENTS OUT   a whole job on files, to be timed
METHOD                 an archive of (A, 3) votes on standard input, and one of probabilities on the output
"""

import io
import sys

if __name__ == "__main__":
    del sys.path[0]  # This folder's modules would hide those of the standard library.

    import numpy as np
    import pandas as pd
    from crowdkit import aggregation

    method = {"DawidSkene": aggregation.DawidSkene, "GLAD": lambda: aggregation.GLAD(n_iter=10)}[sys.argv[1]]
    if len(sys.argv) > 2:
        method().fit_predict_proba(pd.read_csv(sys.argv[2])).to_csv(sys.argv[3])
    else:
        results = []
        for votes in np.load(io.BytesIO(sys.stdin.buffer.read())).values():
            same = method().fit_predict_proba(pd.DataFrame(votes, columns=["task", "worker", "label"]))[1]
            results.append(same.reindex(range(votes[:, 0].max() + 1), fill_value=0.5).to_numpy())
        archive = io.BytesIO()
        np.savez(archive, *results)
        sys.stdout.buffer.write(archive.getvalue())
