"""Cleaning, which belongs to the corpus so that every tokenizer sees the same text."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from lmlab.arrays.kernels import Array, kernel
from lmlab.arrays.strings import Strings
from lmlab.base.errors import InputError

MAX_LINE_BYTES = 256 << 20
_BARE_CAPITAL_I = re.compile("I(?![\u0300-\u036f])")  # with no combining mark after it


class Cleaning(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    normalize: Literal["nfc", "nfd", "nfkc", "nfkd", "none"] = Field(
        "nfc", description="Unicode normal form."
    )
    spaces: Literal["auto", "collapse", "keep"] = Field(
        "auto",
        description="collapse trims lines, drops blank ones and turns runs of ASCII white space "
        "into one space. auto keeps the white space of a document with line breaks, and "
        "collapses that of a single line.",
    )
    lowercase: bool | Literal["turkish", "format-1"] = Field(
        False,
        description="Fold the text to lower case. With turkish, I becomes ı and İ becomes i. "
        "Models saved in format 1 have format-1, which leaves the capitals that nfkc makes.",
    )

    @field_validator("lowercase", mode="wrap")
    @classmethod
    def _name_the_choices(cls, value: Any, validate: Callable[[Any], Any]) -> Any:
        try:
            return validate(value)
        except ValidationError:
            raise ValueError("it should be true, false or turkish") from None

    @classmethod
    def of_format_1(cls, saved: Mapping[str, Any]) -> "Cleaning":
        """The cleaning of a model that was saved in format 1, which lowered before normalizing."""
        if saved["lowercase"] is True and saved["normalize"] in ("nfkc", "nfkd"):
            return cls(**{**saved, "lowercase": "format-1"})
        return cls(**saved)

    def clean_block(self, block: str) -> Strings:
        """The cleaned lines of a block of text. A blank line becomes an empty string."""
        data = np.frombuffer(self._folded(with_line_feeds(block)), np.uint8)
        offsets = np.zeros(np.count_nonzero(data == 10) + 2, np.int64)
        _clean(data, self.spaces != "keep", offsets)
        lines = Strings(data[: offsets[-1]], offsets)
        if len(data) > MAX_LINE_BYTES and lines.lengths.max() > MAX_LINE_BYTES:
            raise InputError(f"a line is longer than the limit of {MAX_LINE_BYTES >> 20} MB")
        return lines

    def clean_each(self, texts: Iterable[str]) -> Strings:
        """Exactly one cleaned line for each text: a line break inside one counts as a space."""
        flat = [text.replace("\r\n", " ").replace("\n", " ").replace("\r", " ") for text in texts]
        return self.clean_block("\n".join(flat)) if flat else Strings.of([])

    def clean_documents(self, texts: Iterable[str]) -> Strings:
        """Exactly one cleaned document for each text; an empty one if the text is blank. A line
        break at the very end is left out, since the document's end stands for it."""
        texts = [with_line_feeds(text).removesuffix("\n") for text in texts]
        single = self.clean_each(text for text in texts if "\n" not in text)
        if len(single) == len(texts):
            return single
        lines = iter(single)
        return Strings.of(self._document(text) if "\n" in text else next(lines) for text in texts)

    def _document(self, text: str) -> bytes:
        if self.spaces == "collapse":
            return b"\n".join(filter(None, self.clean_block(text)))
        data = bytes(self._folded(text))
        return b"" if data.isspace() else data

    def _folded(self, text: str) -> bytearray:
        """As UTF-8, in the case and the normal form that were asked for."""
        if self.lowercase:
            text = self._lowered(text)
        if self.normalize != "none":
            text = unicodedata.normalize(self.normalize.upper(), text)  # type: ignore[arg-type]
        try:
            return bytearray(text, "utf-8")
        except UnicodeEncodeError as error:
            near = ascii(text[max(error.start - 20, 0) : error.end])
            raise InputError(f"the text is not valid Unicode at {near}") from None

    def _lowered(self, text: str) -> str:
        if self.normalize in ("nfkc", "nfkd") and self.lowercase != "format-1":
            text = unicodedata.normalize("NFKC", text)  # it makes capitals: ™ becomes TM
        if self.lowercase == "turkish":
            text = _BARE_CAPITAL_I.sub("ı", text).replace("İ", "i").replace("I\u0307", "i")
        return text.lower()


def with_line_feeds(text: str) -> str:
    """The text with `\\n` for each Windows or old Mac line end."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


@kernel
def _clean(data: Array, collapse: bool, offsets: Array) -> None:
    """Squeeze `data` in place, without its line feeds, and write where each line ends."""
    size, line, after_space, blank = 0, 0, True, True
    for i in range(len(data) + 1):
        byte = data[i] if i < len(data) else 10
        if byte == 10:
            if blank:
                size = offsets[line]
            elif collapse and after_space:
                size -= 1
            line += 1
            offsets[line] = size
            after_space = blank = True
        else:
            space = (byte == 32) | ((byte >= 9) & (byte <= 13))
            data[np.uint64(size)] = 32 if space & collapse else byte
            size += 1 - (space & after_space & collapse)
            after_space = space
            blank &= space
