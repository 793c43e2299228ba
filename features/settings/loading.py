"""What every group of settings has in common, and how it is read from TOML and flags."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, ValidationInfo

from features.errors import InputError


class Section(BaseModel):
    """A misspelt key is an error, never a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def _beside_the_toml(path: Path, info: ValidationInfo) -> Path:
    return ((info.context or {}).get("folder", Path()) / path.expanduser()).absolute()


# A path in a TOML file is relative to that file.
Location = Annotated[Path, AfterValidator(_beside_the_toml)]
# The bounds keep dates and counts within what their types can hold.
Days = Annotated[int, Field(ge=0, le=100_000)]
Count = Annotated[int, Field(gt=0, lt=2**30)]
S = TypeVar("S", bound=Section)


def load(model: type[S], config: str | Path | None, /, **flags: Any) -> S:
    """Flags beat the TOML, which beats defaults. A flag of None is one that was not given."""
    written = _read_toml(Path(config)) if config else {}
    given = {name: value for name, value in flags.items() if value is not None}
    for name, value in given.items():
        if isinstance(value, Path):
            given[name] = value.expanduser().absolute()
        elif isinstance(value, dict):
            given[name] = written.get(name, {}) | value
    try:
        return model.model_validate(written | given, context={"folder": Path(config or "").parent})
    except ValidationError as error:
        raise InputError("\n".join(_explain(problem, config, given) for problem in error.errors())) from None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path given as --config.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}. Correct the file.") from None


def _explain(problem: Any, config: str | Path | None, given: dict[str, Any]) -> str:
    key = ".".join(part for part in problem["loc"] if isinstance(part, str))
    where = f"--{key.replace('_', '-')}" if key in given else f"{config or 'Settings'}: {key}".removesuffix(": ")
    if problem["type"] == "extra_forbidden":
        return f"{where} is not a setting. Correct its spelling; docs/settings.md lists them all."
    if problem["type"] == "missing":
        return f"{where} is required. Add it."
    value = "" if isinstance(problem["input"], dict) else f" = {problem['input']!r}"
    return f"{where}{value}: {problem['msg'].removeprefix('Value error, ').rstrip('.')}."
