"""Which statuses are no purchase, in lower case."""

from collections.abc import Sequence

# The order may have been paid for, and was then undone. Such a version of it is later than a paid one.
REVERSED = ("cancelled", "canceled", "refunded", "voided", "trash")
# It may yet be paid for.
UNPAID = ("failed", "expired", "draft", "checkout-draft", "pending payment", "wc-pending")


def no_purchase(header: Sequence[str]) -> tuple[str, ...]:
    """The default of `exclude_statuses`, for a file with this header."""
    return (*REVERSED, *UNPAID)
