"""Tells a run in which nothing can succeed from one that has met a few bad units."""

from quality_studio.calls.call_errors import BadRequest, CallFailed, ServerFailed, TooLarge

_MOST_FAILURES = 12
_FEWEST_SAMPLES = 4
# Where in the queue the next jobs are taken from, with 0 for its front and 1 for its end.
_PLACES = (0, 1, 0.5, 0.25, 0, 0.75, 0.125, 0.625, 0, 0.375, 0.875)


class FailureStreak:
    """The jobs that have failed since the last one that stored a result.

    Neighbours in the queue are alike, and so fail alike. During a streak the next jobs are therefore samples from all
    over the queue, and only when those fail too is the run hopeless.
    """

    def __init__(self) -> None:
        self.errors: list[Exception] = []
        self.failed_calls = 0
        self.has_ever_succeeded = False
        self._samples: list[object] = []
        self._failed_samples = 0

    def next_place(self, queue_length: int) -> int:
        """Returns the index in the queue of the job to start next."""
        return round(_PLACES[len(self._samples) % len(_PLACES)] * (queue_length - 1))

    def started(self, job: object) -> None:
        if self.errors:
            self._samples.append(job)

    def succeeded(self) -> None:
        self.has_ever_succeeded = True
        self.errors = []
        self.failed_calls = 0
        self._samples = []
        self._failed_samples = 0

    def failed(self, job: object, error: Exception, *, was_split: bool) -> None:
        self.errors.append(error)
        self.failed_calls += error.calls if isinstance(error, CallFailed) else 1
        if was_split and isinstance(error, TooLarge) and self._samples == [job]:
            self._samples = []  # its smaller jobs are at the front: one unit is followed down to its smallest parts
        elif job in self._samples:
            self._failed_samples += 1

    @property
    def points_to_endpoint(self) -> bool:
        """Whether nothing shows yet that the endpoint is up and takes the run's settings."""
        if self.has_ever_succeeded or not self.errors:
            return False
        return all(isinstance(error, BadRequest | ServerFailed) for error in self.errors)

    @property
    def is_hopeless(self) -> bool:
        if self._failed_samples < _FEWEST_SAMPLES:
            return False
        return self.points_to_endpoint or self.failed_calls >= _MOST_FAILURES
