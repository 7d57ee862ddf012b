"""Files of pretrained models, through Hugging Face's own cache."""

from functools import cache
from pathlib import Path

from lmlab import InputError


def fetch(name: str, revision: str | None, file: str) -> Path:
    if found := find(name, revision, file):
        return found
    raise InputError(f"the model {name} has no {file}")


@cache
def find(name: str, revision: str | None, file: str) -> Path | None:
    """A file of a model on the Hub, or None if the model has no such file."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    try:
        return Path(hf_hub_download(name, file, revision=revision))
    except errors.RemoteEntryNotFoundError:
        return None
    except Exception as error:
        if try_to_load_from_cache(name, file, revision=revision):  # it is known to be absent
            return None
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"cannot get {file} of the model {name}: {cause}") from None
