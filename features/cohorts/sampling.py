"""How many customers to train on. Nothing here depends on the machine."""

from dataclasses import dataclass

from features.errors import InputError
from features.settings import Settings

# Over all of a backtest's cutoffs: enough rows for so many of the rarer outcome, within these bounds.
RARER_ROWS, FEWEST_ROWS, MOST_ROWS = 30_000, 150_000, 400_000
# With labels from a file there is one cutoff, and a customer has about one pair.
LISTED_CUSTOMERS = 500_000


@dataclass(frozen=True)
class Sample:
    """A random share of the customers, by a hash of their id: the same ones at every cutoff."""

    share: float = 1.0
    seed: int = 0

    def __str__(self) -> str:
        return f"a random {self.share * 100:.2g}% of the customers"

    def blamed(self, error: InputError) -> InputError:
        """For a lack of rows, which everyone may not have."""
        if self.share == 1:
            return error
        return InputError(f"Training took {self}, who are too few. Raise --sample-customers. Of those alone: {error}")


def rows_wanted(pairs: int, positives: int) -> int:
    """The counts are of everyone at the backtest's cutoff."""
    return min(max(RARER_ROWS * pairs // max(min(positives, pairs - positives), 1), FEWEST_ROWS), MOST_ROWS)


def sample_of(settings: Settings, customers: int, default_share: float) -> Sample:
    """--limit takes the first pairs of all, so it has no sample by default."""
    if settings.sample_customers:
        share = settings.sample_customers / max(customers, 1)
    else:
        share = 1 if settings.limit else default_share
    return Sample(share, settings.seed) if share < 1 else Sample()
