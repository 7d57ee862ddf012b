"""Content digests. They guard against staleness and damage, not against forgery."""

import json
from pathlib import Path
from typing import Any

import xxhash


def of_bytes(data: bytes | memoryview) -> str:
    return xxhash.xxh3_128_hexdigest(data)


def of_value(value: Any) -> str:
    return of_bytes(json.dumps(value, sort_keys=True, default=str).encode())


def of_file(path: Path) -> str:
    digest = xxhash.xxh3_128()
    with path.open("rb", buffering=0) as file:
        while block := file.read(1 << 17):
            digest.update(block)
    return digest.hexdigest()


def of_folder(folder: Path, skip: str = "") -> dict[str, str]:
    """The digest of each file below `folder`, by relative name."""
    files = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    return {name: of_file(path) for name, path in files.items() if name != skip and path.is_file()}


def of_path(path: Path) -> str:
    return of_value(of_folder(path)) if path.is_dir() else of_file(path)
