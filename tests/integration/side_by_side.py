"""Scenarios that mostly wait for timeouts run at the same time, and are still reported as one test each."""
import concurrent.futures
import contextlib
import itertools

import pytest


class SideBySide:
    """A scenario takes a folder of its own and an ExitStack for its cleanup, and then its parameters."""

    def __init__(self):
        self.scenarios = {}

    def __call__(self, *parameter_lists):
        def register(scenario):
            for parameters in itertools.product(*parameter_lists):
                self.scenarios["-".join([scenario.__name__, *map(str, parameters)])] = scenario, parameters
            return scenario
        return register

    def run(self, name, folder):
        scenario, parameters = self.scenarios[name]
        with contextlib.ExitStack() as cleanup:
            scenario(folder, cleanup, *parameters)

    def as_test(self, at_once):
        futures = {}

        @pytest.mark.parametrize("scenario", self.scenarios)
        def test(scenario, request, tmp_path_factory):
            if not futures:
                pool = concurrent.futures.ThreadPoolExecutor(at_once)
                chosen = [item for item in request.session.items if item.function is test]
                for name in [item.callspec.params["scenario"] for item in chosen]:
                    futures[name] = pool.submit(self.run, name, tmp_path_factory.mktemp("scenario"))
            futures[scenario].result()
        return test
