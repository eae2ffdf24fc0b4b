"""Typed settings that people write by hand."""

import difflib
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from playdepth.runtime.errors import InputError


class Settings(BaseModel):
    """Frozen, and strict about keys, so that a misspelt one is never ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def unused(self) -> dict[str, bool]:
        """For each key that depends on others, whether they leave it without effect."""
        return {}

    @classmethod
    def checked(cls, values: Mapping[str, Any], where: str) -> Self:
        """The settings, or an InputError that names `where` they came from and the first fault."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            # A misspelt key also shows as a missing one, which is the less useful report.
            fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
            key = ".".join(map(str, fault["loc"]))
            if fault["type"] != "extra_forbidden":
                message = fault["msg"].removeprefix("Value error, ")
                raise InputError(f"{where}: {key + ': ' if key else ''}{message}.") from None
            if close := difflib.get_close_matches(key, list(cls.model_fields), n=1):
                hint = f"Did you mean '{close[0]}'?"
            else:
                hint = "docs/training.md lists the keys."
            raise InputError(f"{where}: unknown key '{key}'. {hint}") from None
