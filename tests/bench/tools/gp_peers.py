"""The peers of bench-gp, on one thread: gp_peers.py TABLE ROWS. The CSV table ends in the target."""
import os
import sys
import time
import warnings

os.environ["OPENBLAS_NUM_THREADS"] = "1"
import numpy as np  # noqa: E402
from scipy.linalg import lapack  # noqa: E402
from sklearn.gaussian_process import GaussianProcessRegressor, kernels  # noqa: E402
from threadpoolctl import threadpool_info  # noqa: E402


def cholesky(size: int) -> None:
    best = [np.inf] * 3
    for _ in range(15):
        matrix = np.asfortranarray(1 + np.eye(size))
        start = time.process_time()
        factor = lapack.dpotrf(matrix, lower=True, overwrite_a=True, clean=False)[0]
        factored = time.process_time()
        lapack.dpotrs(factor, np.ones(size), lower=True)
        solved = time.process_time()
        lapack.dpotri(factor, lower=True, overwrite_c=True)
        best = np.minimum(best, [factored - start, solved - factored, time.process_time() - solved])
    library = {each["internal_api"] for each in threadpool_info()} & {"openblas"} or {"another BLAS"}
    print(f"{library.pop():<12} {size:5} rows: factor {1e3 * best[0]:.3f} ms, solve {1e3 * best[1]:.3f}, "
          f"inverse {1e3 * best[2]:.3f}", flush=True)


def process(name: str, widths: np.ndarray, table: np.ndarray, rows: int) -> None:
    x, y = table[:, :-1], table[:, -1]
    model = GaussianProcessRegressor(1 * kernels.RBF(widths) + kernels.WhiteKernel(0.1), normalize_y=True)
    start = time.process_time()
    model.fit(x[:rows], y[:rows])
    fitted = time.process_time()
    error = np.sqrt(np.mean((model.predict(x[rows:]) - y[rows:]) ** 2))
    each = (time.process_time() - fitted) / (len(y) - rows)
    print(f"scikit-learn, {name}: fit {fitted - start:.2f} s, prediction {1e6 * each:.1f} us a row in bulk, "
          f"RMSE {error:.3f}", flush=True)


def main() -> None:
    warnings.simplefilter("ignore")
    table, rows = np.loadtxt(sys.argv[1], delimiter=","), int(sys.argv[2])
    inputs = table.shape[1] - 1
    cholesky(340)
    cholesky(1000)
    process("one width", np.sqrt([inputs]), table, rows)
    process("a width for each input", np.full(inputs, np.sqrt(inputs)), table, rows)


main()
